import numpy as np
import pandas as pd
import pytest
from report_cases import growth, plant, reconsidered
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import r2_score, roc_auc_score

import paribus
from paribus._report import build_report
from paribus._results.provenance import Provenance
from paribus._results.scores import Score
from paribus._text import Text


def about(report, name):
    (line,) = [line for line in report.findings if line.startswith(f"{name}: ")]
    return line


def test_findings_give_direction_size_and_order():
    X = plant()
    lead, dose, age, none, *_ = paribus.report(growth, X).findings
    start = -3 * X["age"].mean()
    assert lead.startswith("2 of the 3 features")
    assert dose.startswith(
        f"dose: As it goes from 0 to 10, the prediction rises from {start:.3g} to {start + 100:.3g}."
    )
    assert "straight line" in dose
    assert age.startswith("age: As it goes from 0 to 4, the prediction falls")
    assert none == "No effect found: noise."


def test_weights_count():
    X = pd.DataFrame({"a": [0.0, 1.0] * 10, "b": [0.0] * 10 + [10.0] * 10, "w": [1] * 10 + [3] * 10})
    report = paribus.report(lambda t: 20 * t["a"] + t["b"], X, weights="w")
    assert report.findings[0].startswith("Both features")
    assert "from 7.5 to 27.5" in about(report, "a")


def test_a_log_target_is_judged_as_a_log_and_told_in_its_own_units():
    X = plant()[["dose"]]
    model = lambda t: np.log(5) + np.log(2) * t["dose"] / 2  # noqa: E731
    report = build_report(model, X, np.exp(model(X)), context=Provenance(target="odour", is_logged=True))
    assert "rises from 5 to 160 (32 times as much)" in about(report, "dose")
    assert "same percentage" in about(report, "dose")
    assert "100% of the variation in the log of odour" in report.findings[-1]


@pytest.mark.parametrize(
    ("curve", "words"),
    [
        (lambda x: 10.0 * (x > 4), "one step, near 4.5"),
        (lambda x: 25 - (x - 5) ** 2, "between 0 and 25. A peak. The curve is highest near 5."),
        (lambda x: (x - 5) ** 2, "between 0 and 25. A valley. The curve is lowest near 5."),
        (lambda x: x % 4 + (x == 7) - (x == 4), "between -1 (at 4) and 4 (at 7)"),
        (lambda x: np.minimum(x, 3), "fastest up to 3"),
    ],
)
def test_shapes_in_words(curve, words):
    assert words in about(paribus.report(lambda t: curve(t["dose"]), plant()), "dose")


def test_levels_and_missing_values():
    X = pd.DataFrame({"soil": ["clay", "sand", "loam"] * 20, "ph": [np.nan, 5, 6, 7] * 15})
    model = lambda t: t["soil"].map({"clay": 1, "sand": 9, "loam": 4}) + 8 * t["ph"].isna()  # noqa: E731
    report = paribus.report(model, X)
    assert about(report, "soil") == (
        "soil: The prediction is highest for ‘sand’ (11) and lowest for ‘clay’ (3). Typical size: 3.3."
    )
    assert about(report, "ph") == "ph: Where it is missing, the prediction is 12.7. Typical size: 3.46."


def test_what_is_not_settled_is_no_finding():
    report = reconsidered(paribus.report(growth, plant()), "dose", status="unsettled", direction=None, form=None)
    findings = reconsidered(report, "age", form=None).findings
    assert findings[0].startswith("One feature")
    assert "falls" in findings[1]
    assert "straight" not in findings[1]
    assert "shape is not settled" in findings[1]
    assert [line.partition(".")[0] for line in findings if "dose" in line] == ["Not settled: dose"]


def test_an_effect_that_exists_only_away_from_the_data_is_no_finding():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": (a := random.uniform(0, 1, 400)), "b": a + random.normal(0, 0.02, 400)})
    report = paribus.report(lambda t: t["a"] + 10 * np.maximum(t["b"] - t["a"] - 0.3, 0), X, features=["b"])
    assert report.findings[1].startswith("Not settled: b.")


def test_models_that_disagree_settle_nothing():
    report = paribus.report({"old": growth, "new": lambda t: 5 * t["dose"] + 3 * t["age"]}, plant())
    assert "[old]" in about(report, "dose")
    assert "[new]" in about(report, "dose")
    assert about(report, "Not settled").startswith("Not settled: age.")


def test_the_score_is_on_these_rows_and_says_so():
    X = plant()
    y = growth(X) + np.random.default_rng(1).normal(0, 20, len(X))
    weights = 1 + X["age"]
    quality = paribus.report(growth, X, y, weights=weights).findings[-1]
    assert f"R² = {r2_score(y, growth(X), sample_weight=weights):.3f}; baseline 0.000" in quality
    assert "not cross-validated" in quality


@pytest.mark.parametrize("y", [np.random.default_rng(1).normal(size=200), np.ones(200)])
def test_a_model_without_skill_is_named_first_and_has_no_findings(y):
    findings = paribus.report(growth, plant(), y).findings
    assert findings[0].startswith("This model predicts no better than a baseline")
    assert not any("dose" in line for line in findings)


def test_one_weak_model_among_several_is_named():
    X = plant()
    findings = paribus.report({"good": growth, "bad": lambda t: growth(t) + 500}, X, growth(X)).findings
    assert findings[0].startswith("The model ‘bad’ is no better than the baseline")


def test_cross_validated_scores_are_quoted_as_given():
    scores = [
        Score(Text("forest"), "r2", 0.8, is_chosen=True),
        Score(Text("mean"), "r2", -0.02, False, True),
    ]
    X = plant()
    quality = build_report(
        growth, X, growth(X), context=Provenance(scores=scores, is_cross_validated=True, target="mass")
    ).findings[-1]
    assert quality.startswith("On rows that it had not seen, the model explains 80% of the variation in mass")


@pytest.mark.parametrize("family", [LogisticRegression, RidgeClassifier])
def test_a_binary_classifier_names_its_class(family):
    X = plant()
    y = np.where(X["dose"] + np.random.default_rng(1).normal(0, 2, len(X)) > 5, "good", "bad")
    model = family().fit(X, y)
    report = paribus.report(model, X, y, output="bad")
    assert "‘bad’ falls" in about(report, "dose")
    assert f"AUC: {roc_auc_score(y == 'good', model.decision_function(X)):.3f}" in report.findings[-1]


def test_several_classes_are_told_apart():
    X = plant()
    y = pd.cut(X["dose"], [-1, 3, 6, 10], labels=["low", "middle", "high"]).astype(str)
    line = about(paribus.report(LogisticRegression(max_iter=500).fit(X, y), X, y), "dose")
    assert "probability of ‘low’ falls" in line
    assert "probability of ‘high’ rises" in line


def test_arrays_and_parquet_files_give_the_findings_of_a_table(tmp_path):
    X = plant()
    y = growth(X).rename("y")
    model = LinearRegression().fit(X, y)
    expected = paribus.report(model, X, y).findings
    X.assign(y=y).to_parquet(tmp_path / "rows.parquet")
    assert paribus.report(model, tmp_path / "rows.parquet", "y").findings == expected
    by_position = paribus.report(LinearRegression().fit(X.to_numpy(), y), X.to_numpy(), y).findings
    assert without_name(by_position[1]) == without_name(expected[1])
    assert by_position[1].startswith("x2: ")


def without_name(line):
    return line.partition(": ")[2]


def test_a_called_model_gets_bounded_work_and_the_same_report_twice():
    X, calls = plant(60_000), []

    def model(t):
        calls.append(len(t))
        return growth(t)

    first = paribus.report(model, X, growth(X)).findings
    assert sum(calls) < 4 * len(X)  # every row at every grid point would be 21 times
    assert paribus.report(model, X, growth(X)).findings == first


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"language": "fr"}, "'en', 'ko'"),
        ({"pairs": ["dose", "age"]}, "list of pairs"),
        ({"pairs": [("dose", "agee")]}, "Did you mean 'age'"),
        ({"features": ["dos"]}, "Did you mean 'dose'"),
        ({"max_rows": 1}, "at least 2"),
        ({"y": [1, 2]}, "200 rows"),
    ],
)
def test_bad_arguments(keywords, message):
    with pytest.raises(paribus.ParibusError, match=message):
        paribus.report(growth, plant(), **keywords)


@pytest.mark.parametrize(
    ("slopes", "lead"), [([0, 0, 0], "No feature"), ([1, 0, 0], "One"), ([1, 1, 0], "2 of the 3"), ([1, 1, 1], "All 3")]
)
def test_the_lead_counts_the_effects(slopes, lead):
    assert paribus.report(lambda t: t @ slopes, plant()).findings[0].startswith(lead)


def test_a_level_is_rare_by_the_data_and_not_by_the_sample():
    X = pd.DataFrame({"site": ["a"] * 500 + ["b"] * 497 + ["c"] * 3})
    line = about(paribus.report(lambda t: t["site"].map({"a": 1, "b": 2, "c": 3}), X, max_rows=10), "site")
    assert "(1). Few rows have ‘c’, so its value is uncertain." in line
