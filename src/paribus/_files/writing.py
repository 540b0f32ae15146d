"""Writes tables as CSV or xlsx, such that users' text stays text and never becomes a formula."""

import datetime
import io
import math
import os
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paribus._errors import InputError
from paribus._paths import replacing
from paribus._text import Language, Text, label

_CREATED = datetime.datetime(2000, 1, 1)
_EXCEL_ROWS = 1_048_576
_EXCEL_CHARACTERS = 32_767
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
_MEANINGS = {
    "value": Text("What the feature is set to in every row. Empty stands for a missing value."),
    "effect": Text(
        "The model's average prediction at that value; or, if a base was chosen, its ratio to or difference from that."
    ),
    "weight": Text("The number of rows nearest that value, or their weight or exposure."),
    "stderr": Text(
        "Not a standard error of the effect, and no confidence interval. It is only the error from averaging over a "
        "sample of the rows, and is 0 when every row is used. A 0 does not mean that the effect is certain."
    ),
    "lower": Text("The lower edge of the band that shows the curve's uncertainty."),
    "upper": Text("The upper edge of that band."),
}


def curves_csv(frame: Any) -> str:
    """The table as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    cells = [[_csv_field(value) for value in row] for row in _rows(frame)]
    return "".join(",".join(row) + "\n" for row in cells)


def write_curves(frame: Any, path: str | os.PathLike[str], language: Language = "en") -> None:
    """Write the table as CSV or xlsx, by the suffix. An existing file is replaced only by a whole one."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise InputError(
            Text("Curves are written as .csv, .xlsx or .json, not as {file!r}.").format(file=Path(path).name)
        )
    with replacing(path) as scratch:
        if suffix == ".csv":  # without the byte-order mark, Excel takes the system's code page
            scratch.write_bytes(curves_csv(frame).encode("utf-8-sig"))
        else:
            scratch.write_bytes(_workbook(frame, language))


def _rows(frame: Any) -> list[list[object]]:
    """The header and the rows, in Python's own types, with None for missing."""
    columns = [[name, *map(_plain, values.array)] for name, values in frame.items()]
    return [list(row) for row in zip(*columns, strict=True)]


def _plain(value: object) -> object:
    if pd.isna(value) is True or (isinstance(value, np.generic) and pd.isna(value)):
        return None
    if isinstance(value, np.datetime64):
        return pd.Timestamp(value)
    if isinstance(value, np.floating):
        return float(str(value))  # a float32's 0.1 is not 0.10000000149
    return value.item() if isinstance(value, np.number | np.bool_) else value


def _csv_field(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, int | float):
        return str(value)
    text = _as_text(value)
    if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        text = "'" + text
    # Semicolons and tabs too: where they are the separator, "a;=1" would otherwise start a cell with =.
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def _as_text(value: object) -> str:
    has_fraction = isinstance(value, datetime.datetime) and value.microsecond
    return str(value) if has_fraction else label(value)


def _workbook(frame: Any, language: Language) -> bytes:
    if len(frame) >= _EXCEL_ROWS:
        raise InputError(
            Text("A sheet holds {most:,} rows, and there are {count:,}. Write .csv.").format(
                most=_EXCEL_ROWS - 1, count=len(frame)
            )
        )
    return workbook({"curves": _rows(frame)}, partial(_explain_columns, names=list(frame.columns), language=language))


def workbook(sheets: Mapping[str, Sequence[Sequence[object]]], finish: Callable[[Any], None] | None = None) -> bytes:
    """An xlsx file of these sheets, each with a header row. `finish` may add to it. The output is reproducible."""
    import xlsxwriter

    buffer = io.BytesIO()
    book = xlsxwriter.Workbook(buffer, {"in_memory": True, "remove_timezone": True})
    book.set_properties({"created": _CREATED})
    day, moment = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
    prose = book.add_format({"text_wrap": True, "valign": "top"})
    for name, rows in sheets.items():
        sheet = book.add_worksheet(name)
        for row, values in enumerate(rows):
            for column, value in enumerate(map(_plain, values)):
                if isinstance(value, bool):
                    sheet.write_boolean(row, column, value)
                elif _fits_a_number_cell(value):
                    sheet.write_number(row, column, value)
                elif isinstance(value, datetime.date) and value.year > 1900:  # Excel has no earlier dates
                    sheet.write_datetime(row, column, value, moment if " " in label(value) else day)
                elif value is not None:
                    sheet.write_string(row, column, _as_text(value)[:_EXCEL_CHARACTERS])
        sheet.freeze_panes(1, 0)
        for column, values in enumerate(zip(*rows, strict=True)):
            is_prose = any(isinstance(value, str) and len(value) > 60 for value in values)
            sheet.set_column(column, column, *((100, prose) if is_prose else (19,)))
    if finish is not None:
        finish(book)
    book.close()
    return buffer.getvalue()


def is_own_workbook(path: Path) -> bool:
    """Whether `workbook` made this file, by the date of creation that it gives them all."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _CREATED.isoformat().encode() in archive.read("docProps/core.xml")
    except (OSError, KeyError, zipfile.BadZipFile):
        return False


def _explain_columns(book: Any, names: list[str], language: Language) -> None:
    """Explain the columns on a sheet and in a note on each header, since a workbook travels without the manual."""
    (sheet,) = book.worksheets()
    about, wrapped = book.add_worksheet("about"), book.add_format({"text_wrap": True, "valign": "top"})
    about.set_column(0, 0, 14, wrapped)
    about.set_column(1, 1, 100, wrapped)
    for row, name in enumerate(name for name in names if name in _MEANINGS):
        about.write_row(row, 0, [name, _MEANINGS[name].say(language)])
        sheet.write_comment(0, names.index(name), _MEANINGS[name].say(language), {"x_scale": 2.5, "y_scale": 1.5})


def _fits_a_number_cell(value: object) -> bool:
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, int) and abs(value) < 1e15
