"""Intervals from a statsmodels result's own covariance."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

import paribus

random, N = np.random.default_rng(0), 300
X = pd.DataFrame({"a": random.normal(size=N), "b": random.uniform(1, 4, N), "site": random.choice(["p", "q"], N)})
X["log_years"] = np.log(random.uniform(0.5, 2, N))
index = 0.8 * X["a"] - 0.3 * X["b"] + 0.5
X = X.assign(
    y=index + random.normal(size=N),
    yes=(index + random.logistic(size=N) > 0).astype(int),
    count=random.negative_binomial(3, 3 / (3 + np.exp(index))),
    grade=np.digitize(index + random.logistic(size=N), [-1, 1]),
)
CLUSTERED = {"cov_type": "cluster", "cov_kwds": {"groups": np.arange(N) % 12}}


def ends(estimate):
    return np.array([estimate.value, estimate.lower, estimate.upper])


@pytest.mark.parametrize(
    "fit",
    [
        lambda: smf.logit("yes ~ a + b", X).fit(disp=0),
        lambda: smf.probit("yes ~ a + b", X).fit(disp=0, **CLUSTERED),
        lambda: smf.poisson("count ~ a + b", X).fit(disp=0, cov_type="HC1"),
        lambda: smf.negativebinomial("count ~ a + b", X).fit(disp=0),
        lambda: sm.Logit(X["yes"], sm.add_constant(X[["a", "b"]])).fit(disp=0),
        lambda: smf.glm("yes ~ a + b", X, family=sm.families.Binomial(sm.families.links.CLogLog())).fit(),
        lambda: smf.mnlogit("grade ~ a + b", X).fit(disp=0),
    ],
)
def test_slopes_are_the_models_own_marginal_effects(fit):
    fitted = fit()
    own, found = fitted.get_margeff(), paribus.slopes(fitted, X, ["a", "b"], level=0.9)
    for j, name in enumerate("ab"):
        reach = stats.norm.ppf(0.95) * own.margeff_se[j]
        assert_allclose(ends(found[name]), own.margeff[j] + np.multiply.outer([0, -1, 1], reach), atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"cov_type": "HC3"}, CLUSTERED | {"use_t": True}])
def test_a_linear_model_gives_its_own_t_test(options):
    fitted = smf.ols("y ~ a * site + I(b ** 2)", X).fit(**options)
    design = fitted.model.exog

    def tested(contrast):
        test = fitted.t_test(contrast)
        return np.append(test.effect, test.conf_int())

    moved = smf.ols("y ~ a * site + I(b ** 2)", X.assign(b=X["b"] * 1.1, a=X["a"] + 1)).exog
    change = paribus.what_if(fitted, X, {"b": lambda v: v * 1.1, "a": lambda v: v + 1})
    assert_allclose(ends(change), tested((moved - design).mean(axis=0)))
    assert_allclose(ends(paribus.slopes(fitted, X, "b")["b"]), tested([0, 0, 0, 0, 2 * X["b"].mean()]), atol=1e-7)
    curve = paribus.partial_dependence(fitted, X, "b", grid={"b": [1, 3]}, level=0.95)["b"]
    at_3 = np.append(design.mean(axis=0)[:4], 9)
    assert_allclose([curve.values[1], curve.lower[1], curve.upper[1]], tested(at_3))
    from_1 = curve.center({"b": 1})
    assert_allclose([from_1.values[1], from_1.lower[1], from_1.upper[1]], tested([0, 0, 0, 0, 8]))
    by_site = paribus.partial_dependence(fitted, X, "a", grid={"a": [0, 2]}, by="site", level=0.95)
    gap = by_site.difference("q", "p").center({"a": 0})["a"]
    assert_allclose([gap.values[1], gap.lower[1], gap.upper[1]], tested([0, 0, 0, 2, 0]))


@pytest.mark.parametrize(("target", "family"), [("yes", sm.families.Binomial), ("count", sm.families.Poisson)])
def test_the_band_of_one_feature_is_the_models_own_and_stays_in_range(target, family, tmp_path):
    fitted = sm.GLM(X[target].to_numpy(), design := sm.add_constant(X[["a"]].to_numpy()), family()).fit()
    effects = paribus.partial_dependence(fitted, design, 1, grid={1: [-9, 0, 9]}, level=0.95)
    effects.save(tmp_path / "bands.json")
    expected = fitted.get_prediction(sm.add_constant([-9.0, 0, 9])).conf_int()
    assert_allclose(paribus.load(tmp_path / "bands.json").to_frame()[["lower", "upper"]], expected, rtol=1e-5)


def test_offsets_and_weights():
    fitted = smf.glm("count ~ a + b", X, family=sm.families.Poisson(), offset=X["log_years"]).fit()
    weights, design = X["b"].to_numpy() / X["b"].sum(), fitted.model.exog
    rates, slope = weights * fitted.mu, fitted.params["a"]
    gradient = slope * rates @ design + rates.sum() * np.array([0, 1, 0])
    reach = stats.norm.ppf(0.975) * np.sqrt(gradient @ fitted.cov_params() @ gradient)
    found = paribus.slopes(paribus.Model(fitted, offset="log_years"), X, "a", weights=weights)["a"]
    assert_allclose(ends(found), slope * rates.sum() + np.array([0, -reach, reach]), rtol=1e-5)


def test_a_model_whose_thresholds_are_coefficients_too():
    inputs = X[["a", "b"]]
    fitted = OrderedModel(X["grade"], inputs, distr="logit").fit(method="bfgs", disp=0)

    def change(coefficients):
        after, before = (fitted.model.predict(coefficients, rows.to_numpy()) for rows in (inputs.assign(a=1), inputs))
        return (after - before).mean(axis=0)

    own = fitted.params.to_numpy()
    jacobian = np.array([change(own + step) - change(own - step) for step in 1e-5 * np.eye(4)]) / 2e-5
    errors = np.sqrt(np.diag(jacobian.T @ fitted.cov_params().to_numpy() @ jacobian))
    found = paribus.what_if(fitted, inputs, {"a": 1})
    assert_allclose(found.upper - found.value, stats.norm.ppf(0.975) * errors, rtol=1e-4)


def test_a_sample_of_rows_widens_the_band_and_a_distribution_has_one():
    fitted = smf.ols("y ~ a + b", X).fit()
    whole, sampled = (paribus.partial_dependence(fitted, X, "b", max_rows=n, level=0.95)["b"] for n in (None, 20))
    assert (sampled.upper - sampled.values > 1.96 * sampled.stderr).all()
    law = paribus.Distribution({"a": stats.norm(X["a"].mean()), "b": stats.uniform(1, 3)})
    expected = paribus.partial_dependence(fitted, law, "b", grid={"b": whole.grid}, level=0.95)["b"]
    assert_allclose(expected.lower, whole.lower, atol=1e-3)


def test_no_covariance_is_no_interval():
    plain, shrunk = smf.ols("y ~ a + b", X).fit(), smf.ols("y ~ a + b", X).fit_regularized(alpha=0.01)
    for model in (shrunk, plain.predict):
        assert paribus.slopes(model, X, "a")["a"].lower is paribus.what_if(model, X, {"a": 0}).upper is None
        curve = paribus.partial_dependence(model, X, "a", level=0.95)["a"]
        assert (curve.lower, "no band" in curve.notes[0]) == (None, True)
    both = paribus.partial_dependence({"plain": plain, "shrunk": shrunk}, X, "a", level=0.95)
    assert both.select(model="shrunk")["a"].lower is both.difference("plain", "shrunk")["a"].lower is None
    assert np.isfinite(both.select(model="plain")["a"].lower).all()
    assert paribus.partial_dependence(plain, X, "a")["a"].lower is None


@pytest.mark.parametrize("family", [sm.families.Poisson(), sm.families.Binomial(sm.families.links.Log())])
@pytest.mark.filterwarnings("ignore:The Log link")
def test_a_relativity_has_the_interval_of_its_coefficient(family):
    rows = pd.DataFrame({"level": ["a"] * 2000 + ["b"] * 30, "claims": [1] * 200 + [0] * 1800 + [1] * 2 + [0] * 28})
    model = smf.glm("claims ~ level", rows, family=family).fit()
    curve = paribus.partial_dependence(model, rows, "level", level=0.95)["level"]
    for ratio in (curve.relative_to({"level": "a"}), curve.relative_to().relative_to({"level": "a"})):
        assert_allclose([ratio.lower, ratio.upper], np.c_[[1, 1], np.exp(model.conf_int().iloc[1])], rtol=1e-6)


def test_a_ratio_of_means_is_on_the_log_scale_unless_a_mean_may_be_zero():
    for shift, is_logged in ((5, True), (0, False)):
        model = smf.ols("y ~ a", X.assign(y=X["y"] + shift)).fit()
        ratio = paribus.partial_dependence(model, X, "a", grid={"a": [-1, 2]}, level=0.95).relative_to({"a": 2})["a"]
        middle = np.sqrt(ratio.lower * ratio.upper) if is_logged else (ratio.lower + ratio.upper) / 2
        assert_allclose(middle, ratio.values)
        assert ratio.lower[0] < ratio.values[0]


def test_each_group_has_the_interval_of_its_own_rows():
    model = smf.logit("yes ~ a * site + b", X).fit(disp=0)
    slope, change = paribus.slopes(model, X, "a", by="site")["a"], paribus.what_if(model, X, {"b": 2}, by="site")
    for i, (_, rows) in enumerate(X.groupby("site")):
        for found, own in (
            (slope, paribus.slopes(model, rows, "a")["a"]),
            (change, paribus.what_if(model, rows, {"b": 2})),
        ):
            assert_allclose(
                [found.value[i], found.lower[i], found.upper[i]], [own.value, own.lower, own.upper], rtol=1e-5
            )
