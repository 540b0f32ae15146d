"""One point in every step of a tree model or a binned one along a feature, in the feature's own units."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from paribus._data.axis import Axis
from paribus._data.grids import default_axis, levels_in_order
from paribus._data.table import Table
from paribus._data.tally import Tally
from paribus._engines.choose import reason
from paribus._engines.encoded import columns_of, encode_axis
from paribus._engines.number_line import NumberLine, changes_between
from paribus._errors import ModelError
from paribus._models.composition import leaves
from paribus._models.forest import Forest
from paribus._models.predictor import Predictor
from paribus._models.preprocessing.routes import both_sides
from paribus._models.reading import read_parts
from paribus._models.structure import DeclinedError, Structure, Trend
from paribus._text import Text
from paribus._types import Array, Bools, Floats, Ints, Name

_UNREAD_POINTS = 50  # for an effect whose steps can't be read, as through a derived column
_CHECKED_STEPS, _CHECKED_ROWS = 64, 4
_FAR, _PAST_FLOAT32 = 3.4e38, 3.41e38  # CatBoost puts a split that only sets NaN apart between these
_AROUND_ZERO = np.array([np.nextafter(0, -1), 0])


class Steps(NamedTuple):
    points: Array
    is_proof: bool  # whether the points visit, in order, every value that the model takes for any row


def step_points(predictor: Predictor, probe: Table, name: Name, tally: Tally) -> Steps:
    """One grid point in each step of the model along a feature; `DeclinedError` unless it has trees or bins."""
    default_axis(name, tally, 1)  # refuses a column without values
    structures = _read_cores(predictor, probe)
    kind, is_alone = _search_in(structures, name), _is_alone(predictor, name)
    if tally.has_levels:
        is_whole = tally.kind == "ordered" and bool(tally.weights.all()) and not tally.thinned
        return Steps(levels_in_order(tally, None), is_alone and is_whole)
    with np.errstate(all="ignore"):
        search = kind(structures, probe, name, tally)
        ranks, is_proof = search.points(predictor if is_alone else None)
    if not is_alone:
        even = default_axis(name, Tally(tally.kind, tally.values, tally.weights), _UNREAD_POINTS)
        ranks = np.union1d(ranks, search.line.ranks(even.points))
    return Steps(tally.labelled(search.line.values(ranks)), is_proof)


def step_ends(predictor: Predictor, probe: Table, tallies: Mapping[Name, Tally]) -> dict[Name, Ints]:
    """For each numeric feature whose steps can all be read: the ranks, within its range, at which one ends."""
    found = {}
    with suppress(DeclinedError), np.errstate(all="ignore"):
        structures = _read_cores(predictor, probe)
        for name, tally in tallies.items():
            with suppress(DeclinedError, ModelError):
                if _is_alone(predictor, name):
                    ends = Tally(tally.kind, tally.values[[0, -1]], np.ones(2), zone=tally.zone)
                    found[name] = _search_in(structures, name)(structures, probe, name, ends).ends()
    return found


def _is_alone(predictor: Predictor, name: Name) -> bool:
    """Whether the feature reaches the prediction through the model's cores only."""
    return name not in predictor.derived_from and (predictor.offset is None or name != predictor.offset)


def _read_cores(predictor: Predictor, probe: Table) -> list[Structure[Any]]:
    try:
        return leaves(read_parts(predictor, probe))
    except Exception as error:
        raise DeclinedError(reason(error)) from error


def _search_in(structures: list[Structure[Any]], name: Name) -> "type[_Search | _Bins]":
    are_binned = [column in one.cuts for one in structures for column in columns_of(one, [name]).tolist()]
    if not _are_trees(structures) and not (are_binned and all(are_binned)):
        raise DeclinedError(Text("it is not made of trees"))
    return _Search if _are_trees(structures) else _Bins


def _are_trees(structures: list[Structure[Any]]) -> bool:
    return all(isinstance(structure.core, Forest) for structure in structures)


def _is_within_reach(thresholds: Floats, values: Floats) -> Bools:
    """A split that sets apart infinity, or a number near it, counts only if the data is on both of its sides."""
    divides = (values.min(initial=np.inf) <= thresholds) & (thresholds < values.max(initial=-np.inf))
    return np.asarray(divides | (np.abs(thresholds) < _FAR))


class _Along:
    """A model's steps along one numeric feature. Values are held as their ranks on the column's `NumberLine`."""

    def __init__(self, structures: list[Structure[Any]], probe: Table, name: Name, tally: Tally) -> None:
        # A zero that the model takes for missing is searched for as a step of its own.
        self.structures = [replace(one, encode=one.encode_with_zeros or one.encode) for one in structures]
        self.probe, self.name, self.tally = probe, name, tally
        self.line = NumberLine(tally.values.dtype)
        self.data = self.line.ranks(tally.values)

    def _inside(self, firsts: Ints, lasts: Ints) -> Ints:
        """A rank in each step: the median of its data, or else its middle, or for an outer step one near its edge."""
        line, last = self.line, len(self.data) - 1
        lows, highs = line.places(firsts), line.places(lasts)
        places = np.where((lows <= 0) & (highs >= 0), 0.0, lows / 2 + highs / 2)
        margin = float(np.ptp(line.places(self.data) / 50)) or max(abs(highs[0]) / 50, abs(lows[-1]) / 50)
        places[0], places[-1] = highs[0] - margin, lows[-1] + margin
        starts, stops = self.data.searchsorted(firsts), self.data.searchsorted(lasts, "right")
        running = np.append(0, np.cumsum(self.tally.weights))
        medians = np.clip(running.searchsorted((running[starts] + running[stops]) / 2) - 1, starts, stops - 1)
        found = np.where(stops > starts, self.data[np.clip(medians, 0, last)], line.nearest(places))
        return np.asarray(np.clip(found, firsts, lasts))

    def _are_level(self, predictor: Predictor, firsts: Ints, lasts: Ints) -> bool:
        """Whether the model itself gives a few rows the same value at both ends of some steps."""
        chosen = np.unique(np.linspace(0, len(firsts) - 1, _CHECKED_STEPS).astype(int))
        axis, n_rows = self._axis(np.append(firsts[chosen], lasts[chosen])), min(len(self.probe), _CHECKED_ROWS)
        changes = [(axis, np.arange(axis.size).repeat(n_rows))]
        try:
            values = predictor.predict(self.probe.take(np.tile(np.arange(n_rows), axis.size), changes))
        except ModelError:
            return False
        at_first, at_last = np.split(values, 2)
        return bool((np.abs(at_first - at_last) <= 1e-10 * np.abs(values).max()).all())

    def _encode(self, ranks: Ints) -> Floats:
        return np.hstack([encode_axis(structure, self.probe, self._axis(ranks)) for structure in self.structures])

    def _axis(self, ranks: Ints) -> Axis:
        return Axis(self.name, self.tally.kind, self.tally.labelled(self.line.values(ranks)))


class _Bins(_Along):
    """The steps of a model whose columns change only at known cuts."""

    def points(self, predictor: Predictor | None) -> tuple[Ints, bool]:
        firsts, lasts = self._steps()
        return self._inside(firsts, lasts), predictor is not None and self._are_level(predictor, firsts, lasts)

    def ends(self) -> Ints:
        """The last rank of each step that ends within the data's range."""
        lasts = self._steps()[1]
        return np.compress((self.data[0] <= lasts) & (lasts < self.data[-1]), lasts)

    def _steps(self) -> tuple[Ints, Ints]:
        cuts = [one.cuts[column] for one in self.structures for column in columns_of(one, [self.name]).tolist()]
        near = self.line.nearest(both_sides(np.concatenate(cuts)))
        ranks = np.concatenate([self.data[[0, -1]], near - 1, near, near + 1])
        ranks = np.unique(np.clip(ranks, self.line.first, self.line.last))
        try:
            encoded = self._encode(ranks)
        except ModelError as error:
            raise DeclinedError(reason(error)) from error
        ends = np.flatnonzero((encoded[1:] != encoded[:-1]).any(axis=1))
        return ranks[np.append(0, ends + 1)], ranks[np.append(ends, -1)]


class _Search(_Along):
    """Finds the steps of trees, through whatever comes before them."""

    def __init__(self, structures: list[Structure[Forest]], probe: Table, name: Name, tally: Tally) -> None:
        super().__init__(structures, probe, name, tally)
        self.encoded_data = self._encode(self.data)
        columns = [(structure, column) for structure in structures for column in columns_of(structure, [name]).tolist()]
        self.trends = [
            Trend.ANY if structure.core.splits_on_levels(column) else structure.trends.get(column, Trend.SAME)
            for structure, column in columns
        ]
        self.thresholds, self.skips_steps = [], False
        for (structure, column), values in zip(columns, self.encoded_data.T, strict=True):
            forest = structure.core
            found, values = forest.thresholds(column), values[~np.isnan(values)]
            if structure.encode_with_zeros and (forest.column == column).any():
                found = np.union1d(found, _AROUND_ZERO)
            is_kept = _is_within_reach(found, values)
            self.skips_steps |= bool((np.abs(found[~is_kept]) > _PAST_FLOAT32).any())
            # Each of a column's levels may be a step of its own.
            levels = values if forest.splits_on_levels(column) else found[:0]
            self.thresholds.append(np.union1d(found[is_kept], levels))
        self.monotone = [j for j, trend in enumerate(self.trends) if trend != Trend.ANY and len(self.thresholds[j])]

    def points(self, predictor: Predictor | None) -> tuple[Ints, bool]:
        """The points, and whether they are a proof, which is claimed only after a check against the predictor."""
        is_in_order = self._is_in_order
        seen = self.data[:0] if is_in_order else self._among_data()
        try:
            firsts, lasts = self._steps()
        except ModelError:  # an encoder takes none but the values that it was fitted on
            return self._among_data(), False
        points = self._inside(firsts, lasts) if is_in_order or len(firsts) > 1 else seen
        if predictor is None or not is_in_order:
            return np.union1d(points, seen), False
        # The search may have gone on to numbers that a model takes for infinite or missing.
        ends = np.clip([firsts, lasts], min(points[0], self.data[0]), max(points[-1], self.data[-1]))
        return points, not self.skips_steps and self._are_level(predictor, *ends)

    def ends(self) -> Ints:
        """The last rank of each step that ends within the data's range."""
        if not self._is_in_order:
            raise DeclinedError(Text("it takes the feature in no order"))
        low, high = self.data[[0, -1]].tolist()
        return self._cuts(low, high, self.data) if self.monotone and low < high else self.data[:0]

    @property
    def _is_in_order(self) -> bool:
        """Data outside a logarithm's domain reaches the trees as missing, which is in no order."""
        return Trend.ANY not in self.trends and not np.isnan(self.encoded_data).any()

    def _among_data(self) -> Ints:
        """A value for each run of the data's values that no split divides."""
        bins = self._bins(self.encoded_data, list(range(len(self.trends))))
        ends = np.flatnonzero((bins[1:] != bins[:-1]).any(axis=1))
        return self._inside(self.data[np.append(0, ends + 1)], self.data[np.append(ends, -1)])

    def _steps(self) -> tuple[Ints, Ints]:
        """Each step's first and last rank. The outer two end wherever the search stopped."""
        defined = self.data[self._is_defined(self.encoded_data)]
        if not len(defined):
            raise ModelError(Text("The preprocessing turns every value into NaN."))
        low, high = int(defined[0]), int(defined[-1])
        if not self.monotone:
            return np.array([low]), np.array([high])
        low, high = self._outward(low, self.line.first, high), self._outward(high, self.line.last, low)
        cuts = self._cuts(low, high, defined)
        return np.append(low, cuts + 1), np.append(cuts, high)

    def _outward(self, start: int, end: int, opposite: int) -> int:
        """A rank towards `end` that is past every threshold, or else the last one that the model takes."""
        counts = np.array([len(self.thresholds[j]) for j in self.monotone])
        bins, others = self._bins(self._encode(np.array([start, opposite])), self.monotone)
        trial = end
        while start != end and not (((bins == 0) | (bins == counts)) & (bins != others)).all():
            if (found := self._bins_if_taken(trial)) is not None:
                start, bins = trial, found
            else:
                end = trial + (1 if start > trial else -1)
            trial = (start + end + (end > start)) // 2
        return start

    def _cuts(self, low: int, high: int, defined: Ints) -> Ints:
        def bins(ranks: Ints) -> Ints:
            return self._bins(self._encode(ranks), self.monotone)

        # An untouched column's thresholds are the answer already. Zero keeps the gaps' lengths within 64 bits.
        direct = [self.line.nearest(self.thresholds[j]) for j in self.monotone if self.trends[j] == Trend.SAME]
        hints = np.concatenate([[low, high, 0], defined, *(ranks + shift for ranks in direct for shift in (-1, 0, 1))])
        ranks = np.unique(np.clip(hints, low, high))
        return changes_between(ranks, np.ones(len(ranks) - 1, bool), bins)

    def _bins_if_taken(self, rank: int) -> Ints | None:
        try:
            encoded = self._encode(np.array([rank]))
        except (DeclinedError, ValueError, OverflowError):  # from the model, or a table that can't hold the value
            return None
        return self._bins(encoded, self.monotone)[0] if self._is_defined(encoded)[0] else None

    def _is_defined(self, encoded: Floats) -> Bools:
        return np.asarray(~np.isnan(encoded[:, self.monotone]).any(axis=1))

    def _bins(self, encoded: Floats, columns: list[int]) -> Ints:
        """How many of each column's thresholds lie below each value; -1 for NaN."""
        bins = np.empty((len(encoded), len(columns)), np.int64)
        for place, j in enumerate(columns):
            bins[:, place] = np.where(np.isnan(encoded[:, j]), -1, self.thresholds[j].searchsorted(encoded[:, j]))
        return bins
