"""Offsets that a model doesn't store, batches, quantiles, and methods that exist but refuse."""

import catboost
import flaml
import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import xgboost
from definition import definition
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import paribus
from paribus._errors import InputError

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(1500, 2)), columns=["a", "b"])
MARGIN = np.log(RANDOM.uniform(0.1, 1, 1500))
CLAIMS = RANDOM.poisson(np.exp(MARGIN - 2 + X["a"] / 2))


def booster(objective="count:poisson", margin=MARGIN, **settings):
    y = CLAIMS > 0 if "logistic" in objective else CLAIMS
    return xgboost.XGBRegressor(objective=objective, n_estimators=10, max_depth=2, **settings).fit(
        X, y, base_margin=margin
    )


def notes(model):
    return " ".join(paribus.partial_dependence(model, X, "a", grid=2)["a"].notes)


@pytest.mark.parametrize("objective", ["count:poisson", "reg:tweedie", "reg:logistic", "reg:squarederror"])
@pytest.mark.parametrize("subsample", [1, 0.7])
def test_a_booster_that_had_a_base_margin_gets_a_note(objective, subsample):
    model = booster(objective, subsample=subsample)
    assert "base_margin" in notes(model)
    assert "base_margin" in notes(model.get_booster())
    assert not notes(paribus.Model(model, offset=0))
    assert not notes(booster(objective, None, subsample=subsample))


def test_a_base_margin_is_noticed_behind_a_pipeline_but_not_guessed_from_a_given_intercept():
    assert "base_margin" in notes(make_pipeline(StandardScaler().set_output(transform="pandas").fit(X), booster()))
    assert not notes(booster(margin=None, base_score=3.0))
    own = xgboost.XGBRegressor(objective=lambda y, guess: (guess - y, np.ones_like(y)), n_estimators=10)
    assert not notes(own.fit(X, CLAIMS))


def test_a_note_on_every_feature_is_printed_once():
    fitted = smf.poisson("y ~ a + b", X.assign(y=CLAIMS), offset=MARGIN).fit(disp=0)
    effects = paribus.partial_dependence(fitted, X.assign(c=X["a"] ** 2), ["a", "b", "c"])
    for shown in (repr(effects), effects._repr_html_()):
        assert shown.count("one unit of exposure") == 1
    assert "c: The model doesn't read c." in repr(effects)
    assert effects.summary()["note"].str.contains("one unit of exposure").all()


@pytest.mark.parametrize("method", ["exact", "predict"])
@pytest.mark.parametrize("scale", ["response", "link"])
@pytest.mark.parametrize("offset", [0, -0.7])
def test_an_offset_may_be_a_number(method, scale, offset):
    trees, table = booster(), X.assign(y=CLAIMS)
    light = lightgbm.LGBMRegressor(objective="poisson", n_estimators=5, verbose=-1).fit(X, CLAIMS, init_score=MARGIN)
    formula = smf.poisson("y ~ a + b", table, offset=MARGIN).fit(disp=0)
    for model, predict in [
        (trees, lambda t: trees.predict(t, base_margin=np.full(len(t), offset))),
        (light, lambda t: light.predict(t) * np.exp(offset)),
        (formula, lambda t: formula.predict(t, offset=offset)),
    ]:
        given = paribus.Model(model, offset=offset)
        curve = paribus.partial_dependence(given, X, "a", grid=3, method=method, scale=scale)["a"]
        on_scale = np.log if scale == "link" else np.asarray
        expected = definition(lambda t, f=predict, g=on_scale: g(f(t)), X, "a", curve.grid)
        assert_allclose(curve.values, expected, rtol=1e-5)
        assert not curve.notes


def test_a_fixed_offset_has_the_intervals_and_the_proof_of_a_column():
    fitted = smf.poisson("y ~ a + b", X.assign(y=CLAIMS), offset=MARGIN).fit(disp=0)
    number, column = (
        paribus.partial_dependence(paribus.Model(fitted, offset=offset), X.assign(e=0.5), "a", level=0.9)["a"]
        for offset in (0.5, "e")
    )
    assert_allclose(number.upper, column.upper)
    assert paribus.check_monotone(paribus.Model(fitted, offset=0.5), X, {"a": "increasing"}, over="all")


def test_an_integer_offset_is_a_column_if_one_has_that_name():
    rows = np.array([[1.0, 10.0], [3.0, 20.0]])
    column, number = (paribus.Model(lambda t: t[:, -1], offset=offset, link="identity") for offset in (0, 0.0))
    assert_allclose(paribus.partial_dependence(column, rows, 1)[1].values, [12, 22])
    assert_allclose(paribus.partial_dependence(number, rows, 1)[1].values, [10, 20])


@pytest.mark.parametrize("size", [1, 7])
def test_no_call_has_more_rows_than_the_batch_size(size):
    rows, sizes = X.head(30), []

    def service(t):
        sizes.append(len(t))
        return pd.DataFrame({"low": t["a"] * t["b"] + t["c"], "high": t["a"]})

    model = paribus.Model(service, derived={"c": lambda t: t["a"] ** 2}, batch_size=size, output="low")
    curve = paribus.partial_dependence(model, rows, "a", grid=3)["a"]
    assert_allclose(curve.values, curve.grid * rows["b"].mean() + curve.grid**2)
    assert paribus.slopes(model, rows, "b")["b"].value == pytest.approx(rows["a"].mean(), rel=1e-4)
    assert max(sizes) == size


@pytest.mark.parametrize("settings", [{"batch_size": 0}, {"batch_size": 2.5}, {"batch_size": True}, {"offset": np.nan}])
def test_bad_settings(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        paribus.Model(len, **settings)


@pytest.mark.parametrize("method", ["auto", "predict"])
@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBRegressor(objective="reg:quantileerror", quantile_alpha=[0.1, 0.5, 0.9], n_estimators=3),
        catboost.CatBoostRegressor(
            3, loss_function="MultiQuantile:alpha=0.1,0.5,0.9", verbose=0, train_dir=None, allow_writing_files=False
        ),
    ],
)
def test_outputs_are_named_by_their_quantiles(model, method):
    model.fit(X, X["a"] + X["b"])
    assert paribus.partial_dependence(model, X, "a", grid=3).summary()["output"].sort_values().tolist() == [
        0.1,
        0.5,
        0.9,
    ]
    for output in (0.9, 2):
        curve = paribus.partial_dependence(model, X, "a", grid=3, output=output, method=method)["a"]
        assert_allclose(curve.values, definition(lambda t: model.predict(t)[:, 2], X, "a", curve.grid), atol=1e-5)
        assert "quantile 0.9" in repr(curve)


def test_a_regressor_whose_predict_proba_refuses():
    class AnyTask:
        def predict(self, t):
            return 2 * t["a"]

        def predict_proba(self, t):
            raise NotImplementedError("only for classification")

    assert_allclose(paribus.partial_dependence(AnyTask(), X, grid={"a": [1, 2]})["a"].values, [2, 4])


@pytest.mark.parametrize("task", ["regression", "classification"])
@pytest.mark.parametrize("learner", ["rf", "lgbm"])
def test_flaml(task, learner):
    more = {"a job": np.where(X["b"] > 0, "u", "v"), "day": pd.date_range("2020-01-01", periods=1500), "one": 1}
    rows, y = X.assign(**more).head(100), X["a"] if task == "regression" else X["a"].gt(0).map({True: "y", False: "n"})
    model = flaml.AutoML(task=task, estimator_list=[learner], max_iter=2, n_jobs=1, verbose=0, eval_method="holdout")
    model.fit(rows, y.head(100))
    predict = model.predict if task == "regression" else lambda t: model.predict_proba(t)[:, 1]
    curve = paribus.partial_dependence(model, rows.iloc[:, ::-1], "a", grid=3)["a"]
    assert_allclose(curve.values, definition(predict, rows, "a", curve.grid))


def test_a_whole_offset_is_a_number_if_the_model_takes_every_column_of_an_array():
    rows = np.random.default_rng(0).normal(size=(50, 2))
    fitted = LinearRegression().fit(rows, rows @ [2, 3])
    for offset in (0, 1):
        curve = paribus.partial_dependence(paribus.Model(fitted, offset=offset), rows, 1, grid={1: [1.0]})[1]
        assert curve.values[0] == pytest.approx(2 * rows[:, 0].mean() + 3 + offset)
    wider = np.column_stack([np.full(50, 7.0), rows])
    curve = paribus.partial_dependence(paribus.Model(fitted, offset=0), wider, 2, grid={2: [1.0]})[2]
    assert curve.values[0] == pytest.approx(2 * rows[:, 0].mean() + 3 + 7)
