"""Sizes, and colours that colour-blind readers can tell apart (Okabe and Ito's)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.lines import Line2D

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
    """The three cycles have coprime lengths, so 385 series differ."""
    return Pen(
        _COLOURS[n % len(_COLOURS)],
        _DASHES[n % len(_DASHES)] if total > 2 else "-",
        _MARKERS[n % len(_MARKERS)],
        width=1.8 if total <= 4 else 1.3,
        is_marked=total > len(_COLOURS),
        size=5.0 if total <= 4 else 4.0,
    )


def pens_for(keys: Sequence[tuple[Any, Any]]) -> list[Pen]:
    """Where series differ in two ways, the first gets the colours and the second the dashes."""
    firsts, seconds = (list(dict.fromkeys(part)) for part in zip(*keys, strict=True))
    if not (1 < len(firsts) <= len(_COLOURS) and 1 < len(seconds) <= len(_DASHES)):
        return [nth_pen(n, len(keys)) for n in range(len(keys))]
    places = [(firsts.index(first), seconds.index(second)) for first, second in keys]
    return [Pen(_COLOURS[i], _DASHES[j], _MARKERS[j], width=1.5, size=4.0) for i, j in places]
