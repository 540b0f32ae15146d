"""Collects what was assumed about cells, so that each kind of assumption makes one note for all its columns."""

from paribus._files.reading.cells import TextColumn
from paribus._text import Text, join
from paribus._types import Bools

_MOST_COLUMNS = 8


class Assumptions:
    def __init__(self) -> None:
        self._touched: dict[Text, list[tuple[str, int, str]]] = {}

    def add(self, what: Text, column: TextColumn, which: Bools, examples: bool = True) -> None:
        """Record an assumption about `which` of a column's texts. `what` is a sentence with a `{cells}` field."""
        if count := column.count(which):
            shown = f": {texts}" if examples and (texts := column.examples(which)) else ""
            self._touched.setdefault(what, []).append((column.name, count, shown))

    def notes(self) -> list[Text]:
        return [_note(what, touched) for what, touched in self._touched.items()]


def _note(what: Text, touched: list[tuple[str, int, str]]) -> Text:
    total = sum(count for _, count, _ in touched)
    shown, more = touched[:_MOST_COLUMNS], len(touched) - _MOST_COLUMNS
    cells = Text("{count:,} cells") if total > 1 else Text("{count:,} cell")
    one = Text("{name} ({count:,}{examples})")
    columns = join((one.format(name=name, count=count, examples=examples) for name, count, examples in shown), "; ")
    where = Text("In {columns}; and {more:,} more columns.") if more > 0 else Text("In {columns}.")
    return join([what.format(cells=cells.format(count=total)), where.format(columns=columns, more=more)])
