"""The small steps that ALE makes rows take, and where on a grid the rows lie.

A step is named by the position that it leads to. It starts at the one before; the step to missing, at the middle.
"""

from typing import NamedTuple

import numpy as np

from paribus._data.axis import Axis
from paribus._data.column import Column, as_numbers
from paribus._types import Floats, Ints


class Placing(NamedTuple):
    """Each array has one entry a row, and -1 for a row that is off the grid or doesn't take the step."""

    steps: list[Ints]
    positions: list[tuple[Ints, Floats]]  # with the share of the row's weight that goes there


def starts_of(axis: Axis) -> Ints:
    """For each position, where the step to it starts. The first has none, and stays."""
    return np.append(
        np.maximum(np.arange(len(axis.points)) - 1, 0), [(len(axis.points) - 1) // 2] * axis.has_missing
    ).astype(np.int64)


def place(axis: Axis, column: Column) -> Placing:
    """A row steps across its bin. One with an unordered level steps to it and from it, so both directions are alike.

    Its weight is split between the edges around it: a straight line then averages to its value at the mean.
    """
    last = len(axis.points) - 1
    if axis.is_numeric:
        values = as_numbers(column.values)
        ends = np.searchsorted(axis.coordinates, values)
        ends[(ends > last) | (values < axis.coordinates[0])] = -1
        places = np.interp(values, axis.coordinates, np.arange(last + 1))
        if column.missing is not None:
            ends[column.missing] = places[column.missing] = last + 1 if axis.has_missing else -1
        shares = [(np.floor(places).astype(np.int64), 1 - places % 1), (np.ceil(places).astype(np.int64), places % 1)]
    else:
        ends = axis.locate(column)
        shares = [(ends, np.ones(len(ends)))]
    if axis.kind == "levels" and last:
        return Placing([np.where(ends == 0, -1, ends), np.where((ends >= 0) & (ends < last), ends + 1, -1)], shares)
    return Placing([np.where(ends == 0, min(1, last), ends)], shares)
