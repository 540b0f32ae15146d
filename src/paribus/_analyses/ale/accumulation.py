"""From the mean steps in each bin to a curve, and from those in each cell to a pair's second-order effect."""

from typing import NamedTuple

import numpy as np

from paribus._analyses.ale.steps import starts_of
from paribus._analyses.averages import Average
from paribus._data.axis import Axis, Sweep
from paribus._types import Bools, Floats, Ints

_TRIALS = 64  # random sets of errors, which stand in for one set a cell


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
    """What is left of the accumulated second differences without either feature's own ALE, and without the mean."""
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
    # One row tells nothing of its cell's spread, so it is given that of the other cells.
    variance = _mean(steps.error**2 * steps.rows, np.maximum(steps.rows - 1, 0), (-2,))
    error = np.where(steps.rows == 1, np.sqrt(variance), steps.error)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_TRIALS, *error.shape[:-1], 1))
    return Average(surface(steps.mean), surface(signs * error) / np.sqrt(_TRIALS))


def empty_cells(sweep: Sweep, steps: Means, weights: Weights) -> Bools:
    """For each group and position, whether its cell has no row.

    A number stands for the bin that ends at it, and the first for the first bin. A level stands for itself.
    """
    first, second = (axis.is_numeric for axis in sweep.axes)
    held = [[weights.at_positions, weights.at_steps[1]], [weights.at_steps[0], steps.rows[..., 0]]][first][second]
    cells = (np.maximum(np.arange(axis.size), axis.is_numeric and len(axis.points) > 1) for axis in sweep.axes)
    return np.asarray((held == 0).reshape(-1, *sweep.shape)[:, *np.ix_(*cells)]).reshape(len(held), -1)


def _donors(sweep: Sweep, has_rows: Bools) -> Ints:
    """For each group and cell, the nearest cell with rows.

    Steps to missing are of another kind than those along the grid, and borrow only from each other.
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
    """Zero where there is no weight."""
    shares = weights / np.maximum(weights.sum(axis=over, keepdims=True), 1e-300)
    return np.asarray((values * shares).sum(axis=over, keepdims=True))
