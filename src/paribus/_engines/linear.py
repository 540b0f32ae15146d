"""Linear and additive models: setting a feature swaps its own term of the sum for the grid point's."""

from collections.abc import Iterator, Sequence

import numpy as np

from paribus._data.axis import Sweep
from paribus._data.table import Table
from paribus._engines.encoded import checked, columns_of, encode_axes, encoded_parts, finish_sums
from paribus._engines.link_sums import link_sums
from paribus._engines.lookups import at_cells, crossed_values, scores_of, summed
from paribus._engines.protocol import Advance, Finisher, unwatched
from paribus._models.linear import FirstLayer, Linear, Lookup
from paribus._models.structure import Structure, as_dense
from paribus._types import Array, Floats, Ints

_MOST_CANCELLED = 1e3  # how much larger a term may be than what is left when it is subtracted


class LinearEngine:
    def __init__(self, finisher: Finisher, structure: Structure[Linear], sweeps: Sequence[Sweep], probe: Table) -> None:
        self.finisher, self.structure, self.sweeps = finisher, structure, sweeps
        self.name, self.is_quick = ("network", False) if isinstance(structure.core, FirstLayer) else ("linear", True)
        self._is_sparse = hasattr(structure.encode(probe.slice(0, 1)), "toarray")
        self._columns = [columns_of(structure, sweep.names) for sweep in sweeps]
        self._touched = [  # for each sweep, the lookups that read one of its features
            [j for j, lookup in enumerate(structure.core.lookups) if not own.isdisjoint(lookup.columns)]
            for own in (set(columns.tolist()) for columns in self._columns)
        ]
        grids = encode_axes(structure, probe, sweeps)
        self._terms = {
            axis: grid @ structure.core.slopes[columns_of(structure, [axis.name])] for axis, grid in grids.items()
        }
        self._bins = grids if structure.core.lookups else {}

    def sums(self, rows: Table, weights: Floats | None, advance: Advance = unwatched) -> list[Floats]:
        weights = np.ones(len(rows)) if weights is None else weights
        if self.finisher.is_additive:
            return self._additive_sums(rows, weights, advance)
        totals = [np.zeros(())] * len(self.sweeps)
        for part, matrix, index, rest in self._rests(rows):
            cells, crossing = self._cells(index)
            if crossing:
                for block, values in crossed_values(rest, cells, crossing, matrix):
                    finished = self.finisher.finish(values)
                    totals[index] = totals[index] + np.einsum("r,r...->...", weights[part][block], finished)
            else:
                totals[index] = totals[index] + link_sums(self.finisher, rest, cells, weights[part])
            advance(len(rest) / len(self.sweeps))
        return [checked(total) for total in totals]

    def row_values(self, rows: Table) -> list[Floats]:
        pieces: list[list[Floats]] = [[] for _ in self.sweeps]
        for _, matrix, index, rest in self._rests(rows):
            cells, crossing = self._cells(index)
            for _, values in crossed_values(rest, cells, crossing, matrix):
                pieces[index].append(checked(self.finisher.finish(values)))
        return [own[0] if len(own) == 1 else np.concatenate(own) for own in pieces]

    def _additive_sums(self, rows: Table, weights: Floats, advance: Advance) -> list[Floats]:
        """The model is linear in the rows too, so their weighted sum stands for them all."""
        core, offsets, weight = self.structure.core, self.finisher.offsets(rows), float(weights.sum())
        total, looked_up = np.zeros((1, len(core.slopes))), [np.zeros(())] * len(self.sweeps)
        for part, matrix in encoded_parts(self.structure, rows, self._is_sparse):
            total += matrix.T @ weights[part]
            scores = [summed(lookup, matrix, weights[part]) for lookup in core.lookups]
            for index in range(len(self.sweeps) if scores else 0):
                crossed = [summed(lookup, matrix, weights[part]) for lookup in self._cells(index)[1]]
                untouched = [own for j, own in enumerate(scores) if j not in self._touched[index]]
                looked_up[index] = looked_up[index] + sum(untouched) + sum(crossed)
            advance(part.stop - part.start)
        level = weight * core.intercept + (0.0 if offsets is None else weights @ offsets)
        whole = total @ core.slopes
        rests = [
            self._without(total, whole, own) + level + more for own, more in zip(self._columns, looked_up, strict=True)
        ]
        return [
            finish_sums(self.finisher, rest + weight * self._cells(index)[0], weight)
            for index, rest in enumerate(rests)
        ]

    def _rests(self, rows: Table) -> Iterator[tuple[slice, Array, int, Floats]]:
        """For each part of the rows and each sweep, the additive values without the swept features' terms."""
        core, offsets = self.structure.core, self.finisher.offsets(rows)
        for part, matrix in encoded_parts(self.structure, rows, self._is_sparse):
            whole, scores = matrix @ core.slopes, [scores_of(lookup, matrix) for lookup in core.lookups]
            level = sum(scores, core.intercept if offsets is None else core.intercept + offsets[part, None])
            for index, columns in enumerate(self._columns):
                others = level - sum(scores[j] for j in self._touched[index])
                yield part, matrix, index, self._without(matrix, whole, columns) + others

    def _without(self, matrix: Array, whole: Floats, columns: Ints) -> Floats:
        slopes = self.structure.core.slopes
        own = matrix[:, columns] @ slopes[columns]
        rest: Floats = whole - own
        # A huge value, such as a code for "unknown", has rounded the other terms away: add them up again.
        lost = np.flatnonzero(~(np.abs(own) <= _MOST_CANCELLED * np.abs(rest)).all(axis=1))
        if len(lost):
            others = slopes.copy()
            others[columns] = 0
            rest[lost] = as_dense(matrix[lost] @ others)
        return rest

    def _cells(self, index: int) -> tuple[Floats, list[Lookup]]:
        """The terms that read only swept features, of shape (cells, outputs); and those that read others too."""
        axes = list(zip(self.sweeps[index].axes, self.sweeps[index].positions, strict=True))
        cells = np.asarray(sum(self._terms[axis][at] for axis, at in axes))
        if not self._touched[index]:
            return cells, []
        bins, lookups = np.hstack([self._bins[axis][at] for axis, at in axes]), self.structure.core.lookups
        left = [at_cells(lookups[j], self._columns[index], bins) for j in self._touched[index]]
        return cells + sum(one.scores for one in left if not one.columns), [one for one in left if one.columns]
