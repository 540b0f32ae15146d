"""One feature's finding in plain words, in the target's own units."""

from typing import Any

import numpy as np

from paribus._data.axis import Axis
from paribus._findings.judge import is_sloped
from paribus._report.regions import regions_in_brief, regions_in_words
from paribus._results.finding_sentences import SPAN, crossing_in_words, state, value_in_words, with_interval
from paribus._results.findings_data import FindingData
from paribus._results.provenance import Provenance
from paribus._results.units import Units
from paribus._results.verdict import Verdict
from paribus._results.words import join, position_label
from paribus._text import Text, label, number
from paribus._types import Floats

FEW_ROWS = 10
_MOST_SERIES = 4
_FEW_POINTS = 12
_TALL_STAIR = 0.25  # of the curve's range

_ONE_WAY = Text(
    "As it goes from {start} to {end}, {subject} {moves} from {first} to {last}{factor}.",
    "{start}에서 {end}까지 {goes} {subject}이 {first}에서 {last}까지 {moves}{factor}.",
)
_FACTOR = Text(" ({factor} times as much)", "({factor}배)")
_TURN = Text(
    "{subject} is {extreme} near {at} ({top}), and {other} on either side.",
    "{subject}은 {at} 부근에서 가장 {extreme}({top}), 양쪽으로 갈수록 {other}.",
)
_VARIES = Text(
    "It moves {subject} between {low} (at {lowest}) and {high} (at {highest}).",
    "{subject}은 {low}({lowest}일 때)에서 {high}({highest}일 때) 사이에서 변합니다.",
)
_LEVELS = Text(
    "{subject} is highest for ‘{highest}’ ({high}) and lowest for ‘{lowest}’ ({low}).",
    "{subject}은 ‘{highest}’일 때 가장 높고({high}) ‘{lowest}’일 때 가장 낮습니다({low}).",
)
_RARE = Text("Few rows have ‘{level}’, so its value is uncertain.", "‘{level}’인 행은 몇 개 없어 그 값은 불확실합니다.")
_RARE_MISSING = Text("Few rows lack it, so that is uncertain.", "그런 행은 몇 개 없어 이 값은 불확실합니다.")
_MISSING = Text("Where it is missing, {subject} is {value}.", "값이 비어 있으면 {subject}은 {value}입니다.")
_FORMS = {
    "linear": Text("The change is roughly a straight line.", "변화는 대체로 직선입니다."),
    "saturating": Text(
        "It changes fastest up to {at}, then more slowly.", "{at}까지 빠르게 변하고, 그 뒤로는 완만해집니다."
    ),
    "accelerating": Text(
        "It changes slowly up to {at}, then faster.", "{at}까지는 완만하다가 그 뒤로 빠르게 변합니다."
    ),
    "s-shaped": Text("It changes fastest around {at}.", "{at} 전후에서 가장 빠르게 변합니다."),
    "step": Text(
        "Most of the change comes in one step, near {at}.", "변화의 대부분은 {at} 부근에서 한 번에 일어납니다."
    ),
    "irregular": Text("The pace is uneven.", "변하는 속도는 고르지 않습니다."),
}
_LOG_LINEAR = Text(
    "Equal steps change it by about the same percentage.", "같은 양만큼 변할 때마다 거의 같은 비율로 변합니다."
)
_SHAPES_DIFFER = Text("The models differ on its exact shape.", "정확한 모양은 모델마다 다릅니다.")
_NO_SHAPE = Text("The exact shape is not settled.", "정확한 모양은 이 데이터로 확정할 수 없습니다.")
_UNSETTLED = Text(
    "The data doesn't settle whether it matters, or which way. Don't read the curve as a finding.",
    "영향이 있는지, 어느 방향인지 이 데이터로는 확정할 수 없습니다. 아래 곡선을 결론으로 읽지 마세요.",
)
_NO_EFFECT = Text(
    "No effect was found. Don't read anything into the small movements of the curve.",
    "뚜렷한 영향을 찾지 못했습니다. 곡선의 작은 오르내림에는 의미를 두지 마세요.",
)
_OFF_THE_DATA = Text(
    "The model moves with it mostly where the data has no such rows. Don't read the curve as a finding.",
    "모델의 예측은 주로 실제 데이터에 없는 조합에서만 이 변수에 따라 변합니다. 아래 곡선을 결론으로 읽지 마세요.",
)
_FLAT = Text("On average it hardly moves {subject}.", "평균적으로 {subject}은 거의 변하지 않습니다.")
_NOT_MOVED = Text("No clear effect on {names}.", "뚜렷한 영향이 없는 것: {names}.")
_ALSO_MOVED = Text("It also moves {names}.", "그 밖에 영향을 받는 것: {names}.")
_JUMP = Text(
    "The pace is uneven: {share:.0%} of the change comes in one jump, between {start} and {end}.",
    "변하는 속도는 고르지 않아, 변화의 {share:.0%}가 {start} ~ {end} 구간에서 한 번에 일어납니다.",
)
_CHANGE = Text("{subject} changes by {size}", "{subject}의 변화는 {size}")
_CHANGES = Text("{span}, {changes}.", "{span} {changes}입니다.")


def describe(finding: FindingData, context: Provenance) -> list[Text]:
    """Sentences that follow the feature's name: one text for each class or model, and one for any regions."""
    said = _on_average(finding, context)
    return said if finding.regions is None else [*said, regions_in_words(finding, finding.regions, context.units)]


def _on_average(finding: FindingData, context: Provenance) -> list[Text]:
    series, cause = range(len(finding.conclusions)), finding.conclusion.cause
    if finding.has_intervals:
        return [_named(finding, i, state(finding, i, context), by_output=True) for i in finding.order]
    if cause == "models differ":
        return [join([finding.conclusion.reason]), *(_about_series(finding, i, context.units) for i in series)]
    if finding.status != "effect":
        return [_NO_EFFECT if finding.status == "none" else _OFF_THE_DATA if cause == "ale differs" else _UNSETTLED]
    order = sorted(series, key=lambda i: (i not in finding.rivals, finding.order.index(i)))  # models side by side
    said = [
        join([_about_series(finding, i, context.units), crossing_in_words(finding, i, context.limit)]) for i in order
    ]
    if not _hides_form(finding):
        return said
    return [*said, _SHAPES_DIFFER] if len(finding.rivals) > 1 else [*said[:-1], join([said[-1], _NO_SHAPE])]


def in_brief(finding: FindingData, context: Provenance) -> Text:
    """For the opening. Of several classes or models, each gets one clause or sentence."""
    regions = regions_in_brief(finding)
    if len(finding.conclusions) == 1:
        return join([_on_average(finding, context)[0], regions])
    moving = sorted(finding.moving, key=lambda i: i not in finding.rivals)
    told, untold = moving[:_MOST_SERIES], moving[_MOST_SERIES:]
    if finding.has_intervals:
        said = _changes(finding, told, context.units)
    else:
        said = [_about_series(finding, i, context.units, is_brief=True) for i in told]
    for text, which in ((_ALSO_MOVED, untold), (_NOT_MOVED, [i for i in finding.order if i not in moving])):
        names = ", ".join(f"‘{finding.effect.metadata[i].series}’" for i in which)
        said += [text.format(names=names)] if which else []
    return join([*said, regions])


def extremes(finding: FindingData, series: int, units: Units) -> tuple[int, int]:
    """Where the curve is lowest and highest: at its ends if they read the same. Missing counts only by itself."""
    verdict, values = finding.verdicts[series], finding.effect.values[:, series]
    count = len(finding.effect.axes[0].points) if is_sloped(verdict) else len(values)
    shown = units.numbers(values)
    low, high = (
        next(at for at in (0, count - 1, int(most)) if shown[at] == shown[most])
        for most in (values[:count].argmin(), values[:count].argmax())
    )
    return low, high


def rows_at(finding: FindingData, position: int, series: int) -> int:
    return round(float(finding.effect.mass[position, series]) * finding.n_rows)


def place_of(finding: FindingData, at: Any) -> str:
    axis = finding.effect.axes[0]
    if axis.kind == "integer" and isinstance(at, float):
        return f"{at:.1f}".removesuffix(".0")
    return label(at, float(np.ptp(axis.coordinates)) / 10)


def _named(finding: FindingData, series: int, text: Text, by_output: bool = False) -> Text:
    labels = finding.effect.metadata[series].series
    name = labels.output if by_output and len(finding.conclusions) > 1 else labels.model
    return text if name is None else join([f"[{label(name)}]", text])


def _changes(finding: FindingData, series: list[int], units: Units) -> list[Text]:
    """The sizes, in one sentence for each span that they are taken over."""
    by_span: dict[tuple[Any, Any], list[Text]] = {}
    for i in series:
        subject, size = units.subject(finding.effect.metadata[i]), with_interval(finding.size(i), "+")
        by_span.setdefault(finding.conclusions[i].span, []).append(_CHANGE.format(subject=subject, size=size))
    ends = {span: [value_in_words(finding.draws.axis, value) for value in span] for span in by_span}
    return [
        _CHANGES.format(span=SPAN.format(start=ends[span][0], end=ends[span][1]), changes=join(own, "; "))
        for span, own in by_span.items()
    ]


def _hides_form(finding: FindingData) -> bool:
    verdict = finding.verdicts[finding.lead]
    return finding.conclusion.form is None and verdict is not None and verdict.form != "flat"


def _about_series(finding: FindingData, series: int, units: Units, is_brief: bool = False) -> Text:
    effect, verdict = finding.effect, finding.verdicts[series]
    subject, parts = units.subject(effect.metadata[series]), []
    if verdict is not None and verdict.form != "flat":
        parts += _trend(finding, series, verdict, units)
    # What a handful of rows say is left to the chart and its caution, unless it is all that there is.
    if finding.conclusions[series].missing_matters:
        is_rare = rows_at(finding, -1, series) < FEW_ROWS
        missing = _MISSING.format(subject=subject, value=units.numbers(effect.values[:, series])[-1])
        parts += [missing] if not is_rare else [] if parts else [join([missing, _RARE_MISSING])]
    parts = (parts[:1] if is_brief else parts) or [_FLAT.format(subject=subject)]
    return _named(finding, series, join(Text(part.en[0].upper() + part.en[1:], part.ko) for part in parts))


def _trend(finding: FindingData, series: int, verdict: Verdict, units: Units) -> list[Text]:
    if verdict.direction in ("increasing", "decreasing"):
        return _one_way(finding, series, verdict, units)
    axis, subject = finding.effect.axes[0], units.subject(finding.effect.metadata[series])
    shown, (low, high) = units.numbers(finding.effect.values[:, series]), extremes(finding, series, units)
    lowest, highest = position_label(axis, low), position_label(axis, high)
    facts = {"subject": subject, "low": shown[low], "high": shown[high], "lowest": lowest, "highest": highest}
    if not axis.is_numeric:
        rare = [position_label(axis, i) for i in (high, low) if rows_at(finding, i, series) < FEW_ROWS]
        return [join([_LEVELS.format(**facts), *(_RARE.format(level=level) for level in rare)])]
    if finding.conclusions[series].form is None or verdict.form == "irregular":
        return [_VARIES.format(**facts)]
    top, extreme, other = (
        (high, Text("highest", "높고"), Text("lower", "낮아집니다"))
        if verdict.form == "peak"
        else (low, Text("lowest", "낮고"), Text("higher", "높아집니다"))
    )
    at = place_of(finding, verdict.at)
    return [_TURN.format(subject=subject, at=at, top=shown[top], extreme=extreme, other=other)]


def _one_way(finding: FindingData, series: int, verdict: Verdict, units: Units) -> list[Text]:
    axis, values = finding.effect.axes[0], finding.effect.values[:, series]
    shown, (start, end) = units.numbers(values), sorted(extremes(finding, series, units))
    rises, span = values[end] > values[start], float(np.ptp(axis.coordinates))
    sentence = _ONE_WAY.format(
        subject=units.subject(finding.effect.metadata[series]),
        start=label(axis.points[start], span),
        end=label(axis.points[end], span),
        first=shown[start],
        last=shown[end],
        goes="커지면" if axis.kind in ("number", "integer") else "가면",
        moves=Text("rises", "높아집니다") if rises else Text("falls", "낮아집니다"),
        factor=_FACTOR.format(factor=_factor(values[end] - values[start])) if units.is_logged and rises else "",
    )
    if finding.conclusions[series].form is None or verdict.form not in _FORMS or len(axis.points) < 3:
        return [sentence]
    form = _LOG_LINEAR if units.is_logged and verdict.form == "linear" else _FORMS[verdict.form]
    jump = None if verdict.form == "step" else _jump(axis, units.own(values[: len(axis.points)]))
    return [sentence, jump or form.format(at=place_of(finding, verdict.at))]


def _jump(axis: Axis, values: Floats) -> Text | None:
    """Trees' curves are stairs, and a smooth form's words would hide one tall stair."""
    if not axis.is_numeric or len(values) < _FEW_POINTS:
        return None
    moves = np.abs(np.diff(values)) / np.ptp(values)
    paces, at = moves / np.diff(axis.coordinates).clip(1e-300), int(moves.argmax())
    beside = [paces[i] for i in (at - 2, at + 2) if 0 <= i < len(paces)]
    if moves[at] < _TALL_STAIR or paces[at] < 5 * max(beside):
        return None
    return _JUMP.format(share=min(moves[at], 1), start=position_label(axis, at), end=position_label(axis, at + 1))


def _factor(change_in_log: float) -> str:
    factor = float(np.exp(change_in_log))
    return number(round(factor, 2 if factor < 2 else 1))
