"""The page of one row, to be filed with the decision."""

import os
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from paribus._plots import plot_reason, words
from paribus._plots.explanation import OWN_CURVE, TABLE_AVERAGE
from paribus._report.audit import Fact
from paribus._report.charts import PageChart, about_quantity
from paribus._report.filed import KIND_OF_MODEL, QUANTITY, Origin, write_filed
from paribus._report.tables import NumberTable, TableColumn, position_column, values_on
from paribus._results.effect_data import FADED_ABOVE, feature_title
from paribus._results.explanation import ExplanationData, ReasonData, value_in_words
from paribus._results.scope import in_full
from paribus._text import Language, Text, number, signed
from paribus._version import __version__

MOST_CHARTS = 24
_MOST_FLIPS = 8  # of a feature, in the table

_CAPTION = Text("{name} = {value}: contributes {size}")
_UNLIKE, _YES = Text("nothing alike in the data"), Text("yes")


def write_explanation(
    data: ExplanationData, path: str | os.PathLike[str], language: Language, origin: Origin | None = None
) -> None:
    quantity, most = words.quantity([data.meta], language), abs(data.reasons[0].contribution) or 1
    write_filed(
        "one_row.html",
        path,
        language,
        title=Text("{row}: why this prediction").format(row=data.title),
        data=data,
        heading=data.heading(quantity),
        quantity=quantity,
        reasons=[_reason(reason, data, most) for reason in data.reasons],
        charts=[_chart(reason, data, language) for reason in data.reasons[:MOST_CHARTS]],
        inputs=[(feature_title(name), value_in_words(value)) for name, value in data.inputs],
        facts=_facts(data, quantity),
        origin=origin or Origin(),
    )


def _reason(reason: ReasonData, data: ExplanationData, most: float) -> dict[str, Any]:
    flips = [
        (in_full(flip.rounded), data.prediction_in_words(flip.prediction), flip.is_unsupported)
        for flip in reason.flips[:_MOST_FLIPS]
    ]
    return {
        "name": feature_title(reason.name),
        "value": reason.value_in_words,
        "contribution": signed(reason.contribution),
        "share": round(100 * abs(reason.contribution) / most),
        "flips": flips,
        "more_flips": len(reason.flips) - len(flips),
        "notes": reason.notes,
    }


def _chart(reason: ReasonData, data: ExplanationData, language: Language) -> PageChart:
    curve, axis = reason.curve, reason.curve.axes[0]
    own = curve.values[:, 0]
    columns = [position_column(axis), TableColumn(OWN_CURVE, [*map(data.prediction_in_words, own.tolist())], own)]
    if reason.average is not None:
        behind = values_on(axis, replace(curve, axes=(reason.average_axis,), values=reason.average[:, None]), 0)
        columns.append(TableColumn(TABLE_AVERAGE, ["" if np.isnan(one) else number(one) for one in behind], behind))
    if curve.unsupported is not None and (is_lost := curve.unsupported > FADED_ABOVE).any():
        columns.append(TableColumn(_UNLIKE, [_YES if one else "" for one in is_lost]))
    plot = partial(plot_reason, reason, data, language=language, on_page=True)
    caption = _CAPTION.format(name=curve.title, value=reason.value_in_words, size=signed(reason.contribution))
    about = about_quantity(curve, language)
    return PageChart("curve", curve.title, plot, axis, None, NumberTable(columns), caption, about=about)


def _facts(data: ExplanationData, quantity: str) -> list[Fact]:
    facts: list[Fact] = [
        (KIND_OF_MODEL, data.model),
        (QUANTITY, quantity),
        (Text("Prediction, in full"), repr(data.prediction)),
        (Text("Rows of the table"), f"{data.table_rows:,}"),
    ]
    if 0 < data.curve_rows < data.table_rows:
        facts.append((Text("Rows sampled for the average curves"), f"{data.curve_rows:,}"))
    return [*facts, (Text("Version"), f"paribus {__version__}")]
