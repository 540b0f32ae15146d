"""Support: finds the grid points that move rows to where the data has nothing like them.

Features are cut into bins. A conflict is a pair of bins, of a feature and of a correlated one, its partner, that don't
occur together. A row is unsupported at a point if the point's bin conflicts with one of the row's other bins.
`voids.py` finds conflicts among broad bins, and `pins.py` those of single levels.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, partial

import numpy as np

from paribus._analyses.study import Study
from paribus._analyses.support.bins import Binning, read_input
from paribus._analyses.support.pins import Pins
from paribus._analyses.support.voids import Conflict, Voids
from paribus._data.axis import Axis, Sweep
from paribus._data.block import Block
from paribus._data.column import Column, as_numbers
from paribus._data.sampling import GroupSample
from paribus._data.table import Table
from paribus._data.tally import Tally
from paribus._types import Bools, Floats, Ints, Name

_MOST_PARTNERS, _MOST_NAMED = 100, 4
_SMOOTHED_FROM = 6  # edges
_NEAR = 0.1  # of a feature's range


class Support:
    """The support of all rows, or of one group's rows among themselves.

    Attributes:
        rows: The sample on which shares are estimated.
        positions: The positions of those rows in X.
    """

    def __init__(self, study: Study, group: GroupSample | None = None, row: Table | None = None) -> None:
        """If `row` is given, it joins the sample without weight, for `of_row`."""
        typical, wide = (
            (study.typical, study.wide) if group is None else (group.rows.subsample(len(study.typical)), group.rows)
        )
        self.rows, self._shares = _distinct(typical)
        if row is not None:
            self.rows, self._shares = _with_row(self.rows, row), np.append(self._shares, 0)
        self.positions, firsts = np.unique(typical.positions, return_index=True)
        self._groups, self._group = typical.row_groups[firsts], group
        self._tally, inputs = (group or study.rows).tally, study.model_set.features[:_MOST_PARTNERS]
        varied = list(dict.fromkeys(name for entry in study.entries for name in entry))
        self._voids = Voids(self.rows, self._shares, inputs, study.options.categorical_names)
        self._pins = Pins(_distinct(wide)[0], self.rows, inputs, varied, study.options.categorical_names)

    def of(self, sweep: Sweep, mass: Floats) -> tuple[Floats, tuple[Name, ...]]:
        """The unsupported share of the rows in each cell, and the features that cause it. `mass` is by cell."""
        (first, kinds), *second = (self._supported(axis, sweep.names) for axis in sweep.axes)
        if second:
            supported = ((first * self._shares) @ second[0][0].T)[np.ix_(kinds, second[0][1])]
            supported[self._empty_cells(sweep)] = 0
        else:
            supported = (first @ self._shares)[kinds]
        for i, axis in enumerate(sweep.axes):
            held = mass.reshape(sweep.shape).swapaxes(0, i).reshape(axis.size, -1).sum(axis=1) > 0
            far = beyond_group(axis, self._group, held) if self._group else _far_from_data(axis, self._tally(axis.name))
            supported.swapaxes(0, i)[np.flatnonzero(far)] = 0
        return 1 - np.clip(np.round(supported, 12), 0, 1), self._main_partners(sweep.names)

    def of_row(self, axis: Axis) -> tuple[Floats, tuple[Name, ...]]:
        """Whether the given row is unsupported at each point of an axis, and the features that cause it."""
        supported, kinds = self._supported(axis, [axis.name])
        tally, own = self._tally(axis.name), supported[kinds, -1]
        own[np.append(_far_from_data(axis, tally), np.full(int(axis.has_missing), not tally.missing))] = 0
        return 1 - own, self._main_partners([axis.name]) if (supported[kinds, -1] < 1).any() else ()

    def of_moved(self, moved: Table, names: Sequence[Name], group: int) -> tuple[float, tuple[Name, ...]]:
        """The share of a group's rows that lose support when the named columns become `moved`'s, and the causes."""
        is_lost = self._are_unsupported(moved, names) & ~self._are_unsupported(self.rows, names)
        shares = self._shares * (self._groups == group)
        return float(shares @ is_lost / (shares.sum() or 1)), self._main_partners(names)

    def _are_unsupported(self, rows: Table, names: Sequence[Name]) -> Bools:
        found = np.zeros(len(rows), bool)
        for name in names:
            column, tally = read_input(rows, name), self._tally(name)
            known = np.flatnonzero(~column.is_missing)
            found[known] |= _far_from_data(Axis(name, column.kind, column.at(known).labels()), tally)
            if not tally.missing:
                found |= column.is_missing
            for finder in (self._voids, self._pins):
                for partners, void, codes in finder.conflicts(name):
                    if len(partners) == 1 and partners[0] in names:
                        codes = finder.bins(partners[0]).of_column(read_input(rows, partners[0]))
                    elif set(partners) & set(names):
                        continue
                    found |= void[finder.bins(name).of_column(column), codes]
        return found

    def _supported(self, axis: Axis, names: Sequence[Name]) -> tuple[Floats, Ints]:
        """Group the axis's positions by bin. Returns each kind's support for each row, and each position's kind."""
        voids, pins = (_with_others(finder.conflicts(axis.name), names) for finder in (self._voids, self._pins))
        if not voids and not pins:
            return np.ones((1, len(self._shares))), np.zeros(axis.size, np.int64)
        bins = self._voids.bins(axis.name)
        broad = bins.of_axis(axis)
        fine = self._pins.bins(axis.name).of_axis(axis) if pins else np.zeros_like(broad)
        _, first, kinds = np.unique(fine * bins.size + broad, return_index=True, return_inverse=True)
        supported = _smoothed(self._go_with(np.arange(bins.size), voids), bins)[broad[first]]
        return supported * self._go_with(fine[first], pins), kinds

    def _go_with(self, bins: Ints, conflicts: Sequence[Conflict]) -> Bools:
        """Whether each of these bins is free of conflict with each row, in shape (bins, rows)."""
        is_void = np.zeros((len(self._shares), len(bins)), bool)
        for one in conflicts:
            is_void |= np.ascontiguousarray(one.void[bins].T).take(one.codes, axis=0)
        return ~is_void.T

    def _empty_cells(self, sweep: Sweep) -> Bools:
        """The cells where a pair's own values don't occur together. Independent features have none."""
        is_empty, (first, second) = np.zeros(sweep.shape, bool), sweep.axes
        for finder in (self._voids, self._pins):
            for one in finder.conflicts(first.name):
                if one.partners == (second.name,):
                    is_empty |= one.void[np.ix_(*(finder.bins(axis.name).of_axis(axis) for axis in sweep.axes))]
        if not is_empty.any() and not self._voids.are_dependent(*sweep.names):
            return is_empty
        reach = max(_NEAR, 2.2 / np.sqrt(self._voids.n_rows))
        columns, is_map = [read_input(self.rows, name) for name in sweep.names], first.is_numeric and second.is_numeric
        sides = list(zip(sweep.axes, columns, strict=True))
        distances = [_distances(axis, column, self._tally(axis.name)) for axis, column in sides]
        if is_map:
            down, across = len(first.points), len(second.points)
            is_empty[:down, :across] |= ~_share_a_row(distances[0][:down] <= reach, distances[1][:across] <= reach)
        # No cell is empty that has a row in it or, on a map, just beside it.
        offsets = (np.abs(axis.locate(column) - np.arange(axis.size)[:, None]) for axis, column in sides)
        held = (
            (far <= reach) & (offset == 0) | (far <= reach / 2) & (offset == 1) & is_map
            for far, offset in zip(distances, offsets, strict=True)
        )
        return is_empty & ~_share_a_row(*held)

    def _main_partners(self, names: Sequence[Name]) -> tuple[Name, ...]:
        blame = []
        for name in names:
            for one in _with_others(self._voids.conflicts(name), names):
                blame.append((self._chance_of(one, self._voids.bins(name).codes), one.partners))
            for one in _with_others(self._pins.conflicts(name), names):
                blame.append((self._chance_of(one, self._pins.codes(name)), one.partners))
        blame.sort(key=lambda item: -item[0])
        named = (name for share, partners in blame if share >= 0.3 * blame[0][0] for name in partners)
        return tuple(dict.fromkeys(named))[:_MOST_NAMED]

    def _chance_of(self, conflict: Conflict, own: Ints) -> float:
        """The chance that one random row's value conflicts with another random row's value of the partner."""
        down, across = (np.bincount(codes, self._shares, len(conflict.void)) for codes in (own, conflict.codes))
        return float(down[down > 0] @ conflict.void[down > 0] @ across)


class Supports:
    """The support of each group. When the `by` column itself is varied, rows leave their group, so all are pooled."""

    def __init__(self, study: Study) -> None:
        self._study, self._within = study, cache(partial(Support, study))

    def for_changing(self, names: Sequence[Name]) -> list[Support]:
        """The `Support` of each group, for a change to these columns."""
        study = self._study
        is_pooled = not study.by_group or study.rows.by in names
        return [self._within(None if is_pooled else study.by_group[i]) for i in range(len(study.rows.groups))]

    def of(self, sweep: Sweep, mass: Floats) -> tuple[Floats, tuple[Name, ...]]:
        """Unsupported shares of shape (groups, cells), as `mass` is; and the features that cause them."""
        found = [one.of(sweep, own) for one, own in zip(self.for_changing(sweep.names), mass, strict=True)]
        return np.stack([shares.ravel() for shares, _ in found]), most_blamed(partners for _, partners in found)


def most_blamed(partners: Iterable[Sequence[Name]]) -> tuple[Name, ...]:
    """The features that most groups name."""
    return tuple(name for name, _ in Counter(name for own in partners for name in own).most_common(_MOST_NAMED))


def beyond_group(axis: Axis, group: GroupSample, held: Bools) -> Bools:
    """The positions that none of a group's rows is near. `held` says which are nearest to some row, sampled or not."""
    tally, sampled = group.tally(axis.name), axis.locate(read_input(group.rows.table, axis.name))
    is_far = np.append(_far_from_data(axis, tally), np.full(int(axis.has_missing), not tally.missing))
    return np.asarray(is_far & ~(held & ~np.isin(np.arange(axis.size), sampled)))


def _distinct(sample: Block) -> tuple[Table, Floats]:
    """A sample's distinct rows and their shares. A row drawn twice is no more evidence than one drawn once."""
    firsts = np.flatnonzero(np.diff(sample.positions, prepend=-1))
    weights = np.add.reduceat(sample.row_weights, firsts)
    return sample.table if len(firsts) == len(sample) else sample.table.take(firsts), weights / weights.sum()


def _with_row(rows: Table, row: Table) -> Table:
    for name in rows.names:
        column = read_input(rows, name)
        if column.kind in ("integer", "boolean") and read_input(row, name).kind == "number":  # Arrow won't mix them
            rows = rows.with_column(name, np.where(column.is_missing, np.nan, column.values.astype(float)))
    return rows.append([row])


def _with_others(conflicts: Sequence[Conflict], names: Sequence[Name]) -> list[Conflict]:
    return [one for one in conflicts if not set(one.partners) & set(names)]


def _smoothed(goes_with: Bools, bins: Binning) -> Floats:
    """Smooth each bin with its neighbours, by weights 1/4, 1/2, 1/4, so that chance doesn't make the fading flicker."""
    supported = goes_with.astype(float)
    if bins.edges is not None and (last := len(bins.edges)) >= _SMOOTHED_FROM:
        supported[1:last] = (supported[: last - 1] + 2 * supported[1:last] + supported[2 : last + 1]) / 4
    return supported


def _range_of(tally: Tally) -> float:
    return float(np.ptp(as_numbers(tally.quantiles(np.array([0.01, 0.99]))))) if len(tally.values) else 0.0


def _distances(axis: Axis, column: Column, tally: Tally) -> Floats:
    """From each position to each row, as a share of the feature's range. Between levels, they are 0 or infinite."""
    distances = np.where(axis.locate(column) == np.arange(axis.size)[:, None], 0, np.inf)
    if axis.is_numeric and (span := _range_of(tally)):
        values = np.where(column.is_missing, np.inf, as_numbers(column.values))
        distances[: len(axis.points)] = np.abs(axis.coordinates[:, None] - values) / span
    return distances


def _share_a_row(first: Bools, second: Bools) -> Bools:
    return np.asarray(first.astype(np.float32) @ second.astype(np.float32).T > 0)


def _far_from_data(axis: Axis, tally: Tally) -> Bools:
    """Points that no row is near: unseen levels, values beyond the data, and those in a wide gap inside it."""
    if not len(tally.values):
        return np.ones(len(axis.points), bool)
    if tally.has_levels:
        seen = set(tally.values[tally.weights > 0])
        return np.array([point not in seen and not tally.thinned for point in axis.points], bool)
    values, points = as_numbers(tally.values), as_numbers(axis.points)
    above = np.searchsorted(values, points)
    distance = np.minimum(*(np.abs(values[np.clip(i, 0, len(values) - 1)] - points) for i in (above - 1, above)))
    share_below = np.append(0, np.cumsum(tally.weights))[above] / tally.weights.sum()
    is_thin_tail = (above > 0) & (above < len(values)) & (np.minimum(share_below, 1 - share_below) < 0.05)
    return np.asarray((distance > _NEAR * _range_of(tally)) & ~is_thin_tail)
