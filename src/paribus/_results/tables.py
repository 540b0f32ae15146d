"""pandas tables: building them from columns of labels, and showing them."""

import unicodedata
from collections.abc import Sequence
from numbers import Real
from typing import Any

import pandas as pd

from paribus._text import label

_GRID_VALUES = ("value", "value_2", "start", "end")
_LABELS = ("feature", "feature_2", "model", "group", "output", "direction", "form", *_GRID_VALUES)


def table_of(columns: dict[str, Any]) -> Any:
    """Build a table from columns. Labels keep dtype object, or pandas would turn class 1 into 1.0 beside a null."""
    return pd.DataFrame(
        {name: pd.Series(values, dtype=object if name in _LABELS else None) for name, values in columns.items()}
    )


def table_of_rows(rows: Sequence[dict[str, Any]]) -> Any:
    return table_of({name: [row[name] for row in rows] for name in rows[0]})


def largest_first(rows: Sequence[dict[str, Any]], column: str) -> list[dict[str, Any]]:
    """Sort rows by a column, descending. Rows that tie but for rounding, as two classes do, keep their order."""
    return sorted(rows, key=lambda row: -float(f"{row[column]:.10g}"))


def with_one_type_a_column(table: Any) -> Any:
    """Grid values are split into numbers and text, and other labels become text."""
    columns = {}
    for name, cells in table.items():
        if name in _GRID_VALUES:
            is_number = cells.map(lambda cell: isinstance(cell, Real) and not isinstance(cell, bool)).astype(bool)
            columns[name] = cells.where(is_number).astype(float)
            name, cells = f"{name}_text", cells.mask(is_number)
        columns[name] = cells.map(str, na_action="ignore").astype("string") if cells.dtype == object else cells
    return pd.DataFrame(columns)


def stacked(tables: Sequence[Any]) -> Any:
    return pd.concat(tables, ignore_index=True)


def as_text(table: Any) -> str:
    """Aligned columns, with sentences in full and notes below. Hangul and other wide letters take two cells."""
    noted = table.dropna(subset="note") if "note" in table else {"feature": (), "note": ()}
    notes = dict.fromkeys(f"{feature}: {note}" for feature, note in zip(noted["feature"], noted["note"], strict=True))
    shown = _shown(table.drop(columns="note", errors="ignore"))
    lines = [list(shown.columns), *shown.to_numpy().tolist()]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    to_right = [table[name].dtype.kind in "fi" for name in shown.columns]

    def padded(cell: str, width: int, right: bool) -> str:
        gap = " " * (width - _width(cell))
        return gap + cell if right else cell + gap

    text = "\n".join("  ".join(map(padded, line, widths, to_right)).rstrip() for line in lines)
    return "\n".join([text, "", *notes]) if notes else text


def as_html(table: Any) -> str:
    with pd.option_context("display.max_colwidth", None):
        page: str = _shown(table).to_html(index=False, border=0, justify="left")
    return page.replace("<td>", '<td style="text-align: left">')


def _shown(table: Any) -> Any:
    filled = table.dropna(axis="columns", how="all")
    return filled.astype(object).map(lambda cell: "" if pd.isna(cell) is True else label(cell))


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text if not unicodedata.combining(c))
