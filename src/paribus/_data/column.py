"""One column's values as NumPy arrays, whichever library's table they came from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paribus._errors import InputError
from paribus._text import Text
from paribus._types import Array, Bools, Floats, Kind, Name

_OBJECT_NUMBERS = {"integer": "Int64", "boolean": "boolean"} | dict.fromkeys(
    ("floating", "mixed-integer-float", "decimal"), "float64"
)


class UnusableColumnError(InputError):
    """The column can't be varied."""


@dataclass(frozen=True)
class Column:
    """A column of numbers, booleans, dates or levels.

    Dates are in UTC if there is a `zone`. If there are `levels`, then `values` holds each row's index into them.
    """

    kind: Kind
    values: Array  # arbitrary in the rows that are missing
    missing: Bools | None = None  # None if no value is missing
    levels: Array | None = None
    own_order: bool = False  # the dtype lists the levels
    zone: Any = None
    blank: Any = None  # the column's own missing value, kept because an encoder may treat None and NaN differently

    @property
    def is_missing(self) -> Bools:
        """`missing` as an array, even if no value is missing."""
        return np.zeros(len(self.values), bool) if self.missing is None else self.missing

    def at(self, rows: Array) -> "Column":
        missing = None if self.missing is None or not self.missing[rows].any() else self.missing[rows]
        return replace(self, values=self.values[rows], missing=missing)

    def labels(self) -> Array:
        """The values as the user wrote them: levels in place of codes, and dates in their time zone."""
        if self.levels is not None:
            return self.levels[self.values] if len(self.levels) else np.full(len(self.values), None)
        return self.values if self.zone is None else in_zone(self.values, self.zone)


def read_column(series: Any, name: Name = None) -> Column:
    """Read a pandas Series."""
    if isinstance(series.dtype, pd.ArrowDtype):
        series = from_arrow(series.array.__arrow_array__())
    elif isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    gaps = np.asarray(series.array.isna())
    missing = gaps if gaps.any() else None
    blank = None if missing is None else series.iloc[int(gaps.argmax())]
    if series.dtype == object:
        inferred = pd.api.types.infer_dtype(series[~gaps])
        if inferred == "date":
            days = series.where(~gaps, None).to_numpy().astype("datetime64[D]")
            return Column("date", days, missing, blank=blank)
        if inferred in _OBJECT_NUMBERS:
            series = series.where(~gaps, np.nan).astype(_OBJECT_NUMBERS[inferred])
    return _typed(series, name, missing, blank)


def _typed(series: Any, name: Name, missing: Bools | None, blank: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        kind: Kind = "ordered" if dtype.ordered else "levels"
        return Column(kind, series.cat.codes.to_numpy(), missing, objects(dtype.categories), own_order=True)
    if dtype.kind in "fiub":
        kinds: dict[str, Kind] = {"f": "number", "b": "boolean"}
        plain = getattr(dtype, "numpy_dtype", None)
        values = series.to_numpy() if plain is None else series.to_numpy(plain, na_value=0)
        return Column(kinds.get(dtype.kind, "integer"), values, missing, blank=blank)
    if dtype.kind == "M":
        zone = series.dt.tz
        return Column("date", (series.dt.tz_convert(None) if zone else series).to_numpy(), missing, zone=zone)
    try:
        codes, levels = pd.factorize(series)
    except TypeError:
        raise UnusableColumnError(
            Text(
                "Column {name!r} holds lists or other containers, which can't be varied. Leave it out of {--features}."
            ).format(name=name)
        ) from None
    return Column("levels", codes, missing, objects(levels), blank=blank)


def column_of(values: Any, name: Name = None) -> Column:
    """Read any one-dimensional sequence."""
    return read_column(as_series(values), name)


def as_series(values: Any) -> Any:
    """Any sequence as a pandas Series, by position."""
    if hasattr(values, "to_arrow"):
        values = values.to_arrow()
    if type(values).__module__.startswith("pyarrow"):
        return from_arrow(values)
    if isinstance(values, np.ndarray) and values.dtype == object:
        return pd.Series(values, dtype=object, copy=False)
    return pd.Series(values, copy=False).reset_index(drop=True)


def from_arrow(array: Any) -> Any:
    """Convert an Arrow array to a Series. Integers and booleans with nulls get pandas' nullable dtypes."""
    import pyarrow as pa

    def nullable(kind: Any) -> Any:
        if pa.types.is_integer(kind):
            return pd.UInt64Dtype() if kind == pa.uint64() else pd.Int64Dtype()
        return pd.BooleanDtype() if pa.types.is_boolean(kind) else None

    if pa.types.is_dictionary(array.type):  # pandas takes no unsigned codes, which polars uses
        array = array.cast(pa.dictionary(pa.int32(), array.type.value_type, array.type.ordered))
    return array.to_pandas(types_mapper=nullable if array.null_count else None, date_as_object=False)


def objects(values: Any) -> Array:
    """A flat array of Python objects, even if they are tuples."""
    items = values.tolist() if hasattr(values, "tolist") else list(values)
    return np.fromiter(items, dtype=object, count=len(items))


def in_zone(moments: Array, zone: Any) -> Array:
    """UTC moments as timestamps in a time zone."""
    return objects(pd.DatetimeIndex(moments).tz_localize("UTC").tz_convert(zone))


def as_numbers(values: Array) -> Floats:
    """Numbers, booleans or dates on one number line. Dates count days from 1970."""
    if values.dtype == object:
        values = pd.DatetimeIndex(values).tz_convert(None).to_numpy()
    if values.dtype.kind == "M":
        days: Floats = (values - np.datetime64(0, "D")) / np.timedelta64(1, "D")
        return days
    return values.astype(np.float64, copy=False)
