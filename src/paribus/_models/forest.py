"""A sum of decision trees as flat arrays, whichever library grew them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from paribus._models.structure import DeclinedError
from paribus._text import Text
from paribus._threads import in_threads
from paribus._types import Array, Bools, Floats

_PAST_FLOAT32 = 2.0**128  # where the float32 after the greatest would lie
_PIECE = 2**15  # so many thresholds at a time stay in the cache


@dataclass(frozen=True, eq=False)
class Forest:
    """The additive value of a row is `intercept` plus the sum of its leaves' values over `divisor`.

    At a node, a row whose value `x` is missing goes left if `missing_left`. Any other goes left if `x <= threshold`
    in float64 or, where the node has a set of levels, if `x` cut to a whole number is in the set.
    """

    roots: Array  # int32: tree i has the nodes from roots[i] up to the next root
    first_output: Array  # int32: the output that a tree's first column of `value` adds to
    left: Array  # int32
    right: Array  # int32
    column: Array  # int32, -1 at a leaf
    threshold: Floats
    missing_left: Bools
    value: Floats  # (nodes, outputs of one tree)
    intercept: Floats  # (outputs,)
    level_bounds: Array  # int32: node i's set is the bitmap level_words[level_bounds[i] : level_bounds[i + 1]]
    level_words: Array  # uint32
    divisor: float = 1.0
    missing_bands: dict[int, tuple[float, float]] = field(default_factory=dict)  # by column: these count as missing

    @cached_property
    def has_levels(self) -> Bools:
        """For each node, whether it splits on a set of levels."""
        return np.asarray(np.diff(self.level_bounds) > 0)

    def goes_left(self, nodes: Array | int, values: Floats) -> Bools:
        """For nodes and values that broadcast together."""
        goes_left: Bools = values <= self.threshold[nodes]
        if len(self.level_words):
            first = self.level_bounds[nodes]
            is_known = (values > -1) & (np.abs(values) < 32 * (self.level_bounds[nodes + 1] - first))
            level = np.where(is_known, values, 0).astype(np.int64)
            is_member = self.level_words[np.where(is_known, first + level // 32, 0)] >> level % 32 & 1
            goes_left = np.where(self.has_levels[nodes], is_known & (is_member == 1), goes_left)
        is_missing = np.isnan(values)
        if self.missing_bands:
            bands = np.tile([1.0, 0.0], (max(self.column.max(), *self.missing_bands) + 1, 1))
            bands[list(self.missing_bands)] = list(self.missing_bands.values())
            is_missing |= (bands[self.column[nodes], 0] <= values) & (values <= bands[self.column[nodes], 1])
        return np.where(is_missing, self.missing_left[nodes], goes_left) if is_missing.any() else goes_left

    def values(self, matrix: Floats) -> Floats:
        """Each row's additive values, found plainly: for a few rows only."""
        nodes, children = np.tile(self.roots.astype(np.intp), len(matrix)), np.column_stack([self.right, self.left])
        cells, firsts = matrix.ravel(), np.arange(len(matrix)).repeat(len(self.roots)) * matrix.shape[1]
        moving = np.flatnonzero(self.column.take(nodes) >= 0)
        while len(moving):
            inner = nodes.take(moving)
            goes_left = self.goes_left(inner, cells.take(firsts.take(moving) + self.column.take(inner)))
            nodes[moving] = below = children.take(2 * inner + goes_left)
            moving = moving[self.column.take(below) >= 0]
        nodes = nodes.reshape(len(matrix), len(self.roots))
        adds_to = np.eye(len(self.intercept))[self.first_output[:, None] + np.arange(self.value.shape[1])]
        return np.asarray(self.intercept + np.einsum("rtk,tko->ro", self.value[nodes], adds_to) / self.divisor)

    def splits_on_levels(self, column: int) -> bool:
        return bool((self.column[self.has_levels] == column).any())

    def thresholds(self, column: int) -> Floats:
        """Every t, in order, for which some split on the column tells x <= t from x > t."""
        found = self.threshold[(self.column == column) & ~self.has_levels]
        if len(found) and column in self.missing_bands:
            low, high = self.missing_bands[column]
            found = np.append(found, [np.nextafter(low, -np.inf), high])
        return np.unique(found[found < np.inf])


def join_trees(
    sizes: Sequence[int] | Array,
    *,
    left: Array,
    right: Array,
    column: Array,
    threshold: Array,
    missing_left: Array,
    value: Array,
    intercept: Any,
    first_output: Any = 0,
    level_sets: dict[int, Array] | None = None,
    divisor: float = 1.0,
    missing_bands: dict[int, tuple[float, float]] | None = None,
) -> Forest:
    """A forest from its trees' nodes, laid end to end.

    Each tree's root comes first, children count from it, and `left` is negative at a leaf.
    `level_sets` has the bitmap, in 32-bit words, of each node that splits on levels.
    """
    if not len(sizes):
        raise DeclinedError(Text("it has no trees"))
    roots = (np.cumsum(sizes) - sizes).astype(np.int32)
    root_of, is_leaf = np.repeat(roots, sizes), left < 0
    leaf_values = np.where(is_leaf[:, None], value.reshape(len(left), -1), np.float64(0))
    if not np.isfinite(leaf_values).all():
        raise DeclinedError(Text("some of its leaves are not finite"))
    sets = dict(sorted((level_sets or {}).items()))
    lengths = np.zeros(len(left) + 1, np.int32)
    lengths[1:][list(sets)] = [len(words) for words in sets.values()]
    return Forest(
        roots=roots,
        first_output=np.broadcast_to(first_output, len(roots)).astype(np.int32),
        left=np.add(left, root_of, dtype=np.int32),
        right=np.add(right, root_of, dtype=np.int32),
        column=np.where(is_leaf, -1, column.astype(np.int32, copy=False)),
        threshold=np.require(threshold, np.float64, ["C", "A", "W"]),
        missing_left=missing_left.astype(bool),
        value=np.ascontiguousarray(leaf_values),
        intercept=np.array(intercept, np.float64).ravel(),
        level_bounds=np.cumsum(lengths, dtype=np.int32),
        level_words=np.concatenate([np.zeros(0, np.uint32), *sets.values()]).astype(np.uint32),
        divisor=divisor,
        missing_bands=missing_bands or {},
    )


def level_bitmap(levels: Array) -> Array:
    """A set of whole numbers as 32-bit words."""
    members = np.zeros((int(np.max(levels, initial=0)) // 32 + 1) * 32, bool)
    members[levels] = True
    return np.packbits(members, bitorder="little").view("<u4")


def float32_threshold(threshold: Array, strict: bool = False) -> Floats:
    """The greatest float64 `x` for which `float32(x) <= threshold`, or `<` if `strict`."""
    if threshold.size > _PIECE:
        pieces = np.array_split(threshold, -(-threshold.size // _PIECE))
        return np.concatenate([*in_threads(partial(float32_threshold, strict=strict), pieces)])
    with np.errstate(over="ignore"):
        near = threshold.astype(np.float32)
        is_above = near >= threshold if strict else near > threshold
        other = np.nextafter(near, np.where(is_above, np.float32(-np.inf), np.float32(np.inf)))
        ends = (np.clip(end.astype(np.float64), -_PAST_FLOAT32, _PAST_FLOAT32) for end in (near, other))
        middle: Floats = (next(ends) + next(ends)) / 2
        rounds_up = middle.astype(np.float32) > middle
    np.nextafter(middle, -np.inf, out=middle, where=rounds_up)
    middle[(near == other) & ~is_above] = np.inf
    return middle
