"""What every engine does."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias

from paribus._data.axis import Sweep
from paribus._data.table import Table
from paribus._types import Floats

Advance: TypeAlias = Callable[[float], None]  # told of work done, in rows; fractions add up to the table's length


def unwatched(_: float) -> None:
    """An `Advance` for work that nobody follows."""


class Engine(Protocol):
    """Evaluates one predictor over fixed sweeps, for any rows. Engines pickle, and keep no state between calls."""

    name: str
    sweeps: Sequence[Sweep]

    def sums(self, rows: Table, weights: Floats | None, advance: Advance = unwatched) -> list[Floats]:
        """For each sweep, the weighted sum of the rows' values, of shape (cells, outputs)."""

    def row_values(self, rows: Table) -> list[Floats]:
        """For each sweep, each row's own values, of shape (rows, cells, outputs)."""
