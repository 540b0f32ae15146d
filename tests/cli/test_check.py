import hashlib
import re
import shlex
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from command_line import loans, paribus
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, PolynomialFeatures
from sklearn.tree import DecisionTreeRegressor

import paribus as library

INPUTS = ["Debt", "Income"]


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = loans()
    table.to_csv("loans.csv", index=False)
    return table


def check(model, *arguments):
    joblib.dump(model, "model.joblib")
    return paribus("check", "loans.csv", "--model", "model.joblib", *arguments)


def test_true_claims_pass(table):
    model = LinearRegression().fit(table[INPUTS], table["Risk"])
    result = check(model, "--increasing", "debt", "--decreasing", "Income")
    assert result.status == 0
    assert "Debt, increasing: holds" in result.out
    assert "Income, decreasing: holds" in result.out


def test_a_false_claim_exits_1_with_counterexamples_that_reproduce(table):
    model = DecisionTreeRegressor(random_state=0).fit(table[INPUTS], table["Risk"])
    result = check(model, "--increasing", "Debt", "-o", "evidence.json")
    assert result.status == 1
    examples = re.findall(r"  row (\d+): Debt (\S+) -> (\S+) moves the prediction (\S+) -> (\S+)", result.out)
    assert len(examples) == 5
    for row, start, end, before, after in (map(float, example) for example in examples):
        predicted = model.predict(table.loc[[int(row)] * 2, INPUTS].assign(Debt=[start, end]))
        assert start < end
        assert predicted[1] < predicted[0]
        np.testing.assert_allclose(predicted, [before, after], atol=0.051)
    evidence = library.load("evidence.json")
    assert not evidence.holds
    assert evidence["Debt"].worst.row == int(examples[0][0])


def test_tolerance_is_in_the_predictions_units(table):
    model = LinearRegression().fit(table[INPUTS], 2 * table["Debt"])
    fall = 2 * np.ptp(table["Debt"].to_numpy())
    statuses = [check(model, "--decreasing", "Debt", "--tolerance", fall + gap).status for gap in (-0.01, 0.01)]
    assert statuses == [1, 0]


@pytest.mark.parametrize(("bad", "good"), [("bad", "good"), (0, 1), (False, True)])
def test_output_names_a_class_of_any_type(table, bad, good):
    model = LogisticRegression().fit(table[INPUTS], np.where(table["Risk"] > 38, bad, good))
    assert check(model, "--increasing", "Debt", "--output", bad).status == 0
    assert check(model, "--increasing", "Debt").status == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "--increasing or --decreasing"),
        ("--increasing Dept --output 0", "Did you mean 'Debt'?"),
        ("--increasing Debt --decreasing debt", "can't be both"),
        ("--increasing Risk", "doesn't read 'Risk'"),
        ("--increasing Debt", "Choose one with --output"),
        ("--increasing Debt --output 7", "'0', '1', '2'"),
        ("--increasing Debt --output 0 --tolerance -1", "--tolerance"),
        ("--increasing Debt --output 0 --tolerance nan", "--tolerance"),
        ("--increasing Debt --output 0 -o model.joblib", "would replace the model file"),
    ],
)
def test_a_mistake_is_not_a_failed_check(table, arguments, message):
    model = LogisticRegression(max_iter=1000).fit(table[INPUTS], np.digitize(table["Risk"], [33, 42]))
    assert message in check(model, *arguments.split()).error


def test_all_inputs_have_three_exit_statuses(table):
    rows = table[INPUTS]
    line = LinearRegression().fit(rows, table["Risk"])
    bowl = make_pipeline(make_column_transformer((PolynomialFeatures(), ["Debt"])), LinearRegression())
    bowl.fit(rows, (table["Debt"] + 3) ** 2)
    smooth = make_pipeline(Normalizer(), LinearRegression()).fit(rows, table["Risk"])
    assert check(bowl, "--increasing", "Debt").status == 0
    results = [check(model, "--increasing", "Debt", "--all-inputs") for model in (line, bowl)]
    results.append(check(smooth, "--increasing", "Debt", "--within", "debt=0..9", "--within", "Income=50,60"))
    assert [result.status for result in results] == [0, 1, 4]
    assert [re.search(r"increasing: (\w+)", result.out)[1] for result in results] == ["PROVED", "REFUTED", "UNDECIDED"]
    assert "Debt from 0 to 9; Income only 50.0, 60.0" in results[2].out
    assert check(bowl, "--increasing", "Debt", "--within", "Debt=-3..").status == 0
    assert "Age=18..100" in check(line, "--increasing", "Debt", "--within", "Debt=low..9").error
    assert "--within takes the low end" in check(line, "--increasing", "Debt", "--within", "Debt=9..1").error
    assert "more than once" in check(line, "--increasing", "Debt", "--within", "Debt=1..", "--within", "debt=..9").error


def test_the_page_states_the_tolerance_and_its_command_gives_the_same_hashes_for_parts(table):
    rows = loans(20_000).assign(Debt=lambda t: t["Debt"].round().mask(t.index == 19_999))
    rows.to_csv("loans.csv", index=False)
    model = DecisionTreeRegressor(max_depth=3).fit(rows[INPUTS], rows["Risk"])
    result = check(model, "--decreasing", "Debt", "--all-inputs", "--tolerance", 99, "-o", "audit.html")
    page = Path("audit.html").read_text()
    assert (result.status, "never rises by more than 99 as Debt rises" in page) == (0, True)
    Path("parts").mkdir()
    for number, part in enumerate([rows[:7].astype({"Debt": int}), rows[7:17_000], rows[17_000:]]):
        part.to_parquet(f"parts/{number}.parquet")
    command = re.search(r"<pre>paribus (.*?)</pre>", page)[1]
    assert paribus(*shlex.split(command.replace("loans.csv", "parts"))).status == 0
    first, second = (re.findall(r"<dd>([0-9a-f]{64})<", own) for own in (page, Path("audit.html").read_text()))
    assert (len(first), first[1:]) == (4, second)  # a folder has no hash of its own


@pytest.mark.parametrize(
    ("way", "over", "status"), [("decreasing", "rows", 0), ("decreasing", "all", 4), ("increasing", "rows", 1)]
)
def test_the_truth_value_the_exit_status_and_the_page_agree(table, way, over, status):
    model = TransformedTargetRegressor(LinearRegression(), func=np.cbrt, inverse_func=cubed)
    model.fit(table[INPUTS], -table["Risk"])
    result = check(model, f"--{way}", "Debt", "-o", "audit.html", *(["--all-inputs"] if over == "all" else []))
    page = Path("audit.html").read_text()
    assert result.status == status
    assert bool(library.check_monotone(model, table[INPUTS], {"Debt": way}, over=over)) == (status == 0)
    assert ("has passed" in page, "has not passed" in page, "REFUTED" in page) == (
        status == 0,
        status == 4,
        status == 1,
    )


def cubed(values):
    return values**3


def test_the_page_names_the_file_the_rows_and_the_output(table):
    model = LogisticRegression().fit(table[INPUTS], (table["Risk"] > 38).astype(int))
    check(model, "--increasing", "Debt", "--max-rows", 20, "-o", "audit.html")
    page = Path("audit.html").read_text()
    assert hashlib.sha256(Path("loans.csv").read_bytes()).hexdigest() in page
    assert f"the 20 rows checked (drawn at random from {len(table):,})" in page
    assert "classes are 0, 1, and P(c) is the probability" in page


def test_a_saved_model_of_the_log_is_proved(table):
    table.assign(Risk=np.exp(table["Risk"] / 8)).to_csv("loans.csv", index=False)
    fitting = paribus("curves", "loans.csv", "--target", "Risk", "--log-target", "--save-model", "model.joblib")
    assert fitting.status == 0, fitting.err
    assert type(joblib.load("model.joblib")).__name__ == "TransformedTargetRegressor"
    # Predictions run into the thousands. The fitted curve is a mean over shapes, and may have slight dips.
    command = ("check", "loans.csv", "--model", "model.joblib", "--all-inputs", "--tolerance", 5)
    assert [paribus(*command, way, "Debt").status for way in ("--increasing", "--decreasing")] == [0, 1]


@pytest.mark.parametrize(("language", "outcome"), [("en", "REFUTED"), ("ko", "반례 있음")])
def test_the_auditors_page(table, language, outcome):
    rows = table[INPUTS].rename(columns={"Income": "<b>Income"})
    rows.to_csv("loans.csv", index=False)
    model = DecisionTreeRegressor(max_depth=5, random_state=0).fit(rows, np.sin(table["Risk"]))
    result = check(model, "--increasing", "Debt", "--all-inputs", "-o", "audit.html", "--language", language)
    assert (result.status, outcome in result.out) == (1, True)
    page = Path("audit.html").read_text()
    expected = library.check_monotone(model, rows, {"Debt": "increasing"}, over="all")
    assert page.count(outcome) == 3
    assert ("<svg" in page, "<b>Income" in page) == (True, False)
    cells = re.findall(
        r'<th scope="row">(?:Debt|&lt;b&gt;Income)</th><td class="figure">(.*?)</td><td class="figure">(.*?)<', page
    )
    before, after = model.predict(pd.DataFrame(np.array(cells[:2], float).T, columns=rows.columns))
    assert after - before == pytest.approx(expected["Debt"].worst.change)
    for fact in (*list(expected.evidence.values())[5:7], hashlib.sha256(Path("model.joblib").read_bytes()).hexdigest()):
        assert len(fact) == 64
        assert fact in page
    assert f"scikit-learn {sklearn.__version__}" in page
    assert "paribus check loans.csv --model model.joblib --increasing Debt --all-inputs" in page
