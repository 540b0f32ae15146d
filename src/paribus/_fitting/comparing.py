"""Seeded cross-validation of the additive model beside its rivals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from paribus._fitting.additive.model import Additive
from paribus._fitting.families import ADDITIVE, NAMES, Recipe, Trainer, recipes, rows_allowed
from paribus._fitting.folds import Folds, folds_of
from paribus._fitting.roles import Family
from paribus._fitting.task import Task
from paribus._progress import Progress
from paribus._results.provenance import CLEAR_GAIN, CLEAR_STANDARD_ERRORS
from paribus._results.scores import AVERAGE, SHARES, Metric, Score
from paribus._types import Floats

_MOST_ROWS = 5_000
_BY_CHANCE = 6  # the best of these models seldom explains more than this many rows' worth of pure noise
_METRICS: dict[str, Metric] = {
    "quantity": "r2",
    "log": "log r2",
    "counts": "deviance explained",
    "classes": "brier skill",
}


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each row's prediction by a model that was fitted without it. No recipe means the baseline."""

    recipe: Recipe | None
    task: Task
    predicted: Floats
    estimator: Any = None  # of the last fold

    @cached_property
    def errors(self) -> Floats:
        truth = self.task.truth
        if self.task.response == "counts":
            return np.asarray(2 * special.kl_div(truth, np.maximum(self.predicted, 0.01 * self.task.mean))[:, 0])
        return np.asarray(((self.predicted - truth) ** 2).sum(axis=1))

    @property
    def loss(self) -> float:
        return float(np.average(self.errors, weights=self.task.weights))

    @property
    def skill(self) -> float:
        """R²; for probabilities, that is the Brier skill score; for counts, the share of the deviance."""
        variance = HeldOut(None, self.task, self.task.mean).loss
        return 1 - self.loss / variance if variance else 0.0

    @property
    def accuracy(self) -> float:
        is_right = self.predicted.argmax(axis=1) == self.task.truth.argmax(axis=1)
        return float(np.average(is_right, weights=self.task.weights))


@dataclass(frozen=True, eq=False)
class Comparison:
    trials: dict[Recipe, HeldOut]  # each family's best, best first
    baseline: HeldOut
    folds: Folds

    @property
    def task(self) -> Task:
        return self.baseline.task

    def best_of(self, family: Family) -> Recipe:
        return next(recipe for recipe in self.trials if recipe.family == family)

    def beats_baseline(self, recipe: Recipe) -> bool:
        weights = self.task.weights
        n_rows = len(self.task.y) if weights is None else float(weights.sum() ** 2 / (weights**2).sum())
        return self.trials[recipe].skill > _BY_CHANCE / n_rows

    def clearly_beats(self, recipe: Recipe, other: Recipe) -> bool:
        """By a margin that matters, and that is beyond chance."""
        weights = np.ones(len(self.task.y)) if self.task.weights is None else self.task.weights
        shares, gains = weights / weights.sum(), self.trials[other].errors - self.trials[recipe].errors
        gain = float(shares @ gains)
        by_unit = np.bincount(self.folds.units, shares * (gains - gain))
        error = float(np.sqrt(by_unit @ by_unit * len(by_unit) / max(len(by_unit) - 3, 0.1)))
        # Of a model that is all but perfect, halving the error changes no curve.
        margin = CLEAR_GAIN * max(self.trials[other].loss, 0.02 * self.baseline.loss)
        return bool(gain > max(CLEAR_STANDARD_ERRORS * error, margin) and self.beats_baseline(recipe))

    @property
    def winner(self) -> Recipe | None:
        """The best rival that clearly beats the additive model. A line is one of that model's own forms."""
        rivals = [one for one in self.trials if one.family not in ("additive", "linear")]
        return next((one for one in rivals if ADDITIVE in self.trials and self.clearly_beats(one, ADDITIVE)), None)

    def scores(self, chosen: Recipe) -> list[Score]:
        metrics = {"skill": _METRICS[self.task.response]}
        baseline = AVERAGE
        if self.task.classes is not None:
            baseline, metrics["accuracy"] = SHARES, "accuracy"
        return [
            Score(
                NAMES[trial.recipe.family] if trial.recipe else baseline,
                metric,
                getattr(trial, measure),
                is_chosen=trial.recipe == chosen,
                is_baseline=trial.recipe is None,
                settings=None if trial.estimator is None else " ".join(repr(trial.estimator).split()),
            )
            for trial in (*self.trials.values(), self.baseline)
            for measure, metric in metrics.items()
        ]


def compare(
    task: Task, additive: Additive | None, rivals: Sequence[Family], asked: Family | None, progress: bool | None
) -> Comparison:
    """On a bounded sample of the task's rows, which must be those that the additive model was fitted on."""
    rows = task.sample(rows_allowed(_MOST_ROWS, task))
    task = task.take(rows)
    folds = folds_of(task)
    candidates = [recipe for family in rivals for recipe in recipes(family, task, as_rival=family != asked)]
    trials = []
    with Progress("Comparing models", len(candidates) + 1, progress) as bar:
        if additive is not None:
            predicted = np.empty_like(task.truth)
            for training, held_out in folds.splits():
                predicted[held_out] = additive.held_out(rows[training], rows[held_out])
            trials.append(HeldOut(ADDITIVE, task, predicted))
        for recipe in candidates:
            bar.advance(1)
            trials.append(cross_validate(recipe, task))
    best: dict[Family, tuple[Recipe, HeldOut]] = {}
    for trial in sorted(trials, key=lambda one: one.loss):
        assert trial.recipe is not None
        best.setdefault(trial.recipe.family, (trial.recipe, trial))
    return Comparison(dict(best.values()), cross_validate(None, task), folds)


def cross_validate(recipe: Recipe | None, task: Task) -> HeldOut:
    trainer, predicted = Trainer(recipe, task) if recipe else None, np.empty_like(task.truth)
    model = None
    for training, held_out in folds_of(task).splits():
        # Whole groups or stretches of time may hold nearly all the rows of a class.
        lacks_a_class = task.classes is not None and task.truth[training].sum(axis=0).min() < 2
        if trainer is None or lacks_a_class or len(training) < 3:
            predicted[held_out] = task.take(training).mean
        else:
            model, matrix = trainer.estimator(training), trainer.matrix[held_out]
            predicted[held_out] = (
                model.predict(matrix)[:, None] if task.classes is None else model.predict_proba(matrix)
            )
    return HeldOut(recipe, task, predicted, model)
