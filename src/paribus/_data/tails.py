"""Extends a default grid with points among the rare values beyond its ends."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from paribus._data.axis import Axis
from paribus._data.column import Column, as_numbers
from paribus._data.tally import Tally, quantile_positions
from paribus._types import Array, Bools, Floats, Ints

_FEWEST_POINTS = 4  # of a grid that has room for both tails
_STRAY_SHARE = 0.001
_WILD = 10


@dataclass(frozen=True)
class TailedAxis:
    """A default grid with points in both tails.

    Attributes:
        bulk: The default grid's own positions on `axis`.
        are_strays: For each point, whether it is an outlier: nearly alone, past a gap wider than the bulk.
        beyond: For each point in a tail, the share of the rows that are at it or farther out.
        most: The most points that a result may have.
        may_join: False for a saved grid, which stays as it is.
    """

    axis: Axis
    bulk: Ints
    are_strays: Bools
    beyond: Floats
    most: int
    may_join: bool = True

    def spread_out(self, mass: Floats) -> Floats:
        """Extend each group's shares of rows from the bulk to all of `axis`, assuming that groups have like tails."""
        parts = np.diff(self.beyond[: self.bulk[0]], prepend=0), -np.diff(self.beyond[self.bulk[-1] + 1 :], append=0)
        low, high = (np.tile(part, (len(mass), 1)) for part in parts)
        return np.hstack([low, mass[:, : len(self.bulk)], high, mass[:, len(self.bulk) :]])

    def without_strays(self) -> "TailedAxis":
        kept = ~self.are_strays
        axis, bulk = replace(self.axis, points=self.axis.points[kept]), self.bulk - self.are_strays[0]
        return TailedAxis(axis, bulk, self.are_strays[kept], self.beyond[kept], self.most)


def with_tails(axis: Axis, tally: Tally, size: int) -> TailedAxis | None:
    """Add up to `size` / 10 observed values at each end of the grid. Returns None if no value lies beyond it."""
    if not axis.is_numeric or size < _FEWEST_POINTS or len(axis.points) < 2:
        return None
    values, (start, end) = as_numbers(tally.values), axis.coordinates[[0, -1]]
    below, above = (np.flatnonzero(is_beyond & (tally.weights > 0)) for is_beyond in (values < start, values > end))
    if not len(below) and not len(above):
        return None
    shares = tally.weights / tally.weights.sum()
    low = _tail(below[::-1], (start - values[below[::-1]]) / (end - start), shares[below[::-1]], size)
    high = _tail(above, (values[above] - end) / (end - start), shares[above], size)
    first, last = (tally.labelled(tally.values[at]) for at in (low.positions[::-1], high.positions))
    return TailedAxis(
        replace(axis, points=np.concatenate([first, axis.points, last])),
        len(first) + np.arange(len(axis.points)),
        np.concatenate([low.are_strays[::-1], np.zeros(len(axis.points), bool), high.are_strays]),
        np.concatenate([low.beyond[::-1], np.ones(len(axis.points)), high.beyond]),
        size,
    )


def with_saved_tails(axis: Axis, saved: Axis, points: Array) -> TailedAxis:
    """Add a saved result's tail `points` to `axis`, which is the `saved` grid in this table's types."""
    n_low = int((replace(saved, points=points).coordinates < saved.coordinates[0]).sum())
    wide = replace(axis, points=np.concatenate([points[:n_low], axis.points, points[n_low:]]))
    nothing = np.zeros(len(wide.points))
    return TailedAxis(wide, n_low + np.arange(len(axis.points)), nothing > 0, nothing, len(axis.points), False)


def are_wild(column: Column) -> Bools:
    """Flag the rows whose value lies outside the 1st to 99th percentile by more than `_WILD` times that range."""
    known = ~column.is_missing
    if column.kind not in ("number", "integer") or not known.any():
        return np.zeros(len(known), bool)
    values = as_numbers(column.values)
    ordered = np.sort(values[known])
    low, high = float(ordered[len(ordered) // 100]), float(ordered[-1 - len(ordered) // 100])
    reach = _WILD * (high - low) or math.inf
    return np.asarray(known & ((values < low - reach) | (values > high + reach)))


class _Tail(NamedTuple):
    """The points of one tail, from the bulk outwards."""

    positions: Ints  # in the tally
    are_strays: Bools
    beyond: Floats


def _tail(positions: Ints, distances: Floats, shares: Floats, size: int) -> _Tail:
    """Choose a tail's points among its values, whose `distances` from the bulk are in widths of the bulk."""
    gaps, beyond = np.diff(distances, prepend=0), np.cumsum(shares[::-1])[::-1]
    is_sparse = beyond <= _STRAY_SHARE
    is_sparse[-1:] = True
    n_near = int(np.append(np.flatnonzero((gaps > 1) & is_sparse), len(gaps))[0])
    chosen = np.zeros(0, np.int64)
    if n_near:
        # A short tail needs few points, but two: the last rows alone may be noise.
        count = min(max(math.ceil(1.5 * size * distances[n_near - 1]), 2), max(size // 10, 1))
        steps = np.minimum(gaps[:n_near], 0.1)
        masses = shares[:n_near] / shares[:n_near].sum() + steps / steps.sum()  # half by weight, half by distance
        chosen = np.union1d(quantile_positions(masses, np.arange(1, count) / count), [n_near - 1])
        chosen = np.arange(n_near) if n_near <= count else chosen
    if n_near < len(gaps):
        chosen = np.append(chosen, len(gaps) - 1)
    return _Tail(positions[chosen], chosen >= n_near, beyond[chosen])
