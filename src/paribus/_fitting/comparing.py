"""Seeded cross-validation of the additive model beside its rivals. Each fold's fits see nothing of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from paribus._fitting.additive.families import family_of
from paribus._fitting.additive.families.normal import censored_constant, censored_log_density
from paribus._fitting.additive.posterior import Posterior, fit_posterior
from paribus._fitting.folds import Folds, folds_of
from paribus._fitting.rivals import ADDITIVE, NAMES, Recipe, Trainer, recipes
from paribus._fitting.roles import Learner
from paribus._fitting.task import Task
from paribus._progress import Progress
from paribus._results.provenance import CLEAR_GAIN, CLEAR_STANDARD_ERRORS
from paribus._results.scores import AVERAGE, SHARES, Metric, Score
from paribus._text import Text
from paribus._types import Floats, Ints

_MOST_ROWS = 5_000
_BY_CHANCE = 3  # a model seldom explains more than this many rows' worth of pure noise
_METRICS: dict[str, Metric] = {"log": "log r2", "counts": "deviance explained", "classes": "brier skill"}


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each row's prediction by a model that was fitted without it. No recipe means the baseline.

    For a censored target, a second column holds the log of the noise's standard deviation.
    """

    recipe: Recipe | None
    task: Task
    predicted: Floats
    estimator: Any = None  # of the last fold

    @cached_property
    def errors(self) -> Floats:
        task = self.task
        if task.censored is not None:
            return -2 * censored_log_density(task, *self.predicted.T)
        if task.response == "counts":
            return np.asarray(2 * special.kl_div(task.outcomes, np.maximum(self.predicted, 0.01 * task.mean))[:, 0])
        return np.asarray(((self.predicted - task.outcomes) ** 2).sum(axis=1))

    @property
    def loss(self) -> float:
        return float(np.average(self.errors, weights=self.task.weights))

    @property
    def skill(self) -> float:
        """R²; for probabilities, the Brier skill score; for counts, the share of the deviance.

        For a censored target it is Cox and Snell's 1 − (L₀ / L)^(2/n), which is R² where nothing is censored.
        """
        plain = HeldOut(None, self.task, _constant(self.task)[None]).loss
        if self.task.censored is not None:
            return float(-np.expm1(min(self.loss - plain, 50)))
        return 1 - self.loss / plain if plain else 0.0

    @property
    def accuracy(self) -> float:
        is_right = self.predicted.argmax(axis=1) == self.task.outcomes.argmax(axis=1)
        return float(np.average(is_right, weights=self.task.weights))


@dataclass(frozen=True, eq=False)
class Comparison:
    trials: dict[Recipe, HeldOut]  # each learner's best, best first
    baseline: HeldOut
    folds: Folds
    left: Task  # what is left of the rows after their groups and time, on which a rival has to win

    @property
    def task(self) -> Task:
        return self.baseline.task

    def best_of(self, learner: Learner) -> Recipe:
        return next(recipe for recipe in self.trials if recipe.learner == learner)

    def beats_baseline(self, recipe: Recipe) -> bool:
        weights = self.task.weights
        n_rows = len(self.task.y) if weights is None else float(weights.sum() ** 2 / (weights**2).sum())
        skill = self.trials[recipe].skill
        # What is left of a group holds the whole fit's chance effects, so it can't be the only sign of skill.
        if self.trials[recipe].loss < self.baseline.loss:
            skill = max(skill, self._on_what_is_left(recipe).skill)
        return skill > min(_BY_CHANCE / n_rows, 0.15)

    def clearly_beats(self, recipe: Recipe, other: Recipe) -> bool:
        """Whether the held-out loss is lower by a margin that matters, and that is beyond chance."""
        weights = np.ones(len(self.task.y)) if self.left.weights is None else self.left.weights
        own, others = self._on_what_is_left(recipe), self._on_what_is_left(other)
        shares, gains = weights / weights.sum(), others.errors - own.errors
        gain = float(shares @ gains)
        by_unit = np.bincount(self.folds.units, shares * (gains - gain))
        error = float(np.sqrt(by_unit @ by_unit * len(by_unit) / max(len(by_unit) - 3, 0.1)))
        # Of a model that is all but perfect, halving the error changes no curve.
        margin = CLEAR_GAIN * max(others.loss, 0.02 * self.baseline.loss)
        return bool(gain > max(CLEAR_STANDARD_ERRORS * error, margin) and self.beats_baseline(recipe))

    @property
    def winner(self) -> Recipe | None:
        """The best rival that clearly beats the additive model. A line is one of that model's own forms."""
        rivals = [one for one in self.trials if one.learner not in ("additive", "linear")]
        return next((one for one in rivals if self.clearly_beats(one, ADDITIVE)), None)

    def scores(self, chosen: Recipe) -> list[Score]:
        metric = _METRICS.get(self.task.response, "r2") if self.task.censored is None else "censored r2"
        metrics, baseline = {"skill": metric}, AVERAGE
        if self.task.classes is not None:
            baseline, metrics["accuracy"] = SHARES, "accuracy"
        return [
            Score(
                NAMES[trial.recipe.learner] if trial.recipe else baseline,
                metric,
                getattr(trial, measure),
                is_chosen=trial.recipe == chosen,
                is_baseline=trial.recipe is None,
                settings=None if trial.estimator is None else " ".join(repr(trial.estimator).split()),
            )
            for trial in (*self.trials.values(), self.baseline)
            for measure, metric in metrics.items()
        ]

    def _on_what_is_left(self, recipe: Recipe) -> HeldOut:
        return replace(self.trials[recipe], task=self.left)


def compare(whole: Posterior, rivals: Sequence[Learner], asked: Learner | None, progress: bool | None) -> Comparison:
    """Cross-validate all models on a bounded sample of the rows. A rival can't take a censored target."""
    task = whole.task
    if whole.noise.n_replicated and task.cells is not None:
        task = replace(task, groups=np.column_stack([*([] if task.groups is None else task.groups.T), task.cells]))
    rows = task.sample(_MOST_ROWS)
    task = replace(task.take(rows), cells=None)
    folds = folds_of(task)
    candidates = [
        one for learner in rivals if task.censored is None for one in recipes(learner, task, learner != asked)
    ]
    trainers = {recipe: Trainer(recipe, task) for recipe in candidates}
    predicted = {recipe: np.empty((len(rows), len(_constant(task)))) for recipe in (None, ADDITIVE, *candidates)}
    estimators: dict[Recipe | None, Any] = {}
    trends = np.zeros((len(whole.mean), len(rows)))
    with Progress(Text("Comparing models"), folds.number, progress) as bar:
        for training, held_out in folds.splits():
            own = task.take(training)
            for one in predicted.values():
                one[held_out] = _constant(own)
            # Whole groups or stretches of time may hold nearly all the rows of a class.
            if (
                len(training) >= 3
                and np.ptp(own.outcomes)
                and (own.classes is None or own.outcomes.sum(axis=0).min() >= 2)
            ):
                rough = fit_posterior(own, is_rough=True)
                trend = rough.trend_at(None if task.time is None else task.time[held_out])
                predicted[ADDITIVE][held_out] = _predictions(rough, rough.predict(task.X.iloc[held_out]) + trend)
                for recipe, trainer in trainers.items():
                    estimators[recipe] = trainer.estimator(training, rough.family.task_without(rough.shared))
                    predicted[recipe][held_out] = rough.family.with_shared(
                        _rival_predictions(estimators[recipe], trainer, task, held_out), trend
                    )
                trends[:, held_out] = trend
            bar.advance(1)
    baseline, *trials = (HeldOut(recipe, task, own, estimators.get(recipe)) for recipe, own in predicted.items())
    best: dict[Learner, tuple[Recipe, HeldOut]] = {}
    for trial in sorted(trials, key=lambda one: one.loss):
        assert trial.recipe is not None
        best.setdefault(trial.recipe.learner, (trial.recipe, trial))
    return Comparison(
        dict(best.values()), baseline, folds, family_of(task).task_without(whole.shared[:, rows] - trends)
    )


def _constant(task: Task) -> Floats:
    """The prediction of a model without inputs."""
    return task.mean if task.censored is None else censored_constant(task)


def _predictions(posterior: Posterior, predictors: Floats) -> Floats:
    means = posterior.family.mean(predictors).T
    if posterior.task.censored is not None:
        return np.column_stack([means, np.full(len(means), np.log(posterior.noise_deviation))])
    return np.column_stack([1 - means, means]) if posterior.task.classes is not None and means.shape[1] == 1 else means


def _rival_predictions(estimator: Any, trainer: Trainer, task: Task, rows: Ints) -> Floats:
    matrix = trainer.matrix[rows]
    return np.asarray(estimator.predict(matrix)[:, None] if task.classes is None else estimator.predict_proba(matrix))
