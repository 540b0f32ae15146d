"""Rows that no table holds: a real row with other values in it, some of which its column's type can't hold."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from paribus._data.table import Changes, Table
from paribus._types import Ints, Name


def with_values(table: Table, rows: Ints, changes: Changes) -> Table:
    """Like `table.take`. A column of whole numbers or booleans turns to floats if it is to hold NaN, and only then."""
    plain, widened = [], {}
    for axis, positions in changes:
        has_missing = axis.has_missing and bool((positions == len(axis.points)).any())
        if has_missing and axis.kind in ("integer", "boolean") and axis.blank is np.nan:
            widened[axis.name] = np.append(axis.points.astype(float), np.nan)[positions]
        else:
            plain.append((axis if has_missing == axis.has_missing else replace(axis, has_missing=False), positions))
    table = table.take(rows, plain)
    for name, values in widened.items():
        table = table.with_column(name, values)
    return table


def with_levels(table: Table, name: Name, levels: Iterable[Any]) -> Table:
    """The table, with these among the categories of a pandas column that lists its own."""
    column = table.native.get(name) if isinstance(table.native, pd.DataFrame) else None
    if column is None or not isinstance(column.dtype, pd.CategoricalDtype):
        return table
    new = [level for level in levels if level not in column.dtype.categories]
    return table.with_column(name, column.cat.add_categories(new)) if new else table


def is_blank(value: Any) -> bool:
    return pd.isna(value) is True
