"""Words and numbers as people read them."""

import datetime
import math
import re
import shlex
import string
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self

Language = Literal["en", "ko"]

_FIELDS = string.Formatter()
_NEEDS_NO_QUOTES = re.compile(r"[-+.,\w]+")  # shlex would quote any name that is not ASCII


class Text(NamedTuple):
    """One message in each language of the report."""

    en: str
    ko: str

    def __str__(self) -> str:
        return self.en

    @property
    def on_command_line(self) -> "Text":
        return self

    def say(self, language: Language) -> str:
        if language not in self._fields:
            from paribus._errors import InputError  # errors are made of texts

            raise InputError(f"`language` must be 'en' or 'ko'; got {language!r}.")
        return self.ko if language == "ko" else self.en

    def with_english(self, english: str) -> "Text":
        """The same in other languages, for English that is not ours to word."""
        return Text(english, self.ko)

    def changed(self, change: Callable[[str], str]) -> "Text":
        """The same, passed through `change` in every language."""
        return Text(*map(change, self))

    def format(self, **facts: object) -> "Text":
        """Fill in the fields. A fact is a `Text`, a list to be `listed`, or reads the same in both languages.

        The field `{--max-rows}` names an argument, and `{--max-rows=count}` gives it the fact `count` as its value.
        """
        python, command = (
            Text(*(_fill(template, language, flags, facts) for language, template in enumerate(wording)))
            for flags, wording in ((False, self), (True, self.on_command_line))
        )
        return python if python == command else Either(python, command)


class Either(Text):
    """A text that is worded one way for Python, and another on the command line."""

    _command: Text

    def __new__(cls, python: Text | str, command: Text | str) -> Self:
        self = super().__new__(cls, *_as_text(python))
        self._command = _as_text(command).on_command_line
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Either, (Text(*self), self._command)

    @property
    def on_command_line(self) -> Text:
        return self._command


def verbatim(words: object) -> Text:
    """Words that no language translates, such as a user's own."""
    return Text(str(words), str(words))


def _as_text(words: Text | str) -> Text:
    return words if isinstance(words, Text) else Text(words, words)


AND_MORE = Text("{shown} and {more:,} more", "{shown} 외 {more:,}개")
THE_DATA = Either("X", Text("the data", "자료"))
THE_TARGET = Either("`y`", "--target")


def _fill(template: str, language: int, flags: bool, facts: Mapping[str, object]) -> str:
    def worded(fact: object) -> object:
        fact = listed(fact) if isinstance(fact, list) else fact
        return (fact.on_command_line if flags else fact)[language] if isinstance(fact, Text) else fact

    words = []
    for literal, field, spec, conversion in _FIELDS.parse(template):
        words.append(literal)
        if field is not None:
            fact = _argument(field, facts) if field.startswith("--") else _FIELDS.get_field(field, (), facts)[0]
            words.append(format(_FIELDS.convert_field(worded(fact), conversion), spec or ""))
    return "".join(words)


def _argument(field: str, facts: Mapping[str, object]) -> Text:
    flag, _, fact = field.partition("=")
    keyword = flag.removeprefix("--").replace("-", "_")
    python, command = f"`{keyword}`", flag
    if fact:
        value = facts[fact]
        typed = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        python = f"{keyword}={value!r}"
        command = f"{flag} {typed if _NEEDS_NO_QUOTES.fullmatch(typed) else shlex.quote(typed)}"
    return Either(python, command)


def listed(values: Iterable[object], most: int = 12) -> Text:
    """The first few values, for a message."""
    quoted = [repr(value) for value in values]
    shown, more = ", ".join(quoted[:most]), len(quoted) - most
    return AND_MORE.format(shown=shown, more=more) if more > 0 else verbatim(shown)


def join(parts: Iterable[object], between: Text | str = " ") -> Text:
    """The parts in a row, less any None."""
    kept = {f"part{position}": part for position, part in enumerate(parts) if part is not None}
    return _as_text("{between}".join(f"{{{name}!s}}" for name in kept)).format(between=between, **kept)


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


def signed(value: float) -> str:
    """A change, with its plus sign."""
    return f"+{number(value)}" if value > 0 else number(value)


def label(value: object, resolution: float | None = None) -> str:
    """A grid value, level or group as text. Whole numbers have no separator: they are often years or codes."""
    import numpy as np  # not above: --help loads this module

    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]").item()
    if isinstance(value, datetime.datetime):
        return value.date().isoformat() if value.time() == datetime.time() else value.isoformat(" ", "seconds")
    if isinstance(value, float | np.floating):
        return number(float(value), resolution)
    return str(value)
