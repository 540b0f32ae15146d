"""Whether a curve is flat, which way it goes, and where it turns. See docs/verdicts.md for the thresholds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paribus._results.verdict.forms import Direction, Form, rising_form
from paribus._results.verdict.measures import (
    FEWEST_FOR_SCATTER,
    deviation,
    largest_fall,
    scatter,
    turns,
    without_spikes,
)
from paribus._types import Floats

# As shares of the spread of the model's predictions:
FLAT_RANGE = 0.05
FLAT_IF_WANDERING = 0.045  # the standard deviation of a curve that goes up and down at random
FLAT_IF_JITTER = 0.2  # the same, if it is all jitter
FLAT_PER_POINT = 0.015  # fewer points give chance less room
WANDER = 0.16  # the reversals that fitting trees to noise leaves
# As shares of the curve's range:
REVERSAL = 0.05
ROUGH_REVERSAL = (0.08, 0.2)  # the least and the most that WANDER comes to
SIDE_TURN = 0.15  # a further turn that does not spoil a peak or a valley
TALLEST_SPIKE = 0.3
LARGEST_OVERLOOKED = 0.5

CLEAR_TREND = 0.8  # a correlation with the grid's order that jitter does not explain
SCATTERS = 6.0
STANDARD_ERRORS = 3.0
_ROUNDING = 1e-12


@dataclass(frozen=True)
class UnitCurve:
    """A curve scaled so that its positions `t` and values `z` both run from 0 to 1."""

    t: Floats
    z: Floats
    weights: Floats  # each point's weight, summing to 1
    spread: float  # of the model's predictions, on the scale of z
    noise: Floats | None  # on the scale of z
    has_distances: bool  # False for levels
    has_order: bool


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
    jitter = scatter(curve.t, curve.z) if curve.has_distances else 0.0
    if _is_negligible(curve, jitter) or within_error(curve):
        return Shape("flat", "flat")
    z = without_spikes(curve.z, TALLEST_SPIKE) if jitter else curve.z
    z = (z - z.min()) / np.ptp(z)
    tolerance = _tolerance(curve, jitter)
    corners = turns(z, tolerance)
    if len(corners) > 2:
        return _mixed_shape(curve, z, jitter, tolerance) if curve.has_distances else Shape("mixed", "levels")
    rising = z[corners[1]] > z[corners[0]]
    direction: Direction = "increasing" if rising else "decreasing"
    if not curve.has_distances:
        return Shape(direction, "levels")
    return Shape(direction, *rising_form(curve.t, z if rising else 1 - z, curve.weights, jitter > 0))


def _is_negligible(curve: UnitCurve, jitter: float) -> bool:
    """Whether the curve is tiny, or small and like what a model fitted to noise draws."""
    if FLAT_RANGE * curve.spread > 1:
        return True
    if not _wanders(curve, jitter):
        return False
    size = deviation(curve.z, curve.weights)
    limit = min(FLAT_IF_WANDERING, FLAT_PER_POINT * np.sqrt(len(curve.z) - 1))
    if abs(np.corrcoef(np.arange(len(curve.z)), curve.z)[0, 1]) < CLEAR_TREND:
        limit = min(max(limit, 0.8 * jitter / size), FLAT_IF_JITTER)
    # The 1/8 bounds the range too, so that a large effect on a few rows isn't called flat.
    return bool(max(size, 1 / 8) < limit * curve.spread)


def _wanders(curve: UnitCurve, jitter: float) -> bool:
    if not curve.has_order:
        return True
    legs = len(turns(curve.z, 0.01)) - 1
    if len(curve.z) < FEWEST_FOR_SCATTER or not curve.has_distances:
        return legs > 1
    steps = np.abs(np.diff(curve.z))
    is_from_trees = jitter > 0 or steps.min() == 0
    return bool(is_from_trees and legs > 2 and steps.sum() > 1.25)


def _tolerance(curve: UnitCurve, jitter: float) -> float:
    """The largest reversal that is overlooked."""
    # A far tail may dwarf all that the curve does for most rows, which is no reason to overlook that.
    tolerance = min(REVERSAL, curve.spread) if curve.spread > _ROUNDING else REVERSAL
    if jitter:
        tolerance = float(np.clip(WANDER * curve.spread, *ROUGH_REVERSAL)) + SCATTERS * jitter
    if curve.noise is not None:
        _, start, end = min(largest_fall(curve.z), largest_fall(-curve.z))
        error = float(np.linalg.norm(curve.noise[:, end] - curve.noise[:, start]))
        tolerance = max(tolerance, STANDARD_ERRORS * error)
    return min(tolerance, LARGEST_OVERLOOKED)


def _mixed_shape(curve: UnitCurve, z: Floats, jitter: float, tolerance: float) -> Shape:
    corners = turns(z, tolerance)
    if len(corners) > 3:
        corners = turns(z, max(tolerance, SIDE_TURN))
    if len(corners) != 3:
        return Shape("mixed", "irregular")
    start, top, end = corners
    is_peak = z[top] > z[start]
    heights = (curve.z if is_peak else -curve.z)[start : end + 1]
    return Shape("mixed", "peak" if is_peak else "valley", _summit(curve.t[start : end + 1], heights, jitter))


def _summit(t: Floats, heights: Floats, jitter: float) -> float:
    """The grid point at the centre of a peak. With jitter or a tie, the very highest point is an accident."""
    excess = np.maximum(heights - heights.max() + max(SCATTERS * jitter, 1e-9), 0)
    middle = np.average(t, weights=excess * np.gradient(t))
    return float(t[np.abs(t - middle).argmin()])
