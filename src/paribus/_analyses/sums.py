"""Sums over a block of rows, by group and cell. They merge by addition."""

from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np

from paribus._data.axis import Axis, Sweep
from paribus._data.block import Block
from paribus._data.column import Column
from paribus._engines.protocol import Advance, Engine
from paribus._threads import ROWS_WORTH_THREADS, in_threads
from paribus._types import Array, Floats, Ints


def group_sums(engines: Sequence[Engine], n_groups: int, block: Block, advance: Advance) -> list[Floats]:
    """For each engine and sweep, sums of shape (groups, cells, outputs)."""
    totals: list[Floats] = []
    for group, rows in block.by_group():
        sums = [one for engine in engines for one in engine.sums(rows.table, rows.weights, advance)]
        totals = totals or [np.zeros((n_groups, *one.shape)) for one in sums]
        for total, one in zip(totals, sums, strict=True):
            total[group] = one
    return totals


def cell_weights(sweeps: Sequence[Sweep], n_groups: int, block: Block) -> list[Floats]:
    """For each sweep, the weight of the rows nearest each cell, of shape (groups, cells)."""
    in_pairs = {axis for sweep in sweeps if len(sweep.axes) > 1 for axis in sweep.axes}
    located: dict[Axis, Array] = {
        axis: axis.locate(block.table.column(axis.name)).astype(np.int32) for axis in in_pairs
    }

    def weigh(task: tuple[Sweep, Column | None]) -> Floats:
        sweep, column = task
        positions = [located[axis] if column is None else axis.locate(column) for axis in sweep.axes]
        return bin_sums(sweep, positions, n_groups, block, block.weights)

    tasks = ((sweep, None if sweep.axes[0] in located else block.table.column(sweep.names[0])) for sweep in sweeps)
    return list(in_threads(weigh, tasks, len(block) > ROWS_WORTH_THREADS))


def bin_sums(sweep: Sweep, positions: Sequence[Ints], n_groups: int, block: Block, amounts: Floats | None) -> Floats:
    """Amounts added up by group and cell. Rows at position -1 are left out."""
    # Each axis gets one more place in front for them, which is cut off afterwards.
    shape, cells = (n_groups, *(size + 1 for size in sweep.shape)), block.groups
    for size, at in zip(shape[1:], positions, strict=True):
        cells = at + 1 if cells is None else cells * size + at + 1
    assert cells is not None
    sums = np.bincount(cells, amounts, int(np.prod(shape))).reshape(shape)
    return sums[(slice(None), *[slice(1, None)] * len(positions))].reshape(n_groups, -1).astype(float)


def add_up(parts: Iterable[list[Floats]]) -> list[Floats]:
    return reduce(lambda sofar, part: [a + b for a, b in zip(sofar, part, strict=True)], parts)
