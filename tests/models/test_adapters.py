"""Every library's models, called through the predict engine and through whichever engine is chosen."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from definition import definition, mixed_table, normal_table
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn import ensemble, linear_model, svm
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import paribus
from paribus import Model

X = normal_table(300)
random = np.random.default_rng(1)
SIGNAL = (X["a"] + X["b"] * X["c"]).to_numpy() + random.normal(size=300)
BINARY, THREE = np.where(SIGNAL > 0, "good", "bad"), np.digitize(SIGNAL, [-1, 1])
OFFSET = np.log(random.uniform(0.1, 3, 300))
COUNTS = random.poisson(np.exp(0.5 * X["a"] + OFFSET))
LIGHTGBM = {"n_estimators": 15, "verbose": -1, "n_jobs": 1}
XGBOOST = {"n_estimators": 15, "max_depth": 3, "n_jobs": 1}
CATBOOST = {"iterations": 15, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


@pytest.fixture(params=["predict", "auto"])
def curve_of(request):
    def compute(model, rows=X, name="a", **options):
        return paribus.partial_dependence(model, rows, name, grid=6, method=request.param, **options)[name]

    return compute


def assert_follows(curve, predict, rows=X):
    assert_allclose(curve.values, definition(predict, rows, curve.feature, curve.grid), rtol=2e-6, atol=2e-6)


def classifiers():
    return {
        "logistic": (linear_model.LogisticRegression(), lambda m, t: m.decision_function(t)),
        "pipeline": (
            make_pipeline(StandardScaler(), linear_model.LogisticRegression()),
            lambda m, t: m.decision_function(t),
        ),
        "search": (GridSearchCV(linear_model.LogisticRegression(), {"C": [1, 2]}), lambda m, t: m.decision_function(t)),
        "boosting": (ensemble.GradientBoostingClassifier(n_estimators=9), lambda m, t: m.decision_function(t)),
        "lightgbm": (lightgbm.LGBMClassifier(**LIGHTGBM), lambda m, t: m.predict(t, raw_score=True)),
        "catboost": (catboost.CatBoostClassifier(**CATBOOST), lambda m, t: m.predict(t, "RawFormulaVal")),
    }


@pytest.mark.parametrize("name", classifiers())
def test_a_binary_classifier_names_its_class_on_both_scales(name, curve_of):
    model, log_odds = classifiers()[name]
    model.fit(X, BINARY)
    good, bad = curve_of(model), curve_of(model, output="bad")
    assert_follows(good, lambda t: model.predict_proba(t)[:, 1])
    assert_allclose(bad.values, 1 - good.values)
    assert (good.quantity, bad.quantity, bad.series[0].output) == ("P(good)", "P(bad)", "bad")
    link = curve_of(model, scale="link", output="bad")
    assert_follows(link, lambda t: -log_odds(model, t))
    assert link.quantity == "log-odds of bad"


@pytest.mark.parametrize("name", [*classifiers(), "xgboost", "forest"])
def test_three_classes_are_three_series_that_sum_to_one(name, curve_of):
    others = {"xgboost": xgboost.XGBClassifier(**XGBOOST), "forest": ensemble.RandomForestClassifier(5)}
    model = (others[name] if name in others else classifiers()[name][0]).fit(X, THREE)
    curve = curve_of(model)
    assert_follows(curve, model.predict_proba)
    assert_allclose(curve.values.sum(axis=1), 1, rtol=1e-6)
    assert ([series.output for series in curve.series], curve.select(output=2).quantity) == ([0, 1, 2], "P(2)")


def test_a_classifier_without_probabilities_gives_its_score(curve_of):
    model = svm.SVC().fit(X, BINARY)
    assert_follows(curve_of(model), model.decision_function)
    assert curve_of(model).quantity == "decision score of good"


def test_several_targets(curve_of):
    model = linear_model.LinearRegression().fit(X, np.c_[SIGNAL, -SIGNAL])
    assert_follows(curve_of(model), model.predict)
    assert_follows(curve_of(model, output=1), lambda t: model.predict(t)[:, 1])


def test_the_intercept_is_in(curve_of):
    model = ensemble.GradientBoostingRegressor(n_estimators=9).fit(X, 100 + random.normal(size=300))
    assert_allclose(curve_of(model).values, 100, atol=1)


def test_histogram_boosting_on_a_category_that_is_not_the_first_column(curve_of):
    rows = X.assign(level=pd.Categorical(list("abc") * 100))
    model = ensemble.HistGradientBoostingRegressor(categorical_features="from_dtype").fit(rows, [10, 20, 30] * 100)
    assert_allclose(curve_of(model, rows, "level").values, [10, 20, 30], atol=0.01)


@pytest.mark.parametrize("name", ["colour", "gappy", "count", "flag"])
def test_boosters_with_categories_as_wrappers_and_native(name, curve_of):
    rows, y = mixed_table()
    light = lightgbm.LGBMRegressor(**LIGHTGBM, min_data_per_group=5).fit(rows, y)
    extreme = xgboost.XGBRegressor(**XGBOOST, enable_categorical=True).fit(rows, y)
    cat = catboost.CatBoostRegressor(**CATBOOST, cat_features=["colour"]).fit(rows, y)
    for model, wrapper in [
        (light, light),
        (light.booster_, light),
        (extreme, extreme),
        (extreme.get_booster(), extreme),
        (cat, cat),
    ]:
        assert_follows(curve_of(model, rows, name), wrapper.predict, rows)


def test_native_classifiers_give_probabilities(curve_of):
    light = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(X, SIGNAL > 0), 9)
    assert_follows(curve_of(light, output=0), lambda t: 1 - light.predict(t))
    labels = xgboost.XGBClassifier(**XGBOOST, objective="multi:softmax").fit(X, THREE)
    assert_follows(curve_of(labels.get_booster()), labels.predict_proba)
    cat = catboost.CatBoost(CATBOOST | {"loss_function": "Logloss"}).fit(X, BINARY)
    assert_follows(curve_of(cat), lambda t: cat.predict(t, "Probability")[:, 1])


def test_an_early_stopped_xgboost_agrees_with_that_objects_own_predict(curve_of):
    model = xgboost.XGBRegressor(n_estimators=99, learning_rate=0.8, early_stopping_rounds=9, n_jobs=1)
    model.fit(X[:200], SIGNAL[:200], eval_set=[(X[200:], SIGNAL[200:])], verbose=False)
    assert_follows(curve_of(model), model.predict)
    assert_follows(curve_of(model.get_booster()), lambda t: model.get_booster().predict(xgboost.DMatrix(t)))


def test_a_model_gets_the_columns_that_it_was_fitted_on_in_that_order(curve_of):
    rows = X.rename(columns={"b": "with space"})
    model = lightgbm.LGBMRegressor(**LIGHTGBM).fit(rows, SIGNAL)
    shuffled = rows[["c", "with space", "a"]].assign(extra="text")
    assert_follows(curve_of(model.booster_, shuffled, "with space"), model.predict, rows)
    assert list(paribus.partial_dependence(model, shuffled, grid=2)) == list(rows)
    assert "doesn't read extra" in curve_of(model, shuffled, "extra").notes[0]


@pytest.mark.parametrize(
    "model",
    [
        linear_model.PoissonRegressor(),
        ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=9),
        lightgbm.LGBMRegressor(**LIGHTGBM, objective="poisson"),
        lightgbm.LGBMRegressor(**LIGHTGBM, objective="poisson", boosting_type="rf", subsample=0.5, subsample_freq=1),
        xgboost.XGBRegressor(**XGBOOST, objective="count:poisson"),
        catboost.CatBoostRegressor(**CATBOOST, loss_function="Poisson"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_poisson_model_gives_the_mean_of_exp_and_on_the_link_the_mean_of_log(model, curve_of):
    model.fit(X, COUNTS)
    assert_follows(curve_of(model), model.predict)
    assert_follows(curve_of(model, scale="link"), lambda t: np.log(model.predict(t)))


def test_offsets_are_applied_as_each_library_applied_them(curve_of):
    light = lightgbm.LGBMRegressor(**LIGHTGBM, objective="poisson").fit(X, COUNTS, init_score=OFFSET)
    extreme = xgboost.XGBRegressor(**XGBOOST, objective="count:poisson").fit(X, COUNTS, base_margin=OFFSET)
    cat = catboost.CatBoostRegressor(**CATBOOST, loss_function="Poisson").fit(X, COUNTS, baseline=OFFSET)
    glm = smf.glm("n ~ a + b", X.assign(n=COUNTS), family=sm.families.Poisson(), offset=OFFSET).fit()
    cases = [
        (Model(light, offset="o"), lambda t: light.predict(t) * np.exp(OFFSET)),
        (Model(extreme, offset="o"), lambda t: extreme.predict(t, base_margin=OFFSET)),
        (Model(extreme.get_booster(), offset="o"), lambda t: extreme.predict(t, base_margin=OFFSET)),
        (Model(cat, offset="o"), lambda t: cat.predict(catboost.Pool(t, baseline=OFFSET))),
        (Model(glm, offset="o"), lambda t: glm.predict(t, offset=OFFSET)),
        (Model(lambda t: np.exp(t.sum(axis=1)), offset="o", link="log"), lambda t: np.exp(t.sum(axis=1) + OFFSET)),
    ]
    for model, predict in cases:
        assert_follows(curve_of(model, X.assign(o=OFFSET)), predict)
        assert_follows(curve_of(model, X.assign(o=OFFSET), scale="link"), lambda t, f=predict: np.log(f(t)))


def test_a_stated_link_gives_a_function_its_link_scale(curve_of):
    curve = curve_of(Model(lambda t: 1 / (1 + np.exp(-t["a"] - t["b"])), link="logit"), scale="link")
    assert_allclose(curve.values, curve.grid + X["b"].mean())


def test_derived_columns_follow_their_sources(curve_of):
    model = linear_model.LinearRegression().fit(X[["a"]].assign(ab=X["a"] * X["b"]), SIGNAL)
    wrapped = Model(model, derived={"ab": lambda t: t["a"] * t["b"]})
    for rows in (X, X.assign(ab=0.0)):
        assert_follows(curve_of(wrapped, rows, "b"), lambda t: model.predict(t[["a"]].assign(ab=t["a"] * t["b"])))
        assert list(paribus.partial_dependence(wrapped, rows, grid=2)) == ["a", "b"]
    with pytest.raises(paribus.ParibusError, match="derived"):
        curve_of(wrapped, X, "ab")


def test_statsmodels_formulas_and_design_matrices(curve_of):
    rows = X.assign(g=list("pqr") * 100, y=SIGNAL, won=(SIGNAL > 0) * 1, three=THREE)
    ols = smf.ols("y ~ a * C(g) + np.exp(b)", rows).fit()
    assert list(paribus.partial_dependence(ols, rows, grid=2)) == ["a", "b", "g"]
    assert_follows(curve_of(ols, rows, "g"), ols.predict, rows)
    logistic = smf.logit("won ~ a + b", rows).fit(disp=0)
    assert_follows(curve_of(logistic, rows), logistic.predict, rows)
    assert_follows(curve_of(logistic, rows, scale="link"), lambda t: logistic.predict(t, which="linear"), rows)
    several = smf.mnlogit("three ~ a", rows).fit(disp=0)
    assert_follows(curve_of(several, rows, output=2), lambda t: several.predict(t)[2], rows)
    matrix = sm.OLS(SIGNAL, sm.add_constant(X)).fit()
    for table in (X, sm.add_constant(X)):
        assert_follows(curve_of(matrix, table), lambda t: matrix.predict(sm.add_constant(t, has_constant="add")))


def test_a_subclass_that_overrides_prediction_is_called_as_it_is(curve_of):
    class Capped(lightgbm.LGBMRegressor):
        def predict(self, X, **options):
            return np.minimum(super().predict(X, **options), 0.2)

    model = Capped(**LIGHTGBM).fit(X, SIGNAL)
    assert_follows(curve_of(model), model.predict)


@pytest.mark.parametrize(
    "model", [lightgbm.LGBMRegressor(), xgboost.XGBRegressor(), catboost.CatBoostRegressor(), sm.OLS(SIGNAL, X)]
)
def test_an_unfitted_model_is_named_as_such(model):
    with pytest.raises(paribus.ParibusError, match="must be fitted"):
        paribus.partial_dependence(model, X)


def test_a_model_without_names_never_gets_other_columns_in_place_of_its_own(curve_of):
    rows = X.assign(b=X["b"].abs())
    model = linear_model.LinearRegression().fit(rows.to_numpy(), SIGNAL)
    with pytest.warns(UserWarning, match="feature names"):
        curve = curve_of(model, rows.assign(g="all"), weights="b", by="g")
    assert_allclose(curve.values[:, 0], definition(model.predict, rows.to_numpy(), 0, curve.grid, rows["b"]))
    with pytest.raises(paribus.ParibusError, match="3 columns, but X has 4"):
        curve_of(model, rows.assign(number=range(300)), weights="b")


def test_the_outcome_column_is_kept_from_a_model_without_names():
    bins = paribus.observed(lambda t: t.sum(axis=1), X.assign(y=100.0), "y", "a", grid=1)["a"]
    assert bins.predicted == pytest.approx([X.sum(axis=1).mean()])


def test_statsmodels_binomial_glms_are_classifiers(curve_of):
    rows = X.assign(text=BINARY, good=(BINARY == "good") * 1)
    by_number, by_text = (smf.glm(f"{y} ~ a", rows, family=sm.families.Binomial()).fit() for y in ("good", "text"))
    assert_follows(curve_of(by_number, rows, output=0), lambda t: 1 - by_number.predict(t), rows)
    assert_follows(curve_of(by_text, rows, output="good"), by_number.predict, rows)


def test_a_statsmodels_exposure_that_is_left_out_is_announced(curve_of):
    model = smf.glm("n ~ a", X.assign(n=COUNTS), family=sm.families.Poisson(), exposure=np.exp(OFFSET)).fit()
    assert "one unit of exposure" in curve_of(model).notes[0]
    with pytest.warns(paribus.ParibusWarning, match="exposure"):
        paribus.observed(model, X, COUNTS)


def test_a_real_column_called_const_is_a_feature(curve_of):
    rows = X.rename(columns={"b": "const"})
    model = sm.OLS(SIGNAL, rows).fit()
    assert_follows(curve_of(model, rows, "const"), model.predict, rows)


def test_two_labels_are_two_outputs_not_two_classes(curve_of):
    labels = np.c_[X["a"] > 0, X["a"] < 1] * 1
    for model in (OneVsRestClassifier(linear_model.LogisticRegression()), linear_model.RidgeClassifier()):
        model.fit(X, labels)
        assert_follows(curve_of(model), getattr(model, "predict_proba", model.decision_function))


def test_a_stated_link_lets_a_forest_take_an_offset(curve_of):
    forest = ensemble.RandomForestClassifier(3, min_samples_leaf=60, random_state=0).fit(X, BINARY)
    curve = curve_of(Model(forest, link="logit", offset="o"), X.assign(o=OFFSET))
    assert_follows(curve, lambda t: expit(logit(forest.predict_proba(t)[:, 1]) + OFFSET))


def test_a_derived_column_is_matched_to_rows_by_its_index(curve_of):
    model = Model(lambda t: t["ab"], derived={"ab": lambda t: t.sort_values("b").eval("a * b")})
    curve = curve_of(model, individual=True)
    assert_allclose(curve.individual, np.outer(X["b"], curve.grid))


def test_lightgbm_gets_its_categories_from_text_and_from_polars(curve_of):
    rows, y = mixed_table()
    model = lightgbm.LGBMRegressor(**LIGHTGBM, min_data_per_group=5).fit(rows, y)
    for table in (rows.astype({"colour": str}), pl.from_pandas(rows)):
        assert_follows(curve_of(model, table, "colour"), model.predict, rows)


def test_a_distribution_gives_categories_where_it_is_told_to(curve_of):
    rows = pd.DataFrame({"level": pd.Categorical(list("abc") * 50)})
    model = xgboost.XGBRegressor(enable_categorical=True, n_jobs=1).fit(rows, [10, 20, 30] * 50)
    law = paribus.Distribution({"level": {"a": 0.5, "b": 0.25, "c": 0.25}})
    assert_allclose(curve_of(model, law, "level", categorical="level").values, [10, 20, 30], rtol=1e-3)
