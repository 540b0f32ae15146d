"""The results, the curves and the notes as a workbook, with each number in a cell of its own."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from paribus._data.axis import object_points
from paribus._files.writing import workbook
from paribus._report import method, results
from paribus._report.cautions import cautions
from paribus._report.contrasts import Contrasts
from paribus._report.paragraph import methods_paragraph
from paribus._report.results import ResultRow
from paribus._report.sentences import describe
from paribus._report.tables import values_on
from paribus._results.estimate import Crossing, Estimate
from paribus._results.finding_sentences import extremes
from paribus._results.findings_data import FindingsData
from paribus._results.words import MISSING
from paribus._text import Language, Text, join

Columns = dict[Text, Callable[[ResultRow], Any]]

_WAYS = {True: Text("rising"), False: Text("falling")}
_LOWER = Text("{head}: lower {level:g}%")
_UPPER = Text("{head}: upper {level:g}%")


def results_workbook(content: FindingsData, language: Language) -> bytes:
    sheets: dict[Text, Iterable[Sequence[Any]]] = {
        Text("results"): _results(content),
        Text("curves"): _curves(content),
        Text("notes"): _notes(content),
    }
    if content.context.fitting:
        sheets[Text("contrasts")] = Contrasts(content).as_numbers()
    return workbook(
        {name.say(language): [[_cell(one, language) for one in row] for row in rows] for name, rows in sheets.items()}
    )


def _cell(value: Any, language: Language) -> Any:
    if isinstance(value, float) and math.isinf(value):
        value = Text("beyond the data")
    return value.say(language) if isinstance(value, Text) else value


def _labels(content: FindingsData) -> Columns:
    return {results.FEATURE: lambda row: row.finding.effect.title, **results.label_columns(content)}


def _bound_heads(head: Text, content: FindingsData) -> list[Text]:
    first = content.findings[0]
    bounds = (_LOWER, _UPPER) if first.has_intervals else ()
    return [one.format(head=head, level=100 * first.draws.level) for one in bounds]


def _estimate(head: Text, of: Callable[[ResultRow], Estimate | None], content: FindingsData) -> Columns:
    def part(name: str) -> Callable[[ResultRow], Any]:
        return lambda row: getattr(of(row), name, None)

    return dict(zip([head, *_bound_heads(head, content)], map(part, ("value", "lower", "upper")), strict=False))


def _results(content: FindingsData) -> list[Sequence[Any]]:
    context, units, unit = content.context, content.units, results.unit_of(content)

    def span(row: ResultRow) -> tuple[Any, Any]:
        """For a model that was given, from where its curve is lowest to where it is highest, as on the page."""
        if row.finding.has_intervals:
            return row.found.span
        points = object_points(row.finding.effect.axes[0])
        low, high = (points[at] for at in extremes(row.finding, row.series, units))
        return (high, low) if row.found.direction == "decreasing" else (low, high)

    def end(which: int) -> Callable[[ResultRow], Any]:
        return lambda row: None if not row.has_size else MISSING if (at := span(row)[which]) is None else at

    def size(row: ResultRow) -> Estimate | None:
        return row.finding.draws.change(*span(row), row.series) if row.has_size else None

    columns = _labels(content) | {
        results.STATUS: lambda row: row.status,
        results.DIRECTION: lambda row: row.direction,
        results.FORM: lambda row: row.form,
        Text("From"): end(0),
        Text("To"): end(1),
        **_estimate(Text("Size"), size, content),
        Text("Units"): lambda _: unit,
    }
    if content.findings[0].has_intervals and content.findings[0].draws.link == "log":
        columns |= _estimate(results.RATIO, ResultRow.ratio, content)
    columns |= _estimate(results.THRESHOLD, lambda row: row.threshold, content)
    rows = results.results(content)
    if context.limit is not None:
        for nth in range(max(1, *(len(row.crossings(context.limit)) for row in rows))):
            columns |= _crossing(nth, context.limit, content)
    return [list(columns), *([column(row) for column in columns.values()] for row in rows)]


def _crossing(nth: int, limit: float, content: FindingsData) -> Columns:
    def of(row: ResultRow) -> Crossing | None:
        return next(iter(row.crossings(limit)[nth:]), None)

    head = join([results.crossing_head(limit), f"({nth + 1})" if nth else None])
    return _estimate(head, of, content) | {
        join([head, results.DIRECTION], ": "): lambda row: (at := of(row)) and _WAYS[at.rising]
    }


def _curves(content: FindingsData) -> Iterator[Sequence[Any]]:
    units, labels, unit = content.units, _labels(content), results.unit_of(content)
    has_ale = any(one.ale is not None for one in content.findings)
    heads = [Text("Value"), unit, *_bound_heads(unit, content), *([Text("ALE")] if has_ale else [])]
    yield [*labels, *heads, Text("Share of the data")]
    for row in results.results(content):
        shown, ale = row.finding.only([row.series]).shown(units), row.finding.ale
        axis = shown.axes[0]
        columns = [shown.values[:, 0], *([] if (band := shown.band) is None else band[..., 0])]
        if has_ale:
            columns.append([None] * axis.size if ale is None else units.own(values_on(axis, ale, row.series)))
        named = [of(row) for of in labels.values()]
        for point, *numbers in zip(object_points(axis), *columns, shown.mass[:, 0], strict=True):
            yield [*named, MISSING if point is None else point, *numbers]


def _notes(content: FindingsData) -> Iterator[Sequence[Any]]:
    context = content.context
    yield Text("About"), Text("Note")
    yield from ((Text("Warning"), text) for text in context.warnings)
    for finding in content.findings:
        yield finding.effect.title, join([*describe(finding, context), *cautions(finding, context)])
    yield Text("Methods"), methods_paragraph(content)
    yield from method.facts(content)
    yield from ((Text("Assumed"), text) for text in context.assumptions)
    if context.command:
        yield Text("The command"), context.command
