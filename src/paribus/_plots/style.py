"""Sizes, and colours that colour-blind readers can tell apart (Okabe and Ito's).

Each gives way to a setting of matplotlib that the user has changed.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from matplotlib import rc_context, rcParams, rcParamsDefault
from matplotlib.colors import is_color_like, to_hex
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler

from paribus._errors import InputError

LABEL_SIZE = 9.5
SMALL_SIZE = 8.5
LEAST_SIZE = 7.0  # that journals accept

INK = "#222222"
GREY = "#6b6b6b"
PALE = "#c9ced4"
BLUE, RED = "#0072b2", "#d55e00"
FADED = 0.35

_COLOURS = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.3, 1, 1.3)), (0, (8, 2)))
_MARKERS = "os^DvPX<>*p"
_CYCLE: Any = "axes.prop_cycle"
_SIZES = ("font.size", "axes.labelsize", "axes.titlesize", "xtick.labelsize", "ytick.labelsize", "legend.fontsize")
_OBEYED: tuple[Any, ...] = (*_SIZES, "axes.titlelocation", _CYCLE)


def is_changed(setting: Any) -> bool:
    return bool(rcParams[setting] != rcParamsDefault[setting])


def _size(setting: Any, ours: float) -> float:
    if is_changed(setting):
        return FontProperties(size=rcParams[setting]).get_size_in_points()
    return float(rcParams["font.size"]) if is_changed("font.size") else ours


def label_size() -> float:
    return _size("axes.labelsize", LABEL_SIZE)


def tick_size(side: str = "x") -> float:
    return _size(f"{side}tick.labelsize", SMALL_SIZE)


def title_size() -> float:
    return _size("axes.titlesize", SMALL_SIZE)


def key_size() -> float:
    return _size("legend.fontsize", SMALL_SIZE)


def first_colour() -> str:
    return _colours()[0]


def _colours() -> Sequence[str]:
    own = rcParams[_CYCLE].by_key().get("color") if is_changed(_CYCLE) else None
    return [to_hex(one, keep_alpha=True) for one in own] if own else _COLOURS


def in_colours(color: Any) -> AbstractContextManager[Any]:
    """Within it, series take this colour or these colours in turn. None changes nothing."""
    if color is None:
        return nullcontext()
    colours = (
        [color] if is_color_like(color) or not hasattr(color, "__len__") or isinstance(color, str) else list(color)
    )
    if not colours or not all(map(is_color_like, colours)):
        raise InputError(f"`color` must be a matplotlib colour, such as 'navy', or a list of them; got {color!r:.80}.")
    return rc_context({_CYCLE: cycler(color=[to_hex(one, keep_alpha=True) for one in colours])})


def own_look() -> AbstractContextManager[Any]:
    """For a report's charts, which must fit the page whatever the user's settings."""
    return rc_context({setting: rcParamsDefault[setting] for setting in _OBEYED})


@dataclass(frozen=True)
class Pen:
    """How one series is drawn. Its marker is for single points, and along the line too if `is_marked`."""

    colour: str = BLUE
    dashes: Any = "-"
    marker: str = "o"
    width: float = 1.8
    is_marked: bool = False
    is_hollow: bool = False
    size: float = 5.0

    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": self.dashes, "linewidth": self.width}

    def dots(self) -> dict[str, Any]:
        face = "white" if self.is_hollow else self.colour
        return {"marker": self.marker, "markersize": self.size, "markerfacecolor": face, "markeredgewidth": 0.9}

    def sample(self, has_line: bool, has_dots: bool) -> Line2D:
        """For the key."""
        look: dict[str, Any] = (
            self.line()
            | self.dots()
            | ({} if has_dots else {"marker": "none"})
            | ({} if has_line else {"linestyle": ""})
        )
        return Line2D([], [], **look)


def nth_pen(n: int, total: int = 1) -> Pen:
    """Our three cycles have coprime lengths, so 385 series differ."""
    colours = _colours()
    return Pen(
        colours[n % len(colours)],
        _DASHES[n % len(_DASHES)] if total > min(2, len(colours)) else "-",
        _MARKERS[n % len(_MARKERS)],
        width=1.8 if total <= 4 else 1.3,
        is_marked=total > len(_COLOURS),
        size=5.0 if total <= 4 else 4.0,
    )


def pens_for(keys: Sequence[tuple[Any, Any]]) -> list[Pen]:
    """Where series differ in two ways, the first gets the colours and the second the dashes."""
    colours = _colours()
    firsts, seconds = (list(dict.fromkeys(part)) for part in zip(*keys, strict=True))
    if not (1 < len(firsts) <= len(colours) and 1 < len(seconds) <= len(_DASHES)):
        return [nth_pen(n, len(keys)) for n in range(len(keys))]
    places = [(firsts.index(first), seconds.index(second)) for first, second in keys]
    return [Pen(colours[i], _DASHES[j], _MARKERS[j], width=1.5, size=4.0) for i, j in places]
