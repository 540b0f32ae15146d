"""The regression models of lifelines, at given times."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from paribus._data.source import to_pandas
from paribus._models.adapters.survival import SurvivalAdapter
from paribus._types import Floats


class LifelinesAdapter(SurvivalAdapter):
    def __init__(self, fitted: Any, steps: Sequence[Any], estimator: Any, times: Floats) -> None:
        super().__init__(fitted, steps, estimator, times)
        self._covariates = _covariates(estimator)
        is_stepped = getattr(estimator, "baseline_estimation_method", None) == "breslow"
        if is_stepped or hasattr(estimator, "cumulative_hazards_"):  # Cox's own model, or Aalen's
            self._check_followed(float(np.max(estimator.durations)))
        if not steps:
            self.names, self.width = self._covariates, len(self._covariates)

    def _is_fitted(self) -> bool:
        return hasattr(self.estimator, "regressors")

    def _survival(self, x: Any) -> Floats:
        x = to_pandas(x)
        rows = x.reset_index(drop=True) if isinstance(x, pd.DataFrame) else pd.DataFrame(x, columns=self._covariates)
        curves = self.estimator.predict_survival_function(rows, times=np.sort(self.times))
        # A stratified model orders the rows by stratum, and Aalen's gives its own times, whatever is asked.
        curves = curves.reindex(columns=rows.index).reindex(self.times, method="ffill", fill_value=1.0)
        return np.asarray(curves, float).T


def _covariates(estimator: Any) -> list[Any]:
    """The columns that any of its parameters or its strata are read from."""
    names = []
    for columns in estimator.regressors.mappings.values():
        if isinstance(columns, list):
            names += [name for name in columns if name != estimator.regressors.INTERCEPT_COL]
        else:
            names += sorted(map(str, columns.required_variables), key=str(columns.formula).find)
    strata = getattr(estimator, "strata", None) or []
    return list(dict.fromkeys([*names, *(strata if isinstance(strata, list) else [strata])]))


adapt = LifelinesAdapter
