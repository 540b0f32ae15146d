"""Models that a library names, saves or predicts in an unusual way."""

import io
import pickle

import catboost
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import xgboost
from definition import definition, normal_table
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import paribus
from paribus._errors import InputError
from paribus._files.model_files import open_model

X = normal_table(200)
random = np.random.default_rng(2)
SIGNAL = (X["a"] + X["b"] * X["c"]).to_numpy() + random.normal(size=200)
WON, OFFSET = (SIGNAL > 0) * 1, np.log(random.uniform(0.1, 3, 200))
COUNTS = random.negative_binomial(3, 3 / (3 + np.exp(1 + 0.5 * X["a"] + OFFSET)))
CATBOOST = {"iterations": 4, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
EACH_METHOD = pytest.mark.parametrize("method", ["predict", "exact"])


def assert_follows(predict, model, rows, name, method, **options):
    curve = paribus.partial_dependence(model, rows, [name], grid=4, method=method, **options)[name]
    assert_allclose(curve.values, definition(predict, rows, name, curve.grid), rtol=3e-6, atol=3e-6)


@EACH_METHOD
def test_xgboost_with_two_level_column_names(method):
    rows = X[["a", "b", "c"]].set_axis(pd.MultiIndex.from_tuples([("p", "a b"), ("p", "c"), ("q", 1)]), axis=1)
    model = xgboost.XGBRegressor(n_estimators=4, n_jobs=1).fit(rows, SIGNAL)
    for fitted in (model, model.get_booster()):
        curve = paribus.partial_dependence(fitted, rows.iloc[:, ::-1], grid=4, method=method)["p", "a b"]
        expected = [model.predict(np.c_[np.full(200, point), rows.iloc[:, 1:]]).mean() for point in curve.grid]
        assert_allclose(curve.values, expected, atol=1e-5)


@EACH_METHOD
@pytest.mark.parametrize(
    ("kind", "objective", "y"),
    [(xgboost.XGBRegressor, "count:poisson", COUNTS), (xgboost.XGBClassifier, "binary:logistic", WON)],
    ids=["counts", "classes"],
)
def test_dart_with_an_offset(method, kind, objective, y):
    model = kind(n_estimators=30, booster="dart", rate_drop=0.3, objective=objective, early_stopping_rounds=1, n_jobs=1)
    model.fit(X, y, base_margin=OFFSET, eval_set=[(X[::-1], y)], verbose=False)
    assert model.best_iteration < 29

    def predict(t):
        matrix = xgboost.DMatrix(t[X.columns], base_margin=t["o"])
        return model.get_booster().predict(matrix, iteration_range=(0, model.best_iteration + 1))

    assert_follows(predict, paribus.Model(model, offset="o"), X.assign(o=OFFSET), "a", method)


def summed(kind, y, **options):
    members = [kind(**CATBOOST, random_seed=seed, **options).fit(X, y) for seed in (0, 1)]
    return catboost.sum_models(members, weights=[0.3, 0.7])


@EACH_METHOD
def test_sums_of_catboost_models(method):
    plain, counts = (
        summed(catboost.CatBoostRegressor, SIGNAL),
        summed(catboost.CatBoostRegressor, COUNTS, objective="Poisson"),
    )
    for model in (plain, counts, catboost.to_regressor(counts)):
        assert_follows(model.predict, model, X, "a", method)
    classes = summed(catboost.CatBoostClassifier, WON)
    assert_follows(lambda t: expit(classes.predict(t)), classes, X, "a", method)
    assert_follows(classes.predict, catboost.to_classifier(classes), X, "a", method, scale="link")


def test_a_saved_sum_of_catboost_models(tmp_path):
    model = summed(catboost.CatBoostRegressor, SIGNAL)
    model.save_model(tmp_path / "sum.cbm")
    assert_follows(model.predict, open_model(tmp_path / "sum.cbm"), X, "a", "auto")


STATSMODELS = {
    "least squares": lambda design: sm.OLS(SIGNAL, design).fit(),
    "binomial": lambda design: sm.GLM(WON, design, family=sm.families.Binomial()).fit(),
    "logit": lambda design: sm.Logit(WON, design).fit(disp=0),
    "negative binomial": lambda design: sm.NegativeBinomial(COUNTS, design).fit(disp=0),
    "generalised Poisson": lambda design: sm.GeneralizedPoisson(COUNTS, design).fit(disp=0),
}


def without_data(results):
    file = io.BytesIO()
    results.save(file, remove_data=True)
    return pickle.loads(file.getvalue())


@EACH_METHOD
@pytest.mark.parametrize("kind", STATSMODELS)
@pytest.mark.parametrize("prepend", [True, False])
def test_statsmodels_without_its_data_keeps_its_names(method, kind, prepend):
    results = STATSMODELS[kind](sm.add_constant(X, prepend=prepend))
    assert "const" in results.params.index

    def predict(t):
        return results.predict(sm.add_constant(t[X.columns], prepend=prepend, has_constant="add"))

    options = {"output": 1} if kind == "binomial" else {}
    assert_follows(predict, without_data(results), X.iloc[:, ::-1].assign(other=1.5), "a", method, **options)


@EACH_METHOD
@pytest.mark.parametrize("kind", STATSMODELS)
@pytest.mark.parametrize("fitted_on", ["array", "array, then saved", "table", "table, then saved"])
def test_a_constant_is_added_to_columns_without_names(method, kind, fitted_on):
    design = sm.add_constant(X.to_numpy() if "array" in fitted_on else X)
    results = STATSMODELS[kind](design)
    model = without_data(results) if "saved" in fitted_on else results
    curve = paribus.partial_dependence(model, X.to_numpy(), 0, grid=3, method=method)[0]
    expected = [results.predict(np.c_[np.ones(200), np.full(200, point), X.iloc[:, 1:]]).mean() for point in curve.grid]
    assert_allclose(curve.values, expected)
    assert_allclose(paribus.partial_dependence(model, np.asarray(design), 1, grid=3, method=method)[1].values, expected)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (X.iloc[:, :2], "but is given 2"),
        (X.assign(e=OFFSET), "constant in column 0"),
        (X.assign(e=1, f=2), "but is given"),
    ],
)
def test_other_columns_than_those_of_a_count_model_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        paribus.partial_dependence(STATSMODELS["negative binomial"](sm.add_constant(X.to_numpy())), rows, "a")


@EACH_METHOD
@pytest.mark.skipif("multi_class" not in LogisticRegression().get_params(), reason="needs scikit-learn 1.7 or older")
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_multinomial_model_of_two_classes(method):
    model = make_pipeline(StandardScaler(), LogisticRegression(multi_class="multinomial")).fit(X, WON)
    assert_follows(lambda t: logit(model.predict_proba(t)[:, 1]), model, X, "a", method, scale="link")
    for fitted in (model, CalibratedClassifierCV(model, cv=2).fit(X, WON)):
        assert_follows(lambda t, fitted=fitted: fitted.predict_proba(t)[:, 1], fitted, X, "a", method)


def test_a_table_is_refused_once_the_names_have_gone_with_the_data():
    model = without_data(STATSMODELS["least squares"](sm.add_constant(X)))
    with pytest.raises(InputError, match="order can't be checked"):
        paribus.partial_dependence(model, X.iloc[:, ::-1], "a")
