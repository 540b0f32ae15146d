"""What may be claimed about a model that was given, from its own curves."""

from dataclasses import replace
from typing import Any

import numpy as np

from paribus._data.axis import object_points
from paribus._results.curve_draws import CurveDraws
from paribus._results.effect_data import EffectData
from paribus._results.estimate import Estimate
from paribus._results.findings_data import Cause, Conclusion, FindingData, Status, same_output
from paribus._results.provenance import Provenance
from paribus._results.verdict import Verdict
from paribus._text import Text

_MISSING_MATTERS = 0.15  # of the spread of the predictions
_ALIKE = 0.6  # the least correlation of two models' curves
_ALE_CONFIRMS = 0.33  # the least share of the curve's size that ALE must find

_REASONS: dict[Cause, Text] = {
    "no skill": Text("The model is no better than the baseline.", "모델이 기준 모델보다 낫지 않습니다."),
    "one value": Text("It has only one value in these rows.", "이 데이터에서는 값이 하나뿐입니다."),
    "models differ": Text("The models disagree about it.", "모델마다 결과가 다릅니다."),
    "ale differs": Text(
        "ALE, a curve that stays close to the data, shows something else.",
        "실제 데이터 근처만 보는 곡선(ALE)에서는 결과가 다릅니다.",
    ),
}


def judge_curve(
    effect: EffectData, n_rows: int, ale: EffectData | None, is_logged: bool, has_skill: bool
) -> FindingData:
    verdicts = [effect.verdict(i) for i in range(len(effect.metadata))]
    order = np.argsort(-effect.importance, kind="stable").tolist()
    moving = [i for i in order if is_sloped(verdicts[i]) or missing_matters(effect, i)]
    lead = (moving or [0])[0]
    rivals = same_output(effect, lead)
    ale_agrees = None if ale is None else _ale_confirms(effect, verdicts[lead], ale, lead)
    doubts: dict[Cause, bool] = {
        "no skill": not has_skill,
        "one value": effect.axes[0].size < 2,
        "models differ": bool(moving) and not (set(rivals) <= set(moving) and _move_together(effect, rivals, lead)),
        "ale differs": bool(moving) and ale_agrees is False,
    }
    cause = next((one for one, applies in doubts.items() if applies), None)
    reason = None if cause is None else _REASONS[cause]
    # Unordered levels, and a yes or no, have no form to doubt.
    has_form = effect.axes[0].kind in ("levels", "boolean") or len({_labels(verdicts[i]) for i in rivals}) == 1
    conclusions = []
    for i, verdict in enumerate(verdicts):
        status: Status = "unsettled" if reason else "effect" if i in moving else "none"
        found = Conclusion(
            status, span_of(effect, i), reason=reason, cause=cause, missing_matters=missing_matters(effect, i)
        )
        conclusions.append(_with_shape(found, verdict, has_form) if status == "effect" else found)
    draws = CurveDraws(effect.axes[0], "log" if is_logged else "identity", effect.values)
    return FindingData(effect, draws, tuple(conclusions), n_rows, ale, ale_agrees)


def adds_up(finding: FindingData, context: Provenance) -> bool:
    """Whether an additive model gives it one shape, whatever the features that it goes with may be."""
    effect = finding.effect
    if context.fitting is None or finding.others or (effect.doubt is not None and not effect.partners):
        return False
    return not any(set(found.partners) & set(effect.partners) for found in finding.conclusions)


def is_sloped(verdict: Verdict | None) -> bool:
    return verdict is not None and verdict.form != "flat"


def missing_matters(effect: EffectData, series: int) -> bool:
    axis, values, meta = effect.axes[0], effect.values[:, series], effect.metadata[series]
    if not axis.has_missing or not len(axis.points):
        return False
    usual = np.average(values[:-1], weights=effect.shares[:-1, series] + 1e-12)
    return bool(abs(values[-1] - usual) > max(_MISSING_MATTERS * meta.spread, meta.rounding))


def span_of(effect: EffectData, series: int) -> tuple[Any, Any]:
    """Where a size is taken: between the quartiles, the two values, or the lowest level and the highest."""
    axis = effect.axes[0]
    points = object_points(axis)[: len(axis.points)]
    if len(points) < 2:
        return points[0], None if axis.has_missing else points[0]
    values, mass = effect.values[: len(points), series], effect.shares[: len(points), series]
    if axis.is_numeric:
        start, end = quartile_positions(mass)
    elif len(points) == 2 or axis.kind == "ordered":
        start, end = 0, len(points) - 1
    else:
        start, *_, end = np.argsort(values, kind="stable").tolist()
    return points[start], points[end]


def quartile_positions(mass: Any) -> tuple[int, int]:
    """Where most rows share one value, from it to the median of the rows on its fuller side."""
    below = np.cumsum(mass) / mass.sum()
    start, end = np.searchsorted(below, [0.25, 0.75]).tolist()
    if start < end:
        return start, end
    under, over = below[start] - mass[start] / mass.sum(), 1 - below[start]
    if over >= under and start < len(mass) - 1:
        return start, int(np.clip(np.searchsorted(below, 1 - over / 2), start + 1, len(mass) - 1))
    return min(int(np.searchsorted(below, under / 2)), start - 1), start


def _with_shape(found: Conclusion, verdict: Verdict | None, has_form: bool) -> Conclusion:
    if verdict is None or not is_sloped(verdict):
        return found
    if not has_form:
        return replace(found, direction=None if verdict.direction == "mixed" else verdict.direction)
    at = None if verdict.at is None else Estimate(verdict.at)
    return replace(found, direction=verdict.direction, form=verdict.form, at=at)


def _labels(verdict: Verdict | None) -> tuple[str | None, str] | None:
    return None if verdict is None else (verdict.direction, verdict.form)


def _move_together(effect: EffectData, rivals: list[int], lead: int) -> bool:
    values, shares = effect.values[:, rivals], effect.shares[:, lead]
    centred = values - shares @ values
    products = (centred.T * shares) @ centred
    sizes = np.sqrt(np.diag(products))
    return bool((products >= _ALIKE * np.outer(sizes, sizes)).all())


def _ale_confirms(effect: EffectData, own: Verdict | None, ale: EffectData, series: int) -> bool:
    """Whether the effect is still there, and not reversed, when only rows like the data's are predicted."""
    local = ale.verdict(series)
    if own is None or local is None or own.form == "flat":
        return True
    is_opposite = {own.direction, local.direction} == {"increasing", "decreasing"}
    is_as_large = ale.importance[series] > _ALE_CONFIRMS * effect.importance[series]
    return bool(is_sloped(local) and not is_opposite and is_as_large)
