"""Branch and bound over boxes of cells, for inputs on which an expression falls."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from paribus._proofs.expression import Bounds, Expression
from paribus._proofs.terms import END, START, first_cell, last_cell
from paribus._types import Array, Bools, Floats, Ints

_MOST_ENTRIES = 30_000_000  # masks in the table of leaf pairs
_MOST_CELLS, _MOST_PRODUCTS = 2**16, 2**25  # for a box to be enumerated: its cells, and those times its leaf pairs
_MOST_DIVES, _DIVE_LENGTH = 256, 64


class OutOfTimeError(Exception):
    """The deadline passed."""


class TooLargeError(Exception):
    """The search would need too much memory."""


def check_time(deadline: float) -> None:
    if time.monotonic() >= deadline:
        raise OutOfTimeError


class Candidate(NamedTuple):
    """Inputs on which the expression falls by `fall`, or by at most that where a term varies within a cell."""

    masks: list[int]  # for each variable, the cells to choose from
    fall: float


class _Node(NamedTuple):
    masks: list[int]
    pairs: Ints  # the leaf pairs that meet the box
    fall: float  # an upper bound
    was_enumerated: bool = False


class BoxSearch:
    """Branch and bound over boxes. For every box with a fall above the tolerance, it yields the worst input.

    A box's bound is the sum, over trees, of the largest fall between two leaves that the box can reach.
    """

    def __init__(self, expression: Expression, sizes: Sequence[int], tolerance: float, deadline: float) -> None:
        self._expression, self._tolerance, self._deadline = expression, tolerance, deadline
        # With no tolerance it is enough to compare neighbouring cells, since any fall is a sum of such steps. Inside a
        # map, how far a total falls also depends on its level, so levels are then bounded too.
        self._is_stepwise, self._with_levels = tolerance == 0, bool(expression.maps)
        self._parts, self._every = list(expression.parts()), [(1 << size) - 1 for size in sizes]
        self._list_pairs(sizes)

    def _list_pairs(self, sizes: Sequence[int]) -> None:
        boxes, numbers, n_trees = [], [np.zeros((8, 0))], 0
        for number, part in enumerate(self._parts):
            for terms in part.terms:
                found = []
                for root in terms.roots.tolist():
                    for before, after, box in terms.pairs(root, sizes, self._is_stepwise, self._with_levels):
                        check_time(self._deadline)
                        found.append((n_trees, before, after))
                        boxes.append(box)
                        if len(boxes) * max(len(sizes), 20) > _MOST_ENTRIES:
                            raise TooLargeError
                    n_trees += 1
                tree, i, j = np.array(found, int).reshape(-1, 3).T
                levels = (terms.value[i], terms.value[j], terms.low[i], terms.high[i], terms.low[j])
                numbers.append(np.array([np.full(len(i), number), tree, terms.falls(i, j), *levels]))
        part_of, tree_of, self._fall, self._before, self._after, self._low, self._high, self._low_after = np.hstack(
            numbers
        )
        self._part, self._tree = part_of.astype(int), tree_of.astype(int)
        self._masks: Array = np.full((len(sizes), len(boxes)), -1, object)
        for pair, box in enumerate(boxes):
            for variable, mask in box.items():
                self._masks[variable, pair] = mask

    def candidates(self) -> Iterator[Candidate]:
        """Search depth first in many places by turns, so that one hard box doesn't hide an easy one."""
        masks = self._every.copy()
        masks[START] >>= 1
        dives = deque([self._open([(masks, np.arange(len(self._fall)))])])
        while dives:
            stack = dives.popleft()
            for _ in range(_DIVE_LENGTH):
                if not stack:
                    break
                check_time(self._deadline)
                yield from self._visit(stack)
            if len(stack) > 1 and len(dives) < _MOST_DIVES:
                dives.append([stack.pop(0)])
            if stack:
                dives.append(stack)

    def _visit(self, stack: list[_Node]) -> Iterator[Candidate]:
        node = stack.pop()
        is_level = not self._with_levels or bool((self._low[node.pairs] == self._high[node.pairs]).all())
        classes = None if node.was_enumerated else self._classes(node)
        if classes is not None:
            yield from self._enumerate(node, classes)
            if is_level:
                return
        split = self._split(node)
        if split is None:
            yield Candidate(self._one_step(node.masks), node.fall)
            return
        variable, mask = split
        own, halves = self._masks[variable, node.pairs], []
        for cells in (node.masks[variable] & mask, node.masks[variable] & ~mask):
            masks = [*node.masks[:variable], cells, *node.masks[variable + 1 :]]
            halves.append((masks, node.pairs[(own & cells).astype(bool)]))
        stack += self._open(halves, node.was_enumerated or classes is not None)

    def _open(self, boxes: list[tuple[list[int], Ints]], was_enumerated: bool = False) -> list[_Node]:
        """The boxes that their bounds don't settle, the most promising last."""
        nodes = []
        for masks, pairs in boxes:
            if not masks[START] or not (self._is_stepwise or first_cell(masks[START]) < last_cell(masks[END])):
                continue
            if not self._with_levels:
                pairs = pairs[np.isin(self._tree[pairs], self._tree[pairs[self._fall[pairs] != 0]])]
            if len(pairs) and (fall := self._bound(pairs)) > self._tolerance:
                nodes.append(_Node(masks, pairs, fall, was_enumerated))
        return sorted(nodes, key=lambda node: node.fall)

    def _firsts(self, pairs: Ints) -> Ints:
        """The index in `pairs` at which each tree's leaf pairs begin."""
        return np.flatnonzero(np.diff(self._tree[pairs], prepend=-1))

    def _bound(self, pairs: Ints) -> float:
        firsts = self._firsts(pairs)
        falls = np.maximum.reduceat(self._fall[pairs], firsts)
        if not self._with_levels:
            return float(falls.sum())
        levels = ((np.minimum, self._low), (np.maximum, self._high), (np.minimum, self._low_after))
        by_tree = [*(extreme.reduceat(values[pairs], firsts) for extreme, values in levels), falls]
        sums = np.array([np.bincount(self._part[pairs[firsts]], own, len(self._parts)) for own in by_tree]).T
        totals = {
            part: Bounds._make((own + part.intercept * np.array([1, 1, 1, 0])).tolist())
            for part, own in zip(self._parts, sums, strict=True)
        }
        return self._expression.bounds(totals).fall

    def _split(self, node: _Node) -> tuple[int, int] | None:
        """Choose the variable and mask to branch on: a side of the worst leaf pair, in the least settled tree."""
        firsts, falls = self._firsts(node.pairs), self._fall[node.pairs]
        spreads = np.maximum.reduceat(falls, firsts) - np.minimum.reduceat(falls, firsts)
        if self._with_levels:
            levels = self._before[node.pairs]
            spreads += (np.maximum.reduceat(levels, firsts) - np.minimum.reduceat(levels, firsts)) / 4
        stops = np.append(firsts[1:], len(falls))
        for tree in np.argsort(-spreads):
            worst = node.pairs[firsts[tree] + falls[firsts[tree] : stops[tree]].argmax()]
            for variable, (mask, cells) in enumerate(zip(self._masks[:, worst], node.masks, strict=True)):
                if cells & ~mask:
                    return variable, mask
        return None

    def _classes(self, node: _Node) -> list[list[int]] | None:
        """For each variable, the sets of the box's cells that no leaf pair tells apart. None if there are too many."""
        room, found = min(_MOST_CELLS, max(_MOST_PRODUCTS // len(node.pairs), 1)), []
        for cells, own in zip(node.masks, self._masks, strict=True):
            classes = [cells]
            for mask in set(own[node.pairs].tolist()):
                if cells & ~mask:
                    classes = [half for whole in classes for half in (whole & mask, whole & ~mask) if half]
                    if len(classes) > room:
                        return None
            room //= len(classes)
            found.append(sorted(classes))
        return found

    def _enumerate(self, node: _Node, classes: list[list[int]]) -> Iterator[Candidate]:
        """Evaluate every cell of a small box, as one product of two matrices, and yield the worst."""
        shape = [len(own) for own in classes]
        halves: list[Bools] = [np.ones((1, len(node.pairs)), bool)] * 2
        for variable, own in enumerate(classes):
            if len(own) > 1:
                side = int(len(halves[0]) ** 2 >= math.prod(shape))
                meets = (np.array(own, object)[:, None] & self._masks[variable, node.pairs]).astype(bool)
                halves[side] = (halves[side][:, None] & meets).reshape(-1, len(node.pairs))
        rows, columns = (half.astype(float) for half in halves)

        def total(values: Floats, chosen: Bools | slice) -> Floats:
            return np.ravel((rows[:, chosen] * values[node.pairs][chosen]) @ columns[:, chosen].T)

        if self._with_levels:
            before, after = {}, {}
            for number, part in enumerate(self._parts):
                chosen = self._part[node.pairs] == number
                before[part], raised = (
                    total(values, chosen) + part.intercept for values in (self._before, self._after)
                )
                after[part] = np.where(total(self._fall, chosen) > 0, raised, np.maximum(raised, before[part]))
            levels = self._expression.values(before)
            falls = levels - self._expression.values(after)
            falls[np.isnan(falls)] = np.inf  # a fall may hide behind a step where a map gives no number
        else:
            falls, levels = total(self._fall, slice(None)), total(self._before, slice(None))
        is_candidate = (falls > self._tolerance).reshape(shape[START], shape[END], -1)
        if not self._is_stepwise:
            starts, ends = [*map(first_cell, classes[START])], [*map(last_cell, classes[END])]
            is_candidate &= np.less.outer(starts, ends)[..., None]
        if len(found := np.flatnonzero(is_candidate)):
            # The largest fall may be lost in the rounding of a large value, where a smaller one is not.
            excess = falls[found] - self._tolerance
            for cell in dict.fromkeys(found[[excess.argmax(), (excess / np.abs(levels[found])).argmax()]]):
                masks = [own[at] for own, at in zip(classes, np.unravel_index(cell, shape), strict=True)]
                yield Candidate(self._one_step(masks), float(falls[cell]))

    def _one_step(self, masks: list[int]) -> list[int]:
        start = first_cell(masks[START])
        return [1 << start, 1 << (start + 1 if self._is_stepwise else last_cell(masks[END])), *masks[END + 1 :]]
