"""NumPy arrays and SciPy sparse matrices, whose columns are named by position."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from paribus._data.axis import Axis, object_points
from paribus._data.column import Column, column_of
from paribus._data.table import Changes, Table, copy_rows, dtype_that_holds
from paribus._types import Array, Ints, Name


class ArrayTable(Table):
    def __init__(self, native: Any, names: Sequence[Name] | None = None) -> None:
        self.native = native
        self.names = list(range(native.shape[1]) if names is None else names)

    @property
    def is_named(self) -> bool:
        return False

    @cached_property
    def _place(self) -> dict[Name, int]:
        return {name: j for j, name in enumerate(self.names)}

    def column(self, name: Name) -> Column:
        return column_of(np.ascontiguousarray(self.native[:, self._place[name]]), name)

    def select(self, names: Sequence[Name]) -> Self:
        if list(names) == self.names:
            return self
        return type(self)(self.native[:, [self._place[name] for name in names]], names)

    def slice(self, start: int, stop: int) -> Self:
        return type(self)(self.native[start:stop], self.names)

    def take(self, rows: Ints, changes: Changes = ()) -> Self:
        array = self._rows(rows)
        for axis, positions in changes:
            array = self._set(array, self._place[axis.name], _typed_points(axis, array.dtype)[positions])
        return type(self)(array, self.names)

    def with_column(self, name: Name, values: Any) -> Self:
        names = self.names if name in self._place else [*self.names, name]
        return type(self)(self._set(self.native.copy(), names.index(name), np.asarray(values)), names)

    def append(self, others: Sequence[Table]) -> Self:
        return type(self)(np.vstack([self.native, *(table.native for table in others)]), self.names)

    def _rows(self, rows: Ints) -> Any:
        return copy_rows(self.native, rows)

    def _set(self, array: Any, j: int, values: Array) -> Any:
        """Write a column into an array of our own."""
        if j == array.shape[1]:
            return np.column_stack([array, values])
        array = array.astype(np.result_type(array.dtype, values.dtype), copy=False)
        array[:, j] = values
        return array


class SparseTable(ArrayTable):
    """A CSR matrix. A grid value of zero is left out of it, like any other zero."""

    @property
    def row_bytes(self) -> int:
        return 24 * (int(self.native.nnz) // max(len(self), 1) + 2)

    @cached_property
    def _by_column(self) -> Any:
        return self.native.tocsc()

    def column(self, name: Name) -> Column:
        return column_of(self._by_column[:, [self._place[name]]].toarray().ravel(), name)

    def append(self, others: Sequence[Table]) -> Self:
        from scipy import sparse

        return type(self)(sparse.vstack([self.native, *(table.native for table in others)], "csr"), self.names)

    def _rows(self, rows: Ints) -> Any:
        return self.native[rows]

    def _set(self, array: Any, j: int, values: Array) -> Any:
        from scipy import sparse

        column = type(array)(values.reshape(-1, 1))
        return sparse.hstack([array[:, :j], column, array[:, j + 1 :]], "csr")


def _typed_points(axis: Axis, dtype: Any) -> Array:
    if dtype.kind == "O":
        return object_points(axis)
    points = axis.points.astype(dtype_that_holds(axis.points, dtype))
    return np.append(points, np.array(None).astype(points.dtype)) if axis.has_missing else points
