"""Verdicts in words. No Korean particle follows a name or a number unless it fits any last syllable."""

import numpy as np

from paribus._results.verdict.forms import Direction, Form
from paribus._text import Text, join, number
from paribus._types import Floats

DIRECTION_NAMES: dict[Direction, Text] = {
    "increasing": Text("increasing", "증가"),
    "decreasing": Text("decreasing", "감소"),
    "flat": Text("flat", "변화 없음"),
    "mixed": Text("mixed", "증감 혼재"),
}
FORM_NAMES: dict[Form, Text] = {
    "flat": Text("flat", "평탄"),
    "linear": Text("linear", "선형"),
    "saturating": Text("saturating", "포화형"),
    "accelerating": Text("accelerating", "가속형"),
    "s-shaped": Text("S-shaped", "S자형"),
    "step": Text("step", "계단형"),
    "peak": Text("peak", "봉우리형"),
    "valley": Text("valley", "골짜기형"),
    "irregular": Text("irregular", "불규칙"),
    "levels": Text("levels", "범주별"),
}

_PHRASES = {
    "constant": Text("no effect: stays at {first}", "영향 없음: {first}에서 변하지 않음"),
    "flat": Text(
        "little or no effect: stays between {low} and {high}",
        "영향이 거의 없음: {low}에서 {high} 사이에 머묾",
    ),
    "within error": Text(
        "no effect beyond the sampling error: stays between {low} and {high}",
        "표본 오차를 넘는 영향 없음: {low}에서 {high} 사이에 머묾",
    ),
    "linear": Text(
        "{moves} from {first} to {last} in {straight} line, by {slope} per unit of {feature}",
        "{first}에서 {last}까지 {straight}으로 {moves}. {feature} 1단위당 {slope}씩 {moves}",
    ),
    "linear in time": Text(
        "{moves} from {first} to {last} in {straight} line, by {slope} a day",
        "{first}에서 {last}까지 {straight}으로 {moves}. 하루에 {slope}씩 {moves}",
    ),
    "saturating": Text(
        "{moves} from {first} to {last}; most of it below {feature} = {at}, then levels off",
        "{first}에서 {last}까지 {moves}. 대부분 {feature} = {at} 이하에서 변하고, 그 뒤로는 완만해짐",
    ),
    "saturating in time": Text(
        "{moves} from {first} to {last}; most of it before {at}, then levels off",
        "{first}에서 {last}까지 {moves}. 대부분 {at} 이전에 변하고, 그 뒤로는 완만해짐",
    ),
    "slowing": Text(
        "{moves} from {first} to {last}; fast until {feature} = {at}, then more slowly",
        "{first}에서 {last}까지 {moves}. {feature} = {at}까지 빠르게 변하고, 그 뒤로는 느려짐",
    ),
    "accelerating": Text(
        "{moves} from {first} to {last}; slowly until {feature} = {at}, then faster",
        "{first}에서 {last}까지 {moves}. {feature} = {at}까지는 완만하다가 그 뒤로 가팔라짐",
    ),
    "s-shaped": Text(
        "{moves} from {first} to {last} in an S shape, halfway at {feature} = {at}",
        "{first}에서 {last}까지 S자 모양으로 {moves}. {feature} = {at}에서 변화의 절반에 이름",
    ),
    "step": Text(
        "{moves} from {first} to {last} in one step, near {feature} = {at}",
        "{feature} = {at} 부근에서 한 번에 {first}에서 {last}까지 {moves}",
    ),
    "peak": Text(
        "rises from {first} to a peak of {high} near {feature} = {at}, then falls to {last}",
        "{first}에서 증가하여 {feature} = {at} 부근에서 최고({high})에 이른 뒤 {last}까지 감소",
    ),
    "valley": Text(
        "falls from {first} to a low of {low} near {feature} = {at}, then rises to {last}",
        "{first}에서 감소하여 {feature} = {at} 부근에서 최저({low})에 이른 뒤 {last}까지 증가",
    ),
    "irregular": Text("{moves} from {first} to {last} at an uneven pace", "{first}에서 {last}까지 고르지 않게 {moves}"),
    "up and down": Text(
        "goes up and down between {low} (at {feature} = {lowest}) and {high} (at {highest})",
        "오르내림이 있음. {feature} = {lowest}에서 최저({low}), {highest}에서 최고({high})",
    ),
    "end to end": Text(
        "{moves} from {first} ({feature} = {start}) to {last} ({feature} = {end})",
        "{first}({feature} = {start})에서 {last}({feature} = {end})까지 {moves}",
    ),
    "levels": Text(
        "highest at {feature} = {highest} ({high}), lowest at {lowest} ({low})",
        "{feature} = {highest}에서 가장 높고({high}), {lowest}에서 가장 낮음({low})",
    ),
    "no gap": Text("no difference", "차이 없음"),
    "small gap": Text(
        "little or no difference: stays between {low} and {high}",
        "차이가 거의 없음: {low}에서 {high} 사이에 머묾",
    ),
    "gap within error": Text("no difference beyond the sampling error", "표본 오차를 넘는 차이 없음"),
    "higher": Text("higher by {gap} everywhere", "어디서나 {gap}만큼 높음"),
    "lower": Text("lower by {gap} everywhere", "어디서나 {gap}만큼 낮음"),
}
_CLAUSES = {
    "reversal": Text("; reverses by up to {reversal} on the way", ". 도중에 최대 {reversal}만큼 반대로 움직임"),
    "missing": Text("; {missing} when the value is missing", ". 값이 없을 때는 {missing}"),
    "agreement": Text(" ({agreement} of refits agree)", " (재학습한 모델의 {agreement}에서 같은 판정)"),
}


def write(phrase: str, direction: Direction | None, facts: dict[str, str], is_straight: bool = True) -> Text:
    """One of the phrases, filled in. A `reversal`, `missing` or `agreement` among the facts adds a clause."""
    parts = [_PHRASES[phrase], *(clause for fact, clause in _CLAUSES.items() if fact in facts)]
    moves = Text("falls", "감소") if direction == "decreasing" else Text("rises", "증가")
    straight = Text("a straight", "직선") if is_straight else Text("a roughly straight", "대체로 직선")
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
