"""Follows one row's prediction along one feature: its mean over X's values, and where it crosses a cutoff.

Every prediction here is the model's own. A tree model's structure only tells at which values to ask.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from paribus._data.axis import Axis, object_points
from paribus._data.column import Column
from paribus._data.grids import levels_in_order, own_axis
from paribus._data.table import Table, in_batches
from paribus._data.tally import Tally
from paribus._engines.number_line import NumberLine
from paribus._engines.predict import batch_rows, predict_changed
from paribus._errors import ModelError
from paribus._models.predictor import Predictor
from paribus._types import Array, Bools, Floats, Ints, Name

_EVEN_POINTS = 2_000  # evenly spaced points that are searched, besides the values of X
_PIECES = 256  # subintervals in each round of narrowing down a crossing
_MARGINS = 10.0 ** np.arange(-15, -5)  # as shares of the feature's range


@dataclass(frozen=True)
class Decision:
    """The side of the cutoff that the row is on. A prediction equal to the cutoff counts as above it."""

    cutoff: float
    is_above: bool
    rounding: float  # of a prediction near the cutoff

    def is_changed(self, predictions: Floats) -> Bools:
        return np.asarray(predictions < self.cutoff if self.is_above else predictions >= self.cutoff)


class FlipPoint(NamedTuple):
    value: Any
    rounded: Any  # a little further on, with fewer digits
    prediction: float  # at `rounded`


@dataclass(frozen=True, eq=False)
class OneRow:
    predictor: Predictor
    table: Table

    def along(self, axis: Axis) -> Floats:
        """The row's prediction at each position."""
        batches = in_batches(axis.size, batch_rows(self.predictor, self.table))
        return np.concatenate(
            [predict_changed(self.predictor, self.table, np.zeros_like(at), [(axis, at)])[:, 0] for at in batches]
        )

    def along_each(self, axes: Sequence[Axis]) -> list[Floats]:
        """The row's predictions along each axis, in one call if they fit, since a small call is nearly all overhead."""
        sizes = [axis.size for axis in axes]
        if len(axes) > 1 and sum(sizes) <= batch_rows(self.predictor, self.table):
            # Fall back to one axis at a time: Arrow may refuse to join the tables, and a model's error should name its
            # point.
            with suppress(Exception):
                first, *others = (
                    self.table.take(np.zeros(axis.size, np.int64), [(axis, np.arange(axis.size))]) for axis in axes
                )
                if np.isfinite(values := self.predictor.predict(first.append(others))[:, 0]).all():
                    return np.split(values, np.cumsum(sizes)[:-1])
        return [self.along(axis) for axis in axes]


class Steps(NamedTuple):
    firsts: Ints  # the rank at which each begins
    predictions: Floats


def level_steps(row: OneRow, tallies: Mapping[Name, Tally], ends: Mapping[Name, Ints]) -> dict[Name, Steps]:
    """The row's prediction in each step of a tree model, for features where both ends of every step agree."""
    firsts, axes, found = {}, [], {}
    for name, own in ends.items():
        tally, line = tallies[name], NumberLine(tallies[name].values.dtype)
        low, high = line.ranks(tally.values[[0, -1]])
        firsts[name] = np.append(low, own + 1)
        axes.append(Axis(name, tally.kind, tally.labelled(line.values(np.concatenate([firsts[name], own, [high]])))))
    with suppress(ModelError):
        for name, values in zip(ends, row.along_each(axes), strict=True):
            at_first, at_last = np.split(values, 2)
            if np.abs(at_first - at_last).max() <= 1e-12 * np.abs(values).max():
                found[name] = Steps(firsts[name], at_first)
    return found


class Along:
    """The row's predictions along a feature whose values are tried one by one, as levels are.

    Attributes:
        is_exact: Whether every value at which the decision changes is sure to be found.
        extremes: The least and greatest prediction met in looking for such values.
    """

    def __init__(self, row: OneRow, name: Name, tally: Tally) -> None:
        self.row, self.name, self.tally, self.own = row, name, tally, row.table.column(name)
        self.is_exact, self.extremes = not tally.thinned, list[float]()

    def shortfall(self, prediction: float, column: Column, weights: Floats | None) -> float:
        """Σ weight × (`prediction` − the row's prediction with that value), over the values of `column`."""
        if not len(column.values):
            return 0.0
        if column.missing is not None and column.missing.all():
            axis = Axis(self.name, self.tally.kind, self.tally.labelled(self.tally.values[:0]), True, 0, column.blank)
            positions = np.zeros(len(column.values), np.int64)
        else:
            axis, positions = own_axis(self.name, column)
        return float(np.bincount(positions, weights, axis.size) @ (prediction - self.row.along(axis)))

    def crossings(self, decision: Decision) -> list[FlipPoint]:
        """Each level that changes the decision: the nearest first if they are ordered, else in reading order."""
        if not self.tally.weights.any():
            return []
        levels = levels_in_order(self.tally, None) if self.tally.has_levels else self.tally.values
        axis = Axis(self.name, self.tally.kind, levels)
        values, points = self.row.along(axis), object_points(axis)
        self.extremes += [values.min(), values.max()]
        found = np.flatnonzero(decision.is_changed(values)).tolist()
        place = {level: i for i, level in enumerate(self.tally.values)}
        if self.tally.kind == "ordered" and self.own.missing is None and (own := self.own.labels()[0]) in place:
            found.sort(key=lambda at: abs(place[points[at]] - place[own]))
        return [FlipPoint(points[at], points[at], float(values[at])) for at in found]


class AlongNumbers(Along):
    """The same along a number or a date, over X's range. Values are handled as ranks on the column's number line."""

    def __init__(self, row: OneRow, name: Name, tally: Tally, steps: Steps | None) -> None:
        super().__init__(row, name, tally)
        self._line = NumberLine(tally.values.dtype)
        self._data = self._line.ranks(tally.values)
        self._low, self._high = int(self._data[0]), int(self._data[-1])
        self._starts, self._steps = self._starting_ranks(), steps
        self.is_exact = self._steps is not None or self._high - self._low <= _EVEN_POINTS

    def _starting_ranks(self) -> Ints:
        """Where the walks down and up begin: at the row's value, or at the median if it has none."""
        if self.own.missing is not None:
            return self._line.ranks(self.tally.quantiles(np.array([0.5, 0.5])))
        value = self.own.values[0]
        if self.tally.kind == "integer" and self.own.kind == "number":
            return self._line.nearest(np.array([np.floor(value), np.ceil(value)]))
        return self._line.ranks(np.array([value, value]).astype(self._line.dtype))

    def _axis(self, ranks: Ints) -> Axis:
        return Axis(self.name, self.tally.kind, self.tally.labelled(self._line.values(ranks)))

    def _predict(self, ranks: Ints) -> Floats:
        return self.row.along(self._axis(ranks))

    def shortfall(self, prediction: float, column: Column, weights: Floats | None) -> float:
        if self._steps is None:
            return super().shortfall(prediction, column, weights)
        firsts, values = self._steps
        is_odd = column.is_missing
        is_odd = is_odd | np.isinf(column.values) if self.tally.has_infinity else is_odd
        total, numbers = 0.0, column.values
        if is_odd.any():
            total = super().shortfall(prediction, column.at(is_odd), None if weights is None else weights[is_odd])
            numbers, weights = numbers[~is_odd], None if weights is None else weights[~is_odd]
        edges = self._line.values(firsts)
        if weights is None:  # sorting is several times faster than searching for each value
            held = np.diff(np.sort(numbers).searchsorted(edges), append=len(numbers)).astype(float)
        else:
            held = np.bincount(edges.searchsorted(numbers, "right") - 1, weights, len(edges)).astype(float)
        return total + float(held @ (prediction - values))

    def crossings(self, decision: Decision) -> list[FlipPoint]:
        """The closest value on each side that changes the decision, the nearer first."""
        ranks, values, may_narrow = self._tried()
        self.extremes += [values.min(), values.max()]
        is_changed, found = decision.is_changed(values), {}
        for start, way in zip(self._starts.tolist(), (-1, 1), strict=True):
            side = np.flatnonzero(ranks >= start if way > 0 else ranks <= start)[::way]
            if is_changed[side].any():
                first = int(is_changed[side].argmax())
                rank = int(ranks[side[first]])
                if first and may_narrow:
                    rank = self._narrowed(int(ranks[side[first - 1]]), rank, decision.is_changed)
                found[rank] = way
        distances = np.abs(self._line.places(np.array(list(found), np.int64)) - self._origin)
        order = [list(found)[at] for at in np.argsort(distances, kind="stable")]
        return [self._crossing(rank, found[rank], decision, may_narrow) for rank in order]

    @property
    def _origin(self) -> float:
        is_number = self.own.missing is None and self.own.kind == "number"
        return float(self.own.values[0] if is_number else self._line.places(self._starts)[0])

    def _tried(self) -> tuple[Ints, Floats, bool]:
        """Rising ranks, their predictions, and whether the model takes the values between them."""
        starts = np.clip(self._starts, self._low, self._high)
        if self._steps is not None:
            firsts, values = self._steps
            ranks = np.unique(np.concatenate([firsts, firsts[1:] - 1, starts]))
            return ranks, values[firsts.searchsorted(ranks, "right") - 1], True
        ranks = np.unique(np.concatenate([self._data, self._even_ranks(), starts]))
        try:
            return ranks, self._predict(ranks), True
        except ModelError:  # an encoder takes none but the values that it was fitted on
            return self._data, self._predict(self._data), False

    def _even_ranks(self) -> Ints:
        if self._high - self._low <= _EVEN_POINTS:
            return np.arange(self._low, self._high + 1)
        (low, high), shares = self._line.places(self._data[[0, -1]]), np.linspace(0, 1, _EVEN_POINTS + 1)
        return np.asarray(np.clip(self._line.nearest(low * (1 - shares) + high * shares), self._low, self._high))

    def _narrowed(self, near: int, far: int, is_changed: Callable[[Floats], Bools]) -> int:
        """Search between `near`, which keeps the decision, and `far` for the first rank that changes it."""
        while abs(far - near) > 1:
            pieces = min(abs(far - near), _PIECES)
            ranks = [near + (far - near) * i // pieces for i in range(pieces + 1)]
            first = int(np.append(is_changed(self._predict(np.array(ranks[1:-1]))), True).argmax())
            near, far = ranks[first], ranks[first + 1]
        return far

    def _crossing(self, rank: int, way: int, decision: Decision, may_move: bool) -> FlipPoint:
        """Describe a crossing. A smooth model's rounding varies by batch, so the value is moved just clear of it."""
        if self.tally.kind != "number" or not may_move:
            axis = self._axis(np.array([rank]))
            value = object_points(axis)[0]
            return FlipPoint(value, value, float(self.row.along(axis)[0]))
        low, place, high = self._line.places(np.array([self._low, rank, self._high])).tolist()
        margins = np.zeros(0) if self._steps is not None else (high / 2 - low / 2) * 2 * _MARGINS
        clear, plain = np.append(place, place + way * margins), self._plain_numbers(place, way)
        ranks = np.clip(self._line.nearest(np.append(clear, plain)), self._low, self._high)
        values = self._predict(ranks)
        is_changed = decision.is_changed(values)
        is_clear = (is_changed & (np.abs(values - decision.cutoff) > decision.rounding))[: len(clear)]
        chosen = int(is_clear.argmax())
        value = float(self._line.places(ranks)[chosen])
        is_fit = is_changed[len(clear) :] & (self._line.nearest(plain) == ranks[len(clear) :])
        if not is_fit.any():
            return FlipPoint(value, value, float(values[chosen]))
        return FlipPoint(value, float(plain[is_fit.argmax()]), float(values[len(clear) + is_fit.argmax()]))

    def _plain_numbers(self, place: float, way: int) -> Array:
        """Round `place` to ever more digits, always away from the row's own value."""
        tally = self.tally
        spread = float(np.ptp(tally.quantiles(np.array([0.25, 0.75])))) or float(np.ptp(tally.values / 2)) or 1.0
        fewest = 0 if (tally.values % 1 == 0).all() else 2 - math.floor(math.log10(spread))
        numbers = []
        for decimals in range(fewest, min(fewest + 12, 300)):
            near = round(place, decimals)
            is_short = way * (self._line.places(self._line.nearest(np.array([near])))[0] - place) < 0
            numbers.append(round(near + way * 10.0**-decimals, decimals) if is_short else near)
        return np.array([number + 0.0 for number in numbers])  # not -0
