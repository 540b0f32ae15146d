"""A sample's columns, cut into bins."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paribus._data.axis import Axis
from paribus._data.column import Column, UnusableColumnError, as_numbers
from paribus._data.table import Table
from paribus._data.tally import quantile_positions, tally_of
from paribus._types import Floats, Ints, Name


@dataclass(frozen=True, eq=False)
class Binning:
    """A column's bins. The last is for missing values, and the one before it for levels without a bin of their own."""

    size: int
    codes: Ints  # each row's bin
    edges: Floats | None = None  # a bin includes its upper edge
    levels: Axis | None = None

    @property
    def is_ordered(self) -> bool:
        return self.levels is None or self.levels.kind == "ordered"

    @cached_property
    def shares(self) -> Floats:
        """The share of the rows in each bin."""
        return np.bincount(self.codes, minlength=self.size) / len(self.codes)

    def of_axis(self, axis: Axis) -> Ints:
        if self.edges is None:
            found = Column("levels", np.arange(len(axis.points)), levels=axis.points)
        else:
            found = Column(axis.kind, axis.points)
        codes = self.of_column(found).astype(np.int64)
        return np.append(codes, self.size - 1) if axis.has_missing else codes

    def of_column(self, column: Column) -> Ints:
        if self.edges is not None:
            codes = np.searchsorted(self.edges, as_numbers(column.values))
        else:
            assert self.levels is not None
            codes = self.levels.match(column)
            codes[codes < 0] = self.size - 2
        if column.missing is not None:
            codes[column.missing] = self.size - 1
        return codes


def read_input(rows: Table, name: Name) -> Column:
    """Read a column. One that can't be read is taken as constant, so that it causes no conflict."""
    try:
        return rows.column(name)
    except UnusableColumnError:
        return Column("number", np.zeros(len(rows)))


def has_levels(column: Column, name: Name, categorical: Collection[Name]) -> bool:
    return (
        column.levels is not None or name in categorical or (column.missing is not None and bool(column.missing.all()))
    )


def by_level(column: Column, shares: Floats | None, size: int) -> Binning:
    """A bin for each of the most frequent levels."""
    tally = tally_of(column, shares, as_levels=column.levels is None)
    kept = np.sort(np.argsort(-tally.weights, kind="stable")[: min(size - 2, np.count_nonzero(tally.weights))])
    return _filled(column, size, levels=Axis("", tally.kind, tally.values[kept]))


def by_weight(column: Column, shares: Floats, count: int, size: int) -> tuple[Binning, Floats]:
    """At most `count` bins of equal weight; and each row's rank from 0 to 1, which is a half if it has no value."""
    values = as_numbers(column.values)
    known = np.flatnonzero(~column.is_missing)
    order = known[np.argsort(values[known])]
    ordered = values[order]
    edges = np.unique(ordered[quantile_positions(shares[order], np.arange(1, count) / count)])
    codes, ranks = np.full(len(values), size - 1), np.full(len(values), 0.5)
    codes[order] = np.searchsorted(edges, ordered)
    ranks[order] = (ordered.searchsorted(ordered) + ordered.searchsorted(ordered, "right")) / (2 * len(order))
    return Binning(size, codes, edges), ranks


def by_value(column: Column, size: int) -> Binning:
    """A bin around each value; or, if there are too many, around each of some quantiles."""
    values = as_numbers(column.values)
    ordered = np.sort(values if column.missing is None else values[~column.missing])
    centres = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    if len(centres) > size - 2:
        centres = np.unique(ordered[np.linspace(0, len(ordered) - 1, size - 2).astype(np.int64)])
    centres = centres[np.isfinite(centres)]
    return _filled(column, size, edges=centres[:-1] / 2 + centres[1:] / 2)


def _filled(column: Column, size: int, edges: Floats | None = None, levels: Axis | None = None) -> Binning:
    return Binning(size, Binning(size, np.zeros(0, np.int64), edges, levels).of_column(column), edges, levels)
