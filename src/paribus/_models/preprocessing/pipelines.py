"""Which input column each output column of preprocessing comes from.

Only classes that are known to work column by column are read, and only from what they learned in fitting.
"""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paribus._models.preprocessing import library_steps
from paribus._models.preprocessing.origins import (
    Origin,
    Origins,
    OwnStep,
    Rule,
    SampleRow,
    input_positions,
    names_of,
    picked,
    repeated,
    sign_of,
    then,
    trend_of,
)
from paribus._models.structure import DeclinedError, Trend
from paribus._models.wrappers import active_steps, run_steps, steps_of, wrapped_estimator
from paribus._text import Text


class Branch(NamedTuple):
    """Steps inside another step, whose output is that of its branches side by side."""

    steps: list[Any]
    columns: list[int] | None = None  # of the outer step's input; None for all of it
    is_weighted: bool = False


def trace(steps: Iterable[Any], origins: Origins, sample_row: SampleRow) -> Origins:
    """The origins of the columns that come out of the steps, from those of the columns that go in."""
    for step in active_steps(steps):
        branches = branches_of(step, len(origins), sample_row)
        if branches is None:
            origins = _trace_step(step, origins, sample_row)
        else:
            origins = [origin for branch in branches for origin in _trace_branch(branch, origins, sample_row)]
        sample_row = cache(partial(transformed, [step], sample_row))
    return origins


def branches_of(step: Any, width: int, sample_row: SampleRow) -> list[Branch] | None:
    """None for a step that holds no others."""
    rule = None if "transform" in vars(step) else _CONTAINERS.get(_kind(step))
    return None if rule is None else list(rule(step, width, sample_row))


def transformed(steps: Iterable[Any], sample_row: SampleRow) -> Any:
    return run_steps(steps, deepcopy(sample_row()))  # a step may work in place


def columns_at(x: Any, positions: int | list[int] | None) -> Any:
    from sklearn.utils import _safe_indexing

    return x if positions is None else _safe_indexing(x, positions, axis=1)


def _kind(step: Any) -> tuple[str, str]:
    return type(step).__module__.partition(".")[0], type(step).__name__


def _trace_branch(branch: Branch, origins: Origins, sample_row: SampleRow) -> Origins:
    inputs = origins if branch.columns is None else picked(origins, branch.columns)
    outputs = trace(branch.steps, inputs, lambda: columns_at(sample_row(), branch.columns))
    return then(outputs, Trend.MONOTONE if branch.is_weighted else Trend.SAME)


def _trace_step(step: Any, origins: Origins, sample_row: SampleRow) -> Origins:
    rule = type(step).trace if isinstance(step, OwnStep) else _RULES.get(_kind(step))
    if rule is None or "transform" in vars(step):
        raise DeclinedError(
            Text("its step {kind} is not known to work column by column").format(kind=type(step).__name__)
        )
    positions = input_positions(step, len(origins), sample_row)
    outputs = rule(step, picked(origins, positions))
    if _kind(step)[0] != "category_encoders" or positions == list(range(len(origins))):
        return outputs
    # These encoders leave the columns in the order in which they came.
    names = names_of(transformed([step], sample_row))
    if names is None:
        raise DeclinedError(
            Text("its step {kind} was fitted on columns in another order").format(kind=type(step).__name__)
        )
    return picked(outputs, map(list(step.get_feature_names_out()).index, names))


def _monotone(_: Any, origins: Origins) -> Origins:
    return then(origins, Trend.MONOTONE)


def _selector(step: Any, origins: Origins) -> Origins:
    return picked(origins, step.get_support(indices=True))


def _gaps_replaced(step: Any, origins: Origins) -> Origins:
    return [origin.filled(step.missing_values) for origin in origins]


def _indicator(step: Any, origins: Origins) -> Origins:
    return then(picked(_gaps_replaced(step, origins), step.features_), Trend.MONOTONE)


def _imputer(step: Any, origins: Origins) -> Origins:
    # A column that was empty in fitting has NaN for its statistic, and is dropped.
    kept = [j for j, fill in enumerate(step.statistics_) if step.keep_empty_features or not _is_nan(fill)]
    indicators = _indicator(step.indicator_, origins) if step.add_indicator else []
    return picked(_gaps_replaced(step, origins), kept) + indicators


def _is_nan(value: Any) -> bool:
    return isinstance(value, float | np.floating) and bool(np.isnan(value))


def _one_hot(step: Any, origins: Origins) -> Origins:
    counts = np.array([len(levels) for levels in step.categories_])
    for j, rare in enumerate(getattr(step, "infrequent_categories_", ())):
        counts[j] -= 0 if rare is None else len(rare) - 1  # they share one column
    if step.drop_idx_ is not None:
        counts -= [dropped is not None for dropped in step.drop_idx_]
    return repeated(origins, counts)


def _target_encoder(step: Any, origins: Origins) -> Origins:
    return repeated(origins, [len(step.encodings_) // len(origins)] * len(origins))


def _splines(step: Any, origins: Origins) -> Origins:
    return repeated(origins, [step.n_features_out_ // len(origins)] * len(origins))


def _bins(step: Any, origins: Origins) -> Origins:
    if step.dtype in (None, np.float64):  # or else it rounds first
        origins = [one.binned(ends[1:-1], Trend.MONOTONE) for one, ends in zip(origins, step.bin_edges_, strict=True)]
    return _monotone(step, origins) if step.encode == "ordinal" else repeated(origins, step.n_bins_)


def _powers(step: Any, origins: Origins) -> Origins:
    outputs = []
    for powers in step.powers_:
        factors = picked(origins, np.flatnonzero(powers))
        positions = {factor.position for factor in factors} - {-1}
        if len(positions) > 1:
            raise DeclinedError(Text("its step PolynomialFeatures multiplies different columns"))
        outputs.append(factors[0] if powers.sum() == 1 else Origin(max(positions, default=-1)).then(Trend.ANY))
    return outputs


def _function(step: Any, origins: Origins) -> Origins:
    function = step.func
    if function is None:
        return origins
    if function is np.interp:
        is_monotone = set(step.kw_args) == {"xp", "fp"} and not np.isnan(sign_of(step.kw_args["fp"]))
        return then(origins, Trend.MONOTONE if is_monotone else Trend.ANY)
    if not isinstance(function, np.ufunc) or (function.nin, function.nout, function.signature) != (1, 1, None):
        raise DeclinedError(Text("its FunctionTransformer holds a function that may mix rows or columns"))
    if step.kw_args:
        raise DeclinedError(Text("its FunctionTransformer passes options to its function"))
    return then(origins, trend_of(function))


def _side_by_side(step: Any, named: Iterable[tuple[str, Any, list[int] | None]]) -> Iterator[Branch]:
    for name, transformer, columns in named:
        if columns != [] and not (isinstance(transformer, str) and transformer == "drop"):
            yield Branch([transformer], columns, name in (step.transformer_weights or {}))


def _by_columns(step: Any, width: int, sample_row: SampleRow) -> Iterator[Branch]:
    inputs = step._transformer_to_input_indices  # names, masks, slices and functions, as resolved in fitting
    positions = input_positions(step, width, sample_row)
    return _side_by_side(
        step, [(name, own, [positions[j] for j in inputs[name]]) for name, own, _ in step.transformers_]
    )


def _union(step: Any, *_: Any) -> Iterator[Branch]:
    return _side_by_side(step, [(name, own, None) for name, own in step.transformer_list])


def _pipeline(step: Any, *_: Any) -> list[Branch]:
    return [Branch(steps_of(step))]


def _on_some_columns(step: Any, origins: Origins) -> Origins:
    """feature-engine's wrapper puts a transformer's columns in place or, if it makes new ones, last."""
    inputs = dict(zip(step.feature_names_in_, origins, strict=True))
    sample_row = partial(pd.DataFrame, columns=step.variables_)
    outputs = trace([step.transformer_], [inputs[name] for name in step.variables_], sample_row)
    if type(step.transformer_).__name__ in ("OneHotEncoder", "PolynomialFeatures"):
        return [origin for name, origin in inputs.items() if name not in step.variables_] + outputs
    if hasattr(step, "features_to_drop_"):
        return [origin for name, origin in inputs.items() if name not in step.features_to_drop_]
    return list((inputs | dict(zip(step.variables_, outputs, strict=True))).values())


_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "PowerTransformer", "QuantileTransformer")
SELECTORS = (
    *("VarianceThreshold", "SelectKBest", "SelectPercentile", "SelectFpr", "SelectFdr", "SelectFwe"),
    *("GenericUnivariateSelect", "SelectFromModel", "RFE", "RFECV", "SequentialFeatureSelector"),
)
_SKLEARN_RULES: dict[str, Rule] = {
    **dict.fromkeys((*_SCALERS, "Binarizer"), _monotone),
    **dict.fromkeys(SELECTORS, _selector),
    "SimpleImputer": _imputer,
    "MissingIndicator": _indicator,
    "OneHotEncoder": _one_hot,
    "OrdinalEncoder": lambda _, origins: then(origins, Trend.ANY),
    "TargetEncoder": _target_encoder,
    "SplineTransformer": _splines,
    "KBinsDiscretizer": _bins,
    "PolynomialFeatures": _powers,
    "FunctionTransformer": _function,
}
# By package and class.
_RULES: dict[tuple[str, str], Rule] = {
    **{("sklearn", name): rule for name, rule in _SKLEARN_RULES.items()},
    **{(package, name): rule for package, rules in library_steps.RULES.items() for name, rule in rules.items()},
    ("feature_engine", "SklearnTransformerWrapper"): _on_some_columns,
}
_CONTAINERS: dict[tuple[str, str], Callable[[Any, int, SampleRow], Iterable[Branch]]] = {
    **{(package, "Pipeline"): _pipeline for package in ("sklearn", "imblearn", "feature_engine")},
    ("sklearn", "ColumnTransformer"): _by_columns,
    ("sklearn", "FeatureUnion"): _union,
    ("sklearn", "FrozenEstimator"): lambda step, *_: [Branch([wrapped_estimator(step)])],
    ("paribus", "SideBySide"): lambda step, *_: step.branches,
}
