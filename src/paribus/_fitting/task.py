"""What is to be predicted, from which rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paribus._errors import InputError, listing
from paribus._fitting.inputs import Inputs, is_number, require_finite
from paribus._text import Text
from paribus._types import Array, Bools, Floats, Ints

FEWEST_ROWS = 10
FEWEST_IN_CLASS = 6  # enough for a fold, or for half of the rows, to calibrate an SVM on
MOST_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Task:
    X: Any
    y: Array  # logs, if `is_logged`
    weights: Floats | None
    target: str
    classes: Array | None
    inputs: Inputs
    seed: int
    is_logged: bool = False

    def logged(self) -> "Task":
        return replace(self, y=np.log(self.y), is_logged=True)

    def take(self, rows: Ints) -> "Task":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, X=self.X.iloc[rows], y=self.y[rows], weights=weights)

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


def is_classes(target: Any, categorical: bool) -> bool:
    return categorical or not is_number(target) or target.nunique() == 2


def check_target(target: Any, as_classes: bool) -> None:
    name, distinct = target.name, target.nunique()
    if len(target) < FEWEST_ROWS:
        raise InputError(
            f"Fitting a model takes at least {FEWEST_ROWS} rows with a target, and there are {len(target)}."
        )
    if target.dtype.kind in "mM":
        raise InputError(f"The target must hold numbers or classes, but {name!r} holds dates or times. Choose another.")
    if distinct < 2:
        raise InputError(f"The target must vary, but {name!r} is {target.tolist()[0]!r} in every row. Choose another.")
    if not as_classes:
        require_finite(target)
    elif distinct > MOST_CLASSES:
        raise InputError(
            f"A target may have at most {MOST_CLASSES} classes, but {name!r} has {distinct:,}, such as "
            f"{listing(target.unique()[:3].tolist())}. Merge them, or choose another target."
        )


def common_rows(target: Any) -> tuple[Bools, list[Text]]:
    """The rows whose class is frequent enough to learn."""
    counts = target.astype(object).value_counts()
    rare = counts[counts < FEWEST_IN_CLASS]
    if len(counts) - len(rare) < 2:
        raise InputError(
            f"A model needs two classes of at least {FEWEST_IN_CLASS} rows, but {target.name!r} has fewer of "
            f"{listing(rare.index.tolist())}. Merge classes, or add rows."
        )
    note = Text(
        "Left out the classes of under {least} rows: {names} (rows: {count:,}).",
        "행이 {least}개 미만인 범주는 제외했습니다: {names} (행 {count:,}개).",
    ).format(least=FEWEST_IN_CLASS, names=listing(rare.index.tolist()), count=rare.sum())
    return ~target.isin(rare.index).to_numpy(), [note] if len(rare) else []


def labels_of(target: Any) -> Array:
    """Classes as scikit-learn takes them: it refuses fractions, and 1.0 reads better as 1."""
    plain = target.astype(object).infer_objects()
    if plain.dtype.kind == "f":
        plain = plain.astype(str if (plain % 1).any() else int)
    return np.asarray(plain.to_numpy())
