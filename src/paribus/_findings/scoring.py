"""Scoring a model beside a baseline, on the rows at hand."""

from dataclasses import dataclass

import numpy as np

from paribus._analyses.observed import is_raw, seen_and_predicted
from paribus._data.block import Block
from paribus._models.predictor import Predictor
from paribus._results.scores import AVERAGE, SHARES, Metric, Score
from paribus._text import Text
from paribus._types import Floats

_CLEAR_SKILL = 0.2  # a smaller gain on the baseline must be beyond chance
_STANDARD_ERRORS = 2.0


@dataclass(frozen=True)
class Scoring:
    own: list[Score]
    baseline: list[Score]
    beats_baseline: bool


def score(predictor: Predictor, rows: Block, name: Text) -> Scoring:
    seen, predicted = seen_and_predicted(predictor, rows, is_raw(predictor, lambda: rows))
    shares = rows.row_weights / rows.row_weights.sum()
    metrics: dict[Metric, tuple[float, float]]  # the model's, and the baseline's
    if predictor.adapter.gives == "decision score":
        metrics = {"auc": (_auc(seen, predicted, shares), 0.5)}
        # Mann and Whitney's variance of an AUC under chance.
        balance = float((shares @ seen * (1 - shares @ seen)).max())
        error = (shares @ shares / (12 * balance)) ** 0.5 if balance > 0 else np.inf
        beats = metrics["auc"][0] - 0.5 > min(_CLEAR_SKILL, _STANDARD_ERRORS * error)
    else:
        own, plain = (((seen - guess) ** 2).sum(axis=1) for guess in (predicted, shares @ seen))
        loss, plain_loss = float(shares @ own), float(shares @ plain) if np.ptp(seen, axis=0).any() else 0.0
        gain, error = plain_loss - loss, float(np.linalg.norm(shares * (plain - own - (plain_loss - loss))))
        beats = gain > min(_CLEAR_SKILL * plain_loss, _STANDARD_ERRORS * error)
        if predictor.adapter.classes is not None:
            metrics = {"auc": (_auc(seen, predicted, shares), 0.5), "brier": (loss, plain_loss)}
        else:
            metrics = {"r2": (gain / plain_loss if plain_loss else np.nan, 0.0), "rmse": (loss**0.5, plain_loss**0.5)}
    baseline = AVERAGE if predictor.adapter.classes is None else SHARES
    return Scoring(
        [Score(name, metric, values[0], is_chosen=True) for metric, values in metrics.items()],
        [Score(baseline, metric, values[1], is_baseline=True) for metric, values in metrics.items()],
        bool(beats),
    )


def _auc(seen: Floats, predicted: Floats, shares: Floats) -> float:
    """The mean over the classes that some rows have and others don't, each against the rest."""
    from sklearn.metrics import roc_auc_score

    usable = np.flatnonzero(np.ptp(seen, axis=0))
    areas = [roc_auc_score(seen[:, j], predicted[:, j], sample_weight=shares) for j in usable]
    return float(np.mean(areas)) if areas else np.nan
