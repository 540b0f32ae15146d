"""Survival curves at given times, against the libraries' own."""

import numpy as np
import polars as pl
import pytest
from definition import definition, normal_table
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import paribus
from paribus import Model, ParibusError, partial_dependence

RANDOM = np.random.default_rng(0)
X = normal_table(120).assign(ward=RANDOM.integers(0, 2, 120)).set_axis(RANDOM.permutation(120))
DAYS = RANDOM.exponential(100 * np.exp(-X["a"] / 2 + X["ward"])) + 1
DIED = RANDOM.random(120) < 0.8
TIMES, GRID = [90, 1, 30.5], {"a": [-1.0, 0.0, 1.5]}


def scikit_survival(name):
    pytest.importorskip("sksurv")
    from sksurv import ensemble, linear_model, metrics, util

    cox = linear_model.CoxPHSurvivalAnalysis()
    estimators = {
        "cox": cox,
        "net": linear_model.CoxnetSurvivalAnalysis(fit_baseline_model=True, n_alphas=5),
        "net without baseline": linear_model.CoxnetSurvivalAnalysis(n_alphas=5),
        "forest": ensemble.RandomSurvivalForest(4, random_state=0),
        "boosting": ensemble.GradientBoostingSurvivalAnalysis(n_estimators=5),
        "pipeline": make_pipeline(StandardScaler(), "passthrough", cox),
        "search": GridSearchCV(make_pipeline(StandardScaler(), cox), {"standardscaler__with_std": [True]}, cv=2),
        "scorer": metrics.as_concordance_index_ipcw_scorer(cox),
    }
    return estimators[name].fit(X, util.Surv.from_arrays(DIED, DAYS))


@pytest.mark.parametrize("name", ["cox", "net", "forest", "boosting", "pipeline", "search", "scorer"])
def test_scikit_survival(name):
    fitted = scikit_survival(name)
    curves = getattr(fitted, "best_estimator_", fitted).predict_survival_function
    curve = partial_dependence(Model(fitted, times=TIMES), X.assign(other=1), "a", grid=GRID)["a"]
    assert_allclose(curve.values, definition(lambda t: [one(TIMES) for one in curves(t)], X, "a", GRID["a"]))
    assert [series.output for series in curve.series] == TIMES
    assert curve.select(output=1).quantity == "P(survival past 1)"


def test_times_that_scikit_survival_cannot_give():
    with pytest.raises(ParibusError, match="must not go past"):
        partial_dependence(Model(scikit_survival("cox"), times=1e6), X)
    with pytest.raises(ParibusError, match="fit_baseline_model"):
        partial_dependence(Model(scikit_survival("net without baseline"), times=9), X)
    with pytest.raises(ParibusError, match="must be fitted"):
        partial_dependence(Model(type(scikit_survival("cox"))(), times=9), X)
    with pytest.raises(ParibusError, match="censored"):
        paribus.observed(Model(scikit_survival("cox"), times=9), X, DAYS)


LIFELINES = {
    "cox": ("CoxPHFitter", {}, {}),
    "strata": ("CoxPHFitter", {}, {"strata": ["ward"]}),
    "formula": ("CoxPHFitter", {}, {"formula": "a + I(b**2) + c + C(ward)"}),
    "spline": ("CoxPHFitter", {"baseline_estimation_method": "spline", "n_baseline_knots": 2}, {"strata": "ward"}),
    "weibull": ("WeibullAFTFitter", {}, {"ancillary": True}),
    "aalen": ("AalenAdditiveFitter", {"coef_penalizer": 1.0}, {}),
}


@pytest.mark.parametrize("name", LIFELINES)
def test_lifelines(name):
    kind, settings, options = LIFELINES[name]
    rows = X.assign(days=DAYS, died=DIED)
    fitted = getattr(pytest.importorskip("lifelines"), kind)(**settings).fit(rows, "days", "died", **options)

    def survival(t):
        curves = fitted.predict_survival_function(t, times=sorted(TIMES))[t.index]
        return [curves.loc[:time].iloc[-1] if time >= curves.index[0] else np.ones(len(t)) for time in TIMES]

    expected = definition(lambda t: np.transpose(survival(t)), X, "a", GRID["a"])
    effects = partial_dependence(Model(fitted, times=TIMES), rows, grid={name: [0, 1] for name in X} | GRID)
    assert set(effects) == set(X)
    assert_allclose(effects["a"].values, expected)
    one = partial_dependence(Model(fitted, times=TIMES, output=90), pl.from_pandas(X), "a", grid=GRID)["a"]
    assert_allclose(one.values, expected[:, 0])
    with pytest.raises(ParibusError, match="times"):
        partial_dependence(fitted, rows)
    if name in ("spline", "weibull"):
        assert partial_dependence(Model(fitted, times=2 * DAYS.max()), rows, "a", grid=GRID)["a"].values.max() < 0.5
    else:
        with pytest.raises(ParibusError, match="must not go past"):
            partial_dependence(Model(fitted, times=2 * DAYS.max()), rows)
