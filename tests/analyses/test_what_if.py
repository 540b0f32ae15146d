import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import paribus
from paribus._analyses import what_if
from paribus._data import source

random, N = np.random.default_rng(0), 600
X = pd.DataFrame(
    {
        "income": random.uniform(10, 90, N),
        "kids": random.integers(0, 4, N),
        "job": random.choice(["fixed", "none"], N),
        "w": random.integers(0, 3, N).astype(float),
    },
    index=random.permutation(N),
)


def model(t):
    income, kids, job = (np.asarray(t[name]) for name in ("income", "kids", "job"))
    return np.log(income) * (1 + kids) - 2 * (job == "none")


@pytest.fixture(params=["pandas", "polars", "pyarrow", "parquet", "lazy", "dask"])
def table(request, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_MOST_PART_ROWS", 250)
    plain = X.reset_index(drop=True)
    plain.to_parquet(path := tmp_path / "rows.parquet", row_group_size=250)
    makers = {
        "pandas": lambda: X,
        "polars": lambda: pl.from_pandas(plain),
        "pyarrow": lambda: pa.Table.from_pandas(plain),
        "parquet": lambda: path,
        "lazy": lambda: pl.scan_parquet(path),
        "dask": lambda: dd.from_pandas(plain, npartitions=3),
    }
    return makers[request.param]()


def test_every_kind_of_table_gives_the_definition(table):
    changes = {"income": lambda v: v * 1.1 + v.mean(), "kids": lambda v: v + 0.5, "job": "none"}
    changed = X.assign(income=X["income"] * 1.1 + X["income"].mean(), kids=X["kids"] + 0.5, job="none")
    found = paribus.what_if(model, table, changes, weights="w")
    assert_allclose(found.individual, model(changed) - model(X))
    assert float(found) == pytest.approx(np.average(model(changed) - model(X), weights=X["w"]))
    assert isinstance(found, paribus.Estimate)
    assert (found.lower, found.upper) == (None, None)
    slope = paribus.slopes(model, table, weights="w")["income"]
    assert slope.value == pytest.approx(np.average((1 + X["kids"]) / X["income"], weights=X["w"]))


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_matrix])
def test_arrays_of_whole_numbers(kind):
    rows = random.integers(0, 3, (50, 2))
    found = paribus.what_if(lambda t: t @ [1, 10], kind(rows), {1: lambda v: v * 1.25, 0: 0})
    assert_allclose(found.individual, 2.5 * rows[:, 1] - rows[:, 0])


def test_a_function_may_write_to_its_column_or_reorder_it():
    def doubled(column):
        column *= 2
        return column.sort_values()

    before = X.copy()
    assert_allclose(paribus.what_if(lambda t: t["income"], X, {"income": doubled}).individual, before["income"])
    pd.testing.assert_frame_equal(X, before)


def test_missing_values_dates_and_levels_of_the_dtype():
    table = X.assign(job=pd.Categorical(X["job"], ["fixed", "none", "own"]), day=pd.Timestamp("2024-01-01"))

    def read(t):
        return t["job"].cat.codes + 10 * t["income"].isna() + 100 * t["day"].dt.day

    def change(**changes):
        return paribus.what_if(read, table, changes).individual

    codes = table["job"].cat.codes
    assert_array_equal(change(job="own"), 2 - codes)
    assert_array_equal(change(job=None, income=None), 9 - codes)
    assert_array_equal(change(income=lambda v: v.mask(v > 50)), 10 * (X["income"] > 50))
    assert set(change(day="2024-01-03")) == set(change(day=lambda v: v + pd.Timedelta(days=2))) == {200}


def test_samples_are_stated(monkeypatch, tmp_path):
    own = model(X.assign(kids=0)) - model(X)
    found = paribus.what_if(model, X, {"kids": 0}, max_rows=100)
    assert_allclose(found.individual, own[found.rows])
    assert "a sample of 100 of 600 rows" in repr(found)
    assert found.summary()["stderr"][0] == pytest.approx(found.individual.std(ddof=1) / 10 * (5 / 6) ** 0.5)
    monkeypatch.setattr(what_if, "MOST_KEPT", 50)
    X.to_parquet(tmp_path / "rows.parquet", index=False)
    found = paribus.what_if(model, tmp_path / "rows.parquet", {"kids": 0})
    assert_allclose(found.individual, own[found.rows])
    assert found.value == pytest.approx(own.mean())
    assert "sample of 50 rows" in repr(found)


def test_it_says_when_rows_go_where_the_data_has_none():
    table = X.assign(tax=X["income"] / 4 + random.normal(0, 0.5, N))

    def notes(**changes):
        return " ".join(paribus.what_if(model, table, changes).notes)

    assert notes(income=lambda v: v * 1.02) == notes(kids=0, job="none") == ""
    assert notes(income=lambda v: 100 - v, tax=lambda v: 25 - v) == ""
    assert "don't go with tax" in notes(income=lambda v: 100 - v)
    assert "moves 100% of the rows to where the data has nothing alike" in notes(kids=12)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"incom": 1}, "'incom' in `changes`.*Did you mean 'income'"),
        ({"job": "fixd"}, "no level 'fixd'. Did you mean 'fixed'"),
        ({"job": lambda v: v.str.upper()}, "no level 'FIXED'"),
        ({"income": "high"}, "must give finite numbers"),
        ({"income": lambda v: v[:5]}, "one value for each of the 600 rows"),
        ({"income": lambda v: None}, "returned None"),
        ({"income": lambda v: v.nothing}, "failed with AttributeError"),
        ({"income": [1, 2]}, "one value, or a function"),
        ({}, "at least one column"),
        (["income"], "must map columns"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(paribus.ParibusError, match=message):
        paribus.what_if(model, X, changes)


def test_a_function_that_drops_values_gets_a_note():
    rows = pd.DataFrame({"kids": [0, 1, 1, np.nan] * 10})
    change = paribus.what_if(lambda t: t["kids"].fillna(0.5), rows, {"kids": lambda v: v.map({0: 1})})
    assert "leaves 50% of the rows without the value" in change.notes[0]


SMALL_TABLES = {
    "pandas": lambda values: pd.DataFrame({"v": values}),
    "nullable": lambda values: pd.DataFrame({"v": pd.array(values)}),
    "arrow-backed": lambda values: pa.table({"v": values}).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda values: pl.DataFrame({"v": values}),
    "pyarrow": lambda values: pa.table({"v": values}),
    "array": lambda values: values[:, None],
    "sparse": lambda values: sparse.csr_array(values[:, None]),
}


def first_column(table):
    if sparse.issparse(table):
        return table.toarray()[:, 0].astype(float)
    return np.asarray(table[:, 0] if isinstance(table, np.ndarray) else table["v"], float)


@pytest.mark.parametrize("kind", SMALL_TABLES)
@pytest.mark.parametrize(
    ("dtype", "change"),
    [
        ("uint8", lambda v: v - 1),
        ("uint64", lambda v: v - 1),
        ("int8", lambda v: v + 20),
        ("int16", lambda v: v * 1000),
        ("int32", lambda v: v**5),
        ("uint8", lambda v: v // 2),
    ],
)
def test_whole_numbers_never_wrap_around(kind, dtype, change):
    values = np.array([0, 1, 7, 120], dtype)
    found = paribus.what_if(
        first_column, SMALL_TABLES[kind](values), {0 if kind in ("array", "sparse") else "v": change}
    )
    assert_allclose(found.individual, [float(change(v) - v) for v in values.tolist()])


@pytest.mark.parametrize("kind", ["pandas", "nullable", "polars"])
def test_a_result_past_64_bits_is_computed_in_floats(kind):
    found = paribus.what_if(first_column, SMALL_TABLES[kind](np.array([1, 120])), {"v": lambda v: v**10})
    assert_allclose(found.individual, [0, 120.0**10 - 120])


@pytest.mark.parametrize(
    ("make", "gap"),
    [
        (pd.DataFrame, lambda t: t["a"] - t["b"]),
        (pl.DataFrame, lambda t: t["a"] - t["b"]),
        (pl.DataFrame, lambda _: pl.col("a") - pl.col("b")),
    ],
)
def test_derived_columns_never_wrap_around(make, gap):
    rows = make({"a": np.array([5, 9], "uint8"), "b": np.array([1, 3], "uint8")})
    model = paribus.Model(lambda t: np.asarray(t["gap"], float), derived={"gap": gap})
    assert_allclose(paribus.partial_dependence(model, rows, "a", grid={"a": [0, 4]})["a"].values, [-2, 2])


@pytest.mark.parametrize("make", [lambda t: t, lambda t: dd.from_pandas(t.reset_index(drop=True), npartitions=3)])
def test_each_group_has_its_own_average_change(make, tmp_path):
    models = {"one": lambda t: t["income"] * t["kids"], "two": lambda t: np.c_[t["income"], t["income"] ** 2]}
    found = paribus.what_if(models, make(X), {"income": lambda v: v + 1}, by="job", weights="w")
    own = {("one", None): X["kids"], ("two", 0): X["kids"] * 0 + 1, ("two", 1): 2 * X["income"] + 1}
    assert len(found.series) == 6
    for i, series in enumerate(found.series):
        members, changes = X["job"] == series.group, own[series.model, series.output]
        assert found.value[i] == pytest.approx(np.average(changes[members], weights=X["w"][members]))
        assert_allclose(found.individual[:, i], changes.where(members))
    table = found.to_frame()
    assert (len(table), found.n_rows) == (3 * N, N)
    assert_array_equal(table["group"], X["job"].iloc[table["row"]])
    found.save(tmp_path / "change.json")
    loaded = paribus.load(tmp_path / "change.json")
    assert repr(loaded) == repr(found)
    assert len(loaded.plot().axes) == 6


def test_a_change_is_judged_within_each_group():
    rows = pd.DataFrame({"x": np.r_[np.linspace(0, 5, 300), np.linspace(0, 40, 300)], "g": np.repeat(["a", "b"], 300)})
    found = paribus.what_if(lambda t: t["x"], rows, {"x": 20}, by="g")
    assert_allclose(found.unsupported, [1, 0])
    assert "100% of the group 'a'" in found.notes[0]
    to_b = paribus.what_if(lambda t: t["x"] * (t["g"] == "b"), rows.assign(x=np.arange(600) % 5), {"g": "b"}, by="g")
    assert_allclose([to_b.value, to_b.unsupported], [[2, 0], [0, 0]])


def test_a_group_without_weight_has_no_average():
    found = paribus.what_if(lambda t: t["kids"], X, {"kids": lambda v: v + 2}, by=X["w"] > 0, weights="w")
    assert_allclose(found.value[[one.group for one in found.series].index(True)], 2)
    assert np.isnan(found.value).sum() == len(found.series) - 1
