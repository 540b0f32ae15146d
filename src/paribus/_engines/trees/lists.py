"""Sets of rows as lists of their numbers. A split costs a few cycles for each row that reaches it."""

import numpy as np

from paribus._engines.compiler import step
from paribus._engines.trees.positions import is_among
from paribus._engines.trees.records import NodeArrays, Rows
from paribus._types import Array, Ints


@step
def partition(nodes: NodeArrays, rows: Rows, node: int, members: Array) -> int:
    """Move the rows that go left to the front, and count them. No branch depends on a row, so none is mispredicted."""
    values = rows.values[rows.place[nodes.column[node]]]
    threshold, missing_left = nodes.threshold[node], nodes.missing_left[node]
    levels = nodes.level_words[nodes.level_bounds[node] : nodes.level_bounds[node + 1]]
    n_left = np.uint64(0)
    if len(levels):
        for i in range(len(members)):
            x = values[_swap(members, i, n_left)]
            n_left += np.uint64(missing_left if np.isnan(x) else is_among(levels, x))
    elif missing_left:
        for i in range(len(members)):
            n_left += np.uint64(not values[_swap(members, i, n_left)] > threshold)
    else:
        for i in range(len(members)):
            n_left += np.uint64(values[_swap(members, i, n_left)] <= threshold)
    return int(np.int64(n_left))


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
