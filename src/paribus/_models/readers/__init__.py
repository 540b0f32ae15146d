"""Reading a model's insides, for the exact engines. A library's reader is imported when its model turns up."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paribus._data.table import Table
from paribus._errors import ModelError
from paribus._models.adapters.base import Adapter, StatedLink
from paribus._models.predictor import Predictor
from paribus._models.structure import Course, DeclinedError, Reading, Structure
from paribus._types import Array, Name


def read_structure(predictor: Predictor, probe: Table) -> Structure[Any]:
    """The model as a function of X's own columns. Raises `DeclinedError` unless that is all there is to it."""
    adapter = predictor.adapter
    if predictor.derived:
        raise DeclinedError("it has derived columns")
    if isinstance(adapter, StatedLink):
        raise DeclinedError("its link was stated, and is not the model's own")
    structure = read_parts(predictor, probe)
    if not predictor.is_additive and adapter.link is not None and adapter.link.function is None:
        raise DeclinedError("only the model knows how its scores become predictions (scale='link' avoids that step)")
    return structure


def read_parts(predictor: Predictor, probe: Table) -> Structure[Any]:
    """The preprocessing and the estimator, whatever the link. Derived columns count as features of their own."""
    adapter = predictor.adapter.inner if isinstance(predictor.adapter, StatedLink) else predictor.adapter
    steps: list[Any] = []
    while hasattr(adapter, "steps") and hasattr(adapter, "final"):
        steps, adapter = [*steps, *adapter.steps], adapter.final
    origins = [(position, Course.SAME) for position in range(len(predictor.columns))]
    if steps:
        from paribus._models.readers.pipelines import trace

        origins = trace(steps, origins)
    reading = _read_estimator(adapter, len(origins), with_offset=predictor.offset is not None)
    columns: dict[Name, list[int]] = {}
    courses = {}
    for column, source in enumerate(reading.sources.tolist()):
        position, course = origins[source] if source >= 0 else (-1, Course.SAME)
        if position >= 0:
            columns.setdefault(predictor.columns[position], []).append(column)
        if course != Course.SAME:
            courses[column] = course
    encode = _Encoder(predictor, steps, len(origins), adapter, reading)
    encode(probe.slice(0, 1))
    loses_zeros = reading.absent_is_missing and hasattr(encode.preprocessed(probe.slice(0, 1)), "toarray")
    with_zeros = replace(encode, makes_dense=True) if loses_zeros else None
    return Structure(reading.core, encode, {name: np.array(own) for name, own in columns.items()}, courses, with_zeros)


def _read_estimator(adapter: Adapter, width: int, with_offset: bool) -> Reading[Any]:
    library = type(adapter).__module__.rpartition(".")[2]
    reading: Reading[Any] | None = None
    if library == "statsmodels":
        from paribus._models.readers.statsmodels import read_statsmodels

        reading = read_statsmodels(adapter, width)
    elif library == "sklearn":
        from paribus._models.readers.sklearn_kernel import read_kernel
        from paribus._models.readers.sklearn_linear import read_linear

        reading = read_linear(adapter.fitted) or read_kernel(adapter.fitted)
    elif library == "base":
        raise DeclinedError("its predictions come from code that can only be called, not read")
    if reading is None:
        from paribus._models.readers.trees import read_forest

        reading = read_forest(adapter, with_offset)
    if reading is None:
        raise DeclinedError(f"{type(adapter.fitted).__name__} is not a tree, linear or RBF model of a known kind")
    return reading


@dataclass(frozen=True)
class _Encoder:
    """From rows of X to the matrix that a core takes."""

    predictor: Predictor
    steps: list[Any]
    width: int  # of the steps' output
    final: Adapter
    reading: Reading[Any]
    makes_dense: bool = False

    def __call__(self, rows: Table) -> Array:
        x = self.preprocessed(rows)
        with _as_model_error():
            return self.reading.encode(self.final.prepared(x.toarray() if self.makes_dense else x))

    def preprocessed(self, rows: Table) -> Any:
        """What the last step is handed."""
        if self.predictor.derived:
            rows = self.predictor.derive(rows.copy())
        rows = rows.select(self.predictor.columns)
        x = rows.copy().native if self.steps else rows.native  # a step may work in place
        with _as_model_error():
            for step in self.steps:
                x = step.transform(x)
        if x.shape[1] != self.width:
            raise DeclinedError(f"its preprocessing gives {x.shape[1]} columns where {self.width} were expected")
        return x


@contextmanager
def _as_model_error() -> Iterator[None]:
    try:
        yield
    except (DeclinedError, ModelError):
        raise
    except Exception as error:
        raise ModelError(f"The model failed with {type(error).__name__}: {error}") from error
