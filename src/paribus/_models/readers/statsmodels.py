"""statsmodels' linear and generalised linear models, and which column each term of a patsy formula reads."""

import ast
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from paribus._models.linear import Linear
from paribus._models.preprocessing.origins import trend_of
from paribus._models.preprocessing.shapes import PieceShape, call_in, of_arithmetic, of_levels
from paribus._models.structure import DeclinedError, Reading, Trend, unknown_kind
from paribus._text import Text
from paribus._types import Floats, Ints

# Their first parameters are the design matrix's slopes. Any others, such as a dispersion, don't move the mean.
_LINEAR = {
    *("OLS", "WLS", "GLS", "GLSAR", "QuantReg", "RLM", "MixedLM", "GLM", "GEE", "Logit", "Probit"),
    *("Poisson", "NegativeBinomial", "NegativeBinomialP", "GeneralizedPoisson"),
}
# patsy's own functions that work row by row, with whatever they remember from fitting.
_PATSY_FUNCTIONS = {"I", "C", "Center", "Standardize", "BS", "CR", "CC"}
_CONTRASTS = {"Treatment", "Sum", "Poly", "Diff", "Helmert"}
_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.List, ast.Tuple, ast.keyword)


def read_statsmodels(adapter: Any, width: int) -> Reading[Linear]:
    """`width` is the number of columns that the adapter is handed."""
    model = adapter.fitted.model
    if type(model).__name__ not in _LINEAR or not type(model).__module__.startswith("statsmodels."):
        raise unknown_kind(model)
    if adapter.link is None:
        raise DeclinedError(Text("its link is not known"))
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


def formula_matrix(model: Any, frame: Any) -> Floats:
    (matrix,) = import_module("patsy").build_design_matrices([design_info(model)], frame, NA_action="raise")
    return np.asarray(matrix, dtype=np.float64)


def formula_sources(model: Any, names: Sequence[str]) -> tuple[Ints, dict[int, Trend]]:
    """For each column of the design matrix: the position in `names` of the one that it reads, or -1; and its trend."""
    info = design_info(model)
    sources, trends = np.full(len(info.column_names), -1), dict[int, Trend]()
    for term, columns in info.term_slices.items():
        read: set[str] = set()
        trend = Trend.ANY
        for factor in term.factors:
            own = _Factor(factor.code, names, info.factor_infos[factor].state["eval_env"].namespace)
            read |= own.columns_read()
            if len(term.factors) == 1 and info.factor_infos[factor].type == "numerical":
                trend = own.trend()
        trends |= dict.fromkeys(range(columns.start, columns.stop), trend)
        if len(read) > 1:
            raise DeclinedError(Text("its term {name} reads more than one column").format(name=term.name()))
        sources[columns] = names.index(read.pop()) if read else -1
    return sources, trends


def design_info(model: Any) -> Any:
    info = getattr(model.data, "model_spec", None) or getattr(model.data, "design_info", None)  # renamed in 0.15
    if not type(info).__module__.startswith("patsy."):
        raise DeclinedError(Text("its formula was not built by patsy"))
    return info


class _Factor:
    """A factor's code, which must be made of parts that are known to work row by row."""

    def __init__(self, code: str, names: Sequence[str], scope: Any) -> None:
        self.code, self.names, self.scope = code, names, scope

    def columns_read(self) -> set[str]:
        return self._read(ast.parse(self.code.strip(), mode="eval").body)

    def trend(self) -> Trend:
        return self._trend(ast.parse(self.code.strip(), mode="eval").body)

    def _trend(self, node: ast.AST) -> Trend:
        if not isinstance(node, ast.Call) or len(node.args) != 1 or node.keywords:
            return Trend.SAME if isinstance(node, ast.Name) else Trend.ANY
        function = self._value(node.func)
        if _patsy_name(function) == "Q":
            return Trend.SAME
        own = Trend.MONOTONE if _patsy_name(function) in ("I", "Center", "Standardize") else trend_of(function)
        return max(own, self._trend(node.args[0]))

    def _read(self, node: ast.AST) -> set[str]:
        if isinstance(node, ast.Name) and node.id in self.names:
            return {node.id}
        if isinstance(node, ast.Call):
            return self._read_call(node)
        if isinstance(node, _OPERATIONS) and not isinstance(getattr(node, "op", None), ast.MatMult):
            parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
            return set().union(*map(self._read, parts))
        if isinstance(node, ast.Constant) or np.isscalar(self._value(node)):
            return set()
        raise self._declined()

    def _read_call(self, call: ast.Call) -> set[str]:
        function, arguments = self._value(call.func), [*call.args, *call.keywords]
        own = _patsy_name(function)
        if own == "Q" and isinstance(quoted := call.args[0], ast.Constant) and quoted.value in self.names:
            return {str(quoted.value)}
        if own in _PATSY_FUNCTIONS and call.args and all(map(self._is_setting, arguments[1:])):
            return self._read(arguments[0])
        if (isinstance(function, np.ufunc) and function.signature is None) or function is np.clip:
            return set().union(*map(self._read, arguments))
        if function is np.where and len(call.args) == 3:
            return set().union(*map(self._read, arguments))
        raise self._declined()

    def _is_setting(self, argument: ast.AST) -> bool:
        """Whether an argument, such as knots or a contrast, owes nothing to the rows."""
        for node in ast.walk(argument):
            if isinstance(node, ast.Name) and node.id in self.names:
                return False
            if isinstance(node, ast.Call) and _patsy_name(self._value(node.func)) not in _CONTRASTS:
                return False
        return True

    def _value(self, node: ast.AST) -> Any:
        """What a name such as `np.log` stood for when the model was fitted; None for any other code."""
        if isinstance(node, ast.Attribute):
            return getattr(self._value(node.value), node.attr, None)
        return self.scope.get(node.id) if isinstance(node, ast.Name) and node.id not in self.names else None

    def _declined(self) -> DeclinedError:
        return DeclinedError(Text("its term {code} is not known to work row by row").format(code=self.code))


def _patsy_name(function: Any) -> str | None:
    function = getattr(function, "__patsy_stateful_transform__", function)
    return function.__name__ if str(getattr(function, "__module__", "")).startswith("patsy.") else None


def patsy_shapes(model: Any) -> dict[int, PieceShape]:
    """For the columns of a statsmodels formula of which more is known than a trend."""
    info, shapes = design_info(model), dict[int, PieceShape]()
    for term, columns in info.term_slices.items():
        if len(term.factors) == 1 and (shape := _of_factor(info.factor_infos[term.factors[0]])):
            shapes |= dict.fromkeys(range(columns.start, columns.stop), shape)
    return shapes


def _of_factor(factor: Any) -> PieceShape | None:
    """Levels, a spline or a polynomial of a bare column. The reader has seen to it that calls are patsy's own."""
    called, inner = call_in(factor.factor.code)
    if factor.type == "categorical":
        return of_levels(factor.categories) if isinstance(inner, ast.Name) and called in (None, "C") else None
    if called in ("bs", "cr") and isinstance(inner, ast.Name):
        (spline,) = factor.state["transforms"].values()
        return PieceShape(max(getattr(spline, "_degree", 3), 1), False, np.asarray(spline._all_knots, float))
    return of_arithmetic(inner) if called in ("I", "center", "standardize") else None
