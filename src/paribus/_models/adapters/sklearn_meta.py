"""Reading scikit-learn's meta-estimators: ensembles, calibration and transformed targets.

Each rule gives what one method of the meta-estimator returns. Of two classes' probabilities, only the second's is kept.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn.utils import check_array

from paribus._models import links
from paribus._models.adapters import adapt, own_library
from paribus._models.adapters.base import Adapter
from paribus._models.composition import (
    Composition,
    Mapped,
    OutputMap,
    Shares,
    Sum,
    affine,
    average,
    competing,
    one_by_one,
    side_by_side,
    through_link,
)
from paribus._models.feed import Feed
from paribus._models.linear import Linear
from paribus._models.preprocessing.origins import FUNCTION_SIGNS, Origins, OwnStep, picked, sign_of
from paribus._models.readers.sklearn import read_linear
from paribus._models.structure import DeclinedError, Structure
from paribus._models.wrappers import (
    class_names,
    steps_of,
)
from paribus._text import Text
from paribus._types import Floats, Ints

Method = Literal["predict", "predict_proba", "decision_function"]

_TIE = 1e-6  # scores closer than this may be in either order, as the model happens to round
_LEAST_PROBABILITY = 1e-12  # what temperature scaling adds before it takes a logarithm


def read_meta_estimator(fitted: Any, method: Method, feed: Feed) -> Composition | None:
    """None if it is no meta-estimator. A classifier's `predict` is a column of 0 and 1 for each class."""
    rule = next((_RULES[kind] for kind in class_names(fitted) if kind in _RULES), None)
    return None if rule is None else rule(fitted, method, feed.for_members())


def _member(estimator: Any, method: Method, feed: Feed) -> Composition:
    adapter = adapt(estimator)
    if method == "decision_function":
        return affine(adapter.read(feed), 1 / adapter.score_factor)
    if adapter.classes is None:
        return adapter.read_response(feed)
    if method == "predict":
        return _vote(adapter, feed)
    model = adapter.read_response(feed)
    return affine(model, [[0], [1]]) if model.n_outputs == len(adapter.classes) == 2 else model


def _vote(adapter: Adapter, feed: Feed) -> Composition:
    scores = adapter.read(feed)
    if adapter.moves_threshold or not isinstance(scores, Structure):
        raise DeclinedError(Text("a member's vote need not be the class with the highest score"))
    if scores.n_outputs == 1:
        scores = affine(scores, [[-1, 1]])
    return competing(scores, _clear_winner)


def _clear_winner(scores: Floats) -> Floats:
    leaders = scores >= scores.max(axis=-1, keepdims=True) - _TIE
    if (leaders.sum(axis=-1) != 1).any():
        raise DeclinedError(Text("a member's vote hangs on its rounding"))
    return np.asarray(leaders, float)


def _first_winner(votes: Floats) -> Floats:
    return np.asarray(votes.argmax(axis=-1)[..., None] == np.arange(votes.shape[-1]), float)


def _among_classes(model: Composition, own: Any, n_classes: int) -> Composition:
    """A member may have been fitted on rows that lack some classes. `own` are the positions of those that it knows."""
    places = np.eye(n_classes)[np.asarray(own, int)]
    if model.n_outputs == 1 and len(places) == 2:
        model = affine(model, [[-1, 1]], [1, 0])
    return affine(model, places[:, 1:] if n_classes == 2 else places)


def _calibrated(fitted: Any, _: Method, feed: Feed) -> Composition:
    folds, classes = [], fitted.classes_
    for fold in fitted.calibrated_classifiers_:
        method: Method = "decision_function" if hasattr(fold.estimator, "decision_function") else "predict_proba"
        model = _calibrated_fold(_member(fold.estimator, method, feed), fold, method == "predict_proba")
        if len(classes) > 2 and fold.method != "temperature":
            places = np.eye(len(classes))[np.searchsorted(classes, fold.estimator.classes_)]
            model = competing(affine(model, places[: model.n_outputs]), Shares(if_all_zero=1 / len(classes)))
        folds.append(model)
    return average(folds)


def _transformed_target(fitted: Any, method: Method, feed: Feed) -> Composition:
    return _inverse_transformed(_member(fitted.regressor_, method, feed), fitted.transformer_)


def _voting(fitted: Any, method: Method, feed: Feed) -> Composition:
    members, weights = [_member(one, method, feed) for one in fitted.estimators_], fitted._weights_not_none
    if getattr(fitted, "voting", None) != "hard":
        return average(members, weights)
    if any(adapt(one).classes != list(range(len(fitted.classes_))) for one in fitted.estimators_):
        raise DeclinedError(Text("its members were fitted beforehand, on labels of their own"))
    # Added as scikit-learn adds them, so that the same counts tie.
    same, weights = np.eye(len(fitted.classes_)), [1] * len(members) if weights is None else weights
    return competing(Sum(tuple(members), tuple(same * own for own in weights), np.zeros(len(same))), _first_winner)


@dataclass(frozen=True)
class _MemberColumns(OwnStep):
    """The columns that one member of a bagging ensemble is handed."""

    positions: Ints

    def transform(self, x: Any) -> Any:
        return check_array(x, accept_sparse=["csr", "csc"], dtype=None, ensure_all_finite=False)[:, self.positions]

    def trace(self, origins: Origins) -> Origins:
        return picked(origins, self.positions)


def _bagging(fitted: Any, method: Method, feed: Feed) -> Composition:
    members = []
    for member, positions in zip(fitted.estimators_, fitted.estimators_features_, strict=True):
        own = feed.through([_MemberColumns(positions)])
        model = _member(member, method if hasattr(member, method) else "predict", own)
        is_shares = method == "predict_proba"
        members.append(_among_classes(model, member.classes_, fitted.n_classes_) if is_shares else model)
    return average(members)


def _each_output(fitted: Any, method: Method, feed: Feed) -> Composition:
    if method == "predict" and hasattr(fitted, "classes_"):
        raise DeclinedError(Text("its members give only labels"))
    members = [_member(one, method, feed) for one in fitted.estimators_]
    if any(member.n_outputs != 1 for member in members):
        raise DeclinedError(Text("it has several targets that are not all yes-or-no"))
    return side_by_side(members)


def _one_against_rest(fitted: Any, method: Method, feed: Feed) -> Composition:
    model = _each_output(fitted, method, feed)
    is_shared = method == "predict_proba" and model.n_outputs > 1 and not fitted.multilabel_
    return competing(model, Shares(if_all_zero=0.0)) if is_shared else model


def _stacking(fitted: Any, method: Method, feed: Feed) -> Composition:
    final = adapt(fitted.final_estimator_)
    reading = read_linear(final.fitted) if own_library(final.fitted) == "sklearn" else None
    if reading is None:
        raise DeclinedError(
            Text("its last step, {kind}, is not a linear model").format(kind=type(final.fitted).__name__)
        )
    if isinstance(getattr(fitted, "_label_encoder", None), list):
        raise DeclinedError(Text("it stacks classifiers of several targets"))
    members = _stacked(fitted, feed)
    *slopes, passed = np.split(reading.core.slopes, np.cumsum([member.n_outputs for member in members]))
    if fitted.passthrough:
        core = Linear(passed, np.zeros(passed.shape[1]))
        members.append(feed.structure(final, replace(reading, core=core, sources=np.arange(len(passed)))))
        slopes.append(np.eye(passed.shape[1]))
    scores = Sum(tuple(members), tuple(slopes), reading.core.intercept)
    if method == "decision_function":
        return scores
    return through_link(affine(scores, final.score_factor), final.known_link())


def _stacked(fitted: Any, feed: Feed) -> list[Composition]:
    members = []
    for member, method in zip(fitted.estimators_, [one for one in fitted.stack_method_ if one != "drop"], strict=True):
        model = _member(member, method, feed)
        # A member that was fitted beforehand gives its own labels, and any other the classes' positions.
        labels = adapt(member).classes if method == "predict" else None
        members.append(model if labels is None else affine(model, np.array(labels, float)[:, None]))
    return members


_RULES: dict[str, Callable[[Any, Method, Feed], Composition]] = {
    "CalibratedClassifierCV": _calibrated,
    "TransformedTargetRegressor": _transformed_target,
    "_BaseVoting": _voting,
    "BaggingClassifier": _bagging,
    "BaggingRegressor": _bagging,
    "OneVsRestClassifier": _one_against_rest,
    "_MultiOutputEstimator": _each_output,
    "_BaseStacking": _stacking,
}


def _calibrated_fold(scores: Composition, fold: Any, are_probabilities: bool) -> Composition:
    """One fold's calibrators, before the classes' probabilities are made to add up to 1."""
    calibrators = fold.calibrators
    if fold.method == "sigmoid":
        slopes, levels = np.array([(-one.a_, -one.b_) for one in calibrators], float).T
        return through_link(affine(scores, slopes, levels), links.LOGIT)
    if fold.method == "isotonic":
        knots = [(one.X_thresholds_.astype(float), one.y_thresholds_.astype(float)) for one in calibrators]
        return one_by_one(scores, partial(_interpolated, knots), [sign_of(heights) for _, heights in knots])
    if fold.method != "temperature":
        raise DeclinedError(Text("its method of calibration, {method!r}, is unknown").format(method=fold.method))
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


def _inverse_transformed(model: Composition, transformer: Any) -> Composition:
    kind = type(transformer).__name__ if type(transformer).__module__.startswith("sklearn.") else None
    if kind == "Pipeline":
        for step in reversed(steps_of(transformer)):
            model = _inverse_transformed(model, step)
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
        raise DeclinedError(
            Text("its target's inverse transform failed with {kind}").format(kind=type(error).__name__)
        ) from error


# The factors and shifts of each scaler's inverse.
_SCALERS: dict[str | None, Callable[[Any], tuple[Any, Any]]] = {
    "StandardScaler": lambda s: (s.scale_ if s.with_std else 1, s.mean_ if s.with_mean else 0),
    "RobustScaler": lambda s: (s.scale_ if s.with_scaling else 1, s.center_ if s.with_centering else 0),
    "MinMaxScaler": lambda s: (1 / s.scale_, -s.min_ / s.scale_),
    "MaxAbsScaler": lambda s: (s.scale_, 0),
}
