"""The average change in the prediction for each unit of a feature: its average marginal effect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from paribus._analyses.averages import add_up
from paribus._analyses.contrasts import Contrast, ContrastSums, average_change, averaging, contrasts_of
from paribus._analyses.options import Options, check_level, check_names
from paribus._analyses.smoothness import PROBED_ROWS, Prober, Smoothness
from paribus._analyses.study import Study
from paribus._data.block import Block
from paribus._data.column import Column, UnusableColumnError
from paribus._data.new_values import set_to
from paribus._data.tally import Tally
from paribus._engines.choose import Method
from paribus._engines.protocol import Advance
from paribus._errors import InputError, warn
from paribus._progress import Progress
from paribus._results.changes import DOUBTFUL_ABOVE, Difference, SlopeData, Slopes, SlopesData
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
    scale: Scale = "response",
    output: Any = None,
    categorical: Any = None,
    max_rows: int | None = None,
    method: Method = "auto",
    seed: int = 0,
    progress: bool | None = None,
) -> Slopes:
    """For each numeric feature, the average change in the prediction for each unit of it.

    It is the derivative where the model is smooth. Where it moves in steps, as trees do, it is the central difference
    over half of the feature's standard deviation. Rows that lack the feature are left out of its average.

    Args:
        step: A number, or `{feature: number}`: for any model, compare half of it above each row with half below.
        level: Of the intervals, which a statsmodels result gets from its own covariance.

    The other arguments are those of `partial_dependence`.

    >>> import pandas, paribus
    >>> X = pandas.DataFrame({"dose": [1.0, 2.0, 3.0]})
    >>> paribus.slopes(lambda t: t["dose"] ** 2, X)["dose"]
    4
    """
    level = check_level(level)
    options = Options(50, weights, None, scale or "response", output, categorical, max_rows, method, seed, progress)
    study = Study(model, X, features, options, single="slopes", has_grid=False)
    contrasts = contrasts_of(study, "slopes")
    steps = _given_steps(step, study)
    plans, skipped = _plan(study, contrasts, steps)
    with study.progress("Slopes", len(plans)) as bar:
        sums = add_up(study.scan(partial(_sums, contrasts, plans), bar))
    entries = []
    for by_model, own in zip(plans, sums, strict=True):
        name = by_model[0].name
        if not own[0].weight:
            raise InputError(f"No row of the sample has a value of {name!r}. Raise `max_rows`.")
        differences = tuple(plan.difference for plan, one in zip(by_model, own, strict=True) for _ in one.differences)
        change = average_change(study, contrasts, own, level)
        entries.append(SlopeData(name, change, differences, by_model[0].deviation, study.n_rows - own[0].n_rows))
    remarks = [f"Only numbers have slopes, which leaves out {', '.join(map(str, skipped))}."] * bool(skipped)
    if coarse := [str(by_model[0].name) for by_model in plans if any(plan.is_coarse for plan in by_model)]:
        remarks.append(
            f"The values of {', '.join(coarse)} are not much closer than the step, so a row may cross more or fewer "
            "splits than the step is long. For whole numbers, an even `step` is fairer."
        )
    if wide := [str(by_model[0].name) for by_model in plans if any(plan.passes_zero for plan in by_model)]:
        remarks.append(
            f"The step takes many rows of {', '.join(wide)} below zero, where the data has no values. For a skewed "
            "feature, give a smaller `step`, or change it by a percentage with `what_if`."
        )
    remarks += study.notes_on([one.feature for one in entries])
    return Slopes(SlopesData(averaging(study, sums[0], level, remarks), tuple(entries)))


@dataclass(frozen=True)
class _Plan:
    """How one model's slope of one feature is taken."""

    name: Name
    difference: Difference
    deviation: float
    known: Floats  # the least and the greatest of the feature's values; for "neighbours", all of them
    nudge: float  # for a derivative
    rounding: float
    is_coarse: bool = False
    passes_zero: bool = False

    def ends(self, column: Column) -> tuple[Floats, Floats, Floats]:
        """Each row's value on either side, as the column can hold it, and their distance: NaN if it has no value."""
        own = column.values.astype(float)
        has_value = np.isfinite(own) if column.missing is None else np.isfinite(own) & ~column.missing
        held = column.values.dtype if column.kind == "number" else float
        low, high = (side.astype(held).astype(float) for side in self._sides(np.where(has_value, own, self.known[0])))
        if (low == high).any():
            raise InputError(f"The step of {self.name!r} is too small to change its values. Give a larger `step`.")
        return low, high, np.where(has_value, high - low, np.nan)

    def _sides(self, own: Floats) -> tuple[Floats, Floats]:
        least, most = self.known[[0, -1]]
        if self.difference.kind == "step":
            return own - self.difference.step / 2, own + self.difference.step / 2
        if self.difference.kind == "neighbours":
            place = np.searchsorted(self.known, own)
            return self.known.take(place - 1, mode="clip"), self.known.take(place + 1, mode="clip")
        # A logarithm bends fast near zero, and a spline or a root may not exist beyond the data.
        nudge = np.clip(30 * self.rounding**0.5 * own, 1e-4 * self.nudge, self.nudge) if least > 0 else self.nudge
        if least == most:
            return own - nudge, own + nudge
        return np.maximum(own - nudge, least), np.minimum(own + nudge, most)


def _sums(
    contrasts: Sequence[Contrast], plans: Sequence[Sequence[_Plan]], block: Block, advance: Advance
) -> list[list[ContrastSums]]:
    """By feature and model."""
    totals = []
    for by_model in plans:
        column, own = block.table.column(by_model[0].name), []
        for contrast, plan in zip(contrasts, by_model, strict=True):
            low, high, spans = plan.ends(column)
            own.append(contrast.of(block, [set_to(plan.name, low)], [set_to(plan.name, high)], spans)[0])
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
) -> tuple[list[list[_Plan]], list[Name]]:
    """The plans by feature and model; and the features that have no slope, if none were named."""
    problems: dict[Name, UnusableColumnError] = {}
    tallies = {}
    for (name,) in study.entries:
        try:
            tallies[name] = _of_numbers(name, study.rows.tally(name))
        except UnusableColumnError as error:
            problems[name] = error
    skipped, plans = list(problems), []
    probed, deviations = _probed_and_deviations(study, tallies)
    probers = [Prober(contrast.predictor, probed.table) for contrast in contrasts]
    for name, tally in tallies.items():
        try:
            plans.append([_choose(prober, name, tally, deviations[name], steps.get(name)) for prober in probers])
        except UnusableColumnError as error:
            problems[name] = error
    if problems and not (study.asked_for_all and plans):
        raise next(iter(problems.values()))
    for name in (name for name in problems if name not in skipped):
        warn(f"Skipped a column. {problems[name]}")
    return plans, skipped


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
    """A few rows; and standard deviations over all of them, in which weights act like repeated rows."""
    medians = {name: float(tally.quantiles(np.array([0.5]))[0]) for name, tally in tallies.items()}
    probed, moments = study.sum_and_keep(partial(_moments, medians), Progress("Spreads", 1, False), PROBED_ROWS)
    return probed, {
        name: float(np.sqrt(max(squares / weight - (total / weight) ** 2, 0)))
        for name, (weight, total, squares) in zip(medians, moments, strict=True)
    }


def _moments(medians: Mapping[Name, float], block: Block, _: Advance) -> list[Floats]:
    moments = []
    for name, median in medians.items():
        column = block.table.column(name)
        offsets = column.values.astype(float) - median
        counted = np.isfinite(offsets) if column.missing is None else np.isfinite(offsets) & ~column.missing
        offsets, weights = offsets[counted], block.row_weights[counted]
        moments.append(np.array([weights.sum(), weights @ offsets, weights @ offsets**2]))
    return moments


def _choose(prober: Prober, name: Name, tally: Tally, deviation: float, step: float | None) -> _Plan:
    values = tally.values.astype(float)
    is_single = tally.values.dtype.kind == "f" and tally.values.dtype.itemsize < 8
    rounding, size = max(prober.rounding, _SINGLE_PRECISION * is_single), np.abs(values[[0, -1]]).max()
    # Small enough for a curve to be straight, and large enough to stand above rounding.
    nudge = max((1e-6 if rounding < _SINGLE_PRECISION else 1e-2) * (deviation or size or 1), 10 * rounding * size)
    smoothness = prober.smoothness(name, tally, nudge, rounding)
    plan = partial(_Plan, name, deviation=deviation, known=values[[0, -1]], nudge=nudge, rounding=rounding)
    if smoothness is Smoothness.LEVELS:
        raise UnusableColumnError(
            f"A slope needs a numeric feature, but the model reads {name!r} as levels. Compare them with `what_if`."
        )
    if step is not None:
        return plan(Difference("step", step))
    if smoothness is Smoothness.SMOOTH:
        return plan(Difference("derivative"))
    if not deviation:
        raise UnusableColumnError(f"Column {name!r} has one value, so no `step` follows from its spread. Give one.")
    if (gap := float(np.diff(values).min())) >= deviation / 2:  # no row would cross a split
        return plan(Difference("neighbours", gap), known=values)
    passes_zero = bool(values[0] > 0 and tally.quantiles(np.array([DOUBTFUL_ABOVE]))[0] < deviation / 4)
    return plan(Difference("step", deviation / 2), is_coarse=deviation / 2 < 5 * gap, passes_zero=passes_zero)
