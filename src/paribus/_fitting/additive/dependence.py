"""What rows share for reasons that nobody measured: their groups' levels and slopes, and their time.

Each is a term like any other. The largest has so many columns that it is a `Field`, whose precision is banded.
"""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from paribus._fitting.additive.knots import Knots, indicators, linear_basis
from paribus._fitting.additive.terms import SHRUNK, Block, Scales, Term
from paribus._types import Floats, Ints

_SCALE_BOUNDS = np.log([0.01, 2.5])
_MOST_SLOPES, _MOST_FIELD_COLUMNS, _MOST_BLOCK_COLUMNS = 12, 20_000, 300
_LEFT_FOR_NOISE = 30  # rows
_MOST_STATES, _MOST_WAVES = 1_000, 128
_TREND = Scales.even(*np.geomspace(0.004, 1, 9)).seldom(0.5)
_YEAR = 365.2425  # days
_FEWEST_REPLICATED, _ALIKE_BY_CHANCE = 10, 0.002


class Field:
    """Effects u ~ N(0, K⁻¹), where K is banded and has parameters whose logs are uniform within `bounds`."""

    basis: Any  # sparse, (rows, effects)
    bandwidth: int
    bounds: Floats  # (parameters, 2)

    def precision(self, parameters: Floats) -> tuple[Floats, float]:
        """The lower bands of K, and the log of its determinant."""
        raise NotImplementedError


class GroupField(Field):
    """Each group's own level, and its own slope along each of some inputs. An input's slopes share one scale."""

    def __init__(self, codes: Ints, slopes: Sequence[Floats]) -> None:
        columns = np.hstack([np.ones((len(codes), 1)), *slopes])
        self.bandwidth = width = columns.shape[1]
        n_groups = int(codes.max()) + 1
        self.basis = sum(indicators(codes * width + k, n_groups * width, columns[:, k]) for k in range(width))
        self.bounds = np.tile(_SCALE_BOUNDS, (1 + len(slopes), 1))
        self._owners = np.tile(np.repeat(np.arange(1 + len(slopes)), [1, *(one.shape[1] for one in slopes)]), n_groups)

    def precision(self, parameters: Floats) -> tuple[Floats, float]:
        logs = -2 * parameters[self._owners]
        return np.exp(logs)[None], float(logs.sum())


class DriftField(Field):
    """A first-order autoregression: effects a time d apart have the correlation exp(−d / reach)."""

    bandwidth = 2

    def __init__(self, time: Floats, n_states: int) -> None:
        moments = np.unique(time)
        moments = moments[np.unique(np.linspace(0, len(moments) - 1, n_states).round().astype(int))]
        self.basis, self._gaps = linear_basis(moments, time, len(moments)), np.diff(moments)
        self.bounds = np.array([_SCALE_BOUNDS, np.log([np.median(self._gaps) / 2, np.ptp(moments)])])

    def precision(self, parameters: Floats) -> tuple[Floats, float]:
        variance, reach = np.exp(2 * parameters[0]), np.exp(parameters[1])
        kept = np.exp(-np.maximum(self._gaps / reach, 1e-6))
        shocks = np.append(1, 1 / (1 - kept**2)) / variance
        bands = np.array([shocks + np.append(kept**2 * shocks[1:], 0), np.append(-kept * shocks[1:], 0)])
        return bands, float(np.log(shocks).sum())


class Dependence(NamedTuple):
    blocks: list[Block]
    field: Field | None
    is_field_time: bool = False
    clock: Sequence[Callable[[Floats], Any]] = ()  # for each of the last blocks, its basis at any moments


class Timing(NamedTuple):
    moments: Floats
    has_trend: bool  # not if time is an input itself, whose curve is the trend
    has_seasons: bool  # whether the moments are days, and no input stands for the time of year
    rows_a_state: int


def dependence_of(groups: Sequence[Ints], timing: Timing | None, inputs: Sequence[Knots], y: Floats) -> Dependence:
    """The terms for groups and time. `y` only decides which inputs get slopes by group, if there is no room for all."""
    factors = sorted(_with_cells(groups), key=lambda codes: -codes.max())
    n_states = 0
    if timing is not None:
        n_states = min(len(np.unique(timing.moments)), _MOST_STATES, max(len(y) // timing.rows_a_state, 2))
    field: Field | None = None
    is_field_time = timing is not None and (not factors or (n_states > _MOST_WAVES and factors[0].max() < 50))
    if timing is not None and is_field_time:
        field = DriftField(timing.moments, n_states)
    elif factors:
        codes = factors.pop(0)
        field = GroupField(codes, _slopes(codes, inputs, y, _MOST_FIELD_COLUMNS))
    blocks = []
    for codes in factors:
        size = int(codes.max()) + 1
        for columns in (np.ones((len(y), 1)), *_slopes(codes, inputs, y, _MOST_BLOCK_COLUMNS)):
            basis = sparse.hstack([indicators(codes, size, column) for column in columns.T], format="csr")
            blocks.append(Block(basis, [Term(np.eye(basis.shape[1]), SHRUNK)]))
    if timing is None:
        return Dependence(blocks, field)
    in_time = _time_terms(timing, is_field_time)
    blocks += [Block(basis_at(timing.moments), terms) for basis_at, terms in in_time]
    return Dependence(blocks, field, is_field_time, [basis_at for basis_at, _ in in_time])


def are_replicates(cells: Ints, scores: Floats, weights: Floats) -> bool:
    """Whether rows with the same inputs are more alike than chance allows: a one-way F test of their residuals."""
    n_cells, n_rows = int(cells.max()) + 1, len(cells)
    if n_cells < _FEWEST_REPLICATED or n_rows - n_cells < max(_FEWEST_REPLICATED, n_rows / 20):
        return False
    between = float((np.bincount(cells, scores) ** 2 / np.bincount(cells, weights)).sum())
    within = max(float((scores**2 / weights).sum()) - between, 1e-12 * between + 1e-300)
    ratio = between / n_cells / (within / (n_rows - n_cells))
    # A few large residuals that happen to share a cell would pass that, so their products must also add up.
    sums, squares, fourths = (np.bincount(cells, (scores / np.sqrt(weights)) ** power) for power in (1, 2, 4))
    is_general = (sums**2 - squares).sum() > 2 * np.sqrt(max(2 * (squares**2 - fourths).sum(), 0))
    return bool(is_general and special.fdtrc(n_cells, n_rows - n_cells, ratio) < _ALIKE_BY_CHANCE)


def _with_cells(groups: Sequence[Ints]) -> list[Ints]:
    """The groupings, and the cells of two crossed ones if rows share them: plots are often numbered in each block."""
    factors = [np.unique(codes, return_inverse=True)[1] for codes in groups]
    for first, second in itertools.combinations(factors.copy(), 2):
        cells = np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
        if max(first.max(), second.max()) < cells.max() < (len(cells) / 1.9 if len(groups) == 2 else 0):
            factors.append(cells)
    return [codes for codes in factors if codes.max() > 0]


def _slopes(codes: Ints, inputs: Sequence[Knots], y: Floats, most_columns: int) -> list[Floats]:
    """The inputs that vary within groups, as columns. Those whose slopes seem to differ most come first."""
    members, sizes = indicators(codes, int(codes.max()) + 1), np.bincount(codes)

    def within(columns: Floats) -> Floats:
        return np.asarray(columns - members @ (members.T @ columns / sizes[:, None]))

    ranked, own = [], within(y[:, None])
    for knots in inputs:
        if 0 < knots.line.shape[1] <= _MOST_SLOPES // 2:
            columns = knots.basis @ knots.line
            if ((moves := within(columns)) ** 2).sum() > 0.02 * (columns**2).sum():
                ranked.append((((members.T @ (moves * own)) ** 2).sum() / (moves**2).sum(), columns))
    # Some rows must be left over, or slopes and noise can't be told apart.
    most_columns = min(most_columns, len(codes) - min(len(codes) // 2, _LEFT_FOR_NOISE))
    slopes, room = [], min(_MOST_SLOPES, most_columns // len(sizes) - 1)
    for _, columns in sorted(ranked, key=lambda one: -one[0]):
        if columns.shape[1] <= room:
            slopes.append(columns)
            room -= columns.shape[1]
    return slopes


def _time_terms(timing: Timing, has_drift: bool) -> list[tuple[Callable[[Floats], Any], list[Term]]]:
    """The trend is cosines, with a scale for each octave, so that it follows seasons of any period too."""
    time = timing.moments
    blocks: list[tuple[Callable[[Floats], Any], list[Term]]] = []
    if timing.has_trend:
        moments = np.unique(time)
        count = min(len(moments) // 2 if has_drift else len(moments) - 1, _MOST_WAVES)
        points = moments if len(moments) <= 2 * _MOST_WAVES else np.linspace(moments[0], moments[-1], 2 * _MOST_WAVES)
        waves = np.cos(np.pi * np.linspace(0, 1, len(points))[:, None] * np.arange(1, count + 1))
        octaves = np.split(waves, [end for end in (4, 8, 16, 32, 64) if end < count], axis=1)
        blocks.append((partial(linear_basis, points, size=len(points)), [Term(one, _TREND) for one in octaves]))
    if timing.has_seasons and np.ptp(time) > 1.5 * _YEAR:
        angles = 2 * np.pi * np.linspace(0, 1, 49)[:, None] * np.arange(1, 7)
        waves = np.hstack([np.cos(angles), np.sin(angles)]) / np.tile(np.arange(1, 7), 2) ** 1.5
        blocks.append((_in_the_year, [Term(waves, _TREND)]))
    return blocks


def _in_the_year(days: Floats) -> Any:
    return linear_basis(np.linspace(0, _YEAR, 49), days % _YEAR, 49)
