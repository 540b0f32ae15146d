"""Finding installed fonts that have a text's characters."""

import contextlib
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, wraps
from typing import ParamSpec, TypeVar

from matplotlib import font_manager, rcParams
from matplotlib.ft2font import FT2Font

from paribus._errors import check_language, warn
from paribus._plots.style import own_look
from paribus._text import Text

P = ParamSpec("P")
R = TypeVar("R")

_BUNDLED = "DejaVu Sans"  # it has the minus sign and the exponents that Korean fonts lack
_PREFERRED = ("NanumGothic", "Malgun Gothic", "AppleGothic", "NanumBarunGothic", "Noto Sans KR", "Noto Sans CJK KR")


def families_for(text: str) -> tuple[str, ...]:
    """The user's own font, then others for the characters that it lacks."""
    return (*dict.fromkeys([*rcParams["font.family"], _BUNDLED, *_cover(_unusual(text))[0]]),)


def warn_of_missing(texts: Iterable[str]) -> None:
    lacking = sorted(_cover(_unusual("".join(texts)))[1])
    if not lacking:
        return
    _cover.cache_clear()  # so that a font installed after this warning is found
    font = Text("a font that has them, such as Noto Sans (Debian and Ubuntu: apt install fonts-noto fonts-noto-cjk)")
    if all("HANGUL" in unicodedata.name(character, "") for character in lacking):
        font = Text("a Korean font, such as NanumGothic (Debian and Ubuntu: apt install fonts-nanum)")
    warn(
        Text("No installed font has {letters!r}, so the plot shows boxes. Install {font}, and plot again.").format(
            letters="".join(lacking[:8]), font=font
        )
    )


@contextlib.contextmanager
def without_glyph_warnings() -> Iterator[None]:
    """Matplotlib warns for every character, where `warn_of_missing` has done so once."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does not support")
        yield


def quietly(plot: Callable[P, R]) -> Callable[P, R]:
    """Wrap a plot: check its language, apply the context above, and give a report's chart our own look.

    Contextlib's own decorator would put its frame between `warn` and the user's line.
    """

    @wraps(plot)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        check_language(kwargs.get("language", "en"))
        figures = [getattr(one, "figure", None) for one in (*args, *kwargs.values())]
        is_for_page = any(getattr(figure, "is_lone", False) for figure in figures)
        with without_glyph_warnings(), own_look() if is_for_page else contextlib.nullcontext():
            return plot(*args, **kwargs)

    return wrapper


def _unusual(text: str) -> frozenset[str]:
    bundled = _characters(_BUNDLED)
    return frozenset(character for character in text if character not in bundled and character.isprintable())


@lru_cache(maxsize=1024)
def _cover(wanted: frozenset[str]) -> tuple[tuple[str, ...], frozenset[str]]:
    """Families that have these characters, and the characters that none has."""
    chosen = []
    for family in _installed() if wanted else ():
        if found := wanted & _characters(family):
            chosen.append(family)
            wanted -= found
        if not wanted:
            break
    return tuple(chosen), wanted


def _installed() -> Iterator[str]:
    yield from _known()
    # Matplotlib lists the fonts once, and never notices those installed later.
    listed = {font.fname for font in font_manager.fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - listed):
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # bitmap or damaged fonts
            font_manager.fontManager.addfont(path)
    yield from _known()


def _known() -> list[str]:
    """Upright families, best first. Only TrueType outlines can go into a PDF as TrueType."""

    def rank(font: font_manager.FontEntry) -> tuple[int, bool, bool, bool, str]:
        place = _PREFERRED.index(font.name) if font.name in _PREFERRED else len(_PREFERRED)
        is_plain = "Sans" in font.name or "Gothic" in font.name
        return place, font.weight not in (400, "normal"), not font.fname.endswith(".ttf"), not is_plain, font.name

    # The Last Resort font claims every character, and draws a box for each.
    fonts = [f for f in font_manager.fontManager.ttflist if f.style == "normal" and "LastResort" not in f.fname]
    return list(dict.fromkeys(font.name for font in sorted(fonts, key=rank)))


@lru_cache(maxsize=16)
def _characters(family: str) -> frozenset[str]:
    entries = [font for font in font_manager.fontManager.ttflist if font.name == family and font.style == "normal"]
    try:
        regular = min(entries, key=lambda font: (font.weight not in (400, "normal"), font.stretch != "normal"))
        return frozenset(map(chr, FT2Font(regular.fname).get_charmap()))
    except (OSError, RuntimeError, ValueError):  # removed since matplotlib listed it
        return frozenset()
