"""A feature as a few hundred positions. Every term of the model is a value at each, and runs straight between."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse, special

from paribus._data.axis import Axis
from paribus._data.column import as_numbers, read_column
from paribus._data.grids import axis_at, default_axis
from paribus._data.tally import quantile_positions, tally_of
from paribus._types import Floats

GRID_POINTS = 50
_FACTORS = 4


@dataclass(frozen=True, eq=False)
class Knots:
    """Positions are the axis's points, then one for missing if there is any, then one for levels left out."""

    axis: Axis
    grid: Axis  # on which curves are drawn and judged, as those of any model are
    hats: Any  # sparse, (rows, positions): each row's weights on its one or two neighbouring positions
    mass: Floats  # the share of the rows at each position
    is_exact: bool  # whether every value of the feature is a point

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
    def shares(self) -> Floats:
        """Of the rows that have a value, at each point."""
        return np.asarray(self.mass[: self.n_points] / self.mass[: self.n_points].sum())

    @cached_property
    def positions(self) -> Floats:
        """The points, scaled so that the grid runs from 0 to 1."""
        low, high = self.grid.coordinates[[0, -1]]
        return np.asarray((self.axis.coordinates - low) / ((high - low) or 1))

    @cached_property
    def ranks(self) -> Floats:
        return np.asarray(np.cumsum(self.shares) - self.shares / 2)

    @cached_property
    def on_grid(self) -> Any:
        """Where the grid's points are among the axis's."""
        if not self.axis.is_numeric:
            return np.arange(self.n_points)
        return np.searchsorted(self.axis.coordinates, self.grid.coordinates)

    @cached_property
    def grid_mass(self) -> Floats:
        """The share of the rows nearest each of the grid's points."""
        middles = (self.grid.coordinates[1:] + self.grid.coordinates[:-1]) / 2
        nearest = np.searchsorted(middles, self.axis.coordinates)
        return np.bincount(nearest, self.shares, len(self.grid.points)).astype(float)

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
        """The plainest term: a straight line, or a column for each level."""
        if self.n_points < 2:
            return np.zeros((self.size, 0))
        if self.axis.is_numeric or self.n_points == 2:
            return self.standard(self.axis.coordinates[:, None])
        return self.centred(np.eye(self.n_points))

    @cached_property
    def factors(self) -> Floats:
        """A few columns that stand for the feature in a product with another: the line, then ever finer waves."""
        if self.has_shape:
            waves = np.cos(np.pi * self.ranks[:, None] * np.arange(1, min(_FACTORS, self.n_points - 1)))
            return np.hstack([self.line, self.standard(waves)])
        if self.n_points <= 2:
            return self.line
        return self.standard(np.eye(self.n_points)[:, np.argsort(-self.shares, kind="stable")[:_FACTORS]])

    @cached_property
    def scores(self) -> Floats:
        """Columns that no outlying value dominates: normal scores, or a column for each level."""
        return self.standard(special.ndtri(np.clip(self.ranks, 0.005, 0.995))[:, None]) if self.has_shape else self.line


def knots_of(series: Any, as_levels: bool, weights: Floats | None, most: int) -> Knots:
    column = read_column(series, series.name)
    tally = tally_of(column, weights, as_levels)
    axis = grid = default_axis(series.name, tally, min(GRID_POINTS, most))
    n_rows, is_exact = len(series), True
    if axis.is_numeric:
        is_exact = len(tally.values) <= most and not tally.thinned
        values = tally.values
        if not is_exact:
            ends = column.values if column.missing is None else column.values[~column.missing]
            inner = values[quantile_positions(tally.weights, np.linspace(0, 1, most))]
            values = np.append(inner, [ends.min(), ends.max()])
        points = np.concatenate([grid.points, tally.labelled(values)])
        axis = axis_at(series.name, tally, points[np.unique(as_numbers(points), return_index=True)[1]])
    if axis.is_numeric and len(axis.points) > 1:
        x, points = np.nan_to_num(as_numbers(column.values)), axis.coordinates
        left = np.clip(np.searchsorted(points, x, side="right") - 1, 0, len(points) - 2)
        share = np.clip((x - points[left]) / (points[left + 1] - points[left]), 0, 1)
        if column.missing is not None:
            left[column.missing], share[column.missing] = len(points), 0
    else:
        left, share = axis.locate(column), np.zeros(n_rows)
        left[left < 0] = axis.size
    size = axis.size + bool(axis.levels_left_out)
    places = np.column_stack([left, np.minimum(left + 1, size - 1)]).ravel()
    cells = np.column_stack([1 - share, share]).ravel()
    hats = sparse.csr_array((cells, places, np.arange(0, 2 * n_rows + 1, 2)), shape=(n_rows, size))
    hats.eliminate_zeros()
    mass = hats.T @ (np.ones(n_rows) if weights is None else weights)
    return Knots(axis, grid, hats, mass / mass.sum(), is_exact)
