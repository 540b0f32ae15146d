"""Samples of rows: seeded ones that are the same however the table is cut into parts, and one for each group."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from paribus._data.block import Block
from paribus._data.tally import Tally, tally_of
from paribus._types import Floats, Ints, Name


@dataclass(frozen=True)
class Draw:
    """The plan of a sample, made from the parts' totals, from which each part picks its own rows.

    Picture a stratum's rows laid end to end on a line, each as long as its weight. The sample is a set of random marks
    on that line, and a row is picked once for each mark that falls on it.
    """

    marks: list[Floats | None]  # for each stratum, in order; None takes it whole
    bounds: Floats  # (parts + 1, strata): where each part starts on each line
    by_group: bool
    by_weight: bool

    def sizes(self, available: Ints) -> Ints:
        return np.array(
            [rows if marks is None else len(marks) for rows, marks in zip(available, self.marks, strict=True)]
        )

    def pick(self, number: int, block: Block) -> Block:
        """This part's rows. A row drawn by weight then counts as much as any other of its stratum."""
        rows, weights = [], []
        for stratum, marks in enumerate(self.marks):
            members = np.flatnonzero(block.row_groups == stratum) if self.by_group else np.arange(len(block))
            own = block.row_weights[members] if self.by_weight else np.broadcast_to(1.0, len(members))
            if marks is not None:
                start, stop = self.bounds[number : number + 2, stratum]
                here = marks[np.searchsorted(marks, start) : np.searchsorted(marks, stop)] - start
                at = np.searchsorted(np.cumsum(own)[:-1], here, side="right") if self.by_weight else here.astype(int)
                members = members[at]
                own = np.full(len(members), self.bounds[-1, stratum] / len(marks))
            rows.append(members)
            weights.append(own)
        order = np.argsort(np.concatenate(rows), kind="stable")
        picked = block.take(np.concatenate(rows)[order])
        if not self.by_weight and (block.weights is not None or len(self.marks) == 1):
            return picked
        return replace(picked, weights=np.concatenate(weights)[order])


def plan_draw(counts: Ints, totals: Floats | None, size: int, seed: tuple[int, int], by_group: bool) -> Draw:
    """Plan a sample of `size` rows, given each part's row count and weight in each group.

    Unweighted rows are drawn without replacement, and weighted rows with. Groups share `size` equally.
    """
    lengths = counts.astype(float) if totals is None else totals
    if not by_group:
        counts, lengths = counts.sum(axis=1, keepdims=True), lengths.sum(axis=1, keepdims=True)
    bounds = np.concatenate([np.zeros((1, lengths.shape[1])), np.cumsum(lengths, axis=0)])
    available, random = counts.sum(axis=0), np.random.default_rng(seed)
    marks: list[Floats | None] = []
    for rows, length, share in zip(available, bounds[-1], _shares(available, size), strict=True):
        if share >= rows:
            marks.append(None)
        elif totals is None:
            marks.append(np.sort(random.choice(rows, share, replace=False)) + 0.5)
        else:
            marks.append(np.sort(random.random(share)) * length)
    return Draw(marks, bounds, by_group, totals is not None)


def _shares(available: Ints, size: int) -> Ints:
    """Divide `size` equally among the groups. What a small group can't use goes to the others."""
    shares = np.zeros_like(available)
    for done, group in enumerate(np.argsort(available, kind="stable")):
        shares[group] = min(available[group], (size - shares.sum()) // (len(available) - done))
    return shares


class GroupSample:
    """One group's rows, or a sample of a large group's, with cached tallies."""

    def __init__(self, rows: Block, categorical: Collection[Name]) -> None:
        self.rows, self._categorical = rows, categorical
        self._tallies: dict[Name, Tally] = {}

    def tally(self, name: Name) -> Tally:
        if name not in self._tallies:
            self._tallies[name] = tally_of(self.rows.table.column(name), self.rows.weights, name in self._categorical)
        return self._tallies[name]


def group_samples(rows: Block, n_groups: int, categorical: Collection[Name]) -> list[GroupSample | None]:
    """Split rows by group. A group whose rows have no weight gets None."""
    found = dict(rows.take(np.flatnonzero(rows.row_weights)).by_group())
    return [GroupSample(found[group], categorical) if group in found else None for group in range(n_groups)]
