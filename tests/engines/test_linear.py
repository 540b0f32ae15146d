import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from exact_checks import assert_declined, assert_exact, chosen
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import linear_model as lm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

from paribus._models.model import Model

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(150, 4))
SIGNAL = X @ [0.5, -0.3, 0.2, 0.0] + RNG.normal(0, 0.5, 150)
TWO, THREE = (SIGNAL > 0).astype(int), np.digitize(SIGNAL, [-0.3, 0.3])
FRAME = pd.DataFrame(X, columns=list("abcd")).assign(
    g=RNG.choice(["x", "y", "z"], 150), t=RNG.uniform(-0.5, 0.5, 150), y=SIGNAL, yes=TWO, n=RNG.poisson(np.exp(SIGNAL))
)
FRAME["냄새 강도"] = RNG.uniform(1, 5, 150)
SCALES = pytest.mark.parametrize("scale", ["response", "link"])


@pytest.mark.parametrize(
    "model",
    [
        *(lm.LinearRegression(), lm.LinearRegression(fit_intercept=False), lm.RidgeCV(), lm.Lasso(0.1)),
        *(lm.BayesianRidge(), lm.HuberRegressor(), lm.QuantileRegressor(alpha=0), lm.SGDRegressor(random_state=0)),
        *(lm.PoissonRegressor(), lm.GammaRegressor(), lm.TweedieRegressor(power=0), lm.TweedieRegressor(power=1.5)),
        *(LinearSVR(random_state=0), SVR(kernel="linear")),
    ],
    ids=repr,
)
def test_regressors(model):
    assert_exact("linear", model.fit(X, np.exp(SIGNAL)), X)
    assert_exact("linear", model, X, scale="link")


@SCALES
@pytest.mark.parametrize("y", [TWO, THREE], ids=["two", "three"])
@pytest.mark.parametrize("kind", [lm.LogisticRegression, lm.RidgeClassifier, LinearSVC, LinearDiscriminantAnalysis])
@pytest.mark.parametrize("output", [None, 0])
def test_classifiers(kind, y, scale, output):
    assert_exact("linear", kind().fit(X, y), X, scale=scale, output=output)


def test_a_linear_svc_is_read_for_two_classes_only():
    assert_exact("linear", SVC(kernel="linear").fit(X, TWO), X)
    assert_declined("votes in pairs", SVC(kernel="linear").fit(X, THREE), X)


def test_probabilities_without_a_known_link_are_left_to_the_model():
    model = lm.SGDClassifier(loss="modified_huber", random_state=0).fit(X, TWO)
    assert_declined("only the model knows", model, X)
    assert_exact("linear", model, X, scale="link")


@pytest.mark.parametrize("output", [None, 1])
def test_several_targets(output):
    assert_exact("linear", lm.Ridge().fit(X, np.column_stack([SIGNAL, TWO])), X, output=output)


@pytest.mark.parametrize("convert", [sparse.csr_array, sparse.csc_matrix, np.asfortranarray, lambda x: x.astype(int)])
def test_kinds_of_matrix(convert):
    data = convert(np.where(X > 0, 3 * X, 0))
    assert_exact("linear", lm.LogisticRegression().fit(data, TWO).sparsify(), data, grid={0: [0, 0.5, 2]})


def test_a_model_that_works_in_float32():
    assert_exact("linear", lm.Ridge().fit(X.astype("f4"), SIGNAL.astype("f4")), X.astype("f4"), tolerance=1e-5)


def test_a_wide_sparse_matrix_stays_sparse():
    wide = sparse.random_array((5_000, 5_000), density=1e-3, format="csr", rng=0)  # 200 MB if dense
    model = lm.PoissonRegressor().fit(wide, np.arange(5_000) % 3)
    tracemalloc.start()
    assert_exact("linear", model, wide, grid={0: [0, 1], 7: [0.0, 2.0]}, features=[0, 7])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25e6


def test_a_huge_value_in_the_swept_column_leaves_no_trace():
    far = X.copy()
    far[100, 0] = 1e30
    assert_exact("linear", lm.Ridge().fit(X, SIGNAL), far, features=[0], grid={0: [0, 1]})
    assert_exact("linear", lm.LogisticRegression().fit(X, TWO), far, features=[0], grid={0: [0, 1]})


@pytest.mark.parametrize("y", [TWO, THREE], ids=["two", "three"])
@pytest.mark.parametrize("reach", [20, 120, 1e4])
def test_probabilities_far_out_in_the_tails(y, reach):
    model = lm.LogisticRegression().fit(X, y)
    assert_exact("linear", model, X * reach, grid={0: [-reach, 0, reach]})
    assert_exact("linear", model, X + np.array([0, 50 * reach, 0, 0]), grid={1: [reach, reach + 1]})


def test_a_tiny_mean_probability_keeps_its_digits():
    engine, plain, table = chosen(lm.LogisticRegression().fit(X, TWO), X, grid={0: [-100, -50, 0]})
    np.testing.assert_allclose(engine.exact.sums(table, None)[0], plain.sums(table, None)[0], rtol=1e-10)


def test_a_zero_slope_gives_an_exactly_flat_curve():
    model = lm.LogisticRegression().fit(X, TWO)
    model.coef_[0, 3] = 0
    engine, _, table = chosen(model, X, grid={3: np.linspace(-1, 1, 37)})
    assert np.ptp(engine.sums(table, None)[3]) == 0


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 40), st.sampled_from([1e-6, 1.0, 1e9]))
def test_random_models_against_arithmetic(seed, width, n_rows, unit):
    rng = np.random.default_rng(seed)
    model = lm.LinearRegression().fit(rng.normal(size=(9, width)) * unit, rng.normal(size=9))
    rows, points = rng.normal(size=(n_rows, width)) * unit, rng.normal(size=4) * unit
    engine, _, table = chosen(model, rows, features=[0], grid={0: points})
    expected = model.intercept_ + model.coef_[0] * points + model.coef_[1:] @ rows[:, 1:].mean(axis=0)
    np.testing.assert_allclose(engine.exact.sums(table, None)[0][:, 0] / n_rows, expected, atol=1e-9)


@SCALES
@pytest.mark.parametrize("as_frame", [True, False])
@pytest.mark.parametrize(
    "fit",
    [
        lambda x: sm.OLS(SIGNAL, x).fit(),
        lambda x: sm.RLM(SIGNAL, x).fit(),
        lambda x: sm.Logit(TWO, x).fit(disp=0),
        lambda x: sm.Probit(TWO, x).fit(disp=0),
        lambda x: sm.Poisson(FRAME.n, x).fit(disp=0),
        lambda x: sm.NegativeBinomial(FRAME.n, x).fit(disp=0),
        lambda x: sm.GLM(TWO, x, sm.families.Binomial(sm.families.links.CLogLog())).fit(),
    ],
)
def test_statsmodels_design_matrices(fit, as_frame, scale):
    data = FRAME[["a", "b", "c"]] if as_frame else sm.add_constant(X)
    assert_exact("linear", fit(sm.add_constant(data) if as_frame else data), data, scale=scale)


@pytest.mark.parametrize(
    "terms",
    [
        "a + b + g",
        "0 + C(g, Treatment('y')) + I(a ** 2) + a + np.log(Q('냄새 강도'))",
        "bs(a, df=4) + cr(b, df=3, constraints='center') + center(c) + standardize(d) + C(g, Sum)",
        "a + a:I(a > 0) + np.maximum(b, 0.5) + np.where(c > 0, c, 0) + np.clip(d, -1, 1)",
    ],
)
def test_formulas(terms):
    assert_exact("linear", smf.ols(f"y ~ {terms}", FRAME).fit(), FRAME)


def test_a_formula_with_a_polars_table():
    assert_exact("linear", smf.logit("yes ~ a + g", FRAME).fit(disp=0), pl.from_pandas(FRAME))


def demeaned(values):
    return values - values.mean()


@pytest.mark.parametrize("term", ["I(a - a.mean())", "I(a / np.max(a))", "demeaned(a)", "np.cumsum(a)", "a.rank()"])
def test_terms_that_mix_rows_are_declined(term):
    assert_declined("row by row", smf.ols(f"y ~ b + {term}", FRAME).fit(), FRAME)


def test_a_function_of_the_caller_is_not_taken_for_patsys_of_that_name():
    center = demeaned  # noqa: F841 (the formula finds it)
    assert_declined("row by row", smf.ols("y ~ center(a)", FRAME).fit(), FRAME)


@pytest.mark.parametrize("term", ["a:b", "I(a / b)", "a * g"])
def test_terms_of_two_columns_are_declined(term):
    assert_declined("more than one column", smf.ols(f"y ~ {term}", FRAME).fit(), FRAME)


@SCALES
def test_offsets(scale):
    glm = smf.glm("n ~ a + g", FRAME, family=sm.families.Poisson(), offset=FRAME.t).fit()
    assert_exact("linear", Model(glm, offset="t"), FRAME, scale=scale)
    poisson = lm.PoissonRegressor().fit(FRAME[["a", "b"]], FRAME.n)
    assert_exact("linear", Model(poisson, offset="t"), FRAME, scale=scale)


def test_an_engine_for_a_formula_pickles():
    engine, plain, table = chosen(smf.ols("y ~ np.exp(a) + g", FRAME).fit(), FRAME)
    copy = pickle.loads(pickle.dumps(engine))
    np.testing.assert_allclose(copy.exact.sums(table, None)[0], plain.sums(table, None)[0])
