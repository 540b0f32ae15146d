"""Finds rows that are equal outside the features being varied, so that they can share one prediction."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from paribus._data.array_table import SparseTable
from paribus._data.column import UnusableColumnError
from paribus._data.table import Table
from paribus._types import Ints, Name

_FEWEST_ROWS = 256  # below this, looking costs more than it can save
_MOST_COLUMNS = 64
_WORTHWHILE = 0.8  # distinct rows, as a share of all


class Repeats:
    def __init__(self, rows: Table, are_alike: bool = True) -> None:
        """`are_alike` says whether rows with equal values have equal predictions."""
        self._rows, self._may_merge = rows, are_alike and not isinstance(rows, SparseTable)
        self._codes: dict[Name, Ints | None] = {}

    def outside(self, names: Collection[Name]) -> tuple[Ints, Ints | None]:
        """The distinct rows when `names` are ignored, and each row's index among them (None if none are merged)."""
        n_rows = len(self._rows)
        others = [name for name in self._rows.names if name not in names]
        if n_rows < _FEWEST_ROWS or len(others) > _MOST_COLUMNS or not self._may_merge:
            return np.arange(n_rows), None
        kinds = np.zeros(n_rows, np.int64)
        for name in others:
            if name not in self._codes:
                self._codes[name] = self._encode(name)
            if (codes := self._codes[name]) is None:
                return np.arange(n_rows), None
            kinds = pd.factorize(kinds * (int(codes.max()) + 1) + codes)[0]
            if kinds.max() > _WORTHWHILE * n_rows:
                return np.arange(n_rows), None
        distinct = np.empty(kinds.max() + 1, np.int64)
        distinct[kinds] = np.arange(n_rows)
        return distinct, kinds

    def _encode(self, name: Name) -> Ints | None:
        """Integer codes for a column's values, or None if there are too many distinct ones for rows to repeat."""
        try:
            column = self._rows.column(name)
        except UnusableColumnError:
            return None
        codes = pd.factorize(column.values)[0] + 1
        if column.missing is not None:
            # Each stays apart, since a model may tell None from NaN.
            codes[column.missing] = codes.max() + 1 + np.arange(column.missing.sum())
        return None if codes.max() > _WORTHWHILE * len(codes) else np.asarray(codes, np.int32)
