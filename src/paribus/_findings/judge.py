"""What may be claimed about each feature."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from paribus._findings.context import Settled
from paribus._results.effect_data import EffectData
from paribus._results.verdict import Verdict
from paribus._text import Text
from paribus._types import Name

Status = Literal["effect", "unsettled", "none"]

_MISSING_MATTERS = 0.15  # of the spread of the predictions
_ALIKE = 0.6  # the least correlation of two models' curves
_ALE_CONFIRMS = 0.33  # the least share of the curve's size that ALE must find

_NO_SKILL = Text("The model is no better than the baseline.", "모델이 기준 모델보다 낫지 않습니다.")
_ONE_VALUE = Text("It has only one value in these rows.", "이 데이터에서는 값이 하나뿐입니다.")
_MODELS_DIFFER = Text("The models disagree about it.", "모델마다 결과가 다릅니다.")
_FLAT_HERE = Text(
    "The chosen model shows little or no effect, unlike others.",
    "다른 모델과 달리 선택한 모델에서는 영향이 거의 없습니다.",
)
ALE_DIFFERS = Text(
    "ALE, a curve that stays close to the data, shows something else.",
    "실제 데이터 근처만 보는 곡선(ALE)에서는 결과가 다릅니다.",
)


@dataclass(frozen=True, eq=False)
class Finding:
    """One feature's curve, on the model's own scale, and how far to believe it."""

    effect: EffectData
    n_rows: int  # that the effect's `mass` shares out
    verdicts: Sequence[Verdict | None]  # one a series
    status: Status = "unsettled"
    has_shape: bool = False  # whether the form may be claimed too
    reason: Text | None = None

    @property
    def name(self) -> Name:
        return self.effect.axes[0].name

    @property
    def claims_form(self) -> bool:
        """Unordered levels, and a yes or no, have no form to doubt."""
        return self.status == "effect" and (self.has_shape or self.effect.axes[0].kind in ("levels", "boolean"))

    @property
    def moving(self) -> list[int]:
        """The series that the feature moves, most first."""
        order = np.argsort(-self.effect.importance, kind="stable").tolist()
        return [i for i in order if is_sloped(self.verdicts[i]) or missing_matters(self.effect, i)]

    @property
    def lead(self) -> int:
        """The series that speaks for the feature where there is room for only one."""
        return (self.moving or [0])[0]

    @property
    def rivals(self) -> list[int]:
        """Every model's series for the same output as `lead`."""
        outputs = [track.series.output for track in self.effect.tracks]
        wanted = outputs[self.lead]
        return [i for i, output in enumerate(outputs) if output == wanted]

    @property
    def importance(self) -> float:
        return float(self.effect.importance[self.lead])


def is_sloped(verdict: Verdict | None) -> bool:
    return verdict is not None and verdict.form != "flat"


def missing_matters(effect: EffectData, series: int) -> bool:
    axis, values, track = effect.axes[0], effect.values[:, series], effect.tracks[series]
    if not axis.has_missing or not len(axis.points):
        return False
    usual = np.average(values[:-1], weights=effect.shares[:-1, series] + 1e-12)
    return bool(abs(values[-1] - usual) > max(_MISSING_MATTERS * track.spread, track.rounding))


def weigh(effect: EffectData, n_rows: int, ale: EffectData | None, settled: Settled | None, has_skill: bool) -> Finding:
    """The command line's comparison of models decides where there is one; else the curves at hand do."""
    found = Finding(effect, n_rows, [effect.verdict(i) for i in range(len(effect.tracks))])
    if not has_skill:
        return replace(found, reason=_NO_SKILL)
    if effect.axes[0].size < 2:
        return replace(found, reason=_ONE_VALUE)
    if settled is not None and settled.effect != "settled":
        return replace(found, status=settled.effect, reason=settled.reason)
    if not found.moving:
        return replace(found, reason=_FLAT_HERE) if settled else replace(found, status="none")
    if settled is not None:
        return replace(found, status="effect", has_shape=settled.shape, reason=settled.reason)
    if not _models_agree(found):
        return replace(found, reason=_MODELS_DIFFER)
    if ale is not None and not ale_confirms(found, ale):
        return replace(found, reason=ALE_DIFFERS)
    return replace(found, status="effect", has_shape=_forms_agree(found))


def _models_agree(found: Finding) -> bool:
    """Whether every model has an effect, and their curves go up and down together."""
    values, shares = found.effect.values[:, found.rivals], found.effect.shares[:, found.lead]
    centred = values - shares @ values
    products = (centred.T * shares) @ centred
    sizes = np.sqrt(np.diag(products))
    return set(found.rivals) <= set(found.moving) and bool((products >= _ALIKE * np.outer(sizes, sizes)).all())


def _forms_agree(found: Finding) -> bool:
    return (
        len({verdict and (verdict.direction, verdict.form) for verdict in (found.verdicts[i] for i in found.rivals)})
        == 1
    )


def ale_confirms(found: Finding, ale: EffectData) -> bool:
    """Whether the effect is still there, and not reversed, when only rows like the data's are predicted."""
    own, local = found.verdicts[found.lead], ale.verdict(found.lead)
    if own is None or local is None or own.form == "flat":
        return True
    is_opposite = {own.direction, local.direction} == {"increasing", "decreasing"}
    return is_sloped(local) and not is_opposite and ale.importance[found.lead] > _ALE_CONFIRMS * found.importance


def ranked(findings: Sequence[Finding]) -> list[Finding]:
    """Effects, largest first; then the rest as they came, since an order would suggest a finding."""
    order = ["effect", "unsettled", "none"]
    return sorted(findings, key=lambda one: (order.index(one.status), -one.importance * (one.status == "effect")))
