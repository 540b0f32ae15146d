"""What may be claimed of a curve: one that a table's draws estimate, or that of a model that was given."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from paribus._findings import rules
from paribus._findings.shapes import with_shape
from paribus._findings.sizes import size_of
from paribus._results.curve_draws import CurveDraws, p_value
from paribus._results.effect_data import EffectData
from paribus._results.estimate import Estimate
from paribus._results.findings_data import Cause, Conclusion, FindingData, Status, same_output
from paribus._results.provenance import NO_EFFECT_BOUND, Provenance
from paribus._results.verdict import Verdict
from paribus._text import Text
from paribus._types import Name

_QUARTILES_APART = 1.35  # standard deviations, in a normal distribution

_REASONS: dict[Cause, Text] = {
    "no skill": Text("The model is no better than the baseline."),
    "one value": Text("It has only one value in these rows."),
    "models differ": Text("The models disagree about it."),
    "ale differs": Text("ALE, a curve that stays close to the data, shows something else."),
}


class Yardstick(NamedTuple):
    """What an estimated curve is measured against, on the scale on which effects add up."""

    spread: float  # of the predictions
    noise: float  # what the inputs leave unexplained
    quartiles: tuple[Any, Any] | None = None
    period: float | None = None
    partners: tuple[Name, ...] = ()
    n_missing: float = 0


def conclude(effect: EffectData, draws: CurveDraws, series: int, yardstick: Yardstick | None = None) -> Conclusion:
    """The status, size and form of one curve.

    A model that was given has one draw and needs no yardstick: it has an effect unless its curve is flat.
    """
    if yardstick is None:
        size, verdict = size_of(effect, draws, series), effect.verdict(series)
        by_missing = missing_matters(effect, series)
        found = Conclusion(
            "effect" if is_sloped(verdict) or by_missing else "none", size.span, missing_matters=by_missing
        )
        if verdict is None or not is_sloped(verdict):
            return found
        at = None if verdict.at is None else Estimate(verdict.at)
        return replace(found, direction=verdict.direction, form=verdict.form, at=at)
    size = size_of(effect, draws, series, yardstick.quartiles, yardstick.period is not None, bool(yardstick.partners))
    by_missing = _missing_clearly_matters(effect, draws, series, yardstick)
    change = replace(draws.additive, link="identity", odds=None).change(*size.span, series)
    bound = max(-change.lower, change.upper, _likely_spread(effect, draws.additive, series))
    is_trifle = bound < min(rules.TRIFLE * yardstick.spread, rules.TRIFLE_BESIDE_NOISE * yardstick.noise)
    is_small = bound <= NO_EFFECT_BOUND * yardstick.noise and abs(change.value) <= rules.SMALL * yardstick.noise
    status: Status = "none" if is_small else "unsettled"
    if (size.is_clear and not is_trifle) or by_missing or yardstick.partners:
        status = "effect"
    found = Conclusion(status, size.span, missing_matters=by_missing, partners=yardstick.partners)
    found = replace(found, size=size.estimate, p_value=size.p_value)
    return with_shape(found, effect, draws, series, min(yardstick.spread, 2 * yardstick.noise), yardstick.period)


def judge_curve(
    effect: EffectData, n_rows: int, ale: EffectData | None, is_logged: bool, has_skill: bool
) -> FindingData:
    """The finding for one curve of a model that was given. Nothing is claimed where there is cause for doubt."""
    draws = CurveDraws(effect.axes[0], "log" if is_logged else "identity", effect.values)
    conclusions = [conclude(effect, draws, i) for i in range(len(effect.metadata))]
    moving = [i for i in np.argsort(-effect.importance, kind="stable").tolist() if conclusions[i].status == "effect"]
    lead = (moving or [0])[0]
    models = same_output(effect, lead)
    ale_agrees = None if ale is None else _ale_confirms(effect, effect.verdict(lead), ale, lead)
    doubts: dict[Cause, bool] = {
        "no skill": not has_skill,
        "one value": effect.axes[0].size < 2,
        "models differ": bool(moving) and not (set(models) <= set(moving) and _move_together(effect, models, lead)),
        "ale differs": bool(moving) and ale_agrees is False,
    }
    if cause := next((one for one, applies in doubts.items() if applies), None):
        doubted: dict[str, Any] = {"status": "unsettled", "reason": _REASONS[cause], "cause": cause}
        conclusions = [replace(one, **doubted, direction=None, form=None, at=None) for one in conclusions]
    # Unordered levels, and a yes or no, have no form to doubt.
    elif effect.axes[0].kind not in ("levels", "boolean") and len({_labels(conclusions[i]) for i in models}) > 1:
        conclusions = [
            replace(one, direction=None if one.direction == "mixed" else one.direction, form=None, at=None)
            for one in conclusions
        ]
    return FindingData(effect, draws, tuple(conclusions), n_rows, ale, ale_agrees)


def adds_up(finding: FindingData, context: Provenance) -> bool:
    """Whether an additive model gives it one shape, whatever the features that it goes with may be."""
    effect = finding.effect
    if (
        context.fitting is None
        or context.fitting.learner != "additive"
        or (effect.unsupported_share is not None and not effect.partners)
    ):
        return False
    return not any(set(found.partners) & set(effect.partners) for found in finding.conclusions)


def is_sloped(verdict: Verdict | None) -> bool:
    return verdict is not None and verdict.form != "flat"


def missing_matters(effect: EffectData, series: int) -> bool:
    axis, values, meta = effect.axes[0], effect.values[:, series], effect.metadata[series]
    if not axis.has_missing or not len(axis.points):
        return False
    usual = np.average(values[:-1], weights=effect.shares[:-1, series] + 1e-12)
    return bool(abs(values[-1] - usual) > max(rules.MISSING_MATTERS * meta.spread, meta.rounding))


def _missing_clearly_matters(effect: EffectData, draws: CurveDraws, series: int, yardstick: Yardstick) -> bool:
    """Whether being missing moves the target by more than any value could: extreme values are often the missing."""
    if yardstick.n_missing < rules.FEWEST_MISSING:
        return False
    curves = draws.additive.on(effect.axes[0], series)
    values, gaps = curves[:, :-1], curves[:, -1]
    usual = values @ effect.shares[:-1, series] / effect.shares[:-1, series].sum()
    reach = values[0] - usual[0] if effect.mass[-1, series] < 0.5 else np.zeros(1)
    gaps = gaps - usual - np.clip(gaps[0] - usual[0], reach.min(), reach.max())
    is_large = abs(gaps[0]) > rules.MISSING_MATTERS * min(yardstick.spread, yardstick.noise)
    return bool(is_large and p_value(gaps[1:]) < rules.MISSING_BY_CHANCE)


def _likely_spread(effect: EffectData, draws: CurveDraws, series: int) -> float:
    """How large the whole curve may be: its standard deviation over the rows, as the size of a line with as much."""
    axis = effect.axes[0]
    shares = effect.shares[: len(axis.points), series] / (effect.shares[: len(axis.points), series].sum() or 1)
    curves = draws.on(axis, series)[1:, : len(axis.points)]
    return _QUARTILES_APART * float(np.quantile(np.sqrt((curves - (curves @ shares)[:, None]) ** 2 @ shares), 0.9))


def _labels(found: Conclusion) -> tuple[str | None, str | None]:
    return found.direction, found.form


def _move_together(effect: EffectData, models: list[int], lead: int) -> bool:
    values, shares = effect.values[:, models], effect.shares[:, lead]
    centred = values - shares @ values
    products = (centred.T * shares) @ centred
    sizes = np.sqrt(np.diag(products))
    return bool((products >= rules.CURVES_ALIKE * np.outer(sizes, sizes)).all())


def _ale_confirms(effect: EffectData, own: Verdict | None, ale: EffectData, series: int) -> bool:
    """Whether the effect is still there, and not reversed, when only rows like the data's are predicted."""
    local = ale.verdict(series)
    if own is None or local is None or own.form == "flat":
        return True
    is_opposite = {own.direction, local.direction} == {"increasing", "decreasing"}
    is_as_large = ale.importance[series] > rules.ALE_CONFIRMS * effect.importance[series]
    return bool(is_sloped(local) and not is_opposite and is_as_large)
