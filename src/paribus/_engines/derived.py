"""Models with derived columns. A feature that none of them reads is swept as in any other model."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import TypeAlias

import numpy as np

from paribus._data.axis import Axis, Sweep
from paribus._data.column import as_series
from paribus._data.table import Table
from paribus._engines.predict import PredictEngine
from paribus._engines.protocol import Advance, Engine, unwatched
from paribus._models.predictor import Predictor
from paribus._models.structure import DeclinedError
from paribus._text import Text
from paribus._types import Floats, Ints

ForSweeps: TypeAlias = Callable[[Sequence[Sweep], int], Engine]  # and for so many passes over the rows

FEWEST_COUNTED = 2**12  # fewer rows are predicted sooner than their trees are descended
_NO_FEATURE = Axis("(no feature)", "number", np.zeros(1))  # whose effect is the mean prediction
_TRIED_ROWS, _MOST_TRIALS = 2**14, 8


def after_deriving(predictor: Predictor, probe: Table) -> tuple[Predictor, Table]:
    """A predictor for rows that already hold their derived columns, and the probe with those columns."""
    bare = copy(predictor)
    bare.derived, bare.derived_from = {}, []
    return bare, predictor.derive(probe.copy()).with_column(_NO_FEATURE.name, np.zeros(len(probe)))


class DerivedEngine:
    """Uses an exact engine for the features that no derived column reads, and derives anew at each cell of the rest."""

    def __init__(self, predictor: Predictor, sweeps: Sequence[Sweep], exact: ForSweeps, counts_rows: bool) -> None:
        """`exact` gives an engine for rows after deriving. With `counts_rows`, it averages faster than the model."""
        self.predictor, self.sweeps = predictor, sweeps
        self._moves = [not set(sweep.names).isdisjoint(predictor.derived_from) for sweep in sweeps]
        if all(self._moves) and not counts_rows:
            raise DeclinedError(Text("its derived columns come from every feature that is to vary"))
        self._called = PredictEngine(predictor, [one for one, moves in zip(sweeps, self._moves, strict=True) if moves])
        self._still = exact([one for one, moves in zip(sweeps, self._moves, strict=True) if not moves], 1)
        self._n_cells = sum(sweep.n_cells for sweep in self._called.sweeps)
        self._mean = exact([Sweep((_NO_FEATURE,))], self._n_cells) if counts_rows and self._n_cells else None
        self.name, self.is_quick = self._still.name, self._still.is_quick and not self._n_cells

    def sums(self, rows: Table, weights: Floats | None, advance: Advance = unwatched) -> list[Floats]:
        n_cells = self._n_cells
        still = self._still.sums(self._derived(rows), weights) if self._still.sweeps else []
        advance(len(rows) / (n_cells + 1))

        def advance_cell(n_rows: float) -> None:
            advance(n_rows / (n_cells + 1))

        if self._mean is None or len(rows) < FEWEST_COUNTED:
            return self._merged(still, self._called.sums(rows, weights, lambda done: advance_cell(done * n_cells)))
        moved = [
            np.concatenate([self._mean.sums(one, weights, advance_cell)[0] for one in self._at_cells(rows, sweep)])
            for sweep in self._called.sweeps
        ]
        return self._merged(still, moved)

    def row_values(self, rows: Table) -> list[Floats]:
        still = self._still.row_values(self._derived(rows)) if self._still.sweeps else []
        return self._merged(still, self._called.row_values(rows))

    def _merged(self, still: list[Floats], moved: list[Floats]) -> list[Floats]:
        found = {False: iter(still), True: iter(moved)}
        return [next(found[moves]) for moves in self._moves]

    def _at_cells(self, rows: Table, sweep: Sweep) -> Iterator[Table]:
        everyone = np.arange(len(rows))
        for cell in zip(*sweep.positions, strict=True):
            changes = [(axis, np.full(len(rows), at)) for axis, at in zip(sweep.axes, cell, strict=True)]
            yield self.predictor.derive(rows.take(everyone, changes))

    def _derived(self, rows: Table) -> Table:
        """The rows with their derived columns, which were seen to ignore the other features on a few rows only."""
        derived, everyone = self.predictor.derive(rows.copy()), np.arange(len(rows))
        expected = {name: as_series(derived.native[name]) for name in self.predictor.derived}
        for changes in self._trials(len(rows)):
            found = self.predictor.derive(rows.take(everyone, changes))
            if not all(own.equals(as_series(found.native[name])) for name, own in expected.items()):
                raise DeclinedError(Text("its derived columns read some features in some rows only"))
        return derived

    def _trials(self, n_rows: int) -> Iterator[list[tuple[Axis, Ints]]]:
        """Changes to all the features that no derived column should read: to each end of their grids, then random."""
        axes = {axis.name: axis for sweep in self._still.sweeps for axis in sweep.axes}.values()
        yield [(axis, np.zeros(n_rows, np.int64)) for axis in axes]
        yield [(axis, np.full(n_rows, max(len(axis.points) - 1, 0))) for axis in axes]
        random = np.random.default_rng(0)
        for _ in range(min(-(-_TRIED_ROWS // n_rows), _MOST_TRIALS)):
            yield [(axis, random.integers(axis.size, size=n_rows)) for axis in axes]
