"""Matching a file's values to a model's labels, whatever type each was read as."""

import datetime
import re
import unicodedata
from collections.abc import Hashable, Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from paribus._text import label

_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][+-]?\d{1,3})?")


def as_written(value: object) -> str:
    """The value as a cell would show it: a column of whole numbers with gaps is read as 2011.0."""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    return label(value) if isinstance(value, datetime.datetime) else str(value)


def _loosely(value: object) -> Hashable:
    text = unicodedata.normalize("NFC", as_written(value)).strip()
    if _NUMBER.fullmatch(text):
        return Decimal(text)
    return text.lower() if text.lower() in ("true", "false") else text


def positions(values: Iterable[Any], labels: Iterable[Any]) -> list[int]:
    """Where each value stands among the labels, or -1. 2011 is "2011", unless two labels could be meant."""
    exact: dict[str, int] = {}
    loose: dict[Hashable, int] = {}
    for position, known in enumerate(labels):
        exact[as_written(known)] = position
        loose[_loosely(known)] = -1 if _loosely(known) in loose else position
    return [exact.get(as_written(value), loose.get(_loosely(value), -1)) for value in values]


def is_text(column: Any) -> bool:
    """Whether it holds anything but numbers and truth values."""
    return bool(column.dtype.kind not in "biuf")
