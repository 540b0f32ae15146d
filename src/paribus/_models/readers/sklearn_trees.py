"""scikit-learn's trees, forests and both boosters."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils import check_array, get_tags

from paribus._models.forest import Forest, float32_threshold, join_trees
from paribus._models.structure import DeclinedError, Reading, Trend
from paribus._models.wrappers import (
    class_names,
)
from paribus._text import Text
from paribus._types import Array

_READ_FIELDS: dict[str, type] = {
    **dict.fromkeys(("left_child", "right_child", "feature"), np.int32),
    "threshold": np.float64,
    "missing_go_to_left": bool,
}
# A node with any other field may follow a rule that is unknown here.
_TREE_FIELDS = {*_READ_FIELDS, "impurity", "n_node_samples", "weighted_n_node_samples"}
_LEVEL_FIELDS = {"left_cat_bitset", "split_kind"}  # since version 1.10; unused without `categorical_features`
_HISTOGRAM_FIELDS = {
    *("left", "right", "feature_idx", "num_threshold", "missing_go_to_left", "is_categorical", "bitset_idx"),
    *("value", "is_leaf", "count", "gain", "depth", "bin_threshold"),
}


def read_trees(fitted: Any) -> Reading[Forest] | None:
    kinds = class_names(fitted)
    if "BaseHistGradientBoosting" in kinds:
        return _histogram_booster(fitted)
    if "BaseGradientBoosting" in kinds:
        forest, tagged = _booster(fitted), fitted
    elif kinds & {"BaseDecisionTree", "ForestRegressor", "ForestClassifier"}:
        members = getattr(fitted, "estimators_", [fitted])
        forest, tagged = _average(members), members[0]
    else:
        return None
    encode = partial(_float32_matrix, takes_nan=get_tags(tagged).input_tags.allow_nan)
    return Reading(forest, encode, np.arange(fitted.n_features_in_))


def _average(members: Sequence[Any]) -> Forest:
    value = np.concatenate([member.tree_.value for member in members])  # (nodes, targets, classes)
    if value.shape[1] > 1 and hasattr(members[0], "classes_"):
        if set(members[0].n_classes_) != {2}:
            raise DeclinedError(Text("it has several targets that are not all yes-or-no"))
        value = value[:, :, 1]
    return _join(members, value=value, intercept=np.zeros(value[0].size), divisor=len(members))


def _booster(fitted: Any) -> Forest:
    start = fitted.init_
    is_dummy = type(start) in (DummyRegressor, DummyClassifier)
    if not isinstance(start, str) and (not is_dummy or start.strategy == "stratified"):
        raise DeclinedError(Text("its `init` is not a constant"))
    members = fitted.estimators_.ravel()
    return _join(
        members,
        value=fitted.learning_rate * np.concatenate([member.tree_.value for member in members]),
        intercept=fitted._raw_predict_init(np.zeros((1, fitted.n_features_in_), np.float32)),
        first_output=np.arange(len(members)) % fitted.estimators_.shape[1],
    )


def _join(members: Sequence[Any], **leaves: Any) -> Forest:
    tables = [member.tree_.__getstate__()["nodes"] for member in members]
    has_kinds = "split_kind" in tables[0].dtype.names
    _require_fields(tables[0], _TREE_FIELDS | _LEVEL_FIELDS if has_kinds else _TREE_FIELDS)
    is_categorical = any(getattr(member, "is_categorical_", None) is not None for member in members)
    if is_categorical or (has_kinds and any((table["split_kind"] > 0).any() for table in tables)):
        raise DeclinedError(Text("it has `categorical_features`, which are read in histogram boosting only"))

    sizes = [len(table) for table in tables]
    fields: dict[str, Array] = {name: np.empty(sum(sizes), dtype) for name, dtype in _READ_FIELDS.items()}
    for table, end in zip(tables, np.cumsum(sizes).tolist(), strict=True):  # a tree at a time stays in the cache
        for name, values in fields.items():
            values[end - len(table) : end] = table[name]
    left, right, column, threshold, missing_left = fields.values()
    inner = np.flatnonzero(left >= 0)
    threshold[inner] = float32_threshold(threshold.take(inner))
    return join_trees(
        sizes,
        left=left,
        right=right,
        column=column,
        threshold=threshold,
        missing_left=missing_left,
        **leaves,
    )


def _histogram_booster(fitted: Any) -> Reading[Forest]:
    trees = [tree for iteration in fitted._predictors for tree in iteration]
    _require_fields(trees[0].nodes, _HISTOGRAM_FIELDS)
    sizes = [len(tree.nodes) for tree in trees]
    nodes = np.frombuffer(b"".join(tree.nodes.tobytes() for tree in trees), trees[0].nodes.dtype)
    tree_of, is_leaf = np.repeat(np.arange(len(trees)), sizes), nodes["is_leaf"] > 0
    forest = join_trees(
        sizes,
        left=np.where(is_leaf, -1, nodes["left"].astype(np.int32)),
        right=nodes["right"].astype(np.int32),
        column=nodes["feature_idx"],
        threshold=nodes["num_threshold"],
        missing_left=nodes["missing_go_to_left"],
        value=nodes["value"],
        intercept=fitted._baseline_prediction,
        first_output=np.arange(len(trees)) % fitted.n_trees_per_iteration_,
        level_sets={
            int(node): trees[tree_of[node]].raw_left_cat_bitsets[nodes["bitset_idx"][node]]
            for node in np.flatnonzero((nodes["is_categorical"] > 0) & ~is_leaf)
        },
    )
    if fitted._preprocessor is None:
        encode = partial(check_array, dtype=[np.float64, np.float32], ensure_all_finite=False)
        return Reading(forest, encode, np.arange(fitted.n_features_in_))
    # Its own encoder puts the category columns first, and makes an unseen level missing.
    sources = np.argsort(~fitted.is_categorical_, kind="stable")
    trends = dict.fromkeys(range(fitted.is_categorical_.sum()), Trend.ANY)
    return Reading(forest, fitted._preprocessor.transform, sources, trends=trends)


def _require_fields(nodes: Array, known: set[str]) -> None:
    if set(nodes.dtype.names or ()) != known:
        raise DeclinedError(Text("this version of scikit-learn stores its trees in an unknown way"))


def _float32_matrix(x: Any, takes_nan: bool) -> Array:
    is_sparse = hasattr(x, "toarray")
    finite = "allow-nan" if takes_nan and not is_sparse else True
    checked = check_array(x, accept_sparse="csr", dtype=np.float32, ensure_all_finite=finite)
    return np.asarray(checked.toarray() if is_sparse else checked)
