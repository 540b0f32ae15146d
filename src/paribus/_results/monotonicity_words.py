"""What a check of monotonicity found, in sentences."""

from typing import TYPE_CHECKING, Any

from paribus._data.made_up import is_blank
from paribus._results.effect_data import feature_title
from paribus._results.scope import in_full
from paribus._results.verdict import DIRECTION_NAMES
from paribus._results.words import quantity_in_words
from paribus._text import Text, join, number

if TYPE_CHECKING:
    from paribus._results.monotonicity import ClaimData, Counterexample, MonotonicityData

OUTCOMES = {
    "proved": Text("PROVED", "증명됨"),
    "refuted": Text("REFUTED", "반례 있음"),
    "undecided": Text("UNDECIDED", "판정 불가"),
}

_OF_ROWS = Text(
    "Monotonicity of {quantity} {outcome} (tolerance {tolerance:g}).",
    "{quantity}의 단조성: {outcome}(허용 오차 {tolerance:g}).",
)
_OF_INPUTS = Text(
    "Monotonicity of {quantity} for {scope}: {outcome} (tolerance {tolerance:g}).",
    "{scope}에 대한 {quantity}의 단조성: {outcome}(허용 오차 {tolerance:g}).",
)
_PROVED_FOR_ROWS = Text(
    "holds. Proved for these {rows:,} rows, on all {points:,} steps of the model.",
    "성립. 모델의 구간 {points:,}개 모두에서 이 {rows:,}행에 대해 증명했습니다.",
)
_HOLDS = Text(
    "holds at {points:,} values. This is not a proof, because {doubt}.",
    "값 {points:,}개에서 성립. 증명은 아닙니다. 이유: {doubt}.",
)
_FAILS = Text(
    "FAILS for {failing:,} of {rows:,} rows ({points:,} steps tried); the average {average}.",
    "{rows:,}행 중 {failing:,}행에서 위반(구간 {points:,}개 검사). 평균 곡선은 {average}.",
)
_FAILS_AT_LEAST = Text(
    "FAILS for at least {failing:,} of {rows:,} rows ({points:,} values tried); the average {average}. "
    "The count is a lower bound, because {doubt}.",
    "{rows:,}행 중 적어도 {failing:,}행에서 위반(값 {points:,}개 검사). 평균 곡선은 {average}. "
    "실제 위반은 더 많을 수 있습니다. 이유: {doubt}.",
)
_AVERAGE = {True: Text("holds", "성립합니다"), False: Text("fails too", "역시 위반합니다")}
_PROOFS = {
    "each term": Text(
        "No tree or term of the model goes the wrong way by itself.",
        "모델의 어느 트리나 항도 반대 방향으로 움직이지 않습니다.",
    ),
    "search": Text(
        "A search through all combinations of the model's steps left none that fails.",
        "모델의 모든 구간 조합을 탐색한 결과 위반하는 경우가 없습니다.",
    ),
}
_UNDECIDED = Text(
    "No counterexample was found, but this is not a proof, because {doubt}.",
    "반례를 찾지 못했지만 증명된 것은 아닙니다. 이유: {doubt}.",
)
_SOME_ROWS = Text(
    "It fails for at least {failing:,} of the {rows:,} rows tried{sample}: a lower bound.",
    "시험한 {rows:,}행{sample} 중 적어도 {failing:,}행에서 위반합니다.",
)
_NO_ROWS = Text(
    "It did not show on any of the {rows:,} rows tried{sample}.",
    "시험한 {rows:,}행{sample}에서는 위반이 나타나지 않았습니다.",
)
_SAMPLE = Text(" (drawn at random from {total:,})", "(전체 {total:,}행에서 무작위로 뽑음)")
_MOVE = Text(
    "{who} goes from {before} to {after} as {name} rises from {start} to {end}.",
    "{who}에서 {name} 값을 {start} → {end} 올리면 예측값이 {before} → {after} 변합니다.",
)
_ROW, _MADE_UP = Text("row {row}", "{row}번 행"), Text("a made-up input", "가상의 입력")
_WORST, _WORST_FOUND = Text("Worst:", "가장 큰 위반:"), Text("Worst found:", "찾은 것 중 가장 큰 위반:")


def heading(check: "MonotonicityData") -> Text:
    facts = {"quantity": quantity_in_words([check.meta]), "tolerance": check.tolerance}
    if check.scope is not None:
        return _OF_INPUTS.format(scope=check.scope.words, outcome=OUTCOMES[check.outcome], **facts)
    return _OF_ROWS.format(outcome=Text("holds", "성립") if check.holds else Text("fails", "위반"), **facts)


def claim_title(claim: "ClaimData") -> Text:
    return join([feature_title(claim.axis.name), DIRECTION_NAMES[claim.direction]], ", ")


def claim_line(claim: "ClaimData", check: "MonotonicityData") -> Text:
    outcome = None if check.scope is None else join([OUTCOMES[claim.outcome], "."], "")
    return join([join([claim_title(claim), ":"], ""), outcome, grounds(claim, check)])


def grounds(claim: "ClaimData", check: "MonotonicityData") -> Text:
    """The sentences that say what a claim's outcome rests on."""
    rows = check.meta.n_rows if claim.n_rows_tried is None else claim.n_rows_tried
    facts = {"rows": rows, "points": len(claim.axis.points), "failing": len(claim.violating_rows)}
    why, is_whole = claim.why_unproved or claim.no_proof_because, claim.no_proof_because is None
    if not claim.counterexamples:
        if check.scope is not None:
            return _PROOFS[claim.proof] if claim.proof else _UNDECIDED.format(doubt=why)
        return (_PROVED_FOR_ROWS if is_whole else _HOLDS).format(doubt=why, **facts)
    if check.scope is None:
        count = (_FAILS if is_whole else _FAILS_AT_LEAST).format(
            average=_AVERAGE[claim.average_holds], doubt=why, **facts
        )
    else:
        count = (_SOME_ROWS if len(claim.violating_rows) else _NO_ROWS).format(sample=sample_of(rows, check), **facts)
    return join([count if rows else None, _WORST if is_whole else _WORST_FOUND, move(claim, claim.counterexamples[0])])


def sample_of(n_rows: int, check: "MonotonicityData") -> Text | str:
    """A phrase saying that this many rows are a sample, or "" if they are the whole table."""
    return _SAMPLE.format(total=check.n_table_rows) if n_rows < (check.n_table_rows or 0) else ""


def source_of(example: "Counterexample") -> Text:
    return _MADE_UP if example.row is None else _ROW.format(row=example.row)


def move(claim: "ClaimData", example: "Counterexample") -> Text:
    before, after = (number(value, example.change) for value in (example.before, example.after))
    ends = {"start": in_full(example.start), "end": in_full(example.end)}
    return _MOVE.format(who=source_of(example), name=feature_title(claim.axis.name), before=before, after=after, **ends)


def average_name(claim: "ClaimData") -> Text:
    if claim.n_rows_tried is None:
        return Text("average of all rows", "전체 행의 평균")
    return Text("average of the rows tried", "시험한 행의 평균")


def worst_name(example: "Counterexample") -> Text:
    return Text("made-up input", "가상의 입력") if example.row is None else Text("worst row", "가장 크게 어긋난 행")


def input_value(value: Any) -> Text | str:
    return Text("missing", "결측") if is_blank(value) else in_full(value)
