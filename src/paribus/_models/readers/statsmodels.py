"""statsmodels' linear and generalised linear models."""

from functools import partial
from typing import Any

import numpy as np

from paribus._models.linear import Linear
from paribus._models.readers.formulas import formula_matrix, formula_sources
from paribus._models.structure import DeclinedError, Reading, Trend, unknown_kind
from paribus._types import Floats

# Their first parameters are the design matrix's slopes. Any others, such as a dispersion, don't move the mean.
_LINEAR = {
    *("OLS", "WLS", "GLS", "GLSAR", "QuantReg", "RLM", "MixedLM", "GLM", "GEE", "Logit", "Probit"),
    *("Poisson", "NegativeBinomial", "NegativeBinomialP", "GeneralizedPoisson"),
}


def read_statsmodels(adapter: Any, width: int) -> Reading[Linear]:
    """`width` is the number of columns that the adapter is handed."""
    model = adapter.fitted.model
    if type(model).__name__ not in _LINEAR or not type(model).__module__.startswith("statsmodels."):
        raise unknown_kind(model)
    if adapter.link is None:
        raise DeclinedError("its link is not known")
    trends: dict[int, Trend] = {}
    if adapter.has_formula:
        sources, trends = formula_sources(model, adapter.names)
    else:
        sources = np.arange(width)
        if adapter.constant is not None and width + 1 == adapter.n_columns:
            sources = np.insert(sources, adapter.constant, -1)
    slopes = adapter.params[: len(sources), None]
    return Reading(Linear(slopes, np.zeros(1)), partial(_design_matrix, adapter), sources, trends=trends)


def _design_matrix(adapter: Any, x: Any) -> Floats:
    design = adapter.design(x)
    matrix: Floats = formula_matrix(adapter.fitted.model, design) if adapter.has_formula else design
    if not np.isfinite(matrix).all():
        raise ValueError("the design matrix holds NaN or infinity")
    return matrix
