"""Linear models: setting a feature swaps its own term of the sum for the grid point's."""

from collections.abc import Iterator, Sequence

import numpy as np

from paribus._data.axis import Sweep
from paribus._data.table import Table
from paribus._engines.encoded import checked, columns_of, encode_axes, encoded_parts, finish_sums
from paribus._engines.link_sums import link_sums
from paribus._engines.protocol import Advance, Finisher, unwatched
from paribus._models.linear import Linear
from paribus._models.structure import Structure, as_dense
from paribus._types import Array, Floats, Ints

_MOST_CANCELLED = 1e3  # how much larger a term may be than what is left when it is subtracted


class LinearEngine:
    name = "linear"

    def __init__(self, finisher: Finisher, structure: Structure[Linear], sweeps: Sequence[Sweep], probe: Table) -> None:
        self.finisher, self.structure, self.sweeps = finisher, structure, sweeps
        self._is_sparse = hasattr(structure.encode(probe.slice(0, 1)), "toarray")
        self._columns = [columns_of(structure, sweep.names) for sweep in sweeps]
        self._terms = {
            axis: grid @ structure.core.slopes[columns_of(structure, [axis.name])]
            for axis, grid in encode_axes(structure, probe, sweeps).items()
        }

    def sums(self, rows: Table, weights: Floats | None, advance: Advance = unwatched) -> list[Floats]:
        weights = np.ones(len(rows)) if weights is None else weights
        if self.finisher.is_additive:
            return self._additive_sums(rows, weights, advance)
        totals = [np.zeros(())] * len(self.sweeps)
        for part, index, rest in self._rests(rows):
            totals[index] = totals[index] + link_sums(self.finisher, rest, self._cells(index), weights[part])
            advance(len(rest) / len(self.sweeps))
        return [checked(total) for total in totals]

    def row_values(self, rows: Table) -> list[Floats]:
        pieces: list[list[Floats]] = [[] for _ in self.sweeps]
        for _, index, rest in self._rests(rows):
            pieces[index].append(checked(self.finisher.finish(rest[:, None] + self._cells(index))))
        return [own[0] if len(own) == 1 else np.concatenate(own) for own in pieces]

    def _additive_sums(self, rows: Table, weights: Floats, advance: Advance) -> list[Floats]:
        """The model is linear in the rows too, so their weighted sum stands for them all."""
        core, offsets, weight = self.structure.core, self.finisher.offsets(rows), float(weights.sum())
        summed = np.zeros((1, len(core.slopes)))
        for part, matrix in encoded_parts(self.structure, rows, self._is_sparse):
            summed += matrix.T @ weights[part]
            advance(part.stop - part.start)
        level = weight * core.intercept + (0.0 if offsets is None else weights @ offsets)
        whole = summed @ core.slopes
        return [
            finish_sums(self.finisher, self._without(summed, whole, own) + level + weight * self._cells(index), weight)
            for index, own in enumerate(self._columns)
        ]

    def _rests(self, rows: Table) -> Iterator[tuple[slice, int, Floats]]:
        """For each part of the rows and each sweep, the additive values without the swept features' terms."""
        core, offsets = self.structure.core, self.finisher.offsets(rows)
        for part, matrix in encoded_parts(self.structure, rows, self._is_sparse):
            whole = matrix @ core.slopes
            level = core.intercept if offsets is None else core.intercept + offsets[part, None]
            for index, columns in enumerate(self._columns):
                yield part, index, self._without(matrix, whole, columns) + level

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

    def _cells(self, index: int) -> Floats:
        """The swept features' terms in each cell, of shape (cells, outputs)."""
        sweep = self.sweeps[index]
        return np.asarray(sum(self._terms[axis][at] for axis, at in zip(sweep.axes, sweep.positions, strict=True)))
