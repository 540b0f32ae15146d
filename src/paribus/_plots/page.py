"""Panels on a figure: their grid, the room for their words, and one key for all."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from paribus._data.axis import Axis
from paribus._errors import InputTypeError
from paribus._plots.figures import Chart, embed_fonts, new_figure
from paribus._plots.fonts import warn_of_missing
from paribus._plots.lettering import plain, shortened, width
from paribus._plots.panel import Panel, panel_of, size_of
from paribus._plots.style import SMALL_SIZE

_PANEL = (3.3, 2.45)  # inches, in a grid
_ALONE = (5.2, 3.3)
_KEY_HANDLE = 5 * SMALL_SIZE  # points beside each text of a key


@dataclass(frozen=True)
class Room:
    """What a panel needs, in ordinary panels."""

    columns: int = 1
    height: float = 1.0

    @classmethod
    def along(cls, axis: Axis, n_series: int = 1) -> "Room":
        return cls(1 if axis.is_numeric else min(math.ceil(axis.size * max(n_series / 4, 1) / 13), 3))


def axes_for(ax: Axes | None, room: Room) -> Axes:
    if ax is None:
        return new_grid([room])[0]
    if not isinstance(ax, Axes):
        raise InputTypeError(f"ax must be one matplotlib Axes; got {type(ax).__name__}. From a grid, pass axes[0].")
    return ax


def new_grid(rooms: Sequence[Room]) -> list[Axes]:
    """Axes in reading order, in a new figure."""
    if len(rooms) == 1:
        across, up = _ALONE[0] + 1.6 * (rooms[0].columns - 1), max(_ALONE[1], _PANEL[1] * rooms[0].height)
        return [new_figure(across, up).add_subplot()]
    total = sum(room.columns for room in rooms)
    n_columns = max(2 if total in (2, 4) else 3 if total <= 12 else 4, *(room.columns for room in rooms))
    heights: list[float] = []
    cells, used = [], n_columns
    for room in rooms:
        if used + room.columns > n_columns:
            heights.append(0.0)
            used = 0
        cells.append((len(heights) - 1, slice(used, used + room.columns)))
        heights[-1], used = max(heights[-1], room.height), used + room.columns
    figure = new_figure(_PANEL[0] * n_columns, _PANEL[1] * sum(heights))
    figure.set_layout_engine("constrained", h_pad=0.08, w_pad=0.08)
    grid = figure.add_gridspec(len(heights), n_columns, height_ratios=heights)
    return [figure.add_subplot(grid[cell]) for cell in cells]


def finish(ax: Axes) -> Figure:
    """Set the words of this panel or, on a figure of our own, of all."""
    figure = ax.figure.figure
    assert isinstance(figure, Figure)
    if isinstance(figure, Chart) and ax.get_subplotspec() is not None:
        _finish_chart(figure, [panel for one in figure.axes if (panel := panel_of(one)) and one.get_subplotspec()])
        words = figure.findobj(Text)
    else:
        panel = panel_of(ax)
        assert panel is not None
        embed_fonts(figure)
        panel.fit_ticks()
        panel.fit_labels()
        if key := panel.own_key | panel.key:
            room = size_of(ax)[0]
            _legend(ax.legend, key, room, room * (len(key) > 6), loc="best", framealpha=0.85, edgecolor="none")
        words = ax.findobj(Text)
    warn_of_missing(text.get_text() for text in words)
    return figure


def _finish_chart(figure: Chart, panels: Sequence[Panel]) -> None:
    for old in [*figure.legends, *(panel.ax.get_legend() for panel in panels)]:
        if old is not None:
            old.remove()
    if not figure.grown_by:  # else the labels of an earlier plot are in place, and have had their room
        for panel in panels:
            panel.ax.set_ylabel("y" * bool(panel.y_label), **plain("", SMALL_SIZE))
    _lay_out(figure)
    depths = [panel.fit_ticks() for panel in panels]
    if any(depths):  # slanted labels also take width
        figure.grow(max(figure.grown_by, _by_row(panels, depths)))
        _lay_out(figure)
        depths = [panel.fit_ticks() for panel in panels]
    words = _by_row(panels, depths) + _by_row(panels, [panel.fit_labels() for panel in panels])
    figure.grow(words + _add_key(figure, panels))


def _lay_out(figure: Figure) -> None:
    if (engine := figure.get_layout_engine()) is not None:
        engine.execute(figure)


def _by_row(panels: Sequence[Panel], points: Sequence[float]) -> float:
    """The inches that the rows need in all."""
    rows: dict[int, float] = {}
    for panel, need in zip(panels, points, strict=True):
        cell: Any = panel.ax.get_subplotspec()
        rows[cell.rowspan.start] = max(rows.get(cell.rowspan.start, 0.0), need)
    return sum(rows.values()) / 72


def _add_key(figure: Chart, panels: Sequence[Panel]) -> float:
    """Below the panels, where it hides nothing. Returns its height in inches."""
    if len(panels) == 1:
        return _key_below(panels[0], panels[0].own_key | panels[0].key) / 72
    inches = _by_row(panels, [_key_below(panel, panel.own_key) for panel in panels])
    shared = {text: mark for panel in panels for text, mark in panel.key.items()}
    if not shared:
        return inches
    room = figure.get_figwidth() * 72 - 20
    legend = _legend(figure.legend, shared, room, room, loc="outside lower center", frameon=False)
    return inches + legend.get_window_extent().height / figure.dpi + 0.15


def _key_below(panel: Panel, key: Mapping[str, Artist]) -> float:
    """Returns its height in points."""
    if not key:
        return 0.0
    ax, room = panel.ax, size_of(panel.ax)[0]
    boxes = [box for one in (ax, *ax.child_axes) if one.axison and (box := one.xaxis.get_tightbbox())]
    depth = max((ax.bbox.y0 - box.y0 for box in boxes), default=0.0) / ax.figure.dpi
    anchor = ax.transAxes + ScaledTranslation(0, -depth, ax.figure.figure.dpi_scale_trans)
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": anchor, "borderaxespad": 0.3}
    return float(
        _legend(ax.legend, key, room, room, frameon=False, **place).get_window_extent().height * 72 / ax.figure.dpi
    )


def _legend(make: Callable[..., Legend], key: Mapping[str, Artist], longest: float, room: float, **look: Any) -> Legend:
    """In as many columns as fit the room."""
    texts = shortened(list(key), max(longest - _KEY_HANDLE, 60), SMALL_SIZE)
    widths = [width(text, SMALL_SIZE) + _KEY_HANDLE for text in texts]

    def fits(rows: int) -> bool:
        return sum(max(widths[i : i + rows]) for i in range(0, len(widths), rows)) <= room

    n_rows = next(rows for rows in range(1, len(texts) + 1) if rows == len(texts) or fits(rows))
    spacing = {"handlelength": 2.6, "handletextpad": 0.6, "columnspacing": 1.4, "labelspacing": 0.35}
    # Matplotlib would drop a label that starts with "_", so the texts are set afterwards.
    blanks = ["-"] * len(texts)
    legend = make(
        list(key.values()), blanks, ncols=math.ceil(len(texts) / n_rows), fontsize=SMALL_SIZE, **spacing, **look
    )
    for shown, text in zip(legend.get_texts(), texts, strict=True):
        shown.set(text=text, **plain(text, SMALL_SIZE))
    return legend
