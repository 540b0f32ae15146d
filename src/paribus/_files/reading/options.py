"""What a user can say about a file, and how large it may be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from paribus._errors import InputError, listing

BelowLimit = Literal["half", "zero", "limit", "missing"]
DateOrder = Literal["dmy", "mdy", "ymd"]

MAX_TEXT_BYTES = 500_000_000
MAX_WORKBOOK_BYTES = 500_000_000  # unzipped
MAX_COLUMNS = 5_000
MAX_CELLS = {"text": 50_000_000, "workbook": 10_000_000, "parquet": 300_000_000}

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """One field for each flag. `None` leaves the choice to the reader."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    date_order: DateOrder | None = None
    below_limit: BelowLimit = "half"
    missing: Sequence[str] | None = None

    def __post_init__(self) -> None:
        _check_choice("--decimal", self.decimal, (".", ","))
        _check_choice("--date-order", self.date_order, get_args(DateOrder))
        _check_choice("--below-limit", self.below_limit, get_args(BelowLimit))
        if self.header_row is not None and self.header_row < 1:
            raise InputError(f"--header-row counts from 1, so it can't be {self.header_row}.")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"--separator takes one character, such as ';', or 'tab', not {self.separator!r}.")

    @property
    def delimiter(self) -> str | None:
        return None if self.separator is None else _SEPARATOR_NAMES.get(self.separator, self.separator)


def _check_choice(flag: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{flag} takes one of {listing(choices)}, not {value!r}.")


def check_limit(found: int, limit: int, what: str, way_out: str) -> None:
    if found > limit:
        raise InputError(f"The file has at least {found:,} {what}, and the limit is {limit:,}. {way_out}")


def check_shape(rows: int, columns: int, kind: str) -> None:
    check_limit(columns, MAX_COLUMNS, "columns", "Keep only the columns that you need.")
    way_out = (
        "Take a sample, or give the path to paribus.partial_dependence in Python, which streams it."
        if kind == "parquet"
        else "Keep fewer rows or columns, or save it as Parquet."
    )
    check_limit(rows * columns, MAX_CELLS[kind], "cells", way_out)
