"""CatBoost's counters (CTR features), from its JSON export."""

from typing import Any

import numpy as np

from paribus._models.counted_trees import CountedTrees, Element, Projection, Split
from paribus._models.forest import float32_threshold
from paribus._models.structure import DeclinedError
from paribus._types import Array

Record = dict[str, Any]

_EMPTY = 2**64 - 1  # the key of an unused slot, which the export lists too


def counted_trees(document: Record) -> CountedTrees:
    if "oblivious_trees" not in document:
        raise DeclinedError("it has counters of categories (CTR features), in trees that are not symmetric")
    reader, (scale, bias) = _Reader(document), document["scale_and_bias"]
    trees = [[reader.split(one) for one in tree["splits"] or ()] for tree in document["oblivious_trees"]]
    leaves = [
        scale * np.reshape(tree["leaf_values"], (2 ** len(splits), -1)).astype(float)
        for tree, splits in zip(document["oblivious_trees"], trees, strict=True)
    ]
    if not all(np.isfinite(own).all() for own in leaves):
        raise DeclinedError("some of its leaves are not finite")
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
            raise DeclinedError("its counters are stored in an unknown way")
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
            raise DeclinedError(f"it has counters of the kind {kind}")
        above, below, shift, scale = (
            np.float32(counter[name]) for name in ("prior_numerator", "prior_denomerator", "shift", "scale")
        )
        return np.asarray(((part.astype(np.float32) + above) / (whole.astype(np.float32) + below) + shift) * scale)
