"""Seeded samples that are the same however the table is cut into parts."""

from dataclasses import dataclass, replace

import numpy as np

from paribus._data.block import Block
from paribus._types import Floats, Ints


@dataclass(frozen=True)
class Draw:
    """A sample, planned from the parts' totals, for each part to pick its own rows.

    A stratum's rows lie end to end on a line, each as long as its weight, and the sample is a set of marks on it.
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
    """Plan `size` rows, given each part's rows and weight in each group.

    Equal rows are drawn without replacement, weighted ones with. Groups share `size` equally.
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
    """Equal shares; what a small group can't use goes to the others."""
    shares = np.zeros_like(available)
    for done, group in enumerate(np.argsort(available, kind="stable")):
        shares[group] = min(available[group], (size - shares.sum()) // (len(available) - done))
    return shares
