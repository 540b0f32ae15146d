"""Holding the additive model's claims against another model of the same rows."""

from dataclasses import replace

import numpy as np

from paribus._results.curve_draws import CurveDraws, Link, linked, unlinked
from paribus._results.effect_data import EffectData
from paribus._results.findings_data import Conclusion
from paribus._results.verdict import DIRECTION_NAMES, FORM_NAMES
from paribus._text import Text
from paribus._types import Floats

_ALIKE = 0.6  # the least correlation of the two curves
_SMALL = 0.07  # a curve's standard deviation, beside that of the predictions

_IN_CONCERT = Text(
    "Its average curve is level, but in the {rival} it matters together with other inputs.",
    "평균 곡선은 평탄하지만, {rival}에서는 다른 변수와 함께 영향을 줍니다.",
)
_ONLY_RIVAL = Text(
    "The {rival} found an effect, and the additive model didn't.",
    "{rival}에서는 영향이 보이지만 가법 모델에서는 보이지 않습니다.",
)
_NOT_CONFIRMED = Text(
    "The additive model found an effect that the {rival} didn't confirm.",
    "가법 모델에서 보이는 영향이 {rival}에서는 확인되지 않습니다.",
)
_UNLIKE = Text(
    "It matters in both the additive model and the {rival}, but their curves differ.",
    "가법 모델과 {rival} 모두에서 영향이 있지만, 두 곡선의 모양이 서로 다릅니다.",
)
_OTHERWISE = Text(
    "The additive model calls it {own}, and the {rival} {other}.", "가법 모델에서는 {own}, {rival}에서는 {other}입니다."
)


def spanning(draws: CurveDraws, rival: Floats, is_in_use: bool, link: Link) -> CurveDraws:
    """Every other draw is moved to the rival's curve, so that intervals hold both models.

    `rival` is what that model predicts, at the same positions. With a link, it may stray where no link can follow.
    """
    assert draws.deviations is not None
    own, drawn = (unlinked(link, one) for one in (draws.centre, draws.centre + draws.deviations))
    drawn[::2] += rival - own
    drawn = np.clip(drawn, {"identity": -np.inf}.get(link, 0), 1 if link == "logit" else np.inf)
    centre = rival if is_in_use else own
    scale = draws.link if link == "identity" else "identity"
    return replace(draws, link=scale, centre=centre, deviations=(drawn - centre).astype(np.float32))


def unless_swinging(found: Conclusion, swing: float, name: Text) -> Conclusion:
    """Rows that go up may cancel rows that go down, and that is not "no effect"."""
    if found.status == "none" and swing > 2 * _SMALL:
        return replace(found, status="unsettled", reason=_IN_CONCERT.format(rival=name))
    return found


def held_against(
    found: Conclusion, own: EffectData, rival: EffectData, series: int, name: Text, link: Link, spread: float
) -> Conclusion:
    """What still holds. `spread` is that of the predictions, on the scale of the link."""
    floor = 0.01 * float(own.values[:, series].mean()) if link != "identity" else -np.inf
    own, rival = (
        replace(one, values=linked(link, np.maximum(one.values, floor)), noise=None).only([series])
        for one in (own, rival)
    )
    rival = replace(rival, metadata=(replace(rival.metadata[0], spread=spread, rounding=0.0),))
    verdict, size = rival.verdict(0), float(rival.importance[0])
    if found.status == "none" and size > _SMALL * spread:
        return replace(found, status="unsettled", reason=_ONLY_RIVAL.format(rival=name))
    if found.status != "effect" or (found.direction is None and found.form is None):
        return found
    shares = own.shares[:, 0]
    first, second = (one.values[:, 0] - shares @ one.values[:, 0] for one in (own, rival))
    if verdict is None or verdict.form == "flat" or shares @ (first * second) < _ALIKE * size * own.importance[0]:
        doubted = replace(found, direction=None, form=None, at=None, reason=_NOT_CONFIRMED.format(rival=name))
        if size > 2 * _SMALL * spread:
            return replace(doubted, reason=_UNLIKE.format(rival=name))
        return doubted if found.partners else replace(doubted, status="unsettled")
    if found.direction is not None and verdict.direction is not None and verdict.direction != found.direction:
        reason = _OTHERWISE.format(
            own=DIRECTION_NAMES[found.direction], other=DIRECTION_NAMES[verdict.direction], rival=name
        )
        return replace(found, direction=None, form="levels" if found.form == "levels" else None, at=None, reason=reason)
    if found.form is not None and verdict.form != found.form:
        reason = _OTHERWISE.format(own=FORM_NAMES[found.form], other=FORM_NAMES[verdict.form], rival=name)
        return replace(found, form=None, at=None, reason=reason)
    if found.at is not None and verdict.at is not None:
        at = replace(found.at, lower=min(found.at.lower, verdict.at), upper=max(found.at.upper, verdict.at))
        return replace(found, at=at)
    return found
