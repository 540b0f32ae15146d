"""Taking rows through a sweep's cells, in symmetric trees.

A row's leaf is a number with a bit for each split. Only the bits of splits that read a swept feature change from cell
to cell. A counter's bit is looked up once for each combination of its elements that the rows have.
"""

from typing import NamedTuple

import numpy as np

from paribus._engines.compiler import inlined, kernel
from paribus._models.counted_trees import HASH_FACTOR
from paribus._types import Array, Bools, Ints

NONE = -1
_ONE = np.uint64(1)


class TreeArrays(NamedTuple):
    """A `CountedTrees`, laid end to end. An array named `_at` says where each member's stretch starts in the next."""

    splits_at: Ints  # by tree
    projection: Ints  # by split, or NONE
    elements_at: Ints  # by split
    elements: Ints
    answers_at: Ints  # by split
    answers: Bools  # by the projection's place
    keys_at: Ints  # by projection
    keys: Array
    firsts_at: Ints  # by projection
    firsts: Ints  # by the top bits of a key: the place of the first that has them
    shift: Array  # uint64, by projection: how many bits lie below those
    leaves_at: Ints  # by tree


class Cells(NamedTuple):
    is_swept: Bools  # by element
    values: Array  # uint64 (elements, cells)


class Rows(NamedTuple):
    leaf: Array  # uint16 (trees, rows): for the rows as they are
    combination: Array  # uint16 (projections, rows)
    values_at: Ints  # by projection
    values: Array  # uint64: for each of its combinations, its elements' values


class Room(NamedTuple):
    projections: Ints  # of each of a tree's counters that read a swept feature
    bits: Array  # uint16 (those counters, combinations or more): its bit of the leaf's number
    leaf: Array  # uint16, by row
    before: Ints  # by row: its leaf's value in the cell before


@kernel
def add_steps(trees: TreeArrays, leaves: Ints, cells: Cells, rows: Rows, room: Room, steps: Ints) -> None:
    """Add each row's change from the cell before, or from its own value, to `steps`, of shape (cells, rows)."""
    for tree in range(len(rows.leaf)):
        first, own, values = trees.splits_at[tree], rows.leaf[tree], leaves[trees.leaves_at[tree] :]
        moving = 0  # the bits of the splits that read a swept feature
        for depth in range(trees.splits_at[tree + 1] - first):
            moving |= _differs(trees, cells, first + depth, 0) << depth
        if moving:
            for row in range(len(own)):
                room.before[row] = values[own[row]]
            for cell in range(len(steps)):
                _add_cell(trees, cells, rows, room, (tree, moving, cell), values, steps[cell])


@inlined
def _add_cell(
    trees: TreeArrays, cells: Cells, rows: Rows, room: Room, at: tuple[int, int, int], values: Ints, steps: Ints
) -> None:
    tree, moving, cell = at
    first, is_new, plain, n_counters = trees.splits_at[tree], False, 0, 0
    for depth in range(trees.splits_at[tree + 1] - first):
        split = first + depth
        differs = _differs(trees, cells, split, cell)
        is_new |= differs
        if moving >> depth & 1 and trees.projection[split] == NONE:
            plain |= (cells.values[trees.elements[trees.elements_at[split]], cell] > 0) << depth
        elif moving >> depth & 1:
            if differs:
                _look_up(trees, cells, rows, (split, cell, depth), room.bits[n_counters])
            room.projections[n_counters] = trees.projection[split]
            n_counters += 1
    if not is_new:
        return
    leaf, kept, fixed, before = rows.leaf[tree], np.uint64(~moving), np.uint64(plain), room.before
    for counter in range(1, n_counters):
        bits, combination, scratch = room.bits[counter], rows.combination[room.projections[counter]], room.leaf
        for row in range(len(leaf)):
            scratch[row] = leaf[row] & kept | bits[combination[row]]
        leaf, kept = scratch, ~np.uint64(0)
    # Most trees have at most one counter that moves, so the first is done on the way.
    bits, combination = room.bits[0], rows.combination[room.projections[0] if n_counters else 0]
    for row in range(len(leaf)):
        value = values[leaf[row] & kept | fixed | (np.uint64(bits[combination[row]]) if n_counters else fixed)]
        steps[row] += value - before[row]
        before[row] = value


@inlined
def _differs(trees: TreeArrays, cells: Cells, split: int, cell: int) -> bool:
    """Whether the split is handed something else than in the cell before, or for the first, than in the rows."""
    for element in trees.elements[trees.elements_at[split] : trees.elements_at[split + 1]]:
        if cells.is_swept[element] and (cell == 0 or cells.values[element, cell] != cells.values[element, cell - 1]):
            return True
    return False


@inlined
def _look_up(trees: TreeArrays, cells: Cells, rows: Rows, at: tuple[int, int, int], bits: Array) -> None:
    split, cell, depth = at
    projection, elements = (
        trees.projection[split],
        trees.elements[trees.elements_at[split] : trees.elements_at[split + 1]],
    )
    keys = trees.keys[trees.keys_at[projection] : trees.keys_at[projection + 1]]
    firsts, answers = trees.firsts[trees.firsts_at[projection] :], trees.answers[trees.answers_at[split] :]
    values = rows.values[rows.values_at[projection] : rows.values_at[projection + 1]]
    for combination in range(len(values) // len(elements)):
        key = np.uint64(0)
        for i in range(len(elements)):
            own = values[combination * len(elements) + i]
            key = HASH_FACTOR * (
                key + HASH_FACTOR * (cells.values[elements[i], cell] if cells.is_swept[elements[i]] else own)
            )
        top, found = key >> trees.shift[projection], len(keys)
        for place in range(firsts[top], firsts[top + _ONE]):
            if keys[place] == key:
                found = place
        bits[combination] = answers[found] << depth
