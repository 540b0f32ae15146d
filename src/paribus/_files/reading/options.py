"""What a user can say about a file, and how large it may be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from paribus._errors import InputError
from paribus._text import Language, Text

BelowLimit = Literal["half", "zero", "limit", "missing"]
DateOrder = Literal["dmy", "mdy", "ymd"]

MAX_TEXT_BYTES = 500_000_000
MAX_WORKBOOK_BYTES = 500_000_000  # unzipped
MAX_COLUMNS = 5_000
MAX_CELLS = {"text": 50_000_000, "workbook": 10_000_000, "parquet": 300_000_000}

BYTES = Text("bytes")
SMALLER = Text("Keep fewer rows or columns, or save it as Parquet.")
_FEWER_COLUMNS = Text("Keep only the columns that you need.")
_STREAM = Text("Take a sample, or give the path to paribus.partial_dependence in Python, which streams it.")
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
    target: str | None = None  # to be fitted, so its cells below a detection limit keep the limit
    language: Language = "en"  # of the user, which decides between two encodings that both fit

    def __post_init__(self) -> None:
        _check_choice("--decimal", self.decimal, (".", ","))
        _check_choice("--date-order", self.date_order, get_args(DateOrder))
        _check_choice("--below-limit", self.below_limit, get_args(BelowLimit))
        if self.header_row is not None and self.header_row < 1:
            raise InputError(Text("--header-row counts from 1, so it can't be {row}.").format(row=self.header_row))
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(
                Text("--separator takes one character, such as ';', or 'tab', not {given!r}.").format(
                    given=self.separator
                )
            )

    @property
    def delimiter(self) -> str | None:
        return None if self.separator is None else _SEPARATOR_NAMES.get(self.separator, self.separator)


def _check_choice(flag: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise InputError(
            Text("{flag} takes one of {choices}, not {value!r}.").format(flag=flag, choices=list(choices), value=value)
        )


def check_limit(found: int, limit: int, what: Text, way_out: Text) -> None:
    if found > limit:
        raise InputError(
            Text("The file has at least {found:,} {what}, and the limit is {limit:,}. {way_out}").format(
                found=found, what=what, limit=limit, way_out=way_out
            )
        )


def check_shape(rows: int, columns: int, kind: str) -> None:
    check_limit(columns, MAX_COLUMNS, Text("columns"), _FEWER_COLUMNS)
    check_limit(rows * columns, MAX_CELLS[kind], Text("cells"), _STREAM if kind == "parquet" else SMALLER)
