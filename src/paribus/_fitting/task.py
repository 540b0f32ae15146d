"""What is to be predicted, from which rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paribus._fitting.inputs import Inputs
from paribus._fitting.roles import Columns
from paribus._results.curve_draws import Link
from paribus._results.provenance import Response
from paribus._types import Array, Floats, Ints

FEWEST_IN_CLASS = 6  # enough for a fold, or for half of the rows, to calibrate an SVM on
_FEWEST_FOR_CLAIMS, _SPARE_ROWS = 20, 10


@dataclass(frozen=True, eq=False)
class Task:
    X: Any
    y: Array  # as the response says: logs for "log", and for "counts" with an exposure, rates
    response: Response
    columns: Columns
    classes: Array | None
    inputs: Inputs
    seed: int
    given_weights: Floats | None = None
    exposure: Floats | None = None
    groups: Ints | None = None  # codes, of which some may have no rows
    time: Floats | None = None

    @property
    def target(self) -> str:
        return str(self.columns.target)

    @property
    def is_logged(self) -> bool:
        return self.response == "log"

    @property
    def link(self) -> Link:
        """From what the model predicts to the scale on which its effects add up."""
        return "logit" if self.response == "classes" else "log" if self.response == "counts" else "identity"

    @property
    def weights(self) -> Floats | None:
        """How much each row counts in an average."""
        if self.exposure is None or self.given_weights is None:
            return self.given_weights if self.exposure is None else self.exposure
        return self.exposure * self.given_weights

    @property
    def has_enough_rows(self) -> bool:
        """For any claim at all."""
        return len(self.y) >= max(_FEWEST_FOR_CLAIMS, len(self.inputs.names) + _SPARE_ROWS)

    def logged(self) -> "Task":
        return replace(self, y=np.log(self.y), response="log")

    def take(self, rows: Ints) -> "Task":
        names = ("y", "given_weights", "exposure", "groups", "time")
        taken = {name: array[rows] for name in names if (array := getattr(self, name)) is not None}
        return replace(self, X=self.X.iloc[rows], **taken)

    def shuffled(self, round_: int = 0) -> Ints:
        """The rows in a seeded order that keeps each class together, so that every k-th row is a fair sample."""
        order = np.random.default_rng([self.seed, round_]).permutation(len(self.y))
        return order if self.classes is None else order[np.argsort(pd.factorize(self.y)[0][order], kind="stable")]

    def sample(self, size: int) -> Ints:
        """About `size` rows, with enough of every class."""
        if size >= len(self.y):
            return np.arange(len(self.y))
        order = self.shuffled()
        picked = order[np.linspace(0, len(order), size, endpoint=False).astype(int)]
        if self.classes is not None:
            counts = pd.Series(self.y[picked]).value_counts()
            for rare in (one for one in self.classes if counts.get(one, 0) < FEWEST_IN_CLASS):
                picked = np.append(picked, order[self.y[order] == rare][:FEWEST_IN_CLASS])
        return np.unique(picked)

    @property
    def truth(self) -> Floats:
        """What a perfect model would predict: one column, or a 0 or 1 for each class."""
        return np.asarray(self.y[:, None] if self.classes is None else self.y[:, None] == self.classes, dtype=float)

    @property
    def mean(self) -> Floats:
        return np.asarray(np.average(self.truth, axis=0, weights=self.weights))
