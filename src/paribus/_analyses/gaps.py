"""Measures the gap between a saved effect and today's, position by position and series by series."""

from dataclasses import replace

import numpy as np

from paribus._data.axis import Axis
from paribus._errors import InputError
from paribus._results.comparison import GapData, LevelChange
from paribus._results.effect_data import EffectData, Shift
from paribus._results.verdict.tails import STEEPER
from paribus._text import Text
from paribus._types import Floats, Ints

_BINS = 10  # a numeric feature's bins in the stability index, whose usual thresholds assume deciles
_LEAST_SHARE = 1e-4  # the share given to an empty bin, since zero has no logarithm


def _spread_over(now: EffectData, saved: EffectData) -> EffectData:
    """Add to today's effect the saved axes whose columns X no longer has. It is flat along them."""
    own = {axis.name: axis for axis in now.axes}
    values, mass = now.values, now.mass
    for i, axis in enumerate(saved.axes):
        if axis.name not in own:
            shares = _marginal(saved.shares, i).mean(axis=1).reshape(-1, *[1] * (values.ndim - i))
            values, mass = np.expand_dims(values, i).repeat(axis.size, i), np.expand_dims(mass, i) * shares
    if len(own) == len(saved.axes):
        return now
    axes = tuple(own.get(axis.name, axis) for axis in saved.axes)
    return replace(now, axes=axes, values=values, mass=mass, noise=None, unsupported=None, unsupported_by_series=None)


def gap_between(saved: EffectData, now: EffectData, changes: tuple[LevelChange, ...]) -> GapData:
    """The gap, today's effect less the saved one. `now` has only the axes whose columns X still has."""
    present, now = {axis.name for axis in now.axes}, _spread_over(now, saved)
    then_series, now_series = _paired(saved, now)
    saved, now = saved.only(then_series), now.only(now_series)
    now = replace(now, axes=tuple(map(_spelled_as, saved.axes, now.axes)))
    places = [_places(old, new) for old, new in zip(saved.axes, now.axes, strict=True)]
    shared = [np.flatnonzero(own >= 0) for own in places]
    then, today = np.ix_(*shared), np.ix_(*(own[own >= 0] for own in places))
    gap = EffectData(
        saved.statistic,
        tuple(axis.only(kept) for axis, kept in zip(saved.axes, shared, strict=True)),
        now.metadata,
        now.has_series_axis,
        now.scale,
        values=now.values[today] - saved.values[then],
        mass=now.mass[today],
        by=now.by,
        shift=Shift("difference", "before", is_gap=True),
    )
    indices = [
        _stability(axis, _marginal(saved.mass, i), _marginal(now.mass, i), places[i], now.axes[i])
        for i, axis in enumerate(saved.axes)
        if axis.name in present
    ]
    return GapData(saved, now, gap, np.max(indices, axis=0) if indices else None, changes)


def with_changed_tails(gap: GapData, tolerance: float | None) -> GapData:
    """Add the tails to a gap that passes on the saved grid, if the curve has changed in them.

    A gap that merely continues its trend beyond the grid's ends doesn't count, since the tolerance is for the grid.
    """
    then, today = gap.before.tails, gap.now.tails
    if then is None or today is None or len(then.points) != len(today.points) or not gap.holds(tolerance):
        return gap
    (axis,) = gap.before.axes
    places, (low, high) = replace(axis, points=then.points).coordinates, axis.coordinates[[0, -1]]
    inner, outer = gap.gap.values[: len(axis.points)], today.values - then.values
    reach = 1 + np.maximum(low - places, places - high)[:, None] / (high - low)
    moves = outer - inner[np.where(places < low, 0, -1)]
    is_news = (np.abs(moves) > STEEPER * np.ptp(inner, axis=0) * reach) & (np.abs(outer) > (tolerance or 0))
    joins = np.isin(places < low, (places < low)[is_news.any(axis=1)])
    if not joins.any():
        return gap
    at = np.where(places < low, 0, len(axis.points))[joins]

    def joined(effect: EffectData, values: Floats) -> EffectData:
        """Insert the tail points into an effect. They get no mass, which stays with the saved points."""
        kept = np.insert(np.arange(effect.axes[0].size), at, np.maximum(at - 1, 0))
        points = np.concatenate([then.points[joins][at == 0], axis.points, then.points[joins][at > 0]])
        return replace(
            effect,
            axes=(replace(effect.axes[0], points=points),),
            values=np.insert(effect.values, at, values[joins], axis=0),
            mass=np.insert(effect.mass, at, 0, axis=0),
            noise=None if effect.noise is None else effect.noise[:, kept],
            unsupported=None,
            unsupported_by_series=None,
            tails=None,
        )

    wider = gap_between(joined(gap.before, then.values), joined(gap.now, today.values), gap.levels)
    return gap if wider.holds(tolerance) else replace(wider, stability=gap.stability)


def new_curve(now: EffectData, saved: EffectData) -> GapData:
    """The gap for a feature that the saved model didn't take: today's curve less its own mean."""
    now = now.only(_paired(saved, now)[1])
    flat = np.broadcast_to((now.values * now.shares).sum(axis=0), now.values.shape)
    now = replace(now, tails=None)
    gap = replace(now, values=now.values - flat, shift=Shift("difference", "before", is_gap=True))
    return GapData(replace(now, values=flat, noise=None), now, gap, None, ())


def _paired(saved: EffectData, now: EffectData) -> tuple[list[int], list[int]]:
    """The positions of the series that both have. A lone output may have been renamed, with `Model(output=)`."""
    outputs = [list(dict.fromkeys(meta.series.output for meta in one.metadata)) for one in (saved, now)]
    is_lone = len(outputs[0]) == len(outputs[1]) == 1
    if not is_lone and not set(outputs[0]) <= set(outputs[1]):
        raise InputError(
            Text("The saved curves are of other outputs ({then}) than the model's ({now}).").format(
                then=outputs[0], now=outputs[1]
            )
        )
    then, today = (
        {(meta.series.group, is_lone or meta.series.output): i for i, meta in enumerate(one.metadata)}
        for one in (saved, now)
    )
    if not (shared := [key for key in then if key in today]):
        raise InputError(
            Text("No row is in any of the saved groups ({groups}), so nothing can be compared.").format(
                groups=list(dict.fromkeys(group for group, _ in then))
            )
        )
    return [then[key] for key in shared], [today[key] for key in shared]


def _has_levels(axis: Axis) -> bool:
    return axis.kind in ("levels", "ordered")


def _spelled_as(saved: Axis, now: Axis) -> Axis:
    """Today's grid with the saved labels, so that both can be drawn on one axis."""
    if not _has_levels(saved):
        return replace(saved, has_missing=now.has_missing)
    known, by_text = set(saved.points), {str(point): point for point in saved.points}
    points = now.points.astype(object)
    for i, point in enumerate(points):
        points[i] = point if point in known else by_text.get(str(point), point)
    return replace(now, points=points)


def _places(saved: Axis, now: Axis) -> Ints:
    """Where each saved position is on today's grid, or -1."""
    found = list(range(len(saved.points)))
    if _has_levels(saved):
        place = {point: i for i, point in reversed(list(enumerate(now.points)))}
        found = [place.get(point, -1) for point in saved.points]
    if saved.has_missing:
        found.append(len(now.points) if now.has_missing else -1)
    return np.array(found, np.int64)


def _marginal(mass: Floats, axis: int) -> Floats:
    """The mass along one axis, of shape (positions, series)."""
    return np.asarray(mass.sum(axis=tuple(other for other in range(mass.ndim - 1) if other != axis)))


def _stability(saved: Axis, then: Floats, today: Floats, places: Ints, now: Axis) -> Floats:
    """The population stability index of each series: Σ (q − p) log(q / p), for bin shares p then and q today.

    Missing values make one bin, and the levels that the grid lacks another.
    """
    n_points, indices = len(saved.points), []
    for old, new in zip(then.T, today.T, strict=True):
        on_grid = np.array([old[:n_points], np.where(places >= 0, new[places], 0)[:n_points]])
        missing = np.array([old[-1] if saved.has_missing else 0.0, new[-1] if now.has_missing else 0.0])
        others = 1 - on_grid.sum(axis=1) - missing
        if saved.is_numeric and n_points > _BINS and on_grid[0].any():
            on_grid = on_grid[:, np.argsort(saved.coordinates, kind="stable")]
            middles = (on_grid[0].cumsum() - on_grid[0] / 2) / on_grid[0].sum()
            bins = np.minimum(_BINS * middles, _BINS - 1).astype(int)
            on_grid = np.array([np.bincount(bins, own) for own in on_grid])
        before, after = np.maximum(np.column_stack([on_grid, missing, others]), _LEAST_SHARE)
        indices.append((after - before) @ np.log(after / before))
    return np.array(indices)
