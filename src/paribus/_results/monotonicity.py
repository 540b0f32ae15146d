"""The result of `check_monotone`: its claims, counterexamples and evidence."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from paribus._data.axis import Axis
from paribus._results.base import ByFeature, Result
from paribus._results.input_rows import InputRows
from paribus._results.monotonicity_words import claim_line, heading
from paribus._results.scope import Scope
from paribus._results.series import SeriesMetadata
from paribus._results.tables import table_of
from paribus._text import Language, Text
from paribus._types import Floats, Ints, Name, Scale

if TYPE_CHECKING:
    from matplotlib.figure import Figure


Outcome = Literal["proved", "refuted", "undecided"]
Proof = Literal["each term", "search"]


def overall(outcomes: Iterable[Outcome]) -> Outcome:
    return min(outcomes, key=("refuted", "undecided", "proved").index)


@dataclass(frozen=True)
class Counterexample:
    """Two inputs that differ in one feature, and between which the model's own prediction goes the wrong way.

    Attributes:
        row: The position in X of the row that gives the other features, or None if they are made up.
        start: The feature's lower value.
        end: Its higher value.
        change: `after` less `before`.
        before: The prediction at `start`.
        after: The prediction at `end`.
    """

    row: int | None
    start: Any
    end: Any
    change: float
    before: float
    after: float
    _rows: InputRows | None = field(default=None, repr=False, compare=False)

    @property
    def inputs(self) -> Any:
        """A table of two rows, before and after, that the model takes as it is. None if an early release saved it."""
        return None if self._rows is None else self._rows.table()


@dataclass(frozen=True, eq=False)
class ClaimData:
    axis: Axis  # in rising order, without missing
    direction: Literal["increasing", "decreasing"]
    average: Floats  # (points,)
    average_holds: bool
    violating_rows: Ints
    counterexamples: tuple[Counterexample, ...]  # worst first
    worst_curves: Floats  # (counterexamples, points)
    no_proof_because: str | None
    why_unproved: Text | None = None  # `no_proof_because`, in every language
    proof: Proof | None = None  # how a claim about all inputs was proved
    n_rows_tried: int | None = None  # of X, for a claim about all inputs

    @property
    def outcome(self) -> Outcome:
        return "refuted" if self.counterexamples else "undecided" if self.no_proof_because else "proved"


@dataclass(frozen=True, eq=False)
class MonotonicityData:
    claims: tuple[ClaimData, ...]
    meta: SeriesMetadata
    scale: Scale
    tolerance: float
    holds: bool
    violation_counts: tuple[tuple[Name, int], ...]
    data_sha256: str
    predictions_sha256: str
    versions: tuple[tuple[str, str], ...]
    scope: Scope | None = None  # None if the claims are about X's rows
    model: str | None = None  # its class
    rounding: tuple[float, float] | None = None  # the rounding that passes beside the tolerance: relative, and absolute
    n_table_rows: int | None = None  # of X, of which `meta.n_rows` may be a sample
    classes: tuple[Any, ...] | None = None  # of a classifier

    @property
    def outcome(self) -> Outcome:
        return overall(claim.outcome for claim in self.claims)

    def passes(self, claim: ClaimData) -> bool:
        """Whether a claim passes, for `bool`, the exit status and the page alike. A check of rows needs no proof."""
        return not claim.counterexamples if self.scope is None else claim.outcome == "proved"


class Claim:
    """The check of one feature. It is true if it holds for the rows or, for all inputs, if it is proved.

    A missing value of the feature itself is not compared with its other values.
    """

    def __init__(self, data: ClaimData, check: MonotonicityData) -> None:
        self._data, self._check = data, check

    @property
    def direction(self) -> str:
        """What was claimed: "increasing" or "decreasing"."""
        return self._data.direction

    @property
    def outcome(self) -> Outcome:
        """For the rows or inputs that were checked: "proved", "refuted" or "undecided"."""
        return self._data.outcome

    @property
    def holds(self) -> bool:
        """Whether nothing was found to move the wrong way, beyond the tolerance and rounding."""
        return not self._data.counterexamples

    @property
    def average_holds(self) -> bool:
        """Whether the claim holds for the partial dependence curve, which it can where it fails for some rows."""
        return self._data.average_holds

    @property
    def violating_rows(self) -> Ints:
        """The positions in X of the rows that go the wrong way. Unless the check was exhaustive, there may be more."""
        return self._data.violating_rows

    @property
    def worst(self) -> Counterexample | None:
        """The largest move the wrong way that was found, between any two values; None if the claim holds."""
        return next(iter(self._data.counterexamples), None)

    @property
    def counterexamples(self) -> tuple[Counterexample, ...]:
        """Up to ten moves the wrong way, worst first."""
        return self._data.counterexamples

    @property
    def exhaustive(self) -> bool:
        """Whether every case was covered, so that a pass is a proof: for these rows, or for all inputs."""
        return self._data.no_proof_because is None

    def __bool__(self) -> bool:
        return self._check.passes(self._data)

    def __repr__(self) -> str:
        return claim_line(self._data, self._check).en


class Monotonicity(Result, ByFeature[Claim]):
    """A read-only mapping from a feature to its `Claim`. It is true if all of them are."""

    _data: MonotonicityData

    def __init__(self, data: MonotonicityData) -> None:
        self._data = data
        self._entries = {claim.axis.name: Claim(claim, data) for claim in data.claims}

    @property
    def holds(self) -> bool:
        """Whether no counterexample was found. That is no proof: to gate a release, test the result itself."""
        return self._data.holds

    @property
    def outcome(self) -> Outcome:
        """It is "refuted" if any claim is, "proved" if all are, and else "undecided"."""
        return self._data.outcome

    @property
    def method(self) -> str:
        """The engine, or "structure" if the model was read for all inputs."""
        return self._data.meta.method

    @property
    def n_rows(self) -> int:
        """How many rows of X were checked."""
        return self._data.meta.n_rows

    @property
    def evidence(self) -> dict[str, Any]:
        """What ties the check to its data, model and software: the scope, settings, hashes and versions."""
        data = self._data
        hashes = {"data_sha256": data.data_sha256, "predictions_sha256": data.predictions_sha256}
        settings = {"quantity": data.meta.quantity, "scale": data.scale, "tolerance": data.tolerance}
        settings |= {"scope": "rows" if data.scope is None else data.scope.words.en, "model": data.model}
        return settings | hashes | {"versions": dict(data.versions)}

    def summary(self) -> Any:
        """A pandas table with one row a feature."""
        claims = list(self.values())
        flags = ("direction", "holds", "average_holds", "exhaustive")
        return table_of(
            {"feature": list(self)}
            | {name: [getattr(claim, name) for claim in claims] for name in flags}
            | {"violating_rows": [len(claim.violating_rows) for claim in claims]}
            | {"worst_change": [claim.worst.change if claim.worst else float("nan") for claim in claims]}
            | {"outcome": [claim.outcome for claim in claims]}
        )

    def to_frame(self) -> Any:
        """A pandas table of the counterexamples."""
        found = [(name, example) for name, claim in self.items() for example in claim.counterexamples]
        fields = ("row", "start", "end", "before", "after", "change")
        return table_of(
            {"feature": [name for name, _ in found]}
            | {field: [getattr(example, field) for _, example in found] for field in fields}
        )

    def plot(self, *, language: Language = "en") -> "Figure":
        """Draw each claim's average curve and worst rows. Two rings mark the largest move the wrong way.

        Args:
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_monotonicity(self._data, language=language)

    def __bool__(self) -> bool:
        return all(self.values())

    def __repr__(self) -> str:
        return "\n".join([self._heading(), *map(repr, self.values())])

    def _heading(self) -> str:
        return heading(self._data).en
