"""A fit for each level of `by`, on the scale and by the learner of the whole."""

from dataclasses import replace
from typing import Any, NamedTuple

from paribus._data.level_order import level_order
from paribus._errors import InputError
from paribus._fitting.fit import Fit, fit_task, fit_warnings
from paribus._fitting.preparing import Prepared, prepare_rows
from paribus._fitting.roles import FamilyName
from paribus._fitting.target import Scale
from paribus._fitting.task import FEWEST_IN_CLASS, Task
from paribus._text import Text, label

_MOST_LOST = 0.05  # of a group's rows, to its rare classes; the others' probabilities grow by as much

_FAMILIES: dict[str, FamilyName] = {"counts": "count", "shares": "share", "classes": "classes"}

_LEFT_OUT = Text("There are no findings for {by} = {level}: {why}")
_WITHIN = Text("For {by} = {level}: {what}")
_LOST = Text("Classes of under {least} rows are left out (rows: {count:,}), and probabilities are among the rest.")


class GroupFits(NamedTuple):
    fits: dict[Any, Fit]
    notes: list[Text]
    warnings: list[Text]


def fit_groups(prepared: Prepared, whole: Fit, progress: bool | None) -> GroupFits:
    found = GroupFits({}, [], [])
    if (by := whole.task.columns.by) is None:
        return found
    levels = prepared.rows[by].dropna().unique().tolist()
    rivals = [] if whole.rival is None else [whole.rival[0].learner]
    learner = whole.recipe.learner if whole.is_learner_asked else None
    for level in (levels[i] for i in level_order(levels, False)):
        rows, which = prepared.rows[prepared.rows[by] == level], {"by": by, "level": label(level)}
        try:
            task = _task_within(rows, whole.task)
        except InputError as error:
            found.notes.append(_LEFT_OUT.format(**which, why=error.text))
            continue
        found.fits[level] = fit = fit_task(task, whole.task.is_logged, learner, rivals, progress)
        if lost := len(rows) - len(task.y):
            found.notes.append(_WITHIN.format(**which, what=_LOST.format(least=FEWEST_IN_CLASS, count=lost)))
        found.warnings.extend(_WITHIN.format(**which, what=one) for one in fit_warnings(fit))
    return found


def _task_within(rows: Any, whole: Task) -> Task:
    columns = whole.columns
    varied = [name for name in whole.inputs.names if name != columns.by and rows[name].nunique(dropna=False) > 1]
    groups = [name for name in columns.groups if rows[name].nunique() > 1]
    time = columns.time if columns.time is not None and rows[columns.time].nunique() > 1 else None
    periods = {name: whole.inputs.periods.get(name) for name in varied}
    shown = [name for name in columns.features or varied if name in varied]
    others = [name for name in rows.columns if name not in varied]
    # Any frequencies have been spelled out into rows already.
    columns = replace(columns, by=None, pairs=(), exclude=others, features=varied, groups=groups, time=time)
    scale = Scale(_FAMILIES.get(whole.response, "quantity"), whole.response == "log" or None)
    task = prepare_rows(rows, replace(columns, frequency=None, cyclic=periods), scale, whole.seed).task
    if not shown:
        raise InputError(Text("Too little varies within it."))
    if len(task.y) < (1 - _MOST_LOST) * len(rows):
        raise InputError(
            Text(
                "Some of its classes have under {least} rows, and leaving those out would distort the others' shares."
            ).format(least=FEWEST_IN_CLASS)
        )
    places = None if whole.places is None else whole.places[task.places]
    cells = None if whole.cells is None else task.cells
    return replace(task, columns=replace(task.columns, features=shown), places=places, cells=cells)
