"""How a model's additive value becomes its prediction."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from paribus._types import Floats


@dataclass(frozen=True)
class Link:
    """`inverse` maps additive values, times `factor`, to predictions. Outputs are on the last axis."""

    name: str
    function: Callable[[Floats], Floats] | None  # None if only the model itself knows the way
    factor: float = 1.0
    sign: float | None = None  # 1 if `function` never falls, and -1 if it never rises

    def inverse(self, values: Floats) -> Floats:
        assert self.function is not None
        return self.function(values if self.factor == 1 else values * self.factor)


def _same(values: Floats) -> Floats:
    return values


def _sigmoid(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-values)))


def _softmax(values: Floats) -> Floats:
    powers = np.exp(values - values.max(axis=-1, keepdims=True))
    shares: Floats = powers / powers.sum(axis=-1, keepdims=True)
    return shares


def _softplus(values: Floats) -> Floats:
    return np.asarray(np.logaddexp(0, values), dtype=np.float64)


def _signed_square(values: Floats) -> Floats:
    return values * np.abs(values)


def _positive(values: Floats) -> Floats:
    return (values > 0).astype(float)


IDENTITY = Link("identity", _same, sign=1)
LOG = Link("log", np.exp, sign=1)
LOGIT = Link("logit", _sigmoid, sign=1)
SOFTMAX = Link("softmax", _softmax)
SOFTPLUS = Link("softplus", _softplus, sign=1)
SQUARE_ROOT = Link("square root", _signed_square, sign=1)
HINGE = Link("hinge", _positive, sign=1)
SCORE = Link("score", None)


def apply_link(name: str, predictions: Floats) -> Floats:
    """From predictions back to additive values. Those out of range become NaN, which is reported later."""
    with np.errstate(all="ignore"):
        if name == "logit":
            return np.log(predictions) - np.log1p(-predictions)
        return np.log(predictions) if name == "log" else predictions
