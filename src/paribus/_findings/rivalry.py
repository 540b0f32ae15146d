"""Holding the additive model's claims against another model of the same rows."""

from dataclasses import replace

import numpy as np

from paribus._findings import rules
from paribus._results.curve_draws import CurveDraws, Link, apply_link, inverse_link
from paribus._results.effect_data import EffectData
from paribus._results.estimate import holds_zero
from paribus._results.findings_data import Conclusion
from paribus._results.verdict import DIRECTION_NAMES, FORM_NAMES
from paribus._text import Text
from paribus._types import Floats

_IN_CONCERT = Text("Its average curve is level, but in the {rival} it matters together with other inputs.")
_ONLY_RIVAL = Text("The {rival} found an effect, and the additive model didn't.")
_NOT_CONFIRMED = Text("The additive model found an effect that the {rival} didn't confirm.")
_UNLIKE = Text("It matters in both the additive model and the {rival}, but their curves differ.")
_OTHERWISE = Text("The additive model calls it {own}, and the {rival} {other}.")


def centred_on_learner(draws: CurveDraws, rival: Floats, link: Link) -> CurveDraws:
    """For a learner that was asked for: its curve in the middle, and every other draw moved to it.

    Intervals then hold both models. `rival` is what that model predicts, which may stray where no link can follow.
    """
    assert draws.deviations is not None
    own, drawn = (inverse_link(link, one) for one in (draws.centre, draws.centre + draws.deviations))
    drawn[::2] += rival - own
    drawn = apply_link(link, drawn)
    centre = apply_link(link, rival)
    return replace(draws, centre=centre, deviations=(drawn - centre).astype(np.float32))


def _may_be_unsettled(found: Conclusion) -> bool:
    """Whether a rival may reopen a "no effect". It may not where the effect is sure, but too small to matter."""
    return found.status == "none" and found.size is not None and holds_zero(found.size)


def unless_swinging(found: Conclusion, swing: float, name: Text) -> Conclusion:
    """Withdraw "no effect" if the rival's single rows swing widely: those that go up may cancel those that go down."""
    if _may_be_unsettled(found) and swing > 2 * rules.RIVAL_MOVES:
        return replace(found, status="unsettled", reason=_IN_CONCERT.format(rival=name))
    return found


def held_against(
    found: Conclusion, own: EffectData, rival: EffectData, series: int, name: Text, link: Link, spread: float
) -> Conclusion:
    """The form and direction that still hold. `spread` is that of the predictions, on the link's scale."""
    floor = 0.01 * float(own.values[:, series].mean()) if link != "identity" else -np.inf
    own, rival = (
        replace(one, values=apply_link(link, np.maximum(one.values, floor)), noise=None).only([series])
        for one in (own, rival)
    )
    rival = replace(rival, metadata=(replace(rival.metadata[0], spread=spread, rounding=0.0),))
    verdict, size = rival.verdict(0), float(rival.importance[0])
    if _may_be_unsettled(found) and size > rules.RIVAL_MOVES * spread:
        return replace(found, status="unsettled", reason=_ONLY_RIVAL.format(rival=name))
    if found.status != "effect" or (found.direction is None and found.form is None):
        return found
    formless = replace(found, form="levels" if found.form == "levels" else None, at=None, log_slope=None)
    shares = own.shares[:, 0]
    first, second = (one.values[:, 0] - shares @ one.values[:, 0] for one in (own, rival))
    if (
        verdict is None
        or verdict.form == "flat"
        or shares @ (first * second) < rules.CURVES_ALIKE * size * own.importance[0]
    ):
        reason = _UNLIKE if size > 2 * rules.RIVAL_MOVES * spread else _NOT_CONFIRMED
        return replace(formless, direction=None, reason=reason.format(rival=name))
    if found.direction is not None and verdict.direction is not None and verdict.direction != found.direction:
        reason = _OTHERWISE.format(
            own=DIRECTION_NAMES[found.direction], other=DIRECTION_NAMES[verdict.direction], rival=name
        )
        return replace(formless, direction=None, reason=reason)
    if found.form is not None and verdict.form != found.form:
        reason = _OTHERWISE.format(own=FORM_NAMES[found.form], other=FORM_NAMES[verdict.form], rival=name)
        return replace(formless, reason=reason)
    return found
