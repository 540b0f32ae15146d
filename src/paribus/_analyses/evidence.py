"""Fingerprints and versions, which tie a check to the data, model and software that it ran on."""

import hashlib
import json
import platform
import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from paribus._data.block import Block, join_blocks
from paribus._data.column import UnusableColumnError
from paribus._data.population import Population
from paribus._data.table import Table, in_batches
from paribus._engines.predict import batch_rows
from paribus._models.predictor import Predictor
from paribus._types import Name

_LIBRARIES = (
    *("paribus", "numpy", "scipy", "pandas", "polars", "pyarrow", "numba"),
    *("sklearn", "lightgbm", "xgboost", "catboost", "statsmodels"),
    *("interpret", "optbinning", "category_encoders", "feature_engine", "imblearn", "glum", "pygam"),
)
_RUN = 2**14  # rows that are hashed, and predicted, together
_KEPT_BITS = 24  # Significant bits kept of a prediction. The rest depend on the processor and on the memory layout.


class Hashes(NamedTuple):
    """SHA-256 digests of one run of rows."""

    data: bytes
    predictions: bytes


def fingerprints(predictor: Predictor, rows: Population, n_predicted: int) -> tuple[str, str]:
    """SHA-256 digests of the columns that the model reads, and of its first `n_predicted` predictions.

    Rows are hashed in runs that begin at fixed positions in X, so the digests don't depend on how X is cut into parts.
    """
    hash_run, data, predictions = partial(_hashes, predictor, n_predicted), hashlib.sha256(), hashlib.sha256()
    unfinished: list[Block] = []
    for runs, _ in rows.scan(partial(_runs, hash_run)):
        for run in runs:
            if isinstance(run, Block):
                unfinished.append(run)
                if (run.positions[-1] + 1) % _RUN and run.positions[-1] + 1 < rows.n_rows:
                    continue
                run, unfinished = hash_run(join_blocks(unfinished)), []
            data.update(run.data)
            predictions.update(run.predictions)
    return data.hexdigest(), predictions.hexdigest()


def _runs(hash_run: Callable[[Block], Hashes], part: Block) -> list[Hashes | Block]:
    """The hashes of the runs that lie within the part, and the rows of those that don't."""
    edges = np.union1d([0, len(part)], np.flatnonzero(part.positions % _RUN == 0))
    runs = (part.take(np.arange(start, stop)) for start, stop in pairwise(edges))
    return [hash_run(run) if len(run) == _RUN else run for run in runs]


def _hashes(predictor: Predictor, n_predicted: int, run: Block) -> Hashes:
    data = hashlib.sha256()
    for name in predictor.needs:
        data.update(json.dumps(str(name)).encode() + _column_bytes(run.table, name))
    chosen = np.flatnonzero(run.positions < n_predicted)
    if not len(chosen):
        return Hashes(data.digest(), b"")
    batches = [chosen[batch] for batch in in_batches(len(chosen), batch_rows(predictor, run.table))]
    shares, powers = np.frexp(np.concatenate([predictor.predict(run.table.take(batch)) for batch in batches]))
    rounded = np.ldexp(np.rint(np.ldexp(shares, _KEPT_BITS)), powers - _KEPT_BITS) + 0.0
    return Hashes(data.digest(), hashlib.sha256(rounded.astype("<f8").tobytes()).digest())


def versions(predictor: Predictor) -> tuple[tuple[str, str], ...]:
    """The versions of Python and of the loaded libraries that may have had a part in the result."""
    names = dict.fromkeys([*_LIBRARIES, type(predictor.adapter.fitted).__module__.partition(".")[0]])
    found = ((name, getattr(sys.modules.get(name), "__version__", None)) for name in names)
    return ("python", platform.python_version()), *(
        (name.replace("sklearn", "scikit-learn"), str(v)) for name, v in found if v
    )


def _column_bytes(rows: Table, name: Name) -> bytes:
    """A column as bytes that are the same for the same values, whichever library holds them."""
    try:
        column = rows.column(name)
    except UnusableColumnError:
        return b""
    missing = column.is_missing
    if missing.all():  # they show no type
        return missing.tobytes()
    present = column.at(~missing)
    if present.levels is not None:
        body = json.dumps(list(map(str, present.labels()))).encode()
    else:
        body = present.values.astype({"date": "<M8[us]", "integer": "<i8"}.get(column.kind, "<f8")).tobytes()
    return missing.tobytes() + body
