import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import paribus

random, N = np.random.default_rng(0), 1000
X = pd.DataFrame(
    {
        "a": random.normal(size=N),
        "b": random.uniform(size=N),
        "gap": np.where(random.random(N) < 0.2, np.nan, random.uniform(size=N)),
        "job": random.choice(list("pqrst"), N),
        "hole": pd.Categorical(random.choice(["u", "v", "w", None], N)),
        "flag": random.random(N) < 0.3,
        "kids": random.integers(0, 5, N),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 20, N), "D"),
    }
)
OPERATORS = {
    "==": lambda column, value: column == value,
    "!=": lambda column, value: column != value,
    "<=": lambda column, value: column <= value,
    ">": lambda column, value: column > value,
    "<= or missing": lambda column, value: ~(column > value),
    "> or missing": lambda column, value: ~(column <= value),
    "in": lambda column, value: column.isin(value) | (column.isna() & (None in value)),
    "not in": lambda column, value: ~OPERATORS["in"](column, value),
    "is missing": lambda column, _: column.isna(),
    "is not missing": lambda column, _: column.notna(),
}


def assert_partition(regions, table):
    for one in regions:
        meets = [OPERATORS[operator](table[name], value) for name, operator, value in one.conditions]
        assert_array_equal(one.rows, np.flatnonzero(np.all([np.ones(len(table)), *meets], axis=0)))
    assert sorted(np.concatenate([one.rows for one in regions])) == list(range(len(table)))
    assert sum(one.share for one in regions) == pytest.approx(1)


@pytest.mark.parametrize(
    ("switch", "rules"),
    [
        (lambda t: t["b"] > 0.35, ["b ≤ 0.35", "b > 0.35"]),
        (lambda t: t["kids"] >= 3, ["kids ≤ 2", "kids > 2"]),
        (lambda t: t["flag"], ["flag = False", "flag = True"]),
        (lambda t: t["job"].isin(["q", "t"]), ["job in (q, t)", "job in (p, r, s)"]),
        (lambda t: t["gap"].isna(), ["gap is not missing", "gap is missing"]),
        (lambda t: t["gap"] > 0.5, ["gap ≤ 0.5 or missing", "gap > 0.5"]),
        (lambda t: t["gap"] < 0.5, ["gap ≤ 0.5", "gap > 0.5 or missing"]),
        (lambda t: t["hole"].isna(), ["hole is missing", "hole is not missing"]),
        (lambda t: t["hole"].isin(["u", "w"]), ["hole in (u, w)", "hole in (v, missing)"]),
        (lambda t: t["day"] > "2024-01-07", ["day ≤ 2024-01-07", "day > 2024-01-07"]),
        (lambda t: t["kids"].between(2, 3), ["kids ≤ 1", "1 < kids ≤ 3", "kids > 3"]),
        (lambda t: t["flag"] & (t["b"] > 0.5), ["flag = False", "flag = True and b ≤ 0.5", "flag = True and b > 0.5"]),
    ],
)
def test_a_switch_is_found_and_put_in_words(switch, rules, tmp_path):
    def model(t):
        return t["a"] * np.where(switch(t), 1, -1) + t["b"]

    paribus.regions(model, X, "a", grid=5).save(tmp_path / "regions.json")
    found = paribus.load(tmp_path / "regions.json")["a"]
    assert [one.rule for one in found] == rules
    assert found.explained == pytest.approx(1)
    assert_partition(found, X)


@given(st.integers(0, 10**6))
def test_regions_partition_the_rows_and_their_curves_are_the_definition(seed):
    random = np.random.default_rng(seed)
    table, weights = X.iloc[: random.integers(12, 200)], random.uniform(size=N)
    table = table.assign(name=[f"n{i}" for i in random.zipf(1.3, len(table))], b=table["b"].astype("float32"))
    weights, sizes = weights[: len(table)].round(1), random.normal(size=4)

    def model(t):
        parts = [t["gap"].fillna(sizes[0]) > 0.5, t["b"] * 2, t["name"].str.len() % 2, t["hole"].cat.codes]
        return t["a"] * (sizes @ np.array(parts, float))

    found = paribus.regions(model, table, "a", 3, grid={"a": [-1, 1]}, weights=weights)["a"]
    assert_partition(found, table)
    slopes, within = model(table.assign(a=1)).to_numpy(), 0
    for one in found:
        mean = np.average(slopes[one.rows], weights=weights[one.rows])
        assert_allclose(one.curve.values, [-mean, mean], atol=1e-12)
        within += weights[one.rows] @ (slopes[one.rows] - mean) ** 2
    whole = weights @ (slopes - np.average(slopes, weights=weights)) ** 2
    assert found.explained == pytest.approx(1 - within / whole, abs=1e-9)


def test_no_interaction_is_one_region():
    inputs = X[["a", "b", "kids"]]
    random = np.random.default_rng(1)
    truth = 2 * inputs["a"] + np.sin(5 * inputs["b"]) + inputs["kids"] - 2
    labels = truth + random.logistic(size=N) > 0
    logistic = LogisticRegression().fit(inputs, labels)
    models = [
        logistic,
        lambda t: logistic.predict_proba(t)[:, 1],
        LogisticRegression().fit(inputs, np.digitize(truth, [-1, 1])),
        lightgbm.LGBMRegressor(verbose=-1).fit(inputs, truth + random.normal(0, 2, N)),
        lambda t: t["a"] * 0 + 1e9,
    ]
    for model in models:
        found = paribus.regions(model, inputs, grid=10)
        assert [(len(one), one.explained, one[0].conditions) for one in found.values()] == [(1, 0, ())] * 3
        assert_allclose(found["a"][0].curve.values, paribus.partial_dependence(model, inputs, "a", grid=10)["a"].values)


def test_curves_that_differ_by_no_single_rule_are_not_called_alike():
    found = paribus.regions(lambda t: t["a"] * np.sign(t["b"] - 0.5) * np.where(t["day"].dt.day > 10, 1, -1), X, "a")
    assert "no plain rule sorts them" in repr(found)
    assert "no plain rule" not in repr(paribus.regions(lambda t: t["a"] + t["b"], X, "a"))


def test_a_fitted_classifier_is_split_on_its_link_and_drawn_as_probabilities():
    inputs = X[["a", "b", "flag"]]
    labels = np.random.default_rng(1).random(N) < expit(3 * inputs["a"] * np.where(inputs["flag"], 1, -1))
    model = lightgbm.LGBMClassifier(n_estimators=30, verbose=-1).fit(inputs, labels)
    found = paribus.regions(model, inputs, "a", grid=8)["a"]
    assert [one.rule for one in found] == ["flag = False", "flag = True"]
    curve = found[1].curve
    assert_allclose(
        curve.values, [model.predict_proba(inputs[X["flag"]].assign(a=at))[:, 1].mean() for at in curve.grid]
    )


def test_other_tables_and_a_stated_sample(tmp_path):
    def model(t):
        a, b = (t[:, 0], t[:, 1]) if isinstance(t, np.ndarray) else (np.asarray(t["a"]), np.asarray(t["b"]))
        return a * (b > 0.5) + b

    X[["a", "b"]].to_parquet(tmp_path / "rows.parquet", row_group_size=300)
    for table in (pl.from_pandas(X[["a", "b"]]), tmp_path / "rows.parquet", X[["a", "b"]].to_numpy()):
        high = next(iter(paribus.regions(model, table, grid=5).values()))[1]
        assert_array_equal(high.rows, np.flatnonzero(X["b"] > 0.5))
    found = paribus.regions(model, tmp_path / "rows.parquet", "a", max_rows=200)
    assert "a sample of 200 of 1,000 rows" in repr(found)
    high = found["a"][1]
    assert_allclose(high.curve.stderr, X["b"][high.rows].sem() * 0.8**0.5)


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (len, {"depth": 9}, "`depth` must be from 0"),
        (len, {"features": ("a", "b")}, "single features"),
        ({"one": lambda t: t["a"], "two": lambda t: t["b"]}, {}, "takes one model"),
    ],
)
def test_bad_input(model, arguments, message):
    with pytest.raises(paribus.ParibusError, match=message):
        paribus.regions(model, X, **arguments)


def test_a_few_extreme_values_do_not_hide_a_switch_on_being_missing():
    found = paribus.regions(lambda t: t["a"] * ~(t["gap"] <= 0.995), X, "a", depth=1)["a"]
    assert [one.rule for one in found] == ["gap is not missing", "gap is missing"]
    assert_partition(found, X)


def test_a_grid_past_the_limit_is_refused():
    with pytest.raises(paribus.ParibusError, match="1,001 points, past the limit"):
        paribus.regions(lambda t: t["a"], X, "a", grid={"a": np.arange(1001)})
