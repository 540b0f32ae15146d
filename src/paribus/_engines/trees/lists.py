"""Sets of rows as lists of their numbers. A split costs a few cycles for each row that reaches it."""

from typing import NamedTuple

import numpy as np

from paribus._engines.compiler import step
from paribus._engines.trees.positions import is_among
from paribus._engines.trees.records import NodeArrays, Rows
from paribus._types import Array, Floats, Ints


class Split(NamedTuple):
    """A node's rule, with the values that it applies to."""

    values: Floats
    threshold: float
    missing_left: bool
    levels: Array


@step
def split_of(nodes: NodeArrays, rows: Rows, node: int) -> Split:
    levels = nodes.level_words[nodes.level_bounds[node] : nodes.level_bounds[node + 1]]
    return Split(rows.values[rows.place[nodes.column[node]]], nodes.threshold[node], nodes.missing_left[node], levels)


@step
def partition(split: Split, members: Array, start: np.uint64, stop: np.uint64) -> int:
    """Move the rows that go left to the front, and count them. No branch depends on a row, so none is mispredicted."""
    values, threshold, missing_left, levels = split
    end = start
    if len(levels):
        for i in range(start, stop):
            x = values[_swap(members, i, end)]
            end += np.uint64(missing_left if np.isnan(x) else is_among(levels, x))
    elif missing_left:
        for i in range(start, stop):
            end += np.uint64(not values[_swap(members, i, end)] > threshold)
    else:
        for i in range(start, stop):
            end += np.uint64(values[_swap(members, i, end)] <= threshold)
    return int(np.int64(end - start))


@step
def _swap(members: Array, i: int, j: np.uint64) -> int:
    row: int = members[i]
    members[i] = members[j]
    members[j] = row
    return row


@step
def copy_list(members: Array, source: int, target: int, size: int) -> None:
    for i in range(size):
        members[np.uint64(target + i)] = members[np.uint64(source + i)]


@step
def list_weight(weights: Ints, members: Array) -> int:
    total = 0
    for row in members:
        total += weights[row]
    return total
