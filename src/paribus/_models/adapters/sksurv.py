"""scikit-survival's models, at given times."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paribus._errors import InputError
from paribus._models.adapters.survival import SurvivalAdapter
from paribus._text import Text
from paribus._types import Floats

_BATCH_VALUES = 2**22  # it works out each row's whole curve


class ScikitSurvivalAdapter(SurvivalAdapter):
    def __init__(self, fitted: Any, steps: Sequence[Any], estimator: Any, times: Floats) -> None:
        super().__init__(fitted, steps, estimator, times)
        try:
            known = estimator.unique_times_
        except (AttributeError, ValueError) as error:
            raise InputError(
                Text("This {kind} has no survival curves: {error}").format(kind=type(estimator).__name__, error=error)
            ) from error
        self._check_followed(known[-1])
        # As in the library's own step functions, which hold their first value back to time 0.
        self._places = np.maximum(np.searchsorted(known, times, side="right") - 1, 0)
        self.batch_rows = max(_BATCH_VALUES // len(known), 1)

    def _is_fitted(self) -> bool:
        return hasattr(self.estimator, "n_features_in_")

    def _survival(self, x: Any) -> Floats:
        return np.asarray(self.estimator.predict_survival_function(x, return_array=True)[:, self._places])


adapt = ScikitSurvivalAdapter
