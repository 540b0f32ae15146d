"""Sets of rows as bits. A split costs about a cycle for every 64 rows of the block, however few of them reach it."""

import numpy as np

from paribus._engines.compiler import kernel, step
from paribus._engines.trees.intrinsics import lowest_bit, popcount
from paribus._engines.trees.records import Nodes, Rows, Sets, Splits
from paribus._types import Array, Floats, Ints

_ONE, _BYTE = np.uint64(1), np.uint64(255)


@kernel
def fill_bitsets(splits: Splits, rows: Rows, sets: Sets, found: Array) -> None:
    """Make a block's bitsets: that of all rows, and those of the distinct splits. `found` is room for 64 numbers."""
    n_rows = rows.values.shape[1]
    for word in range(sets.n_words):
        count = min(n_rows - 64 * word, 64)
        sets.words[word] = ~np.uint64(0) >> np.uint64(64 - count)
    for place in range(len(rows.values)):
        start, stop = splits.missing_at[place], splits.missing_at[place + 1]
        first_edge = start + 1 + splits.n_levels[place]
        for bitset in range(start, stop):
            for word in range(sets.n_words):
                sets.table[np.uint64(bitset), word] = 0
        _mark_missing_and_levels(rows.values[place], sets.table[start:first_edge])
        if stop - first_edge > 1:
            _mark_thresholds(rows.values[place], splits.edges[first_edge:stop], sets.table[first_edge:stop], found)
        for bitset in range(first_edge + 1, stop - 1):  # rows below one threshold are below the next
            _include(sets.table[bitset, : sets.n_words], sets.table[bitset - 1])
    _fill_byte_weights(rows.weights, sets.byte_weights)


@step
def _mark_missing_and_levels(values: Floats, table: Array) -> None:
    for word in range((len(values) + 63) // 64):
        chunk, missing = values[64 * word : 64 * word + 64], np.uint64(0)
        for i in range(len(chunk)):
            missing |= np.uint64(np.isnan(chunk[i])) << np.uint64(i)
        table[0, word] = missing
        for i in range(len(chunk) if len(table) > 1 else 0):
            if -1 < chunk[i] < len(table) - 1:
                table[1 + np.int64(chunk[i]), word] |= _ONE << np.uint64(i)


@step
def _mark_thresholds(values: Floats, edges: Floats, table: Array, found: Array) -> None:
    """Mark each row at the first threshold that it doesn't exceed, or at the spare bitset after the last.

    A word's 64 binary searches go in step, so that their loads overlap.
    """
    for word in range((len(values) + 63) // 64):
        chunk, size = values[64 * word : 64 * word + 64], len(edges)
        for i in range(len(chunk)):
            found[i] = 0
        while size > 1:
            half = np.uint64(size >> 1)
            for i in range(len(chunk)):
                found[i] += half * np.uint64(not chunk[i] <= edges[found[i] + half - _ONE])
            size -= size >> 1
        for i in range(len(chunk)):
            table[found[i], word] |= _ONE << np.uint64(i)


@step
def _fill_byte_weights(weights: Ints, byte_weights: Ints) -> None:
    for byte in range((len(weights) + 7) // 8):
        sums = byte_weights[256 * byte : 256 * byte + 256]
        sums[0] = 0
        for bit in range(min(len(weights) - 8 * byte, 8)):
            without, weight, added = sums[: 1 << bit], weights[8 * byte + bit], sums[1 << bit :]
            for lower in range(len(without)):
                added[lower] = without[lower] + weight
    for byte in range((len(weights) + 7) // 8, (len(weights) + 63) // 64 * 8):
        byte_weights[256 * byte] = 0


@step
def _include(target: Array, source: Array) -> None:
    for word in range(len(target)):
        target[word] |= source[word]


@step
def mark_left(nodes: Nodes, splits: Splits, rows: Rows, sets: Sets, node: int) -> None:
    """Make the bitset of the rows that a node sends left."""
    mask = sets.words[sets.n_words : 2 * sets.n_words]
    levels = nodes.level_words[nodes.level_bounds[node] : nodes.level_bounds[node + 1]]
    missing_at = splits.missing_at[rows.place[nodes.column[node]]]
    missing, below = sets.table[missing_at], sets.table[splits.bitset_of[node]]
    with_missing, with_below = -np.uint64(nodes.missing_left[node]), -np.uint64(len(levels) == 0)
    for word in range(len(mask)):
        mask[word] = (missing[word] & with_missing) | (below[word] & with_below)
    for i in range(len(levels)):
        bits = np.uint64(levels[i])
        while bits:
            _include(mask, sets.table[missing_at + 1 + 32 * i + lowest_bit(bits)])
            bits &= bits - _ONE


@step
def split_bitset(sets: Sets, source_at: int, left_at: int, right_at: int, is_last: bool) -> int:
    """The number or weight of a set's rows that go left. Unless the split `is_last`, both parts are written out."""
    mask, source = sets.words[sets.n_words : 2 * sets.n_words], sets.words[source_at:]
    left, right, total = sets.words[left_at:], sets.words[right_at:], 0
    if len(sets.byte_weights):
        for word in range(len(mask)):
            total += _word_weight(sets.byte_weights, word, source[word] & mask[word])
        for word in range(0 if is_last else len(mask)):
            left[word], right[word] = source[word] & mask[word], source[word] & ~mask[word]
    elif is_last:
        for word in range(len(mask)):
            total += popcount(source[word] & mask[word])
    else:
        for word in range(len(mask)):
            both = source[word] & mask[word]
            left[word], right[word] = both, source[word] ^ both
            total += popcount(both)
    return total


@step
def _word_weight(byte_weights: Ints, word: int, bits: np.uint64) -> int:
    total = 0
    for byte in range(8):
        total += byte_weights[np.uint64(2048 * word + 256 * byte) + (bits >> np.uint64(8 * byte) & _BYTE)]
    return total
