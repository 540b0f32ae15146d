"""Tables beyond memory give what the same rows give in memory."""

import itertools
import os
from pathlib import Path

import dask.dataframe as dd
import distributed
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from definition import mixed_model, mixed_table
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_info

import paribus
from paribus import _threads
from paribus._data import source

X, y = mixed_table(900)
X = X.assign(w=np.arange(900) % 4, y=y).sort_values(["colour", "x"], ignore_index=True)
INPUTS = ["x", "count", "colour", "flag", "gappy"]
BOOSTER = lightgbm.LGBMRegressor(n_estimators=15, verbose=-1, n_jobs=1, min_data_per_group=5).fit(X[INPUTS], X["y"])
FEATURES = [*INPUTS, ("gappy", "colour")]
CUTS = [0, 0, 7, 400, 400, 900]


def parts():
    """Empty and uneven, sorted, and each with its own list of categories."""
    pieces = [X[start:stop] for start, stop in itertools.pairwise(CUTS)]
    return [piece.assign(colour=piece["colour"].cat.remove_unused_categories()) for piece in pieces]


@pytest.fixture
def folder(tmp_path):
    for number, piece in enumerate(parts()):
        piece.to_parquet(tmp_path / f"part-{number}.parquet")
    (tmp_path / "_SUCCESS").touch()
    return tmp_path


@pytest.fixture(scope="module")
def cluster():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(processes=True, **settings) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        yield client


def dask_frame(pieces=None):
    return dd.from_map(lambda piece: piece, pieces or parts(), meta=X[:0], enforce_metadata=False)


@pytest.fixture(params=["file", "folder", "dask", "cluster"])
def streamed(request, folder, monkeypatch):
    if request.param == "file":
        monkeypatch.setattr(source, "_MOST_PART_ROWS", 250)
        X.to_parquet(folder / "_whole.parquet", row_group_size=111)
        return str(folder / "_whole.parquet")
    if request.param == "cluster":
        request.getfixturevalue("client")
    return folder if request.param == "folder" else dask_frame()


def assert_same(found, expected):
    found, expected = found.to_frame(), expected.to_frame()
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(("model", "method"), [(BOOSTER, "exact"), (mixed_model, "predict")], ids=["trees", "predict"])
def test_the_same_answer_as_in_memory(streamed, model, method):
    options = {"weights": "w", "by": "flag", "grid": 7, "method": method, "individual": 6}
    found, expected = (paribus.partial_dependence(model, rows, FEATURES, **options) for rows in (streamed, X))
    assert_same(found, expected)
    assert_allclose(found["x"].individual, expected["x"].individual, atol=1e-12)
    assert_allclose(found["gappy"].importance, expected["gappy"].importance)
    assert_allclose(found["x"].unsupported, expected["x"].unsupported)


def test_monotonicity_names_rows_of_the_whole_table(streamed):
    found, expected = (paribus.check_monotone(BOOSTER, rows, {"x": "increasing"}, 0.1)["x"] for rows in (streamed, X))
    assert_array_equal(found.violating_rows, expected.violating_rows)
    assert (found.worst, found.exhaustive) == (expected.worst, True)
    assert 0 < len(found.violating_rows) < len(X)


def test_statistics_on_a_sample_draw_it_from_the_whole_table(streamed):
    for statistic in (paribus.partial_dependence, paribus.interactions, paribus.ale):
        assert_same(*(statistic(mixed_model, rows, ["x", "gappy"], max_rows=40) for rows in (streamed, X)))
    assert_same(*(paribus.observed(mixed_model, rows, "y", "colour") for rows in (streamed, X)))


def test_refits_from_a_file(tmp_path):
    X[["x", "y"]].to_parquet(tmp_path / "rows.parquet")
    assert_same(*(paribus.refit_bands(LinearRegression(), rows, "y", refits=3) for rows in (tmp_path, X[["x", "y"]])))


def test_a_lazy_frame_is_streamed_as_polars_tables(monkeypatch):
    def model(t):
        return t.select(pl.col("x") * pl.col("gappy").fill_null(2) + (pl.col("colour") == "red")).to_numpy()

    whole = pl.from_pandas(X).filter(pl.col("count") > 9)
    expected = paribus.partial_dependence(model, whole, FEATURES, weights="w", by="colour", grid=5)
    monkeypatch.setattr(source, "_MOST_PART_ROWS", 250)
    lazy = pl.from_pandas(X).lazy().filter(pl.col("count") > 9)
    assert_same(paribus.partial_dependence(model, lazy, FEATURES, weights="w", by="colour", grid=5), expected)


@pytest.mark.parametrize("keys", [["colour"], ["flag", "w"]])
def test_a_partitioned_folder_gets_its_key_columns_back(keys, tmp_path):
    X.to_parquet(tmp_path, partition_cols=keys)
    found, expected = (paribus.partial_dependence(BOOSTER, rows, weights="w", grid=5) for rows in (tmp_path, X))
    for name, curve in expected.items():
        assert dict(zip(found[name].grid, found[name].values, strict=True)) == pytest.approx(
            dict(zip(curve.grid, curve.values, strict=True))
        )


def test_whole_numbers_with_gaps_in_one_part_only(tmp_path):
    for name, values in {"a": [1, 2], "b": [None, None], "c": [3, None]}.items():
        pq.write_table(pa.table({"n": values, "v": [1.0, 3.0]}), tmp_path / f"{name}.parquet")
    curve = paribus.partial_dependence(lambda t: t["n"].fillna(9) * t["v"], tmp_path)["n"]
    assert (curve.values.tolist(), curve.missing) == ([2, 4, 6], 18)


def test_only_the_needed_columns_are_read_and_only_twice(folder, monkeypatch):
    reads, original = [], pq.ParquetFile.iter_batches
    monkeypatch.setattr(pq.ParquetFile, "iter_batches", lambda *a, **k: reads.append(k["columns"]) or original(*a, **k))
    paribus.partial_dependence(BOOSTER, folder, "x", individual=5)
    assert reads == [INPUTS] * 3 * 2


class TestFaults:
    def test_a_truncated_file(self, folder):
        path = folder / "part-2.parquet"
        path.write_bytes(path.read_bytes()[:-40])
        with pytest.raises(paribus.ParibusError, match=r"part-2\.parquet"):
            paribus.partial_dependence(BOOSTER, folder)
        with pytest.raises(paribus.ParibusError, match="LazyFrame"):
            paribus.partial_dependence(mixed_model, pl.scan_parquet(path))

    @pytest.mark.parametrize("spoil", [lambda t: t.drop(columns="x"), lambda t: t.astype({"count": str})])
    def test_a_part_with_another_schema(self, folder, spoil):
        pieces = parts()
        pieces[1] = spoil(pieces[1])
        pieces[1].to_parquet(folder / "part-1.parquet")
        for rows, name in ((folder, r"part-1\.parquet"), (dask_frame(pieces), "partition 1")):
            with pytest.raises(paribus.ParibusError, match=name):
                paribus.partial_dependence(BOOSTER, rows)

    def test_a_model_that_fails_on_one_part(self, folder, client):
        def fussy(t):
            return t["x"] + 1 / (not (t["colour"] == "blue").any())

        for rows, name in ((folder, r"part-4\.parquet"), (dask_frame(), "partition 4")):
            with pytest.raises(paribus.ParibusError, match=f"{name}.*ZeroDivisionError"):
                paribus.partial_dependence(fussy, rows, "x")

    def test_rows_that_change_between_the_passes(self):
        weights = iter([1, 2])
        rows = dd.from_map(lambda _: X.assign(w=next(weights)), [0], meta=X[:0])
        with pytest.raises(paribus.ParibusError, match="changed between"):
            paribus.partial_dependence(mixed_model, rows, "x", weights="w")

    def test_weights_must_be_a_column(self, folder):
        with pytest.raises(paribus.ParibusError, match="must name a column"):
            paribus.partial_dependence(BOOSTER, folder, weights=X["w"])


def test_workers_have_the_callers_scikit_learn_settings(request):
    import sklearn

    def model(t):
        return t["x"] * (sklearn.get_config()["transform_output"] == "pandas")

    for _ in ("threads", "processes"):
        with sklearn.config_context(transform_output="pandas"):
            curve = paribus.partial_dependence(model, dd.from_pandas(X, npartitions=3), "x", grid=3)["x"]
        assert_allclose(curve.values, curve.grid)
        request.getfixturevalue("client")


@pytest.mark.parametrize("booster", ["gbtree", "gblinear"])
def test_threads_share_a_booster_and_leave_it_alone(booster, monkeypatch):
    import dask
    import xgboost

    rows = X[["x", "count"]]
    model = xgboost.XGBRegressor(n_estimators=5, booster=booster, n_jobs=2).fit(rows, X["y"])
    expected = [model.predict(rows.assign(x=x)).mean() for x in (0, 1)]
    monkeypatch.setattr(xgboost.Booster, "set_param", lambda self, *_: pytest.fail("the booster was changed"))
    with dask.config.set(num_workers=8):
        found = paribus.partial_dependence(model, dd.from_pandas(rows, 16), "x", grid={"x": [0, 1]}, method="predict")
    assert_allclose(found["x"].values, expected, rtol=1e-5)


class TestCluster:
    def test_the_model_reaches_each_worker_once_and_uses_one_thread(self, client, tmp_path):
        home = os.getpid()

        class Traveller:
            def __reduce__(self):
                return arrive, ()

            def __call__(self, t):
                if os.getpid() != home:
                    assert {_threads.threads(), *(pool["num_threads"] for pool in threadpool_info())} == {1}
                return t["x"]

        def arrive():
            with (tmp_path / str(os.getpid())).open("a") as log:
                log.write("x")
            return Traveller()

        paribus.partial_dependence(Traveller(), dd.from_pandas(X, npartitions=12), "x")
        assert {path.read_text() for path in tmp_path.iterdir()} == {"x"}
        assert str(home) not in os.listdir(tmp_path)

    def test_a_worker_that_dies_changes_nothing(self, client, tmp_path):
        home, marker = os.getpid(), tmp_path / "died"

        def mortal(t):
            if os.getpid() != home and (t["colour"] == "blue").any() and not marker.exists():
                Path(marker).touch()
                os._exit(1)
            return mixed_model(t)

        found = paribus.partial_dependence(mortal, dd.from_pandas(X, npartitions=6), "x", weights="w")
        assert marker.exists()
        assert_same(found, paribus.partial_dependence(mixed_model, X, "x", weights="w"))


@pytest.mark.parametrize(
    "key",
    [
        pd.Series(["01", "02", "a/b c"]),
        pd.Series(["01", "02", "10"]),
        pd.Series([True, False, None], dtype="boolean"),
        pd.Series([1, 2, None], dtype="Int64"),
        pd.Series([0.5, 1.0, 2.0]),
    ],
)
@pytest.mark.parametrize("writer", ["pandas", "polars"])
def test_folder_names_keep_their_values(key, writer, tmp_path):
    rows = pd.DataFrame({"key": key, "v": [1.0, 2.0, 4.0]})
    if writer == "pandas":
        rows.to_parquet(tmp_path, partition_cols=["key"])
    else:
        pl.from_pandas(rows).write_parquet(tmp_path, partition_by="key")
    found, expected = (paribus.partial_dependence(lambda t: t["key"].isna() * t["v"], x) for x in (tmp_path, rows))
    assert (found["key"].grid.tolist(), found["key"].missing) == (
        expected["key"].grid.tolist(),
        expected["key"].missing,
    )
    assert_allclose(found["v"].values, expected["v"].values)


def test_an_order_that_folder_names_lose_is_announced(tmp_path):
    X.assign(colour=X["colour"].cat.as_ordered()).to_parquet(tmp_path, partition_cols=["colour"])
    with pytest.warns(paribus.ParibusWarning, match="order of the levels of 'colour'"):
        paribus.partial_dependence(mixed_model, tmp_path, "x", grid=2)
