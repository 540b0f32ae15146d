"""Legends that fit, with users' names as text."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from paribus._plots.panel import Panel, size_of
from paribus._plots.style import key_size
from paribus._plots.text import height, plain, shortened, width, wrapped
from paribus._plots.traces import part_id

_HANDLE, _ROW = 4.4, 1.42  # in font sizes: the room beside each text, and a row's height


def legend_inside(panel: Panel) -> None:
    """For a user's own axes, around which there may be no room."""
    if key := panel.own_key | panel.key:
        room = size_of(panel.ax)[0] - 12
        look: dict[str, Any] = {"loc": "best", "framealpha": 0.85, "edgecolor": "none"}
        if panel.y is not None:  # colour fills the panel, so the key goes above it and its titles
            titles = 14 / 72 * any(one.title.get_text() for one in (panel.ax, *panel.ax.child_axes))
            look = {"loc": "lower right", "frameon": False, "borderaxespad": 0} | _anchored(panel, (1, 1), titles)
        legend, _ = _legend(panel.ax.legend, key, panel.key_title, room, len(key) > 6, look)
        if panel.make_room(legend.get_window_extent()):
            legend.set_loc("upper left")


def legend_below(panel: Panel, key: Mapping[str, Artist]) -> float:
    """Put a legend under the panel's labels. Returns its height in points."""
    if not key:
        return 0.0
    ax = panel.ax
    boxes = [box for one in (ax, *ax.child_axes) if one.axison and (box := one.xaxis.get_tightbbox())]
    depth = max((ax.bbox.y0 - box.y0 for box in boxes), default=0.0) / ax.figure.dpi
    look = {"loc": "upper center", "frameon": False, "borderaxespad": 0.3} | _anchored(panel, (0.5, 0), -depth)
    return _legend(ax.legend, key, panel.key_title, size_of(ax)[0] + 10, True, look)[1]


def legend_at_foot(panel: Panel) -> float:
    """Across the foot of a figure that holds only this panel. Returns its height in points."""
    if not (key := panel.own_key | panel.key):
        return 0.0
    # A page hides these at first, and they leave no gap at the end.
    key = dict(sorted(key.items(), key=lambda entry: entry[1].get_gid() == part_id(None, is_detail=True)))
    figure = panel.ax.figure.figure
    look = {"loc": "lower center", "frameon": False, "borderaxespad": 0}
    look |= {"bbox_to_anchor": (0.5, 0), "bbox_transform": figure.transFigure}
    return _legend(panel.ax.legend, key, panel.key_title, figure.get_figwidth() * 72, True, look)[1]


def shared_legend(figure: Figure, panels: Sequence[Panel]) -> float:
    """At the foot of the figure. Returns its height in points."""
    key: dict[str, Artist] = {}
    for text, sample in (entry for panel in panels for entry in panel.key.items()):
        first = key.setdefault(text, sample)
        # A series may be a line in one panel and dots in another.
        if isinstance(first, Line2D) and isinstance(sample, Line2D):
            lined, dotted = (first, sample) if sample.get_linestyle() == "None" else (sample, first)
            if dotted.get_marker() != "none":
                lined.set_marker(dotted.get_marker())
            key[text] = lined
    look = {"loc": "outside lower center", "frameon": False}
    return _legend(figure.legend, key, "", figure.get_figwidth() * 72 - 20, True, look)[1] + 10 if key else 0.0


def _anchored(panel: Panel, place: tuple[float, float], inches_up: float) -> dict[str, Any]:
    shift = ScaledTranslation(0, inches_up, panel.ax.figure.figure.dpi_scale_trans)
    return {"bbox_to_anchor": place, "bbox_transform": panel.ax.transAxes + shift}


def _legend(
    make: Callable[..., Legend], key: Mapping[str, Artist], title: str, room: float, in_columns: bool, look: Any
) -> tuple[Legend, float]:
    """A legend with as few rows as fit the room, and its height in points."""
    texts = shortened(list(key), max(room - _HANDLE * key_size(), 60), key_size())
    widths = [width(text, key_size()) + _HANDLE * key_size() for text in texts]

    def fits(count: int) -> bool:
        """Matplotlib shares the entries out evenly among the columns."""
        return in_columns and sum(column.max() for column in np.array_split(widths, count)) <= room

    counts = [math.ceil(len(texts) / rows) for rows in range(1, len(texts) + 1)]
    n_rows = math.ceil(len(texts) / next(count for count in counts if count == 1 or fits(count)))
    look |= {"handlelength": 2.5, "handletextpad": 0.6, "columnspacing": 1.3, "labelspacing": 0.35}
    # Matplotlib would drop a label that starts with "_", so the texts are set afterwards.
    legend = make(
        list(key.values()), ["-"] * len(texts), ncols=math.ceil(len(texts) / n_rows), fontsize=key_size(), **look
    )
    for shown, handle, sample, text in zip(legend.get_texts(), legend.legend_handles, key.values(), texts, strict=True):
        shown.set(text=text, gid=sample.get_gid(), **plain(text, key_size()))
        if handle is not None:
            handle.set_gid(sample.get_gid())
    if title := wrapped(title, room, key_size(), 2):
        legend.set_title(title)
        legend.get_title().set(**plain(title, key_size()))
    return legend, (n_rows + 0.4 + (0.2 if title else 0)) * _ROW * key_size() + height(title, key_size())
