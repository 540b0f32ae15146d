"""One sheet of an Excel workbook as cells."""

import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from paribus._errors import InputError, listing
from paribus._files.reading.cells import Cells, trimmed
from paribus._files.reading.names import candidates
from paribus._files.reading.options import MAX_WORKBOOK_BYTES, ReadOptions, check_limit, check_shape
from paribus._text import Text

_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


def read_workbook(path: Path, options: ReadOptions, notes: list[Text]) -> Cells:
    try:
        _check_size(path)
        with path.open("rb") as file:  # by content: an old .xls is often named .xlsx
            sheet = _choose_sheet(CalamineWorkbook.from_filelike(file), options.sheet, notes)
        last_row, last_column = sheet.end or (0, 0)
        check_shape(last_row + 1, last_column + 1, "workbook")
        rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Can't open {path.name!r} as a workbook ({error}). It may be damaged or have a password: "
            "save it again from Excel as xlsx or CSV."
        ) from error
    _fill_merged(rows, getattr(sheet, "merged_cell_ranges", None) or [], notes)
    mark = options.decimal or "."
    columns = [
        trimmed(pa.array([_as_text(value, mark) for value in column], pa.string()))
        for column in zip(*rows, strict=True)
    ]
    return Cells(columns, np.arange(1, len(rows) + 1), np.full(len(rows), len(columns)), None)


def _check_size(path: Path) -> None:
    way_out = "Save the sheet that you need as CSV or Parquet."
    check_limit(path.stat().st_size, MAX_WORKBOOK_BYTES, "bytes", way_out)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        check_limit(sum(part.file_size for part in parts), MAX_WORKBOOK_BYTES, "bytes unzipped", way_out)
        # Calamine allocates a sheet's whole rectangle, so one far-off cell could take all memory.
        for part in parts:
            if part.filename.startswith("xl/worksheets/"):
                with archive.open(part) as xml:
                    last = _LAST_CELL.search(xml.read(4096))
                if last:
                    width = sum((letter - 64) * 26**power for power, letter in enumerate(last[1][::-1]))
                    check_limit(width * int(last[2]), 100_000_000, "cells in a sheet's used range", way_out)


def _choose_sheet(book: Any, wanted: str | None, notes: list[Text]) -> Any:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None:
        found = candidates(wanted, names) or [name for n, name in enumerate(names, 1) if str(n) == wanted]
        if len(found) != 1:
            raise InputError(f"There is no sheet {wanted!r}. Give --sheet one of {listing(names)}.")
        return book.get_sheet_by_name(found[0])
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    sheet = None
    for candidate in map(book.get_sheet_by_name, visible):
        if candidate.height > 2 and candidate.width > 1:  # not a cover or a page of remarks
            sheet = candidate
            break
        sheet = sheet or (candidate if candidate.height > 1 else None)
    if sheet is None:
        raise InputError(f"No visible sheet has a header and rows. The sheets are {listing(names)}.")
    if others := listing(name for name in names if name != sheet.name):
        notes.append(
            Text(
                f"Read the sheet {sheet.name!r}. Use --sheet for another: {others}.",
                f"{sheet.name!r} 시트를 읽었습니다. 다른 시트({others})는 --sheet로 고를 수 있습니다.",
            )
        )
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
            Text(
                f"Repeated the values of merged cells down their rows (cells: {count:,}).",
                f"세로로 병합된 셀의 값을 아래 셀 {count:,}개에 채웠습니다.",
            )
        )


def _as_text(value: object, mark: str) -> str:
    """Typed cells and numbers kept as text then take one path."""
    if not isinstance(value, float):
        return str(value)
    text = repr(value).removesuffix(".0")
    if text[-4:-3] == ".":
        text += "0"  # 1.234 could be taken for thousands; 1.2340 can't
    return text.replace(".", mark)
