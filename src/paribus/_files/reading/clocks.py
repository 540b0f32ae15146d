"""Reads times of day and durations, such as 18:30 or 0737, as hours. As levels they would lose their order."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from paribus._files.reading import spellings
from paribus._files.reading.cells import in_ascii, matches
from paribus._text import Text
from paribus._types import Floats

_DIGITS = r"(?:[01]\d|2[0-3])[0-5]\d(?:[0-5]\d)?|2400(?:00)?"
_PARTS = r"^\D*(?P<hours>\d+)\D*(?P<minutes>\d*)\D*(?P<seconds>[\d.,]*)"
# Spellings that can't be a ratio such as 1:20 or 70:30.
_PLAINLY_A_CLOCK = r"0\d:.*|(?:1?\d|2[0-4]):0\d|.*:0\d:.*|.*:.*:0\d.*|.*[^\d:].*"
_NO_DATE = r"\d\..*|00\..*|\d+\.(?:00|3[2-9]|[45]\d)\..*|(?:1[3-9]|2\d)\.(?:1[3-9]|[23]\d)\..*"
_TIME_WORDS = "time|hour|hr|hhmm|clock|duration|elapsed|sunrise|sunset|uhrzeit|zeit|dauer|heure|h?ora"
_TIME_NAME = re.compile(rf"(?i:(?<![a-z])({_TIME_WORDS})s?(?![a-z]))|Time|시각|시간")
_CODE_NAME = re.compile(r"(?i:(?<![a-z])(id|code|no|zip)(?![a-z]))|[a-z](Id|ID|No|Code)|번호|코드")
_MANY = 12  # distinct values: more than a study has ratios, and too many to be valid times by chance

_READ = Text("Read the times in {name!r} as hours: {text} is {hours:.4g}.")


def with_clocks(frame: Any) -> tuple[Any, list[Text]]:
    """Convert the columns of times to hours. Returns the frame, and a note on each such column."""
    frame, notes = frame.copy(deep=False), []
    for name, column in frame.items():
        if not _may_be_clocks(column) or (hours := as_hours(column)) is None:
            continue
        texts = _distinct(column)[1]
        if column.dtype.kind == "m" or are_clocks(name, texts):
            first = int(np.isnan(hours).argmin())
            frame[name] = hours
            notes.append(_READ.format(name=name, text=texts[0].as_py(), hours=hours[first]))
    return frame, notes


def as_hours(column: Any) -> Floats | None:
    """A column's values in hours, or None unless every value can be a time."""
    if column.dtype.kind == "m":
        return np.asarray((column / pd.Timedelta(hours=1)).to_numpy(float, na_value=np.nan))
    codes, texts = _distinct(column)
    if matches(texts, _DIGITS).all():
        texts = pc.replace_substring_regex(texts, r"(\d\d)", r"\1:")
    elif not matches(texts, spellings.CLOCK).all():
        return None
    parts = pc.extract_regex(texts, _PARTS)
    hours, minutes, seconds = (_numbers(parts.field(name)) for name in ("hours", "minutes", "seconds"))
    early, late = matches(texts, "(?i).*(?:am|오전).*"), matches(texts, "(?i).*(?:pm|오후).*")
    hours = np.where(early | late, hours % 12 + 12 * late, hours) + minutes / 60 + seconds / 3600
    signed: Floats = np.append(np.where(matches(texts, "-.*"), -hours, hours), np.nan)[codes]
    return signed


def _may_be_clocks(column: Any) -> bool:
    """Check the first few values, so that most columns needn't be parsed."""
    if column.dtype.kind not in "mOU" or column.dtype.name == "category":
        return False
    first = [in_ascii(str(value)) for value in column.dropna().iloc[:50]]
    fitting = sum(column.dtype.kind == "m" or bool(re.fullmatch(f"{spellings.CLOCK}|{_DIGITS}", one)) for one in first)
    return 2 * fitting > len(first)


def are_clocks(name: object, texts: Any) -> bool:
    """Whether these distinct texts are times, and not dates such as 18.10.24, ratios such as 1:20 or codes."""
    is_named = bool(_TIME_NAME.search(str(name)))
    if matches(texts, spellings.DOTTED_CLOCK).all():
        no_dates = matches(texts, _NO_DATE)
        return bool(no_dates.mean() > 0.25 or (is_named and matches(texts, r".*\.00").all()))
    if not matches(texts, _DIGITS).all():
        return is_named or len(texts) > _MANY or bool(matches(texts, _PLAINLY_A_CLOCK).any())
    if _CODE_NAME.search(str(name)):
        return False
    hours, minutes = (np.unique(_numbers(pc.utf8_slice_codeunits(texts, at, at + 2))) for at in (0, 2))
    fills_hours = minutes.max() >= 45 or not (minutes % 30).any()  # days of the month stop at 31
    return is_named or bool(matches(texts, r"\d{4}").all() and len(texts) > _MANY and len(hours) > 2 and fills_hours)


def _distinct(column: Any) -> tuple[Any, Any]:
    """Each row's code, which is -1 for a gap, and each code's text."""
    codes, values = pd.factorize(column.astype(object))
    return codes, pa.array([in_ascii(str(value)) for value in values], pa.string())


def _numbers(texts: Any) -> Floats:
    return np.asarray(pc.binary_join_element_wise("0", pc.replace_substring(texts, ",", "."), "").cast(pa.float64()))
