"""A model and the rows to explain it on, as the library takes them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from paribus._fitting.roles import Columns
from paribus._results.provenance import Provenance

if TYPE_CHECKING:
    from paribus._results.findings_data import FindingsData


@dataclass(frozen=True, eq=False)
class Subject:
    model: Any
    X: Any  # the inputs; for a model that was opened, with the other columns that were named
    columns: Columns  # `features` is never empty
    output: Any
    max_rows: int | None
    seed: int
    n_rows: int
    usual_rows: int | None = None  # a bound on the rows to average over, for a model that paribus fitted
    whole_model: Any = None  # that paribus fitted, in the target's own units
    weights: Any = None  # of its rows
    found: "FindingsData | None" = None
    context: Provenance = field(default_factory=Provenance)  # what is known before any curve, such as a logged target

    @property
    def keywords(self) -> dict[str, Any]:
        """For any of the library's calls."""
        categorical = [name for name in self.columns.categorical if name not in self.columns.aside]
        return {
            "weights": self.columns.weights or self.weights,
            "output": self.output,
            "categorical": categorical or None,
            "max_rows": self.max_rows,
            "seed": self.seed,
        }
