"""The subject of a command that was given only a target."""

from dataclasses import replace
from typing import Any

from paribus._cli.commands.naming import find_named, settings_in
from paribus._cli.commands.subject import Subject
from paribus._cli.request import Request
from paribus._cli.terminal import Terminal
from paribus._files.reading import Sheet
from paribus._findings.entry import findings
from paribus._fitting.roles import ROLES, Columns
from paribus._results.provenance import Provenance
from paribus._results.scores import METRIC_NAMES, Score
from paribus._text import Text, join


def fitted_subject(sheet: Sheet, request: Request, terminal: Terminal) -> Subject:
    columns = find_named(request, list(sheet.frame.columns))
    for flag, texts in (("--reference", request.reference), ("--per", request.per)):  # before the wait for the fit
        settings_in(flag, texts, list(sheet.frame.columns))
    terminal.step(
        Text(
            "Fitting models of {target} on {count:,} rows ...", "{count:,}개 행으로 {target} 모델을 학습하는 중 ..."
        ).format(target=columns.target, count=len(sheet.frame))
    )
    named = (*ROLES, "features", "pairs", "exclude", "categorical", "groups", "cyclic")
    chosen = ("family", "log_target", "fit", "output", "max_rows", "seed")
    keywords: dict[str, Any] = {name: getattr(columns, name) or None for name in named}
    found = findings(sheet, **keywords, **{name: getattr(request, name) for name in chosen})
    data, (model, X, weights, usual_rows) = found._data, found._averaging
    context, metadata = data.context, data.findings[0].effect.metadata
    _tell_scores(context.scores, terminal)
    terminal.note(context.assumptions)
    terminal.warn(context.warnings)
    categorical = found.model.paribus_["categorical"]
    shown = Columns(context.target, features=columns.features or list(X), pairs=columns.pairs, categorical=categorical)
    output = metadata[0].series.output if len(metadata) == 1 else None
    subject = Subject(model, X, shown, output, request.max_rows, request.seed, len(X), usual_rows, found.model, weights)
    return replace(subject, found=data, context=Provenance(target=context.target, is_logged=context.is_logged))


def _tell_scores(scores: tuple[Score, ...], terminal: Terminal) -> None:
    metric = METRIC_NAMES[scores[0].metric]
    heading = Text("Cross-validated {metric} (1 is perfect):", "교차 검증한 {metric} (1이면 완벽한 예측):")
    terminal.step(heading.format(metric=metric))
    for score in (one for one in scores if one.metric == scores[0].metric):
        used = Text("<- used", "<- 사용") if score.is_chosen else None
        terminal.step(join([f"  {score.value:z6.3f}", score.name, used], "  "))
