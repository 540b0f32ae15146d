"""Which grid points move rows to where the data has nothing alike.

Every feature is cut into bins of equal weight. Where two features are clearly dependent, a pair of their bins is
void if it holds under a tenth of the rows that independence would put there. A row is unsupported at a grid point
if the point's bin is void with any of the row's other bins. The best linear guess of a feature from all the others
counts as one more feature, which catches a total that follows from its parts.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paribus._data.axis import Axis, Sweep
from paribus._data.block import Block
from paribus._data.column import Column, UnusableColumnError, as_numbers
from paribus._data.grids import default_axis
from paribus._data.tally import Tally, quantile_positions, tally_of
from paribus._types import Bools, Floats, Ints, Name

_MOST_PARTNERS = 100
_SLOTS = 32  # bins a feature: 30 levels, the rarer ones together, and missing
_SMOOTHED_FROM = 6  # edges
_VOID_RATIO = 0.1
_DEPENDENCE = 6.0  # standard deviations of the chi-squared statistic


@dataclass(frozen=True)
class _Binned:
    codes: Ints
    edges: Floats | None = None
    levels: Axis | None = None
    ranks: Floats | None = None

    def of(self, axis: Axis) -> Ints:
        if self.levels is not None:
            code = {level: i for i, level in enumerate(self.levels.points)}
            bins = np.array([code.get(point, _SLOTS - 2) for point in axis.points])
        else:
            assert self.edges is not None
            bins = np.searchsorted(self.edges, as_numbers(axis.points))
        return np.append(bins, [_SLOTS - 1] * axis.has_missing).astype(np.int64)


@dataclass(frozen=True)
class _Conflict:
    partners: tuple[Name, ...]
    void: Bools  # (the feature's bins, the partner's bins)
    codes: Ints  # each row's bin of the partner


class Support:
    def __init__(
        self, sample: Block, inputs: Sequence[Name], categorical: Collection[Name], tally: Callable[[Name], Tally]
    ) -> None:
        # A row that was drawn twice is no more evidence of a pattern than one drawn once.
        _, first, copy_of = np.unique(sample.positions, return_index=True, return_inverse=True)
        weights = np.bincount(copy_of, sample.row_weights)
        self._table = sample.table if len(first) == len(sample) else sample.table.take(first)
        self._shares = weights / weights.sum()
        self._n_rows = 1 / (self._shares**2).sum()  # of equal weight, with as much information
        self._n_bins = int(np.clip(np.sqrt(self._n_rows / 4), 2, 12))
        self._categorical, self._tally = categorical, tally
        self._binned: dict[Name, _Binned] = {}
        self._conflicts: dict[Name, list[_Conflict]] = {}
        self._partners = inputs[:_MOST_PARTNERS]

    def of(self, sweep: Sweep) -> tuple[Floats, tuple[Name, ...]]:
        """The unsupported share of the rows in each cell, and the features that cause it."""
        bins = [self._bins(axis.name).of(axis) for axis in sweep.axes]
        conflicts = [
            [one for one in self._conflicts_of(name) if not set(one.partners) & set(sweep.names)]
            for name in sweep.names
        ]
        shares = np.zeros(sweep.shape)
        if any(conflicts):
            first, *second = (self._supported(*one) for one in zip(sweep.names, conflicts, strict=True))
            by_bin = (first * self._shares) @ second[0].T if second else first @ self._shares
            shares = np.clip(np.round(1 - by_bin, 12), 0, 1)[np.ix_(*bins)]
        for i, axis in enumerate(sweep.axes):
            shares.swapaxes(0, i)[np.flatnonzero(_far_from_data(axis, self._tally(axis.name)))] = 1
        for one in self._conflicts_of(sweep.names[0]):
            if one.partners == sweep.names[1:]:
                shares[one.void[np.ix_(*bins)]] = 1
        return shares, self._culprits(sweep.names, conflicts)

    def _supported(self, name: Name, conflicts: Sequence[_Conflict]) -> Floats:
        """1 where a bin of the feature goes with a row's other values."""
        supported = np.ones((_SLOTS, len(self._shares)))
        for one in conflicts:
            supported *= ~one.void[:, one.codes]
        edges = self._bins(name).edges
        if edges is not None and (last := len(edges)) >= _SMOOTHED_FROM:  # or chance makes the fading flicker
            supported[1:last] = (supported[: last - 1] + 2 * supported[1:last] + supported[2 : last + 1]) / 4
        return supported

    def _culprits(self, names: Sequence[Name], conflicts: Sequence[Sequence[_Conflict]]) -> tuple[Name, ...]:
        blame = [
            (self._margin(self._bins(name).codes) @ one.void @ self._margin(one.codes), one.partners)
            for name, found in zip(names, conflicts, strict=True)
            for one in found
        ]
        blame.sort(key=lambda item: -item[0])
        named = (name for share, partners in blame if share >= 0.3 * blame[0][0] for name in partners)
        return tuple(dict.fromkeys(named))[:4]

    def _margin(self, codes: Ints) -> Floats:
        return np.bincount(codes, self._shares, _SLOTS).astype(float)

    def _conflicts_of(self, name: Name) -> list[_Conflict]:
        if name not in self._conflicts:
            others: list[tuple[tuple[Name, ...], Ints]] = [
                ((other,), self._bins(other).codes) for other in self._partners if other != name
            ]
            others += self._guesses.get(name, [])
            voids: Iterable[Bools] = (
                self._voids(self._bins(name).codes, [codes for _, codes in others]) if others else []
            )
            found = [
                _Conflict(who, void, codes) for (who, codes), void in zip(others, voids, strict=True) if void.any()
            ]
            self._conflicts[name] = found
        return self._conflicts[name]

    def _voids(self, own: Ints, others: Sequence[Ints]) -> Bools:
        seen = np.array([np.bincount(own * _SLOTS + codes, self._shares, _SLOTS**2) for codes in others])
        seen = seen.reshape(-1, _SLOTS, _SLOTS) * self._n_rows
        down, across = seen.sum(axis=2, keepdims=True), seen.sum(axis=1, keepdims=True)
        expected = down * across / self._n_rows
        chi_squared = ((seen - expected) ** 2 / np.maximum(expected, 1)).sum(axis=(1, 2))
        freedom = np.maximum(((down > 0).sum(axis=(1, 2)) - 1) * ((across > 0).sum(axis=(1, 2)) - 1), 1)
        is_dependent = chi_squared - freedom > _DEPENDENCE * np.sqrt(2 * freedom)
        return np.asarray(is_dependent[:, None, None] & (expected >= 2) & (seen <= _VOID_RATIO * expected))

    def _bins(self, name: Name) -> _Binned:
        if name not in self._binned:
            try:
                self._binned[name] = self._cut(self._table.column(name), name in self._categorical)
            except UnusableColumnError:
                self._binned[name] = _Binned(np.zeros(len(self._shares), np.int64), levels=_NO_LEVELS)
        return self._binned[name]

    def _cut(self, column: Column, as_levels: bool = False) -> _Binned:
        missing = np.zeros(len(self._shares), bool) if column.missing is None else column.missing
        if column.levels is not None or as_levels or missing.all():
            levels = default_axis("", tally_of(column, self._shares, as_levels), 0)
            found = levels.locate(column)
            return _Binned(np.where(missing, _SLOTS - 1, np.where(found < 0, _SLOTS - 2, found)), levels=levels)
        values = as_numbers(column.values)
        order = np.flatnonzero(~missing)[np.argsort(values[~missing])]
        ordered = values[order]
        edges = np.unique(ordered[quantile_positions(self._shares[order], np.arange(1, self._n_bins) / self._n_bins)])
        codes, ranks = np.full(len(values), _SLOTS - 1), np.full(len(values), 0.5)
        codes[order] = np.searchsorted(edges, ordered)
        ranks[order] = (ordered.searchsorted(ordered) + ordered.searchsorted(ordered, "right")) / (2 * len(order))
        return _Binned(codes, edges, ranks=ranks)

    @cached_property
    def _guesses(self) -> dict[Name, list[tuple[tuple[Name, ...], Ints]]]:
        """For features that several others explain much better than any one does: those others, and the guess."""
        ranks = {name: r for name in self._partners if (r := self._bins(name).ranks) is not None and np.ptp(r) > 0}
        if not 2 < len(ranks) < self._n_rows / 4:
            return {}
        names, scores = list(ranks), np.column_stack(list(ranks.values()))
        scores -= self._shares @ scores
        scores /= np.sqrt(self._shares @ scores**2) + 1e-300
        correlation = np.einsum("ri,rj->ij", scores * self._shares[:, None], scores)
        precision = np.linalg.inv(correlation + 1e-3 * np.eye(len(names)))
        explained = 1 - self._n_rows / (self._n_rows - len(names)) / np.diag(precision)
        best_single = ((correlation - np.eye(len(names))) ** 2).max(axis=0)
        guesses = {}
        for j in np.flatnonzero(explained > np.maximum(0.6, best_single + 0.05)):
            slopes = -precision[j] / precision[j, j] * (np.arange(len(names)) != j)
            main = [names[k] for k in np.argsort(-np.abs(slopes)) if abs(slopes[k]) > 0.25 * np.abs(slopes).max()]
            guesses[names[j]] = [(tuple(main), self._cut(Column("number", scores @ slopes)).codes)]
        return guesses


_NO_LEVELS = Axis("", "levels", np.array([], object))


def _far_from_data(axis: Axis, tally: Tally) -> Bools:
    """Points that no row is near: unseen levels, values beyond the data, and those in a wide gap inside it."""
    if not len(tally.values):
        return np.ones(len(axis.points), bool)
    if tally.has_levels:
        seen = set(tally.values[tally.weights > 0])
        return np.array([point not in seen and not tally.thinned for point in axis.points])
    values, points = as_numbers(tally.values), as_numbers(axis.points)
    above = np.searchsorted(values, points)
    distance = np.minimum(*(np.abs(values[np.clip(i, 0, len(values) - 1)] - points) for i in (above - 1, above)))
    share_below = np.append(0, np.cumsum(tally.weights))[above] / tally.weights.sum()
    is_thin_tail = (above > 0) & (above < len(values)) & (np.minimum(share_below, 1 - share_below) < 0.05)
    reach = 0.1 * np.ptp(as_numbers(tally.quantiles(np.array([0.01, 0.99]))))
    return np.asarray((distance > reach) & ~is_thin_tail)
