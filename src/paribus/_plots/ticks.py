"""Ticks for numbers and dates: as many as fit when the figure is drawn, written without mathtext."""

import datetime
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.dates
import numpy as np
from matplotlib.ticker import Formatter, Locator, MaxNLocator, NullLocator

from paribus._plots.lettering import width
from paribus._plots.style import SMALL_SIZE
from paribus._types import Floats

dates: Any = matplotlib.dates  # it has no type hints
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Marking:
    """What an axis holds."""

    kind: str = "number"
    zone: datetime.tzinfo = datetime.UTC
    bounds: tuple[float, float] = (-math.inf, math.inf)  # no tick lies outside
    missing: tuple[float, str] | None = None  # where the missing level is, and its word
    strip: float = 0.0  # the share of the axis, at its start, that the data's distribution takes


def mark(axis: Any, marking: Marking) -> None:
    axis.set_major_locator(_Ticks(marking))
    axis.set_major_formatter(_Labels(marking))
    axis.set_minor_locator(NullLocator())


def number_labels(values: Sequence[float], is_even: bool = True) -> list[str]:
    """Evenly spaced values share their decimals and their power of ten."""
    sizes = [abs(value) for value in values if value] or [1.0]
    is_plain = max(sizes) < 1e7 and (max(sizes) if is_even else min(sizes)) >= 1e-4
    comma = "," * (max(sizes) >= 1e4)  # four digits may be a year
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
    return [text[11:end] + f"\n{text[:10]}" * is_new for text, is_new in zip(texts, is_new_day, strict=True)]


class _Labels(Formatter):
    axis: Any

    def __init__(self, marking: Marking) -> None:
        self._marking = marking

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        place, word = self._marking.missing or (None, "")
        known = [float(value) for value in values if value != place]
        if self._marking.kind == "date":
            texts = iter(_date_labels(known, self._marking.zone))
        else:
            texts = iter(number_labels(known, self.axis.get_scale() == "linear") if known else ())
        return [word if value == place else next(texts) for value in values]


class _Ticks(Locator):
    axis: Any

    def __init__(self, marking: Marking) -> None:
        self._marking = marking
        self._latest: tuple[Any, list[float]] = (None, [])

    def __call__(self) -> Sequence[float]:
        # Laying out a figure asks hundreds of times.
        ax = self.axis.axes
        state = (*self.axis.get_view_interval(), *ax.bbox.size / ax.figure.dpi, ax.get_autoscaley_on())
        if state != self._latest[0]:
            self._latest = state, self._choose()
        return list(self._latest[1])

    def _choose(self) -> list[float]:
        marking, scale = self._marking, self.axis.get_transform()
        start, end = scale.transform(np.sort(self.axis.get_view_interval()))
        has_strip = marking.strip and self.axis.axes.get_autoscaley_on()
        low, high = scale.inverted().transform(np.array([start + (end - start) * marking.strip * has_strip, end]))
        low, high = max(low, marking.bounds[0]), min(high, marking.bounds[1])
        extra = [marking.missing[0]] if marking.missing else []
        best: list[float] = []
        for found in self._candidates(low, high) if low < high else ():
            ticks: list[float] = found[
                (found >= low - 1e-9 * abs(high - low)) & (found <= high + 1e-9 * abs(high - low))
            ].tolist()
            if len(ticks) > 2 and not self._fit([ticks[-1], *extra]):
                ticks.pop()
            if len(ticks) >= 2 or not best:
                best = ticks
                if len(ticks) >= 2 and self._fit(ticks + extra):
                    return ticks + extra
        while best and not self._fit(best + extra, gap=3):
            best.pop()
        return best + extra

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        if self.axis.get_scale() == "log" and not 0 < v0 < v1 < math.inf:
            return 1.0, 10.0
        return super().nonsingular(v0, v1)

    def _candidates(self, low: float, high: float) -> Iterator[Floats]:
        """From dense to sparse."""
        if self._marking.kind == "date":
            span = dates.num2date([low, high], self._marking.zone)
            for most in (9, 6, 4, 3):
                locator = dates.AutoDateLocator(self._marking.zone, minticks=2, maxticks=most)
                locator.intervald[dates.HOURLY].append(24)
                locator.intervald[dates.DAILY] = [1, 2, 7, 14, 31]
                locator.intervald[dates.MONTHLY].append(12)
                locator.intervald[dates.MINUTELY].append(60)
                locator.intervald[dates.SECONDLY].append(60)
                yield np.asarray(locator.get_locator(*span).tick_values(*span))
        elif self.axis.get_scale() == "symlog":
            least = self.axis.get_transform().linthresh
            yield from (np.append(0, ticks[ticks >= least]) for ticks in _round_powers(least, max(high, least)))
        elif self.axis.get_scale() == "log" and high > 6 * low:
            yield from _round_powers(low, high)
        else:
            for most in (7, 5, 4, 3, 2):
                even = MaxNLocator(most, steps=[1, 2, 5, 10], integer=self._marking.kind == "integer")
                yield np.asarray(even.tick_values(low, high))

    def _fit(self, ticks: list[float], gap: float = 8) -> bool:
        ax, scale, is_x = self.axis.axes, self.axis.get_transform(), self.axis.axis_name == "x"
        length = (ax.bbox.width if is_x else ax.bbox.height) * 72 / ax.figure.dpi
        places = scale.transform(np.array(ticks)) * length / np.ptp(scale.transform(self.axis.get_view_interval()))
        texts = self.axis.get_major_formatter().format_ticks(ticks)
        sizes = np.array([width(text, SMALL_SIZE) if is_x else SMALL_SIZE for text in texts])
        return bool((np.diff(places) >= (sizes[:-1] + sizes[1:]) / 2 + gap).all())


def _round_powers(low: float, high: float) -> Iterator[Floats]:
    powers = np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for factors in ([1, 2, 5], [1, 3]) if len(powers) <= 5 else ():
        yield np.outer(10.0**powers, factors).ravel()
    for stride in (1, 2, 3, 5, 10, 50):
        yield 10.0 ** powers[powers % stride == 0]
