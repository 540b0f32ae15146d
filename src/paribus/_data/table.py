"""The interface that every kind of table in memory implements."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, TypeAlias

import numpy as np

from paribus._data.axis import Axis
from paribus._data.column import Column
from paribus._errors import InputError
from paribus._text import Text, listed
from paribus._types import Array, Ints, Name

Changes: TypeAlias = Sequence[tuple[Axis, Ints]]  # for each feature, every row's position on its axis
Dummies: TypeAlias = Mapping[Name, Sequence[Name]]  # for each feature, the 0/1 columns that it is made of


class Table(ABC):
    """A wrapper around the caller's own kind of table, `native`, which is never written to."""

    native: Any
    names: list[Name]
    dummies: Dummies = MappingProxyType({})

    def __len__(self) -> int:
        return int(self.native.shape[0])

    @property
    def is_named(self) -> bool:
        """Whether columns have names, and not just positions."""
        return True

    @property
    def row_bytes(self) -> int:
        """Roughly what a copy of one row takes."""
        return 8 * max(len(self.names), 1)

    @property
    def labels(self) -> Any:
        """The rows' own index in X, if its kind of table has one. A copy's `native` is numbered afresh."""
        return None

    def labelled(self) -> "Table":
        """The same rows, with `labels` as the index of `native`."""
        return self

    def renumbered(self) -> "Table":
        """The same rows, as if their index had always run from 0."""
        return self

    @abstractmethod
    def column(self, name: Name) -> Column: ...

    @abstractmethod
    def select(self, names: Sequence[Name]) -> "Table": ...

    @abstractmethod
    def slice(self, start: int, stop: int) -> "Table":
        """Consecutive rows, without a copy."""

    @abstractmethod
    def take(self, rows: Ints, changes: Changes = ()) -> "Table":
        """A copy of these rows, with features set to grid values. Dtypes stay unless a value doesn't fit."""

    def copy(self) -> "Table":
        """A copy to hand to code that may write to its input."""
        return self.take(np.arange(len(self)))

    @abstractmethod
    def with_column(self, name: Name, values: Any) -> "Table":
        """The table with one column replaced or added."""

    @abstractmethod
    def append(self, others: Sequence["Table"]) -> "Table":
        """These rows, then the others'."""


class TableView(Table):
    """A table that wraps another, `inner`, and adds information about its rows."""

    inner: Table

    @property
    def native(self) -> Any:
        return self.inner.native

    @property
    def is_named(self) -> bool:
        return self.inner.is_named

    @property
    def row_bytes(self) -> int:
        return self.inner.row_bytes

    @property
    def labels(self) -> Any:
        return self.inner.labels

    def labelled(self) -> Table:
        return self._around(self.inner.labelled())

    def renumbered(self) -> Table:
        return self._around(self.inner.renumbered())

    @abstractmethod
    def _around(self, inner: Table) -> Table:
        """Wrap a changed inner table in this view, if the view still applies to it."""


def in_batches(count: int, most: int) -> list[Ints]:
    """The positions from 0 to `count` − 1, in batches of nearly equal size and at most `most`."""
    return np.array_split(np.arange(count), math.ceil(count / most))


def copy_rows(array: Array, rows: Ints) -> Array:
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all():
        return array[rows[0] : rows[-1] + 1].copy()
    # `take` is faster than indexing, but first copies the whole of an array in any other layout.
    return array.take(rows, axis=0) if array.flags.c_contiguous else array[rows]


def dtype_that_holds(points: Array, dtype: Any) -> Any:
    """The NumPy dtype of a column, or a wider one where it would truncate a grid value."""
    if dtype.kind in "iub" and points.dtype.kind in "fiuO":
        with np.errstate(invalid="ignore"):
            numbers = points if points.dtype.kind in "iu" else points.astype(float)
            if not np.array_equal(numbers.astype(dtype), numbers):
                return np.dtype(np.int64 if numbers.dtype.kind == "i" else np.float64)
    return np.promote_types(dtype, points.astype(str).dtype) if dtype.kind == "U" else dtype


def level_codes(axis: Axis, levels: Sequence[Any]) -> Ints:
    """Where the grid's values stand in a column's fixed list of levels, and -1 for missing."""
    code = {level: i for i, level in enumerate(levels)}
    if unknown := [point for point in axis.points if point not in code]:
        raise InputError(
            Text(
                "The grid of {name!r} must hold levels of that column, but has {unknown}. Choose from {levels}."
            ).format(name=axis.name, unknown=listed(unknown), levels=listed(levels))
        )
    codes = [code[point] for point in axis.points]
    return np.array([*codes, -1] if axis.has_missing else codes, dtype=np.int64)
