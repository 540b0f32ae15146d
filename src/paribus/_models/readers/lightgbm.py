"""LightGBM's trees, from the text that it saves."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from paribus._models.forest import Forest, join_trees
from paribus._models.readers.trees import array_matrix, frame_matrix, is_frame
from paribus._models.structure import DeclinedError, Reading
from paribus._text import Text
from paribus._types import Array, Bools, Floats

_ZERO = float(np.float32(1e-35))  # LightGBM takes anything this small for zero
_ON_LEVELS, _DEFAULT_LEFT = 1, 2  # bits of `decision_type`; the two above them say what counts as missing
_NOTHING_MISSING, _ZERO_MISSING, _NAN_MISSING = range(3)
_PIECE_BYTES = 750_000  # its buffer has a mebibyte

Fields = dict[str, str]


def read_lightgbm(adapter: Any, with_offset: bool) -> Reading[Forest]:
    booster = adapter.booster
    if adapter.fitted is not booster and adapter.fitted.get_params().get("pred_early_stop"):
        raise DeclinedError(Text("it stops predicting early (`pred_early_stop`)"))
    header, trees = _saved(booster)
    if header["version"] not in ("v3", "v4"):
        raise DeclinedError(
            Text("its format is LightGBM's {version}, which is unknown").format(version=header["version"])
        )
    if any(tree.get("is_linear", "0") != "0" for tree in trees):
        raise DeclinedError(Text("it has linear leaves"))
    encode = partial(_matrix, categories=booster.pandas_categorical, is_wrapper=adapter.fitted is not booster)
    return Reading(_forest(header, trees), encode, np.arange(booster.num_feature()))


def _saved(booster: Any) -> tuple[Fields, list[Fields]]:
    """The header and the trees up to the best iteration, as in predictions.

    LightGBM writes a text twice if it outgrows a buffer, so this asks for it in pieces that are likely to fit.
    """
    n_iterations = booster.current_iteration()
    stop = min(booster.best_iteration, n_iterations) if booster.best_iteration > 0 else n_iterations
    header, trees, start, count = "", list[str](), 0, 1
    while start < stop:
        count = min(count, stop - start)
        text = booster.model_to_string(num_iteration=count, start_iteration=start)
        header, *found = text.partition("\nend of trees")[0].split("\nTree=")
        trees += found
        start, count = start + count, max(_PIECE_BYTES * count // sum(map(len, found)), 1)
    if not trees:
        raise DeclinedError(Text("it has no trees"))
    return _fields(header), [_fields(tree) for tree in trees]


def _fields(text: str) -> Fields:
    return dict(line.partition("=")[::2] for line in text.split("\n"))


def _forest(header: Fields, trees: list[Fields]) -> Forest:
    """Each tree's inner nodes come first, then its leaves."""
    n_outputs = int(header["num_tree_per_iteration"])
    n_inner = np.array([int(tree["num_leaves"]) - 1 for tree in trees], int)
    sizes = 2 * n_inner + 1
    first_leaf = np.repeat(n_inner, sizes)
    is_inner = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes) < first_leaf

    def spread(key: str, dtype: type, where: Bools = is_inner) -> Array:
        values: Array = np.zeros(len(where), dtype)
        if where.any():  # Arrow reads decimals seven times faster than NumPy
            words = pc.split_pattern(pa.array([tree[key] for tree in trees if tree[key]]), " ").flatten()
            values[where] = words.cast(pa.from_numpy_dtype(dtype)).to_numpy().reshape(where.sum())
        return values

    def children(key: str) -> Array:
        child = spread(key, np.int32)
        return np.where(is_inner, np.where(child < 0, first_leaf + ~child, child), -1)

    column, decision = spread("split_feature", np.int32), spread("decision_type", np.int32)
    threshold, missing_kind, on_levels = spread("threshold", np.float64), decision >> 2, (decision & _ON_LEVELS) > 0
    if missing_kind.max(initial=0) > _NAN_MISSING:
        raise DeclinedError(Text("it has splits of an unknown kind"))
    # Where nothing counts as missing, NaN is read as zero.
    missing_left = np.where(missing_kind == _NOTHING_MISSING, threshold >= 0, (decision & _DEFAULT_LEFT) > 0)
    return join_trees(
        sizes,
        left=children("left_child"),
        right=children("right_child"),
        column=column,
        threshold=_around_zero(threshold),
        missing_left=missing_left & ~on_levels,
        value=spread("leaf_value", np.float64, ~is_inner),
        intercept=np.zeros(n_outputs),
        first_output=np.arange(len(trees)) % n_outputs,
        level_sets=_level_sets(trees, np.flatnonzero(on_levels), np.cumsum(sizes), threshold),
        divisor=len(trees) // n_outputs if "average_output" in header else 1,
        missing_bands=_zero_bands(column[is_inner], ((missing_kind == _ZERO_MISSING) & ~on_levels)[is_inner]),
    )


def _around_zero(threshold: Floats) -> Floats:
    """Thresholds that send every tiny value the way of zero."""
    is_tiny = np.abs(threshold) <= _ZERO
    return np.where(is_tiny, np.where(threshold < 0, np.nextafter(-_ZERO, -1), _ZERO), threshold)


def _zero_bands(column: Array, zero_is_missing: Bools) -> dict[int, tuple[float, float]]:
    banded = np.unique(column[zero_is_missing])
    if np.isin(column[~zero_is_missing], banded).any():
        raise DeclinedError(Text("only some of its splits on a feature take zero for missing"))
    return dict.fromkeys(banded.tolist(), (-_ZERO, _ZERO))


def _level_sets(trees: list[Fields], nodes: Array, tree_ends: Array, threshold: Floats) -> dict[int, Array]:
    """The threshold of a split on levels is the number of its bitmap within the tree."""
    owners = np.searchsorted(tree_ends, nodes, side="right").tolist()
    bounds = {i: [int(text) for text in trees[i]["cat_boundaries"].split()] for i in set(owners)}
    words = {i: np.array(trees[i]["cat_threshold"].split(), np.uint32) for i in bounds}
    return {
        node: words[i][bounds[i][number] : bounds[i][number + 1]]
        for node, i, number in zip(nodes.tolist(), owners, threshold[nodes].astype(int).tolist(), strict=True)
    }


def _matrix(x: Any, categories: list[list[Any]] | None, is_wrapper: bool) -> Array:
    if not is_frame(x):
        return array_matrix(x.astype(np.float64) if is_wrapper and x.dtype == object else x)
    is_pandas = isinstance(x, pd.DataFrame)
    positions = [j for j, dtype in enumerate(x.dtypes) if isinstance(dtype, pd.CategoricalDtype)] if is_pandas else []
    if is_pandas and categories is not None and len(positions) != len(categories):
        raise DeclinedError(Text("it was fitted on another number of category columns"))

    def codes_of(position: int, levels: Array) -> Array:
        if not is_pandas:
            raise DeclinedError(Text("it takes category columns from pandas only"))
        if categories is None:
            return np.arange(len(levels))
        own = x.dtypes.iloc[position].categories
        codes = pd.Categorical(own, own).set_categories(categories[positions.index(position)]).codes
        return np.where(codes < 0, np.nan, codes)

    return frame_matrix(x, np.float64, codes_of)
