"""Finds voids: pairs of two features' bins that hold almost no rows, where independence would put many.

A feature's linear regression on all the others counts as one more feature, which catches a total that follows from its
parts.
"""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from paribus._analyses.support.bins import Binning, by_level, by_weight, has_levels, read_input
from paribus._data.column import Column
from paribus._data.table import Table
from paribus._types import Bools, Floats, Ints, Name

_SLOTS = 32  # bins a feature: 30 levels, the rarer ones together, and missing
_VOID_RATIO = 0.1
_LEAST_EXPECTED = 6.0  # expected rows in a void and its neighbours; fewer are often absent by chance
_DEPENDENCE = 6.0  # standard deviations of the chi-squared statistic
_CORRELATION = 3.5  # standard deviations of the rank correlation


class Conflict(NamedTuple):
    """Which bins of a feature don't go with which bins of another."""

    partners: tuple[Name, ...]
    void: Bools  # (the feature's bins, the partner's bins)
    codes: Ints  # the partner's bin, for each row of the sample


class Voids:
    def __init__(self, rows: Table, shares: Floats, inputs: Sequence[Name], categorical: Collection[Name]) -> None:
        self._rows, self._shares, self._inputs, self._categorical = rows, shares, inputs, categorical
        self.n_rows = float(1 / (shares**2).sum())  # Kish's effective sample size
        self._n_bins = int(np.clip(np.sqrt(self.n_rows / 4), 2, 12))
        self._bins: dict[Name, Binning] = {}
        self._ranks: dict[Name, Floats] = {}
        self._conflicts: dict[Name, list[Conflict]] = {}

    def bins(self, name: Name) -> Binning:
        if name not in self._bins:
            column = read_input(self._rows, name)
            if has_levels(column, name, self._categorical):
                self._bins[name] = by_level(column, self._shares, _SLOTS)
            else:
                self._bins[name], self._ranks[name] = by_weight(column, self._shares, self._n_bins, _SLOTS)
        return self._bins[name]

    def conflicts(self, name: Name) -> list[Conflict]:
        if name not in self._conflicts:
            others: list[tuple[tuple[Name, ...], Binning]]
            others = [((other,), self.bins(other)) for other in self._inputs if other != name]
            others += self._regressions.get(name, [])
            seen, expected, are_dependent = self._compare(self.bins(name), [bins for _, bins in others])
            self._conflicts[name] = [
                Conflict(others[i][0], void, others[i][1].codes)
                for i in np.flatnonzero(are_dependent)
                if (void := _voids(seen[i], expected[i], self.bins(name), others[i][1])).any()
            ]
        return self._conflicts[name]

    def are_dependent(self, first: Name, second: Name) -> bool:
        if self._compare(self.bins(first), [self.bins(second)])[2][0]:
            return True
        if first not in self._ranks or second not in self._ranks:
            return False
        scores = self._scores([first, second])
        return bool(abs(self._shares @ scores.prod(axis=1)) * np.sqrt(self.n_rows) > _CORRELATION)

    def _compare(self, own: Binning, others: Sequence[Binning]) -> tuple[Floats, Floats, Bools]:
        """For each other feature: observed and expected counts by pair of bins, and whether they differ by χ²."""
        lines = own.codes * _SLOTS
        seen: Floats = np.array([np.bincount(lines + other.codes, self._shares, _SLOTS**2) for other in others])
        seen = seen.reshape(-1, _SLOTS, _SLOTS) * self.n_rows
        down, across = seen.sum(axis=2, keepdims=True), seen.sum(axis=1, keepdims=True)
        expected = down * across / self.n_rows
        chi_squared = ((seen - expected) ** 2 / np.maximum(expected, 1)).sum(axis=(1, 2))
        freedom = np.maximum(((down > 0).sum(axis=(1, 2)) - 1) * ((across > 0).sum(axis=(1, 2)) - 1), 1)
        return seen, expected, chi_squared - freedom > _DEPENDENCE * np.sqrt(2 * freedom)

    def _scores(self, names: Sequence[Name]) -> Floats:
        """Ranks with mean 0 and variance 1, of shape (rows, names)."""
        scores = np.column_stack([self._ranks[name] for name in names])
        scores -= self._shares @ scores
        scores /= np.sqrt(self._shares @ scores**2) + 1e-12
        return scores

    @cached_property
    def _regressions(self) -> dict[Name, list[tuple[tuple[Name, ...], Binning]]]:
        """For features that several others explain much better than any one does: those others, and the fit."""
        names = [name for name in self._inputs if self.bins(name).edges is not None and np.ptp(self._ranks[name]) > 0]
        if not 2 < len(names) < self.n_rows / 4:
            return {}
        scores = self._scores(names)
        correlation = np.einsum("ri,rj->ij", scores * self._shares[:, None], scores)
        precision = np.linalg.inv(correlation + 1e-3 * np.eye(len(names)))
        explained = 1 - self.n_rows / (self.n_rows - len(names)) / np.diag(precision)
        best_single = ((correlation - np.eye(len(names))) ** 2).max(axis=0)
        regressions = {}
        for j in np.flatnonzero(explained > np.maximum(0.6, best_single + 0.05)):
            slopes = -precision[j] / precision[j, j] * (np.arange(len(names)) != j)
            main = [names[k] for k in np.argsort(-np.abs(slopes)) if abs(slopes[k]) > 0.25 * np.abs(slopes).max()]
            fitted, _ = by_weight(Column("number", scores @ slopes), self._shares, self._n_bins, _SLOTS)
            regressions[names[j]] = [(tuple(main), fitted)]
        return regressions


def _voids(seen: Floats, expected: Floats, first: Binning, second: Binning) -> Bools:
    is_bare = (expected >= 2) & (seen <= _VOID_RATIO * expected)
    absent = expected * is_bare
    for axis, bins in enumerate((first, second)):
        if bins.is_ordered:
            own = absent.swapaxes(0, axis)
            beside = np.zeros_like(own[:-2])
            beside[:-1] = own[1:-2]
            beside[1:] += own[:-3]
            own[:-2] += beside
    return np.asarray(is_bare & (absent >= _LEAST_EXPECTED))
