"""A finding's curve with its band, threshold and partial residuals; and several as one figure for a paper."""

import math
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_lowercase

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paribus._data.axis import Axis
from paribus._data.column import as_numbers
from paribus._plots import words
from paribus._plots.curve_panel import CurvePanel, Layer, frame_all
from paribus._plots.curves import curve_layer, for_page, with_companions
from paribus._plots.feature_axis import is_skewed
from paribus._plots.figures import new_chart
from paribus._plots.fonts import quietly
from paribus._plots.layout import PanelSize, axes_for, finish, paper_grid
from paribus._plots.style import label_size, nth_pen, own_look
from paribus._plots.text import plain, wrapped
from paribus._plots.traces import Place, Trace
from paribus._results.effect_data import EffectData
from paribus._results.estimate import Estimate
from paribus._results.findings_data import FindingData
from paribus._results.provenance import Provenance
from paribus._text import Language, Text, number

_MOST_RESIDUALS = 300  # in one panel

_MAIN_SIZE = (2.35, 1.95)  # inches: four fit across a page, and two across a phone

_THRESHOLD = Text("threshold")
_CROSSING = Text("crossing of the limit")
_WITH_INTERVAL = Text("{name}, {level:g}% interval")
_LIMIT = Text("limit ({value})")
_RESIDUALS = Text("partial residuals")


@quietly
def plot_finding(
    finding: FindingData,
    context: Provenance,
    ax: Axes | None = None,
    *,
    language: Language = "en",
    on_page: bool = False,
) -> Axes:
    """With `on_page`, also single rows, ALE and other models' curves, and a class can be shown alone."""
    units, effect = context.units, finding.effect
    ax = axes_for(ax, PanelSize.along(effect.axes[0], len(effect.metadata)))
    layer = _layer(finding, context, language, on_page)
    if on_page:
        shown, ale = units.shown(effect), finding.ale and units.shown(finding.ale)
        others = {name.say(language): units.shown(other) for name, other in finding.doubting_others.items()}
        layer = with_companions(for_page(layer, shown, language), shown, ale, others, units.is_logged, language)
    CurvePanel.on(ax, language).add(layer, units.is_logged).frame()
    finish(ax)
    return ax


@quietly
def plot_findings(
    findings: Sequence[FindingData],
    context: Provenance,
    millimetres: float,
    *,
    language: Language,
    in_pyplot: bool = True,
) -> Figure:
    """Lettered panels on one y-axis. Series differ in their dashes too, for print in grey."""
    axes = paper_grid([one.effect.axes[0] for one in findings], millimetres / 25.4, in_pyplot)
    panels = []
    for ax, finding, letter in zip(axes, findings, ascii_lowercase, strict=False):
        layer = _layer(finding, context, language, with_rows=False)
        if len(layer.traces) == 2:
            dashed = replace(layer.traces[1], pen=nth_pen(1, total=3))
            layer = replace(layer, traces=[layer.traces[0], dashed])
        panels.append(CurvePanel(ax, language).add(layer, context.is_logged))
        panels[-1].title = f"({letter})"
    quantity = panels[0].y_label
    frame_all(panels, share_y=True)
    if len({ax.get_position().y0 for ax in axes}) > 1:  # one label for all rows
        figure = axes[0].figure.figure
        figure.supylabel(
            wrapped(quantity, 60 * figure.get_figheight(), label_size(), 2), **plain(quantity, label_size())
        )
        for panel in panels:
            panel.y_label = ""
    return finish(axes[0])


@quietly
def plot_main_curves(findings: Sequence[FindingData], context: Provenance, *, language: Language) -> list[Figure]:
    """Small charts on one y-axis, each a figure so that a page can reflow them. The page gives their names and key."""
    panels = []
    with own_look():
        for finding in findings:
            layer = for_page(_layer(finding, context, language, with_rows=False), finding.effect, language)
            traces = [replace(trace, points=None) for trace in layer.traces]
            layer = replace(layer, traces=traces)
            panels.append(CurvePanel(new_chart(*_MAIN_SIZE), language).add(layer, context.is_logged))
        for panel in panels[1:]:
            panel.ax.sharey(panels[0].ax)
        for panel in panels:
            panel.frame()
            panel.x_label = "" if panel.ax.get_xscale() == "linear" else f"({words.LOG_SCALE.say(language)})"
            panel.y_label, panel.key, panel.own_key = "", {}, {}
        return [finish(panel.ax) for panel in panels]


def series_key(effect: EffectData, language: Language) -> list[tuple[str, str, str]]:
    """Each of several series' name, colour and dashes, as on a page and as SVG writes them."""
    with own_look():
        traces = for_page(curve_layer(effect, language), effect, language).traces
    dashes = [
        "none" if one.pen.dashes == "-" else " ".join(f"{2 * at:g}" for at in one.pen.dashes[1]) for one in traces
    ]
    return [(one.name, one.pen.colour, own) for one, own in zip(traces, dashes, strict=True) if len(traces) > 1]


def has_log_axis(finding: FindingData) -> bool:
    """A skewed feature gets one, unless it would bend a line that is called straight."""
    return is_skewed(finding.effect.axes[0]) and finding.conclusion.form != "linear"


def _layer(finding: FindingData, context: Provenance, language: Language, with_rows: bool) -> Layer:
    shown = replace(finding.shown(context.units), unsupported=finding.drawn.unsupported)
    with_rows = with_rows and len({meta.series.model for meta in shown.metadata}) == 1  # they would hide the gap
    # As many rows' lines for three series as for one.
    rows = shown.individual[:: len(shown.metadata)] if with_rows and shown.individual is not None else None
    layer = curve_layer(replace(shown, individual=rows), language)
    traces = [
        replace(trace, places=_places(finding, i, context.limit, language), role=words.AVERAGE.say(language))
        for i, trace in enumerate(layer.traces)
    ]
    traces[finding.lead] = _with_residuals(traces[finding.lead], finding, context, language)
    layer = replace(layer, traces=traces, verdicts=(), has_full_key=True, may_be_log=has_log_axis(finding))
    heights = np.hstack([trace.heights for trace in traces])
    if context.limit is None or not heights.min() <= context.limit <= heights.max():
        return layer
    name = _LIMIT.format(value=number(context.limit, context.limit / 1e4)).say(language)
    return replace(layer, reference=context.limit, reference_name=name)


def _places(finding: FindingData, series: int, limit: float | None, language: Language) -> list[Place]:
    axis, found = finding.effect.axes[0], finding.conclusions[series]
    if not axis.is_numeric or found.status != "effect":
        return []
    crossings = [] if limit is None else finding.draws.crossings(limit, series)
    places = []
    for name, at, height in ((_THRESHOLD, found.at, None), *((_CROSSING, one, limit) for one in crossings)):
        if at is not None:
            said = _WITH_INTERVAL.format(name=name, level=100 * finding.draws.level) if finding.has_intervals else name
            value, ends = _coordinates(axis, at)
            if axis.coordinates[0] <= value <= axis.coordinates[-1]:  # at the edge, a mark would be in the wrong place
                places.append(Place(said.say(language), value, ends if finding.has_intervals else None, height))
    return places


def _coordinates(axis: Axis, at: Estimate) -> tuple[float, tuple[float, float]]:
    """An end that is not known lies beyond the data."""
    value, lower, upper = (
        beyond if one is None else float(as_numbers(np.array([one]))[0] if axis.kind == "date" else one)
        for one, beyond in ((at.value, math.nan), (at.lower, -math.inf), (at.upper, math.inf))
    )
    return value, (lower, upper)


def _with_residuals(trace: Trace, finding: FindingData, context: Provenance, language: Language) -> Trace:
    residuals = finding.residuals
    if residuals is None or len(finding.conclusions) > 1:
        return trace
    kept = np.random.default_rng(0).permutation(len(residuals.values))[:_MOST_RESIDUALS]
    points = residuals.positions[kept], context.units.own(residuals.values[kept])
    return replace(trace, points=points, points_name=_RESIDUALS.say(language))
