"""A feature's regions in words, and as they are drawn."""

from dataclasses import replace

from paribus._report.tables import NumberTable, curve_numbers
from paribus._results.effect_data import EffectData
from paribus._results.findings_data import FindingData
from paribus._results.regions import PartitionData, rule_in_words
from paribus._results.units import Units
from paribus._results.words import name_list, position_label
from paribus._text import Text, join

_DEPENDS = Text("Its effect on {subject} depends on {names}.")
_IN_BRIEF = Text("Its effect depends on {names}.")
_HIDDEN = Text("That hides effects that cancel, and that depend on {names}.")
_CANCELS = Text("The average curve is flat only because the regions cancel.")
_WHERE = Text("Where {rule} ({share:.0%} of the rows), the curve {trend}.")
_FLAT = Text("hardly moves")
_ONE_WAY = {
    "increasing": Text("rises from {low} to {high}"),
    "decreasing": Text("falls from {high} to {low}"),
}
_EXTREMES = Text("is highest at {highest} ({high}) and lowest at {lowest} ({low})")


def regions_in_brief(finding: FindingData) -> Text | None:
    """A table's finding names its partners already."""
    if finding.regions is None or (finding.has_intervals and finding.conclusion.partners):
        return None
    return (_HIDDEN if is_flat(finding) else _IN_BRIEF).format(names=name_list(finding.regions.split_features))


def is_flat(finding: FindingData) -> bool:
    return all(verdict is None or verdict.form == "flat" for verdict in finding.verdicts)


def regions_in_words(finding: FindingData, regions: PartitionData, units: Units) -> Text:
    subject = units.subject(regions.regions[0].effect.metadata[0])
    each = (
        _WHERE.format(rule=rule_in_words(one.conditions), share=one.share, trend=_trend(one.effect, units))
        for one in regions.regions
    )
    is_said = finding.has_intervals and len(finding.conclusions) == 1 and finding.conclusion.partners
    opening = None if is_said else _DEPENDS.format(subject=subject, names=name_list(regions.split_features))
    return join([opening, *each, _CANCELS if is_flat(finding) else None])


def _trend(effect: EffectData, units: Units) -> Text:
    """Over the values that the region's rows have."""
    axis, verdict = effect.axes[0], effect.verdict(0)
    assert effect.unsupported is not None
    held = [at for at in range(len(axis.points)) if not effect.unsupported[at]]
    if verdict is None or verdict.form == "flat" or len(held) < 2:
        return _FLAT
    low, high = (pick(held, key=lambda at: effect.values[at, 0]) for pick in (min, max))
    shown = units.numbers(effect.values[:, 0])
    words = _ONE_WAY.get(verdict.direction or "", _EXTREMES) if axis.is_numeric else _EXTREMES
    quote = ("", "") if axis.is_numeric else ("‘", "’")
    lowest, highest = (join([quote[0], position_label(axis, at), quote[1]], "") for at in (low, high))
    return words.format(low=shown[low], high=shown[high], lowest=lowest, highest=highest)


def shown_regions(regions: PartitionData, units: Units) -> PartitionData:
    """Without the error of sampling the rows, whose band would pass for an interval."""
    shown = (replace(one, effect=units.shown(replace(one.effect, noise=None))) for one in regions.regions)
    return replace(regions, regions=tuple(shown))


def region_numbers(regions: PartitionData, units: Units) -> NumberTable:
    tables = [curve_numbers(one.effect, None, {}, units).columns for one in regions.regions]
    curves = (
        replace(columns[1], head=rule_in_words(one.conditions))
        for one, columns in zip(regions.regions, tables, strict=True)
    )
    return NumberTable([tables[0][0], *curves])
