"""Plain text for the terminal: results on standard output, and all else on standard error."""

import re
import sys
from collections.abc import Iterable

from paribus._text import Language, Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Escape codes in a file's cells must not reach the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def show(text: str = "") -> None:
    print(printable(text), flush=True)


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


class Terminal:
    """Speaks in the user's language, and remembers what it said for the report."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self.notes: list[Text] = []
        self.warnings: list[Text] = []

    def step(self, step: Text) -> None:
        tell(self.say(step))

    def note(self, notes: Iterable[Text]) -> None:
        for note in notes:
            if note.on_command_line not in self.notes:
                self.notes.append(note.on_command_line)
                tell(self.say(Text("Note: {note}").format(note=note)))

    def warn(self, warnings: Iterable[Text]) -> None:
        for warning in warnings:
            self.warnings.append(warning.on_command_line)
            self.alert(warning)

    def alert(self, warning: Text) -> None:
        tell("\n" + self.say(Text("WARNING: {warning}").format(warning=warning)) + "\n")

    def refuse(self, error: Text) -> None:
        tell(self.say(Text("Error: {error}").format(error=error)))

    def say(self, text: Text) -> str:
        return text.on_command_line.say(self.language)
