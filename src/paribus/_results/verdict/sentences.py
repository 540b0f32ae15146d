"""Verdicts in words."""

import numpy as np

from paribus._results.verdict.forms import Direction, Form
from paribus._text import Text, join, number
from paribus._types import Floats

DIRECTION_NAMES: dict[Direction, Text] = {
    "increasing": Text("increasing"),
    "decreasing": Text("decreasing"),
    "flat": Text("flat"),
    "mixed": Text("mixed"),
}
FORM_NAMES: dict[Form, Text] = {
    "flat": Text("flat", "form"),
    "linear": Text("linear"),
    "saturating": Text("saturating"),
    "accelerating": Text("accelerating"),
    "s-shaped": Text("S-shaped"),
    "step": Text("step"),
    "peak": Text("peak"),
    "valley": Text("valley"),
    "irregular": Text("irregular"),
    "levels": Text("levels"),
}

_PHRASES = {
    "constant": Text("no effect: stays at {first}"),
    "flat": Text("little or no effect: stays between {low} and {high}"),
    "within error": Text("no effect beyond the sampling error: stays between {low} and {high}"),
    "linear": Text("{moves} from {first} to {last} in {straight} line, by {slope} per unit of {feature}"),
    "linear in time": Text("{moves} from {first} to {last} in {straight} line, by {slope} a day"),
    "saturating": Text("{moves} from {first} to {last}; most of it below {feature} = {at}, then levels off"),
    "saturating in time": Text("{moves} from {first} to {last}; most of it before {at}, then levels off"),
    "slowing": Text("{moves} from {first} to {last}; fast until {feature} = {at}, then more slowly"),
    "accelerating": Text("{moves} from {first} to {last}; slowly until {feature} = {at}, then faster"),
    "s-shaped": Text("{moves} from {first} to {last} in an S shape, halfway at {feature} = {at}"),
    "step": Text("{moves} from {first} to {last} in one step, near {feature} = {at}"),
    "peak": Text("rises from {first} to a peak of {high} near {feature} = {at}, then falls to {last}"),
    "valley": Text("falls from {first} to a low of {low} near {feature} = {at}, then rises to {last}"),
    "irregular": Text("{moves} from {first} to {last} at an uneven pace"),
    "up and down": Text("goes up and down between {low} (at {feature} = {lowest}) and {high} (at {highest})"),
    "end to end": Text("{moves} from {first} ({feature} = {start}) to {last} ({feature} = {end})"),
    "levels": Text("highest at {feature} = {highest} ({high}), lowest at {lowest} ({low})"),
    "no gap": Text("no difference"),
    "small gap": Text("little or no difference: stays between {low} and {high}"),
    "gap within error": Text("no difference beyond the sampling error"),
    "higher": Text("higher by {gap} everywhere"),
    "lower": Text("lower by {gap} everywhere"),
}
_CLAUSES = {
    "reversal": Text("; reverses by up to {reversal} on the way"),
    "missing": Text("; {missing} when the value is missing"),
    "agreement": Text(" ({agreement} of refits agree)"),
}


def write(phrase: str, direction: Direction | None, facts: dict[str, str], is_straight: bool = True) -> Text:
    """One of the phrases, filled in. A `reversal`, `missing` or `agreement` among the facts adds a clause."""
    parts = [_PHRASES[phrase], *(clause for fact, clause in _CLAUSES.items() if fact in facts)]
    moves = Text("falls") if direction == "decreasing" else Text("rises")
    straight = Text("a straight") if is_straight else Text("a roughly straight")
    return join(parts, "").format(moves=moves, straight=straight, **facts)


def gap_sentence(gaps: Floats, noise: Floats | None, tie: float, facts: dict[str, str]) -> Text:
    """Word a flat gap. `tie` is the largest gap that rounding could make, and `facts` may add clauses."""
    sizes, height = np.abs(gaps), float(np.ptp(gaps))
    resolution = height if height > tie else None
    if sizes.max() <= tie:
        return write("no gap", None, facts)
    ends = {"low": number(float(gaps.min()), resolution), "high": number(float(gaps.max()), resolution)}
    if noise is not None and (sizes <= 2 * np.sqrt((noise**2).sum(axis=0))).all():
        return write("gap within error", None, facts)
    if gaps.min() <= tie and gaps.max() >= -tie:
        return write("small gap", None, facts | ends)
    least, most = number(float(sizes.min())), number(float(sizes.max()))
    gap = least if least == most or resolution is None else f"{least}–{most}"
    return write("higher" if gaps[0] > 0 else "lower", None, facts | {"gap": gap})
