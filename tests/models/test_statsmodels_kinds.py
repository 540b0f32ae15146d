"""statsmodels results that take more than one table, or were fitted to a function of the target."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from definition import definition
from numpy.testing import assert_allclose
from scipy.special import expit
from statsmodels.gam.api import BSplines, GLMGam

import paribus
from paribus._errors import InputError

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(400, 3)), columns=["x", "z", "w"])
DESIGN = sm.add_constant(X[["x", "w"]])
TABLE = X.assign(
    count=RANDOM.poisson(np.exp(1 + X["x"] / 3)) * (RANDOM.random(400) > expit(X["z"])),
    won=(RANDOM.random(400) < expit(X["x"])).astype(int),
    y=10 ** (1 + X["x"] / 2 + RANDOM.normal(size=400) / 5),
    group=RANDOM.integers(8, size=400),
    years=RANDOM.uniform(2, 9, 400),
)


def assert_follows(predict, model, name, rows=X):
    curve = paribus.partial_dependence(model, rows, name, grid=3)[name]
    assert_allclose(curve.values, definition(predict, rows, name, curve.grid))


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", [sm.ZeroInflatedPoisson, sm.ZeroInflatedNegativeBinomialP])
@pytest.mark.parametrize("has_formula", [False, True])
@pytest.mark.parametrize("inflating", [["z"], ["z", "x"], []])
def test_a_zero_inflated_model_reads_the_columns_of_both_parts(kind, has_formula, inflating):
    def second(t):
        return t[inflating].assign(const=1.0)

    if has_formula:
        fitted = kind.from_formula("count ~ x + w", TABLE, exog_infl=second(X)).fit(disp=0)
    else:
        fitted = kind(TABLE["count"], DESIGN, exog_infl=second(X)).fit(disp=0)

    def predict(t):
        return fitted.predict(t if has_formula else t.assign(const=1.0)[DESIGN.columns], exog_infl=second(t))

    for name in ("x", "z"):
        assert_follows(predict, fitted, name, X.iloc[:, ::-1])


def test_a_zero_inflated_model_has_the_interval_of_its_own_delta_method():
    fitted = sm.ZeroInflatedPoisson(TABLE["count"], DESIGN, exog_infl=sm.add_constant(X["z"])).fit(disp=0)
    curve = paribus.partial_dependence(fitted, X, "z", grid={"z": [0.0, 1.0]}, level=0.95)["z"]
    own = fitted.get_prediction(DESIGN, exog_infl=np.ones((400, 2)), average=True)
    assert_allclose([curve.lower[1], curve.upper[1]], own.conf_int().ravel(), rtol=1e-2)


def test_a_second_table_without_names_is_found_in_the_first_or_refused():
    first = DESIGN.to_numpy()
    fitted = sm.ZeroInflatedPoisson(TABLE["count"].to_numpy(), first, exog_infl=first[:, [0, 2]]).fit(disp=0)

    def predict(t):
        design = np.c_[np.ones(len(t)), t]
        return fitted.predict(design, exog_infl=design[:, [0, 2]])

    assert_follows(predict, fitted, "w", X[["x", "w"]])
    unknown = sm.ZeroInflatedPoisson(TABLE["count"], DESIGN, exog_infl=X[["z"]].to_numpy()).fit(disp=0)
    with pytest.raises(InputError, match="exog_infl"):
        paribus.partial_dependence(unknown, X)


@pytest.mark.parametrize("linear", ["w + C(group)", "1", "table", "constant", None])
def test_a_gam(linear):
    splines = BSplines(X[["z", "x"]], df=[5, 5], degree=[3, 3])
    options = {"smoother": splines, "alpha": [1.0, 1.0], "family": sm.families.Poisson()}
    first = {
        "table": lambda t: t[["w"]].assign(const=1.0),
        "constant": lambda t: np.ones((len(t), 1)),
        None: lambda t: None,
    }.get(linear)
    if first is None:
        fitted = GLMGam.from_formula(f"count ~ {linear}", TABLE, **options).fit()
    else:
        fitted = GLMGam(TABLE["count"], first(X), **options).fit()
    for name in ("x", "z", "w"):
        assert_follows(lambda t: fitted.predict(first(t) if first else t, t[["z", "x"]]), fitted, name, TABLE)
    curve = paribus.partial_dependence(fitted, TABLE, "x", grid=3, level=0.95, scale="link")["x"]
    assert (curve.lower < curve.values).all()


def test_splines_of_a_changed_column_are_not_taken_for_those_of_the_column():
    fitted = GLMGam.from_formula("y ~ w", TABLE, smoother=BSplines(np.log(TABLE[["years"]]), [5], [3])).fit()
    with pytest.raises(InputError, match="'years' of the model's `smoother`"):
        paribus.partial_dependence(fitted, TABLE)


@pytest.mark.parametrize("has_formula", [False, True])
@pytest.mark.parametrize("how", ["fit_vb", "fit_map"])
def test_the_slope_of_a_bayesian_mixed_model(has_formula, how):
    if has_formula:
        model = sm.BinomialBayesMixedGLM.from_formula("won ~ x + w", {"group": "0 + C(group)"}, TABLE)
    else:
        model = sm.BinomialBayesMixedGLM(TABLE["won"], DESIGN, np.eye(8)[TABLE["group"]], np.zeros(8, int))
    fitted = getattr(model, how)()
    share = fitted.predict()
    found = paribus.slopes(fitted, X, "x")
    assert found["x"].value == pytest.approx(fitted.fe_mean[1] * (share * (1 - share)).mean(), rel=1e-4)
    assert found.summary().reindex(columns=["lower"])["lower"].notna().all() == (how == "fit_map")


def test_a_trimmed_coefficient_leaves_the_others_their_intervals():
    fitted = sm.Logit(TABLE["won"], DESIGN).fit_regularized(alpha=[0, 0, 100], disp=0)
    assert fitted.params["w"] == 0
    row = paribus.slopes(fitted, X, "x", scale="link").summary().iloc[0]
    assert_allclose([row["lower"], row["upper"]], fitted.conf_int().loc["x"], rtol=1e-4)


TRANSFORMS = {
    "np.log10(y)": np.log10,
    "np.sqrt(y)": np.sqrt,
    "I(1 / y)": lambda y: 1 / y,
    "I(y / 1000)": lambda y: y / 1000,
    "standardize(y)": lambda y: (y - TABLE["y"].mean()) / TABLE["y"].std(ddof=0),
}


@pytest.mark.parametrize("code", TRANSFORMS)
@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("is_raw", [False, True])
def test_outcomes_are_compared_on_the_scale_of_the_formula(code, is_saved, is_raw):
    fitted, rows = smf.ols(f"{code} ~ x", TABLE).fit(), TABLE[TABLE["group"] < 4]
    model, expected = pickle.loads(pickle.dumps(fitted)) if is_saved else fitted, TRANSFORMS[code](rows["y"])
    bins = paribus.observed(model, rows, "y" if is_raw else expected, "group")["group"]
    assert_allclose(bins.observed, expected.groupby(rows["group"]).mean())


def test_a_report_scores_on_the_scale_of_the_formula():
    fitted = smf.ols("np.log10(y) ~ x", TABLE).fit()
    context = paribus.report(fitted, TABLE, "y")._content.context
    assert context.beats_baseline
    assert context.target == "np.log10(y)"
    assert context.scores[0].value == pytest.approx(fitted.rsquared)


def test_outcomes_that_cannot_be_put_on_that_scale_are_refused():
    with pytest.raises(InputError, match="no value where"):
        paribus.observed(smf.ols("np.log(y) ~ x", TABLE).fit(), X, TABLE["y"].where(X["z"] < 2, 0))
    rate = smf.ols("I(y / years) ~ x", TABLE).fit()
    with pytest.raises(InputError, match="can't be computed from"):
        paribus.observed(rate, TABLE, "y")
    bins = paribus.observed(rate, TABLE, TABLE["y"] / TABLE["years"], "group")["group"]
    assert_allclose(bins.observed, (TABLE["y"] / TABLE["years"]).groupby(TABLE["group"]).mean())
