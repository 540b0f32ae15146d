"""Writes values into rows even where the column's dtype can't hold them, such as NaN or a new category."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from paribus._data.table import Changes, Table
from paribus._types import Ints, Name


def with_values(table: Table, rows: Ints, changes: Changes) -> Table:
    """Like `table.take`, but an integer or boolean column becomes float if it must hold NaN."""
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
    """Add levels to the categories of a pandas categorical column. Any other column is left alone."""
    column = table.native.get(name) if isinstance(table.native, pd.DataFrame) else None
    if column is None or not isinstance(column.dtype, pd.CategoricalDtype):
        return table
    new = [level for level in levels if level not in column.dtype.categories]
    return table.with_column(name, column.cat.add_categories(new)) if new else table


def is_blank(value: Any) -> bool:
    return pd.isna(value) is True
