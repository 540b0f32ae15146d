"""Which of a feature's sentences go where: beside its chart, in the opening, and in one line."""

from typing import Any

from paribus._report.regions import regions_in_brief, regions_in_words
from paribus._report.results import Cell, ResultRow
from paribus._results.finding_sentences import (
    FROM_TO,
    SPAN,
    extremes,
    readings,
    span_in_words,
    state,
    value_in_words,
    with_interval,
)
from paribus._results.findings_data import FindingData
from paribus._results.provenance import Provenance
from paribus._results.units import Units
from paribus._results.verdict import DIRECTION_NAMES
from paribus._results.words import capitalised
from paribus._text import Text, join, label

_MOST_SERIES = 4

_TYPICAL = Text("Typical size: {size}.")
_SIZE_OVER = Text("{size}, from {span}.")
_BENT_LINES = {
    "log": Text("linear in the log"),
    "logit": Text("linear in the log-odds"),
}
NOT_FINDINGS = {
    "unsettled": Text("Not settled: this curve is not a finding."),
    "none": Text("No effect was found."),
}
_SHAPES_DIFFER = Text("The models differ on its exact shape.")
_NO_SHAPE = Text("The exact shape is not settled.")
_UNSETTLED = Text("The data doesn't settle whether it matters, or which way. Don't read the curve as a finding.")
_NO_EFFECT = Text("No effect was found. Don't read anything into the small movements of the curve.")
_OFF_THE_DATA = Text(
    "The model moves with it mostly where the data has no such rows. Don't read the curve as a finding."
)
_NOT_MOVED = Text("No clear effect on {names}.")
_ALSO_MOVED = Text("It also moves {names}.")
_CHANGE = Text("{subject} changes by {size}")
_CHANGES = Text("{span}, {changes}.")


def describe(finding: FindingData, context: Provenance) -> list[Text]:
    """Sentences that follow the feature's name: one text for each class or model, and one for any regions."""
    said = _on_average(finding, context)
    return said if finding.regions is None else [*said, regions_in_words(finding, finding.regions, context.units)]


def _on_average(finding: FindingData, context: Provenance) -> list[Text]:
    series, cause = range(len(finding.conclusions)), finding.conclusion.cause
    if finding.has_intervals:
        return [_named(finding, i, state(finding, i, context), by_output=True) for i in finding.order]
    if cause == "models differ":
        return [join([finding.conclusion.reason]), *(_named(finding, i, state(finding, i, context)) for i in series)]
    if finding.status != "effect":
        return [_NO_EFFECT if finding.status == "none" else _OFF_THE_DATA if cause == "ale differs" else _UNSETTLED]
    order = sorted(series, key=lambda i: (i not in finding.rivals, finding.order.index(i)))  # models side by side
    said = [_named(finding, i, state(finding, i, context)) for i in order]
    if not _hides_form(finding):
        return said
    return [*said, _SHAPES_DIFFER] if len(finding.rivals) > 1 else [*said[:-1], join([said[-1], _NO_SHAPE])]


def in_brief(finding: FindingData, context: Provenance) -> Text:
    """For the opening. Of several classes or models, each gets one clause or sentence."""
    last = [regions_in_brief(finding), _typical(finding, context.units)]
    if len(finding.conclusions) == 1:
        return join([_on_average(finding, context)[0], *last])
    moving = sorted(finding.moving, key=lambda i: i not in finding.rivals)
    told, untold = moving[:_MOST_SERIES], moving[_MOST_SERIES:]
    if finding.has_intervals:
        said = _changes(finding, told, context.units)
    else:
        said = [_named(finding, i, join(readings(finding, i, context.units)[:1])) for i in told]
    for text, which in ((_ALSO_MOVED, untold), (_NOT_MOVED, [i for i in finding.order if i not in moving])):
        names = ", ".join(f"‘{finding.effect.metadata[i].series}’" for i in which)
        said += [text.format(names=names)] if which else []
    return join([*said, *last])


def headline(finding: FindingData, context: Provenance) -> Text:
    """One line, about the series that leads, and about other models' series for the same output."""
    row, series = ResultRow(finding, finding.lead), finding.lead
    if row.found.status != "effect":
        return NOT_FINDINGS[row.found.status]
    if not finding.has_intervals and len(finding.rivals) == 1:
        first = join(readings(finding, series, context.units)[:1])
        return join([_named(finding, series, first), regions_in_brief(finding)])
    direction = DIRECTION_NAMES[row.found.direction] if row.found.direction in ("increasing", "decreasing") else None
    has_form = finding.draws.axis.is_numeric and (row.found.form or row.found.log_slope is not None)
    shape: list[Cell] = [direction]
    if finding.has_intervals:
        shape = [row.through] if row.through else [direction, _on_its_scale(row, context) if has_form else None]
        size = _SIZE_OVER.format(size=with_interval(finding.size(series), "+"), span=span_in_words(finding, series))
    else:
        size = join([join((_heights(finding, i, context.units) for i in finding.rivals), "; "), "."], "")
    words = join([join(shape, ", "), ":"], "")
    said = join([capitalised(words) if any(shape) else None, size])
    return _named(finding, series, said, by_output=True) if len(finding.rivals) < len(finding.conclusions) else said


def _on_its_scale(row: ResultRow, context: Provenance) -> Cell:
    """A line of the log or the log-odds is drawn bent, unless the axis is logarithmic."""
    is_bent = row.found.form == "linear" and not context.is_logged
    return _BENT_LINES.get(row.finding.draws.link, row.form) if is_bent else row.form


def _heights(finding: FindingData, series: int, units: Units) -> Text:
    """A curve's lowest and highest values, from left to right."""
    shown = units.numbers(finding.effect.values[:, series])
    start, end = (shown[at] for at in sorted(extremes(finding, series, units)))
    return _named(finding, series, FROM_TO.format(start=start, end=end))


def _typical(finding: FindingData, units: Units) -> Text | None:
    """What ranks a given model's features."""
    return None if finding.has_intervals else _TYPICAL.format(size=units.size(finding.magnitude))


def _named(finding: FindingData, series: int, text: Text, by_output: bool = False) -> Text:
    labels = finding.effect.metadata[series].series
    name = labels.output if by_output and len(finding.conclusions) > 1 else labels.model
    return text if name is None else join([f"[{label(name)}]", text])


def _changes(finding: FindingData, series: list[int], units: Units) -> list[Text]:
    """The sizes, in one sentence for each span that they are taken over."""
    by_span: dict[tuple[Any, Any], list[Text]] = {}
    for i in series:
        subject, size = units.subject(finding.effect.metadata[i]), with_interval(finding.size(i), "+")
        by_span.setdefault(finding.conclusions[i].span, []).append(_CHANGE.format(subject=subject, size=size))
    ends = {span: [value_in_words(finding.draws.axis, value) for value in span] for span in by_span}
    return [
        _CHANGES.format(span=SPAN.format(start=ends[span][0], end=ends[span][1]), changes=join(own, "; "))
        for span, own in by_span.items()
    ]


def _hides_form(finding: FindingData) -> bool:
    verdict = finding.verdicts[finding.lead]
    return finding.conclusion.form is None and verdict is not None and verdict.form != "flat"
