"""feature-engine's pipeline, which differs from scikit-learn's only in fitting."""

from typing import Any

from paribus._models.adapters import sklearn
from paribus._models.adapters.base import Adapter
from paribus._models.wrappers import class_names


def adapt(fitted: Any) -> Adapter:
    return sklearn.adapt(fitted) if "Pipeline" in class_names(fitted) else Adapter(fitted)
