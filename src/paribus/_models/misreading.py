"""Columns that a model would silently misread, such as numbers that it takes for the codes of categories.

Its own `predict` misreads them too, so no comparison with it shows the fault.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pandas as pd

from paribus._data.source import library_of, to_pandas
from paribus._data.table import Table
from paribus._models.trained import booster_library, booster_of, encoder_levels
from paribus._models.wrappers import receiver
from paribus._text import Text

_NO_MATCH = Text(
    "In the first rows, no value of {name!r} is a level that the model was fitted on: they hold {found}, and it knows "
    "{known}. It treats all unknown levels alike. Give the column the values and the type that it had in training."
)
_TAKEN_FOR_CODES = Text(
    "The model was fitted on category columns, and takes the plain numbers given in their place for codes: 0 for the "
    "first level, and so on. Unless they are such codes, give a pandas DataFrame with those columns as categories."
)
_GIVEN_CODES = Text(
    "{name!r} is a category column, but the model was fitted on plain numbers. It sees 0 for the first level, 1 for "
    "the second, and so on. Unless it was fitted on those codes, give the column as numbers."
)
_SHOWN = 4


def misreading(fitted: Any, rows: Table) -> Text | None:
    """`rows` are the first few, with the columns that the model takes."""
    if library_of(rows.native) == "scipy":  # sparse
        return None
    # Any object may be a model, and a table that doesn't suit one is for its own `predict` to refuse.
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        model = receiver(fitted)
        check = {"lightgbm": _by_lightgbm, "xgboost": _by_xgboost, "": _by_encoders}.get(booster_library(model))
        return None if check is None else next(check(model, pd.DataFrame(to_pandas(rows.native)), rows.is_named), None)
    return None


def _by_lightgbm(model: Any, frame: Any, is_named: bool) -> Iterator[Text]:
    known = booster_of(model).pandas_categorical
    if known is None:
        yield from _given_codes(frame)
    elif known and not is_named:
        yield _TAKEN_FOR_CODES
    elif known:
        names = [name for name, dtype in frame.dtypes.items() if dtype.kind in "OU"]
        if len(names) == len(known):  # otherwise LightGBM refuses the table
            for name, labels in zip(names, known, strict=True):
                yield from _unmatched(frame[name], labels)


def _by_xgboost(model: Any, frame: Any, is_named: bool) -> Iterator[Text]:
    booster = booster_of(model)
    takes_category = [kind == "c" for kind in booster.feature_types or "q" * frame.shape[1]]
    yield from _given_codes(frame.loc[:, [not one for one in takes_category]])
    was_given_codes = not booster.feature_names or (model is not booster and model.feature_types)
    if not was_given_codes and any(dtype.kind in "iuf" for dtype in frame.dtypes[takes_category]):
        yield _TAKEN_FOR_CODES


def _by_encoders(model: Any, frame: Any, is_named: bool) -> Iterator[Text]:
    for name, levels in encoder_levels(model, list(frame.columns)):
        if levels.unseen != "refused":
            yield from _unmatched(frame[name], levels.labels)


def _given_codes(frame: Any) -> Iterator[Text]:
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and list(dtype.categories) != list(range(len(dtype.categories))):
            yield _GIVEN_CODES.format(name=name)


def _unmatched(column: Any, labels: Any) -> Iterator[Text]:
    found = pd.Index(column.cat.categories if column.dtype == "category" else column.dropna().unique())
    if len(found) and len(labels) and not found.isin(labels).any():
        known = pd.Index(labels)[:_SHOWN].tolist()
        yield _NO_MATCH.format(name=column.name, found=found[:_SHOWN].tolist(), known=known)
