"""Trees over cells: the one form in which the search sees trees, tables of scores and linear terms.

Each variable has finitely many cells. A set of cells is a mask: an integer with one bit for each cell.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from paribus._types import Array, Bools, Floats, Ints

# The variables for the claimed feature's cell before and after it is raised. Trees split on START.
START, END = 0, 1

Box: TypeAlias = dict[int, int]  # a mask for each variable that is not free

_ROUNDING = 2.0**-46  # the relative rounding error of a sum of some hundred leaves


def mask_of(members: Bools) -> int:
    return int.from_bytes(np.packbits(members, bitorder="little").tobytes(), "little")


def cells_in(mask: int) -> Ints:
    packed = np.frombuffer(mask.to_bytes((mask.bit_length() + 7) // 8, "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little"))


def first_cell(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def last_cell(mask: int) -> int:
    return mask.bit_length() - 1


class LeafPair(NamedTuple):
    """The nodes that a tree reaches before and after the claimed feature is raised, for the inputs in a box."""

    before: int
    after: int
    box: Box


@dataclass(frozen=True, eq=False)
class Terms:
    """A sum of trees. A leaf has a `value` at its cell's own point, and lies from `low` to `high` in the cell."""

    roots: Ints
    left: Ints
    right: Ints
    variable: Ints  # -1 at a leaf
    goes_left: Callable[[int], int]  # gives the mask of the cells that go left at a node
    value: Floats
    low: Floats
    high: Floats
    size: Floats  # the magnitude of the numbers that `value` was computed from

    def falls(self, before: Ints, after: Ints) -> Floats:
        """How far the value drops from one leaf to another, less what rounding can explain."""
        drop = self.value[before] - self.value[after]
        return np.where(drop == 0, 0.0, drop - _ROUNDING * np.maximum(self.size[before], self.size[after]))

    def never_fall(self, sizes: Sequence[int]) -> bool:
        """Whether each tree is monotone by itself."""
        least, most = (self._over_subtrees(self.value, how).tolist() for how in (np.minimum, np.maximum))
        is_claimed = self._is_claimed

        def cannot_fall(before: int, after: int) -> bool:
            return not is_claimed[before] if before == after else bool(most[before] <= least[after])

        return all(
            cannot_fall(pair.before, pair.after) or self.falls(np.array(pair.before), np.array(pair.after)) <= 0
            for root in self.roots.tolist()
            for pair in self._walk(root, sizes, True, cannot_fall)
        )

    def pairs(self, root: int, sizes: Sequence[int], is_stepwise: bool, with_levels: bool) -> Iterator[LeafPair]:
        """Yield leaf pairs whose boxes cover, once each, all ways to raise the claimed feature.

        If `is_stepwise`, it is raised by one cell only. Unless `with_levels`, a subtree that ignores the feature counts
        as one leaf.
        """
        is_claimed = self._is_claimed
        return self._walk(root, sizes, is_stepwise, lambda i, j: i == j and not with_levels and not is_claimed[i])

    def _walk(
        self, root: int, sizes: Sequence[int], is_stepwise: bool, stops_at: Callable[[int, int], bool]
    ) -> Iterator[LeafPair]:
        """Walk two inputs that differ only in the claimed feature down a tree together."""
        (variable, left, right), every = self._lists, [(1 << size) - 1 for size in sizes]
        stack: list[tuple[int, int, int, int, Box]] = [(root, root, every[START], every[START], {})]
        while stack:
            i, j, starts, ends, box = stack.pop()
            if not (starts & ends >> 1 if is_stepwise else starts and first_cell(starts) < last_cell(ends)):
                continue
            node = i if variable[i] >= 0 else j
            if variable[node] < 0 or stops_at(i, j):
                raised = {START: starts & ends >> 1} if is_stepwise else {START: starts, END: ends}
                yield LeafPair(i, j, box | raised)
                continue
            own, mask = variable[node], self.goes_left(node)
            sides = ((left[node], mask), (right[node], ~mask))
            if own == START:
                stack += [
                    (first, second, starts & of_first, ends & of_second, box)
                    for first, of_first in (sides if i == node else [(i, -1)])
                    for second, of_second in (sides if j == node else [(j, -1)])
                ]
                continue
            for child, side in sides:
                if cells := box.get(own, every[own]) & side:
                    stack.append(
                        (child if i == node else i, child if j == node else j, starts, ends, box | {own: cells})
                    )

    @cached_property
    def _lists(self) -> tuple[list[int], list[int], list[int]]:
        return self.variable.tolist(), self.left.tolist(), self.right.tolist()

    @cached_property
    def _is_claimed(self) -> list[bool]:
        """For each node, whether it or any below it splits on the claimed feature."""
        own = self.variable == START
        found: list[bool] = self._over_subtrees(own, np.logical_or, own).tolist()
        return found

    def _over_subtrees(self, values: Array, combine: np.ufunc, at_splits: Array | None = None) -> Array:
        depths, nodes = [], self.roots
        while len(nodes := nodes[self.variable[nodes] >= 0]):
            depths.append(nodes)
            nodes = np.concatenate([self.left[nodes], self.right[nodes]])
        values = values.copy()
        for nodes in reversed(depths):
            below = combine(values[self.left[nodes]], values[self.right[nodes]])
            values[nodes] = below if at_splits is None else combine(below, at_splits[nodes])
        return values


def table_terms(variables: Sequence[int], classes: Sequence[Ints], scores: Floats) -> Terms:
    """One tree that looks up `scores`, whose last axis holds a leaf's value, low, high and size.

    `classes[k]` has, for each cell of `variables[k]`, its position on axis k of `scores`.
    """
    # A node stands for a run of the positions in use on each axis, and halves the first run that is longer than 1.
    used = [np.unique(own) for own in classes]
    runs = [tuple((0, len(own)) for own in used)]
    variable, left, splits, leaves = [], [], [], []
    for run in runs:  # the loop appends to `runs`
        axis = next((k for k, (start, stop) in enumerate(run) if stop - start > 1), None)
        leaves.append([own[start] for own, (start, _) in zip(used, run, strict=True)])
        variable.append(-1 if axis is None else variables[axis])
        left.append(len(runs))
        middle = 0 if axis is None else sum(run[axis]) // 2
        splits.append((axis or 0, middle))
        if axis is not None:
            halves = ((run[axis][0], middle), (middle, run[axis][1]))
            runs += [(*run[:axis], half, *run[axis + 1 :]) for half in halves]
    masks = {(axis, middle): mask_of(classes[axis] < used[axis][middle]) for axis, middle in set(splits)}
    value, low, high, size = scores[tuple(np.array(leaves).T)].T
    first = np.array(left)
    return Terms(
        np.zeros(1, int), first, first + 1, np.array(variable), lambda node: masks[splits[node]], value, low, high, size
    )
