"""From a path to a table, with what was assumed on the way."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from paribus._errors import InputError
from paribus._files.reading.cells import Cells
from paribus._files.reading.columns import read_columns
from paribus._files.reading.delimited import read_delimited
from paribus._files.reading.layout import find_table
from paribus._files.reading.options import ReadOptions
from paribus._files.reading.parquet import read_parquet
from paribus._files.reading.summaries import ends_in_sums, leave_out_summaries
from paribus._files.reading.workbook import read_workbook
from paribus._text import Text

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_STARTS = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b", b"\x80\x04", b"\x80\x05")


@dataclass(frozen=True)
class Sheet:
    """A table as read. A column named in `problems` stands in `frame` as text: call `require` before use."""

    frame: Any
    notes: list[Text] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)

    def require(self, columns: Iterable[str], categorical: Iterable[str] = ()) -> None:
        """Refuse the first of these columns that has a problem, unless it is wanted as levels."""
        waived = set(categorical)
        for name in columns:
            if name in self.problems and name not in waived:
                raise InputError(
                    f"{self.problems[name]} Or leave the column out with --exclude, "
                    "or take its values as levels with --categorical."
                )


def read_table(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Sheet:
    """Read a CSV, TSV, Excel or Parquet file, or a Parquet folder. The content decides which it is."""
    source, options = Path(path).expanduser(), options or ReadOptions()
    notes: list[Text] = []
    try:
        start = b"PAR1" if source.is_dir() else _first_bytes(source)
        if options.sheet is not None and start not in _WORKBOOK_STARTS:
            raise InputError(f"--sheet is for workbooks, and {source.name!r} is not one. Leave it out.")
        if start == b"PAR1":
            return _parquet_sheet(source)
        reader = read_workbook if start in _WORKBOOK_STARTS else read_delimited
        positions, body = find_table(reader(source, options, notes), options.header_row, notes)
    except OSError as error:
        raise InputError(f"Can't read {os.fspath(path)!r}: {error.strerror}. Check the path.") from error
    return _typed_sheet(positions, body, options, notes)


def _first_bytes(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise InputError(f"{str(path)!r} is a pipe or a device. Save the data as a file first.")
    with path.open("rb") as file:
        start = file.read(4)
    if start.startswith(_OTHER_STARTS) or path.suffix.lower() in (".json", ".jsonl", ".html", ".xml"):
        raise InputError(f"{path.name!r} is not a table. Give a CSV, TSV, xlsx or Parquet file, uncompressed.")
    return start


def _parquet_sheet(path: Path) -> Sheet:
    frame = read_parquet(path)
    if frame.empty:
        raise InputError(f"{path.name!r} has no data. It needs at least one column and one row.")
    return Sheet(frame)


def _typed_sheet(positions: dict[str, int], body: Cells, options: ReadOptions, notes: list[Text]) -> Sheet:
    frame, problems, assumed = read_columns(positions, body, options)
    if ends_in_sums(frame):
        body = leave_out_summaries(body, np.arange(len(body)) == len(body) - 1, notes)
        frame, problems, assumed = read_columns(positions, body, options)
    return Sheet(frame, notes + assumed, problems)
