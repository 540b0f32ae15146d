"""`slopes`: the average marginal effect, mean[(f(high) − f(low)) / (high − low)] over each row's window."""

from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from paribus._analyses.averages import add_up
from paribus._analyses.contrasts import Contrast, ContrastSums, average_change, averaging, contrasts_of
from paribus._analyses.options import Options, check_level, check_names
from paribus._analyses.slope_windows import GivenStep, Nudge, Window, WithinData, ends_of, spread_of
from paribus._analyses.smoothness import PROBED_ROWS, Prober, Smoothness
from paribus._analyses.study import Study
from paribus._data.block import Block
from paribus._data.column import UnusableColumnError
from paribus._data.new_values import set_to
from paribus._data.sampling import GroupSample
from paribus._data.tally import Tally
from paribus._engines.choose import Method
from paribus._engines.protocol import Advance
from paribus._errors import InputError, warn
from paribus._progress import Progress
from paribus._results.changes import SlopeData, Slopes, SlopesData
from paribus._text import Text
from paribus._types import Floats, Name, Scale

_SINGLE_PRECISION = 1e-6


def slopes(
    model: Any,
    X: Any,
    features: Any = None,
    step: float | Mapping[Any, float] | None = None,
    *,
    level: float = 0.95,
    weights: Any = None,
    by: Any = None,
    scale: Scale = "response",
    output: Any = None,
    categorical: Any = None,
    max_rows: int | None = None,
    method: Method = "auto",
    seed: int = 0,
    progress: bool | None = None,
) -> Slopes:
    """For each numeric feature, the average change in the prediction for each unit of it.

    It is the derivative where the model is smooth. Where the model moves in steps, as trees do, it is the difference
    between the values of the data that lie about half a step on either side of each row. At an end of the data that
    window moves inwards, and a row with no other value near it reaches to its neighbours. Rows that lack the feature
    are left out. A model that reads the numbers as levels is refused.

    Args:
        model: A fitted model, a function of a table, a `Model`, or a dict of them to compare.
        X: The rows to average over: a table, an array, or the path of Parquet files.
        features: A name, or a list of names. By default, every numeric input of the model.
        step: A number, or `{feature: number}`. Any model then gets a central difference, from `x - step/2` to
            `x + step/2`, even beyond the data. By default the step is half of the feature's standard deviation, or
            half of the interquartile range of its distinct values if that is less, as it is beside an outlier.
        level: The confidence level of the intervals, which only a statsmodels result gets.
        weights: One number for each row, as an array or a column's name.
        by: A column's name or an array. Each group of rows gets a slope of its own, from its own values.
        scale: "response" for what the model predicts, or "link" for its additive value, such as the log-odds.
        output: The class or target to explain. By default all of them, or the second of two classes.
        categorical: More columns to treat as unordered levels, such as integer codes.
        max_rows: Average over a sample of this many rows. By default, every row counts.
        method: "auto" or "predict". Both call the model, since there is no exact engine for this.
        seed: Decides every random sample, so that the same call gives the same result.
        progress: Whether to show a progress bar. By default, on a terminal or in a notebook.

    Returns:
        A `Slope` for each feature.

    Examples:
        >>> import pandas, paribus
        >>> X = pandas.DataFrame({"dose": [1.0, 2.0, 3.0]})
        >>> paribus.slopes(lambda t: t["dose"] ** 2, X)["dose"]
        4
    """
    level = check_level(level)
    options = Options(50, weights, by, scale or "response", output, categorical, max_rows, method, seed, progress)
    study = Study(model, X, features, options, single="slopes", has_grid=False)
    contrasts = contrasts_of(study, "slopes")
    steps = _given_steps(step, study)
    plans, deviations, skipped = _plan(study, contrasts, steps)
    least = {name: float(study.rows.tally(name).values[0]) for name in plans}
    with study.progress(Text("Slopes"), len(plans)) as bar:
        sums = add_up(study.scan(partial(_sums, contrasts, plans, least), bar))
    entries = []
    for (name, by_model), own in zip(plans.items(), sums, strict=True):
        if not own[0].weight.any():
            raise InputError(f"No row of the sample has a value of {name!r}. Raise `max_rows`.")
        differences = tuple(
            plan.difference
            for by_group, one in zip(by_model, own, strict=True)
            for plan in by_group
            for _ in range(one.differences.shape[-1])
        )
        change = average_change(study, contrasts, own, level)
        entries.append(SlopeData(name, change, differences, deviations[name], study.n_rows - int(own[0].n_rows.sum())))
    remarks = [f"Only numbers have slopes, which leaves out {', '.join(map(str, skipped))}."] if skipped else []
    remarks += map(str, study.notes_on([one.feature for one in entries]))
    return Slopes(SlopesData(averaging(study, sums[0], level, remarks), tuple(entries)))


_Plans = dict[Name, list[list[Window]]]  # by feature, model and group


def _sums(
    contrasts: Sequence[Contrast], plans: _Plans, least: Mapping[Name, float], block: Block, advance: Advance
) -> list[list[ContrastSums]]:
    """The sums of the rows' slopes, by feature and model."""
    totals = []
    for name, by_model in plans.items():
        column, own = block.table.column(name), []
        for contrast, by_group in zip(contrasts, by_model, strict=True):
            low, high, spans = ends_of(name, column, by_group, block.groups, least[name])
            own.append(contrast.of(block, [set_to(name, low)], [set_to(name, high)], spans)[0])
        totals.append(own)
        advance(len(block))
    return totals


def _given_steps(step: Any, study: Study) -> dict[Name, float]:
    if step is None:
        return {}
    steps = dict(step) if isinstance(step, Mapping) else {name: step for (name,) in study.entries}
    for size in steps.values():
        if isinstance(size, bool) or not isinstance(size, Real) or not 0 < float(size) < np.inf:
            raise InputError(f"`step` must be a number above zero, or {{feature: number}}; got {step!r:.80}.")
    return dict(zip(check_names("step", steps, study.rows.source.names), map(float, steps.values()), strict=True))


def _plan(
    study: Study, contrasts: Sequence[Contrast], steps: Mapping[Name, float]
) -> tuple[_Plans, dict[Name, float], list[Name]]:
    """Choose the windows. Also returns the standard deviations, and the features skipped as not numeric."""
    problems: dict[Name, UnusableColumnError] = {}
    tallies = {}
    for (name,) in study.entries:
        try:
            tallies[name] = _of_numbers(name, study.rows.tally(name))
        except UnusableColumnError as error:
            problems[name] = error
    skipped, plans = list(problems), {}
    probed, deviations = _probed_and_deviations(study, tallies)
    probers = [Prober(contrast.predictor, probed.table) for contrast in contrasts]
    for name in tallies:
        try:
            plans[name] = [_choose(study, prober, name, deviations[name], steps.get(name)) for prober in probers]
        except UnusableColumnError as error:
            problems[name] = error
    if problems and not (study.asked_for_all and plans):
        raise next(iter(problems.values()))
    for name in (name for name in problems if name not in skipped):
        warn(f"Skipped a column. {problems[name]}")
    return plans, deviations, skipped


def _of_numbers(name: Name, tally: Tally) -> Tally:
    if tally.kind not in ("number", "integer"):
        held = {"boolean": "true and false", "date": "dates"}.get(tally.kind, "levels")
        raise UnusableColumnError(
            f"A slope needs a numeric feature, but {name!r} holds {held}. Compare its values with `what_if`."
        )
    if not len(tally.values):
        raise UnusableColumnError(f"Column {name!r} has no slope, because all of its values are missing or infinite.")
    return tally


def _probed_and_deviations(study: Study, tallies: Mapping[Name, Tally]) -> tuple[Block, dict[Name, float]]:
    """A few rows to probe the model with, and each feature's weighted standard deviation over all rows."""
    medians = {name: float(tally.quantiles(np.array([0.5]))[0]) for name, tally in tallies.items()}
    probed, moments = study.sum_and_keep(partial(_moments, medians), Progress(Text("Spreads"), 1, False), PROBED_ROWS)
    return probed, {
        name: float(np.sqrt(max(squares / weight - (total / weight) ** 2, 0)))
        for name, (weight, total, squares) in zip(medians, moments, strict=True)
    }


def _moments(medians: Mapping[Name, float], block: Block, _: Advance) -> list[Floats]:
    moments = []
    for name, median in medians.items():
        column = block.table.column(name)
        offsets = column.values.astype(float) - median
        counted = np.isfinite(offsets) & ~column.is_missing
        offsets, weights = offsets[counted], block.row_weights[counted]
        moments.append(np.array([weights.sum(), weights @ offsets, weights @ offsets**2]))
    return moments


def _choose(study: Study, prober: Prober, name: Name, deviation: float, step: float | None) -> list[Window]:
    """Choose a feature's window for each group, by whether the model is smooth along it."""
    tally, n_groups = study.rows.tally(name), len(study.rows.groups)
    values = tally.values.astype(float)
    is_single = tally.values.dtype.kind == "f" and tally.values.dtype.itemsize < 8
    rounding = max(prober.rounding, _SINGLE_PRECISION) if is_single else prober.rounding
    spread = spread_of(tally, deviation)
    size = np.abs(tally.quantiles(np.array([0.01, 0.99])).astype(float)).max()
    # Small enough for a curve to be straight, and large enough to stand above rounding.
    nudge = max((1e-6 if rounding < _SINGLE_PRECISION else 1e-2) * (spread or size or 1), 10 * rounding * size)
    smoothness = prober.smoothness(name, tally, nudge, rounding)
    if smoothness is Smoothness.LEVELS:
        raise UnusableColumnError(
            f"A slope needs a numeric feature, but the model reads {name!r} as levels. Compare them with `what_if`."
        )
    if step is not None:
        return [GivenStep(step)] * n_groups
    if smoothness is Smoothness.SMOOTH:
        return [Nudge(nudge, rounding, *values[[0, -1]])] * n_groups
    if not deviation:
        raise UnusableColumnError(f"Column {name!r} has one value, so no `step` follows from its spread. Give one.")
    of_all = WithinData(values, spread / 2)
    return [_within(group, name) or of_all for group in study.by_group] or [of_all]


def _within(group: GroupSample | None, name: Name) -> Window | None:
    """A window on a group's own values, beyond which a tree knows nothing of it. None if it has fewer than two."""
    if group is None or len((tally := group.tally(name)).values) < 2:
        return None
    values, shares = tally.values.astype(float), tally.weights / tally.weights.sum()
    return WithinData(values, spread_of(tally, float(np.sqrt(shares @ (values - shares @ values) ** 2))) / 2)
