"""The additive model as a plain scikit-learn pipeline, which predicts and is saved without paribus."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import RegularGridInterpolator
from sklearn import linear_model
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder

from paribus._fitting.additive.knots import Knots
from paribus._fitting.additive.posterior import Posterior
from paribus._fitting.rivals import days_of
from paribus._fitting.saving import through_link
from paribus._fitting.task import Task
from paribus._types import Floats

_Branch = tuple[Any, list[str]]  # a transformer that gives one column, and the inputs that it reads


def as_pipeline(posterior: Posterior) -> Any:
    """Each curve, and each pair's surface, is one column. The last step adds up those of an output."""
    task = posterior.task
    terms = [_terms(posterior, coefficients) for coefficients in posterior.mean]
    branches = [(f"term {i}", *branch) for i, branch in enumerate(branch for own in terms for branch in own)]
    # The encoders must meet every level, and nothing else is learned from these rows.
    firsts = [~task.X[name].duplicated().to_numpy() for name in task.inputs.levels]
    rows = task.X[np.any([np.arange(len(task.y)) < 2, *firsts], axis=0)]
    owners = np.repeat(np.arange(len(terms)), [len(own) for own in terms])
    slopes = (owners == np.arange(len(terms))[:, None]).astype(float)
    return Pipeline([("terms", ColumnTransformer(branches).fit(rows)), ("model", _last_step(posterior, slopes))])


def _last_step(posterior: Posterior, slopes: Floats) -> Any:
    classes, link = posterior.task.classes, posterior.family.link
    model = linear_model.PoissonRegressor() if link == "log" else linear_model.LinearRegression()
    model, y = (model, np.ones(2)) if classes is None else (linear_model.LogisticRegression(), classes)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it is fitted only to be whole, and then told its coefficients
        model.fit(np.zeros((len(y), slopes.shape[1])), y)
    if classes is not None:
        model.coef_, model.intercept_ = slopes, posterior.intercepts
        return model
    model.coef_, model.intercept_ = slopes[0], posterior.intercepts[0]
    return through_link(model, "logit", np.zeros((2, slopes.shape[1]))) if link == "logit" else model


def _terms(posterior: Posterior, coefficients: Floats) -> list[_Branch]:
    inputs, task = posterior.inputs, posterior.task
    terms = [_curve(one, coefficients[posterior.span(j)], task) for j, one in enumerate(inputs)]
    for pair, span in posterior.pair_spans.items():
        if not coefficients[span].any():
            continue
        # Each input becomes its place among the coarse positions. A missing value has a last one, of zeros.
        sizes, sides = [margin.coarse.shape[1] for margin in pair.margins], []
        for j, margin, size in zip(pair.inputs, pair.margins, sizes, strict=True):
            places = margin.coarse @ np.arange(size) + size * (1 - margin.coarse.sum(axis=1))
            sides.append((f"input {j}", *_curve(inputs[j], places, task, unknown=size)))
        table = np.pad(coefficients[span].reshape(sizes), (0, 1))[..., None]
        surface = RegularGridInterpolator(
            [np.arange(size + 1) for size in sizes], table, bounds_error=False, fill_value=None
        )
        names = [inputs[j].name for j in pair.inputs]
        terms.append((make_pipeline(ColumnTransformer(sides), FunctionTransformer(surface)), names))
    return terms


def _curve(knots: Knots, values: Floats, task: Task, unknown: float = 0.0) -> _Branch:
    """A value for each position. A level that was never seen has no effect, unless rare levels have one."""
    name, axis = knots.name, knots.axis
    steps = days_of(task.X[name]) if name in task.inputs.dates else []
    points, at_points = axis.coordinates, values[: knots.n_points]
    if name in task.inputs.levels:
        levels = pd.Series(task.X[name].dropna().unique()).to_frame(name)
        encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
        other = values[-1] if axis.levels_left_out else unknown
        effect = dict(zip(axis.points.tolist(), at_points.tolist(), strict=True))
        at_points = np.array([other, *(effect.get(one, other) for one in encoder.fit(levels).categories_[0].tolist())])
        steps, points = [encoder], np.arange(-1, len(at_points) - 1, dtype=np.float64)
    missing = values[knots.n_points] if axis.has_missing else unknown
    circle = {} if knots.period is None else {"period": knots.period}
    curve = FunctionTransformer(np.interp, kw_args={"xp": points, "fp": at_points, **circle})
    filling = SimpleImputer(strategy="constant", fill_value=missing, keep_empty_features=True)
    return make_pipeline(*steps, curve, filling), [name]
