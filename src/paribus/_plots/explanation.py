"""One row's own curves, with its place marked and the table's average behind."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paribus._data.axis import Axis, object_points
from paribus._plots import words
from paribus._plots.curve_panel import CurvePanel, Layer, frame_all
from paribus._plots.fonts import quietly
from paribus._plots.layout import PanelSize, axes_for, finish, new_grid
from paribus._plots.style import GREY, INK, RED, Pen, in_colours, nth_pen
from paribus._plots.text import one_line
from paribus._plots.traces import Trace
from paribus._results.effect_data import FADED_ABOVE
from paribus._results.explanation import ExplanationData, ReasonData
from paribus._text import Language, Text, signed
from paribus._types import Floats

OWN_CURVE, TABLE_AVERAGE = Text("this row"), Text("the table's average")
_OWN_VALUE, _FLIP = Text("its own value"), Text("the decision changes")
_CUTOFF = Text("cutoff")
_TITLE = Text("{value} contributes {size}")


@quietly
def plot_explanation(
    data: ExplanationData,
    *,
    share_y: bool = True,
    ncols: int | None = None,
    color: Any = None,
    language: Language = "en",
) -> Figure:
    axes = new_grid([PanelSize.along(reason.curve.axes[0]) for reason in data.reasons], ncols)
    with in_colours(color):
        panels = [_panel(ax, reason, data, language) for ax, reason in zip(axes, data.reasons, strict=True)]
    frame_all(panels, share_y)
    return finish(axes[0])


@quietly
def plot_reason(
    reason: ReasonData,
    data: ExplanationData,
    ax: Axes | None,
    *,
    color: Any = None,
    language: Language = "en",
    on_page: bool = False,
) -> Axes:
    ax = axes_for(ax, PanelSize.along(reason.curve.axes[0]))
    with in_colours(color):
        _panel(ax, reason, data, language, has_title=not on_page).frame()
    finish(ax)
    return ax


def _panel(
    ax: Axes, reason: ReasonData, data: ExplanationData, language: Language, has_title: bool = True
) -> CurvePanel:
    layer = Layer(
        _traces(reason, language),
        words.quantity([data.meta], language),
        mass=reason.curve.mass[:, 0] if len(reason.curve.mass) > 1 else None,
        reference=data.cutoff,
        reference_name="" if data.cutoff is None else _CUTOFF.say(language),
        is_probability=data.meta.general == "probability",
        has_lanes=False,
    )
    panel = CurvePanel.on(ax, language).add(layer)
    if has_title:
        size = signed(reason.contribution)
        panel.title = one_line(_TITLE.format(value=reason.value_in_words, size=size).say(language))
    return panel


def _traces(reason: ReasonData, language: Language) -> list[Trace]:
    curve, axis = reason.curve, reason.curve.axes[0]
    values, faded = curve.values[:, 0], None if curve.unsupported is None else curve.unsupported > FADED_ABOVE
    traces = [Trace(axis, values, OWN_CURVE.say(language), nth_pen(0), faded=faded)]
    if reason.average is not None:
        pen = Pen(GREY, (0, (3, 1.5)), "s", width=1.0, size=3.5)
        traces.append(Trace(reason.average_axis, reason.average, TABLE_AVERAGE.say(language), pen))
    marks = (
        (_OWN_VALUE, [reason.value], Pen(INK, "none", "o", size=8)),
        (_FLIP, [flip.value for flip in reason.flips], Pen(RED, "none", "D", size=6)),
    )
    for name, marked, pen in marks:
        if not np.isnan(heights := _only_at(axis, values, marked)).all():
            traces.append(Trace(axis, heights, name.say(language), pen))
    return traces


def _only_at(axis: Axis, values: Floats, marked: list[object]) -> Floats:
    points = [*object_points(axis)[: len(axis.points)], *[None] * axis.has_missing]
    return np.where([point in marked for point in points], values, np.nan)
