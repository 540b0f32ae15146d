"""The levels that LightGBM, XGBoost and CatBoost were trained with, as far as each keeps them."""

import json
import re
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd

from paribus._errors import InputError
from paribus._files.model_files.labels import as_written, is_text, positions
from paribus._models.trained import LevelInput, booster_of
from paribus._text import Text

_SORTED = Text(
    "XGBoost doesn't keep the labels of {{name}} whole. Took them to be the file's levels, in {order}: "
    "the results are wrong if the model was trained with other levels or another order."
)
_HASHED = Text(
    "CatBoost keeps no labels, so the levels of {name} can't be checked. It treats all that it wasn't "
    "trained with alike: spell them as in training."
)
_STOPPED_EARLY = Text("The XGBoost model stopped early: used its first {kept:,} of {rounds:,} rounds, as it does.")
_USED_ALL = Text(
    "Used all {rounds:,} rounds of the XGBoost Booster, as its own predict does, though the best "
    "was round {kept:,}. To stop there, save booster[:{kept}]."
)
# XGBoost's CatIndexType.
_XGBOOST_TYPES = dict(enumerate(["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"], 9))


def lightgbm_levels(model: Any, inputs: Any) -> dict[str, LevelInput]:
    """The levels of each category column.

    LightGBM stores one list of labels for each such column, from left to right, but not which columns they are. It
    marks the unordered ones, while an ordered one looks like numbers. So each list is scored against each column, by
    that mark first and then by shared labels, and the best assignment that keeps the order is taken.
    """
    booster = booster_of(model)
    lists = booster.pandas_categorical or []
    if not lists:
        return {}
    text = booster.model_to_string(num_iteration=1)
    infos = text.split("\nfeature_infos=", 1)[1].split("\n", 1)[0].split()
    declared = re.search(r"\[categorical_feature: ([\d,]+)\]", text)
    unordered = {int(j) for j in declared[1].split(",")} if declared else set()
    unordered |= {j for j, info in enumerate(infos) if info != "none" and not info.startswith("[")}
    distinct = [_some_values(column) for _, column in inputs.items()]
    bonus = [2 * (j in unordered) + 0.001 * is_text(inputs[name]) for j, name in enumerate(inputs.columns)]
    similarities = np.array(
        [[_similarity(labels, *column) for column in zip(distinct, infos, strict=True)] for labels in lists]
    )
    return {
        inputs.columns[j]: LevelInput(pd.Index(labels), ordered=j not in unordered)
        for labels, j in zip(lists, _best_in_order(similarities + bonus), strict=True)
    }


def _some_values(column: Any) -> list[Any]:
    return list(column.head(10_000).dropna().unique()[:200])


def _similarity(labels: list[Any], values: list[Any], info: str) -> float:
    """The Jaccard similarity of labels and a column's values. `info` is a numeric column's range in training."""
    if info.startswith("["):  # an ordered category is trained on as its codes
        low, high = map(float, info[1:-1].split(":"))
        if not (low.is_integer() and high.is_integer() and 0 <= low <= high < len(labels)):
            return -np.inf
    shared = sum(position >= 0 for position in positions(values, labels))
    return shared / max(len(values) + len(labels) - shared, 1)


def _best_in_order(scores: Any) -> list[int]:
    """For each row of `scores` a column, to the right of the last row's, with the greatest sum of scores."""
    totals = scores.copy()
    for row in range(1, len(totals)):
        totals[row] += np.r_[-np.inf, np.maximum.accumulate(totals[row - 1])[:-1]]
    if not np.isfinite(totals[-1].max()):
        raise InputError(
            Text(
                "The LightGBM model's lists of levels fit none of its columns, so it wasn't trained on these "
                "directly. Save the whole pipeline as a pickle."
            )
        )
    chosen = [totals.shape[1]]
    for row_totals in totals[::-1]:
        chosen.append(int(row_totals[: chosen[-1]].argmax()))
    return chosen[:0:-1]


def xgboost_levels(model: Any, inputs: Any) -> dict[str, LevelInput]:
    booster = booster_of(model)
    types = booster.feature_types or []
    if "c" not in types:
        return {}
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    stored = trees.get("gbtree", trees)["model"].get("cats", {}).get("enc")
    if not stored and booster.feature_names is None:  # trained on an array of codes, which it takes again
        return {}
    stored = stored or [None] * len(types)
    return {
        name: _stored_levels(entry, inputs[name])
        for name, kind, entry in zip(inputs.columns, types, stored, strict=True)
        if kind == "c"
    }


def _stored_levels(entry: Any, column: Any) -> LevelInput:
    if entry is not None and "offsets" not in entry:
        return LevelInput(pd.Index(np.array(entry["values"]).astype(_XGBOOST_TYPES[entry["type"]])))
    content = bytes(value % 256 for value in entry["values"]) if entry else b""
    whole = [content[start:end].decode(errors="replace") for start, end in pairwise(entry["offsets"])] if entry else []
    if entry is not None and content.isascii():
        return LevelInput(pd.Index(whole))
    # Before 3.1 no labels are kept. In 3.1 to 3.3, others than ASCII are cut short: offsets count characters
    # but the content is bytes. What is left can rule a guess out.
    guesses = [(sorted(column.dropna().unique()), Text("sorted order"))]
    if isinstance(column.dtype, pd.CategoricalDtype):
        guesses.insert(0, (list(column.cat.categories), Text("its own order")))
    for labels, order in guesses:
        texts = list(map(as_written, labels))
        if entry is None or (
            [0, *accumulate(map(len, texts))] == entry["offsets"] and "".join(texts).encode().startswith(content)
        ):
            return LevelInput(pd.Index(labels), assumed=_SORTED.format(order=order))
    if "\ufffd" not in "".join(whole) and not set(whole).isdisjoint(column):
        return LevelInput(pd.Index(whole))
    raise InputError(
        Text(
            "XGBoost doesn't keep labels outside ASCII whole, and what it has for {name!r} doesn't fit the "
            "file's levels, {levels}. Give the data as Parquet with the category type that the model was "
            "trained on, or train it with ASCII labels."
        ).format(name=column.name, levels=list(guesses[0][0]))
    )


def xgboost_notes(model: Any) -> list[Text]:
    booster = booster_of(model)
    best, rounds = booster.attr("best_iteration"), booster.num_boosted_rounds()
    if best is None or int(best) + 1 >= rounds:
        return []
    kept = int(best) + 1
    note = _USED_ALL if booster is model else _STOPPED_EARLY
    return [note.format(kept=kept, rounds=rounds)]


def catboost_levels(model: Any, inputs: Any) -> dict[str, LevelInput]:
    columns = [*model.get_cat_feature_indices(), *model.get_text_feature_indices()]
    return {inputs.columns[j]: LevelInput(None, assumed=_HASHED) for j in columns}
