import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import CatBoostRegressor
from hypothesis import given
from hypothesis import strategies as st
from lightgbm import LGBMRegressor
from scipy import sparse
from sklearn import preprocessing as pre
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline, make_union
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

import paribus
from paribus._data.inputs import as_table
from paribus._data.tally import tally_of
from paribus._engines.number_line import NumberLine
from paribus._engines.steps import step_points
from paribus._models.model import Model
from paribus._models.predictor import Predictor
from paribus._models.structure import DeclinedError

RNG = np.random.default_rng(0)
X = np.column_stack([RNG.lognormal(size=60), RNG.normal(size=60)])
Y = np.log(X[:, 0]) + X[:, 1]
# One leaf for each row, each with another value: so there are as many steps as rows, in the same order.
LADDER = np.arange(60.0)[X[:, 0].argsort().argsort()]


def steps_of(model, data, name=0):
    table = as_table(data)
    return step_points(Predictor(model, table, "response", None), table, name, tally_of(table.column(name), None))


def along(model, row, points):
    return model.predict(np.column_stack([points, np.full(len(points), row[1])]).astype(points.dtype))


def runs(values):
    return values[np.append(True, np.diff(values) != 0)].tolist()


MONOTONE_STEPS = [
    *("passthrough", pre.StandardScaler(), pre.MinMaxScaler(clip=True), pre.QuantileTransformer(n_quantiles=30)),
    *(pre.PowerTransformer("box-cox"), pre.PowerTransformer(), pre.FunctionTransformer(np.negative)),
    *(pre.FunctionTransformer(np.log), make_pipeline(SimpleImputer(), pre.RobustScaler())),
    make_union(pre.StandardScaler(), pre.FunctionTransformer(np.sqrt)),
]


@pytest.mark.parametrize("step", MONOTONE_STEPS, ids=str)
@pytest.mark.parametrize("shown", [slice(None), slice(3)], ids=["all rows", "few rows"])
def test_every_step_is_found_once_through_monotone_preprocessing(step, shown):
    model = make_pipeline(step if step == "passthrough" else clone(step), DecisionTreeRegressor(random_state=0))
    points, is_proof = steps_of(model.fit(X[:, :1], LADDER), X[shown, :1])
    assert is_proof
    assert model.predict(points[:, None]).tolist() == list(range(60))
    assert set(X[shown, 0]) <= set(points)
    assert -1 < points[0] < points[-1] < 1.1 * X[:, 0].max()


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize(
    "model",
    [
        RandomForestRegressor(4, random_state=0),
        HistGradientBoostingRegressor(max_iter=9, min_samples_leaf=3),
        LGBMRegressor(n_estimators=9, min_child_samples=3, verbose=-1, n_jobs=1),
        LGBMRegressor(n_estimators=9, min_child_samples=3, verbose=-1, n_jobs=1, zero_as_missing=True),
        XGBRegressor(n_estimators=9, n_jobs=1),
        CatBoostRegressor(iterations=9, verbose=0, thread_count=1, allow_writing_files=False),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_fine_scan_finds_nothing_that_the_points_miss(model, dtype):
    data = (X - [1, 0]).astype(dtype)
    gappy = data.copy()
    gappy[:6, 0] = np.nan
    points, is_proof = steps_of(model.fit(gappy, Y), data[20:30])
    assert is_proof
    assert points.dtype == dtype
    assert np.abs(points).max() < 20
    scan = np.union1d(points, [*np.linspace(-2, 12, 3_000), 0, -1e30, 1e30]).astype(dtype)
    for row in data[:3]:
        assert runs(along(model, row, points)) == runs(along(model, row, scan))


@pytest.mark.parametrize("dtype", ["int64", "uint8", "Int16"])
@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_whole_numbers_skip_steps_that_hold_none(dtype, convert):
    fitted_on = pd.DataFrame({"n": [0, 1.2, 1.4, 1.6, 4, 20]})  # cuts at 0.6, 1.3, 1.5, 2.8 and 12
    model = make_pipeline(pre.StandardScaler(), DecisionTreeRegressor()).fit(fitted_on, np.arange(6))
    points, is_proof = steps_of(model, convert(pd.DataFrame({"n": [1, 5]}, dtype=dtype)), "n")
    assert is_proof
    assert points.dtype.kind in "iu"
    assert points.tolist()[:4] == [0, 1, 2, 5]
    assert model.predict(pd.DataFrame({"n": points})).tolist() == [0, 1, 3, 4, 5]


def test_booleans_and_a_feature_without_splits():
    frame = pd.DataFrame({"flag": [True, False, True], "idle": [7.0, 7.0, 7.0]})
    model = DecisionTreeRegressor().fit(frame, [1, 0, 1])
    assert steps_of(model, frame.head(1), "flag").points.tolist() == [False, True]
    points, is_proof = steps_of(model, frame.assign(idle=[1.0, 2.0, 9.0]), "idle")
    assert (points.tolist(), is_proof) == ([2.0], True)


def test_dates():
    frame = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", "2021-01-01", "2022-01-01", "2023-01-01"])})
    model = DecisionTreeRegressor().fit(frame, np.arange(4))
    points, is_proof = steps_of(model, frame.iloc[1:3], "day")
    assert is_proof
    assert model.predict(pd.DataFrame({"day": points})).tolist() == [0, 1, 2, 3]


def test_levels_are_a_proof_only_if_they_are_ordered_and_all_there():
    frame = pd.DataFrame({"grade": pd.Categorical(list("CAB") * 20, list("CBA"), ordered=True)})
    model = make_pipeline(pre.OrdinalEncoder(), DecisionTreeRegressor()).fit(frame, Y)
    unordered = frame.assign(grade=frame.grade.cat.as_unordered())
    found = [steps_of(model, data, "grade") for data in (frame, frame.head(2), unordered)]
    assert [("".join(points), is_proof) for points, is_proof in found] == [("CBA", True), ("CA", False), ("CBA", False)]


@pytest.mark.parametrize(
    "step",
    [
        pre.FunctionTransformer(np.sin),
        pre.SplineTransformer(),
        pre.OrdinalEncoder(),
        SimpleImputer(missing_values=X[0, 0]),
        make_pipeline(pre.FunctionTransformer(np.log), SimpleImputer()),
        make_union(pre.OneHotEncoder(sparse_output=False), pre.StandardScaler()),
    ],
    ids=str,
)
def test_other_preprocessing_gives_the_steps_among_the_data_and_no_proof(step):
    model = make_pipeline(step, DecisionTreeRegressor(max_depth=4, random_state=0)).fit(X[:, :1], LADDER)
    points, is_proof = steps_of(model, X[:, :1])
    assert not is_proof
    assert runs(model.predict(points[:, None])) == runs(model.predict(np.sort(X[:, :1], axis=0)))


def test_numbers_that_trees_take_for_levels_are_no_proof():
    codes = (np.arange(60.0) % 4)[:, None]
    model = HistGradientBoostingRegressor(max_iter=3, min_samples_leaf=3, categorical_features=[0])
    points, is_proof = steps_of(model.fit(codes, codes[:, 0] % 2), codes)
    assert (points.tolist(), is_proof) == ([0, 1, 2, 3], False)


AGES = np.arange(120.0) % 12


def assert_finds_the_fall(model, data, start, end):
    """`start` and `end` are rows that differ in the first feature alone, with a fall between them."""
    claim = paribus.check_monotone(model, data, {0: "increasing"}, method="exact")[0]
    before, after = model.predict(data)[[start, end]]
    assert before > after + 1
    assert claim.worst.change <= after - before + 1e-5
    return claim


@pytest.mark.parametrize(
    ("step", "zero_at"),
    [
        (None, 0),
        ("passthrough", 0),
        (pre.MinMaxScaler(), 0),
        (pre.FunctionTransformer(np.log1p), 0),
        (pre.KBinsDiscretizer(12, encode="ordinal", strategy="uniform"), 0),
        (pre.RobustScaler(), 5),
    ],
    ids=str,
)
def test_a_sparse_zero_is_a_step_of_its_own_to_xgboost(step, zero_at):
    ages = AGES[AGES < 11]
    data, model = np.column_stack([ages, np.arange(len(ages)) > 50]), XGBRegressor(n_estimators=30, n_jobs=1)
    model.set_params(monotone_constraints=(1, 0))  # which doesn't bind the missing branch
    if step is None:
        data = sparse.csr_matrix(data)
    else:
        model = make_pipeline(
            make_column_transformer((step, [0]), (pre.OneHotEncoder(), [1]), sparse_threshold=1), model
        )
    assert assert_finds_the_fall(model.fit(data, ages + 20 * (ages == zero_at)), data, zero_at, zero_at + 1).exhaustive


@pytest.mark.filterwarnings("ignore:invalid value", "ignore:divide by zero")
@pytest.mark.parametrize(("function", "least", "is_proof"), [(np.sqrt, -1, False), (np.log, 0, True)])
def test_data_at_the_edge_of_a_functions_domain_is_tried(function, least, is_proof):
    data = np.where(AGES == 0, least, AGES)[:, None]
    model = make_pipeline(pre.FunctionTransformer(function), HistGradientBoostingRegressor(min_samples_leaf=3))
    assert assert_finds_the_fall(model.fit(data, AGES + 20 * (AGES == 0)), data, 0, 1).exhaustive == is_proof


@pytest.mark.parametrize("far", [np.inf, -np.inf, 1e40])
def test_a_step_out_of_reach_is_no_proof(far):
    data = np.where(AGES == 0, far, AGES)[:, None]
    model = HistGradientBoostingRegressor(max_iter=3, min_samples_leaf=3).fit(data, AGES + 20 * (AGES == 0))
    points, is_proof = steps_of(model, data[1:12])
    assert model.predict([[far]]) not in model.predict(points[:, None])
    assert not is_proof


def test_a_feature_that_feeds_a_derived_column_or_is_the_offset_is_no_proof():
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1]})
    tree = DecisionTreeRegressor(max_depth=4, random_state=0).fit(frame.assign(root=np.sqrt(frame.a)), Y)
    model = Model(tree, derived={"root": lambda t: np.sqrt(t["a"])})
    points, is_proof = steps_of(model, frame, "a")
    direct = np.unique(tree.tree_.threshold[tree.tree_.feature == 0])
    assert not is_proof
    assert set(direct.searchsorted(points)) == set(range(len(direct) + 1))
    assert steps_of(model, frame, "b").is_proof
    assert not steps_of(Model(DecisionTreeRegressor().fit(frame, Y), offset="b"), frame, "b").is_proof


def test_a_model_that_strays_from_its_trees_is_no_proof(monkeypatch):
    model = DecisionTreeRegressor(max_depth=3).fit(X, Y)
    monkeypatch.setattr(DecisionTreeRegressor, "predict", lambda _, x: x[:, 0])
    assert not steps_of(model, X).is_proof


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (Ridge(), "not made of trees"),
        (make_pipeline(make_column_transformer((PCA(), [0, 1])), DecisionTreeRegressor()), "PCA"),
    ],
)
def test_other_models_are_declined(model, reason):
    with pytest.raises(DeclinedError, match=reason):
        steps_of(model.fit(X, Y), X)


@given(st.floats(allow_nan=False, min_value=-1e308, max_value=1e308))
def test_neighbouring_floats_have_neighbouring_ranks(value):
    line = NumberLine(np.dtype(float))
    ranks = line.ranks(np.array([value])) + np.array([-1, 0, 1])
    assert line.values(ranks).tolist() == [np.nextafter(value, -np.inf), value, np.nextafter(value, np.inf)]
