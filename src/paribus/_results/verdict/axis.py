"""Maps a grid of any units, order and type to positions from 0 to 1, and back."""

import datetime
from dataclasses import dataclass

import numpy as np

from paribus._text import label
from paribus._types import Array, Floats, Ints, Kind

_DAY = datetime.timedelta(days=1)


@dataclass(frozen=True)
class UnitAxis:
    """The distinct points of a grid, in rising order. Levels keep their order and are evenly spaced."""

    grid: Array
    kind: Kind
    chosen: Ints  # where in the grid each distinct point is
    places: Ints  # which distinct point each entry of the grid is
    numbers: Floats  # the points in the feature's units; dates in days from the grid's first entry

    @classmethod
    def of(cls, grid: Array, kind: Kind) -> "UnitAxis":
        _, chosen, places = np.unique(numbers := _as_numbers(grid, kind), return_index=True, return_inverse=True)
        return cls(grid, kind, chosen, places, numbers[chosen])

    @property
    def has_distances(self) -> bool:
        return self.kind in ("number", "integer", "date") and bool(np.isfinite(self.numbers).all())

    @property
    def span(self) -> float:
        return float(self.numbers[-1] - self.numbers[0])

    @property
    def positions(self) -> Floats:
        if not self.has_distances:
            return np.linspace(0, 1, len(self.numbers))
        return np.asarray((self.numbers - self.numbers[0]) / self.span)

    def locate(self, position: float) -> float | datetime.datetime:
        """The feature's value at a position."""
        value = float(np.interp(position, self.positions, self.numbers))
        if self.kind != "date":
            return value
        origin = _as_datetime(self.grid[0])
        if origin.tzinfo is None:
            moment = origin + value * _DAY
        else:
            moment = (origin.astimezone(datetime.UTC) + value * _DAY).astimezone(origin.tzinfo)
        # A time of day would be false precision on an axis of months.
        if self.span >= 30:
            return (moment + _DAY / 2).replace(hour=0, minute=0, second=0, microsecond=0)
        return moment

    def name(self, position: float) -> str:
        """The feature's value at a position, as text."""
        if not self.has_distances:
            return label(self.grid[self.chosen[round(position * (len(self.chosen) - 1))]])
        value = self.locate(position)
        if self.kind == "integer" and isinstance(value, float):
            return f"{value:.1f}".removesuffix(".0")
        return label(value, self.span / 10)


def _as_datetime(value: object) -> datetime.datetime:
    if isinstance(value, datetime.datetime):
        return datetime.datetime.combine(value.date(), value.timetz())
    moment: datetime.datetime = np.asarray(value).astype("datetime64[us]").item()
    return moment


def _as_numbers(grid: Array, kind: Kind) -> Floats:
    if kind in ("ordered", "levels"):
        return np.arange(len(grid), dtype=np.float64)
    if kind != "date":
        return grid.astype(np.float64)
    if grid.dtype == object:
        return np.array([(moment - grid[0]) / _DAY for moment in grid])
    moments = grid.astype("datetime64[us]")
    return np.asarray((moments - moments[0]) / np.timedelta64(1, "D"))
