"""The errors and the warning that paribus raises."""

import difflib
import inspect
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

from paribus._locales import languages
from paribus._text import Text, listed, verbatim

_PACKAGE = str(Path(__file__).parent)


class Worded(Exception):
    """Takes a `Text`, or a plain string for what only Python can meet. `str()` gives the English for Python."""

    def __init__(self, message: Text | str) -> None:
        self.text = message if isinstance(message, Text) else verbatim(message)
        super().__init__(self.text.en)


class ParibusError(Worded):
    """The base of every error about bad input. Each is also a `ValueError` or a `TypeError`.

    A model that fails or returns NaN raises one too, which names the grid point at fault.
    """


class InputError(ParibusError, ValueError):
    """A value breaks a rule."""


class InputTypeError(ParibusError, TypeError):
    """An argument is of a kind that can't be used."""


class UnknownKeyError(InputError, KeyError):
    """A result was asked for an entry that it doesn't hold."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would show the message's repr


class ModelError(InputError):
    """The model failed, or returned something that can't be averaged."""


class ParibusWarning(Worded, UserWarning):
    """Something was skipped or assumed, or will take long."""


def warn(message: Text | str) -> None:
    """Warn at the caller's own line, however deep in the package the cause was found."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(ParibusWarning(message), stacklevel=level)


def listing(values: Iterable[object], most: int = 12) -> str:
    """The first few values, for a message in English alone."""
    return listed(values, most).en


def check_choice(argument: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"`{argument}` must be one of {listing(choices)}; got {value!r}.")


def check_language(language: object) -> None:
    check_choice("language", language, languages())


def suggestion(name: object, known: Iterable[object]) -> Text:
    """A sentence that offers the nearest known name, or else lists them."""
    by_text = {str(option).casefold(): option for option in known}
    if nearest := difflib.get_close_matches(str(name).casefold(), by_text, n=1):
        return Text("Did you mean {name!r}?").format(name=by_text[nearest[0]])
    return Text("Choose from {names}.").format(names=list(by_text.values()))
