"""Decides whether a curve's tail, over a feature's rare values, changes its verdict."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from paribus._results.verdict import Verdict
from paribus._results.verdict.measures import largest_fall, scatter, turns
from paribus._results.verdict.shape import FLAT_RANGE, REVERSAL
from paribus._types import Floats

# A tree's fit to the last rows of a feature may be off by the whole spread if they are this share of all rows, and by
# less if they are more.
LONE_SHARE = 0.0005
TAIL_SCATTERS = 12.0
STEEPER = 3.0  # a tail stands out if it is this many times as steep as the end of the bulk
ROUGH_CHORD = 0.3  # of the bulk's width: the slope of a shorter one may be jitter
SURGE = 0.5  # A surge is a move of this share of the bulk's range, within `SURGE_REACH` of the bulk's width.
SURGE_REACH = 0.3


@dataclass(frozen=True)
class TailedCurve:
    """A curve that runs through the bulk, from `t` = 0 to 1, and on into one tail."""

    t: Floats
    bulk: Floats
    distances: Floats  # of the tail's points from the bulk, on the scale of t
    tail: Floats
    shares: Floats  # of the rows at or beyond each of the tail's points
    is_stray: bool  # it ends in an outlier, which counts for the curve's direction but not for its form
    spread: float  # of the model's predictions
    tie: float  # the size of rounding

    @property
    def height(self) -> float:
        return float(np.ptp(self.bulk))

    @property
    def moves(self) -> Floats:
        return np.asarray(self.tail - self.bulk[-1])


def tail_matters(curve: TailedCurve, verdicts: Callable[[], tuple[Verdict, Verdict]]) -> bool:
    """Whether the tail must be shown. `verdicts` gives the verdicts without the tail and with it.

    It is not enough that they differ: a long, level tail makes any curve look like a step, and trees are level in every
    tail.
    """
    bulk, height, tie = curve.bulk, curve.height, curve.tie
    if _reversal(bulk) <= tie < _reversal(np.append(bulk, curve.tail)):
        return True
    if height > tie and np.ptp(bulk - (bulk[-1] - bulk[0]) * curve.t) <= 1e-6 * height + 2 * tie:
        # An exact line has no noise to allow for, so even a tail that only levels off is news.
        is_bent = np.abs(curve.moves - (bulk[-1] - bulk[0]) * curve.distances).max() > REVERSAL * height
        is_small = height < FLAT_RANGE * curve.spread <= np.ptp(np.append(bulk, curve.tail))  # but for the tail
        return bool((is_bent or is_small) and not curve.is_stray and _differ(*verdicts()))
    by_chance = _by_chance(curve)
    allowed = np.maximum(by_chance, max(tie, REVERSAL * height))
    if (np.abs(curve.moves) <= allowed).all():
        return False
    if _turns(curve, allowed) and _turn_differently(*verdicts()):
        return True
    if curve.is_stray:
        return False
    # A surge just past the bulk is drawn even if the form stays, or the sentence would miss the largest effect.
    surge, is_near = max(SURGE * height, FLAT_RANGE * curve.spread), curve.distances <= SURGE_REACH
    excess = np.abs(curve.moves) - STEEPER * _end_slope(curve) * curve.distances - allowed
    if (is_near & (excess > surge)).any() or ((excess > 0).any() and _differ(*verdicts())):
        return True
    # A curve that turns is told by its highs and lows, so a new one needs less.
    excess = np.abs(curve.moves) - _end_slope(curve, ROUGH_CHORD if by_chance.any() else 0) * curve.distances
    return bool((is_near & (excess > np.maximum(surge, allowed))).any() and verdicts()[0].direction == "mixed")


def _differ(first: Verdict, second: Verdict) -> bool:
    return (first.direction, first.form) != (second.direction, second.form)


def _turn_differently(first: Verdict, second: Verdict) -> bool:
    return first.direction != second.direction or (first.direction == "mixed" and first.form != second.form)


def _reversal(y: Floats) -> float:
    """The largest move against the curve's main direction, which is zero for a monotone curve."""
    return min(largest_fall(y)[0], largest_fall(-y)[0])


def _by_chance(curve: TailedCurve) -> Floats:
    """How far each point of the tail may move through noise in the fit. Zero for a formula."""
    jitter = scatter(curve.t, curve.bulk)
    is_staircase = np.abs(np.diff(curve.bulk)).min() <= curve.tie and len(turns(curve.bulk, curve.tie)) > 3
    if not jitter and not is_staircase:
        return np.zeros(len(curve.tail))
    return np.maximum(curve.spread * np.sqrt(np.minimum(LONE_SHARE / curve.shares, 1)), TAIL_SCATTERS * jitter)


def _turns(curve: TailedCurve, allowed: Floats) -> bool:
    """Whether the tail goes against the bulk's last leg, or the bulk has none."""
    if curve.height <= max(allowed.min(), FLAT_RANGE * curve.spread):
        return True
    *_, start, end = turns(curve.bulk, float(allowed.min()))
    onward = np.sign(curve.bulk[end] - curve.bulk[start]) * curve.moves
    return bool((np.maximum.accumulate(np.maximum(onward, 0)) - onward > allowed).any())


def _end_slope(curve: TailedCurve, shortest: float = 0.0) -> float:
    """The steepest of the chords that end where the bulk does, and at least its range over its width."""
    lengths = np.maximum(1 - curve.t[:-1], shortest)
    return float(np.max(np.abs(curve.bulk[-1] - curve.bulk[:-1]) / lengths, initial=curve.height))
