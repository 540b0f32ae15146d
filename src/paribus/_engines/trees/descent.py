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
from paribus._engines.trees.lists import copy_list, partition, split_of
from paribus._engines.trees.positions import split_positions
from paribus._engines.trees.records import (
    KEEP_LEFT,
    KEEP_RIGHT,
    NONE,
    CellDifferences,
    Grid,
    NodeArrays,
    Path,
    Program,
    Rows,
)
from paribus._types import Ints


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
        path.n_groups[0] = _add_group(path.groups[0], np.uint64(0), (NONE, NONE, 0, size), True)
        path.trail[0, 3] = size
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
    groups, left, right = path.groups[slot], path.groups[left_slot], path.groups[left_slot + 1]
    # A group whose free feature is the node's goes to each child that some position leads to.
    opens_left, opens_right = path.n_runs[left_slot] > 0, path.n_runs[left_slot + 1] > 0
    kept = KEEP_LEFT * (nodes.column[nodes.left[node]] >= 0) + KEEP_RIGHT * (nodes.column[nodes.right[node]] >= 0)
    n_left, n_right, split = np.uint64(0), np.uint64(0), split_of(nodes, rows, node)
    for group in range(path.n_groups[slot]):
        first, second, start, size = groups[group, 0], groups[group, 1], groups[group, 2], groups[group, 3]
        if feature != NONE and (first == feature or second == feature):
            n_left = _add_group(left, n_left, (first, second, start, size), opens_left)
            n_right = _add_group(right, n_right, (first, second, start, size), opens_right)
            continue
        if is_new and second == NONE and (first == NONE or _are_paired(grid, first, feature)):
            free = (feature, NONE) if first == NONE else (min(first, feature), max(first, feature))
            new = (free[0], free[1], unused if has_lists else start, size)
            n_left, n_right = _add_group(left, n_left, new, opens_left), _add_group(right, n_right, new, opens_right)
            if has_lists:  # a list is divided in place, so the new group needs its own
                copy_list(path.members, start, unused, size)
                unused += size
        if has_lists:
            left_size = partition(split, path.members, np.uint64(start), np.uint64(start + size))
            left_at, right_at = start, start + left_size
        else:
            left_size, left_at = program.counts[done], left_slot * path.groups.shape[1] + 2 * group
            right_at, division = left_at + 1, program.divisions[done]
            division[0], division[1], division[2], division[3] = node, start, left_at, kept
        done, right_size = done + 1, size - left_size
        # A program has room for empty groups too, since it is written before any size is known.
        n_left = _add_group(left, n_left, (first, second, left_at, left_size), (left_size > 0) | (not has_lists))
        n_right = _add_group(right, n_right, (first, second, right_at, right_size), (right_size > 0) | (not has_lists))
    path.n_groups[left_slot], path.n_groups[left_slot + 1], path.trail[left_slot >> 1, 3] = n_left, n_right, unused
    return done


@step
def _are_paired(grid: Grid, first: int, second: int) -> bool:
    return len(grid.pair_at) > 0 and grid.pair_at[first, second] != NONE


@step
def _add_group(groups: Ints, count: np.uint64, group: tuple[int, int, int, int], is_kept: bool) -> np.uint64:
    """Returns the new count. A group that isn't kept is written but not counted, which saves a branch."""
    groups[count, 0], groups[count, 1], groups[count, 2], groups[count, 3] = group
    return count + np.uint64(is_kept)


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
