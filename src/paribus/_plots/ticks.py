"""Ticks for numbers and dates: as many as fit when the figure is drawn, written without mathtext.

Matplotlib's own would put a number, not "missing", under the missing level, and would run through the data's strip.
"""

import datetime
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.dates
import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import Formatter, Locator, LogLocator, MaxNLocator, NullLocator

from paribus._plots.text import width

dates: Any = matplotlib.dates  # it has no type hints
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_POWERS = [
    *(LogLocator(subs=factors, numticks=9) for factors in ((1, 2, 5), (1, 3))),
    *(LogLocator(numticks=most) for most in (12, 6, 4, 3)),
]
# Each unit's steps reach the next unit, or matplotlib would warn when few ticks fit.
_DATE_STEPS = {
    dates.MONTHLY: [1, 2, 3, 4, 6, 12],
    dates.DAILY: [1, 2, 7, 14, 31],
    dates.HOURLY: [1, 2, 3, 4, 6, 12, 24],
    dates.MINUTELY: [1, 5, 10, 15, 30, 60],
    dates.SECONDLY: [1, 5, 10, 15, 30, 60],
}


@dataclass(frozen=True)
class TickSettings:
    """What an axis holds, and where it may have ticks."""

    kind: str = "number"
    zone: datetime.tzinfo = datetime.UTC
    bounds: tuple[float, float] = (-math.inf, math.inf)  # no tick lies outside
    missing: tuple[float, str] | None = None  # where the missing level is, and its word
    strip: float = 0.0  # the share of the axis, at its start, that the data's distribution takes


def set_ticks(axis: Any, settings: TickSettings) -> None:
    axis.set_major_locator(_Ticks(settings))
    axis.set_major_formatter(_Labels(settings))
    axis.set_minor_locator(NullLocator())


def number_labels(values: Sequence[float], is_even: bool = True) -> list[str]:
    """Evenly spaced values share their decimals and their power of ten."""
    sizes = [abs(value) for value in values if value] or [1.0]
    is_plain = max(sizes) < 1e7 and (max(sizes) if is_even else min(sizes)) >= 1e-4
    comma = "," if max(sizes) >= 1e4 else ""  # four digits may be a year
    if not is_even:
        texts = [f"{v:{comma}.10g}" if is_plain else _with_power([v])[0].removeprefix("1×") for v in values]
    elif is_plain or (max(sizes) >= 1e7 and 0 < np.ptp(values) < 1e-3 * max(sizes) < 1e12):
        texts = _with_decimals(values, comma)
    else:
        texts = _with_power(values)
    return [text.replace("-", "−") for text in texts]


def _with_decimals(values: Sequence[float], comma: str = "") -> list[str]:
    slack = 1e-4 * (np.ptp(values) or max(map(abs, values)))
    places = next((n for n in range(16) if all(abs(round(value, n) - value) <= slack for value in values)), 16)
    return [f"{value:z{comma}.{places}f}" for value in values]


def _with_power(values: Sequence[float]) -> list[str]:
    power = math.floor(math.log10(max(map(abs, values)) or 1) + 1e-9)
    texts = _with_decimals([value / 10.0**power for value in values])
    return [f"{text}×10{str(power).translate(_RAISED)}" if float(text) else "0" for text in texts]


def _date_labels(values: Sequence[float], zone: datetime.tzinfo) -> list[str]:
    """In ISO order, which reads alike in every language, down to the finest unit in which the ticks differ."""
    texts = [dates.num2date(value, zone).isoformat(" ", "microseconds")[:26] for value in values]
    start = "0000-01-01 00:00:00.000000"
    ends = (4, 7, 10, 16, 19, 23, 26)[0 if len(texts) > 1 else 2 :]
    end = next(n for n in ends if all(text[n:] == start[n:] for text in texts))
    if end <= 10:
        return [text[:end] for text in texts]
    is_new_day = [i == 0 or text[:10] != texts[i - 1][:10] for i, text in enumerate(texts)]
    return [
        f"{text[11:end]}\n{text[:10]}" if is_new else text[11:end]
        for text, is_new in zip(texts, is_new_day, strict=True)
    ]


class _Labels(Formatter):
    axis: Any

    def __init__(self, settings: TickSettings) -> None:
        self._settings = settings

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        place, word = self._settings.missing or (None, "")
        known = [float(value) for value in values if value != place]
        if self._settings.kind == "date":
            texts = iter(_date_labels(known, self._settings.zone))
        else:
            texts = iter(number_labels(known, self.axis.get_scale() == "linear") if known else ())
        return [word if value == place else next(texts) for value in values]


class _Ticks(Locator):
    """The densest ticks of matplotlib's locators whose labels fit, within the settings' bounds."""

    axis: Any

    def __init__(self, settings: TickSettings) -> None:
        self._settings = settings
        self._latest: tuple[Any, list[float]] = (None, [])

    def __call__(self) -> Sequence[float]:
        # Laying out a figure asks hundreds of times.
        ax = self.axis.axes
        length = round((ax.bbox.width if self.axis.axis_name == "x" else ax.bbox.height) * 72 / ax.figure.dpi, 3)
        state = (*self.axis.get_view_interval(), length, ax.get_autoscaley_on())
        if state != self._latest[0]:
            self._latest = state, self._choose(length)
        return list(self._latest[1])

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        if self.axis.get_scale() == "log" and not 0 < v0 < v1 < math.inf:
            return 1.0, 10.0
        return super().nonsingular(v0, v1)

    def _choose(self, length: float) -> list[float]:
        settings, scale = self._settings, self.axis.get_transform()
        start, end = scale.transform(np.sort(self.axis.get_view_interval()))
        strip = settings.strip if self.axis.axes.get_autoscaley_on() else 0.0
        low, high = scale.inverted().transform(np.array([start + (end - start) * strip, end]))
        low, high = max(low, settings.bounds[0]), min(high, settings.bounds[1])
        extra, slack = [settings.missing[0]] if settings.missing else [], 1e-9 * abs(high - low)

        def fit(ticks: list[float], gap: float = 8) -> bool:
            places = scale.transform(np.array(ticks)) * length / (end - start)
            texts = self.axis.get_major_formatter().format_ticks(ticks)
            size = FontProperties(size=self.axis.get_tick_params().get("labelsize")).get_size_in_points()
            sizes = np.array([width(text, size) if self.axis.axis_name == "x" else size for text in texts])
            return bool((np.diff(places) >= (sizes[:-1] + sizes[1:]) / 2 + gap).all())

        best: list[float] = []
        for found in self._candidates(low, high) if low < high else ():
            ticks = [float(tick) for tick in found if low - slack <= tick <= high + slack]
            if len(ticks) > 2 and not fit([ticks[-1], *extra]):
                ticks.pop()
            if len(ticks) >= 2 and fit(ticks + extra):
                return ticks + extra
            best = ticks if len(ticks) >= 2 or not best else best
        while best and not fit(best + extra, gap=3):
            best.pop()
        return best + extra

    def _candidates(self, low: float, high: float) -> Iterator[Iterable[float]]:
        """From dense to sparse."""
        zone, scale = self._settings.zone, self.axis.get_scale()
        if self._settings.kind == "date":
            span = dates.num2date([low, high], zone)
            for most in (9, 6, 4, 3):
                locator = dates.AutoDateLocator(zone, minticks=2, maxticks=most)
                locator.intervald |= _DATE_STEPS
                yield locator.get_locator(*span).tick_values(*span)
        elif scale == "symlog":
            least = self.axis.get_transform().linthresh
            for powers in _POWERS:
                yield [0, *(tick for tick in powers.tick_values(least, max(high, 10 * least)) if tick >= least)]
        elif scale == "log" and high > 6 * low:
            yield from (powers.tick_values(low, high) for powers in _POWERS)
        else:
            for most in (7, 5, 4, 3, 2):
                even = MaxNLocator(most, steps=[1, 2, 5, 10], integer=self._settings.kind == "integer")
                yield even.tick_values(low, high)
