"""ALE's arithmetic: which step each row takes, and how the mean steps add up to a curve or a surface.

A step is named by the grid position that it leads to, and starts at the position before. The step to missing starts at
the middle of the grid.
"""

from typing import NamedTuple

import numpy as np

from paribus._analyses.averages import Average
from paribus._data.axis import Axis, Sweep
from paribus._data.column import Column, as_numbers
from paribus._types import Bools, Floats, Ints

_TRIALS = 64  # random sign patterns that simulate the errors, in place of one exact pass for each cell


class Placing(NamedTuple):
    """The steps that rows take, and their grid positions. Each array has an entry for each row, or -1 for none."""

    steps: list[Ints]
    positions: list[tuple[Ints, Floats]]  # with the share of the row's weight that goes there


def starts_of(axis: Axis) -> Ints:
    """For each position, the position at which the step to it starts. The first position gives itself."""
    starts = np.maximum(np.arange(len(axis.points)) - 1, 0)
    return np.append(starts, (len(axis.points) - 1) // 2) if axis.has_missing else starts


def place(axis: Axis, column: Column) -> Placing:
    """Find each row's steps and positions on an axis.

    A number steps across its bin. Its weight is split between the two edges, so that a straight line averages to its
    value at the mean. An unordered level steps both to and from itself, so that neither direction is favoured.
    """
    last = len(axis.points) - 1
    if axis.is_numeric:
        values = as_numbers(column.values)
        ends = np.searchsorted(axis.coordinates, values)
        ends[(ends > last) | (values < axis.coordinates[0])] = -1
        places = np.interp(values, axis.coordinates, np.arange(last + 1))
        if column.missing is not None:
            ends[column.missing] = places[column.missing] = last + 1 if axis.has_missing else -1
        shares = [(np.floor(places).astype(np.int64), 1 - places % 1), (np.ceil(places).astype(np.int64), places % 1)]
    else:
        ends = axis.locate(column)
        shares = [(ends, np.ones(len(ends)))]
    if axis.kind == "levels" and last:
        return Placing([np.where(ends == 0, -1, ends), np.where((ends >= 0) & (ends < last), ends + 1, -1)], shares)
    return Placing([np.where(ends == 0, min(1, last), ends)], shares)


class Means:
    """Means and their sampling errors, of shape (groups, cells, outputs)."""

    def __init__(self, moments: Floats, unseen: Floats) -> None:
        self.rows, weight, total, squares = moments
        weight = np.where(self.rows > 0, weight, 1)
        self.mean = total / weight
        variance = np.maximum(squares / weight - self.mean**2, 0) / np.maximum(self.rows - 1, 1)
        self.error = np.sqrt(variance * unseen[:, None, None]) if unseen.any() else None


class Weights(NamedTuple):
    """The rows' weight by group and cell."""

    at_positions: Floats
    at_steps: list[Floats]  # for each axis of a pair: by its steps, and the other axis' positions


def first_order(axis: Axis, steps: Means, mass: Floats, level: Means) -> Average:
    """The ALE curve: the running sum of the mean steps, centred on the mean prediction `level`."""

    def curve(rises: Floats) -> Floats:
        totals = _accumulated(rises, axis, -2)
        return totals - _mean(totals, mass[..., None], (-2,))

    mean = curve(steps.mean) + level.mean
    if steps.error is None or level.error is None:
        return Average(mean)
    # The bins hold different rows, so their errors are independent.
    each_alone = np.eye(axis.size)[:, None, :, None] * steps.error
    return Average(mean, np.concatenate([curve(each_alone), np.broadcast_to(level.error, (1, *mean.shape))]))


def second_order(sweep: Sweep, steps: Means, weights: Weights) -> Average:
    """The second-order ALE: the accumulated second differences, less both first-order effects and the mean."""
    shape = (len(steps.mean), *sweep.shape, -1)
    source = _donors(sweep, steps.rows[..., 0] > 0)

    def surface(rises: Floats) -> Floats:
        filled = rises[..., np.arange(len(source))[:, None], source, :]
        totals = filled.reshape(*rises.shape[:-3], *shape)
        for at, axis in zip((-3, -2), sweep.axes, strict=True):
            totals = _accumulated(totals, axis, at)
        for at, other, axis, weight in zip((-3, -2), (-2, -3), sweep.axes, weights.at_steps, strict=True):
            own = _mean(totals - totals.take(starts_of(axis), at), weight.reshape(shape), (other,))
            totals = totals - _accumulated(own, axis, at)
        return (totals - _mean(totals, weights.at_positions.reshape(shape), (-3, -2))).reshape(rises.shape)

    if steps.error is None:
        return Average(surface(steps.mean))
    # A cell with one row has no variance of its own, so it gets the pooled variance of the others.
    variance = _mean(steps.error**2 * steps.rows, np.maximum(steps.rows - 1, 0), (-2,))
    error = np.where(steps.rows == 1, np.sqrt(variance), steps.error)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_TRIALS, *error.shape[:-1], 1))
    return Average(surface(steps.mean), surface(signs * error) / np.sqrt(_TRIALS))


def empty_cells(sweep: Sweep, steps: Means, weights: Weights) -> Bools:
    """For each group and position, whether its cell has no row.

    A number stands for the bin that ends at it, and the first for the first bin. A level stands for itself.
    """
    first, second = (axis.is_numeric for axis in sweep.axes)
    if first and second:
        held = steps.rows[..., 0]
    elif first or second:
        held = weights.at_steps[0 if first else 1]
    else:
        held = weights.at_positions
    cells = (np.maximum(np.arange(axis.size), axis.is_numeric and len(axis.points) > 1) for axis in sweep.axes)
    return np.asarray((held == 0).reshape(-1, *sweep.shape)[:, *np.ix_(*cells)]).reshape(len(held), -1)


def _donors(sweep: Sweep, has_rows: Bools) -> Ints:
    """For each group and cell, the nearest cell that has rows, from which an empty cell takes its step.

    Steps to missing differ in kind from those along the grid, so they borrow only from each other.
    """
    from scipy.ndimage import distance_transform_edt

    numbers = np.arange(sweep.n_cells).reshape(sweep.shape)
    source = np.tile(numbers, (len(has_rows), 1, 1))
    down, across = ((slice(1, len(axis.points)), slice(len(axis.points), None)) for axis in sweep.axes)
    for own, is_held in zip(source, has_rows.reshape(source.shape), strict=True):
        for block in ((rows, columns) for rows in down for columns in across):
            if is_held[block].any():
                nearest = distance_transform_edt(~is_held[block], return_distances=False, return_indices=True)
                own[block] = numbers[block][tuple(nearest)]
    return source.reshape(len(source), -1)


def _accumulated(rises: Floats, axis: Axis, at: int) -> Floats:
    totals, rises = np.moveaxis(np.cumsum(rises, axis=at), at, 0), np.moveaxis(rises, at, 0)
    if axis.has_missing:
        totals[-1] = totals[starts_of(axis)[-1]] + rises[-1]
    return np.moveaxis(totals, 0, at)


def _mean(values: Floats, weights: Floats, over: tuple[int, ...]) -> Floats:
    """The weighted mean over these axes, or zero where there is no weight."""
    shares = weights / np.maximum(weights.sum(axis=over, keepdims=True), 1e-300)
    return np.asarray((values * shares).sum(axis=over, keepdims=True))
