"""Which of a table's columns a model is fitted on, and as what."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from paribus._errors import InputError
from paribus._files.reading.names import UNIT_AT_END
from paribus._text import Text, join

MOST_INPUTS = 300
MOST_LEVELS = 30
SKEWED = 1.0
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\s_.-])(id|key|serial|uuid|#)$|^id[\s_])|[a-z](Id|ID|No)$|(번호|순번|연번)$")
# These name a counter too, but also nitric oxide or an index of air quality.
_COUNTER_NAME = re.compile(
    r"(?i)(^|[\s_.-])(no\.?|index|idx|seq|obs)$|^(row|rownames|instant|unnamed: 0)$|__index_level"
)
_QUANTITY_NAME = re.compile(
    r"(?i)year|month|week|day|hour|time|age|dose|temp|conc|^[xt]$|연도|년|월|일|시간|나이|온도|농도"
)
# Such as 25-34, 75+, <25, (10, 20] or 20대.
_BAND = re.compile(
    r"(?i)\s*(?P<open>[<>≤≥]=?|under|over|below|above|less than|more than)?[\s(\[$€£₩]*"
    r"(?P<start>-?\d+(,\d{3})*(\.\d+)?)"
    r"(?P<rest>[a-z%세]*\s*([-–~,]|to)[\s$€£₩]*-?(\d|inf).*|[a-z%세]*\s*(\+|or |and |이상|초과|이하|미만|대).*)?\D*"
)
_FROM_BELOW = re.compile(r"(?i)[<≤]|under|below|less|이하|미만")

_IDENTIFIER = Text("Left out of the model, as row identifiers: {names}. To use one, name it in {--features}.")
_CONSTANT = Text("Left out of the model, since they never vary: {names}.")
_FREE_TEXT = Text("Left out of the model, as text that seldom repeats: {names}. To use one, name it in {--features}.")
_DATE = Text("Left out of the model, as dates: {names}. To fit a trend over time, name one in {--features}.")
_UNUSABLE = Text("Left out of the model, since they hold neither numbers nor levels: {names}.")
_NO_TARGET = Text("Left out the rows that have no {name!r} (rows: {count:,}).")
_NO_INPUTS = Text("A model needs at least one input, and none is left.")


@dataclass(frozen=True)
class Inputs:
    names: list[str]
    levels: list[str]
    dates: list[str]
    skewed: list[str]  # numbers above zero whose log may serve a smooth model better
    width: int  # with a column for each level
    periods: Mapping[str, float] = field(default_factory=dict)  # of those that run around a circle

    @property
    def numbers(self) -> list[str]:
        return [name for name in self.names if name not in self.levels and name not in self.dates]


def with_plain_types(frame: Any) -> Any:
    """The frame with NaN for every gap, since scikit-learn's encoders refuse pandas' NA."""
    plain = frame.copy(deep=False)
    for name, column in frame.items():
        if getattr(column.dtype, "na_value", None) is pd.NA or column.dtype == object:
            values = column.astype(object).where(column.notna(), np.nan)
            kind = pd.api.types.infer_dtype(values)
            if kind in ("date", "datetime"):
                values = pd.to_datetime(values, utc=kind == "datetime")
            is_plain = kind in ("integer", "floating", "mixed-integer-float", "decimal")
            plain[name] = pd.to_numeric(values) if is_plain else values.infer_objects() if kind == "boolean" else values
    return plain


def as_ordered_bands(column: Any) -> Any:
    """Text such as 25-34, ..., 75+ as ordered levels. Any other column comes back as it is."""
    levels = [] if is_number(column) or getattr(column.dtype, "ordered", False) else column.dropna().unique().tolist()
    found = [_BAND.fullmatch(one) if isinstance(one, str) else None for one in levels[: MOST_LEVELS + 1]]
    bands = [one for one in found if one is not None]
    if not 3 <= len(bands) == len(levels) or sum(bool(one["open"] or one["rest"]) for one in bands) <= len(bands) / 2:
        return column
    starts = [
        (float(one["start"].replace(",", "")), not _FROM_BELOW.search(one.string), bool(one["open"])) for one in bands
    ]
    if len(set(starts)) < len(starts):
        return column
    in_order = [level for _, level in sorted(zip(starts, levels, strict=True))]
    return column.astype(object).astype(pd.CategoricalDtype(in_order, ordered=True))


def rows_without_target(target: str, count: int, n_rows: int) -> list[Text]:
    if count == n_rows:
        raise InputError(Text("The target {name!r} is empty in every row. Choose another column.").format(name=target))
    return [_NO_TARGET.format(name=target, count=count)] if count else []


def screen(
    frame: Any, names: Sequence[str], wanted: Collection[str], categorical: Collection[str]
) -> list[Text | None]:
    """For each column, why it is left out, or None. Those that the user `wanted` stay if they possibly can."""
    reasons = []
    for name in names:
        column = frame[name]
        reason = _UNUSABLE if _is_unusable(column) else _CONSTANT if column.nunique(dropna=False) < 2 else None
        if reason and name in wanted:
            raise InputError(
                Text("{name!r} holds no numbers or levels that vary, so it has no curve. Leave it out.").format(
                    name=name
                )
            )
        if not reason and name not in wanted and name not in categorical:
            reason = _reason_against(column)
        reasons.append(reason)
    return reasons


def choose_inputs(
    frame: Any, names: Sequence[str], wanted: Collection[str], categorical: Collection[str]
) -> tuple[Inputs, list[Text]]:
    reasons = dict(zip(names, screen(frame, names, wanted, categorical), strict=True))
    notes = [
        reason.format(names=[name for name in names if reasons[name] == reason])
        for reason in dict.fromkeys(reasons.values())
        if reason
    ]
    kept = [name for name in names if not reasons[name]]
    if not kept:
        raise InputError(join([_NO_INPUTS, *notes]))
    if len(kept) > MOST_INPUTS:
        raise InputError(
            Text(
                "A model is fitted on at most {most} inputs, and the table has {count:,}. "
                "Keep fewer columns, or fit a model yourself and ask about that."
            ).format(most=MOST_INPUTS, count=len(kept))
        )
    dates = [name for name in kept if frame[name].dtype.kind == "M"]
    levels = [name for name in kept if name not in dates and (name in categorical or not is_number(frame[name]))]
    numbers = [name for name in kept if name not in dates and name not in levels]
    for name in numbers:
        require_finite(frame[name])
    width = len(numbers) + len(dates) + sum(min(frame[name].nunique(), MOST_LEVELS) for name in levels)
    return Inputs(kept, levels, dates, [name for name in numbers if is_skewed(frame[name])], width), notes


def is_number(column: Any) -> bool:
    return bool(column.dtype.kind in "iuf")


def is_skewed(column: Any) -> bool:
    return bool(column.min() > 0 and column.nunique() > 2 and (column / column.max()).skew() > SKEWED)


def require_finite(column: Any) -> None:
    if count := int((column.abs() > np.finfo(np.float32).max).sum()):
        raise InputError(
            Text("{name!r} has infinite or enormous values (cells: {count:,}). Correct or empty them.").format(
                name=column.name, count=count
            )
        )


def _is_unusable(column: Any) -> bool:
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) not in ("string", "boolean", "integer", "floating", "empty")
    return bool(column.dtype.kind in "mc")


def _reason_against(column: Any) -> Text | None:
    if column.dtype.kind == "M":
        return _DATE
    values = column.dropna()
    distinct = values.nunique()
    if is_number(column):
        return _IDENTIFIER if _numbers_the_rows(values, distinct) else None
    if distinct == len(values) > len(column) / 2:
        return _IDENTIFIER
    return _FREE_TEXT if distinct > max(len(values) / 3, 10) else None


def _numbers_the_rows(values: Any, distinct: int) -> bool:
    name = str(values.name)
    if distinct < max(len(values) / 3, 10) or (values % 1).any():
        return False
    if _IDENTIFIER_NAME.search(name):
        return True
    # Years or doses may count up one a row too, so the name has a say.
    is_dense = np.ptp(values) < 1.25 * distinct
    if distinct < len(values) or _COUNTER_NAME.search(name):
        return bool(distinct == len(values) and (is_dense or values.is_monotonic_increasing))
    is_quantity = _QUANTITY_NAME.search(name) or UNIT_AT_END.search(name)
    return bool(values.is_monotonic_increasing and is_dense and not is_quantity and values.iloc[0] in (0, 1))
