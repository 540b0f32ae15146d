"""The choice among engines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from paribus._data.axis import Sweep
from paribus._data.table import Table
from paribus._engines.composed import exact_engine
from paribus._engines.derived import FEWEST_COUNTED, DerivedEngine, after_deriving
from paribus._engines.guard import GuardedEngine, compare_with_model
from paribus._engines.linear import LinearEngine
from paribus._engines.predict import PredictEngine
from paribus._engines.protocol import Engine, Finisher
from paribus._errors import InputError, ModelError, warn
from paribus._models.composition import Composition, leaves
from paribus._models.counted_trees import CountedTrees
from paribus._models.forest import Forest
from paribus._models.kernel import Kernel
from paribus._models.linear import Linear
from paribus._models.predictor import Predictor
from paribus._models.reading import read_structure
from paribus._models.structure import DeclinedError, FaultyModelError, Structure
from paribus._text import Text

Method = Literal["auto", "predict", "exact"]

# The engine for counters costs about so many predictions a row, and must spare enough of them to be worth loading.
_COUNTED_PREDICTS, _FEWEST_SPARED = 10, 2**20


@dataclass(frozen=True)
class EngineRequest:
    """The method that the user asked for, and the rows that the engine will get."""

    method: Method
    probe: Table  # a few real rows, with the same columns and dtypes as those to come
    n_rows: int  # how many are to come, in all


def choose_engine(predictor: Predictor, sweeps: Sequence[Sweep], request: EngineRequest) -> Engine:
    """An exact engine if one can read the model and agrees with it on a few rows; else the one that calls it."""
    fallback = PredictEngine(predictor, sweeps)
    if request.method == "predict":
        return fallback
    try:
        with np.errstate(all="ignore"):
            if predictor.derived:
                exact = _derived_engine(predictor, sweeps, request)
            else:
                exact = _trusted_engine(
                    predictor, read_structure(predictor, request.probe, may_mix=True), request, sweeps
                )
    except Exception as error:  # whatever went wrong, the model can still be called
        if request.method == "auto":
            if isinstance(error, FaultyModelError):
                warn(
                    Text(
                        "The model's own predictions may be wrong: {error}. Rename the levels, and fit it again."
                    ).format(error=error.text)
                )
            return PredictEngine(predictor, sweeps, why=reason(error))
        raise InputError(
            f"method='exact' needs a model that can be read, but this {type(predictor.adapter.fitted).__name__} "
            f"can't be: {reason(error)}. Use method='auto', which then calls the model."
        ) from error
    return GuardedEngine(exact, fallback)


def passes_guard(
    predictor: Predictor, finisher: Finisher, model: Composition, sweeps: Sequence[Sweep], rows: Table
) -> bool:
    """Whether an exact engine would be trusted with this reading of the model."""
    try:
        with np.errstate(all="ignore"):
            exact = exact_engine(finisher, model, partial(_core_engine, sweeps, EngineRequest("auto", rows, 1)))
            compare_with_model(exact, predictor, rows, any(core.adds_in_float32 for core in leaves(model)))
    except (DeclinedError, ModelError):
        return False
    return True


def reason(error: Exception) -> Text:
    """Why a model was declined, as a clause."""
    if isinstance(error, DeclinedError):
        return error.text
    said = str(error).rstrip(".")
    if isinstance(error, ModelError):
        refusal = Text("it refuses some of the rows or grid points ({error})")
        return refusal.format(error=error.text.with_english(said))
    failure = Text("reading it failed with {kind}: {error}")
    return failure.format(kind=type(error).__name__, error=said)


def _derived_engine(predictor: Predictor, sweeps: Sequence[Sweep], request: EngineRequest) -> Engine:
    bare, probe = after_deriving(predictor, request.probe)
    model = read_structure(bare, probe, may_mix=True)
    are_trees = all(isinstance(leaf.core, Forest) for leaf in leaves(model))
    counts_rows = are_trees and (request.method == "exact" or request.n_rows >= FEWEST_COUNTED)

    def exact(some: Sequence[Sweep], n_passes: int) -> Engine:
        return _trusted_engine(bare, model, replace(request, probe=probe, n_rows=request.n_rows * n_passes), some)

    return DerivedEngine(predictor, sweeps, exact, counts_rows)


def _trusted_engine(
    predictor: Predictor, model: Composition, request: EngineRequest, sweeps: Sequence[Sweep]
) -> Engine:
    exact = _exact_engine(predictor, model, sweeps, request)
    compare_with_model(exact, predictor, request.probe, any(core.adds_in_float32 for core in leaves(model)))
    return exact


def _exact_engine(predictor: Predictor, model: Composition, sweeps: Sequence[Sweep], request: EngineRequest) -> Engine:
    if predictor.offset is not None and any(predictor.offset in sweep.names for sweep in sweeps):
        raise DeclinedError(Text("its offset is among the features to vary"))
    # Whether a job is small goes by the work on all cores.
    request = replace(request, n_rows=request.n_rows * len(leaves(model)))
    return exact_engine(predictor, model, partial(_core_engine, sweeps, request))


def _core_engine(
    sweeps: Sequence[Sweep], request: EngineRequest, finisher: Finisher, structure: Structure[Any]
) -> Engine:
    probe = request.probe
    if isinstance(structure.core, Linear):
        return LinearEngine(finisher, structure, sweeps, probe)
    if isinstance(structure.core, Kernel):
        from paribus._engines.kernel import KernelEngine  # loads scipy.spatial

        return KernelEngine(finisher, structure, sweeps, probe)
    if isinstance(structure.core, CountedTrees):
        spared = request.n_rows * (sum(sweep.n_cells for sweep in sweeps) - _COUNTED_PREDICTS)
        if request.method == "auto" and spared < _FEWEST_SPARED:
            raise DeclinedError(Text("for so few rows and grid points, calling it is quicker"))
        from paribus._engines.counters.engine import CounterEngine  # loads Numba

        return CounterEngine(finisher, structure, sweeps, probe)
    from paribus._engines.trees.uncompiled import UncompiledTreeEngine, is_small  # loads scipy.sparse

    if request.method == "auto" and is_small(structure.core, sweeps, request.n_rows):
        return UncompiledTreeEngine(finisher, structure, sweeps, probe)
    from paribus._engines.trees.engine import TreeEngine  # loads Numba

    return TreeEngine(finisher, structure, sweeps, probe)
