"""Taking a block of rows down the trees, with every swept feature and pair set free on the way.

At each node the rows are held in groups. One has the rows that meet every condition so far. For each swept feature
with a split on the path, and each swept pair of them, another has the rows that meet all conditions but those on its
free features. A group goes down both sides of a split on a free feature, and is divided by any other split.
"""

from paribus._engines.compiler import kernel, step
from paribus._engines.trees.bitsets import mark_left, split_bitset
from paribus._engines.trees.leaves import add_leaf
from paribus._engines.trees.lists import copy_list, partition
from paribus._engines.trees.positions import split_positions
from paribus._engines.trees.records import NONE, Grid, Nodes, Path, Rows, Sets, Splits, Steps


@kernel
def descend(
    nodes: Nodes, splits: Splits, grid: Grid, rows: Rows, sets: Sets, path: Path, steps: Steps, trees: tuple[int, int]
) -> None:
    """Add a range of trees to the steps, visiting each depth first and skipping nodes that no group reaches."""
    n_rows, weight = rows.values.shape[1], 0
    for row_weight in rows.weights:
        weight += row_weight
    for tree in range(trees[0], trees[1]):
        for row in range(0 if sets.n_words else n_rows):
            sets.members[row] = row
        path.n_groups[0], path.trail[0, 3] = 0, n_rows
        _add_group(path, 0, (NONE, NONE), 0, weight if len(sets.byte_weights) else n_rows)
        node, slot, n_features = int(nodes.roots[tree]), 0, 0
        while node != NONE:
            if path.n_groups[slot] and nodes.column[node] >= 0:
                n_features = _enter(nodes, splits, grid, rows, sets, path, (node, slot, n_features))
                node, slot = nodes.left[node], (slot | 1) + 1
            else:
                add_leaf(nodes, grid, rows, sets, path, steps, (tree, node, slot, n_features))
                node, slot, n_features = _next_branch(nodes, grid, path, slot, n_features)


@step
def _enter(
    nodes: Nodes, splits: Splits, grid: Grid, rows: Rows, sets: Sets, path: Path, at: tuple[int, int, int]
) -> int:
    """Prepare both of a node's children and go to the left one. Returns the number of features on the path."""
    node, slot, n_features = at
    depth, left_slot, feature = slot >> 1, (slot | 1) + 1, grid.feature_of[nodes.column[node]]
    earlier = NONE if feature == NONE else path.slot_of[feature]
    is_new = feature != NONE and earlier == NONE
    path.trail[depth, 0], path.trail[depth, 1], path.trail[depth, 2] = node, slot, earlier
    if is_new:  # all of its positions lead here; slot 1 is spare, since a root has no sibling
        path.runs[1, 0, 0], path.runs[1, 0, 1], path.n_runs[1] = 0, grid.size[feature], 1
        path.features[n_features] = feature
    if feature != NONE:
        split_positions(nodes, grid, path, node, 1 if is_new else earlier, left_slot)
        path.slot_of[feature] = left_slot
    if sets.n_words:
        mark_left(nodes, splits, rows, sets, node)
    _split_groups(nodes, grid, rows, sets, path, (node, slot, feature, is_new))
    return n_features + is_new


@step
def _split_groups(nodes: Nodes, grid: Grid, rows: Rows, sets: Sets, path: Path, at: tuple[int, int, int, bool]) -> None:
    node, slot, feature, is_new = at
    left_slot, unused = (slot | 1) + 1, path.trail[slot >> 1, 3]
    is_last = nodes.column[nodes.left[node]] < 0 and nodes.column[nodes.right[node]] < 0
    path.n_groups[left_slot] = path.n_groups[left_slot + 1] = 0
    for group in range(path.n_groups[slot]):
        first, second = path.groups[slot, group, 0], path.groups[slot, group, 1]
        start, size = path.groups[slot, group, 2], path.groups[slot, group, 3]
        if feature != NONE and (first == feature or second == feature):
            _send_both_ways(path, left_slot, (first, second), start, size)
            continue
        if (
            is_new
            and second == NONE
            and (first == NONE or (len(grid.pair_at) and grid.pair_at[first, feature] != NONE))
        ):
            free = (feature, NONE) if first == NONE else (min(first, feature), max(first, feature))
            _send_both_ways(path, left_slot, free, start if sets.n_words else unused, size)
            if not sets.n_words:  # a list is divided in place, so the new group needs its own
                copy_list(sets.members[start : start + size], sets.members[unused:])
                unused += size
        if sets.n_words:
            left_at = (left_slot * path.groups.shape[1] + 2 * group) * sets.n_words
            right_at = left_at + sets.n_words
            left_size = split_bitset(sets, start, left_at, right_at, is_last)
        else:
            left_size = partition(nodes, rows, node, sets.members[start : start + size])
            left_at, right_at = start, start + left_size
        _add_group(path, left_slot, (first, second), left_at, left_size)
        _add_group(path, left_slot + 1, (first, second), right_at, size - left_size)
    path.trail[left_slot >> 1, 3] = unused


@step
def _send_both_ways(path: Path, left_slot: int, free: tuple[int, int], start: int, size: int) -> None:
    """A group whose free feature is the node's goes to each child that some position leads to."""
    _add_group(path, left_slot, free, start, size * (path.n_runs[left_slot] > 0))
    _add_group(path, left_slot + 1, free, start, size * (path.n_runs[left_slot + 1] > 0))


@step
def _add_group(path: Path, slot: int, free: tuple[int, int], start: int, size: int) -> None:
    """An empty group is written but not counted, which saves a branch."""
    group = path.groups[slot, path.n_groups[slot]]
    group[0], group[1], group[2], group[3] = free[0], free[1], start, size
    path.n_groups[slot] += size > 0


@step
def _next_branch(nodes: Nodes, grid: Grid, path: Path, slot: int, n_features: int) -> tuple[int, int, int]:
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
