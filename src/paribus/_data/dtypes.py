"""Converting dtypes: to those that all parts of a table share, and to integers that don't overflow."""

from typing import Any

import numpy as np
import pandas as pd

from paribus._data.level_order import merged_order
from paribus._data.table import Table
from paribus._types import Name

_MOST_SIGNED = 2**63 - 1  # larger numbers are hashes, which stay as they are


class CommonTypes:
    """Finds the dtype that each column would have if all parts were one table.

    Parts differ where each lists only its own categories, or where only some have missing integers.
    """

    def __init__(self) -> None:
        self._types: dict[Name, Any] = {}
        self._differing: set[Name] = set()

    def add(self, table: Table) -> None:
        if not isinstance(table.native, pd.DataFrame) or not len(table):
            return
        for name, dtype in table.native.dtypes.items():
            known = self._types.setdefault(name, dtype)
            if not _same(known, dtype):
                self._types[name] = _common(known, dtype)
                self._differing.add(name)

    def conform(self, table: Table) -> Table:
        for name in self._differing:
            dtype, series = self._types[name], table.native[name]
            if isinstance(dtype, pd.CategoricalDtype):
                # `astype` would keep the part's own order of the same categories.
                series = series.astype("category").cat.set_categories(dtype.categories, ordered=dtype.ordered)
            table = table.with_column(name, series.astype(dtype))
        return table


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, pd.CategoricalDtype) and isinstance(second, pd.CategoricalDtype):
        return bool(first.categories.equals(second.categories))
    return bool(first == second)


def _common(first: Any, second: Any) -> Any:
    if isinstance(first, pd.CategoricalDtype) and isinstance(second, pd.CategoricalDtype):
        return pd.CategoricalDtype(merged_order(first.categories.tolist(), second.categories.tolist()), first.ordered)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in (first, second)):
        return np.result_type(first, second)
    return next((dtype for dtype in (first, second) if not isinstance(dtype, np.dtype)), np.dtype(object))


def widened(table: Table) -> Any:
    """The native table for a user's function, with whole numbers as int64: in uint8, 0 - 1 would be 255."""
    native = table.native
    if not table.is_named:
        return native.astype(np.int64) if _may_wrap(native.dtype) and native.max() <= _MOST_SIGNED else native
    if isinstance(native, pd.DataFrame):
        narrow = [native[name] for name, dtype in native.dtypes.items() if _may_wrap(dtype)]
        casts = {one.name: _int64_like(one.dtype) for one in narrow if not (one.astype(float) > _MOST_SIGNED).any()}
        return native.astype(casts) if casts else native
    import narwhals as nw  # not above: it is slow to load, and pandas needs none of it

    frame = nw.from_native(native, eager_only=True)
    names = [name for name, dtype in frame.schema.items() if dtype.is_integer() and dtype != nw.Int64]
    columns = [frame[name].cast(nw.Int64) for name in names if (frame[name].max() or 0) <= _MOST_SIGNED]
    return frame.with_columns(columns).to_native() if columns else native


def _may_wrap(dtype: Any) -> bool:
    plain = getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", dtype))
    return isinstance(plain, np.dtype) and plain.kind in "iu" and plain != np.int64


def _int64_like(dtype: Any) -> Any:
    if isinstance(dtype, pd.ArrowDtype):
        return "int64[pyarrow]"
    return np.int64 if isinstance(dtype, np.dtype | pd.SparseDtype) else "Int64"
