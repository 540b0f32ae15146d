"""From a model and its rows to a report."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from paribus._analyses.monotonicity import check_claims
from paribus._analyses.options import Options
from paribus._commands import python_call
from paribus._errors import check_language
from paribus._findings.content import judge_model
from paribus._findings.sample import BoundedSample
from paribus._models.model import Model
from paribus._report.document import Report
from paribus._results.effect_data import feature_title
from paribus._results.findings_data import FindingsData
from paribus._results.monotonicity import Monotonicity, MonotonicityData
from paribus._results.provenance import Provenance
from paribus._text import Language, Text, join, verbatim

_SEARCH_SECONDS = 10


def report(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    features: Any = None,
    pairs: Any = None,
    weights: Any = None,
    output: Any = None,
    categorical: Any = None,
    max_rows: int | None = None,
    language: Language = "en",
    title: str | None = None,
    monotone: Any = None,
    seed: int = 0,
    progress: bool | None = None,
) -> Report:
    """One page that says, in words and charts, what the model does with each feature.

    Args:
        model: A fitted model, a function of a table, a `Model`, or a dict of them to compare.
        X: The rows: a table, an array, or the path of Parquet files.
        y: The target, as an array or a column's name. It adds scores beside a baseline, and charts of observed against
            predicted. Rows that the model was not fitted on give an honest score.
        features: A name, or a list of names. By default, every input of the model.
        pairs: Pairs of features to draw together, besides those that interact most.
        weights: One number for each row, as an array or a column's name.
        output: The class to explain; of two, by default the second. For a model of several targets, the one that `y`
            is.
        categorical: More columns to treat as unordered levels, such as integer codes.
        max_rows: The rows that a curve averages over, which bounds every other part too. By default a fixed rule
            chooses them, so that the call is quick.
        language: "en" for English, or "ko" for Korean.
        title: The page's heading.
        monotone: Claims to check, as `{feature: "increasing" or "decreasing"}`. They are checked for the rows and,
            where those pass, for all inputs within 10 seconds. For a tolerance or limits, give a result of
            `check_monotone`.
        seed: Decides every random sample, so that the same call gives the same result.
        progress: Whether to show a progress bar. By default, on a terminal or in a notebook.

    Returns:
        The page, to save or to show in a notebook.

    Examples:
        >>> import pandas, paribus
        >>> X = pandas.DataFrame({"dose": range(11)})
        >>> page = paribus.report(lambda t: 2 * t["dose"], X)
        >>> "rises from 0 to 20" in page.findings[1]
        True
        >>> page.save("report.html")
    """
    command = python_call("paribus.report", report, locals())
    return build_report(
        model,
        X,
        y,
        features=features,
        pairs=pairs,
        weights=weights,
        output=output,
        categorical=categorical,
        max_rows=max_rows,
        language=language,
        monotone=monotone,
        seed=seed,
        progress=progress,
        context=Provenance(title=title, command=command),
    )


def build_report(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    features: Any = None,
    pairs: Any = None,
    language: Language = "en",
    context: Provenance | None = None,
    monotone: Any = None,
    **options: Any,
) -> Report:
    """`options` are `weights`, `output`, `categorical`, `max_rows`, `seed` and `progress`."""
    check_language(language)
    sample = BoundedSample(model, X, y, features, pairs, Options(**options))
    context, first = context or Provenance(), sample.model_set.predictors[0].library
    if first.computed_target:  # the curves are of that, whichever way `y` was given
        context = replace(context, target=first.target)
    context = replace(
        context,
        target=context.target or _target_name(y) or first.target,
        model_name=context.model_name or _model_name(model),
        model_settings=_settings(model),
    )
    checks = _checks(model, X, y if np.isscalar(y) else None, monotone, Options(**options), sample.limits.is_read)
    return Report(_with_remarks(judge_model(sample, context)), language, checks)


def _with_remarks(found: FindingsData) -> FindingsData:
    """Add what the curves' notes say, such as a weekly cycle that they leave out, to what was assumed."""
    said = {note.on_command_line: note for note in found.context.assumptions}
    for remark in (remark for one in found.findings for remark in one.effect.remarks):
        said.setdefault(remark.on_command_line, remark)
    return replace(found, context=replace(found.context, assumptions=tuple(said.values())))


def _checks(
    model: Any, X: Any, target: Any, monotone: Any, options: Options, is_read: bool
) -> tuple[MonotonicityData, ...]:
    """For the rows; and for all inputs, unless the rows have settled that."""
    if monotone is None or isinstance(monotone, Monotonicity):
        return () if monotone is None else (monotone._data,)
    check = partial(check_claims, model, X, options=replace(options, grid={}, categorical=None), target=target)
    of_rows = check(monotone)
    if options.max_rows and not is_read:  # a blind search proves nothing, and `max_rows` wouldn't bound it
        return (of_rows,)
    passed = {claim.axis.name: claim.direction for claim in of_rows.claims if not claim.counterexamples}
    return (of_rows, check(passed, over="all", seconds=_SEARCH_SECONDS)) if passed else (of_rows,)


def _target_name(y: Any) -> str | None:
    name = y if np.isscalar(y) else getattr(y, "name", None)
    return feature_title(name) if name is not None and isinstance(name, Hashable) else None


def _settings(model: Any) -> str | None:
    """As scikit-learn and its like print them: those that are not the defaults."""
    if isinstance(model, Mapping):
        return "; ".join(f"{name}: {own}" for name, one in model.items() if (own := _settings(one))) or None
    fitted = model.fitted if isinstance(model, Model) else model
    last = fitted.steps[-1][1] if hasattr(fitted, "steps") else fitted
    text = " ".join(repr(last).split()) if hasattr(last, "get_params") else None
    return None if text is None or " at 0x" in text else text  # an address would differ from run to run


def _model_name(model: Any) -> Text:
    if isinstance(model, Mapping):
        return join((join([name, _model_name(one)], ": ") for name, one in model.items()), ", ")
    fitted = model.fitted if isinstance(model, Model) else model
    if hasattr(fitted, "steps"):
        return _model_name(fitted.steps[-1][1])
    name = getattr(fitted, "__name__", type(fitted).__name__)
    return Text("a function") if name == "<lambda>" else verbatim(name)
