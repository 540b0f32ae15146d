"""How one step's output follows one input: where its pieces meet, and what form it has between."""

import ast
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from paribus._models.forest import Forest
from paribus._models.structure import Reading, Trend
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


def step_shape(step: Any, column: int) -> PieceShape | None:
    """Where more is known of a step than its trend."""
    kind = type(step).__name__ if type(step).__module__.startswith("sklearn.") else None
    if kind in _AFFINE or (kind == "MinMaxScaler" and not step.clip):
        return None if getattr(step, "clip", False) else PieceShape(1)
    if kind in ("SimpleImputer", "MissingIndicator"):
        return PieceShape(1, cuts=_numbers([step.missing_values]), keeps_labels=True)
    if kind in ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder"):
        return _of_levels(step.categories_[column])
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


def _of_levels(levels: Sequence[Any]) -> PieceShape:
    return PieceShape(0, cuts=_numbers(levels), levels=list(levels))


def _numbers(values: Sequence[Any]) -> Floats:
    found = np.array([value for value in values if isinstance(value, int | float | np.number)], float)
    return np.asarray(found[np.isfinite(found)])


def estimator_shapes(adapter: Any, reading: Reading[Any], handed: Callable[[], Any]) -> list[PieceShape]:
    """For each column of the estimator's matrix. `handed` gives a row as the estimator takes it."""
    sources = reading.sources.tolist()
    shapes = [shape_of(reading.trends.get(j, Trend.SAME), reading.cuts.get(j)) for j in range(len(sources))]
    fitted, library = adapter.fitted, type(adapter).__module__.rpartition(".")[2]
    if getattr(adapter, "has_formula", False):
        return _of_formula(fitted.model, shapes)
    levels: dict[int, Sequence[Any]] = {}
    if getattr(fitted, "is_categorical_", None) is not None:  # histogram boosting puts these columns first
        known = fitted._preprocessor.named_transformers_["encoder"].categories_
        return [*map(_of_levels, known), *shapes[len(known) :]]
    if library == "lightgbm" and adapter.booster.pandas_categorical:
        positions = [j for j, dtype in enumerate(getattr(handed(), "dtypes", ())) if str(dtype) == "category"]
        levels = dict(zip(positions, adapter.booster.pandas_categorical, strict=False))
    if library == "xgboost":
        stored = enumerate(reading.encode.labels)  # type: ignore[attr-defined]
        levels = {j: labels for j, entry in stored if (labels := _xgboost_labels(entry))}
    if library == "catboost" and isinstance(reading.core, Forest):  # it hashes a number that stands for a level
        return [PieceShape(None, False) if reading.core.splits_on_levels(j) else own for j, own in enumerate(shapes)]
    return [shape._replace(levels=levels.get(j)) for j, shape in enumerate(shapes)]


def _xgboost_labels(stored: Any) -> list[Any]:
    """None are given for text outside ASCII, which it doesn't keep whole."""
    if "offsets" not in stored:
        return list(stored["values"].tolist())
    text = stored["values"].tobytes()
    return [text[start:end].decode() for start, end in pairwise(stored["offsets"].tolist())] if text.isascii() else []


def _of_formula(model: Any, shapes: list[PieceShape]) -> list[PieceShape]:
    from paribus._models.readers.formulas import design_info

    info = design_info(model)
    for term, columns in info.term_slices.items():
        if len(term.factors) == 1 and (shape := _of_factor(info.factor_infos[term.factors[0]])):
            shapes[columns] = [shape] * len(shapes[columns])
    return shapes


def _of_factor(factor: Any) -> PieceShape | None:
    """Levels, a spline or a polynomial of a bare column. The reader has seen to it that calls are patsy's own."""
    node = ast.parse(factor.factor.code.strip(), mode="eval").body
    inner = node.args[0] if isinstance(node, ast.Call) and node.args else node
    called = getattr(getattr(node, "func", None), "id", None)
    if factor.type == "categorical":
        return _of_levels(factor.categories) if isinstance(inner, ast.Name) and called in (None, "C") else None
    if called in ("bs", "cr") and isinstance(inner, ast.Name):
        (spline,) = factor.state["transforms"].values()
        return PieceShape(max(getattr(spline, "_degree", 3), 1), False, np.asarray(spline._all_knots, float))
    degree = _degree(inner) if called in ("I", "center", "standardize") else None
    return None if degree is None else PieceShape(degree, degree <= 1)


def _degree(node: ast.AST) -> int | None:
    """At most, of sums, products and whole powers of names and numbers."""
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
