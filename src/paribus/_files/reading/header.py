"""Finding the column names among titles, group names and units."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from paribus._errors import InputError
from paribus._files.reading.cells import TextCells, in_ascii, is_value, is_word
from paribus._files.reading.names import UNIT_AT_END
from paribus._text import Text

_HEAD_ROWS = 100
_UNIT = re.compile(
    r"[(\[].*[)\]]|.{0,6}[%‰°℃℉\u3380-\u33df].{0,6}|[^\W\d]{1,5}[23]?/\w{1,5}|[µμumkcn]?[gmlLs][23²³]?"
    r"|pp[mbt]v?|[hkM]?Pa|[kM]?Wh?|Hz|dB|min|h|K|OU|USD|EUR|KRW|years?|days?|(?i:units?)|단위|[원배개명일$€£¥₩]"
)
_YEAR = re.compile(r"(19|20)\d\d")
# What pandas, polars, R and Excel call a column that has no name.
_PADDING = re.compile(r"Unnamed: ?\d+(_level_\d+)?|__UNNAMED__\d+|_duplicated_\d+|\.\.\.\d+|X(\.\d+)?|(Column|열)\d+")

_GROUPED = Text("Told repeated names apart by the row above them: {names}.")

Row = list[str]


class Header(NamedTuple):
    names: Row
    row: int  # the lowest row of names
    start: int  # the first row of data


def find_header(cells: TextCells, header_row: int | None, notes: list[Text]) -> Header:
    top = 0 if header_row is None else int(np.searchsorted(cells.lines, header_row))
    if header_row is not None and header_row not in cells.lines:
        raise InputError(
            Text("--header-row is {row}, but that row is empty. Rows count from 1.").format(row=header_row)
        )
    head = _Head(cells.rows(top, top + _HEAD_ROWS))
    at = 0 if header_row else head.find_names(cells)
    row, names, above = top + at, head.rows[at], head.rows_just_above(at, cells)
    if above:
        names = [name or upper for name, upper in zip(names, above[0], strict=True)]
    has_units = at + 1 < len(head.rows) and head.is_units(head.rows[at + 1])
    if has_units:
        names = list(map(_with_unit, names, head.rows[at + 1]))
    grouped, n_group_rows = _with_headings(names, above)
    if titles := row - n_group_rows:
        notes.append(cells.left_out(np.arange(titles), Text("above the column names")))
    if grouped != names:
        notes.append(_GROUPED.format(names=[new for new, old in zip(grouped, names, strict=True) if new != old]))
    if has_units:
        notes.append(cells.left_out(np.array([row + 1]), Text("that holds units")))
    return Header(grouped, row, row + 1 + has_units)


class _Head:
    """A file's first rows, in which to find the header. Columns that hold numbers further down mark the data."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        lower = list(zip(*rows[len(rows) // 2 :], strict=True))
        self.used = [j for j, column in enumerate(lower) if 2 * sum(map(bool, column)) >= len(column)]
        self.numeric = [j for j, column in enumerate(lower) if self._mostly_values(column)]

    @staticmethod
    def _mostly_values(column: tuple[str, ...]) -> bool:
        values = sum(map(is_value, column))
        return values > 0 and values >= sum(map(is_word, column))

    def _tally(self, row: Row) -> tuple[int, int]:
        """Count a row's values and its words in the columns of numbers."""
        return sum(is_value(row[j]) for j in self.numeric), sum(is_word(row[j]) for j in self.numeric)

    def _is_wide(self, row: Row) -> bool:
        return 2 * sum(map(bool, row)) >= len(self.used)

    def _is_data(self, row: Row, below: Row) -> bool:
        values, words = self._tally(row)
        filled = [cell for cell in row if cell]
        is_detail = len(filled) == 2 < len(self.used) and is_word(filled[0])  # "Exported, 2024-01-31"
        years = [cell for cell in filled if _YEAR.fullmatch(cell)]
        # Years that are column names occur once each. In a row above the names, they may repeat.
        in_order = years == sorted(years if self._is_names(below) else set(years))
        is_years = len(years) == values > 1 and in_order
        return values > 0 and not (words or is_detail or is_years) and 2 * len(filled) > len(self.used)

    def _is_complete(self, row: Row) -> bool:
        return len({row[j] for j in self.used} - {""}) == len(self.used)

    def _is_names(self, row: Row) -> bool:
        values, words = self._tally(row)
        return words > 0 and not values and not self.is_units(row)

    def is_units(self, row: Row) -> bool:
        words = [row[j] for j in self.numeric if is_word(row[j])]
        units = sum(bool(_UNIT.fullmatch(in_ascii(word))) for word in words)
        only_dashes = not "".join(row).strip("-")
        return only_dashes or (not self._tally(row)[0] and units > 0 and 2 * units >= len(words))

    def find_names(self, cells: TextCells) -> int:
        rows = self.rows
        pairs = zip(rows, [*rows[1:], rows[-1]], strict=True)
        first_data = next((i for i, pair in enumerate(pairs) if self._is_data(*pair)), None)
        if first_data is None:  # no numbers to go by
            least = max(len(self.used) - 1, 2)
            wide = [i for i, row in enumerate(rows) if sum(map(bool, row)) >= least]
            return next((i for i in wide if sum(map(bool, _unpadded(rows[i]))) > 1 or len(rows[i]) < 3), 0)
        last_names = max((i for i in range(first_data) if self._is_names(rows[i])), default=0)
        rows[:last_names] = map(_unpadded, rows[:last_names])
        wide = [i for i in range(first_data) if self._is_wide(rows[i])]
        worded = [i for i in wide if self._tally(rows[i])[1]]
        labels = [i for i in worded if not self._tally(rows[i])[0]]
        named = [i for i in labels if i == labels[0] or not self.is_units(rows[i])]
        # Some names may be numbers, such as years, but then no other row of names stands above them.
        complete = [
            i
            for i in wide
            if self._is_complete(rows[i])
            and (i in named or i <= min(worded or [i]))
            and not (i + 1 in named and self._continues(rows[i], rows[i + 1]))
        ]
        choices = complete[:1] or named[-1:] or worded[:1]
        if not choices:
            raise InputError(
                Text(
                    "No column names stand above {place} ({row}), which looks like data. "
                    "Add a row of names, or give the number of that row with {--header-row}."
                ).format(place=cells.place(first_data), row=cells.quote(first_data))
            )
        return choices[0]

    def _continues(self, upper: Row, lower: Row) -> bool:
        """Whether a row of words is the lower half of the names, and not a sample that wasn't measured."""
        words = [lower[j] for j in self.numeric if is_word(lower[j])]
        has_no_sample = any(lower[j] in ("", upper[j]) for j in self.used if j not in self.numeric)
        return len(words) > 1 and not self._is_complete(lower) and (has_no_sample or len(set(words)) > 1)

    def rows_just_above(self, at: int, cells: TextCells) -> list[Row]:
        """The rows directly above the names, which may name groups of columns; the nearest first."""
        above = []
        while at and cells.lines[at - 1] + 1 == cells.lines[at] and sum(map(bool, self.rows[at - 1])) > 1:
            at -= 1
            above.append(self.rows[at])
        return above


def _unpadded(row: Row) -> Row:
    """Undo what a program did to a row that it took for names: filling its gaps, and numbering its repeats."""
    written = set(row)
    unnumbered = (stem if (stem := re.sub(r"(?<=\D)\.\d+$", "", cell)) in written else cell for cell in row)
    return ["" if _PADDING.fullmatch(cell) else stem for cell, stem in zip(row, unnumbered, strict=True)]


def _with_unit(name: str, unit: str) -> str:
    if not name or not is_word(unit) or UNIT_AT_END.search(name) or unit.casefold() in ("unit", "단위"):
        return name
    return f"{name} {unit}" if UNIT_AT_END.fullmatch(unit) else f"{name} ({unit})"


def _with_headings(names: Row, above: list[Row]) -> tuple[Row, int]:
    """Prefix repeated names with the heading above them. Returns the names, and how many rows that took.

    Other names stay as they are, since nothing shows where the last heading ends.
    """
    best, n_rows = names, 0
    for count, row in enumerate(above, 1):
        headings: Iterable[str] = accumulate(row, lambda left, own: own or left)
        repeats = Counter(filter(None, names))
        names = [
            f"{group} {name}" if repeats[name] > 1 and group not in ("", name) else name
            for name, group in zip(names, headings, strict=True)
        ]
        if len(set(names)) > len(set(best)):
            best, n_rows = names, count
    return best, n_rows
