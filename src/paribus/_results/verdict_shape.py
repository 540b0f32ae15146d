"""Whether a curve is flat, which way it goes, and where it turns. docs/verdicts.md explains the thresholds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paribus._results.verdict_forms import Direction, Form, rising_form
from paribus._results.verdict_measures import deviation, largest_fall, roughness, turns
from paribus._types import Floats

FLAT = 0.02  # a range below this share of the predictions' spread is no effect
REVERSAL = 0.05  # a reversal below this share of the range is overlooked
SIDE_TURN = 0.15  # so is a further turn below this share, beside a peak or a valley
STANDARD_ERRORS = 3.0


@dataclass(frozen=True)
class UnitCurve:
    """A curve scaled so that its positions `t` and values `z` both run from 0 to 1."""

    t: Floats
    z: Floats
    weights: Floats  # each point's say, summing to 1
    spread: float  # of the model's predictions, on the scale of z
    noise: Floats | None  # on the scale of z
    has_distances: bool  # False for levels


class Shape(NamedTuple):
    direction: Direction
    form: Form
    at: float | None = None  # along t


def within_error(curve: UnitCurve) -> bool:
    """Whether sampling error alone could have drawn the curve. Error that shifts all of it does not count."""
    if curve.noise is None:
        return False
    centred = curve.noise - (curve.noise @ curve.weights)[:, None]
    error = np.sqrt((centred**2).sum(axis=0) @ curve.weights)
    return bool(deviation(curve.z, curve.weights) < STANDARD_ERRORS * error)


def find_shape(curve: UnitCurve) -> Shape:
    rough = roughness(curve.t, curve.z) if curve.has_distances else 0.0
    if _is_negligible(curve, rough) or within_error(curve):
        return Shape("flat", "flat")
    tolerance = _tolerance(curve, rough)
    corners = turns(curve.z, tolerance)
    if len(corners) > 2:
        return _mixed_shape(curve, rough, tolerance) if curve.has_distances else Shape("mixed", "levels")
    rising = curve.z[corners[1]] > curve.z[corners[0]]
    direction: Direction = "increasing" if rising else "decreasing"
    if not curve.has_distances:
        return Shape(direction, "levels")
    return Shape(direction, *rising_form(curve.t, curve.z if rising else 1 - curve.z, curve.weights, rough))


def _is_negligible(curve: UnitCurve, rough: float) -> bool:
    return 1 < FLAT * curve.spread or (rough > 0.01 and 1 < 0.2 * curve.spread)


def _tolerance(curve: UnitCurve, rough: float) -> float:
    """The largest reversal that is overlooked."""
    tolerance = max(REVERSAL, 8 * rough)
    if curve.noise is not None:
        _, start, end = min(largest_fall(curve.z), largest_fall(-curve.z))
        error = float(np.linalg.norm(curve.noise[:, end] - curve.noise[:, start]))
        tolerance = max(tolerance, STANDARD_ERRORS * error)
    return min(tolerance, 0.5)


def _mixed_shape(curve: UnitCurve, rough: float, tolerance: float) -> Shape:
    corners = turns(curve.z, tolerance)
    if len(corners) > 3:
        corners = turns(curve.z, max(tolerance, SIDE_TURN))
    if len(corners) != 3:
        return Shape("mixed", "irregular")
    is_peak = curve.z[corners[1]] > curve.z[corners[0]]
    return Shape("mixed", "peak" if is_peak else "valley", float(curve.t[corners[1]]))
