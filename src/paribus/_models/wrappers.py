"""Unwrapping pipelines, searches and other wrappers, without importing their libraries."""

from collections.abc import Iterable
from typing import Any


def class_names(fitted: Any) -> set[str]:
    """The names of the scikit-learn classes that an object is an instance of."""
    return {base.__name__ for base in type(fitted).__mro__ if base.__module__.startswith("sklearn.")}


def active_steps(steps: Iterable[Any]) -> list[Any]:
    """The steps that act in prediction: not None, not "passthrough", and no sampler, which acts only in fitting."""
    return [
        step
        for step in steps
        if step is not None
        and not isinstance(step, str)
        and (hasattr(step, "transform") or not hasattr(step, "fit_resample"))
    ]


def steps_of(pipeline: Any) -> list[Any]:
    """A pipeline's active steps, including the last."""
    return active_steps(step for _, step in pipeline.steps)


def split_pipeline(pipeline: Any) -> tuple[list[Any], Any]:
    """A pipeline's active transformers, and its final estimator."""
    *transformers, final = (step for _, step in pipeline.steps)
    return active_steps(transformers), final


def run_steps(steps: Iterable[Any], x: Any) -> Any:
    """Transform `x` by each step in turn. A step may overwrite it."""
    for step in steps:
        x = step.transform(x)
    return x


def wrapped_estimator(model: Any) -> Any:
    """The estimator whose scores a search, a frozen estimator or a threshold passes on; None for any other model."""
    kinds = class_names(model)
    if "FrozenEstimator" in kinds:
        return model.estimator
    if "BaseThresholdClassifier" in kinds:  # a fixed threshold needs no fitting
        return getattr(model, "estimator_", model.estimator)
    if type(model).__module__ == "sksurv.metrics":  # these only replace `score`
        return getattr(model, "estimator_", None)
    return getattr(model, "best_estimator_", None)


def unwrap(model: Any) -> tuple[list[Any], Any]:
    """All the transformers and the final estimator, through any nesting of pipelines and of the wrappers above."""
    if (inner := wrapped_estimator(model)) is not None:
        return unwrap(inner)
    if not hasattr(model, "steps"):
        return [], model
    outer, final = split_pipeline(model)
    transformers, estimator = unwrap(final)
    return [*outer, *transformers], estimator


def receiver(model: Any) -> Any:
    """The innermost estimator or pipeline that is handed the user's columns unchanged."""
    if (inner := wrapped_estimator(model)) is not None:
        return receiver(inner)
    if len(getattr(model, "steps", ())) == 1:
        return receiver(split_pipeline(model)[1])
    if hasattr(model, "calibrated_classifiers_"):
        return receiver(model.calibrated_classifiers_[0].estimator)
    return receiver(model.regressor_) if hasattr(model, "regressor_") else model
