"""Inputs that run around a circle, such as a wind direction, an hour or a month."""

import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

from paribus._errors import InputError
from paribus._files.reading.names import UNIT_AT_END
from paribus._fitting.inputs import Inputs
from paribus._text import Either, Text

# A name; its period; and the ranges in which the least value and the greatest must lie.
_KNOWN = [
    (
        re.compile(r"(?i)wi?nd.*(dir|deg|bearing)|dir.*wind|^(wd|wdir|direction|azimuth|bearing)$|풍향"),
        360,
        (0, 90),
        (270, 360),
    ),
    (re.compile(r"(?i)(^|[\W_])(hour|hr)$|hour.?of.?(the.?)?day|^(시|시각|시간대)$"), 24, (0, 3), (21, 24)),
    (re.compile(r"(?i)(^|[\W_])(month|mnth)$|month.?of.?(the.?)?year|^월$"), 12, (1, 1), (12, 12)),
]
_AS_CIRCLE = Text(
    "Took {name!r} as a circle of period {period:g}, whose end meets its start. If it is none, give {off}."
)


def periods_of(rows: Any, inputs: Inputs, asked: Mapping[str, float | None]) -> tuple[dict[str, float], list[Text]]:
    """The period of each circular input: as asked for, or as its name and values suggest, with a note."""
    periods = {name: _checked(rows[name], period, inputs) for name, period in asked.items() if period is not None}
    notes = []
    for name in (one for one in inputs.numbers if one not in asked and rows[one].nunique() > 4):
        low, high = rows[name].min(), rows[name].max()
        for pattern, period, least, greatest in _KNOWN:
            fits = least[0] <= low <= least[1] and greatest[0] <= high <= greatest[1]
            if fits and pattern.search(UNIT_AT_END.sub("", name).strip()):
                typed = Text("{--cyclic=off}").format(off=f"{name}=none").on_command_line
                periods[name] = period
                notes.append(_AS_CIRCLE.format(name=name, period=period, off=Either(f"cyclic={ {name: None} }", typed)))
    return periods, notes


def _checked(column: Any, period: Any, inputs: Inputs) -> float:
    if column.name not in inputs.numbers:
        raise InputError(
            Text("{--cyclic} is for inputs of numbers, and {name!r} is none. Leave it out.").format(name=column.name)
        )
    low, high = float(column.min()), float(column.max())
    is_number = isinstance(period, Real) and not isinstance(period, bool) and 0 < float(period) < float("inf")
    if not is_number or high - low > period * (1 + 1e-9):
        raise InputError(
            Text(
                "{--cyclic}: {name!r} runs from {low:g} to {high:g}, which doesn't fit in a period of {period!r}. "
                "Give the length of one whole turn, such as 360 or 24."
            ).format(name=column.name, low=low, high=high, period=period)
        )
    return float(period)
