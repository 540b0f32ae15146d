"""A pair in colour: contours for two numbers, a heat map for two sets of levels."""

import math
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colorbar import Colorbar
from matplotlib.colors import BoundaryNorm, Normalize
from matplotlib.patches import Patch, PathPatch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from paribus._plots import words
from paribus._plots.lettering import height, plain, width, wrapped
from paribus._plots.page import Room
from paribus._plots.panel import Panel, name_side, size_of, tidy
from paribus._plots.ruler import Ruler
from paribus._plots.style import INK, SMALL_SIZE
from paribus._plots.ticks import Marking, mark
from paribus._results.effect_data import FADED_ABOVE, EffectData
from paribus._text import Language, Text, number
from paribus._types import Floats

MOST_FACETS = 12
_VEIL: dict[str, Any] = {"facecolor": (1, 1, 1, 0.85), "edgecolor": "#b5b5b5", "hatch": "////", "linewidth": 0}
_SOME_SERIES = Text("the first {} of {} series; select others to see them", "계열 {1}개 중 처음 {0}개")


def surface_room(data: EffectData) -> Room:
    rows, columns = _facet_grid(len(data.tracks))
    if _has_contours(data):
        return Room(columns, rows)
    across, up = (axis.size for axis in data.axes)
    return Room(min(columns * math.ceil(across / 8 + (up > 13) / 2), 3), rows * max(up / 13, 1))


class SurfacePanel(Panel):
    """Several series get a small map each, inside the one panel, on one colour scale."""

    def __init__(self, ax: Axes, data: EffectData, language: Language) -> None:
        super().__init__(ax, language)
        self._data, self._names = data, words.series_names(data, language)[:MOST_FACETS]
        self._veiled = np.zeros(data.values.shape[:2], bool)
        if data.unsupported is not None:
            self._veiled = data.unsupported > FADED_ABOVE
        self._colours, self._steps = _colour_scale(data)
        self._facets = _facets(ax, len(self._names))
        self._rulers = [self._draw(facet, data.values[..., i]) for i, facet in enumerate(self._facets)]
        self._bar, self._numbers = _colour_bar(ax, self._colours), list[Any]()
        self.x = self._rulers[0][0]
        if len(self._facets) == 1:
            self.title, (self.x_label, self.y_label) = self._names[0], (ruler.title for ruler in self._rulers[0])
        elif len(data.tracks) > MOST_FACETS:
            self.title = _SOME_SERIES.say(language).format(MOST_FACETS, len(data.tracks))
        if self._veiled.any():
            self.key[words.MASKED.say(language)] = Patch(**_VEIL)
        self._name_rows()
        name_side(self._bar.yaxis, "z", math.inf)  # holds the label's place in the layout

    def fit_ticks(self) -> float:
        self._name_rows()
        return max(
            x.name_levels(size_of(facet)[0], 110) for facet, (x, _) in zip(self._facets, self._rulers, strict=True)
        )

    def fit_labels(self) -> float:
        name_side(self._bar.yaxis, words.effect_quantity(self._data, self.language), size_of(self.ax)[1])
        if not _has_contours(self._data):
            self._write_values()
        if len(self._facets) == 1:
            return super().fit_labels()
        n_columns = _facet_grid(len(self._facets))[1]
        for i, (facet, (x, y), name) in enumerate(zip(self._facets, self._rulers, self._names, strict=True)):
            across, up = size_of(facet)
            facet.set_title(text := wrapped(name, across, SMALL_SIZE, 2), pad=3, **plain(text, SMALL_SIZE))
            name_side(facet.xaxis, x.title * (i + n_columns >= len(self._facets)), across)
            name_side(facet.yaxis, y.title * (i % n_columns == 0), up)
        super().fit_labels()
        self.ax.title.set_y(1.0)
        return height(self._facets[0].get_title(), SMALL_SIZE) + height(self.ax.get_title(), SMALL_SIZE)

    def _name_rows(self) -> None:
        for facet, (_, y) in zip(self._facets, self._rulers, strict=True):
            y.name_levels(size_of(facet)[1], 110)

    def _draw(self, ax: Axes, values: Floats) -> tuple[Ruler, Ruler]:
        as_levels, grids = not _has_contours(self._data), self._data.axes
        x, y = (
            Ruler(side, [grid], self.language, as_levels)
            for side, grid in zip((ax.xaxis, ax.yaxis), grids, strict=True)
        )
        if not as_levels:
            self._draw_contours(ax, x, y, values)
        (lefts, rights), (bottoms, tops) = _cells(x, grids[0]), _cells(y, grids[1])
        is_cell = np.ones(values.shape, bool)
        is_cell[: len(grids[0].points), : len(grids[1].points)] = as_levels
        at = np.argwhere(is_cell)
        boxes = np.array(
            [
                [(lefts[i], bottoms[j]), (lefts[i], tops[j]), (rights[i], tops[j]), (rights[i], bottoms[j])]
                for i, j in at
            ]
        )
        if len(at):
            look: dict[str, Any] = {"cmap": self._colours.cmap, "norm": self._colours.norm, "gid": "cells"}
            edges = {"edgecolors": "white" if as_levels else "face", "linewidths": 0.6 if as_levels else 0.2}
            ax.add_collection(PolyCollection(list(boxes), array=values[is_cell], **look, **edges))
        if self._veiled[is_cell].any():
            ax.add_collection(PolyCollection(list(boxes[self._veiled[is_cell]]), zorder=3, gid="masked", **_VEIL))
        ax.set(xlim=(lefts.min(), rights.max()), ylim=(bottoms.min(), tops.max())[:: -1 if as_levels else 1])
        ax.spines[:].set_visible(False)
        ax.grid(False)
        return x, y

    def _draw_contours(self, ax: Axes, x: Ruler, y: Ruler, values: Floats) -> None:
        (xs, across), (ys, up) = (
            np.unique(ruler.places(grid)[: len(grid.points)], return_index=True)
            for ruler, grid in zip((x, y), self._data.axes, strict=True)
        )
        inner = np.ix_(across, up)
        look: dict[str, Any] = {"levels": self._steps, "cmap": self._colours.cmap, "norm": self._colours.norm}
        ax.contourf(xs, ys, values[inner].T, **look).set(edgecolor="face", linewidth=0.2, gid="contours")
        if self._data.unsupported is not None and self._veiled[inner].any():
            veil = ax.contourf(xs, ys, self._data.unsupported[inner].T, levels=[FADED_ABOVE + 1e-9, 2])
            # As plain patches, since a contour set's hatching ignores colours in some versions of matplotlib.
            veil.remove()
            ax.add_patch(PathPatch(veil.get_paths()[0], zorder=3, gid="masked", **_VEIL))

    def _write_values(self) -> None:
        """In the cells of a heat map, if all fit."""
        data = self._data
        for facet, (x, y), values in zip(self._facets, self._rulers, np.moveaxis(data.values, -1, 0), strict=False):
            texts = {at: number(values[at], np.ptp(values)).replace("-", "−") for at in np.ndindex(values.shape)}
            across, up = np.divide(size_of(facet), [np.ptp(x.ends), np.ptp(y.ends)])
            if self._numbers[-1:] == [None] or up < 11 or max(width(text, 7.5) for text in texts.values()) > across - 3:
                continue
            xs, ys = x.places(data.axes[0]), y.places(data.axes[1])
            for (i, j), text in texts.items():
                if not self._veiled[i, j]:
                    is_dark = np.dot(self._colours.to_rgba(values[i, j])[:3], [0.3, 0.59, 0.11]) < 0.5
                    look = plain(text, 7.5) | {"color": "white" if is_dark else INK, "in_layout": False}
                    facet.text(xs[i], ys[j], text, ha="center", va="center", **look)
        self._numbers = [None]


def _has_contours(data: EffectData) -> bool:
    return all(axis.is_numeric and len(np.unique(axis.coordinates)) > 1 for axis in data.axes)


def _cells(ruler: Ruler, grid: Any) -> tuple[Floats, Floats]:
    """Where each position's cell starts and ends."""
    places, n_points = ruler.flat(ruler.places(grid)), len(grid.points)
    starts, ends = places - ruler.slot / 2, places + ruler.slot / 2
    if not ruler.has_levels:
        points, which = np.unique(places[:n_points], return_inverse=True)
        edges = np.concatenate([points[:1], (points[:-1] + points[1:]) / 2, points[-1:]])
        starts[:n_points], ends[:n_points] = edges[which], edges[which + 1]
    return ruler.unflat(starts), ruler.unflat(ends)


def _colour_scale(data: EffectData) -> tuple[ScalarMappable, Floats]:
    """From dark to light; or, about a base, from blue through white to red."""
    low, high = float(data.values.min()), float(data.values.max())
    if data.shift is not None:
        base = float(data.shift.kind == "ratio")
        reach = max(high - base, base - low)
        low, high = base - reach, base + reach
    if high - low <= max(1e-12 * abs(high), *(track.rounding for track in data.tracks)):
        pad = 0.1 * abs(high) or 1.0
        low, high = low - 1.03 * pad, high + pad
    steps = np.asarray(MaxNLocator(12, steps=[1, 2, 5, 10], symmetric=False).tick_values(low, high))
    steps[0], steps[-1] = min(steps[0], low), max(steps[-1], high)
    colours = colormaps["viridis" if data.shift is None else "RdBu_r"]
    return ScalarMappable(
        BoundaryNorm(steps, colours.N) if _has_contours(data) else Normalize(low, high), colours
    ), steps


class _BesidePanel:
    """Places the colour bar at a fixed distance and width, whatever the panel's size."""

    def __init__(self, ax: Axes) -> None:
        self._ax = ax

    def __call__(self, bar: Axes, renderer: Any) -> Bbox:
        box, point = self._ax.bbox, self._ax.figure.dpi / 72
        place = Bbox.from_bounds(box.x1 + 6 * point, box.y0, 8 * point, box.height)
        return place.transformed(self._ax.figure.transSubfigure.inverted())


def _colour_bar(ax: Axes, colours: ScalarMappable) -> Axes:
    bar = ax.inset_axes((1.03, 0, 0.04, 1))
    bar.set_axes_locator(_BesidePanel(ax))
    Colorbar(bar, colours, spacing="proportional").outline.set_visible(False)
    bar.set_yscale("linear")
    tidy(bar)
    mark(bar.yaxis, Marking())
    return bar


def _facet_grid(n_series: int) -> tuple[int, int]:
    columns = 2 if n_series == 4 else min(n_series, 3)
    return math.ceil(min(n_series, MOST_FACETS) / columns), columns


def _facets(ax: Axes, n_series: int) -> list[Axes]:
    if n_series == 1:
        return [ax]
    ax.set_axis_off()
    (rows, columns), gap_x, gap_y = _facet_grid(n_series), 0.12, 0.22
    across, up = 1 / (columns + gap_x * (columns - 1)), 1 / (rows + gap_y * (rows - 1))
    facets = []
    for i in range(n_series):
        row, column = divmod(i, columns)
        facet = ax.inset_axes((column * across * (1 + gap_x), 1 - up - row * up * (1 + gap_y), across, up))
        tidy(facet)
        facet.tick_params(labelleft=column == 0, labelbottom=i + columns >= n_series)
        facets.append(facet)
    return facets
