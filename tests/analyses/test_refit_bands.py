import pickle

import numpy as np
import pandas as pd
import pytest
from definition import normal_table
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import paribus
from paribus import refit_bands

X = normal_table(200)
y = 2 * X["a"] + np.random.default_rng(1).normal(size=200)


def test_the_band_of_a_linear_model_is_as_wide_as_its_slopes_error():
    curve = refit_bands(LinearRegression(), X, y, "a", refits=200, n_jobs=1)["a"]
    centred = curve.grid - X["a"].mean()
    assert_allclose(curve.values, np.linalg.lstsq(X.assign(one=1), y)[0][0] * centred, atol=0.02)
    assert_allclose((curve.upper - curve.lower)[[0, -1]], 2 * 1.645 * np.abs(centred[[0, -1]]) / 200**0.5, rtol=0.25)
    assert curve.agreement == 1
    assert "100% of refits agree" in str(curve.verdict)
    anchored = curve.center({"a": curve.grid[0]})
    assert anchored.lower[0] == anchored.upper[0] == 0


def test_it_is_seeded_in_parallel_too_and_leaves_the_estimator_alone():
    forest = RandomForestRegressor(3, max_depth=3).fit(X, y)
    before = pickle.dumps(forest)
    serial, parallel = (refit_bands(forest, X, y, "b", refits=6, n_jobs=n, method="predict")["b"] for n in (1, 2))
    assert_array_equal(serial.lower, parallel.lower)
    assert (serial.upper > serial.lower).any()
    assert pickle.dumps(forest) == before


def test_weights_reach_the_fit_and_a_rare_level_is_never_lost():
    rows = pd.DataFrame(
        {"kind": ["a"] * 20 + ["b"] * 19 + ["rare"], "w": [1, 3] * 20, "y": [0, 4] * 10 + [7] * 19 + [9]}
    )
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["kind"])), LinearRegression())
    effects = refit_bands(model, rows, "y", weights="w", refits=15)
    assert list(effects) == ["kind"]
    assert_allclose(np.diff(effects["kind"].values), [4, 2], rtol=1e-4)


def test_classes_and_groups():
    labels = np.array(["low", "mid", "high"], object)[np.digitize(y, [-1, 1])]
    curve = refit_bands(LogisticRegression(), X, labels, "a", refits=5, by=X["b"] > 0, grid=9)["a"]
    assert curve.lower.shape == (9, 6)
    assert curve.select(output="high", group=True).verdict.direction == "increasing"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"estimator": lambda t: t["a"]}, "clone"),
        ({"y": y[:5]}, "200 rows"),
        ({"level": 90}, "between 0 and 1"),
        ({"refits": 1}, "from 2"),
        ({"estimator": KNeighborsRegressor(), "weights": np.ones(200)}, "sample_weight"),
        ({"estimator": paribus.Model(LinearRegression(), offset="c")}, "offset"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(paribus.ParibusError, match=message):
        refit_bands(**{"estimator": LinearRegression(), "X": X, "y": y} | arguments)
