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
    "The {rival} predicted clearly better than the additive model, so inputs act together in ways that it misses "
    "(interactions). Its curves are drawn beside the findings, and a form that it contradicts is not claimed.",
    "{rival}의 예측이 가법 모델보다 뚜렷이 낫습니다. 가법 모델이 놓친 변수 사이의 상호작용이 있다는 뜻입니다. "
    "그 곡선을 결과 옆에 함께 그렸고, 그와 어긋나는 모양은 확정하지 않았습니다.",
)
_NO_SKILL = Text(
    "The model predicts no better than the baseline, which ignores every input, on rows that it has not seen.",
    "학습에 쓰지 않은 행에서, 이 모델은 어떤 변수도 쓰지 않는 기준 모델보다 예측이 낫지 않습니다.",
)
_WORSE = Text(
    "The {used} ({--fit}) scored clearly worse than the {best}, so the curves may mislead.",
    "{--fit} 옵션으로 지정한 {used}의 점수가 {best}보다 뚜렷이 낮아 곡선을 믿기 어렵습니다.",
)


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
        raise InputError(
            "Only the additive model can take a censored target. Leave out {--fit}.",
            "중도절단된 목표 변수는 가법 모델로만 학습할 수 있습니다. {--fit} 옵션을 빼세요.",
        )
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
        Text(
            "Took the log of {target!r}, since its errors grow with it; for effects that add, give {no_log}.",
            "{target!r} 값은 클수록 오차도 커서 로그를 취했으며, 더하는 효과로 보려면 {no_log} 옵션을 지정하세요.",
        ): task.response == "log" and not fit.is_log_asked,
        Text(
            "Scores are from {folds}-fold cross-validation on a sample of {compared:,} of the {total:,} rows. "
            "An SVM is fitted on at most 2,500 rows.",
            "점수는 {total:,}개 행 중 {compared:,}개를 뽑아 {folds}겹 교차 검증으로 구했습니다. "
            "SVM은 최대 2,500개 행으로 학습합니다.",
        ): compared < total,
        Text(
            "The model was fitted on a sample of {used:,} of the {total:,} rows.",
            "모델은 {total:,}개 행 중 {used:,}개를 뽑아 학습했습니다.",
        ): used < total,
        Text(
            "The model takes the logs of skewed inputs, which scored better: {skewed}. Axes show their own units.",
            "한쪽으로 치우친 변수는 로그를 취했을 때 점수가 더 좋아 그렇게 학습했습니다: {skewed}. "
            "축은 원래 단위입니다.",
        ): bool(skewed),
        Text(
            "The model takes a missing number as the column's median, with a mark that it was missing: {gappy}.",
            "결측값은 그 열의 중앙값으로 채우고, 결측이었다는 표시를 함께 모델에 넣었습니다: {gappy}.",
        ): bool(gappy) and not is_additive,
        Text(
            "Rows with a missing number are kept, and being missing has an effect of its own: {gappy}.",
            "결측값이 있는 행도 사용했으며, 결측 자체의 효과를 따로 추정했습니다: {gappy}.",
        ): bool(gappy) and is_additive,
        Text(
            "The model tells apart the {most} most frequent levels, and takes the rest as one: {crowded}.",
            "빈도가 높은 범주 {most}개만 구분하고 나머지는 하나로 묶어 학습했습니다: {crowded}.",
        ): bool(crowded),
        Text(
            "Rows that repeat their inputs are more alike than chance allows, so they were taken as replicates of one "
            "sample.",
            "입력 값이 같은 행끼리 우연 이상으로 비슷하여, 한 시료의 반복 측정으로 다루었습니다.",
        ): bool(noise.n_replicated),
        Text(
            "These rows, counted from 0, lie far from all others and were discounted as slips: {slips}. Check them.",
            "다음 행(0부터 셈)은 다른 행과 동떨어져 있어 입력 실수로 보고 "
            "거의 반영하지 않았습니다: {slips}. 확인하세요.",
        ): bool(noise.slips),
        Text(
            "Far errors are common on both sides, so they count for less (Student's t noise).",
            "큰 오차가 양쪽으로 자주 나타나 그 비중을 낮추었습니다(t 분포 잡음).",
        ): (noise.tail_degrees or _NEARLY_NORMAL) < _NEARLY_NORMAL,
    }
    no_log = Either("log_target=False", "--no-log-target")
    return [note.format(**facts, **names, no_log=no_log) for note, applies in notes.items() if applies]
