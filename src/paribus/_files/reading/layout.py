"""Finding the column names among titles and units, and the rows that belong to them."""

import re
from collections import Counter

import numpy as np

from paribus._errors import InputError, listing
from paribus._files.reading.cells import Cells, in_ascii, is_value, is_word, matches
from paribus._files.reading.names import UNIT_AT_END
from paribus._files.reading.summaries import without_summaries
from paribus._text import Text

_HEAD_ROWS = 100
_UNIT = re.compile(
    r"[(\[].*[)\]]|.{0,6}[%‰°℃℉\u3380-\u33df].{0,6}|[^\W\d]{1,5}[23]?/\w{1,5}|[µμumkcn]?[gmlLs][23²³]?"
    r"|pp[mbt]v?|[hkM]?Pa|[kM]?Wh?|Hz|dB|min|h|K|OU|USD|EUR|KRW|years?|days?|(?i:units?)|단위|[원배개명일$€£¥₩]"
)
_YEAR = re.compile(r"(19|20)\d\d")

Row = list[str]


def find_table(cells: Cells, header_row: int | None, notes: list[Text]) -> tuple[dict[str, int], Cells]:
    """Each column's name and position, and the data rows."""
    cells = cells.keep(cells.filled())
    if len(cells) < 2:
        raise InputError("The file has no data: it needs a row of column names, and rows below it.")
    top = 0 if header_row is None else int(np.searchsorted(cells.lines, header_row))
    if header_row is not None and header_row not in cells.lines:
        raise InputError(f"--header-row is {header_row}, but that row is empty. Rows count from 1.")
    head = _Head(cells.rows(top, top + _HEAD_ROWS))
    at, names = (0, head.rows[0]) if header_row else head.find_header(cells)
    header = top + at
    start = header + 1
    if header:
        notes.append(cells.left_out(np.arange(header), Text("above the column names", "열 이름 위에 있는")))
    if at + 1 < len(head.rows) and head.is_units(head.rows[at + 1]):
        names = list(map(_with_unit, names, head.rows[at + 1]))
        notes.append(cells.left_out(np.array([start]), Text("that holds units", "단위가 적힌")))
        start += 1
    body = cells.keep(np.arange(len(cells)) >= start)
    body = without_summaries(body, sum(map(bool, names)), notes)
    if not len(body):
        raise InputError(f"The file has column names on {cells.place(header)}, but no data below them.")
    _check_widths(body, names, int(cells.widths[header]), notes)
    return _name_columns(names, body, notes), body


class _Head:
    """The first rows. The columns that hold numbers further down tell labels from data."""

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
        """The values and the words that a row has in columns of numbers."""
        return sum(is_value(row[j]) for j in self.numeric), sum(is_word(row[j]) for j in self.numeric)

    def _is_wide(self, row: Row) -> bool:
        return 2 * sum(map(bool, row)) >= len(self.used)

    def _is_data(self, row: Row) -> bool:
        values, words = self._tally(row)
        filled = [cell for cell in row if cell]
        is_detail = len(filled) == 2 < len(self.used) and is_word(filled[0])  # "Exported, 2024-01-31"
        years = [cell for cell in filled if _YEAR.fullmatch(cell)]
        is_years = len(years) == values > 1 and years == sorted(set(years))
        return values > 0 and not (words or is_detail or is_years) and 2 * len(filled) > len(self.used)

    def _is_complete(self, row: Row) -> bool:
        return len({row[j] for j in self.used} - {""}) == len(self.used)

    def is_units(self, row: Row) -> bool:
        words = [row[j] for j in self.numeric if is_word(row[j])]
        units = sum(bool(_UNIT.fullmatch(in_ascii(word))) for word in words)
        only_dashes = not "".join(row).strip("-")
        return only_dashes or (not self._tally(row)[0] and units > 0 and 2 * units >= len(words))

    def find_header(self, cells: Cells) -> tuple[int, Row]:
        rows = self.rows
        first_data = next((i for i, row in enumerate(rows) if self._is_data(row)), None)
        if first_data is None:  # no numbers to go by
            least = max(len(self.used) - 1, 2)
            at = next((i for i, row in enumerate(rows) if sum(map(bool, row)) >= least), 0)
            return at, rows[at]
        wide = [i for i in range(first_data) if self._is_wide(rows[i])]
        worded = [i for i in wide if self._tally(rows[i])[1]]
        labels = [i for i in worded if not self._tally(rows[i])[0]]
        named = [i for i in labels if i == labels[0] or not self.is_units(rows[i])]
        # Some names may be numbers, such as years, but then no other row of names stands above them.
        complete = [i for i in wide if self._is_complete(rows[i]) and (i in named or i <= min(worded or [i]))]
        choices = complete[:1] or named[-1:] or worded[:1]
        if not choices:
            raise InputError(
                f"No column names stand above {cells.place(first_data)} ({cells.quote(first_data)}), which "
                "looks like data. Add a row of names, or give the number of that row with --header-row."
            )
        at = choices[0]
        if at and cells.lines[at - 1] + 1 == cells.lines[at] and sum(map(bool, rows[at - 1])) > 1:
            return at, [name or above for name, above in zip(rows[at], rows[at - 1], strict=True)]
        return at, rows[at]


def _with_unit(name: str, unit: str) -> str:
    if not name or not is_word(unit) or UNIT_AT_END.search(name) or unit.casefold() in ("unit", "단위"):
        return name
    return f"{name} {unit}" if UNIT_AT_END.fullmatch(unit) else f"{name} ({unit})"


def _check_widths(body: Cells, names: Row, fields: int, notes: list[Text]) -> None:
    named = max(position for position, name in enumerate(names, 1) if name)
    # Where every line ends in a separator, a row that spills over ends in an empty field too.
    long = body.filled(from_column=fields) | (body.filled(from_column=named) & (body.widths > fields))
    if long.any():
        row = int(long.argmax())
        raise InputError(
            f"There are {body.widths[row]} fields on {body.place(row)}, but {fields} in the header: {body.quote(row)}. "
            f"Put quotes round cells that hold {body.separator!r}, or give --separator or --header-row."
        )
    if len(short := np.flatnonzero(body.widths < named)):
        where = body.describe(short)
        notes.append(
            Text(
                f"Rows with fewer fields than the header ({len(short):,}) were taken to lack their last cells. "
                f"Check that no value is in the wrong column: {where.en}.",
                f"열 이름보다 칸이 적은 행 {len(short):,}개는 끝 칸이 비어 있는 것으로 보았습니다. "
                f"값이 다른 열로 밀리지 않았는지 확인하세요: {where.ko}.",
            )
        )


def _name_columns(names: Row, body: Cells, notes: list[Text]) -> dict[str, int]:
    """Blank and repeated names become what pandas makes of them, which is what a saved model has seen."""
    names = [re.sub(r"\s*[\r\n]\s*", " ", name) for name in names]
    positions: dict[str, int] = {}
    written, repeats = set(names), Counter[str]()
    for position, name in enumerate(names):
        if not name and matches(body.columns[position], "").all():
            continue
        base = unique = name or f"Unnamed: {position}"
        while unique in positions or (unique != name and unique in written):
            repeats[base] += 1
            unique = f"{base}.{repeats[base]}"
        positions[unique] = position
    if made := listing(name for name in positions if name not in written):
        notes.append(
            Text(
                f"Gave names to columns with a blank or repeated one: {made}.",
                f"이름이 없거나 중복된 열에 새 이름을 붙였습니다: {made}.",
            )
        )
    return positions
