"""One feature's finding in plain words, in the target's own units."""

import numpy as np

from paribus._results.finding_sentences import crossing_in_words, state
from paribus._results.findings_data import FindingData
from paribus._results.provenance import Provenance
from paribus._results.units import Units
from paribus._results.verdict import Verdict
from paribus._results.words import join, name_list, position_label
from paribus._text import Text, label, number

_MOST_SERIES = 3
_FEW_ROWS = 10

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
_NO_SHAPE = Text("The exact shape is not settled.", "정확한 모양은 이 데이터로 확정할 수 없습니다.")
_UNSETTLED = Text(
    "The data doesn't settle whether it matters, or which way. Don't read the curve as a finding.",
    "영향이 있는지, 어느 방향인지 이 데이터로는 확정할 수 없습니다. 아래 곡선을 결론으로 읽지 마세요.",
)
_NO_EFFECT = Text(
    "No effect was found. Don't read anything into the small movements of the curve.",
    "뚜렷한 영향을 찾지 못했습니다. 곡선의 작은 오르내림에는 의미를 두지 마세요.",
)
_CORRELATED = Text(
    "It goes together with {partners}. Changing it alone makes {share} of the rows unlike any in the data, "
    "and there the model is guessing.",
    "함께 변하는 변수({partners})가 있습니다. 이 변수만 바꾸면 행의 {share}가 데이터에 없는 조합이 되고, "
    "그런 곳의 예측은 모델의 추측일 뿐입니다.",
)
_SPARSE = Text(
    "Much of the curve lies where the data has no such rows.", "곡선의 상당 부분은 실제 데이터가 없는 구간입니다."
)
_ALE_AGREES = Text(
    "ALE, a curve that stays close to the data, finds an effect too.",
    "실제 데이터 근처만 보는 곡선(ALE)에서도 영향이 확인됩니다.",
)
_LEFT_OUT = Text("{count} rarer levels are left out.", "드문 범주 {count}개는 표시하지 않았습니다.")


def describe(finding: FindingData, context: Provenance, most_series: int = _MOST_SERIES) -> Text:
    """Sentences that follow the feature's name."""
    if finding.has_intervals:
        return join(state(finding, series, context) for series in (finding.moving or [finding.lead])[:most_series])
    if finding.status != "effect":
        return _UNSETTLED if finding.status == "unsettled" else _NO_EFFECT
    order = sorted(finding.moving, key=lambda i: i not in finding.rivals)  # models side by side
    said = [_about_series(finding, series, context.units) for series in order[:most_series]]
    crossing = crossing_in_words(finding, finding.lead, context.limit)
    return join([*said, _NO_SHAPE if _hides_form(finding) else None, crossing])


def cautions(finding: FindingData) -> list[Text]:
    """What to know before trusting the curve."""
    effect, said = finding.effect, [finding.conclusion.reason]
    if effect.doubt is not None and finding.status != "none":
        correlated = _CORRELATED.format(partners=name_list(effect.partners, 2), share=f"{effect.doubt:.0%}")
        said.append(correlated if effect.partners else _SPARSE)
    if finding.ale_agrees and finding.status == "effect":
        said.append(_ALE_AGREES)
    if count := effect.axes[0].levels_left_out:
        said.append(_LEFT_OUT.format(count=f"{count:,}"))
    return [text for text in said if text is not None]


def _hides_form(finding: FindingData) -> bool:
    verdict = finding.verdicts[finding.lead]
    return finding.conclusion.form is None and verdict is not None and verdict.form != "flat"


def _about_series(finding: FindingData, series: int, units: Units) -> Text:
    effect, verdict = finding.effect, finding.verdicts[series]
    track, parts = effect.tracks[series], []
    if verdict is not None and verdict.form != "flat":
        parts += _course(finding, series, verdict, units)
    if finding.conclusions[series].missing_matters:
        parts.append(_MISSING.format(subject=units.subject(track), value=units.numbers(effect.values[:, series])[-1]))
    text = join(Text(part.en[0].upper() + part.en[1:], part.ko) for part in parts)
    return text if track.series.model is None else join([f"[{track.series.model}]", text])


def _course(finding: FindingData, series: int, verdict: Verdict, units: Units) -> list[Text]:
    axis, subject = finding.effect.axes[0], units.subject(finding.effect.tracks[series])
    values = finding.effect.values[: len(axis.points), series]
    shown, low, high = units.numbers(values), int(values.argmin()), int(values.argmax())
    if verdict.direction in ("increasing", "decreasing"):
        return _one_way(finding, series, verdict, units)
    lowest, highest = position_label(axis, low), position_label(axis, high)
    facts = {"subject": subject, "low": shown[low], "high": shown[high], "lowest": lowest, "highest": highest}
    if not axis.is_numeric:
        rows = finding.effect.mass[:, series] * finding.n_rows
        rare = [_RARE.format(level=position_label(axis, i)) for i in (high, low) if rows[i] < _FEW_ROWS]
        return [_LEVELS.format(**facts), *rare]
    if finding.conclusions[series].form is None or verdict.form == "irregular":
        return [_VARIES.format(**facts)]
    top, extreme, other = (
        (high, Text("highest", "높고"), Text("lower", "낮아집니다"))
        if verdict.form == "peak"
        else (low, Text("lowest", "낮고"), Text("higher", "높아집니다"))
    )
    return [_TURN.format(subject=subject, at=_place(finding, verdict), top=shown[top], extreme=extreme, other=other)]


def _one_way(finding: FindingData, series: int, verdict: Verdict, units: Units) -> list[Text]:
    axis = finding.effect.axes[0]
    values = finding.effect.values[: len(axis.points), series]
    shown, rises = units.numbers(values), verdict.direction == "increasing"
    span = float(np.ptp(axis.coordinates))
    sentence = _ONE_WAY.format(
        subject=units.subject(finding.effect.tracks[series]),
        start=label(axis.points[0], span),
        end=label(axis.points[-1], span),
        first=shown[0],
        last=shown[-1],
        goes="커지면" if axis.kind in ("number", "integer") else "가면",
        moves=Text("rises", "높아집니다") if rises else Text("falls", "낮아집니다"),
        factor=_FACTOR.format(factor=_factor(values[-1] - values[0])) if units.is_log and rises else "",
    )
    if finding.conclusions[series].form is None or verdict.form not in _FORMS or len(values) < 3:
        return [sentence]
    form = _LOG_LINEAR if units.is_log and verdict.form == "linear" else _FORMS[verdict.form]
    return [sentence, form.format(at=_place(finding, verdict))]


def _factor(change_in_log: float) -> str:
    factor = float(np.exp(change_in_log))
    return number(round(factor, 2 if factor < 2 else 1))


def _place(finding: FindingData, verdict: Verdict) -> str:
    axis = finding.effect.axes[0]
    if axis.kind == "integer" and isinstance(verdict.at, float):
        return f"{verdict.at:.1f}".removesuffix(".0")
    return label(verdict.at, float(np.ptp(axis.coordinates)) / 10)
