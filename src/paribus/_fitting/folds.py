"""Folds for cross-validation that keep together the rows that share their noise."""

from typing import Literal, NamedTuple

import numpy as np

from paribus._fitting.task import Task
from paribus._types import Ints

_STRETCHES = 4  # of time, in each fold


class Folds(NamedTuple):
    of_rows: Ints
    units: Ints  # rows of different units are taken as independent
    by: Literal["rows", "groups", "time"]

    @property
    def number(self) -> int:
        return int(self.of_rows.max()) + 1

    def splits(self) -> list[tuple[Ints, Ints]]:
        """The rows to fit on, and those held out."""
        return [(np.flatnonzero(self.of_rows != i), np.flatnonzero(self.of_rows == i)) for i in range(self.number)]


def folds_of(task: Task) -> Folds:
    n_rows = len(task.y)
    count = 5 if n_rows <= 2_000 and n_rows * task.inputs.width * task.outcomes.shape[1] <= 50_000 else 3
    groupings = [] if task.groups is None else [np.unique(codes, return_inverse=True)[1] for codes in task.groups.T]
    if usable := [codes for codes in groupings if codes.max() > 0]:
        # The coarsest that fills the folds holds the others whole, if they are nested.
        units = min(usable, key=lambda codes: (codes.max() + 1 < count, codes.max()))
        # Dealt out from the largest, so that the folds are about as large as each other.
        shuffled = np.random.default_rng([task.seed, 4]).permutation(units.max() + 1)
        order = shuffled[np.argsort(-np.bincount(units)[shuffled], kind="stable")]
        return Folds(np.argsort(order)[units] % count, units, "groups")
    if task.time is not None:
        stretches = np.searchsorted(np.sort(task.time), task.time) * count * _STRETCHES // n_rows
        units = np.unique(stretches, return_inverse=True)[1]
        if units.max() > 0:
            return Folds(units % count, units, "time")
    return Folds(np.argsort(task.shuffled()) % count, np.arange(n_rows), "rows")
