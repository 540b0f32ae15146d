"""How well a model predicts."""

from dataclasses import dataclass

from paribus._text import Text


@dataclass(frozen=True)
class Score:
    """One model's cross-validated score. Rows that share a `metric` share a column of the table."""

    name: Text
    metric: str | Text  # such as "R²"
    value: float
    is_chosen: bool = False
    is_baseline: bool = False
