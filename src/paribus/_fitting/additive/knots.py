"""An input as up to a few hundred knots. Its curve is a value at each, and runs straight between them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse, special

from paribus._data.axis import Axis
from paribus._data.column import as_numbers, read_column
from paribus._data.grids import axis_at, default_axis, levels_in_order
from paribus._data.tally import Tally, tally_of
from paribus._types import Array, Floats

GRID_POINTS = 50
MOST_LEVELS = 500
_IN_A_TAIL = np.geomspace(1e-4, 0.02, 9)  # shares of the rows, since rare values are what people look for
_WIDEST_CELL, _STEEPEST_CELL = 0.05, 1.3  # as a share of the range; and as a ratio, for the sake of power laws


@dataclass(frozen=True, eq=False)
class Knots:
    """The positions at which one input's curve has a value.

    They are the axis's points, then one for missing if any value is, then one for any levels that are left out.
    """

    axis: Axis
    grid: Axis  # the bulk of the rows, on which the curves of any model are drawn
    basis: Any  # sparse, (rows, positions): each row's weights on its one or two neighbouring positions
    mass: Floats  # the share of the rows' weight at each position
    is_exact: bool  # whether every value of the input is a knot
    period: float | None = None

    @property
    def name(self) -> Any:
        return self.axis.name

    @property
    def size(self) -> int:
        return len(self.mass)

    @property
    def n_points(self) -> int:
        return len(self.axis.points)

    @property
    def has_shape(self) -> bool:
        """Whether there is more to its effect than differences between a few values."""
        return self.axis.is_numeric and self.n_points > 2

    @cached_property
    def counts(self) -> Floats:
        """The rows at each position, whatever their weights."""
        return np.asarray(self.basis.sum(axis=0))

    @cached_property
    def shares(self) -> Floats:
        """Each point's share of the weight of the rows that have a value."""
        return np.asarray(self.mass[: self.n_points] / self.mass[: self.n_points].sum())

    @cached_property
    def positions(self) -> Floats:
        """The points, scaled so that the grid runs from 0 to 1."""
        low, high = (self.grid if self.axis.is_numeric else self.axis).coordinates[[0, -1]]
        return np.asarray((self.axis.coordinates - low) / ((high - low) or 1))

    @cached_property
    def ranks(self) -> Floats:
        return np.asarray(np.cumsum(self.shares) - self.shares / 2)

    def centred(self, shapes: Floats) -> Floats:
        """Columns of values at the points, as columns over all positions whose mean over the rows is zero."""
        columns = np.zeros((self.size, shapes.shape[1]))
        columns[: self.n_points] = shapes - self.shares @ shapes
        return columns

    def standard(self, shapes: Floats) -> Floats:
        columns = self.centred(shapes)
        return np.asarray(columns / np.maximum(np.sqrt(self.shares @ columns[: self.n_points] ** 2), 1e-100))

    @cached_property
    def line(self) -> Floats:
        """The plainest term: a straight line, a wave around a circle, or a column for each level."""
        if self.n_points < 2:
            return np.zeros((self.size, 0))
        if self.period is not None and self.has_shape:
            angles = 2 * np.pi * self.axis.coordinates / self.period
            return self.centred(np.column_stack([np.cos(angles), np.sin(angles)]))
        if self.axis.is_numeric or self.n_points == 2:
            return self.standard(self.positions[:, None])
        return self.centred(np.eye(self.n_points))

    @cached_property
    def robust_columns(self) -> Floats:
        """Columns that no outlying value dominates: normal scores, or a column for each of the commonest levels."""
        if self.has_shape:
            return self.standard(special.ndtri(np.clip(self.ranks, 0.005, 0.995))[:, None])
        return self.line[:, np.argsort(-self.shares, kind="stable")[:30]] if self.n_points > 2 else self.line


def knots_of(series: Any, as_levels: bool, weights: Floats | None, most: int, period: float | None = None) -> Knots:
    tally = tally_of(read_column(series, series.name), weights, as_levels)
    axis = grid = default_axis(series.name, tally, GRID_POINTS)
    is_exact = len(tally.values) <= most and not tally.thinned
    if tally.has_levels:
        levels = levels_in_order(tally, MOST_LEVELS)
        axis = axis_at(series.name, tally, levels, left_out=int(np.count_nonzero(tally.weights)) - len(levels))
    elif axis.is_numeric:
        values = tally.values if is_exact else _spread_values(tally, most)
        axis = axis_at(series.name, tally, tally.labelled(_filled(values, most // 5)))
    basis = basis_of(axis, series, period)
    mass = basis.T @ (np.ones(len(series)) if weights is None else weights)
    return Knots(axis, grid, basis, mass / mass.sum(), is_exact, period)


def basis_of(axis: Axis, series: Any, period: float | None = None) -> Any:
    """Each row's weights on the positions. A level or a gap that the axis doesn't know gets none."""
    column, size = read_column(series, series.name), axis.size + bool(axis.levels_left_out)
    if not axis.is_numeric:
        found = axis.locate(column)
        return indicators(np.where(found < 0, axis.size, found), size)
    x = as_numbers(column.values)
    x = x if column.missing is None else np.where(column.missing, np.nan, x)
    points = axis.coordinates
    if period is not None:
        x = np.where((x < points[0]) | (x > points[-1]), (x - points[0]) % period + points[0], x)
    return linear_basis(points, x, size)


def linear_basis(points: Floats, x: Floats, size: int) -> Any:
    """The weights that interpolate between the points, and hold still beyond them. NaN goes to the next position."""
    place = np.nan_to_num(np.interp(x, points, np.arange(len(points))), nan=len(points))
    place[np.isnan(x)] = len(points)
    left = place.astype(np.int64)
    return indicators(left, size, 1 - (place - left)) + indicators(left + 1, size, place - left)


def indicators(codes: Array, size: int, values: Floats | None = None) -> Any:
    """A sparse matrix with each row's value, by default 1, in the column of its code. Codes from `size` up get none."""
    values = np.ones(len(codes)) if values is None else values
    rows = np.flatnonzero((codes < size) & (values != 0))
    return sparse.csr_array((values[rows], (rows, codes[rows])), shape=(len(codes), size))


def _spread_values(tally: Tally, most: int) -> Array:
    tails = _IN_A_TAIL[:: 1 if most > 60 else 4] if most > 8 else _IN_A_TAIL[:0]
    return np.unique(tally.quantiles(np.concatenate([np.linspace(0, 1, most), tails, 1 - tails])))


def _filled(values: Array, most: int) -> Array:
    """With more knots in the widest cells, so that a curve may bend there too."""
    if values.dtype.kind not in "iuf" or len(values) < 3:
        return values
    x = values.astype(float)
    pieces = np.diff(x) / (_WIDEST_CELL * np.ptp(x))
    if x[0] > 0:
        pieces = np.maximum(pieces, np.diff(np.log(x)) / np.log(_STEEPEST_CELL))
    extra = np.ceil(pieces) - 1
    extra = (extra * min(1, most / max(extra.sum(), 1))).astype(int)
    spaced = np.geomspace if x[0] > 0 else np.linspace
    added = [spaced(x[i], x[i + 1], extra[i] + 2)[1:-1] for i in np.flatnonzero(extra > 0)]
    return np.unique(np.concatenate([values, *(one.astype(values.dtype) for one in added)]))
