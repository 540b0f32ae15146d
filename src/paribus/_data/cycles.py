"""Detects a model's daily or weekly cycle along a date, which a coarse grid would alias into a false wave."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paribus._data.axis import Axis
from paribus._data.column import Column
from paribus._data.grids import axis_at, tick_of
from paribus._data.tally import Tally
from paribus._text import Text, join
from paribus._types import Array, Bools, Floats

# Gives a few rows' mean prediction, of shape (points, outputs), or None if the model refuses the values.
Predict = Callable[[Axis], Floats | None]

_HOUR, _DAY = np.timedelta64(1, "h"), np.timedelta64(1, "D")
_FEWEST_IN_A_CYCLE = 6  # grid points in one period that are enough to draw it
_FEWEST_CYCLES = 4
_MOST_DIFFERENCE = 0.3  # the most that two cycles differ, as a share of their own variation
_FAINT = 0.02  # a cycle this small relative to the trend is ignored, and the other way round
_NOTE = Text(
    "The model repeats itself every {period} along {name}. {outcome} To see it, give a `grid` within one {period}."
)
_HELD = Text("The curve leaves that cycle out: every point is {when}.")
_ALIASED = Text("The grid is too coarse for that cycle, so the curve's own waves mean nothing.")
_WEEKDAYS = (
    *(Text("on a Monday"), Text("on a Tuesday"), Text("on a Wednesday")),
    *(Text("on a Thursday"), Text("on a Friday")),
    *(Text("on a Saturday"), Text("on a Sunday")),
)


class CycleAxis(NamedTuple):
    """A default axis, the tally from which its tails are taken, and a note about any cycle."""

    axis: Axis
    tally: Tally
    note: Text | None = None


class _Cycle(NamedTuple):
    days: int
    typical: Any  # a local time at which the cycle is near its mean
    sizes: Floats  # the cycle's range in each output; zero in outputs without it


def in_step(axis: Axis, tally: Tally, size: int, predict: Predict) -> CycleAxis:
    """Return the axis, or, if it is too coarse for a cycle of the model, one whose points are whole cycles apart."""
    if axis.kind != "date" or not 1 < len(axis.points) < len(tally.values):
        return CycleAxis(axis, tally)
    unit, span = _DAY if tick_of(tally.values) >= _DAY else _HOUR, float(np.ptp(axis.coordinates))
    for days in (7, 1):
        is_coarse = span / (len(axis.points) - 1) * _FEWEST_IN_A_CYCLE > days and span >= _FEWEST_CYCLES * days
        if not is_coarse or (cycle := _cycle(axis, tally, unit, days, predict)) is None:
            continue
        held = _held(tally, cycle)
        start, end = held.values.searchsorted(tally.quantiles(np.array([0.01, 0.99])))
        chosen = np.unique(np.linspace(start, end - 1, size).round().astype(np.int64))
        stepped = axis_at(axis.name, held, held.labelled(held.values[chosen]))
        if (trend := predict(stepped)) is None or (cycle.sizes <= _FAINT * np.ptp(trend, axis=0)).all():
            continue
        facts = {"period": Text("week") if days == 7 else Text("day"), "name": axis.name}
        # without its cycle, the curve would read as no effect
        if (np.ptp(trend, axis=0) <= _FAINT * cycle.sizes).all():
            return CycleAxis(axis, tally, _NOTE.format(outcome=_ALIASED, **facts))
        return CycleAxis(stepped, held, _NOTE.format(outcome=_HELD.format(when=_when(cycle, unit)), **facts))
    return CycleAxis(axis, tally)


def _cycle(axis: Axis, tally: Tally, unit: Any, days: int, predict: Predict) -> _Cycle | None:
    """Look for a cycle of this many days, by predicting two consecutive periods from the lower quartile on."""
    count = int(days * _DAY // unit)
    if count == 1:
        return None
    lag = count // days if days > 1 else 1  # a week goes from day to day, or a daily cycle would pass for one
    moments = _local_time(tally, tally.quantiles(np.array([0.25])))[0] + unit * np.arange(2 * count + lag)
    if (values := predict(axis_at(axis.name, tally, tally.labelled(_in_utc(tally, moments))))) is None:
        return None
    is_cyclic = _repeats(values, lag)
    if not is_cyclic.any():
        return None
    waves = (values[:count] - np.outer(np.arange(count) / count, values[count] - values[0])) * is_cyclic
    return _Cycle(days, moments[np.abs(waves - waves.mean(axis=0)).sum(axis=1).argmin()], np.ptp(waves, axis=0))


def _repeats(values: Floats, lag: int) -> Bools:
    """For each output, whether the second half takes the same uneven steps as the first."""
    first, second = np.split(values[lag:] - values[:-lag], 2)
    variation = first.std(axis=0)
    is_alike = np.sqrt(((second - first) ** 2).mean(axis=0)) < _MOST_DIFFERENCE * variation
    return np.asarray(is_alike & (variation > 1e-6 * np.abs(values).max(axis=0)))


def _held(tally: Tally, cycle: _Cycle) -> Tally:
    """The tally with every row moved to the nearest moment that is at the cycle's typical phase."""
    period = cycle.days * _DAY
    first, last = (_local_time(tally, tally.values[[0, -1]]) - cycle.typical) / period
    values = _in_utc(tally, cycle.typical + period * np.arange(int(np.ceil(first)), int(last) + 1))
    nearest = Axis(None, "date", values).locate(Column("date", tally.values))
    return replace(tally, values=values, weights=np.bincount(nearest, tally.weights, len(values)).astype(float))


def _local_time(tally: Tally, moments: Array) -> Array:
    """Convert UTC moments to local time, which is what cycles follow, through daylight saving time too."""
    return np.asarray(pd.DatetimeIndex(moments, tz="UTC").tz_convert(tally.zone).tz_localize(None))


def _in_utc(tally: Tally, local: Array) -> Array:
    ambiguous = np.zeros(len(local), bool)
    moments = pd.DatetimeIndex(local).tz_localize(tally.zone or "UTC", ambiguous, nonexistent="shift_forward")
    return np.asarray(moments.tz_convert(None)).astype(tally.values.dtype)


def _when(cycle: _Cycle, unit: Any) -> Text:
    moment = pd.Timestamp(cycle.typical)
    day, hour = _WEEKDAYS[moment.weekday()], Text("at {time}").format(time=f"{moment:%H:%M}")
    if cycle.days == 1:
        return hour
    return day if unit == _DAY else join([day, hour])
