"""Exact partial dependence of symmetric trees with counters, each of which may read several features."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from paribus._data.axis import Sweep
from paribus._data.table import Table
from paribus._engines.counters.kernel import NONE, Cells, Room, Rows, TreeArrays, add_steps
from paribus._engines.encoded import checked, columns_of, encode_axes, encoded_parts, finish_sums
from paribus._engines.protocol import Advance, Finisher, unwatched
from paribus._engines.trees.fixed_point import scale_for
from paribus._models.counted_trees import CountedTrees
from paribus._models.structure import Structure
from paribus._threads import in_threads
from paribus._types import Array, Floats, Ints

Result = TypeVar("Result")

_BLOCK_ROWS = 2**15  # their combinations are numbered in 16 bits
_ROOM = 2**22  # the most 8-byte numbers in one of a thread's arrays


class CounterEngine:
    name, is_quick = "trees", True

    def __init__(
        self, finisher: Finisher, structure: Structure[CountedTrees], sweeps: Sequence[Sweep], probe: Table
    ) -> None:
        self.finisher, self.structure, self.sweeps = finisher, structure, sweeps
        core = structure.core
        self._trees, self._grids = _laid_out(core), encode_axes(structure, probe, sweeps)
        # Whole numbers add up exactly, so that a flat stretch is exactly flat.
        self._scales = scale_for(2 * np.sum([np.abs(own).max(axis=0) for own in core.leaves], axis=0))
        self._leaves = np.ascontiguousarray(np.rint(np.concatenate(core.leaves) * self._scales).T, np.int64)
        widest = max(
            [len(core.trees) // 4, 2 * len(core.projections), *(s.n_cells * structure.n_outputs for s in sweeps)]
        )
        self._block_rows = int(np.clip(_ROOM // widest, 1, _BLOCK_ROWS))

    def sums(self, rows: Table, weights: Floats | None, advance: Advance = unwatched) -> list[Floats]:
        weights = np.ones(len(rows)) if weights is None else weights
        offsets, totals = self.finisher.offsets(rows), [np.zeros(())] * len(self.sweeps)

        def summed(block: slice, steps: Ints) -> Floats:
            if self.finisher.is_additive:
                return np.asarray(np.einsum("ocr,r->co", steps, weights[block]).cumsum(axis=0) / self._scales)
            return np.asarray((self._finished(steps, offsets, block) * weights[block, None]).sum(axis=1))

        for block, found in self._blocks(rows, summed):
            totals = [total + own for total, own in zip(totals, found, strict=True)]
            advance(block.stop - block.start)
        if not self.finisher.is_additive:
            return [checked(total) for total in totals]
        weight = float(weights.sum())
        level = weight * self.structure.core.intercept + (0.0 if offsets is None else weights @ offsets)
        return [finish_sums(self.finisher, total + level, weight) for total in totals]

    def row_values(self, rows: Table) -> list[Floats]:
        offsets = self.finisher.offsets(rows)
        blocks = self._blocks(rows, lambda block, steps: checked(self._finished(steps, offsets, block)))
        return [np.concatenate(own, axis=1).swapaxes(0, 1) for own in zip(*(own for _, own in blocks), strict=True)]

    def _finished(self, steps: Ints, offsets: Floats | None, block: slice) -> Floats:
        """The rows' predictions, of shape (cells, rows, outputs)."""
        for before, cell in pairwise(steps.swapaxes(0, 1)):
            cell += before
        values = steps.transpose(1, 2, 0) / self._scales
        values += self.structure.core.intercept + (0.0 if offsets is None else offsets[block, None])
        with np.errstate(all="ignore"):  # a value that isn't finite is reported later
            return self.finisher.finish(values)

    def _blocks(self, rows: Table, use: Callable[[slice, Ints], Result]) -> Iterator[tuple[slice, list[Result]]]:
        """`use` is handed each sweep's steps from cell to cell, of shape (outputs, cells, rows)."""

        def work(task: tuple[slice, Array]) -> tuple[slice, list[Result]]:
            block, matrix = task
            return block, [use(block, steps) for steps in self._steps(matrix)]

        for part, matrix in encoded_parts(self.structure, rows):
            ends = np.linspace(0, len(matrix), -(-len(matrix) // self._block_rows) + 1).astype(int).tolist()
            yield from in_threads(
                work, [(slice(part.start + a, part.start + b), matrix[a:b]) for a, b in pairwise(ends)]
            )

    def _steps(self, matrix: Array) -> Iterator[Ints]:
        rows, n_rows = _rows(self.structure.core, np.ascontiguousarray(matrix.T, np.float64)), len(matrix)
        own = np.zeros((len(self._leaves), n_rows), np.int64)
        for start, leaf in zip(self._trees.leaves_at[:-1], rows.leaf, strict=True):
            own += self._leaves[:, start:].take(leaf, axis=1) if len(own) > 1 else self._leaves[0, start:].take(leaf)
        depth = int(np.diff(self._trees.splits_at).max())
        room = Room(np.empty(depth, np.int64), np.empty((depth, n_rows), np.uint16), rows.leaf[0].copy(), own[0].copy())
        for sweep in self.sweeps:
            cells, steps = self._cells(sweep), np.zeros((len(own), sweep.n_cells, n_rows), np.int64)
            steps[:, 0] = own
            for leaves, output in zip(self._leaves, steps, strict=True):
                add_steps(self._trees, leaves, cells, rows, room, output)
            yield steps

    def _cells(self, sweep: Sweep) -> Cells:
        grid = np.hstack([self._grids[axis][at] for axis, at in zip(sweep.axes, sweep.positions, strict=True)])
        swept = dict(zip(columns_of(self.structure, sweep.names).tolist(), grid.T, strict=True))
        elements = self.structure.core.elements
        is_swept = np.array([one.column in swept for one in elements])
        values = np.zeros((len(elements), sweep.n_cells), np.uint64)
        for i in np.flatnonzero(is_swept):
            values[i] = elements[i].of(swept[elements[i].column])
        return Cells(is_swept, values)


def _rows(core: CountedTrees, columns: Floats) -> Rows:
    n_rows = columns.shape[1]
    facts = [one.of(columns[one.column]) for one in core.elements]
    combination, places, values = np.empty((len(core.projections), n_rows), np.uint16), [], []
    for own, projection in zip(combination, core.projections, strict=True):
        codes, found = projection.combinations(facts)
        own[:], examples = codes, np.empty(len(found), np.int64)
        examples[codes] = np.arange(n_rows)
        places.append(found)
        values.append(np.column_stack([facts[i][examples] for i in projection.elements]).ravel())
    leaf = np.zeros((len(core.trees), n_rows), np.uint16)
    for own, splits in zip(leaf, core.trees, strict=True):
        for source, answers in reversed(splits):
            own += own
            own += facts[source] if answers is None else answers[places[source]].take(combination[source])
    return Rows(leaf, combination, *_end_to_end(values, np.uint64))


def _laid_out(core: CountedTrees) -> TreeArrays:
    splits = [split for tree in core.trees for split in tree]
    elements = [[one.source] if one.goes_right is None else core.projections[one.source].elements for one in splits]
    n_bits = [len(one.keys).bit_length() + 1 for one in core.projections]
    firsts = [
        (one.keys >> np.uint64(64 - bits)).searchsorted(np.arange(2**bits + 1, dtype=np.uint64))
        for one, bits in zip(core.projections, n_bits, strict=True)
    ]
    return TreeArrays(
        _starts(core.trees),
        np.array([NONE if one.goes_right is None else one.source for one in splits], np.int64),
        *_end_to_end(elements, np.int64),
        *_end_to_end([() if one.goes_right is None else one.goes_right for one in splits], bool),
        *_end_to_end([one.keys for one in core.projections], np.uint64),
        *_end_to_end(firsts, np.int64),
        64 - np.array(n_bits, np.uint64),
        _starts(core.leaves),
    )


def _starts(members: Sequence[Any]) -> Ints:
    return np.cumsum([0, *map(len, members)], dtype=np.int64)


def _end_to_end(members: Sequence[Any], dtype: Any) -> tuple[Ints, Array]:
    return _starts(members), np.concatenate([np.asarray(one).astype(dtype) for one in members])
