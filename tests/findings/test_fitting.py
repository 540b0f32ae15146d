import zlib
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from command_line import by_definition, loans, paribus
from sklearn.metrics import r2_score

import paribus as library
from paribus._errors import InputError
from paribus._files.reading import read_table
from paribus._fitting import rivals
from paribus._fitting.fit import fit_notes, fit_task
from paribus._fitting.leaks import leak_warnings
from paribus._fitting.preparing import prepare_rows
from paribus._fitting.rivals import Recipe
from paribus._fitting.roles import Columns
from paribus._fitting.scale import log_helps
from paribus._fitting.target import Scale


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def task_of(table, target="Risk", **columns):
    return prepare_rows(table, Columns(target=target, **columns), Scale(), 0).task


def curves_of(table, *arguments):
    table.to_csv("data.csv", index=False)
    return paribus("curves", "data.csv", *arguments)


def test_identifiers_constants_dates_and_free_text_are_left_out():
    n = 120
    table = loans(n).assign(
        시료번호=[f"S-{i}" for i in range(n)],
        customer_id=np.random.default_rng(0).permutation(10 * n)[:n],
        counter=np.arange(1, n + 1),
        site="A",
        empty=np.nan,
        remark=[f"text {i // 2}" for i in range(n)],
        when=pd.date_range("2024-01-01", periods=n),
        year=np.arange(1900, 1900 + n),
        dose=np.arange(n),
        paid=np.random.default_rng(1).permutation(10 * n)[:n],
    )
    task, _, notes, *_ = prepare_rows(table, Columns(target="Risk"), Scale(), 0)
    assert task.inputs.names == ["Debt", "Income", "Region", "year", "dose", "paid"]
    assert all(repr(name) in " ".join(note.en for note in notes) for name in table.columns[4:11])
    assert {"counter", "when"} <= set(task_of(table, features=["counter", "when"]).inputs.names)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t[:9], "at least 10 rows"),
        (lambda t: t.assign(Risk=1.0), "must vary"),
        (lambda t: t.assign(Risk=t["Risk"].astype(str)), "at most 20 classes"),
        (lambda t: t.assign(Risk=t.index < 3), "two classes of at least 6 rows"),
        (lambda t: t.assign(Risk=pd.date_range("2024-01-01", periods=len(t))), "dates"),
        (lambda t: t.assign(Debt=t["Debt"].mask(t.index == 0, np.inf)), "'Debt' has infinite"),
        (lambda t: t.join(pd.DataFrame(np.arange(120 * 300).reshape(120, 300) / 7).add_prefix("v")), "at most 300"),
    ],
)
def test_tables_that_cant_be_fitted(change, message):
    with pytest.raises(InputError, match=message):
        task_of(change(loans()))


@pytest.mark.parametrize(
    ("added", "target", "flag"),
    [
        ({"Part": lambda t: t["Risk"] - t["Debt"]}, "Risk", "--exclude Debt,Part"),
        ({"Gross": lambda t: t["Risk"] + t["Income"]}, "Risk", "--exclude Income,Gross"),
        ({"log risk": lambda t: np.log(t["Risk"])}, "Risk", "--exclude 'log risk'"),
        ({"Bad": lambda t: t["Risk"] > 40}, "Bad", "--exclude Risk"),
        ({"Code": lambda t: t["Region"].str[0]}, "Region", "--exclude Code"),
        ({}, "Risk", None),
        ({}, "Region", None),
    ],
)
def test_columns_that_give_the_target_away(added, target, flag):
    warnings = leak_warnings(task_of(loans().assign(**added), target))
    assert [warning.on_command_line.en.partition("run again with ")[2] for warning in warnings] == (
        [flag] if flag else []
    )


def test_the_only_input_is_no_leak():
    assert not leak_warnings(task_of(pd.DataFrame({"dose": np.arange(12) / 2, "Risk": np.arange(12) ** 1.5})))


@pytest.mark.parametrize("name", ["bike-rentals.csv", "bike-rentals-raw.csv"])
def test_the_bike_tables_identifier_and_leak(real_data, name):
    task = task_of(read_table(real_data / name).frame, "cnt")
    assert "instant" not in task.inputs.names
    assert [warning.on_command_line.en.endswith("--exclude casual,registered") for warning in leak_warnings(task)] == [
        True
    ]


def test_the_log_is_taken_where_errors_multiply_and_not_where_they_add():
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, 150))
    assert log_helps(task_of(pd.DataFrame({"x": x, "Risk": np.exp(x + 0.2 * noise)})))
    assert not log_helps(task_of(pd.DataFrame({"x": np.exp(x), "Risk": 1 + np.exp(x) + 0.2 * noise})))


def test_the_score_is_a_weighted_r2_of_held_out_rows():
    task = task_of(loans(), weights="Income")
    comparison = fit_task(task, learner="linear", rivals=()).comparison
    trial = comparison.trials[Recipe("linear")]
    assert trial.skill == pytest.approx(r2_score(task.y, trial.predicted, sample_weight=task.weights))
    assert comparison.baseline.skill < 0  # a mean that had seen the rows would score exactly 0


def test_weights_decide_the_fit():
    x = np.tile(np.linspace(0, 1, 300), 2)
    table = pd.DataFrame({"x": x, "w": np.repeat([3, 1], 300), "y": np.repeat([1, -1], 300) * x})
    frame = curves_of(table, "--target", "y", "--weights", "w", "--fit", "linear").table
    assert np.polyfit(frame["value"], frame["effect"], 1)[0] == pytest.approx((3 - 1) / 4, rel=0.1)


@pytest.mark.parametrize("family", rivals.NAMES)
def test_a_saved_model_is_plain_and_gives_the_same_curves(family):
    table = loans(60).assign(Risk=lambda t: np.exp(t["Risk"] / 8), Code=np.arange(60) % 3)
    table.loc[:4, "Income"] = table.loc[3:8, "Region"] = np.nan
    first = curves_of(table, "--target", "Risk", "--categorical", "Code", "--fit", family, "--save-model", "m.joblib")
    bands = ["lower", "upper"] * (family == "additive")
    pd.testing.assert_frame_equal(first.table.drop(columns=bands), curves_of(table, "--model", "m.joblib").table)
    stream = zlib.decompress(Path("m.joblib").read_bytes())
    assert b"sklearn." in stream
    assert b"paribus." not in stream

    model, X = joblib.load("m.joblib"), pd.read_csv("data.csv").drop(columns="Risk")
    assert np.median(model.predict(X) / table["Risk"]) == pytest.approx(1, abs=0.2)
    rows = first.table.query("feature == 'Debt'")[::10]
    logs = by_definition(lambda t: np.log(model.predict(t)), X, "Debt", rows["value"].astype(float))
    np.testing.assert_allclose(rows["effect"], np.exp(logs))
    assert set(rows["output"]) == {"geometric mean of Risk"}


@pytest.mark.parametrize("family", ["linear", "svm"])
def test_an_exact_engine_reads_the_pipeline(family):
    task = task_of(loans().assign(Debt=lambda t: np.exp(t["Debt"])))
    model = Recipe(family, logs_inputs=True).fit(task)
    exact, plain = (library.partial_dependence(model, task.X, "Debt", method=way) for way in ("exact", "predict"))
    np.testing.assert_allclose(exact["Debt"].values, plain["Debt"].values)


@pytest.mark.parametrize("family", rivals.NAMES)
def test_classes_with_a_rare_one_and_gaps_in_the_target(family):
    table = loans(50)
    table["Risk"] = np.where(table["Risk"] > 38, "bad", "good")
    table.loc[:1, "Risk"], table.loc[2:4, "Risk"] = "odd", None
    result = curves_of(table, "--target", "Risk", "--fit", family, "--features", "Income", "--output", "bad")
    effect = result.table["effect"].to_numpy()
    assert 1 >= effect[0] > effect[-1] >= 0
    assert "no 'Risk' (rows: 3)" in result.err
    assert "'odd' (rows: 2)" in result.err


def test_a_named_date_is_a_trend_in_any_time_unit():
    days = np.arange(40)
    table = pd.DataFrame({"when": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"), "y": 5 + 2.0 * days})
    frame = curves_of(table, "--target", "y", "--features", "when", "--fit", "linear", "--save-model", "m.joblib").table
    elapsed = (pd.to_datetime(frame["value"]) - table["when"][0]).dt.days
    np.testing.assert_allclose(frame["effect"], 5 + 2 * elapsed, atol=0.01)
    seconds = table[["when"]].astype("datetime64[s]")
    np.testing.assert_allclose(joblib.load("m.joblib").predict(seconds), table["y"], atol=0.01)


def test_nullable_columns_fit_like_plain_ones():
    table = loans().assign(Debt=lambda t: t["Debt"].round(), Late=lambda t: (t["Income"] > 50).astype(object))
    table.loc[:5, ["Debt", "Region", "Late"]] = np.nan
    table.convert_dtypes().to_parquet("nullable.parquet")
    arguments = ("--target", "Risk", "--fit", "linear", "--features", "Income")
    expected = curves_of(table, *arguments).table
    pd.testing.assert_frame_equal(paribus("curves", "nullable.parquet", *arguments).table, expected)


def test_a_large_table_is_sampled_with_every_class_and_a_note(monkeypatch):
    monkeypatch.setattr("paribus._fitting.comparing._MOST_ROWS", 500)
    monkeypatch.setitem(rivals._MOST_ROWS, "linear", 1000)
    table = loans(5000).assign(Risk=lambda t: np.where(t.index < 6, 2, t["Risk"] > 38))
    fit = fit_task(task_of(table, categorical=["Risk"]), learner="linear", rivals=())
    assert list(fit.model.classes_) == [0, 1, 2]
    assert 500 <= len(fit.comparison.task.y) <= 506
    assert sum("of the 5,000 rows" in note.en for note in fit_notes(fit)) == 2
