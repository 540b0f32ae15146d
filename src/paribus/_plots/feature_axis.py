"""Where a feature's values go along one side of a panel, with the missing level set apart."""

import datetime
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import NullLocator

from paribus._data.axis import Axis
from paribus._errors import InputError
from paribus._plots import words
from paribus._plots.style import GREY, LEAST_SIZE, tick_size
from paribus._plots.text import LINE, height, one_line, plain, shortened, width, wrapped
from paribus._plots.ticks import TickSettings, dates, set_ticks
from paribus._results.effect_data import feature_title
from paribus._text import Language, label
from paribus._types import Floats

LONGEST_LEVEL = 150.0  # points


class FeatureAxis:
    """The x- or y-axis that a panel's grids share. Lengths are "flat": measured after any logarithm."""

    def __init__(
        self, side: Any, grids: Sequence[Axis], language: Language, as_levels: bool = False, may_be_log: bool = True
    ) -> None:
        if len({(grid.is_numeric, grid.kind == "date") for grid in grids}) > 1:
            kinds = " and ".join(dict.fromkeys(f"{grid.name!r} ({grid.kind})" for grid in grids))
            raise InputError(f"Numbers, dates and levels can't share axes; got {kinds}. Give each its own axes.")
        self._side, self._grids, self._language = side, grids, language
        self.has_missing = any(grid.has_missing for grid in grids)
        self._levels: dict[Any, int] = {}
        if grids[0].is_numeric and not as_levels and len(np.unique(np.hstack([g.coordinates for g in grids]))) > 1:
            self._lay_out_numbers(np.unique(np.hstack([_numbers(grid) for grid in grids])), may_be_log)
        else:
            self._lay_out_levels()

    @property
    def has_levels(self) -> bool:
        return bool(self._levels)

    @property
    def title(self) -> str:
        names = feature_label(self._grids, self._language)
        return names if self._side.get_scale() == "linear" else f"{names} ({words.LOG_SCALE.say(self._language)})"

    def places(self, grid: Axis) -> Floats:
        """The data coordinate of each of a grid's positions, missing included."""
        points = np.array([self._levels[point] for point in grid.points], float) if self._levels else _numbers(grid)
        return np.append(points, self.unflat([self._missing_at] if grid.has_missing else []))

    def at(self, grid: Axis, coordinates: Any) -> Floats:
        """The data coordinates of any values, given as the grid's `coordinates` are; NaN is the missing level."""
        coordinates, places = np.asarray(coordinates, float), self.places(grid)
        if self._levels:
            known = np.interp(coordinates, grid.coordinates, places[: len(grid.points)])
        else:
            known = coordinates + (_numbers(grid)[0] - grid.coordinates[0])
        return np.where(np.isnan(coordinates), places[-1] if grid.has_missing else np.nan, known)

    def flat(self, places: Any) -> Floats:
        return np.asarray(self._side.get_transform().transform(np.asarray(places, float)))

    def unflat(self, lengths: Any) -> Floats:
        return np.asarray(self._side.get_transform().inverted().transform(np.asarray(lengths, float)))

    def divide(self) -> list[Any]:
        """Draw the line that sets the missing level apart."""
        draw = self._side.axes.axvline if self._side.axis_name == "x" else self._side.axes.axhline
        look = {"color": GREY, "linewidth": 0.6, "linestyle": (0, (2, 3)), "gid": "divider"}
        return [draw(self.unflat([self._divider])[0], **look)] if self.has_missing else []

    def name_levels(self, length: float, longest: float = LONGEST_LEVEL) -> float:
        """Label the levels along a side of this many points. Returns the points of depth beyond one line."""
        if not self._levels:
            return 0.0
        missing = [words.MISSING.say(self._language)] if self.has_missing else []
        places = np.append(np.arange(len(self._levels)), [self._missing_at] if self.has_missing else [])
        texts, room = [*level_names(list(self._levels)), *missing], length / (self.ends[1] - self.ends[0])
        if self._side.axis_name == "x":
            texts, angle = _arranged(texts, room, longest)
        else:
            texts, angle = shortened(texts, longest, tick_size()), 0
        is_stacked = angle == 90 or self._side.axis_name == "y"
        size = min(tick_size(), max(room / LINE, LEAST_SIZE)) if is_stacked else tick_size()
        stride = math.ceil(size * LINE / room - 1e-6) if is_stacked else 1
        kept = slice((len(texts) - 1) % stride, None, stride)
        look = plain("".join(texts), size)
        if self._side.axis_name == "x":
            look |= {"rotation": angle, "rotation_mode": "anchor", "ha": "right" if angle else "center"}
            look |= {"va": "center" if angle == 90 else "top"}
        self._side.set_ticks(places[kept], texts[kept], **look)
        self._side.set_minor_locator(NullLocator())
        depths = (width(text, size) * math.sin(math.radians(angle)) if angle else height(text, size) for text in texts)
        return max(max(depths) - size * LINE, 0.0)

    def _lay_out_levels(self) -> None:
        points = dict.fromkeys(p for grid in self._grids for p in (np.sort if grid.is_numeric else list)(grid.points))
        self._levels = {point: i for i, point in enumerate(points)}
        self.slot, self._divider, self._missing_at = 1.0, len(points) - 0.35, len(points) + 0.3
        self.ends = (-0.5, self._missing_at + 0.5 if self.has_missing else len(points) - 0.5)
        if self._side.get_scale() != "linear":
            self._set_scale("linear")

    def _lay_out_numbers(self, points: Floats, may_be_log: bool) -> None:
        first = self._grids[0]
        if may_be_log and first.kind != "date" and _is_skewed(points):
            # Zero has no logarithm, so the axis is linear up to the small values.
            small = 10.0 ** math.floor(math.log10(np.quantile(points[points > 0], 0.1, method="lower")))
            self._set_scale(*(("log", {}) if points[0] > 0 else ("symlog", {"linthresh": small, "linscale": 0.4})))
        elif self._side.get_scale() != "linear" and points[0] <= 0:
            self._set_scale("linear")
        low, high = self.flat(points[[0, -1]])
        span = high - low
        self.slot, self._divider, self._missing_at = 0.12 * span, high + 0.06 * span, high + 0.17 * span
        self.ends = (low - 0.03 * span, high + (0.28 if self.has_missing else 0.03) * span)
        last, place = self.unflat([high + 0.02 * span, self._missing_at])
        settings = TickSettings(
            first.kind if all(grid.kind == first.kind for grid in self._grids) else "number",
            getattr(first.points[0], "tzinfo", None) or datetime.UTC,
            (-math.inf, last if self.has_missing else math.inf),
            (place, words.MISSING.say(self._language)) if self.has_missing else None,
        )
        set_ticks(self._side, settings)
        families = plain(words.MISSING.say(self._language), tick_size())["fontfamily"]
        self._side.set_tick_params(labelfontfamily=families, labelrotation=0)

    def _set_scale(self, name: str, options: dict[str, float] | None = None) -> None:
        getattr(self._side.axes, f"set_{self._side.axis_name}scale")(name, **(options or {}))


def feature_label(grids: Sequence[Axis], language: Language) -> str:
    names = ", ".join(dict.fromkeys(one_line(feature_title(grid.name)) for grid in grids))
    left_out = max(grid.levels_left_out for grid in grids)
    return f"{names} ({words.LEFT_OUT.format(count=left_out).say(language)})" if left_out else names


def level_names(points: Sequence[Any]) -> list[str]:
    numbers = np.unique([point for point in points if isinstance(point, float | np.floating)])
    resolution = float(np.diff(numbers).min()) if len(numbers) > 1 else None
    return [one_line(label(point, resolution)) or '""' for point in points]


def _numbers(grid: Axis) -> Floats:
    return grid.coordinates + (float(dates.date2num(np.datetime64("1970-01-01"))) if grid.kind == "date" else 0.0)


def is_skewed(grid: Axis) -> bool:
    """Whether the grid would get a logarithmic axis."""
    return grid.kind in ("number", "integer") and _is_skewed(np.unique(grid.coordinates))


def _is_skewed(points: Floats) -> bool:
    """Whether a linear axis would squeeze half of the grid into its first sixth, and a log axis would not."""
    if len(points) < 4 or points[0] < 0:
        return False
    return bool(np.median(points) - points[0] < np.ptp(points) / 6 and points[-1] >= 20 * points[points > 0][0])


def _arranged(texts: list[str], room: float, longest: float) -> tuple[list[str], int]:
    """The labels and their angle: horizontal on up to three lines if no word must break, else slanted or upright."""
    if all(width(word, tick_size()) <= room - 3 for text in texts for word in text.split()):
        broken = [wrapped(text, room - 3, tick_size(), most_lines=4) for text in texts]
        if all(text.count("\n") < 3 for text in broken):
            return broken, 0
    return shortened(texts, longest, tick_size()), 45 if room > 1.7 * tick_size() else 90
