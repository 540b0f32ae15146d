"""One dtype a column across all parts, as the whole table would have in memory."""

from typing import Any

import numpy as np
import pandas as pd

from paribus._data.level_order import merged_order
from paribus._data.table import Table
from paribus._types import Name


class CommonTypes:
    """Parts differ where each lists only its own categories, or where only some have gaps in whole numbers."""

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
