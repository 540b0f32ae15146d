"""Turns a what-if change, which is a value or a function of a column, into a new value for each row."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paribus._data.axis import Axis
from paribus._data.column import Column, as_series, column_of
from paribus._data.dtypes import widened
from paribus._data.grids import given_axis, own_axis
from paribus._data.source import Part, Source, library_of
from paribus._data.table import Table
from paribus._data.tally import Tally
from paribus._errors import InputError, InputTypeError, listing, suggestion
from paribus._types import Floats, Ints, Name

_MAY_HAVE_WRAPPED = 2.0**53  # a power or product that overflows int64 lands anywhere in its range


def set_to(name: Name, numbers: Floats) -> tuple[Axis, Ints]:
    """The change that gives each row its own number. NaN is missing."""
    missing = np.isnan(numbers)
    positions = np.where(missing, len(numbers), np.arange(len(numbers)))
    return Axis(name, "number", numbers, bool(missing.any())), positions


@dataclass(frozen=True, eq=False)
class NewValues:
    """One column's new values: one for each row of X, or a single one for all.

    `values` are positions on `axis`, or plain numbers if there is no axis.
    """

    name: Name
    values: Any
    axis: Axis | None = None

    def at(self, rows: Ints) -> tuple[Axis, Ints]:
        """The change for the rows at these positions in X."""
        own = self.values[rows] if len(self.values) > 1 else self.values.repeat(len(rows))
        return set_to(self.name, own) if self.axis is None else (self.axis, own)


def new_values(name: Name, change: Any, source: Source, tally: Tally) -> NewValues:
    """Evaluate a change. A function is given the whole column at once, since it may use, say, the column's mean."""
    if callable(change):
        column = _applied(change, name, source)
    elif pd.api.types.is_scalar(change):
        column = column_of([change], name)
    else:
        raise InputTypeError(
            f"The change to {name!r} must be one value, or a function of the column such as `lambda v: v * 1.1`; "
            f"got a {type(change).__name__}."
        )
    if column.missing is not None and column.missing.all():
        nothing = Axis(name, tally.kind, tally.labelled(tally.values[:0]), True, blank=tally.blank)
        return (
            NewValues(name, np.array([np.nan])) if _has_numbers(tally) else NewValues(name, np.zeros(1, int), nothing)
        )
    if _has_numbers(tally) and column.kind in ("number", "integer", "boolean") and len(column.values) > 1:
        numbers = column.values.astype(float)
        return NewValues(name, numbers if column.missing is None else np.where(column.missing, np.nan, numbers))
    axis, positions = own_axis(name, column)
    return NewValues(name, positions, _in_column_type(axis, tally))


def _has_numbers(tally: Tally) -> bool:
    return tally.kind in ("number", "integer")


def _only_table(part: Part) -> Table:
    return part.table


def _applied(function: Callable[[Any], Any], name: Name, source: Source) -> Column:
    if source.n_rows is not None:
        table = source.head(source.n_rows).select([name])
    else:
        first, *others = source.map(_only_table, [name])
        table = first.append(others)
    column = _result_of(function, name, _column_copy(table, name))
    if column.kind == "integer" and np.abs(column.values.astype(float)).max() > _MAY_HAVE_WRAPPED:
        own = table.column(name)
        if own.kind == "integer" and np.abs(own.values.astype(float)).max() <= _MAY_HAVE_WRAPPED:
            return _result_of(function, name, _column_copy(table, name) * 1.0)
    return column


def _result_of(function: Callable[[Any], Any], name: Name, given: Any) -> Column:
    count = len(given)
    try:
        result = function(given)
    except Exception as error:
        raise InputError(f"The change to {name!r} failed with {type(error).__name__}: {error}") from error
    if result is None:
        raise InputError(f"The change to {name!r} returned None. It must return the column's new values.")
    if pd.api.types.is_scalar(result):
        return column_of([result], name)
    shape: Any = getattr(result, "shape", (len(result),) if hasattr(result, "__len__") else ())
    if shape != (count,):
        raise InputError(
            f"The change to {name!r} must return one value for each of the {count:,} rows, "
            f"but its result has {f'the length {shape[0]:,}' if len(shape) == 1 else f'the shape {shape}'}."
        )
    if isinstance(result, pd.Series) and isinstance(given, pd.Series) and given.index.is_unique:
        result = result.reindex(given.index) if result.index.isin(given.index).all() else result
    return column_of(result, name)


def _column_copy(table: Table, name: Name) -> Any:
    """Copy a column for a user's function. pandas, polars and NumPy keep their own type; Arrow gives a Series."""
    native = widened(table)
    if not table.is_named:
        return np.array(native.toarray() if hasattr(native, "toarray") else native)[:, 0]
    column = native[name]
    if library_of(column) == "polars":
        return column.clone()
    return (column if isinstance(column, pd.Series) else as_series(column)).copy()


def _in_column_type(axis: Axis, tally: Tally) -> Axis:
    """Convert an axis of new values to the column's type, and refuse levels that the column doesn't have."""
    name, known = axis.name, set(tally.values.tolist())
    if tally.has_levels and not tally.thinned and (unknown := [one for one in axis.points if one not in known]):
        raise InputError(
            f"Column {name!r} has no level {listing(unknown, 3)}. {suggestion(unknown[0], tally.values)} "
            "For a level that only the model knows, give the column a category dtype that lists it."
        )
    try:
        return replace(given_axis(name, tally, axis.points), has_missing=axis.has_missing)
    except InputError:
        kind = "dates, such as '2024-12-31'" if tally.kind == "date" else "finite numbers"
        raise InputError(f"The change to {name!r} must give {kind}; got {listing(axis.points.tolist(), 3)}.") from None
