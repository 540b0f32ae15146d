"""Where an estimated curve is drawn and judged: the bulk of the rows, and whatever beyond it the draws make clear."""

from dataclasses import replace

import numpy as np

from paribus._data.axis import Axis
from paribus._findings import rules
from paribus._fitting.additive.knots import Knots
from paribus._results.curve_draws import CurveDraws
from paribus._types import Array, Bools, Floats, Ints

_TAIL_POINTS, _SHOWN_LEVELS = 8, 30
_STRAY_SHARE = 0.01  # of the rows, at each end


def grid_of(knots: Knots, draws: CurveDraws) -> Axis:
    grid, axis = knots.grid, knots.axis
    curves = draws.additive.on(axis)[:, : knots.n_points]
    if not axis.is_numeric:
        shown = _notable_levels(knots, curves) if grid.levels_left_out else np.arange(knots.n_points)
        return replace(
            axis, points=axis.points[shown], levels_left_out=axis.levels_left_out + knots.n_points - len(shown)
        )
    if len(grid.points) < 3:
        return grid
    grid = _without_strays(knots)
    bulk = draws.additive.on(grid)[:, : len(grid.points)]
    below, above = (_tail(replace(knots, grid=grid), curves, bulk, side) for side in (-1, 1))
    return replace(grid, points=np.concatenate([below, grid.points, above]).astype(grid.points.dtype))


def gaps_of(knots: Knots) -> tuple[tuple[float, float], ...]:
    """Wide stretches without a row, between two large parts of the rows, that the grid runs through."""
    if not knots.has_shape:
        return ()
    held = np.flatnonzero(knots.counts[: knots.n_points] >= 0.5)
    x, below, grid = knots.axis.coordinates[held], np.cumsum(knots.shares[held])[:-1], knots.grid.coordinates
    is_wide = np.diff(x) > max(rules.WIDE_GAP * np.ptp(grid), 5 * np.median(np.diff(x)))
    is_crossed = np.searchsorted(grid, x[1:]) > np.searchsorted(grid, x[:-1], side="right")
    # Values thin out in a long tail, where a gap is narrow beside the values themselves.
    cells = np.flatnonzero(is_wide & is_crossed & (np.minimum(below, 1 - below) >= rules.FEWEST_BESIDE_GAP))
    return tuple((float(x[i]), float(x[i + 1])) for i in cells)


def _without_strays(knots: Knots) -> Axis:
    """The grid of an input with few values has them all. Lone rows at its ends must not decide the curve's form."""
    grid, x, below = knots.grid, knots.axis.coordinates, np.cumsum(knots.shares)
    is_inner = np.minimum(below, 1 - below + knots.shares) >= _STRAY_SHARE
    held = x[is_inner | (knots.counts[: knots.n_points] >= rules.FEWEST_IN_TAIL - 0.5)]
    kept = (grid.coordinates >= held[0]) & (grid.coordinates <= held[-1])
    has_all = knots.is_exact and np.count_nonzero(knots.shares) == len(grid.points)
    return replace(grid, points=grid.points[kept]) if has_all and kept.sum() > 2 and knots.period is None else grid


def _notable_levels(knots: Knots, curves: Floats) -> Ints:
    """The extremes, those that clearly stand out, and then the most frequent."""
    offsets = curves - curves.mean(axis=1, keepdims=True)
    clarity = (np.abs(offsets[0]) / (offsets.std(axis=0) + 1e-300)).max(axis=1)
    priority = knots.shares + clarity * (clarity > rules.CLEAR_TAIL)
    priority[[*curves[0].argmin(axis=0)[:3], *curves[0].argmax(axis=0)[:3]]] = np.inf
    return np.sort(np.argsort(-priority, kind="stable")[:_SHOWN_LEVELS])


def _tail(knots: Knots, curves: Floats, bulk: Floats, side: int) -> Array:
    """Points beyond one end of the grid, if the curve clearly moves there: in a new way, or within a short tail."""
    x, grid = side * knots.axis.coordinates[::side], side * knots.grid.coordinates[::side]
    curves, bulk, points = curves[:, ::side], bulk[:, ::side], knots.axis.points[::side]
    beyond = np.flatnonzero(x > grid[-1])
    held = beyond[np.cumsum(knots.counts[: knots.n_points][::side][::-1])[::-1][beyond] >= rules.FEWEST_IN_TAIL - 0.5]
    if not len(held):
        return points[:0]
    start = int(np.searchsorted(grid, grid[-1] - np.ptp(grid) / 4).clip(0, len(grid) - 2))
    going_on = (bulk[:, -1:] - bulk[:, start, None]) * ((x[held] - grid[-1]) / (grid[-1] - grid[start]))[:, None]
    changes = curves[:, held] - bulk[:, -1:]
    height, excess = np.ptp(bulk[0], axis=0), changes - going_on

    def is_clear(gaps: Floats, strictness: float = 1) -> Bools:
        least = np.maximum(rules.CLEAR_TAIL * gaps.std(axis=0), rules.LARGE_TAIL * height)
        return np.asarray(np.abs(gaps[0]) > strictness * least)

    is_new = is_clear(changes) & is_clear(excess) & (changes[0] * excess[0] > 0)
    is_short = x[-1] - grid[-1] < rules.SHORT_TAIL * np.ptp(grid)  # so that it costs the plot nothing
    if not (is_new | (is_short & is_clear(changes, 0.5))).any():
        return points[:0]
    last = beyond[-1] if x[beyond[-1]] - x[held[-1]] < np.ptp(grid) / 4 else held[-1]  # one wild row needs no axis
    chosen = np.unique(np.linspace(beyond[0], last, _TAIL_POINTS).round().astype(int))
    return np.asarray(points[chosen][::side])
