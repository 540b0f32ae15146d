"""The page of a model against saved curves."""

import os
from functools import partial

import numpy as np

from paribus._plots import lines_along, plot_gap, words
from paribus._plots.comparison import NOW, THEN, drawn
from paribus._report.audit import Fact
from paribus._report.charts import PageChart, about_quantity
from paribus._report.filed import KIND_OF_MODEL, QUANTITY, Origin, write_filed
from paribus._report.tables import NumberTable, TableColumn, position_column, surface_numbers, values_on
from paribus._results.comparison import HEADS, OUTCOMES, SHIFTED_FROM, ComparisonData, GapData
from paribus._results.effect_tables import rows_averaged
from paribus._results.units import Units
from paribus._text import Language, Text, join, number
from paribus._types import Floats
from paribus._version import __version__

MOST_CHARTS = 60

_GAP = Text("gap")
_PAIR = Text("{name}: now less before")


def write_comparison(
    data: ComparisonData, path: str | os.PathLike[str], language: Language, origin: Origin | None = None
) -> None:
    quantity = words.quantity(data.gaps[0].now.metadata, language)
    rows = [
        {
            "name": join([gap.gap.title, name or None], ", "),
            "cells": gap.cells(i),
            "has_moved": gap.measures(i).shift >= SHIFTED_FROM,
            "holds": gap.series_holds(i, data.tolerance),
        }
        for gap in data.gaps
        for i, name in enumerate(words.series_names(gap.now, language))
    ]
    write_filed(
        "since.html",
        path,
        language,
        title=Text("Has the model changed?"),
        data=data,
        heading=data.heading(quantity),
        heads=HEADS,
        outcomes=OUTCOMES,
        rows=rows,
        charts=[_chart(gap, language) for gap in data.gaps[:MOST_CHARTS]],
        facts=_facts(data, quantity),
        origin=origin or Origin(),
    )


def _chart(gap: GapData, language: Language) -> PageChart:
    shown, title = drawn(gap, language), gap.gap.title
    plot, note = partial(plot_gap, gap, language=language, on_page=True), join(gap.notes) if gap.notes else None
    about = about_quantity(shown, language)
    if len(shown.axes) == 1:
        return PageChart(
            "curve", title, plot, shown.axes[0], None, _both_curves(gap, language), title, note, about=about
        )
    lines = lines_along(shown)
    across, up = shown.axes[lines or 0], shown.axes[1] if lines is None else None
    numbers = surface_numbers(shown, lines or 0, Units(None, False, None))
    return PageChart("pair", title, plot, across, up, numbers, _PAIR.format(name=title), note, about=about)


def _both_curves(gap: GapData, language: Language) -> NumberTable:
    axis = gap.now.axes[0]
    columns = [position_column(axis)]
    for i, name in enumerate(words.series_names(gap.now, language)):
        then, now, step = _on_todays_grid(gap, i), gap.now.values[:, i], gap.measures(i).largest
        for head, values in ((THEN, then), (NOW, now), (_GAP, now - then)):
            cells = ["" if np.isnan(value) else number(value, 10 * step) for value in values.tolist()]
            columns.append(TableColumn(join([head, name or None], ": "), cells, values))
    return NumberTable(columns)


def _on_todays_grid(gap: GapData, series: int) -> Floats:
    """Numbers are the saved ones, in the saved order, which need not be rising."""
    axis, values = gap.now.axes[0], values_on(gap.now.axes[0], gap.before, series)
    if axis.is_numeric:
        values[: len(axis.points)] = gap.before.values[: len(axis.points), series]
    return values


def _facts(data: ComparisonData, quantity: str) -> list[Fact]:
    first = data.gaps[0]
    then, now = (f"{rows_averaged(one.metadata):,}" for one in (first.before, first.now))
    return [
        (KIND_OF_MODEL, data.model),
        (QUANTITY, quantity),
        (Text("Rows averaged before"), then),
        (Text("Rows averaged now"), now),
        (Text("Version"), f"paribus {__version__}"),
    ]
