"""Which input column each output column of preprocessing comes from.

Only classes that are known to work column by column are read, and only from what they learned in fitting.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from paribus._models.readers import library_steps
from paribus._models.readers.origins import Origin, Origins, OwnStep, Rule, picked, repeated, sign_of, then, trend_of
from paribus._models.structure import DeclinedError, Trend


def trace(steps: Iterable[Any], origins: Origins) -> Origins:
    """The origins of the columns that come out of the steps, from those of the columns that go in."""
    for step in steps:
        if step is None or (isinstance(step, str) and step == "passthrough"):
            continue
        kind = type(step)
        rule = (
            kind.trace if isinstance(step, OwnStep) else _RULES.get((kind.__module__.partition(".")[0], kind.__name__))
        )
        if rule is None or "transform" in vars(step):
            raise DeclinedError(f"its step {kind.__name__} is not known to work column by column")
        origins = rule(step, origins)
    return origins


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
            raise DeclinedError("its step PolynomialFeatures multiplies different columns")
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
        raise DeclinedError("its FunctionTransformer holds a function that may mix rows or columns")
    if step.kw_args:
        raise DeclinedError("its FunctionTransformer passes options to its function")
    return then(origins, trend_of(function))


def _side_by_side(step: Any, branches: Sequence[tuple[str, Any, Origins]]) -> Origins:
    outputs = []
    for name, transformer, origins in branches:
        if origins and not (isinstance(transformer, str) and transformer == "drop"):
            weighted = name in (step.transformer_weights or {})
            outputs += then(trace([transformer], origins), Trend.MONOTONE if weighted else Trend.SAME)
    return outputs


def _by_columns(step: Any, origins: Origins) -> Origins:
    inputs = step._transformer_to_input_indices  # names, masks, slices and functions, as resolved in fitting
    return _side_by_side(step, [(name, own, picked(origins, inputs[name])) for name, own, _ in step.transformers_])


def _union(step: Any, origins: Origins) -> Origins:
    return _side_by_side(step, [(name, own, origins) for name, own in step.transformer_list])


def _pipeline(step: Any, origins: Origins) -> Origins:
    return trace(transformers_of(step), origins)


def transformers_of(pipeline: Any) -> list[Any]:
    """A sampler acts only in fitting."""
    return [step for _, step in pipeline.steps if not hasattr(step, "fit_resample")]


def _on_some_columns(step: Any, origins: Origins) -> Origins:
    """feature-engine's wrapper puts a transformer's columns in place or, if it makes new ones, last."""
    inputs = dict(zip(step.feature_names_in_, origins, strict=True))
    outputs = trace([step.transformer_], [inputs[name] for name in step.variables_])
    if type(step.transformer_).__name__ in ("OneHotEncoder", "PolynomialFeatures"):
        return [origin for name, origin in inputs.items() if name not in step.variables_] + outputs
    if hasattr(step, "features_to_drop_"):
        return [origin for name, origin in inputs.items() if name not in step.features_to_drop_]
    return list((inputs | dict(zip(step.variables_, outputs, strict=True))).values())


_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "PowerTransformer", "QuantileTransformer")
_SELECTORS = (
    *("VarianceThreshold", "SelectKBest", "SelectPercentile", "SelectFpr", "SelectFdr", "SelectFwe"),
    *("GenericUnivariateSelect", "SelectFromModel", "RFE", "RFECV", "SequentialFeatureSelector"),
)
_SKLEARN_RULES: dict[str, Rule] = {
    **dict.fromkeys((*_SCALERS, "Binarizer"), _monotone),
    **dict.fromkeys(_SELECTORS, _selector),
    "SimpleImputer": _imputer,
    "MissingIndicator": _indicator,
    "OneHotEncoder": _one_hot,
    "OrdinalEncoder": lambda _, origins: then(origins, Trend.ANY),
    "TargetEncoder": _target_encoder,
    "SplineTransformer": _splines,
    "KBinsDiscretizer": _bins,
    "PolynomialFeatures": _powers,
    "FunctionTransformer": _function,
    "ColumnTransformer": _by_columns,
    "FeatureUnion": _union,
    "Pipeline": _pipeline,
    "FrozenEstimator": lambda step, origins: trace([step.estimator], origins),
}
# By package and class.
_RULES: dict[tuple[str, str], Rule] = {
    **{("sklearn", name): rule for name, rule in _SKLEARN_RULES.items()},
    **{(package, name): rule for package, rules in library_steps.RULES.items() for name, rule in rules.items()},
    **dict.fromkeys((("imblearn", "Pipeline"), ("feature_engine", "Pipeline")), _pipeline),
    ("feature_engine", "SklearnTransformerWrapper"): _on_some_columns,
}
