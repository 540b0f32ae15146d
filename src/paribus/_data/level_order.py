"""Sorts a column's levels into the order in which people expect to read them."""

import re
from collections.abc import Sequence
from numbers import Integral
from typing import Any

_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_CALENDARS = [
    *([word[:size] for word in words.split()] for words in (_MONTHS, _DAYS) for size in (3, None)),
    [f"{day}요일" for day in "월화수목금토일"],
    list("월화수목금토일"),
]
# A hyphen after a digit or letter joins a range or a code; elsewhere it is a minus sign.
_NUMBER = re.compile(r"(?:(?<!\w)[-−])?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:[kKM](?![^\W\d]))?")
_BELOW = re.compile(r"[<≤]=?|\b(?:under|below|less than|up to)\b|미만|이하|-inf", re.IGNORECASE)
_ABOVE = re.compile(r"[>≥]=?|\b(?:over|above|more than)\b|초과|이상|\+", re.IGNORECASE)


def level_order(levels: Sequence[Any], own_order: bool) -> list[int]:
    """Positions of the levels in reading order: as the column lists them, by calendar, or by their numbers.

    A list that is merely sorted as text, as `astype("category")` or folder names leave it, is no order of its own.
    """
    positions = list(range(len(levels)))
    if not all(isinstance(level, str) for level in levels):
        is_as_text = all(isinstance(level, Integral) for level in levels) and list(levels) == sorted(levels, key=str)
        try:
            return positions if own_order and not is_as_text else sorted(positions, key=lambda i: levels[i])
        except TypeError:
            return sorted(positions, key=lambda i: _reading_key(str(levels[i])))
    if own_order and list(levels) != sorted(levels):
        return positions
    for calendar in _CALENDARS:
        if all(level.casefold() in calendar for level in levels):
            return sorted(positions, key=lambda i: calendar.index(levels[i].casefold()))
    return sorted(positions, key=lambda i: _reading_key(levels[i]))


def merged_order(first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
    """One list of levels that keeps the order of two parts' lists."""
    if all(list(levels) == sorted(levels, key=_key) for levels in (first, second)):
        return sorted({*first, *second}, key=_key)
    known, following = set(first), dict[int, list[Any]]()
    place, last = {level: i for i, level in enumerate(first)}, len(first) - 1
    leading = next((place[level] - 1 for level in second if level in known), last)
    for level in second:
        if level in known:
            leading = place[level]
        else:
            following.setdefault(leading, []).append(level)
    return [*following.get(-1, ()), *(one for i, level in enumerate(first) for one in (level, *following.get(i, ())))]


def _key(level: Any) -> tuple[str, Any]:
    return ("", level) if isinstance(level, int | float) else (type(level).__name__, level)


def _reading_key(text: str) -> tuple[Any, ...]:
    """Sorts "<25" before "25-29" before ">35", and "zone 2" before "zone 10"."""
    numbers = [_value(match) for match in _NUMBER.findall(text)]
    if not numbers:
        return (1, text.casefold(), text)
    before = _BELOW.sub("", _ABOVE.sub("", _NUMBER.split(text)[0])).strip(" ([$€£₩").casefold()
    if len(numbers) == 1 and _BELOW.search(text):
        side = -1
    elif _ABOVE.search(text):
        side = 1
    else:
        side = 0
    return (0, before, numbers[0], side, numbers[1:], text)


def _value(text: str) -> float:
    factor = {"k": 1e3, "K": 1e3, "M": 1e6}.get(text[-1], 1)
    return float(text.rstrip("kKM").replace(",", "").replace("−", "-")) * factor
