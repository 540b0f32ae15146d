"""What the commands say of doubtful values and of mistakes, in both languages."""

import re

import joblib
import numpy as np
import pytest
from command_line import by_definition, loans, paribus
from sklearn.linear_model import LinearRegression

from paribus._cli.commands import streaming
from paribus._data import source


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = loans()
    table.to_csv("loans.csv", index=False)
    joblib.dump(LinearRegression().fit(table[["Debt", "Income"]], table["Risk"]), "line.joblib")
    return table


@pytest.mark.parametrize("file", ["coded.csv", "coded.parquet", "streamed.parquet"])
def test_a_code_in_the_target_is_named_and_can_be_left_out(table, file, monkeypatch):
    coded = table.assign(Risk=table["Risk"].mask(table.index >= 110, -999))
    coded.to_csv(file, index=False) if file.endswith("csv") else coded.to_parquet(file)
    monkeypatch.setattr(streaming, "STREAMED_ABOVE", 0 if file.startswith("streamed") else 10**6)
    monkeypatch.setattr(source, "_MOST_PART_ROWS", 25)
    arguments = ("curves", file, "--model", "line.joblib", "--target", "Risk", "--features", "Debt")
    assert re.search(r"WARNING: 'Risk' has -999 \(rows: 10\).*--missing -999", paribus(*arguments).err)
    result = paribus(*arguments, "--missing", "-999")
    assert "WARNING" not in result.err
    kept, predict = table[["Debt", "Income"]][:110], joblib.load("line.joblib").predict
    np.testing.assert_allclose(result.table["effect"], by_definition(predict, kept, "Debt", result.table["value"]))


def test_a_saved_model_gets_digits_as_it_was_fitted_on_them(table):
    X = table[["Debt"]].assign(day=[20180131, 20180201, 20180315] * 40, Diet=[1, 2, 3, 4] * 30)
    X.assign(Risk=table["Risk"]).to_csv("days.csv", index=False)
    joblib.dump(model := LinearRegression().fit(X, table["Risk"]), "days.joblib")
    result = paribus("curves", "days.csv", "--model", "days.joblib")
    debt = result.table.query("feature == 'Debt'")
    np.testing.assert_allclose(debt["effect"], by_definition(model.predict, X, "Debt", debt["value"]))
    assert "'day' looks like dates" in result.err
    assert "--categorical Diet" in result.err
    fitting = ("curves", "days.csv", "--target", "Risk", "--features", "day")
    fitted = paribus(*fitting, "--fit", "linear", "--save-model", "own.joblib").table
    assert fitted["value"][0] == "2018-01-31"
    np.testing.assert_allclose(paribus(*fitting, "--model", "own.joblib").table["effect"], fitted["effect"])


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("curves nowhere.csv --target Risk", "nowhere.csv"),
        ("curves loans.csv --target Rsik", "'Risk'"),
        ("curves loans.csv --target Risk --sheet 2", "--sheet"),
        ("curves loans.csv --target Risk --encoding klingon", "--encoding"),
        ("curves loans.csv --target Risk --header-row 999", "--header-row"),
        ("curves loans.csv --target Risk --pair Debt", "--pair"),
        ("curves loans.csv --target Risk -o no/such.csv", "-o"),
        ("curves . --target Risk", "line.joblib"),
        ("curves loans.csv --model loans.csv", "--model"),
        ("curves loans.csv --model line.joblib --weights Region", "--weights"),
        ("check loans.csv --model line.joblib", "--increasing"),
        ("check loans.csv --model line.joblib --increasing Region", "'Region'"),
        ("check loans.csv --model line.joblib --increasing Debt --tolerance -1", "--tolerance"),
        ("check loans.csv", "--model"),
        ("curves", "DATA"),
        ("curves loans.csv --traget Risk", "--target"),
        ("curves loans.csv --max-rows 1", "2 이상"),
        ("curves loans.csv --fit magic", "linear"),
        ("curves loans.csv more.csv", "따옴표"),
        ("crves loans.csv", "curves"),
    ],
)
def test_errors_are_korean_when_asked(arguments, named):
    result = paribus(*arguments.split(), "--language", "ko")
    assert (result.status, result.out) == (2, "")
    message = result.err.partition("오류: ")[2].partition("(Arrow")[0]
    assert named in message
    assert not re.search(r"(?<![-\w])[A-Za-z]+ [a-z]+ [a-z]+", message)
