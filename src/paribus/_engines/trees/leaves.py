"""Adding a leaf to the tables of steps, and turning the steps into values.

With features j and k set to u and v, a row's value is C + D_j(u) + D_k(v) + D_jk(u, v), where C is its value as it is.
Write U for 1 if u meets the leaf's conditions on j, less 1 if the row's own value meets them; and V likewise for k.
Then the leaf adds its value times

    1      to C, if the row has failed no condition,
    U      to D_j, if it has failed none but those on j,
    U V    to D_jk, if it has failed none but those on j and k.

So a leaf touches only the tables of the features on its path. U is constant over runs of positions, and is entered as
a step at each edge of a run.
"""

from typing import NamedTuple

import numpy as np

from paribus._engines.compiler import inlined, kernel
from paribus._engines.trees.intrinsics import add_product
from paribus._engines.trees.records import NONE, CellDifferences, Grid, NodeArrays, Path, Rows
from paribus._types import Array, Ints


class Share(NamedTuple):
    """What one group of rows takes from a leaf, for one output."""

    cells: Ints  # (cells, lanes)
    by_row: bool
    members: Array  # if by row
    weight: int  # if not
    value: int


@inlined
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
            weight = _list_weight(rows.weights, members)
        for k in range(nodes.value.shape[1] if weight else 0):
            output = nodes.first_output[tree] + k
            value = int(nodes.value[leaf, k] * nodes.scale[output])
            share = Share(steps.cells[output], steps.by_row, members, weight, value)
            if value == 0:
                continue
            if first == NONE:
                _add_step(share, 0, 0)
            for i in range(n_features if first == NONE else 1):
                feature = path.features[i] if first == NONE else first
                slot_j, from_j, to_j = _edges(grid, path, feature, first != NONE)
                for edge in range(from_j, to_j if second == NONE else from_j):
                    _add_step(share, grid.single_at[feature] + _position(path, slot_j, edge), edge)
                n_others = 0 if not len(grid.pair_at) else i if first == NONE else n_features if second == NONE else 1
                for j in range(n_others):
                    other = path.features[j] if second == NONE else second
                    if grid.pair_at[feature, other] != NONE:
                        _add_pair(grid, path, share, (feature, slot_j, from_j, to_j), other, second != NONE)


@inlined
def _edges(grid: Grid, path: Path, feature: int, has_failed: bool) -> tuple[int, int, int]:
    """The slot with a feature's runs, and the range of U's edges. Even edges are steps up, and odd ones steps down.

    Edge -1 is the step down at the first position, for rows that meet the conditions.
    """
    slot = path.slot_of[feature]
    n_runs = path.n_runs[slot]
    first = 0 if has_failed else 1 if n_runs and path.runs[slot, 0, 0] == 0 else -1
    return slot, first, 2 * n_runs - (n_runs > 0 and path.runs[slot, n_runs - 1, 1] == grid.size[feature])


@inlined
def _position(path: Path, slot: int, edge: int) -> int:
    return 0 if edge < 0 else int(path.runs[np.uint64(slot), np.uint64(edge >> 1), np.uint64(edge & 1)])


@inlined
def _add_pair(
    grid: Grid, path: Path, share: Share, one: tuple[int, int, int, int], other: int, has_failed: bool
) -> None:
    """The term U V. `one` is a feature with its edges, and `has_failed` is said of the other."""
    feature, slot_j, from_j, to_j = one
    slot_k, from_k, to_k = _edges(grid, path, other, has_failed)
    stride_j, stride_k = (grid.size[other], 1) if feature < other else (1, grid.size[feature])
    for edge_j in range(from_j, to_j):
        line = grid.pair_at[feature, other] + stride_j * _position(path, slot_j, edge_j)
        for edge_k in range(from_k, to_k):
            _add_step(share, line + stride_k * _position(path, slot_k, edge_k), edge_j + edge_k)


@inlined
def _add_step(share: Share, cell: int, edge: int) -> None:
    value = -share.value if edge & 1 else share.value
    if share.by_row:
        lanes = share.cells[np.uint64(cell)]
        for row in share.members:
            lanes[row] += value
    else:
        add_product(share.cells, cell, value, share.weight)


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


@inlined
def _integrate_pair(grid: Grid, cells: Ints, first: int, second: int) -> None:
    table, stride = grid.pair_at[first, second], grid.size[second]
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


@inlined
def _add_cell(cells: Ints, target: int, source: int) -> None:
    for lane in range(cells.shape[1]):
        cells[np.uint64(target), lane] += cells[np.uint64(source), lane]


@inlined
def _list_weight(weights: Ints, members: Array) -> int:
    total = 0
    for row in members:
        total += weights[row]
    return total
