"""One curve for each region of a feature."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paribus._plots.curve_panel import CurvePanel, frame_all
from paribus._plots.curves import curve_layer
from paribus._plots.fonts import quietly
from paribus._plots.layout import PanelSize, axes_for, finish, new_grid
from paribus._plots.style import pens_for
from paribus._results.regions import PartitionData, rule_in_words
from paribus._text import Language, Text

_KEY = Text("regions (share of the rows)")
_ONE = Text("one region: the average speaks for all rows")
_UNSORTED = Text("rows' curves differ, but by no plain rule")
_SEVERAL = Text("{count} regions explain {share:.0%} of how the rows' curves differ")


@quietly
def plot_partition(
    data: PartitionData,
    ax: Axes | None = None,
    *,
    language: Language = "en",
    log_y: bool = False,
    may_be_log_x: bool = True,
) -> Axes:
    ax = axes_for(ax, _room(data))
    frame_all([_panel(ax, data, language, log_y, may_be_log_x)])
    finish(ax)
    return ax


@quietly
def plot_regions(datas: Sequence[PartitionData], *, share_y: bool = True, language: Language = "en") -> Figure:
    datas = sorted(datas, key=lambda one: -one.size)
    axes = new_grid([_room(data) for data in datas])
    frame_all([_panel(ax, data, language) for ax, data in zip(axes, datas, strict=True)], share_y)
    return finish(axes[0])


def _room(data: PartitionData) -> PanelSize:
    effect = data.regions[0].effect
    return PanelSize.along(effect.axes[0], len(data.regions) * len(effect.metadata))


def _panel(
    ax: Axes, data: PartitionData, language: Language, log_y: bool = False, may_be_log_x: bool = True
) -> CurvePanel:
    layers = [
        curve_layer(
            one.effect,
            language,
            f"{rule_in_words(one.conditions).say(language)} ({one.share:.0%})" if one.conditions else None,
        )
        for one in data.regions
    ]
    layer, title = layers[0], (_UNSORTED if data.is_unsorted else _ONE).say(language)
    if len(layers) > 1:
        places = [(region, series) for region, own in enumerate(layers) for series in range(len(own.traces))]
        traces = [replace(layers[i].traces[j], pen=pen) for (i, j), pen in zip(places, pens_for(places), strict=True)]
        mass = np.sum([one.share * one.effect.mass[:, 0] for one in data.regions], axis=0)
        least_span = min(own.least_span for own in layers)
        layer = replace(layer, traces=traces, mass=mass, least_span=least_span, key_title=_KEY.say(language))
        title = _SEVERAL.format(count=len(layers), share=data.explained).say(language)
    panel = CurvePanel(ax, language).add(replace(layer, verdicts=(), may_be_log=may_be_log_x), log_y)
    panel.title = title
    return panel
