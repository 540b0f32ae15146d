"""The command or call that makes a report again."""

import shlex

import pytest
from report_cases import growth, plant

import paribus
from paribus._cli.running import run
from paribus._commands import command_line


def test_names_are_in_the_quotes_that_every_shell_knows():
    words = ["paribus", "report", r"C:\my data\x.csv", "--target", "악취(배수)", "--features", "a,b", "--limit", "-2"]
    assert command_line(words) == r'paribus report "C:\my data\x.csv" --target "악취(배수)" --features "a,b" --limit -2'
    awkward = [*words, "$HOME", 'say "no"', "", "end\\"]
    assert shlex.split(command_line(awkward)) == awkward


def test_the_python_call_makes_the_same_report():
    names = {"paribus": paribus, "model": growth, "X": (X := plant()), "y": growth(X)}
    report = paribus.report(growth, X, names["y"], features=["dose"], seed=3)
    call = report._content.context.command
    assert call == "paribus.report(model, X, y=y, features=['dose'], seed=3)"
    assert eval(call, names).findings == report.findings


def test_the_call_of_findings_names_its_data_and_holds_none_of_it():
    rows = plant(40)
    table, weights = {"dose": rows["dose"].tolist(), "y": (growth(rows) + 0.5).tolist()}, [1, 2] * 20
    report = paribus.findings(table, "y", weights=weights, seed=2).report(per={"dose": 2})
    call = report._content.context.command
    assert call == "paribus.findings(table, 'y', weights=weights, seed=2).report(per={'dose': 2})"
    assert eval(call, {"paribus": paribus, "table": table, "weights": weights}).findings == report.findings


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--reference", "site=7", "--per", "dose=2"], 0, ""),
        (["--reference", "site=8"], 2, "--reference: 'site' has no level '8'"),
        (["--per", "dose"], 2, "--per takes a column and a value"),
    ],
)
def test_contrasts_have_flags(tmp_path, capsys, flags, status, words):
    table = plant(60)[["dose"]].assign(site=[3, 7, 9] * 20, y=lambda t: 2.5 * t["dose"] + t["site"] + t.index % 7 / 7)
    table.to_csv(tmp_path / "t.csv", index=False)
    arguments = ["--target", "y", "--categorical", "site", "-o", str(out := tmp_path / "r.html")]
    assert run(["report", str(tmp_path / "t.csv"), *arguments, *flags]) == status
    assert words in capsys.readouterr().err
    assert status or out.read_text(encoding="utf-8").count('data-head="From">‘7’') == 2
