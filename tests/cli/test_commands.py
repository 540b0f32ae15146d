import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import cloudpickle
import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
from command_line import by_definition, loans, paribus
from odour_samples import measurements
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import paribus as library
from paribus._cli.commands import curves, streaming
from paribus._data import source

DOCS = Path(__file__).resolve().parents[2] / "docs"
LINEAR = ("--target", "Risk", "--fit", "linear")


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = loans()
    table.to_csv("loans.csv", index=False)
    joblib.dump(LinearRegression().fit(table[["Debt", "Income"]], table["Risk"]), "line.joblib")
    return table


def curve(frame, name):
    rows = frame[(frame["feature"] == name) & frame["feature_2"].isna()]
    return rows["value"], rows["effect"].to_numpy()


def test_curves_of_a_saved_model_are_the_definition(table):
    frame = paribus("curves", "loans.csv", "--model", "line.joblib", "--weights", "risk", "--pair", "debt,income").table
    grid, effect = curve(frame, "Debt")
    predict, X = joblib.load("line.joblib").predict, table[["Debt", "Income"]]
    np.testing.assert_allclose(effect, by_definition(predict, X, "Debt", grid.astype(float), table["Risk"]))
    assert set(frame["feature"]) == {"Debt", "Income"}
    assert (frame["feature_2"] == "Income").sum() == 20 * 20


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_file_holds_what_is_printed(suffix):
    arguments = ("curves", "loans.csv", "--model", "line.joblib")
    assert paribus(*arguments, "-o", f"out.{suffix}").out == ""
    written = pd.read_csv("out.csv") if suffix == "csv" else library.load("out.json").to_frame()
    np.testing.assert_allclose(written["effect"], paribus(*arguments).table["effect"])


def test_a_model_that_was_handed_the_target_too(table):
    X = table[["Debt", "Risk"]]
    model = make_pipeline(make_column_transformer(("passthrough", ["Debt"])), LinearRegression()).fit(X, X["Risk"])
    joblib.dump(model, "whole.joblib")
    arguments = ("loans.csv", "--model", "whole.joblib", "--target", "Risk")
    frame = paribus("curves", *arguments).table
    grid, effect = curve(frame, "Debt")
    np.testing.assert_allclose(effect, by_definition(model.predict, X, "Debt", grid.astype(float)))
    assert set(frame["feature"]) == {"Debt"}
    assert "WARNING: The target 'Risk' is one of the columns" in paribus("report", *arguments).err


def test_padded_numbers_reach_a_booster_as_numbers():
    Path("months.csv").write_text("month\n" + "".join(f"{month:02}\n" for month in range(1, 13)) * 5)
    X = pd.read_csv("months.csv")
    model = lightgbm.LGBMRegressor(n_estimators=3, min_child_samples=5, verbose=-1).fit(X, X["month"])
    model.booster_.save_model("months.txt")
    result = paribus("curves", "months.csv", "--model", "months.txt")
    np.testing.assert_allclose(curve(result.table, "month")[1], model.predict(X[:12]))
    assert "read as numbers" in result.err


def test_a_model_without_names_gets_the_columns_that_are_left(table):
    model = LinearRegression().fit(table[["Debt", "Income"]].to_numpy(), table["Risk"])
    joblib.dump(model, "bare.joblib")
    frame = paribus("curves", "loans.csv", "--model", "bare.joblib", "--target", "Risk", "--exclude", "Region").table
    grid, effect = curve(frame, "Income")
    np.testing.assert_allclose(effect, model.predict(np.c_[np.full(50, table["Debt"].mean()), grid]))


def test_large_parquet_is_streamed_with_the_models_names_and_levels(table, monkeypatch):
    X = table[["Debt", "Region"]].astype({"Region": pd.CategoricalDtype(["south", "north"])})
    model = lightgbm.LGBMRegressor(n_estimators=20, min_child_samples=5, n_jobs=1, verbose=-1).fit(X, table["Risk"])
    model.booster_.save_model("model.txt")
    rows = table.sort_values("Region", ignore_index=True)  # so that most parts lack a level
    rows.loc[:30, "Risk"] = np.nan
    rows.loc[119, "Region"] = "west"
    rows.rename(columns={"Debt": "debt (kEUR)"}).to_parquet("loans.parquet")
    monkeypatch.setattr(streaming, "STREAMED_ABOVE", 0)
    monkeypatch.setattr(source, "_MOST_PART_ROWS", 25)
    monkeypatch.setattr("paribus._cli.commands.opened.read_table", None)
    result = paribus("curves", "loans.parquet", "--model", "model.txt", "--target", "Risk")
    grid, effect = curve(result.table, "Debt")
    kept = rows.loc[31:, ["Debt", "Region"]].replace("west", np.nan).astype(X.dtypes)
    np.testing.assert_allclose(effect, by_definition(model.predict, kept, "Debt", grid.astype(float)))
    assert "(rows: 31)" in result.err
    assert result.err.count("wasn't trained with 'west'") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("report loans.csv", "--target"),
        ("report nowhere.csv --target Risk", "Can't read 'nowhere.csv'"),
        ("report loans.csv --target Rsik", "--target: There is no column 'Rsik'. Did you mean 'Risk'?"),
        ("report loans.csv --target Risk -o no/such.html", "folder that doesn't exist"),
        ("report loans.csv --target Risk -o .", "is a folder"),
        ("report loans.csv --target Risk -o page.pdf", "ends in .html"),
        (f"report loans.csv --target Risk -o {'a' * 300}.html", "too long"),
        ("report loans.csv --target Risk --figures loans.csv/charts", "is a file"),
        ("report loans.csv --target Risk --figure-format png", "Add --figures"),
        ("report loans.csv --target Risk --language fr", "'fr'"),
        ("report loans.csv --target Risk --pair Debt", "--pair takes two"),
        ("report loans.csv --target Risk --features Risk", "is in --target"),
        ("report loans.csv --target Risk --weights Region", "column of numbers"),
        ("report loans.csv --target Risk --weights Risk", "both --target and --weights"),
        ("report loans.csv --target Risk --exclude Debt,Income,Region", "at least one input"),
        ("report loans.csv --target Risk --output bad", "holds numbers"),
        ("report loans.csv --target Region --output west", "'north', 'south'"),
        ("report loans.csv --target Region --log-target", "above zero"),
        ("curves loans.csv --target Risk -o ./loans.csv", "would replace the data file"),
        ("curves loans.csv --target Risk --save-model no/model.joblib", "folder that doesn't exist"),
        ("curves loans.csv --target Risk --seed -1", "--seed"),
        ("curves loans.csv --target Risk --below-limit none", "--below-limit"),
        ("curves loans.csv --model line.joblib --fit svm", "--fit is about fitting"),
        ("curves loans.csv --model loans.csv", "not a saved model"),
        ("curves loans.csv --model line.joblib --features Region", "doesn't read 'Region'"),
        ("curves loans.csv --model line.joblib --weights Region", "--weights must be numbers"),
        ("curves loans.csv --target [bold]x[/]", "'[bold]x[/]'"),
    ],
)
def test_a_mistake_gets_one_message_before_any_fitting(arguments, message, monkeypatch):
    monkeypatch.setattr("paribus._fitting.fit.compare", None)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in paribus(*arguments.split()).error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_existing_file_survives_a_model_that_fails(table):
    table.assign(Income=table["Income"].mask(table.index == 5)).to_csv("gaps.csv", index=False)
    Path("old.html").write_text("old")
    assert "NaN" in paribus("report", "gaps.csv", "--model", "line.joblib", "-o", "old.html").error
    assert Path("old.html").read_text() == "old"


@pytest.mark.parametrize(
    ("error", "status", "is_quiet"), [(RuntimeError, 3, False), (KeyboardInterrupt, 130, True), (MemoryError, 2, False)]
)
def test_only_a_failed_check_exits_with_1(error, status, is_quiet, monkeypatch):
    def fail(*_):
        raise error

    monkeypatch.setattr(curves, "run_curves", fail)
    result = paribus("curves", "loans.csv")
    assert (result.status, not result.err.strip()) == (status, is_quiet)


@pytest.mark.skipif(not hasattr(signal, "SIGPIPE"), reason="this system has no SIGPIPE")
def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "paribus", "--version"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, b"")


def test_help_loads_nothing_heavy_and_warns_of_pickles():
    command = [sys.executable, "-X", "importtime", "-m", "paribus", "report", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "run code" in " ".join(done.stdout.split())
    assert not re.search(r"\| +(numpy|pandas|sklearn|matplotlib|numba)$", done.stderr, re.MULTILINE)


def test_version():
    assert paribus("--version") == (0, f"paribus {library.__version__}\n", "")


def test_escape_codes_in_a_name_stay_text(table):
    table.rename(columns={"Risk": "\x1b[2JRisk"}).to_parquet("odd.parquet")
    result = paribus("curves", "odd.parquet", "--target", "\x1b[2JRisk", "--fit", "linear")
    assert r"\x1b[2JRisk" in result.err
    assert "\x1b" not in result.err


def test_a_report_warns_first_of_a_leak_and_of_noise(table):
    table = table[:40]
    noise = np.random.default_rng(1).normal(size=len(table))
    table[["Debt"]].assign(Risk=noise).to_csv("noise.csv", index=False)
    result = paribus("report", "noise.csv", "--target", "Risk")
    assert re.search("no better than", result.out.strip().splitlines()[0])
    table[["Risk"]].assign(Percent=100 * table["Risk"]).to_csv("leak.csv", index=False)
    result = paribus("report", "leak.csv", *LINEAR)
    assert "--exclude Percent" in result.out.strip().splitlines()[0]
    assert "--exclude Percent" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", ["command-line.md", "quick-start-ko.md", "findings.md", "../README.md"])
def test_the_manuals_commands_run(page):
    odour = measurements(0, 60).iloc[:, [0, 1, 6]]
    odour.to_csv("악취.csv", index=False, encoding="cp949")
    shutil.copy(shutil.copytree(DOCS, Path("docs")) / "samples.csv", ".")
    blocks = re.findall(r"```console\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    commands = [
        shlex.split(line)[2:] for block in blocks for line in re.findall(r"^\$ paribus .*", block, re.MULTILINE)
    ]
    assert commands
    for arguments in (one for one in commands if one != ["demo"]):  # the demo has a test of its own
        result = paribus(*arguments)
        assert result.status == 0, result.err
        for flag in {"-o", "--save-model", "--figures"}.intersection(arguments):
            assert Path(arguments[arguments.index(flag) + 1]).exists()


def with_weekends(days):
    return pd.DataFrame({"weekend": days["day"].dt.day_of_week > 4, "age": (days["day"] - pd.Timestamp(0)).dt.days})


@pytest.mark.parametrize("command", ["curves", "report"])
def test_a_cycle_that_the_curve_leaves_out_is_named_once(command):
    days = pd.DataFrame({"day": pd.date_range("2020-01-01", "2022-12-31")})
    days.to_csv("days.csv", index=False)
    model = make_pipeline(FunctionTransformer(with_weekends), LinearRegression())
    Path("weeks.pkl").write_bytes(cloudpickle.dumps(model.fit(days, with_weekends(days) @ [1, 0.002])))
    assert paribus(command, "days.csv", "--model", "weeks.pkl").err.count("every week along day") == 1
    if command == "report":
        assert "every week along day" in Path("report.html").read_text(encoding="utf-8")
