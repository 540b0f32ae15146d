"""Seeded cross-validation of the families, and of the target's scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from paribus._fitting.families import NAMES, Recipe, Trainer, recipes, rows_allowed
from paribus._fitting.inputs import is_skewed
from paribus._fitting.roles import Family
from paribus._fitting.task import Task
from paribus._progress import Progress
from paribus._results.scores import AVERAGE, SHARES, Metric, Score
from paribus._types import Floats

_MOST_ROWS = 5_000
_NEARLY_THE_SKILL, _NEARLY_THE_LOSS = 0.93, 1.6  # of the best model's
_BY_CHANCE = 6  # the best of these models seldom explains more than this many rows' worth of pure noise


@dataclass(frozen=True, eq=False)
class Trial:
    """Each row's prediction by a model that was fitted without it. No recipe means the baseline."""

    recipe: Recipe | None
    task: Task
    predicted: Floats

    @property
    def errors(self) -> Floats:
        return np.asarray(((self.predicted - self.task.truth) ** 2).sum(axis=1))

    @property
    def loss(self) -> float:
        return float(np.average(self.errors, weights=self.task.weights))

    @property
    def skill(self) -> float:
        """R²; for probabilities, that is the Brier skill score."""
        variance = Trial(None, self.task, self.task.mean).loss
        return 1 - self.loss / variance if variance else 0.0

    @property
    def accuracy(self) -> float:
        is_right = self.predicted.argmax(axis=1) == self.task.truth.argmax(axis=1)
        return float(np.average(is_right, weights=self.task.weights))


@dataclass(frozen=True, eq=False)
class Comparison:
    trials: dict[Recipe, Trial]  # each family's best, best first
    baseline: Trial

    @property
    def task(self) -> Task:
        return self.baseline.task

    def beats_baseline(self, recipe: Recipe) -> bool:
        return self.trials[recipe].skill > _BY_CHANCE / self._effective_rows

    @property
    def choice(self) -> Recipe:
        """The best. An SVM must be clearly so, since its curves bend where the data is thin."""
        best, *others = self.trials
        return others[0] if best.family == "svm" and others and self._ties_with_best(others[0]) else best

    @property
    def good(self) -> list[Recipe]:
        """Those that score nearly as well as the best, or that the rows can't tell from it."""
        best = next(iter(self.trials.values()))
        return [
            recipe
            for recipe, trial in self.trials.items()
            if (trial.skill >= _NEARLY_THE_SKILL * best.skill and trial.loss <= _NEARLY_THE_LOSS * best.loss)
            or self._ties_with_best(recipe)
        ]

    def _ties_with_best(self, recipe: Recipe) -> bool:
        """Whether it is within one standard error."""
        best, trial = next(iter(self.trials.values())), self.trials[recipe]
        return bool(trial.loss - best.loss <= np.std(trial.errors - best.errors) / np.sqrt(self._effective_rows))

    def scores(self, chosen: Recipe) -> list[Score]:
        metrics: dict[str, Metric] = {"skill": "brier skill", "accuracy": "accuracy"}
        baseline = SHARES
        if self.task.classes is None:
            baseline, metrics = AVERAGE, {"skill": "log r2" if self.task.is_logged else "r2"}
        return [
            Score(
                NAMES[trial.recipe.family] if trial.recipe else baseline,
                metric,
                getattr(trial, measure),
                is_chosen=trial.recipe == chosen,
                is_baseline=trial.recipe is None,
            )
            for trial in (*self.trials.values(), self.baseline)
            for measure, metric in metrics.items()
        ]

    @property
    def _effective_rows(self) -> float:
        weights = self.task.weights
        return len(self.task.y) if weights is None else float(weights.sum() ** 2 / (weights**2).sum())


def comparison_rows(task: Task) -> Task:
    return task.take(task.sample(rows_allowed(_MOST_ROWS, task)))


def n_folds(task: Task) -> int:
    return 5 if len(task.y) <= 2_000 else 3


def compare(task: Task, families: Sequence[Family]) -> Comparison:
    task = comparison_rows(task)
    candidates = [recipe for family in families for recipe in recipes(family, task)]
    best: dict[Family, tuple[Recipe, Trial]] = {}
    with Progress("Comparing models", len(candidates), None) as progress:
        for recipe in candidates:
            trial = cross_validate(recipe, task)
            if recipe.family not in best or trial.loss < best[recipe.family][1].loss:
                best[recipe.family] = recipe, trial
            progress.advance(1)
    return Comparison(dict(sorted(best.values(), key=lambda pair: pair[1].loss)), cross_validate(None, task))


def cross_validate(recipe: Recipe | None, task: Task) -> Trial:
    order, folds = task.shuffled(), n_folds(task)
    trainer, predicted = Trainer(recipe, task) if recipe else None, np.empty_like(task.truth)
    for fold in range(folds):
        held_out, rest = order[fold::folds], np.delete(order, slice(fold, None, folds))
        if trainer is None:
            predicted[held_out] = task.take(rest).mean
        else:
            model, matrix = trainer.estimator(rest), trainer.matrix[held_out]
            predicted[held_out] = (
                model.predict(matrix)[:, None] if task.classes is None else model.predict_proba(matrix)
            )
    return Trial(recipe, task, predicted)


def log_helps(task: Task) -> bool:
    """Whether held-out rows are likelier under a model of the log: Box and Cox's criterion, out of sample."""
    if task.classes is not None or not is_skewed(pd.Series(task.y)):
        return False
    plain = comparison_rows(task)
    logged = plain.logged()
    candidates = [*recipes("linear", task), Recipe("boosting")]
    plain_loss, log_loss = (min(cross_validate(one, rows).loss for one in candidates) for rows in (plain, logged))
    # An error in the log, times the geometric mean, is an error in the target's units.
    return bool(log_loss * np.exp(2 * np.average(logged.y, weights=logged.weights)) < plain_loss)
