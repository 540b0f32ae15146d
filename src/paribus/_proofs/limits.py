"""Reading the ranges and levels that a caller gives as `over`."""

import math
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from paribus._data.grids import given_axis
from paribus._data.made_up import is_blank
from paribus._data.tally import Tally
from paribus._errors import InputError, suggestion
from paribus._results.scope import Limit
from paribus._text import Either, Text
from paribus._types import Name

OVER = Either("`over`", "--within")
_DATES = Text("dates, such as '2024-12-31'")
_NUMBERS = Text("finite numbers")


def read_limit(name: Name, given: Any, tally: Tally, known: Sequence[Any] | None) -> Limit:
    """Read one feature's entry in `over`: a (low, high) tuple or a list. `known` are the model's own levels."""
    if isinstance(given, tuple) and tally.kind != "levels":
        if len(given) != 2:
            raise InputError(f"`over` takes a range as (low, high), and values as a list; got {given!r} for {name!r}.")
        return _range(name, given, tally)
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    if not values:
        raise InputError(
            Text("`over` leaves {name!r} no values. List at least one, or leave the feature out.").format(name=name)
        )
    present = [value.item() if isinstance(value, np.generic) and tally.kind != "date" else value for value in values]
    present = [value for value in present if not is_blank(value)]
    listed = _levels(name, present, tally, known) if tally.has_levels else _numbers(name, present, tally)
    return Limit(name, values=tuple(listed), with_missing=len(present) < len(values))


def _range(name: Name, ends: tuple[Any, Any], tally: Tally) -> Limit:
    if tally.has_levels:
        levels = tally.values.tolist()
        low, high = (None if end is None else levels.index(_levels(name, [end], tally, ())[0]) for end in ends)
    else:
        is_open = [
            end is None or (isinstance(end, Real) and end == far)
            for end, far in zip(ends, (-math.inf, math.inf), strict=True)
        ]
        low, high = (None if own else _numbers(name, [end], tally)[0] for end, own in zip(ends, is_open, strict=True))
    if low is not None and high is not None:
        if low > high:
            raise InputError(
                Text("{over} takes the low end of a range first; got {ends!r} for {name!r}. Swap the two.").format(
                    over=OVER, ends=ends, name=name
                )
            )
        if tally.kind == "integer" and math.ceil(low) > high:
            raise InputError(
                Text("Column {name!r} holds whole numbers, and its range {ends!r} has none. Make it a float.").format(
                    name=name, ends=ends
                )
            )
    if tally.has_levels:
        return Limit(name, values=tuple(levels[low : None if high is None else high + 1]))
    if tally.kind == "boolean":
        first, last = int(low or 0), 1 if high is None else int(high)
        return Limit(name, values=(False, True)[first : last + 1])
    return Limit(name, low, high)


def _levels(name: Name, values: list[Any], tally: Tally, known: Sequence[Any] | None) -> list[Any]:
    """Sort levels into the column's order. Unknown ones are refused, since a typo would make the claim empty."""
    levels = list(dict.fromkeys([*tally.values.tolist(), *(known or ())]))
    unknown = [value for value in values if value not in levels]
    if unknown and (known is not None or tally.own_order):
        raise InputError(
            Text("{over} gives {name!r} the unknown level {level!r}. {hint}").format(
                over=OVER, name=name, level=unknown[0], hint=suggestion(unknown[0], levels)
            )
        )
    return [*(level for level in levels if level in values), *unknown]


def _numbers(name: Name, values: list[Any], tally: Tally) -> list[Any]:
    """Check and sort numbers or dates. Dates become moments in UTC."""
    if not values:
        return []
    try:
        points = given_axis(name, tally, values).points
    except InputError:
        raise InputError(
            Text("{over} needs {kind} for {name!r}; got {values}.").format(
                over=OVER, kind=_DATES if tally.kind == "date" else _NUMBERS, name=name, values=values
            )
        ) from None
    if tally.kind != "date":
        return sorted(set(points.tolist()))
    return sorted({point if tally.zone is None else point.to_datetime64() for point in points})
