"""Which input column each output column of scikit-learn's preprocessing comes from.

Only classes that are known to work column by column are read, and only from what they learned in fitting.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from paribus._models.structure import Course, DeclinedError

Origin: TypeAlias = tuple[int, Course]  # the position of a raw column, or -1 for a constant
Origins: TypeAlias = list[Origin]

_MONOTONE_FUNCTIONS = ("positive", "negative", "exp", "exp2", "expm1", "cbrt", "arcsinh", "sinh", "tanh", "arctan")
_STEP_FUNCTIONS = ("floor", "ceil", "rint", "trunc", "sign")
_FUNCTION_COURSES = {
    **{getattr(np, name): Course.MONOTONE for name in (*_MONOTONE_FUNCTIONS, *_STEP_FUNCTIONS)},
    **dict.fromkeys((np.log, np.log2, np.log10, np.log1p, np.sqrt), Course.MONOTONE_WHERE_DEFINED),
}


def trace(steps: Iterable[Any], origins: Origins) -> Origins:
    """The origins of the columns that come out of the steps, from those of the columns that go in."""
    for step in steps:
        if step is None or (isinstance(step, str) and step == "passthrough"):
            continue
        kind = type(step)
        rule = _RULES.get(kind.__name__) if kind.__module__.startswith("sklearn.") else None
        if rule is None or "transform" in vars(step):
            raise DeclinedError(f"its step {kind.__name__} is not known to work column by column")
        origins = rule(step, origins)
    return origins


def _then(origins: Origins, course: Course) -> Origins:
    return [(position, max(before, course)) for position, before in origins]


def _repeated(origins: Origins, counts: Iterable[int]) -> Origins:
    return [origin for origin, count in zip(_then(origins, Course.ANY), counts, strict=True) for _ in range(count)]


def _picked(origins: Origins, positions: Iterable[int]) -> Origins:
    return [origins[position] for position in positions]


def _monotone(_: Any, origins: Origins) -> Origins:
    return _then(origins, Course.MONOTONE)


def _selector(step: Any, origins: Origins) -> Origins:
    return _picked(origins, step.get_support(indices=True))


def _gaps_replaced(step: Any, origins: Origins) -> Origins:
    """Order is lost if a number is taken for a gap: one that stands for it, or one outside a logarithm's domain."""
    marks_a_number = isinstance(step.missing_values, int | float | np.number) and not np.isnan(step.missing_values)
    return [
        (position, Course.ANY if marks_a_number or course == Course.MONOTONE_WHERE_DEFINED else course)
        for position, course in _then(origins, Course.MONOTONE)
    ]


def _indicator(step: Any, origins: Origins) -> Origins:
    return _picked(_gaps_replaced(step, origins), step.features_)


def _imputer(step: Any, origins: Origins) -> Origins:
    # A column that was empty in fitting has NaN for its statistic, and is dropped.
    kept = [j for j, fill in enumerate(step.statistics_) if step.keep_empty_features or not _is_nan(fill)]
    indicators = _indicator(step.indicator_, origins) if step.add_indicator else []
    return _picked(_gaps_replaced(step, origins), kept) + indicators


def _is_nan(value: Any) -> bool:
    return isinstance(value, float | np.floating) and bool(np.isnan(value))


def _one_hot(step: Any, origins: Origins) -> Origins:
    counts = np.array([len(levels) for levels in step.categories_])
    for j, rare in enumerate(getattr(step, "infrequent_categories_", ())):
        counts[j] -= 0 if rare is None else len(rare) - 1  # they share one column
    if step.drop_idx_ is not None:
        counts -= [dropped is not None for dropped in step.drop_idx_]
    return _repeated(origins, counts)


def _target_encoder(step: Any, origins: Origins) -> Origins:
    return _repeated(origins, [len(step.encodings_) // len(origins)] * len(origins))


def _splines(step: Any, origins: Origins) -> Origins:
    return _repeated(origins, [step.n_features_out_ // len(origins)] * len(origins))


def _bins(step: Any, origins: Origins) -> Origins:
    return _monotone(step, origins) if step.encode == "ordinal" else _repeated(origins, step.n_bins_)


def _powers(step: Any, origins: Origins) -> Origins:
    outputs = []
    for powers in step.powers_:
        factors = _picked(origins, np.flatnonzero(powers))
        positions = {position for position, _ in factors} - {-1}
        if len(positions) > 1:
            raise DeclinedError("its step PolynomialFeatures multiplies different columns")
        outputs.append(factors[0] if powers.sum() == 1 else (max(positions, default=-1), Course.ANY))
    return outputs


def _function(step: Any, origins: Origins) -> Origins:
    function = step.func
    if function is None:
        return origins
    if not isinstance(function, np.ufunc) or (function.nin, function.nout, function.signature) != (1, 1, None):
        raise DeclinedError("its FunctionTransformer holds a function that may mix rows or columns")
    if step.kw_args:
        raise DeclinedError("its FunctionTransformer passes options to its function")
    return _then(origins, _FUNCTION_COURSES.get(function, Course.ANY))


def _side_by_side(step: Any, branches: Sequence[tuple[str, Any, Origins]]) -> Origins:
    outputs = []
    for name, transformer, origins in branches:
        if origins and not (isinstance(transformer, str) and transformer == "drop"):
            weighted = name in (step.transformer_weights or {})
            outputs += _then(trace([transformer], origins), Course.MONOTONE if weighted else Course.SAME)
    return outputs


def _by_columns(step: Any, origins: Origins) -> Origins:
    inputs = step._transformer_to_input_indices  # names, masks, slices and functions, as resolved in fitting
    return _side_by_side(step, [(name, own, _picked(origins, inputs[name])) for name, own, _ in step.transformers_])


def _union(step: Any, origins: Origins) -> Origins:
    return _side_by_side(step, [(name, own, origins) for name, own in step.transformer_list])


_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "PowerTransformer", "QuantileTransformer")
_SELECTORS = (
    *("VarianceThreshold", "SelectKBest", "SelectPercentile", "SelectFpr", "SelectFdr", "SelectFwe"),
    *("GenericUnivariateSelect", "SelectFromModel", "RFE", "RFECV", "SequentialFeatureSelector"),
)
_RULES: dict[str, Callable[[Any, Origins], Origins]] = {
    **dict.fromkeys((*_SCALERS, "Binarizer"), _monotone),
    **dict.fromkeys(_SELECTORS, _selector),
    "SimpleImputer": _imputer,
    "MissingIndicator": _indicator,
    "OneHotEncoder": _one_hot,
    "OrdinalEncoder": lambda _, origins: _then(origins, Course.ANY),
    "TargetEncoder": _target_encoder,
    "SplineTransformer": _splines,
    "KBinsDiscretizer": _bins,
    "PolynomialFeatures": _powers,
    "FunctionTransformer": _function,
    "ColumnTransformer": _by_columns,
    "FeatureUnion": _union,
    "Pipeline": lambda step, origins: trace([own for _, own in step.steps], origins),
    "FrozenEstimator": lambda step, origins: trace([step.estimator], origins),
}
