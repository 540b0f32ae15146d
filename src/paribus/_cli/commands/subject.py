"""What a command explains: a saved model that it opens, or else one that it fits to the table."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from paribus._cli.commands.destinations import check_file
from paribus._cli.commands.naming import find_named, settings_in
from paribus._cli.commands.opened import OpenedModels, one_or_all
from paribus._cli.commands.streaming import HEAD_ROWS
from paribus._cli.request import Request
from paribus._cli.terminal import Terminal
from paribus._data.inputs import open_source
from paribus._errors import InputError
from paribus._files.reading import ReadOptions, Sheet, read_table
from paribus._files.suspicions import codes_as_quantities
from paribus._fitting.roles import RIVALS, ROLES, Columns
from paribus._fitting.saving import save_model
from paribus._results.findings_data import FindingsData
from paribus._results.provenance import Provenance
from paribus._results.scores import METRIC_NAMES, Score
from paribus._text import Text, join

_FOR_FITTING = (
    *("fit", "family", "log_target", "save_model", "groups", "time", "cyclic"),
    *("exposure", "frequency", "trials", "event", "nondetect", "reference", "per"),
)


@dataclass(frozen=True, eq=False)
class Subject:
    """A model and the rows to explain it on, as the library takes them."""

    model: Any
    X: Any  # the inputs; for a model that was opened, with the other columns that were named
    columns: Columns  # `features` is never empty
    output: Any
    max_rows: int | None
    seed: int
    n_rows: int
    usual_rows: int | None = None  # a bound on the rows to average over, for a model that paribus fitted
    whole_model: Any = None  # the model that paribus fitted, predicting in the target's own units
    weights: Any = None  # of the rows that it was fitted on
    found: FindingsData | None = None
    context: Provenance = field(default_factory=Provenance)  # what is known before any curve, such as a logged target

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords that every analysis takes."""
        categorical = [name for name in self.columns.categorical if name not in self.columns.aside]
        return {
            "weights": self.columns.weights or self.weights,
            "output": self.output,
            "categorical": categorical or None,
            "max_rows": self.max_rows,
            "seed": self.seed,
        }


def prepare(request: Request, terminal: Terminal, for_report: bool) -> Subject:
    """Open the model that --model names, or else fit one to --target."""
    if request.limit is not None and not math.isfinite(request.limit):
        raise InputError(Text("--limit must be a finite number."))
    if request.model:
        fitting = (*_FOR_FITTING, "by") if for_report else _FOR_FITTING
        if given := [name for name in fitting if getattr(request, name) not in (None, ())]:
            raise InputError(
                Text("{flag} is about fitting a model, and --model gives one. Leave out one of them.").format(
                    flag="--" + given[0].replace("_", "-")
                )
            )
        return _opened_subject(request, terminal, keeps_target=for_report)
    if request.target is None:
        raise InputError(Text("Name the column to predict with --target, or a saved model with --model."))
    check_file("--save-model", request.save_model, (".joblib", ".pkl"), request)
    sheet = read_table(request.data, ReadOptions(**request.reading, target=request.target, language=request.language))
    subject = fitted_subject(sheet, request, terminal)
    asks_of_data = any(getattr(request, name) not in (None, ()) for name in ("groups", "time", "by", "limit"))
    # A learner that was asked for has curves of its own, without bands.
    return subject if for_report or asks_of_data or request.fit not in RIVALS else replace(subject, found=None)


def save_any_model(subject: Subject, request: Request, terminal: Terminal) -> None:
    if request.save_model is not None and subject.whole_model is not None:
        save_model(subject.whole_model, request.save_model)
        terminal.step(Text("Saved the model as {out}").format(out=request.save_model))


def subject_of(opened: OpenedModels, request: Request) -> Subject:
    return Subject(
        opened.model,
        opened.X,
        opened.columns,
        opened.output,
        request.max_rows,
        request.seed,
        opened.n_rows,
        context=opened.context,
    )


def _opened_subject(request: Request, terminal: Terminal, keeps_target: bool) -> Subject:
    opened = OpenedModels(request, terminal, keeps_target)
    shown = [name for name in opened.columns.features if name not in opened.columns.categorical]
    terminal.note(codes_as_quantities(open_source(opened.X).head(HEAD_ROWS).native, shown))
    subject = subject_of(opened, request)
    records = [record for record in opened.records if record]
    if len(records) < len(opened.models):
        return subject
    # The same curves as in the run that fitted it.
    subject = replace(subject, usual_rows=records[0].max_rows)
    of_logs = {name: getattr(model, "regressor_", None) for name, model in opened.models.items()}
    if not all(record.is_logged for record in records) or None in of_logs.values():
        return subject
    context = replace(subject.context, target=records[0].target, is_logged=True)
    return replace(subject, model=one_or_all(of_logs), context=context)


def fitted_subject(sheet: Sheet, request: Request, terminal: Terminal) -> Subject:
    from paribus._findings.entry import findings  # loads all of scikit-learn

    columns = find_named(request, list(sheet.frame.columns))
    for flag, texts in (("--reference", request.reference), ("--per", request.per)):  # before the wait for the fit
        settings_in(flag, texts, list(sheet.frame.columns))
    terminal.step(
        Text("Fitting models of {target} on {count:,} rows ...").format(target=columns.target, count=len(sheet.frame))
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
    heading = Text("Cross-validated {metric} (1 is perfect):")
    terminal.step(heading.format(metric=metric))
    for score in (one for one in scores if one.metric == scores[0].metric):
        used = Text("<- used") if score.is_chosen else None
        terminal.step(join([f"  {score.value:z6.3f}", score.name, used], "  "))
