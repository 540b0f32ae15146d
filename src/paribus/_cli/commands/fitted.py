"""The subject of a command that was given only a target."""

from dataclasses import replace

from paribus._cli.commands.naming import find_named, find_output
from paribus._cli.commands.subject import Subject
from paribus._cli.request import Request
from paribus._cli.terminal import Terminal
from paribus._errors import InputError
from paribus._files.reading import Sheet
from paribus._findings.table import Asked, judge_table
from paribus._fitting.fit import Fit, fit_best, fit_notes, fit_warnings
from paribus._fitting.roles import RIVALS
from paribus._fitting.setting import setting_of_sheet
from paribus._results.provenance import Provenance
from paribus._results.scores import METRIC_NAMES


def fitted_subject(sheet: Sheet, request: Request, terminal: Terminal, with_findings: bool = True) -> Subject:
    """Without findings, only the family that was asked for is fitted."""
    setting = setting_of_sheet(sheet, find_named(request, list(sheet.frame.columns)), request.log_target, request.seed)
    task = setting.task
    if request.output is not None and task.classes is None:
        raise InputError(
            "--output names a class, but {name!r} holds numbers. Leave it out.",
            "--output은 범주를 고르는 옵션인데 {name!r} 열은 숫자입니다. 이 옵션을 빼세요.",
            name=task.target,
        )
    output = find_output(request.output, None if task.classes is None else task.classes.tolist())
    terminal.note(setting.notes)
    terminal.warn(setting.warnings)
    terminal.step(
        f"Fitting models of {task.target} on {len(task.y):,} rows ...",
        f"{len(task.y):,}개 행으로 {task.target} 모델을 학습하는 중 ...",
    )
    fit = fit_best(task, request.log_target, request.fit, output, RIVALS if with_findings else (), with_findings)
    _tell_scores(fit, terminal)
    found, notes, warnings = None, fit_notes(fit), fit_warnings(fit)
    if with_findings:
        context = Provenance(below_limit=sheet.below_limit, below_limit_rule=sheet.below_limit_rule)
        found = judge_table(setting, fit, Asked(output=output, max_rows=request.max_rows), context)._data
        notes = [one for one in found.context.assumptions if one not in setting.notes]
        warnings = [one for one in found.context.warnings if one not in setting.warnings]
    terminal.note(notes)
    terminal.warn(warnings)
    features = task.columns.features or task.inputs.names
    columns = replace(task.columns, features=features, weights=None, by=None)
    subject = Subject(fit.model, task.X, columns, output, request.max_rows, request.seed, len(task.y), fit.usual_rows)
    return replace(subject, fit=fit, found=found, context=Provenance(target=task.target, is_logged=fit.task.is_logged))


def _tell_scores(fit: Fit, terminal: Terminal) -> None:
    scores = fit.comparison.scores(fit.recipe)
    metric = METRIC_NAMES[scores[0].metric]
    terminal.step(f"Cross-validated {metric.en} (1 is perfect):", f"교차 검증한 {metric.ko} (1이면 완벽한 예측):")
    for score in (one for one in scores if one.metric == scores[0].metric):
        english, korean = ("  <- used", "  <- 사용") if score.is_chosen else ("", "")
        terminal.step(
            f"  {score.value:z6.3f}  {score.name.en}{english}", f"  {score.value:z6.3f}  {score.name.ko}{korean}"
        )
