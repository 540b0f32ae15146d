"""Running one pass over a matrix, block by block, on threads."""

import threading
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from paribus._engines.protocol import Advance
from paribus._engines.trees import fixed_point
from paribus._engines.trees.bitsets import fill_bitsets, fill_byte_weights, run_program
from paribus._engines.trees.block_plans import BlockPlan, most_groups, room_for_bitsets, room_for_path
from paribus._engines.trees.descent import descend
from paribus._engines.trees.exponential import sum_through_link
from paribus._engines.trees.leaves import integrate
from paribus._engines.trees.passes import Pass
from paribus._engines.trees.prepared import PreparedForest
from paribus._engines.trees.records import Bitsets, CellDifferences, Program
from paribus._threads import in_threads, threads
from paribus._types import Array, Floats, Ints

_SHARED_CYCLES = 3e6  # less work than this is over before another thread has started
_MOST_DIVISIONS = 2**23  # in one program, were every node to have the most groups
_SLAB = 2**15  # so many values at a time stay in the cache on their way through the link
_FEWEST_SORTED = 512

Trees = tuple[int, int]  # the first, and the one after the last
Blocks = Sequence[slice | Ints]
_KEY_BITS, _COLUMN_BITS = 12, 4


class PassRunner:
    """Runs one pass over the rows of one matrix."""

    def __init__(self, forest: PreparedForest, one_pass: Pass, plan: BlockPlan, matrix: Array) -> None:
        self.forest, self.one_pass, self.plan, self.matrix = forest, one_pass, plan, matrix
        self.grid = one_pass.grid

    def slices(self) -> list[slice]:
        """Blocks of the rows in their own order."""
        n_rows, size = len(self.matrix), self.plan.block_rows
        if not self.plan.uses_bitsets:
            size = -(-n_rows // -(-n_rows // size))  # even
        return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]

    def blocks(self) -> list[Ints]:
        """Blocks of rows that are alike."""
        n_rows = len(self.matrix)
        order = np.arange(n_rows) if n_rows < _FEWEST_SORTED else alike_together(self.forest, self.matrix)
        return [order[block] for block in self.slices()]

    def sums(self, weights: Floats | None, advance: Advance) -> Floats:
        """The weighted sums of the rows' leaves, of shape (wanted cells, outputs)."""
        scale = 1.0 if weights is None else fixed_point.scale_for(weights.sum())
        whole = None if weights is None else np.rint(weights * scale).astype(np.int64)
        limbs = np.zeros((self.forest.n_outputs, self.one_pass.n_cells, 4), np.int64)
        for steps in (self._by_bitsets if self.plan.uses_bitsets else self._by_lists)(whole, advance):
            limbs += fixed_point.limbs_of(steps.cells)
        fixed_point.carry(limbs)
        for output in limbs:
            integrate(self.grid, output)
        wanted = limbs[:, self.one_pass.cells]
        fixed_point.carry(wanted)
        return fixed_point.as_floats(wanted).T / self.forest.nodes.scale / scale / self.forest.forest.divisor

    def row_values(self, block: slice | Ints) -> Iterator[tuple[slice, Floats]]:
        """Slices of the wanted cells, each with the sums of each row's leaves, of shape (cells, rows, outputs)."""
        forest, cells = self.forest, self.one_pass.cells
        tables = self._tables(block)
        size = max(_SLAB // tables[:, 0].size, 1)
        divisors = forest.nodes.scale * forest.forest.divisor
        for start in range(0, len(cells), size):
            slab = slice(start, start + size)
            yield slab, tables.take(cells[slab], axis=1).transpose(1, 2, 0) / divisors

    def link_sums(self, block: Ints, starts: Floats, weights: Floats, is_logit: bool) -> Floats:
        """Weighted sums of the exponential or sigmoid of each row's leaves plus its start, for each output.

        `starts` has the shape (outputs, rows), and the result (wanted cells, outputs).
        """
        cells, divisors = self.one_pass.cells, self.forest.nodes.scale * self.forest.forest.divisor
        sums = np.empty((len(divisors), len(cells)))
        for table, divisor, start, own in zip(self._tables(block), divisors, starts, sums, strict=True):
            sum_through_link(table, cells, 1 / divisor, start, weights, is_logit, own)
        return sums.T

    def _tables(self, block: slice | Ints) -> Ints:
        """The sums of each row's leaves as whole numbers, of shape (outputs, cells, rows)."""
        steps = self._walk(block, None, (0, self.forest.n_trees), by_row=True)
        for output in steps.cells:
            integrate(self.grid, output)
        return steps.cells

    def _by_lists(self, weights: Ints | None, advance: Advance) -> Iterator[CellDifferences]:
        """Each task is a block with a range of trees. They are short, and enough of them to share out evenly."""
        n_rows, blocks, n_trees = len(self.matrix), self.blocks(), self.forest.n_trees
        n_ranges = self.plan.n_tasks_a_block
        if n_rows * self.plan.cycles_a_row > _SHARED_CYCLES and len(blocks) * n_ranges < 4 * threads():
            n_ranges = -(-n_ranges // threads()) * threads()
        ends = sorted({n_trees * i // n_ranges for i in range(n_ranges + 1)})
        tasks = [(block, trees) for block in blocks for trees in pairwise(ends)]

        def work(task: tuple[Ints, Trees]) -> CellDifferences:
            block, trees = task
            return self._walk(block, weights, trees, by_row=False)

        for steps in in_threads(work, tasks):
            advance(n_rows / len(tasks))
            yield steps

    def _walk(self, block: slice | Ints, weights: Ints | None, trees: Trees, by_row: bool) -> CellDifferences:
        rows = self.forest.rows(self.matrix, block, weights)
        n_rows = rows.values.shape[1]
        path, steps = room_for_path(self.forest, self.one_pass, n_rows), self._no_steps(n_rows if by_row else None)
        descend(self.forest.nodes, self.grid, rows, path, _program(0), steps, trees, n_rows)
        return steps

    def _by_bitsets(self, weights: Ints | None, advance: Advance) -> Iterator[CellDifferences]:
        """For each range of trees: write the program, run it on every block, and read its counts."""
        # Counting bits is so cheap that ordering the rows would cost more than it saves. Adding weights isn't.
        blocks: Blocks = self.slices() if weights is None else self.blocks()
        forest, ranges = self.forest, self._program_ranges()
        path, no_rows = room_for_path(forest, self.one_pass, 0), forest.rows(self.matrix, slice(0))
        size = len(self.matrix) if weights is None else int(weights.sum())
        for trees, most_divisions in ranges:
            program, steps = _program(most_divisions), self._no_steps(None)
            length = descend(forest.nodes, self.grid, no_rows, path, program, steps, trees, 0)
            counts = self._count(program.divisions[:length], blocks, weights, lambda done: advance(done / len(ranges)))
            descend(forest.nodes, self.grid, no_rows, path, program._replace(counts=counts), steps, trees, size)
            yield steps

    def _program_ranges(self) -> list[tuple[Trees, int]]:
        """Ranges of trees, each with a bound on its number of divisions."""
        forest = self.forest.forest
        before = np.append(forest.roots, len(forest.column)) * np.int64(most_groups(self.forest.depth, self.one_pass))
        ends = [*np.unique(before[:-1] // _MOST_DIVISIONS, return_index=True)[1].tolist(), len(forest.roots)]
        return [((start, stop), int(before[stop] - before[start])) for start, stop in pairwise(ends)]

    def _count(self, divisions: Array, blocks: Blocks, weights: Ints | None, advance: Advance) -> Ints:
        forest, splits = self.forest, self.forest.splits
        rooms: dict[int, tuple[Bitsets, Program]] = {}  # by thread

        def work(block: slice | Ints) -> int:
            if threading.get_ident() not in rooms:
                sets = room_for_bitsets(forest, self.one_pass, self.plan.block_rows, weights is not None)
                rooms[threading.get_ident()] = sets, Program(divisions, np.zeros(len(divisions), np.int64))
            sets, program = rooms[threading.get_ident()]
            rows = forest.rows(self.matrix, block, weights)
            fill_bitsets(splits, rows, sets)
            if weights is not None:
                fill_byte_weights(rows.weights, sets.byte_weights)
            n_rows = rows.values.shape[1]
            run_program(
                forest.nodes, splits, rows, sets, program, n_rows if weights is None else int(rows.weights.sum())
            )
            return int(n_rows)

        for done in in_threads(work, blocks):
            advance(done)
        counts: Ints = np.sum([program.counts for _, program in rooms.values()], axis=0)
        return counts

    def _no_steps(self, n_rows: int | None) -> CellDifferences:
        """Empty tables, with a lane for each of `n_rows` rows; without `n_rows`, two lanes for a 128-bit sum."""
        shape = (self.forest.n_outputs, self.one_pass.n_cells, n_rows or 2)
        return CellDifferences(np.zeros(shape, np.int64), n_rows is not None)


def _program(length: int) -> Program:
    return Program(np.empty((length, 4), np.int32), np.zeros(length, np.int64))


def alike_together(prepared: PreparedForest, matrix: Array) -> Ints:
    """An order of the rows in which neighbours take similar paths, so that most of a block's groups are empty.

    It is a Z-order curve through the columns that are split on most. Any order gives the same sums.
    """
    forest = prepared.forest
    nodes = prepared.top_nodes[~forest.has_levels[prepared.top_nodes]]
    key = np.zeros(len(matrix), np.uint16)
    for column, bits in _share_bits(np.bincount(forest.column[nodes], minlength=1)).items():
        thresholds, n_bins = np.sort(forest.threshold[nodes[forest.column[nodes] == column]]), 2 ** len(bits)
        values, bins = np.array(matrix[:, column], np.float64), np.zeros(len(matrix), np.uint8)
        for edge in thresholds[len(thresholds) * np.arange(1, n_bins) // n_bins]:
            bins += values > edge
        for i, bit in enumerate(reversed(bits)):
            key |= (bins >> i & 1).astype(np.uint16) << bit
    return np.argsort(key, kind="stable")


def _share_bits(n_splits: Ints) -> dict[int, list[int]]:
    """Each column's bits of the key, highest first. Each bit goes to the column with the most splits left in a bin."""
    claims, bits = n_splits.astype(float), dict[int, list[int]]()
    for bit in reversed(range(_KEY_BITS)):
        if claims[column := int(claims.argmax())]:
            bits.setdefault(column, []).append(bit)
            claims[column] *= 0.5 * (len(bits[column]) < _COLUMN_BITS)
    return bits
