"""From a task to the model in use: the additive one, unless a rival clearly wins or was asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from paribus._fitting.additive.model import Additive, log_helps
from paribus._fitting.additive.pipeline import as_pipeline
from paribus._fitting.comparing import Comparison, compare
from paribus._fitting.families import ADDITIVE, NAMES, Recipe, one_thread
from paribus._fitting.inputs import MOST_LEVELS
from paribus._fitting.roles import RIVALS, Family
from paribus._fitting.saving import Record, in_own_units, save_model
from paribus._fitting.task import Task
from paribus._text import Text

_ROWS_IF_READ, _ROWS_IF_QUICK, _ROWS_IF_CALLED = 25_000, 2_000, 500

_WON = Text(
    "The {rival} predicted clearly better than the additive model, so inputs act together in ways that it misses "
    "(interactions). {curves}, intervals span both models, and a claim stands only if both make it.",
    "{rival}의 예측이 가법 모델보다 뚜렷이 낫습니다. 가법 모델이 놓친 변수 사이의 상호작용이 있다는 뜻입니다. "
    "{curves}, 구간은 두 모델을 모두 포함하며, 두 모델이 일치하는 결론만 적었습니다.",
)
_NO_SKILL = Text(
    "The model predicts no better than the baseline, which ignores every input, on rows that it has not seen.",
    "학습에 쓰지 않은 행에서, 이 모델은 어떤 변수도 쓰지 않는 기준 모델보다 예측이 낫지 않습니다.",
)
_WORSE = Text(
    "The {used} (--fit) scored clearly worse than the {best}, so the curves may mislead.",
    "--fit으로 지정한 {used}의 점수가 {best}보다 뚜렷이 낮아 곡선을 믿기 어렵습니다.",
)


@dataclass(frozen=True, eq=False)
class Fit:
    task: Task
    recipe: Recipe  # of the model in use
    comparison: Comparison
    additive: Additive | None  # None if only one rival's curves are wanted
    is_log_asked: bool
    is_family_asked: bool

    @cached_property
    def model(self) -> Any:
        """Plain scikit-learn. It predicts the log of the target if the task is logged."""
        return self._fitted(self.recipe)

    @cached_property
    def rival(self) -> tuple[Recipe, Any] | None:
        """The model that the additive one's claims must hold in too."""
        if self.recipe != ADDITIVE:
            return self.recipe, self.model
        winner = self.comparison.winner
        return None if winner is None else (winner, self._fitted(winner))

    @property
    def beats_baseline(self) -> bool:
        return self.comparison.beats_baseline(self.recipe)

    @property
    def usual_rows(self) -> int:
        """How many rows to average over. A model that no exact engine reads gets few."""
        if self.additive is not None and self.recipe == ADDITIVE:
            return _ROWS_IF_QUICK if self.additive.pairs_in_use or self.task.inputs.dates else _ROWS_IF_READ
        return _ROWS_IF_READ if self.recipe.is_read_exactly(self.task) else _ROWS_IF_CALLED

    @property
    def rival_rows(self) -> int:
        return _ROWS_IF_READ if self.rival and self.rival[0].is_read_exactly(self.task) else _ROWS_IF_CALLED

    @cached_property
    def whole_model(self) -> Any:
        """In the target's own units, with what a later run needs to draw the same curves."""
        task = self.task
        categorical = [name for name in task.columns.categorical if name in task.inputs.names]
        record = Record(task.target, task.is_logged, categorical, self.usual_rows, task.inputs.dates)
        return in_own_units(self.model, record, task.X.iloc[:2])

    def save(self, path: Path) -> None:
        save_model(self.whole_model, path)

    def _fitted(self, recipe: Recipe) -> Any:
        with one_thread():
            return as_pipeline(self.additive) if self.additive and recipe == ADDITIVE else recipe.fit(self.task)


def fit_best(
    task: Task,
    log_target: bool | None = None,
    family: Family | None = None,
    output: Any = None,
    rivals: Sequence[Family] = RIVALS,
    has_additive: bool = True,
    progress: bool | None = None,
) -> Fit:
    """`output` is the class of two that the additive model is to explain."""
    with one_thread():
        if log_target is None and task.response == "quantity" and log_helps(task):
            task = task.logged()
        sample = task.take(ADDITIVE.rows(task))
        additive = Additive(sample, output, progress) if has_additive else None
        tried = [one for one in RIVALS if one == family or one in rivals]
        comparison = compare(sample, additive, tried, family, progress)
    recipe = comparison.best_of(family) if family else comparison.winner or ADDITIVE
    return Fit(task, recipe, comparison, additive, log_target is not None, family is not None)


def fit_warnings(fit: Fit) -> list[Text]:
    comparison, used = fit.comparison, NAMES[fit.recipe.family]
    if not fit.beats_baseline:
        return [_NO_SKILL]
    if fit.rival is not None and fit.rival[0] == comparison.winner:
        curves = Text("Curves are those of the {used}", "곡선은 {used}의 것이고").format(used=used)
        return [_WON.format(rival=NAMES[fit.rival[0].family], curves=curves)]
    best = next(iter(comparison.trials))
    is_worse = fit.is_family_asked and comparison.clearly_beats(best, fit.recipe)
    return [_WORSE.format(used=used, best=NAMES[best.family])] * is_worse


def fit_notes(fit: Fit) -> list[Text]:
    """What was done to the rows and columns on the way to this model."""
    task, inputs, is_additive = fit.task, fit.task.inputs, fit.recipe == ADDITIVE
    total, compared, used = len(task.y), len(fit.comparison.task.y), len(fit.recipe.rows(task))
    gappy = [name for name in inputs.names if name not in inputs.levels and task.X[name].hasnans]
    crowded = [name for name in inputs.levels if task.X[name].nunique() > MOST_LEVELS]
    skewed = inputs.skewed if fit.recipe.logs_inputs else []
    outliers = sum(one.working.n_outliers for one in fit.additive.posteriors) if fit.additive else 0
    facts = {"total": total, "compared": compared, "used": used, "folds": fit.comparison.folds.number}
    facts |= {"most": MOST_LEVELS - (not is_additive), "outliers": outliers}
    names = {"gappy": gappy, "crowded": crowded, "skewed": skewed}
    notes = {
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
            "Outliers, far from the additive model's fit, count for less than half in it (rows: {outliers:,}).",
            "가법 모델의 예측에서 크게 벗어난 이상값 {outliers:,}개는 가중치를 절반 아래로 낮추었습니다.",
        ): bool(outliers),
    }
    return [note.format(**facts, **names) for note, applies in notes.items() if applies]
