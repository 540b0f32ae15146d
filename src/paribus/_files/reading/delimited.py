"""Reads CSV and TSV files into cells, finding their encoding and separator."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from bs4 import UnicodeDammit

from paribus._errors import InputError
from paribus._files.reading.cells import TextCells, matches, trimmed
from paribus._files.reading.options import BYTES, MAX_TEXT_BYTES, SMALLER, ReadOptions, check_limit, check_shape
from paribus._text import Text

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # or it prints a line before our own error

# Tried in this order, after any byte-order mark. CP949 adds rare Hangul to EUC-KR, in bytes that also spell °C and µg.
_ENCODINGS = ["utf-8", "euc-kr", "cp1252", "cp949"]
_ENCODINGS_BY_LANGUAGE = {"ko": ["utf-8", "euc-kr", "cp949", "cp1252"]}
_MARKED = ["utf-16le", "utf-16be", "utf-32le", "utf-32be"]
_SEPARATORS = "\t;|,"  # commas last: in a tie they are decimal commas
_BATCH_ROWS = 500  # small, so that the garbage collector has few lists to walk
_GUESSED = Text("Read the text as {name}. If names look garbled, give {--encoding}, such as cp949 or cp1252.")


def read_delimited(path: Path, options: ReadOptions, notes: list[Text]) -> TextCells:
    check_limit(path.stat().st_size, MAX_TEXT_BYTES, BYTES, SMALLER)
    text = _decode(path.read_bytes(), options, notes).lstrip("\ufeff")
    declared = re.match(r'"?sep=(.)"?(?=[\r\n])', text)  # Excel's own hint
    if declared:
        text = text[declared.end() :]
    separator = options.delimiter or (declared[1] if declared else _find_separator(text[:500_000]))
    text = _unpadded(text, separator)
    source = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    del text
    cells = _split(source, separator)
    _note_swallowed_rows(cells, notes)
    return cells


def _decode(data: bytes, options: ReadOptions, notes: list[Text]) -> str:
    if (encoding := options.encoding) is not None:
        try:
            return data.decode(encoding)
        except LookupError:
            raise InputError(
                Text("--encoding {name!r} is unknown. Try utf-8, cp949 or cp1252.").format(name=encoding)
            ) from None
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                Text("Line {line} is not {name} text. Give another --encoding, or none.").format(
                    line=line, name=encoding
                )
            ) from None
    decoded = UnicodeDammit(data or b"\n", user_encodings=_ENCODINGS_BY_LANGUAGE.get(options.language, _ENCODINGS))
    text, name = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    # Any other name is a guess by whichever detector happens to be installed.
    is_known = (
        name in _ENCODINGS_BY_LANGUAGE.get(options.language, _ENCODINGS) + _MARKED
        and not decoded.contains_replacement_characters
    )
    if not is_known or "\0" in text.partition("\n")[0].strip("\0"):
        raise InputError(
            Text(
                "The file is not text in UTF-8, CP949, Windows-1252, or UTF-16 with a byte-order mark. "
                "Name its encoding, such as utf-16-le, with {--encoding}, or save it as CSV UTF-8, xlsx or Parquet."
            ).format()
        )
    if not name.startswith("utf"):
        notes.append(_GUESSED.format(name="Windows-1252" if name == "cp1252" else "CP949"))
    return text


def _find_separator(head: str) -> str:
    """The separator that gives the most lines the same number of fields.

    csv.Sniffer gives up on title rows, and takes decimal commas for separators.
    """

    def agreeing(separator: str) -> int:
        rows = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
        try:
            widths = Counter(len(row) for row in islice(rows, 200) if any(row[1:]))
        except csv.Error:
            return 0
        return max(widths.values(), default=0)

    best = max(_SEPARATORS, key=agreeing)
    return best if agreeing(best) else ","


def _unpadded(text: str, separator: str) -> str:
    """Strip the padding in `1,5;2;,,,`, which a spreadsheet adds if it split the lines at the wrong separator."""
    lines = [line for line in text[:500_000].splitlines()[:200] if line]
    for other in ",;".replace(separator, ""):
        is_even = len({line.count(other) for line in lines}) == 1
        if any(line.endswith((separator + other, other if is_even else 2 * other)) for line in lines):
            text = re.sub(rf"(?<!{other}){other}++(?=[\r\n]|\Z)", "", text)
    return text


def _records(source: io.TextIOWrapper, separator: str, lines: list[int]) -> Iterator[list[str]]:
    """Each record's fields; the line on which it starts is added to `lines`."""
    ended = False

    def watched() -> Iterator[str]:
        nonlocal ended
        yield from source
        ended = True

    reader, line = csv.reader(watched(), delimiter=separator, skipinitialspace=True), 1
    try:
        for record in reader:
            if ended:  # only an open quote makes the reader run off the end for a record
                raise csv.Error
            lines.append(line)
            yield record
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            Text(
                'Line {line} opens a quote (") that is never closed, or has a cell of over {most:,} characters. '
                "Correct that line."
            ).format(line=line, most=csv.field_size_limit())
        ) from None


def _split(source: io.TextIOWrapper, separator: str) -> TextCells:
    lines: list[int] = []
    records, width = _records(source, separator, lines), 0
    batches = [pa.array([], pa.list_(pa.string()))]
    while batch := list(islice(records, _BATCH_ROWS)):
        width = max(width, *map(len, batch))
        check_shape(len(lines), width, "text")
        batches.append(pa.array(batch, batches[0].type))
    rows = pa.concat_arrays(batches)
    offsets, fields = np.asarray(rows.offsets), trimmed(rows.values)
    widths = np.diff(offsets).astype(np.int64)

    def column(position: int) -> Any:
        return pc.fill_null(fields.take(pa.array(offsets[:-1] + position, mask=widths <= position)), "")

    return TextCells([column(position) for position in range(width)], np.array(lines), widths, separator)


def _note_swallowed_rows(cells: TextCells, notes: list[Text]) -> None:
    """Note cells that seem to hold whole rows. Two stray quotes cause that, and the file is still valid CSV."""
    rows = np.flatnonzero(np.diff(cells.lines, append=np.inf) > 1)  # those that may take several lines
    swallows = np.zeros(len(rows), dtype=bool)
    for column in cells.columns:
        texts = column.take(rows)
        separators = np.asarray(pc.count_substring(texts, cells.separator))
        swallows |= matches(texts, r"(?s).*[\r\n].*") & (separators >= np.maximum(cells.widths[rows] - 1, 1))
    if swallows.any():
        where = cells.describe(rows[swallows])
        notes.append(
            Text('A quoted cell holds what look like further rows. Remove any stray quote ("): {where}.').format(
                where=where
            )
        )
