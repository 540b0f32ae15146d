"""Sharing sweeps out among passes over the rows. In one pass each feature has one axis, and the tables are bounded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from paribus._data.axis import Axis, Sweep
from paribus._engines.trees.records import NONE, Grid
from paribus._types import Floats, Ints, Name

_MOST_CELLS = 2**20  # in one pass, over all outputs, unless one table has more
_MOST_PAIRED_FEATURES = 1024
_LISTED_CELLS = 64  # a sweep of listed cells is cut into pieces, since each needs a table of the square of this


@dataclass(frozen=True, eq=False)
class EncodedAxis:
    """The distinct encoded positions of an axis, in an order that most splits cut in two."""

    name: Name
    columns: Ints
    values: Floats  # (positions, columns)


class Piece(NamedTuple):
    """Some cells of a sweep."""

    axes: tuple[EncodedAxis, ...]
    positions: tuple[Ints, ...]  # of each cell, on each axis
    first_result: int  # among the cells of all sweeps


@dataclass
class Pass:
    """The sweeps, or pieces of them, that one descent of the trees computes together."""

    width: int  # of the matrix
    axes: dict[Name, EncodedAxis] = field(default_factory=dict)
    pairs: set[frozenset[Name]] = field(default_factory=set)
    pieces: list[Piece] = field(default_factory=list)
    n_cells: int = 1

    def take(self, piece: Piece, most_cells: int) -> bool:
        """Add the piece if it fits."""
        if any(self.axes.get(axis.name, axis) is not axis for axis in piece.axes):
            return False
        names, sizes = frozenset(axis.name for axis in piece.axes), [len(axis.values) for axis in piece.axes]
        new = [axis for axis in piece.axes if axis.name not in self.axes]
        pairs = {names} if len(names) == 2 and names not in self.pairs else set()
        n_cells = self.n_cells + sum(len(axis.values) for axis in new) + len(pairs) * sizes[0] * sizes[-1]
        is_too_wide = bool(self.pairs or pairs) and len(self.axes) + len(new) > _MOST_PAIRED_FEATURES
        if self.pieces and (n_cells > most_cells or is_too_wide):
            return False
        self.axes |= {axis.name: axis for axis in new}
        self.pairs |= pairs
        self.pieces.append(piece)
        self.n_cells = n_cells
        return True

    @cached_property
    def _number(self) -> dict[Name, int]:
        return {name: i for i, name in enumerate(self.axes)}

    @cached_property
    def grid(self) -> Grid:
        feature_of, values_at, n_sorted = np.full(self.width, NONE), *np.zeros((2, self.width), np.int64)
        values, used = [np.zeros(0)], 0
        for feature, axis in enumerate(self.axes.values()):
            size, in_order = len(axis.values), axis.values >= np.vstack([axis.values[:1], axis.values[:-1]])
            feature_of[axis.columns] = feature
            values_at[axis.columns] = used + size * np.arange(len(axis.columns))
            n_sorted[axis.columns] = np.logical_and.accumulate(in_order).sum(axis=0)
            values.append(axis.values.T.ravel())
            used += axis.values.size
        sizes = np.array([len(axis.values) for axis in self.axes.values()], np.int64)
        single_at, used = 1 + np.cumsum(sizes) - sizes, 1 + int(sizes.sum())
        pair_at = np.full((len(sizes), len(sizes)) if self.pairs else (0, 0), NONE)
        for first, second in sorted(sorted(self._number[name] for name in pair) for pair in self.pairs):
            pair_at[first, second] = pair_at[second, first] = used
            used += sizes[first] * sizes[second]
        return Grid(feature_of, values_at, n_sorted, np.concatenate(values), sizes, single_at, pair_at)

    @cached_property
    def cells(self) -> Ints:
        """The table cells that are wanted."""
        return np.concatenate([self._cells_of(piece) for piece in self.pieces])

    @cached_property
    def results(self) -> Ints:
        """For each of `cells`, its place among the cells of all sweeps."""
        return np.concatenate([piece.first_result + np.arange(len(piece.positions[0])) for piece in self.pieces])

    def _cells_of(self, piece: Piece) -> Ints:
        at = {self._number[axis.name]: own for axis, own in zip(piece.axes, piece.positions, strict=True)}
        first, second = min(at), max(at)
        if first == second:
            return np.asarray(self.grid.single_at[first] + at[first])
        return np.asarray(self.grid.pair_at[first, second] + at[first] * self.grid.size[second] + at[second])


def plan_passes(
    sweeps: Sequence[Sweep], encoded: Mapping[Axis, Floats], columns: Mapping[Name, Ints], width: int, n_outputs: int
) -> list[Pass]:
    """`encoded` has each axis' values in the matrix `columns` of its feature."""
    passes: list[Pass] = []
    latest: dict[EncodedAxis, Pass] = {}
    for piece in _pieces(sweeps, encoded, columns):
        # Offering each piece to every pass would take long where there are hundreds.
        likely = [*(latest[axis] for axis in piece.axes if axis in latest), *passes[:3], *passes[-1:], Pass(width)]
        home = next(one for one in likely if one.take(piece, _MOST_CELLS // n_outputs))
        if home is likely[-1]:
            passes.append(home)
        latest |= dict.fromkeys(piece.axes, home)
    return passes


def _pieces(sweeps: Sequence[Sweep], encoded: Mapping[Axis, Floats], columns: Mapping[Name, Ints]) -> Iterator[Piece]:
    axes: dict[tuple[Name, int, bytes], tuple[EncodedAxis, Ints]] = {}

    def distinct_axis(name: Name, values: Floats) -> tuple[EncodedAxis, Ints]:
        key = (name, len(values), values.tobytes())
        if key not in axes:
            distinct, position_of = _distinct(values)
            axes[key] = EncodedAxis(name, columns[name], distinct), position_of
        return axes[key]

    first_result = 0
    for sweep in sweeps:
        given = list(zip(sweep.axes, sweep.positions, strict=True))
        if sweep.only is None or len(given) == 1:
            found = [distinct_axis(axis.name, encoded[axis]) for axis, _ in given]
            positions = tuple(position_of[at] for (_, position_of), (_, at) in zip(found, given, strict=True))
            yield Piece(tuple(axis for axis, _ in found), positions, first_result)
        else:
            for start in range(0, sweep.n_cells, _LISTED_CELLS):
                found = [
                    distinct_axis(axis.name, encoded[axis][at[start : start + _LISTED_CELLS]]) for axis, at in given
                ]
                yield Piece(tuple(axis for axis, _ in found), tuple(at for _, at in found), first_result + start)
        first_result += sweep.n_cells


def _distinct(values: Floats) -> tuple[Floats, Ints]:
    """The distinct rows, in the order of the column with the most values; and where each row is among them."""
    if not values.shape[1]:
        return values[:1], np.zeros(len(values), np.int64)
    variety = [len(np.unique(column)) for column in values.T] if values.shape[1] > 1 else [0]
    order = np.lexsort(values.T[np.argsort(variety, kind="stable")])
    ordered, position_of = values[order], np.empty(len(values), np.int64)
    differs = (ordered[1:] != ordered[:-1]) & ~(np.isnan(ordered[1:]) & np.isnan(ordered[:-1]))
    is_first = np.concatenate([[True], differs.any(axis=1)])
    position_of[order] = np.cumsum(is_first) - 1
    return ordered[is_first], position_of
