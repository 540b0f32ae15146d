"""A large Parquet table, made ready for the model one part at a time."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from paribus._data.pandas_table import PandasTable
from paribus._data.source import Part, Source, T, run_job
from paribus._data.table import Table
from paribus._errors import InputError, warn
from paribus._files.model_files.aligning import CountedNote
from paribus._files.reading import ReadOptions
from paribus._files.reading.parquet import ParquetSheet, is_parquet
from paribus._files.suspicions import Ends, ends
from paribus._text import Text
from paribus._types import Name

STREAMED_ABOVE = 5_000_000  # cells
HEAD_ROWS = 100_000

Preparation = Callable[[Any], tuple[Any, list[Text]]]


def large_parquet(path: Path, options: ReadOptions) -> ParquetSheet | None:
    """None for anything else, which `read_table` reads or refuses."""
    try:
        source = ParquetSheet(path, options) if not options.sheet and is_parquet(path.expanduser()) else None
    except OSError:
        return None
    return source if source and source.length * len(source.names) > STREAMED_ABOVE else None


def gaps_and_ends(source: Source, columns: Sequence[str]) -> tuple[Counter[str], dict[str, Ends]]:
    """Each column's number of missing values, and its extremes, in one pass."""
    gaps, extremes = Counter[str](), {name: Ends() for name in columns}
    for frame in source.map(lambda part: part.table.native, columns):
        for name in columns:
            gaps[name] += int(frame[name].isna().sum())
            extremes[name] += ends(frame[name])
    return gaps, extremes


class PreparedSource(Source):
    """`prepare` takes the columns `read`, and may rename them, change their types, and drop rows or the last one."""

    def __init__(self, source: Source, read: Sequence[Name], prepare: Preparation, head: Any) -> None:
        self._source, self._read, self._prepare = source, read, prepare
        self._head = prepare(head[list(read)])[0]
        self._said: set[Text] = set()
        self.names = list(self._head.columns)

    def map(self, job: Callable[[Part], T], columns: Sequence[Name]) -> Iterator[T]:
        parts = (part for part in self._source.map(self._prepared, self._read) if len(part.table))
        for number, part in enumerate(parts):
            yield run_job(job, replace(part, number=number, table=part.table.select(columns)))

    def head(self, n: int) -> Table:
        return PandasTable(self._head.iloc[:n])

    def _prepared(self, part: Part) -> Part:
        frame, notes = self._prepare(part.table.native)
        for note in notes:
            if (finding := note.finding if isinstance(note, CountedNote) else note) not in self._said:
                self._said.add(finding)
                warn(
                    Text("{note} (First seen in {part}; counts are for that part.)").format(note=note, part=part.origin)
                )
        for (name, column), stored in zip(frame.items(), part.table.native.dtypes, strict=False):
            if column.dtype.name == "category" and stored.name != "category":
                self._check_levels(name, column)
        return replace(part, table=PandasTable(frame))

    def _check_levels(self, name: str, column: Any) -> None:
        """A model that keeps no labels goes by the order of the levels, so each part must give the same."""
        if not column.cat.categories.equals(self._head[name].astype("category").cat.categories):
            raise InputError(
                Text(
                    "The model doesn't record the levels of {name!r}, and they differ between parts of the file. "
                    "Save that column with the category type that it had in training."
                ).format(name=name)
            )
