"""What a caller gives, and gets back."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from enumeration import assert_is_counterexample
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

import paribus
from paribus import check_monotone

RISING = {"a": "increasing"}
GRID = pd.DataFrame([(a, b) for a in range(4) for b in (0, 1, np.nan)], columns=["a", "b"], dtype=float)
WHOLE = GRID.dropna().reset_index(drop=True)
# It rises with a, but for a drop of 5 from 2 to 3 where b is missing.
TREE = DecisionTreeRegressor().fit(GRID, GRID["a"] - 6 * (GRID["b"].isna() & (GRID["a"] == 3)))


def test_three_outcomes_that_nobody_can_mistake():
    results = {
        "proved": check_monotone(TREE, WHOLE, RISING, over={"b": (None, None)}),
        "refuted": check_monotone(TREE, WHOLE, RISING, over="all"),
        "undecided": check_monotone(lambda t: t["a"], WHOLE, RISING, over="all"),
    }
    flags = {"proved": (True, True), "refuted": (False, False), "undecided": (True, False)}
    for outcome, result in results.items():
        assert (result.outcome, result["a"].outcome, result.summary()["outcome"][0]) == (outcome,) * 3
        assert (result.holds, result["a"].exhaustive) == flags[outcome]
        assert (bool(result), bool(result["a"])) == (outcome == "proved",) * 2
        assert [word for word in results if word in repr(result).lower()] == [outcome]
        assert outcome.upper() in result.plot().axes[0].get_title("left") + result.plot().axes[0].get_title()
    assert "b not missing" in results["proved"].evidence["scope"]


@pytest.mark.parametrize("dtype", ["float32", "int8", "Int64", "bool"])
def test_a_missing_value_is_tried_whatever_the_columns_type(dtype):
    claim = check_monotone(TREE, WHOLE.astype({"b": dtype}), RISING, over="all")["a"]
    assert_is_counterexample(claim, TREE.predict, "a")
    assert (claim.worst.row, claim.worst.change, claim.worst.inputs["b"].isna().all()) == (None, -5, True)


def test_a_real_row_is_preferred_and_its_count_is_a_lower_bound():
    claim = check_monotone(TREE, GRID, RISING, over="all")["a"]
    assert claim.violating_rows.tolist() == [2, 5, 8, 11]
    assert (claim.worst.row in claim.violating_rows, "lower bound" in repr(claim)) == (True, True)


@pytest.mark.parametrize(
    "convert", [np.array, pl.from_pandas, lambda t: t.to_numpy(int)], ids=["numpy", "polars", "int"]
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_inputs_come_in_the_kind_of_table_that_was_given(convert):
    rows = convert(WHOLE)
    name = 0 if isinstance(rows, np.ndarray) else "a"
    inputs = check_monotone(TREE, rows, {name: "increasing"}, over="all")[name].worst.inputs
    assert (type(inputs), np.diff(TREE.predict(inputs)).tolist()) == (type(rows), [-5])


def test_a_zero_that_a_sparse_table_leaves_out_is_missing():
    rows = sparse.csr_matrix(np.array([[-1.0], [0], [1]] * 4))
    model = XGBRegressor(n_estimators=3, monotone_constraints=(1,), n_jobs=1).fit(rows, [0, 9, 1] * 4)
    worst = check_monotone(model, rows, {0: "increasing"}, over="all")[0].worst
    assert (worst.start, np.diff(model.predict(worst.inputs))[0] < 0) == (0, True)
    assert check_monotone(model, rows.toarray(), {0: "increasing"}, over="all").outcome == "proved"


def test_a_column_of_whole_numbers_has_no_fractions():
    rows = pd.DataFrame({"a": [1, 1.5, 2]})
    model = DecisionTreeRegressor().fit(rows, [0, 9, 1])
    outcomes = [check_monotone(model, rows[:1].astype(kind), RISING, over="all").outcome for kind in (int, float)]
    assert outcomes == ["proved", "refuted"]


def test_a_split_beyond_float32_is_not_out_of_reach():
    rows = pd.DataFrame({"a": [0, 1, np.inf] * 3})
    model = HistGradientBoostingRegressor(max_iter=2, min_samples_leaf=1).fit(rows, [0, 1, -9] * 3)
    assert_is_counterexample(check_monotone(model, rows[:2], RISING, over="all")["a"], model.predict, "a")
    assert check_monotone(model, rows[:2], RISING, over={"a": (None, 1e200)}).outcome == "proved"


def test_ordered_levels_and_their_ranges():
    rows = pd.DataFrame({"a": pd.Categorical(list("CBA"), list("CBA"), ordered=True)})
    model = make_pipeline(make_column_transformer((OrdinalEncoder(), ["a"])), DecisionTreeRegressor()).fit(
        rows, [0, 2, 1]
    )
    worst = check_monotone(model, rows[:1], RISING, over="all")["a"].worst
    assert (worst.start, worst.end) == ("B", "A")
    for limit in (("C", "B"), ["A", "C"]):
        assert check_monotone(model, rows, RISING, over={"a": limit}).outcome == "proved"


def test_a_level_that_the_columns_type_gives_no_place_is_not_compared():
    rows = pd.DataFrame({"a": pd.Categorical(list("CBA"), list("CBA"), ordered=True)})
    model = make_pipeline(make_column_transformer((OrdinalEncoder(), ["a"])), DecisionTreeRegressor())
    fewer = pd.DataFrame({"a": pd.Categorical(list("BA"), list("BA"), ordered=True)})
    outcomes = [check_monotone(model.fit(rows, [0, 1, 2]), X, RISING, over="all").outcome for X in (rows, fewer)]
    assert outcomes == ["proved", "undecided"]


def test_a_model_that_can_only_be_called_is_still_searched():
    def model(t):
        return t["a"] * np.where((t["b"] > 0.9) & (t["day"] > "2024-01-06"), -1, 1)

    rows = WHOLE.assign(day=pd.date_range("2024-01-01", periods=8)[::-1])[::2].assign(b=[0, 0, 1, 1])
    assert check_monotone(model, rows, RISING).holds
    assert_is_counterexample(check_monotone(model, rows, RISING, over="all")["a"], model, "a")
    assert check_monotone(model, rows, RISING, over={"day": (None, "2024-01-05")}).outcome == "undecided"


def test_out_of_time_is_undecided_and_says_so():
    result = check_monotone(TREE, WHOLE, RISING, over="all", seconds=0)
    assert (result.outcome, result.holds, "ran out of time" in repr(result)) == ("undecided", True, True)
    assert check_monotone(TREE, WHOLE, RISING, over={"b": [0]}, method="predict").outcome == "undecided"


def test_limits_that_no_row_is_within():
    claim = check_monotone(TREE, WHOLE, RISING, over={"a": (2.25, 80), "b": [None]})["a"]
    assert_is_counterexample(claim, TREE.predict, "a", over={"a": (2.25, 80)})
    assert (claim.worst.row, len(claim.violating_rows)) == (None, 0)


@pytest.mark.parametrize("over", ["rows", "all"])
def test_inputs_are_saved_with_their_types(tmp_path, over):
    rows = GRID.assign(
        level=pd.Categorical(["y"] * 12, ["z", "y"], ordered=True),
        text="부산",
        count=pd.array([None, 1] * 6, "Int64"),
        day=pd.Timestamp("2024-02-29 12:00", tz="Asia/Seoul"),
        small=np.float32(0.1),
    )
    result = check_monotone(lambda t: TREE.predict(t[["a", "b"]]), rows, RISING, over=over)
    result.save(tmp_path / "evidence.json")
    loaded, worst = paribus.load(tmp_path / "evidence.json"), result["a"].worst
    expected = rows.iloc[[worst.row] * 2].assign(a=[worst.start, worst.end]).reset_index(drop=True)
    assert_frame_equal(loaded["a"].worst.inputs, expected)
    assert (repr(loaded), loaded.evidence) == (repr(result), result.evidence)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"over": "everything"}, "'rows', 'all' or"),
        ({"over": {"A": (0, 1)}}, "Did you mean 'a'"),
        ({"over": {"b": (1, 0)}}, "Swap"),
        ({"over": {"b": (0, 1, 2)}}, "values as a list"),
        ({"over": {"b": (0, np.nan)}}, "finite numbers"),
        ({"over": {"b": ["low"]}}, "finite numbers"),
        ({"over": {"b": []}}, "no values"),
        ({"over": {"b": (1e39, None)}}, "refuses every value"),
        ({"over": {"a": (2, 2)}}, "only one"),
        ({"over": {"job": ["fixd"]}}, "Did you mean 'fixed'"),
        ({"over": {"count": (0.2, 0.8)}}, "whole numbers"),
        ({"over": "all", "seconds": -1}, "0 or more"),
        ({"over": "all", "grid": 9}, "is for over='rows'"),
    ],
)
def test_bad_input(options, message):
    rows = WHOLE.assign(job=pd.Categorical(["fixed"] * 8), count=1)
    with pytest.raises(paribus.ParibusError, match=message):
        check_monotone(TREE, rows, RISING, **options)


def test_dummies_are_one_feature_with_one_level_at_a_time():
    rows = pd.DataFrame([(a, *both) for a in (0.0, 1) for both in ((0, 0), (0, 1), (1, 0), (1, 1))], columns=[*"apq"])
    model = GradientBoostingRegressor(n_estimators=2).fit(rows, rows["a"] * (1 - 2 * rows["p"] * rows["q"]))
    rows = rows[rows["p"] + rows["q"] < 2]
    grouped = paribus.Model(model, dummies={"site": ["p", "q"]})
    assert [check_monotone(one, rows, RISING, over="all").outcome for one in (model, grouped)] == ["refuted", "proved"]


def test_a_report_checks_the_rows_and_then_all_inputs(tmp_path):
    rows = WHOLE.assign(y=WHOLE["a"])
    report = paribus.report(TREE, rows, "y", features=["a"], monotone=RISING)
    report.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    claims = re.findall(r'<td>([^<]*)</td>\s*<td><span class="badge (\w+)"', page)
    assert claims == [("the 8 rows checked", "proved"), ("all inputs", "refuted")]
    assert check_monotone(TREE, WHOLE, RISING).evidence["data_sha256"] in page
