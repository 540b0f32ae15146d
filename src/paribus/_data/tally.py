"""Tallies: the distinct values of a column and their weights. Grids are made from them, and parts' tallies merge."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paribus._data.column import Column, in_zone, objects
from paribus._data.level_order import merged_order
from paribus._types import Array, Bools, Floats, Kind

# Multiples of 100, so that thinning keeps every percentile where it was.
_PART_QUANTILES = 2_000
_MERGED_QUANTILES = 10_000
_MOST_LEVELS = 100_000


@dataclass(frozen=True)
class Tally:
    """Distinct values and their weights. Numbers and dates are in order, and thinned if there are many."""

    kind: Kind
    values: Array
    weights: Floats
    missing: float = 0.0  # the weight of the rows without a value
    thinned: bool = False
    has_infinity: bool = False  # which `values` leaves out
    own_order: bool = False
    zone: Any = None
    blank: Any = None

    @property
    def has_levels(self) -> bool:
        return self.kind in ("ordered", "levels")

    def labelled(self, values: Array) -> Array:
        """Some of the values, as users know them."""
        return values if self.zone is None else in_zone(values, self.zone)

    def quantiles(self, shares: Floats) -> Array:
        return self.values[quantile_positions(self.weights, shares)]

    def merge(self, other: "Tally") -> "Tally":
        first = self if len(self.values) else other  # a part with only gaps may have read as another kind
        gaps: dict[str, Any] = {
            "missing": self.missing + other.missing,
            "blank": (self if self.missing else other).blank,
        }
        gaps["has_infinity"] = self.has_infinity or other.has_infinity
        if not len(self.values) or not len(other.values):
            return replace(first, **gaps)
        values = np.concatenate([self.values, other.values])
        weights = np.concatenate([self.weights, other.weights])
        kind = self.kind if self.kind == other.kind or self.has_levels else "number"
        merged = replace(self, kind=kind, thinned=self.thinned or other.thinned, **gaps)
        if not self.has_levels:
            return _of_numbers(merged, values, weights, _MERGED_QUANTILES, most=4 * _MERGED_QUANTILES)
        totals = dict.fromkeys(merged_order(list(self.values), list(other.values)) if self.own_order else (), 0.0)
        for level, weight in zip(values, weights, strict=True):
            totals[level] = totals.get(level, 0.0) + weight
        return _of_levels(merged, objects(totals), np.array(list(totals.values())))


def tally_of(column: Column, weights: Floats | None, as_levels: bool = False) -> Tally:
    values, missing = column.values, 0.0
    if column.missing is not None:
        missing = float(column.missing.sum() if weights is None else weights[column.missing].sum())
        values = values[~column.missing]
        weights = None if weights is None else weights[~column.missing]
    kind = "levels" if as_levels else column.kind
    empty = Tally(kind, values[:0], np.zeros(0), missing, own_order=column.own_order, blank=column.blank)
    if column.levels is not None:
        totals = np.bincount(values, weights, len(column.levels)).astype(float)
        return _of_levels(empty, column.levels, totals)
    if as_levels:
        distinct, totals = _distinct(values, weights)
        labels = Column(column.kind, distinct, zone=column.zone).labels()
        levels = objects(list(labels)) if labels.dtype.kind == "M" else objects(labels)
        return _of_levels(empty, levels, totals.astype(float))
    return _of_numbers(replace(empty, zone=column.zone), values, weights, _PART_QUANTILES, 2 * _PART_QUANTILES)


def quantile_positions(weights: Array, shares: Floats) -> Array:
    """The first positions at which the running weight reaches each share.

    This is the one definition of a quantile under which weights act exactly like repeated rows.
    """
    if _are_ones(weights):
        return np.maximum(np.ceil(shares * (len(weights) * (1 - 1e-11))).astype(np.int64) - 1, 0)
    running = np.cumsum(weights)
    marks = shares * float(running[-1] * (1 - 1e-11))
    return running.searchsorted(marks if running.dtype.kind == "f" else np.ceil(marks).astype(running.dtype))


def _are_ones(weights: Array) -> bool:
    """Whether the weights are the broadcast ones that `_distinct` gives when no value repeats."""
    return weights.strides == (0,) and weights[0] == 1


def _distinct(values: Array, weights: Floats | None) -> tuple[Array, Array]:
    """The distinct values in order, and their total weights. Unweighted totals are integers, which add faster."""
    if not len(values):
        return values, np.zeros(0)
    ordered, weights = (np.sort(values), None) if weights is None else _sorted_with(values, weights)
    if (is_first := _are_first(ordered)).all():
        return ordered, np.broadcast_to(1, len(values)) if weights is None else weights
    starts = np.flatnonzero(is_first)
    return ordered[starts], np.diff(starts, append=len(values)) if weights is None else np.add.reduceat(weights, starts)


def _are_first(ordered: Array) -> Bools:
    return np.concatenate([[True], ordered[1:] != ordered[:-1]])


def _sorted_with(values: Array, weights: Floats) -> tuple[Array, Floats]:
    """Sort values with their weights. `sort` is much faster than `argsort`, so floats carry their row in low bits."""
    if values.dtype.kind != "f" or not np.isfinite(values).all():
        order = np.argsort(values)
        return values[order], weights[order]
    mask = (1 << len(values).bit_length()) - 1
    keys = values.astype(np.float64).view(np.int64)
    keys &= ~mask
    keys |= np.arange(len(values))
    keys.view(np.float64).sort()
    order = keys & mask
    ordered = values[order]
    if (ordered[1:] < ordered[:-1]).any():  # values that differ in those bits alone
        order = order[np.argsort(ordered, kind="stable")]
        ordered = values[order]
    return ordered, weights[order]


def _of_numbers(base: Tally, values: Array, weights: Floats | None, quantiles: int, most: int) -> Tally:
    values, totals = _distinct(values, weights)
    if values.dtype.kind == "f":
        finite = slice(np.searchsorted(values, -np.inf, "right"), np.searchsorted(values, np.inf))
        base = replace(base, has_infinity=base.has_infinity or len(values[finite]) < len(values))
        values, totals = values[finite], totals[finite]
    if len(values) <= most:
        return replace(base, values=values, weights=totals.astype(float))
    # Keep values evenly spaced in weight, for the quantiles, and in rank, so that one dominant value hides no others.
    shares = np.linspace(0, 1, quantiles + 1)
    kept = np.sort(np.append(quantile_positions(totals, shares), (shares[::4] * (len(values) - 1)).astype(int)))
    kept = kept[_are_first(kept)]
    thinned = np.diff(kept, prepend=-1) if _are_ones(totals) else np.add.reduceat(totals, np.append(0, kept[:-1] + 1))
    return replace(base, values=values[kept], weights=thinned.astype(float), thinned=True)


def _of_levels(base: Tally, levels: Array, totals: Floats) -> Tally:
    if len(levels) <= _MOST_LEVELS:
        return replace(base, values=levels, weights=totals)
    kept = np.sort(np.argsort(-totals, kind="stable")[:_MOST_LEVELS])
    return replace(base, values=levels[kept], weights=totals[kept], thinned=True)
