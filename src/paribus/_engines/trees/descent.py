"""Taking a block of rows down the trees, with every swept feature and pair set free on the way.

At each node the rows are held in groups. One has the rows that meet every condition so far. For each swept feature
with a split on the path, and each swept pair of them, another has the rows that meet all conditions but those on its
free features. A group goes down both sides of a split on a free feature, and is divided by any other split.

Groups are lists of rows, divided on the spot. Or else only their sizes are known, from the counts of a `Program`. Then
a first descent writes the program, bitsets fill in its counts, and a second descent reads them.
"""

import numpy as np

from paribus._engines.compiler import kernel, step
from paribus._engines.trees.leaves import add_leaf
from paribus._engines.trees.lists import copy_list, partition
from paribus._engines.trees.positions import split_positions
from paribus._engines.trees.records import NONE, CellDifferences, Grid, NodeArrays, Path, Program, Rows


@kernel
def descend(
    nodes: NodeArrays,
    grid: Grid,
    rows: Rows,
    path: Path,
    program: Program,
    steps: CellDifferences,
    trees: tuple[int, int],
    size: int,
) -> int:
    """Add a range of trees to the steps, each depth first, for rows whose number or weight is `size`.

    Returns the number of divisions.
    """
    done = 0
    for tree in range(trees[0], trees[1]):
        for row in range(size if len(path.members) else 0):
            path.members[row] = row
        path.n_groups[0], path.trail[0, 3] = 0, size
        _add_group(path, 0, (NONE, NONE), 0, size, True)
        node, slot, n_features = int(np.int64(nodes.roots[tree])), 0, 0
        while node != NONE:
            if path.n_groups[slot] and nodes.column[node] >= 0:
                feature = grid.feature_of[nodes.column[node]]
                is_new = _enter(nodes, grid, path, (node, slot, feature, n_features))
                done = _split_groups(nodes, grid, rows, path, program, (node, slot, feature, is_new), done)
                node, slot, n_features = nodes.left[node], (slot | 1) + 1, n_features + is_new
            else:
                add_leaf(nodes, grid, rows, path, steps, (tree, node, slot, n_features))
                node, slot, n_features = _next_branch(nodes, grid, path, slot, n_features)
    return done


@step
def _enter(nodes: NodeArrays, grid: Grid, path: Path, at: tuple[int, int, int, int]) -> bool:
    """Put a node on the path, heading left. Returns whether it is the path's first split on a swept feature."""
    node, slot, feature, n_features = at
    depth, left_slot, earlier = slot >> 1, (slot | 1) + 1, NONE if feature == NONE else path.slot_of[feature]
    path.trail[depth, 0], path.trail[depth, 1], path.trail[depth, 2] = node, slot, earlier
    if feature == NONE:
        return False
    if earlier == NONE:  # all of its positions lead here; slot 1 is spare, since a root has no sibling
        path.runs[1, 0, 0], path.runs[1, 0, 1], path.n_runs[1] = 0, grid.size[feature], 1
        path.features[n_features] = feature
    split_positions(nodes, grid, path, node, max(earlier, 1), left_slot)
    path.slot_of[feature] = left_slot
    return bool(earlier == NONE)


@step
def _split_groups(
    nodes: NodeArrays, grid: Grid, rows: Rows, path: Path, program: Program, at: tuple[int, int, int, bool], done: int
) -> int:
    """Make the groups of both of a node's children. `done` counts divisions."""
    node, slot, feature, is_new = at
    left_slot, unused, has_lists = (slot | 1) + 1, path.trail[slot >> 1, 3], len(path.members) > 0
    path.n_groups[left_slot] = path.n_groups[left_slot + 1] = 0
    for group in range(path.n_groups[slot]):
        first, second = path.groups[slot, group, 0], path.groups[slot, group, 1]
        start, size = path.groups[slot, group, 2], path.groups[slot, group, 3]
        if feature != NONE and (first == feature or second == feature):
            _send_both_ways(path, left_slot, (first, second), start, size)
            continue
        if is_new and second == NONE and (first == NONE or _are_paired(grid, first, feature)):
            free = (feature, NONE) if first == NONE else (min(first, feature), max(first, feature))
            _send_both_ways(path, left_slot, free, unused if has_lists else start, size)
            if has_lists:  # a list is divided in place, so the new group needs its own
                copy_list(path.members, start, unused, size)
                unused += size
        if has_lists:
            left_size = partition(nodes, rows, node, path.members[start : start + size])
            left_at, right_at = start, start + left_size
        else:
            left_size, left_at = program.counts[done], left_slot * path.groups.shape[1] + 2 * group
            right_at, division = left_at + 1, program.divisions[done]
            division[0], division[1], division[2] = node, start, left_at
            division[3] = nodes.column[nodes.left[node]] < 0 and nodes.column[nodes.right[node]] < 0
        done += 1
        # A program has room for empty groups too, since it is written before any size is known.
        _add_group(path, left_slot, (first, second), left_at, left_size, (left_size > 0) | (not has_lists))
        _add_group(
            path, left_slot + 1, (first, second), right_at, size - left_size, (left_size < size) | (not has_lists)
        )
    path.trail[left_slot >> 1, 3] = unused
    return done


@step
def _are_paired(grid: Grid, first: int, second: int) -> bool:
    return len(grid.pair_at) > 0 and grid.pair_at[first, second] != NONE


@step
def _send_both_ways(path: Path, left_slot: int, free: tuple[int, int], start: int, size: int) -> None:
    """A group whose free feature is the node's goes to each child that some position leads to."""
    _add_group(path, left_slot, free, start, size, path.n_runs[left_slot] > 0)
    _add_group(path, left_slot + 1, free, start, size, path.n_runs[left_slot + 1] > 0)


@step
def _add_group(path: Path, slot: int, free: tuple[int, int], start: int, size: int, is_kept: bool) -> None:
    """A group that isn't kept is written but not counted, which saves a branch."""
    group = path.groups[np.uint64(slot), np.uint64(path.n_groups[np.uint64(slot)])]
    group[0], group[1], group[2], group[3] = free[0], free[1], start, size
    path.n_groups[np.uint64(slot)] += is_kept


@step
def _next_branch(nodes: NodeArrays, grid: Grid, path: Path, slot: int, n_features: int) -> tuple[int, int, int]:
    """Climb to the nearest right child still to be visited: its node (or NONE), its slot, and its path's features."""
    while slot:
        depth = (slot >> 1) - 1
        parent, earlier = path.trail[depth, 0], path.trail[depth, 2]
        feature = grid.feature_of[nodes.column[parent]]
        if feature != NONE:
            path.slot_of[feature] = earlier if slot & 1 else slot + 1
        if not slot & 1:
            return nodes.right[parent], slot + 1, n_features
        n_features -= feature != NONE and earlier == NONE
        slot = path.trail[depth, 1]
    return NONE, 0, 0
