"""A forest made ready for the kernels."""

from functools import cached_property

import numpy as np

from paribus._engines.trees.fixed_point import leaf_scales
from paribus._engines.trees.records import NodeArrays, Rows, Splits
from paribus._models.forest import Forest
from paribus._types import Array, Floats, Ints

_TOP_LEVELS = 6


class PreparedForest:
    """A forest's node arrays, with what the kernels and the planning of blocks need to know of it.

    Attributes:
        place: For each matrix column, its position among those that are `used`.
        used: The matrix columns that some node splits on.
        top_nodes: The inner nodes near the roots.
        depth: The depth of the deepest leaf.
        mean_depth: The mean depth of a leaf.
    """

    def __init__(self, forest: Forest, columns: Ints) -> None:
        """`columns` are those that features may ask about, whether or not a node splits on them."""
        self.forest, width = forest, max(columns.max(initial=0), forest.column.max()) + 1
        self.nodes = NodeArrays._make(
            [*(getattr(forest, name) for name in NodeArrays._fields[:-1]), leaf_scales(forest)]
        )
        self.is_used = np.zeros(width + 1, bool)
        self.is_used[forest.column] = True  # a leaf's column is -1, which is the extra one
        self.used = np.flatnonzero(self.is_used[:-1])
        self.place = np.cumsum(self.is_used[:-1]) - 1
        inner, self.top_nodes = _inner_nodes_by_depth(forest)
        self.n_trees, self.n_outputs, self.n_inner = len(forest.roots), len(forest.intercept), sum(inner)
        self.depth = len(inner)
        n_leaves = self.n_inner + self.n_trees
        self.mean_depth = sum((depth + 2) * count for depth, count in enumerate(inner)) / n_leaves

    def mark_missing(self, values: Floats, columns: Ints) -> Floats:
        """Write NaN over whatever else counts as missing, in an array with one line for each column."""
        if self.forest.missing_bands:
            bands = np.array([self.forest.missing_bands.get(j, (1, 0)) for j in columns.tolist()]).reshape(-1, 2)
            values[(bands[:, :1] <= values) & (values <= bands[:, 1:])] = np.nan
        return values

    def rows(self, matrix: Array, block: slice | Ints, weights: Ints | None = None) -> Rows:
        chosen = matrix[block].T if len(self.used) == matrix.shape[1] else matrix[block].T[self.used]
        values = self.mark_missing(np.array(chosen, np.float64, order="C"), self.used)
        return Rows(values, self.place, np.zeros(0, np.int64) if weights is None else weights[block])

    @cached_property
    def splits(self) -> Splits:
        forest, n_words = self.forest, np.diff(self.forest.level_bounds)
        n_levels = np.zeros(len(self.used), np.int64)
        np.maximum.at(n_levels, self.place[forest.column[forest.has_levels]], 32 * n_words[forest.has_levels])
        nodes = np.flatnonzero((forest.column >= 0) & ~forest.has_levels)
        nodes = nodes[np.argsort(forest.threshold[nodes])]
        nodes = nodes[np.argsort(forest.column[nodes], kind="stable")]
        place, threshold = self.place[forest.column[nodes]], forest.threshold[nodes]
        is_first = np.ones(len(nodes), bool)
        is_first[1:] = (place[1:] != place[:-1]) | (threshold[1:] != threshold[:-1])
        others = np.cumsum(n_levels + 2)  # the bitsets that aren't for thresholds, up to each column's end
        missing_at = np.concatenate([[0], others + np.cumsum(np.bincount(place[is_first], minlength=len(others)))])
        bitset_of, edges = np.zeros(len(forest.column), np.int32), np.full(missing_at[-1], np.inf)
        bitset_of[nodes] = np.cumsum(is_first) - 1 + others[place] - 1
        edges[bitset_of[nodes]] = threshold
        return Splits(missing_at, n_levels, edges, bitset_of)


def _inner_nodes_by_depth(forest: Forest) -> tuple[list[int], Array]:
    """The number of inner nodes at each depth, and the inner nodes of the top levels."""
    counts, top, nodes = list[int](), [forest.roots[:0]], forest.roots
    is_inner = forest.column >= 0
    while len(nodes := nodes.compress(is_inner.take(nodes))):
        if len(counts) < _TOP_LEVELS:
            top.append(nodes)
        counts.append(len(nodes))
        nodes = np.stack([forest.left.take(nodes), forest.right.take(nodes)], axis=1).ravel()
    return counts, np.concatenate(top)
