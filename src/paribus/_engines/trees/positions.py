"""Which way a node sends a value, and which of a feature's positions lead to each of its children."""

import numpy as np

from paribus._engines.compiler import step
from paribus._engines.trees.records import Grid, NodeArrays, Path
from paribus._types import Array


@step
def is_among(levels: Array, x: float) -> bool:
    """Whether `x`, cut to a whole number, is in a bitmap."""
    if not -1 < x < 32 * len(levels):
        return False
    code = np.uint64(np.int64(x))
    return bool(levels[code >> np.uint64(5)] >> (code & np.uint64(31)) & np.uint64(1))


@step
def split_positions(nodes: NodeArrays, grid: Grid, path: Path, node: int, source: int, left_slot: int) -> None:
    """Share out the runs of positions in the slot `source` between a node's children."""
    column, threshold = nodes.column[node], nodes.threshold[node]
    levels = nodes.level_words[nodes.level_bounds[node] : nodes.level_bounds[node + 1]]
    values = grid.values[grid.values_at[column] :]
    n_sorted = 0 if len(levels) else grid.n_sorted[column]
    path.n_runs[left_slot] = path.n_runs[left_slot + 1] = 0
    for run in range(path.n_runs[source]):
        start, stop = path.runs[source, run, 0], path.runs[source, run, 1]
        middle = max(start, min(stop, n_sorted))
        if start < middle:
            cut = _first_above(values, start, middle, threshold)
            _add_run(path, left_slot, start, cut)
            _add_run(path, left_slot + 1, cut, middle)
        for position in range(middle, stop):
            x = values[position]
            goes_left = (
                nodes.missing_left[node] if np.isnan(x) else is_among(levels, x) if len(levels) else x <= threshold
            )
            _add_run(path, left_slot + (not goes_left), position, position + 1)


@step
def _first_above(values: Array, start: int, stop: int, threshold: float) -> int:
    """A binary search without branches on the data."""
    size = stop - start
    while size > 1:
        half = size >> 1
        start += half * (values[start + half - 1] <= threshold)
        size -= half
    return int(start + (values[start] <= threshold))


@step
def _add_run(path: Path, slot: int, start: int, stop: int) -> None:
    count = path.n_runs[slot]
    if count and path.runs[slot, count - 1, 1] == start:
        path.runs[slot, count - 1, 1] = stop
    elif start < stop:
        path.runs[slot, count, 0], path.runs[slot, count, 1] = start, stop
        path.n_runs[slot] = count + 1
