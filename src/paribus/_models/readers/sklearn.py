"""scikit-learn's linear models, RBF kernel models and multilayer perceptrons."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus._models import links
from paribus._models.composition import Composition, Mapped, OutputMap, through_link
from paribus._models.feed import Estimator, Feed
from paribus._models.kernel import Kernel, RbfTerms
from paribus._models.linear import FirstLayer, Linear
from paribus._models.structure import DeclinedError, Reading, as_dense, finite_matrix, unknown_kind
from paribus._models.wrappers import (
    class_names,
)
from paribus._text import Text
from paribus._types import Floats

# The classes whose code computes X @ coef_.T + intercept_.
_LINEAR = {"LinearModel", "LinearClassifierMixin", "_GeneralizedLinearRegressor", "BaseSGDRegressor", "_PLS"}
_MOST_FILLED_IN = 2**23  # numbers in a dense copy of sparse support vectors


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


def read_kernel(fitted: Any) -> Reading[Kernel] | None:
    kinds = class_names(fitted)
    if is_support_vector_machine(fitted):
        # `_gamma` is the number that "scale" or "auto" came to.
        core = _plain(fitted, fitted.support_vectors_, fitted._gamma, as_dense(fitted.dual_coef_).T, fitted.intercept_)
    elif kinds & {"SVC", "NuSVC"}:
        raise DeclinedError(Text("a support vector classifier of more than two classes votes in pairs"))
    elif "KernelRidge" in kinds:
        gamma = 1 / fitted.n_features_in_ if fitted.gamma is None else fitted.gamma
        core = _plain(fitted, fitted.X_fit_, gamma, _by_output(fitted.dual_coef_), 0.0)
    elif "GaussianProcessRegressor" in kinds and hasattr(fitted, "X_train_"):  # it predicts even before fitting
        return Reading(_gaussian_process(fitted), finite_matrix, np.arange(fitted.X_train_.shape[1]))
    else:
        return None
    return Reading(core, finite_matrix, np.arange(fitted.n_features_in_))


def _plain(fitted: Any, centres: Any, gamma: float, heights: Floats, intercept: Any) -> Kernel:
    if fitted.kernel != "rbf":
        raise DeclinedError(
            Text("its kernel is {kernel!r}, and only an RBF kernel is a product over features").format(
                kernel=fitted.kernel
            )
        )
    if hasattr(centres, "toarray") and math.prod(centres.shape) > _MOST_FILLED_IN:
        raise DeclinedError(Text("its sparse support vectors would take too much memory as a dense matrix"))
    level = np.zeros(heights.shape[1]) + intercept
    if gamma == 0 or not len(heights):
        return Kernel((), level + heights.sum(axis=0))
    return Kernel((RbfTerms(as_dense(centres), np.full(centres.shape[1], float(gamma) ** -0.5), heights),), level)


def _gaussian_process(fitted: Any) -> Kernel:
    centres, heights = as_dense(fitted.X_train_), _by_output(fitted.alpha_) * fitted._y_train_std
    terms, level = [], np.zeros(heights.shape[1]) + fitted._y_train_mean
    for factor, gammas in _terms(fitted.kernel_, centres.shape[1]):
        if gammas.any():
            with np.errstate(divide="ignore"):
                terms.append(RbfTerms(centres, gammas**-0.5, factor * heights))
        else:
            level = level + factor * heights.sum(axis=0)
    return Kernel(tuple(terms), level)


def _terms(kernel: Any, width: int) -> list[tuple[float, Floats]]:
    """The kernel as a sum of terms, each factor * exp(-Σ gamma * distance²)."""
    kind = type(kernel).__name__ if type(kernel).__module__.startswith("sklearn.") else None
    if kind == "RBF":
        return [(1.0, np.zeros(width) + 0.5 / np.ravel(kernel.length_scale).astype(float) ** 2)]
    if kind == "ConstantKernel":
        return [(float(kernel.constant_value), np.zeros(width))]
    if kind == "WhiteKernel":
        return []  # noise is not part of a prediction, even at a training row
    if kind not in ("Sum", "Product"):
        raise DeclinedError(
            Text("its kernel {kind} is none of RBF, ConstantKernel and WhiteKernel").format(kind=type(kernel).__name__)
        )
    first, second = _terms(kernel.k1, width), _terms(kernel.k2, width)
    return first + second if kind == "Sum" else [(a * b, g + h) for a, g in first for b, h in second]


def _by_output(values: Any) -> Floats:
    return as_dense(values).reshape(len(values), -1)


def _rectified(values: Floats) -> Floats:
    return np.maximum(values, 0)


_ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "identity": links.IDENTITY.inverse,
    "logistic": links.LOGIT.inverse,
    "tanh": np.tanh,
    "relu": _rectified,
}
# A regressor's exponential is the link of its adapter.
_LAST = {"identity": links.IDENTITY, "exp": links.IDENTITY, "logistic": links.LOGIT, "softmax": links.SOFTMAX}


@dataclass(frozen=True)
class _Layers:
    activation: Callable[[Floats], Floats]
    layers: Sequence[tuple[Floats, Floats]]  # the weights and the biases of each

    def __call__(self, first: Floats) -> Floats:
        values = first.reshape(-1, first.shape[-1])
        for weights, biases in self.layers:
            values = self.activation(values) @ weights
            values += biases
        return values.reshape(*first.shape[:-1], -1)


def read_network(adapter: Estimator, feed: Feed) -> Composition:
    """A multilayer perceptron as a linear first layer, with the other layers as a map of its outputs."""
    fitted: Any = adapter.fitted
    if not feed.may_mix:
        raise unknown_kind(fitted)
    first, *others = [
        (w.astype(float), b.astype(float)) for w, b in zip(fitted.coefs_, fitted.intercepts_, strict=True)
    ]
    layer = feed.structure(adapter, Reading(FirstLayer(*first), finite_matrix, np.arange(len(first[0]))))
    signs = np.full((layer.n_outputs, fitted.n_outputs_), np.nan)
    scores = Mapped(layer, OutputMap(_Layers(_ACTIVATIONS[fitted.activation], others), signs))
    return through_link(scores, _LAST[fitted.out_activation_])
