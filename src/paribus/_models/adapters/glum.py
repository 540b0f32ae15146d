"""glum's generalised linear models, with categories or formulas."""

import ast
from collections.abc import Callable
from typing import Any

import numpy as np

from paribus._data.source import to_pandas
from paribus._models import links
from paribus._models.adapters.base import Adapter, real_names
from paribus._models.adapters.sklearn import require_fitted
from paribus._models.linear import Linear
from paribus._models.preprocessing.origins import trend_of
from paribus._models.preprocessing.shapes import (
    PieceShape,
    call_in,
    of_arithmetic,
    of_levels,
    of_levels_as_text,
    shape_of,
)
from paribus._models.structure import DeclinedError, Reading, Trend, finite_matrix
from paribus._text import Text
from paribus._types import Array

_LINKS = {"IdentityLink": links.IDENTITY, "LogLink": links.LOG, "LogitLink": links.LOGIT}
# formulaic's functions that work row by row, with whatever they remember from fitting.
_ROW_BY_ROW = {"C", "I", "Q", "bs", "cc", "cr", "cs", "poly", "center", "scale", "log", "log2", "log10", "exp"}


class GlumAdapter(Adapter):
    def __init__(self, fitted: Any) -> None:
        require_fitted(fitted)
        self.fitted, self.formula = fitted, getattr(fitted, "X_model_spec_", None)
        # `n_features_in_` counts a column for each level.
        if self.formula is None:
            self.names = real_names(dict.fromkeys(map(str, fitted.term_names_)), "_col_")
            self.width = len(set(fitted.term_names_))
        else:
            self.names = list(dict.fromkeys(name for term in self.formula.terms for name in self._reads(term)))
        self.link = _link(fitted.link_instance)

    def prepared(self, x: Any) -> Any:
        return to_pandas(x)

    def response(self, x: Any) -> Any:
        return self.fitted.predict(self.prepared(x))

    def _additive(self, x: Any) -> Any:
        return self.fitted.linear_predictor(self.prepared(x))

    def read_core(self, width: int, with_offset: bool) -> Reading[Any]:
        fitted, terms = self.fitted, [str(name) for name in self.fitted.term_names_]
        if self.formula is None:
            position = {name: j for j, name in enumerate(dict.fromkeys(terms))}
            plain = set(position) - set(map(str, getattr(fitted, "categorical_levels_", ())))
        else:
            position = {str(term): self._position(term) for term in self.formula.terms}
            plain = set(self.names or ())
        if self.formula is None and width != len(position):
            raise DeclinedError(Text("it ignores some of the columns that it is handed"))
        core = Linear(np.asarray(fitted.coef_, float)[:, None], np.zeros(1) + fitted.intercept_)
        trends = {j: Trend.ANY for j, term in enumerate(terms) if term not in plain or term != fitted.feature_names_[j]}
        return Reading(core, self._design_matrix, np.array([position[term] for term in terms]), trends=trends)

    def column_shapes(self, reading: Reading[Any], sample_row: Callable[[], Any]) -> dict[int, PieceShape]:
        terms = [str(name) for name in self.fitted.term_names_]
        if self.formula is None:
            known = {str(name): of_levels(own) for name, own in getattr(self.fitted, "categorical_levels_", {}).items()}
        else:
            lone = {str(term): term.factors[0].expr for term in self.formula.terms if len(term.factors) == 1}
            found = {term: self._shape(lone[term], terms.count(term)) for term in set(terms) & set(lone)}
            known = {term: shape for term, shape in found.items() if shape}
        return {j: known[term] for j, term in enumerate(terms) if term in known}

    def _shape(self, code: str, n_columns: int) -> PieceShape | None:
        """Of a formula's factor, from what formulaic remembers of it."""
        spec: Any = self.formula
        called, inner = (None, ast.Name(code)) if code in (self.names or ()) else call_in(code)
        levels, is_bare = spec.encoder_state[code][1].get("categories"), isinstance(inner, ast.Name)
        if levels is not None:
            return of_levels_as_text(levels) if is_bare and called in (None, "C") else None
        if called == "bs" and is_bare:  # the first knot is there once more than the degree
            knots = np.asarray(spec.transform_state[code]["knots"], float)
            return PieceShape(max(int((knots == knots[0]).sum()) - 1, 1), False, knots)
        if called == "poly" and is_bare:
            return PieceShape(n_columns, False)
        if called in (None, "I", "center", "scale"):
            return of_arithmetic(inner)
        return shape_of(trend_of(getattr(np, str(called).removeprefix("np."), None))) if is_bare else None

    def _design_matrix(self, x: Any) -> Array:
        return finite_matrix(self.fitted._convert_from_df(x).toarray() if hasattr(x, "columns") else x)

    def _reads(self, term: Any) -> list[str]:
        variables = self.formula.term_variables[term]  # type: ignore[union-attr]
        return sorted({str(variable.root) for variable in variables if variable.source == "data"})

    def _position(self, term: Any) -> int:
        """That of the one column that a term reads, or -1 for a constant."""
        read = self._reads(term)
        if len(read) > 1:
            raise DeclinedError(Text("its term {term} reads more than one column").format(term=term))
        if not all(factor.expr in read or _is_row_by_row(ast.parse(factor.expr.strip())) for factor in term.factors):
            raise DeclinedError(Text("its term {term} is not known to work row by row").format(term=term))
        return (self.names or []).index(read[0]) if read else -1


def _is_row_by_row(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute):
        return ast.unparse(node.value) == "np" and isinstance(getattr(np, node.attr, None), np.ufunc)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id not in _ROW_BY_ROW:
        return False
    return not isinstance(node, ast.Subscript | ast.MatMult) and all(map(_is_row_by_row, ast.iter_child_nodes(node)))


def _link(link: Any) -> links.Link:
    kind = type(link).__name__ if type(link).__module__.startswith("glum.") else ""
    if kind == "TweedieLink" and link.power in (0, 1):
        return links.LOG if link.power else links.IDENTITY
    if kind == "CloglogLink":
        return links.Link("cloglog", link.inverse, sign=1)
    return _LINKS.get(kind) or (links.Link("power", link.inverse) if kind == "TweedieLink" else links.SCORE)


adapt = GlumAdapter
