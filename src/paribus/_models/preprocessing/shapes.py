"""How one step's output follows one input: where its pieces meet, and what form it has between."""

import ast
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paribus._models.preprocessing.origins import Origin
from paribus._models.structure import Trend
from paribus._types import Floats

_NO_CUTS: Floats = np.zeros(0)
_DOMAIN_ENDS = np.array([-1.0, 0.0])  # of logarithms and roots
_AFFINE = ("StandardScaler", "MaxAbsScaler", "RobustScaler")


class PieceShape(NamedTuple):
    """What holds strictly between neighbouring cuts."""

    degree: int | None  # as a polynomial; None if it is none
    is_monotone: bool = True
    cuts: Floats = _NO_CUTS
    levels: Sequence[Any] | None = None  # the labels that the step knows
    keeps_labels: bool = False


def shape_of(trend: Trend, cuts: Floats | None = None) -> PieceShape:
    if cuts is not None:
        return PieceShape(0, cuts=cuts)
    if trend == Trend.SAME:
        return PieceShape(1, keeps_labels=True)
    return PieceShape(None, trend != Trend.ANY, _DOMAIN_ENDS if trend == Trend.MONOTONE_WHERE_DEFINED else _NO_CUTS)


def step_shape(step: Any, origin: Origin) -> PieceShape:
    """The shape of one output of a step. `origin` says which of the step's own inputs it comes from."""
    if origin.levels is not None:
        return of_levels(origin.levels)
    trend = Trend.SAME if origin.is_raw else origin.trend
    return _of_sklearn(step, origin.position) or shape_of(trend, origin.cuts)


def _of_sklearn(step: Any, column: int) -> PieceShape | None:
    kind = type(step).__name__ if type(step).__module__.startswith("sklearn.") else None
    if kind in _AFFINE or (kind == "MinMaxScaler" and not step.clip):
        return None if getattr(step, "clip", False) else PieceShape(1)
    if kind in ("SimpleImputer", "MissingIndicator"):
        return PieceShape(1, cuts=_numbers([step.missing_values]), keeps_labels=True)
    if kind in ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder"):
        return of_levels(step.categories_[column])
    if kind == "SplineTransformer" and step.extrapolation != "periodic":
        return PieceShape(max(step.degree, 1), False, step.bsplines_[column].t)
    if kind == "PolynomialFeatures":
        return PieceShape(int(step.powers_.max()), cuts=np.zeros(1))
    return _of_function(step.func, step.kw_args) if kind == "FunctionTransformer" else None


def _of_function(function: Any, options: Any) -> PieceShape | None:
    if function is np.interp and options.get("period") is None:
        return PieceShape(1, cuts=np.asarray(options["xp"], float))
    degrees = {np.absolute: 1, np.square: 2, np.reciprocal: None}
    return PieceShape(degrees[function], cuts=np.zeros(1)) if function in degrees else None


def of_levels(levels: Sequence[Any]) -> PieceShape:
    """For a step that treats all other values alike."""
    return PieceShape(0, cuts=_numbers(levels), levels=list(levels))


def of_levels_as_text(levels: Sequence[str]) -> PieceShape:
    """For a library that turns every level into text. That hides whether "1" was a number."""
    numbers = _numbers(pd.to_numeric(list(levels), errors="coerce").tolist())
    return PieceShape(0, cuts=numbers, levels=None if len(numbers) else list(levels))


def _numbers(values: Sequence[Any]) -> Floats:
    found = np.array([value for value in values if isinstance(value, Real)], float)
    return np.asarray(found[np.isfinite(found)])


def call_in(code: str) -> tuple[str | None, ast.AST]:
    """The function that a formula's factor calls, and its first argument; or None, and the whole factor."""
    node = ast.parse(code.strip(), mode="eval").body
    return (ast.unparse(node.func), node.args[0]) if isinstance(node, ast.Call) and node.args else (None, node)


def of_arithmetic(node: ast.AST) -> PieceShape | None:
    degree = _degree(node)
    return None if degree is None else PieceShape(degree, degree <= 1)


def _degree(node: ast.AST) -> int | None:
    """An upper bound on an expression's degree as a polynomial; None if it isn't one."""
    if isinstance(node, ast.Name | ast.Constant):
        return int(isinstance(node, ast.Name))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return _degree(node.operand)
    if not isinstance(node, ast.BinOp) or (left := _degree(node.left)) is None:
        return None
    if isinstance(node.op, ast.Pow):
        power = getattr(node.right, "value", None)
        return left * power if isinstance(power, int) else None
    if (right := _degree(node.right)) is None:
        return None
    if isinstance(node.op, ast.Add | ast.Sub):
        return max(left, right)
    return left + right if isinstance(node.op, ast.Mult) or (isinstance(node.op, ast.Div) and not right) else None
