"""`observed`: the mean outcome against the mean prediction, in bins of each feature."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from paribus._analyses.averages import add_up, as_series, bin_sums
from paribus._analyses.options import Options
from paribus._analyses.partial_dependence import effects_of
from paribus._analyses.study import Study
from paribus._data.axis import Sweep
from paribus._data.block import Block
from paribus._engines.choose import Method
from paribus._engines.predict import predict_rows
from paribus._engines.protocol import Advance
from paribus._errors import InputError, warn
from paribus._models.predictor import Predictor
from paribus._results.effect_data import EffectData
from paribus._results.observed import BinsData, Observed
from paribus._text import THE_TARGET, Text, listed
from paribus._types import Array, Floats

CurvesOn = Callable[[Sequence[Sweep]], list[EffectData]]

_BINS = 20


def observed(
    model: Any,
    X: Any,
    y: Any,
    features: Any = None,
    *,
    grid: Any = _BINS,
    weights: Any = None,
    by: Any = None,
    output: Any = None,
    categorical: Any = None,
    max_rows: int | None = None,
    method: Method = "auto",
    seed: int = 0,
    progress: bool | None = None,
) -> Observed:
    """The mean outcome beside the mean prediction, for each bin of each feature.

    Args:
        model: A fitted model, a function of a table, a `Model`, or a dict of them to compare.
        X: The rows: a table, an array, or the path of Parquet files.
        y: The outcome, as an array or a column's name. For a classifier it holds class labels.
        features: A name, or a list of names. By default, every input of the model.
        grid: The most bins for a numeric feature, or `{feature: centres}`. A bin holds the rows nearest its centre.
            Empty bins are dropped, unless you gave their centres.
        weights: One number for each row, as an array or a column's name.
        by: A column's name or an array. Each group of rows gets a series of its own.
        output: The class or target to explain. By default all of them, or the second of two classes.
        categorical: More columns to treat as unordered levels, such as integer codes.
        max_rows: Average over a sample of this many rows. By default, every row counts.
        method: "auto" reads the model where it can, "predict" only calls it, and "exact" insists on reading it.
        seed: Decides every random sample, so that the same call gives the same result.
        progress: Whether to show a progress bar. By default, on a terminal or in a notebook.

    Returns:
        The `Bins` of each feature, with the partial dependence on the same grid.

    Examples:
        >>> import pandas, paribus
        >>> X = pandas.DataFrame({"dose": [1, 1, 2, 2]})
        >>> dose = paribus.observed(lambda t: 10 * t["dose"], X, [9, 11, 24, 26])["dose"]
        >>> dose.observed, dose.predicted
        (array([10., 25.]), array([10., 20.]))
    """
    if y is None:
        raise InputError("`y` must be an array or a column's name; got None.")
    options = Options(grid, weights, by, "response", output, categorical, max_rows, method, seed, progress)
    study = Study(model, X, features, options, y, single="observed")
    return Observed(bins_of(study, partial(effects_of, study)))


def bins_of(study: Study, curves_on: CurvesOn) -> list[BinsData]:
    """Bin each feature. `curves_on` supplies the partial dependence, which costs more and may use fewer rows."""
    if any(one.adapter.classes and one.adapter.gives == "decision score" for one in study.model_set.predictors):
        raise InputError(
            Text("Observed shares can't be compared with decision scores. Use a model with probabilities.")
        )
    sweeps = study.grid_builder.sweeps(study.entries, study.asked_for_all, size=_BINS)
    models = [(one, is_raw(one, lambda: study.typical)) for one in study.model_set.predictors]
    with study.progress(Text("Observed against predicted")) as bar:
        totals = add_up(study.scan(partial(_sums, models, sweeps, len(study.rows.groups)), bar))
    for caveat in study.model_set.caveats:
        warn(caveat)
    if not study.rows.is_weighted and len(study.rows.groups) == 1:  # other samples carry weights of their own
        totals = [one * (study.rows.n_rows / study.n_rows) for one in totals]
    is_given = [sweep.names[0] in study.options.given_grids for sweep in sweeps]
    trimmed = [_without_empty_bins(*one) for one in zip(sweeps, totals, is_given, strict=True)]
    effects = curves_on([sweep for sweep, _ in trimmed])
    with np.errstate(invalid="ignore"):
        return [
            BinsData(effect, seen / weight, predicted / weight, weight)
            for effect, (_, (seen, predicted, weight)) in zip(effects, trimmed, strict=True)
        ]


def is_raw(predictor: Predictor, rows: Callable[[], Block]) -> bool:
    """Whether the model was fitted to a function of the target, such as its log, that `y` has yet to go through."""
    if (target := predictor.library.computed_target) is None:
        return False
    seen, predicted = seen_and_predicted(predictor, rows(), False)
    return target.is_pending(seen[:, 0], predicted[:, 0])


def seen_and_predicted(predictor: Predictor, block: Block, raw: bool) -> tuple[Floats, Floats]:
    """The outcomes and the predictions, both of shape (rows, outputs) and on the predictions' scale."""
    assert block.outcomes is not None
    predicted, target = predict_rows(predictor, block.table), predictor.library.computed_target
    seen = _as_outputs(predictor, block.outcomes, predicted.shape[1])
    return target(seen[:, 0])[:, None] if raw and target else seen, predicted


def _sums(
    models: Sequence[tuple[Predictor, bool]], sweeps: Sequence[Sweep], n_groups: int, block: Block, advance: Advance
) -> list[Floats]:
    """For each sweep, the weighted outcomes, the weighted predictions and the weights: shape (3, cells, series)."""
    amounts = []
    for predictor, raw in models:
        seen, predicted = seen_and_predicted(predictor, block, raw)
        amounts.append(np.stack([seen.T, predicted.T, np.ones_like(seen.T)]) * block.row_weights)
    totals = []
    for sweep in sweeps:
        add = partial(bin_sums, sweep, [sweep.axes[0].locate(block.table.column(sweep.names[0]))], n_groups, block)
        by_model = [np.moveaxis(np.apply_along_axis(add, -1, one), 1, -1) for one in amounts]
        totals.append(as_series(by_model, sweep.shape))
    advance(len(block))
    return totals


def _as_outputs(predictor: Predictor, y: Array, width: int) -> Floats:
    """What the model's outputs estimate: `y` itself, or whether it is each class."""
    classes = predictor.adapter.classes
    if predictor.times is not None:
        raise InputError(
            Text("Outcomes can't be compared with chances of survival, since some are censored. Leave out {y}.").format(
                y=THE_TARGET
            )
        )
    if classes is not None and not set(y.tolist()) <= set(classes):
        for other_classes, output in predictor.compared_outputs:
            if set(y.tolist()) <= set(other_classes):
                return np.asarray(y == output, float)[:, None]
    if classes is not None:
        if unknown := list(set(y.tolist()) - set(classes)):
            raise InputError(
                Text(
                    "{y} must hold the model's classes ({classes}); got {values}. Recode it as it was for fitting."
                ).format(y=THE_TARGET, classes=list(classes), values=listed(unknown, 3))
            )
        return np.column_stack([y == label for label in predictor.outputs(width)]).astype(float)
    if width > 1:
        raise InputError(
            Text("{y} is one target, but the model predicts {width}. Name its position with {--output}.").format(
                y=THE_TARGET, width=width
            )
        )
    if y.dtype.kind not in "fiub" and (odd := [value for value in set(y.tolist()) if not isinstance(value, Real)]):
        raise InputError(
            Text("{y} must be numbers, since the model has no classes; got {values}.").format(
                y=THE_TARGET, values=listed(odd, 3)
            )
        )
    if np.isinf(values := y.astype(float)).any():
        raise InputError(Text("{y} must be finite, but holds infinity. Drop such rows.").format(y=THE_TARGET))
    return values[:, None]


def _without_empty_bins(sweep: Sweep, totals: Floats, is_given: bool) -> tuple[Sweep, Floats]:
    (axis,) = sweep.axes
    kept = totals[2].any(axis=1) | is_given
    kept[len(axis.points) :] = True
    return Sweep((replace(axis, points=axis.points[kept[: len(axis.points)]]),)), totals[:, kept]
