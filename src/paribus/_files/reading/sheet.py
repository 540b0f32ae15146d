"""`read_table`: from a path to a table, with notes on what was assumed."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from paribus._errors import InputError
from paribus._files.reading.cells import TextCells, is_word
from paribus._files.reading.clocks import with_clocks
from paribus._files.reading.columns import read_columns
from paribus._files.reading.delimited import read_delimited
from paribus._files.reading.digit_dates import DAY_ZERO, DAY_ZERO_1904, with_digit_dates
from paribus._files.reading.layout import find_table
from paribus._files.reading.options import BelowLimit, DateOrder, ReadOptions, check_shape
from paribus._files.reading.parquet import ParquetSheet, is_parquet
from paribus._files.reading.summaries import computed_summaries, kept_note, leave_out
from paribus._files.reading.workbook import counts_from_1904, read_workbook
from paribus._paths import DATA, os_reason, protect
from paribus._text import Text, join
from paribus._types import Floats

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_STARTS = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b", b"\x80\x04", b"\x80\x05")
_MOST_PROBLEMS = 30
_PROBLEMS = Text("The file has {count:,} problems:")
_SECOND_HEADER = Text(
    "The first row of data, {place}, has words in most columns of numbers. If it holds the column names, give "
    "{--header-row=line}; if it describes them, delete it."
)
_WAYS_ROUND = Text("Or leave out {names} with {--exclude=names}, or take the values as levels with {--categorical}.")


@dataclass(frozen=True)
class Sheet:
    """A table as read. A column named in `problems` stands in `frame` as text: call `require` before use."""

    frame: Any
    notes: list[Text] = field(default_factory=list)
    problems: dict[str, Text] = field(default_factory=dict)
    likely_cause: Text | None = None  # of the problems
    # For each column with cells such as <0.01 or ND: each row's limit, or NaN for an ordinary cell.
    detection_limits: Mapping[str, Floats] = field(default_factory=dict)
    below_limit_rule: BelowLimit = "half"
    day_zero: str = DAY_ZERO

    def with_times(self, order: DateOrder | None = None) -> "Sheet":
        """The sheet with digits such as 20180131 read as dates, and times such as 18:30 as hours."""
        frame, of_dates = with_digit_dates(self.frame, order, self.day_zero)
        frame, of_clocks = with_clocks(frame)
        return replace(self, frame=frame, notes=self.notes + of_dates + of_clocks)

    @property
    def below_limit(self) -> tuple[tuple[str, int], ...]:
        """Each such column's number of cells below a detection limit."""
        return tuple((name, int(np.isfinite(limits).sum())) for name, limits in self.detection_limits.items())

    def require(self, columns: Iterable[str], categorical: Iterable[str] = (), roles: Iterable[object] = ()) -> None:
        """Raise an error if any of these columns has a problem, unless it is wanted as `categorical`.

        A column in `roles`, such as the target, is not offered for leaving out.
        """
        waived, needed = set(categorical), set(roles)
        if bad := [name for name in columns if name in self.problems and name not in waived]:
            optional = [name for name in bad if name not in needed]
            advice = [self.likely_cause, _WAYS_ROUND.format(names=optional) if optional else None]
            raise refusal([self.problems[name] for name in bad], advice)


def refusal(problems: list[Text], advice: Sequence[Text | None] = ()) -> InputError:
    """One error that lists all the problems, so that one run shows all that must be mended."""
    if len(problems) == 1:
        return InputError(join([*problems, *advice]))
    items = [join(["-", problem]) for problem in problems[:_MOST_PROBLEMS]]
    more = "- …" if len(problems) > _MOST_PROBLEMS else None
    return InputError(join([_PROBLEMS.format(count=len(problems)), *items, more, *advice], "\n"))


def read_table(path: str | os.PathLike[str], options: ReadOptions | None = None, digit_dates: bool = True) -> Sheet:
    """Read a CSV, TSV, Excel or Parquet file, or a Parquet folder. The content decides which it is.

    Without `digit_dates`, 20180131 stays a number, and 18:30 a text.
    """
    source, options = Path(path).expanduser(), options or ReadOptions()
    try:
        start = b"" if source.is_dir() else _first_bytes(source)
        if options.sheet is not None and start not in _WORKBOOK_STARTS:
            raise InputError(
                Text("--sheet is for workbooks, and {file!r} is not one. Leave it out.").format(file=source.name)
            )
        reader = read_workbook if start in _WORKBOOK_STARTS else read_delimited
        sheet = _parquet_sheet(source, options) if is_parquet(source) else _text_sheet(reader, source, options)
        if start in _WORKBOOK_STARTS and counts_from_1904(source):
            sheet = replace(sheet, day_zero=DAY_ZERO_1904)
    except OSError as error:
        raise InputError(
            Text("Can't read {path!r}: {reason}. Check the path.").format(path=os.fspath(path), reason=os_reason(error))
        ) from error
    protect(source, DATA)
    return sheet.with_times(options.date_order) if digit_dates else sheet


def _first_bytes(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise InputError(Text("{path!r} is a pipe or a device. Save the data as a file first.").format(path=str(path)))
    with path.open("rb") as file:
        start = file.read(4)
    if start.startswith(_OTHER_STARTS) or path.suffix.lower() in (".json", ".jsonl", ".html", ".xml"):
        raise InputError(
            Text("{file!r} is not a table. Give a CSV, TSV, xlsx or Parquet file, uncompressed.").format(file=path.name)
        )
    return start


def _parquet_sheet(path: Path, options: ReadOptions) -> Sheet:
    source = ParquetSheet(path, options)
    check_shape(source.length, len(source.names), "parquet")
    return Sheet(source.whole(), source.notes)


def _text_sheet(reader: Callable[..., TextCells], path: Path, options: ReadOptions) -> Sheet:
    notes: list[Text] = []
    positions, body, fault = find_table(reader(path, options, notes), options.header_row, notes)
    frame, problems, assumed, limits = read_columns(positions, body, options)
    if fault:
        raise refusal([fault, *problems.values()])
    if (computed := computed_summaries(body, frame)).any():
        body = leave_out(body, computed, notes)
        frame, problems, assumed, limits = read_columns(positions, body, options)
    first = body.rows(0, 1)[0]
    n_words = sum(is_word(first[positions[name]]) for name in problems)
    is_header = n_words > sum(column.dtype.kind in "ifM" for _, column in frame.items())
    cause = _SECOND_HEADER.format(place=body.place(0), line=int(body.lines[0])) if is_header else None
    return Sheet(frame, notes + kept_note(body) + assumed, problems, cause, limits, options.below_limit)
