"""FLAML's `AutoML`, and the estimators inside it."""

from typing import Any

from paribus._data.source import to_pandas
from paribus._models.adapters.base import Adapter

_DATE_PARTS = ("year", "month", "day", "hour", "minute", "second", "dayofweek", "dayofyear", "quarter")


class FlamlAdapter(Adapter):
    def __init__(self, fitted: Any) -> None:
        super().__init__(fitted)
        # The names that it tells are those after its own preprocessing, which makes several columns of a date.
        steps: Any = getattr(fitted, "_transformer", None)
        if hasattr(steps, "_num_columns"):
            parts = {f"{part}_{name}" for name in steps._datetime_columns for part in _DATE_PARTS}
            self.names = [name for name in (*steps._cat_columns, *steps._num_columns) if name not in parts]
            self.width = len(self.names)

    def response(self, x: Any) -> Any:
        return super().response(to_pandas(x))


adapt = FlamlAdapter
