"""Words and numbers as people read them."""

import datetime
import math
from typing import Literal, NamedTuple

import numpy as np

from paribus._errors import InputError

Language = Literal["en", "ko"]


class Text(NamedTuple):
    """One message in each language of the report."""

    en: str
    ko: str

    def say(self, language: Language) -> str:
        if language not in self._fields:
            raise InputError(f"`language` must be 'en' or 'ko'; got {language!r}.")
        return self.ko if language == "ko" else self.en

    def format(self, **facts: object) -> "Text":
        """A fact is itself a `Text`, or reads the same in both languages."""
        en, ko = ({name: fact[i] if isinstance(fact, Text) else fact for name, fact in facts.items()} for i in (0, 1))
        return Text(self.en.format(**en), self.ko.format(**ko))


def number(value: float, resolution: float | None = None) -> str:
    """Three significant digits, or as many more as tell apart numbers that are `resolution` apart."""
    if not math.isfinite(value) or value == 0:
        return f"{abs(value) if value == 0 else value:g}"
    magnitude = math.floor(math.log10(abs(value)))
    digits = 3
    if resolution and math.isfinite(resolution):
        digits = min(max(digits, magnitude - math.floor(math.log10(abs(resolution))) + 2), 15)
    if not -5 < magnitude < 15:
        return f"{value:.{digits}g}"
    text = f"{value:,.{max(digits - 1 - magnitude, 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def label(value: object, resolution: float | None = None) -> str:
    """A grid value, level or group as text. Whole numbers have no separator: they are often years or codes."""
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]").item()
    if isinstance(value, datetime.datetime):
        return value.date().isoformat() if value.time() == datetime.time() else value.isoformat(" ", "seconds")
    if isinstance(value, float | np.floating):
        return number(float(value), resolution)
    return str(value)
