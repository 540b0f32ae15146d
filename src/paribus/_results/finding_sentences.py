"""What the data settles about one feature, in words and with intervals."""

import math
from typing import Any

from paribus._data.axis import Axis
from paribus._results.curve_draws import in_units
from paribus._results.estimate import Estimate
from paribus._results.findings_data import Conclusion, FindingData
from paribus._results.provenance import Provenance
from paribus._results.verdict import FORM_NAMES
from paribus._results.words import name_list
from paribus._text import Text, join, label, number

_LIKELY = 0.1  # the chance from which a form that is not settled is still named

_RANGE = Text("{value} ({lower} to {upper})", "{value}({lower} ~ {upper})")
SPAN = Text("As it goes from {start} to {end}", "값이 {start}에서 {end}까지 바뀔 때")
_SIZE = Text("{span}, {subject} changes by {size}{factor}.", "{span} {subject}의 변화는 {size}{factor}입니다.")
_FACTOR = Text(", a factor of {ratio}", ", 배율로는 {ratio}배")
_FORMS = {
    "linear": Text("Linear. The curve {moves} in a straight line.", "선형. 직선으로 {moves}합니다."),
    "saturating": Text(
        "Saturating. The curve {moves} fast up to about {at}, then more slowly.",
        "포화형. {at} 부근까지 빠르게 {moves}하고, 그 뒤로는 완만해집니다.",
    ),
    "accelerating": Text(
        "Accelerating. The curve {moves} slowly up to about {at}, then faster.",
        "가속형. {at} 부근까지는 완만하다가 그 뒤로 빠르게 {moves}합니다.",
    ),
    "s-shaped": Text(
        "S-shaped. The curve {moves} fastest around {at}.", "S자형. {at} 전후에서 가장 빠르게 {moves}합니다."
    ),
    "step": Text("A step. The curve {moves} at once, at {at}.", "계단형. {at} 부근에서 한 번에 {moves}합니다."),
    "peak": Text("A peak. The curve is highest at {at}.", "봉우리형. {at} 부근에서 가장 높습니다."),
    "valley": Text("A valley. The curve is lowest at {at}.", "골짜기형. {at} 부근에서 가장 낮습니다."),
    "irregular": Text("Irregular. The curve {moves} at an uneven pace.", "불규칙. 고르지 않은 속도로 {moves}합니다."),
}
_LOG_LINEAR = Text(
    "Linear in the log. The curve {moves} by the same percentage with each equal step.",
    "선형(로그 척도). 같은 양만큼 늘 때마다 같은 비율로 {moves}합니다.",
)
_LOGIT_LINEAR = Text(
    "Linear in the log-odds. The odds change by the same percentage with each equal step.",
    "선형(로그 오즈 척도). 같은 양만큼 늘 때마다 오즈가 같은 비율로 변합니다.",
)
_MOVES = {
    "increasing": Text("rises", "증가"),
    "decreasing": Text("falls", "감소"),
    "mixed": Text("goes up and down", "증가와 감소를 반복"),
}
_ONE_WAY = Text(
    "The curve {moves}, but the form is not settled{chances}.", "{moves}하지만 모양은 확정할 수 없습니다{chances}."
)
_TURNS = Text(
    "The curve both rises and falls, but the form is not settled{chances}.",
    "증가하는 구간과 감소하는 구간이 있지만 모양은 확정할 수 없습니다{chances}.",
)
_NO_WAY = Text(
    "It matters, but the direction is not settled{chances}.", "영향은 있지만 방향은 확정할 수 없습니다{chances}."
)
_NO_EFFECT = Text(
    "No effect. {span}, a change in {subject} of more than {bound} either way is ruled out.",
    "영향 없음. {span} {subject}의 변화는 어느 쪽으로든 {bound} 이하입니다.",
)
_UNSETTLED = Text("The data can't tell whether it matters.", "영향이 있는지 이 자료로는 알 수 없습니다.")
_CROSSING = Text("The average prediction passes {limit} at {at}.", "평균 예측값은 {at}에서 기준값({limit})을 지납니다.")
_PASSAGES = {True: Text("{at}, rising", "{at}(상승)"), False: Text("{at}, falling", "{at}(하강)")}
_MOST_PASSAGES = 6
_ONLY_MISSING = Text(
    "What matters is whether it is missing. Of its values, no effect is shown.",
    "영향을 주는 것은 값이 비어 있는지 여부입니다. 값 자체의 영향은 확인되지 않습니다.",
)
_ONLY_TOGETHER = Text(
    "It matters only together with other inputs: on average, no effect is shown.",
    "다른 변수와 함께일 때만 영향이 있으며, 평균적인 영향은 확인되지 않습니다.",
)
_ON_SCALE = {
    "log": Text("That is the form of the log.", "이 모양은 로그 척도 기준입니다."),
    "logit": Text("That is the form of the log-odds.", "이 모양은 로그 오즈 기준입니다."),
}
_LOG_SLOPE = {
    "log": Text(
        "A power law. The curve {moves} as the input to the power of {slope}.",
        "거듭제곱 법칙. 입력 값의 {slope} 제곱에 비례하여 {moves}합니다.",
    ),
    "logit": Text(
        "Straight in the input's log. The odds go as the input to the power of {slope}.",
        "입력 값의 로그에 대해 직선. 오즈가 입력 값의 {slope} 제곱에 비례합니다.",
    ),
    "identity": Text(
        "Straight in the input's log. The curve {moves} by {slope} for each unit of the natural log.",
        "입력 값의 로그에 대해 직선. 자연로그 한 단위마다 {slope}만큼 {moves}합니다.",
    ),
}
_UNPLACED = {
    "peak": Text("A peak, somewhere in the gap.", "봉우리형이며, 위치는 자료가 없는 구간 어딘가입니다."),
    "valley": Text("A valley, somewhere in the gap.", "골짜기형이며, 위치는 자료가 없는 구간 어딘가입니다."),
}
_GAP = Text(
    "No rows lie between {start} and {end}, so the curve there is a guess.",
    "{start} ~ {end} 구간에는 행이 없어, 그곳의 곡선은 추측일 뿐입니다.",
)
_NO_CROSSING = Text(
    "The average prediction doesn't pass {limit} within the data.",
    "자료 범위 안에서는 평균 예측값이 기준값({limit})을 지나지 않습니다.",
)
_PARTNERS = Text(
    "Its effect depends on {names}; these figures are averages over the rows.",
    "이 변수의 영향은 다른 변수({names})에 따라 달라지며, 여기 적은 값은 전체 행의 평균입니다.",
)
_MISSING = Text(
    "Rows where it is missing differ by {size} from those at {start}.",
    "값이 비어 있는 행은 값이 {start}인 행과 {size}만큼 다릅니다.",
)
_DIFFERS = {
    True: Text("The effect differs among the groups of {by}.", "영향이 {by} 집단에 따라 다릅니다."),
    False: Text("No difference among the groups of {by} was found.", "{by} 집단 사이의 차이는 찾지 못했습니다."),
}
_BEYOND = Text("beyond the data", "자료 범위 밖")


def state(finding: FindingData, series: int, context: Provenance) -> Text:
    """Sentences that follow the feature's name."""
    found = finding.conclusions[series]
    size, subject = finding.size(series), context.units.subject(finding.effect.metadata[series])
    start, end = (value_in_words(finding.draws.axis, value) for value in found.span)
    facts = {"span": SPAN.format(start=start, end=end), "subject": subject}
    if found.status == "none":
        said: list[Text | None] = [_NO_EFFECT.format(**facts, bound=number(max(-size.lower, size.upper)))]
    else:
        factor: Text | str = ""
        if finding.draws.link == "log":
            factor = _FACTOR.format(ratio=with_interval(finding.draws.ratio(*found.span, series)))
        opening = _opening(finding, found, size) if found.status == "effect" else _UNSETTLED
        said = [opening, _SIZE.format(**facts, size=with_interval(size, "+"), factor=factor)]
    if found.missing_matters and found.span[1] is not None:
        gap = finding.draws.change(found.span[0], None, series)
        said.append(_MISSING.format(size=with_interval(gap, "+"), start=start))
    if found.partners:
        said.append(_PARTNERS.format(names=name_list(found.partners)))
    if found.differs is not None and context.fitting and (found.differs or found.status == "effect"):
        said.append(_DIFFERS[found.differs].format(by=context.fitting.by))
    axis = finding.draws.axis
    for stretch in finding.gaps if found.status == "effect" else ():
        low, high = (value_in_words(axis, in_units(axis, Estimate(end)).value) for end in stretch)
        said.append(_GAP.format(start=low, end=high))
    return join([*said, crossing_in_words(finding, series, context.limit)])


def crossing_in_words(finding: FindingData, series: int, limit: float | None) -> Text | None:
    axis = finding.draws.axis
    if limit is None or not axis.is_numeric or finding.conclusions[series].status != "effect":
        return None
    if not (crossings := finding.draws.crossings(limit, series)):
        return _NO_CROSSING.format(limit=number(limit, limit / 1e4))
    places = [_PASSAGES[at.rising].format(at=place_in_words(axis, at)) for at in crossings[:_MOST_PASSAGES]]
    listed = join([*places, "…" if len(crossings) > _MOST_PASSAGES else None], Text("; at ", ", "))
    return _CROSSING.format(limit=number(limit, limit / 1e4), at=listed)


def with_interval(estimate: Estimate, plus: str = "") -> Text:
    """Such as "1.5 (0.25 to 2.75)". `plus` goes before a number above zero."""
    width = None if estimate.lower is None else estimate.upper - estimate.lower
    parts = [estimate.value, estimate.lower, estimate.upper]
    if width and 1e-4 < width < 1e12:  # digits finer than a thousandth of the interval say nothing
        parts = [round(float(one), max(2 - math.floor(math.log10(width)), 0)) for one in parts]
    value, lower, upper = (None if one is None else plus * (one > 0) + number(one, width) for one in parts)
    return join([value]) if width is None else _RANGE.format(value=value, lower=lower, upper=upper)


def place_in_words(axis: Axis, place: Estimate) -> Text:
    """A value of the feature, with its interval if it has one."""
    ends = [None if end is None or end in (-math.inf, math.inf) else end for end in (place.lower, place.upper)]
    width = ends[1] - ends[0] if all(isinstance(end, float) for end in ends) else None  # type: ignore[operator]
    if place.lower is None and place.upper is None:
        return join([value_in_words(axis, place.value)])
    value, lower, upper = (_BEYOND if one is None else label(one, width) for one in (place.value, *ends))
    return _RANGE.format(value=value, lower=lower, upper=upper)


def value_in_words(axis: Axis, value: Any) -> Text | str:
    if value is None:
        return Text("missing", "결측")
    if not axis.is_numeric:
        return f"‘{label(value)}’"
    is_whole = axis.kind == "integer" and value == int(value)  # a quartile of years is a year
    return label(int(value) if is_whole else value, float(axis.coordinates[-1] - axis.coordinates[0]) / 4)


def _opening(finding: FindingData, found: Conclusion, size: Estimate) -> Text | None:
    """What kind of effect it is. None where the size says it all."""
    axis, link = finding.draws.axis, finding.draws.link
    if found.p_value is not None and (found.span[1] is None or size.lower <= 0 <= size.upper):
        return _ONLY_TOGETHER if found.partners else _ONLY_MISSING
    if not axis.is_numeric or len(axis.points) < 3:
        return None
    moves = _MOVES.get(found.direction or "")
    if found.log_slope is not None and found.form != "linear":
        return _LOG_SLOPE[link].format(moves=moves or Text("changes", "변화"), slope=with_interval(found.log_slope))
    if found.form is None:
        likely = [(form, chance) for form, chance in found.chances if chance >= _LIKELY and form != "flat"]
        listed = join((join([FORM_NAMES[form], f"{chance:.0%}"]) for form, chance in likely), ", ")
        chances = Text(" ({forms})", "({forms})").format(forms=listed) if len(likely) > 1 else ""
        text = _NO_WAY if found.direction is None else _TURNS if found.direction == "mixed" else _ONE_WAY
        return text.format(moves=moves, chances=chances)
    text, scale = _FORMS[found.form], _ON_SCALE.get(link)
    if found.form == "linear" and scale:
        text, scale = _LOGIT_LINEAR if link == "logit" else _LOG_LINEAR, None
    elif found.at is None and found.form in _UNPLACED:
        text = _UNPLACED[found.form]
    at = found.at and place_in_words(axis, found.at)
    return join([text.format(moves=moves or Text("changes", "변화"), at=at), scale])
