"""The results table: a row for each feature, and for each of its classes, models and groups."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from paribus._report.regions import is_flat
from paribus._results.estimate import Crossing, Estimate
from paribus._results.finding_sentences import (
    FROM_TO,
    extremes,
    is_indirect,
    passages,
    place_in_words,
    ratio_in_words,
    size_as_ratio,
    span_in_words,
    with_interval,
)
from paribus._results.findings_data import Conclusion, FindingData, FindingsData
from paribus._results.series import Series
from paribus._results.units import Units
from paribus._results.verdict import DIRECTION_NAMES, FORM_NAMES, Verdict
from paribus._text import Text, join, label

Cell = Text | str | None

STATUS_NAMES = {
    "effect": Text("effect"),
    "unsettled": Text("not settled"),
    "none": Text("no effect found"),
}
FEATURE, STATUS = Text("Feature"), Text("Status")
DIRECTION, FORM, THRESHOLD = Text("Direction"), Text("Form"), Text("Threshold")
TYPICAL_SIZE, RATIO = Text("Typical size"), Text("Ratio")
_MODELS_DIFFER = Text("models differ")
_HYPHEN_FOR_MINUS = re.compile(r"(?<![^ (])-(?=\d)")
_TOGETHER, _MISSING_OR_NOT = Text("only with other inputs"), Text("missing or not")
_POWER_LAW, _IN_THE_LOG = Text("power law"), Text("straight in the log")
_ALL_ROWS = Text("all")
_WITH_LEVEL = Text("{head} ({level:g}% interval)")


@dataclass(frozen=True, eq=False)
class ResultRow:
    finding: FindingData
    series: int
    group: Any = None

    @property
    def found(self) -> Conclusion:
        return self.finding.conclusions[self.series]

    @property
    def labels(self) -> Series:
        return self.finding.effect.metadata[self.series].series

    @property
    def status(self) -> Text:
        return _MODELS_DIFFER if self.found.cause == "models differ" else STATUS_NAMES[self.found.status]

    @property
    def direction(self) -> Cell:
        direction = self._own.direction if self._own else self.found.direction
        return None if direction in (None, "flat") else DIRECTION_NAMES[direction]

    @property
    def through(self) -> Text | None:
        """What makes it an effect, if its size does not."""
        if not is_indirect(self.finding, self.series):
            return None
        return _TOGETHER if self.found.partners else _MISSING_OR_NOT

    @property
    def form(self) -> Cell:
        found, axis = self.found, self.finding.effect.axes[0]
        if self.through:
            return self.through
        if axis.size == 2 and not axis.has_missing:  # two values have no form
            return None
        if self._own is not None:
            return FORM_NAMES[self._own.form]
        if found.status != "effect":
            return None
        if found.log_slope is not None and found.form != "linear":
            name = _POWER_LAW if self.finding.draws.link == "log" else _IN_THE_LOG
            return join([found.form and FORM_NAMES[found.form], name], ", ")
        if found.form is not None:
            return FORM_NAMES[found.form]
        if self.finding.regions is not None and is_flat(self.finding):
            return Text("differs by region")
        is_only_missing = found.missing_matters and found.direction is None
        return _MISSING_OR_NOT if is_only_missing else Text("not settled", "table cell")

    @property
    def has_size(self) -> bool:
        """Without an interval, the size of a curve that is no finding would only mislead."""
        return self.finding.has_intervals or self.found.status == "effect" or self.found.cause == "models differ"

    @property
    def importance(self) -> float:
        return float(self.finding.effect.importance[self.series])

    @property
    def threshold(self) -> Estimate | None:
        at = self.found.at if self._own is None or self._own.at is None else Estimate(self._own.at)
        return at if self.finding.draws.axis.is_numeric else None

    @property
    def _own(self) -> Verdict | None:
        """Models side by side each have their own shape, whether or not they agree on it."""
        verdict = self.finding.verdicts[self.series] if self.labels.model is not None and self.has_size else None
        return None if verdict is None or (verdict.form == "flat" and self.found.missing_matters) else verdict

    @property
    def magnitude(self) -> float:
        return self.finding.magnitude_of(self.series)

    def crossings(self, limit: float | None) -> list[Crossing]:
        if limit is None or not self.finding.draws.axis.is_numeric or self.found.status != "effect":
            return []
        return self.finding.draws.crossings(limit, self.series)

    def passages(self, limit: float | None) -> Cell:
        return passages(self.finding, self.series, limit) if limit is not None and self.crossings(limit) else None

    def ratio(self) -> Estimate | None:
        return size_as_ratio(self.finding, self.series)


def results(content: FindingsData) -> list[ResultRow]:
    return [
        ResultRow(own, series, group)
        for finding in content.findings
        for group, own in ((None, finding), *content.within_groups(finding.name))
        for series in range(len(own.conclusions))
    ]


def label_columns(content: FindingsData) -> dict[Text, Callable[[ResultRow], Cell]]:
    """What tells a feature's rows apart."""
    metadata, fitting = content.findings[0].effect.metadata, content.context.fitting
    columns: dict[Text, Callable[[ResultRow], Cell]] = {}
    if content.groups and fitting:
        columns[join([fitting.by])] = lambda row: _ALL_ROWS if row.group is None else label(row.group)
    if len({meta.series.model for meta in metadata}) > 1:
        columns[Text("Model")] = lambda row: label(row.labels.model)
    if len({meta.series.output for meta in metadata}) > 1:
        is_target = metadata[0].general == "prediction"
        head = Text("Target") if is_target else Text("Class")
        columns[head] = lambda row: label(row.labels.output)
    return columns


def unit_of(content: FindingsData) -> Text:
    """What sizes are measured in."""
    metadata = content.findings[0].effect.metadata
    if len({meta.series.output for meta in metadata}) == 1:
        return content.units.quantity(metadata[0])
    is_probability = all(meta.general == "probability" for meta in metadata)
    return Text("probability") if is_probability else Text("prediction")


def change_head(content: FindingsData) -> Text:
    return Text("Change in {unit}").format(unit=unit_of(content))


def with_level(head: Text, content: FindingsData) -> Text:
    return _WITH_LEVEL.format(head=head, level=100 * content.findings[0].draws.level)


def crossing_head(limit: float) -> Text:
    return Text("Passes {limit} at").format(limit=f"{limit:,.10g}")


@dataclass(frozen=True)
class ResultsTable:
    """In words, for the page. Every row has its feature and status; these are the other cells."""

    label_heads: Sequence[Text]
    heads: Sequence[Text]
    rows: Sequence[tuple[ResultRow, list[Cell], list[Cell]]]
    largest: float


def results_table(content: FindingsData) -> ResultsTable:
    rows, labels = results(content), label_columns(content)
    columns: dict[Text, Callable[[ResultRow], Cell]] = {
        DIRECTION: lambda row: row.direction,
        FORM: lambda row: row.form,
    }
    columns |= _estimates(content) if content.findings[0].has_intervals else _readings(content)
    cells = {head: [with_minus(column(row)) for row in rows] for head, column in columns.items()}
    kept = {head: own for head, own in cells.items() if any(own)}
    return ResultsTable(
        list(labels),
        list(kept),
        [(row, [of(row) for of in labels.values()], [own[i] for own in kept.values()]) for i, row in enumerate(rows)],
        max((row.magnitude for row in rows if row.has_size), default=0.0) or 1.0,
    )


def _threshold(row: ResultRow) -> Cell:
    return None if row.threshold is None else place_in_words(row.finding.draws.axis, row.threshold)


def _estimates(content: FindingsData) -> dict[Text, Callable[[ResultRow], Cell]]:
    limit = content.context.limit
    return {
        Text("As it goes from"): lambda row: span_in_words(row.finding, row.series),
        with_level(change_head(content), content): lambda row: with_interval(row.finding.size(row.series)),
        with_level(RATIO, content): lambda row: (ratio := row.ratio()) and ratio_in_words(ratio),
        with_level(THRESHOLD, content): _threshold,
        with_level(crossing_head(limit or 0), content): lambda row: row.passages(limit),
    }


def _readings(content: FindingsData) -> dict[Text, Callable[[ResultRow], Cell]]:
    """A model that was given has no intervals. Its range is the one that its sentences quote."""
    units, limit = content.units, content.context.limit
    return {
        TYPICAL_SIZE: lambda row: units.size(row.importance) if row.has_size else None,
        Text("Lowest to highest {unit}").format(unit=unit_of(content)): lambda row: _range(row, units),
        THRESHOLD: _threshold,
        crossing_head(limit or 0): lambda row: row.passages(limit),
    }


def _range(row: ResultRow, units: Units) -> Cell:
    if not row.has_size:
        return None
    shown = units.numbers(row.finding.effect.values[:, row.series])
    low, high = extremes(row.finding, row.series, units)
    return FROM_TO.format(start=shown[low], end=shown[high])


def with_minus(cell: Cell) -> Cell:
    """The printer's minus sign, which a spreadsheet doesn't take for the start of a formula."""
    return cell and join([cell]).changed(lambda words: _HYPHEN_FOR_MINUS.sub("−", words))
