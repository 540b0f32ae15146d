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


@dataclass(frozen=True, eq=False)
class Task:
    """The rows as a model is fitted on them: inputs, target, weights, and what ties rows together."""

    X: Any
    y: Array  # as the response says: logs for "log" and "times", rates for "counts", and shares of any trials
    response: Response
    columns: Columns
    classes: Array | None
    inputs: Inputs
    seed: int
    given_weights: Floats | None = None
    exposure: Floats | None = None
    trials: Floats | None = None
    censored: Ints | None = None  # 0 for a value that was seen; −1 or 1 where the true one is below or above `y`
    groups: Ints | None = None  # (rows, groupings): codes, of which some may have no rows
    cells: Ints | None = None  # the same code for rows with the same inputs, where those may be replicates
    time: Floats | None = None
    is_dated: bool = False  # whether `time` counts days
    places: Ints | None = None  # of the rows in the table that was given

    @property
    def target(self) -> str:
        return str(self.columns.target)

    @property
    def is_logged(self) -> bool:
        return self.response in ("log", "times")

    @property
    def link(self) -> Link:
        """From what the model predicts to the scale on which its effects add up."""
        links: dict[Response, Link] = {"classes": "logit", "shares": "logit", "counts": "log"}
        return links.get(self.response, "identity")

    @property
    def weights(self) -> Floats | None:
        """How much each row counts in an average."""
        parts = [one for one in (self.given_weights, self.exposure, self.trials) if one is not None]
        return np.prod(parts, axis=0) if parts else None

    def logged(self) -> "Task":
        return replace(self, y=np.log(self.y), response="log")

    def take(self, rows: Ints) -> "Task":
        names = ("y", "given_weights", "exposure", "trials", "censored", "groups", "cells", "time", "places")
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
    def outcomes(self) -> Floats:
        """What a perfect model would predict: one column, or a 0 or 1 for each class."""
        return np.asarray(self.y[:, None] if self.classes is None else self.y[:, None] == self.classes, dtype=float)

    @property
    def mean(self) -> Floats:
        return np.asarray(np.average(self.outcomes, axis=0, weights=self.weights))
