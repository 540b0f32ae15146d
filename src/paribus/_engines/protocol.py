"""What every engine does."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias

from paribus._data.axis import Sweep
from paribus._data.table import Table
from paribus._models.links import Link
from paribus._types import Floats, Name

Advance: TypeAlias = Callable[[float], None]  # told of work done, in rows; fractions add up to the table's length


def unwatched(_: float) -> None:
    """An `Advance` for work that nobody follows."""


class Finisher(Protocol):
    """What turns an exact engine's additive values into those that are averaged. A `Predictor` is one."""

    @property
    def offset(self) -> Name: ...

    @property
    def is_additive(self) -> bool:
        """Whether `finish` commutes with averaging."""

    @property
    def link(self) -> Link | None:
        """The link, if `finish` is its inverse followed by an affine map. Engines then sum through it directly."""

    def finish(self, additive: Floats) -> Floats: ...

    def n_finished(self, n_additive: int) -> int:
        """How many outputs `finish` makes of so many."""

    def offsets(self, rows: Table) -> Floats | None: ...


class Engine(Protocol):
    """Evaluates one predictor over fixed sweeps, for any rows. Engines pickle, and keep no state between calls."""

    name: str
    is_quick: bool  # whether a row's curves cost about one prediction, and not one for each cell
    sweeps: Sequence[Sweep]

    def sums(self, rows: Table, weights: Floats | None, advance: Advance = unwatched) -> list[Floats]:
        """For each sweep, the weighted sum of the rows' values, of shape (cells, outputs)."""

    def row_values(self, rows: Table) -> list[Floats]:
        """For each sweep, each row's own values, of shape (rows, cells, outputs)."""
