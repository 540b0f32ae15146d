"""Curves and surfaces, alone or in a grid."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paribus._plots.curve_panel import CurvePanel, frame_all
from paribus._plots.curves import curve_layer, for_page, lines_layer, with_companions
from paribus._plots.fonts import quietly
from paribus._plots.layout import PanelSize, axes_for, finish, new_grid
from paribus._plots.panel import Panel
from paribus._plots.style import in_colours
from paribus._plots.surfaces import SurfacePanel, surface_room
from paribus._results.effect_data import EffectData
from paribus._text import Language


@quietly
def plot_effect(
    data: EffectData,
    ax: Axes | None = None,
    *,
    language: Language = "en",
    label: str | None = None,
    color: Any = None,
    ale: EffectData | None = None,
    others: Mapping[str, EffectData] | None = None,
    on_page: bool = False,
    log_y: bool = False,
) -> Axes:
    """One curve or surface.

    Args:
        label: The curve's name in the key.
        ale: Drawn beside the curve, at the same mean.
        others: Other models' curves by name, drawn thin.
        on_page: For the report, whose own words give the verdict, and which can show one class alone.
        log_y: Put the values, as they are, on a logarithmic axis, if all are positive.
    """
    ax = axes_for(ax, room_for(data))
    if len(data.axes) == 1:
        with in_colours(color):
            layer = replace(curve_layer(data, language, label), keeps_colours=color is not None)
        layer = for_page(layer, data, language) if on_page else layer
        layer = with_companions(layer, data, ale, others or {}, log_y, language)
        panel: Panel = CurvePanel.on(ax, language).add(layer, log_y)
    else:
        with in_colours(color):
            panel = pair_panel(ax, data, language, log_y)
    frame_all([panel])
    finish(ax)
    return ax


@quietly
def plot_effects(
    datas: Sequence[EffectData],
    *,
    share_y: bool = True,
    ncols: int | None = None,
    color: Any = None,
    language: Language = "en",
) -> Figure:
    with in_colours(color):
        axes = new_grid([room_for(data) for data in datas], ncols)
        panels = [
            CurvePanel(ax, language).add(curve_layer(data, language))
            if len(data.axes) == 1
            else pair_panel(ax, data, language, in_grid=len(datas) > 1)
            for ax, data in zip(axes, datas, strict=True)
        ]
    for kind in (False, True):  # a second-order effect lies around zero, far from the predictions
        frame_all([one for one, data in zip(panels, datas, strict=True) if data.is_second_order == kind], share_y)
    return finish(axes[0])


def pair_panel(ax: Axes, data: EffectData, language: Language, log_y: bool = False, in_grid: bool = False) -> Panel:
    along = lines_along(data)
    if along is None:
        return SurfacePanel(ax, data, language, in_grid)
    return CurvePanel.on(ax, language).add(lines_layer(data, along, language), log_y)


def lines_along(data: EffectData) -> int | None:
    """The axis of a pair that goes across, if the other is better told by lines: levels, or a number or two."""
    counts = [len(np.unique(axis.coordinates)) if axis.is_numeric else 0 for axis in data.axes]
    return int(np.argmax(counts)) if min(counts) <= 2 and max(counts) > max(min(counts), 1) else None


def room_for(data: EffectData) -> PanelSize:
    if len(data.axes) == 1:
        return PanelSize.along(data.axes[0], len(data.metadata))
    along = lines_along(data)
    if along is None:
        return surface_room(data)
    return PanelSize(2 if data.axes[1 - along].size * len(data.metadata) > 8 else 1)
