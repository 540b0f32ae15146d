"""The answer to "is it linear, is it monotone?" for one curve."""

import datetime
from dataclasses import dataclass, field

import numpy as np

from paribus._errors import check_language
from paribus._results.verdict.axis import UnitAxis
from paribus._results.verdict.forms import Direction, Form
from paribus._results.verdict.measures import largest_fall
from paribus._results.verdict.sentences import DIRECTION_NAMES, FORM_NAMES, gap_sentence, write
from paribus._results.verdict.shape import REVERSAL, Shape, UnitCurve, find_shape, within_error
from paribus._text import Language, Text, number
from paribus._types import Array, Floats, Kind

__all__ = ["DIRECTION_NAMES", "FORM_NAMES", "Verdict", "judge", "rounding_of", "unit_curve", "weights_of"]

_ULPS = 8  # what averaging in float64 can leave behind


@dataclass(frozen=True)
class Verdict:
    """What a curve does over its grid. `str(verdict)` says it in a sentence.

    Attributes:
        direction: "increasing", "decreasing", "flat" or "mixed", overlooking small reversals.
            None for unordered levels.
        form: "flat", "linear", "saturating", "accelerating", "s-shaped", "step", "peak", "valley",
            "irregular" or "levels".
        monotone: True when no step at all goes against `direction`; ties are allowed. A flat curve is
            monotone unless it goes both up and down. False for "mixed" and for unordered levels.
        at: Where the peak, valley, step, S or bend is, in the feature's units; a datetime for dates.
        slope: For a linear form, the change per unit of the feature; per day for dates.
    """

    direction: Direction | None
    form: Form
    monotone: bool
    at: float | datetime.datetime | None
    slope: float | None
    _text: Text = field(repr=False, compare=False)

    def sentence(self, language: Language = "en") -> str:
        """The verdict in words, with its numbers.

        Args:
            language: "en" or "ko".
        """
        check_language(language)
        return self._text.say(language)

    def __str__(self) -> str:
        return self._text.en


def judge(
    feature: str,
    kind: Kind,
    grid: Array,
    values: Floats,
    *,
    spread: float,
    mass: Floats | None = None,
    noise: Floats | None = None,
    rounding: float = 0.0,
    agreement: float | None = None,
    missing: float | None = None,
    is_gap: bool = False,
) -> Verdict | None:
    """The verdict on one curve; None if it has under two distinct points, or a value that is not finite.

    Args:
        spread: The standard deviation of the model's predictions over the rows.
        mass: The share of the data nearest each grid point.
        noise: Shape (R, G): the covariance of the values' computational error is `noise.T @ noise`.
        rounding: The absolute size of the model's floating-point rounding.
        agreement: The share of refits with the same verdict, for the sentence.
        missing: The effect of a missing value, which the sentence tells if it lies well outside the curve.
        is_gap: The values are one model's or group's less another's, so even a flat curve may be a difference.
    """
    if len(grid) < 2 or not np.isfinite(values).all():
        return None
    axis = UnitAxis.of(grid, kind)
    if len(axis.chosen) < 2:
        return None
    y = np.asarray(values, dtype=np.float64)[axis.chosen]
    height = float(np.ptp(y))
    tie = rounding_of(y, rounding)
    facts = {"feature": feature} | ({} if agreement is None else {"agreement": f"{agreement:.0%}"})
    if missing is not None and max(missing - y.max(), y.min() - missing) > max(0.25 * height, 0.1 * spread, tie):
        facts["missing"] = number(missing, missing - float(y[0]))
    if height <= tie:
        gap = gap_sentence(values, noise, tie, facts) if is_gap else None
        text = gap or write("constant", None, facts | {"first": number(float(y[0]))})
        return Verdict(None if kind == "levels" else "flat", "flat", kind != "levels", None, None, text)

    curve = unit_curve(axis, y, weights_of(axis, mass), spread, noise)
    shape = find_shape(curve)
    direction = None if kind == "levels" else shape.direction
    reversal = _reversal(y, direction)
    slope = _slope(curve) * height / axis.span if shape.form == "linear" else None
    facts |= _facts(axis, y, shape.at, slope)
    if direction in ("increasing", "decreasing") and reversal > max(tie, REVERSAL * height):
        facts["reversal"] = number(reversal)
    is_straight = np.ptp(curve.z - _slope(curve) * curve.t) < 0.01
    text = write(_phrase(kind, curve, shape), direction, facts, bool(is_straight))
    if is_gap and shape.form == "flat":
        text = gap_sentence(values, noise, tie, facts)
    at = None if shape.at is None else axis.locate(shape.at)
    return Verdict(direction, shape.form, reversal <= tie, at, slope, text)


def rounding_of(y: Floats, rounding: float) -> float:
    """The largest difference between averages that is a tie, given the model's own rounding."""
    return max(rounding, _ULPS * float(np.spacing(np.abs(y).max())))


def unit_curve(axis: UnitAxis, y: Floats, weights: Floats, spread: float, noise: Floats | None = None) -> UnitCurve:
    """Scale a curve to the unit square. `y` are its values at the axis's distinct points, and must vary."""
    height = float(np.ptp(y))
    return UnitCurve(
        t=axis.positions,
        z=(y - y.min()) / height,
        weights=weights,
        spread=spread / height,
        noise=None if noise is None else noise[:, axis.chosen] / height,
        has_distances=axis.has_distances,
        has_order=axis.kind != "levels",
    )


def weights_of(axis: UnitAxis, mass: Floats | None) -> Floats:
    """Each point's weight: the geometric mean of its share of the axis and its share of the data.

    By the axis alone, the thin tail of a skewed feature would decide; by the data alone, it would not count.
    """
    t = axis.positions
    widths = np.gradient(t) if axis.has_distances else np.ones(len(t))
    shares = np.ones(len(t)) if mass is None else np.bincount(axis.places, mass)
    if not shares.sum() > 0:
        shares = np.ones(len(t))
    weights = np.sqrt(widths * (shares + 0.1 * shares.mean()))
    return np.asarray(weights / weights.sum())


def _reversal(y: Floats, direction: Direction | None) -> float:
    """The largest move against the direction."""
    fall, rise = largest_fall(y)[0], largest_fall(-y)[0]
    against = {"increasing": fall, "decreasing": rise, "flat": min(fall, rise)}
    return against.get(direction or "mixed", np.inf)


def _slope(curve: UnitCurve) -> float:
    centred = curve.t - curve.weights @ curve.t
    return float(curve.weights @ (centred * curve.z) / (curve.weights @ centred**2))


def _facts(axis: UnitAxis, y: Floats, at: float | None, slope: float | None) -> dict[str, str]:
    """The numbers and places that a sentence may quote."""
    t = axis.positions
    heights = {"first": y[0], "last": y[-1], "low": y.min(), "high": y.max()}
    places = {"start": 0.0, "end": 1.0, "lowest": t[y.argmin()], "highest": t[y.argmax()], "at": at or 0.0}
    height = float(np.ptp(y))
    # Beside a range of 1, a value of 3e-17 is a zero.
    facts = {name: number(float(v) if abs(v) > 1e-9 * height else 0.0, height) for name, v in heights.items()}
    facts |= {name: axis.name(float(position)) for name, position in places.items()}
    return facts | {"slope": number(abs(slope or 0.0))}


def _phrase(kind: Kind, curve: UnitCurve, shape: Shape) -> str:
    """Choose the key of the sentence that describes this curve."""
    if shape.form == "flat":
        return "within error" if within_error(curve) else "flat"
    if kind == "levels" or (shape.form, shape.direction) == ("levels", "mixed"):
        return "levels"
    if shape.form == "levels" or len(curve.t) == 2:
        return "end to end"
    if (shape.form, shape.direction) == ("irregular", "mixed"):
        return "up and down"
    if shape.form == "saturating" and shape.at is not None:
        done = (np.interp(shape.at, curve.t, curve.z) - curve.z[0]) / (curve.z[-1] - curve.z[0])
        # "Levels off" needs the rest to be well below the curve's average slope.
        if done <= 0.5 or (1 - done) > 0.6 * (1 - shape.at):
            return "slowing"
    if kind == "date" and shape.form in ("linear", "saturating"):
        return f"{shape.form} in time"
    return shape.form
