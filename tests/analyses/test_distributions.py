import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import LinearRegression

import paribus
from paribus import Distribution, partial_dependence

ACA = {200: 0.1, 300: 0.2, 400: 0.4, 500: 0.2, 600: 0.1}
V = np.array([0.5, 1.0, 2.0])
JOINT = stats.multivariate_normal([1, 2], [[1, 0.8], [0.8, 4]])


def odour(t):
    return t["NH3"] * (t["aca"] - 100)


def along_v(model, entries, **options):
    return partial_dependence(model, Distribution(entries), "v", grid={"v": V}, **options)["v"]


def test_the_defining_example_is_exactly_1500():
    curve = partial_dependence(odour, Distribution({"aca": ACA}), "NH3", grid={"NH3": [5]})["NH3"]
    assert (curve.values.tolist(), curve.stderr.tolist()) == ([1500.0], [0.0])
    assert (curve.verdict, curve.unsupported) == (None, None)


CLOSED_FORMS = {
    "gamma": ({"a": stats.gamma(4, scale=100)}, lambda t: t.v * t.a**2, V * 200_000),
    "lognormal": ({"a": stats.lognorm(1)}, lambda t: t.a**t.v, np.exp(V**2 / 2)),
    "normal": ({"a": stats.norm(1, 1)}, lambda t: np.exp(t.v * t.a), np.exp(V + V**2 / 2)),
    "new style": ({"a": stats.Normal(mu=1, sigma=2)}, lambda t: t.v * t.a**2, 5 * V),
    "step": ({"a": stats.uniform(0, 3)}, lambda t: t.a < t.v, V / 3),
    "heavy tail": ({"a": stats.t(5)}, lambda t: t.v * t.a**2, V * 5 / 3),
    "Poisson": ({"a": stats.poisson(3)}, lambda t: t.v**t.a, np.exp(3 * (V - 1))),
    "wide Poisson": ({"a": stats.poisson(1e6)}, lambda t: t.v * t.a, V * 1e6),
    "listed and shifted": (
        {"a": stats.rv_discrete(values=([1, 2.5], [0.5, 0.5]))(loc=10)},
        lambda t: t.v * t.a,
        V * 11.75,
    ),
    "geometric": ({"a": stats.geom(0.2)}, lambda t: t.v * t.a**2, V * 45),
    "correlated": ({("a", "b"): JOINT}, lambda t: t.v * t.a * t.b, 2.8 * V),
    "fixing one of a pair": ({("v", "b"): JOINT}, lambda t: t.v * t.b**2, 8 * V),
    "mixed": (
        {"a": stats.expon(), "b": stats.poisson(2), "c": {"x": 0.25, "y": 0.75}},
        lambda t: t.v * t.a * t.b * (t.c == "x"),
        V / 2,
    ),
    "ten normals": (
        dict.fromkeys("abcdefghij", stats.norm(1, 1)),
        lambda t: t.v * (t.drop(columns="v") ** 2).sum(axis=1),
        20 * V,
    ),
    "too many to sum": (
        dict.fromkeys("abcdefghij", stats.randint(1, 7)),
        lambda t: t.v * t.drop(columns="v").sum(axis=1),
        35 * V,
    ),
}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("case", CLOSED_FORMS)
def test_closed_forms_within_a_thousandth_and_four_standard_errors(case, seed):
    entries, model, truth = CLOSED_FORMS[case]
    curve = along_v(model, entries, seed=seed)
    assert_allclose(curve.values, truth, rtol=1e-3)
    assert (np.abs(curve.values - truth) <= 4 * curve.stderr).all()


def test_finite_laws_are_summed_exactly_even_beside_the_varied_continuous_one():
    entries = {("a", "b"): {(0, "x"): 0.5, (2, "y"): 0.25, (4, "x"): 0.25}, "c": stats.binom(4, 0.5), "v": stats.norm()}
    curve = along_v(lambda t: t.v * t.a * (t.b == "x") * t.c, entries)
    assert_allclose(curve.values, 2 * V, rtol=1e-14)
    assert not curve.stderr.any()


def test_a_law_that_can_only_be_sampled():
    curve = along_v(lambda t: t.v * t.a, {("a", "b", "c"): stats.dirichlet([1, 2, 5])})
    assert (np.abs(curve.values - V / 8) <= 4 * curve.stderr).all()


def test_grids_and_importance_come_from_the_laws():
    effects = partial_dependence(odour, Distribution({"NH3": stats.uniform(0, 10), "aca": ACA}))
    assert_allclose(effects["NH3"].grid, np.linspace(0.1, 9.9, 50))
    assert effects["aca"].grid.tolist() == list(ACA)
    assert effects["aca"].importance == pytest.approx(5 * np.sqrt(12_000), rel=1e-3)
    assert effects["NH3"].verdict.slope == pytest.approx(300)


def test_groups_are_conditional_laws():
    curve = along_v(lambda t: t.v * t.a, {("a", "g"): {(1, "p"): 0.1, (3, "p"): 0.3, (7, "q"): 0.6}}, by="g")
    assert_allclose(curve.values, np.outer(V, [2.5, 7]))


def test_a_fitted_model_gets_its_columns_in_order():
    rows = pd.DataFrame({"v": [0, 1, 0], "a": [0, 0, 1]})
    curve = along_v(LinearRegression().fit(rows, [1, 3, 11]), {"a": stats.poisson(2)}, individual=4)
    assert_allclose(curve.values, 21 + 2 * V)
    assert_allclose(np.diff(curve.individual), np.tile(2 * np.diff(V), (4, 1)))


def test_the_mean_over_sampled_rows_closes_in_as_one_over_root_n():
    spread, law = 5 * np.sqrt(12_000), Distribution({"aca": ACA})
    for n in (25, 400, 6400):
        curves = [
            partial_dependence(odour, law, "NH3", grid={"NH3": [5]}, max_rows=n, seed=s)["NH3"] for s in range(40)
        ]
        error = np.sqrt(np.mean([(curve.values[0] - 1500) ** 2 for curve in curves]))
        assert error == pytest.approx(spread / np.sqrt(n), rel=0.3)
        assert np.mean([curve.stderr[0] for curve in curves]) == pytest.approx(spread / np.sqrt(n), rel=0.1)


def test_averaging_over_a_feature_without_a_law_is_announced():
    with pytest.warns(paribus.ParibusWarning, match="'NH3' has no entry"):
        effects = partial_dependence(odour, Distribution({"aca": ACA}), grid={"NH3": [1, 3]})
    assert_allclose(effects["aca"].values, 2 * (effects["aca"].grid - 100))


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"a": {1: 0.5, 2: 0.4}}, "sum to 0.9"),
        ({"a": {1: 1.5, 2: -0.5}}, "-0.5"),
        ({"a": [1, 2]}, "SciPy distribution"),
        ({"a": stats.gamma}, "valid parameters"),
        ({"a": stats.norm(0, -1)}, "valid parameters"),
        ({("a", "b"): stats.norm()}, "one name"),
        ({"a": JOINT}, "2 dimensions"),
        ({("a", "b"): {1: 1.0}}, "tuple of 2"),
        ({"a": {1: 1.0}, ("a", "b"): JOINT}, "duplicates"),
    ],
)
def test_bad_laws(entries, message):
    with pytest.raises(paribus.ParibusError, match=message):
        Distribution(entries)


def test_a_law_that_draws_each_variable_apart():
    law = {("m", "s"): stats.normal_inverse_gamma(mu=5, lmbda=1, a=6, b=10)}
    assert_allclose(along_v(lambda t: t["v"] * t["m"] + t["s"], law).values, 5 * V + 10 / (6 - 1), rtol=0.01)


@pytest.mark.parametrize("law", [stats.zipf(4), stats.zipf(7, loc=3), stats.logser(0.9), stats.betabinom(20_000, 2, 3)])
def test_laws_that_give_only_their_masses(law):
    assert_allclose(along_v(lambda t: t["v"] * t["k"], {"k": law}).values, V * law.mean(), rtol=1e-6)


@pytest.mark.parametrize("law", [stats.zipf(2.5), stats.zipf(1.1), stats.betanbinom(5, 1.5, 2)])
def test_a_tail_too_long_to_sum_is_refused(law):
    with pytest.raises(paribus.ParibusError, match="too long a tail"):
        Distribution({"k": law})


@pytest.mark.parametrize("size", [{"individual": 10**9}, {"max_rows": 10**9}, {"max_rows": 10**9, "individual": True}])
def test_too_many_draws_are_refused_before_any_is_made(size):
    with pytest.raises(paribus.ParibusError, match="limit"):
        along_v(lambda t: t["v"] * t["aca"], {"aca": ACA}, **size)


def test_a_tail_whose_quantiles_scipy_cannot_find_is_refused():
    with pytest.raises(paribus.ParibusError, match="too long a tail"):
        along_v(lambda t: t["v"] * t["k"], {"k": stats.yulesimon(3)})
