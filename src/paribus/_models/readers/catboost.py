"""CatBoost's trees and counters (CTR features), from its JSON export."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import catboost
import numpy as np
import pandas as pd

from paribus._data.column import column_of
from paribus._data.source import to_pandas
from paribus._models.counted_trees import CountedTrees, Element, Projection, Split
from paribus._models.forest import Forest, float32_threshold, join_trees, level_bitmap
from paribus._models.readers.trees import array_matrix, columns_of, write_numbers
from paribus._models.structure import DeclinedError, Reading
from paribus._text import Text
from paribus._types import Array

_MOST_NODES = 2**23  # a symmetric tree is written out in full, which doubles its size with each level

Record = dict[str, Any]
Tree = tuple[Array, Array, Array, Array]  # each node's left and right child, the number of its split, and its values
_EMPTY = 2**64 - 1  # the key of an unused slot, which the export lists too


def read_catboost(fitted: Any, with_offset: bool) -> Reading[Forest | CountedTrees]:
    if fitted.get_text_feature_indices() or fitted.get_embedding_feature_indices():
        raise DeclinedError(Text("it has text or embedding features"))
    document = _export(fitted)
    features = document["features_info"]
    hashes = {f["flat_feature_index"]: f.get("values") or [] for f in features.get("categorical_features") or []}
    exporter = fitted.copy() if hashes else None
    if exporter is not None and "oblivious_trees" in document:
        exporter.shrink(1)  # which is quicker to export, and possible for symmetric trees only
    sources = np.arange(len(fitted.feature_names_))
    if features.get("ctrs"):
        core = counted_trees(document)
        # The export names a table without its target and borders, and keeps only one of those that share a name.
        if _n_tables(fitted) != len(document["ctr_data"]):
            raise DeclinedError(
                Text("it has counters (CTR features) for several targets, or several sets of their borders")
            )
        return Reading(core, _HashEncoder(exporter, hashes, gives_hashes=True), sources)
    return Reading(_forest(document), _HashEncoder(exporter, hashes), sources)


def _export(fitted: Any, pool: Any = None) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        fitted.save_model(str(path), format="json", pool=pool)
        return json.loads(path.read_bytes())


def _n_tables(fitted: Any) -> int:
    """The binary format has four letters, the trees' size in bytes, the trees, and the number of counters' tables."""
    whole = fitted.copy()
    whole.shrink(whole.tree_count_)  # which drops the tables that no tree uses
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.cbm")
        whole.save_model(str(path))
        size = int(np.fromfile(path, "<u4", 1, offset=4)[0])
        return int(np.fromfile(path, "<u4", 1, offset=8 + size)[0])


def _forest(document: Record) -> Forest:
    scale, bias = document["scale_and_bias"]
    splits: list[Record] = []
    if "oblivious_trees" in document:
        if sum(2 << len(tree["splits"] or ()) for tree in document["oblivious_trees"]) > _MOST_NODES:
            raise DeclinedError(Text("its symmetric trees are too deep to write out"))
        trees = [_symmetric_tree(tree, splits) for tree in document["oblivious_trees"]]
    else:
        trees = [_nested_tree(tree, splits) for tree in document["trees"]]
    left, right, split, value = map(np.concatenate, zip(*trees, strict=True))
    # A leaf's split is number -1, which is the last of these.
    rules = np.array([*_rules(splits, document["features_info"]), (0, 0, 0, -1)], float)
    column, border, missing_left, level = rules[split].T
    on_levels = level >= 0  # a matching level goes right, so those nodes' children change places
    bitmaps = {code: level_bitmap(np.array([int(code)])) for code in np.unique(level[on_levels]).tolist()}
    return join_trees(
        [len(tree[0]) for tree in trees],
        left=np.where(on_levels, right, left),
        right=np.where(on_levels, left, right),
        column=column,
        threshold=float32_threshold(border.astype(np.float32)),
        missing_left=missing_left,
        value=scale * value,
        intercept=np.broadcast_to(bias or 0.0, value.shape[1]),
        level_sets={node: bitmaps[level[node]] for node in np.flatnonzero(on_levels).tolist()},
    )


def _symmetric_tree(tree: Record, splits: list[Record]) -> Tree:
    """Split d sets bit d of a leaf's number, so with the last split at the root the leaves are in order."""
    own = (tree["splits"] or [])[::-1]
    leaves = np.reshape(tree["leaf_values"], (2 ** len(own), -1))
    inner, none = np.arange(len(leaves) - 1), np.full(len(leaves), -1)
    numbers = np.repeat(len(splits) + np.arange(len(own)), 2 ** np.arange(len(own)))
    splits += own
    left, right, split = (np.concatenate([part, none]) for part in (2 * inner + 1, 2 * inner + 2, numbers))
    return left, right, split, np.concatenate([np.zeros_like(leaves[1:]), leaves])


def _nested_tree(root: Record, splits: list[Record]) -> Tree:
    nodes, links = [root], []
    for node in nodes:  # which grows on the way
        links.append((len(nodes), len(nodes) + 1, len(splits)) if "split" in node else (-1, -1, -1))
        if "split" in node:
            splits.append(node["split"])
            nodes += [node["left"], node["right"]]
    zero = np.zeros(np.size(nodes[-1]["value"]))
    left, right, split = np.array(links).T
    return left, right, split, np.array([zero + node.get("value", 0.0) for node in nodes])


def _rules(splits: list[Record], features: Record) -> Iterator[tuple[int, float, bool, int]]:
    """Each split's column, its border, whether missing values go left, and its level's code or -1."""
    numeric = {f["feature_index"]: f for f in features.get("float_features") or []}
    categorical = {f["feature_index"]: f for f in features.get("categorical_features") or []}
    for split in splits:
        if split["split_type"] == "FloatFeature":
            feature = numeric[split["float_feature_index"]]
            yield feature["flat_feature_index"], split["border"], feature["nan_value_treatment"] != "AsTrue", -1
        elif split["split_type"] == "OneHotFeature":
            feature = categorical[split["cat_feature_index"]]
            yield feature["flat_feature_index"], 0.0, False, feature["values"].index(split["value"])
        else:
            raise DeclinedError(Text("it has splits of the kind {split_type}").format(split_type=split["split_type"]))


class _HashEncoder:
    """A level's code is the position of its label's hash among those that the column's splits compare with.

    With `gives_hashes`, it is the hash itself, as a signed number.
    """

    def __init__(self, exporter: Any, hashes: dict[int, list[int]], gives_hashes: bool = False) -> None:
        self.exporter, self.gives_hashes = exporter, gives_hashes
        self.codes = {j: {value % 2**32: i for i, value in enumerate(values)} for j, values in hashes.items()}
        self.hash_of: dict[str, int] = {}

    def __call__(self, x: Any) -> Array:
        if hasattr(x, "tocoo") and self.codes:
            raise DeclinedError(Text("it has category features, and the rows are sparse"))
        x = to_pandas(x)
        if not self.codes and not isinstance(x, pd.DataFrame):
            return array_matrix(x)
        matrix = np.empty(x.shape, np.float64 if self.gives_hashes else np.float32, order="F")
        for position, series in enumerate(columns_of(x)):
            if position in self.codes:
                matrix[:, position] = self._level_codes(series, self.codes[position])
            else:
                write_numbers(matrix[:, position], column_of(series))
        return matrix

    def _level_codes(self, series: Any, code_of: dict[int, int]) -> Array:
        which, levels = pd.factorize(series)
        if which.min() < 0 or not all(isinstance(level, str | int | np.integer | np.bool_) for level in levels):
            raise DeclinedError(Text("its category features take only text and whole numbers"))
        labels = [str(level) for level in levels]
        if (code_of or self.gives_hashes) and (new := [label for label in labels if label not in self.hash_of]):
            self.hash_of |= self._hashes(new)
        if self.gives_hashes:
            hashes: Array = np.array([self.hash_of[label] for label in labels], np.uint32)[which]
            return hashes.view(np.int32)
        codes: Array = np.array([code_of.get(self.hash_of.get(label, -1), -1) for label in labels])[which]
        return codes

    def _hashes(self, labels: list[str]) -> dict[str, int]:
        """CatBoost tells the hashes of labels only when it exports a model together with rows that hold them."""
        rows = np.zeros((len(labels), len(self.exporter.feature_names_)), object)
        rows[:, list(self.codes)] = np.array(labels, object)[:, None]
        pool = catboost.Pool(rows, cat_features=list(self.codes), feature_names=self.exporter.feature_names_)
        found = {
            pair["value"]: pair["hash"] for pair in _export(self.exporter, pool)["features_info"]["cat_features_hash"]
        }
        return {label: found[label] for label in labels}


def counted_trees(document: Record) -> CountedTrees:
    if "oblivious_trees" not in document:
        raise DeclinedError(Text("it has counters of categories (CTR features), in trees that are not symmetric"))
    reader, (scale, bias) = _Reader(document), document["scale_and_bias"]
    trees = [[reader.split(one) for one in tree["splits"] or ()] for tree in document["oblivious_trees"]]
    leaves = [
        scale * np.reshape(tree["leaf_values"], (2 ** len(splits), -1)).astype(float)
        for tree, splits in zip(document["oblivious_trees"], trees, strict=True)
    ]
    if not all(np.isfinite(own).all() for own in leaves):
        raise DeclinedError(Text("some of its leaves are not finite"))
    intercept = np.zeros(leaves[0].shape[1]) + (bias or 0.0)
    return CountedTrees(reader.elements(), reader.projections, trees, leaves, intercept)


class _Reader:
    def __init__(self, document: Record) -> None:
        features = document["features_info"]
        self._numeric = {one["feature_index"]: one for one in features.get("float_features") or []}
        self._levels = {one["feature_index"]: one for one in features["categorical_features"]}
        self._elements: dict[Element, int] = {}
        # Splits are numbered through the numbers' borders, then the one-hot levels, then the counters' borders.
        self._first = sum(len(one["borders"] or ()) for one in self._numeric.values())
        self._first += sum(len(one.get("values") or ()) for one in self._levels.values())
        self._borders = [(counter, border) for counter in features["ctrs"] for border in counter["borders"]]
        self._tables = {name: _Table(one) for name, one in document["ctr_data"].items()}
        keys: dict[tuple[int, ...], dict[str, Array]] = {}
        for counter in features["ctrs"]:
            name = counter["identifier"]
            keys.setdefault(self._elements_of(counter), {})[name] = self._tables[name].keys
        self._number = {elements: number for number, elements in enumerate(keys)}
        self.projections = [Projection(one, np.unique(np.concatenate([*own.values()]))) for one, own in keys.items()]

    def elements(self) -> list[Element]:
        thresholds = float32_threshold(np.array([one.value for one in self._elements], np.float32)).tolist()
        return [
            one._replace(value=own) if one.kind == "above" else one
            for one, own in zip(self._elements, thresholds, strict=True)
        ]

    def split(self, record: Record) -> Split:
        if record["split_type"] in ("FloatFeature", "OneHotFeature"):
            return Split(self._element(record))
        counter, border = self._borders[record["split_index"] - self._first]
        if record["split_type"] != "OnlineCtr" or border != record["border"]:
            raise DeclinedError(Text("its counters are stored in an unknown way"))
        number, table = self._number[self._elements_of(counter)], self._tables[counter["identifier"]]
        answers, keys = table.values(counter) > np.float32(border), self.projections[number].keys
        goes_right = np.full(len(keys) + 1, answers[-1])
        goes_right[keys.searchsorted(table.keys)] = answers[:-1]
        return Split(number, goes_right)

    def _elements_of(self, counter: Record) -> tuple[int, ...]:
        return tuple(map(self._element, counter["elements"]))

    def _element(self, record: Record) -> int:
        if "float_feature_index" in record:
            feature = self._numeric[record["float_feature_index"]]
            if_missing = feature["nan_value_treatment"] == "AsTrue"
            element = Element(feature["flat_feature_index"], "above", record["border"], if_missing)
        else:
            column = self._levels[record["cat_feature_index"]]["flat_feature_index"]
            element = Element(column, "is", record["value"]) if "value" in record else Element(column, "level")
        return self._elements.setdefault(element, len(self._elements))


class _Table:
    """What was counted for each key. A last row, of zeros, is for any other key."""

    def __init__(self, record: Record) -> None:
        entries, stride = record["hash_map"], record["hash_stride"]
        keys = np.array([*map(int, entries[::stride])], np.uint64)
        counts = np.array([entries[i::stride] for i in range(1, stride)], float).T[keys != _EMPTY]
        self.keys, self._counts = keys[keys != _EMPTY], np.vstack([counts, np.zeros(stride - 1)])
        self._denominator = record["counter_denominator"]

    def values(self, counter: Record) -> Array:
        """In float32, as CatBoost compares them with their borders."""
        counts, kind, target = self._counts, counter["ctr_type"], counter["target_border_idx"]
        if kind == "Borders":
            part, whole = counts[:, target + 1 :].sum(axis=1), counts.sum(axis=1)
        elif kind == "Buckets":
            part, whole = counts[:, target], counts.sum(axis=1)
        elif kind in ("BinarizedTargetMeanValue", "FloatTargetMeanValue"):
            part, whole = counts.T
        elif kind in ("Counter", "FeatureFreq"):
            part, whole = counts[:, 0], np.full(len(counts), self._denominator)
        else:
            raise DeclinedError(Text("it has counters of the kind {kind}").format(kind=kind))
        above, below, shift, scale = (
            np.float32(counter[name]) for name in ("prior_numerator", "prior_denomerator", "shift", "scale")
        )
        return np.asarray(((part.astype(np.float32) + above) / (whole.astype(np.float32) + below) + shift) * scale)
