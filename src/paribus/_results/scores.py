"""The scores that say how well a model predicts, with their names and meanings."""

from dataclasses import dataclass
from typing import Literal

from paribus._text import Text

Metric = Literal["r2", "log r2", "censored r2", "rmse", "deviance explained", "auc", "brier", "brier skill", "accuracy"]

METRIC_NAMES: dict[Metric, Text] = {
    "r2": Text("R²"),
    "log r2": Text("R² of the log"),
    "censored r2": Text("R², allowing for censoring"),
    "rmse": Text("Typical error (RMSE)"),
    "deviance explained": Text("share of deviance explained"),
    "auc": Text("AUC"),
    "brier": Text("Brier score (lower is better)"),
    "brier skill": Text("Brier skill"),
    "accuracy": Text("accuracy"),
}
_EXPLAINED = Text("1 is perfect, and 0 no better than the average.")
METRIC_MEANINGS: dict[Metric, Text] = {
    "r2": _EXPLAINED,
    "log r2": _EXPLAINED,
    "censored r2": _EXPLAINED,
    "deviance explained": _EXPLAINED,
    "rmse": Text("It is in the target's units, and 0 is perfect."),
    "auc": Text(
        "It is the chance of ranking a row of a class above one outside it: 1 is perfect, and 0.5 a coin toss."
    ),
    "brier": Text("It is the mean squared error of the probabilities."),
    "brier skill": Text(
        "It is how much of the error of always guessing the classes' shares the model removes: 1 is all, 0 none."
    ),
    "accuracy": Text("It is the share of rows given the right class."),
}
AVERAGE = Text("Baseline: always the average")
SHARES = Text("Baseline: always the classes' shares")


@dataclass(frozen=True)
class Score:
    """One model's score. Rows that share a `metric` share a column of the table."""

    name: Text
    metric: Metric
    value: float
    is_chosen: bool = False
    is_baseline: bool = False
    settings: str | None = None  # of a rival, in the last fold
    is_tied: bool = False  # with the best of several models that were given, within chance
