"""From a task to its additive model, and the rivals that check it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from paribus._errors import InputError
from paribus._fitting.additive.knots import MOST_LEVELS
from paribus._fitting.additive.pipeline import as_pipeline
from paribus._fitting.additive.posterior import Posterior, fit_posterior
from paribus._fitting.comparing import Comparison, compare
from paribus._fitting.inputs import MOST_LEVELS as MOST_RIVAL_LEVELS
from paribus._fitting.rivals import ADDITIVE, NAMES, Recipe, one_thread
from paribus._fitting.roles import RIVALS, Learner
from paribus._fitting.saving import Record, in_own_units
from paribus._fitting.scale import log_helps
from paribus._fitting.task import Task
from paribus._text import Either, Text
from paribus._types import Floats

_ROWS_IF_READ, _ROWS_IF_QUICK, _ROWS_IF_CALLED = 25_000, 2_000, 500
_NEARLY_NORMAL = 12  # degrees of freedom

_WON = Text(
    "The {rival} predicted clearly better than the additive model, which may miss a shape, or inputs that act "
    "together. Its curves are drawn beside the findings, and a form that it contradicts is not claimed."
)
_NO_SKILL = Text(
    "The model predicts no better than the baseline, which ignores every input, on rows that it has not seen."
)
_WORSE = Text("The {used} ({--fit}) scored clearly worse than the {best}, so the curves may mislead.")
_LOGGED = Text("Took the log of {target!r}, since its errors grow with it; for effects that add, give {no_log}.")
_SCORED_ON_A_SAMPLE = Text(
    "Scores are from {folds}-fold cross-validation on a sample of {compared:,} of the {total:,} rows. "
    "An SVM is fitted on at most 2,500 rows."
)
_FITTED_ON_A_SAMPLE = Text("The model was fitted on a sample of {used:,} of the {total:,} rows.")
_LOGGED_INPUTS = Text(
    "The model takes the logs of skewed inputs, which scored better: {skewed}. Axes show their own units."
)
_MISSING_FILLED = Text(
    "The model takes a missing number as the column's median, with a mark that it was missing: {gappy}."
)
_MISSING_KEPT = Text("Rows with a missing number are kept, and being missing has an effect of its own: {gappy}.")
_LEVELS_POOLED = Text("The model tells apart the {most} most frequent levels, and takes the rest as one: {crowded}.")
_REPLICATES = Text(
    "Rows that repeat their inputs are more alike than chance allows, so they were taken as replicates of one sample."
)
_SLIPS = Text("These rows, counted from 0, lie far from all others and were discounted as slips: {slips}. Check them.")
_HEAVY_TAILS = Text("Far errors are common on both sides, so they count for less (Student's t noise).")


class Averaging(NamedTuple):
    """What it takes to draw further curves of the model in use."""

    model: Any  # of the log, if the task is logged
    X: Any
    weights: Floats | None
    usual_rows: int


@dataclass(frozen=True, eq=False)
class Fit:
    task: Task
    posterior: Posterior
    comparison: Comparison
    recipe: Recipe  # of the model in use: the additive one, unless another was asked for
    is_log_asked: bool
    is_learner_asked: bool

    @cached_property
    def model(self) -> Any:
        """The model in use, as plain scikit-learn. It predicts the log of the target if the task is logged."""
        with one_thread():
            return as_pipeline(self.posterior) if self.recipe == ADDITIVE else self.recipe.fit(self.task)

    @cached_property
    def rival(self) -> tuple[Recipe, Any] | None:
        """The model that the additive one's claims must hold in too."""
        if self.recipe != ADDITIVE:
            return self.recipe, self.model
        if (winner := self.comparison.winner) is None:
            return None
        with one_thread():
            return winner, winner.fit(self.posterior.family.task_without(self.posterior.shared))

    @property
    def beats_baseline(self) -> bool:
        return self.comparison.beats_baseline(self.recipe)

    def usual_rows(self, recipe: Recipe) -> int:
        """How many rows to average over. A model that no exact engine reads gets few."""
        if recipe == ADDITIVE:
            return _ROWS_IF_QUICK if self.posterior.has_pairs or self.task.inputs.dates else _ROWS_IF_READ
        return _ROWS_IF_READ if recipe.is_read_exactly(self.task) else _ROWS_IF_CALLED

    @property
    def averaging(self) -> Averaging:
        return Averaging(self.model, self.task.X, self.task.weights, self.usual_rows(self.recipe))

    @cached_property
    def whole_model(self) -> Any:
        """The model as users get it: in the target's own units, with what a later run needs to draw its curves."""
        task = self.task
        categorical = [name for name in task.columns.categorical if name in task.inputs.names]
        record = Record(task.target, task.is_logged, categorical, self.usual_rows(self.recipe), task.inputs.dates)
        return in_own_units(self.model, record, task.X.iloc[:2])


def fit_task(
    task: Task,
    log_target: bool | None = None,
    learner: Learner | None = None,
    rivals: Sequence[Learner] = RIVALS,
    progress: bool | None = None,
) -> Fit:
    if learner in RIVALS and task.censored is not None:
        raise InputError(Text("Only the additive model can take a censored target. Leave out {--fit}.").format())
    with one_thread():
        if log_target is None and task.response == "quantity" and log_helps(task):
            task = task.logged()
        posterior = fit_posterior(task.take(ADDITIVE.rows(task)), progress=progress)
        comparison = compare(posterior, [one for one in RIVALS if one == learner or one in rivals], learner, progress)
    recipe = comparison.best_of(learner) if learner else ADDITIVE
    return Fit(task, posterior, comparison, recipe, log_target is not None, learner is not None)


def fit_warnings(fit: Fit) -> list[Text]:
    comparison = fit.comparison
    if fit.recipe == ADDITIVE and comparison.winner is not None:
        return [_WON.format(rival=NAMES[comparison.winner.learner])]
    if not fit.beats_baseline:
        return [_NO_SKILL]
    best = next(iter(comparison.trials))
    if fit.is_learner_asked and comparison.clearly_beats(best, fit.recipe):
        return [_WORSE.format(used=NAMES[fit.recipe.learner], best=NAMES[best.learner])]
    return []


def fit_notes(fit: Fit) -> list[Text]:
    """What was done to the rows and columns on the way to this model."""
    task, inputs, is_additive, noise = fit.task, fit.task.inputs, fit.recipe == ADDITIVE, fit.posterior.noise
    total, compared, used = len(task.y), len(fit.comparison.task.y), len(fit.recipe.rows(task))
    gappy = [name for name in inputs.names if name not in inputs.levels and task.X[name].hasnans]
    room = MOST_LEVELS if is_additive else MOST_RIVAL_LEVELS
    most = room if is_additive else room - 1  # a rival's last column is for all the rest
    crowded = [name for name in inputs.levels if task.X[name].nunique() > room]
    skewed = inputs.skewed if fit.recipe.logs_inputs else []
    facts = {"total": total, "compared": compared, "used": used, "folds": fit.comparison.folds.number, "most": most}
    names = {"gappy": gappy, "crowded": crowded, "skewed": skewed, "slips": list(noise.slips), "target": task.target}
    notes = {
        _LOGGED: task.response == "log" and not fit.is_log_asked,
        _SCORED_ON_A_SAMPLE: compared < total,
        _FITTED_ON_A_SAMPLE: used < total,
        _LOGGED_INPUTS: skewed,
        _MISSING_KEPT if is_additive else _MISSING_FILLED: gappy,
        _LEVELS_POOLED: crowded,
        _REPLICATES: noise.n_replicated,
        _SLIPS: noise.slips,
        _HEAVY_TAILS: noise.tail_degrees is not None and noise.tail_degrees < _NEARLY_NORMAL,
    }
    no_log = Either("log_target=False", "--no-log-target")
    return [note.format(**facts, **names, no_log=no_log) for note, applies in notes.items() if applies]
