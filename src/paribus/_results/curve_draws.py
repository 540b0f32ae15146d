"""A curve at every value within the data, and the curves that the data finds about as likely."""

import datetime
import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from paribus._data.axis import Axis
from paribus._data.column import as_numbers
from paribus._errors import InputError, listing
from paribus._results.effect_data import feature_title
from paribus._results.estimate import Crossing, Estimate
from paribus._text import label
from paribus._types import Array, Floats, Ints

Link = Literal["identity", "log", "logit"]

_REACH = 0.1  # of the data's range: a round number is often just beyond its end
_GOLDEN = (5**0.5 - 1) / 2  # its multiples' fractions fill the span from 0 to 1 evenly
_STEEPER = 5  # than the curve nearby, for a jump


def inverse_link(link: Link, values: Floats) -> Floats:
    if link == "identity":
        return values
    return np.asarray(np.exp(values) if link == "log" else 1 / (1 + np.exp(-np.maximum(values, -80))))


def apply_link(link: Link, values: Floats) -> Floats:
    if link == "identity":
        return values
    values = np.clip(values, 1e-12, np.inf if link == "log" else 1 - 1e-12)
    return np.asarray(np.log(values if link == "log" else values / (1 - values)))


@dataclass(frozen=True, eq=False)
class CurveDraws:
    """A curve and its posterior draws. Values are on the link's scale, and run straight between the axis's points."""

    axis: Axis
    link: Link
    centre: Floats  # (positions, series)
    deviations: Array | None = None  # (draws, positions, series); None for a model that was given, not estimated
    level: float = 0.95
    odds: "CurveDraws | None" = None  # of probabilities: the average of the rows' own log-odds, on which effects add up
    has_every_value: bool = True  # whether no row lies between two of the axis's points

    @property
    def additive(self) -> "CurveDraws":
        """The curve whose form is judged."""
        return self.odds or self

    def only(self, series: list[int]) -> "CurveDraws":
        deviations = None if self.deviations is None else self.deviations[..., series]
        return replace(
            self, centre=self.centre[:, series], deviations=deviations, odds=self.odds and self.odds.only(series)
        )

    def change(self, start: Any, end: Any, series: int) -> Estimate:
        return self._estimate(self.changes(start, end, series))

    def ratio(self, start: Any, end: Any, series: int) -> Estimate:
        first, second = self._at(start, series), self._at(end, series)
        if first[0] <= 0:
            raise InputError(
                f"A ratio needs a prediction above zero to start from, but at {start!r} it is {first[0]:g}. "
                "Use `change` for the difference."
            )
        # A start that may be zero or less leaves the ratio without a bound.
        return self._estimate(np.where(first > 0, second / np.where(first > 0, first, 1), np.copysign(np.inf, second)))

    def odds_ratio(self, start: Any, end: Any, series: int) -> Estimate:
        """With the other inputs held as they are: the mean over the rows of the change in their own log-odds."""
        if self.link != "logit":
            raise InputError("An odds ratio is for classes, trials and shares. Use `ratio` or `change`.")
        first, second = (apply_link("logit", self.additive._at(value, series)) for value in (start, end))
        return self._estimate(np.exp(second - first))

    def changes(self, start: Any, end: Any, series: int) -> Floats:
        """The change from `start` to `end`: in the central curve, and then in each draw."""
        return np.asarray(self._at(end, series) - self._at(start, series))

    def crossings(self, limit: float, series: int) -> list[Crossing]:
        """Each place where the curve passes the limit. An interval is open-ended if it may lie beyond the data."""
        if not isinstance(limit, Real) or not np.isfinite(limit):
            raise InputError(f"`limit` must be a finite number, in the target's units; got {limit!r}.")
        if not self.axis.is_numeric:
            raise InputError(f"{self._name!r} has levels, so its curve crosses nothing. Compare them with `change`.")
        above = inverse_link(self.link, self._curves[:, : len(self.axis.points), series]) - limit
        sided = np.flatnonzero(above[0])
        if not len(sided):
            return []
        # Each passage is sought between the points that lie furthest from the limit on its two sides.
        runs = np.split(sided, np.flatnonzero(np.diff(above[0, sided] > 0)) + 1)
        ends = [int(run[np.abs(above[0, run]).argmax()]) for run in runs]
        if len(runs) == 1:  # it may still touch the limit at its end
            return [self._crossing(above, 0, len(above[0]) - 1, limit, series)] if above[0, -1] == 0 else []
        ends[0], ends[-1] = int(sided[0]), len(above[0]) - 1
        return [self._crossing(above, start, end, limit, series) for start, end in itertools.pairwise(ends)]

    def _crossing(self, above: Floats, start: int, end: int, limit: float, series: int) -> Crossing:
        x, rising = self.axis.coordinates, bool(above[0, start] < 0)
        beyond = (above if rising else -above)[:, start : end + 1]
        passes = (beyond[:, 1:] >= 0) & (beyond[:, :-1] < 0)
        # Of a draw's own passages, the one nearest the centre's.
        distances = np.where(passes, np.abs(np.arange(end - start) - passes[0].argmax()), len(x))
        cell, draws = start + distances.argmin(axis=1), np.arange(len(beyond))
        before, after = (self._curves[draws, cell + i, series] for i in (0, 1))
        share = (apply_link(self.link, np.array(float(limit))) - before) / np.where(after != before, after - before, 1)
        jumps, where = self._jumps(cell, series)
        share[jumps] = where
        edges = x[start] if start else -np.inf, x[end] if end < len(x) - 1 else np.inf
        missed = np.where(beyond[:, passes[0].argmax()] >= 0, *edges)
        places = np.where(passes.any(axis=1), x[cell] + share.clip(0, 1) * np.diff(x)[cell], missed)
        at = in_units(self.axis, self._estimate(places))
        return Crossing(at.value, at.lower, at.upper, rising)

    def on(self, axis: Axis, series: int | None = None) -> Floats:
        """The centre, then each draw, at the positions of a coarser axis: (1 + draws, positions[, series])."""
        if axis.is_numeric:
            blends = [self._blend_at(x) for x in axis.coordinates]
        else:
            blends = [self._blend(point) for point in axis.points]
        blend = np.array(blends + [self._blend(None) for _ in range(axis.has_missing)])
        return np.asarray(blend @ self._curves if series is None else self._curves[..., series] @ blend.T)

    @property
    def _name(self) -> str:
        return feature_title(self.axis.name)

    @cached_property
    def _curves(self) -> Floats:
        drawn = [] if self.deviations is None else [self.centre + self.deviations]
        return np.concatenate([self.centre[None], *drawn])

    def _at(self, value: Any, series: int) -> Floats:
        blend, curves = self._blend(value), self._curves[..., series]
        values, used = curves @ blend, np.flatnonzero(blend)
        if len(used) == 2 and used[1] - used[0] == 1 and blend.min() >= 0:  # between two points
            jumps, where = self._jumps(np.full(len(curves), used[0]), series)
            values[jumps] = curves[jumps, used[0] + (where < blend[used[1]])]
        return inverse_link(self.link, values)

    def _jumps(self, cells: Ints, series: int) -> tuple[Ints, Floats]:
        """The draws that jump in their cell, and how far into it. The data can't tell, so they share it out evenly."""
        x, curves = self.axis.coordinates, np.arange(len(cells))
        # A jump may spill into the next cell, so it is held against those beyond, if there are any.
        wanted = cells + np.array([[-2], [0], [2]])
        at = wanted.clip(0, len(x) - 2)
        rises = np.abs(self._curves[curves, at + 1, series] - self._curves[curves, at, series])
        before, own, after = np.where(at == wanted, rises / np.diff(x)[at], 0)
        jumps = np.flatnonzero((own > _STEEPER * np.maximum(before, after)) & (curves > 0) & (len(x) > 4))
        return jumps.astype(np.int64), np.arange(len(jumps), dtype=np.float64) * _GOLDEN % 1

    def _estimate(self, values: Floats) -> Estimate:
        if len(values) == 1:
            return Estimate(float(values[0]))
        return interval(float(values[0]), values[1:], self.level)

    def _blend(self, value: Any) -> Floats:
        """The weights of the positions that give the curve at a value."""
        axis, positions = self.axis, np.arange(self.axis.size)
        if np.ndim(value):
            raise InputError(f"Give one value of {self._name!r} at a time; got {value!r:.80}.")
        if pd.isna(value):
            if not axis.has_missing:
                raise InputError(f"{self._name!r} is missing in no row, so the data can't tell about a missing value.")
            return np.asarray(positions == axis.size - 1, float)
        if axis.is_numeric:
            return self._blend_at(self.coordinate(value))
        levels = axis.points.tolist()
        if value not in levels:
            raise InputError(f"{self._name!r} has no level {value!r}. Choose from {listing(levels)}.")
        return np.asarray(positions == levels.index(value), float)

    def coordinate(self, value: Any) -> float:
        """Where a value of the feature lies on the axis's number line."""
        axis = self.axis
        if axis.kind == "date" and isinstance(value, str | datetime.date | np.datetime64):
            try:
                moment = pd.Timestamp(value)
            except ValueError as error:
                raise InputError(f"{self._name!r} holds dates, such as '2024-12-31'; got {value!r}.") from error
            moment = moment if moment.tz else moment.tz_localize(getattr(axis.points[0], "tz", None) or "UTC")
            x = float(as_numbers(np.array([moment]))[0])
        elif axis.kind != "date" and isinstance(value, Real | np.bool_):
            x = float(value)
        else:
            raise InputError(f"{self._name!r} holds values such as {label(axis.points[0])}; got {value!r}.")
        low, high = axis.coordinates[[0, -1]]
        if not low - _REACH * (high - low) <= x <= high + _REACH * (high - low):
            raise InputError(
                f"The data has {self._name!r} from {label(axis.points[0])} to {label(axis.points[-1])}, "
                f"so it can't tell what happens at {value!r}."
            )
        return x

    def _blend_at(self, x: float) -> Floats:
        points, weights = self.axis.coordinates, np.zeros(self.axis.size)
        if len(points) == 1:
            return np.asarray(np.eye(self.axis.size)[0])
        if (end := float(np.clip(x, points[0], points[-1]))) != x:
            # Past an end, the curve goes on as it ran over the last stretch.
            inward = np.sign(end - x) * _REACH * float(np.ptp(points))
            return np.asarray(
                self._blend_at(end) + (x - end) / inward * (self._blend_at(end + inward) - self._blend_at(end))
            )
        cell = min(int(np.searchsorted(points, x, side="right")) - 1, len(points) - 2)
        share = (x - points[cell]) / (points[cell + 1] - points[cell])
        weights[cell : cell + 2] = 1 - share, share
        return weights


def interval(value: float, draws: Floats, level: float) -> Estimate:
    """The central share of the draws, stretched to hold the value. Draws may be infinite."""
    lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], method="inverted_cdf").tolist()
    return Estimate(value, min(lower, value), max(upper, value))


def p_value(draws: Floats) -> float:
    """One minus the level at which the central interval touches zero. Beyond the last draw, the tail is normal."""
    share = min(float((draws <= 0).mean()), float((draws >= 0).mean()))
    beyond = math.erfc(abs(draws.mean()) / (draws.std() * 2**0.5 or 1e-300))
    return min(2 * share, 1.0) if share else min(beyond, 1 / len(draws))


def in_units(axis: Axis, place: Estimate) -> Estimate:
    """From a place on the number line to one among the feature's own values."""
    if axis.kind != "date":
        return place
    zone = getattr(axis.points[0], "tz", None)

    def moment(days: float | None) -> Any:
        if days is None or not np.isfinite(days):
            return None
        at = pd.Timestamp(round(days * 86_400), unit="s", tz=zone)
        # A time of day would be false precision on an axis of months.
        return (at + pd.Timedelta(hours=12)).normalize() if np.ptp(axis.coordinates) >= 30 else at

    return Estimate(moment(place.value), moment(place.lower), moment(place.upper))
