"""pygam's generalised additive models."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from paribus._errors import InputError
from paribus._models import links
from paribus._models.adapters.base import Adapter
from paribus._models.linear import Linear
from paribus._models.preprocessing.shapes import PieceShape
from paribus._models.structure import DeclinedError, Reading, Trend
from paribus._text import Text
from paribus._types import Array, Floats

_LINKS = {"IdentityLink": links.IDENTITY, "LogLink": links.LOG, "LogitLink": links.LOGIT}


class PygamAdapter(Adapter):
    def __init__(self, fitted: Any) -> None:
        if not fitted._is_fitted:
            raise InputError(
                Text("The model must be fitted, but this {kind} is not. Call `fit`.").format(kind=type(fitted).__name__)
            )
        self.fitted, self.width = fitted, fitted.statistics_["m_features"]
        if hasattr(fitted, "predict_proba"):
            self.gives, self.classes = "probability", [0, 1]
        link = _LINKS.get(type(fitted.link).__name__)
        if link is None or (link == links.LOGIT and fitted.distribution.levels != 1):  # a count out of several trials
            link = links.Link(str(fitted.link), partial(fitted.link.mu, dist=fitted.distribution))
        self.link = link

    def _additive(self, x: Any) -> Any:
        return self.fitted._linear_predictor(np.asarray(x))

    def prepared(self, x: Any) -> Any:
        return np.asarray(x)

    def response(self, x: Any) -> Any:
        return super().response(self.prepared(x))

    def read_core(self, width: int, with_offset: bool) -> Reading[Any]:
        sources, trends = list[int](), dict[int, Trend]()
        for term in self.fitted.terms:
            if term.istensor or (not term.isintercept and getattr(term, "by", None) is not None):
                raise DeclinedError(Text("its term {term} reads more than one column").format(term=term))
            if type(term).__name__ != "LinearTerm":
                trends |= dict.fromkeys(range(len(sources), len(sources) + term.n_coefs), Trend.ANY)
            sources += [-1 if term.isintercept else term.feature] * term.n_coefs
        core = Linear(np.asarray(self.fitted.coef_, float)[:, None], np.zeros(1))
        return Reading(core, self._design_matrix, np.array(sources), trends=trends)

    def column_shapes(self, reading: Reading[Any], sample_row: Callable[[], Any]) -> dict[int, PieceShape]:
        shapes = [shape for term in self.fitted.terms for shape in [_of_spline(term)] * term.n_coefs]
        return {j: shape for j, shape in enumerate(shapes) if shape}

    def _design_matrix(self, x: Any) -> Array:
        matrix: Array = self.fitted._modelmat(x).tocsr()
        return matrix


def _of_spline(term: Any) -> PieceShape | None:
    """Its knots are evenly spaced, and it goes on as a line beyond them. A factor is a spline of degree 0."""
    if type(term).__name__ not in ("SplineTerm", "FactorTerm") or term.basis != "ps":
        return None
    knots = np.linspace(min(term.edge_knots_), max(term.edge_knots_), 1 + term.n_splines - term.spline_order)
    if term.spline_order:
        return PieceShape(term.spline_order, False, knots)
    return PieceShape(0, cuts=np.concatenate([_jumps(term, knots, dtype) for dtype in (np.float32, np.float64)]))


def _jumps(term: Any, knots: Floats, dtype: type) -> Floats:
    """The first value after each step. pygam rescales its input, so rounding moves a step a little off its knot."""

    def basis(values: Array) -> Array:
        return np.asarray(term.build_columns(np.tile(values[:, None], term.feature + 1)).toarray())

    lows, highs = ((knots + side * (knots[1] - knots[0]) / 4).astype(dtype) for side in (-1, 1))
    before = basis(lows)
    while ((lows < (middles := lows / 2 + highs / 2)) & (middles < highs)).any():
        has_jumped = (basis(middles) != before).any(axis=1)
        lows, highs = np.where(has_jumped, lows, middles), np.where(has_jumped, middles, highs)
    return np.asarray(highs, float)


adapt = PygamAdapter
