"""From a table and a target to the model that cross-validates best."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from paribus._errors import InputError, listing
from paribus._fitting.comparing import Comparison, compare, log_helps, n_folds
from paribus._fitting.families import Recipe, one_thread
from paribus._fitting.inputs import MOST_LEVELS, choose_inputs, is_number
from paribus._fitting.leaks import leak_warnings
from paribus._fitting.roles import FAMILIES, Columns, Family
from paribus._fitting.saving import Record, save_model
from paribus._fitting.task import Task, check_target, common_rows, is_classes, labels_of
from paribus._text import Text
from paribus._types import Floats

_FEW_ROWS = 50
_ROWS_IF_READ, _ROWS_IF_CALLED = 25_000, 500


@dataclass(frozen=True, eq=False)
class Fit:
    model: Any  # it predicts the log of the target if `task.is_logged`
    recipe: Recipe
    task: Task
    comparison: Comparison

    @property
    def beats_baseline(self) -> bool:
        return self.comparison.beats_baseline(self.recipe)

    @property
    def usual_rows(self) -> int:
        """How many rows to average over. A model that no exact engine reads gets few."""
        return _ROWS_IF_READ if self.recipe.is_read_exactly(self.task) else _ROWS_IF_CALLED

    def save(self, path: Path, categorical: list[str]) -> None:
        record = Record(self.task.target, self.task.is_logged, categorical, self.usual_rows, self.task.inputs.dates)
        save_model(self.model, record, self.task.X.iloc[:2], path)


def set_task(frame: Any, columns: Columns, seed: int) -> tuple[Task, list[Text]]:
    """Every check that needs no fitting, and notes on what was left out."""
    assert columns.target is not None
    rows = frame
    notes: list[Text] = []
    if columns.weights is not None:
        rows = rows[_weights(frame[columns.weights]) > 0]
        weightless = Text(
            "Left out the rows of weight 0 (rows: {count:,}).", "가중치가 0인 행 {count:,}개는 제외했습니다."
        )
        notes += [weightless.format(count=len(frame) - len(rows))] * (len(rows) < len(frame))
    as_classes = is_classes(rows[columns.target], columns.target in columns.categorical)
    check_target(rows[columns.target], as_classes)
    if as_classes:
        common, rare = common_rows(rows[columns.target])
        rows, notes = rows[common], notes + rare
    offered = [name for name in frame.columns if name not in columns.aside]
    inputs, left_out = choose_inputs(rows, offered, columns.named, columns.categorical)
    y = labels_of(rows[columns.target]) if as_classes else rows[columns.target].to_numpy(float)
    weights = None if columns.weights is None else rows[columns.weights].to_numpy(float)
    task = Task(rows[inputs.names], y, weights, columns.target, np.unique(y) if as_classes else None, inputs, seed)
    return task, left_out + notes


def _weights(column: Any) -> Floats:
    if not is_number(column):
        raise InputError(f"--weights must name a column of numbers, but {column.name!r} holds {column.tolist()[0]!r}.")
    weights: Floats = column.to_numpy(float)
    if len(bad := weights[~np.isfinite(weights) | (weights < 0)]):
        found = "an empty cell" if np.isnan(bad[0]) else f"{bad[0]:g}"
        raise InputError(f"--weights must be zero or more in every row, but {column.name!r} has {found}. Correct it.")
    if not weights.any():
        raise InputError(f"--weights must be above zero in some rows, but {column.name!r} is all zeros.")
    return weights


def task_warnings(task: Task) -> list[Text]:
    few = Text(
        "There are only {count} rows, so scores and shapes may change much with a few more.",
        "행이 {count}개뿐이어서, 자료가 조금만 늘어도 점수와 곡선의 모양이 크게 달라질 수 있습니다.",
    )
    return leak_warnings(task) + [few.format(count=len(task.y))] * (len(task.y) < _FEW_ROWS)


def fit_best(
    task: Task, family: Family | None = None, log_target: bool | None = None, rivals: Sequence[Family] = FAMILIES
) -> Fit:
    """The model of `family`, or else the best of the `rivals`, which are scored in any case."""
    if log_target and (task.classes is not None or task.y.min() <= 0):
        found = "classes" if task.classes is not None else f"{task.y.min():g}"
        raise InputError(f"--log-target needs numbers above zero, but {task.target!r} has {found}. Leave it out.")
    with one_thread():
        if log_helps(task) if log_target is None else log_target:
            task = task.logged()
        comparison = compare(task, [one for one in FAMILIES if one == family or one in rivals])
        recipe = next((one for one in comparison.trials if one.family == family), comparison.choice)
        return Fit(recipe.fit(task), recipe, task, comparison)


def fit_notes(fit: Fit) -> list[Text]:
    """What was done to the rows and columns on the way to this model."""
    task, inputs = fit.task, fit.task.inputs
    total, compared, used = len(task.y), len(fit.comparison.task.y), len(fit.recipe.rows(task))
    gappy = [name for name in inputs.names if name not in inputs.levels and task.X[name].hasnans]
    crowded = [name for name in inputs.levels if task.X[name].nunique() > MOST_LEVELS]
    logged = inputs.skewed if fit.recipe.logs_inputs else []
    facts = {"total": total, "compared": compared, "used": used, "folds": n_folds(fit.comparison.task)}
    facts |= {"most": MOST_LEVELS - 1}
    names = {"gappy": listing(gappy), "crowded": listing(crowded), "logged": listing(logged)}
    notes = {
        Text(
            "The SVM's lead is within chance, so the next model is used: an SVM's curves bend where data is thin.",
            "SVM의 점수가 가장 높지만 그 차이가 우연의 범위여서 다음 모델을 사용했습니다. "
            "SVM의 곡선은 자료가 드문 구간에서 쉽게 휩니다.",
        ): fit.recipe == fit.comparison.choice != fit.comparison.good[0],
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
            "The model takes the logs of skewed inputs, which scored better: {logged}. Axes show their own units.",
            "한쪽으로 치우친 변수는 로그를 취했을 때 점수가 더 좋아 그렇게 학습했습니다: {logged}. "
            "축은 원래 단위입니다.",
        ): bool(logged),
        Text(
            "The model takes a missing number as the column's median, with a mark that it was missing: {gappy}.",
            "결측값은 그 열의 중앙값으로 채우고, 결측이었다는 표시를 함께 모델에 넣었습니다: {gappy}.",
        ): bool(gappy),
        Text(
            "The model tells apart the {most} most frequent levels, and takes the rest as one: {crowded}.",
            "빈도가 높은 범주 {most}개만 구분하고 나머지는 하나로 묶어 학습했습니다: {crowded}.",
        ): bool(crowded),
    }
    return [note.format(**facts, **names) for note, applies in notes.items() if applies]
