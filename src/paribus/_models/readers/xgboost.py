"""XGBoost's trees, from the document that it saves."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from paribus._models import links
from paribus._models.forest import Forest, float32_threshold, join_trees, level_bitmap
from paribus._models.readers.trees import array_matrix, frame_matrix, is_frame
from paribus._models.readers.ubjson import decode
from paribus._models.structure import DeclinedError, FaultyModelError, Reading
from paribus._text import Text
from paribus._types import Array, Floats

_NEWEST_MAJOR_VERSION = 3

Record = dict[str, Any]


def read_xgboost(adapter: Any, with_offset: bool) -> Reading[Forest]:
    document = decode(bytes(adapter.booster.save_raw("ubj")))
    if document["version"][0] > _NEWEST_MAJOR_VERSION:
        raise DeclinedError(
            Text("its format is that of XGBoost {version}, which is unknown").format(version=document["version"][0])
        )
    booster = document["learner"]["gradient_booster"]
    if booster["name"] not in ("gbtree", "dart"):
        raise DeclinedError(Text("its booster is {name}, which has no trees").format(name=booster["name"]))
    model = booster.get("gbtree", booster)["model"]
    # A wrapper stops at the best iteration, and has a value for missing. A Booster does neither.
    is_wrapper = adapter.fitted is not adapter.booster
    best = getattr(adapter.fitted, "best_iteration", None) if is_wrapper else None
    trees = model["trees"] if best is None else model["trees"][: model["iteration_indptr"][best + 1]]
    missing = adapter.fitted.missing if is_wrapper and adapter.fitted.missing is not None else np.nan
    if not trees:
        raise DeclinedError(Text("it has no trees"))
    intercept = _intercept(adapter, document["learner"]["learner_model_param"])
    forest = _forest(
        trees,
        np.array((booster | model).get("weight_drop", np.ones(len(trees))), float)[: len(trees)],
        intercept=np.zeros_like(intercept) if with_offset else intercept,  # a base margin takes the intercept's place
        first_output=model["tree_info"][: len(trees)],
        missing_bands=_bands(missing, adapter.width),
    )
    on_levels = np.unique(forest.column[forest.has_levels])
    encode = _LevelEncoder(
        model.get("cats", {}).get("enc", []), on_levels, np.float32(missing), takes_infinity=is_wrapper
    )
    return Reading(forest, encode, np.arange(adapter.width), absent_is_missing=True)


def _intercept(adapter: Any, sizes: Record) -> Floats:
    """`base_score` is on the scale of predictions, except with several classes."""
    score = np.array(sizes["base_score"].strip("[]").split(","), np.float32)
    if adapter.link == links.SCORE:
        raise DeclinedError(Text("its objective, {objective}, is unknown").format(objective=adapter.objective))
    if adapter.link == links.LOGIT:
        score = -np.log(1 / np.clip(score, np.float32(1e-6), np.float32(1 - 1e-6)) - 1)
    elif adapter.link == links.LOG:
        score = np.log(score)
    return np.broadcast_to(score, max(int(sizes["num_class"]), int(sizes.get("num_target", 1)))).astype(float)


def _forest(trees: list[Record], tree_weights: Floats, **whole: Any) -> Forest:
    def joined(key: str) -> Array:
        return np.concatenate([tree[key] for tree in trees])

    sizes = [len(tree["left_children"]) for tree in trees]
    left, right, on_levels = joined("left_children"), joined("right_children"), joined("split_type") > 0
    on_levels &= left >= 0
    if joined("split_type").max() > 1:
        raise DeclinedError(Text("it has splits of an unknown kind"))
    level_sets = {
        root + int(node): level_bitmap(tree["categories"][start : start + size])
        for tree, root in zip(trees, (np.cumsum(sizes) - sizes).tolist(), strict=True)
        for node, start, size in zip(
            *(tree[f"categories_{key}"] for key in ("nodes", "segments", "sizes")), strict=True
        )
    }
    # XGBoost sends the levels in a set right, so those nodes' children change places.
    return join_trees(
        sizes,
        left=np.where(on_levels, right, left),
        right=np.where(on_levels, left, right),
        column=joined("split_indices"),
        threshold=float32_threshold(joined("split_conditions"), strict=True),
        missing_left=(joined("default_left") > 0) != on_levels,
        value=np.concatenate([_leaf_values(tree) for tree in trees]) * np.repeat(tree_weights, sizes)[:, None],
        level_sets={node: words for node, words in level_sets.items() if on_levels[node]},
        **whole,
    )


def _leaf_values(tree: Record) -> Any:
    width = int(tree["tree_param"]["size_leaf_vector"])
    if width <= 1:
        return tree["split_conditions"][:, None]
    if "leaf_weights" not in tree:  # before version 3.2
        return tree["base_weights"].reshape(-1, width)
    return tree["leaf_weights"].reshape(-1, width)[np.where(tree["left_children"] < 0, tree["right_children"], 0)]


def _bands(missing: float, width: int) -> dict[int, tuple[float, float]]:
    """For every column, the float64 values that equal `missing` in float32."""
    if np.isnan(missing):
        return {}
    value = np.array([missing], np.float32)
    low = -float32_threshold(-value)[0]
    return dict.fromkeys(range(width), (float(low), float(float32_threshold(value)[0])))


@dataclass(frozen=True)
class _LevelEncoder:
    labels: list[Record]  # each column's levels in training, if it was fitted on a frame with categories
    on_levels: Array  # the columns with splits on levels
    missing: np.float32
    takes_infinity: bool

    def __call__(self, x: Any) -> Array:
        matrix = frame_matrix(x, np.float32, self._codes) if is_frame(x) else array_matrix(x, absent=np.nan)
        with np.errstate(over="ignore"):
            if not self.takes_infinity and np.isinf(matrix.astype(np.float32)).any():
                raise DeclinedError(Text("it takes no infinite values"))
            if not len(self.on_levels):
                return matrix
            matrix = matrix.astype(np.float32)
        codes = matrix[:, self.on_levels]  # XGBoost doesn't take -0.5 for level 0
        matrix[:, self.on_levels] = np.where((codes < 0) & (codes != self.missing), -np.inf, codes)
        return matrix

    def _codes(self, position: int, levels: Array) -> Array:
        if not self.labels:
            return np.arange(len(levels))
        codes = _codes_among(self.labels[position], levels.tolist())
        # XGBoost doesn't say whether `missing` is meant for a frame's own codes or for those of training.
        if not np.isnan(self.missing) and not np.array_equal(codes, np.arange(len(levels))):
            raise DeclinedError(Text("it has a `missing` value, and its levels are in another order than in training"))
        return codes


def _codes_among(stored: Record, levels: list[Any]) -> Array:
    known = stored["values"].tolist()
    if "offsets" in stored:
        labels = [str(level) for level in levels]
        known = _pieces(stored["values"].tobytes(), stored["offsets"].tolist())
        levels = [label.encode() for label in labels]
        if not set(levels) <= set(known):
            # Versions 3.1 to 3.3 cut the bytes of all labels at offsets that count characters, and match those pieces.
            levels = _pieces(b"".join(levels), list(accumulate(map(len, labels), initial=0)))
    code = {level: i for i, level in enumerate(known)}
    if len(code) < len(known):
        raise FaultyModelError(
            Text("XGBoost takes some of its levels for one another, since their labels aren't ASCII")
        )
    if not all(level in code for level in levels):
        raise DeclinedError(Text("a category column has levels that XGBoost can't match with those of training"))
    return np.array([code[level] for level in levels], float)


def _pieces(text: bytes, ends: list[int]) -> list[Any]:
    return [text[start:end] for start, end in pairwise(ends)]
