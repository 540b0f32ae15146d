"""What a feature's words say beside its numbers, and what they tell the reader to do."""

import re

import numpy as np
import pandas as pd
import pytest
from report_cases import Page, growth, plant
from sklearn.linear_model import LogisticRegression

import paribus
from paribus._report.cautions import cautions
from paribus._report.results import results_table
from paribus._report.sentences import describe
from paribus._text import join


def words(report, name, language="en"):
    content = report._content
    (finding,) = [one for one in content.findings if one.name == name]
    return join([*describe(finding, content.context), *cautions(finding, content.context)]).say(language)


def table(report):
    return [
        [row.finding.name, *labels, row.status.en, *(cell.en if cell else "" for cell in cells)]
        for row, labels, cells in results_table(report._content).rows
    ]


def twins(noise, n=600):
    random = np.random.default_rng(0)
    a = random.normal(size=n)
    return pd.DataFrame({"a": a} | {name: a + random.normal(0, noise, n) for name in "bcde"})


@pytest.mark.parametrize(("columns", "advice"), [("ab", "Rely on the curve"), ("abcde", "best supported")])
def test_a_warning_names_every_partner_and_the_range_to_rely_on(columns, advice):
    X = twins(0.3)[list(columns)]
    report = paribus.report(lambda t: t["a"] + t["b"], X, features=["a"])
    said, effect = words(report, "a"), report._content.findings[0].effect
    assert "more" not in said
    assert all(re.search(rf"\b{name}\b", said) for name in effect.partners)
    start, end = map(float, re.search(rf"{advice} from (\S+) to (\S+),", said).groups())
    grid = effect.axes[0].points
    assert grid[0] < start < 0 < end < grid[-1]
    assert effect.unsupported[(grid > start) & (grid < end)].max() < effect.unsupported[[0, -1]].min()


def test_where_ale_differs_it_says_what_ale_finds_and_which_to_believe():
    X = twins(0.02)[["a", "b"]]
    report = paribus.report(lambda t: t["a"] + 10 * np.maximum(t["b"] - t["a"] - 1, 0), X, features=["b"])
    assert "ALE, a curve that stays close to the data, finds no effect" in words(report, "b")
    assert words(report, "b").endswith("believe ALE.")


def test_the_sentence_and_the_table_quote_one_range():
    heights = np.array([0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 88])
    report = paribus.report(lambda t: heights[t["dose"].astype(int)], plant()[["dose"]])
    assert "As it goes from 0 to 9, the prediction rises from 0 to 90." in report.findings[1]
    assert "0 to 90" in table(report)[0]


def test_a_jump_is_not_passed_off_as_a_smooth_form():
    X = pd.DataFrame({"x": np.arange(41.0)})
    said = words(paribus.report(lambda t: np.minimum(t["x"], 6) + 4 * (t["x"] > 14), X), "x")
    assert said.endswith("40% of the change comes in one jump, between 14 and 15.")
    assert "jump" not in words(paribus.report(lambda t: np.log(t["x"] + 0.3), X), "x")


@pytest.mark.parametrize(("n_missing", "is_quoted"), [(2, False), (60, True)])
def test_a_figure_for_missing_needs_enough_rows(n_missing, is_quoted):
    X = plant()[["dose"]].mask(lambda t: t.index.to_numpy()[:, None] < n_missing)
    said = words(paribus.report(lambda t: t["dose"].fillna(50), X), "dose")
    assert ("Where it is missing, the prediction is 50." in said) == is_quoted
    assert ("missing in only 2 rows" in said) != is_quoted


def test_a_share_of_the_weight_is_not_told_as_a_count_of_rows():
    X = plant()[["dose"]].mask(lambda t: t.index.to_numpy()[:, None] < 60)
    said = words(paribus.report(lambda t: t["dose"].fillna(50), X, weights=np.where(X["dose"].isna(), 0.05, 1)), "dose")
    assert "make up very little of the data" in said
    assert "missing in only" not in said


def test_every_class_is_in_the_findings_and_the_table():
    X = plant()[["dose"]]
    y = pd.cut(X["dose"], 6, labels=list("abcdef")).astype(str)
    report = paribus.report(LogisticRegression(max_iter=500).fit(X, y), X)
    assert all(f"‘{level}’" in report.findings[1] for level in "abcdef")
    assert [row[1] for row in table(report)] == list("abcdef")


def test_two_models_open_with_where_they_differ_and_give_both_sizes():
    X = plant()
    report = paribus.report({"old": lambda t: 10 * t["dose"] + 9 * (t["age"] - 2) - 6, "new": growth}, X, growth(X))
    opening, first, *rest = report.findings
    sizes = [f"{slope * X['age'].std(ddof=0):.3g}" for slope in (9, 3)]
    level = 12 * X["age"].mean() - 24  # of old, less new
    assert opening.startswith("On these rows, ‘new’ predicts best. The curves of")
    assert f"by {abs(level):.3g} on average. The models' curves differ on 1 of the 3 features." in opening
    assert first.startswith("They differ on age. On average,")
    assert "at 0, new is higher by 24; at 4, old is higher by 24." in first
    assert first.endswith(f"It typically moves the prediction by {sizes[0]} in old and {sizes[1]} in new.")
    assert [row[1:6] for row in table(report) if row[0] == "age"] == [
        ["old", "models differ", "increasing", "linear", sizes[0]],
        ["new", "models differ", "decreasing", "linear", sizes[1]],
    ]
    assert not any("data doesn't" in line for line in [*rest, words(report, "age")])


def test_models_that_differ_only_in_level_are_said_to_agree():
    report = paribus.report({"old": growth, "new": lambda t: growth(t) + 5}, plant())
    assert "much the same curves" in report.findings[0]


def test_pairs_are_those_of_the_model_that_predicts_best():
    X = plant()
    models = {"old": growth, "new": lambda t: growth(t) - 2 * (t["dose"] - 5) * (t["age"] - 2)}
    (pairing,) = paribus.report(models, X, models["new"](X))._content.pairings
    assert (pairing.surface.title, pairing.surface.metadata[0].series.model) == ("dose × age", "new")


def test_regions_that_cancel_are_told_and_drawn(tmp_path):
    X = plant()[["dose"]].assign(shift=["day", "night"] * 100)
    report = paribus.report(lambda t: np.where(t["shift"] == "day", 1, -1) * (t["dose"] - 5), X, features=["dose"])
    assert "effects that cancel, and that depend on shift" in report.findings[1]
    assert "Where shift = day (50% of the rows), the curve rises from -5 to 5." in words(report, "dose")
    assert "Where shift = night (50% of the rows), the curve falls from 5 to -5." in words(report, "dose")
    assert "differs by region" in table(report)[0]
    assert "shift = night (50%)" in Page(report, tmp_path).text("feature-1")
    assert paribus.report(growth, plant())._content.findings[0].regions is None


def test_one_solid_level_is_nothing_to_rely_on():
    day = np.arange(400.0)
    X = pd.DataFrame({"day": day, "late": day >= 150})
    said = words(paribus.report(lambda t: 100 * t["late"] + t["day"], X, features=["late"]), "late")
    assert "goes together with day" in said
    assert "Rely on the values" not in said
