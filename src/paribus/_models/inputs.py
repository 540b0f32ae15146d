"""Which columns of X a model reads."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from paribus._data.column import as_series
from paribus._data.dtypes import widened
from paribus._data.source import Source
from paribus._data.table import Table
from paribus._errors import InputError, ModelError, suggestion
from paribus._models.adapters.base import Adapter
from paribus._models.behaviour import Index
from paribus._text import THE_DATA, Either, Text
from paribus._types import Name

_HEAD_ROWS = 256


def model_columns(adapter: Adapter, names: Sequence[Name], is_named: bool, aside: Sequence[Name]) -> list[Name]:
    """The columns that the model records, in its order; else all of them.

    `aside` are columns with another role, such as weights. They may follow the columns that the model takes.
    Anywhere else they could be features too, and leaving them out would shift the others.
    """
    if adapter.names is not None and is_named:
        return _matched(adapter.names, names, adapter.spelling)
    if adapter.lost_names is not None and is_named:
        raise InputError(adapter.lost_names)
    columns = list(names)
    if adapter.width and all(name in aside for name in columns[adapter.width :]):
        columns = columns[: adapter.width]
    if adapter.width and len(columns) != adapter.width:
        raise InputError(
            Text(
                "The model was fitted on {width} columns, but {X} has {count}. "
                "Pass just those columns, in the order of fitting; columns for {--weights} or {--by} may come last."
            ).format(width=adapter.width, X=THE_DATA, count=len(columns))
        )
    return columns


def _matched(wanted: Sequence[str], names: Sequence[Name], spelling: Callable[[Name], str]) -> list[Name]:
    # Boosters store names as text, and XGBoost joins their levels.
    spelled: dict[Name, Name] = {spelling(name): name for name in names}
    for own in set(wanted) - set(map(str, names)) if len(spelled) < len(names) else ():
        if len(found := [name for name in names if spelling(name) == own]) > 1:
            raise InputError(
                Text("The model's column {name!r} could be any of {found}. Rename one to it.").format(
                    name=own, found=found
                )
            )
    spelled |= {" ".join(map(str, name)): name for name in names if isinstance(name, tuple)}
    spelled |= {str(name): name for name in names} | {name: name for name in names}
    if absent := [name for name in wanted if name not in spelled]:
        raise InputError(
            Text("{X} must have every column that the model was fitted on, but lacks {names}. {hint}").format(
                X=Either("X", "The data"),
                names=absent,
                hint=suggestion(absent[0], [name for name in names if name not in wanted] or names),
            )
        )
    return [spelled[name] for name in wanted]


def derive(derived: Mapping[Name, Callable[[Any], Any]], rows: Table, index: Index = "fresh") -> Table:
    """A copy of some rows as the model is to see it: with the derived columns, and with that index."""
    rows = rows if index == "fresh" else rows.labelled()
    for name, function in derived.items():
        try:
            values = function(given := widened(rows))
            if type(values).__name__ == "Expr":  # of polars
                values = given.with_columns(values.alias(name))[name]
            rows = rows.with_column(name, values)
        except Exception as error:
            raise ModelError(
                Text("Deriving column {name!r} failed with {kind}: {error}").format(
                    name=name, kind=type(error).__name__, error=error
                )
            ) from error
    return rows.renumbered() if index == "own for derived" else rows


def columns_read(derived: Mapping[Name, Callable[[Any], Any]], head: Table | Source) -> list[Name]:
    """The columns that derived columns come from: those without which they fail or come out otherwise."""
    real = [name for name in head.names if name not in head.dummies]
    own = [name for name in real if name not in derived]
    if not derived or not head.is_named:
        return own if derived else []

    def computed(rows: Table, names: Sequence[Name]) -> list[Any]:
        table = derive(derived, rows.select(names).copy(), "own")
        return [as_series(table.native[name]) for name in derived]

    def is_read(rows: Table, expected: list[Any], name: Name) -> bool:
        try:
            found = computed(rows, [other for other in real if other != name])
        except InputError:
            return True
        return not all(a.equals(b) for a, b in zip(expected, found, strict=True))

    failures = []
    for rows in _ways_to_derive(head):
        try:
            expected = computed(rows, real)
        except ModelError as error:
            failures.append(error)
            continue
        return [name for name in own if is_read(rows, expected, name)]
    raise failures[0]


def _ways_to_derive(head: Table | Source) -> Iterator[Table]:
    """A function may count on a fresh index, on the rows' own, or on getting every row."""
    rows = head if isinstance(head, Table) else head.head(_HEAD_ROWS)
    yield rows.renumbered()
    yield rows
    if isinstance(head, Source) and head.n_rows is not None:
        yield head.head(head.n_rows)
