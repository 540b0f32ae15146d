"""A file's cells as text: the whole rectangle, and one column's distinct texts."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paribus._errors import InputError
from paribus._files.reading import spellings
from paribus._text import Text, join
from paribus._types import Array, Bools, Ints

MOST_STRAYS = 5  # the most distinct bad cells that a message shows for one column
_SPACE = " \t\r\n\0\x1a\u00a0\u2009\u202f\u3000\u200b\ufeff"
# Not NFKC, which would turn 10³ into 103.
_TO_ASCII = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys(map(ord, "−–—―‐"), ord("-"))
    | dict.fromkeys(map(ord, "\u00a0\u2009\u202f\u3000"), ord(" "))
    | {ord("’"): ord("'")}
)
_VALUE = re.compile("|".join([spellings.NUMBER, spellings.BELOW_LIMIT, spellings.DATE]))
_NO_VALUE = re.compile(f"{spellings.MISSING_VALUE}|{spellings.NOT_DETECTED}")


def trimmed(texts: Any) -> Any:
    return pc.utf8_trim(texts, _SPACE)


def in_ascii(text: str) -> str:
    """Full-width characters, typographic dashes and wide spaces as their keyboard forms."""
    return text.translate(_TO_ASCII)


def is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(in_ascii(cell)))


def is_word(cell: str) -> bool:
    return not is_value(cell) and not _NO_VALUE.fullmatch(in_ascii(cell))


def matches(texts: Any, pattern: str) -> Bools:
    """Which of an Arrow array's texts match an RE2 pattern in full."""
    return np.array(pc.match_substring_regex(texts, f"^(?:{pattern})$"), dtype=bool)


@dataclass(frozen=True)
class TextCells:
    """Trimmed text, one Arrow array a column, with each row's number in the file."""

    columns: list[Any]
    lines: Ints
    widths: Ints  # the fields that each row has in the file
    separator: str | None  # None for a workbook

    def __len__(self) -> int:
        return len(self.lines)

    def keep(self, rows: Bools) -> Self:
        mask = pa.array(rows)
        columns = [column.filter(mask) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows], widths=self.widths[rows])

    def rows(self, start: int, stop: int) -> list[list[str]]:
        parts = [column[start:stop].to_pylist() for column in self.columns]
        return [list(row) for row in zip(*parts, strict=True)]

    def filled(self, from_column: int = 0) -> Bools:
        """The rows that hold anything."""
        found = np.zeros(len(self), dtype=bool)
        for column in self.columns[from_column:]:
            found |= np.asarray(pc.binary_length(column)) > 0
        return found

    def place(self, row: int) -> Text:
        place = Text("line {number}") if self.separator else Text("row {number}")
        return place.format(number=self.lines[row])

    def quote(self, row: int) -> str:
        return shorten(", ".join(filter(None, self.rows(row, row + 1)[0])))

    def describe(self, rows: Ints) -> Text:
        """The first few of these rows, by number and content."""
        shown, more = rows[:3], "…" if len(rows) > 3 else None
        one = Text("{place} ({quote})")
        return join([*(one.format(place=self.place(row), quote=self.quote(row)) for row in shown), more], ", ")

    def left_out(self, rows: Ints, what: Text) -> Text:
        note = (
            Text("Left out {count:,} row {what}: {where}.")
            if len(rows) == 1
            else Text("Left out {count:,} rows {what}: {where}.")
        )
        return note.format(count=len(rows), what=what, where=self.describe(rows))


def shorten(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:39] + "…")


class TextColumn:
    """One column's distinct texts, so that each is looked at once however many rows hold it."""

    def __init__(self, name: str, cells: TextCells, position: int) -> None:
        encoded = cells.columns[position].dictionary_encode()
        self.name = name
        self.texts = encoded.dictionary
        self.codes: Ints = np.asarray(encoded.indices)
        self.counts: Ints = np.bincount(self.codes, minlength=len(self.texts))
        self.forms = self.texts
        if not pc.all(pc.string_is_ascii(self.texts)).as_py():
            self.forms = pa.array([in_ascii(text) for text in self.texts.to_pylist()], self.texts.type)
        self._cells = cells

    def matching(self, pattern: str, among: Bools | None = None) -> Bools:
        if among is None:
            return matches(self.forms, pattern)
        found = np.zeros(len(self.forms), dtype=bool)
        found[among] = matches(self.chosen(among), pattern)
        return found

    def chosen(self, which: Bools) -> Any:
        return self.forms.filter(pa.array(which))

    def count(self, which: Bools) -> int:
        return int(self.counts[which].sum())

    def examples(self, which: Bools) -> str:
        texts = (self.texts[index].as_py() for index in np.flatnonzero(which)[:4])
        return ", ".join([shorten(text) for text in texts if text][:3])

    def first(self, which: Bools, most: int = 1) -> Text:
        """The first such texts and where they are, for a message."""
        texts = np.flatnonzero(which)[:most]  # they are numbered as they turn up
        one = Text("{text} on {place}")
        shown = join(
            (
                one.format(text=shorten(self.texts[text].as_py()), place=self._cells.place(row))
                for text, row in ((text, int((self.codes == text).argmax())) for text in texts)
            ),
            ", ",
        )
        more = self.count(which) - len(texts)
        return join([shown, Text("(and {more:,} more)").format(more=more) if more else None])

    def spread(self, values: Array) -> Array:
        """Expand one value for each distinct text to one for each row."""
        return values[self.codes]


class ColumnError(InputError):
    """A column can't be read as what it seems to be. This matters only if the column is used.

    The message is the rest of a sentence that starts with the column's name.
    """
