"""Laying out a figure: the grid of panels, and room for their labels and legends."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from paribus._data.axis import Axis
from paribus._errors import InputError, InputTypeError
from paribus._plots.curve_panel import CurvePanel
from paribus._plots.figures import Chart, embed_fonts, new_figure
from paribus._plots.fonts import warn_of_missing
from paribus._plots.legends import legend_at_foot, legend_below, legend_inside, shared_legend
from paribus._plots.panel import Panel, panel_of
from paribus._plots.style import LABEL_SIZE, SMALL_SIZE, is_changed, tick_size
from paribus._plots.text import LINE, height, plain, width

MOST_PANELS = 120
_PANEL = (3.3, 2.45)  # inches, in a grid
_ALONE = (5.2, 3.3)
_NARROWEST, _LEVELS_IN_NARROWEST = 1.6, 8  # in a figure for a paper
# In points.
_EDGE, _TICK, _GAP = 6.0, 7.0, 4.0
_FOOT = _TICK + LINE * (SMALL_SIZE + LABEL_SIZE) + 2 * _GAP  # one line of ticks' labels, and the feature's name


@dataclass(frozen=True)
class PanelSize:
    """A panel's width and height, as multiples of an ordinary panel's."""

    columns: int = 1
    height: float = 1.0
    is_aligned: bool = True  # else its labels may be long, and must not widen the margins of a whole column

    @classmethod
    def along(cls, axis: Axis, n_series: int = 1) -> "PanelSize":
        return cls(1 if axis.is_numeric else min(math.ceil(axis.size * max(n_series / 4, 1) / 13), 3))


def axes_for(ax: Axes | None, panel_size: PanelSize) -> Axes:
    if ax is None:
        return new_grid([panel_size])[0]
    if not isinstance(ax, Axes):
        raise InputTypeError(f"ax must be one matplotlib Axes; got {type(ax).__name__}. From a grid, pass axes[0].")
    return ax


def new_grid(sizes: Sequence[PanelSize], ncols: int | None = None) -> list[Axes]:
    """One axes for each size, in a new figure."""
    if not 1 <= len(sizes) <= MOST_PANELS:
        raise InputError(
            f"A figure holds 1 to {MOST_PANELS} panels, but this result has {len(sizes):,} entries. "
            "Plot one, as in result[name].plot(), or name those that you want in `features`."
        )
    if ncols is not None and (isinstance(ncols, bool) or not isinstance(ncols, Integral) or ncols < 1):
        raise InputError(f"`ncols` must be a whole number of at least 1; got {ncols!r:.80}.")
    # Larger letters get some more room, and are still larger beside the panel.
    zoom = max(tick_size() / SMALL_SIZE, 1) ** 0.5
    if len(sizes) == 1:
        across, up = _ALONE[0] + 1.6 * (sizes[0].columns - 1), max(_ALONE[1], _PANEL[1] * sizes[0].height)
        size = rcParams["figure.figsize"] if is_changed("figure.figsize") else (zoom * across, zoom * up)
        return [new_figure(*size).add_subplot()]
    total = sum(panel_size.columns for panel_size in sizes)
    if ncols is None:
        n_columns = max(
            2 if total in (2, 4) else 3 if total <= 12 else 4, *(panel_size.columns for panel_size in sizes)
        )
    else:
        n_columns, sizes = min(int(ncols), len(sizes)), [replace(panel_size, columns=1) for panel_size in sizes]
    cells, heights = _pack(sizes, n_columns)
    figure = new_figure(zoom * _PANEL[0] * n_columns, zoom * _PANEL[1] * sum(heights))
    figure.set_layout_engine("constrained", h_pad=0.08, w_pad=0.08)
    return _subplots(figure, sizes, cells, heights, n_columns)


def paper_grid(axes: Sequence[Axis], width: float, in_pyplot: bool) -> list[Axes]:
    """A panel along each axis, in a figure of exactly this many inches across. Panels keep their order."""
    most = max(int(width / _NARROWEST), 1)
    spans = [1 if axis.is_numeric else min(math.ceil(axis.size / _LEVELS_IN_NARROWEST), most) for axis in axes]
    total = sum(spans)
    is_stacked = most <= 2 and total <= 3
    n_columns = 1 if is_stacked else max(min(2 if total == 4 else total, most, 3 if total <= 9 else 4), *spans)
    sizes = [PanelSize(min(span, n_columns)) for span in spans]
    cells, heights = _pack(sizes, n_columns, keeps_order=True)
    row = min(0.5 * width / n_columns + 0.55, 3.0)
    figure = (new_figure if in_pyplot else Chart.detached)(width, row * len(heights))
    figure.set_layout_engine("constrained")
    return _subplots(figure, sizes, cells, heights, n_columns)


def _subplots(
    figure: Figure,
    sizes: Sequence[PanelSize],
    cells: Sequence[tuple[int, slice]],
    heights: Sequence[float],
    n_columns: int,
) -> list[Axes]:
    grid = figure.add_gridspec(len(heights), n_columns, height_ratios=heights)
    return [
        figure.add_subplot(grid[cell] if panel_size.is_aligned else grid[cell].subgridspec(1, 1)[0])
        for cell, panel_size in zip(cells, sizes, strict=True)
    ]


def _pack(
    sizes: Sequence[PanelSize], n_columns: int, keeps_order: bool = False
) -> tuple[list[tuple[int, slice]], list[float]]:
    """Put each panel in the first row that has room for it. Returns the panels' cells and the rows' heights."""
    cells, used, heights, row = [], [0] * len(sizes), [0.0] * len(sizes), 0
    for panel_size in sizes:
        row = next(
            at for at in range(row if keeps_order else 0, len(used)) if used[at] + panel_size.columns <= n_columns
        )
        cells.append((row, slice(used[row], used[row] + panel_size.columns)))
        used[row], heights[row] = used[row] + panel_size.columns, max(heights[row], panel_size.height)
    return cells, [height for height in heights if height]


def finish(ax: Axes) -> Figure:
    """Fit the labels and legend of this panel or, in a figure that paribus made, of every panel."""
    figure = ax.figure.figure
    assert isinstance(figure, Figure)
    if isinstance(figure, Chart) and figure.is_lone and isinstance(panel := panel_of(ax), CurvePanel):
        _fit_report_chart(figure, panel)
        words = ax.findobj(Text)
    elif isinstance(figure, Chart) and ax.get_subplotspec() is not None:
        if figure.is_lone:
            figure.set_layout_engine("constrained")
        _finish_chart(figure, [panel for one in figure.axes if (panel := panel_of(one)) and one.get_subplotspec()])
        words = figure.findobj(Text)
    else:
        embed_fonts(figure)
        _finish_users_axes(ax)
        words = ax.findobj(Text)
    warn_of_missing(text.get_text() for text in words)
    return figure


def _finish_users_axes(ax: Axes) -> None:
    """In a user's figure, whose size stays. Without a layout engine, the axes shrink if words would be cut off."""
    panel = panel_of(ax)
    assert panel is not None
    for is_last in (False, False, True):
        panel.fit_ticks()
        panel.fit_labels()
        if is_last or ax.figure.figure.get_layout_engine() is not None or not _shrink_to_fit(panel):
            break
    legend_inside(panel)


def _shrink_to_fit(panel: Panel) -> bool:
    """Shrink the axes until their labels are inside the figure. Returns whether they moved."""
    ax = panel.ax
    whole, page, box = ax.get_tightbbox(for_layout_only=True), ax.figure.bbox.padded(-2), ax.bbox
    if whole is None or ax.get_axes_locator() is not None:
        return False
    # A colour bar takes its room from the panel, as matplotlib's own does.
    cell = ax.get_subplotspec()
    right = cell.get_position(ax.figure.figure).x1 * page.x1 if cell and ax.child_axes else page.x1
    over = np.maximum([page.x0 - whole.x0, page.y0 - whole.y0, whole.x1 - right, whole.y1 - page.y1], 0)
    if over.max() < 1 or (over[:2] + over[2:] > 0.6 * np.asarray(box.size)).any():
        return False
    inner = Bbox.from_extents(*(box.extents + over * [1, 1, -1, -1]))
    ax.set_position(inner.transformed(ax.figure.transSubfigure.inverted()))
    ax.set_in_layout(True)  # so that a later tight_layout still arranges it
    return True


def _finish_chart(figure: Chart, panels: Sequence[Panel]) -> None:
    for old in [*figure.legends, *(panel.ax.get_legend() for panel in panels)]:
        if old is not None:
            old.remove()
    if not figure.grown_by:  # else the labels of an earlier plot are in place, and have had their room
        for panel in panels:
            panel.ax.set_ylabel("y" if panel.y_label else "", **plain("", tick_size()))
    _lay_out(figure)
    depths = [panel.fit_ticks() for panel in panels]
    if any(depths):  # slanted labels also take width
        figure.grow(max(figure.grown_by, _by_row(panels, depths)))
        _lay_out(figure)
        depths = [panel.fit_ticks() for panel in panels]
    words = _by_row(panels, depths) + _by_row(panels, [panel.fit_labels() for panel in panels])
    figure.grow(words + _add_legends(figure, panels))


def _lay_out(figure: Figure) -> None:
    if (engine := figure.get_layout_engine()) is not None:
        engine.execute(figure)


def _by_row(panels: Sequence[Panel], points: Sequence[float]) -> float:
    """The sum, in inches, of each row's greatest need in points."""
    rows: dict[int, float] = {}
    for panel, need in zip(panels, points, strict=True):
        cell: Any = panel.ax.get_subplotspec()
        row = cell.get_topmost_subplotspec().rowspan.start
        rows[row] = max(rows.get(row, 0.0), need)
    return sum(rows.values()) / 72


def _add_legends(figure: Chart, panels: Sequence[Panel]) -> float:
    """Below the panels, where they hide nothing. Returns their height in inches."""
    if len(panels) == 1:
        return legend_below(panels[0], panels[0].own_key | panels[0].key) / 72
    own = _by_row(panels, [legend_below(panel, panel.own_key) for panel in panels])
    return own + shared_legend(figure, panels) / 72


def _fit_report_chart(figure: Chart, panel: Panel) -> None:
    """Set a report chart's margins from the sizes of its text. The panel keeps its height, and the figure grows.

    A report has dozens of charts, and matplotlib's layout engine would take about as long again as drawing them.
    """
    ax, panel.title = panel.ax, figure.note or panel.title
    across, up = figure.get_figwidth() * 72, (figure.get_figheight() - figure.grown_by) * 72 - _FOOT - _EDGE

    def place(left: float, right: float, foot: float) -> None:
        whole = figure.get_figheight() * 72
        ax.set_position((left / across, foot / whole, 1 - (left + right) / across, up / whole))

    place(_EDGE, _EDGE, _FOOT)
    panel.fit_labels()
    beside = _TICK + _GAP + max((width(label.get_text(), SMALL_SIZE) for label in ax.get_yticklabels()), default=0.0)
    left, right = beside + height(ax.get_ylabel(), LABEL_SIZE) + 1, _EDGE
    for _ in range(3):
        place(left, right, _FOOT)
        panel.fit_ticks()
        before, after, below = _tick_overhang(panel, across - left - right)
        if before <= left and after <= right:
            break
        left, right = max(left, before + 2), max(right, after + 2)
    panel.fit_labels()
    below += _TICK + _GAP
    foot = below + height(ax.get_xlabel(), LABEL_SIZE) + _GAP + legend_at_foot(panel)
    top = height(ax.get_title(), SMALL_SIZE) + _GAP if ax.get_title() else 0.0
    figure.grow((foot - _FOOT + top) / 72)
    place(left, right, foot)
    ax.xaxis.set_label_coords(0.5, -below / up)
    ax.yaxis.set_label_coords(-beside / (across - left - right), 0.5)


def _tick_overhang(panel: Panel, length: float) -> tuple[float, float, float]:
    """How far the x-axis's labels go beyond the panel: to the left, to the right, and down."""
    ax, reaches = panel.ax, [(0.0, 0.0, LINE * SMALL_SIZE)]
    shares = (ax.get_xaxis_transform() - ax.transAxes).transform(np.outer(ax.get_xticks(), [1, 0]))[:, 0]
    for label, x in zip(ax.get_xticklabels(), shares * length, strict=True):
        text, size, angle = label.get_text(), float(label.get_fontsize()), math.radians(label.get_rotation())
        long, tall = width(text, size), height(text, size)
        back, forth = (long * math.cos(angle), tall / 2) if angle else (long / 2, long / 2)
        reaches.append((back - x, x + forth - length, long * math.sin(angle) + tall * math.cos(angle)))
    before, after, below = np.max(reaches, axis=0).tolist()
    return before, after, below
