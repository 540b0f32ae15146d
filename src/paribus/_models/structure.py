"""A model's insides as plain arrays, for the engines that read them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from paribus._data.table import Table
from paribus._types import Array, Ints, Name

Core = TypeVar("Core", covariant=True)


class DeclinedError(Exception):
    """No exact engine is sure of this model. The message says why, as a clause: "it has linear leaves"."""


@dataclass(frozen=True)
class Reading(Generic[Core]):
    """One estimator, without any pipeline around it.

    The core computes additive values (see `Predictor.finish`), without the offset, from a numeric matrix.
    """

    core: Core
    encode: Callable[[Any], Array]  # from whatever the estimator's own `predict` takes to that matrix
    sources: Ints  # for each column of the matrix, the position of the input column that it comes from


@dataclass(frozen=True)
class Structure(Generic[Core]):
    """A whole model, from X's own columns to additive values."""

    core: Core
    encode: Callable[[Table], Array]  # float32 or float64, in any layout; maybe a view of the caller's data
    columns: Mapping[Name, Ints]  # each feature's columns in the matrix; absent if the model ignores it
