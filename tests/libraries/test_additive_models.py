"""Explainable boosting machines, scorecards, glum and pygam, against their own predictions."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from composed_cases import AMOUNT, BAD, GRADE, ROWS, SCORE, TRAIN, assert_cuts_hold, assert_read, heavy
from definition import definition
from exact_checks import assert_declined
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression

import paribus

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:interpret")
SCALES = pytest.mark.parametrize("scale", ["response", "link"])
COUNTS = np.random.default_rng(0).poisson(AMOUNT)


def assert_follows(predict, model, rows, name, **options):
    curve = paribus.partial_dependence(model, rows, name, grid=4, **options)[name]
    assert curve.method == "linear"
    assert_allclose(curve.values, definition(predict, rows, name, curve.grid), rtol=1e-9, atol=1e-12)


def machine(kind, **options):
    settings = {"outer_bags": 1, "max_rounds": 30, "max_bins": 16, "max_interaction_bins": 6, "n_jobs": 1}
    return getattr(heavy("interpret.glassbox"), f"ExplainableBoosting{kind}")(**settings, **options)


@SCALES
@pytest.mark.parametrize(
    ("kind", "y", "options"),
    [
        ("Classifier", BAD, {"interactions": 6}),
        ("Classifier", GRADE, {"interactions": 0}),
        ("Regressor", SCORE, {"interactions": [(0, 3), (1, 2, 3)], "exclude": [(1,)]}),
        ("Regressor", COUNTS, {"interactions": 2, "objective": "poisson_deviance"}),
    ],
    ids=["pairs", "three classes", "a triple", "counts"],
)
def test_boosting_machines(scale, kind, y, options):
    model = machine(kind, **options).fit(TRAIN, y)
    assert_read("linear", model, scale=scale)
    assert_cuts_hold(model, ROWS)


def test_a_boosting_machine_in_other_company():
    model = machine("Classifier", interactions=3).fit(TRAIN, BAD)
    assert_follows(model.decision_function, model, ROWS, "job", scale="link")
    assert_read("linear", model, pl.from_pandas(ROWS))
    for method in ("sigmoid", "isotonic"):
        assert_read("linear", CalibratedClassifierCV(FrozenEstimator(model), method=method).fit(TRAIN, BAD))
    numbers = TRAIN.drop(columns="job")
    assert_read("linear", machine("Regressor", interactions=1).fit(numbers.to_numpy(), SCORE), numbers.head(30))


def test_a_boosting_machine_with_an_offset():
    model = machine("Regressor", interactions=2, objective="poisson_deviance").fit(TRAIN, COUNTS)
    rows, spec = ROWS.assign(years=np.linspace(-1, 1, len(ROWS))), paribus.Model(model, offset="years")
    assert_follows(lambda t: model.predict(t[TRAIN.columns], init_score=t.years), spec, rows, "age")


def scorecard(y=BAD, fitting=(), **options):
    optbinning = heavy("optbinning")
    process = optbinning.BinningProcess(
        list(TRAIN)[::-1], categorical_variables=["job"], special_codes={"odd": [30, 31]}, max_n_prebins=8
    )
    estimator = LogisticRegression() if y is BAD else LinearRegression()
    return optbinning.Scorecard(process, estimator, **options).fit(TRAIN, y, **dict(fitting))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scaling_method": "min_max", "scaling_method_params": {"min": 300, "max": 850}, "reverse_scorecard": True},
        {
            "scaling_method": "pdo_odds",
            "scaling_method_params": {"pdo": 20, "odds": 50, "scorecard_points": 600},
            "rounding": True,
            "intercept_based": True,
            "fitting": {"metric_special": "empirical", "metric_missing": "empirical"},
        },
    ],
    ids=["plain", "range", "rounded"],
)
def test_scorecards_in_probability_and_in_points(options):
    card, rows = scorecard(**options), ROWS.assign(other=1.0)
    for model in (card, card.score):
        assert_read("linear", model, rows, grid={"age": [18, 30, 31, 32, 60]})
        assert_cuts_hold(model, rows)
    assert_follows(lambda t: card.predict_proba(t)[:, 1], card, rows, "debt")
    assert_follows(card.decision_function, card, rows, "job", scale="link")
    assert_follows(card.score, card.score, rows, "income")


def test_a_scorecard_for_a_number():
    card = scorecard(SCORE)
    assert_follows(card.predict, card, ROWS, "income")


FILLED = TRAIN.fillna(1.0).astype({"job": "category"})


@SCALES
@pytest.mark.parametrize(
    ("y", "options"),
    [
        (COUNTS, {"family": "poisson", "drop_first": True}),
        (BAD, {"family": "binomial"}),
        (BAD, {"family": "binomial", "link": "cloglog"}),
        (AMOUNT, {"family": "tweedie", "alpha_search": True, "n_alphas": 3, "l1_ratio": 1, "alpha": None}),
        (SCORE, {"formula": "bs(income, df=4, extrapolation='extend') + np.log(age) + C(job) + debt"}),
    ],
    ids=["counts", "logit", "cloglog", "path", "formula"],
)
def test_glum(scale, y, options):
    model = heavy("glum").GeneralizedLinearRegressor(**{"alpha": 0.01, **options}).fit(FILLED, y)
    rows = FILLED.head(40).iloc[:, ::-1]
    assert_read("linear", model, rows, scale=scale)
    predict = model.predict if scale == "response" else model.linear_predictor
    assert_follows(lambda t: predict(t[FILLED.columns]), model, rows, "job", scale=scale)


@pytest.mark.parametrize("gaps", ["convert", "zero"])
def test_glum_with_gaps_an_offset_and_a_new_level(gaps):
    train = FILLED.assign(job=FILLED.job.where(FILLED.age % 9 > 0))
    model = heavy("glum").GeneralizedLinearRegressor(family="poisson", alpha=0.01, cat_missing_method=gaps)
    model.fit(train, COUNTS)
    rows, spec = train.head(60).assign(years=np.linspace(-1, 1, 60)), paribus.Model(model, offset="years")
    assert_read("linear", spec, rows)
    assert_follows(lambda t: model.predict(t[train.columns], offset=t.years.to_numpy()), spec, rows, "age")
    with pytest.raises(paribus.ParibusError, match="new"):
        paribus.partial_dependence(model, ROWS.fillna(1.0), "age")


def test_glum_on_an_array_and_with_an_interaction():
    glum, numbers = heavy("glum"), FILLED.drop(columns="job").to_numpy()
    assert_read("linear", glum.GeneralizedLinearRegressorCV(cv=2, n_alphas=3).fit(numbers, SCORE), numbers[:30])
    model = glum.GeneralizedLinearRegressor(formula="income:age + job", alpha=0.01).fit(FILLED, SCORE)
    assert_declined("more than one column", model, FILLED.head(30))


CODED = FILLED.assign(job=pd.factorize(FILLED.job)[0])


@SCALES
@pytest.mark.parametrize(("kind", "y"), [("Linear", SCORE), ("Logistic", BAD), ("Poisson", COUNTS), ("Gamma", AMOUNT)])
def test_pygam(scale, kind, y):
    pygam = heavy("pygam")
    terms = pygam.s(0, n_splines=6) + pygam.l(1) + pygam.s(1, n_splines=5) + pygam.f(3)
    model = getattr(pygam, f"{kind}GAM")(terms).fit(CODED, y)
    assert_read("linear", model, CODED.head(40), scale=scale, grid={"income": [-1, 1, 9]})
    if kind == "Logistic":
        assert_follows(lambda t: logit(model.predict_proba(t)), model, CODED.head(40), "debt", scale="link")


def test_a_tensor_term_is_left_to_pygam():
    pygam = heavy("pygam")
    for terms in (pygam.te(0, 1, n_splines=4), pygam.s(0, by=1, n_splines=5)):
        assert_declined("more than one column", pygam.LinearGAM(terms).fit(CODED, SCORE), CODED.head(30))
