"""The first pass over the rows: what grids, groups and samples need to know."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus._data.block import PerRow, read_weights
from paribus._data.column import Column, UnusableColumnError
from paribus._data.source import Part
from paribus._data.table import Table
from paribus._data.tally import Tally, tally_of
from paribus._errors import InputError
from paribus._threads import ROWS_WORTH_THREADS, in_threads
from paribus._types import Floats, Name

MOST_GROUPS = 100
PROBE_ROWS = 64
_PROBED_PARTS = 3


@dataclass(frozen=True)
class PartSurvey:
    n_rows: int
    tallies: dict[Name, Tally | UnusableColumnError]
    group_rows: Tally  # these two leave out the rows without weight
    group_weights: Tally
    probe: Table  # a few rows, spread over the part


@dataclass(frozen=True)
class Surveyor:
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
        probe = part.table.take(rows[:: max(-(-len(rows) // wanted), 1)])
        return PartSurvey(n_rows, tallies, group_rows, group_weights, probe)


def check_groups(groups: Tally) -> None:
    if (count := np.count_nonzero(groups.weights)) > MOST_GROUPS:
        raise InputError(
            "{--by} may make at most {most} groups, but has at least {count:,} distinct values. "
            "Cut it into bands first, for example with pandas.qcut.",
            "{--by} 열로 나눌 수 있는 집단은 최대 {most}개인데, 서로 다른 값이 {count:,}개 이상입니다. "
            "먼저 구간으로 묶으세요.",
            most=MOST_GROUPS,
            count=count,
        )


def _tally(column: Column, weights: Floats | None, counted: Any, as_levels: bool) -> Tally:
    if counted is not None:
        column, weights = column.at(counted), None if weights is None else weights[counted]
    return tally_of(column, weights, as_levels)
