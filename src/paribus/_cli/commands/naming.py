"""From names as typed to the table's columns and the model's classes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from paribus._cli.request import Request
from paribus._errors import InputError
from paribus._files.model_files.labels import as_written, positions
from paribus._files.reading import find_column, find_columns
from paribus._fitting.roles import ROLES, Columns
from paribus._models.adapters import adapt
from paribus._models.model import Model
from paribus._text import Text


@contextmanager
def _blaming(flag: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(Text("{flag}: {error}").format(flag=flag, error=error.text)) from error


def names_in(flag: str, lists: Iterable[str], known: Sequence[str]) -> list[str]:
    with _blaming(flag):
        return list(dict.fromkeys(name for text in lists for name in find_columns(text, known)))


def _name(flag: str, text: str | None, known: Sequence[str]) -> str | None:
    with _blaming(flag):
        return None if text is None else find_column(text, known)


def _pair(text: str, known: Sequence[str]) -> tuple[str, str]:
    names = names_in("--pair", [text], known)
    if len(names) != 2:
        raise InputError(Text("--pair takes two different columns, as in --pair A,B, not {text!r}.").format(text=text))
    return names[0], names[1]


def _period(text: str, known: Sequence[str]) -> tuple[str, float | None]:
    name, _, period = text.rpartition("=")
    if name and re.fullmatch(r"(?i)\s*(none|\d+\.?\d*)\s*", period):
        with _blaming("--cyclic"):
            return find_column(name, known), None if period.strip().lower() == "none" else float(period)
    raise InputError(
        Text("--cyclic takes a column and its period, as in --cyclic wind=360 or month=none, not {text!r}.").format(
            text=text
        )
    )


def settings_in(flag: str, texts: Iterable[str], known: Sequence[str]) -> dict[str, str]:
    """From each NAME=VALUE. A value may hold an equals sign, and so may a name that is typed exactly."""
    settings = {}
    for text in texts:
        name = max((one for one in known if text.startswith(f"{one}=")), key=len, default=text.partition("=")[0])
        if not name or not (value := text[len(name) + 1 :].strip()):
            raise InputError(
                Text(
                    "{flag} takes a column and a value, as in --reference site=north or --per age=10, not {text!r}."
                ).format(flag=flag, text=text)
            )
        with _blaming(flag):
            settings[find_column(name, known)] = value
    return settings


def find_named(request: Request, known: Sequence[str]) -> Columns:
    columns = Columns(
        **{role: _name(f"--{role}", getattr(request, role), known) for role in ROLES},
        groups=names_in("--groups", request.groups, known),
        cyclic=dict(_period(text, known) for text in request.cyclic),
        features=names_in("--features", request.features, known),
        pairs=list(dict.fromkeys(_pair(text, known) for text in request.pair)),
        exclude=names_in("--exclude", request.exclude, known),
        categorical=names_in("--categorical", request.categorical, known),
    )
    columns.check(is_fitted=not request.model)
    return columns


def classes_of(model: Any) -> list[Any] | None:
    return adapt(model.fitted if isinstance(model, Model) else model).classes


def find_output(text: str | None, classes: Sequence[Any] | None) -> Any:
    """The class that `text` spells. Without classes, it is the position of one of several targets."""
    if text is None:
        return None
    if classes is None:
        if not text.isdecimal():
            raise InputError(
                Text("--output {text!r} names a class, but the model predicts numbers. Leave it out.").format(text=text)
            )
        return int(text)
    if (position := positions([text], classes)[0]) < 0:
        raise InputError(
            Text("--output must be one of the classes {classes}, not {text!r}.").format(
                classes=[as_written(one) for one in classes], text=text
            )
        )
    return classes[position]
