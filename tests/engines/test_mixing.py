"""Models that mix their features in a first linear step: PCA and its kin, PLS, and neural networks."""

import numpy as np
import pandas as pd
import pytest
from exact_checks import assert_declined, assert_exact
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import cross_decomposition as cross
from sklearn import decomposition, ensemble, random_projection
from sklearn import preprocessing as pre
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.tree import DecisionTreeRegressor

import paribus

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(80, 4)) @ RNG.normal(size=(4, 4)) + [0, 5, -3, 40], columns=list("abcd"))  # synthetic
Y = np.exp((X["a"] - X["b"] / 2 + X["c"] * X["a"] / 9) / 4).to_numpy()
CLASSES = pd.qcut(Y, 3, labels=False)
MESSY = X.assign(a=X["a"].mask(RNG.random(80) < 0.2), site=RNG.choice(list("pqrs"), 80))
UNSEEN = MESSY.assign(site=MESSY["site"].mask(RNG.random(80) < 0.1, "new"))


def network(kind=MLPRegressor, layers=(7, 5), **options):
    return kind(hidden_layer_sizes=layers, max_iter=15, random_state=0, **options)


def tidy(*more, **options):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), pre.StandardScaler(), *more)
    levels = pre.OneHotEncoder(handle_unknown="ignore")
    return make_column_transformer((levels, ["site"]), (numbers, ["c", "a", "b"]), remainder="passthrough", **options)


@pytest.mark.parametrize(
    "step",
    [
        PCA(3),
        PCA(2, whiten=True).set_output(transform="pandas"),
        decomposition.IncrementalPCA(2),
        decomposition.TruncatedSVD(2),
        decomposition.FactorAnalysis(2),
        decomposition.FastICA(2, random_state=0),
        random_projection.GaussianRandomProjection(3, random_state=0),
        random_projection.SparseRandomProjection(3, random_state=0),
        LinearDiscriminantAnalysis(),
        make_union(PCA(2), pre.SplineTransformer(), SelectKBest(f_regression, k=1)),
        make_pipeline(
            PCA(), make_column_transformer((pre.RobustScaler(), [2]), (PCA(1), [0, 1]), ("passthrough", [3]))
        ),
    ],
    ids=lambda step: type(step).__name__,
)
def test_an_affine_step_before_a_linear_model(step):
    assert_exact("linear", make_pipeline(step, LogisticRegression()).fit(X, CLASSES), X)


@pytest.mark.parametrize("threshold", [0, 1], ids=["dense", "sparse"])
def test_with_missing_values_and_unseen_levels(threshold):
    inside = make_pipeline(tidy(PCA(2), sparse_threshold=threshold), PoissonRegressor())
    after = make_pipeline(tidy(sparse_threshold=threshold), decomposition.TruncatedSVD(4), pre.MinMaxScaler(), Ridge())
    for model in (inside, after):
        assert_exact("linear", model.fit(MESSY, Y), UNSEEN)
    assert_exact("network", make_pipeline(tidy(sparse_threshold=threshold), network()).fit(MESSY, Y), UNSEEN)


def test_columns_far_from_zero_keep_their_digits():
    far = X.assign(a=X["a"] + 1e7)
    assert_exact("linear", make_pipeline(PCA(svd_solver="full"), Ridge()).fit(far, Y), far, 1e-7)


@pytest.mark.parametrize("kind", [cross.PLSRegression, cross.PLSCanonical, cross.CCA])
@pytest.mark.parametrize("scale", [True, False])
def test_partial_least_squares(kind, scale):
    assert_exact("linear", kind(1, scale=scale).fit(X, Y), X)
    assert_exact("linear", make_pipeline(tidy(), kind(2, scale=scale)).fit(MESSY, np.c_[Y, X["d"] + Y**2]), UNSEEN)


def test_inside_and_around_wrappers():
    bagged = make_pipeline(PCA(3), ensemble.BaggingRegressor(Ridge(), 3, max_features=2, random_state=0))
    voting = ensemble.VotingRegressor([("pca", make_pipeline(PCA(2), Ridge())), ("mlp", network())])
    assert_exact("linear", bagged.fit(X, Y), X)
    assert_exact("linear+network", voting.fit(X, Y), X)
    assert_exact("network", TransformedTargetRegressor(network(), transformer=pre.StandardScaler()).fit(X, Y), X)


@pytest.mark.parametrize(
    "rest",
    [[DecisionTreeRegressor()], [pre.SplineTransformer(), Ridge()], [pre.MinMaxScaler(clip=True), Ridge()]],
    ids=["trees", "splines", "clipping"],
)
def test_anything_else_after_the_mixing_is_declined(rest):
    assert_declined("PCA mixes columns", make_pipeline(PCA(2), *rest).fit(X, Y), X)


@settings(max_examples=15)
@given(st.lists(st.integers(0, 4), min_size=1, max_size=4), st.booleans())
def test_random_chains_of_affine_steps(picks, ends_in_network):
    kinds = [
        lambda: PCA(2),
        pre.StandardScaler,
        lambda: make_union(random_projection.GaussianRandomProjection(1, random_state=0), pre.MaxAbsScaler()),
        lambda: make_column_transformer((PCA(), [1, 0]), remainder="passthrough"),
        lambda: decomposition.TruncatedSVD(2),
    ]
    model = make_pipeline(*(kinds[pick]() for pick in picks), network() if ends_in_network else Ridge()).fit(X, Y)
    assert_exact("network" if ends_in_network else "linear", model, X[:20], 1e-9)


@settings(max_examples=12)
@given(
    st.sampled_from(["relu", "tanh", "logistic", "identity"]),
    st.lists(st.integers(1, 6), max_size=3),
    st.sampled_from(["one target", "two targets", "two classes", "three classes", "two labels"]),
)
def test_random_networks(activation, layers, task):
    labels = np.c_[CLASSES > 0, CLASSES == 1]
    y = {"one target": Y, "two targets": np.c_[Y, -Y], "two classes": labels[:, 0], "three classes": CLASSES}
    model = network(MLPRegressor if "target" in task else MLPClassifier, layers, activation=activation)
    assert_exact("network", model.fit(X / 20, y.get(task, labels)), X[:20] / 20)


@pytest.mark.skipif("loss" not in MLPRegressor().get_params(), reason="needs scikit-learn 1.7")
@pytest.mark.parametrize("scale", ["response", "link"])
def test_a_poisson_network_with_an_offset(scale):
    model = network(loss="poisson").fit(X / 20, Y)
    assert_exact("network", model, X / 20, scale=scale)
    assert_exact("network", paribus.Model(model, offset="log"), (X / 20).assign(log=np.log(Y)), scale=scale)


def test_a_network_of_float32():
    rows = (X / 20).astype(np.float32)
    assert_exact("network", network().fit(rows, Y.astype(np.float32)), rows, 1e-5)


@pytest.mark.parametrize("model", [make_pipeline(PCA(2), Ridge()), network(activation="identity")])
def test_no_proof_is_given_through_the_mixing(model):
    for direction in ("increasing", "decreasing"):
        assert paribus.check_monotone(model.fit(X, Y), X, {"a": direction}, over="all")["a"].outcome != "proved"


def test_a_proof_for_partial_least_squares_follows_its_slope():
    model = cross.PLSRegression(2).fit(X, Y)
    assert model.coef_[0, 0] > 0
    found = [paribus.check_monotone(model, X, {"a": way}, over="all")["a"] for way in ("increasing", "decreasing")]
    assert [one.outcome for one in found] == ["proved", "refuted"]
