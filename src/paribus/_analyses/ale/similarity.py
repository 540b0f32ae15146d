"""Orders unordered levels for ALE, so that neighbouring levels have similar rows."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from paribus._analyses.support.bins import by_level, by_weight, has_levels, read_input
from paribus._data.axis import Axis
from paribus._data.block import Block
from paribus._types import Floats, Ints, Name

_BINS = 100


def by_similarity(axis: Axis, sample: Block, inputs: Sequence[Name], categorical: Collection[Name]) -> Axis:
    """Order the levels by the first coordinate of a classical multidimensional scaling. Unseen ones come last."""
    codes = axis.locate(sample.table.column(axis.name))
    rows = np.flatnonzero((codes >= 0) & (codes < len(axis.points)))
    seen, codes = np.unique(codes[rows], return_inverse=True)
    if len(seen) < 3:
        return axis
    sample = sample.take(rows)
    squares = np.zeros((len(seen), len(seen)))
    for name in inputs:
        if name != axis.name:
            squares += _distances(sample, name, codes, categorical) ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    sizes, directions = np.linalg.eigh(-squares)
    line = np.round(directions[:, -1] * np.sqrt(max(sizes[-1], 0)), 6)
    # Either direction would do. Take the one in which the first level, in reading order, comes early.
    line *= -np.sign(line[np.argmax(line != 0)])
    order = np.concatenate([seen[np.argsort(line, kind="stable")], np.setdiff1d(np.arange(len(axis.points)), seen)])
    return replace(axis, points=axis.points[order])


def _distances(sample: Block, name: Name, levels: Ints, categorical: Collection[Name]) -> Floats:
    """The distance between each two levels' distributions of another feature, from 0 to about 1.

    For levels it is the total variation distance. For numbers it is the Wasserstein distance in ranks, which, unlike
    the Kolmogorov-Smirnov distance, still grows once the distributions no longer overlap.
    """
    column, shares, size = read_input(sample.table, name), sample.row_weights / sample.row_weights.sum(), _BINS + 2
    is_level = has_levels(column, name, categorical)
    bins = by_level(column, shares, size) if is_level else by_weight(column, shares, _BINS, size)[0]
    spread = np.bincount(levels * size + bins.codes, shares, (levels.max() + 1) * size).astype(float).reshape(-1, size)
    overall, spread = spread.sum(axis=0), spread / spread.sum(axis=1, keepdims=True)
    if bins.is_ordered:
        lengths = overall[:-2] + overall[1:-1]  # twice the distance in rank from each bin to the next
        spread = np.column_stack([spread[:, :-2].cumsum(axis=1) * lengths, spread[:, -1]])
    else:
        spread /= 2
    return np.array([np.abs(spread - own).sum(axis=1) for own in spread])
