"""A surface's colour scale, and the bar that explains it."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.colors import BoundaryNorm, Normalize
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from paribus._plots.panel import name_side, size_of, tidy
from paribus._plots.ticks import TickSettings, set_ticks
from paribus._results.effect_data import EffectData

_GAP, _THICKNESS = 6, 7  # points


def colour_scale(data: EffectData, in_steps: bool) -> ScalarMappable:
    """From dark to light; or, about a base, from blue through white to red."""
    low, high = float(data.values.min()), float(data.values.max())
    if (base := data.base) is not None:
        reach = max(high - base, base - low)
        low, high = base - reach, base + reach
    if high - low <= max(1e-12 * abs(high), *(meta.rounding for meta in data.metadata)):
        pad = 0.1 * abs(high) or 1.0
        low, high = low - pad, high + pad
        steps = np.array([low, high])  # one colour, so that rounding draws no pattern
    else:
        steps = np.asarray(MaxNLocator(12, steps=[1, 2, 5, 10]).tick_values(low, high))
        steps[0], steps[-1] = min(steps[0], low), max(steps[-1], high)
    colours = colormaps["viridis" if base is None else "RdBu_r"]
    return ScalarMappable(BoundaryNorm(steps, colours.N) if in_steps else Normalize(low, high), colours)


class ColourBar:
    """An inset, so that the figure keeps one axes a panel. On top it takes no width from a grid's column."""

    def __init__(self, ax: Axes, colours: ScalarMappable, on_top: bool, clearance: float = 0.0) -> None:
        self._ax, self.on_top, self._gap = ax, on_top, _GAP + clearance if on_top else _GAP
        bar = ax.inset_axes((1, 0, 0.04, 1), gid="colour bar")
        bar.set_axes_locator(self)
        Colorbar(bar, colours, location="top" if on_top else "right").outline.set_visible(False)
        bar.set(xscale="linear", yscale="linear")
        tidy(bar)
        self._side = bar.xaxis if on_top else bar.yaxis
        (bar.yaxis if on_top else bar.xaxis).set_ticks([])
        set_ticks(self._side, TickSettings())
        name_side(self._side, "z", 100)  # holds the label's place in the layout

    @property
    def height(self) -> float:
        """The points that it takes above the panel."""
        return self._gap + _THICKNESS + 30 if self.on_top else 0.0

    def name(self, text: str) -> None:
        name_side(self._side, text, size_of(self._ax)[not self.on_top])

    def __call__(self, bar: object, renderer: RendererBase) -> Bbox:
        """Where the bar goes: at a fixed distance and thickness, whatever the panel's size."""
        box, point = self._ax.bbox, self._ax.figure.dpi / 72
        if self.on_top:
            place = Bbox.from_bounds(box.x0, box.y1 + self._gap * point, box.width, _THICKNESS * point)
        else:
            place = Bbox.from_bounds(box.x1 + self._gap * point, box.y0, _THICKNESS * point, box.height)
        return place.transformed(self._ax.figure.transSubfigure.inverted())
