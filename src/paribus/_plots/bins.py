"""Observed outcomes beside predictions, with each bin's weight and the partial dependence."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paribus._plots import words
from paribus._plots.curve_panel import CurvePanel, Layer, frame_all
from paribus._plots.curves import is_probability, series_pens
from paribus._plots.fonts import quietly
from paribus._plots.layout import PanelSize, axes_for, finish, new_grid
from paribus._plots.style import INK, Pen, in_colours, nth_pen
from paribus._plots.text import one_line
from paribus._plots.traces import Trace
from paribus._results.effect_data import FADED_ABOVE, EffectData
from paribus._results.observed import BinsData
from paribus._results.series import output_numbers
from paribus._results.words import subject_of
from paribus._text import Language, Text

_OBSERVED = Text("observed")
_PREDICTED = Text("predicted")
_MEAN, _MEAN_OF = Text("mean outcome"), Text("mean {subject}")
_WEIGHT = Text("weight in each bin")


@quietly
def plot_bins(
    data: BinsData,
    ax: Axes | None = None,
    *,
    language: Language = "en",
    log_y: bool = False,
    may_be_log_x: bool = True,
    on_page: bool = False,
) -> Axes:
    ax = axes_for(ax, _room(data))
    CurvePanel.on(ax, language).add(replace(_layer(data, language, on_page), may_be_log=may_be_log_x), log_y).frame()
    finish(ax)
    return ax


@quietly
def plot_observed(
    datas: Sequence[BinsData],
    *,
    share_y: bool = True,
    ncols: int | None = None,
    color: Any = None,
    language: Language = "en",
) -> Figure:
    with in_colours(color):
        layers = [_layer(data, language) for data in datas]
    axes = new_grid([_room(data) for data in datas], ncols)
    frame_all([CurvePanel(ax, language).add(layer) for ax, layer in zip(axes, layers, strict=True)], share_y)
    return finish(axes[0])


def _room(data: BinsData) -> PanelSize:
    return PanelSize.along(data.effect.axes[0], 3 * len(data.effect.metadata))


def _quantity(effect: EffectData, language: Language) -> str:
    """The axis holds outcomes too, so it must not call them predictions."""
    if any(meta.general != "prediction" or meta.quantity.startswith("probability") for meta in effect.metadata):
        return words.quantity(effect.metadata, language)
    subject = subject_of(effect.metadata)
    return one_line((_MEAN if subject is None else _MEAN_OF.format(subject=subject)).say(language))


def _layer(data: BinsData, language: Language, on_page: bool = False) -> Layer:
    effect, axis = data.effect, data.effect.axes[0]
    outcomes = [(meta.series.group, meta.series.output) for meta in effect.metadata]
    firsts = [outcomes.index(outcome) for outcome in dict.fromkeys(outcomes)]  # models share what was observed
    unnamed = tuple(replace(meta, series=replace(meta.series, model=None)) for meta in effect.metadata)
    outcome_names = words.series_names(replace(effect, metadata=unnamed), language)
    traces = []
    outputs = output_numbers(effect.metadata) if on_page else [None] * len(effect.metadata)
    for i, (name, own) in enumerate(zip(words.series_names(effect, language), series_pens(effect), strict=True)):
        trace = partial(Trace, axis, output=outputs[i])
        is_colour_enough = len(firsts) in (1, len(outcomes))
        colour, dashes = (nth_pen(i).colour, "-") if is_colour_enough else (own.colour, own.dashes)
        if i in firsts:
            pen = Pen(INK if len(firsts) == 1 else colour, "none", size=4)
            traces.append(trace(data.observed[:, i], outcome_names[i], pen, role=_OBSERVED.say(language)))
        pen = Pen(colour, dashes, "s", 1.5, size=4)
        traces.append(trace(data.predicted[:, i], name, pen, role=_PREDICTED.say(language)))
        pen = Pen(colour, (0, (3, 1.5)) if is_colour_enough else dashes, "D", 0.9, not is_colour_enough, True, size=4)
        role = words.PARTIAL_DEPENDENCE.say(language)
        faded = effect.unsupported > FADED_ABOVE if on_page and effect.unsupported is not None else None
        traces.append(trace(effect.values[:, i], name, pen, role=role, is_detail=True, faded=faded))
    return Layer(
        traces,
        _quantity(effect, language),
        mass=np.nan_to_num(data.weight[:, firsts]).sum(axis=1),
        mass_name=_WEIGHT,
        strip=0.2,
        is_probability=is_probability(effect),
    )
