"""The features and the pairs that interact most, as bars."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paribus._plots import words
from paribus._plots.figures import new_figure
from paribus._plots.fonts import quietly
from paribus._plots.layout import finish
from paribus._plots.panel import Panel
from paribus._plots.style import first_colour, tick_size
from paribus._plots.text import plain, shortened
from paribus._plots.ticks import TickSettings, set_ticks
from paribus._results.effect_data import feature_title
from paribus._results.interactions import InteractionsData
from paribus._text import Language, Text

MOST_BARS = 15
_TOTAL = Text("interactions make up {share:.1%} of the variance")
_OVERALL = Text("H² with all other features")
_BENT = Text(" (on this scale, additive models have some too)")
_STRENGTH = Text("strength, in units of {quantity}")
_PAIRS = Text("pairs")
_TOP = Text("; the top {shown} of {total:,}")
_SCREENED = Text("; {count:,} more left out by screening")


@quietly
def plot_interactions(data: InteractionsData, *, language: Language = "en") -> Figure:
    n_bars = min(max(len(data.overall), len(data.pairs), 3), MOST_BARS)
    figure = new_figure(8.4 if data.pairs else 4.6, 0.8 + 0.21 * n_bars)
    axes = figure.subplots(1, 2 if data.pairs else 1, squeeze=False)[0]
    names = shortened([feature_title(name) for name, _ in data.overall[:MOST_BARS]], 120, tick_size())
    panel = _bars(axes[0], names, [h2 for _, h2 in data.overall], n_bars, 1e-3, language)
    panel.title, panel.x_label = _TOTAL.format(share=data.total).say(language) + panel.title, _OVERALL.say(language)
    if data.bent_by is not None:
        panel.x_label += _BENT.say(language)
    if data.pairs:
        members = list(dict.fromkeys(name for pair in data.pairs[:MOST_BARS] for name in pair.names))
        short = dict(zip(members, shortened(list(map(feature_title, members)), 95, tick_size()), strict=True))
        names = [" × ".join(short[name] for name in pair.names) for pair in data.pairs[:MOST_BARS]]
        strengths = [pair.strength for pair in data.pairs]
        panel = _bars(axes[1], names, strengths, n_bars, 0.01 * data.meta.spread, language)
        screened = _SCREENED.format(count=len(data.left_out)).say(language) if data.left_out else ""
        panel.title = _PAIRS.say(language) + panel.title + screened
        panel.x_label = _STRENGTH.format(quantity=words.quantity([data.meta], language)).say(language)
    return finish(axes[0])


def _bars(ax: Axes, names: list[str], sizes: Sequence[float], n_bars: int, least: float, language: Language) -> Panel:
    """The axis reaches at least to `least`, so that rounding error doesn't look like a finding."""
    panel, shown = Panel(ax, language), sizes[: len(names)]
    ax.barh(range(len(names)), shown, height=0.65, color=first_colour())
    ax.set_yticks(range(len(names)), names, **plain("".join(names), tick_size()))
    ax.tick_params(axis="y", length=0)
    ax.set(xlim=(0, 1.04 * max([*shown, least]) or 1), ylim=(n_bars - 0.4, -0.6))
    set_ticks(ax.xaxis, TickSettings())
    panel.title = _TOP.format(shown=len(names), total=len(sizes)).say(language) if len(sizes) > len(names) else ""
    return panel
