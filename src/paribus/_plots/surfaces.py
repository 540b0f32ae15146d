"""A pair in colour: contours for two numbers, a heat map for two sets of levels."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from paribus._data.axis import Axis
from paribus._plots import words
from paribus._plots.colour_bar import ColourBar, colour_scale
from paribus._plots.feature_axis import FeatureAxis
from paribus._plots.layout import PanelSize
from paribus._plots.panel import Panel, name_side, size_of, tidy
from paribus._plots.style import GREY, INK, tick_size
from paribus._plots.text import height, plain, width, wrapped
from paribus._results.effect_data import MASKED_ABOVE, EffectData
from paribus._text import Language, Text, number
from paribus._types import Bools, Floats

MOST_FACETS = 12
_LONGEST_LEVEL = 110  # points
_NUMBER_SIZE = 7.5
_VEIL: dict[str, Any] = {"facecolor": (1, 1, 1, 0.68), "edgecolor": "#a3a3a3", "hatch": "///", "linewidth": 0}
_SOME_SERIES = Text("first {shown} of {total} series")


def surface_room(data: EffectData) -> PanelSize:
    rows, columns = _facet_grid(len(data.metadata))
    if _has_contours(data):
        return PanelSize(columns, rows)
    across, up = (axis.size for axis in data.axes)
    return PanelSize(
        min(columns * math.ceil(across / 7 + (up > 13) / 2), 3), rows * max(up / 12, 1.2), is_aligned=False
    )


class SurfacePanel(Panel):
    """Several series get a small map each, inside the one panel, on one colour scale."""

    def __init__(self, ax: Axes, data: EffectData, language: Language, in_grid: bool) -> None:
        super().__init__(ax, language)
        self._data, self._names = data, words.series_names(data, language)[:MOST_FACETS]
        shares = map(data.unsupported_in, range(len(self._names)))
        self._masked = np.array([data.values[..., 0] * 0 if own is None else own for own in shares]) > MASKED_ABOVE
        self._colours = colour_scale(data, in_steps=_has_contours(data))
        self._facets = _facets(ax, len(self._names))
        self._feature_axes = [
            self._draw(facet, data.values[..., i], self._masked[i]) for i, facet in enumerate(self._facets)
        ]
        self._bar = ColourBar(ax, self._colours, in_grid, clearance=14 * any(self._names))
        self._numbers: list[Any] = []
        self.x, self.y = self._feature_axes[0]
        self.x_label, self.y_label = (feature_axis.title for feature_axis in self._feature_axes[0])
        if self._masked.any():
            self.key[(words.EMPTY if data.is_second_order else words.MASKED).say(language)] = Patch(**_VEIL)
        self.fit_ticks()

    def fit_ticks(self) -> float:
        depths = []
        for facet, (x, y) in zip(self._facets, self._feature_axes, strict=True):
            across, up = size_of(facet)
            y.name_levels(up, _LONGEST_LEVEL)
            depths.append(x.name_levels(across, _LONGEST_LEVEL))
        return max(depths)

    def fit_labels(self) -> float:
        count, n_columns = len(self._facets), _facet_grid(len(self._facets))[1]
        some = f" ({_SOME_SERIES.format(shown=count, total=len(self._data.metadata)).say(self.language)})"
        self._bar.name(words.effect_quantity(self._data, self.language) + some * (count < len(self._data.metadata)))
        for i, (facet, name) in enumerate(zip(self._facets, self._names, strict=True)):
            across, up = size_of(facet)
            if name:
                facet.set_title(wrapped(name, across, tick_size(), 1), y=1, pad=4, **plain(name, tick_size()))
            name_side(facet.xaxis, self.x_label * (i + n_columns >= count), across)
            name_side(facet.yaxis, self.y_label * (i % n_columns == 0), up)
        if not _has_contours(self._data):
            self._write_values()
        return self._bar.height or height(self._facets[0].get_title(), tick_size())

    def _draw(self, ax: Axes, values: Floats, masked: Bools) -> tuple[FeatureAxis, FeatureAxis]:
        as_levels, (first, second) = not _has_contours(self._data), self._data.axes
        x, y = (
            FeatureAxis(ax.xaxis, [first], self.language, as_levels),
            FeatureAxis(ax.yaxis, [second], self.language, as_levels),
        )
        look: dict[str, Any] = {"cmap": self._colours.cmap, "norm": self._colours.norm}
        is_cell = np.ones(values.shape, bool)
        if not as_levels:
            xs, across = np.unique(x.places(first)[: len(first.points)], return_index=True)
            ys, up = np.unique(y.places(second)[: len(second.points)], return_index=True)
            contours = ax.contourf(xs, ys, values[np.ix_(across, up)].T, levels=look["norm"].boundaries, **look)
            contours.set(edgecolor="face", linewidth=0.2, gid="contours")  # no seams in a PDF
            is_cell[: len(first.points), : len(second.points)] = False
        sides, floors = _cell_edges(x, first), _cell_edges(y, second)
        corners = _corners(sides, floors)
        if is_cell.any():
            look |= {"edgecolors": "white" if as_levels else "face", "linewidths": 0.6 if as_levels else 0.2}
            ax.add_collection(PolyCollection(list(corners[is_cell]), array=values[is_cell], gid="cells", **look))
        if masked.any():
            if self._data.is_second_order:
                corners = _corners(_bin_edges(x, first), _bin_edges(y, second))
            outline = Path.make_compound_path_from_polys(corners[masked])
            ax.add_artist(PathPatch(outline, zorder=3, snap=False, gid="masked", **_VEIL))
        ax.set(xlim=(sides.min(), sides.max()), ylim=(floors.min(), floors.max())[:: -1 if as_levels else 1])
        ax.spines[:].set_visible(False)
        ax.grid(False)
        return x, y

    def _write_values(self) -> None:
        """In the cells of a heat map, if all of them fit."""
        data = self._data
        while self._numbers:
            self._numbers.pop().remove()
        texts = {at: number(value, np.ptp(data.values)).replace("-", "−") for at, value in np.ndenumerate(data.values)}
        x, y = self._feature_axes[0]
        across, up = np.divide(size_of(self._facets[0]), [np.ptp(x.ends), np.ptp(y.ends)])
        if up < 1.5 * _NUMBER_SIZE or any(width(text, _NUMBER_SIZE) > across - 3 for text in texts.values()):
            return
        xs, ys = x.places(data.axes[0]).tolist(), y.places(data.axes[1]).tolist()
        for (i, j, series), text in texts.items():
            if series < len(self._facets):
                is_dark = np.dot(self._colours.to_rgba(data.values[i, j, series])[:3], [0.3, 0.59, 0.11]) < 0.5
                colour = GREY if self._masked[series, i, j] else "white" if is_dark else INK
                look: dict[str, Any] = plain(text, _NUMBER_SIZE) | {"color": colour, "zorder": 4, "in_layout": False}
                self._numbers.append(self._facets[series].text(xs[i], ys[j], text, ha="center", va="center", **look))


def _has_contours(data: EffectData) -> bool:
    return all(axis.is_numeric and len(np.unique(axis.coordinates)) > 1 for axis in data.axes)


def _cell_edges(feature_axis: FeatureAxis, grid: Axis) -> Floats:
    """Where each position's cell starts and ends, of shape (positions, 2)."""
    places, n_points = feature_axis.flat(feature_axis.places(grid)), len(grid.points)
    starts, ends = places - feature_axis.slot / 2, places + feature_axis.slot / 2
    if not feature_axis.has_levels:
        points, which = np.unique(places[:n_points], return_inverse=True)
        edges = np.concatenate([points[:1], (points[:-1] + points[1:]) / 2, points[-1:]])
        starts[:n_points], ends[:n_points] = edges[which], edges[which + 1]
    return np.column_stack([feature_axis.unflat(starts), feature_axis.unflat(ends)])


def _bin_edges(feature_axis: FeatureAxis, grid: Axis) -> Floats:
    """The same for ALE, where a number stands for the bin that ends at it."""
    edges, points = _cell_edges(feature_axis, grid), feature_axis.places(grid)[: len(grid.points)]
    if not feature_axis.has_levels:
        edges[: len(points)] = np.column_stack([np.append(points[0], points[:-1]), points])
    return edges


def _corners(sides: Floats, floors: Floats) -> Floats:
    return np.stack(np.broadcast_arrays(sides[:, None, [0, 0, 1, 1]], floors[None, :, [0, 1, 1, 0]]), axis=-1)


def _facet_grid(n_series: int) -> tuple[int, int]:
    columns = 2 if n_series == 4 else min(n_series, 3)
    return math.ceil(min(n_series, MOST_FACETS) / columns), columns


def _facets(ax: Axes, n_series: int) -> list[Axes]:
    if n_series == 1:
        return [ax]
    ax.set_axis_off()
    (rows, columns), gap_x, gap_y = _facet_grid(n_series), 0.14, 0.2
    across, up = 1 / (columns + gap_x * (columns - 1)), 1 / (rows + gap_y * (rows - 1))
    facets = []
    for i in range(n_series):
        row, column = divmod(i, columns)
        facet = ax.inset_axes((column * across * (1 + gap_x), 1 - up - row * up * (1 + gap_y), across, up))
        tidy(facet)
        facet.tick_params(labelleft=column == 0, labelbottom=i + columns >= n_series)
        facets.append(facet)
    return facets
