"""Training a copy of an estimator again."""

import copy
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from paribus._data.table import Table
from paribus._errors import InputError, InputTypeError, ModelError
from paribus._models.behaviour import Index
from paribus._models.inputs import derive
from paribus._models.model import Model
from paribus._models.predictor import Predictor
from paribus._types import Array, Floats, Name

_TRIED_ROWS = 128


class UnfittedEstimator:
    """An estimator's settings, without what it has learnt. The caller's own object is never touched."""

    def __init__(self, estimator: Any) -> None:
        from sklearn.base import clone

        self._spec = estimator if isinstance(estimator, Model) else Model(estimator)
        if self._spec.offset is not None:
            raise InputError("A model with an offset can't be refitted. Model the rate instead, with `weights`.")
        try:
            self._unfitted = clone(self._spec.fitted)
            self._unfitted.fit  # noqa: B018
        except (TypeError, RuntimeError, AttributeError) as error:
            raise InputTypeError(
                "Refitting needs an estimator that scikit-learn can clone, with `get_params` and `fit`; "
                f"got a {type(self._spec.fitted).__name__}. For a booster, use its scikit-learn wrapper."
            ) from error
        self.original = self._spec.fitted
        self._index: Index = "fresh"

    @property
    def derived(self) -> Mapping[Name, Any]:
        return self._spec.derived

    def fit_first(self, rows: Table, columns: list[Name], y: Array, weights: Floats | None, seed: int) -> Model:
        """Fit to the rows as they are, and find out which index this and later fits need."""
        try:
            model = self.fit(rows.copy(), columns, y, weights, seed)
        except ModelError:
            if rows.labels is None:
                raise
            self._index = "own"
            return self.fit(rows.copy(), columns, y, weights, seed)
        inputs = rows if self.derived else rows.select(columns)
        predictor = Predictor(model, inputs, "response", None, [name for name in rows.names if name not in columns])
        predictor.examine([inputs.take(np.arange(0, len(rows), -(-len(rows) // _TRIED_ROWS)))])
        if not predictor.behaviour.reads_index or predictor.behaviour.mixes_rows:
            return model
        self._index = predictor.behaviour.index
        return self.fit(rows.copy(), columns, y, weights, seed)

    def fit(self, rows: Table, columns: list[Name], y: Array, weights: Floats | None, seed: int) -> Model:
        """`rows` must be a copy. Random states that the caller left open are seeded."""
        from sklearn.base import clone

        fresh = clone(self._unfitted)
        settings = fresh.get_params()
        fresh.set_params(**{k: seed for k, v in settings.items() if k.endswith("random_state") and v is None})
        extra = {} if weights is None else {_weight_keyword(fresh): weights}
        labels = y.tolist() if y.dtype == object else y.copy()  # so that the estimator sees the labels' own type
        try:
            fresh.fit(derive(self.derived, rows, self._index).select(columns).native, labels, **extra)
        except Exception as error:
            raise ModelError(f"Fitting the estimator failed with {type(error).__name__}: {error}") from error
        model = copy.copy(self._spec)
        model.fitted = fresh
        return model


def _weight_keyword(estimator: Any) -> str:
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_keyword(last)}"
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):  # a search passes keywords on
        return _weight_keyword(estimator.estimator)
    parameters = inspect.signature(estimator.fit).parameters
    if "sample_weight" not in parameters and not any(p.kind == p.VAR_KEYWORD for p in parameters.values()):
        raise InputError(f"`weights` can't be used, because {type(estimator).__name__}.fit takes no `sample_weight`.")
    return "sample_weight"
