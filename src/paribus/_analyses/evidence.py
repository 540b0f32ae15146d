"""What ties a check to the data, model and software that it ran on."""

import hashlib
import json
import platform
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paribus._data.column import UnusableColumnError
from paribus._data.table import Table
from paribus._engines.predict import batch_rows
from paribus._models.predictor import Predictor
from paribus._types import Name

_LIBRARIES = (
    *("paribus", "numpy", "scipy", "pandas", "polars", "pyarrow", "numba"),
    *("sklearn", "lightgbm", "xgboost", "catboost", "statsmodels"),
)


class Hashes(NamedTuple):
    """SHA-256 digests of one part."""

    data: bytes
    predictions: bytes

    @classmethod
    def of(cls, predictor: Predictor, rows: Table) -> "Hashes":
        data, predictions, size = hashlib.sha256(), hashlib.sha256(), batch_rows(predictor, rows)
        for name in predictor.needs:
            data.update(json.dumps(str(name)).encode() + _column_bytes(rows, name))
        for start in range(0, len(rows), size):
            batch = rows.take(np.arange(start, min(start + size, len(rows))))
            predictions.update(predictor.predict(batch).astype("<f8").tobytes())
        return cls(data.digest(), predictions.digest())


def fingerprints(parts: Sequence[Hashes]) -> tuple[str, str]:
    data, predictions = (hashlib.sha256(b"".join(digests)).hexdigest() for digests in zip(*parts, strict=True))
    return data, predictions


def versions(predictor: Predictor) -> tuple[tuple[str, str], ...]:
    """Of Python, and of the libraries that are loaded and may have had a part."""
    names = dict.fromkeys([*_LIBRARIES, type(predictor.adapter.fitted).__module__.partition(".")[0]])
    found = ((name, getattr(sys.modules.get(name), "__version__", None)) for name in names)
    return ("python", platform.python_version()), *(
        (name.replace("sklearn", "scikit-learn"), str(v)) for name, v in found if v
    )


def _column_bytes(rows: Table, name: Name) -> bytes:
    """The same for the same values, whichever library holds them."""
    try:
        column = rows.column(name)
    except UnusableColumnError:
        return b""
    missing = np.zeros(len(rows), bool) if column.missing is None else column.missing
    present = column.at(~missing)
    if present.levels is not None:
        body = json.dumps(list(map(str, present.labels()))).encode()
    else:
        body = present.values.astype({"date": "<M8[us]", "integer": "<i8"}.get(column.kind, "<f8")).tobytes()
    return missing.tobytes() + body
