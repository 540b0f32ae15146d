"""The column-wise steps of category_encoders, feature-engine and optbinning. They know their columns by name.

A class is here only if its own `transform` looks at each value alone. These don't: feature-engine's
RandomSampleImputer, its steps that drop rows or combine columns, and a HashingEncoder of several columns.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from paribus._models.readers.origins import CONSTANT, Origin, Origins, Rule
from paribus._models.structure import DeclinedError, Trend
from paribus._types import Name


def _by_name(step: Any, origins: Origins, changed: Mapping[Name, Origin]) -> Origins:
    """`changed` has the columns that the step makes or alters. The others pass through it."""
    names = list(step.get_feature_names_out())
    if len(set(names)) < len(names):
        raise DeclinedError(f"its step {type(step).__name__} gives two columns one name")
    known = {**_inputs(step, origins), **changed}
    return [known[name]._replace(label=name) for name in names]


def _inputs(step: Any, origins: Origins) -> dict[Name, Origin]:
    return dict(zip(step.feature_names_in_, origins, strict=True))


def _category_encoder(step: Any, origins: Origins) -> Origins:
    if getattr(step, "composite_members_", None):
        raise DeclinedError(f"its step {type(step).__name__} encodes several columns together")
    if callable(getattr(step, "handle_unknown", None)) or callable(getattr(step, "handle_missing", None)):
        raise DeclinedError(f"its step {type(step).__name__} holds a function that may mix rows")
    inputs = _inputs(step, origins)
    changed = {name: inputs[name].then(Trend.ANY) for name in step.cols}
    made = {new: changed[name] for name, table in _tables(step) for new in table.columns}
    for new in set(step.get_feature_names_out()) - set(made) - set(inputs):
        # Older contrast encoders add an intercept. Hashing numbers its columns, and the rest name theirs.
        sources = [name for name in changed if len(changed) == 1 or str(new).startswith(f"{name}_")]
        if new != "intercept" and len(sources) != 1:
            raise DeclinedError(f"its step {type(step).__name__} may encode several columns together")
        made[new] = CONSTANT if new == "intercept" else changed[sources[0]]
    return _by_name(step, origins, changed | made)


def _hashing_encoder(step: Any, origins: Origins) -> Origins:
    if len(step.cols) > 1:
        raise DeclinedError("its step HashingEncoder encodes several columns together")
    return _category_encoder(step, origins)


def _tables(step: Any) -> Iterable[tuple[Name, Any]]:
    """For each column that becomes several, a table whose columns are those."""
    mapping = getattr(step, "mapping", None) or {}
    pairs = mapping.items() if isinstance(mapping, dict) else [(one["col"], one.get("mapping")) for one in mapping]
    return [(name, table) for name, table in pairs if isinstance(table, pd.DataFrame)]


def _in_place(change: Callable[[Any, Name, Origin], Origin]) -> Rule:
    """For a step of feature-engine that alters its `variables_`."""

    def rule(step: Any, origins: Origins) -> Origins:
        inputs = _inputs(step, origins)
        return _by_name(step, origins, {name: change(step, name, inputs[name]) for name in step.variables_})

    return rule


def _following(trend: Trend) -> Rule:
    return _in_place(lambda step, name, origin: origin.then(trend))


def _discretised(step: Any, name: Name, origin: Origin) -> Origin:
    """Values outside the outer edges become NaN, and boundaries are text."""
    edges = step.binner_dict_[name]
    if not isinstance(edges, list | np.ndarray):  # a tree, which gives its predictions
        return origin.then(Trend.ANY)
    is_text = getattr(step, "return_boundaries", False) or getattr(step, "bin_output", "") == "boundaries"
    return origin.binned(edges, Trend.MONOTONE if np.isinf([edges[0], edges[-1]]).all() and not is_text else Trend.ANY)


def _with_new_columns(count: Callable[[Any, Name], int], trend: Trend) -> Rule:
    """For a step of feature-engine that appends so many columns for each of its `variables_`, in their order."""

    def rule(step: Any, origins: Origins) -> Origins:
        inputs = _inputs(step, origins)
        made = [inputs[name].then(Trend.ANY) for name in step.variables_ for _ in range(count(step, name))]
        names = step.get_feature_names_out()
        changed = {name: inputs[name].then(trend) for name in step.variables_}
        return _by_name(step, origins, changed | dict(zip(names[len(names) - len(made) :], made, strict=True)))

    return rule


def binning_process(step: Any, origins: Origins) -> Origins:
    names = list(step.variable_names)
    labelled = {origin.label: origin for origin in origins}
    inputs = labelled if set(labelled) == set(names) else dict(zip(names, origins, strict=True))
    return [_binned(step.get_binned_variable(name), inputs[name]) for name in step.get_support(names=True).tolist()]


def _binned(binning: Any, origin: Origin) -> Origin:
    if not type(binning).__module__.startswith("optbinning."):
        raise DeclinedError(f"its binning {type(binning).__name__} is not known to work row by row")
    if getattr(binning, "dtype", None) != "numerical":  # levels, or a piecewise polynomial
        return origin.then(Trend.ANY)
    codes = [] if binning.special_codes is None else binning.special_codes
    groups = codes.values() if isinstance(codes, dict) else [codes]
    special = pd.to_numeric([code for group in groups for code in np.ravel(group)], errors="coerce")
    return origin.binned([*binning.splits, *special])


_CATEGORY_ENCODERS = (
    *("BackwardDifference", "BaseN", "Binary", "CatBoost", "Count", "CountTarget", "GLMM", "Gray", "Helmert"),
    *("JamesStein", "LeaveOneOut", "MEstimate", "MultiHot", "OneHot", "Ordinal", "Polynomial", "Quantile"),
    *("RankHot", "Sum", "Summary", "Target", "WOE"),
)
_ENCODERS = ("CountFrequency", "DecisionTree", "Mean", "Ordinal", "RareLabel", "WoE")
_IMPUTERS = ("ArbitraryNumber", "Categorical", "EndTail", "MeanMedian")
_DISCRETISERS = ("Arbitrary", "DecisionTree", "EqualFrequency", "EqualWidth", "GeometricWidth")
_SELECTORS = (
    *("DropFeatures", "DropConstantFeatures", "DropDuplicateFeatures", "DropCorrelatedFeatures", "MRMR"),
    *("SmartCorrelatedSelection", "DropHighPSIFeatures", "SelectByInformationValue", "SelectByShuffling"),
    *("SelectBySingleFeaturePerformance", "SelectByTargetMeanPerformance", "ProbeFeatureSelection"),
    *("RecursiveFeatureAddition", "RecursiveFeatureElimination"),
)

# By package and class.
RULES: dict[str, dict[str, Rule]] = {
    "category_encoders": {
        **{f"{kind}Encoder": _category_encoder for kind in _CATEGORY_ENCODERS},
        "HashingEncoder": _hashing_encoder,
    },
    "feature_engine": {
        **{f"{kind}Encoder": _following(Trend.ANY) for kind in _ENCODERS},
        **{f"{kind}Imputer": _in_place(lambda step, name, origin: origin.filled()) for kind in _IMPUTERS},
        **{f"{kind}Discretiser": _in_place(_discretised) for kind in _DISCRETISERS},
        **dict.fromkeys(_SELECTORS, lambda step, origins: _by_name(step, origins, {})),
        **dict.fromkeys(
            ("OneHotEncoder", "StringSimilarityEncoder"),
            _with_new_columns(lambda step, name: len(step.encoder_dict_[name]), Trend.ANY),
        ),
        "AddMissingIndicator": _with_new_columns(lambda step, name: 1, Trend.SAME),
        "Winsorizer": _with_new_columns(
            lambda step, _: step.add_indicators * (1 + (step.tail == "both")), Trend.MONOTONE
        ),
        # Those that are defined on a part of the line refuse the rest.
        **dict.fromkeys(
            (
                *("ArbitraryOutlierCapper", "MeanNormalizationScaler", "YeoJohnsonTransformer", "ArcSinhTransformer"),
                *("LogTransformer", "LogCpTransformer", "BoxCoxTransformer", "ArcsinTransformer"),
            ),
            _following(Trend.MONOTONE),
        ),
        **dict.fromkeys(("PowerTransformer", "ReciprocalTransformer"), _following(Trend.ANY)),
    },
    "optbinning": {"BinningProcess": binning_process},
}
