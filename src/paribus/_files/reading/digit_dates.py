"""Dates written as bare digits, such as 20180131 or Excel's 43131, which would pass for quantities."""

import re
from typing import Any

import numpy as np
import pandas as pd

from paribus._files.reading.options import DateOrder
from paribus._text import Text

_YEAR_FIRST = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S", 6: "%Y%m"}
# Many numbers fit these by chance, so the column's name must speak of dates too.
_BY_ORDER = {
    8: {"dmy": "%d%m%Y", "mdy": "%m%d%Y"},
    6: {"ymd": "%y%m%d", "dmy": "%d%m%y", "mdy": "%m%d%y"},
}
_DATE_NAME = re.compile(
    r"(?i:(?<![a-z])(date|datum|day|dt|dob|month|period|y+m+d*)(?![a-z]))|Date|날짜|일자|일시|[연년]월|일$"
)
_SURELY_DATE_NAME = re.compile(
    r"(?i:(?<![a-z])(date(time)?|datum|(time)?stamp(?!.duty))(?![a-z]))|Date|날짜|일자|일시|(측정|채취|조사|분석|접수)일$"
)
DAY_ZERO, DAY_ZERO_1904 = "1899-12-30", "1904-01-01"  # from which a workbook numbers its days
_NUMBERED_YEARS = (1980, 2049)
_LEAST_UNNAMED_MONTHS = 6

_READ = Text("Read the digits in {name!r} as dates: {digits} is {date}. If they are codes, give {--categorical=names}.")
_UNCLEAR = Text(
    "The digits in {name!r}, such as {digits}, may be dates, but fit several orders, so they were not read as dates. "
    "Give {--date-order}."
)
_SPOILT = Text(
    "Most of {name!r} looks like dates, but {digits} is not one, so it was not read as dates. "
    "Correct each such cell, or give {--missing=digits}."
)
_FOR_THE_MODEL = Text(
    "{name!r} looks like dates written as digits, but a saved model gets them as they are. Its grid may hold days "
    "that don't exist; for only those in the file, give {--categorical=names}."
)


def with_digit_dates(frame: Any, order: DateOrder | None = None, day_zero: str = DAY_ZERO) -> tuple[Any, list[Text]]:
    """Convert columns of such digits to dates. Returns the frame, and notes on what was converted or left."""
    frame, notes = frame.copy(deep=False), []
    for name, column in frame.items():
        if (moments := _numbered_days(column, day_zero)) is not None:
            frame[name], first = moments, int(column.notna().argmax())
            notes.append(_read_note(str(name), f"{column.iloc[first]}".removesuffix(".0"), moments.iloc[first]))
        elif _may_be_digits(column):
            codes, values = pd.factorize(column)
            digits = pd.Series([value if isinstance(value, str) else f"{value:.0f}" for value in values])
            dates, note = _read(str(name), digits, np.bincount(codes[codes >= 0]), order)
            if dates is not None:
                frame[name] = pd.DatetimeIndex(dates).as_unit("us").take(codes, fill_value=pd.NaT)
            notes += [note] if note else []
    return frame, notes


def digits_left_as_numbers(frame: Any) -> list[Text]:
    """A note on each column that looks like dates but stays digits, because a saved model was fitted on those."""
    dated = with_digit_dates(frame)[0]
    changed = [name for name in frame if dated[name].dtype.kind == "M" and frame[name].dtype.kind != "M"]
    return [_FOR_THE_MODEL.format(name=name, names=[name]) for name in changed]


def _numbered_days(column: Any, day_zero: str) -> Any:
    """Convert a column of Excel's serial day numbers to moments. Returns None for any other column."""
    if column.dtype.kind not in "iuf" or not _SURELY_DATE_NAME.search(str(column.name)):
        return None
    days = column.astype(float)
    if not 10_000 <= days.min() <= days.max() < 100_000:
        return None
    moments = pd.to_datetime((days * 86_400).round(), unit="s", origin=day_zero).dt.as_unit("us")
    return moments if moments.dropna().dt.year.between(*_NUMBERED_YEARS).all() else None


def _read_note(name: str, digits: str, date: Any) -> Text:
    return _READ.format(name=name, digits=digits, date=date.isoformat(" ").removesuffix(" 00:00:00"), names=[name])


def _may_be_digits(column: Any) -> bool:
    """Check the first few values, so that most columns needn't be parsed."""
    is_named = bool(_DATE_NAME.search(str(column.name)))
    if column.dtype.kind not in "iuf":  # text, where a leading zero made codes of the digits
        values = column.dropna()
        is_text = is_named and column.dtype.name != "category" and pd.api.types.infer_dtype(values) == "string"
        return bool(is_text and len(values) and values.str.fullmatch(r"[0-9]{6}|[0-9]{8}").all())
    first = column.dropna().iloc[:50]
    pattern = r"\d{5,14}" if is_named else r"(19|20)\d\d[01]\d(\d\d){0,4}"
    fitting = sum(bool(re.fullmatch(pattern, f"{value:.0f}")) for value in first)
    return bool(2 * fitting > len(first) and (column.dropna() % 1 == 0).all())


def _read(name: str, digits: Any, counts: Any, order: DateOrder | None) -> tuple[Any, Text | None]:
    is_named = bool(_DATE_NAME.search(name))
    width = int(np.bincount(digits.str.len(), counts).argmax())
    width += width % 2  # a number has lost the zero of 01022018
    dates = _parse(digits, width, _YEAR_FIRST.get(width, "%Y"))
    if width == 6 and not is_named and len(digits) < _LEAST_UNNAMED_MONTHS:
        return None, None
    if dates.hasnans and is_named:
        formats = [form for own, form in _BY_ORDER.get(width, {}).items() if order in (None, own)]
        whole = [one for form in formats if not (one := _parse(digits.str.zfill(width), width, form)).hasnans]
        if any(not one.equals(whole[0]) for one in whole):
            return None, _UNCLEAR.format(name=name, digits=digits[0])
        dates = whole[0] if whole else dates
    if not dates.hasnans:
        return dates, _read_note(name, digits[0], dates[0])
    if counts[dates.notna()].sum() >= 0.8 * counts.sum() and dates.notna().mean() >= 0.75:
        return None, _SPOILT.format(name=name, digits=digits[dates.isna()].iloc[0])
    return None, None


def _parse(digits: Any, width: int, form: str) -> Any:
    ends_day = digits.str.fullmatch(r"\d{8}24(?:00){0,2}")  # hours that are numbered from 1 to 24
    digits = digits.mask(ends_day, digits.str[:8] + "00" + digits.str[10:])
    dates = pd.to_datetime(digits.where(digits.str.len() == width), format=form, errors="coerce")
    # strptime also takes a field of one digit, and so would read 201813 as a date.
    dates = dates.where(dates.dt.year.between(1900, 2099) & (dates.dt.strftime(form) == digits))
    return dates.mask(ends_day, dates + pd.Timedelta(days=1))
