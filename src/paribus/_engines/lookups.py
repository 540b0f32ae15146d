"""Terms that are looked up in tables, as the linear engine needs them.

For a sweep, a lookup reads only swept columns, only others, or some of each. The last kind crosses: it has a value
for each cell and each bin of its other columns.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from paribus._models.linear import Lookup
from paribus._types import Array, Floats, Ints

_BLOCK = 2**16  # values at once, so that they stay in the cache


def bins_of(lookup: Lookup, matrix: Array) -> Ints:
    """Each row's place in the flattened table."""
    shape = lookup.scores.shape[: len(lookup.columns)]
    return np.ravel_multi_index([matrix[:, column].astype(np.intp) for column in lookup.columns], shape)


def scores_of(lookup: Lookup, matrix: Array) -> Floats:
    return _flat(lookup).take(bins_of(lookup, matrix), axis=0)


def at_cells(lookup: Lookup, columns: Ints, cells: Floats) -> Lookup:
    """The lookup over its other columns, with these set to each cell's values. Cells come before outputs."""
    place = {column: j for j, column in enumerate(columns.tolist())}
    swept = [axis for axis, column in enumerate(lookup.columns) if column in place]
    scores = np.moveaxis(lookup.scores, swept, range(-len(swept) - 1, -1))
    bins = tuple(cells[:, place[lookup.columns[axis]]].astype(np.intp) for axis in swept)
    index: tuple[Any, ...] = (..., *bins, slice(None))
    others = tuple(column for column in lookup.columns if column not in place)
    return Lookup(others, np.ascontiguousarray(scores[index]))


def summed(lookup: Lookup, matrix: Array, weights: Floats) -> Floats:
    """The weighted sum of the rows' scores."""
    table = _flat(lookup)
    totals = np.bincount(bins_of(lookup, matrix), weights, len(table))
    return np.asarray(np.einsum("b,b...->...", totals, table))


def crossed_values(
    rest: Floats, cells: Floats, crossing: Sequence[Lookup], matrix: Array
) -> Iterator[tuple[slice, Floats]]:
    """Slices of the rows with their additive values, of shape (rows, cells, outputs)."""
    tables, bins = [_flat(one) for one in crossing], [bins_of(one, matrix) for one in crossing]
    size = max(_BLOCK // cells.size, 1)
    for start in range(0, len(rest), size):
        block = slice(start, start + size)
        values = rest[block, None] + cells
        for table, own in zip(tables, bins, strict=True):
            values += table.take(own[block], axis=0)
        yield block, values


def _flat(lookup: Lookup) -> Floats:
    return lookup.scores.reshape(-1, *lookup.scores.shape[len(lookup.columns) :])
