import numpy as np
import pandas as pd
import pytest
from exact_checks import assert_declined, assert_exact, chosen
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct, Matern, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC, SVR, NuSVC, NuSVR

from paribus._engines import encoded, kernel, rbf_sums
from paribus._models.model import Model

RNG = np.random.default_rng(0)
X = RNG.uniform(size=(120, 4))
Y = np.sin(5 * X[:, 0] * X[:, 1]) + X[:, 2] + RNG.normal(0, 0.1, 120)


@pytest.mark.parametrize(
    "model", [SVR(), SVR(gamma="auto"), SVR(gamma=300), NuSVR(), KernelRidge(kernel="rbf")], ids=repr
)
def test_regressors(model):
    assert_exact("kernel", model.fit(X, Y), X)


@pytest.mark.parametrize("kind", [SVC, NuSVC])
@pytest.mark.parametrize("output", ["high", "low"])
def test_a_binary_classifiers_score(kind, output):
    assert_exact("kernel", kind().fit(X, np.where(Y > 1, "high", "low")), X, output=output)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_svcs_probabilities_are_left_to_the_model():
    model = SVC(probability=True, random_state=0).fit(X, Y > 1)
    assert_declined("only the model knows", model, X)
    assert_exact("kernel", model, X, scale="link")


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize(
    "covariance",
    [
        None,
        ConstantKernel(2.0) * RBF([0.3, 0.5, 1.0, 1e5]) + WhiteKernel(0.1),
        RBF(0.2) * RBF(0.7) + 3 * RBF(2.0) + ConstantKernel(4.0),
        ConstantKernel(2.0) + WhiteKernel(),
    ],
)
def test_gaussian_processes(covariance, normalize):
    model = GaussianProcessRegressor(covariance, alpha=0.01, optimizer=None, normalize_y=normalize)
    assert_exact("kernel", model.fit(X, Y), X)
    assert_exact("kernel", model.fit(X, np.column_stack([Y, 50 - 9 * Y])), X)


@pytest.mark.parametrize(
    "model",
    [
        SVR(kernel="poly"),
        KernelRidge(kernel="laplacian"),
        GaussianProcessRegressor(Matern(), alpha=0.1, optimizer=None),  # a subclass of RBF
        GaussianProcessRegressor(RBF() + DotProduct(), alpha=0.1, optimizer=None),
    ],
    ids=repr,
)
def test_other_kernels_are_declined(model):
    assert_declined("its kernel", model.fit(X, Y), X)


def test_a_model_without_support_vectors_is_its_intercept():
    assert_exact("kernel", SVR(epsilon=10).fit(X, Y), X)


def test_sparse_rows():
    data = sparse.csr_matrix(np.where(X > 0.5, X, 0))
    assert_exact("kernel", SVR().fit(data, Y), data)


def test_an_offset():
    frame = pd.DataFrame(X, columns=list("abct"))
    assert_exact("kernel", Model(SVR().fit(frame[["a", "b", "c"]], Y), offset="t"), frame)


@pytest.mark.parametrize("distance", [8, 50, 1e9, 1e200])
@pytest.mark.parametrize("in_training", [False, True])
def test_a_far_row_comes_back_when_its_far_feature_is_set(distance, in_training):
    far = X.copy()
    far[77, 1] = distance
    model = GaussianProcessRegressor(RBF(0.5), alpha=0.1, optimizer=None).fit(far if in_training else X, Y)
    with np.errstate(over="ignore"):
        assert_exact("kernel", model, far, grid={1: [0.5, distance]})


@pytest.mark.parametrize("unscaled", [X + 1.7e9, X * [1, 1e6, 1, 1], np.round(X * [1, 3, 1, 1]) * [1, 1e8, 1, 1] + X])
def test_unscaled_data(unscaled):
    model = GaussianProcessRegressor(RBF(1.0), alpha=0.1, optimizer=None).fit(unscaled, Y)
    assert_exact("kernel", model, unscaled, tolerance=1e-7)


def test_results_do_not_depend_on_the_size_of_blocks(monkeypatch):
    monkeypatch.setattr(rbf_sums, "_BLOCK", 300)
    monkeypatch.setattr(encoded, "_MOST_ENCODED", 4 * 70)
    monkeypatch.setattr(kernel, "_SWEEPS_AT_ONCE", 3)
    assert_exact("kernel", SVR(gamma=1).fit(X, Y), X)


@given(st.integers(0, 10**6), st.integers(1, 5), st.sampled_from([1, 63, 64, 90]), st.floats(-3, 3))
def test_random_models_against_the_definition(seed, width, n_rows, log_gamma):
    rng, gamma = np.random.default_rng(seed), 10.0**log_gamma
    model = KernelRidge(kernel="rbf", gamma=gamma).fit(rng.normal(size=(15, width)), rng.normal(size=15))
    rows, points = rng.normal(size=(n_rows, width)), rng.normal(size=3)
    engine, _, table = chosen(model, rows, grid=dict.fromkeys(range(width), points))
    for j, sums in enumerate(engine.exact.sums(table, None)[:width]):
        for point, total in zip(points, sums[:, 0], strict=True):
            changed = np.where(np.arange(width) == j, point, rows)
            values = np.exp(-gamma * ((changed[:, None] - model.X_fit_) ** 2).sum(axis=2)) @ model.dual_coef_
            assert total / n_rows == pytest.approx(values.mean(), abs=1e-11)
