"""Sets of rows as bits. A split costs about a cycle for every 64 rows of the block, however few of them reach it."""

import numpy as np

from paribus._engines.compiler import inlined, kernel
from paribus._engines.trees.intrinsics import (
    LINE_WORDS,
    load,
    lowest_bit,
    occupied,
    popcount,
    popcounts,
    store,
    total,
    zeros,
)
from paribus._engines.trees.records import (
    BYTE_ROOM,
    JOIN,
    KEEP_LEFT,
    KEEP_RIGHT,
    Bitsets,
    NodeArrays,
    Program,
    Rows,
    Splits,
)
from paribus._types import Array, Floats, Ints

_ONE, _BYTE = np.uint64(1), np.uint64(255)


@kernel
def fill_bitsets(splits: Splits, rows: Rows, sets: Bitsets) -> None:
    """Make a block's bitsets: that of all rows, and those of the distinct splits."""
    n_rows = rows.values.shape[1]
    n_words = (n_rows + 63) // 64
    for word in range(n_words, LINE_WORDS * _n_lines(n_words)):
        sets.registers[0, word] = 0
    for word in range(n_words):
        sets.registers[0, word] = ~np.uint64(0) >> np.uint64(max(64 * word + 64 - n_rows, 0))
    for place in range(len(rows.values)):
        start, stop = splits.missing_at[place], splits.missing_at[place + 1]
        first_edge = start + 1 + splits.n_levels[place]
        for bitset in range(start, stop):
            for word in range(n_words):
                sets.table[np.uint64(bitset), word] = 0
        sets.has_missing[place] = _mark_missing_and_levels(rows.values[place], sets.table[start:first_edge])
        _mark_thresholds(rows.values[place], splits.edges[first_edge:stop], sets.table[first_edge:stop], sets.found)
        for bitset in range(first_edge + 1, stop - 1):  # rows below one threshold are below the next
            _include(sets.table[bitset], sets.table[bitset - 1], n_words)


@inlined
def _mark_missing_and_levels(values: Floats, table: Array) -> bool:
    """Returns whether any value is missing."""
    has_missing = False
    for word in range((len(values) + 63) // 64):
        chunk, missing = values[64 * word : 64 * word + 64], np.uint64(0)
        for i in range(len(chunk)):
            missing |= np.uint64(np.isnan(chunk[i])) << np.uint64(i)
        table[0, word] = missing
        has_missing |= bool(missing)
        for i in range(len(chunk) if len(table) > 1 else 0):
            if -1 < chunk[i] < len(table) - 1:
                table[1 + np.int64(chunk[i]), word] |= _ONE << np.uint64(i)
    return has_missing


@inlined
def _mark_thresholds(values: Floats, edges: Floats, table: Array, found: Array) -> None:
    """Mark each row at the first threshold that it doesn't exceed, or at the spare bitset after the last.

    A word's 64 binary searches go in step, so that their loads overlap.
    """
    for word in range((len(values) + 63) // 64):
        chunk, size = values[64 * word : 64 * word + 64], len(edges)
        for i in range(len(chunk)):
            found[i] = 0
        while size > 1:
            half = size >> 1
            middles = edges[half - 1 :]
            for i in range(len(chunk)):
                found[i] += half * (not chunk[i] <= middles[found[i]])
            size -= half
        for i in range(len(chunk)):
            table[found[i], word] |= _ONE << np.uint64(i)


@kernel
def fill_byte_weights(weights: Ints, byte_weights: Ints) -> None:
    """A kernel of its own, so that a call without weights doesn't wait for it to compile."""
    for byte in range((len(weights) + 7) // 8):
        sums = byte_weights[BYTE_ROOM * byte : BYTE_ROOM * byte + 256]
        sums[0] = 0
        for bit in range(min(len(weights) - 8 * byte, 8)):
            without, weight, added = sums[: 1 << bit], weights[8 * byte + bit], sums[1 << bit :]
            for lower in range(len(without)):
                added[lower] = without[lower] + weight
    for byte in range((len(weights) + 7) // 8, (len(weights) + 63) // 64 * 8):
        byte_weights[BYTE_ROOM * byte] = 0


@inlined
def _include(target: Array, source: Array, n_words: int) -> None:
    for word in range(n_words):
        target[word] |= source[word]


@kernel
def run_program(nodes: NodeArrays, splits: Splits, rows: Rows, sets: Bitsets, program: Program, size: int) -> None:
    """Add a block's rows, whose number or weight is `size`, to the counts. An empty group costs next to nothing."""
    n_words, marked, mask = (rows.values.shape[1] + 63) // 64, -1, sets.registers[1]
    sets.sizes[0] = size
    for i in range(len(program.counts)):
        node, source, left = program.divisions[i, 0], np.uint64(program.divisions[i, 1]), program.divisions[i, 2]
        if program.divisions[i, 3] == JOIN:
            _join(sets, (np.uint64(node), source, np.uint64(left)), n_words)
            continue
        size, left_size = sets.sizes[source], 0
        if size:
            if node != marked:
                marked, is_made = node, _mark_left(nodes, splits, rows, sets, node, n_words)
                mask = sets.registers[1] if is_made else sets.table[splits.bitset_of[node]]
            if len(sets.byte_weights):
                left_size = _weigh(sets, mask, (source, np.uint64(left)), size, n_words)
            else:
                left_size = _divide(sets, mask, (source, np.uint64(left)), program.divisions[i, 3], n_words)
            program.counts[i] += left_size
        sets.sizes[np.uint64(left)], sets.sizes[np.uint64(left + 1)] = left_size, size - left_size


@inlined
def _mark_left(nodes: NodeArrays, splits: Splits, rows: Rows, sets: Bitsets, node: int, n_words: int) -> bool:
    """Make the bitset of the rows that a node sends left; or return False, if it is that of its threshold."""
    first, stop, place = nodes.level_bounds[node], nodes.level_bounds[node + 1], rows.place[nodes.column[node]]
    if first == stop and not (nodes.missing_left[node] and sets.has_missing[place]):
        return False
    missing_at = splits.missing_at[place]
    mask, missing, below = sets.registers[1], sets.table[missing_at], sets.table[splits.bitset_of[node]]
    with_missing, with_below = -np.uint64(nodes.missing_left[node]), -np.uint64(first == stop)
    for word in range(n_words):
        mask[word] = (missing[word] & with_missing) | (below[word] & with_below)
    for i in range(stop - first):
        bits = np.uint64(nodes.level_words[first + i])
        while bits:
            _include(mask, sets.table[missing_at + 1 + 32 * i + lowest_bit(bits)], n_words)
            bits &= bits - _ONE
    return True


@inlined
def _divide(sets: Bitsets, mask: Array, at: tuple[np.uint64, np.uint64], kept: int, n_words: int) -> int:
    """The number of a group's rows that go left. `at` is the group's register, and its left part's."""
    source, left, right = sets.registers[at[0]], sets.registers[at[1]], sets.registers[at[1] + _ONE]
    n_lines, counts = _n_lines(n_words), zeros()
    if not kept:
        for line in range(n_lines):
            counts = counts + popcounts(load(source, line) & load(mask, line))
    elif kept == KEEP_LEFT:
        for line in range(n_lines):
            both = load(source, line) & load(mask, line)
            store(left, line, both)
            counts = counts + popcounts(both)
    elif kept == KEEP_RIGHT:
        for line in range(n_lines):
            own = load(source, line)
            both = own & load(mask, line)
            store(right, line, own ^ both)
            counts = counts + popcounts(both)
    else:
        for line in range(n_lines):
            own = load(source, line)
            both = own & load(mask, line)
            store(left, line, both)
            store(right, line, own ^ both)
            counts = counts + popcounts(both)
    return int(total(counts))


@inlined
def _join(sets: Bitsets, at: tuple[np.uint64, np.uint64, np.uint64], n_words: int) -> None:
    """The register of an empty group was never written, so the other's is taken in its place."""
    first, second = sets.sizes[at[0]], sets.sizes[at[1]]
    one, other = sets.registers[at[0] if first else at[1]], sets.registers[at[1] if second else at[0]]
    both, sets.sizes[at[2]] = sets.registers[at[2]], first + second
    for line in range(_n_lines(n_words) if first + second else 0):
        store(both, line, load(one, line) | load(other, line))


@inlined
def _weigh(sets: Bitsets, mask: Array, at: tuple[np.uint64, np.uint64], size: int, n_words: int) -> int:
    """The weight of a group's rows that go left, for at most 64 words. The part with fewer words in use is weighed."""
    source, left, right = sets.registers[at[0]], sets.registers[at[1]], sets.registers[at[1] + _ONE]
    in_left = in_right = np.uint64(0)
    for line in range(_n_lines(n_words)):
        own = load(source, line)
        both = own & load(mask, line)
        store(left, line, both)
        store(right, line, own ^ both)
        in_left |= occupied(both) << np.uint64(LINE_WORDS * line)
        in_right |= occupied(own ^ both) << np.uint64(LINE_WORDS * line)
    is_right = popcount(in_right) < popcount(in_left)
    part, words, weight = sets.registers[at[1] + np.uint64(is_right)], in_right if is_right else in_left, 0
    while words:
        word = lowest_bit(words)
        weight += _word_weight(sets.byte_weights, word, part[np.uint64(word)])
        words &= words - _ONE
    return size - weight if is_right else weight


@inlined
def _n_lines(n_words: int) -> int:
    return (n_words + LINE_WORDS - 1) // LINE_WORDS


@inlined
def _word_weight(byte_weights: Ints, word: int, bits: np.uint64) -> int:
    total = 0
    for byte in range(8):
        total += byte_weights[np.uint64(BYTE_ROOM * (8 * word + byte)) + (bits >> np.uint64(8 * byte) & _BYTE)]
    return total
