"""Planning a pass: whether rows are held as bitsets or lists, how many make a block, and its scratch arrays."""

import math
from dataclasses import dataclass

import numpy as np

from paribus._engines.trees.passes import Pass
from paribus._engines.trees.prepared import PreparedForest
from paribus._engines.trees.records import BYTE_ROOM, NONE, Bitsets, Path
from paribus._types import Array

# Rough costs in processor cycles. Only their ratios matter, except to the length of a task.
_WORD_CYCLES, _WEIGHTED_WORD_CYCLES = 0.9, 4.0  # to split one word of a group
_TABLE_CYCLES = 1.5  # to make one word of a split's bitset
_DIVISION_CYCLES = 15.0  # to start on one division of a block
_SEARCH_CYCLES = 15.0  # to find one value among its column's thresholds
_MEMBER_CYCLES = 3.0  # to split one member of a list
_GROUP_CYCLES = 60.0  # to take one group past one node, whatever its size
_TASK_CYCLES = 3e8
_DISTINCT = 0.6  # the features above a typical node, as a share of a leaf's depth

_WORDS, _WEIGHTED_WORDS, _FEWEST_WORDS = 128, 64, 4  # in a block; the kernels take at most 248, or 64 with weights
_ROWS_BY_ROW = 1024  # in a block, unless the trees are large
_MOST_LISTED_ROWS = 2**15
_ROOM = 2**21  # the most 8-byte numbers in any of a thread's arrays


@dataclass(frozen=True)
class BlockPlan:
    """How a pass holds its rows, and the estimated cost."""

    uses_bitsets: bool
    block_rows: int
    cycles_a_row: float

    @property
    def n_tasks_a_block(self) -> int:
        """Into how many tasks a block is cut, so that Ctrl-C never waits long for a kernel."""
        return int(self.cycles_a_row * self.block_rows / _TASK_CYCLES) + 1


def plan_for_sums(forest: PreparedForest, one_pass: Pass, n_rows: int, is_weighted: bool) -> BlockPlan:
    lists = _lists(forest, one_pass, min(n_rows, _MOST_LISTED_ROWS))
    bitsets = _bitsets(forest, one_pass, n_rows, is_weighted, to_beat=lists.cycles_a_row)
    return lists if bitsets is None else bitsets


def plan_by_row(forest: PreparedForest, one_pass: Pass, n_rows: int) -> BlockPlan:
    """Small blocks keep the rows' steps in the cache; large ones keep the lists of large trees from running empty."""
    wanted = max(_ROWS_BY_ROW, min(forest.n_inner // forest.n_trees, n_rows // 4))
    plan = _lists(forest, one_pass, min(n_rows, wanted, _ROOM // (one_pass.n_cells * forest.n_outputs)))
    return _lists(forest, one_pass, plan.block_rows // plan.n_tasks_a_block)


def _lists(forest: PreparedForest, one_pass: Pass, block_rows: int) -> BlockPlan:
    block_rows = max(min(block_rows, 2 * _ROOM // _n_listed(forest)), 1)
    groups = most_groups(forest.mean_depth * _DISTINCT, one_pass)
    members = forest.n_trees * forest.mean_depth * groups
    visits = min(members, forest.n_inner * groups / block_rows)
    return BlockPlan(False, block_rows, members * _MEMBER_CYCLES + visits * _GROUP_CYCLES)


def _bitsets(
    forest: PreparedForest, one_pass: Pass, n_rows: int, is_weighted: bool, to_beat: float
) -> BlockPlan | None:
    visits = forest.n_inner * most_groups(forest.mean_depth * _DISTINCT, one_pass)
    cycles = visits / 64 * (_WEIGHTED_WORD_CYCLES if is_weighted else _WORD_CYCLES) + len(forest.used) * _SEARCH_CYCLES
    cycles += 2 * visits * _GROUP_CYCLES / n_rows  # the descents that write and read the program
    if cycles >= to_beat:  # no need to sort a huge forest's thresholds
        return None
    n_bitsets = len(forest.splits.edges)
    room = _ROOM // max(n_bitsets, _n_registers(forest, one_pass))
    n_words = min(_WEIGHTED_WORDS if is_weighted else _WORDS, room)
    if n_words < _FEWEST_WORDS:
        return None
    cycles += n_bitsets / 64 * _TABLE_CYCLES + visits * _DIVISION_CYCLES / (64 * n_words)
    return BlockPlan(True, min(64 * n_words, n_rows), cycles) if cycles < to_beat else None


def most_groups(depth: float, one_pass: Pass) -> int:
    """The most groups of rows that a node of this depth can have, plus one."""
    features = min(math.ceil(depth), len(one_pass.axes))
    return 2 + features + min(features * (features - 1) // 2, len(one_pass.pairs))


def _n_registers(forest: PreparedForest, one_pass: Pass) -> int:
    return 4 * (forest.depth + 1) * most_groups(forest.depth, one_pass)


def _n_listed(forest: PreparedForest) -> int:
    """How often a row may be listed on a path: once, and again for the joined groups of each node's children."""
    return 2 * forest.depth + 1


def room_for_bitsets(forest: PreparedForest, one_pass: Pass, block_rows: int, is_weighted: bool) -> Bitsets:
    n_words, n_registers = -(-block_rows // 64), _n_registers(forest, one_pass)
    return Bitsets(
        table=_lines(len(forest.splits.edges), n_words),
        registers=_lines(n_registers, n_words),
        sizes=np.empty(n_registers, np.int64),
        byte_weights=np.empty(8 * BYTE_ROOM * n_words if is_weighted else 0, np.int64),
        has_missing=np.empty(len(forest.used), bool),
        found=np.empty(64, np.uint32),
    )


def _lines(count: int, n_words: int) -> Array:
    """Bitsets that each start a cache line, an odd number of lines apart so that they spread over the cache."""
    stride = 8 * (-(-n_words // 8) | 1)
    words = np.empty(count * stride + 8, np.uint64)
    return words[-words.ctypes.data // 8 % 8 :][: count * stride].reshape(count, stride)


def room_for_path(forest: PreparedForest, one_pass: Pass, listed_rows: int) -> Path:
    n_slots, n_groups = 2 * (forest.depth + 1), 2 * most_groups(forest.depth, one_pass)
    return Path(
        groups=np.empty((n_slots, n_groups, 4), np.int64),
        n_groups=np.empty(n_slots, np.int64),
        runs=np.empty((n_slots, int(one_pass.grid.size.max()) // 2 + 1, 2), np.int64),
        n_runs=np.empty(n_slots, np.int64),
        slot_of=np.full(len(one_pass.axes), NONE),
        carried=np.zeros(len(one_pass.axes) + 1, np.int64),
        features=np.empty(len(one_pass.axes), np.int64),
        trail=np.empty((forest.depth + 1, 4), np.int64),
        members=np.empty(_n_listed(forest) * listed_rows, np.uint32),
    )
