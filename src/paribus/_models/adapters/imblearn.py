"""imbalanced-learn's pipelines. Its ensembles predict by scikit-learn's code."""

from typing import Any

from paribus._models.adapters import sklearn
from paribus._models.adapters.base import Adapter


def adapt(fitted: Any) -> Adapter:
    if "Pipeline" not in sklearn.class_names(fitted):
        return sklearn.adapt(fitted)
    # A sampler acts only in fitting.
    *steps, final = (step for _, step in fitted.steps)
    return sklearn.PipelineAdapter(fitted, [*(step for step in steps if not hasattr(step, "fit_resample")), final])
