"""The form of a curve that rises: a line, a bend, an S or a step.

Everything here is in the unit square: `t` runs from 0 to 1 along the feature, and `z` from 0 to 1 up the curve.
"""

from typing import Literal, TypeAlias

import numpy as np

from paribus._types import Floats

Direction: TypeAlias = Literal["increasing", "decreasing", "flat", "mixed"]
Form: TypeAlias = Literal[
    "flat",
    "linear",
    "saturating",
    "accelerating",
    "s-shaped",
    "step",
    "peak",
    "valley",
    "irregular",
    "levels",
]


def rising_form(t: Floats, z: Floats, weights: Floats, rough: float) -> tuple[Form, float | None]:
    """The form, and where along `t` it happens."""
    cell = int(np.diff(z).argmax())
    if len(t) > 2 and z[cell + 1] - z[cell] > 0.8:
        return "step", float(t[cell] + t[cell + 1]) / 2
    gap = z - (z[0] + (z[-1] - z[0]) * t)
    above, below = gap.max(), -gap.min()
    if max(above, below) < 0.08:
        return "linear", None
    if min(above, below) > 0.06:
        return "s-shaped", float(np.interp(0.5, np.maximum.accumulate(z), t))
    return "saturating" if above > below else "accelerating", float(t[np.abs(gap).argmax()])
