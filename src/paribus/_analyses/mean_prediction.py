"""The mean of the predictions for the rows as they are."""

import numpy as np

from paribus._analyses.averages import group_sums
from paribus._analyses.study import Study
from paribus._data.axis import Axis, Sweep
from paribus._data.block import Block
from paribus._engines.choose import EngineRequest, choose_engine
from paribus._engines.guard import GuardedEngine
from paribus._engines.predict import predict_rows
from paribus._engines.protocol import Advance
from paribus._errors import ModelError
from paribus._models.predictor import Predictor
from paribus._models.structure import DeclinedError
from paribus._types import Floats

_IDLE = Axis("(no feature)", "number", np.zeros(1))
_ROWS_WORTH_READING = 20_000


class PredictionSums:
    """A job that sums the weighted predictions, in shape (groups, outputs).

    The mean prediction is the partial dependence on a feature that the model ignores, which an exact engine finds
    faster than the model predicts.
    """

    def __init__(self, study: Study, predictor: Predictor) -> None:
        self._predictor, self._n_groups, self._exact = predictor, len(study.rows.groups), None
        if study.n_rows > _ROWS_WORTH_READING and not predictor.derived and predictor.behaviour.is_ordinary:
            probe = study.rows.probe.with_column(_IDLE.name, np.zeros(len(study.rows.probe)))
            method = "predict" if study.options.method == "predict" else "auto"
            engine = choose_engine(predictor, [Sweep((_IDLE,))], EngineRequest(method, probe, study.n_rows))  # type: ignore[arg-type]
            self._exact = engine.exact if isinstance(engine, GuardedEngine) else None

    def __call__(self, block: Block, advance: Advance) -> Floats:
        if self._exact is not None:
            try:
                with np.errstate(all="ignore"):
                    return group_sums(self._exact, self._n_groups, block, advance)[0][:, 0]
            except (ModelError, DeclinedError):  # the model's own answer or error stands
                pass
        weighted = predict_rows(self._predictor, block.table) * block.row_weights[:, None]
        advance(len(block))
        return np.column_stack([np.bincount(block.row_groups, own, self._n_groups) for own in weighted.T])
