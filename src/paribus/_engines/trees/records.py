"""The arrays that the kernels work on. Kernels allocate nothing, so their scratch space is here too."""

from typing import NamedTuple

from paribus._types import Array, Bools, Floats, Ints

NONE = -1  # in place of a feature or a table
KEEP_LEFT, KEEP_RIGHT = 1, 2  # the parts of a division that are divided again, as bits
BYTE_ROOM = 264  # for a byte's 256 sums of weights: an odd number of cache lines, so that they spread over the cache
JOIN = 4  # in their place, for the union of two groups


class NodeArrays(NamedTuple):
    """The fields of a `Forest`, as a tuple that Numba takes."""

    roots: Array
    first_output: Array
    left: Array
    right: Array
    column: Array
    threshold: Floats
    missing_left: Bools
    value: Floats
    level_bounds: Array
    level_words: Array
    scale: Floats  # for each output, what turns a leaf's value into a whole number


class Grid(NamedTuple):
    """The features that one pass varies, numbered from 0, and the tables of steps that it fills.

    Cell 0 is the table of the rows as they are.
    """

    feature_of: Ints  # by matrix column, or NONE
    values_at: Ints  # by matrix column: where its value at each position starts in `values`
    n_sorted: Ints  # by matrix column: how many of those values, from the first, are in order
    values: Floats
    size: Ints  # by feature: its number of positions
    single_at: Ints  # by feature: the first cell of its table
    pair_at: Array  # by two features in either order, or NONE. The lower-numbered feature varies slowest.


class Rows(NamedTuple):
    """A block of rows."""

    values: Floats  # (columns that the trees split on, rows)
    place: Ints  # by matrix column: where it is in `values`
    weights: Ints  # empty if every row counts once


class Splits(NamedTuple):
    """Where the bitset of each distinct split lies in a block's table of them.

    A column has a bitset for missing, then one for each level, then one for each threshold, then a spare.
    """

    missing_at: Ints  # by place, and then the table's length
    n_levels: Ints  # by place
    edges: Floats  # by bitset: its threshold, or infinity
    bitset_of: Array  # by node with a threshold


class Bitsets(NamedTuple):
    """Room for a block's sets of rows as bits."""

    table: Array  # uint64 (bitsets, words or more): the rows that each distinct split sends left
    registers: Array  # uint64 (registers, words or more): all rows, the rows that a node sends left, then groups' rows
    sizes: Ints  # by register: the number or weight of its rows
    byte_weights: Ints  # for each byte of a bitset and each of its 256 values, the weight of its rows; or empty
    has_missing: Bools  # by place
    found: Array  # uint32: room for the results of one word's searches


class Program(NamedTuple):
    """Every division of a group that a descent makes, in order. It is the same for all blocks."""

    # int32 (divisions, 4): the node, the group's register, its left part's, and the parts to keep; or else two
    # groups' registers, their union's, and JOIN
    divisions: Array
    counts: Ints  # by division: the number or weight of the rows that go left


class Path(NamedTuple):
    """What is known along the way from a root. The two nodes at depth d have the slots 2d and 2d + 1."""

    groups: Ints  # (slots, groups, 4): two failed features or NONE, its list or register, and its size
    n_groups: Ints  # by slot
    runs: Array  # (slots, runs, 2): the stretches of positions, of the parent's feature, that lead to the node
    n_runs: Ints  # by slot
    slot_of: Ints  # by feature: the slot that has its runs, or NONE if the path has no split on it
    carried: Ints  # by the other failed feature, plus 1: the place of a group that goes down both sides of a node
    features: Ints  # those with a split on the path
    trail: Ints  # (depths, 4): the node, its slot, its feature's earlier `slot_of`, and the first unused member
    members: Array  # uint32: the groups' lists of rows. Empty if their sizes come from a `Program`.


class CellDifferences(NamedTuple):
    """Differences between neighbouring cells, as whole numbers, of shape (outputs, cells, lanes)."""

    cells: Ints
    by_row: bool  # each row has a lane; or else the two lanes are the halves of one 128-bit sum over rows
