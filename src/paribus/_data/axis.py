"""Grids: an `Axis` holds the values that one feature is set to, and a `Sweep` combines the axes of one effect."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from paribus._data.column import Column, as_numbers, objects
from paribus._text import Text, label
from paribus._types import Array, Floats, Ints, Kind, Name


@dataclass(frozen=True, eq=False)
class Axis:
    """One feature's grid.

    A position is an index into `points`. If `has_missing`, the position after the last point stands for a missing
    value.
    """

    name: Name
    kind: Kind
    points: Array
    has_missing: bool = False
    levels_left_out: int = 0
    blank: Any = None  # the column's own missing value, such as None or NaN

    def __post_init__(self) -> None:
        points = self.points.copy()  # results hand it out, and it may have been the caller's
        points.flags.writeable = False
        object.__setattr__(self, "points", points)

    @property
    def size(self) -> int:
        return len(self.points) + self.has_missing

    @property
    def is_numeric(self) -> bool:
        """Whether there are distances between the points."""
        return self.kind in ("number", "integer", "date")

    @cached_property
    def coordinates(self) -> Floats:
        """The points on a number line: levels count from 0, and dates count days from 1970."""
        return as_numbers(self.points) if self.is_numeric else np.arange(len(self.points), dtype=float)

    def only(self, positions: Ints) -> "Axis":
        """The axis with just these positions."""
        n_points = len(self.points)
        has_missing = bool((positions == n_points).any())
        return replace(self, points=self.points[positions[positions < n_points]], has_missing=has_missing)

    def describe(self, position: int, rounded: bool = False) -> Text:
        value = self.points[position] if position < len(self.points) else Text("missing")
        is_as_it_is = isinstance(value, Text) or (self.kind == "number" and not rounded)
        return Text("{name} = {value}").format(name=self.name, value=value if is_as_it_is else label(value))

    def locate(self, column: Column) -> Ints:
        """Each row's nearest position, or -1 for a level that the grid leaves out."""
        found = self._nearest(as_numbers(column.values)) if self.is_numeric else self.match(column)
        if column.missing is not None:
            found[column.missing] = len(self.points) if self.has_missing else -1
        return found

    def _nearest(self, values: Floats) -> Ints:
        steps = np.diff(self.coordinates)
        if len(steps) and steps[0] > 0 and np.ptp(steps) <= 1e-9 * steps[0]:
            # On an even grid, arithmetic is ten times faster than a search.
            scaled: Floats = values - (self.coordinates[0] - steps[0] / 2)
            scaled /= steps[0]
            np.fmin(np.fmax(scaled, 0, out=scaled), len(steps), out=scaled)
            return scaled.astype(np.int64)
        distinct, first = np.unique(self.coordinates, return_index=True)
        return first.take(np.searchsorted(distinct[:-1] / 2 + distinct[1:] / 2, values, side="right"))

    def match(self, column: Column) -> Ints:
        """Each row's position if its value equals a point of the grid, or else -1."""
        if column.levels is None:
            levels, codes = np.unique(column.values, return_inverse=True)
            levels = Column(column.kind, levels, zone=column.zone).labels()
        else:
            levels, codes = column.levels, column.values
        position = {point: i for i, point in enumerate(self.points)}
        found: Ints = np.array([*(position.get(level, -1) for level in levels), -1])[codes]
        return found


@dataclass(frozen=True, eq=False)
class Sweep:
    """The cells at which one effect is evaluated: all combinations of its axes' positions, last axis fastest.

    With `only`, just the listed combinations: one array of positions for each axis.
    """

    axes: tuple[Axis, ...]
    only: tuple[Ints, ...] | None = None

    @property
    def names(self) -> tuple[Name, ...]:
        return tuple(axis.name for axis in self.axes)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes)

    @property
    def n_cells(self) -> int:
        return math.prod(self.shape) if self.only is None else len(self.only[0])

    @property
    def positions(self) -> tuple[Ints, ...]:
        """For each axis, its position in every cell."""
        return np.unravel_index(np.arange(self.n_cells), self.shape) if self.only is None else self.only


def object_points(axis: Axis) -> Array:
    """Every position of the axis as a Python object."""
    are_moments = axis.points.dtype.kind == "M" and axis.points.dtype != "datetime64[D]"
    points = objects(pd.DatetimeIndex(axis.points) if are_moments else axis.points)
    return objects([*points, axis.blank]) if axis.has_missing else points
