"""Slopes as dots with their intervals, and the spread of rows' own changes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from paribus._plots import words
from paribus._plots.curves import joined
from paribus._plots.figures import new_figure
from paribus._plots.fonts import quietly
from paribus._plots.layout import PanelSize, finish, new_grid
from paribus._plots.panel import Panel
from paribus._plots.style import GREY, PALE, first_colour, nth_pen, tick_size
from paribus._plots.text import one_line, plain, shortened
from paribus._results.changes import DOUBTFUL_ABOVE, Averaging, SlopeData, SlopesData, WhatIfData
from paribus._results.effect_data import feature_title
from paribus._text import Language, Text, label, number

MOST_SLOPES = 25
_BINS = 41
_FOR_A_DEVIATION = Text("change in {quantity} for one standard deviation")
_SLOPES = Text("average slopes")
_FOR_A_UNIT = Text("; in brackets, for one unit")
_TOP = Text("; the largest {shown} of {total:,}")
_LINES = Text("; lines are {level:.4g}% confidence intervals")
_CHANGE = Text("change in {quantity}")
_ROWS = Text("rows")
_OWN = Text("rows' own changes")
_AVERAGE = Text("average")
_ENDS = Text(" ({lower} to {upper})")
_UNSUPPORTED = Text("; {share:.0%} of the changed rows are unlike any in the data")


@quietly
def plot_slopes(data: SlopesData, *, language: Language = "en") -> Figure:
    averaging, names = data.averaging, _series_names(data.averaging, language)
    shown = sorted(data.slopes, key=lambda one: -np.nanmax(np.abs(one.change.value)) * one.deviation)[:MOST_SLOPES]
    ax = new_figure(5.6, 0.9 + max(len(shown), 3) * (0.16 + 0.08 * len(names))).add_subplot()
    panel, lane = Panel(ax, language), 0.7 / len(names)
    sizes = np.array([[one.change.value, one.change.lower, one.change.upper] for one in shown])
    sizes *= np.array([one.deviation for one in shown])[:, None, None]
    for series, name in enumerate(names):
        pen, heights = nth_pen(series, len(names)), np.arange(len(shown)) + (series - (len(names) - 1) / 2) * lane
        ax.hlines(heights, sizes[:, 1, series], sizes[:, 2, series], color=pen.colour, linewidth=1.4)
        ax.plot(sizes[:, 0, series], heights, linestyle="", color=pen.colour, **pen.dots())
        panel.key |= {name: pen.sample(has_line=False, has_dots=True)} if name else {}
    ax.axvline(0, color=GREY, linewidth=0.6, zorder=1)
    titles = _slope_titles(shown)
    ax.set_yticks(range(len(shown)), titles, **plain("".join(titles), tick_size()))
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(len(shown) - 0.5, -0.5)
    panel.x_label = _FOR_A_DEVIATION.format(quantity=words.quantity(averaging.metadata, language)).say(language)
    panel.title = _SLOPES.say(language)
    if len(names) == 1:
        panel.title += _FOR_A_UNIT.say(language)
    if len(shown) < len(data.slopes):
        panel.title += _TOP.format(shown=len(shown), total=len(data.slopes)).say(language)
    if shown[0].change.has_interval:
        panel.title += _LINES.format(level=100 * averaging.level).say(language)
    return finish(ax)


def _slope_titles(slopes: Sequence[SlopeData]) -> list[str]:
    titles = shortened([feature_title(one.feature) for one in slopes], 120, tick_size())
    if len(slopes[0].change.value) > 1:
        return titles
    return [f"{title} ({number(one.change.value[0])})" for title, one in zip(titles, slopes, strict=True)]


@quietly
def plot_what_if(data: WhatIfData, *, language: Language = "en") -> Figure:
    averaging, change = data.averaging, data.change
    names, shown = _series_names(averaging, language), np.flatnonzero(~np.isnan(change.value)).tolist()
    axes = new_grid([PanelSize()] * len(shown))
    for ax, series in zip(axes, shown, strict=True):
        panel, name, (_, own) = Panel(ax, language), names[series], data.members(series)
        value, lower, upper = (float(part[series]) for part in (change.value, change.lower, change.upper))
        # The groups of one model and output share their bins, so that a gap between them shows.
        peers = data.individual[:, data.column_of(series)]
        middle, reach = float(peers.max() + peers.min()) / 2, float(np.ptp(peers)) / 2
        if reach <= 1e-9 * abs(middle):  # all rows move alike, but for rounding
            reach = abs(middle) or 1
        ax.hist(own, _BINS, range=(middle - 1.001 * reach, middle + 1.001 * reach), color=PALE)
        ax.axvline(0, color=GREY, linewidth=0.6)
        panel.key = {_OWN.say(language): Patch(facecolor=PALE), _AVERAGE.say(language): nth_pen(0).sample(True, False)}
        ax.axvline(value, color=first_colour(), linewidth=1.8)
        if not np.isnan(lower):
            ax.axvspan(lower, upper, color=first_colour(), alpha=0.2, linewidth=0)
            band = words.CONFIDENCE.format(level=100 * averaging.level).say(language)
            panel.key[band] = Patch(facecolor=first_colour(), alpha=0.2)
        average = f"{_AVERAGE.say(language)} {number(value)}"
        panel.title = f"{name}: {average}" if name else average
        if not np.isnan(lower):
            panel.title += _ENDS.format(lower=number(lower), upper=number(upper)).say(language)
        if (unsupported := data.unsupported_in(series)) > DOUBTFUL_ABOVE:
            panel.title += _UNSUPPORTED.format(share=unsupported).say(language)
        panel.x_label = _CHANGE.format(quantity=words.quantity([averaging.metadata[series]], language)).say(language)
        panel.y_label = _ROWS.say(language)
    return finish(axes[0])


def _series_names(averaging: Averaging, language: Language) -> list[str]:
    has_outputs = len({meta.series.output for meta in averaging.metadata}) > 1
    models = ("" if meta.series.model is None else one_line(label(meta.series.model)) for meta in averaging.metadata)
    outputs = (words.quantity([meta], language) if has_outputs else "" for meta in averaging.metadata)
    groups = (one_line(words.group_name(meta.series.group, averaging.by, language)) for meta in averaging.metadata)
    return list(map(joined, models, groups, outputs))
