"""The subject of a command that was given only a target."""

from collections.abc import Sequence
from dataclasses import replace

from paribus._cli.commands.naming import find_named, find_output
from paribus._cli.commands.subject import Subject, note_rows_without_target
from paribus._cli.request import Request
from paribus._cli.terminal import Voice
from paribus._errors import InputError
from paribus._files.reading import Sheet
from paribus._fitting.families import NAMES
from paribus._fitting.fit import Fit, fit_best, fit_notes, set_task, task_warnings
from paribus._fitting.inputs import with_plain_types
from paribus._fitting.roles import Family
from paribus._results.scores import METRIC_NAMES
from paribus._text import Text


def fitted_subject(sheet: Sheet, request: Request, voice: Voice, rivals: Sequence[Family]) -> Subject:
    columns = find_named(request, list(sheet.frame.columns))
    if columns.weights in columns.named:
        raise InputError(f"{columns.weights!r} is in --weights, so it is no input. Leave it out of --features.")
    used = [name for name in sheet.frame.columns if name not in columns.exclude or name in columns.aside[:1]]
    sheet.require(used, columns.categorical, roles=[columns.target, columns.weights])
    voice.note(sheet.notes)
    known = sheet.frame[columns.target].notna()
    note_rows_without_target(str(columns.target), int((~known).sum()), len(known), voice)
    task, notes = set_task(with_plain_types(sheet.frame[known]), columns, request.seed)
    if request.output is not None and task.classes is None:
        raise InputError(f"--output names a class, but {task.target!r} holds numbers. Leave it out.")
    output = find_output(request.output, None if task.classes is None else task.classes.tolist())
    voice.note(notes)
    voice.warn(task_warnings(task))
    voice.step(
        f"Fitting models of {task.target} on {len(task.y):,} rows ...",
        f"{len(task.y):,}개 행으로 {task.target} 모델을 학습하는 중 ...",
    )
    fit = fit_best(task, request.fit, request.log_target, rivals)
    _tell_scores(fit, voice)
    voice.note(fit_notes(fit))
    X = task.X.assign(**{task.target: task.y})
    if columns.weights is not None:
        X[columns.weights] = task.weights
    columns = replace(columns, features=columns.features or task.inputs.names)
    log_of = task.target if fit.task.is_logged else None
    return Subject(fit.model, X, columns, output, request.max_rows, request.seed, len(X), fit.usual_rows, log_of, fit)


def _tell_scores(fit: Fit, voice: Voice) -> None:
    if not fit.beats_baseline:
        voice.alert(
            Text(
                "The model predicts no better than the baseline, which ignores every input. "
                "Its curves are noise, not findings.",
                "이 모델은 어떤 변수도 쓰지 않는 기준 모델보다 예측이 낫지 않습니다. 곡선은 잡음일 뿐입니다.",
            )
        )
    scores = fit.comparison.scores(fit.recipe)
    metric = METRIC_NAMES[scores[0].metric]
    voice.step(f"Cross-validated {metric.en} (1 is perfect):", f"교차 검증한 {metric.ko} (1이면 완벽한 예측):")
    for score in (one for one in scores if one.metric == scores[0].metric):
        english, korean = ("  <- used", "  <- 사용") if score.is_chosen else ("", "")
        voice.step(
            f"  {score.value:z6.3f}  {score.name.en}{english}", f"  {score.value:z6.3f}  {score.name.ko}{korean}"
        )
    if fit.beats_baseline and fit.recipe not in fit.comparison.good:
        used, best = NAMES[fit.recipe.family], NAMES[fit.comparison.good[0].family]
        voice.warn(
            [
                Text(
                    f"The {used.en} (--fit) scores clearly worse than the {best.en}, so its curves may mislead.",
                    f"--fit으로 지정한 {used.ko}의 점수가 {best.ko}보다 뚜렷이 낮아 곡선을 믿기 어렵습니다.",
                )
            ]
        )
