"""Where rows come from: a table in memory or beyond it, always one part at a time."""

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from paribus._data.table import Dummies, Table
from paribus._errors import InputError, ParibusError
from paribus._text import THE_DATA, Either, Text
from paribus._types import Name

T = TypeVar("T")

NO_ROWS = Either("X has no rows. Pass at least one row to average over.", Text("The data has no rows."))
_MOST_PART_ROWS = 2**18
_PART_BYTES = 2**26


@dataclass(frozen=True)
class Part:
    number: int
    table: Table
    origin: Text | str | None = None  # how errors name the part
    start: int = 0  # its first row's position, for a table in memory


class Source(ABC):
    """Rows that can be read any number of times, in the same parts and the same order."""

    names: list[Name]
    n_rows: int | None = None  # known only for a table in memory
    keys: Sequence[Name] = ()  # the columns that are held in the names of folders
    dummies: Dummies = Table.dummies
    is_named = True
    is_remote = False  # jobs run in other processes

    @abstractmethod
    def map(self, job: Callable[[Part], T], columns: Sequence[Name]) -> Iterator[T]:
        """The job's result for each part, in order, reading only these columns."""

    @abstractmethod
    def head(self, n: int) -> Table:
        """Up to `n` rows from the start, with every column."""

    def as_written(self, keys_last: bool = False) -> "Source":
        """The table with the types, and the order of columns, that it had before its `keys` became folders."""
        return self

    def under_each_key(self, rows: Table) -> Table:
        """Repeat these rows under each combination of the `keys`, or under a sample of many combinations."""
        return rows


class MemorySource(Source):
    def __init__(self, table: Table, in_one_part: bool = False) -> None:
        self._table, self.dummies = table, table.dummies
        self._part_rows = len(table) if in_one_part else part_rows(table.row_bytes)
        self.names, self.n_rows, self.is_named = table.names, len(table), table.is_named

    def map(self, job: Callable[[Part], T], columns: Sequence[Name]) -> Iterator[T]:
        size = self._part_rows
        for number, start in enumerate(range(0, len(self._table), size)):
            yield job(Part(number, self._table.slice(start, start + size).select(columns), start=start))

    def head(self, n: int) -> Table:
        return self._table.slice(0, n)


def part_rows(row_bytes: int) -> int:
    return min(_MOST_PART_ROWS, max(_PART_BYTES // row_bytes, 4096))


def run_job(job: Callable[[Part], T], part: Part) -> T:
    """Run the job, and add the part's name to any error that it raises."""
    try:
        return job(part)
    except ParibusError as error:
        raise type(error)(Text("In {part}: {error}").format(part=part.origin, error=error.text)) from error


@contextmanager
def naming(origin: str) -> Iterator[None]:
    """Turn any reader's failure into an error that names the part."""
    try:
        yield
    except ParibusError:
        raise
    except Exception as error:
        raise InputError(
            Text("Can't read {origin}, so nothing was averaged. Repair or remove it. ({kind}: {error})").format(
                origin=origin, kind=type(error).__name__, error=error
            )
        ) from error


def check_distinct(names: Sequence[Name]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            Text("Column names must be distinct, but {X} has duplicates of {names}. Rename them.").format(
                X=THE_DATA, names=repeated
            )
        )


def library_of(value: object) -> str:
    """The package that defines an object's class, found without importing any."""
    return "path" if isinstance(value, str | os.PathLike) else type(value).__module__.partition(".")[0]


def to_pandas(x: Any) -> Any:
    """Convert a polars or pyarrow table to pandas, for libraries that take neither."""
    return x.to_pandas() if library_of(x) in ("polars", "pyarrow") else x
