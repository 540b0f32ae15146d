"""Plain text for the terminal: results on standard output, and all else on standard error."""

import re
import sys
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paribus._text import Language, Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_QUOTED = r"""(?<!\w)(?:'[^'\n]*'|"[^"\n]*")"""
# The library's messages speak of its Python arguments.
_IN_FLAGS = {
    r"pass max_rows=(\d+)": r"give --max-rows \1",
    r"`check_monotone`": "paribus check",
    r"Pass `output`": "Choose one with --output",
    r", or give (?:a|its values in) `grid`[^.]*": "",
    r"`max_rows`": "--max-rows",
    r"`(features|weights|output|categorical|tolerance|seed|language)`": r"--\1",
    r"`pairs`": "--pair",
    r"`y`": "--target",
    r"^X\b": "The data",
    r"\b(of|but|in) X\b": r"\1 the data",
    r"Make it an ordered category": "Give it as numbers, or as an ordered category in a Parquet file",
}


def in_flags(message: str) -> str:
    """The message in the command line's terms. Quoted text is the user's own, and stays."""
    for pattern, flag in _IN_FLAGS.items():
        message = re.sub(f"{pattern}|(?P<quoted>{_QUOTED})", partial(_unless_quoted, flag), message)
    return message


def _unless_quoted(flag: str, found: re.Match[str]) -> str:
    return found["quoted"] or found.expand(flag)


def printable(text: str) -> str:
    """Escape codes in a file's cells must not reach the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def show(text: str = "") -> None:
    print(printable(text), flush=True)


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


class Voice:
    """Speaks in the user's language, and remembers what it said for the report."""

    def __init__(self, language: "Language") -> None:
        self.language = language
        self.notes: list[Text] = []
        self.warnings: list[Text] = []

    def step(self, english: str, korean: str) -> None:
        tell(self._choose(english, korean))

    def note(self, notes: Iterable["Text"]) -> None:
        for note in notes:
            self.notes.append(note)
            tell(f"{self._choose('Note', '참고')}: {note.say(self.language)}")

    def warn(self, warnings: Iterable["Text"]) -> None:
        for warning in warnings:
            self.warnings.append(warning)
            self.alert(warning)

    def alert(self, warning: "Text") -> None:
        tell(f"\n{self._choose('WARNING', '경고')}: {warning.say(self.language)}\n")

    def _choose(self, english: str, korean: str) -> str:
        return korean if self.language == "ko" else english
