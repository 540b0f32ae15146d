"""No output replaces an input, however either is named."""

import os
from pathlib import Path

import joblib
import pandas as pd
import pytest
from command_line import loans, paribus
from sklearn.linear_model import LinearRegression

import paribus as pb
from paribus._errors import InputError
from paribus._files.reading import read_table
from paribus._files.writing import workbook
from paribus._paths import replacing
from paribus._report.document import PAPER_NAMES

TABLE = loans()[["Debt", "Risk"]]
MODEL = LinearRegression().fit(TABLE[["Debt"]], TABLE["Risk"])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_excel("results.xlsx", index=False, engine="xlsxwriter")
    for name in ("data.csv", "methods.txt", "Debt.svg"):
        TABLE.to_csv(name, index=False)
    joblib.dump(MODEL, "model.joblib")
    for name in ("parts", "linked", "hard", "other"):
        Path(name).mkdir()
    TABLE.to_parquet("parts/0.parquet")
    Path("here").symlink_to(".")
    Path("linked/results.xlsx").symlink_to("../data.csv")
    Path("part.csv").symlink_to("parts/0.parquet")
    Path("model.html").symlink_to("model.joblib")
    Path("data.joblib").symlink_to("data.csv")
    os.link("data.csv", "hard/results.xlsx")


def files():
    return {Path(top, name): Path(top, name).read_bytes() for top, _, names in os.walk(".") for name in names}


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("report results.xlsx --target Risk --figures .", "replace the data file"),
        ("report ~/results.xlsx --target Risk --figures here/other/.. --save-model m.pkl", "replace the data file"),
        ("report linked/results.xlsx --target Risk --figures hard", "replace the data file"),
        ("report data.csv --target Risk --figures linked", "replace the data file"),
        ("report methods.txt --model model.joblib --figures ~", "replace the data file"),
        ("report Debt.svg --target Risk --figures .", "replace the data file"),
        ("report data.csv --model model.joblib -o model.html", "replace the model file"),
        ("check data.csv --model model.joblib --increasing Debt -o model.html", "replace the model file"),
        ("curves data.csv --target Risk --save-model data.joblib", "replace the data file"),
        ("curves parts --target Risk -o part.csv", "inside the data folder"),
        ("curves here/parts --target Risk -o parts/new.csv", "inside the data folder"),
        ("report parts --target Risk --figures parts/charts", "inside the data folder"),
    ],
)
def test_a_command_is_refused_before_any_work(command, said, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    before = files()
    outcome = paribus(*command.split())
    assert said in outcome.error
    assert outcome.err.startswith("Error: ")
    assert files() == before


def test_one_commands_input_may_be_the_next_ones_output():
    assert paribus("curves", "methods.txt", "--model", "model.joblib", "-o", "data.csv").status == 0
    assert paribus("curves", "results.xlsx", "--model", "model.joblib", "-o", "methods.csv").status == 0
    assert paribus("curves", "methods.txt", "--model", "model.joblib", "-o", "results.xlsx").status == 0


def test_files_for_a_paper_spare_the_table_from_python():
    found = pb.findings("results.xlsx", "Risk")
    found.save("found.json")
    before = files()
    with pytest.raises(InputError, match="replace the data file"):
        found.report().save_for_paper("here")
    assert files() == before
    Path("results.xlsx").rename("other/results.xlsx")
    with pytest.raises(InputError, match="may be the data"):
        pb.load("found.json").report().save_for_paper("other")
    for _ in range(2):
        written = found.report().save_for_paper(".")
    assert {path.name for path in written if path.suffix != ".svg"} == set(PAPER_NAMES)


def test_a_table_that_pandas_read_is_spared_too():
    report = pb.report(MODEL, pd.read_excel("results.xlsx", engine="calamine"), "Risk")
    before = files()
    with pytest.raises(InputError, match="may be the data"):
        report.save_for_paper(".")
    assert files() == before


@pytest.mark.parametrize("given", ["parts", "parts/0.parquet", "other"])
def test_a_result_spares_the_parquet_files_that_it_came_from(given):
    Path("other/0.parquet").symlink_to("../parts/0.parquet")
    effects = pb.partial_dependence(MODEL, given, "Debt")
    before = files()
    with pytest.raises(InputError, match=r"the data f(ile|older)"):
        effects.to_parquet("parts/0.parquet")
    assert files() == before


def test_any_later_writer_is_stopped():
    Path("own.xlsx").write_bytes(workbook({"a": [["x", "y"], [1, 2], [3, 4]]}))
    read_table("own.xlsx")
    with pytest.raises(InputError, match="replace the data file"), replacing("here/own.xlsx"):
        pass
