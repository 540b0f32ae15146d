"""One panel's frame, labels and key, whatever is drawn in it."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from paribus._data.axis import Axis
from paribus._plots.feature_axis import LONGEST_LEVEL, FeatureAxis
from paribus._plots.style import label_size, tick_size, title_size
from paribus._plots.text import height, plain, wrapped
from paribus._text import Language
from paribus._types import Floats


class Panel:
    """Words are set in `fit_*`, once the layout has said how much room they have."""

    def __init__(self, ax: Axes, language: Language) -> None:
        self.ax, self.language = ax, language
        self.title = self.x_label = self.y_label = ""
        self.key: dict[str, Artist] = {}  # marks that mean the same in every panel of a figure
        self.own_key: dict[str, Artist] = {}
        self.key_title = self._shown_title = ""
        self.x: FeatureAxis | None = None
        self.y: FeatureAxis | None = None  # only a pair in colour has a feature up its side
        vars(ax)["_paribus_panel"] = self
        tidy(ax)

    def fit_ticks(self) -> float:
        """Returns the points of height that the ticks' labels take beyond one line."""
        across, up = size_of(self.ax)
        return 0.0 if self.x is None else self.x.name_levels(across, min(LONGEST_LEVEL, max(0.8 * up, 60)))

    def fit_labels(self) -> float:
        """Returns the points of height that the title and the label's further lines take."""
        across, up = size_of(self.ax)
        side = rcParams["axes.titlelocation"]
        is_users = self.ax.get_title(side) not in ("", self._shown_title)
        if (self.title or self._shown_title) and not is_users:
            self._shown_title = title = wrapped(self.title, across, title_size())
            # A later title of the user's keeps this one's place, so only a report's chart may move it.
            is_for_page = getattr(self.ax.figure, "is_lone", False)
            place: dict[str, Any] = {"x": 0, "ha": "left"} if is_for_page else {}
            self.ax.set_title(title, fontweight="normal", **place, **plain(title, title_size()))
        name_side(self.ax.xaxis, self.x_label, across)
        name_side(self.ax.yaxis, self.y_label, up)
        return height(self.ax.get_title(side), title_size()) + height(self.ax.get_xlabel(), label_size()) - label_size()

    def make_room(self, key: Bbox) -> bool:
        """If a key here would hide something, clear the top of the panel for it. Returns whether it did."""
        return False


def panel_of(ax: Any) -> Panel | None:
    panel: Panel | None = vars(ax).get("_paribus_panel")
    return panel


def x_positions(ax: Axes, axis: Axis) -> Floats:
    """The data coordinates at which each position of a drawn axis lies, missing included."""
    panel = panel_of(ax)
    assert panel is not None
    assert panel.x is not None
    return panel.x.places(axis)


def y_positions(ax: Axes, axis: Axis) -> Floats:
    """The same for the second feature of a pair in colour."""
    panel = panel_of(ax)
    assert panel is not None
    assert panel.y is not None
    return panel.y.places(axis)


def size_of(ax: Axes) -> tuple[float, float]:
    """In points."""
    across, up = np.asarray(ax.bbox.size) * 72 / ax.figure.dpi
    return float(across), float(up)


def name_side(side: Any, text: str, room: float) -> None:
    text = wrapped(text, room, label_size(), most_lines=3)
    side.set_label_text(text, **plain(text, label_size()))


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=tick_size(), length=3, labelfontfamily=plain("", tick_size())["fontfamily"])
    ax.tick_params("y", labelsize=tick_size("y"))
    for tick in (*ax.xaxis.majorTicks, *ax.yaxis.majorTicks):  # later ticks copy the first
        tick.label1.set_usetex(False)
        tick.label2.set_usetex(False)
