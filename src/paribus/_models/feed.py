"""The way from X's own columns to what an estimator is handed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from paribus._data.table import Table
from paribus._errors import ModelError
from paribus._models.preprocessing.mixing import Mixing, unmixed
from paribus._models.preprocessing.origins import CONSTANT, NamedColumns, Origin, Origins, names_of
from paribus._models.preprocessing.pipelines import trace, transformed
from paribus._models.structure import DeclinedError, Reading, Structure, Trend
from paribus._models.wrappers import run_steps
from paribus._text import Text
from paribus._types import Array, Name

_READ_BY_NAME = ("catboost", "interpret")


class ModelInputs(Protocol):
    """Which of X's columns a model takes. A `Predictor` is one."""

    columns: list[Name]
    derived: dict[Name, Callable[[Any], Any]]

    def derive(self, rows: Table) -> Table: ...

    def feature_of(self, column: Name) -> Name: ...


class Estimator(Protocol):
    """The last step of a model. An `Adapter` is one."""

    fitted: Any
    names: list[str] | None
    adds_in_float32: bool

    def prepared(self, x: Any) -> Any: ...


@dataclass(frozen=True)
class Feed:
    """The preprocessing found so far, on the way into a model.

    Each pipeline's adapter adds its steps with `through`. The estimator at the end calls `structure`, which joins the
    steps and the estimator's own arrays into a `Structure`.
    """

    inputs: ModelInputs
    probe: Table
    origins: Origins  # of the columns that come out of the steps
    steps: tuple[Any, ...] = ()
    with_offset: bool = False  # whether the estimator is handed an offset too
    # Whether the model may mix features in ways that the engines can average over, but that no proof follows.
    may_mix: bool = False
    mixing: Mixing | None = None  # what comes between the steps and the estimator

    def through(self, steps: Sequence[Any]) -> "Feed":
        kept, mixing = unmixed(steps, self._row, self.mixing) if self.may_mix else (steps, None)
        return replace(self, origins=trace(kept, self.origins, self._row), steps=(*self.steps, *kept), mixing=mixing)

    def _row(self) -> Any:
        """What comes out of the steps."""
        with _as_model_error():
            return transformed(self.steps, partial(_first_step_input, self.inputs, self.probe))

    def _as_read_by(self, final: Estimator) -> "Feed":
        """With the columns in the order of fitting, for an estimator that looks them up by name."""
        package = type(final.fitted).__module__.partition(".")[0]
        has_formula = any(getattr(final, name, None) for name in ("formula", "has_formula"))
        if not self.steps or final.names is None or not (has_formula or package in _READ_BY_NAME):
            return self
        names = names_of(self._row())
        is_reordered = names is not None and names != final.names and set(names) >= set(final.names)
        return self.through([NamedColumns(final.names)]) if is_reordered else self

    def for_members(self) -> "Feed":
        """An offset is added to what a wrapper gives, and never reaches the models inside it."""
        return replace(self, with_offset=False)

    def structure(self, final: Estimator, reading: Reading[Any]) -> Structure[Any]:
        if self.mixing is not None:
            return self._structure(final, self.mixing.folded_into(reading))
        return self._as_read_by(final)._structure(final, reading)

    def _structure(self, final: Estimator, reading: Reading[Any]) -> Structure[Any]:
        origins = [self._origin(reading, column) for column in range(len(reading.sources))]
        columns: dict[Name, list[int]] = {}
        for column, origin in enumerate(origins):
            if origin.position >= 0:
                feature = self.inputs.feature_of(self.inputs.columns[origin.position])
                columns.setdefault(feature, []).append(column)
        encode = _Encoder(self.inputs, self.steps, len(self.origins), final, reading)
        encode(self.probe)
        loses_zeros = reading.absent_is_missing and hasattr(encode.preprocessed(self.probe), "toarray")
        return Structure(
            reading.core,
            encode,
            {name: np.array(own) for name, own in columns.items()},
            trends={j: origin.trend for j, origin in enumerate(origins) if origin.trend != Trend.SAME},
            encode_with_zeros=replace(encode, makes_dense=True) if loses_zeros else None,
            cuts={j: origin.cuts for j, origin in enumerate(origins) if origin.cuts is not None},
            adds_in_float32=final.adds_in_float32,
        )

    def _origin(self, reading: Reading[Any], column: int) -> Origin:
        if reading.sources[column] < 0:
            return CONSTANT
        origin: Origin = self.origins[reading.sources[column]]
        trend = reading.trends.get(column, Trend.SAME)
        return origin.binned(reading.cuts[column], trend) if column in reading.cuts else origin.then(trend)


@dataclass(frozen=True)
class _Encoder:
    """From rows of X to the matrix that a core takes."""

    inputs: ModelInputs
    steps: tuple[Any, ...]
    width: int  # of the steps' output
    final: Estimator
    reading: Reading[Any]
    makes_dense: bool = False

    def __call__(self, rows: Table) -> Array:
        x = self.preprocessed(rows)
        with _as_model_error():
            return self.reading.encode(self.final.prepared(x.toarray() if self.makes_dense else x))

    def first_step_input(self, rows: Table) -> Any:
        return _first_step_input(self.inputs, rows)

    def preprocessed(self, rows: Table) -> Any:
        """What the last step is handed."""
        if self.inputs.derived:
            rows = self.inputs.derive(rows.copy())
        rows = rows.select(self.inputs.columns)
        x = rows.copy().native if self.steps else rows.native  # a step may work in place
        with _as_model_error():
            x = run_steps(self.steps, x)
        if x.shape[1] != self.width:
            raise DeclinedError(
                Text("its preprocessing gives {count} columns where {width} were expected").format(
                    count=x.shape[1], width=self.width
                )
            )
        return x


def _first_step_input(inputs: ModelInputs, rows: Table) -> Any:
    """What the first step is handed."""
    return inputs.derive(rows.copy()).select(inputs.columns).native


@contextmanager
def _as_model_error() -> Iterator[None]:
    try:
        yield
    except (DeclinedError, ModelError):
        raise
    except Exception as error:
        raise ModelError(
            Text("The model failed with {kind}: {error}").format(kind=type(error).__name__, error=error)
        ) from error
