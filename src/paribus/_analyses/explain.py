"""`explain`: what each feature does to one row's prediction, and what would change the decision."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from paribus._analyses.averages import add_up
from paribus._analyses.flips import Along, AlongNumbers, Decision, FlipPoint, OneRow, level_steps
from paribus._analyses.mean_prediction import PredictionSums
from paribus._analyses.options import Options
from paribus._analyses.study import Study
from paribus._analyses.support import Support
from paribus._data.axis import Axis, Sweep, object_points
from paribus._data.block import Block
from paribus._data.column import Column, UnusableColumnError, objects
from paribus._data.grids import weights_along
from paribus._data.one_row import row_like
from paribus._data.table import Table
from paribus._engines.choose import EngineRequest, Method, choose_engine
from paribus._engines.predict import PredictEngine, predict_rows
from paribus._engines.protocol import Advance
from paribus._engines.steps import step_ends
from paribus._errors import InputError, InputTypeError, ModelError
from paribus._models.links import LOG
from paribus._models.predictor import Predictor
from paribus._results.effect_data import FADED_ABOVE, EffectData
from paribus._results.explanation import Explanation, ExplanationData, Flip, ReasonData
from paribus._results.series import SeriesMetadata
from paribus._text import Either, Text, number
from paribus._types import Floats, Name, Scale

_CALLED_ROWS = 200  # rows in the average curves of a model that has no exact engine
_SHARE = Text("the predictions are probabilities, between 0 and 1")
_POSITIVE = Text("the predictions are above 0")
_SEEN = Text("those found run from {low} to {high}")


def explain(
    model: Any,
    X: Any,
    row: Any,
    features: Any = None,
    cutoff: float | None = None,
    *,
    grid: Any = 50,
    weights: Any = None,
    scale: Scale = "response",
    output: Any = None,
    categorical: Any = None,
    max_rows: int | None = None,
    method: Method = "auto",
    seed: int = 0,
    progress: bool | None = None,
) -> Explanation:
    """What each feature does to one row's prediction, and the nearest values at which the decision changes.

    Each feature is changed alone, so contributions need not add up to the prediction. A model that is random, or that
    mixes rows, is refused.

    Args:
        model: A fitted model, a function of a table, or a `Model`.
        X: The table that the row is compared with: a table, an array, or the path of Parquet files.
        row: A position in X, from 0; or a table of one row, a pandas Series or a dict, which need not be in X.
        features: A name, or a list of names. By default, every input of the model.
        cutoff: The decision is whether the prediction is at least this, on `scale`. Without it there are no `flips`. It
            is refused if a probability or a positive prediction can't cross it, or if it is further from all
            predictions than they are from each other.
        grid: The most points for a numeric feature; "splits" for one in every step of a tree model; or `{feature:
            values}`.
        weights: One number for each row, as an array or a column's name.
        scale: "response" for what the model predicts, or "link" for its additive value, such as the log-odds.
        output: The class or target, if the model has several. Of two classes, by default the second.
        categorical: More columns to treat as unordered levels, such as integer codes.
        max_rows: Take the average and the contributions over a sample of this many rows.
        method: "auto" reads the model where it can, "predict" only calls it, and "exact" insists on reading it.
        seed: Decides every random sample, so that the same call gives the same result.
        progress: Whether to show a progress bar. By default, on a terminal or in a notebook.

    Returns:
        A `Reason` for each feature, the largest contribution first.

    Examples:
        >>> import pandas, paribus
        >>> X = pandas.DataFrame({"debt": [1, 4, 10], "income": [2, 2, 5]})
        >>> one = paribus.explain(lambda t: t["debt"] - t["income"], X, row=2, cutoff=2.5)
        >>> one.prediction, one.average, one["debt"].contribution, one["debt"].flips
        (5.0, 2.0, 5.0, [7])
    """
    _check_numbers(row, cutoff)
    options = Options(grid, weights, None, scale or "response", output, categorical, max_rows, method, seed, progress)
    study = Study(model, X, features, options, single="explain", has_grid=False)
    predictor = study.model_set.only("explain")
    one = OneRow(predictor, _row_of(study, predictor, row))
    prediction = _prediction_of(one)
    axes = [
        _whole_range(study, sweep.axes[0]) for sweep in study.grid_builder.sweeps(study.entries, study.asked_for_all)
    ]
    walks = _walks(study, one, axes)
    decision = None if cutoff is None else _decision(study, predictor, float(cutoff), prediction)
    crossings = [[] if decision is None else walk.crossings(decision) for walk in walks]
    if decision is not None and not any(crossings):
        _check_reach(study, predictor, decision.cutoff, [prediction, *(end for own in walks for end in own.extremes)])
    with study.progress(Text("Explaining a row"), 2) as watcher:
        job = partial(_sums, PredictionSums(study, predictor), walks, prediction)
        total, *sums = add_up(study.scan(job, watcher))
    average, *contributions = (float(own / total) for own in sums)
    behind, n_behind = _average_curves(study, predictor, axes)
    (meta,), support = study.metadata(["predict"], [1]), Support(study, row=one.table)
    flipping = [_axis_of(walk, found) for walk, found in zip(walks, crossings, strict=True)]
    grids = [_with_own(study, axis, walk.own, own) for axis, walk, own in zip(axes, walks, flipping, strict=True)]
    reasons = [
        ReasonData(
            _value_of(one.table, walk.name),
            contributions[i],
            _flips(crossings[i], flipping[i], support),
            walk.is_exact,
            _own_curve(study, grids[i], values, meta, support),
            axes[i],
            behind[i],
        )
        for i, (walk, values) in enumerate(zip(walks, one.along_each(grids), strict=True))
    ]
    return Explanation(
        ExplanationData(
            reasons=tuple(sorted(reasons, key=lambda reason: -abs(reason.contribution))),
            row=int(row) if isinstance(row, Integral) else None,
            inputs=tuple((name, _value_of(one.table, name)) for name in predictor.settable),
            prediction=prediction,
            average=average,
            cutoff=None if decision is None else decision.cutoff,
            meta=meta,
            table_rows=study.rows.n_rows,
            curve_rows=n_behind,
            model=type(predictor.adapter.fitted).__name__,
            remarks=tuple(study.model_set.notes),
        )
    )


def _check_numbers(row: Any, cutoff: Any) -> None:
    if isinstance(row, bool | np.bool_):
        raise InputTypeError(f"`row` must be a position in X, or a table of one row; got {row!r}.")
    if cutoff is not None and (isinstance(cutoff, bool) or not isinstance(cutoff, Real) or not math.isfinite(cutoff)):
        raise InputError(Text("{--cutoff} must be a finite number; got {cutoff!r:.80}.").format(cutoff=cutoff))


def _row_of(study: Study, predictor: Predictor, row: Any) -> Table:
    if predictor.behaviour.mixes_rows or predictor.behaviour.is_random:
        raise InputError(
            Text(
                "One row can be explained only if its prediction depends on that row alone, and this model {does}."
            ).format(does=Text("is random") if predictor.behaviour.is_random else Text("mixes rows"))
        )
    if isinstance(row, Integral):
        return study.rows.row(int(row))
    asked = [name for (name,) in study.entries]
    return row_like(row, study.rows.probe, study.rows.source.names, list(dict.fromkeys([*predictor.needs, *asked])))


def _prediction_of(one: OneRow) -> float:
    (values,) = one.predictor.predict(one.table.copy())
    if len(values) > 1:
        raise InputError(
            Text("{explain} explains one output, and the model has {outputs}. Choose one with {--output}.").format(
                explain=Either("`explain`", "paribus explain"), outputs=one.predictor.outputs(len(values))
            )
        )
    if not np.isfinite(values[0]):
        raise ModelError(
            Text(
                "The model returns {value} for this row, so there is nothing to explain. Fill in its missing values."
            ).format(value=values[0])
        )
    return float(values[0])


def _value_of(row: Table, name: Name) -> Any:
    """The row's value in a column, or None if it is missing."""
    try:
        column = row.column(name)
    except UnusableColumnError:
        return str(next(iter(row.native[name])))
    return None if column.missing is not None else object_points(Axis(name, column.kind, column.labels()))[0]


def _whole_range(study: Study, axis: Axis) -> Axis:
    """Extend a default grid to the data's extremes, since the row to explain often lies outside the bulk."""
    tally = study.rows.tally(axis.name)
    if not axis.is_numeric or axis.name in study.options.given_grids:
        return axis
    return replace(axis, points=np.union1d(axis.points, tally.labelled(tally.values[[0, -1]])))


def _walks(study: Study, one: OneRow, axes: Sequence[Axis]) -> list[Along]:
    tallies = {axis.name: study.rows.tally(axis.name) for axis in axes}
    numeric = {axis.name: tallies[axis.name] for axis in axes if axis.is_numeric and len(tallies[axis.name].values)}
    ends = {} if study.options.method == "predict" else step_ends(one.predictor, study.rows.probe, numeric)
    steps = level_steps(one, numeric, ends)
    return [
        AlongNumbers(one, name, tally, steps.get(name)) if name in numeric else Along(one, name, tally)
        for name, tally in tallies.items()
    ]


def _decision(study: Study, predictor: Predictor, cutoff: float, prediction: float) -> Decision:
    if _is_probability(predictor) and not 0 < cutoff < 1:
        raise _unreachable(cutoff, _SHARE)
    if predictor.scale == "response" and predictor.link == LOG and cutoff <= 0:
        raise _unreachable(cutoff, _POSITIVE)
    share, least = predictor.row_rounding(study.rows.probe)
    return Decision(cutoff, prediction >= cutoff, max(share * abs(cutoff), least))


def _is_probability(predictor: Predictor) -> bool:
    return predictor.quantity(None)[1] == "probability"


def _check_reach(study: Study, predictor: Predictor, cutoff: float, seen: list[float]) -> None:
    """Refuse a cutoff that is further from all predictions than they are from each other. Probabilities are exempt."""

    def is_near() -> bool:
        return 2 * min(seen) - max(seen) <= cutoff <= 2 * max(seen) - min(seen)

    if _is_probability(predictor) or is_near():
        return
    with study.progress(Text("Predicting")) as watcher:
        seen += [end for ends in study.scan(partial(_extremes, predictor), watcher) for end in ends]
    if not is_near():
        low, high = (number(end(seen), max(seen) - min(seen)) for end in (min, max))
        raise _unreachable(cutoff, _SEEN.format(low=low, high=high))


def _extremes(predictor: Predictor, block: Block, advance: Advance) -> tuple[float, float]:
    values = predict_rows(predictor, block.table)
    advance(len(block))
    return float(values.min()), float(values.max())


def _unreachable(cutoff: float, why: Text) -> InputError:
    return InputError(
        Text(
            "No prediction can reach across {--cutoff=cutoff}: {why}. Give the cutoff in the predictions' own units."
        ).format(cutoff=cutoff, why=why)
    )


def _sums(mean: PredictionSums, walks: Sequence[Along], prediction: float, block: Block, advance: Advance) -> Floats:
    """The weight, the sum of the predictions, and for each feature the sum behind its contribution."""
    sums = [block.row_weights.sum(), mean(block, advance)[0, 0]]
    for walk in walks:
        sums.append(walk.shortfall(prediction, block.table.column(walk.name), block.weights))
        advance(len(block) / len(walks))
    return np.array(sums)


def _average_curves(study: Study, predictor: Predictor, axes: Sequence[Axis]) -> tuple[list[Floats | None], int]:
    """The partial dependence to draw behind the row's curves, and the size of the sample that it comes from."""
    rows, sweeps, options = study.typical, [Sweep((axis,)) for axis in axes], study.options
    engine = choose_engine(predictor, sweeps, EngineRequest(options.method, study.rows.probe, len(rows)))
    most = min(_CALLED_ROWS if isinstance(engine, PredictEngine) else len(rows), options.max_rows or len(rows))
    rows = rows.subsample(most, [options.seed, 7])
    try:
        return [own[:, 0] / rows.row_weights.sum() for own in engine.sums(rows.table, rows.weights)], len(rows)
    except ModelError:  # other rows may be refused at values that this one takes
        return [None] * len(axes), 0


def _axis_of(walk: Along, crossings: Sequence[FlipPoint]) -> Axis:
    tally, values = walk.tally, [one.value for one in crossings]
    points = objects(values) if tally.has_levels or tally.zone else np.array(values, tally.values.dtype)
    return Axis(walk.name, tally.kind, points)


def _flips(crossings: Sequence[FlipPoint], axis: Axis, support: Support) -> tuple[Flip, ...]:
    shares = support.of_row(axis)[0].tolist() if crossings else []
    return tuple(Flip(*one, share > FADED_ABOVE) for one, share in zip(crossings, shares, strict=True))


def _with_own(study: Study, axis: Axis, own: Column, flipping: Axis) -> Axis:
    """The grid, with the row's value and, unless the caller chose it, the numbers at which the decision changes."""
    points, left_out = axis.points, axis.levels_left_out
    if axis.is_numeric and axis.name not in study.options.given_grids:
        points = np.union1d(points, flipping.points)
    if own.missing is not None:
        return replace(axis, points=points, has_missing=True, blank=own.blank)
    if axis.is_numeric:
        is_finite = own.kind != "number" or np.isfinite(own.values[0])
        points = np.union1d(points, own.labels()) if is_finite else points
        return replace(axis, points=points, kind="number" if points.dtype.kind == "f" else axis.kind)
    if axis.match(own)[0] < 0:
        points = np.append(points, own.labels() if axis.kind == "boolean" else objects(list(own.labels())))
        if left_out > 0 and points[-1] in set(study.rows.tally(axis.name).values):
            left_out -= 1
    return replace(axis, points=points, levels_left_out=left_out)


def _own_curve(study: Study, axis: Axis, values: Floats, meta: SeriesMetadata, support: Support) -> EffectData:
    mass = weights_along(axis, study.rows.tally(axis.name))
    unsupported, partners = support.of_row(axis)
    return EffectData(
        "partial dependence",
        (axis,),
        (replace(meta, n_rows=1),),
        False,
        study.model_set.scale,
        values=values[:, None],
        mass=mass[:, None] / study.rows.group_weights.sum(),
        unsupported=unsupported,
        partners=partners,
        remarks=(*study.model_set.notes, *study.notes_on([axis.name])),
    )
