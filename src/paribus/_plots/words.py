"""What charts say, in each language."""

from collections import Counter
from collections.abc import Sequence

from paribus._data.population import MISSING_GROUP
from paribus._plots.text import one_line
from paribus._results.effect_data import EffectData, feature_title
from paribus._results.series import SeriesMetadata
from paribus._results.verdict import DIRECTION_NAMES, FORM_NAMES, Verdict
from paribus._results.words import base_in_words, quantity_in_words
from paribus._text import Language, Text, label
from paribus._types import Name

MISSING = Text("missing")
LOG_SCALE = Text("log scale")
LEFT_OUT = Text("{count:,} rarer levels left out")
PARTIAL_DEPENDENCE = Text("partial dependence")
ALE_IN_BRIEF = Text("local effect (ALE)")
AVERAGE = Text("average prediction")
POSTERIOR = Text("{level:g}% interval")
ALE = Text("accumulated local effect (ALE)")
SHARE_OF_DATA = Text("distribution of the data")
SINGLE_ROWS = Text("single rows (ICE)")
SAMPLING_ERROR = Text("sampling error of the average (±2 SE)")
REFITS = Text("middle {share:.0%} of refits")
CONFIDENCE = Text("{level:.4g}% confidence interval")
FADED = Text("faded: unlike the data")
SECOND_ORDER = Text("second-order ALE")
EMPTY = Text("hatched: no rows in the cell")
MASKED = Text("hatched: few such rows in the data")

_FROM_BASE = {
    "ratio": Text("{quantity}, ratio to {base}"),
    "difference": Text("{quantity}, difference from {base}"),
}
_MOST_VERDICTS = 3


def quantity(metadata: Sequence[SeriesMetadata], language: Language) -> str:
    """The axis label."""
    return one_line(quantity_in_words(metadata).say(language))


def effect_quantity(data: EffectData, language: Language) -> str:
    text, shift = quantity(data.metadata, language), data.shift
    if shift is not None:
        base = base_in_words(shift.at) if shift.at else shift.base or Text("the mean")
        from_base = _FROM_BASE[shift.kind].format(quantity=text, base=base)
        text = one_line(from_base.with_english(data.quantity).say(language))
    if data.is_second_order:
        return f"{text} ({SECOND_ORDER.say(language)})"
    return text if data.statistic == "partial dependence" else f"{text} (ALE)"


def series_names(data: EffectData, language: Language) -> list[str]:
    """Each series' model, group and output; empty where the axis label says it all."""
    has_outputs = len({meta.quantity for meta in data.metadata}) > 1
    names = []
    for meta in data.metadata:
        series = meta.series
        parts = [] if series.model is None else [label(series.model)]
        if series.group is not None or data.by is not None:
            parts.append(group_name(series.group, data.by, language))
        if has_outputs and series.output is not None:
            parts.append(quantity([meta], language))
        names.append(one_line(", ".join(parts)))
    return names


def group_name(group: object, by: Name, language: Language) -> str:
    """Empty if there are no groups."""
    if group is None and by is None:
        return ""
    name = MISSING.say(language) if group in (None, MISSING_GROUP) else label(group)
    return name if by is None else f"{feature_title(by)} = {name}"


def verdicts(found: Sequence[tuple[str, Verdict | None]], language: Language) -> str:
    """One series' sentence; a line for each of a few; a count of many."""
    judged = [(name, verdict) for name, verdict in found if verdict is not None]
    if len(found) == 1:
        return "".join(one_line(verdict.sentence(language)) for _, verdict in judged)
    ordered = [(name, verdict) for name, verdict in judged if verdict.form != "levels" or verdict.direction]
    counts = Counter(_in_brief(verdict, language) for _, verdict in ordered)
    if len(counts) == 1 and len(ordered) == len(found):
        both, every = (
            Text("both series: {verdict}"),
            Text("all {count} series: {verdict}"),
        )
        return (both if len(found) == 2 else every).format(count=len(found), verdict=next(iter(counts))).say(language)
    if len(found) <= _MOST_VERDICTS:
        return "\n".join(f"{name}: {_in_brief(verdict, language, in_full=True)}" for name, verdict in judged)
    if len(ordered) < len(judged):
        text = Text("{count} of {total} series differ between levels")
        return text.format(count=len(judged) - len(ordered), total=len(found)).say(language)
    counts = Counter(DIRECTION_NAMES[verdict.direction or "flat"].say(language) for _, verdict in judged)
    counted = Text("{count} {direction}")
    return ", ".join(counted.format(count=n, direction=name).say(language) for name, n in counts.most_common())


def _in_brief(verdict: Verdict, language: Language, in_full: bool = False) -> str:
    if in_full and verdict.form == "levels" and verdict.direction is None:
        return one_line(verdict.sentence(language))
    form, direction = FORM_NAMES[verdict.form].say(language), verdict.direction
    if direction is None or verdict.form in ("flat", "peak", "valley"):
        return form
    name = DIRECTION_NAMES[direction].say(language)
    return name if verdict.form == "levels" else f"{name}, {form}"
