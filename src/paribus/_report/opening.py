"""The picture that a page opens with: the main curves on one y-axis, and then every size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from paribus._plots import chart_bytes, plot_main_curves, series_key, words
from paribus._plots.ticks import number_labels
from paribus._report.cautions import is_faded
from paribus._report.charts import with_browser_fonts
from paribus._report.results import TYPICAL_SIZE, Cell, ResultRow, change_head, with_level, with_minus
from paribus._report.sentences import headline, series_name
from paribus._results.estimate import Estimate
from paribus._results.finding_sentences import span_in_words, with_interval
from paribus._results.findings_data import FindingData, FindingsData
from paribus._text import Language, Text, join

_MOST_CURVES, _MOST_SIZES = 4, 12


class MainCurve(NamedTuple):
    finding: FindingData
    svg: bytes
    line: Cell


class Size(NamedTuple):
    row: ResultRow
    about: Cell
    words: Cell
    places: tuple[float, ...]  # of its value and its interval's ends, in percent of the axis


@dataclass(frozen=True)
class Opening:
    curves: list[MainCurve]
    key: list[tuple[str, str, str]]  # each series' name, colour and dashes
    marks: list[Text]  # the key to the other marks
    size_head: Text
    sizes: list[Size]
    ticks: list[tuple[float, str]]
    zero: float


def opening(content: FindingsData, language: Language) -> Opening | None:
    """Without an effect, the first curves stand in, each with its status."""
    if content.context.beats_baseline is False:
        return None
    main = ([one for one in content.findings if one.status == "effect"] or content.findings)[:_MOST_CURVES]
    with with_browser_fonts():
        figures = plot_main_curves(main, content.context, language)
    curves = [
        MainCurve(one, chart_bytes(figure, "svg", text_as_text=True), with_minus(headline(one, content.context)))
        for one, figure in zip(main, figures, strict=True)
    ]
    rows = [row for one in content.findings if (row := ResultRow(one, one.lead)).has_size][:_MOST_SIZES]
    has_intervals = content.findings[0].has_intervals
    estimates = [row.finding.size(row.series) if has_intervals else Estimate(*[row.importance] * 3) for row in rows]
    ends = np.array([0, *(end for one in estimates for end in (one.lower, one.upper))], float)
    low, width = ends.min(), np.ptp(ends) or 1.0

    def place(value: float) -> float:
        return round(float(100 * (value - low) / width), 2)

    sizes = [
        Size(
            row,
            join(
                [
                    series_name(row.finding, row.series),
                    span_in_words(row.finding, row.series) if has_intervals else None,
                ],
                ", ",
            ),
            with_minus(with_interval(one, "+") if has_intervals else content.units.size(one.value)),
            tuple(map(place, (one.value, one.lower, one.upper))),
        )
        for row, one in zip(rows, estimates, strict=True)
    ]
    ticks = [
        float(at)
        for at in MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, low + width)
        if low <= at <= low + width
    ]
    is_factor = content.context.is_logged and not has_intervals
    labels = [content.units.size(at) for at in ticks] if is_factor else number_labels(ticks)
    head = with_level(change_head(content), content) if has_intervals else TYPICAL_SIZE
    key = series_key(content.units.shown(main[0].effect), language)
    return Opening(
        curves,
        key,
        _marks(main, content.context.limit),
        head,
        sizes,
        list(zip(map(place, ticks), labels, strict=True)),
        place(0),
    )


def _marks(main: Sequence[FindingData], limit: float | None) -> list[Text]:
    rows = [ResultRow(one, series) for one in main for series in one.moving if len(one.rivals) == len(one.conclusions)]
    marks = {
        Text("▼ threshold", "▼ 임계값"): any(row.threshold for row in rows),
        Text("× passes {at:,.10g}", "× 기준값({at:,.10g}) 도달").format(at=limit or 0): any(
            row.crossings(limit) for row in rows
        ),
        words.FADED: any(map(is_faded, main)),
    }
    return [text for text, is_drawn in marks.items() if is_drawn]
