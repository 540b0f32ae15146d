"""Rows that remember their table, for a model whose prediction for one row depends on the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paribus._data.column import Column
from paribus._data.table import Changes, Table, TableView
from paribus._types import Ints, Name


class Excerpt(TableView):
    """The rows at `places` of the table `whole`. Changing their values gives a plain table, without that link."""

    def __init__(self, whole: Table, places: Ints | None = None, rows: Table | None = None) -> None:
        self.whole, self.places = whole, np.arange(len(whole)) if places is None else places
        self.inner, self.names, self.dummies = whole if rows is None else rows, whole.names, whole.dummies

    def column(self, name: Name) -> Column:
        return self.inner.column(name)

    def select(self, names: Sequence[Name]) -> Table:
        return Excerpt(self.whole.select(names), self.places, self.inner.select(names))

    def slice(self, start: int, stop: int) -> Table:
        return Excerpt(self.whole, self.places[start:stop], self.inner.slice(start, stop))

    def take(self, rows: Ints, changes: Changes = ()) -> Table:
        taken = self.inner.take(rows, changes)
        return taken if changes else Excerpt(self.whole, self.places[rows], taken)

    def with_column(self, name: Name, values: Any) -> Table:
        return self.inner.with_column(name, values)

    def append(self, others: Sequence[Table]) -> Table:
        return self.inner.append([on_their_own(other) for other in others])

    def _around(self, inner: Table) -> Table:
        return inner


def on_their_own(rows: Table) -> Table:
    return on_their_own(rows.inner) if isinstance(rows, Excerpt) else rows


def in_context(rows: Table) -> tuple[Table, Ints]:
    """The table that these rows belong to, and their places in it."""
    return (rows.whole, rows.places) if isinstance(rows, Excerpt) else (rows, np.arange(len(rows)))
