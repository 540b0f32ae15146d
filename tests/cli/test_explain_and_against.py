import hashlib

import joblib
import numpy as np
import pytest
from bs4 import BeautifulSoup
from command_line import loans, paribus
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from paribus import load

SCRIPT = "<script>alert(1)</script>$x$"
TABLE = loans().replace("south", SCRIPT).assign(w=lambda t: 1.5 + t["Debt"])
TABLE.loc[0, ["Debt", "Income", "Region"]] = [4.0, 60.0, "north"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """The old model is 50 + 2 Debt − Income / 2, and 5 more outside the north. The new one has 3 Debt."""
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("loans.csv", index=False)
    for name, slope in (("old", 2), ("new", 3)):
        risk = 50 + slope * TABLE["Debt"] - TABLE["Income"] / 2 + 5 * (TABLE["Region"] != "north")
        encode = make_column_transformer((OneHotEncoder(), ["Region"]), remainder="passthrough")
        joblib.dump(make_pipeline(encode, LinearRegression()).fit(TABLE.iloc[:, :3], risk), f"{name}.joblib")


def run(line):
    command, *rest = line.split()
    return paribus(command, "loans.csv", *rest)


def page(path):
    soup = BeautifulSoup(path.read_text("utf-8"), "html.parser")
    assert len(soup("script")) == 1
    assert SCRIPT in soup.main.get_text()
    return soup


def test_explain_prints_and_saves_the_row():
    done = run("explain --model old.joblib --row 0 --cutoff 32.001 -o row.json")
    assert done.status == 0, done.err
    assert done.out.startswith("Row 0: prediction is 28, below the cutoff of 32.001.")
    assert "need not add up" in done.out
    assert [line.split()[-1] for line in done.out.splitlines() if line.startswith(("Debt ", "Income "))] == [
        "51.9",
        "6.01",
    ]
    one = load("row.json")
    assert (one["Debt"].flips, one["Region"].flips) == ([pytest.approx(6.0005)], [SCRIPT])
    assert one["Debt"].contribution == pytest.approx(2 * (4 - TABLE["Debt"].mean()))


def test_explain_takes_features_and_weights():
    assert run("explain --model old.joblib --row 0 --features Debt --weights w -o row.json").status == 0
    contributions = {name: entry.contribution for name, entry in load("row.json").items()}
    assert contributions == {"Debt": pytest.approx(2 * (4 - np.average(TABLE["Debt"], weights=TABLE["w"])))}


@pytest.mark.parametrize(("language", "words"), [("en", "need not add up"), ("ko", "기여도를 모두 더해도")])
def test_the_page_of_a_row(language, words, tmp_path):
    done = run(f"explain --model old.joblib --row 0 --cutoff 32 -o row.html --language {language}")
    soup = page(tmp_path / "row.html")
    assert words in done.out
    assert words in soup.main.get_text()
    assert (soup.html["lang"], len(soup.select("figure svg"))) == (language, 3)
    assert hashlib.sha256((tmp_path / "old.joblib").read_bytes()).hexdigest() in soup.main.get_text()


def test_against_gates_a_build(tmp_path):
    assert run("curves --model old.joblib --pair Debt,Region -o signed.json").status == 0
    assert run("check --model old.joblib --against signed.json").status == 0
    assert run("check --model new.joblib --against signed.json --tolerance 10").status == 0
    failed = run("check --model new.joblib --against signed.json --tolerance 6 -o since.html")
    assert failed.status == 1
    assert "CHANGED: 2 of 4" in failed.out
    assert "The inputs have not moved" in failed.out
    soup = page(tmp_path / "since.html")
    assert (len(soup.select("figure svg")), len(soup.select(".badge.refuted"))) == (4, 2)
    assert {"before", "now"} <= {text.get_text() for text in soup.select("svg text")}
    korean = run("check --model new.joblib --against signed.json -o since.json --language ko")
    assert (korean.status, "곡선이 달라졌습니다" in korean.out) == (1, True)
    assert load("since.json")["Income"].level == pytest.approx(TABLE["Debt"].mean())


def test_against_uses_the_saved_groups_and_misses_the_weights():
    assert run("curves --model old.joblib --by Region --weights w -o signed.json").status == 0
    assert run("check --model old.joblib --against signed.json --weights w").status == 0
    assert "Give --weights again" in run("check --model old.joblib --against signed.json").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("explain --model old.joblib --row 120", "--row must be a position from 0 to 119"),
        ("explain --model old.joblib --row 0 --cutoff 5000", "No prediction can reach across --cutoff 5000"),
        ("explain --model old.joblib --model new.joblib --row 0", "one --model"),
        ("explain --model old.joblib --row 0 -o row.pdf", ".html or .json"),
        ("check --model old.joblib --against row.json", "--against must be saved partial dependence curves"),
        ("check --model old.joblib --against absent.json", "Can't read"),
        ("check --model old.joblib --against row.json -o row.json", "would replace the saved curves' file"),
        ("check --model old.joblib --against row.json --increasing Debt", "Run them apart"),
        ("check --model old.joblib --increasing Debt --weights w", "are for --against"),
    ],
)
def test_bad_input(line, message):
    run("explain --model old.joblib --row 0 -o row.json")
    assert message in run(line).error
