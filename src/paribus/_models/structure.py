"""A model's insides as plain arrays, for the engines that read them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from paribus._data.table import Table
from paribus._errors import Worded
from paribus._text import Text
from paribus._types import Array, Floats, Ints, Name


class _HasOutputs(Protocol):
    @property
    def intercept(self) -> Floats: ...


Core = TypeVar("Core", bound=_HasOutputs, covariant=True)


class DeclinedError(Worded):
    """No exact engine is sure of this model. The message says why, as a clause: "it has linear leaves"."""


def unknown_kind(fitted: Any) -> DeclinedError:
    return DeclinedError(
        Text("{kind} is not a tree, linear or RBF model of a known kind").format(kind=type(fitted).__name__)
    )


class Trend(IntEnum):
    """How a column of the matrix follows the feature that it comes from. A later member promises less."""

    SAME = 0
    MONOTONE = 1
    MONOTONE_WHERE_DEFINED = 2  # and NaN elsewhere, like a logarithm
    ANY = 3


class FaultyModelError(DeclinedError):
    """The model's own predictions can't be trusted either, so the user is told."""


@dataclass(frozen=True)
class Reading(Generic[Core]):
    """One estimator as plain arrays, without any pipeline around it.

    The core is a `Forest`, `Linear`, `Kernel` or `CountedTrees`. It computes additive values (the linear predictor, or
    raw score) from a numeric matrix, without the offset. `Predictor.finish` turns those into predictions.
    """

    core: Core
    encode: Callable[[Any], Array]  # from whatever the estimator's own `predict` takes to that matrix
    sources: Ints  # for each column of the matrix, the position of the input column that it comes from; -1 if none
    absent_is_missing: bool = False  # whether `encode` gives NaN for the zeros that a sparse matrix leaves out
    trends: Mapping[int, Trend] = field(default_factory=dict)  # as in `Structure`, from the estimator's own inputs
    cuts: Mapping[int, Floats] = field(default_factory=dict)  # likewise


@dataclass(frozen=True)
class Structure(Generic[Core]):
    """An estimator's core together with its preprocessing: the way from X's own columns to additive values.

    `encode` raises `ModelError` for rows that the model refuses. Linear and kernel models may give a CSR matrix.
    """

    core: Core
    encode: Callable[[Table], Array]  # float32 or float64, in any layout; maybe a view of the caller's data
    columns: Mapping[Name, Ints]  # each feature's columns in the matrix; absent if the model ignores it
    trends: Mapping[int, Trend] = field(default_factory=dict)  # by column of the matrix; absent if SAME
    encode_with_zeros: Callable[[Table], Array] | None = None  # only where `encode` turns sparse zeros into NaN
    # By column, where known: the feature's values at which it may change. It is constant strictly between them.
    cuts: Mapping[int, Floats] = field(default_factory=dict)
    adds_in_float32: bool = False  # whether the model itself does

    @property
    def n_outputs(self) -> int:
        return len(self.core.intercept)

    @cached_property
    def width(self) -> int:
        """How many columns of the matrix come from features."""
        return sum(map(len, self.columns.values()))


def as_dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, dtype=np.float64)


def finite_matrix(x: Any) -> Array:
    """Like scikit-learn's estimators, this refuses text, NaN and infinity. Sparse input stays sparse."""
    from sklearn.utils import check_array

    matrix: Array = check_array(x, accept_sparse="csr").astype(np.float64, copy=False)
    return matrix
