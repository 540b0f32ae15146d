"""Exact partial dependence of a tree model in NumPy alone, so that a small job never waits for the compiler.

The splits on a sweep's features cut each tree into regions. A row takes both sides of those splits, and so reaches
one leaf in each of some regions; a cell of the sweep gets the leaves of the regions that it lies in.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from paribus._data.axis import Sweep
from paribus._data.table import Table
from paribus._engines.encoded import checked, columns_of, encode_axes, encoded_parts
from paribus._engines.protocol import Advance, Finisher, unwatched
from paribus._engines.trees.fixed_point import leaf_scales
from paribus._models.forest import Forest
from paribus._models.structure import Structure, as_dense
from paribus._types import Array, Bools, Floats, Ints

_MOST_WORK = 5e8  # in additions: about half a second
_WORK_A_STEP = 50  # of a row down a tree
_MOST_AT_ONCE = 2**18  # rows times trees, or times cells


def is_small(forest: Forest, sweeps: Sequence[Sweep], n_rows: int) -> bool:
    """Whether this engine suits the job. Only sizes decide, so that a call always takes the same path."""
    n_nodes, n_trees, n_cells = len(forest.column), len(forest.roots), sum(sweep.n_cells for sweep in sweeps)
    steps = len(sweeps) * (n_rows * n_trees * np.log2(n_nodes / n_trees + 1) + n_nodes / 2)
    return bool(
        _WORK_A_STEP * steps + n_cells * (n_rows * (n_trees * forest.value.shape[1] + 10) + n_nodes) <= _MOST_WORK
    )


class _Regions(NamedTuple):
    is_free: Bools  # by node: whether it splits on one of the sweep's features
    of_node: Ints
    has_cell: Bools  # (regions, cells)


class UncompiledTreeEngine:
    name, is_quick = "trees", True

    def __init__(self, finisher: Finisher, structure: Structure[Forest], sweeps: Sequence[Sweep], probe: Table) -> None:
        self.finisher, self.structure, self.sweeps = finisher, structure, sweeps
        self._forest = forest = structure.core
        # Whole numbers add up exactly, as in the kernels.
        self._scales = leaf_scales(forest)
        first = np.repeat(forest.first_output, np.diff(forest.roots, append=len(forest.column)))
        self._outputs = first[:, None] + np.arange(forest.value.shape[1])
        self._leaves = np.rint(forest.value * self._scales[self._outputs]).astype(np.int64)
        grids, self._regions = encode_axes(structure, probe, sweeps), []
        for sweep in sweeps:
            cells = np.hstack([grids[axis][at] for axis, at in zip(sweep.axes, sweep.positions, strict=True)])
            self._regions.append(_regions(forest, columns_of(structure, sweep.names), cells))

    def sums(self, rows: Table, weights: Floats | None, advance: Advance = unwatched) -> list[Floats]:
        weights, totals = np.ones(len(rows)) if weights is None else weights, [np.zeros(1)] * len(self.sweeps)
        for i, part, values in self._values(rows):
            totals[i] = totals[i] + (values * weights[part, None, None]).sum(axis=0)
            advance(len(values) / len(self.sweeps))
        return [checked(total) for total in totals]

    def row_values(self, rows: Table) -> list[Floats]:
        parts: list[list[Floats]] = [[] for _ in self.sweeps]
        for i, _, values in self._values(rows):
            parts[i].append(checked(values))
        return [np.concatenate(own) for own in parts]

    def _values(self, rows: Table) -> Iterator[tuple[int, slice, Floats]]:
        """A sweep's number, some rows, and their predictions, of shape (rows, cells, outputs)."""
        forest, offsets = self._forest, self.finisher.offsets(rows)
        for part, matrix in encoded_parts(self.structure, rows):
            for i, regions in enumerate(self._regions):
                size = max(_MOST_AT_ONCE // max(len(forest.roots), self.sweeps[i].n_cells), 1)
                for start in range(0, matrix.shape[0], size):
                    values = self._additive(regions, as_dense(matrix[start : start + size]))
                    own = slice(part.start + start, part.start + start + len(values))
                    values += forest.intercept + (0.0 if offsets is None else offsets[own, None, None])
                    yield i, own, self.finisher.finish(values)

    def _additive(self, regions: _Regions, matrix: Floats) -> Floats:
        n_outputs = len(self._scales)
        rows, leaves = _reached(self._forest, regions.is_free, matrix)
        places = (rows[:, None] * n_outputs + self._outputs[leaves]).ravel()
        by_region = sparse.coo_array(
            (self._leaves[leaves].ravel(), (places, regions.of_node[leaves].repeat(self._leaves.shape[1]))),
            shape=(len(matrix) * n_outputs, len(regions.has_cell)),
        )
        sums = (by_region.tocsr() @ regions.has_cell.astype(np.int64)).reshape(len(matrix), n_outputs, -1)
        return np.ascontiguousarray(sums.transpose(0, 2, 1) / self._scales / self._forest.divisor)


def _regions(forest: Forest, columns: Ints, cells: Floats) -> _Regions:
    """`cells` has each cell's values in the matrix `columns`."""
    is_free = np.isin(forest.column, columns)
    place = np.zeros(columns.max(initial=0) + 1, np.int64)
    place[columns] = np.arange(len(columns))
    of_node, has_cell = np.zeros(len(is_free), np.int64), np.ones((1 + 2 * is_free.sum(), len(cells)), bool)
    nodes, count = forest.roots, 1
    while len(nodes := nodes[forest.column[nodes] >= 0]):
        of_node[forest.left[nodes]] = of_node[forest.right[nodes]] = of_node[nodes]
        free = nodes[is_free[nodes]]
        goes_left = forest.goes_left(free[:, None], cells.T[place[forest.column[free]]])
        for children, goes in ((forest.left[free], goes_left), (forest.right[free], ~goes_left)):
            of_node[children] = np.arange(count, count := count + len(free))
            has_cell[of_node[children]] = has_cell[of_node[free]] & goes
        nodes = np.concatenate([forest.left[nodes], forest.right[nodes]])
    return _Regions(is_free, of_node, has_cell)


def _reached(forest: Forest, is_free: Bools, matrix: Floats) -> tuple[Ints, Ints]:
    """Each pair of a row and a leaf that it reaches, if it takes both sides of splits on swept features."""
    rows, nodes = np.arange(len(matrix)).repeat(len(forest.roots)), np.tile(forest.roots, len(matrix))
    ends: list[tuple[Ints, Array]] = []
    while len(nodes):
        is_leaf = forest.column[nodes] < 0
        ends.append((rows[is_leaf], nodes[is_leaf]))
        rows, nodes = rows[~is_leaf], nodes[~is_leaf]
        both = is_free[nodes]
        goes_left = both | forest.goes_left(nodes, matrix[rows, forest.column[nodes]])
        children = np.where(goes_left, forest.left[nodes], forest.right[nodes])
        rows, nodes = np.concatenate([rows, rows[both]]), np.concatenate([children, forest.right[nodes[both]]])
    return np.concatenate([rows for rows, _ in ends]), np.concatenate([leaves for _, leaves in ends])
