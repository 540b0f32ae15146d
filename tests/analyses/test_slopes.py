import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from matplotlib.text import Text
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor, VotingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import paribus

random = np.random.default_rng(0)
X = pd.DataFrame({"a": random.normal(size=400), "b": random.lognormal(0, 2.5, 400), "k": random.integers(0, 4, 400)})
y = 2 * X["a"] + np.log(X["b"]) + 3 * X["k"]
W = random.integers(0, 4, 400)


@pytest.mark.parametrize(
    ("name", "model", "derivative"),
    [
        ("a", lambda t: t["a"] ** 3 * t["k"], 3 * X["a"] ** 2 * X["k"]),
        ("a", lambda t: np.sin(20 * t["a"]), 20 * np.cos(20 * X["a"])),
        ("a", lambda t: np.tanh(30 * t["a"]), 30 / np.cosh(30 * X["a"]) ** 2),
        ("a", lambda t: np.maximum(t["a"] - 1, 0), X["a"] > 1),
        ("a", lambda t: 1e6 + t["a"].abs(), np.sign(X["a"])),
        ("b", lambda t: np.log(t["b"]), 1 / X["b"]),
        ("k", lambda t: t["k"] ** 2 + t["a"], 2 * X["k"]),
    ],
)
def test_smooth_models_get_their_derivative(name, model, derivative):
    slope = paribus.slopes(model, X, name, weights=W)[name]
    assert (slope.step, slope.lower, slope.upper) == (None, None, None)
    assert slope.value == pytest.approx(np.average(derivative, weights=W), rel=2e-4)


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeRegressor(max_depth=4),
        RandomForestRegressor(10, random_state=0),
        xgboost.XGBRegressor(n_estimators=20),
        lightgbm.LGBMRegressor(n_estimators=20, linear_tree=True, verbose=-1),
        KNeighborsRegressor(),
        VotingRegressor([("line", LinearRegression()), ("trees", RandomForestRegressor(5, random_state=0))]),
    ],
    ids=lambda model: type(model).__name__,
)
def test_models_with_steps_get_a_central_difference_even_inside_a_function(model):
    predict, step = model.fit(X, y).predict, X["a"].std(ddof=0) / 2
    a = X["a"].to_numpy()
    middle = a.clip(a.min() + step / 2, a.max() - step / 2)
    low, high = (a[np.abs(a - end[:, None]).argmin(axis=1)] for end in (middle - step / 2, middle + step / 2))
    expected = np.mean((predict(X.assign(a=high)) - predict(X.assign(a=low))) / (high - low))
    for form in (model, lambda t: predict(t)):
        found = paribus.slopes(form, X, "a")
        assert (found["a"].value, found["a"].step) == pytest.approx((expected, step), rel=1e-5)
        assert "central difference over a step of 0.49" in repr(found)


def test_few_whole_numbers_are_compared_with_their_neighbours():
    """Half a standard deviation would cross no split, and give a slope of 0."""
    tree = DecisionTreeRegressor().fit(X[["k"]], 3 * X["k"])
    assert paribus.slopes(tree, X)["k"].value == pytest.approx(3)
    hours = np.arange(24)[:, None]
    assert paribus.slopes(DecisionTreeRegressor().fit(hours, hours), hours)[0].value == pytest.approx(1)


def test_a_given_step_holds_for_any_model():
    found = paribus.slopes(lambda t: t["a"] ** 3 + t["b"], X, ["a", "b"], {"a": 2})
    assert found["a"].value == pytest.approx(np.mean(3 * X["a"] ** 2 + 1))
    assert (found["a"].step, found["b"].step) == (2, None)


def test_single_precision():
    table = X.assign(a=X["a"] + 50).astype("float32")
    slope = paribus.slopes(lambda t: t["a"] ** 2, table, "a")["a"]
    assert (slope.step, slope.value) == (None, pytest.approx(2 * table["a"].mean(), rel=1e-4))


def test_classes_of_a_pipeline_and_several_models():
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, np.digitize(y, [2, 7]))
    shares, rates = model.predict_proba(X), model[-1].coef_[:, 0] / model[0].scale_[0]
    expected = (shares * (rates - (shares @ rates)[:, None])).mean(axis=0)
    found = paribus.slopes({"classes": model, "line": lambda t: 5 * t["a"]}, X, "a")
    assert_allclose(found["a"].value, [*expected, 5], atol=1e-7)
    assert [one.output for one in found.series] == [0, 1, 2, None]
    assert paribus.slopes(model, X, "a", output=2, scale="link")["a"].value == pytest.approx(rates[2])


def test_rows_without_a_value_and_columns_of_levels_are_left_out():
    table = X.assign(a=X["a"].mask(X["k"] == 0), site="hill")
    found = paribus.slopes(lambda t: t["a"].fillna(0) ** 2, table)
    assert list(found) == ["a", "b", "k"]
    assert (found["a"].value, found["b"].value) == (pytest.approx(2 * table["a"].mean(), abs=1e-6), 0)
    assert f"{table['a'].isna().sum()} rows lack a" in repr(found)
    assert "leaves out site" in repr(found)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(make_column_transformer((OneHotEncoder(), ["k"])), LinearRegression()),
        make_pipeline(make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["k"])), LinearRegression()),
        HistGradientBoostingRegressor(max_iter=5, categorical_features=["k"]),
        lightgbm.LGBMRegressor(n_estimators=5, min_data_per_group=5, verbose=-1),
    ],
)
def test_numbers_that_the_model_reads_as_levels_have_no_slope(model):
    model.fit(X, y, **{"categorical_feature": ["k"]} if isinstance(model, lightgbm.LGBMRegressor) else {})
    with pytest.raises(paribus.ParibusError, match="reads 'k' as levels"):
        paribus.slopes(model, X, "k")


def test_about_two_predictions_a_row_and_feature():
    table, counts = pd.concat([X] * 3), []

    def model(t):
        counts.append(len(t))
        return np.exp(t["a"]) + np.floor(t["b"]) + t["k"]

    paribus.slopes(model, table)
    assert sum(counts) < 2.3 * table.size


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"features": "site"}, "'site' holds levels"),
        ({"features": "k", "categorical": "k"}, "'k' holds levels"),
        ({"features": ("a", "b")}, "single features"),
        ({"step": 0}, "`step` must be a number above zero"),
        ({"step": 1e-30}, "too small"),
        ({"step": {"aa": 1}}, "'aa' in `step`"),
        ({"level": 95}, "`level` must be between"),
        ({"method": "exact"}, "calls the model"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(paribus.ParibusError, match=message):
        paribus.slopes(lambda t: t["a"], X.assign(site="hill"), **arguments)


def test_no_row_is_moved_beyond_the_data():
    rows, seen = pd.DataFrame({"skewed": np.exp(X["a"])}), []

    def model(t):
        seen.extend(t["skewed"])
        return t["skewed"].round()

    paribus.slopes(model, rows)
    assert (min(seen), max(seen)) == (rows["skewed"].min(), rows["skewed"].max())


EVEN = np.random.default_rng(5).uniform(0, 10, 1000)
SHAPES = {
    "0 to 7": np.arange(1000) % 8,
    "0 to 19": np.arange(1000) % 20,
    "tens": np.arange(1000) % 12 * 10,
    "60% zeros": np.where(np.arange(1000) < 600, 0, EVEN),
    "90% zeros": np.where(np.arange(1000) < 900, 0, EVEN),
    "zeros and a gap": np.where(np.arange(1000) < 600, 0, 100 + 10 * EVEN),
    "a cap": np.minimum(EVEN, 4),
    "two clusters": EVEN + 1000 * (np.arange(1000) % 2),
    "an outlier": np.append(EVEN, 1e5),
    "a low outlier": np.append(EVEN, -1e5).astype("float32"),
    "few values and an outlier": np.append(np.arange(1000) % 4, 100_000),
    "a long tail": np.exp(EVEN),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_trees_fitted_to_a_line_have_its_slope(shape):
    rows = pd.DataFrame({"x": SHAPES[shape]})
    assert paribus.slopes(DecisionTreeRegressor().fit(rows, 2 * rows["x"]), rows)["x"].value == pytest.approx(2)
    models = [RandomForestRegressor(5, random_state=0)]
    # A booster may bin a row with those across a gap, and its fit is then no line.
    if shape != "zeros and a gap" and "outlier" not in shape:
        models.append(xgboost.XGBRegressor(n_estimators=25))
    for model in models:
        assert paribus.slopes(model.fit(rows, 2 * rows["x"]), rows)["x"].value == pytest.approx(2, rel=0.1)


def test_an_outlier_does_not_blur_a_bend():
    rows = pd.DataFrame({"x": SHAPES["an outlier"]})
    tree = DecisionTreeRegressor().fit(rows, np.minimum(rows["x"], 5))
    assert paribus.slopes(tree, rows)["x"].value == pytest.approx(np.mean(EVEN < 5), abs=0.02)


def test_each_group_has_its_slope_within_its_own_range(tmp_path):
    rows = pd.DataFrame({"x": np.r_[EVEN / 2, 4 * EVEN, np.nan], "site": np.repeat([0, 1, 2], [1000, 1000, 1])})
    tree = DecisionTreeRegressor().fit(rows[:-1], (rows["x"] * (2 - 5 * rows["site"]))[:-1])
    models = {"tree": tree, "square": lambda t: t["x"].fillna(0) ** 2}
    found = paribus.slopes(models, rows, "x", by="site")
    assert [(one.model, one.group) for one in found.series] == [(m, g) for m in models for g in (0, 1, 2)]
    assert_allclose(found["x"].value, [2, -3, np.nan, EVEN.mean(), 8 * EVEN.mean(), np.nan], rtol=1e-4)
    assert (found.n_rows, found.summary()["group"].tolist()) == (2001, [0, 1, 2] * 2)
    found.save(tmp_path / "slopes.json")
    assert repr(paribus.load(tmp_path / "slopes.json")) == repr(found)
    assert "tree, site = 1" in [text.get_text() for text in found.plot().findobj(Text)]
