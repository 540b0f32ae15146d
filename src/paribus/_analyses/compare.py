"""`compare`: recomputes saved curves with today's model and rows, and measures the gaps."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from paribus._analyses.averages import NOT_READ, add_up
from paribus._analyses.gaps import gap_between, new_curve, with_changed_tails
from paribus._analyses.mean_prediction import PredictionSums
from paribus._analyses.model_set import ModelSet
from paribus._analyses.options import Options, as_list
from paribus._analyses.partial_dependence import effects_of
from paribus._analyses.study import Study
from paribus._data.axis import Axis, Sweep
from paribus._data.block import read_per_row
from paribus._data.column import UnusableColumnError, objects
from paribus._data.dummies import source_with_dummies
from paribus._data.grids import MOST_LEVELS, axis_at, given_axis, levels_in_order
from paribus._data.inputs import open_source
from paribus._data.source import Source
from paribus._data.tails import with_saved_tails
from paribus._data.tally import Tally
from paribus._engines.choose import Method
from paribus._engines.predict import predict_changed
from paribus._errors import InputError, InputTypeError
from paribus._models.model import dummies_of
from paribus._models.predictor import Predictor
from paribus._results.comparison import Comparison, ComparisonData, LevelChange, largest_first
from paribus._results.effect_data import EffectData
from paribus._results.effects import Effect, Effects
from paribus._results.loading import load
from paribus._results.shifting import GEOMETRIC_MEAN, as_geometric_mean
from paribus._results.words import GENERAL, quantity_in_words
from paribus._text import THE_DATA, Either, Text, join
from paribus._types import Name, Scale

BEFORE = Either("`before`", "--against")
_KINDS = {
    "number": Text("number", "kind of column"),
    "integer": Text("integer", "kind of column"),
    "boolean": Text("boolean", "kind of column"),
    "date": Text("date", "kind of column"),
    "ordered": Text("ordered", "kind of column"),
    "levels": Text("levels", "kind of column"),
}
_HOW_TO_SAVE = Either(
    "Save the result of `partial_dependence` as it is.",
    Text("Save the curves with `paribus curves -o FILE.json`."),
)


def compare(
    before: Any,
    model: Any,
    X: Any,
    tolerance: float | None = None,
    *,
    weights: Any = None,
    by: Any = None,
    scale: Scale | None = None,
    output: Any = None,
    categorical: Any = None,
    max_rows: int | None = None,
    method: Method = "auto",
    seed: int = 0,
    progress: bool | None = None,
) -> Comparison:
    """How far a model's curves are from saved ones, and whether the inputs have moved.

    The saved features, grids, groups, scale and output are used again. A curve on a default grid also keeps its values
    in the tails. A tail joins the grid, and fails, if its gap passes the tolerance and moves over three times as far as
    the gap on the grid would carry it. Given grids, and results from before 0.3.0, have no saved tails.

    Args:
        before: The `Effects` of an earlier `partial_dependence` of one model, or the path that any release saved them
            to. ALE, and centred or relative curves, are refused.
        model: A fitted model, a function of a table, or a `Model`.
        X: Today's rows: a table, an array, or the path of Parquet files.
        tolerance: The largest gap that passes, on the saved scale. Without it, only rounding passes.
        weights: As in the earlier call. They must be given again, since a result doesn't record them.
        by: Needed only if the saved groups were not made by a column of X.
        scale: If given, it must be the saved one.
        output: One of the saved outputs. By default, all of them.
        categorical: More columns to treat as unordered levels, such as integer codes.
        max_rows: Average over a sample of this many rows. By default, every row counts.
        method: "auto" reads the model where it can, "predict" only calls it, and "exact" insists on reading it.
        seed: Decides every random sample, so that the same call gives the same result.
        progress: Whether to show a progress bar. By default, on a terminal or in a notebook.

    Returns:
        A `Gap` for each saved feature or pair. The result is true if no gap passes the tolerance.

    Examples:
        >>> import pandas, paribus
        >>> X = pandas.DataFrame({"debt": [0, 1, 2], "age": [20, 40, 60]})
        >>> before = paribus.partial_dependence(lambda t: t["age"] + t["debt"], X)
        >>> since = paribus.compare(before, lambda t: t["age"] + 3 * t["debt"], X, tolerance=2.5)
        >>> debt = since["debt"]
        >>> since.holds, debt.largest, debt.at, round(debt.level, 9), round(debt.shape, 9), debt.shift
        (False, 4.0, 2, 2.0, 2.0, 0.0)
    """
    _check_tolerance(tolerance)
    saved = saved_curves(before, scale, output)
    first, axes = saved[0], [axis for effect in saved for axis in effect.axes]
    if (logged := _logged_target(first, model)) is not None:
        model = model.regressor_
    source = source_with_dummies(open_source(X), dummies_of(model))
    _check_naming(axes, source)
    present = list(dict.fromkeys(axis.name for axis in axes if axis.name in source.names))
    levels = [axis.name for axis in axes if axis.kind in ("levels", "ordered") and axis.name in present]
    categorical = [*levels, *([] if categorical is None else as_list(categorical))]
    by = _groups_of(first, by, source)
    options = Options(50, weights, by, first.scale, None, categorical, max_rows, method, seed, progress)
    inputs, options = _fit_to_compare(first, model, source, options, logged is not None)
    varied = {axis.name for axis in axes}
    new = [name for name in inputs if name not in varied and name not in (first.inputs or ())]
    added = [] if first.inputs is None else new
    study = Study(model, X, [*present, *added] or None, options)
    predictor = study.model_set.only("compare")
    grids = {axis: _grid_now(study, predictor, axis) for axis in axes if axis.name in present}
    sweeps = [Sweep(tuple(grids[axis][0] for axis in effect.axes if axis in grids)) for effect in saved]
    evaluated = [*(sweep for sweep in sweeps if sweep.axes), *_default_sweeps(study, added)]
    tails = {
        sweep: with_saved_tails(sweep.axes[0], effect.axes[0], effect.tails.points)
        for effect, sweep in zip(saved, sweeps, strict=True)
        if effect.tails is not None and sweep.axes and sweep.axes[0].is_numeric
    }

    def as_saved(effect: EffectData) -> EffectData:
        return effect if logged is None else as_geometric_mean(effect, logged)

    found = map(as_saved, effects_of(study, evaluated, saved=tails) if evaluated else [])
    flat = None if all(sweep.axes for sweep in sweeps) else as_saved(_mean_prediction(study, predictor))
    gaps = []
    for effect, sweep in zip(saved, sweeps, strict=True):
        now = next(found) if sweep.axes else flat
        assert now is not None
        changes = tuple(change for axis in effect.axes if axis in grids and (change := grids[axis][1]))
        gaps.append(with_changed_tails(gap_between(effect, now, changes), tolerance))
    gaps += [new_curve(now, first) for now in found]
    earlier = [*(first.inputs or ()), *(axis.name for axis in axes if not _was_unread(first, saved, axis.name))]
    groups = [meta.series.group for meta in first.metadata]
    return Comparison(
        ComparisonData(
            gaps=largest_first(gaps),
            tolerance=None if tolerance is None else float(tolerance),
            new_features=tuple(new),
            vanished_features=tuple(name for name in dict.fromkeys(earlier) if name not in predictor.needs),
            knows_inputs=first.inputs is not None,
            new_groups=tuple(group for group in study.rows.groups if first.has_series_axis and group not in groups),
            vanished_groups=tuple(group for group in dict.fromkeys(groups) if group not in study.rows.groups),
            lacks_weights=weights is None and any((meta.weight or 0) % 1 for meta in first.metadata),
            model=type(predictor.adapter.fitted).__name__,
            remarks=tuple(study.model_set.notes),
        )
    )


def _check_tolerance(tolerance: Any) -> None:
    is_number = isinstance(tolerance, Real) and not isinstance(tolerance, bool)
    if tolerance is not None and not (is_number and 0 <= float(tolerance) < math.inf):
        raise InputError(
            Text("{--tolerance} must be a finite number from 0 up; got {tolerance!r:.80}.").format(tolerance=tolerance)
        )


def saved_curves(before: Any, scale: Scale | None = None, output: Any = None) -> list[EffectData]:
    """The curves and surfaces to compare with, which are plain partial dependence of one model."""
    result = load(before) if isinstance(before, str | os.PathLike) else before
    if not isinstance(result, Effects | Effect):
        raise (InputTypeError if result is before else InputError)(
            Text("{before} must be saved partial dependence curves (Effects), but is of the kind {kind}. {how}").format(
                before=BEFORE, kind=type(result).__name__, how=_HOW_TO_SAVE
            )
        )
    data = result.select(output=output)._data
    saved = list(data) if isinstance(data, tuple) else [data]
    for effect in saved:
        if (what := _other_kind(effect)) is not None:
            raise InputError(
                Text("{before} must be plain partial dependence of one model, but holds {what}. {how}").format(
                    before=BEFORE, what=what, how=_HOW_TO_SAVE
                )
            )
    if scale not in (None, saved[0].scale):
        raise InputError(
            Text("`before` is on the scale {scale!r}, so `scale` can't be {asked!r}. Leave it out.").format(
                scale=saved[0].scale, asked=scale
            )
        )
    return [replace(effect, individual=None, rows=None, refits=None, interval=None) for effect in saved]


def _other_kind(effect: EffectData) -> Text | None:
    if effect.statistic != "partial dependence":
        return Text("accumulated local effects (ALE)")
    if effect.shift is not None:
        return Text("differences or ratios, a scale on which a change of level is lost")
    if len({meta.series.model for meta in effect.metadata}) > 1:
        return Either("several models, of which `select(model=...)` takes one", Text("several models"))
    return None


def _check_naming(axes: Sequence[Axis], source: Source) -> None:
    """Refuse a mix of named and positional columns, with which every feature would seem to have vanished."""
    by_position = {all(isinstance(name, int) for name in own) for own in ([axis.name for axis in axes], source.names)}
    if len(by_position) > 1 and not any(axis.name in source.names for axis in axes):
        raise InputError(
            Text(
                "{before} calls its features {then}, and the columns of {X} are {now}. "
                "Use tables with names both times, or arrays both times."
            ).format(
                before=BEFORE, then=list(dict.fromkeys(axis.name for axis in axes)), X=THE_DATA, now=list(source.names)
            )
        )


def _groups_of(first: EffectData, by: Any, source: Source) -> Any:
    if all(meta.series.group is None for meta in first.metadata):
        if by is not None:
            raise InputError(Text("`before` has no groups, so `by` has nothing to compare with. Leave it out."))
        return None
    if by is None and (first.by is None or first.by not in source.names):
        raise InputError(
            Text("{before} has a curve for each group{of}. Name the column of the groups with {--by}.").format(
                before=BEFORE, of="" if first.by is None else f" ({first.by!r})"
            )
        )
    return first.by if by is None else by


def _logged_target(first: EffectData, model: Any) -> str | None:
    """The target's name, if the saved curves are geometric means from a model that was fitted to its log."""
    record = getattr(model, "__dict__", {}).get("paribus_", {})
    is_same = record.get("is_logged") and first.metadata[0].general == GEOMETRIC_MEAN.format(record["target"])
    return record["target"] if is_same and hasattr(model, "regressor_") else None


def _fit_to_compare(
    first: EffectData, model: Any, source: Source, options: Options, is_logged: bool
) -> tuple[list[Name], Options]:
    """Find the model's inputs and select the saved output. A model that predicts another quantity is refused."""
    (weights, _), aside = read_per_row(source, weights=options.weights, by=options.by)
    models = ModelSet(model, source, replace(options, scale="response"), aside)
    predictor, meta = models.only("compare"), first.metadata[0]
    inputs = [name for (name,) in models.entries(None, [] if weights is None else [weights.name])]
    if is_logged:
        return inputs, options
    if first.scale == "link":
        if predictor.adapter.link is None:
            raise _other_quantity(first, Text("has no known link"))
        predictor = ModelSet(model, source, options, aside).predictors[0]
    general, target = predictor.quantity(None)[1], predictor.adapter.target
    if general != meta.general or (target and meta.target and target != meta.target):
        kind = GENERAL.get(general, general)
        gives = kind if target is None else Text("{kind} of {subject}").format(kind=kind, subject=target)
        raise _other_quantity(first, Text("gives a {gives}").format(gives=gives))
    outputs, classes = list(dict.fromkeys(one.series.output for one in first.metadata)), predictor.adapter.classes
    if classes is not None and predictor.output is None and any(output not in classes for output in outputs):
        raise _other_quantity(first, Text("has the classes {own}").format(own=list(classes)))
    return inputs, replace(options, output=outputs[0] if len(outputs) == 1 else None)


def _other_quantity(first: EffectData, does: Text) -> InputError:
    return InputError(
        Text(
            "{before} is of another scale or output: it holds {held} on the {scale} scale, and the model {does}."
        ).format(
            before=BEFORE,
            held=join(dict.fromkeys(quantity_in_words([meta]) for meta in first.metadata), ", "),
            scale=first.scale,
            does=does,
        )
    )


def _was_unread(first: EffectData, saved: Sequence[EffectData], name: Name) -> bool:
    """Whether the saved model ignored this column, though a curve of it was asked for."""
    if first.inputs is not None:
        return name not in first.inputs
    return any(NOT_READ.format(name=name) in effect.remarks for effect in saved)


def _grid_now(study: Study, predictor: Predictor, saved: Axis) -> tuple[Axis, LevelChange | None]:
    """The saved grid for today's column, with any new levels after it; and the levels that came or went."""
    name, tally = saved.name, study.rows.tally(saved.name)
    # None stands for missing, which may come or go like a level.
    new: list[Any] = [None] if tally.missing > 0 and not saved.has_missing else []
    gone: list[Any] = [None] if saved.has_missing and not tally.missing else []
    if saved.kind not in ("levels", "ordered"):
        if len(tally.values) and (tally.has_levels or (tally.kind == "date") != (saved.kind == "date")):
            raise InputError(
                Text(
                    "Column {name!r} held values of the kind '{then}' when the curves were saved, and is now of the "
                    "kind '{now}'. Give it its old type, or save the curves again."
                ).format(name=name, then=_KINDS[saved.kind], now=_KINDS[tally.kind])
            )
        axis = _with_missing(study, predictor, given_axis(name, tally, saved.points), saved)
        return axis, LevelChange(name, tuple(new), tuple(gone)) if new or gone else None
    seen, points = levels_in_order(tally, None).tolist(), _as_spelled_now(saved, tally)
    is_seen, is_saved = set(seen), set(points)
    unseen = [point for point in points if point not in is_seen]
    refused = {point for point in unseen if not _is_taken(study, predictor, axis_at(name, tally, objects([point])))}
    others = [level for level in seen if level not in is_saved]
    # If the saved grid left out rare levels, a level counts as new only if it is frequent now.
    frequent = set(levels_in_order(tally, len(points) if saved.levels_left_out else MOST_LEVELS + len(points)))
    shown = [level for level in others if level in frequent]
    is_news = not saved.levels_left_out or len(others) > saved.levels_left_out
    new, gone = [*(others if is_news else shown), *new], [*unseen, *gone]
    kept = objects([*(point for point in points if point not in refused), *shown])
    axis = _with_missing(study, predictor, axis_at(name, tally, kept, saved.kind, len(others) - len(shown)), saved)
    return axis, LevelChange(name, tuple(new), tuple(gone), saved.levels_left_out) if new or gone else None


def _with_missing(study: Study, predictor: Predictor, axis: Axis, saved: Axis) -> Axis:
    """Keep the saved position for missing even if no row is missing now, provided that the model accepts it."""
    if axis.has_missing or not saved.has_missing:
        return axis
    only_missing = replace(axis, points=axis.points[:0], has_missing=True)
    return replace(axis, has_missing=_is_taken(study, predictor, only_missing))


def _as_spelled_now(saved: Axis, tally: Tally) -> list[Any]:
    """Match the saved levels to today's, allowing for labels that were saved as text."""
    known, by_text = set(tally.values), {str(level): level for level in tally.values}
    return [point if point in known else by_text.get(str(point), point) for point in saved.points]


def _is_taken(study: Study, predictor: Predictor, level: Axis) -> bool:
    """Whether the column can hold a level that no row has now, and the model predicts for it."""
    rows = np.arange(len(study.rows.probe))
    try:
        predict_changed(predictor, study.rows.probe, rows, [(level, np.zeros_like(rows))])
    except (ValueError, TypeError):
        return False
    return True


def _default_sweeps(study: Study, names: Sequence[Name]) -> list[Sweep]:
    sweeps = []
    for name in names:
        with suppress(UnusableColumnError):  # it is still listed as new
            sweeps += study.grid_builder.sweeps([(name,)], skip=False)
    return sweeps


def _mean_prediction(study: Study, predictor: Predictor) -> EffectData:
    """The mean prediction as an effect without axes, which is the flat curve of any column that is gone."""
    with study.progress(Text("Predicting")) as watcher:
        means = add_up(study.scan(PredictionSums(study, predictor), watcher)) / study.rows.group_weights[:, None]
    metadata = study.metadata(["predict"], [means.shape[1]])
    values, has_series = means.ravel(), study.model_set.has_series_axis(metadata)
    scale = study.model_set.scale
    return EffectData(
        "partial dependence", (), metadata, has_series, scale, values, np.ones_like(values), study.rows.by
    )
