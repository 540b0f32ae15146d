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
    "proved": Text("PROVED"),
    "refuted": Text("REFUTED"),
    "undecided": Text("UNDECIDED"),
}

_OF_ROWS = Text("Monotonicity of {quantity} {outcome} (tolerance {tolerance:g}).")
_OF_INPUTS = Text("Monotonicity of {quantity} for {scope}: {outcome} (tolerance {tolerance:g}).")
_PROVED_FOR_ROWS = Text("holds. Proved for these {rows:,} rows, on all {points:,} steps of the model.")
_HOLDS = Text("holds at {points:,} values. This is not a proof, because {doubt}.")
_FAILS = Text("FAILS for {failing:,} of {rows:,} rows ({points:,} steps tried); the average {average}.")
_FAILS_AT_LEAST = Text(
    "FAILS for at least {failing:,} of {rows:,} rows ({points:,} values tried); the average {average}. "
    "The count is a lower bound, because {doubt}."
)
_AVERAGE = {True: Text("holds", "sentence"), False: Text("fails too")}
_PROOFS = {
    "each term": Text("No tree or term of the model goes the wrong way by itself."),
    "search": Text("A search through all combinations of the model's steps left none that fails."),
}
_UNDECIDED = Text("No counterexample was found, but this is not a proof, because {doubt}.")
_SOME_ROWS = Text("It fails for at least {failing:,} of the {rows:,} rows tried{sample}: a lower bound.")
_NO_ROWS = Text("It did not show on any of the {rows:,} rows tried{sample}.")
_SAMPLE = Text(" (drawn at random from {total:,})")
_MOVE = Text("{who} goes from {before} to {after} as {name} rises from {start} to {end}.")
_ROW, _MADE_UP = Text("row {row}"), Text("a made-up input")
_WORST, _WORST_FOUND = Text("Worst:"), Text("Worst found:")


def heading(check: "MonotonicityData") -> Text:
    facts = {"quantity": quantity_in_words([check.meta]), "tolerance": check.tolerance}
    if check.scope is not None:
        return _OF_INPUTS.format(scope=check.scope.words, outcome=OUTCOMES[check.outcome], **facts)
    return _OF_ROWS.format(outcome=Text("holds") if check.holds else Text("fails"), **facts)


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
        return Text("average of all rows")
    return Text("average of the rows tried")


def worst_name(example: "Counterexample") -> Text:
    return Text("made-up input") if example.row is None else Text("worst row")


def input_value(value: Any) -> Text | str:
    return Text("missing") if is_blank(value) else in_full(value)
