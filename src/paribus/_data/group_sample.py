"""One group's rows, for what must be judged within it: where it has data, and where it has none."""

from collections.abc import Collection

import numpy as np

from paribus._data.block import Block
from paribus._data.tally import Tally, tally_of
from paribus._types import Name


class GroupSample:
    """`rows` are all of the group's, or of a large one a sample."""

    def __init__(self, rows: Block, categorical: Collection[Name]) -> None:
        self.rows, self._categorical = rows, categorical
        self._tallies: dict[Name, Tally] = {}

    def tally(self, name: Name) -> Tally:
        if name not in self._tallies:
            self._tallies[name] = tally_of(self.rows.table.column(name), self.rows.weights, name in self._categorical)
        return self._tallies[name]

    def some(self, most: int) -> Block:
        if len(self.rows) <= most:
            return self.rows
        return self.rows.take(np.sort(np.random.default_rng(0).choice(len(self.rows), most, replace=False)))


def group_samples(rows: Block, n_groups: int, categorical: Collection[Name]) -> list[GroupSample | None]:
    """None for a group whose rows have no weight."""
    found = dict(rows.take(np.flatnonzero(rows.row_weights)).by_group())
    return [GroupSample(found[group], categorical) if group in found else None for group in range(n_groups)]
