"""Finds levels that pin another feature, meaning that their rows keep to a narrow part of its range.

A rare level has too few rows for `voids.py` to notice, but six rows within a hundredth of another feature's range are
no accident. A missing value counts as a level, and so does each value of a number that has few.
"""

import math
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from paribus._analyses.support.bins import Binning, by_level, by_value, has_levels, read_input
from paribus._analyses.support.voids import Conflict
from paribus._data.column import Column
from paribus._data.table import Table
from paribus._types import Bools, Floats, Ints, Name

_SLOTS = 256
_FEW_VALUES = 32
_TESTED_ROWS = 64  # of each level
_CHANCE = 1e-2  # the chance of a false alarm for a level that is independent of all features
_LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(_TESTED_ROWS + 1)])


class Pins:
    """Finds the conflicts of single levels in the large sample `wide`, and applies them to the rows of `sample`."""

    def __init__(
        self, wide: Table, sample: Table, inputs: Sequence[Name], varied: Sequence[Name], categorical: Collection[Name]
    ) -> None:
        self._sample, self._categorical = sample, categorical
        self._inputs, self._varied = inputs, varied
        self._columns = {name: read_input(wide, name) for name in dict.fromkeys([*inputs, *varied])}
        self._bins: dict[Name, Binning] = {}
        self._codes: dict[Name, Ints] = {}

    def bins(self, name: Name) -> Binning:
        if name not in self._bins:
            column = self._columns[name]
            is_level = has_levels(column, name, self._categorical)
            self._bins[name] = by_level(column, None, _SLOTS) if is_level else by_value(column, _SLOTS)
        return self._bins[name]

    def codes(self, name: Name) -> Ints:
        """The bins of the sample's rows."""
        if name not in self._codes:
            self._codes[name] = self.bins(name).of_column(read_input(self._sample, name))
        return self._codes[name]

    def conflicts(self, name: Name) -> list[Conflict]:
        return [Conflict((other,), void, self.codes(other)) for other, void in self._voids.get(name, {}).items()]

    @cached_property
    def _voids(self) -> dict[Name, dict[Name, Bools]]:
        voids: dict[Name, dict[Name, Bools]] = {}
        for name in self._columns:
            others = [other for other in (self._columns if name in self._varied else self._varied) if other != name]
            if not others or (rows := self._rows_by_level(name)) is None:
                continue
            for other, void in self._pinned_by(name, rows, others).items():
                for first, second, cells in ((name, other, void), (other, name, void.T)):
                    own = voids.setdefault(first, {})
                    own[second] = own.get(second, False) | cells
        return voids

    def _rows_by_level(self, name: Name) -> Ints | None:
        """Some rows of each level, one level after another."""
        column = self._columns[name]
        if has_levels(column, name, self._categorical) or _has_few_values(column):
            rows = np.flatnonzero(self.bins(name).codes != _SLOTS - 2)
        elif column.missing is not None:
            rows = np.flatnonzero(column.missing)
        else:
            return None
        rows = np.random.default_rng(0).permutation(rows)  # a sorted table's first rows are all alike
        levels = self.bins(name).codes[rows].astype(np.uint8)
        rows, levels = rows[order := np.argsort(levels, kind="stable")], levels[order]
        counts = np.bincount(levels)
        return np.compress(np.arange(len(rows)) - np.repeat(counts.cumsum() - counts, counts) < _TESTED_ROWS, rows)

    def _pinned_by(self, name: Name, rows: Ints, others: Sequence[Name]) -> dict[Name, Bools]:
        own, partners = self.bins(name), [self.bins(other) for other in others]
        levels, counts = np.unique(own.codes[rows], return_counts=True)
        evidence, covered = _evidence(partners, rows, counts)
        is_sure = evidence > np.log(len(self._inputs) / _CHANCE)
        # If most levels pin a feature, those with only a row or two are assumed to do so too.
        telling = np.minimum(evidence[:, counts > 1], 8)
        is_rule = telling.sum(axis=1) > np.maximum(24, 3 * telling.shape[1])
        found = {}
        for i in np.flatnonzero(is_sure.any(axis=1) | is_rule).tolist():
            seen = np.bincount(own.codes * _SLOTS + partners[i].codes, minlength=_SLOTS**2).reshape(_SLOTS, -1)[levels]
            usual = float(np.median(covered[i, counts > 1])) if is_rule[i] else None
            void = np.zeros((_SLOTS, _SLOTS), bool)
            void[levels] = _beyond_reach(seen, partners[i], is_sure[i], covered[i], usual)
            if void.any():
                found[others[i]] = void
        return found


def _has_few_values(column: Column) -> bool:
    values = column.values if column.missing is None else column.values[~column.missing]
    return all(len(np.unique(some)) <= _FEW_VALUES for some in (values[: 4 * _FEW_VALUES], values))


def _evidence(partners: Sequence[Binning], rows: Ints, counts: Ints) -> tuple[Floats, Floats]:
    """For each partner and level, −log P(so many rows lie this close together), and the share that they cover.

    Lay the partner's bins around a circle, each as long as its share of all rows. If a level's n rows leave k gaps and
    cover a share c of the circle, P is taken as C(n − 1, k − 1) c^(n − k).
    """
    firsts, level_of = counts.cumsum() - counts, np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    keys = np.array([bins.codes[rows] for bins in partners], np.int32) + level_of * _SLOTS
    places = np.sort(keys, axis=1) % _SLOTS + _SLOTS * np.arange(len(partners))[:, None]
    following = np.arange(1, len(rows) + 1)
    following[firsts + counts - 1] = firsts
    shares = np.array([bins.shares for bins in partners])
    ends = np.cumsum(shares, axis=1)
    gaps = (ends - shares).take(places[:, following]) - ends.take(places)
    gaps[:, firsts + counts - 1] += 1

    def cover(is_gap: Bools) -> tuple[Floats, Floats, Ints]:
        n_gaps = np.maximum(np.add.reduceat(is_gap, firsts, axis=1, dtype=np.int64), 1)
        covered = np.clip(1 - np.add.reduceat(gaps * is_gap, firsts, axis=1), 1e-9, 1)
        return -_log_choose(counts - 1, n_gaps - 1) - (counts - n_gaps) * np.log(covered), covered, n_gaps

    in_bins, bins_cover, _ = cover(gaps > -1e-12)  # the chance that rows keep to so few bins
    in_stretches, stretches_cover, n_gaps = cover(gaps > _widest_gap(counts)[level_of])
    in_stretches -= _log_choose(counts, n_gaps)
    by_stretch = (in_stretches > in_bins) & np.array([bins.is_ordered for bins in partners])[:, None]
    evidence = np.where(by_stretch, in_stretches, in_bins)
    return np.maximum(evidence, 0), np.where(by_stretch, stretches_cover, bins_cover)


def _beyond_reach(seen: Ints, partner: Binning, is_sure: Bools, covered: Floats, usual: float | None) -> Bools:
    """The partner's bins that each level doesn't go with. `usual` is what a level covers, if pinning is the rule."""
    counts, is_seen, shares = seen.sum(axis=1), seen > 0, partner.shares
    reach = covered if usual is None else np.where(is_sure, covered, np.maximum(covered, usual))
    # Is a bin without rows three times as likely to be out of reach as to have been missed?
    is_absent = ~is_seen & ((1 - reach)[:, None] > 3 * reach[:, None] * np.exp(-counts[:, None] * shares))
    if partner.is_ordered:
        ends = np.cumsum(shares)
        middles, has_value = ends - shares / 2, is_seen & (np.arange(_SLOTS) < _SLOTS - 2)
        below = np.maximum.accumulate(np.where(has_value, ends, -np.inf), axis=1)
        above = np.minimum.accumulate(np.where(has_value, ends - shares, np.inf)[:, ::-1], axis=1)[:, ::-1]
        margin = reach * np.where(is_sure, _widest_gap(counts), 1)
        is_absent[:, :-2] = (np.minimum(middles - below, above - middles) > margin[:, None])[:, :-2]
    else:
        # Many levels that were met just once mean that more are to come.
        is_settled = (seen == 1).sum(axis=1) <= 0.2 * counts
        is_absent &= (is_settled | (usual is not None and np.median(is_seen.sum(axis=1)[counts > 1]) == 1))[:, None]
    is_absent[:, -2] = False
    return np.asarray(is_absent & (is_sure | (usual is not None))[:, None])


def _widest_gap(counts: Ints) -> Floats:
    """About the widest gap that n uniform points leave by chance, (log n + 1) / n, as a share of their range."""
    return np.asarray((np.log(counts) + 1) / counts)


def _log_choose(total: Ints, chosen: Ints) -> Floats:
    return np.asarray(_LOG_FACTORIALS[total] - _LOG_FACTORIALS[chosen] - _LOG_FACTORIALS[total - chosen])
