"""Scoring a model beside a baseline, on the rows at hand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from paribus._analyses.observed import is_raw, seen_and_predicted
from paribus._data.block import Block
from paribus._models.predictor import Predictor
from paribus._results.scores import AVERAGE, SHARES, Metric, Score
from paribus._text import Text
from paribus._types import Floats

_CLEAR_SKILL = 0.2  # a smaller gain on the baseline must be beyond chance
_STANDARD_ERRORS = 2.0
_OFF = 0.05  # between the mean probability of a class and its share of the rows


@dataclass(frozen=True)
class Scoring:
    """Of the first metric, more is better."""

    own: list[Score]
    baseline: list[Score]
    beats_baseline: bool
    influence: Floats  # each row's part in the first score's error, so that two models can be compared row by row
    miscalibration: tuple[float, float] | None  # of a model that ranks well: its mean probability, and the data's


def score_all(predictors: Sequence[Predictor], rows: Block, names: Sequence[Text]) -> list[Scoring]:
    """By one metric: Poisson's deviance if any model has a log link, as those for counts do."""
    shares = rows.row_weights / rows.row_weights.sum()
    outcomes = [seen_and_predicted(one, rows, is_raw(one, lambda: rows)) for one in predictors]
    has_log_link = any(one.adapter.link and one.adapter.link.name == "log" for one in predictors)
    is_deviance = has_log_link and all(one.min() >= 0 for one, _ in outcomes)
    scorings = [
        _score(predictor, *own, shares, name, is_deviance)
        for predictor, own, name in zip(predictors, outcomes, names, strict=True)
    ]
    best = max(scorings, key=lambda one: one.own[0].value)

    def with_tie(one: Scoring) -> Scoring:
        gap, error = best.own[0].value - one.own[0].value, np.linalg.norm(best.influence - one.influence)
        return replace(one, own=[replace(one.own[0], is_tied=bool(gap <= _STANDARD_ERRORS * error)), *one.own[1:]])

    return [with_tie(one) for one in scorings]


def _score(
    predictor: Predictor, seen: Floats, predicted: Floats, shares: Floats, name: Text, is_deviance: bool
) -> Scoring:
    metrics: dict[Metric, tuple[float, float]] = {}  # the model's, and the baseline's
    is_score, ranks, miscalibration = predictor.adapter.gives == "decision score", False, None
    if is_score or predictor.adapter.classes is not None:
        auc, influence = _auc(seen, predicted, shares)
        metrics["auc"] = (auc, 0.5)
        # Mann and Whitney's variance of an AUC under chance.
        balance = float((shares @ seen * (1 - shares @ seen)).max())
        error = (shares @ shares / (12 * balance)) ** 0.5 if balance > 0 else np.inf
        beats = ranks = bool(auc - 0.5 > min(_CLEAR_SKILL, _STANDARD_ERRORS * error))
    if not is_score:
        loss_of = _deviance if is_deviance and not metrics else _squared_error
        own, plain = (loss_of(seen, guess).sum(axis=1) for guess in (predicted, shares @ seen))
        loss, plain_loss = float(shares @ own), float(shares @ plain) if np.ptp(seen, axis=0).any() else 0.0
        gain, error = plain_loss - loss, float(np.linalg.norm(shares * (plain - own - (plain_loss - loss))))
        beats = gain > min(_CLEAR_SKILL * plain_loss, _STANDARD_ERRORS * error)
        if metrics:
            metrics["brier"] = (loss, plain_loss)
            worst = np.abs(gaps := shares @ (predicted - seen)).argmax()
            chance = _STANDARD_ERRORS * np.linalg.norm(shares * (predicted - seen - gaps)[:, worst])
            if ranks and (gain < 0 or abs(gaps[worst]) > max(_OFF, chance)):
                miscalibration = float(shares @ predicted[:, worst]), float(shares @ seen[:, worst])
        else:
            influence = shares * (loss - own) / (plain_loss or 1)
            metrics["deviance explained" if is_deviance else "r2"] = (gain / plain_loss if plain_loss else np.nan, 0.0)
            errors = [float(shares @ _squared_error(seen, guess).sum(axis=1)) for guess in (predicted, shares @ seen)]
            metrics["rmse"] = (errors[0] ** 0.5, errors[1] ** 0.5 if plain_loss else 0.0)
    baseline = AVERAGE if predictor.adapter.classes is None else SHARES
    return Scoring(
        [Score(name, metric, values[0], is_chosen=True) for metric, values in metrics.items()],
        [Score(baseline, metric, values[1], is_baseline=True) for metric, values in metrics.items()],
        bool(beats or ranks),
        influence,
        miscalibration,
    )


def _squared_error(seen: Floats, predicted: Floats) -> Floats:
    return (seen - predicted) ** 2


def _deviance(seen: Floats, predicted: Floats) -> Floats:
    """Poisson's. A prediction at or below zero counts as a very small one."""
    return np.asarray(2 * special.kl_div(seen, np.maximum(predicted, 1e-6 * seen.mean() + 1e-300)))


def _auc(seen: Floats, predicted: Floats, shares: Floats) -> tuple[float, Floats]:
    """The mean over the classes that some rows have and others don't, each against the rest; and DeLong's influence."""
    areas, influences = [], []
    for j in np.flatnonzero(np.ptp(seen, axis=0)):
        _, ranks = np.unique(predicted[:, j], return_inverse=True)
        inside, outside = (own / own.sum() for own in (shares * seen[:, j], shares * (1 - seen[:, j])))
        of_inside, of_outside = np.bincount(ranks, inside), np.bincount(ranks, outside)
        beaten = (np.cumsum(of_outside) - of_outside / 2)[ranks]
        beating = 1 - (np.cumsum(of_inside) - of_inside / 2)[ranks]
        areas.append(area := float(inside @ beaten))
        influences.append(inside * (beaten - area) + outside * (beating - area))
    return (float(np.mean(areas)), np.mean(influences, axis=0)) if areas else (np.nan, np.zeros(len(shares)))
