"""Columns that give the target away."""

from typing import Any

import numpy as np
import pandas as pd

from paribus._fitting.inputs import Inputs
from paribus._fitting.task import Task
from paribus._text import Text, join
from paribus._types import Floats

_ROWS = 5_000
_NEARLY_ALL, _ALL_BUT_ROUNDING = 0.999, 0.999999  # of the target's variance
_MOST_TERMS = 12

_ALONE = Text("{names} alone gives {target!r} away: it fixes the target almost exactly.")
_TOGETHER = Text("{names} give {target!r} away: it is their sum or difference.")
_WHAT_TO_DO = Text(
    "The score then means little, and the other inputs' effects are hidden. "
    "Unless that is intended, run again with {--exclude=names}"
)


def leak_warnings(task: Task) -> list[Text]:
    rows = task.sample(_ROWS)
    X, y = task.X.iloc[rows], task.y[rows]
    alone = [name for name in task.inputs.names if _gives_away(X[name], y, task)]
    terms = [] if task.classes is not None else _terms(X.drop(columns=alone), y, task.inputs)
    return [
        join([cause.format(names=names, target=task.target), _WHAT_TO_DO.format(names=names)])
        for cause, names in ((_ALONE, alone), (_TOGETHER, terms))
        if names
    ]


def _gives_away(column: Any, y: Any, task: Task) -> bool:
    """Whether the column is the target in other units or words, or the number that its classes were cut from."""
    known = column.notna().to_numpy()
    if column.name in task.inputs.levels:
        groups = pd.factorize(column)[0]
        if len(set(groups)) > len(y) / 4:
            return False
        wanted = pd.DataFrame(y) if task.classes is None else pd.get_dummies(y, dtype=float)
        left = wanted - wanted.groupby(groups).transform("mean")
        return bool(left.var().sum() < (1 - _NEARLY_ALL) * wanted.var().sum())
    values, y = column[known], pd.Series(y[known], index=column.index[known])
    if len(values) < max(len(column) / 2, 10) or values.nunique() < 2 or y.nunique() < 2:
        return False
    if task.classes is None and len(task.inputs.names) == 1:  # a calibration curve is no leak, but a copy is
        own = np.exp(y) if task.is_logged else y
        return column.name in task.inputs.numbers and bool(values.astype(float).corr(own) ** 2 > _ALL_BUT_ROUNDING)
    if task.classes is None:
        return bool(values.rank().corr(y.rank()) ** 2 > _NEARLY_ALL)
    spans = values.groupby(y).agg(["min", "max"]).sort_values("min")
    return bool((spans["min"].to_numpy()[1:] > spans["max"].to_numpy()[:-1]).all())


def _terms(X: Any, y: Floats, inputs: Inputs) -> list[str]:
    """The columns that add up to the target, each with a plus or a minus."""
    numbers = X[[name for name in inputs.numbers if name in X and X[name].notna().mean() > 0.8]].astype(float)
    complete = numbers.notna().all(axis=1).to_numpy()
    numbers, y = numbers[complete], y[complete]
    numbers = numbers.loc[:, numbers.nunique() > 1]
    if numbers.shape[1] < 2 or len(y) < numbers.shape[1] + 5:
        return []
    standard = ((numbers - numbers.mean()) / numbers.std()).to_numpy()
    slopes = np.linalg.lstsq(standard, y - y.mean())[0] / numbers.std().to_numpy()
    signs = np.where(np.abs(np.abs(slopes) - 1) < 0.1, np.sign(slopes), 0)
    is_sum = np.mean((y - numbers.to_numpy() @ signs) ** 2) < (1 - _NEARLY_ALL) * np.var(y)
    terms = list(numbers.columns[signs != 0])
    return terms if is_sum and 2 <= len(terms) <= _MOST_TERMS else []
