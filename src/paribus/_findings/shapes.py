"""Which way a curve goes, in what form, and where. Each draw gets the verdict that any curve would."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from paribus._findings import rules
from paribus._results.curve_draws import CurveDraws, in_units, interval, inverse_link
from paribus._results.effect_data import EffectData
from paribus._results.estimate import Estimate, holds_zero
from paribus._results.findings_data import Conclusion
from paribus._results.provenance import DIRECTION_CHANCE, FORM_CHANCE
from paribus._results.verdict import unit_curve, weights_of
from paribus._results.verdict.axis import UnitAxis
from paribus._results.verdict.forms import Direction, Form
from paribus._results.verdict.shape import find_shape
from paribus._types import Floats

_FEW, _MANY = 16, 140  # draws that are read: many only where a claim hangs on them


class Reading(NamedTuple):
    direction: Direction | None
    form: Form
    at: float | None = None  # on the axis's coordinates


def with_shape(
    found: Conclusion, effect: EffectData, draws: CurveDraws, series: int, spread: float, period: float | None
) -> Conclusion:
    """Add the direction, form and place that most draws share, if the size's interval leaves out zero.

    Forms are those of the scale on which effects add up.
    """
    axis, averages, draws = effect.axes[0], draws, draws.additive
    if len(axis.points) < 2:
        return replace(found, chances=(("flat", 1.0),))
    assert found.size is not None
    is_clear = found.status == "effect" and not holds_zero(found.size)
    curves = draws.on(axis, series)[:, : len(axis.points)]
    reader, random = _Reader(effect, series, curves, spread, period), np.random.default_rng(0)
    chosen = 1 + random.permutation(len(curves) - 1)[:_MANY]
    readings = [reader.read(curves[i]) for i in chosen[: _FEW if is_clear else _FEW // 2]]
    if is_clear and (len(set(readings)) > 1 or readings[0].at is not None):
        readings += [reader.read(curves[i]) for i in chosen[_FEW:]]
    forms = Counter(one.form for one in readings).most_common()
    found = replace(found, chances=tuple((form, count / len(readings)) for form, count in forms))
    if not is_clear:
        return found
    found = replace(found, direction=_direction(readings))
    if found.direction is None and draws.link == "logit" and axis.kind != "levels":
        # The log-odds are unsure where a probability is all but 0 or 1, and there they move it nowhere.
        chances = inverse_link("logit", averages.on(axis, series)[:, : len(axis.points)])
        plain = _Reader(effect, series, chances, 0.0, period)
        found = replace(found, direction=_direction([plain.read(chances[i]) for i in chosen[: 3 * _FEW]]))
    if not axis.is_numeric or len(axis.points) == 2:
        return found if axis.is_numeric else replace(found, form="levels")
    (direction, form), count = Counter(one[:2] for one in readings).most_common(1)[0]
    # A faint effect would look straight whatever it is, since a line is likeliest beforehand.
    changes = replace(draws, link="identity").changes(*found.span, series)
    # Only doubt towards zero counts, since log-odds have no bound where every row is a success.
    shortfalls = np.minimum(np.sign(changes[0]) * (changes - changes[0]), 0)
    is_faint = abs(changes[0]) < rules.CLEAR_FOR_A_LINE * np.sqrt(2 * np.mean(shortfalls**2))
    found = replace(found, log_slope=None if period or is_faint else reader.log_slope(curves, draws.level))
    if count < FORM_CHANCE * len(readings) or form == "flat" or (form == "linear" and is_faint):
        return found
    found = replace(found, direction=direction, form=form)
    places = np.array([one.at for one in readings if one[:2] == (direction, form) and one.at is not None])
    if not len(places) or found.log_slope is not None:
        return found
    places = _steps(draws, series, direction, random) if form == "step" else reader.within_cells(places, random)
    if period:  # an interval may run past the end of the circle
        places -= np.median(places) // period * period if np.median(places) > axis.coordinates[-1] else 0
    return replace(found, at=in_units(axis, interval(float(np.median(places)), places, draws.level)))


def _direction(readings: list[Reading]) -> Direction | None:
    direction, count = Counter(one.direction for one in readings).most_common(1)[0]
    return direction if count >= DIRECTION_CHANCE * len(readings) and direction != "flat" else None


class _Reader:
    """Gives the verdict's direction, form and place for many curves on one grid, without its sentence."""

    def __init__(self, effect: EffectData, series: int, curves: Floats, spread: float, period: float | None) -> None:
        axis, centre = effect.axes[0], curves[0]
        self._x, self._kind, self._spread = axis.coordinates, axis.kind, spread
        self._order = np.arange(len(self._x))
        if period is not None and len(self._x) > 2:
            # A circle is cut open opposite to its peak; or to its valley, if that is the narrower.
            distances = np.abs(centre - centre.mean()) + 0.15 * np.ptp(centre) * (centre > centre.mean())
            cut = self._x[distances.argmax()] + period / 2
            if cut >= self._x[0] + period:
                cut -= period
            self._x, self._order = np.unique((self._x - cut) % period + cut, return_index=True)
        self._axis = UnitAxis.of(self._x, "number" if axis.is_numeric else axis.kind)
        self._weights = weights_of(self._axis, effect.mass[self._order, series])
        # A draw's turn counts only if it is larger than the band around the curve.
        centred = curves[:, self._order] - (curves[:, self._order] @ self._weights)[:, None]
        self._noise = np.eye(len(self._x)) * rules.OVERLOOKED * float(centred.std(axis=0) @ self._weights)

    def read(self, curve: Floats) -> Reading:
        if not np.ptp(curve):
            return Reading(None if self._kind == "levels" else "flat", "flat")
        shape = find_shape(unit_curve(self._axis, curve[self._order], self._weights, self._spread, self._noise))
        at = None if shape.at is None else float(np.interp(shape.at, self._axis.positions, self._x))
        return Reading(None if self._kind == "levels" else shape.direction, shape.form, at)

    def within_cells(self, places: Floats, random: np.random.Generator) -> Floats:
        """Spread each place over the grid's cells on each side of it, since a verdict knows it no better."""
        at = np.interp(np.repeat(places, 8), self._x, np.arange(len(self._x)))
        return np.interp(at + random.uniform(-1, 1, len(at)), np.arange(len(self._x)), self._x)

    def log_slope(self, curves: Floats, level: float) -> Estimate | None:
        """The slope against the input's log, if most draws are straight in that, and no straighter in the input."""
        if self._kind == "date" or self._x[0] <= 0 or len(self._x) < 4:
            return None
        misses, slopes = [], []
        weights = self._weights / np.sqrt(self._x)  # each point's say, along the log
        weights /= weights.sum()
        for x in (np.log(self._x), self._x):
            along, centred = x - weights @ x, curves - (curves @ weights)[:, None]
            slopes.append(centred @ (weights * along) / (weights @ along**2))
            misses.append(np.sqrt((centred - slopes[-1][:, None] * along) ** 2 @ weights) / np.ptp(curves, axis=1))
        is_straight = (misses[0] < 2 * rules.STRAIGHT_IN_LOG).mean() >= FORM_CHANCE
        if not is_straight or misses[0][0] > min(rules.STRAIGHT_IN_LOG, misses[1][0] + 0.01):
            return None
        return interval(float(slopes[0][0]), slopes[0][1:], level)


def _steps(draws: CurveDraws, series: int, direction: Direction | None, random: np.random.Generator) -> Floats:
    """Where each draw jumps: anywhere in its cell, and a little beyond if the cell holds rows."""
    x = draws.axis.coordinates
    rises = np.diff(draws.on(draws.axis, series)[1:, : len(x)]) * (-1 if direction == "decreasing" else 1)
    cells = rises.argmax(axis=1)
    reach = 0.0 if draws.has_every_value else 0.5
    at = cells + random.uniform(-reach, 1 + reach, len(cells))
    is_jump = rises.max(axis=1) > 0.4 * rises.sum(axis=1)
    return np.asarray(np.interp(at[is_jump] if is_jump.mean() > 0.5 else at, np.arange(len(x)), x))
