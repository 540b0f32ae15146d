"""What the readers of trees share: declining an unknown format, and turning a booster's input into a matrix."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from paribus._data.column import Column, column_of
from paribus._data.source import library_of
from paribus._models.structure import DeclinedError
from paribus._text import Text
from paribus._types import Array


@contextmanager
def known_format() -> Iterator[None]:
    """Around a reader: a field that is absent or odd means a version of the library that is unknown here."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise DeclinedError(
            Text("its trees are stored in an unknown way ({kind}: {error})").format(
                kind=type(error).__name__, error=error
            )
        ) from error


def is_frame(x: Any) -> bool:
    return library_of(x) in ("pandas", "polars", "pyarrow") or hasattr(x, "iloc")


def columns_of(x: Any) -> list[Any]:
    """The columns of a frame or a dense array, each of its own library's kind."""
    if hasattr(x, "iloc"):
        return [series for _, series in x.items()]
    return list(x.T) if isinstance(x, np.ndarray) else list(x.get_columns() if library_of(x) == "polars" else x.columns)


def frame_matrix(x: Any, dtype: type, codes_of: Callable[[int, Array], Array]) -> Array:
    """A frame's numbers, with NaN for missing. `codes_of(position, levels)` gives a category column's numbers."""
    if hasattr(x, "iloc") and set(x.dtypes) in ({np.dtype(np.float32)}, {np.dtype(np.float64)}):
        return np.asarray(x)
    matrix: Array = np.empty(x.shape, dtype, order="F")
    for position, series in enumerate(columns_of(x)):
        column = column_of(series)
        if column.own_order and column.levels is not None:
            matrix[:, position] = np.append(codes_of(position, column.levels), np.nan)[column.values]
        else:
            write_numbers(matrix[:, position], column)
    return matrix


def write_numbers(target: Array, column: Column) -> None:
    if column.kind not in ("number", "integer", "boolean"):
        raise DeclinedError(Text("it was given text or dates in place of numbers"))
    with np.errstate(over="ignore"):
        target[:] = column.values
    if column.missing is not None:
        target[column.missing] = np.nan


def array_matrix(x: Any, absent: float = 0.0) -> Array:
    """An array's numbers. Boosters turn every type but float64 into float32. `absent` fills a sparse matrix."""
    dtype = np.float64 if x.dtype == np.float64 else np.float32
    if not hasattr(x, "tocoo"):
        return np.asarray(x, dtype)
    entries, matrix = x.tocoo(), np.full(x.shape, absent, dtype)
    matrix[entries.row, entries.col] = entries.data
    return matrix
