"""One series along one feature: its line or dots, its band, and its rows' own curves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from paribus._data.axis import Axis
from paribus._plots import words
from paribus._plots.feature_axis import FeatureAxis
from paribus._plots.style import FADED, GREY, INK, Pen
from paribus._text import Language
from paribus._types import Bools, Floats

_FEW_POINTS = 12
_BAND_ALPHA = 0.2
_POINTS: dict[str, Any] = {"color": GREY, "alpha": 0.4, "linestyle": "none", "marker": "o", "ms": 1.9, "mew": 0}


@dataclass(frozen=True)
class Place:
    """A value of the feature to point out, as the axis's `coordinates` give it."""

    name: str
    value: float
    ends: tuple[float, float] | None  # of its interval
    height: float | None = None  # None for a line up the whole panel


@dataclass(frozen=True, eq=False)
class Trace:
    """Arrays end in the axis's positions, missing included. NaN is not drawn."""

    axis: Axis
    values: Floats
    name: str = ""
    pen: Pen = field(default_factory=Pen)
    band: Floats | None = None  # (2, positions)
    band_name: str = ""
    rows: Floats | None = None  # (rows, positions)
    rows_name: str = ""
    rows_colour: str | None = None  # if not the pen's
    faded: Bools | None = None
    places: Sequence[Place] = ()
    points: tuple[Floats, Floats] | None = None  # single observations, across as the axis's `coordinates`, and up
    points_name: str = ""
    role: str = ""  # what kind of line it is, where `name` says whose
    output: int | None = None  # which class it belongs to, on a page that can show one alone
    is_detail: bool = False  # shown only with that class alone

    @property
    def heights(self) -> Floats:
        """Everything that must be in view. A few wild observations would flatten the curve, so they need not be."""
        points = None if self.points is None or not len(self.points[1]) else np.quantile(self.points[1], [0.01, 0.99])
        parts = (self.values, self.band, self.rows, points)
        heights = np.hstack([part.ravel() for part in parts if part is not None])
        return np.asarray(heights[np.isfinite(heights)])


def without_details(traces: Sequence[Trace]) -> list[Trace]:
    """What a page shows while no class is chosen."""
    kept = [trace for trace in traces if trace.output is None or not trace.is_detail]
    return [trace if trace.output is None else replace(trace, rows=None, places=(), output=None) for trace in kept]


def part_id(output: int | None, is_detail: bool) -> str:
    """An SVG id, by which a page finds what to show and hide."""
    return f"part:{'' if output is None else output}:{'detail' if is_detail else ''}"


class Tracer:
    """Draws one trace. `lane` is its place among those that share a level: its middle and width, in slots."""

    def __init__(
        self, ax: Axes, feature_axis: FeatureAxis, trace: Trace, lane: tuple[float, float], label: str
    ) -> None:
        self._label = label or None
        self._ax, self._feature_axis, self.trace, self._lane = ax, feature_axis, trace, lane
        places, n_points = feature_axis.places(trace.axis), len(trace.axis.points)
        order = np.argsort(places[:n_points], kind="stable")
        is_line = not feature_axis.has_levels and n_points > 1 and trace.pen.dashes != "none"
        is_joined = is_line or (trace.axis.kind == "ordered" and trace.pen.dashes != "none")
        self._joined = order[np.isfinite(trace.values[order])] if is_joined else order[:0]
        self._along = order if is_line else order[:0]
        self._apart = np.setdiff1d(np.arange(len(places)), self._along)
        self._faded = np.zeros(len(places), bool) if trace.faded is None else trace.faded
        self._x = places.copy()
        moved = self._apart if feature_axis.has_levels else self._apart[self._apart >= n_points]
        self._x[moved] = feature_axis.unflat(feature_axis.flat(places[moved]) + lane[0] * feature_axis.slot)
        self._is_dotted = n_points <= _FEW_POINTS and trace.pen.width > 1

    def draw(self) -> list[Artist]:
        trace, own, rows = self.trace, [*self._line(), *self._dots(), *self._band()], [*self._rows(), *self._places()]
        for artist in [*own, *rows] if trace.output is not None else ():
            artist.set_gid(part_id(trace.output, trace.is_detail or artist in rows))
        return [*own, *rows, *self._points()]

    def sample(self, colour: str | None = None) -> Line2D:
        """In another colour, it stands for every series' trace of this kind."""
        trace = self.trace
        pen = replace(trace.pen, colour=colour or trace.pen.colour)
        sample = pen.sample(len(self._joined) > 0, pen.is_marked or len(self._apart) > 0)
        if trace.output is not None:
            sample.set_gid(part_id(None if colour else trace.output, trace.is_detail))
        return sample

    def explained(self, language: Language, colour: str | None = None) -> dict[str, Artist]:
        """The key to everything but the trace itself."""
        trace, colour, key = self.trace, colour or self.trace.pen.colour, dict[str, Artist]()
        if trace.rows is not None:
            key[trace.rows_name] = Pen(trace.rows_colour or colour, width=0.6, size=2).sample(
                len(self._along) > 0, not len(self._along)
            )
            key[trace.rows_name].set(alpha=0.6, gid=None if trace.output is None else part_id(None, True))
        if trace.band is not None:
            key[trace.band_name] = Patch(facecolor=colour, alpha=_BAND_ALPHA, linewidth=0)
        if trace.points is not None:
            key[trace.points_name] = Line2D([], [], **_POINTS)
        for place in trace.places:
            key[place.name] = Line2D([], [], **self._place_look(place, colour))
            key[place.name].set_gid(None if trace.output is None else part_id(None, True))
        if self._faded.any():
            key[words.FADED.say(language)] = Pen(colour).sample(len(self._along) > 0, not len(self._along))
            key[words.FADED.say(language)].set_alpha(FADED)
        return key

    def _line(self) -> Iterator[Artist]:
        if not len(self._joined):
            return
        pen, x, y = self.trace.pen, self._x[self._joined], self.trace.values[self._joined]
        look: dict[str, Any] = pen.line() | {"zorder": 3 + pen.width / 10}
        if not len(self._along):
            look["linewidth"] = 0.8
        elif pen.is_marked or self._is_dotted:
            every = 1 if self._is_dotted else (0.07 + 0.1 * self._lane[0], 0.14)
            look |= pen.dots() | {"markersize": 0.8 * pen.size, "markevery": every}
        if self.trace.rows is not None:  # a white edge lifts the average off its rows
            yield from self._ax.plot(x, y, color="white", linewidth=look["linewidth"] + 1.6, zorder=2.5, gid="edge")
        faded = self._faded[self._joined]
        if faded.any():
            look["markevery"] = max(len(x) // 8, 1) if not self._is_dotted else 1
            yield from self._ax.plot(x, y, alpha=FADED, gid="faded", **look)
        yield from self._ax.plot(x, np.where(faded, np.nan, y), label=self._label, gid="curve", **look)

    def _dots(self) -> Iterator[Artist]:
        pen, faded = self.trace.pen, self._faded[self._apart]
        look: dict[str, Any] = pen.dots() | {"color": pen.colour, "linestyle": "none", "zorder": 4}
        name = None if len(self._joined) else self._label
        if len(at := self._apart[~faded]):
            yield from self._ax.plot(self._x[at], self.trace.values[at], label=name, gid="dots", **look)
        if len(at := self._apart[faded]):
            yield from self._ax.plot(self._x[at], self.trace.values[at], alpha=FADED, gid="faded", **look)

    def _band(self) -> Iterator[Artist]:
        band, colour = self.trace.band, self.trace.pen.colour
        if band is None:
            return
        look: dict[str, Any] = {"color": colour, "alpha": _BAND_ALPHA, "zorder": 2, "gid": "band"}
        if len(self._along):
            yield self._ax.fill_between(self._x[self._along], *band[:, self._along], linewidth=0, **look)
        if len(self._apart):
            yield self._ax.vlines(self._x[self._apart], *band[:, self._apart], linewidth=8, **look)

    def _rows(self) -> Iterator[Artist]:
        rows, feature_axis = self.trace.rows, self._feature_axis
        if rows is None or not len(rows):
            return
        look: dict[str, Any] = {
            "color": self.trace.rows_colour or self.trace.pen.colour,
            "zorder": 1.5,
            "gid": "rows",
        }
        look["alpha"] = float(np.clip(1.6 / np.sqrt(len(rows)), 0.15, 0.25))
        if len(self._along):
            lines = [np.column_stack([self._x[self._along], row[self._along]]) for row in rows]
            yield self._ax.add_collection(LineCollection(lines, linewidths=0.6, **look), autolim=False)
        if len(self._apart):
            spread = np.linspace(-0.3, 0.3, len(rows) + 2)[1:-1, None] * self._lane[1] * feature_axis.slot
            x = feature_axis.unflat((feature_axis.flat(self._x[self._apart]) + spread).ravel())
            yield self._ax.scatter(x, rows[:, self._apart].ravel(), s=5, linewidths=0, **look)

    def _points(self) -> Iterator[Artist]:
        if self.trace.points is None:
            return
        feature_axis, axis, (across, up) = self._feature_axis, self.trace.axis, self.trace.points
        is_on_grid = ~((across < axis.coordinates.min()) | (across > axis.coordinates.max()))
        across, up = across[is_on_grid], up[is_on_grid]
        # Rows that share one of a few numbers are spread out; those of a level, to either side of its dot.
        jitter = np.random.default_rng(0).uniform(-1, 1, len(across))
        beside, near = 0.22 * np.sign(jitter) + 0.14 * jitter, 0.12 * jitter * (len(axis.points) <= _FEW_POINTS)
        spread = np.where(np.isnan(across) | feature_axis.has_levels, beside, near) * feature_axis.slot
        x = feature_axis.unflat(feature_axis.flat(feature_axis.at(axis, across)) + spread)
        yield self._ax.add_artist(Line2D(x, up, zorder=1.5, gid="points", in_layout=False, **_POINTS))

    def _place_look(self, place: Place, colour: str) -> dict[str, Any]:
        colour = colour if self.trace.name else INK
        line = {"linestyle": "none" if place.ends is None else "-", "linewidth": 1.0, "color": colour, "zorder": 5}
        return line | {"marker": "v" if place.height is None else "X", "markersize": 5.5, "markeredgewidth": 0}

    def _places(self) -> Iterator[Artist]:
        """A mark on a bar for its interval. One without a height hangs at the top, on a dotted line."""
        ax, axis = self._ax, self.trace.axis
        for place in self.trace.places:
            lower, upper = place.ends or (place.value, place.value)
            ends = np.clip([lower, place.value, upper], axis.coordinates.min(), axis.coordinates.max())
            x, look = self._feature_axis.at(axis, ends), self._place_look(place, self.trace.pen.colour)
            if (y := place.height) is None:
                y, look["transform"] = 0.975, ax.get_xaxis_transform()
                dotted: dict[str, Any] = {"linestyle": (0, (1, 2)), "marker": "none", "linewidth": 0.8, "zorder": 2}
                yield ax.add_artist(Line2D(x[[1, 1]], [0, y], gid="place line", **look | dotted))
            yield ax.add_artist(Line2D(x, [y] * 3, markevery=[1], gid="place", **look))
