"""One sheet of an Excel workbook as cells."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from paribus._errors import InputError
from paribus._files.reading.cells import TextCells, trimmed
from paribus._files.reading.names import candidates
from paribus._files.reading.options import BYTES, MAX_WORKBOOK_BYTES, ReadOptions, check_limit, check_shape
from paribus._text import Text

_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!\s*</c>)')
_HUGE = rb"<v>(-?(?:\d{10}[^<]*|\d(?:\.\d+)?[eE]\+?0*(?:9|[1-9]\d+)))</v>"
_HUGE_WITH_A_FORMAT = re.compile(rb'<c( r="\w+")? s="\d+"(?: t="n")?>(?:<f[^<]*(?:</f>)?)?' + _HUGE)
_FROM_1904 = re.compile(rb"""date1904=["'](?:1|true)""")
_MOST_USED_CELLS = 100_000_000

_ONE_SHEET = Text("Save the sheet that you need as CSV or Parquet.")
_FAR_VALUE = Text("Its values reach row {row} and column {column}. Delete any that are no part of the table.")
_OTHER_SHEETS = Text("Read the sheet {name!r}. Use {--sheet} for another: {others}.")


def read_workbook(path: Path, options: ReadOptions, notes: list[Text]) -> TextCells:
    mark = options.decimal or "."
    try:
        _check_size(path)
        # Open it by content, since an old .xls is often named .xlsx.
        with _huge_numbers_as_text(path, mark) or path.open("rb") as file:
            sheet = _choose_sheet(CalamineWorkbook.from_filelike(file), options.sheet, notes)
        last_row, last_column = sheet.end or (0, 0)
        check_shape(last_row + 1, last_column + 1, "workbook")
        rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            Text(
                "Can't open {file!r} as a workbook ({error}). "
                "It may be damaged or have a password: save it again from Excel as xlsx or CSV."
            ).format(file=path.name, error=error)
        ) from error
    _fill_merged(rows, getattr(sheet, "merged_cell_ranges", None) or [], notes)
    columns = [
        trimmed(pa.array([_as_text(value, mark) for value in _past_midnight(column)], pa.string()))
        for column in zip(*rows, strict=True)
    ]
    return TextCells(columns, np.arange(1, len(rows) + 1), np.full(len(rows), len(columns)), None)


def counts_from_1904(path: Path) -> bool:
    """Whether the workbook counts days from 1904. Calamine applies that to date cells, but doesn't report it."""
    try:
        with zipfile.ZipFile(path) as archive:
            return bool(_FROM_1904.search(archive.read("xl/workbook.xml")))
    except (KeyError, zipfile.BadZipFile):
        return False


def _huge_numbers_as_text(path: Path, mark: str) -> IO[bytes] | None:
    """A copy of the workbook with huge numbers as text, or None if it has none. As dates, they crash calamine."""

    def as_text(cell: re.Match[bytes]) -> bytes:
        return b'<c%s t="str"><v>%s</v>' % (cell[1] or b"", _as_text(float(cell[2]), mark).encode())

    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
        if not any(re.search(_HUGE, archive.read(name)) for name in sheets):
            return None
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as mended:
            for name in dict.fromkeys(archive.namelist()):
                part = archive.read(name)
                mended.writestr(name, _HUGE_WITH_A_FORMAT.sub(as_text, part) if name in sheets else part)
    copy.seek(0)
    return copy


def _check_size(path: Path) -> None:
    check_limit(path.stat().st_size, MAX_WORKBOOK_BYTES, BYTES, _ONE_SHEET)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        unzipped = Text("bytes unzipped")
        check_limit(sum(part.file_size for part in parts), MAX_WORKBOOK_BYTES, unzipped, _ONE_SHEET)
        for part in (part for part in parts if part.filename.startswith("xl/worksheets/")):
            with archive.open(part) as xml:
                _check_used_range(xml)


def _check_used_range(xml: IO[bytes]) -> None:
    """Refuse a sheet with a far-off value. Calamine allocates the whole rectangle, which could take all memory."""
    start = xml.read(4096)
    declared = _LAST_CELL.search(start)  # it counts cells that have only a format, too
    if not declared or _column_number(declared[1]) * int(declared[2]) <= _MOST_USED_CELLS:
        return
    last_row, last_column = 0, b"A"
    for cell in _FILLED_CELL.finditer(start + xml.read()):
        last_row, last_column = int(cell[2]), max(last_column, cell[1], key=_column_number)
    what = Text("cells in a sheet's used range")
    way_out = _FAR_VALUE.format(row=last_row, column=last_column.decode())
    check_limit(_column_number(last_column) * last_row, _MOST_USED_CELLS, what, way_out)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1]))


def _choose_sheet(book: Any, wanted: str | None, notes: list[Text]) -> Any:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None:
        found = candidates(wanted, names) or [name for n, name in enumerate(names, 1) if str(n) == wanted]
        if len(found) != 1:
            raise InputError(
                Text("There is no sheet {name!r}. Give --sheet one of {names}.").format(name=wanted, names=names)
            )
        return book.get_sheet_by_name(found[0])
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    sheet = None
    for candidate in map(book.get_sheet_by_name, visible):
        if candidate.height > 2 and candidate.width > 1:  # not a cover or a page of remarks
            sheet = candidate
            break
        sheet = sheet or (candidate if candidate.height > 1 else None)
    if sheet is None:
        raise InputError(Text("No visible sheet has a header and rows. The sheets are {names}.").format(names=names))
    if others := [name for name in names if name != sheet.name]:
        notes.append(_OTHER_SHEETS.format(name=sheet.name, others=others))
    return sheet


def _fill_merged(rows: list[list[Any]], ranges: list[Any], notes: list[Text]) -> None:
    """A cell merged downwards, such as a site's name beside its samples, belongs to each of its rows."""
    count = 0
    for (top, left), (bottom, right) in ranges:
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
                count += 1
    if count:
        notes.append(
            Text("Repeated the values of merged cells down their rows (cells: {count:,}).").format(count=count)
        )


def _past_midnight(column: Sequence[Any]) -> Sequence[Any]:
    """Turn times from 24:00 on, which calamine gives as the first days of 1900, into durations."""
    if datetime.time not in set(map(type, column)):
        return column
    start = datetime.datetime(1899, 12, 31)
    return [
        datetime.datetime.fromisoformat(str(value)) - start
        if isinstance(value, datetime.date) and (value.year, value.month) == (1900, 1)
        else value
        for value in column
    ]


def _as_text(value: object, mark: str) -> str:
    """A cell's value as text, so that typed cells and numbers kept as text are read by the same code."""
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds()), 3), 60)
        clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return f"-{clock}" if value.days < 0 else clock
    if not isinstance(value, float):
        return str(value)
    text = repr(value).removesuffix(".0")
    if text[-4:-3] == ".":
        text += "0"  # 1.234 could be taken for thousands; 1.2340 can't
    return text.replace(".", mark)
