"""A panel with a feature along it and a prediction up its side. Plots into the same axes add up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from paribus._plots import words
from paribus._plots.feature_axis import FeatureAxis
from paribus._plots.figures import Chart
from paribus._plots.panel import Panel, panel_of
from paribus._plots.strip import draw_strip, strip_sample
from paribus._plots.style import GREY, Pen, nth_pen
from paribus._plots.ticks import TickSettings, set_ticks
from paribus._plots.traces import Trace, Tracer, without_details
from paribus._results.verdict import Verdict
from paribus._text import Language, Text
from paribus._types import Floats

_MARGIN = 0.05
_GUIDED_ABOVE = 8  # levels, past which lines lead from each dot to its name


@dataclass(frozen=True, eq=False)
class Layer:
    """What one call draws."""

    traces: Sequence[Trace]
    quantity: str
    verdicts: Sequence[Verdict | None] = ()  # of the first traces
    mass: Floats | None = None  # along the first trace's axis
    mass_name: Text = words.SHARE_OF_DATA
    strip: float = 0.11  # the share of the panel's height for `mass`
    reference: float | None = None
    reference_name: str = ""
    may_be_log: bool = True  # the feature's axis, if the feature is skewed
    least_span: float = 0.0  # so that a flat curve looks flat
    is_probability: bool = False
    key_title: str = ""  # if given, the names hold for this panel only
    has_lanes: bool = True  # side by side within a level; else its traces lie on one another
    keeps_colours: bool = False  # the user chose them, so they stay when other layers are added
    has_full_key: bool = False  # even if there is only a curve and its bars


class CurvePanel(Panel):
    def __init__(self, ax: Axes, language: Language) -> None:
        super().__init__(ax, language)
        self._layers: list[Layer] = []
        self._artists: list[Artist] = []

    @classmethod
    def on(cls, ax: Axes, language: Language) -> "CurvePanel":
        """The panel that these axes already hold, unless they were cleared since."""
        panel = panel_of(ax)
        if isinstance(panel, cls) and set(panel._artists) & set(ax.get_children()):
            return panel
        return cls(ax, language)

    def add(self, layer: Layer, log_y: bool = False) -> "CurvePanel":
        """Earlier layers are drawn again, since levels, lanes and the missing level's place depend on them all."""
        if isinstance(figure := self.ax.figure, Chart) and not figure.has_details:
            layer = replace(layer, traces=without_details(layer.traces))
        layers = [*self._layers, layer]
        grids = [trace.axis for one in layers for trace in one.traces]
        self.x = feature_axis = FeatureAxis(
            self.ax.xaxis, grids, self.language, may_be_log=all(one.may_be_log for one in layers)
        )
        self._layers = layers
        for artist in set(self._artists) & set(self.ax.get_children()):
            artist.remove()
        if log_y and all((trace.heights > 0).all() for trace in layer.traces):
            self.ax.set_yscale("log")
        traces = _told_apart(layers, self.language)
        self._draw(feature_axis, traces)
        self.x_label, self.y_label = feature_axis.title, ", ".join(dict.fromkeys(one.quantity for one in layers))
        if self.ax.get_yscale() == "log":
            self.y_label += f" ({words.LOG_SCALE.say(self.language)})"
        found = [verdict for one in layers for verdict in [*one.verdicts, *[None] * len(one.traces)][: len(one.traces)]]
        judged = [(trace.name, verdict) for trace, verdict in zip(traces, found, strict=True) if verdict is not None]
        self.title = words.verdicts(judged, self.language) if judged else ""
        return self

    def frame(self) -> None:
        """Bring all into view, on axes that share the y-axis too. Autoscaling stays on for what the user adds."""
        ax, scale = self.ax, self.ax.yaxis.get_transform()
        siblings = [panel_of(one) for one in ax.get_shared_y_axes().get_siblings(ax)]
        layers = [layer for panel in siblings if isinstance(panel, CurvePanel) for layer in panel._layers]
        low, high = _extent(layers, ax)
        strip = max((layer.strip for layer in layers if layer.mass is not None), default=0.0)
        whole = (high - low) / (1 - strip - 2 * _MARGIN)
        heights = scale.inverted().transform(np.array([low - (strip + _MARGIN) * whole, high + _MARGIN * whole]))
        bounds = (0.0, 1.0) if all(layer.is_probability for layer in layers) else (-math.inf, math.inf)
        set_ticks(ax.yaxis, TickSettings(bounds=bounds, strip=0.6 * strip))
        assert self.x is not None
        ax.update_datalim(np.column_stack([self.x.unflat(self.x.ends), heights]))
        ax.margins(0)
        ax.autoscale_view()

    def make_room(self, key: Bbox) -> bool:
        ax = self.ax
        lines = [
            one for one in self._artists if isinstance(one, Line2D) and one.get_gid() in ("curve", "faded", "dots")
        ]
        paths = [ax.transData.transform_path(line.get_path()) for line in lines]
        share = key.height / ax.bbox.height + 0.04
        if share > 0.6 or not any(path.intersects_bbox(key, filled=False) for path in paths):
            return False
        top = ax.transData.inverted().transform((ax.bbox.x0, ax.bbox.y0 + self._filled() / (1 - share)))
        ax.update_datalim([top], updatex=False)
        ax.autoscale_view()
        return True

    def _filled(self) -> float:
        """The pixels from the foot of the panel to above its highest mark."""
        top = self.ax.yaxis.get_transform().inverted().transform(np.array([_extent(self._layers, self.ax)[1]]))[0]
        return float(self.ax.get_yaxis_transform().transform((0, top))[1] - self.ax.bbox.y0)

    def _draw(self, feature_axis: FeatureAxis, traces: Sequence[Trace]) -> None:
        ax, last = self.ax, self._layers[-1]
        lane = min(0.8 / len(traces), 0.2) if len(traces) > 1 else 0.8
        lanes = [((i - (len(traces) - 1) / 2) * lane * last.has_lanes, lane) for i in range(len(traces))]
        has_roles = len({trace.role for trace in traces}) > 1
        labels = [", ".join(filter(None, [trace.name, trace.role if has_roles else ""])) for trace in traces]
        tracers = [Tracer(ax, feature_axis, *one) for one in zip(traces, lanes, labels, strict=True)]
        self._artists = [artist for tracer in tracers for artist in tracer.draw()] + feature_axis.divide()
        names, kinds = _key(tracers, last.has_full_key, self.language)
        self.own_key, self.key = (names, kinds) if last.key_title or len(self._layers) > 1 else ({}, names | kinds)
        self.key_title = last.key_title
        if feature_axis.has_levels and traces[0].axis.size > _GUIDED_ABOVE:
            ax.grid(axis="x", color="#e8e8e8", linewidth=0.6)
            ax.set_axisbelow(True)
        for level in {layer.reference for layer in self._layers if layer.reference is not None}:
            self._artists.append(ax.axhline(level, color=GREY, linewidth=0.6, zorder=1.2, gid="reference"))
        if last.reference_name:
            self.key[last.reference_name] = Pen(GREY, width=0.6).sample(has_line=True, has_dots=False)
        for layer in [one for one in self._layers if one.mass is not None and one.mass.any()][:1]:
            assert layer.mass is not None
            self._artists.append(draw_strip(ax, feature_axis, layer.traces[0].axis, layer.mass, layer.strip))
            if self.key or last.key_title:  # alone, the bars need no key
                self.key[layer.mass_name.say(self.language)] = strip_sample()


def _key(tracers: Sequence[Tracer], is_full: bool, language: Language) -> tuple[dict[str, Artist], dict[str, Artist]]:
    """Each series once, in its colour; and each kind of mark once, in grey if several series have it."""
    names: dict[str, Artist] = {}
    kinds: dict[str, Artist] = {}
    roles = {one.trace.role for one in tracers}
    shared = GREY if len({one.trace.name for one in tracers}) > 1 else None
    for one in sorted(tracers, key=lambda one: one.trace.pen.dashes == "none"):
        if one.trace.name:
            names.setdefault(one.trace.name, one.sample())
    marks = [one.explained(language, shared) for one in tracers]
    if len(roles) > 1 or (not names and (is_full or any(marks))):
        for trace, one in ((one.trace, one) for one in tracers if one.trace.role):
            kinds.setdefault(trace.role, one.sample(shared if trace.name else None))
    for text, sample in (entry for own in marks for entry in own.items()):
        kinds.setdefault(text, sample)
    return names, kinds


def frame_all(panels: Sequence[Panel], share_y: bool = False) -> None:
    """Frame the curves among a figure's panels. A quantity is named once for each run of panels in a row."""
    curves = [panel for panel in panels if isinstance(panel, CurvePanel)]
    for panel in curves[1:] if share_y else ():
        panel.ax.sharey(curves[0].ax)
    for panel in curves:
        panel.frame()
    places = {panel: panel.ax.get_position() for panel in panels}
    in_reading_order = sorted(panels, key=lambda panel: (-round(places[panel].y1, 6), places[panel].x0))
    for left, right in reversed(list(pairwise(in_reading_order))):
        is_beside = math.isclose(places[left].y1, places[right].y1)
        if is_beside and left in curves and right in curves and left.y_label == right.y_label:
            right.y_label = ""
            right.ax.tick_params(labelleft=not share_y)


def _told_apart(layers: Sequence[Layer], language: Language) -> list[Trace]:
    """With several layers, each trace gets a pen and a name of its own."""
    if len(layers) == 1:
        return list(layers[0].traces)
    pairs = [(n, trace) for n, layer in enumerate(layers, 1) for trace in layer.traces]
    names, traces = [trace.name for _, trace in pairs], []
    for i, (n, trace) in enumerate(pairs):
        name, pen = trace.name, nth_pen(i, max(len(pairs), 3))
        pen = replace(pen, colour=trace.pen.colour) if layers[n - 1].keeps_colours else pen
        if not name or names.count(name) > 1:
            quantities = [layer.quantity for layer in layers]
            is_telling = quantities.count(quantities[n - 1]) == 1
            prefix = quantities[n - 1] if is_telling else Text("curve {number}").format(number=n).say(language)
            name = f"{prefix}, {name}" if name else prefix
        traces.append(
            replace(
                trace,
                name=name,
                rows_colour=None,
                pen=replace(pen, dashes="none") if trace.pen.dashes == "none" else pen,
            )
        )
    return traces


def _extent(layers: Sequence[Layer], ax: Axes) -> tuple[float, float]:
    """The lowest and highest point, after the y-axis's logarithm if it has one."""
    heights = np.hstack([trace.heights for layer in layers for trace in layer.traces])
    heights = np.append(heights, [layer.reference for layer in layers if layer.reference is not None])
    is_log = ax.get_yscale() == "log"
    heights = ax.yaxis.get_transform().transform(heights[heights > 0] if is_log else heights)
    low, high = (float(heights.min()), float(heights.max())) if len(heights) else (0.0, 1.0)
    span = max(high - low, 0.0 if is_log else min(layer.least_span for layer in layers))
    if span <= 1e-12 * max(abs(low), abs(high)):
        span = 0.2 * abs(high) or 1.0
    return (low + high - span) / 2, (low + high + span) / 2
