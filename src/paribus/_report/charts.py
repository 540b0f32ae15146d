"""Which charts a report holds, and where their points lie."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from paribus._data.axis import Axis
from paribus._errors import ParibusWarning
from paribus._plots import (
    chart_bytes,
    has_log_axis,
    lines_along,
    new_chart,
    plot_bins,
    plot_effect,
    plot_finding,
    plot_partition,
    words,
    x_positions,
    y_positions,
)
from paribus._report.regions import region_numbers, shown_regions
from paribus._report.results import unit_of
from paribus._report.sentences import NOT_FINDINGS
from paribus._report.tables import NumberTable, bin_numbers, curve_numbers, surface_numbers, values_on
from paribus._results.effect_data import EffectData
from paribus._results.findings_data import FindingData, FindingsData, Pairing
from paribus._results.observed import BinsData
from paribus._results.regions import PartitionData
from paribus._results.words import name_list, say
from paribus._text import Language, Text, join, label
from paribus._types import Floats

# In inches: text stays legible across a phone, and two fit across a page.
_SIZE, _SIZE_IN_COLOUR = (4.1, 2.7), (4.7, 3.2)

_LOG_AXIS = Text(
    "The horizontal axis is logarithmic, to spread out the small values. The form is named in plain units, "
    "so a curve that levels off can look straight here."
)
_BY_GROUP = Text("Each group by itself")
_GROUPS_NOTE = Text("Groups' curves differ by chance too. The results table has their intervals.")
_BY_REGION = Text("The same curve within each region")
_REGIONS_NOTE = Text(
    "The words above are about the values that each region's rows have. The rules were searched for in this model "
    "and have no intervals, so take them as leads."
)
_CURVE = Text("The prediction as only this feature changes")
_OBSERVED = Text("Observed against predicted")
_NO_EVIDENCE = Text(
    "A slope here doesn't show an effect: it may come from other features that change along with this one."
)
_QUANTITY = Text("quantity")
_OF_CLASSES = {
    "unsettled": Text("Not settled, so not a finding: {names}."),
    "none": Text("No effect was found on {names}."),
}
_STRENGTH = Text("What the two add by acting together is {share} of the spread of the predictions.")
_ASKED = Text("Drawn on request.")
_DOUBTED = Text("No effect is established for {names}.")


@dataclass(frozen=True)
class PageChart:
    kind: Literal["curve", "observed", "groups", "regions", "pair", "check"]
    name: str
    plot: Callable[[Axes], Axes]
    across: Axis
    up: Axis | None  # for a pair in colour
    numbers: NumberTable
    caption: Text | str
    note: Text | None = None
    warning: str = ""  # for a file, which travels without the page's words
    about: Sequence[tuple[str, str]] = ()  # columns that its saved numbers get, for the same reason

    def _draw(self, for_file: bool = False) -> Axes:
        size = _SIZE if self.up is None else _SIZE_IN_COLOUR
        return self.plot(new_chart(*size, note=self.warning * for_file, has_details=not for_file))

    def as_file(self, format: Any, **options: Any) -> bytes:
        figure: Any = self._draw(for_file=True).figure
        return chart_bytes(figure, format, **options)

    def for_page(self) -> tuple[bytes, dict[str, Any]]:
        """The SVG, and where each row and column of the numbers lies in it, as shares from the top left."""
        with with_browser_fonts():
            ax = self._draw()
        figure: Any = ax.figure
        svg = chart_bytes(figure, "svg", text_as_text=True)
        xs = _shares(ax, 0, x_positions(ax, self.across))
        ys = None if self.up is None else _shares(ax, 1, y_positions(ax, self.up))
        box = ax.get_position()
        return svg, {"xs": xs, "ys": ys, "top": round(1 - box.y1, 4), "bottom": round(1 - box.y0, 4)}


@contextmanager
def with_browser_fonts() -> Iterator[None]:
    """A font that matplotlib lacks is no matter where the browser sets the words."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No installed font", ParibusWarning)
        yield


def _shares(ax: Axes, side: int, places: Floats) -> Sequence[float]:
    points = np.tile([ax.get_xlim()[0], ax.get_ylim()[0]], (len(places), 1))
    points[:, side] = places
    shares = (ax.transData - ax.figure.transSubfigure).transform(points)[:, side]
    rounded: list[float] = np.round(1 - shares if side else shares, 4).tolist()
    return rounded


def all_charts(content: FindingsData, language: Language) -> Iterator[PageChart]:
    for finding in content.charted:
        yield from feature_charts(content, finding, language)
    yield from pair_charts(content, language)


def feature_charts(content: FindingsData, finding: FindingData, language: Language) -> list[PageChart]:
    charts = [_curve_chart(content, finding, language)]
    if finding.regions is not None:
        charts.append(_regions_chart(content, finding, finding.regions, language))
    if finding.bins is not None:
        charts.append(_observed_chart(content, finding, finding.bins, language))
    outputs = [meta.series.output for meta in finding.effect.metadata]
    groups = {
        join([content.context.fitting and content.context.fitting.by, label(group)], " = "): own.drawn
        for group, own in content.within_groups(finding.name)
        if [meta.series.output for meta in own.effect.metadata] == outputs
    }
    charts += [_groups_chart(content, finding, groups, language)] if groups else []
    return [replace(one, about=_about(content, finding.effect, one.kind == "curve", language)) for one in charts]


def _about(content: FindingsData, effect: EffectData, has_band: bool, language: Language) -> list[tuple[str, str]]:
    """What all of a chart's series share. What they don't is in their columns' heads."""
    context, series = content.context, effect.metadata[0].series
    models, outputs = ({getattr(meta.series, part) for meta in effect.metadata} for part in ("model", "output"))
    model = context.model_name if series.model is None else series.model
    quantity = content.units.quantity(effect.metadata[0]) if len(outputs) == 1 else unit_of(content)
    facts = {
        Text("model"): model if len(models) == 1 else None,
        Text("class"): series.output if len(outputs) == 1 else None,
        _QUANTITY: quantity,
        Text("interval level"): context.fitting.level if context.fitting and has_band else None,
    }
    return [(head.say(language), say(fact, language)) for head, fact in facts.items() if fact is not None]


def about_quantity(effect: EffectData, language: Language) -> list[tuple[str, str]]:
    return [(_QUANTITY.say(language), words.quantity(effect.metadata, language))]


def _not_findings(finding: FindingData) -> Text | None:
    """Of the whole chart, or of those of its curves that the others would lend their credit to."""
    statuses = [one.status for one in finding.conclusions]
    if len(set(statuses)) == 1:
        return NOT_FINDINGS.get(finding.status)
    names = [f"‘{meta.series}’" for meta in finding.effect.metadata]
    return join(
        text.format(names=", ".join(name for name, own in zip(names, statuses, strict=True) if own == status))
        for status, text in _OF_CLASSES.items()
        if status in statuses
    )


def _curve_chart(content: FindingsData, finding: FindingData, language: Language) -> PageChart:
    plot = partial(plot_finding, finding, content.context, language=language, on_page=True)
    band = finding.shown(content.units).band
    numbers = curve_numbers(
        finding.drawn, finding.ale, finding.doubting_others, content.units, band, finding.draws.level
    )
    warning = _not_findings(finding)
    caption = warning if warning and finding.status == "unsettled" else _CURVE
    notes = [warning, _LOG_AXIS if has_log_axis(finding) else None]
    note = join(notes) if finding.status == "effect" and any(notes) else None
    flag = warning.say(language) if warning else ""
    return PageChart("curve", finding.effect.title, plot, finding.effect.axes[0], None, numbers, caption, note, flag)


def _faded_with(finding: FindingData, effect: EffectData) -> EffectData:
    """Another curve of the same feature, faded wherever the feature's own is too."""
    if (own := finding.drawn.unsupported) is None:
        return effect
    unsupported = values_on(effect.axes[0], replace(finding.effect, values=own[:, None]), 0)
    unsupported = np.fmax(unsupported, 0 if effect.unsupported is None else effect.unsupported)
    return replace(effect, unsupported=unsupported, unsupported_by_series=None)


def _observed_chart(content: FindingsData, finding: FindingData, bins: BinsData, language: Language) -> PageChart:
    units = content.units
    look: dict[str, Any] = {"log_y": units.is_logged, "may_be_log_x": has_log_axis(finding), "on_page": True}
    bins = replace(bins, effect=_faded_with(finding, replace(bins.effect, unsupported=None)))
    plot = partial(plot_bins, units.shown_bins(bins), language=language, **look)
    name = join([finding.effect.title, Text("observed")]).say(language)
    numbers = bin_numbers(bins, units, content.context.is_weighted)
    note = None if finding.status == "effect" else _NO_EVIDENCE
    return PageChart("observed", name, plot, bins.effect.axes[0], None, numbers, _OBSERVED, note)


def _regions_chart(
    content: FindingsData, finding: FindingData, regions: PartitionData, language: Language
) -> PageChart:
    units, axis = content.units, regions.regions[0].effect.axes[0]
    look: dict[str, Any] = {"log_y": units.is_logged, "may_be_log_x": has_log_axis(finding)}
    faded = tuple(replace(one, effect=_faded_with(finding, one.effect)) for one in regions.regions)
    plot = partial(plot_partition, shown_regions(replace(regions, regions=faded), units), language=language, **look)
    name = join([finding.effect.title, Text("by region")]).say(language)
    return PageChart("regions", name, plot, axis, None, region_numbers(regions, units), _BY_REGION, _REGIONS_NOTE)


def _groups_chart(
    content: FindingsData, finding: FindingData, groups: Mapping[Text, EffectData], language: Language
) -> PageChart:
    effect, units = finding.drawn, content.units
    others = {name.say(language): units.shown(own) for name, own in groups.items()}
    plot = partial(
        plot_effect, units.shown(effect), language=language, others=others, on_page=True, log_y=units.is_logged
    )
    name = join([effect.title, Text("by group")]).say(language)
    numbers = curve_numbers(effect, None, groups, units)
    return PageChart("groups", name, plot, effect.axes[0], None, numbers, _BY_GROUP, _GROUPS_NOTE)


def pair_charts(content: FindingsData, language: Language) -> list[PageChart]:
    return [_pair_chart(content, one, language) for one in content.pairings]


def _pair_chart(content: FindingsData, pairing: Pairing, language: Language) -> PageChart:
    surface, units = pairing.surface, content.units
    plot = partial(plot_effect, units.shown(replace(surface, noise=None)), language=language, log_y=units.is_logged)
    lines = lines_along(surface)
    across, up = surface.axes[lines or 0], surface.axes[1] if lines is None else None
    names = [axis.name for axis in surface.axes]
    doubted = [one.name for one in content.findings if one.name in names and one.status != "effect"]
    size = _ASKED if pairing.strength is None else _STRENGTH.format(share=f"{pairing.strength:z.0%}")
    model = surface.metadata[0].series.model
    note = join(
        [
            None if model is None else f"[{label(model)}]",
            size,
            _DOUBTED.format(names=name_list(doubted)) if doubted else None,
        ]
    )
    numbers = surface_numbers(surface, lines or 0, units)
    about = _about(content, surface, False, language)
    return PageChart("pair", surface.title, plot, across, up, numbers, surface.title, note, about=about)
