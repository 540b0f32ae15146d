"""A polars LazyFrame, streamed as polars tables."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from paribus._data.arrow_table import ArrowTable
from paribus._data.source import Part, Source, T, naming, part_rows, run_job
from paribus._data.table import Table
from paribus._errors import InputError
from paribus._types import Name


class LazySource(Source):
    def __init__(self, frame: Any) -> None:
        if not hasattr(frame, "collect_batches"):
            raise InputError("Streaming a LazyFrame needs polars 1.34 or later. Upgrade it, or call `.collect()`.")
        self._frame = frame
        with naming("the LazyFrame"):
            self.names = frame.collect_schema().names()

    def map(self, job: Callable[[Part], T], columns: Sequence[Name]) -> Iterator[T]:
        size = part_rows(8 * max(len(columns), 1))
        for number, frame in enumerate(self._even_batches(columns, size)):
            yield run_job(job, Part(number, ArrowTable(frame), _origin(number * size)))

    def head(self, n: int) -> Table:
        with naming(_origin(0)):
            return ArrowTable(self._frame.head(n).collect())

    def _even_batches(self, columns: Sequence[Name], size: int) -> Iterator[Any]:
        """Recut the batches to `size` rows. polars may cut them differently each time, but all passes must agree."""
        import polars as pl

        batches = iter(self._frame.select(pl.selectors.by_name(columns)).collect_batches(chunk_size=size))
        waiting, done = None, 0
        while True:
            with naming(_origin(done)):
                batch = next(batches, None)
            if batch is None:
                break
            waiting = batch if waiting is None else pl.concat([waiting, batch])
            while len(waiting) >= size:
                yield waiting.head(size)
                waiting, done = waiting.slice(size), done + size
        if waiting is not None and len(waiting):
            yield waiting


def _origin(start: int) -> str:
    return f"the LazyFrame's part that starts at row {start:,}"
