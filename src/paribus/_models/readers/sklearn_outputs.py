"""What scikit-learn does to a model's outputs: calibration, and a target's inverse transform."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from paribus._models import links
from paribus._models.composition import Composition, Mapped, OutputMap, affine, one_by_one, through_link
from paribus._models.readers.origins import FUNCTION_SIGNS, sign_of
from paribus._models.structure import DeclinedError
from paribus._types import Floats

_LEAST_PROBABILITY = 1e-12  # what temperature scaling adds before it takes a logarithm


def calibrated(scores: Composition, fold: Any, are_probabilities: bool) -> Composition:
    """One fold's calibrators, before the classes' probabilities are made to add up to 1."""
    calibrators = fold.calibrators
    if fold.method == "sigmoid":
        slopes, levels = np.array([(-one.a_, -one.b_) for one in calibrators], float).T
        return through_link(affine(scores, slopes, levels), links.LOGIT)
    if fold.method == "isotonic":
        knots = [(one.X_thresholds_.astype(float), one.y_thresholds_.astype(float)) for one in calibrators]
        return one_by_one(scores, partial(_interpolated, knots), [sign_of(heights) for _, heights in knots])
    if fold.method != "temperature":
        raise DeclinedError(f"its method of calibration, {fold.method!r}, is unknown")
    sharpness, is_binary = float(calibrators[0].beta_), scores.n_outputs == 1
    if are_probabilities:
        scores = one_by_one(scores, _log_odds if is_binary else _log, 1)
    elif is_binary:
        sharpness *= 2  # the classes get the score and its negative
    return through_link(affine(scores, sharpness), links.LOGIT if is_binary else links.SOFTMAX)


def _interpolated(knots: Sequence[tuple[Floats, Floats]], scores: Floats) -> Floats:
    return np.stack([np.interp(scores[..., output], *own) for output, own in enumerate(knots)], axis=-1)


def _log(probabilities: Floats) -> Floats:
    return np.log(probabilities + _LEAST_PROBABILITY)


def _log_odds(probabilities: Floats) -> Floats:
    return np.log((probabilities + _LEAST_PROBABILITY) / (1 - probabilities + _LEAST_PROBABILITY))


def inverse_transformed(model: Composition, transformer: Any) -> Composition:
    kind = type(transformer).__name__ if type(transformer).__module__.startswith("sklearn.") else None
    if kind == "Pipeline":
        for _, step in reversed(transformer.steps):
            model = model if step in (None, "passthrough") else inverse_transformed(model, step)
        return model
    if kind in _SCALERS:
        return affine(model, *_SCALERS[kind](transformer))
    if kind == "FunctionTransformer" and not transformer.inv_kw_args:
        function = transformer.inverse_func
        if function is None or function is np.exp:
            return through_link(model, links.LOG if function else links.IDENTITY)
        if isinstance(function, np.ufunc) and (function.nin, function.nout, function.signature) == (1, 1, None):
            return one_by_one(model, function, _function_sign(function))
    # Any other is called on rows of outputs, as by the model itself. The guard finds out if it mixes them.
    function = partial(_by_rows, transformer.inverse_transform)
    if kind in ("PowerTransformer", "QuantileTransformer"):
        return one_by_one(model, function, 1)
    return Mapped(model, OutputMap(function, np.full((model.n_outputs,) * 2, np.nan)))


def _function_sign(function: np.ufunc) -> float:
    from scipy import special

    return {**FUNCTION_SIGNS, special.expit: 1.0, special.exp10: 1.0}.get(function, np.nan)


def _by_rows(function: Callable[[Floats], Any], values: Floats) -> Floats:
    try:
        return np.asarray(function(values.reshape(-1, values.shape[-1]).copy()), float).reshape(values.shape)
    except Exception as error:
        raise DeclinedError(f"its target's inverse transform failed with {type(error).__name__}") from error


# The factors and shifts of each scaler's inverse.
_SCALERS: dict[str | None, Callable[[Any], tuple[Any, Any]]] = {
    "StandardScaler": lambda s: (s.scale_ if s.with_std else 1, s.mean_ if s.with_mean else 0),
    "RobustScaler": lambda s: (s.scale_ if s.with_scaling else 1, s.center_ if s.with_centering else 0),
    "MinMaxScaler": lambda s: (1 / s.scale_, -s.min_ / s.scale_),
    "MaxAbsScaler": lambda s: (s.scale_, 0),
}
