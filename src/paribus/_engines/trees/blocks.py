"""Running one pass over a matrix, block by block, on threads."""

import threading
from collections.abc import Iterator

import numpy as np

from paribus._engines.compiler import in_threads
from paribus._engines.protocol import Advance
from paribus._engines.trees import fixed_point
from paribus._engines.trees.bitsets import fill_bitsets
from paribus._engines.trees.descent import descend
from paribus._engines.trees.leaves import integrate
from paribus._engines.trees.methods import Method, make_room
from paribus._engines.trees.passes import Pass
from paribus._engines.trees.prepared import NO_SPLITS, Prepared
from paribus._engines.trees.records import Steps
from paribus._threads import threads
from paribus._types import Array, Floats, Ints

_SHARED_CYCLES = 3e6  # less work than this is over before another thread has started
_SLAB = 2**15  # so many values at a time stay in the cache on their way through the link


class Runner:
    """Holds each thread's scratch space, for as long as one call lasts."""

    def __init__(self, forest: Prepared, one_pass: Pass, method: Method) -> None:
        self.forest, self.one_pass, self.method = forest, one_pass, method
        self.grid = one_pass.grid
        self._local = threading.local()

    def blocks(self, n_rows: int) -> list[slice]:
        """Blocks of even size, in whole words for bitsets."""
        count, unit = -(-n_rows // self.method.block_rows), 64 if self.method.uses_bitsets else 1
        size = -(-n_rows // (count * unit)) * unit
        return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]

    def sums(self, matrix: Array, weights: Floats | None, advance: Advance) -> Floats:
        """The weighted sums of the rows' leaves, of shape (wanted cells, outputs)."""
        forest, shape = self.forest, (self.forest.n_outputs, self.one_pass.n_cells)
        scale = 1.0 if weights is None else fixed_point.scale_for(weights.sum())
        whole = None if weights is None else np.rint(weights * scale).astype(np.int64)

        def work(task: tuple[slice, tuple[int, int]]) -> Ints:
            block, trees = task
            steps = Steps(np.zeros((*shape, 2), np.int64), False)
            self._descend(matrix[block], None if whole is None else whole[block], steps, [trees])
            return steps.cells

        tasks, limbs = self._tasks(len(matrix)), np.zeros((*shape, 4), np.int64)
        for halves in in_threads(work, tasks):
            limbs += fixed_point.limbs_of(halves)
            advance(len(matrix) / len(tasks))
        fixed_point.carry(limbs)
        for output in limbs:
            integrate(self.grid, output)
        wanted = limbs[:, self.one_pass.cells]
        fixed_point.carry(wanted)
        return fixed_point.as_floats(wanted).T / forest.nodes.scale / scale / forest.forest.divisor

    def row_values(self, block: Array) -> Iterator[tuple[slice, Floats]]:
        """Slices of the wanted cells, each with the sums of each row's leaves, of shape (cells, rows, outputs)."""
        forest, cells = self.forest, self.one_pass.cells
        steps = Steps(np.zeros((forest.n_outputs, self.one_pass.n_cells, len(block)), np.int64), True)
        self._descend(block, None, steps, [(0, forest.n_trees)])
        for output in steps.cells:
            integrate(self.grid, output)
        size, divisors = max(_SLAB // (len(block) * forest.n_outputs), 1), forest.nodes.scale * forest.forest.divisor
        for start in range(0, len(cells), size):
            slab = slice(start, start + size)
            yield slab, steps.cells.take(cells[slab], axis=1).transpose(1, 2, 0) / divisors

    def _tasks(self, n_rows: int) -> list[tuple[slice, tuple[int, int]]]:
        """Blocks with ranges of trees: short ones, and enough of them to share out evenly."""
        blocks, n_trees = self.blocks(n_rows), self.forest.n_trees
        n_ranges = -(-n_trees // self.method.trees_at_once(n_trees, self.method.block_rows))
        if n_rows * self.method.cycles_a_row > _SHARED_CYCLES and len(blocks) * n_ranges < 4 * threads():
            n_ranges = -(-n_ranges // threads()) * threads()
        ends = sorted({n_trees * i // n_ranges for i in range(n_ranges + 1)})
        return [(block, (ends[i], ends[i + 1])) for block in blocks for i in range(len(ends) - 1)]

    def _descend(self, block: Array, weights: Ints | None, steps: Steps, ranges: list[tuple[int, int]]) -> None:
        if not hasattr(self._local, "room"):
            self._local.room = make_room(self.forest, self.one_pass, self.method, weights is not None)
        (sets, path), rows, splits = self._local.room, self.forest.rows(block, weights), NO_SPLITS
        if self.method.uses_bitsets:
            sets, splits = sets._replace(n_words=-(-len(block) // 64)), self.forest.splits
            fill_bitsets(splits, rows, sets, np.empty(64, np.uint64))
        for trees in ranges:
            descend(self.forest.nodes, splits, self.grid, rows, sets, path, steps, trees)
