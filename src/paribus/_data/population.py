"""The weighted rows that an analysis averages over, and the first pass over them, which surveys their columns."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import attrgetter
from typing import Any, Generic, TypeVar

import numpy as np

from paribus._data.axis import Axis
from paribus._data.block import Block, PerRow, read_weights
from paribus._data.column import Column, UnusableColumnError
from paribus._data.dtypes import CommonTypes
from paribus._data.grids import axis_at, levels_in_order
from paribus._data.sampling import Draw, plan_draw
from paribus._data.source import NO_ROWS, Part, Source
from paribus._data.table import Table
from paribus._data.tally import Tally, tally_of
from paribus._errors import InputError
from paribus._text import THE_TARGET, Text
from paribus._threads import ROWS_WORTH_THREADS, in_threads
from paribus._types import Array, Floats, Ints, Name

MOST_GROUPS = 100
PROBE_ROWS = 64
_PROBED_PARTS = 3

T = TypeVar("T")

MISSING_GROUP = "(missing)"


@dataclass(frozen=True)
class PartSurvey:
    n_rows: int
    tallies: dict[Name, Tally | UnusableColumnError]
    group_rows: Tally  # these two leave out the rows without weight
    group_weights: Tally
    probe: Table  # a few rows, spread over the part


@dataclass(frozen=True)
class Surveyor:
    """The job that makes a `PartSurvey` of each part."""

    features: Sequence[Name]
    categorical: Collection[Name]
    weights: PerRow | None
    by: PerRow | None
    keep_weightless: bool

    def __call__(self, part: Part) -> PartSurvey:
        n_rows, weights = len(part.table), read_weights(self.weights, part)
        counted = None if weights is None or self.keep_weightless or weights.all() else weights > 0
        tallies: dict[Name, Tally | UnusableColumnError] = {}

        def columns() -> Iterator[tuple[Name, Column]]:  # read on this thread, since pandas isn't safe on several
            for name in self.features:
                try:
                    yield name, part.table.column(name)
                except UnusableColumnError as error:
                    tallies[name] = error

        def tally(named: tuple[Name, Column]) -> tuple[Name, Tally]:
            return named[0], _tally(named[1], weights, counted, named[0] in self.categorical)

        tallies.update(in_threads(tally, columns(), n_rows > ROWS_WORTH_THREADS))
        one_group = Column("levels", np.zeros(n_rows, np.int64), levels=np.array([None]))
        groups = one_group if self.by is None else self.by.read(part)
        group_rows = _tally(groups, None, counted, as_levels=groups.levels is None)
        check_groups(group_rows)
        group_weights = _tally(groups, weights, counted, as_levels=groups.levels is None)
        rows = np.arange(n_rows) if counted is None else np.flatnonzero(counted)
        wanted = PROBE_ROWS if part.number < _PROBED_PARTS else 1  # one row is enough to show the dtypes
        probe = part.table.take(rows[:: max(math.ceil(len(rows) / wanted), 1)])
        return PartSurvey(n_rows, tallies, group_rows, group_weights, probe)


def check_groups(groups: Tally) -> None:
    if (count := np.count_nonzero(groups.weights)) > MOST_GROUPS:
        raise InputError(
            Text(
                "{--by} may make at most {most} groups, but has at least {count:,} distinct values. "
                "Cut it into bands first, for example with pandas.qcut."
            ).format(most=MOST_GROUPS, count=count)
        )


def _tally(column: Column, weights: Floats | None, counted: Any, as_levels: bool) -> Tally:
    if counted is not None:
        column, weights = column.at(counted), None if weights is None else weights[counted]
    return tally_of(column, weights, as_levels)


class Population:
    """The rows of X with their weights and groups. The constructor reads them once, and so does each `scan`."""

    def __init__(self, source: Source, columns: Sequence[Name], surveyor: Surveyor, y: PerRow | None) -> None:
        self.source, self._columns = source, list(columns)
        self._tallies: dict[Name, Tally | UnusableColumnError] = {}
        self.is_weighted = surveyor.weights is not None
        parts, types = self._survey(surveyor)
        all_groups = reduce(Tally.merge, (part.group_rows for part in parts))
        check_groups(all_groups)
        groups = axis_at("by", all_groups, levels_in_order(all_groups, None))
        self.groups: list[Name] = list(groups.points)
        if groups.has_missing:
            self.groups.append(MISSING_GROUP)
        if groups.has_missing and MISSING_GROUP in self.groups[:-1]:
            raise InputError(
                Text(
                    "{--by} has both missing values and a level named {name!r}, which is their group's name. Rename it."
                ).format(name=MISSING_GROUP)
            )
        self.by: Name = None if surveyor.by is None else surveyor.by.title
        self._counts = np.array([_per_group(groups, part.group_rows) for part in parts]).astype(np.int64)
        self._totals = np.array([_per_group(groups, part.group_weights) for part in parts])
        if not self._totals.any():
            raise InputError(Text("At least one of {--weights} must be above zero, but all are zero.").format())
        self.probe = types.conform(next(part.probe for part in parts if len(part.probe)))
        starts = np.cumsum([0, *(part.n_rows for part in parts)])
        self._reader = _BlockReader(replace(surveyor, features=()), y, groups, starts, types)

    def _survey(self, surveyor: Surveyor) -> tuple[list[PartSurvey], CommonTypes]:
        parts: list[PartSurvey] = []
        types, has_probe = CommonTypes(), False
        for part in self.source.map(surveyor, self._columns):
            for name, tally in part.tallies.items():
                self._tallies[name] = _merged(self._tallies.get(name), tally)
            types.add(part.probe)
            parts.append(replace(part, tallies={}, probe=parts[-1].probe if has_probe else part.probe))
            has_probe = has_probe or len(part.probe) > 0
        if not any(part.n_rows for part in parts):
            raise InputError(NO_ROWS)
        return parts, types

    @property
    def group_rows(self) -> Ints:
        rows: Ints = self._counts.sum(axis=0)
        return rows

    @property
    def group_weights(self) -> Floats:
        weights: Floats = self._totals.sum(axis=0)
        return weights

    @property
    def n_rows(self) -> int:
        return int(self._counts.sum())

    def tally(self, name: Name) -> Tally:
        tally = self._tallies[name]
        if isinstance(tally, UnusableColumnError):
            raise tally
        return tally

    def whole(self) -> Table:
        """Every row in one table, those without weight too."""
        if self.source.n_rows is not None:
            return self.source.head(self.source.n_rows).select(self._columns)
        parts = self.source.map(attrgetter("table"), self._columns)
        first, *others = (self._reader.types.conform(table) for table in parts if len(table))
        return first.append(others)

    def row(self, position: int) -> Table:
        """The row at a position in X, even if it has no weight."""
        starts = self._reader.starts
        if not 0 <= position < starts[-1]:
            raise InputError(
                Text("{--row} must be a position from 0 to {last:,}; got {position:,}, which is out of range.").format(
                    last=starts[-1] - 1, position=position
                )
            )
        number = int(starts.searchsorted(position, "right")) - 1
        rows = self.source.map(partial(_row_in, number, position - int(starts[number])), self._columns)
        return self._reader.types.conform(next(row for row in rows if row is not None))

    def draw(self, size: int, seed: tuple[int, int], by_group: bool = True, by_weight: bool = True) -> Draw:
        return plan_draw(self._counts, self._totals if self.is_weighted and by_weight else None, size, seed, by_group)

    def scan(self, job: Callable[[Block], T], draws: Sequence[Draw] = ()) -> Iterator[tuple[T, list[Block]]]:
        """For each part that has rows, the job's result and the part's share of each sample."""
        weights = np.zeros(len(self.groups))
        for outcome in self.source.map(_Pass(self._reader, job, draws), self._columns):
            if outcome is not None:
                result, picks, seen = outcome
                weights += seen
                yield result, picks
        if not np.allclose(weights, self.group_weights, rtol=1e-9, atol=0):
            raise InputError(_CHANGED)


_CHANGED = "X must give the same rows each time it is read, but it changed between two passes. Save it first."


@dataclass(frozen=True)
class _BlockReader:
    """Turns a part into a block, wherever the part is."""

    surveyor: Surveyor
    y: PerRow | None
    groups: Axis
    starts: Ints
    types: CommonTypes

    def read(self, part: Part) -> Block:
        bounds = self.starts[part.number : part.number + 2]
        if len(bounds) < 2 or bounds[1] - bounds[0] != len(part.table):
            raise InputError(_CHANGED)
        by, weights = self.surveyor.by, read_weights(self.surveyor.weights, part)
        groups = None if by is None else self.groups.locate(by.read(part))
        block = Block(self.types.conform(part.table), np.arange(*bounds), weights, groups, self._outcomes(part))
        if weights is None or self.surveyor.keep_weightless or weights.all():
            return block
        return block.take(np.flatnonzero(weights))

    def _outcomes(self, part: Part) -> Array | None:
        if self.y is None:
            return None
        column = self.y.read(part)
        if column.missing is not None:
            row = part.start + column.missing.argmax()
            raise InputError(
                Text("{y} must have a value in every row, but row {row:,} is missing. Drop such rows.").format(
                    y=THE_TARGET, row=row
                )
            )
        return column.labels()


@dataclass(frozen=True)
class _Pass(Generic[T]):
    """The job that `scan` sends to each part. It returns the result, the sampled rows and each group's weight."""

    reader: _BlockReader
    job: Callable[[Block], T]
    draws: Sequence[Draw]

    def __call__(self, part: Part) -> tuple[T, list[Block], Floats] | None:
        block = self.reader.read(part)
        if not len(block):
            return None
        seen = np.bincount(block.row_groups, block.weights, self.reader.groups.size).astype(float)
        return self.job(block), [draw.pick(part.number, block) for draw in self.draws], seen


def _row_in(number: int, place: int, part: Part) -> Table | None:
    return part.table.take(np.array([place])) if part.number == number else None


def _merged(sofar: Tally | UnusableColumnError | None, new: Tally | UnusableColumnError) -> Tally | UnusableColumnError:
    if isinstance(sofar, Tally) and isinstance(new, Tally):
        return sofar.merge(new)
    return sofar if isinstance(sofar, UnusableColumnError) else new


def _per_group(groups: Axis, tally: Tally) -> list[float]:
    amount = dict(zip(tally.values, tally.weights, strict=True))
    amounts = [amount.get(level, 0.0) for level in groups.points]
    return [*amounts, tally.missing] if groups.has_missing else amounts
