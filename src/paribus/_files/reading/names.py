"""Finding the column that a user means."""

import re
import unicodedata
from collections.abc import Iterable

from paribus._errors import InputError, suggestion
from paribus._text import Text

UNIT_AT_END = re.compile(r"\s*(\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])$")


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split())


def candidates(name: str, columns: Iterable[str]) -> list[str]:
    """The columns that match a name, under the strictest rule that matches any. A unit that is typed must agree."""
    known = list(columns)
    if name in known:
        return [name]
    typed = _plain(name)
    full = [_plain(str(column)) for column in known]
    bare = [UNIT_AT_END.sub("", column) for column in full]
    for fold in (str, str.casefold, lambda text: text.casefold().replace(" ", "")):
        for forms in (full, bare):
            found = [column for column, form in zip(known, forms, strict=True) if fold(form) == fold(typed)]
            if found and typed:
                return found
    return []


def find_column(name: str, columns: Iterable[str]) -> str:
    """The column with this name, or else the only one that has it without its unit or letter case."""
    known = list(columns)
    found = candidates(name, known)
    if len(found) > 1:
        raise InputError(
            Text("{name!r} could be any of the columns {found}. Give the name in full.").format(name=name, found=found)
        )
    if not found:
        raise InputError(Text("There is no column {name!r}. {hint}").format(name=name, hint=suggestion(name, known)))
    return found[0]


def _is_one_name(parts: list[str], known: list[str]) -> bool:
    name = ",".join(parts)
    are_names = all(candidates(part, known) for part in parts)
    return name.strip() in known or (bool(candidates(name, known)) and not are_names)


def find_columns(text: str, columns: Iterable[str]) -> list[str]:
    """The columns in a comma-separated list, once each. Names may hold commas: the longest name wins."""
    known = list(columns)
    longest = 1 + max((_plain(str(column)).count(",") for column in known), default=0)
    parts, found = text.split(","), []
    while parts:
        spans = range(min(longest, len(parts)), 1, -1)
        span = next((count for count in spans if _is_one_name(parts[:count], known)), 1)
        name, parts = ",".join(parts[:span]), parts[span:]
        if name.strip():
            found.append(find_column(name, known))
    if not found:
        raise InputError(Text("{text!r} names no column. Choose from {known}.").format(text=text, known=known))
    return list(dict.fromkeys(found))
