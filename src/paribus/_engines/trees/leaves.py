"""Adding a leaf to the tables of steps, and turning the steps into values.

With features j and k set to u and v, a row's value is C + D_j(u) + D_k(v) + D_jk(u, v), where C is its value as it is.
Write N(S) for 1 if the row meets the leaf's conditions on all features outside S, and U and V for 1 if u and v meet
those on j and k. Then the leaf adds its value times

    N()                                        to C,
    U N(j) - N()                               to D_j, if its path has a split on j,
    U V N(j, k) - U N(j) - V N(k) + N()        to D_jk, if it has splits on both.

So a leaf touches only the tables of the features on its path. Each term is constant over runs of positions, and is
entered as a step up where a run starts and a step down where it stops.
"""

from typing import NamedTuple

import numpy as np

from paribus._engines.compiler import kernel, step
from paribus._engines.trees.intrinsics import add_product
from paribus._engines.trees.lists import list_weight
from paribus._engines.trees.records import NONE, CellDifferences, Grid, NodeArrays, Path, Rows
from paribus._types import Array, Ints


class Share(NamedTuple):
    """What one group of rows takes from a leaf, for one output."""

    cells: Ints  # (cells, lanes)
    by_row: bool
    members: Array  # if by row
    weight: int  # if not
    value: int


@step
def add_leaf(
    nodes: NodeArrays, grid: Grid, rows: Rows, path: Path, steps: CellDifferences, at: tuple[int, int, int, int]
) -> None:
    """`at` is the tree, the leaf, its slot, and the number of features on its path."""
    tree, leaf, slot, n_features = at
    for group in range(path.n_groups[slot]):
        first, second = path.groups[slot, group, 0], path.groups[slot, group, 1]
        start, weight = path.groups[slot, group, 2], path.groups[slot, group, 3]
        members = path.members[start : start + weight]
        if len(rows.weights) and len(members):
            weight = list_weight(rows.weights, members)
        for k in range(nodes.value.shape[1] if weight else 0):
            output = nodes.first_output[tree] + k
            value = int(nodes.value[leaf, k] * nodes.scale[output])
            share = Share(steps.cells[output], steps.by_row, members, weight, value)
            if value == 0:
                continue
            if first == NONE:
                _add_unchanged(grid, path.features[:n_features], share)
            elif second == NONE:
                _add_one_free(grid, path, path.features[:n_features], first, share)
            else:
                _add_two_free(grid, path, first, second, share)


@step
def _add_unchanged(grid: Grid, features: Ints, share: Share) -> None:
    """The terms in N()."""
    _add_step(share, 0, 1)
    for i in range(len(features)):
        _add_step(share, grid.single_at[features[i]], -1)
        for earlier in range(i if len(grid.pair_at) else 0):
            table = grid.pair_at[features[earlier], features[i]]
            if table != NONE:
                _add_step(share, table, 1)


@step
def _add_one_free(grid: Grid, path: Path, features: Ints, feature: int, share: Share) -> None:
    """The terms in U N(j)."""
    slot = path.slot_of[feature]
    for run in range(path.n_runs[slot]):
        start, stop = path.runs[slot, run, 0], path.runs[slot, run, 1]
        _add_steps(share, grid.single_at[feature] + start, grid.single_at[feature] + stop)
        for i in range(len(features) if len(grid.pair_at) else 0):
            table = grid.pair_at[feature, features[i]]
            if table != NONE:
                stride = grid.size[features[i]] + 1 if feature < features[i] else 1
                _add_steps(share, table + stop * stride, table + start * stride)


@step
def _add_two_free(grid: Grid, path: Path, first: int, second: int, share: Share) -> None:
    """The term U V N(j, k), as the four corners of each rectangle."""
    table, stride = grid.pair_at[first, second], grid.size[second] + 1
    slow, fast = path.slot_of[first], path.slot_of[second]
    for run in range(path.n_runs[slow]):
        top, bottom = table + path.runs[slow, run, 0] * stride, table + path.runs[slow, run, 1] * stride
        for other in range(path.n_runs[fast]):
            start, stop = path.runs[fast, other, 0], path.runs[fast, other, 1]
            _add_steps(share, top + start, top + stop)
            _add_steps(share, bottom + stop, bottom + start)


@step
def _add_step(share: Share, cell: int, sign: int) -> None:
    if share.by_row:
        lanes = share.cells[cell]
        for row in share.members:
            lanes[row] += sign * share.value
    else:
        add_product(share.cells, cell, sign * share.value, share.weight)


@step
def _add_steps(share: Share, up: int, down: int) -> None:
    if share.by_row:
        rising, falling = share.cells[up], share.cells[down]
        for row in share.members:
            rising[row] += share.value
            falling[row] -= share.value
    else:
        add_product(share.cells, up, share.value, share.weight)
        add_product(share.cells, down, -share.value, share.weight)


@kernel
def integrate(grid: Grid, cells: Ints) -> None:
    """Turn steps, of shape (cells, lanes), into values. Each table takes in the tables of fewer features."""
    for first in range(len(grid.pair_at)):
        for second in range(first + 1, len(grid.pair_at)):
            if grid.pair_at[first, second] != NONE:
                _integrate_pair(grid, cells, first, second)
    for feature in range(len(grid.size)):
        table = grid.single_at[feature]
        _add_cell(cells, table, 0)
        for position in range(1, grid.size[feature]):
            _add_cell(cells, table + position, table + position - 1)


@step
def _integrate_pair(grid: Grid, cells: Ints, first: int, second: int) -> None:
    table, stride = grid.pair_at[first, second], grid.size[second] + 1
    _add_cell(cells, table, 0)
    for v in range(grid.size[second]):
        _add_cell(cells, table + v, grid.single_at[second] + v)
    for u in range(grid.size[first]):
        line = table + u * stride
        _add_cell(cells, line, grid.single_at[first] + u)
        for v in range(1, grid.size[second]):
            _add_cell(cells, line + v, line + v - 1)
        for v in range(grid.size[second] if u else 0):
            _add_cell(cells, line + v, line - stride + v)


@step
def _add_cell(cells: Ints, target: int, source: int) -> None:
    for lane in range(cells.shape[1]):
        cells[np.uint64(target), lane] += cells[np.uint64(source), lane]
