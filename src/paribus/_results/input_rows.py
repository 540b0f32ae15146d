"""A few whole rows of X, in a form that can be saved and handed to the model again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paribus._data.column import objects
from paribus._data.source import library_of
from paribus._types import Name


@dataclass(frozen=True)
class InputColumn:
    name: Name
    values: tuple[Any, ...]
    dtype: str
    categories: tuple[Any, ...] | None = None
    is_ordered: bool = False

    @classmethod
    def of(cls, name: Name, series: Any) -> "InputColumn":
        values = tuple(None if value is pd.NA or value is pd.NaT else value for value in series.tolist())
        if isinstance(series.dtype, pd.CategoricalDtype):
            return cls(name, values, "category", tuple(series.dtype.categories.tolist()), bool(series.dtype.ordered))
        return cls(name, values, str(series.dtype))

    def series(self) -> Any:
        is_plain = self.categories is None
        dtype = self.dtype if is_plain else pd.CategoricalDtype(list(self.categories or ()), self.is_ordered)
        return pd.Series(objects(self.values), dtype=object).astype(dtype)


@dataclass(frozen=True)
class InputRows:
    columns: tuple[InputColumn, ...]
    container: str  # "pandas", "polars", "pyarrow", "numpy" or "sparse"

    @classmethod
    def of(cls, native: Any) -> "InputRows":
        library = library_of(native)
        if hasattr(native, "toarray"):
            container, frame = "sparse", pd.DataFrame(native.toarray(), dtype=_plain(native.dtype))
        elif isinstance(native, np.ndarray):
            container, frame = "numpy", pd.DataFrame(native, dtype=_plain(native.dtype))
        elif library in ("polars", "pyarrow"):
            container, frame = library, native.to_pandas()
        else:
            container, frame = "pandas", native
        return cls(tuple(InputColumn.of(name, series) for name, series in frame.items()), container)

    def table(self) -> Any:
        """The rows in the kind of table that X was."""
        frame = pd.DataFrame({column.name: column.series() for column in self.columns})
        if self.container == "polars":
            import polars

            return polars.from_pandas(frame)
        if self.container == "pyarrow":
            import pyarrow

            return pyarrow.Table.from_pandas(frame, preserve_index=False)
        if self.container == "sparse":
            from scipy import sparse

            return sparse.csr_matrix(frame.to_numpy())
        return frame.to_numpy(copy=True) if self.container == "numpy" else frame


def _plain(dtype: Any) -> Any:
    return dtype if dtype.kind in "fiub" else object
