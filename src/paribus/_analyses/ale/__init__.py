"""Accumulated local effects (Apley and Zhu 2020).

For bin edges z_0 < z_1 < ..., ALE(z_k) = c + Σ_{j≤k} mean[f(z_j, x) − f(z_{j−1}, x)], where each mean is over the rows
in bin j, x is a row's other features, and c makes the curve average to the mean prediction.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from paribus._analyses.ale.accumulation import (
    Means,
    Placing,
    Weights,
    empty_cells,
    first_order,
    place,
    second_order,
    starts_of,
)
from paribus._analyses.ale.similarity import by_similarity
from paribus._analyses.averages import add_up, assemble, bin_sums, in_chunks, with_support
from paribus._analyses.options import Options
from paribus._analyses.study import Study
from paribus._analyses.support import beyond_group
from paribus._data.axis import Axis, Sweep
from paribus._data.block import Block
from paribus._data.column import objects
from paribus._data.grids import quantile_axis
from paribus._engines.choose import Method
from paribus._engines.predict import predict_rows
from paribus._engines.protocol import Advance, Engine
from paribus._models.predictor import Predictor
from paribus._results.effects import Effects
from paribus._text import Text
from paribus._types import Floats, Ints, Scale

_NEAREST_ROWS = 20


def ale(
    model: Any,
    X: Any,
    features: Any = None,
    *,
    grid: Any = 50,
    weights: Any = None,
    by: Any = None,
    scale: Scale = "response",
    output: Any = None,
    categorical: Any = None,
    max_rows: int | None = None,
    method: Method = "auto",
    seed: int = 0,
    progress: bool | None = None,
) -> Effects:
    """Accumulated local effects: each feature's effect, from predictions near the data only.

    The feature is cut into bins of equal weight. Each row moves only across its own bin, and the mean changes are added
    up (Apley and Zhu 2020). Use it where features are correlated. A curve averages to the mean prediction. A pair's
    surface averages to zero, and shows only what the two features do together beyond their own curves.

    Args:
        model: A fitted model, a function of a table, a `Model`, or a dict of them to compare.
        X: The rows to average over: a table, an array, or the path of Parquet files.
        features: A name, a pair (a tuple), or a list of them. By default, every input of the model.
        grid: The most bin edges for a numeric feature; "splits" for the steps of a tree model; or `{feature: edges}`.
            Numbers are sorted. Levels keep the order given, and otherwise those with alike rows become neighbours.
        weights: One number for each row, as an array or a column's name.
        by: A column's name or an array. Each group of rows gets a series of its own.
        scale: "response" for what the model predicts, or "link" for its additive value, such as the log-odds.
        output: The class or target to explain. By default all of them, or the second of two classes.
        categorical: More columns to treat as unordered levels, such as integer codes.
        max_rows: Average over a sample of this many rows. By default, every row counts.
        method: "auto" reads the model where it can, "predict" only calls it, and "exact" insists on reading it.
        seed: Decides every random sample, so that the same call gives the same result.
        progress: Whether to show a progress bar. By default, on a terminal or in a notebook.

    Returns:
        A `Curve` for each feature and a `Surface` for each pair.

    Examples:
        >>> import pandas as pd, paribus
        >>> rows = pd.DataFrame({"a": [0, 0, 2, 2], "b": [0, 2, 0, 2]})
        >>> paribus.ale(lambda t: 5 * t["a"] + t["a"] * t["b"], rows, ("a", "b"))["a", "b"].values
        array([[ 1., -1.],
               [-1.,  1.]])
    """
    options = Options(grid, weights, by, scale or "response", output, categorical, max_rows, method, seed, progress)
    study = Study(model, X, features, options, has_grid=False)
    in_order = cache(partial(_in_order, study))
    gridded = study.grid_builder.sweeps(study.entries, study.asked_for_all, quantile_axis)
    sweeps = [Sweep(tuple(map(in_order, sweep.axes))) for sweep in gridded]
    engines, predictors = study.engines(sweeps), study.model_set.predictors
    with study.progress(Text("ALE"), len(engines)) as bar:
        sums = add_up(study.scan(partial(_sums, predictors, engines, len(study.rows.groups)), bar))
    metadata = study.metadata([engine.name for engine in engines], [one.shape[-1] for one in sums.predictions])
    levels, effects = [Means(one, study.unseen) for one in sums.predictions], []
    for sweep, weight, *moments in zip(sweeps, sums.weights, *sums.steps, strict=True):
        steps, unsupported = [Means(one, study.unseen) for one in moments], None
        mass = weight.at_positions / study.rows.group_weights[:, None]
        if len(sweep.axes) == 1:
            for predictor, own in zip(predictors, steps, strict=True):
                _fill_empty_bins(own, predictor, sweep, study.typical)
            averages = [first_order(sweep.axes[0], own, mass, level) for own, level in zip(steps, levels, strict=True)]
            unsupported = _beyond_groups(study, sweep.axes[0], mass)
        else:
            averages = [second_order(sweep, own, weight) for own in steps]
            unsupported = empty_cells(sweep, steps[0], weight).astype(float)
        effect = assemble(study.model_set, sweep, metadata, averages, mass, study.notes(sweep))
        effect = replace(effect, statistic="accumulated local effect", by=study.rows.by)
        effects.append(effect if unsupported is None else with_support(effect, unsupported))
    return Effects(effects)


def _beyond_groups(study: Study, axis: Axis, mass: Floats) -> Floats | None:
    """Flag the grid points that are far from each group's own rows, since the grid is made from all rows."""
    if not study.by_group or study.rows.by == axis.name:
        return None
    held = (mass > 0) & (not axis.is_numeric)  # a bin's rows lend mass to its far edge too
    return np.array(
        [beyond_group(axis, group, own) for group, own in zip(study.by_group, held, strict=True) if group], float
    )


def _in_order(study: Study, axis: Axis) -> Axis:
    """Sort a numeric axis, and order unordered levels by similarity unless the caller gave their order."""
    if axis.is_numeric:
        return replace(axis, points=axis.points[np.unique(axis.coordinates, return_index=True)[1]])
    if axis.kind == "levels" and axis.name not in study.options.given_grids:
        return by_similarity(axis, study.wide, study.model_set.features, study.options.categorical_names)
    if axis.kind == "levels":
        return replace(axis, points=objects(dict.fromkeys(axis.points)))
    return axis


class _LocalSums(NamedTuple):
    weights: list[Weights]  # by sweep
    predictions: list[Floats]  # their moments, by model
    steps: list[list[Floats]]  # their moments, by model and sweep


_ValuesAt = Callable[[Sequence[Ints]], Floats]  # the rows' predictions, each at its own position on each axis


def _sums(
    predictors: Sequence[Predictor], engines: Sequence[Engine], n_groups: int, block: Block, advance: Advance
) -> _LocalSums:
    sweeps, everyone = engines[0].sweeps, np.zeros(len(block), np.int64)
    sums = _LocalSums([_weights(sweep, n_groups, block) for sweep in sweeps], [], [])
    for predictor, engine in zip(predictors, engines, strict=True):
        sums.predictions.append(_moments(predict_rows(predictor, block.table), everyone, 1, n_groups, block))
        if not engine.is_quick:  # a few predictions a row, not its whole curve
            sums.steps.append([])
            for sweep in sweeps:
                sums.steps[-1].append(
                    _step_moments(sweep, partial(_predicted, predictor, sweep, block), n_groups, block)
                )
                advance(len(block) / len(sweeps))
        else:
            sums.steps.append(
                add_up(_read_steps(sweeps, n_groups, *chunk, advance) for chunk in in_chunks(engine, block))
            )
    return sums


def _placings(sweep: Sweep, block: Block) -> list[Placing]:
    return [place(axis, block.table.column(axis.name)) for axis in sweep.axes]


def _weights(sweep: Sweep, n_groups: int, block: Block) -> Weights:
    def weigh(*sides: Sequence[tuple[Ints, Any]]) -> Floats:
        parts = (zip(*chosen, strict=True) for chosen in itertools.product(*sides))
        return add_up(
            bin_sums(sweep, at, n_groups, block, block.row_weights * math.prod(shares)) for at, shares in parts
        )

    placings = _placings(sweep, block)
    positions, steps = [one.positions for one in placings], [[(at, 1.0) for at in one.steps] for one in placings]
    at_steps = [weigh(steps[0], positions[1]), weigh(positions[0], steps[1])] if len(placings) > 1 else []
    return Weights(weigh(*positions), at_steps)


def _predicted(predictor: Predictor, sweep: Sweep, block: Block, positions: Sequence[Ints]) -> Floats:
    return predict_rows(predictor, block.table, list(zip(sweep.axes, positions, strict=True)))


def _read_steps(
    sweeps: Sequence[Sweep], n_groups: int, block: Block, values: list[Floats], advance: Advance
) -> list[Floats]:
    def read(sweep: Sweep, own: Floats, positions: Sequence[Ints]) -> Floats:
        return own[np.arange(len(own)), np.ravel_multi_index(tuple(positions), sweep.shape)]

    advance(len(block))
    return [
        _step_moments(sweep, partial(read, sweep, own), n_groups, block)
        for sweep, own in zip(sweeps, values, strict=True)
    ]


def _step_moments(sweep: Sweep, values_at: _ValuesAt, n_groups: int, block: Block) -> Floats:
    moments = []
    for steps in itertools.product(*(one.steps for one in _placings(sweep, block))):
        ends = [np.maximum(at, 0) for at in steps]
        cells = np.where(np.min(steps, axis=0) < 0, -1, np.ravel_multi_index(tuple(ends), sweep.shape))
        moments.append(_moments(_differences(values_at, sweep.axes, ends), cells, sweep.n_cells, n_groups, block))
    return add_up(moments)


def _differences(values_at: _ValuesAt, axes: Sequence[Axis], ends: Sequence[Ints]) -> Floats:
    """Each row's first difference across its step; for a pair, its second difference across both steps."""

    def gain(fixed: list[Ints]) -> Floats:
        if (i := len(fixed)) == len(axes):
            return values_at(fixed)
        return gain([*fixed, ends[i]]) - gain([*fixed, starts_of(axes[i])[ends[i]]])

    return gain([])


def _moments(values: Floats, cells: Ints, n_cells: int, n_groups: int, block: Block) -> Floats:
    """Count, weight, weighted sum and weighted sum of squares, of shape (4, groups, cells, outputs)."""
    totals, inside = np.zeros((n_groups, n_cells, 4, values.shape[1])), cells >= 0
    weights = np.broadcast_to(block.row_weights[:, None], values.shape)
    terms = np.stack([np.ones_like(values), weights, weights * values, weights * values**2], axis=1)
    np.add.at(totals, (block.row_groups[inside], cells[inside]), terms[inside])
    return np.moveaxis(totals, 2, 0)


def _fill_empty_bins(steps: Means, predictor: Predictor, sweep: Sweep, sample: Block) -> None:
    """Estimate the step of a bin in which a group has no rows from the nearest rows, in place."""
    own = np.max(_placings(sweep, sample)[0].steps, axis=0)
    for position in np.flatnonzero((steps.rows[:, 1:] == 0).any(axis=(0, 2))) + 1:
        nearest = sample.take(np.argsort(np.abs(own - position), kind="stable")[:_NEAREST_ROWS])
        gains = _differences(
            partial(_predicted, predictor, sweep, nearest), sweep.axes, [np.full(len(nearest), position)]
        )
        steps.mean[steps.rows[:, position, 0] == 0, position] = np.average(gains, 0, nearest.row_weights)
