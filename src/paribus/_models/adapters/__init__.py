"""Finding the adapter that knows how to call a model."""

import inspect
from importlib import import_module
from typing import Any

from paribus._errors import InputTypeError
from paribus._models.adapters.base import Adapter
from paribus._text import Text

# Each has a module of the same name here, imported only when one of its models turns up.
_LIBRARIES = (
    *("lightgbm", "xgboost", "catboost", "statsmodels", "sklearn"),
    *("imblearn", "feature_engine", "optbinning", "interpret", "glum", "pygam", "flaml"),
)
_RUNTIMES = ("torch", "onnxruntime")  # likewise, but their models have no `predict`
_PREDICTING = ("predict", "decision_function", "transform")


def adapt(fitted: Any) -> Adapter:
    if isinstance(fitted, type):
        raise InputTypeError(
            Text("The model must be fitted; got the class {kind}. Make one and call `fit`.").format(
                kind=fitted.__name__
            )
        )
    if hasattr(fitted, "predict_survival_function") and not hasattr(fitted, "predict"):
        raise InputTypeError(
            Text("A survival model needs the times to survive past: paribus.Model(model, times=[...]).")
        )
    if inspect.ismethod(fitted) and own_library(fitted.__self__) == "optbinning":
        return _adapted("optbinning", fitted)
    if type(fitted).__module__.startswith("mlflow."):  # it holds another library's `predict`
        return _adapted("mlflow", fitted)
    if any(hasattr(fitted, name) for name in ("predict", "predict_proba", "decision_function")):
        library = own_library(fitted)
    else:
        packages = (base.__module__.partition(".")[0] for base in type(fitted).__mro__)
        library = next((package for package in packages if package in _RUNTIMES), None)
        if library is None and not callable(fitted):
            raise InputTypeError(
                Text(
                    "The model must have `predict`, `predict_proba` or `decision_function`, or be a function of a "
                    "table; got a {kind}."
                ).format(kind=type(fitted).__name__)
            )
    return Adapter(fitted) if library is None else _adapted(library, fitted)


def _adapted(library: str, fitted: Any) -> Adapter:
    adapter: Adapter = import_module(f"{__name__}.{library}").adapt(fitted)
    return adapter


def own_library(fitted: Any) -> str | None:
    """The library whose code makes this object's predictions. A subclass that overrides them has none."""
    if _redefines_prediction(getattr(fitted, "__dict__", {})):
        return None
    packages = [(base, base.__module__.partition(".")[0]) for base in type(fitted).__mro__]
    if any(package not in _LIBRARIES and _redefines_prediction(vars(base)) for base, package in packages):
        return None
    return next((package for _, package in packages if package in _LIBRARIES), None)


def _redefines_prediction(members: Any) -> bool:
    return any(
        any(word in name for word in _PREDICTING)
        and not name.startswith("set_")  # scikit-learn adds set_predict_request to subclasses
        and callable(getattr(member, "fn", member))  # `fn` is the method behind scikit-learn's available_if
        for name, member in members.items()
    )
