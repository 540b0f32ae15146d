"""Steps and estimators that find their columns by name, or were fitted beforehand."""

import catboost
import numpy as np
import pandas as pd
import pytest
from enumeration import assert_is_counterexample
from exact_checks import assert_exact
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from paribus import check_monotone

X = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (80, 3)), columns=[*"abc"])
Y = (X["a"] - 5) ** 2 + 3 * X["b"]


def frozen_pipeline():
    columns = make_column_transformer((PolynomialFeatures(), ["a"]), (StandardScaler(), ["b"]))
    return "linear", make_pipeline(columns, LinearRegression()).fit(X[[*"bca"]], Y)


def frozen_booster():
    options = {"iterations": 20, "depth": 2, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return "trees", catboost.CatBoostRegressor(monotone_constraints=[1, 0, 0], **options).fit(X[[*"bca"]], Y)


@pytest.mark.parametrize("fit", [frozen_pipeline, frozen_booster])
def test_a_frozen_model_that_was_fitted_on_another_order(fit):
    engine, inner = fit()
    model = make_pipeline(SimpleImputer().set_output(transform="pandas"), FrozenEstimator(inner)).fit(X, Y)
    assert_exact(engine, model, X)
    result = check_monotone(model, X, dict.fromkeys("ab", "increasing"), over="all")
    assert_is_counterexample(result["a"], model.predict, "a")
    assert result["b"].outcome == "proved"


@pytest.mark.parametrize("labels", [(1, 2), (-1, 1), (3, 5, 10)])
def test_stacked_members_that_were_fitted_beforehand_give_their_own_labels(labels):
    y = np.array(labels)[pd.qcut(X["b"] + np.sin(X["a"]), len(labels), labels=False)]
    members = [(str(size), LogisticRegression(C=size, max_iter=500).fit(X, y)) for size in (0.01, 1)]
    assert_exact("linear", StackingClassifier(members, cv="prefit", stack_method="predict").fit(X, y), X)
