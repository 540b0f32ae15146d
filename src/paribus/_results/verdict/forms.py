"""The form of a curve that rises: a line, a bend, an S or a step.

Everything is in the unit square: `t` runs from 0 to 1 along the feature, and `z` from 0 to 1 up the curve.
A line is fitted, then a line plus the best of many bends, then a line plus the best of many S's. The simpler
form stands unless the other gains enough, which a tree model's staircase alone never makes it do.
"""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from paribus._results.verdict.measures import FEWEST_FOR_SCATTER, deviation, evenly_chosen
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

FIT_POINTS = 64
JUMP = 0.75  # the share of the rise that makes a step
END_JUMP = 0.92  # the same in the grid's first or last cell
# A form beats a simpler one if √(simpler miss² − miss²) > GAIN + GAIN_PER_MISS × miss, where a miss is a root mean
# square error.
GAIN = 0.02
GAIN_PER_MISS = 0.5
ROUGH_BEND_GAIN = 0.024
ROUGH_S_GAIN = 0.045  # trees flatten both ends of a line, which makes a faint S
NO_FIT = 0.1


class FormFit(NamedTuple):
    miss: float  # root mean square
    sign: float  # of the shape that was added to the line

    def beats(self, miss: float, gain: float = GAIN) -> bool:
        return miss**2 - self.miss**2 > (gain + GAIN_PER_MISS * self.miss) ** 2


def rising_form(t: Floats, z: Floats, weights: Floats, is_rough: bool) -> tuple[Form, float | None]:
    """The form, and where along `t` it happens."""
    if len(t) == 2:
        return "linear", None
    form = _form(*_thinned(t, z, weights), is_rough)
    if form in ("step", "s-shaped"):
        return form, _halfway(t, z)
    if form in ("saturating", "accelerating"):
        above_chord = z - (z[0] + (z[-1] - z[0]) * t)
        return form, float(t[above_chord.argmax() if form == "saturating" else above_chord.argmin()])
    return form, None


def _form(t: Floats, z: Floats, weights: Floats, is_rough: bool) -> Form:
    if _is_two_steps(t, z):
        return "irregular"
    if _is_step(t, z, is_rough):
        return "step"
    residual = _off_line(z, t, weights)
    line_miss = deviation(residual, weights)
    bend = _best_fit(_bends(t), residual, t, weights)
    s_curve = _best_fit(_s_curves(t, z), residual, t, weights)
    if s_curve.beats(bend.miss) and s_curve.beats(line_miss, ROUGH_S_GAIN if is_rough else GAIN):
        # A negative S is steep, level, then steep again.
        return "s-shaped" if s_curve.sign > 0 and s_curve.miss < NO_FIT else "irregular"
    if bend.beats(line_miss, ROUGH_BEND_GAIN if is_rough else GAIN) and bend.miss < NO_FIT:
        return "saturating" if bend.sign > 0 else "accelerating"
    return "linear" if line_miss < NO_FIT else "irregular"


def _thinned(t: Floats, z: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """At most `FIT_POINTS` points, covering both the axis and the grid, with their neighbours' weight."""
    if len(t) <= FIT_POINTS:
        return t, z, weights
    progress = (t + np.linspace(0, 1, len(t))) / 2
    chosen = np.unique(np.searchsorted(progress, np.linspace(0, 1, FIT_POINTS)))
    starts = np.append(0, (chosen[:-1] + chosen[1:]) // 2 + 1)
    return t[chosen], z[chosen], np.add.reduceat(weights, starts)


def _is_step(t: Floats, z: Floats, is_rough: bool) -> bool:
    rises, widths = np.diff(z), np.diff(t)
    cell = int(rises.argmax())
    if cell in (0, len(rises) - 1):
        # Nothing is seen on one side, so only a clean jump in a narrow cell is told from a sharp bend.
        return bool(rises[cell] >= END_JUMP and widths[cell] <= max(0.1, 1.01 / len(rises)))
    start, end = cell, cell + 1
    wider = (start - 1, end) if rises[cell - 1] > rises[cell + 1] else (start, end + 1)
    # Fitted trees often spread a jump over two cells, and jitter adds to the range but not to the jump.
    if t[wider[1]] - t[wider[0]] < 0.08 and wider[0] > 0:
        start, end = wider
    whole = z[end:].mean() - z[: start + 1].mean() if is_rough else 1.0
    return bool(z[end] - z[start] >= max(JUMP * whole, 0.5))


def _is_two_steps(t: Floats, z: Floats) -> bool:
    """Whether two jumps with a shelf between them make most of the rise."""
    if len(t) < FEWEST_FOR_SCATTER:
        return False
    jumps = z[2:] - z[:-2]
    found = []
    for _ in range(3):
        i = int(jumps.argmax())
        found.append((float(jumps[i]), i))
        jumps[max(i - 2, 0) : i + 3] = 0
    (largest, first), (second_largest, second), (third_largest, _) = found
    start, end = min(first, second) + 2, max(first, second)
    is_shelf = t[end] - t[start] > max(0.1, 2 * (z[end] - z[start]))
    return bool(is_shelf and largest + second_largest > 0.6 and second_largest > max(0.2, 2 * third_largest))


def _halfway(t: Floats, z: Floats) -> float:
    """Where the curve passes half of its rise."""
    envelope = (np.maximum.accumulate(z) + np.minimum.accumulate(z[::-1])[::-1]) / 2
    middle = (envelope[0] + envelope[-1]) / 2
    after = max(int(np.searchsorted(envelope, middle)), 1)
    return float(np.interp(middle, envelope[after - 1 : after + 1], t[after - 1 : after + 1]))


def _bends(t: Floats) -> Floats:
    """Concave shapes, one a row. Taken away from a line, they are the convex ones."""
    rates = np.geomspace(1.5, 96, 13)[:, None]
    shifts = np.geomspace(1e-4, 1, 9)[:, None]
    knots = np.append(t[evenly_chosen(len(t), 20)], np.linspace(0, 1, 41))
    shapes = [np.minimum(t, knots[:, None])]
    for distance in (t, 1 - t):
        shapes += [-np.exp(-rates * distance), np.tanh(rates * distance), np.log(distance + shifts)]
        shapes += [-shifts / (distance + shifts)]
    return np.vstack(shapes)


def _s_curves(t: Floats, z: Floats) -> Floats:
    """Logistic curves of many widths, centred along the rise, and some cubics; one a row."""
    centres = np.interp(np.linspace(0.25, 0.75, 11), np.maximum.accumulate(z), t)
    rates = np.geomspace(2, 128, 13)
    logistics = np.tanh(rates[:, None, None] * (t - centres[:, None])).reshape(-1, len(t))
    return np.vstack([logistics, (np.linspace(0.35, 0.65, 7)[:, None] - t) ** 3])


def _off_line(curves: Floats, t: Floats, weights: Floats) -> Floats:
    """Each curve's residuals from its weighted least-squares line."""
    along = (t - weights @ t) / deviation(t, weights)
    return curves - (curves @ weights)[..., None] - (curves @ (weights * along))[..., None] * along


def _best_fit(shapes: Floats, residual: Floats, t: Floats, weights: Floats) -> FormFit:
    shapes = _off_line(shapes, t, weights)
    # The floor keeps a shape that is a line on this grid from fitting with its rounding errors.
    gains = shapes @ (weights * residual) / np.sqrt(shapes**2 @ weights + 1e-12)
    best = float(gains[np.abs(gains).argmax()])
    return FormFit(max(float(weights @ residual**2) - best**2, 0.0) ** 0.5, 1.0 if best > 0 else -1.0)
