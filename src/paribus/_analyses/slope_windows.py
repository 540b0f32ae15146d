"""Chooses the window, a value on either side of a row's own, over which the row's slope is taken."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paribus._data.column import Column
from paribus._data.tally import Tally
from paribus._errors import InputError
from paribus._results.changes import Difference
from paribus._types import Floats, Ints, Name


@dataclass(frozen=True)
class GivenStep:
    """A central difference, from x − step / 2 to x + step / 2."""

    step: float

    @property
    def difference(self) -> Difference:
        return Difference("step", self.step)

    def around(self, own: Floats) -> tuple[Floats, Floats]:
        return own - self.step / 2, own + self.step / 2


@dataclass(frozen=True)
class Nudge:
    """A tiny window that approximates a derivative. `rounding` is relative; the data runs from `least` to `most`."""

    size: float
    rounding: float
    least: float
    most: float

    @property
    def difference(self) -> Difference:
        return Difference("derivative")

    def around(self, own: Floats) -> tuple[Floats, Floats]:
        # A logarithm bends fast near zero, and a spline or a root may not exist beyond the data.
        size = np.clip(30 * self.rounding**0.5 * own, 1e-4 * self.size, self.size) if self.least > 0 else self.size
        size = np.maximum(size, 10 * self.rounding * np.abs(own))
        if self.least == self.most:
            return own - size, own + size
        return np.maximum(own - size, self.least), np.minimum(own + size, self.most)


@dataclass(frozen=True, eq=False)
class WithinData:
    """A window that ends on observed values, for a model with steps, which is flat between and beyond them.

    Attributes:
        values: The feature's distinct values, in order; at least two.
    """

    values: Floats
    step: float

    @property
    def difference(self) -> Difference:
        gap = float(np.diff(self.values).min())
        return Difference("neighbours", gap) if gap >= self.step else Difference("within data", self.step)

    def around(self, own: Floats) -> tuple[Floats, Floats]:
        values, half = self.values, self.step / 2
        # At an end of the data, the window keeps its width and moves inwards.
        middle = np.clip(own, values[0] + half, values[-1] - half)
        low, high = self._nearest(middle - half, middle + half)
        # A row with no other near it reaches across the gaps: one jump over a short span would swamp the average.
        alone = np.flatnonzero(high - low < half / 2)
        below = values.take(values.searchsorted(middle[alone] - half, "right") - 1, mode="clip")
        above = values.take(values.searchsorted(middle[alone] + half), mode="clip")
        # And a little further, since a booster's bin may hold the first rows past a gap with those before it.
        low[alone], high[alone] = self._nearest(below - half / 2, above + half / 2)
        return low, high

    def _nearest(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Move the ends to the nearest observed values. Ties go outwards, so even data gives a central difference."""
        borders = self.values[:-1] / 2 + self.values[1:] / 2
        return self.values[borders.searchsorted(low)], self.values[borders.searchsorted(high, "right")]


Window = GivenStep | Nudge | WithinData


def spread_of(tally: Tally, deviation: float) -> float:
    """The lesser of the standard deviation and the interquartile range of the distinct values.

    If most rows share one value, such as zero, the deviation is at least that of the distinct values.
    """
    values = tally.values.astype(float)
    if len(values) < 2:
        return 0.0
    if tally.weights.max() > tally.weights.sum() / 2:
        deviation = max(deviation, float(values.std()))
    first = (len(values) - 1) // 4
    return min(deviation, float(values[max(3 * (len(values) - 1) // 4, first + 1)] - values[first]))


def ends_of(
    name: Name, column: Column, by_group: Sequence[Window], groups: Ints | None, stand_in: float
) -> tuple[Floats, Floats, Floats]:
    """Each row's two window ends, as the column's dtype holds them, and their distance.

    A row without a value gets a distance of NaN, and `stand_in` as its value so that the model accepts it.
    """
    own = column.values.astype(float)
    has_value = np.isfinite(own) & ~column.is_missing
    own[~has_value] = stand_in
    sides = np.empty((2, len(own)))
    for group, window in enumerate(by_group):
        members = slice(None) if groups is None else groups == group
        sides[:, members] = window.around(own[members])
    low, high = sides.astype(column.values.dtype if column.kind == "number" else float).astype(float)
    if (low == high).any():
        raise InputError(f"The step of {name!r} is too small to change its values. Give a larger `step`.")
    return low, high, np.where(has_value, high - low, np.nan)
