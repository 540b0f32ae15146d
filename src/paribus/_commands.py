"""The command or the call that makes a result again, as text."""

import inspect
import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import Any

_PLAIN = re.compile(r"[\w./:=+-]+")
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'["$`!%]|\\\\|\\$')
# These may hold a value for each row, and no row belongs on a page. Only a few names are written out.
_DATA = (
    *("table", "target", "X", "y", "groups", "time", "by", "weights"),
    *("exposure", "frequency", "trials", "event", "nondetect"),
)
_MOST_NAMES = 4


def quoted(word: str) -> str:
    """One word, or a list such as a,b, as this system's shell needs it typed."""
    if all(_PLAIN.fullmatch(part) for part in word.split(",")):
        return word
    if os.name != "nt":
        return shlex.quote(word)
    return '"' + re.sub(r'(\\*)("|$)', lambda found: 2 * (found[1] + found[2]), word) + '"'


def command_line(words: Iterable[str]) -> str:
    """Join words into a command that may be run elsewhere, with the double quotes that all shells share where safe."""
    return " ".join(
        quoted(word) if _PLAIN.fullmatch(word) or _SPECIAL_IN_DOUBLE_QUOTES.search(word) else f'"{word}"'
        for word in words
    )


def python_call(name: str, function: Callable[..., Any], arguments: Mapping[str, Any]) -> str:
    """Write a call as Python, without default arguments. A table, array or model appears as its parameter's name."""
    written = []
    for key, parameter in inspect.signature(function).parameters.items():
        if key not in arguments or key in ("self", "progress"):
            continue
        text = _literal(arguments[key], key in _DATA) or key
        if parameter.default is parameter.empty:
            written.append(text)
        elif text != repr(parameter.default):
            written.append(f"{key}={text}")
    return f"{name}({', '.join(written)})"


def _literal(value: Any, is_data: bool = False) -> str | None:
    import numpy as np  # not above: --help loads this module

    if isinstance(value, os.PathLike):
        return repr(os.fspath(value))
    if isinstance(value, np.number | np.bool_ | np.str_):
        return repr(value.item())
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    if not isinstance(value, list | tuple | dict):
        return None
    if is_data and (isinstance(value, dict) or len(value) > _MOST_NAMES or any(type(one) is not str for one in value)):
        return None
    parts = [_literal(one) for one in ([*value, *value.values()] if isinstance(value, dict) else value)]
    if len(known := [one for one in parts if one is not None]) < len(parts):
        return None
    if isinstance(value, dict):
        return "{" + ", ".join(map("{}: {}".format, known[: len(value)], known[len(value) :])) + "}"
    items = ", ".join(known)
    if isinstance(value, list):
        return f"[{items}]"
    return f"({items},)" if len(known) == 1 else f"({items})"
