"""From a rectangle of cells to named columns, and the rows that belong to them."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from paribus._errors import InputError
from paribus._files.reading.cells import TextCells, matches
from paribus._files.reading.header import Row, find_header
from paribus._files.reading.summaries import labelled_summaries, leave_out
from paribus._text import Text

_LONG_ROWS = Text(
    "There are {found} fields on {place}, but {fields} in the header: {row}.{others} "
    "Put quotes round cells that hold {separator!r}, or give {--separator} or {--header-row}."
)
_OTHER_LONG_ROWS = Text(" Other lines with too many: {lines}.")
_SHORT_ROWS = Text(
    "Rows with fewer fields than the header ({count:,}) were taken to lack their last cells. "
    "Check that no value is in the wrong column: {where}."
)
_NEW_NAMES = Text("Gave names to columns with a blank or repeated one: {names}.")


class Layout(NamedTuple):
    positions: dict[str, int]  # of each column, by its name
    body: TextCells
    fault: Text | None  # about rows that can't be read, which `body` lacks


def find_table(cells: TextCells, header_row: int | None, notes: list[Text]) -> Layout:
    cells = cells.keep(cells.filled())
    if len(cells) < 2:
        raise InputError(Text("The file has no data: it needs a row of column names, and rows below it."))
    header = find_header(cells, header_row, notes)
    body = cells.keep(np.arange(len(cells)) >= header.start)
    body = leave_out(body, labelled_summaries(body, sum(map(bool, header.names))), notes)
    if not len(body):
        raise InputError(
            Text("The file has column names on {place}, but no data below them.").format(place=cells.place(header.row))
        )
    body, fault = _check_widths(body, header.names, int(cells.widths[header.row]), notes)
    return Layout(_name_columns(header.names, body, notes), body, fault)


def _check_widths(body: TextCells, names: Row, fields: int, notes: list[Text]) -> tuple[TextCells, Text | None]:
    named = max(position for position, name in enumerate(names, 1) if name)
    if len(short := np.flatnonzero(body.widths < named)):
        notes.append(_SHORT_ROWS.format(count=len(short), where=body.describe(short)))
    # Where every line ends in a separator, a row that spills over ends in an empty field too.
    long = body.filled(from_column=max(fields, named)) | (body.filled(from_column=named) & (body.widths > fields))
    if not long.any():
        return body, None
    row, *others = np.flatnonzero(long).tolist()
    return body.keep(~long), _LONG_ROWS.format(
        found=body.widths[row],
        place=body.place(row),
        fields=fields,
        row=body.quote(row),
        others=_OTHER_LONG_ROWS.format(lines=body.lines[others].tolist()) if others else "",
        separator=body.separator,
    )


def _name_columns(names: Row, body: TextCells, notes: list[Text]) -> dict[str, int]:
    """Map names to positions. Blank and repeated names are renamed as pandas does, which a saved model has seen."""
    names = [re.sub(r"\s*[\r\n]\s*", " ", name) for name in names]
    positions: dict[str, int] = {}
    written, repeats = set(names), Counter[str]()
    for position, name in enumerate(names):
        if not name and matches(body.columns[position], "").all():
            continue
        base = unique = name or f"Unnamed: {position}"
        while unique in positions or (unique != name and unique in written):
            repeats[base] += 1
            unique = f"{base}.{repeats[base]}"
        positions[unique] = position
    if made := [name for name in positions if name not in written]:
        notes.append(_NEW_NAMES.format(names=made))
    return positions
