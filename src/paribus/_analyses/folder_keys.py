"""Whether a model gets the partition keys of a Parquet folder as they were written, or as pandas reads them.

`pandas.read_parquet` makes `year=2024` a category in the last column, whatever was written. A model may have been
fitted on either table, and only its predictions can tell.
"""

from typing import Any

import numpy as np

from paribus._analyses.model_set import ModelSet
from paribus._analyses.options import Options
from paribus._data.block import read_per_row, read_weights
from paribus._data.source import Part, Source
from paribus._errors import ParibusError, warn
from paribus._text import Text
from paribus._types import Floats

_TRIED_ROWS = 16
_OTHER_TYPES = Text(
    "The model gets {keys} as categories, as from pandas.read_parquet, and predicts otherwise from the types that "
    "were written. If it was fitted on those, pass a table that has them."
)
_OTHER_ORDER = Text(
    "The model takes columns by position, and gets them as pandas.read_parquet orders them: {read}. They were "
    "written as {written}. If it was fitted so, pass a table with its columns in that order."
)


def suited_source(source: Source, model: Any, options: Options, y: Any) -> Source:
    """The table as it was written, unless the model takes pandas's reading too and predicts otherwise from it."""
    if not source.keys:
        return source
    written = source.as_written()
    from_pandas = _predictions(source, model, options, y)
    if from_pandas is None:
        return written
    retyped = source.as_written(keys_last=True)
    from_retyped = _predictions(retyped, model, options, y)
    if from_retyped is None:
        return source
    if not _agree(from_pandas, from_retyped):
        # An encoder may pass over the levels that it doesn't know.
        if _tells_keys_apart(from_retyped) and not _tells_keys_apart(from_pandas):
            return retyped
        if _tells_keys_apart(from_retyped):
            warn(_OTHER_TYPES.format(keys=list(source.keys)))
        return source
    if written.names == source.names or (from_written := _predictions(written, model, options, y)) is None:
        return retyped
    if _agree(from_pandas, from_written):
        return written
    warn(_OTHER_ORDER.format(read=source.names, written=written.names))
    return retyped


def _predictions(source: Source, model: Any, options: Options, y: Any) -> Floats | None:
    """A few rows' predictions, of shape (keys' values, rows, outputs); None if the models refuse this table."""
    try:
        (weights, outcomes, _), aside = read_per_row(source, weights=options.weights, y=y, by=options.by)
        head = source.head(_TRIED_ROWS)
        read_weights(weights, Part(0, head))
        rows, values = source.under_each_key(head), []
        for predictor in ModelSet(model, source, options, aside, outcomes and outcomes.name).predictors:
            stated = predictor.adapter.takes_category
            if any(stated.get(name) == (rows.native[name].dtype.name != "category") for name in source.keys):
                return None
            values.append(predictor.predict(rows.select(predictor.needs).copy()))
    except ParibusError:
        return None
    return np.hstack(values).reshape(len(rows) // len(head), len(head), -1)


def _agree(first: Floats, second: Floats) -> bool:
    return np.allclose(first, second, 1e-6, 1e-12, equal_nan=True)


def _tells_keys_apart(predictions: Floats) -> bool:
    return not _agree(predictions, predictions[:1])
