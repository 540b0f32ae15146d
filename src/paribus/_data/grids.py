"""Choosing the values that a feature is set to."""

import re
from typing import Any

import numpy as np
import pandas as pd

from paribus._data.axis import Axis
from paribus._data.column import Column, UnusableColumnError, as_numbers, as_series, objects, read_column
from paribus._data.level_order import level_order
from paribus._data.tally import Tally, quantile_positions, tally_of
from paribus._errors import InputError, warn
from paribus._text import Either, Text, listed
from paribus._types import Array, Floats, Ints, Kind, Name

MOST_LEVELS = 30
_MOST_GRADES = 1_000
_GRADE = re.compile(r"[A-Z][a-z]{0,2}\d")
_ENDS = np.array([0.01, 0.99])


def default_axis(name: Name, tally: Tally, size: int) -> Axis:
    """At most `size` points over the bulk of a numeric feature; a scale's grades; or the most frequent levels."""
    if not tally.weights.any():
        raise UnusableColumnError(
            Text(
                "Column {name!r} can't be varied, because all of its values are missing or infinite. "
                "Leave it out of {--features}{or_grid}."
            ).format(name=name, or_grid=Either(", or give its values in `grid`", ""))
        )
    if tally.has_levels:
        levels = levels_in_order(tally, _MOST_GRADES if _is_scale(tally) else MOST_LEVELS)
        return axis_at(name, tally, levels, left_out=int(np.count_nonzero(tally.weights)) - len(levels))
    most = max(size, 2) if tally.kind == "boolean" else size
    few = len(tally.values) <= most and not tally.thinned
    return axis_at(name, tally, tally.labelled(tally.values if few else _spread_points(tally, size)))


def quantile_axis(name: Name, tally: Tally, size: int) -> Axis:
    """At most `size` points from the least value to the greatest, with equal weight between neighbours."""
    if tally.has_levels or len(tally.values) <= max(size, 2):
        axis = default_axis(name, tally, max(size, 2))
        return axis_at(name, tally, levels_in_order(tally, None)) if tally.kind == "ordered" else axis
    inner = _quantile_points(tally, size, np.array([0.0, 1.0]))[1:-1]
    return axis_at(name, tally, tally.labelled(np.concatenate([tally.values[:1], inner, tally.values[-1:]])))


def own_axis(name: Name, column: Column) -> tuple[Axis, Ints]:
    """Every distinct value of a column, and each row's position among them."""
    missing = column.is_missing
    if missing.all():
        raise UnusableColumnError(
            Text("Column {name!r} can't be varied, because all of its values are missing.").format(name=name)
        )
    distinct, inverse = np.unique(column.values[~missing], return_inverse=True)
    positions = np.full(len(missing), len(distinct))
    positions[~missing] = inverse
    points = Column(column.kind, distinct, levels=column.levels, zone=column.zone).labels()
    return Axis(name, column.kind, points, bool(missing.any()), blank=column.blank), positions


def given_axis(name: Name, tally: Tally | None, values: Any) -> Axis:
    """Check the grid that the caller gave, and make an axis of it in the caller's order."""
    if isinstance(values, str | set | dict) or not hasattr(values, "__len__") or not _is_flat(values):
        raise InputError(f"The grid of {name!r} must be a list of values, such as [1, 2, 3]; got {values!r}.")
    series = as_series(values)
    if series.empty or series.isna().any():
        raise InputError(
            Text(
                "The grid of {name!r} needs at least one value, and none may be missing; got [{given}]. The effect "
                "of a missing value is reported in `missing`."
            ).format(name=name, given=listed(series))
        )
    if tally is not None and tally.kind == "date":
        return axis_at(name, tally, _given_dates(name, tally, series))
    given = read_column(series, name)
    if tally is None or not len(tally.values):
        base = tally or Tally(given.kind, given.values[:0], np.zeros(0))
        return axis_at(name, base, given.labels(), given.kind)
    if tally.has_levels:
        _check_text_for_text(name, tally, series)
        if not tally.own_order and not tally.thinned and (unseen := set(series) - set(tally.values)):
            warn(
                Text("The grid of {name!r} has levels that no row has: {unseen}. Check their spelling.").format(
                    name=name, unseen=listed(unseen)
                )
            )
        return axis_at(name, tally, objects(series))
    if given.levels is not None or given.kind == "date" or not np.isfinite(given.values).all():
        raise InputError(
            Text("Column {name!r} holds numbers, so its grid needs finite numbers; got {given}.").format(
                name=name, given=listed(series)
            )
        )
    if tally.kind == "boolean" and np.isin(given.values, [0, 1]).all():
        return axis_at(name, tally, given.values.astype(bool))
    whole = tally.kind == "integer" and given.kind == "integer"
    return axis_at(name, tally, given.values.astype(np.int64 if whole else float), "integer" if whole else "number")


def given_points(axis: Axis, values: Any) -> Array:
    """Convert the caller's values to the type of a numeric axis's points."""
    like = read_column(pd.Series(axis.points.tolist()) if axis.points.dtype == object else pd.Series(axis.points))
    return given_axis(axis.name, tally_of(like, None), values).points


def axis_at(name: Name, tally: Tally, points: Array, kind: Kind | None = None, left_out: int = 0) -> Axis:
    return Axis(name, kind or tally.kind, points, tally.missing > 0, left_out, tally.blank)


def weights_along(axis: Axis, tally: Tally) -> Floats:
    """The tallied weight that is nearest to each position of the axis."""
    if tally.has_levels:
        column = Column("levels", np.arange(len(tally.values)), levels=tally.values)
    else:
        column = Column(tally.kind, tally.values, zone=tally.zone)
    weights = np.bincount(axis.locate(column) + 1, tally.weights, axis.size + 1)[1:].astype(float)
    if axis.has_missing:
        weights[-1] += tally.missing
    return weights


def levels_in_order(tally: Tally, most: int | None) -> Array:
    """The most frequent of the levels that occur, in reading order."""
    seen = np.flatnonzero(tally.weights)
    if tally.kind != "ordered":
        seen = seen[level_order(tally.values[seen].tolist(), tally.own_order)]
    return tally.values[seen[np.sort(np.argsort(-tally.weights[seen], kind="stable")[:most])]]


def _is_scale(tally: Tally) -> bool:
    """Whether the levels are ordered, or grades such as A1 to G5. A scale's rare ends matter, so all are kept."""
    return tally.kind == "ordered" or all(isinstance(one, str) and _GRADE.fullmatch(one) for one in tally.values)


def _is_flat(values: Any) -> bool:
    return getattr(values, "ndim", 1) == 1 and not any(isinstance(value, list | np.ndarray) for value in values)


def _check_text_for_text(name: Name, tally: Tally, series: Any) -> None:
    """Refuse numbers for levels that are text, and the reverse: 2011 among "2011" would pass for an unseen level."""
    are_text = {isinstance(level, str) for level in tally.values[:100]}
    if odd := [value for value in series if isinstance(value, str) not in are_text]:
        raise InputError(
            Text("The grid of {name!r} must hold levels like {values}; got {odd}.").format(
                name=name, values=listed(tally.values, 3), odd=listed(odd)
            )
        )


def _given_dates(name: Name, tally: Tally, series: Any) -> Array:
    try:
        if series.dtype.kind in "fiub":
            raise ValueError("numbers are no dates")
        dates = pd.DatetimeIndex(pd.to_datetime(series, format="ISO8601"))
        dates = dates.tz_localize(tally.zone) if dates.tz is None and tally.zone else dates
        moments = (dates.tz_convert(None) if tally.zone else dates.tz_localize(None)).to_numpy()
    except (ValueError, TypeError) as error:
        raise InputError(
            Text("Column {name!r} holds dates, so its grid needs dates such as '2024-12-31'; got {given}.").format(
                name=name, given=listed(series)
            )
        ) from error
    return tally.labelled(moments.astype(tally.values.dtype))


def _spread_points(tally: Tally, size: int) -> Array:
    """Points from the 1st to the 99th percentile: evenly spaced, or at quantiles if the values are crowded."""
    if size == 1:
        return tally.quantiles(np.array([0.5]))
    low, high = tally.quantiles(_ENDS)
    if _is_crowded(tally):
        return _quantile_points(tally, size, _ENDS, evenness=0.2)
    if tally.kind == "number":
        return np.unique(np.linspace(float(low), float(high), size).astype(tally.values.dtype))
    tick = tick_of(tally.values)
    span = int((high - low) // tick) if tally.kind == "date" else int(high) - int(low)
    steps = sorted({(2 * span * i + size - 1) // (2 * (size - 1)) for i in range(size)})
    return np.array([low + tick * step if tally.kind == "date" else int(low) + step for step in steps], low.dtype)


def tick_of(values: Array) -> Any:
    """The coarsest unit on which all of a column's dates fall."""
    if values.dtype.kind != "M":
        return 1
    offsets = values - values[0]
    ticks = (np.timedelta64(1, unit) for unit in ("D", "h", "m", "s", "ms", "us", "ns"))
    return next(tick for tick in ticks if not (offsets % tick).any())


def _is_crowded(tally: Tally) -> bool:
    """Whether a tenth of an even grid's cells would hold more than half of the rows."""
    low, high = as_numbers(tally.quantiles(_ENDS))
    if low == high:
        return True
    cells = np.clip((as_numbers(tally.values) - low) / (high - low) * 50, 0, 49).astype(int)
    return bool(np.sort(np.bincount(cells, tally.weights))[-5:].sum() > 0.5 * tally.weights.sum())


def _quantile_points(tally: Tally, size: int, ends: Array, evenness: float = 0.0) -> Array:
    """Points at quantiles between the shares `ends`. A value that would fill many quantiles gets just one point.

    A share `evenness` of the points is spaced by distance, or one cell of a long tail would span half the axis.
    """
    heavy = tally.weights > 2 * tally.weights.sum() / size
    others = np.flatnonzero(~heavy)
    first, last = quantile_positions(tally.weights[others], ends)
    others = others[first : last + 1]
    weights, gaps = tally.weights[others], np.append(0, np.diff(as_numbers(tally.values[others])))
    masses = (1 - evenness) * weights / weights.sum() + evenness * gaps / (gaps.sum() or 1)
    spread = others[quantile_positions(masses, np.linspace(0, 1, size - heavy.sum()))]
    return tally.values[np.union1d(np.flatnonzero(heavy), spread)]
