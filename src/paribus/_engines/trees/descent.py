"""Taking a block of rows down the trees, with every swept feature and pair set free on the way.

At each node the rows are held in groups, by the features whose conditions they have failed on the way: none, one swept
feature, or a swept pair. A group goes down both sides of a split on a feature that it has failed. Any other split
divides it, and each part also goes down the wrong side, as rows that have failed the split's feature too.

Groups are held in one of two ways. As lists of row numbers, they are divided during the descent, at a few cycles a row.
As bitsets, only their sizes are needed: a first descent writes down every division as a `Program`, `bitsets.py` counts
the rows of each, and a second descent reads those counts.
"""

from typing import NamedTuple

import numpy as np

from paribus._engines.compiler import inlined, kernel
from paribus._engines.trees.leaves import add_leaf
from paribus._engines.trees.records import (
    JOIN,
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
from paribus._types import Array, Floats


class Split(NamedTuple):
    """A node's rule, with the values that it applies to."""

    values: Floats
    threshold: float
    missing_left: bool
    levels: Array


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
        _add_group(path, 0, (NONE, NONE, 0, size), True)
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


@inlined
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
    _split_positions(nodes, grid, path, node, max(earlier, 1), left_slot)
    path.slot_of[feature] = left_slot
    return bool(earlier == NONE)


@inlined
def _split_groups(
    nodes: NodeArrays, grid: Grid, rows: Rows, path: Path, program: Program, at: tuple[int, int, int, bool], done: int
) -> int:
    """Make the groups of both of a node's children. `done` counts the program's instructions."""
    node, slot, feature, is_new = at
    left_slot, unused, has_lists = (slot | 1) + 1, path.trail[slot >> 1, 3], len(path.members) > 0
    groups, room, split = path.groups[slot], path.groups.shape[1], _split_of(nodes, rows, node)
    kept = KEEP_LEFT * (nodes.column[nodes.left[node]] >= 0) + KEEP_RIGHT * (nodes.column[nodes.right[node]] >= 0)
    path.n_groups[left_slot] = path.n_groups[left_slot + 1] = n_carried = 0
    for group in range(path.n_groups[slot] if feature != NONE and not is_new else 0):
        first, second = groups[group, 0], groups[group, 1]
        if first == feature or second == feature:
            path.carried[first + second - feature + 1], n_carried = n_carried, n_carried + 1
            for child in range(left_slot, left_slot + 2):  # to each that some position leads to
                _add_group(path, child, (first, second, groups[group, 2], groups[group, 3]), path.n_runs[child] > 0)
    for group in range(path.n_groups[slot]):
        first, second, start, size = groups[group, 0], groups[group, 1], groups[group, 2], groups[group, 3]
        if n_carried and (first == feature or second == feature):
            continue
        may_fail = feature != NONE and second == NONE and (first == NONE or _are_paired(grid, first, feature))
        if has_lists:
            left_size = _partition(split, path.members, np.uint64(start), np.uint64(start + size))
            left_at, right_at = start, start + left_size
        else:
            left_size, left_at = program.counts[done], left_slot * room + 2 * group
            right_at = left_at + 1
            _write(program, done, (node, start, left_at, KEEP_LEFT + KEEP_RIGHT if may_fail and kept else kept))
        done, right_size = done + 1, size - left_size
        # A program has room for empty groups too, since it is written before any size is known.
        _add_group(path, left_slot, (first, second, left_at, left_size), (left_size > 0) | (not has_lists))
        _add_group(path, left_slot + 1, (first, second, right_at, right_size), (right_size > 0) | (not has_lists))
        for side in range(2 * may_fail):
            child, part_at, part_size = (
                left_slot + side,
                left_at if side else right_at,
                left_size if side else right_size,
            )
            if not path.n_runs[child] or (has_lists and not part_size):
                continue
            failed = (feature, NONE) if first == NONE else (min(first, feature), max(first, feature))
            place = path.carried[first + 1]  # which may be left over from another node
            earlier = path.groups[child, place]
            # A leaf takes the two groups as they are.
            if not (kept >> side & 1 and place < n_carried and earlier[0] == failed[0] and earlier[1] == failed[1]):
                _add_group(path, child, (failed[0], failed[1], part_at, part_size), True)
                continue
            if has_lists:
                _copy_list(path.members, earlier[2], unused, earlier[3])
                _copy_list(path.members, part_at, unused + earlier[3], part_size)
                earlier[2], unused = unused, unused + earlier[3] + part_size
            else:
                _write(program, done, (earlier[2], part_at, left_at + room + side, JOIN))
                earlier[2], done = left_at + room + side, done + 1
            earlier[3] += part_size
    path.trail[left_slot >> 1, 3] = unused
    return done


@inlined
def _write(program: Program, i: int, instruction: tuple[int, int, int, int]) -> None:
    own = program.divisions[i]
    own[0], own[1], own[2], own[3] = instruction


@inlined
def _are_paired(grid: Grid, first: int, second: int) -> bool:
    return len(grid.pair_at) > 0 and grid.pair_at[first, second] != NONE


@inlined
def _add_group(path: Path, slot: int, group: tuple[int, int, int, int], is_kept: bool) -> None:
    """A group that isn't kept is written but not counted, which saves a branch."""
    count = path.n_groups[np.uint64(slot)]
    own = path.groups[np.uint64(slot), np.uint64(count)]
    own[0], own[1], own[2], own[3] = group
    path.n_groups[np.uint64(slot)] = count + is_kept


@inlined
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


@inlined
def _is_among(levels: Array, x: float) -> bool:
    """Whether `x`, cut to a whole number, is in a bitmap."""
    if not -1 < x < 32 * len(levels):
        return False
    code = np.uint64(np.int64(x))
    return bool(levels[code >> np.uint64(5)] >> (code & np.uint64(31)) & np.uint64(1))


@inlined
def _split_positions(nodes: NodeArrays, grid: Grid, path: Path, node: int, source: int, left_slot: int) -> None:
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
                nodes.missing_left[node] if np.isnan(x) else _is_among(levels, x) if len(levels) else x <= threshold
            )
            _add_run(path, left_slot + (not goes_left), position, position + 1)


@inlined
def _first_above(values: Array, start: int, stop: int, threshold: float) -> int:
    """A binary search without branches on the data."""
    size = stop - start
    while size > 1:
        half = size >> 1
        start += half * (values[start + half - 1] <= threshold)
        size -= half
    return int(start + (values[start] <= threshold))


@inlined
def _add_run(path: Path, slot: int, start: int, stop: int) -> None:
    count = path.n_runs[slot]
    if count and path.runs[slot, count - 1, 1] == start:
        path.runs[slot, count - 1, 1] = stop
    elif start < stop:
        path.runs[slot, count, 0], path.runs[slot, count, 1] = start, stop
        path.n_runs[slot] = count + 1


@inlined
def _split_of(nodes: NodeArrays, rows: Rows, node: int) -> Split:
    levels = nodes.level_words[nodes.level_bounds[node] : nodes.level_bounds[node + 1]]
    return Split(rows.values[rows.place[nodes.column[node]]], nodes.threshold[node], nodes.missing_left[node], levels)


@inlined
def _partition(split: Split, members: Array, start: np.uint64, stop: np.uint64) -> int:
    """Move the rows that go left to the front, and count them. No branch depends on a row, so none is mispredicted."""
    values, threshold, missing_left, levels = split
    end = start
    if len(levels):
        for i in range(start, stop):
            x = values[_swap(members, i, end)]
            end += np.uint64(missing_left if np.isnan(x) else _is_among(levels, x))
    elif missing_left:
        for i in range(start, stop):
            end += np.uint64(not values[_swap(members, i, end)] > threshold)
    else:
        for i in range(start, stop):
            end += np.uint64(values[_swap(members, i, end)] <= threshold)
    return int(np.int64(end - start))


@inlined
def _swap(members: Array, i: int, j: np.uint64) -> int:
    row: int = members[i]
    members[i] = members[j]
    members[j] = row
    return row


@inlined
def _copy_list(members: Array, source: int, target: int, size: int) -> None:
    for i in range(size):
        members[np.uint64(target + i)] = members[np.uint64(source + i)]
