"""The errors and the warning that paribus raises."""

import difflib
import inspect
import warnings
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = str(Path(__file__).parent)


class ParibusError(Exception):
    """Base of every error about bad input. Each is also a `ValueError` or a `TypeError`."""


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


class ParibusWarning(UserWarning):
    """Something was skipped or assumed, or will take long."""


def warn(message: str) -> None:
    """Warn at the caller's own line, however deep in the package the cause was found."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ParibusWarning, stacklevel=level)


def listing(values: Iterable[object], most: int = 12) -> str:
    """The first few values, for a message."""
    shown = [repr(value) for value in values]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    by_text = {str(option).casefold(): option for option in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_text, n=1)
    return f"Did you mean {by_text[nearest[0]]!r}?" if nearest else f"Choose from {listing(by_text.values())}."
