import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from definition import definition
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import paribus
from paribus import partial_dependence

DAYS = [datetime.date(2024, 1, day) for day in (1, 2, 4)]
MOMENTS = pd.to_datetime(["2024-03-01 10:00", "2024-04-01 11:00", "2024-05-01 12:00"])
COLUMNS = {
    "float32": pd.Series([0.1, 0.2, 0.4, None], dtype="float32"),
    "int8": pd.Series([1, 2, 4, 4], dtype="int8"),
    "huge": pd.Series([2**62 + 1, 2**62 + 2, 2**62 + 4, 2**62 + 4]),
    "Int64": pd.Series([1, 2, 4, None], dtype="Int64"),
    "Float64": pd.Series([1.5, 2, 4, None], dtype="Float64"),
    "bool": pd.Series([False, True, True, True]),
    "boolean": pd.Series([False, True, True, None], dtype="boolean"),
    "object bool": pd.Series([False, True, True, None], dtype=object),
    "object text": pd.Series(["a", "b", "한글", None], dtype=object),
    "string": pd.Series(["a", "b", "c", None], dtype="string"),
    "category": pd.Series(pd.Categorical(["z", "y", "x", None], ["z", "unused", "y", "x"])),
    "ordered": pd.Series(pd.Categorical(["low", "mid", "high", None], ["low", "mid", "high"], ordered=True)),
    "date": pd.Series([*DAYS, None], dtype=object),
    "datetime": pd.Series([*MOMENTS, None]),
    "zoned": pd.Series([*MOMENTS.tz_localize("Europe/Berlin"), None]),
    "arrow int": pd.Series([1, 2, 4, None], dtype="int32[pyarrow]"),
    "arrow text": pd.Series(["a", "b", "c", None], dtype=pd.ArrowDtype(pa.string())),
}
CONTAINERS = {"pandas": lambda frame: frame, "polars": pl.from_pandas, "pyarrow": pa.Table.from_pandas}


def cells(table, name):
    column = table[name]
    values = column.to_pylist() if isinstance(table, pa.Table) else column.to_list()
    return [None if pd.isna(value) else value for value in values]


def types(table):
    return (type(table), table.dtypes.tolist() if isinstance(table, pd.DataFrame) else table.schema)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("kind", COLUMNS)
def test_the_model_sees_the_callers_own_table_dtypes_and_values(kind, container, tmp_path):
    table = CONTAINERS[container](pd.DataFrame({"v": COLUMNS[kind], "other": [1.0, 2.0, 3.0, 6.0]}))
    distinct = list(dict.fromkeys(cells(table, "v")))

    def model(t):
        assert types(t) == types(table)
        return np.array([distinct.index(value) for value in cells(t, "v")]) * np.asarray(t["other"])

    effects = partial_dependence(model, table, ["v", ("other", "v")])
    curve = effects["v"]
    if container == "polars" and kind in ("category", "ordered") and not isinstance(table["v"].dtype, pl.Enum):
        order = [distinct.index(level) for level in curve.grid]  # a polars Categorical has no order
    else:
        order = range(len(curve.grid))
    assert_allclose(curve.values, 3 * np.array(order))
    assert curve.missing == (3 * distinct.index(None) if None in distinct else None)
    assert len(curve.grid) == len(set(distinct) - {None})
    effects.save(tmp_path / "saved.json")
    assert paribus.load(tmp_path / "saved.json").to_frame().equals(effects.to_frame())


@pytest.mark.parametrize("container", CONTAINERS)
def test_moments_keep_their_zone_when_pyarrow_is_told_to_ignore_zones(container, monkeypatch):
    table = CONTAINERS[container](pd.DataFrame({"v": MOMENTS.tz_localize("Asia/Seoul")}))
    monkeypatch.setenv("PYARROW_IGNORE_TIMEZONE", "1")
    curve = partial_dependence(lambda t: [one.hour for one in cells(t, "v")], table)["v"]
    assert_allclose(curve.values, [10, 11, 12])


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("kind", ["int8", "Int64", "arrow int"])
@pytest.mark.parametrize("points", [[1.5, 2], [300, -1]])
def test_a_value_that_an_integer_column_cannot_hold_is_not_truncated(container, kind, points):
    table = CONTAINERS[container](pd.DataFrame({"v": COLUMNS[kind]}))
    curve = partial_dependence(lambda t: [v or 0 for v in cells(t, "v")], table, "v", grid={"v": points})["v"]
    assert_array_equal(curve.values, points)


@pytest.mark.parametrize("container", CONTAINERS)
def test_weights_groups_and_derived_columns_in_any_container(container):
    table = CONTAINERS[container](pd.DataFrame({"a": [1.0, 2, 3], "b": [1.0, 2, 4], "g": list("ppq"), "w": [1, 3, 1]}))
    model = paribus.Model(lambda t: np.asarray(t["ab"]), derived={"ab": lambda t: np.multiply(t["a"], t["b"])})
    curve = partial_dependence(model, table, "a", weights=table["w"], by="g")["a"]
    assert_allclose(curve.values, np.outer([1, 2, 3], [1.75, 4]))


def test_arrays_go_by_position():
    rows = np.arange(12).reshape(4, 3)
    curve = partial_dependence(lambda a: a[:, 0] * a[:, 2], rows, np.int64(2), grid={2: [0.5]})[2]
    assert curve.values.tolist() == [2.25]
    mixed = np.array([[1.0, "a"], [3.0, "b"]], dtype=object)
    assert partial_dependence(lambda a: a[:, 0] * (a[:, 1] == "b"), mixed)[1].values.tolist() == [0, 2]


@pytest.mark.parametrize("method", ["predict", "auto"])
@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_a_sparse_matrix_gives_what_the_dense_one_gives(form, method):
    dense = sparse.random(200, 5, 0.3, random_state=0).toarray()
    model = DecisionTreeRegressor(max_depth=5, random_state=0).fit(dense, dense[:, 0] + dense[:, 4] * dense[:, 1])
    for name, curve in partial_dependence(model, form(dense), [0, 4], method=method).items():
        assert_allclose(curve.values, definition(model.predict, dense, name, curve.grid))


def test_a_sparse_matrix_too_large_to_densify():
    rows = sparse.eye(20_000, 1_000_000, format="csr")
    curve = partial_dependence(lambda m: m @ np.ones(m.shape[1]), rows, 5)[5]
    assert_allclose(curve.values, np.array([0, 1]) + 19_999 / 20_000)


@pytest.mark.parametrize("method", ["predict", "auto"])
@pytest.mark.parametrize("blank", [None, np.nan])
def test_text_with_gaps_through_a_one_hot_encoder(blank, method):
    rows = pd.DataFrame({"s": pd.Series(["a", "b", blank] * 3, dtype=object)})
    model = make_pipeline(OneHotEncoder(), LinearRegression()).fit(rows, [1, 2, 9] * 3)
    curve = partial_dependence(model, rows, method=method)["s"]
    assert_allclose([*curve.values, curve.missing], [1, 2, 9], rtol=1e-5)


def test_a_date_column_used_by_a_pipeline():
    rows = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=300)})
    day_number = FunctionTransformer(lambda t: t["day"].dt.day_of_year.to_frame())
    model = make_pipeline(make_column_transformer((day_number, ["day"])), LinearRegression()).fit(rows, range(300))
    curve = partial_dependence(model, rows)["day"]
    assert_allclose(curve.values, (curve.grid - np.datetime64("2024-01-01")) / np.timedelta64(1, "D"))
    assert curve.verdict.slope == pytest.approx(1)
    assert_allclose(partial_dependence(model, rows, grid={"day": ["2024-01-11"]})["day"].values, [10])
    assert curve.center({"day": "2024-02-01"}).values[0] == pytest.approx(curve.values[0] - 31)


def test_an_odd_index_and_numbered_columns():
    rows = pd.DataFrame([[1.0, 2.0], [3.0, 4.0]], index=["same", "same"], columns=[7, 0])
    curve = partial_dependence(lambda t: t[7] * t[0], rows, 0, weights=pd.Series([1, 3], index=[5, 2]))[0]
    assert_allclose(curve.values, [5, 10])
