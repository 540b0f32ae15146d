"""Saved curves beside today's."""

from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paribus._plots import words
from paribus._plots.curve_panel import CurvePanel, Layer, frame_all
from paribus._plots.curves import is_probability, joined, pooled, series_pens
from paribus._plots.effects import pair_panel, room_for
from paribus._plots.fonts import quietly
from paribus._plots.layout import axes_for, finish, new_grid
from paribus._plots.panel import Panel
from paribus._plots.style import GREY, in_colours
from paribus._plots.text import one_line
from paribus._plots.traces import Trace
from paribus._results.comparison import ComparisonData, GapData
from paribus._results.effect_data import EffectData
from paribus._text import Language, Text, signed

THEN, NOW = Text("before"), Text("now")
_TITLE = Text("largest gap {size}, at {at}")


@quietly
def plot_comparison(
    data: ComparisonData,
    *,
    share_y: bool = True,
    ncols: int | None = None,
    color: Any = None,
    language: Language = "en",
) -> Figure:
    axes = new_grid([room_for(drawn(gap, language)) for gap in data.gaps], ncols)
    with in_colours(color):
        panels = [_panel(ax, gap, language, in_grid=len(axes) > 1) for ax, gap in zip(axes, data.gaps, strict=True)]
    for n_axes in (1, 2):  # a pair's gap lies around zero, far from the predictions
        frame_all([one for one, gap in zip(panels, data.gaps, strict=True) if len(gap.gap.axes) == n_axes], share_y)
    return finish(axes[0])


@quietly
def plot_gap(
    gap: GapData, ax: Axes | None, *, color: Any = None, language: Language = "en", on_page: bool = False
) -> Axes:
    ax = axes_for(ax, room_for(drawn(gap, language)))
    with in_colours(color):
        frame_all([_panel(ax, gap, language, has_title=not on_page)])
    finish(ax)
    return ax


def drawn(gap: GapData, language: Language) -> EffectData:
    """A pair is drawn as its gap, if it has one."""
    if len(gap.gap.axes) == 1 or not gap.gap.values.size:
        return gap.now
    assert gap.gap.shift is not None
    return replace(gap.gap, shift=replace(gap.gap.shift, base=THEN.say(language)))


def _panel(ax: Axes, gap: GapData, language: Language, in_grid: bool = False, has_title: bool = True) -> Panel:
    if len(gap.gap.axes) > 1:
        return pair_panel(ax, drawn(gap, language), language, in_grid=in_grid)
    then, now, today, earlier = gap.before, gap.now, [], []
    for i, (name, pen) in enumerate(zip(words.series_names(now, language), series_pens(now), strict=True)):
        old = replace(pen, dashes=(0, (3, 1.5)), width=1.2, is_hollow=True, colour=pen.colour if name else GREY)
        today.append(Trace(now.axes[0], now.values[:, i], joined(name, NOW.say(language)), replace(pen, dashes="-")))
        earlier.append(Trace(then.axes[0], then.values[:, i], joined(name, THEN.say(language)), old))
    mass, quantity = pooled(now), words.quantity(now.metadata, language)
    layer = Layer([*today, *earlier], quantity, mass=mass if len(mass) > 1 else None)
    panel = CurvePanel.on(ax, language).add(replace(layer, is_probability=is_probability(now)))
    if has_title and gap.gap.values.size:
        size = gap.measures(gap.worst).largest
        title = _TITLE.format(size=signed(size), at=gap.at_in_words(gap.worst))
        panel.title = one_line(title.say(language))
    return panel
