"""Putting rows that the trees treat alike side by side. Then most of a block's groups are empty, and are skipped."""

import numpy as np

from paribus._engines.trees.prepared import Prepared
from paribus._types import Array, Ints

_KEY_BITS, _COLUMN_BITS = 12, 4


def alike_together(prepared: Prepared, matrix: Array) -> Ints:
    """The rows along a Z-order curve through the columns that are split on most. Any order gives the same sums."""
    forest = prepared.forest
    nodes = prepared.top_nodes[~forest.has_levels[prepared.top_nodes]]
    key = np.zeros(len(matrix), np.uint16)
    for column, bits in _share_bits(np.bincount(forest.column[nodes], minlength=1)).items():
        thresholds, n_bins = np.sort(forest.threshold[nodes[forest.column[nodes] == column]]), 2 ** len(bits)
        values, bins = np.array(matrix[:, column], np.float64), np.zeros(len(matrix), np.uint8)
        for edge in thresholds[len(thresholds) * np.arange(1, n_bins) // n_bins]:
            bins += values > edge
        for i, bit in enumerate(reversed(bits)):
            key |= (bins >> i & 1).astype(np.uint16) << bit
    return np.argsort(key, kind="stable")


def _share_bits(n_splits: Ints) -> dict[int, list[int]]:
    """Each column's bits of the key, highest first. Each bit goes to the column with the most splits left in a bin."""
    claims, bits = n_splits.astype(float), dict[int, list[int]]()
    for bit in reversed(range(_KEY_BITS)):
        if claims[column := int(claims.argmax())]:
            bits.setdefault(column, []).append(bit)
            claims[column] *= 0.5 * (len(bits[column]) < _COLUMN_BITS)
    return bits
