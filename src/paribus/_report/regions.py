"""A feature's regions in words, and as they are drawn."""

from dataclasses import replace

from paribus._report.tables import NumberTable, curve_numbers
from paribus._results.effect_data import EffectData
from paribus._results.findings_data import FindingData
from paribus._results.regions import PartitionData, rule_in_words
from paribus._results.units import Units
from paribus._results.words import name_list, position_label
from paribus._text import Text, join

_DEPENDS = Text("Its effect on {subject} depends on {names}.", "{subject}에 대한 영향은 {names}에 따라 다릅니다.")
_CANCELS = Text(
    "The average curve is flat only because the regions cancel.",
    "평균 곡선이 평평한 것은 영역끼리 상쇄되기 때문입니다.",
)
_WHERE = Text("Where {rule} ({share:.0%} of the rows), it {trend}.", "{rule}(행의 {share:.0%}): {trend}.")
_FLAT = Text("hardly moves", "거의 변하지 않습니다")
_ONE_WAY = {
    "increasing": Text("rises from {low} to {high}", "{low}에서 {high}까지 높아집니다"),
    "decreasing": Text("falls from {high} to {low}", "{high}에서 {low}까지 낮아집니다"),
}
_EXTREMES = Text(
    "is highest at {highest} ({high}) and lowest at {lowest} ({low})",
    "{highest}에서 가장 높고({high}) {lowest}에서 가장 낮습니다({low})",
)


def regions_in_words(finding: FindingData, regions: PartitionData, units: Units) -> Text:
    subject = units.subject(regions.regions[0].effect.metadata[0])
    is_flat = all(verdict is None or verdict.form == "flat" for verdict in finding.verdicts)
    each = (
        _WHERE.format(rule=rule_in_words(one.conditions), share=one.share, trend=_trend(one.effect, units))
        for one in regions.regions
    )
    return join(
        [_DEPENDS.format(subject=subject, names=name_list(regions.partners)), *each, _CANCELS if is_flat else None]
    )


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
    lowest, highest = position_label(axis, low), position_label(axis, high)
    return words.format(low=shown[low], high=shown[high], lowest=lowest, highest=highest)


def shown_regions(regions: PartitionData, units: Units) -> PartitionData:
    return replace(regions, regions=tuple(replace(one, effect=units.shown(one.effect)) for one in regions.regions))


def region_numbers(regions: PartitionData, units: Units) -> NumberTable:
    tables = [curve_numbers(one.effect, None, {}, units).columns for one in regions.regions]
    curves = (
        replace(columns[1], head=rule_in_words(one.conditions))
        for one, columns in zip(regions.regions, tables, strict=True)
    )
    return NumberTable([tables[0][0], *curves])
