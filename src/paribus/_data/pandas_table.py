"""pandas DataFrames as a `Table`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from paribus._data.axis import Axis, object_points
from paribus._data.column import Column, as_series, read_column
from paribus._data.table import Changes, Table, copy_rows, dtype_that_holds, level_codes
from paribus._types import Array, Ints, Name

_FLOATS_ALONE = ({np.dtype(np.float64)}, {np.dtype(np.float32)})


class PandasTable(Table):
    def __init__(self, frame: Any, names: list[Name] | None = None, labels: Any = None) -> None:
        self.native = frame
        self.names = frame.columns.tolist() if names is None else names
        self._labels = frame.index if labels is None else labels

    @property
    def labels(self) -> Any:
        return self._labels

    def labelled(self) -> Self:
        return type(self)(self.native.set_axis(self._labels), self.names)

    def renumbered(self) -> Self:
        return type(self)(self.native.reset_index(drop=True), self.names)

    def column(self, name: Name) -> Column:
        return read_column(self.native[name], name)

    def select(self, names: Sequence[Name]) -> Self:
        return self if list(names) == self.names else type(self)(self.native[list(names)], None, self._labels)

    def slice(self, start: int, stop: int) -> Self:
        return type(self)(self.native.iloc[start:stop], None, self._labels[start:stop])

    def take(self, rows: Ints, changes: Changes = ()) -> Self:
        if changes and 8 * len(rows) >= len(self) and self._matrix is not None:
            frame = pd.DataFrame(self._take_floats(rows, changes), columns=self.native.columns, copy=False)
            return type(self)(frame, self.names, self._labels.take(rows))
        frame = self.native.take(rows)
        if np.array_equal(rows, np.arange(len(self))):
            frame = frame.copy()  # pandas answers a take of every row with a view
        frame.index = pd.RangeIndex(len(rows))  # repeated labels would break a model that aligns on them
        for axis, positions in changes:
            values = _typed_points(axis, frame[axis.name].dtype).take(positions)
            frame[axis.name] = pd.Series(values, dtype=values.dtype, copy=False)
        return type(self)(frame, self.names, self._labels.take(rows))

    @cached_property
    def _matrix(self) -> Array | None:
        """The table as one array if it is all floats, since an array is several times faster to copy and predict on."""
        is_plain = type(self.native) is pd.DataFrame and set(self.native.dtypes) in _FLOATS_ALONE
        return np.ascontiguousarray(self.native.to_numpy()) if is_plain else None

    def _take_floats(self, rows: Ints, changes: Changes) -> Array:
        assert self._matrix is not None
        matrix = copy_rows(self._matrix, rows)
        for axis, positions in changes:
            matrix[:, self.names.index(axis.name)] = np.append(axis.points.astype(matrix.dtype), np.nan)[positions]
        return matrix

    def with_column(self, name: Name, values: Any) -> Self:
        frame = self.native.copy(deep=False)
        if isinstance(values, pd.Series) and _is_reordering(values.index, frame.index):
            values = values.reindex(frame.index)
        frame[name] = as_series(values).set_axis(frame.index)
        return type(self)(frame, None, self._labels)

    def append(self, others: Sequence[Table]) -> Self:
        frame = pd.concat([self.native, *(table.native for table in others)], ignore_index=True)
        return type(self)(frame, None, self._labels.append([table.labels for table in others]))


def _is_reordering(index: Any, own: Any) -> bool:
    return bool(not index.equals(own) and len(index) == len(own) and index.is_unique and index.isin(own).all())


def _typed_points(axis: Axis, dtype: Any) -> Any:
    """Every position of the axis, as an array of the column's dtype."""
    if isinstance(dtype, pd.CategoricalDtype):
        return pd.Categorical.from_codes(level_codes(axis, dtype.categories.tolist()), dtype=dtype)
    if dtype == np.dtype(object):
        return object_points(axis)
    if isinstance(dtype, np.dtype) and dtype.kind == "f":
        return np.append(axis.points, np.nan).astype(dtype)
    if dtype.kind in "iub":
        plain = getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", dtype))
        if (wider := dtype_that_holds(axis.points, plain)) != plain:
            dtype = wider if isinstance(dtype, np.dtype) else pd.array(np.empty(0, wider)).dtype
    points = pd.Series(axis.points).astype(dtype)
    points = points.reindex(range(axis.size)) if axis.has_missing else points
    return points.to_numpy() if isinstance(dtype, np.dtype) else points.array
