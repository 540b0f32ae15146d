"""Words and numbers as people read them."""

import datetime
import math
import string
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, total_ordering

from paribus._commands import quoted
from paribus._locales import translations

Language = str  # one of `languages()`; public functions see to that with `check_language`

_FIELDS = string.Formatter()


@total_ordering
class Text:
    """A message, which is translated only when it is said. Texts compare and hash by their English.

    `english` is its key in the catalogues, so it must be a constant. `context` tells apart two uses of the same
    English that need different translations.
    """

    def __init__(self, english: str, context: str | None = None) -> None:
        self._english, self._context = english, context

    def _words(self, language: Language, with_flags: bool) -> str:
        return translations(language).get((self._context, self._english), self._english)

    def say(self, language: Language) -> str:
        return self._words(language, False)

    @cached_property
    def en(self) -> str:
        return self._words("en", False)

    @property
    def on_command_line(self) -> "Text":
        return _OnCommandLine(self)

    def format(self, **facts: object) -> "Text":
        """Fill in the fields. A fact is a `Text`, a list to be `listed`, or reads the same in every language.

        The field `{--max-rows}` names an argument, and `{--max-rows=count}` gives it the fact `count` as its value.
        """
        return Filled(self, facts)

    def with_english(self, english: str) -> "Text":
        """The same in other languages, with English that was worded elsewhere."""
        return Given({"en": english}, self)

    def changed(self, change: Callable[[str], str]) -> "Text":
        """The same, passed through `change` in every language."""
        return _Changed(self, change)

    def __str__(self) -> str:
        return self.en

    def __repr__(self) -> str:
        return f"Text({self.en!r})"

    def __hash__(self) -> int:
        return hash(self.en)

    def __eq__(self, other: object) -> bool:
        return self.en == other.en if isinstance(other, Text) else NotImplemented

    def __lt__(self, other: "Text") -> bool:
        return self.en < other.en


class Filled(Text):
    """A template with its facts. They are written out at once, so that it keeps none of the caller's objects."""

    def __init__(self, template: Text, facts: Mapping[str, object]) -> None:
        self._template = template
        self._fields: dict[tuple[str, str | None, str | None], Text | str] = {}
        for english in {template.en, template._words("en", True)}:
            for _, field, spec, conversion in _FIELDS.parse(english):
                if field is not None:
                    fact = _argument(field, facts) if field.startswith("--") else _FIELDS.get_field(field, (), facts)[0]
                    fact = listed(fact) if isinstance(fact, list) else fact
                    written = fact if isinstance(fact, Text) else _written(fact, spec, conversion)
                    self._fields[field, spec, conversion] = written

    def _words(self, language: Language, with_flags: bool) -> str:
        words = []
        for literal, field, spec, conversion in _FIELDS.parse(self._template._words(language, with_flags)):
            fact = "" if field is None else self._fields[field, spec, conversion]
            if isinstance(fact, Text):
                fact = _written(fact._words(language, with_flags), spec, conversion)
            words += [literal, fact]
        return "".join(words)


class Given(Text):
    """Words that are already in their languages, as in a saved result. Others get `otherwise`, or the English."""

    def __init__(self, words: Mapping[Language, str], otherwise: Text | None = None) -> None:
        self._given, self._otherwise = words, otherwise

    def _words(self, language: Language, with_flags: bool) -> str:
        if language in self._given or self._otherwise is None:
            return self._given.get(language, self._given["en"])
        return self._otherwise._words(language, with_flags)


class Either(Text):
    """A text that is worded one way for Python, and another on the command line."""

    def __init__(self, python: Text | str, command: Text | str) -> None:
        self._python, self._command = _as_text(python), _as_text(command)

    def _words(self, language: Language, with_flags: bool) -> str:
        return (self._command if with_flags else self._python)._words(language, with_flags)


class _OnCommandLine(Text):
    def __init__(self, text: Text) -> None:
        self._text = text

    def _words(self, language: Language, with_flags: bool) -> str:
        return self._text._words(language, True)


class _Changed(Text):
    def __init__(self, text: Text, change: Callable[[str], str]) -> None:
        self._text, self._change = text, change

    def _words(self, language: Language, with_flags: bool) -> str:
        return self._change(self._text._words(language, with_flags))


def verbatim(words: object) -> Text:
    """Words that no language translates, such as a user's own."""
    return Given({"en": str(words)})


def _as_text(words: Text | str) -> Text:
    return words if isinstance(words, Text) else verbatim(words)


def _written(fact: object, spec: str | None, conversion: str | None) -> str:
    return format(_FIELDS.convert_field(fact, conversion), spec or "")


AND_MORE = Text("{shown} and {more:,} more")
THE_DATA = Either("X", Text("the data"))
THE_TARGET = Either("`y`", "--target")


def _argument(field: str, facts: Mapping[str, object]) -> Text:
    flag, _, fact = field.partition("=")
    keyword = flag.removeprefix("--").replace("-", "_")
    python, command = f"`{keyword}`", flag
    if fact:
        value = facts[fact]
        typed = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        python = f"{keyword}={value!r}"
        command = f"{flag} {quoted(typed)}"
    return Either(python, command)


def listed(values: Iterable[object], most: int = 12) -> Text:
    """The first few values, for a message."""
    written = [repr(value) for value in values]
    shown, more = ", ".join(written[:most]), len(written) - most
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
