"""Whether every row's prediction moves one way with a feature, and the evidence."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from paribus._data.axis import Axis
from paribus._results.base import ByFeature, Result
from paribus._results.effect_data import feature_title
from paribus._results.series import Track
from paribus._results.tables import table_of
from paribus._text import Language, number
from paribus._types import Floats, Ints, Name, Scale

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Counterexample:
    """Row `row` of X, with the feature raised from `start` to `end`: the model's own prediction moves by `change`."""

    row: int
    start: Any
    end: Any
    change: float
    before: float
    after: float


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


@dataclass(frozen=True, eq=False)
class MonotonicityData:
    claims: tuple[ClaimData, ...]
    track: Track
    scale: Scale
    tolerance: float
    holds: bool
    violation_counts: tuple[tuple[Name, int], ...]
    data_sha256: str
    predictions_sha256: str
    versions: tuple[tuple[str, str], ...]


class Claim:
    """The check of one feature."""

    def __init__(self, data: ClaimData, n_rows: int) -> None:
        self._data, self._n_rows = data, n_rows

    @property
    def direction(self) -> str:
        return self._data.direction

    @property
    def holds(self) -> bool:
        """Whether no row moves the wrong way, beyond the tolerance and rounding."""
        return not len(self._data.violating_rows)

    @property
    def average_holds(self) -> bool:
        """The same for the partial dependence curve, which can hold where rows don't."""
        return self._data.average_holds

    @property
    def violating_rows(self) -> Ints:
        """Positions in X."""
        return self._data.violating_rows

    @property
    def worst(self) -> Counterexample | None:
        """The largest move the wrong way, between any two values; None if the claim holds."""
        return next(iter(self._data.counterexamples), None)

    @property
    def counterexamples(self) -> tuple[Counterexample, ...]:
        """The ten worst rows, worst first."""
        return self._data.counterexamples

    @property
    def exhaustive(self) -> bool:
        """Whether every step of the model was tried on every row, so that a pass is a proof for these rows."""
        return self._data.no_proof_because is None

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        data, worst = self._data, self.worst
        tried = f"{len(data.axis.points):,} {'steps' if self.exhaustive else 'values'}"
        claim = f"{feature_title(data.axis.name)}, {data.direction}:"
        if worst is None and self.exhaustive:
            return f"{claim} holds. Proved for these {self._n_rows:,} rows, on all {tried} of the model."
        if worst is None:
            return f"{claim} holds at {tried}. This is not a proof, because {data.no_proof_because}."
        before, after = (number(value, worst.change) for value in (worst.before, worst.after))
        return (
            f"{claim} FAILS for {len(data.violating_rows):,} of {self._n_rows:,} rows ({tried} tried); the average "
            f"{'holds' if data.average_holds else 'fails too'}. Worst: row {worst.row} goes from {before} to {after} "
            f"as {feature_title(data.axis.name)} rises from {worst.start} to {worst.end}."
        )


class Monotonicity(Result, ByFeature[Claim]):
    """A read-only mapping from a feature to its check. It is true if all of them hold."""

    _data: MonotonicityData

    def __init__(self, data: MonotonicityData) -> None:
        self._data = data
        self._entries = {claim.axis.name: Claim(claim, data.track.n_rows) for claim in data.claims}

    @property
    def holds(self) -> bool:
        return self._data.holds

    @property
    def method(self) -> str:
        return self._data.track.method

    @property
    def n_rows(self) -> int:
        return self._data.track.n_rows

    @property
    def evidence(self) -> dict[str, Any]:
        """What ties the check to its data, model and software."""
        data = self._data
        hashes = {"data_sha256": data.data_sha256, "predictions_sha256": data.predictions_sha256}
        settings = {"quantity": data.track.quantity, "scale": data.scale, "tolerance": data.tolerance}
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
        from paribus import _plots

        return _plots.plot_monotonicity(self._data, language=language)

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return "\n".join([self._heading(), *map(repr, self.values())])

    def _heading(self) -> str:
        outcome = "holds" if self.holds else "fails"
        return f"Monotonicity of {self._data.track.quantity} {outcome} (tolerance {self._data.tolerance:g})."
