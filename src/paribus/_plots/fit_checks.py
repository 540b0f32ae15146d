"""A check of a fit: what was found, beside what the model expects and the range that chance allows."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from paribus._data.axis import Axis
from paribus._plots.curve_panel import CurvePanel, Layer
from paribus._plots.fonts import quietly
from paribus._plots.layout import finish
from paribus._plots.style import GREY, Pen
from paribus._plots.traces import Trace
from paribus._text import Language, Text
from paribus._types import Floats

EXPECTED, BY_CHANCE = Text("expected"), Text("95% range of chance")
_ROWS = Text("single rows")


@dataclass(frozen=True, eq=False)
class Check:
    axis: Axis
    quantity: Text
    name: Text  # of what was found
    found: Floats
    expected: Floats
    band: Floats  # (2, positions)
    points: tuple[Floats, Floats] | None = None
    may_be_log: bool = False


@quietly
def plot_check(check: Check, ax: Axes, *, language: Language) -> Axes:
    line, dots = Pen(GREY, width=0.8), Pen(dashes="none", size=4)
    traces = [
        Trace(check.axis, check.expected, "", line, check.band, BY_CHANCE.say(language), role=EXPECTED.say(language)),
        Trace(check.axis, check.found, "", dots, role=check.name.say(language)),
    ]
    if check.points is not None:  # on a trace that is not drawn, and that brings every point into view
        across, up = (np.array([one.min(), one.max()]) for one in check.points)
        whole, unseen = Axis(check.axis.name, "number", across), Pen("none", width=0)
        traces.append(Trace(whole, up, "", unseen, points=check.points, points_name=_ROWS.say(language)))
    CurvePanel(ax, language).add(Layer(traces, check.quantity.say(language), may_be_log=check.may_be_log)).frame()
    finish(ax)
    return ax
