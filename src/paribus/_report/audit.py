"""Checks of monotonicity for an auditor: each claim, its scope and its outcome, and what they were run on."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from paribus._paths import replacing
from paribus._plots import plot_claim, words
from paribus._report.charts import PageChart
from paribus._report.tables import NumberTable, TableColumn, position_column
from paribus._results.effect_data import feature_title
from paribus._results.monotonicity import ClaimData, Counterexample, MonotonicityData, Outcome
from paribus._results.monotonicity_words import (
    OUTCOMES,
    average_name,
    claim_title,
    grounds,
    input_value,
    sample_of,
    source_of,
    worst_name,
)
from paribus._text import Language, Text, join, number

Fact = tuple[Text, Text | str]
Standing = Literal[Outcome, "held"]  # the last is a pass on the rows that is no proof

_SHOWN = 3  # counterexamples of a claim

_STANDINGS: dict[str, Text] = OUTCOMES | {"held": Text("HOLDS, NO PROOF")}
_STATEMENTS = {
    "increasing": Text("{quantity} never falls as {name} rises"),
    "decreasing": Text("{quantity} never rises as {name} rises"),
}
_TOLERANT_STATEMENTS = {
    "increasing": Text("{quantity} never falls by more than {tolerance:g} as {name} rises"),
    "decreasing": Text("{quantity} never rises by more than {tolerance:g} as {name} rises"),
}
_ROWS = Text("the {rows:,} rows checked{sample}")
_ROWS_MEANING = Text(
    "Each row is checked with one feature changed and the others as they are. This says nothing about inputs that "
    "are not among the rows."
)
_INPUTS_MEANING = Text(
    "The claims are about every input that the model takes, whether or not it is in the data: any finite number, "
    "every known level, and missing values of the other features."
)
_LIMITED = Text("Only the limits named under Scope narrow that.")
_WHOLE = Text("These columns hold whole numbers only: {names}.")
_UNDECIDED = Text("An undecided claim has not passed.")
_HELD = Text("A claim that holds on the rows has passed, at the values that were tried.")
_CLASSES = Text("{quantity}. The model's classes are {classes}, and P(c) is the probability that it gives to class c.")
_CAPTION = Text("The prediction as only {name} changes")
_ROUNDING = Text("{tolerance:g}, and for rounding {least:.2g} or {share:g} of the prediction, whichever is more")


@dataclass(frozen=True)
class Example:
    """One counterexample as a table: a row for each input, with its value before and after."""

    source: Text
    inputs: list[tuple[str, Text | str, Text | str, bool]]  # the last says whether it is the feature that rises
    before: str
    after: str


@dataclass(frozen=True)
class Entry:
    title: Text
    statement: Text
    scope: Text
    outcome: Standing
    grounds: Text
    chart: PageChart
    examples: list[Example]

    @property
    def verdict(self) -> Text:
        return _STANDINGS[self.outcome]

    @property
    def badge(self) -> str:
        """Its class in the style sheet."""
        return "none" if self.outcome == "held" else self.outcome


class Audit:
    """What the page says of some checks, which are of one model and one table."""

    def __init__(self, checks: Sequence[MonotonicityData], language: Language) -> None:
        self._checks, self._language = checks, language
        self.quantity = words.quantity([checks[0].meta], language)
        self.entries = [self._entry(claim, check) for check in checks for claim in check.claims]

    @property
    def outcome(self) -> Standing:
        return min((entry.outcome for entry in self.entries), key=("refuted", "undecided", "held", "proved").index)

    @property
    def tally(self) -> Text:
        counts = Counter[str](entry.outcome for entry in self.entries)
        said = join([join([name, counts[own]], ": ") for own, name in _STANDINGS.items() if counts[own]], " · ")
        return join(
            [join([said, "."], ""), _UNDECIDED if counts["undecided"] else None, _HELD if counts["held"] else None]
        )

    @property
    def meanings(self) -> Iterator[Text]:
        for scope in (check.scope for check in self._checks):
            if scope is None:
                yield _ROWS_MEANING
                continue
            whole = _WHOLE.format(names=[*map(feature_title, scope.whole_numbers)]) if scope.whole_numbers else None
            yield join([_INPUTS_MEANING, _LIMITED if scope.limits else None, whole])

    @property
    def evidence(self) -> list[Fact]:
        check = self._checks[0]
        tolerance: Text | str = f"{check.tolerance:g}"
        if check.rounding is not None:
            tolerance = _ROUNDING.format(tolerance=check.tolerance, share=check.rounding[0], least=check.rounding[1])
        quantity: Text | str = self.quantity
        if check.classes and check.meta.general == "probability":
            quantity = _CLASSES.format(quantity=quantity, classes=list(check.classes))
        facts = [
            (Text("Rows in the data"), check.n_table_rows and f"{check.n_table_rows:,}"),
            (Text("Kind of model"), check.model),
            (Text("Quantity", "checked"), quantity),
            (Text("Tolerance"), tolerance),
            (Text("SHA-256 of the values that the model reads"), check.data_sha256),
            (Text("SHA-256 of the predictions"), check.predictions_sha256),
            (Text("Versions"), ", ".join(map(" ".join, check.versions))),
        ]
        return [(name, value) for name, value in facts if value]

    def _entry(self, claim: ClaimData, check: MonotonicityData) -> Entry:
        name = feature_title(claim.axis.name)
        statement = (_TOLERANT_STATEMENTS if check.tolerance else _STATEMENTS)[claim.direction]
        rows = _ROWS.format(rows=check.meta.n_rows, sample=sample_of(check.meta.n_rows, check))
        return Entry(
            title=claim_title(claim),
            statement=statement.format(quantity=self.quantity, name=name, tolerance=check.tolerance),
            scope=rows if check.scope is None else check.scope.words,
            outcome="held" if claim.outcome == "undecided" and check.passes(claim) else claim.outcome,
            grounds=grounds(claim, check),
            chart=self._chart(claim, check),
            examples=[_example(one) for one in claim.counterexamples[:_SHOWN] if one._rows is not None],
        )

    def _chart(self, claim: ClaimData, check: MonotonicityData) -> PageChart:
        curves, step = {average_name(claim): claim.average}, None
        if claim.counterexamples:
            worst = claim.counterexamples[0]
            curves[worst_name(worst)], step = claim.worst_curves[0], worst.change
        columns = [TableColumn(head, [number(one, step) for one in own.tolist()], own) for head, own in curves.items()]
        plot, name = partial(plot_claim, claim, check, language=self._language), feature_title(claim.axis.name)
        numbers = NumberTable([position_column(claim.axis), *columns])
        title = claim_title(claim).say(self._language)
        return PageChart("curve", title, plot, claim.axis, None, numbers, _CAPTION.format(name=name))


def _example(example: Counterexample) -> Example:
    assert example._rows is not None
    inputs = []
    for column in example._rows.columns:
        old, new = map(input_value, column.values)
        inputs.append((feature_title(column.name), old, new, old != new))
    before, after = (number(value, example.change / 100) for value in (example.before, example.after))
    return Example(source_of(example), inputs, before, after)


def write_audit(
    check: MonotonicityData,
    path: str | os.PathLike[str],
    language: Language,
    sources: Sequence[Fact],
    assumptions: Sequence[Text],
    command: str,
) -> None:
    """A page of its own. `sources` name the files."""
    from paribus._report.page import environment  # which draws on this module

    page = environment(language).get_template("audit.html")
    text = page.render(
        title=Text("Check of monotonicity"),
        audit=Audit([check], language),
        sources=sources,
        assumptions=assumptions,
        command=command,
    )
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
