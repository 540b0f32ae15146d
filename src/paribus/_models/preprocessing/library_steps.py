"""The column-wise steps of category_encoders, feature-engine and optbinning. They know their columns by name.

A class is here only if its own `transform` looks at each value alone. These don't: feature-engine's
RandomSampleImputer, its steps that drop rows or combine columns, and a HashingEncoder of several columns.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from paribus._models.preprocessing.origins import CONSTANT, Origin, Origins, Rule
from paribus._models.structure import DeclinedError, Trend
from paribus._text import Text
from paribus._types import Name


def _by_name(step: Any, origins: Origins, changed: Mapping[Name, Origin]) -> Origins:
    """`changed` has the columns that the step makes or alters. The others pass through it."""
    names = list(step.get_feature_names_out())
    if len(set(names)) < len(names):
        raise DeclinedError(Text("its step {kind} gives two columns one name").format(kind=type(step).__name__))
    known = {**_inputs(step, origins), **changed}
    return [known[name] for name in names]


def _inputs(step: Any, origins: Origins) -> dict[Name, Origin]:
    return dict(zip(step.feature_names_in_, origins, strict=True))


def _category_encoder(step: Any, origins: Origins) -> Origins:
    if getattr(step, "composite_members_", None):
        raise DeclinedError(Text("its step {kind} encodes several columns together").format(kind=type(step).__name__))
    if callable(getattr(step, "handle_unknown", None)) or callable(getattr(step, "handle_missing", None)):
        raise DeclinedError(Text("its step {kind} holds a function that may mix rows").format(kind=type(step).__name__))
    inputs = _inputs(step, origins)
    changed = {name: inputs[name].encoded(_levels(step, name)) for name in step.cols}
    made = {new: changed[name] for name, table in _tables(step) for new in table.columns}
    for new in set(step.get_feature_names_out()) - set(made) - set(inputs):
        # Older contrast encoders add an intercept. Hashing numbers its columns, and the rest name theirs.
        sources = [name for name in changed if len(changed) == 1 or str(new).startswith(f"{name}_")]
        if new != "intercept" and len(sources) != 1:
            raise DeclinedError(
                Text("its step {kind} may encode several columns together").format(kind=type(step).__name__)
            )
        made[new] = CONSTANT if new == "intercept" else changed[sources[0]]
    return _by_name(step, origins, changed | made)


def _levels(step: Any, name: Name) -> Iterable[Any] | None:
    """Most of these encoders number the levels first. Those that lump levels, or split or hash text, have no list."""
    if getattr(step, "min_group_lumping_", None) or getattr(step, "hierarchy", None) is not None:
        return None
    if type(step).__name__ in ("CatBoostEncoder", "LeaveOneOutEncoder"):
        return list(step.mapping[name].index)
    numbering = step if type(step).__name__ == "OrdinalEncoder" else getattr(step, "ordinal_encoder", None)
    found = (one["mapping"].keys() for one in getattr(numbering, "mapping", ()) if one["col"] == name)
    return next(found, None)


def _hashing_encoder(step: Any, origins: Origins) -> Origins:
    if len(step.cols) > 1:
        raise DeclinedError(Text("its step HashingEncoder encodes several columns together"))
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


def _with_new_columns(new: Callable[[Any, Name, Origin], Origins], trend: Trend) -> Rule:
    """For a step of feature-engine that appends columns for each of its `variables_`, in their order."""

    def rule(step: Any, origins: Origins) -> Origins:
        inputs = _inputs(step, origins)
        made = [origin for name in step.variables_ for origin in new(step, name, inputs[name])]
        names = step.get_feature_names_out()
        changed = {name: inputs[name].then(trend) for name in step.variables_}
        return _by_name(step, origins, changed | dict(zip(names[len(names) - len(made) :], made, strict=True)))

    return rule


def _one_hot(step: Any, name: Name, origin: Origin) -> Origins:
    """A level without a column of its own is not listed."""
    is_whole = type(step).__name__ == "OneHotEncoder" and not (
        step.drop_last or step.drop_last_binary or step.top_categories
    )
    return [origin.encoded(step.encoder_dict_[name] if is_whole else None)] * len(step.encoder_dict_[name])


def _outside_caps(step: Any, _: Name, origin: Origin) -> Origins:
    n_tails = 2 if step.tail == "both" else 1
    return [origin.then(Trend.MONOTONE)] * n_tails if step.add_indicators else []


def binning_process(step: Any, origins: Origins) -> Origins:
    inputs = dict(zip(step.variable_names, origins, strict=True))
    return [_binned(step.get_binned_variable(name), inputs[name]) for name in step.get_support(names=True).tolist()]


def _binned(binning: Any, origin: Origin) -> Origin:
    if not type(binning).__module__.startswith("optbinning."):
        raise DeclinedError(
            Text("its binning {kind} is not known to work row by row").format(kind=type(binning).__name__)
        )
    if getattr(binning, "dtype", None) not in ("numerical", "categorical"):  # a piecewise polynomial
        return origin.then(Trend.ANY)
    codes = [] if binning.special_codes is None else binning.special_codes
    groups = codes.values() if isinstance(codes, dict) else [codes]
    special = [code for group in groups for code in np.ravel(np.array(group, object))]
    if binning.dtype == "numerical":
        return origin.binned([*binning.splits, *pd.to_numeric(special, errors="coerce")])
    # A process gives its special codes to every variable, whatever their types.
    levels = [level for one in binning.splits for level in one]
    kinds = {isinstance(level, str) for level in levels}
    return origin.encoded([*levels, *(code for code in special if isinstance(code, str) in kinds)])


_CATEGORY_ENCODERS = (
    *("BackwardDifference", "BaseN", "Binary", "CatBoost", "Count", "CountTarget", "GLMM", "Gray", "Helmert"),
    *("JamesStein", "LeaveOneOut", "MEstimate", "MultiHot", "OneHot", "Ordinal", "Polynomial", "Quantile"),
    *("RankHot", "Sum", "Summary", "Target", "WOE"),
)
_ENCODERS = ("CountFrequency", "DecisionTree", "Mean", "Ordinal", "WoE")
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
        **dict.fromkeys(
            (f"{kind}Encoder" for kind in _ENCODERS),
            _in_place(lambda step, name, origin: origin.encoded(step.encoder_dict_[name])),
        ),
        **{f"{kind}Imputer": _in_place(lambda step, name, origin: origin.filled()) for kind in _IMPUTERS},
        **{f"{kind}Discretiser": _in_place(_discretised) for kind in _DISCRETISERS},
        **dict.fromkeys(_SELECTORS, lambda step, origins: _by_name(step, origins, {})),
        **dict.fromkeys(("OneHotEncoder", "StringSimilarityEncoder"), _with_new_columns(_one_hot, Trend.ANY)),
        "AddMissingIndicator": _with_new_columns(lambda step, name, origin: [origin.then(Trend.MONOTONE)], Trend.SAME),
        "Winsorizer": _with_new_columns(_outside_caps, Trend.MONOTONE),
        # Those that are defined on a part of the line refuse the rest.
        **dict.fromkeys(
            (
                *("ArbitraryOutlierCapper", "MeanNormalizationScaler", "YeoJohnsonTransformer", "ArcSinhTransformer"),
                *("LogTransformer", "LogCpTransformer", "BoxCoxTransformer", "ArcsinTransformer"),
            ),
            _following(Trend.MONOTONE),
        ),
        **dict.fromkeys(("PowerTransformer", "ReciprocalTransformer", "RareLabelEncoder"), _following(Trend.ANY)),
    },
    "optbinning": {"BinningProcess": binning_process},
}
