"""The picture that a page opens with: the main curves on one y-axis, and then every size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from paribus._plots import chart_bytes, plot_main_curves, series_key, words
from paribus._plots.ticks import number_labels
from paribus._report.cautions import is_faded
from paribus._report.charts import with_browser_fonts
from paribus._report.results import TYPICAL_SIZE, Cell, ResultRow, change_head, with_level, with_minus
from paribus._report.sentences import headline
from paribus._report.summary import by_status
from paribus._results.estimate import Estimate
from paribus._results.finding_sentences import span_in_words, with_interval
from paribus._results.findings_data import FindingData, FindingsData
from paribus._results.provenance import Provenance
from paribus._results.units import Units
from paribus._text import Language, Text, join, label

_MOST_CURVES, _MOST_SIZES = 4, 12


class MainCurve(NamedTuple):
    finding: FindingData
    svg: bytes
    line: Cell


class Point(NamedTuple):
    """Places are in percent of the axis."""

    at: float
    lower: float
    upper: float
    colour: str | None  # of its model, among several


class Size(NamedTuple):
    row: ResultRow
    about: Cell
    words: Cell
    points: list[Point]


@dataclass(frozen=True)
class Opening:
    curves: list[MainCurve]
    key: list[tuple[str, str, str]]  # each series' name, colour and dashes
    marks: list[Text]  # the key to the other marks
    size_head: Text
    sizes: list[Size]
    ticks: list[tuple[float, str]]
    zero: float
    others: list[tuple[Text, Text]]  # the features that have no size here, by their status


class _Scale:
    """The sizes' axis, which holds zero."""

    def __init__(self, estimates: Iterable[Estimate]) -> None:
        ends = np.array([0, *(end for one in estimates for end in (one.lower, one.upper))], float)
        self._low, self._width = ends.min(), np.ptp(ends) or 1.0

    def place(self, value: float) -> float:
        return round(float(100 * (value - self._low) / self._width), 2)

    @property
    def ticks(self) -> list[float]:
        low, high = self._low, self._low + self._width
        return [float(at) for at in MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= at <= high]


def opening(content: FindingsData, language: Language) -> Opening | None:
    """Without an effect, the first curves stand in, each with its status."""
    context, has_intervals = content.context, content.findings[0].has_intervals
    if context.beats_baseline is False:
        return None
    main = ([one for one in content.findings if one.status == "effect"] or content.findings)[:_MOST_CURVES]
    with with_browser_fonts():
        figures = plot_main_curves(main, context, language=language)
    curves = [
        MainCurve(one, chart_bytes(figure, "svg", text_as_text=True), with_minus(headline(one, context)))
        for one, figure in zip(main, figures, strict=True)
    ]
    key = series_key(content.units.shown(main[0].effect), language)
    sized = [one for one in content.findings if ResultRow(one, one.lead).has_size][:_MOST_SIZES]
    scale = _Scale(_estimate(one, series) for one in sized for series in one.rivals)
    is_factor = context.is_logged and not has_intervals
    labels = [content.units.size(at) for at in scale.ticks] if is_factor else number_labels(scale.ticks)
    return Opening(
        curves,
        key,
        _marks(main, context),
        with_level(change_head(content), content) if has_intervals else TYPICAL_SIZE,
        [_size(one, scale, [colour for _, colour, _ in key], content.units) for one in sized],
        list(zip(map(scale.place, scale.ticks), labels, strict=True)),
        scale.place(0),
        by_status([one for one in content.findings if not any(one is own for own in sized)]),
    )


def _estimate(finding: FindingData, series: int) -> Estimate:
    return finding.size(series) if finding.has_intervals else Estimate(*[finding.magnitude_of(series)] * 3)


def _size(finding: FindingData, scale: _Scale, colours: Sequence[str], units: Units) -> Size:
    """Of the output that leads, with a point for each model."""
    row, series = ResultRow(finding, finding.lead), finding.rivals
    points, said = [], []
    for i in series:
        one, model = _estimate(finding, i), finding.effect.metadata[i].series.model
        colour = colours[i] if len(series) > 1 else None
        points.append(Point(scale.place(one.value), scale.place(one.lower), scale.place(one.upper), colour))
        size = with_interval(one, "+") if finding.has_intervals else units.size(one.value)
        said.append(join([label(model) if colour else None, size], "\xa0"))
    about = [
        label(row.labels.output) if len(series) < len(finding.conclusions) else None,
        span_in_words(finding, row.series) if finding.has_intervals else None,
        row.through,
    ]
    return Size(row, join(about, ", "), with_minus(join(said, ", ")), points)


def _marks(main: Sequence[FindingData], context: Provenance) -> list[Text]:
    limit = context.limit
    rows = [ResultRow(one, series) for one in main for series in one.moving if len(one.rivals) == len(one.conclusions)]
    marks = {
        words.LOG_SCALE: context.is_logged,
        Text("▼ threshold"): any(row.threshold for row in rows),
        Text("× passes {at:,.10g}").format(at=limit or 0): any(row.crossings(limit) for row in rows),
        words.FADED: any(map(is_faded, main)),
    }
    return [text for text, is_drawn in marks.items() if is_drawn]
