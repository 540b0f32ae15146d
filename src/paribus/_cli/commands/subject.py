"""A model and the rows to explain it on, as the library takes them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from paribus._cli.terminal import Voice
from paribus._errors import InputError
from paribus._fitting.roles import Columns
from paribus._text import Text

if TYPE_CHECKING:
    from paribus._fitting.fit import Fit


@dataclass(frozen=True, eq=False)
class Subject:
    model: Any
    X: Any  # the inputs, with the target and the weights
    columns: Columns  # `features` is never empty
    output: Any
    max_rows: int | None
    seed: int
    n_rows: int
    usual_rows: int | None = None  # a bound on the rows to average over, for a model that paribus fitted
    log_of: str | None = None  # the target's name, if the model predicts its log
    fit: "Fit | None" = None

    @property
    def keywords(self) -> dict[str, Any]:
        """For any of the library's calls."""
        categorical = [name for name in self.columns.categorical if name not in self.columns.aside]
        return {
            "weights": self.columns.weights,
            "output": self.output,
            "categorical": categorical or None,
            "max_rows": self.max_rows,
            "seed": self.seed,
        }


def note_rows_without_target(target: str, count: int, n_rows: int, voice: Voice) -> None:
    if count == n_rows:
        raise InputError(f"The target {target!r} is empty in every row. Choose another column.")
    note = Text(
        f"Left out the rows that have no {target!r} (rows: {count:,}).",
        f"{target!r} 값이 없는 행 {count:,}개는 제외했습니다.",
    )
    voice.note([note] if count else [])
