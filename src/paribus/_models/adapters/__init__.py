"""Finding the adapter that knows how to call a model."""

from importlib import import_module
from typing import Any

from paribus._errors import InputTypeError
from paribus._models.adapters.base import Adapter

# Each has a module of the same name here, imported only when one of its models turns up.
_LIBRARIES = ("lightgbm", "xgboost", "catboost", "statsmodels", "sklearn")
_PREDICTING = ("predict", "decision_function", "transform")


def adapt(fitted: Any) -> Adapter:
    if isinstance(fitted, type):
        raise InputTypeError(f"The model must be fitted; got the class {fitted.__name__}. Make one and call `fit`.")
    if hasattr(fitted, "predict_survival_function") and not hasattr(fitted, "predict"):
        raise InputTypeError("A survival model needs the times to survive past: paribus.Model(model, times=[...]).")
    if not callable(fitted) and not any(hasattr(fitted, m) for m in ("predict", "predict_proba", "decision_function")):
        raise InputTypeError(
            "The model must have `predict`, `predict_proba` or `decision_function`, or be a function of a table; "
            f"got a {type(fitted).__name__}."
        )
    library = own_library(fitted)
    if library is None:
        return Adapter(fitted)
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
