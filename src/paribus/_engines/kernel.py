"""RBF models: the kernel is the swept features' factor times the other features' factor."""

from collections.abc import Iterator, Sequence

import numpy as np

from paribus._data.axis import Sweep
from paribus._data.table import Table
from paribus._engines.bumps import blocks, similarities, similarities_without, summed_without
from paribus._engines.encoded import checked, columns_of, encode_axes, encoded_parts, finish_sums
from paribus._engines.protocol import Advance, Finisher, unwatched
from paribus._models.kernel import Bumps, Kernel
from paribus._models.structure import Structure, as_dense
from paribus._types import Floats, Ints

_MOST_HELD = 2**22  # numbers in a table of sweeps by centres
_SWEEPS_AT_ONCE = 200  # each may keep some twenty moments for every centre


class _Scaled:
    """One set of bumps, in units of its widths from the middle of its centres, where distances lose fewest digits."""

    def __init__(self, bumps: Bumps) -> None:
        self._origin = bumps.centres.min(axis=0) / 2 + bumps.centres.max(axis=0) / 2
        # Values that span many widths would lose digits to a shift, as when one centre lies far from the rest.
        is_wide = np.ptp(bumps.centres, axis=0) > 100 * bumps.widths
        self._origin[is_wide] = np.median(bumps.centres[:, is_wide], axis=0)
        self._widths, self.heights = bumps.widths, bumps.heights
        self.centres = self.place(bumps.centres)

    def place(self, values: Floats, columns: Ints | slice = slice(None)) -> Floats:
        return np.asarray((values - self._origin[columns]) / self._widths[columns])


class KernelEngine:
    name = "kernel"

    def __init__(self, finisher: Finisher, structure: Structure[Kernel], sweeps: Sequence[Sweep], probe: Table) -> None:
        assert finisher.is_additive
        self.finisher, self.structure, self.sweeps = finisher, structure, sweeps
        self._bumps = [_Scaled(bumps) for bumps in structure.core.bumps]
        self._columns = [columns_of(structure, sweep.names) for sweep in sweeps]
        self._grids = encode_axes(structure, probe, sweeps)

    def sums(self, rows: Table, weights: Floats | None, advance: Advance = unwatched) -> list[Floats]:
        weights = np.ones(len(rows)) if weights is None else weights
        offsets, weight = self.finisher.offsets(rows), float(weights.sum())
        level = weight * self.structure.core.intercept + (0.0 if offsets is None else weights @ offsets)
        totals = [np.tile(level, (sweep.n_cells, 1)) for sweep in self.sweeps]
        batches = [(bumps, batch) for bumps in self._bumps for batch in self._batches(bumps)]
        for part, matrix in encoded_parts(self.structure, rows):
            for bumps, batch in batches:
                points, left_out = bumps.place(as_dense(matrix)), [self._columns[index] for index in batch]
                rests = summed_without(
                    points, weights[part], bumps.centres, left_out, lambda done: advance(done / len(batches))
                )
                for index, rest in zip(batch, rests, strict=True):
                    for cells, factors in self._cell_factors(bumps, index):
                        totals[index][cells] += factors @ (rest[:, None] * bumps.heights)
        advance(0 if batches else len(rows))
        return [finish_sums(self.finisher, total, weight) for total in totals]

    def row_values(self, rows: Table) -> list[Floats]:
        offsets = self.finisher.offsets(rows)
        level = self.structure.core.intercept + (np.zeros(len(rows)) if offsets is None else offsets)[:, None, None]
        results = [np.repeat(level, sweep.n_cells, axis=1) for sweep in self.sweeps]
        for part, matrix in encoded_parts(self.structure, rows):
            for bumps in self._bumps:
                self._add_row_values(bumps, bumps.place(as_dense(matrix)), [result[part] for result in results])
        return [checked(self.finisher.finish(result)) for result in results]

    def _add_row_values(self, bumps: _Scaled, points: Floats, results: list[Floats]) -> None:
        for block in blocks(len(points), len(bumps.centres)):
            for index, rest in enumerate(similarities_without(points[block], bumps.centres, self._columns)):
                for cells, factors in self._cell_factors(bumps, index):
                    for output, heights in enumerate(bumps.heights.T):
                        results[index][block, cells, output] += rest @ (factors * heights).T

    def _batches(self, bumps: _Scaled) -> list[range]:
        count, size = len(self.sweeps), max(min(_MOST_HELD // len(bumps.centres) // 4, _SWEEPS_AT_ONCE), 1)
        return [range(start, min(start + size, count)) for start in range(0, count, size)]

    def _cell_factors(self, bumps: _Scaled, index: int) -> Iterator[tuple[slice, Floats]]:
        """Slices of a sweep's cells, with the swept features' factor of the kernel, of shape (cells, centres)."""
        sweep, columns = self.sweeps[index], self._columns[index]
        if not len(columns):  # one row for all cells, so that the curve is exactly flat
            yield slice(None), np.ones((1, len(bumps.centres)))
            return
        values = np.hstack([self._grids[axis][at] for axis, at in zip(sweep.axes, sweep.positions, strict=True)])
        points, centres = bumps.place(values, columns), bumps.centres[:, columns]
        for cells in blocks(len(points), len(centres)):
            yield cells, similarities(points[cells], centres)
