"""A folder gives the numbers that `pd.read_parquet` of it gives, in the library and on the command line."""

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from command_line import by_definition
from command_line import paribus as command
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import paribus
from paribus._cli.commands import streaming
from paribus._data import source
from paribus._data.parquet_source import ParquetSource

random = np.random.default_rng(0)
ROWS = pd.DataFrame({"month": np.repeat([1, 2, 10], 40), "x": random.uniform(0, 1, 120)})
ROWS["y"] = ROWS["x"] * ROWS["month"]
MODELS = {
    "lightgbm": lambda: lightgbm.LGBMRegressor(n_estimators=5, min_child_samples=5, n_jobs=1, verbose=-1),
    "xgboost": lambda: xgboost.XGBRegressor(n_estimators=5, n_jobs=1, enable_categorical=True),
    "histogram": lambda: HistGradientBoostingRegressor(max_iter=5),
    "encoder": lambda: make_pipeline(
        make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["month"]), remainder="passthrough"),
        LinearRegression(),
    ),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_MOST_PART_ROWS", 25)
    for month, rows in ROWS.groupby("month"):
        (place := tmp_path / "rows" / f"month={month:02}").mkdir(parents=True)
        rows.drop(columns="month").to_parquet(place / "part.parquet", index=False)
    return tmp_path / "rows"


def assert_everywhere(model, folder, rows, monkeypatch, keeps_labels=True):
    curve = paribus.partial_dependence(model, folder, "x", method="predict")["x"]
    expected = by_definition(model.predict, rows[["x", "month"]], "x", curve.grid)
    assert_allclose(curve.values, expected, rtol=1e-6)
    joblib.dump(model, folder.parent / "model.joblib")
    for most in (10**6, 0):
        monkeypatch.setattr(streaming, "STREAMED_ABOVE", most)
        outcome = command("curves", folder, "--model", folder.parent / "model.joblib", "--features", "x")
        if not most and not keeps_labels:
            assert (outcome.status, "doesn't record the levels of 'month'" in outcome.err) == (2, True)
            continue
        found = outcome.table
        assert_allclose(found["effect"], by_definition(model.predict, rows[["x", "month"]], "x", found["value"]), 1e-5)


@pytest.mark.parametrize("fitted_on", ["the folder", "the rows before saving"])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_gets_the_keys_that_it_was_fitted_on(name, fitted_on, folder, monkeypatch):
    rows = pd.read_parquet(folder) if fitted_on == "the folder" else ROWS
    keeps_labels = not (xgboost.__version__.startswith("3.0") and (name, fitted_on) == ("xgboost", "the folder"))
    assert_everywhere(MODELS[name]().fit(rows[["x", "month"]], rows["y"]), folder, rows, monkeypatch, keeps_labels)


def test_a_linked_partition_counts(folder, monkeypatch):
    (folder / "month=10").rename(folder.parent / "archive")
    (folder / "month=10").symlink_to(folder.parent / "archive")
    assert_everywhere(LinearRegression().fit(ROWS[["x", "month"]], ROWS["y"]), folder, ROWS, monkeypatch)


@pytest.mark.parametrize("month", ["01", "10"])
def test_a_part_that_lacks_a_column_is_one_error(folder, month):
    ROWS[["y"]].to_parquet(folder / f"month={month}" / "part.parquet")
    with pytest.raises(paribus.ParibusError, match=f"month={month}.*lacks the column 'x'") as caught:
        paribus.partial_dependence(lambda t: t["x"], folder)
    assert command("curves", folder, "--target", "y").error == f"{caught.value}\n"


@pytest.mark.parametrize("index", [None, pd.RangeIndex(5, 245, 2), pd.Index([f"r{n}" for n in range(120)], name="id")])
@pytest.mark.parametrize("layout", ["file", "parts", "partitions"])
def test_the_parts_are_the_table_of_pandas(index, layout, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_MOST_PART_ROWS", 25)
    rows, path = ROWS if index is None else ROWS.set_axis(index), tmp_path / "rows"
    if layout == "parts":
        path.mkdir()
        rows[:70].to_parquet(path / "a.parquet")
        rows[70:].astype({"month": "int16"}).to_parquet(path / "b.parquet")
    else:
        rows.to_parquet(path, partition_cols=["month"] if layout == "partitions" else None)
    found, expected = ParquetSource(path), pd.read_parquet(path)
    pd.testing.assert_frame_equal(pd.concat(found.map(lambda part: part.table.native, found.names)), expected)
    pd.testing.assert_frame_equal(found.whole(), expected)


@pytest.mark.parametrize("name", ["histogram", "encoder"])
def test_a_key_of_numbers_is_a_number_if_the_model_takes_it_so(name, tmp_path):
    ROWS.to_parquet(folder := tmp_path / "rows", partition_cols=["month"])
    model = MODELS[name]().fit(ROWS[["month", "x"]], ROWS["y"])
    for rows in (folder, pd.read_parquet(folder)):
        curve = paribus.partial_dependence(model, rows, "month")["month"]
        assert curve.grid.tolist() == [1, 2, 10]
        assert_allclose(curve.values, by_definition(model.predict, ROWS[["month", "x"]], "month", [1, 2, 10]))
    line = LinearRegression().fit(ROWS[["month", "x"]], 3 * ROWS["month"])
    assert paribus.check_monotone(line, folder, {"month": "increasing"}).holds
    assert paribus.slopes(line, folder, "month")["month"].value == pytest.approx(3)
    joblib.dump(line, tmp_path / "line.joblib")
    assert command("check", folder, "--model", tmp_path / "line.joblib", "--increasing", "month").status == 0


@pytest.mark.filterwarnings("ignore:Folder names keep no types")
@pytest.mark.parametrize("fitted_on", ["the folder", "the rows before saving"])
@pytest.mark.parametrize(
    "key", [ROWS["month"] / 4, ROWS["month"] > 1, ROWS["month"].map("{:02}".format)], ids=list("fbs")
)
def test_an_encoder_gets_the_levels_that_it_knows(key, fitted_on, tmp_path):
    ROWS.assign(month=key).to_parquet(tmp_path, partition_cols=["month"])
    rows = pd.read_parquet(tmp_path) if fitted_on == "the folder" else ROWS.assign(month=key)
    model = MODELS["encoder"]().fit(rows[["x", "month"]], rows["y"])
    found, expected = (paribus.partial_dependence(model, X, "month")["month"] for X in (tmp_path, rows))
    assert np.ptp(found.values) > 1
    assert_allclose(found.values, expected.values)


def test_a_model_that_goes_by_position_gets_the_order_of_pandas_and_a_warning(tmp_path):
    ROWS[["month", "x"]].to_parquet(tmp_path, partition_cols=["month"])
    with pytest.warns(paribus.ParibusWarning, match="by position.*'x', 'month'.*written as 'month', 'x'"):
        curve = paribus.partial_dependence(lambda t: t.to_numpy(float) @ [0, 1], tmp_path, "month")["month"]
    assert_allclose(curve.values, [1, 2, 10])


def test_a_streamed_table_says_each_finding_once(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_MOST_PART_ROWS", 25)
    monkeypatch.setattr(streaming, "STREAMED_ABOVE", 0)
    rows = ROWS[["x"]].assign(month=np.resize(["a", "b", "new (1)"], 120))
    joblib.dump(MODELS["encoder"]().fit(rows[:2], [0, 1]), tmp_path / "model.joblib")
    rows.assign(month=rows["month"].mask(rows.index == 119, "new (2)")).to_parquet(tmp_path / "rows.parquet")
    said = command("curves", tmp_path / "rows.parquet", "--model", tmp_path / "model.joblib", "--features", "x").err
    assert said.count("wasn't trained with") == 2
    assert "new (2)" in said
