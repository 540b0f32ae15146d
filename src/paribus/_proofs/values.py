"""The values of one feature that a claim covers, and those of them that are worth trying."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus._data.axis import Axis
from paribus._data.column import Column, objects
from paribus._data.made_up import is_blank
from paribus._data.tally import Tally
from paribus._engines.number_line import NumberLine
from paribus._results.scope import Limit
from paribus._types import Array, Bools, Floats, Ints, Name

# How far a value is from everyday ones. A counterexample is taken from the nearest that have one.
AMONG_DATA, NEAR_DATA, FAR_OUT, EXTREME = range(4)

_QUANTILES = np.linspace(0, 1, 33)
_REACHES = (0, 10, 1e4)  # of the first three kinds of value, in widths of the data's range
_SCATTERED, _OUTWARD_DIGITS = 64, 3
_EXACT_WHOLE = 2**53  # beyond this, whole numbers don't survive as floats
_SMOOTH_REACH = 1e38  # how far a linear term is followed


@dataclass(frozen=True, eq=False)
class Values:
    """Values of one feature, in rising order if they have one.

    Attributes:
        remoteness: Each value's distance from the data, from `AMONG_DATA` to `EXTREME`.
        strangeness: A score that is lowest for the most typical value.
    """

    axis: Axis
    remoteness: Ints
    strangeness: Floats  # the least is the most usual

    def only(self, positions: Ints) -> "Values":
        return Values(self.axis.only(positions), self.remoteness[positions], self.strangeness[positions])

    def without_missing(self) -> "Values":
        return self.only(np.arange(len(self.axis.points)))

    def most_usual(self, among: Ints | None = None) -> int:
        return int(self.strangeness.argmin() if among is None else among[self.strangeness[among].argmin()])

    def some(self, most: int) -> Ints:
        """About `most` positions spread over the values, mostly near the data, and the position of missing."""
        chosen = [np.arange(len(self.axis.points), self.axis.size)]
        for is_near, count in ((True, most), (False, most // 4)):
            own = np.flatnonzero((self.remoteness <= NEAR_DATA) == is_near)
            chosen.append(own[np.linspace(0, len(own) - 1, min(count, len(own))).round().astype(int)])
        return np.unique(np.concatenate(chosen))


def listed_values(name: Name, tally: Tally, limit: Limit | None, known: Sequence[Any] = ()) -> Values:
    """The values of a feature that is not a numeric range: levels, booleans, listed values, or a sample of dates.

    `known` are the levels that the model lists.
    """
    weight = dict(zip(tally.values.tolist(), tally.weights.tolist(), strict=True))
    if limit is not None and limit.values is not None:
        points = objects(limit.values) if tally.has_levels else np.array(limit.values, _type_of(tally, limit.values))
    elif tally.has_levels:
        points = objects(dict.fromkeys([*weight, *(level for level in known if not is_blank(level))]))
    elif tally.kind == "date":
        points = _within(tally.values, limit)
        points = np.union1d(points[:: len(points) // len(_QUANTILES) + 1], _ends(limit, tally.values.dtype))
    else:
        points = np.array([False, True])
    shares = np.array([weight.get(point, 0.0) for point in points.tolist()]) / (tally.weights.sum() or 1)
    blank = None if not tally.missing and any(level is None for level in known) else _blank(tally)
    axis = Axis(name, tally.kind, tally.labelled(points), _takes_missing(limit), blank=blank)
    return _with_missing(axis, np.full(len(points), AMONG_DATA), -shares)


class NumericRange:
    """A numeric feature's range, as ranks on its number line."""

    def __init__(self, name: Name, tally: Tally, limit: Limit | None, is_smooth: bool) -> None:
        self._name, self._tally, self._limit = name, tally, limit
        is_whole = tally.kind == "integer"
        self.line = line = NumberLine(np.dtype(np.int64) if is_whole else tally.values.dtype)
        if is_whole:
            reach: float = _EXACT_WHOLE
        else:
            reach = _SMOOTH_REACH if is_smooth else np.inf
        low = None if limit is None else limit.low
        if low is None:
            low = 0 if tally.values.dtype.kind == "u" else -reach
        high = reach if limit is None or limit.high is None else limit.high
        self.first, self.last = line.nearest(np.array([low, high], float)).tolist()
        if is_whole:  # a float column is taken to hold its limits as nearly as its type can
            self.first, self.last = line.nearest(np.array([np.ceil(low), np.floor(high)])).tolist()
        ranks = line.ranks(tally.values)
        self.seen = ranks[(self.first <= ranks) & (ranks <= self.last)]
        self.data = np.unique(
            self.seen[(_QUANTILES * (len(self.seen) - 1)).astype(int)] if len(self.seen) else self.seen
        )
        given = [
            end for end, own in ((self.first, "low"), (self.last, "high")) if getattr(limit, own, None) is not None
        ]
        usual = np.union1d(self.data, np.array(given, np.int64))
        self.usual = usual if len(usual) else np.clip([0], self.first, self.last)
        self._low, self._middle, self._high = line.places(self.usual[[0, len(self.usual) // 2, -1]]).tolist()
        self._width = 2 * (self._high / 2 - self._low / 2) or max(abs(self._low), 1.0)

    def samples(self, most_digits: int) -> Ints:
        """Ranks of typical values and round ones at 1, 10, ... 10^`most_digits` times the data's width beyond it."""
        far = self._width * 10.0 ** np.arange(most_digits + 1)
        even = np.linspace(self._low, self._high, len(_QUANTILES))
        places = [_rounded(place, 3) for place in (*even, *(self._low - far), *(self._high + far))]
        return np.unique(np.clip(np.append(self.usual, self.line.nearest(np.array(places))), self.first, self.last))

    def scattered(self) -> Ints:
        """Ranks chosen without regard to the model's structure: some of the data, and an even grid around them."""
        even = self._low + self._width * np.linspace(-0.5, 1.5, _SCATTERED)
        seen = self.seen[:: len(self.seen) // _SCATTERED + 1]
        return np.unique(np.clip(np.append(seen, self.line.nearest(even)), self.first, self.last))

    def evenly(self) -> Ints:
        """Up to 256 evenly spaced ranks from end to end, which for a one-byte type are all of them."""
        return self.line.nearest(np.linspace(float(self.first), float(self.last), 2**8))

    def outward(self) -> Ints:
        """Ranks of observed values, some beyond them, and both ends. None between: they may be codes."""
        far = self.samples(_OUTWARD_DIGITS)
        beyond = far[(far < self.usual[0]) | (far > self.usual[-1])]
        return np.unique(np.concatenate([self.usual, beyond, [self.first, self.last]]))

    def within_type(self) -> "NumericRange | None":
        """The part of the range that a column of whole numbers holds without being widened, if there is any."""
        ends = np.iinfo(self._tally.values.dtype)
        low, high = max(self.first, ends.min), min(self.last, ends.max)
        narrow = copy(self)
        narrow.first, narrow.last, narrow.usual = low, high, np.clip(self.usual, low, high)
        return narrow if low < high else None

    def inside(self, firsts: Ints, lasts: Ints) -> Ints:
        """Choose a rank in each run: an observed value if there is one, or else a round number near the data."""
        found = np.clip(self.usual[len(self.usual) // 2], firsts, lasts)
        is_seen = np.zeros(len(found), bool)
        if len(self.seen):
            starts, stops = self.seen.searchsorted(firsts), self.seen.searchsorted(lasts, "right")
            is_seen = stops > starts
            found[is_seen] = self.seen[(starts + stops)[is_seen] // 2]
        lows, highs, near = (self.line.places(ranks[~is_seen]) for ranks in (firsts, lasts, found))
        margin = np.minimum(highs / 2 - lows / 2, self._width / 20)
        places = zip(np.clip(near, lows + margin, highs - margin).tolist(), lows.tolist(), highs.tolist(), strict=True)
        found[~is_seen] = self.line.nearest(np.array([_roundest(*own) for own in places]))
        return np.asarray(np.clip(found, firsts, lasts))

    def axis(self, ranks: Ints, has_missing: bool = False) -> Axis:
        return Axis(self._name, self._tally.kind, self.line.values(ranks), has_missing, blank=_blank(self._tally))

    def values(self, ranks: Ints, is_plain: Bools | bool = True) -> Values:
        """The values at these ranks. One that isn't plain ends a piece and has many digits, so it counts as remote."""
        places = self.line.places(ranks)
        remoteness = np.searchsorted(_REACHES, np.maximum(self._low - places, places - self._high) / self._width)
        remoteness = np.where(is_plain, remoteness, np.maximum(remoteness, FAR_OUT))
        distances = np.abs(places - self._middle) / self._width
        strangeness = ~np.isin(ranks, self.seen) + 1 - 1 / (1 + np.log1p(distances))
        return _with_missing(self.axis(ranks, _takes_missing(self._limit)), remoteness, strangeness)


def is_within(limit: Limit, tally: Tally, column: Column) -> Bools:
    """Which of a column's values a limit allows."""
    values = column.labels() if tally.has_levels else column.values
    missing = column.is_missing
    if limit.values is not None:
        allowed = set(limit.values if tally.has_levels else np.array(limit.values, _type_of(tally, limit.values)))
        return np.where(missing, limit.with_missing, [value in allowed for value in values])
    return np.asarray(~missing & np.isin(values, _within(values, limit)))


def _within(values: Array, limit: Limit | None) -> Array:
    low, high = (None, None) if limit is None else (limit.low, limit.high)
    is_in = np.ones(len(values), bool) & (low is None or values >= low) & (high is None or values <= high)
    return np.asarray(values[is_in])


def _ends(limit: Limit | None, dtype: Any) -> Array:
    return np.array([] if limit is None else [end for end in (limit.low, limit.high) if end is not None], dtype)


def _type_of(tally: Tally, values: Sequence[Any]) -> Any:
    return np.asarray(values).dtype if tally.kind == "integer" else tally.values.dtype


def _takes_missing(limit: Limit | None) -> bool:
    return limit is None or limit.with_missing


def _blank(tally: Tally) -> Any:
    return tally.blank if tally.missing else np.nan


def _with_missing(axis: Axis, remoteness: Ints, strangeness: Floats) -> Values:
    if axis.has_missing:
        remoteness, strangeness = np.append(remoteness, NEAR_DATA), np.append(strangeness, 2.0)
    return Values(axis, remoteness.astype(np.int64), 3 * remoteness + strangeness)


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _roundest(value: float, low: float, high: float) -> float:
    return next((own for digits in range(2, 17) if low <= (own := _rounded(value, digits)) <= high), value)
