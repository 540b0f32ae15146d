"""The additive model as a plain scikit-learn pipeline, which predicts and is saved without paribus."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn import linear_model
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder

from paribus._fitting.additive.knots import Knots
from paribus._fitting.additive.model import Additive
from paribus._fitting.additive.posterior import Posterior
from paribus._fitting.families import days_of
from paribus._fitting.task import Task
from paribus._types import Floats

_Branch = tuple[Any, list[str]]  # a transformer that gives one column, and the inputs that it reads


def as_pipeline(additive: Additive, has_pairs: bool = True) -> Any:
    """Each term is one column, and the last step adds up those of an output."""
    task = additive.task
    terms = [_terms(posterior, task, has_pairs) for posterior in additive.posteriors]
    branches = [(f"term {i}", *branch) for i, branch in enumerate(branch for own in terms for branch in own)]
    # The encoders must meet every level, and nothing else is learned from these rows.
    firsts = [~task.X[name].duplicated().to_numpy() for name in task.inputs.levels]
    rows = task.X[np.any([np.arange(len(task.y)) < 2, *firsts], axis=0)]
    preparation = ColumnTransformer(branches).fit(rows)
    owners = np.repeat(np.arange(len(terms)), [len(own) for own in terms])
    slopes = (owners == np.arange(len(terms))[:, None]).astype(float)
    intercepts = np.array([posterior.model[-1] for posterior in additive.posteriors])
    return Pipeline([("terms", preparation), ("model", _last_step(additive, slopes, intercepts))])


def _last_step(additive: Additive, slopes: Floats, intercepts: Floats) -> Any:
    classes = additive.task.classes
    y = np.ones(2) if classes is None else classes
    model = linear_model.PoissonRegressor() if additive.task.link == "log" else linear_model.LinearRegression()
    if classes is not None:
        model = linear_model.LogisticRegression()
        model = OneVsRestClassifier(model) if len(classes) > 2 else model
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it is fitted only to be whole, and then told its coefficients
        model.fit(np.zeros((len(y), slopes.shape[1])), y)
    if classes is None:
        model.coef_, model.intercept_ = slopes[0], intercepts[0]
        return model
    sign = -1 if additive.outputs == classes[:1].tolist() else 1
    for i, one in enumerate(getattr(model, "estimators_", [model])):
        one.coef_, one.intercept_ = sign * slopes[i : i + 1], sign * intercepts[i : i + 1]
    return model


def _terms(posterior: Posterior, task: Task, has_pairs: bool) -> list[_Branch]:
    design, coefficients = posterior.design, posterior.model
    knots = design.features.knots
    terms = [_curve(one, coefficients[block], task) for one, block in zip(knots, design.features.blocks, strict=True)]
    for (a, b), block in design.pairs.items() if has_pairs else ():
        left, sizes, right = np.linalg.svd(coefficients[block].reshape(knots[a].factors.shape[1], -1))
        for i in np.flatnonzero(sizes > 0):
            first = _curve(knots[a], knots[a].factors @ left[:, i] * sizes[i], task)
            second = _curve(knots[b], knots[b].factors @ right[i], task)
            product = FunctionTransformer(np.prod, kw_args={"axis": 1, "keepdims": True})
            both = ColumnTransformer([("first", *first), ("second", *second)])
            terms.append((make_pipeline(both, product), [*first[1], *second[1]]))
    return terms


def _curve(knots: Knots, values: Floats, task: Task) -> _Branch:
    """A value for each position. A level that was never seen has no effect, unless rare levels have one."""
    name, axis = knots.name, knots.axis
    steps = days_of(task.X[name]) if name in task.inputs.dates else []
    points, at_points = axis.coordinates, values[: knots.n_points]
    if name in task.inputs.levels:
        levels = pd.Series(task.X[name].dropna().unique()).to_frame(name)
        encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
        other = values[-1] if axis.levels_left_out else 0.0
        effect = dict(zip(axis.points.tolist(), at_points.tolist(), strict=True))
        at_points = np.array([other, *(effect.get(one, other) for one in encoder.fit(levels).categories_[0].tolist())])
        steps, points = [encoder], np.arange(-1, len(at_points) - 1, dtype=np.float64)
    missing = values[knots.n_points] if axis.has_missing else 0.0
    curve = FunctionTransformer(np.interp, kw_args={"xp": points, "fp": at_points})
    return make_pipeline(
        *steps, curve, SimpleImputer(strategy="constant", fill_value=missing, keep_empty_features=True)
    ), [name]
