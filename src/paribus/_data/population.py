"""The weighted rows that an analysis averages over, in memory or not."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import attrgetter
from typing import Generic, TypeVar

import numpy as np

from paribus._data.axis import Axis
from paribus._data.block import Block, PerRow, read_weights
from paribus._data.column import UnusableColumnError
from paribus._data.dtypes import CommonTypes
from paribus._data.grids import axis_at, levels_in_order
from paribus._data.sampling import Draw, plan_draw
from paribus._data.source import NO_ROWS, Part, Source
from paribus._data.survey import PartSurvey, Surveyor, check_groups
from paribus._data.table import Table
from paribus._data.tally import Tally
from paribus._errors import InputError
from paribus._text import THE_TARGET
from paribus._types import Array, Floats, Ints, Name

T = TypeVar("T")

MISSING_GROUP = "(missing)"


class Population:
    """Making one surveys the rows. Each `scan` is one more pass over them."""

    def __init__(self, source: Source, columns: Sequence[Name], surveyor: Surveyor, y: PerRow | None) -> None:
        self.source, self._columns = source, list(columns)
        self._tallies: dict[Name, Tally | UnusableColumnError] = {}
        self.is_weighted = surveyor.weights is not None
        parts, types = self._survey(surveyor)
        all_groups = reduce(Tally.merge, (part.group_rows for part in parts))
        check_groups(all_groups)
        groups = axis_at("by", all_groups, levels_in_order(all_groups, None))
        self.groups: list[Name] = [*groups.points, *[MISSING_GROUP] * groups.has_missing]
        if groups.has_missing and MISSING_GROUP in self.groups[:-1]:
            raise InputError(
                "{--by} has both missing values and a level named {name!r}, which is their group's name. Rename it.",
                "{--by} 열에 결측값과 {name!r}이라는 범주가 함께 있어 구분할 수 없습니다. 범주 이름을 바꾸세요.",
                name=MISSING_GROUP,
            )
        self.by: Name = None if surveyor.by is None else surveyor.by.title
        self._counts = np.array([_per_group(groups, part.group_rows) for part in parts]).astype(np.int64)
        self._totals = np.array([_per_group(groups, part.group_weights) for part in parts])
        if not self._totals.any():
            raise InputError(
                "At least one of {--weights} must be above zero, but all are zero.",
                "{--weights} 열의 값이 모두 0입니다. 하나 이상은 0보다 커야 합니다.",
            )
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
                "{--row} must be a position from 0 to {last:,}; got {position:,}, which is out of range.",
                "{--row} 값은 0부터 {last:,}까지의 행 번호여야 하는데 {position:,}입니다.",
                last=starts[-1] - 1,
                position=position,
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
                "{y} must have a value in every row, but row {row:,} is missing. Drop such rows.",
                "{y} 열은 모든 행에 값이 있어야 하는데 {row:,}번 행이 비어 있습니다. 그런 행은 지우세요.",
                y=THE_TARGET,
                row=row,
            )
        return column.labels()


@dataclass(frozen=True)
class _Pass(Generic[T]):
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
    return [amount.get(level, 0.0) for level in groups.points] + [tally.missing] * groups.has_missing
