"""Survival models, whose outputs are the chances of surviving past some times."""

from abc import abstractmethod
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from paribus._errors import InputError, InputTypeError
from paribus._models.adapters.base import Adapter
from paribus._models.wrappers import run_steps, unwrap
from paribus._text import Text
from paribus._types import Floats

# Each has a module of the same name here.
_LIBRARIES = ("sksurv", "lifelines")


def adapt_survival(fitted: Any, times: Sequence[float]) -> Adapter:
    """The model may be the last step of a pipeline, or the best of a search."""
    outer, (steps, fitted) = fitted, unwrap(fitted)
    packages = (base.__module__.partition(".")[0] for base in type(fitted).__mro__)
    library = next((package for package in packages if package in _LIBRARIES), None)
    if library is None or not hasattr(fitted, "predict_survival_function"):
        raise InputTypeError(
            Text(
                "`times` needs a fitted model of scikit-survival or lifelines that has "
                "`predict_survival_function`; got a {kind}. Leave out `times` to explain what it predicts."
            ).format(kind=type(fitted).__name__)
        )
    adapter: Adapter = import_module(f"{__package__}.{library}").adapt(outer, steps, fitted, np.array(times, float))
    return adapter


class SurvivalAdapter(Adapter):
    gives = "probability"

    def __init__(self, fitted: Any, steps: Sequence[Any], estimator: Any, times: Floats) -> None:
        self.fitted, self.estimator, self.times, self._steps = fitted, estimator, times, steps
        if not self._is_fitted():
            raise InputError(
                Text("The model must be fitted, but this {kind} is not. Call `fit`.").format(
                    kind=type(estimator).__name__
                )
            )
        first = Adapter(steps[0] if steps else estimator)
        self.names, self.width = first.names, first.width

    def response(self, x: Any) -> Any:
        return self._survival(run_steps(self._steps, x))

    def _check_followed(self, last: float) -> None:
        """A curve that is made of the data's own steps would stay level beyond them."""
        if self.times.max() > last:
            raise InputError(
                Text(
                    "`times` must not go past {last:g}, the last time that the model was fitted on; got {most:g}."
                ).format(last=last, most=self.times.max())
            )

    @abstractmethod
    def _is_fitted(self) -> bool: ...

    @abstractmethod
    def _survival(self, x: Any) -> Floats:
        """Shape (rows, times)."""
