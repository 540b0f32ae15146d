"""scikit-learn's estimators that are made of other estimators.

Each rule gives what one method of the wrapper returns. Of two classes' probabilities, only the second's is kept.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils import check_array

from paribus._models.adapters import adapt
from paribus._models.adapters.base import Adapter
from paribus._models.adapters.sklearn import EstimatorAdapter, Method, class_names
from paribus._models.composition import (
    Composition,
    Shares,
    Sum,
    affine,
    average,
    competing,
    side_by_side,
    through_link,
)
from paribus._models.linear import Linear
from paribus._models.readers.feed import Feed
from paribus._models.readers.origins import Origins, OwnStep, picked
from paribus._models.readers.sklearn_linear import read_linear
from paribus._models.readers.sklearn_outputs import calibrated, inverse_transformed
from paribus._models.structure import DeclinedError, Structure
from paribus._types import Floats, Ints

_TIE = 1e-6  # scores closer than this may be in either order, as the model happens to round


def read_wrapper(fitted: Any, method: Method, feed: Feed) -> Composition | None:
    """None if it is no wrapper. A classifier's `predict` is a column of 0 and 1 for each class."""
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
        raise DeclinedError("a member's vote need not be the class with the highest score")
    if scores.n_outputs == 1:
        scores = affine(scores, [[-1, 1]])
    return competing(scores, _clear_winner)


def _clear_winner(scores: Floats) -> Floats:
    leaders = scores >= scores.max(axis=-1, keepdims=True) - _TIE
    if (leaders.sum(axis=-1) != 1).any():
        raise DeclinedError("a member's vote hangs on its rounding")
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
        model = calibrated(_member(fold.estimator, method, feed), fold, method == "predict_proba")
        if len(classes) > 2 and fold.method != "temperature":
            places = np.eye(len(classes))[np.searchsorted(classes, fold.estimator.classes_)]
            model = competing(affine(model, places[: model.n_outputs]), Shares(if_all_zero=1 / len(classes)))
        folds.append(model)
    return average(folds)


def _transformed_target(fitted: Any, method: Method, feed: Feed) -> Composition:
    return inverse_transformed(_member(fitted.regressor_, method, feed), fitted.transformer_)


def _voting(fitted: Any, method: Method, feed: Feed) -> Composition:
    members, weights = [_member(one, method, feed) for one in fitted.estimators_], fitted._weights_not_none
    if getattr(fitted, "voting", None) != "hard":
        return average(members, weights)
    if any(adapt(one).classes != list(range(len(fitted.classes_))) for one in fitted.estimators_):
        raise DeclinedError("its members were fitted beforehand, on labels of their own")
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
        raise DeclinedError("its members give only labels")
    members = [_member(one, method, feed) for one in fitted.estimators_]
    if any(member.n_outputs != 1 for member in members):
        raise DeclinedError("it has several targets that are not all yes-or-no")
    return side_by_side(members)


def _one_against_rest(fitted: Any, method: Method, feed: Feed) -> Composition:
    model = _each_output(fitted, method, feed)
    is_shared = method == "predict_proba" and model.n_outputs > 1 and not fitted.multilabel_
    return competing(model, Shares(if_all_zero=0.0)) if is_shared else model


def _stacking(fitted: Any, method: Method, feed: Feed) -> Composition:
    final = adapt(fitted.final_estimator_)
    reading = read_linear(final.fitted) if isinstance(final, EstimatorAdapter) else None
    if reading is None:
        raise DeclinedError(f"its last step, {type(final.fitted).__name__}, is not a linear model")
    if isinstance(getattr(fitted, "_label_encoder", None), list):
        raise DeclinedError("it stacks classifiers of several targets")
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
