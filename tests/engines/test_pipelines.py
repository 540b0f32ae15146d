import numpy as np
import pandas as pd
import polars as pl
import pytest
from exact_checks import assert_declined, assert_exact, chosen
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMRegressor
from scipy import sparse
from sklearn import preprocessing as pre
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import KernelPCA
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_selection import SelectKBest, VarianceThreshold, f_regression
from sklearn.impute import KNNImputer, MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.svm import SVR
from xgboost import XGBRegressor

RNG = np.random.default_rng(0)
N = 160
FRAME = pd.DataFrame(
    {
        "age": RNG.integers(18, 80, N),
        "town": RNG.choice(["서울", "부산", "대구", "제주", "울산"], N, p=[0.45, 0.3, 0.17, 0.04, 0.04]),
        "income": np.where(RNG.random(N) < 0.15, np.nan, RNG.lognormal(size=N)),
        "grade": pd.Categorical(RNG.choice(list("ABC"), N)),
        "debt": RNG.uniform(1, 9, N),
    }
)
Y = (
    FRAME.age / 30 + FRAME.income.fillna(3) * (FRAME.town == "부산") + np.sin(FRAME.debt) + (FRAME.grade == "B")
).values
POSITIVE = RNG.uniform(0.5, 4, (N, 3))
FINALS = {"linear": Ridge(), "kernel": SVR(), "trees": RandomForestRegressor(4, max_depth=5, random_state=0)}

NUMERIC_STEPS = [
    *(pre.StandardScaler(), pre.StandardScaler(copy=False), pre.MinMaxScaler(clip=True), pre.MaxAbsScaler()),
    *(pre.RobustScaler(), pre.PowerTransformer(), pre.QuantileTransformer(n_quantiles=20), pre.Binarizer(threshold=1)),
    *(pre.SplineTransformer(), pre.SplineTransformer(extrapolation="periodic", include_bias=False)),
    *(pre.KBinsDiscretizer([2, 4, 3], strategy="uniform"), pre.KBinsDiscretizer(encode="ordinal", strategy="uniform")),
    *(pre.FunctionTransformer(np.log1p), pre.FunctionTransformer(np.sin), pre.FunctionTransformer()),
    *(SelectKBest(f_regression, k=2), make_union(pre.StandardScaler(), pre.SplineTransformer(), "drop")),
    make_column_transformer((pre.PolynomialFeatures(3), [2]), ("drop", [1]), remainder="passthrough"),
    make_column_transformer((pre.StandardScaler(), slice(1, 3)), (pre.MinMaxScaler(), [True, True, False])),
    make_column_transformer((pre.StandardScaler(), []), ("passthrough", [-1]), remainder=pre.MaxAbsScaler()),
    ColumnTransformer([("a", "passthrough", [1]), ("b", "passthrough", [0])], transformer_weights={"a": -2}),
]


@pytest.mark.parametrize("step", NUMERIC_STEPS, ids=lambda step: type(step).__name__)
def test_numeric_steps(step):
    data = POSITIVE.copy()
    assert_exact("kernel", make_pipeline(step, SVR()).fit(data.copy(), Y), data)
    np.testing.assert_array_equal(data, POSITIVE)


@pytest.mark.parametrize("name", ["linear", "trees"])
def test_a_features_columns_move_together(name):
    step = make_union(pre.SplineTransformer(), pre.FunctionTransformer(np.sin), pre.StandardScaler())
    assert_exact(name, make_pipeline(step, clone(FINALS[name])).fit(POSITIVE, Y), POSITIVE)


def mixed(encoder, **options):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), pre.StandardScaler())
    parts = [("levels", encoder, ["grade", "town"]), ("numbers", numbers, ["debt", "income"])]
    return ColumnTransformer(parts, remainder="passthrough", **options)


@pytest.mark.parametrize(
    "encoder",
    [
        pre.OneHotEncoder(),
        pre.OneHotEncoder(drop="first"),
        pre.OneHotEncoder(drop="if_binary", max_categories=2),
        pre.OneHotEncoder(min_frequency=15, drop=["B", "서울"]),
        pre.OrdinalEncoder(),
        pre.TargetEncoder(),
    ],
    ids=repr,
)
def test_encoders(encoder):
    assert_exact("linear", make_pipeline(mixed(encoder), Ridge()).fit(FRAME, Y), FRAME[FRAME.columns[::-1]])


@pytest.mark.parametrize("name", FINALS)
@pytest.mark.parametrize("is_sparse", [False, True])
def test_mixed_tables(name, is_sparse):
    model = make_pipeline(mixed(pre.OneHotEncoder(), sparse_threshold=int(is_sparse)), clone(FINALS[name]))
    assert sparse.issparse(model.fit(FRAME, Y)[0].transform(FRAME)) == is_sparse
    assert_exact(name, model, FRAME)


def test_xgboost_takes_the_zeros_of_sparse_output_for_missing():
    model = make_pipeline(mixed(pre.OneHotEncoder(), sparse_threshold=1), XGBRegressor(n_estimators=8, n_jobs=1))
    assert_exact("trees", model.fit(FRAME, Y), FRAME, tolerance=1e-5)


@pytest.mark.parametrize(("container", "convert"), [("pandas", pd.DataFrame), ("polars", pl.from_pandas)])
def test_steps_that_pick_by_name_after_others(container, convert):
    first = mixed(pre.OneHotEncoder(sparse_output=False), verbose_feature_names_out=False)
    second = make_column_transformer((pre.SplineTransformer(), ["debt"]), remainder="passthrough")
    inner = Pipeline([("none", None), ("second", second), ("skip", "passthrough"), ("ridge", Ridge())])
    model = make_pipeline(first, inner).set_output(transform=container)
    assert_exact("linear", model.fit(convert(FRAME), Y), convert(FRAME))


@pytest.mark.parametrize(
    "final", [LGBMRegressor(n_estimators=8, verbose=-1, n_jobs=1), HistGradientBoostingRegressor(max_iter=8)], ids=repr
)
def test_categories_that_pass_through_reach_a_booster_as_categories(final):
    numbers = make_column_selector(dtype_include="number")
    step = make_column_transformer((pre.StandardScaler(), numbers), remainder="passthrough")
    frame = FRAME.astype({"town": "category"})
    assert_exact("trees", make_pipeline(step.set_output(transform="pandas"), final).fit(frame, Y), frame)


def test_a_target_encoder_has_a_column_for_each_class():
    classes = np.digitize(Y, np.quantile(Y, [0.3, 0.6]))
    model = make_pipeline(mixed(pre.TargetEncoder()), pre.StandardScaler(), LogisticRegression()).fit(FRAME, classes)
    assert_exact("linear", model, FRAME)


@pytest.mark.filterwarnings("ignore:Skipping features")
@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("strategy", ["median", "constant"])
def test_an_imputer_with_a_column_that_was_empty(keep, strategy):
    gappy = np.where(POSITIVE > [9, 9, 3.5], np.nan, POSITIVE)
    imputer = SimpleImputer(strategy=strategy, keep_empty_features=keep, add_indicator=True)
    steps = make_union(imputer, MissingIndicator())
    assert_exact("linear", make_pipeline(steps, Ridge()).fit(gappy * [np.nan, 1, 1], Y), gappy)


@pytest.mark.parametrize("name", FINALS)
def test_a_dropped_feature_is_exactly_flat(name):
    model = make_pipeline(VarianceThreshold(), clone(FINALS[name])).fit(POSITIVE * [1, 0, 1], Y)
    engine, _, table = chosen(model, POSITIVE, grid={1: np.arange(37)})
    assert np.ptp(engine.sums(table, None)[1]) == 0


def test_a_search_over_a_pipeline():
    search = GridSearchCV(make_pipeline(mixed(pre.OneHotEncoder()), SVR()), {"svr__C": [1, 5]}, cv=2)
    assert_exact("kernel", search.fit(FRAME, Y), FRAME)


class RowScaler(pre.StandardScaler):
    def transform(self, X):
        return X / X.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (KernelPCA(2, kernel="rbf"), "KernelPCA"),
        (pre.Normalizer(), "Normalizer"),
        (KNNImputer(), "KNNImputer"),
        (RowScaler(), "RowScaler"),
        (pre.PolynomialFeatures(), "multiplies different columns"),
        (pre.FunctionTransformer(np.fliplr), "may mix rows or columns"),
        (make_column_transformer((pre.Normalizer(), [0, 1]), remainder="passthrough"), "Normalizer"),
    ],
)
def test_steps_that_may_mix_columns_are_declined(step, reason):
    assert_declined(reason, make_pipeline(step, Ridge()).fit(POSITIVE, Y), POSITIVE)


@settings(max_examples=15)
@given(st.lists(st.lists(st.integers(0, 99), min_size=1, max_size=3), min_size=1, max_size=3), st.integers(0, 2))
def test_random_nests_of_column_transformers(layers, shift):
    kinds = [pre.StandardScaler(), pre.SplineTransformer(n_knots=2, degree=1), "passthrough"]
    steps, data = [], POSITIVE[:30]
    for picks in layers:
        parts = [(kinds[(pick + shift) % 3], [pick % data.shape[1]]) for pick in picks]
        steps.append(make_column_transformer(*parts, remainder="passthrough" if shift else "drop"))
        data = steps[-1].fit_transform(data)
    assert_exact("linear", make_pipeline(*steps, Ridge()).fit(POSITIVE[:30], Y[:30]), POSITIVE[:30], features=[shift])
