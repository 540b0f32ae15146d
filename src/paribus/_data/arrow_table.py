"""polars and pyarrow tables, handled through narwhals."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from paribus._data.axis import Axis, object_points
from paribus._data.column import Column, UnusableColumnError, from_arrow, read_column
from paribus._data.table import Changes, Table, dtype_that_holds, level_codes
from paribus._text import Text
from paribus._types import Ints, Name


class ArrowTable(Table):
    def __init__(self, native: Any) -> None:
        self.native = native
        self.names = list(self._frame.columns)

    @property
    def _frame(self) -> Any:
        return nw.from_native(self.native, eager_only=True)

    def _wrap(self, frame: Any) -> Self:
        return type(self)(frame.to_native())

    def column(self, name: Name) -> Column:
        array = self._frame.get_column(name).to_arrow()
        kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
        if isinstance(kind, pa.BaseExtensionType) or pa.types.is_nested(kind):
            raise UnusableColumnError(
                Text("Column {name!r} is of type {kind}, which can't be varied. Convert it to text.").format(
                    name=name, kind=kind
                )
            )
        column = read_column(from_arrow(array), name)
        # A polars Categorical lists its levels as they turned up.
        own_order = column.own_order and (isinstance(self.native, pa.Table) or column.kind == "ordered")
        return replace(column, own_order=own_order, blank=None if array.null_count else np.nan)

    def select(self, names: Sequence[Name]) -> Self:
        return self if list(names) == self.names else self._wrap(self._frame[:, list(names)])

    def slice(self, start: int, stop: int) -> Self:
        return type(self)(self.native.slice(start, stop - start))

    def take(self, rows: Ints, changes: Changes = ()) -> Self:
        frame = self._frame[rows] if len(rows) else self._frame.head(0)
        for axis, positions in changes:
            points = nw.from_native(self._typed_points(axis), series_only=True)
            frame = frame.with_columns(points[positions].alias(str(axis.name)))
        return self._wrap(frame)

    def with_column(self, name: Name, values: Any) -> Self:
        frame, series = self._frame, nw.from_native(values, series_only=True, pass_through=True)
        if not isinstance(series, nw.Series) or series.implementation != frame.implementation:
            series = nw.new_series(str(name), np.asarray(values), backend=frame.implementation)
        return self._wrap(frame.with_columns(series.alias(str(name))))

    def append(self, others: Sequence[Table]) -> Self:
        return self._wrap(nw.concat([self._frame, *(nw.from_native(table.native) for table in others)]))

    def _typed_points(self, axis: Axis) -> Any:
        """Every position of the axis, as a native column of the same type."""
        if isinstance(self.native, pa.Table):
            return pa.chunked_array([_arrow_points(axis, self.native[axis.name])])
        import polars as pl

        like = self.native.get_column(axis.name)
        if isinstance(like.dtype, pl.Enum):
            level_codes(axis, like.dtype.categories.to_list())
        if isinstance(like.dtype, pl.Enum | pl.Categorical):
            return pl.Series([*axis.points, None] if axis.has_missing else list(axis.points), dtype=like.dtype)
        return pl.Series(_arrow_points(axis, like.head(0).to_arrow()))


def _arrow_points(axis: Axis, like: Any) -> Any:
    kind = like.type
    if pa.types.is_dictionary(kind):
        levels = like.unify_dictionaries().chunk(0).dictionary
        codes = level_codes(axis, levels.to_pylist())
        indices = pa.array(codes, mask=codes < 0).cast(kind.index_type)
        return pa.DictionaryArray.from_arrays(indices, levels, ordered=kind.ordered)
    if pa.types.is_integer(kind):
        kind = pa.from_numpy_dtype(dtype_that_holds(axis.points, np.dtype(kind.to_pandas_dtype())))
    if axis.points.dtype.kind == "f" and not axis.has_missing:  # a quick path, since a shift has a point for every row
        return pa.array(axis.points).cast(kind, safe=False)
    points = object_points(axis).tolist()
    if axis.has_missing and not pa.types.is_floating(kind):
        points[-1] = None
    if pa.types.is_timestamp(kind) and kind.tz:
        # Importing FLAML or Spark sets PYARROW_IGNORE_TIMEZONE, which has pyarrow read a zoned object as UTC.
        return pa.array(pd.to_datetime(points, utc=True)).cast(kind, safe=False)
    return pa.array(points).cast(kind, safe=False)
