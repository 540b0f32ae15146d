"""Accumulated local effects (Apley and Zhu 2020): add up what a small step does to the rows that are there."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from paribus._analyses.averages import Average, add_up, assemble, bin_sums, in_chunks
from paribus._analyses.options import Options
from paribus._analyses.study import Study
from paribus._data.axis import Axis, Sweep
from paribus._data.block import Block
from paribus._data.column import UnusableColumnError, as_numbers
from paribus._data.grids import quantile_axis
from paribus._data.tally import Tally
from paribus._engines.choose import Method
from paribus._engines.predict import predict_rows
from paribus._engines.protocol import Advance, Engine
from paribus._models.predictor import Predictor
from paribus._results.effects import Effects
from paribus._types import Floats, Ints, Name, Scale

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
    """Each numeric or ordered feature's effect, from predictions near the data only.

    The grid holds the edges of bins of equal weight, and the curve averages to the mean prediction.
    The arguments are those of `partial_dependence`.
    """
    options = Options(grid, weights, by, scale or "response", output, categorical, max_rows, method, seed, progress)
    study = Study(model, X, features, options, single="ale")
    sweeps = [
        _in_order(one) for one in study.gridder.sweeps(study.entries, study.asked_for_all, quantile_axis, _check_order)
    ]
    engines, predictors, n_groups = study.engines(sweeps), study.lineup.predictors, len(study.rows.groups)
    with study.progress("ALE", len(engines)) as bar:
        totals = iter(add_up(study.scan(partial(_sums, predictors, engines, n_groups), bar)))
    masses = [next(totals) / study.rows.group_weights[:, None] for _ in sweeps]
    averages = []
    for predictor in predictors:
        level = _Means(next(totals), study.unseen)
        steps = [_Means(next(totals), study.unseen) for _ in sweeps]
        for sweep, step in zip(sweeps, steps, strict=True):
            step.fill_gaps(predictor, sweep.axes[0], study.typical)
        averages.append(
            [_accumulate(s.axes[0], step, mass, level) for s, step, mass in zip(sweeps, steps, masses, strict=True)]
        )
    tracks = study.tracks([engine.name for engine in engines], [one[0].mean.shape[-1] for one in averages])
    effects = [
        assemble(study.lineup, s, tracks, one, mass) for s, mass, *one in zip(sweeps, masses, *averages, strict=True)
    ]
    return Effects(replace(effect, statistic="accumulated local effect", by=study.rows.by) for effect in effects)


def _check_order(name: Name, tally: Tally) -> None:
    if tally.kind == "levels":
        raise UnusableColumnError(
            f"ALE needs a numeric or ordered feature, but {name!r} has unordered levels. "
            "Use partial_dependence for it, or make it an ordered category."
        )


def _in_order(sweep: Sweep) -> Sweep:
    (axis,) = sweep.axes
    return Sweep((replace(axis, points=axis.points[np.unique(axis.coordinates, return_index=True)[1]]),))


def _ends(axis: Axis, block: Block) -> tuple[Ints, Ints]:
    """Each row's step, as positions: across its bin; from the middle to missing; or both -1 if off the grid."""
    column, last = block.table.column(axis.name), len(axis.points) - 1
    if axis.is_numeric:
        values = as_numbers(column.values)
        upper = np.searchsorted(axis.coordinates, values)
        upper[(upper > last) | (values < axis.coordinates[0])] = -1
    else:
        upper = axis.locate(column)
    upper[upper == 0] = min(1, last)
    lower = np.where(upper > 0, upper - 1, upper)
    if column.missing is not None:
        lower[column.missing], upper[column.missing] = (last // 2, last + 1) if axis.has_missing else (-1, -1)
    return lower, upper


def _mass(axis: Axis, n_groups: int, block: Block) -> Floats:
    """Each row's weight, split between the edges around it: a straight line then averages to its value at the mean."""
    column, sweep = block.table.column(axis.name), Sweep((axis,))
    if axis.is_numeric:
        places = np.interp(as_numbers(column.values), axis.coordinates, np.arange(len(axis.points)))
        if column.missing is not None:
            places[column.missing] = len(axis.points) if axis.has_missing else -1
    else:
        places = axis.locate(column).astype(float)
    above = (places % 1) * block.row_weights
    shares = ((np.floor(places), block.row_weights - above), (np.ceil(places), above))
    return np.add(*(bin_sums(sweep, [at.astype(np.int64)], n_groups, block, share) for at, share in shares))


def _sums(
    predictors: Sequence[Predictor], engines: Sequence[Engine], n_groups: int, block: Block, advance: Advance
) -> list[Floats]:
    """Each sweep's mass; then for each model, the moments of its predictions and of each sweep's steps."""
    axes = [sweep.axes[0] for sweep in engines[0].sweeps]
    totals = [_mass(axis, n_groups, block) for axis in axes]
    for predictor, engine in zip(predictors, engines, strict=True):
        everyone = np.zeros(len(block), np.int64)
        totals.append(_moments(predict_rows(predictor, block.table), everyone, 1, n_groups, block))
        if engine.name == "predict":  # two predictions a row, not its whole curve
            for axis in axes:
                lower, upper = _ends(axis, block)
                totals.append(
                    _moments(_predicted_steps(predictor, axis, block, lower, upper), upper, axis.size, n_groups, block)
                )
                advance(len(block) / len(axes))
        else:
            totals += add_up(_read_steps(axes, n_groups, *chunk, advance) for chunk in in_chunks(engine, block))
    return totals


def _predicted_steps(predictor: Predictor, axis: Axis, block: Block, lower: Ints, upper: Ints) -> Floats:
    before, after = (predict_rows(predictor, block.table, [(axis, np.maximum(at, 0))]) for at in (lower, upper))
    return after - before


def _read_steps(
    axes: Sequence[Axis], n_groups: int, block: Block, curves: list[Floats], advance: Advance
) -> list[Floats]:
    totals, rows = [], np.arange(len(block))
    for axis, own in zip(axes, curves, strict=True):
        lower, upper = _ends(axis, block)
        totals.append(_moments(own[rows, upper] - own[rows, lower], upper, axis.size, n_groups, block))
    advance(len(block))
    return totals


def _moments(values: Floats, cells: Ints, n_cells: int, n_groups: int, block: Block) -> Floats:
    """Rows, weight, weighted sum and weighted sum of squares: shape (4, groups, cells, outputs)."""
    totals, inside = np.zeros((n_groups, n_cells, 4, values.shape[1])), cells >= 0
    weights = np.broadcast_to(block.row_weights[:, None], values.shape)
    terms = np.stack([np.ones_like(values), weights, weights * values, weights * values**2], axis=1)
    np.add.at(totals, (block.row_groups[inside], cells[inside]), terms[inside])
    return np.moveaxis(totals, 2, 0)


class _Means:
    """Means and their sampling errors, of shape (groups, cells, outputs)."""

    def __init__(self, moments: Floats, unseen: Floats) -> None:
        self.rows, weight, total, squares = moments
        weight = np.where(self.rows > 0, weight, 1)
        self.mean = total / weight
        variance = np.maximum(squares / weight - self.mean**2, 0) / np.maximum(self.rows - 1, 1)
        self.error = np.sqrt(variance * unseen[:, None, None]) if unseen.any() else None

    def fill_gaps(self, predictor: Predictor, axis: Axis, sample: Block) -> None:
        """A bin in which a group has no rows takes its step from the nearest rows."""
        own = _ends(axis, sample)[1]
        for position in np.flatnonzero((self.rows[:, 1:] == 0).any(axis=(0, 2))) + 1:
            nearest = sample.take(np.argsort(np.abs(own - position), kind="stable")[:_NEAREST_ROWS])
            start = position - 1 if position < len(axis.points) else (len(axis.points) - 1) // 2
            steps = _predicted_steps(predictor, axis, nearest, *np.full((len(nearest), 2), [start, position]).T)
            self.mean[self.rows[:, position, 0] == 0, position] = np.average(steps, 0, nearest.row_weights)


def _accumulate(axis: Axis, steps: _Means, mass: Floats, level: _Means) -> Average:
    def curve(rises: Floats) -> Floats:
        totals = np.cumsum(rises, axis=-2)
        if axis.has_missing:
            totals[..., -1, :] = totals[..., (len(axis.points) - 1) // 2, :] + rises[..., -1, :]
        shares = mass / np.maximum(mass.sum(axis=1, keepdims=True), 1e-300)
        return np.asarray(totals - (totals * shares[..., None]).sum(axis=-2, keepdims=True))

    mean = curve(steps.mean) + level.mean
    if steps.error is None or level.error is None:
        return Average(mean)
    # The bins hold different rows, so their errors are independent.
    each_alone = np.eye(axis.size)[:, None, :, None] * steps.error
    return Average(mean, np.concatenate([curve(each_alone), np.broadcast_to(level.error, (1, *mean.shape))]))
