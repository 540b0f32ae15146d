import json
from itertools import pairwise

import dask.dataframe
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from definition import own_curves
from numpy.testing import assert_array_equal
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import paribus
from paribus import check_monotone

random = np.random.default_rng(0)
X = pd.DataFrame({"Debt": random.lognormal(6, 1.5, 500).round(), "Income": random.uniform(50, 300, 500)})
BAD = (random.random(500) < 1 / (1 + np.exp(2 - X["Debt"] / X["Income"] / 4))).astype(int)
RISING = {"Debt": "increasing"}


def booster(**options):
    return lightgbm.LGBMClassifier(n_estimators=25, verbose=-1, n_jobs=1, **options)


@pytest.mark.parametrize("method", ["exact", "predict"])
def test_every_violation_is_found_and_the_model_confirms_the_worst(method):
    model = booster().fit(X, BAD)
    nodes = model.booster_.trees_to_dataframe()
    splits = np.unique(nodes.loc[nodes["split_feature"] == "Debt", "threshold"])
    risk = own_curves(lambda t: model.predict_proba(t)[:, 1], X, "Debt", [*splits, splits[-1] + 1])
    falls = np.array([max(row[i] - row[i:].min() for i in range(len(row))) for row in risk])
    tolerance = np.median(np.unique(falls)) + 1e-6
    result = check_monotone(model, X, RISING, tolerance, method=method)
    claim, worst = result["Debt"], result["Debt"].worst
    assert (result.holds, bool(result), claim.exhaustive) == (False, False, True)
    assert_array_equal(claim.violating_rows, np.flatnonzero(falls > tolerance))
    before, after = model.predict_proba(X.iloc[[worst.row] * 2].assign(Debt=[worst.start, worst.end]))[:, 1]
    assert worst.start < worst.end
    assert worst.change == after - before == pytest.approx(-falls.max())
    assert f"row {worst.row}" in repr(result)


@pytest.mark.parametrize("method", ["exact", "predict"])
@pytest.mark.parametrize(
    "model",
    [
        booster(monotone_constraints=[1, -1]),
        xgboost.XGBClassifier(n_estimators=40, monotone_constraints=(1, -1), n_jobs=1),
        make_pipeline(StandardScaler(), HistGradientBoostingClassifier(max_iter=20, monotonic_cst=[1, -1])),
    ],
    ids=["lightgbm", "xgboost", "pipeline"],
)
def test_a_constrained_model_is_proved_monotone(model, method):
    rows = X.assign(Income=X["Income"].mask(X.index % 9 == 0))
    result = check_monotone(model.fit(rows, BAD), rows, RISING | {"Income": "decreasing"}, method=method)
    assert result.holds, result
    assert all(claim.exhaustive and claim.worst is None for claim in result.values())
    assert not check_monotone(model, rows, RISING, output=0, method=method)
    assert not check_monotone(model, rows, RISING, max_rows=50)["Debt"].exhaustive
    assert not check_monotone(model, rows, RISING, grid=9)["Debt"].exhaustive


def test_a_derived_ratio_reveals_violations_and_voids_the_proof():
    rows = X.assign(dti=X["Debt"] / X["Income"])
    model = booster(monotone_constraints=[1, 0, 0]).fit(rows, BAD)
    assert check_monotone(model, rows, RISING).holds
    claim = check_monotone(paribus.Model(model, derived={"dti": lambda t: t["Debt"] / t["Income"]}), rows, RISING)[
        "Debt"
    ]
    assert (claim.holds, claim.exhaustive) == (False, False)


def test_an_average_that_rises_hides_rows_that_fall_even_without_weight():
    rows = pd.DataFrame({"Debt": [0.0, 5, 10], "slope": [2, 2, -1]})
    claim = check_monotone(lambda t: t["Debt"] * t["slope"], rows, RISING, weights=[1, 1, 0])["Debt"]
    assert (claim.average_holds, claim.violating_rows.tolist(), claim.exhaustive) == (True, [2], False)
    assert (claim.worst.start, claim.worst.end, claim.worst.change) == (0, 10, -10)


def test_a_pass_on_a_black_box_says_that_it_is_no_proof():
    assert "not a proof" in repr(check_monotone(lambda t: t["Debt"], X, RISING))


def test_ordered_levels_are_checked_in_their_order():
    rows = pd.DataFrame({"grade": pd.Categorical(list("CAB"), list("CBA"), ordered=True)})
    worst = check_monotone(lambda t: t["grade"] == "B", rows, {"grade": "decreasing"})["grade"].worst
    assert (worst.start, worst.end, worst.change) == ("C", "B", 1)


def test_the_evidence_ties_the_claim_to_data_predictions_and_versions(tmp_path):
    def evidence(model, rows):
        check_monotone(model, rows, RISING).save(tmp_path / "evidence.json")
        return json.loads((tmp_path / "evidence.json").read_text())["result"]

    model = booster().fit(X, BAD)
    first, other_rows = evidence(model, X), evidence(model, X.assign(Income=X["Income"] + 1e-9))
    other_model = evidence(booster(num_leaves=3).fit(X, BAD), X)
    assert first["data_sha256"] == other_model["data_sha256"] != other_rows["data_sha256"]
    assert first["predictions_sha256"] == other_rows["predictions_sha256"] != other_model["predictions_sha256"]
    assert ["lightgbm", lightgbm.__version__] in first["versions"]
    assert (first["claims"][0]["direction"], len(first["claims"][0]["counterexamples"])) == ("increasing", 10)


@pytest.mark.parametrize(
    ("claim", "options", "message"),
    [
        ({"Debt": "up"}, {}, "'increasing', 'decreasing'"),
        ({"Job": "increasing"}, {}, "unordered"),
        ({"debt": "increasing"}, {}, "Did you mean 'Debt'"),
        (["Debt"], {}, "The claim must be"),
        (RISING, {"tolerance": -1}, "0 or more"),
        (RISING, {}, "`output`"),
    ],
)
def test_bad_input(claim, options, message):
    with pytest.raises(paribus.ParibusError, match=message):
        check_monotone(lambda t: t[["Debt", "Income"]], X.assign(Job=["a", "b"] * 250), claim, **options)


def test_a_check_that_compares_nothing_does_not_pass():
    rows = pd.DataFrame({"grade": pd.Categorical(list("pq"), ordered=True), "size": 1.0})
    for name, grid, message in (("grade", {"grade": ["p", "Q"]}, "'Q'"), ("size", None, "only one")):
        with pytest.raises(paribus.ParibusError, match=message):
            check_monotone(lambda t: -t["size"], rows, {name: "increasing"}, grid=grid)


def test_one_huge_prediction_hides_no_other_rows_fall():
    rows = pd.DataFrame({"Debt": [0.0, 1, 1], "size": [1e7, 1, 1]})
    result = check_monotone(lambda t: np.float32(t["size"] - t["Debt"] / 2 * (t["size"] == 1)), rows, RISING)
    assert result["Debt"].violating_rows.tolist() == [1, 2]


def test_infinite_values_are_not_tried_so_a_pass_is_no_proof():
    model = booster(monotone_constraints=[1, 0]).fit(X, BAD)
    claim = check_monotone(model, X.assign(Debt=X["Debt"].mask(X.index == 0, -np.inf)), RISING)["Debt"]
    assert (claim.holds, claim.exhaustive, "infinite" in repr(claim)) == (True, False, True)


def test_a_count_that_may_miss_rows_says_so():
    model = booster().fit(X, BAD)
    whole, coarse = (repr(check_monotone(model, X, RISING, grid=grid)) for grid in (None, 30))
    assert ("lower bound" in whole, "lower bound" in coarse, "at least" in coarse) == (False, True, True)


def test_a_grid_past_the_limit_is_refused():
    with pytest.raises(paribus.ParibusError, match="limit of 100,000"):
        check_monotone(lambda t: t["Debt"], X, RISING, grid={"Debt": np.arange(100_001)})


@pytest.mark.parametrize("over", ["rows", "all"])
@pytest.mark.filterwarnings("ignore::paribus.ParibusWarning")
def test_a_random_model_gets_no_verdict(over):
    with pytest.raises(paribus.ParibusError, match="random"):
        check_monotone(lambda t: t["Debt"] + random.normal(size=len(t)), X, RISING, over=over)


@pytest.mark.parametrize("over", ["rows", "all"])
def test_a_model_that_mixes_rows_is_checked_by_the_definition(over):
    def model(t):
        return (t["Debt"] + 1e3 * t["Income"]).rank(pct=True) - 1e-3 * t["Debt"].mean()

    with pytest.warns(paribus.ParibusWarning, match="mixes rows"):
        falling, rising = (check_monotone(model, X, {"Debt": way}, over=over) for way in ("decreasing", "increasing"))
    assert (falling.outcome, len(rising["Debt"].violating_rows)) == ("undecided", len(X))
    assert rising["Debt"].worst.change == pytest.approx(-1e-3 * np.ptp(X["Debt"].to_numpy()))


def test_hashes_do_not_depend_on_how_the_table_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr("paribus._analyses.evidence._RUN", 64)
    rows = X.assign(Job=np.where(X.index < 40, None, "fixed"), Years=X.index % 7)

    def hashes(table, **options):
        found = check_monotone(
            lambda t: t[["Debt", "Income", "Years"]] @ [0.1, 0.7, 1], table, RISING, grid=2, **options
        )
        return found.evidence["data_sha256"], found.evidence["predictions_sha256"]

    for name, edges in {"few": [0, 128, 500], "many": [0, 30, 31, 64, 300, 499, 500]}.items():
        (tmp_path / name).mkdir()
        for i, (start, stop) in enumerate(pairwise(edges)):
            rows[start:stop].to_parquet(tmp_path / name / f"{i}.parquet", index=False)
        parts = dask.dataframe.read_parquet(tmp_path / name)
        assert hashes(parts) == hashes(rows)
        assert hashes(parts, max_rows=100) == hashes(rows, max_rows=100)
    assert not set(hashes(rows[::-1])) & set(hashes(rows))
    assert not set(hashes(rows.assign(Years=rows["Years"] + (rows.index == 499)))) & set(hashes(rows))
