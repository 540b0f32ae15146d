"""scikit-learn's linear and generalised linear models."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from paribus._models.adapters.sklearn import class_names
from paribus._models.linear import Linear
from paribus._models.structure import Reading, as_dense
from paribus._types import Array

# The classes whose code computes X @ coef_.T + intercept_.
_LINEAR = {"LinearModel", "LinearClassifierMixin", "_GeneralizedLinearRegressor", "BaseSGDRegressor", "_PLS"}


def read_linear(fitted: Any) -> Reading[Linear] | None:
    kinds = class_names(fitted)
    if not kinds & _LINEAR and not (is_support_vector_machine(fitted) and fitted.kernel == "linear"):
        return None
    slopes = np.atleast_2d(as_dense(fitted.coef_)).T
    intercept = np.zeros(slopes.shape[1]) + np.ravel(fitted.intercept_)
    if "_PLS" in kinds:  # which centres X first
        intercept -= fitted._x_mean @ slopes
    return Reading(Linear(slopes, intercept), finite_matrix, np.arange(len(slopes)))


def is_support_vector_machine(fitted: Any) -> bool:
    """Whether it is one of libsvm's models with a single score. With more classes, they vote in pairs."""
    kinds = class_names(fitted)
    return bool(kinds & {"SVR", "NuSVR"} or (kinds & {"SVC", "NuSVC"} and len(fitted.classes_) == 2))


def finite_matrix(x: Any) -> Array:
    """Like the estimators themselves, this refuses text, NaN and infinity. Sparse input stays sparse."""
    matrix: Array = check_array(x, accept_sparse="csr").astype(np.float64, copy=False)
    return matrix
