"""RBF models: the kernel is the swept features' factor times the other features' factor."""

from collections.abc import Iterator, Sequence

import numpy as np

from paribus._data.axis import Sweep
from paribus._data.table import Table
from paribus._engines.encoded import checked, columns_of, encode_axes, encoded_parts, finish_sums
from paribus._engines.protocol import Advance, Finisher, unwatched
from paribus._engines.rbf_sums import blocks, similarities, similarities_without, summed_without
from paribus._models.kernel import Kernel, RbfTerms
from paribus._models.structure import Structure, as_dense
from paribus._types import Floats, Ints

_MOST_HELD = 2**22  # numbers in a table of sweeps by centres
_SWEEPS_AT_ONCE = 200  # each may keep some twenty moments for every centre


class _Scaled:
    """RBF terms, in units of their widths from the middle of their centres, where distances lose fewest digits."""

    def __init__(self, terms: RbfTerms) -> None:
        self._origin = terms.centres.min(axis=0) / 2 + terms.centres.max(axis=0) / 2
        # Values that span many widths would lose digits to a shift, as when one centre lies far from the rest.
        is_wide = np.ptp(terms.centres, axis=0) > 100 * terms.widths
        self._origin[is_wide] = np.median(terms.centres[:, is_wide], axis=0)
        self._widths, self.heights = terms.widths, terms.heights
        self.centres = self.place(terms.centres)

    def place(self, values: Floats, columns: Ints | slice = slice(None)) -> Floats:
        return np.asarray((values - self._origin[columns]) / self._widths[columns])


class KernelEngine:
    name, is_quick = "kernel", True

    def __init__(self, finisher: Finisher, structure: Structure[Kernel], sweeps: Sequence[Sweep], probe: Table) -> None:
        assert finisher.is_additive
        self.finisher, self.structure, self.sweeps = finisher, structure, sweeps
        self._terms = [_Scaled(terms) for terms in structure.core.terms]
        self._columns = [columns_of(structure, sweep.names) for sweep in sweeps]
        self._grids = encode_axes(structure, probe, sweeps)

    def sums(self, rows: Table, weights: Floats | None, advance: Advance = unwatched) -> list[Floats]:
        weights = np.ones(len(rows)) if weights is None else weights
        offsets, weight = self.finisher.offsets(rows), float(weights.sum())
        level = weight * self.structure.core.intercept + (0.0 if offsets is None else weights @ offsets)
        totals = [np.tile(level, (sweep.n_cells, 1)) for sweep in self.sweeps]
        batches = [(terms, batch) for terms in self._terms for batch in self._batches(terms)]
        for part, matrix in encoded_parts(self.structure, rows):
            for terms, batch in batches:
                points, left_out = terms.place(as_dense(matrix)), [self._columns[index] for index in batch]
                rests = summed_without(
                    points, weights[part], terms.centres, left_out, lambda done: advance(done / len(batches))
                )
                for index, rest in zip(batch, rests, strict=True):
                    for cells, factors in self._cell_factors(terms, index):
                        totals[index][cells] += factors @ (rest[:, None] * terms.heights)
        advance(0 if batches else len(rows))
        return [finish_sums(self.finisher, total, weight) for total in totals]

    def row_values(self, rows: Table) -> list[Floats]:
        offsets = self.finisher.offsets(rows)
        level = self.structure.core.intercept + (np.zeros(len(rows)) if offsets is None else offsets)[:, None, None]
        results = [np.repeat(level, sweep.n_cells, axis=1) for sweep in self.sweeps]
        for part, matrix in encoded_parts(self.structure, rows):
            for terms in self._terms:
                self._add_row_values(terms, terms.place(as_dense(matrix)), [result[part] for result in results])
        return [checked(self.finisher.finish(result)) for result in results]

    def _add_row_values(self, terms: _Scaled, points: Floats, results: list[Floats]) -> None:
        for block in blocks(len(points), len(terms.centres)):
            for index, rest in enumerate(similarities_without(points[block], terms.centres, self._columns)):
                for cells, factors in self._cell_factors(terms, index):
                    for output, heights in enumerate(terms.heights.T):
                        results[index][block, cells, output] += rest @ (factors * heights).T

    def _batches(self, terms: _Scaled) -> list[range]:
        count, size = len(self.sweeps), max(min(_MOST_HELD // len(terms.centres) // 4, _SWEEPS_AT_ONCE), 1)
        return [range(start, min(start + size, count)) for start in range(0, count, size)]

    def _cell_factors(self, terms: _Scaled, index: int) -> Iterator[tuple[slice, Floats]]:
        """Slices of a sweep's cells, with the swept features' factor of the kernel, of shape (cells, centres)."""
        sweep, columns = self.sweeps[index], self._columns[index]
        if not len(columns):  # one row for all cells, so that the curve is exactly flat
            yield slice(None), np.ones((1, len(terms.centres)))
            return
        values = np.hstack([self._grids[axis][at] for axis, at in zip(sweep.axes, sweep.positions, strict=True)])
        points, centres = terms.place(values, columns), terms.centres[:, columns]
        for cells in blocks(len(points), len(centres)):
            yield cells, similarities(points[cells], centres)
