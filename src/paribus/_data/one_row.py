"""Converts one row that is not in X to X's columns and dtypes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from paribus._data.axis import Axis
from paribus._data.column import Column, UnusableColumnError, objects
from paribus._data.dummies import with_dummies
from paribus._data.grids import given_axis
from paribus._data.inputs import as_table
from paribus._data.made_up import with_levels, with_values
from paribus._data.pandas_table import PandasTable
from paribus._data.table import Table
from paribus._data.tally import tally_of
from paribus._errors import InputError, InputTypeError, listing
from paribus._types import Name


def row_like(given: Any, probe: Table, names: Sequence[Name], needs: Sequence[Name]) -> Table:
    """The given row as a table like `probe`. `names` are all of X's columns, and `needs` are those the model takes."""
    own, row = _as_one_row(given, probe.is_named), probe.slice(0, 1)
    needed = [name for name in needs if name not in probe.dummies]
    _check_columns(own, names, needed)
    changes, unread = [], []
    for name in needed:
        try:
            axis = _axis_of(name, own.column(name), probe)
        except UnusableColumnError:  # lists, say, which only the model can read
            unread.append(name)
            continue
        row = with_levels(row, name, axis.points)
        changes.append((axis, np.zeros(1, np.int64)))
    row = with_values(row, np.zeros(1, np.int64), changes)
    for name in unread:
        row = row.with_column(name, own.native[name])
    if own.labels is not None and row.labels is not None:  # a model may read the index
        row = with_dummies(PandasTable(row.native, labels=own.labels), probe.dummies)
    return row


def _as_one_row(given: Any, is_named: bool) -> Table:
    if isinstance(given, pd.Series | Mapping):
        index = None if getattr(given, "name", None) is None else [given.name]  # type: ignore[union-attr]
        given = pd.DataFrame([dict(given)], index=index)
    elif not is_named and isinstance(given, np.ndarray | list) and np.ndim(given) == 1:
        given = given[None] if isinstance(given, np.ndarray) else [given]
    try:
        table = as_table(given)
    except (InputTypeError, InputError) as error:
        raise InputTypeError(f"`row` must be a position in X, or a table of one row; got {given!r:.80}.") from error
    if len(table) != 1:
        raise InputError(f"`row` must be a position in X, or a table of one row; got {len(table):,} rows.")
    return table


def _check_columns(own: Table, names: Sequence[Name], needed: Sequence[Name]) -> None:
    lacking, known = [name for name in needed if name not in own.names], set(names)
    extra = [name for name in own.names if name not in known]
    faults = [f"{verb} {listing(found)}" for verb, found in (("lacks", lacking), ("also has", extra)) if found]
    if faults:
        raise InputError(f"`row` must have the columns of X, but it {' and '.join(faults)}.")


def _axis_of(name: Name, own: Column, probe: Table) -> Axis:
    """An axis whose first position is the row's value."""
    like = probe.column(name)
    if own.missing is not None:
        has_nulls = probe.is_named and probe.labels is None  # Arrow's types have nulls; NumPy's numbers don't
        blank = None if own.blank is None and (has_nulls or like.levels is not None) else np.nan
        return Axis(name, like.kind, like.at(np.zeros(0, np.int64)).labels(), True, blank=blank)
    value = own.labels()
    if like.levels is not None:
        if len(like.levels) and isinstance(value[0], str) not in {isinstance(one, str) for one in like.levels}:
            raise InputError(
                f"Column {name!r} holds levels like {listing(like.levels, 3)}, but `row` has {listing(objects(value))}."
            )
        return Axis(name, like.kind, objects(value))
    try:
        return given_axis(name, tally_of(like, None), value)
    except InputError:
        kind = "dates" if like.kind == "date" else "finite numbers"
        raise InputError(f"Column {name!r} holds {kind}, but `row` has {listing(objects(value))}.") from None
