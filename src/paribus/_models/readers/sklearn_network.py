"""scikit-learn's multilayer perceptrons: a linear first layer, and the other layers as a map of its outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus._models import links
from paribus._models.adapters.base import Adapter
from paribus._models.composition import Composition, Mapped, OutputMap, through_link
from paribus._models.linear import FirstLayer
from paribus._models.readers.feed import Feed
from paribus._models.readers.sklearn_linear import finite_matrix
from paribus._models.structure import Reading, unknown_kind
from paribus._types import Floats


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


def read_network(adapter: Adapter, feed: Feed) -> Composition:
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
