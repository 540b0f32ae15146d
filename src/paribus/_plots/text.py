"""Measuring, wrapping and shortening users' text, which matplotlib must not read as mathtext."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from paribus._plots.fonts import families_for

LINE = 1.25  # a line's height, in font sizes


def plain(text: str, size: float) -> dict[str, Any]:
    """Text properties under which `$` and `\\` mean themselves, and every character has a font."""
    return {"fontfamily": list(families_for(text)), "fontsize": size, "parse_math": False, "usetex": False}


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def width(text: str, size: float) -> float:
    """In points, of the longest line."""
    return size * max(_width(line, families_for(line)) for line in text.split("\n"))


def height(text: str, size: float) -> float:
    return len(text.splitlines()) * size * LINE


def wrapped(text: str, room: float, size: float, most_lines: int = 6) -> str:
    """Each line broken at spaces, or inside a word that is longer than the room."""
    return "\n".join(line for part in text.split("\n") for line in _broken(one_line(part), room, size, most_lines))


def shortened(texts: Sequence[str], room: float, size: float) -> list[str]:
    """Cut in the middle, since names often differ only at the end; numbered where they would then read alike."""
    cut = [_cut(one_line(text), room, size) for text in texts]
    counts = Counter(cut)
    return [f"{one} [{i + 1}]" if counts[one] > 1 and "…" in one else one for i, one in enumerate(cut)]


def _broken(text: str, room: float, size: float, most_lines: int) -> list[str]:
    lines: list[str] = []
    while len(lines) < most_lines - 1 and (fits := _fitting(text, room, size)) < len(text):
        spaces = [i for i, character in enumerate(text[: fits + 1]) if character == " "]
        space = max(spaces, key=lambda i: (i > fits / 3 and _is_pause(text, i), i), default=0)
        end = space if space > 0 else text.rfind("_", 1, fits) + 1 or fits
        lines.append(text[:end])
        text = text[end:].lstrip()
    return [*lines, _cut(text, room, size)]


def _is_pause(text: str, space: int) -> bool:
    """Whether a line may end here without splitting "a = 1" or a bracket."""
    return "=" not in text[space - 1 : space + 2] and text.count("(", 0, space) <= text.count(")", 0, space)


def _cut(text: str, room: float, size: float) -> str:
    fits = _fitting(text, room, size)
    if fits == len(text):
        return text
    head, tail = _fitting(text, (room - size) * 0.6, size), _fitting(text[::-1], (room - size) * 0.4, size)
    return f"{text[:head].rstrip()}…{text[-tail:].lstrip()}"


def _fitting(text: str, room: float, size: float) -> int:
    """How many of the first characters fit; at least one."""
    used = 0.0
    if width(text, size) <= room:
        return len(text)
    for count, character in enumerate(text):
        used += width(character, size)
        if used > room + 1e-6 and count:
            return count
    return len(text)


def _width(line: str, families: tuple[str, ...]) -> float:
    return sum(_advance(character, families) for character in line)


@lru_cache(maxsize=8192)
def _advance(character: str, families: tuple[str, ...]) -> float:
    """In font sizes. Between two bars, so that a space counts; with a margin for hinting on screens."""
    font = FontProperties(family=list(families), size=1)
    with_it, without = (text_to_path.get_text_width_height_descent(t, font, False)[0] for t in (f"|{character}|", "||"))
    return float(1.03 * (with_it - without))
