"""Recognising what the caller passed as X."""

from typing import Any

import numpy as np
import pandas as pd

from paribus._data.array_table import ArrayTable, SparseTable
from paribus._data.distribution import Distribution
from paribus._data.pandas_table import PandasTable
from paribus._data.source import NO_ROWS, MemorySource, Source, check_distinct, library_of
from paribus._data.table import Table
from paribus._errors import InputError, InputTypeError


def open_source(X: Any) -> Source:
    if isinstance(X, Source):
        return X
    library = library_of(X)
    if library == "path":
        from paribus._data.parquet_source import ParquetSource

        return ParquetSource(X)
    if library == "polars" and type(X).__name__ == "LazyFrame":
        from paribus._data.lazy_source import LazySource

        return LazySource(X)
    if library == "dask" and type(X).__name__ == "DataFrame":
        from paribus._data.dask_source import DaskSource

        return DaskSource(X)
    if isinstance(X, Distribution):
        raise InputTypeError("Only partial_dependence takes a Distribution. Pass a table of rows as X.")
    if not len(table := as_table(X)):
        raise InputError(NO_ROWS)
    return MemorySource(table)


def as_table(X: Any) -> Table:
    if isinstance(X, Table):
        return X
    library = library_of(X)
    if isinstance(X, pd.DataFrame):
        check_distinct(X.columns.tolist())
        return PandasTable(X)
    if library in ("polars", "pyarrow") and type(X).__name__ in ("DataFrame", "Table", "RecordBatch"):
        import pyarrow as pa

        from paribus._data.arrow_table import ArrowTable

        check_distinct(X.columns if library == "polars" else X.schema.names)
        return ArrowTable(pa.table(X) if isinstance(X, pa.RecordBatch) else X)
    if hasattr(X, "tocsr") and X.ndim == 2:
        return SparseTable(X.tocsr())
    if isinstance(X, np.ndarray | list):
        return ArrayTable(_as_matrix(X))
    raise InputTypeError(
        "X must be a pandas, polars, pyarrow or Dask table, a NumPy array, a sparse matrix, the path of a "
        f"Parquet file or a paribus.Distribution; got {type(X).__name__}."
    )


def _as_matrix(X: Any) -> Any:
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    if isinstance(X, list):
        X = pd.DataFrame(X).to_numpy()  # unlike NumPy, pandas keeps numbers beside text as numbers
    if X.ndim != 2:
        raise InputError(
            f"X must have rows and columns, but its shape is {X.shape}. For one feature, use X.reshape(-1, 1)."
        )
    return np.asarray(X)
