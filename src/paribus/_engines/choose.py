"""The choice among engines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from paribus._data.axis import Sweep
from paribus._data.table import Table
from paribus._engines.predict import PredictEngine
from paribus._engines.protocol import Engine
from paribus._errors import InputError
from paribus._models.predictor import Predictor

Method = Literal["auto", "predict", "exact"]


@dataclass(frozen=True)
class Job:
    """What an engine is wanted for."""

    method: Method
    probe: Table  # a few real rows, with the same columns and dtypes as those to come
    n_rows: int  # how many are to come, in all


def choose_engine(predictor: Predictor, sweeps: Sequence[Sweep], job: Job) -> Engine:
    if job.method == "exact":
        raise InputError("method='exact' needs an engine that can read the model, and there is none.")
    return PredictEngine(predictor, sweeps)
