"""Parses columns of dates, with or without a time of day."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from paribus._files.reading import spellings
from paribus._files.reading.assumptions import Assumptions
from paribus._files.reading.cells import MOST_STRAYS, ColumnError, TextColumn, matches
from paribus._files.reading.options import DateOrder
from paribus._text import Either, Text, join
from paribus._types import Array, Bools

_DTYPE = "datetime64[us]"
_ISO = r"\d{4}-\d\d-\d\d(?:[T ](?:[01]\d|2[0-3]):\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?"
_ORDERS = {
    "dmy": (("%d-%m-%Y", "%d-%m-%y"), Text("day, month, year")),
    "mdy": (("%m-%d-%Y", "%m-%d-%y"), Text("month, day, year")),
    "ymd": (("%y-%m-%d",), Text("year, month, day")),
}
_PLAIN_FORMATS = ("%Y-%m-%d", "%Y-%m", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y")
_CLOCKS = [
    clock + zone
    for clock in ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S%p", "%I:%M%p", "%p%I:%M:%S", "%p%I:%M")
    for zone in ("", "%z")
]
_TO_PLAIN_CLOCK = (
    *(("^[T,:]| |초", ""), ("오전", "AM"), ("오후", "PM"), ("UTC", "Z"), (",", "."), ("^$", "0")),
    (r"^(\d+)\.(\d\d)\.", r"\1:\2:"),
    (r"^(\D*\d+)[.h시](\d)", r"\1:\2"),
    (r"분(\d)", r":\1"),
    ("[시분]", ""),
    (r"^(\D*\d+)($|[^\d:])", r"\1:00\2"),
)
_END_OF_DAY = r"24:00(?::00)?($|[Z+-])"
_OTHER_ORDER = Text(" Or give another {--date-order}.")
_IN_UTC = Text("Converted {cells} with a time zone to UTC.")


def read_dates(
    column: TextColumn, dated: Bools, missing: Bools, order: DateOrder | None, assumptions: Assumptions
) -> Array:
    values = np.full(len(dated), "NaT", dtype=_DTYPE)
    iso = column.matching(_ISO, dated)
    values[iso] = _parse(column.chosen(iso), ["ISO8601"])
    unclear = column.matching(f"(?:{spellings.YEAR_UNCLEAR})(?:{spellings.TIME})?", dated & ~iso)
    clear = dated & ~iso & ~unclear
    days, times = _split(column.chosen(clear))
    values[clear] = _parse(days, _PLAIN_FORMATS) + times
    if unclear.any():
        values[unclear] = _read_unclear(column, unclear, order, assumptions)
    if (bad := np.isnat(values) & ~missing).any():
        hint = _OTHER_ORDER.format() if (bad & unclear).any() else ""
        raise ColumnError(
            Text(
                "holds dates, but has {cells}. Correct or empty each such cell, or name it with {--missing}.{hint}"
            ).format(cells=column.first(bad, MOST_STRAYS), hint=hint)
        )
    assumptions.add(_IN_UTC, column, column.matching(r".*:\d\d.*[+-]\d\d(?::?\d\d)?", dated), examples=False)
    return column.spread(values)


def _read_unclear(column: TextColumn, unclear: Bools, order: DateOrder | None, assumptions: Assumptions) -> Array:
    """Parse dates such as 01/02/2024, in whichever order of day, month and year fits the most cells."""
    days, times = _split(column.chosen(unclear))
    readings = {name: _parse(days, _ORDERS[name][0]) for name in ([order] if order else _ORDERS)}
    failures = {name: int(np.isnat(reading).sum()) for name, reading in readings.items()}
    best, *tied = (name for name in readings if failures[name] == min(failures.values()))
    if not failures[best] and any((readings[name] != readings[best]).any() for name in tied):
        flags = join((f"--date-order {name}" for name in [best, *tied]), Text(" or "))
        raise ColumnError(
            Text("has {cell}, which can be read as more than one date. {give} {flags}.").format(
                cell=column.first(unclear), give=Either("On the command line, give", "Give"), flags=flags
            )
        )
    what = Text("Read the dates in {{cells}} as {order}.")
    assumptions.add(what.format(order=_ORDERS[best][1]), column, unclear, examples=False)
    dates: Array = readings[best] + times
    return dates


def _split(texts: Any) -> tuple[Any, Array]:
    """Split texts into the day, with hyphens between its parts, and the time since midnight."""
    parts = pc.extract_regex(texts, f"^(?P<day>{spellings.DAY})(?P<time>{spellings.TIME}|)$")
    days, clocks = parts.field("day"), parts.field("time")
    days = pc.replace_substring_regex(days, "([A-Za-z]{3})[A-Za-z]+", r"\1")
    days = pc.utf8_trim(pc.replace_substring_regex(days, "[^0-9A-Za-z]+", "-"), "-")
    for old, new in _TO_PLAIN_CLOCK:
        clocks = pc.replace_substring_regex(clocks, old, new)
    ends_day = matches(clocks, f"{_END_OF_DAY}.*")
    times = _parse(pc.replace_substring_regex(clocks, f"^{_END_OF_DAY}", r"0:00\1"), _CLOCKS)
    return days, times - np.datetime64("1900-01-01") + ends_day.astype("timedelta64[D]")  # strptime's day for a time


def _parse(texts: Any, formats: Any) -> Array:
    """Parse each text with the first format that fits it, or else give NaT."""
    encoded = texts.dictionary_encode()
    distinct = np.asarray(encoded.dictionary, dtype=object)
    values = np.full(len(distinct), "NaT", dtype=_DTYPE)
    for pattern in formats:
        if (left := np.isnat(values)).any():
            parsed = pd.to_datetime(distinct[left], format=pattern, errors="coerce", utc=True)
            values[left] = parsed.tz_localize(None).to_numpy(_DTYPE)
    return values.take(np.asarray(encoded.indices))
