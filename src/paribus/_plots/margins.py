"""A lone curve's margins, from the sizes of its words.

A report has dozens of such charts, and matplotlib's layout engine would take longer than drawing them.
"""

import math

import numpy as np

from paribus._plots.figures import Chart
from paribus._plots.key import key_at_foot
from paribus._plots.lettering import LINE, height, width
from paribus._plots.panel import Panel
from paribus._plots.style import LABEL_SIZE, SMALL_SIZE

# In points.
_EDGE, _TICK, _GAP = 6.0, 7.0, 4.0
_FOOT = _TICK + LINE * (SMALL_SIZE + LABEL_SIZE) + 2 * _GAP  # one line of ticks' labels, and the feature's name


def fit_alone(figure: Chart, panel: Panel) -> None:
    """The panel keeps its height, and the figure grows by what its words and key need."""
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
        before, after, below = _reach(panel, across - left - right)
        if before <= left and after <= right:
            break
        left, right = max(left, before + 2), max(right, after + 2)
    panel.fit_labels()
    below += _TICK + _GAP
    foot = below + height(ax.get_xlabel(), LABEL_SIZE) + _GAP + key_at_foot(panel)
    figure.grow((foot - _FOOT + height(ax.get_title(), SMALL_SIZE) + _GAP * bool(ax.get_title())) / 72)
    place(left, right, foot)
    ax.xaxis.set_label_coords(0.5, -below / up)
    ax.yaxis.set_label_coords(-beside / (across - left - right), 0.5)


def _reach(panel: Panel, length: float) -> tuple[float, float, float]:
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
