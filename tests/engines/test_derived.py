"""Models with derived columns, against their own predictions."""

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
from exact_checks import assert_exact, chosen
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import PoissonRegressor, Ridge

import paribus
from paribus._engines import derived

RNG = np.random.default_rng(0)
NUMBERS = pd.DataFrame(RNG.random((300, 4)) + 1, columns=list("abcd"))  # synthetic
Y = (NUMBERS["a"] / NUMBERS["b"] + NUMBERS["c"] * NUMBERS["d"]).to_numpy()
X = NUMBERS.mask(RNG.random((300, 4)) < 0.1).assign(site=pd.Categorical(RNG.choice(list("pqr"), 300)))
UNSEEN = X[:50].assign(site=pd.Categorical(RNG.choice(["p", "new", "r", None], 50)))
COLUMNS = {
    "ratio": lambda t: t["a"] / t["b"],
    "chained": lambda t: t["ratio"] * t["c"],
    "at_p": lambda t: t["c"] * (t["site"] == "p"),
    "d": lambda t: t["d"] ** 2,  # in place of its source
}


@pytest.fixture(autouse=True)
def _count_even_a_few_rows(monkeypatch):
    monkeypatch.setattr(derived, "FEWEST_COUNTED", 20)


def booster(columns, rows=X, y=Y, kind=lightgbm.LGBMRegressor):
    fitted = kind(n_estimators=8, min_child_samples=5, verbose=-1, n_jobs=1).fit(rows.assign(**columns), y)
    return paribus.Model(fitted, derived=columns)


@settings(max_examples=8)
@given(st.sets(st.sampled_from(["ratio", "at_p", "d"]), min_size=1), st.booleans(), st.booleans())
def test_trees_with_missing_values_and_unseen_levels(names, is_chained, is_classifier):
    names |= {"ratio", "chained"} if is_chained else set()
    columns = {name: function for name, function in COLUMNS.items() if name in names}
    model = booster(columns, X, Y > 3, lightgbm.LGBMClassifier) if is_classifier else booster(columns)
    assert_exact("trees", model, UNSEEN, features=["a", "b", "site", "c"])


def test_the_model_is_called_only_for_the_features_that_are_read(monkeypatch):
    columns, counts, predict = {"ratio": COLUMNS["ratio"]}, [], Ridge.predict
    model = paribus.Model(Ridge().fit(NUMBERS.assign(**columns), Y), derived=columns)
    assert_exact("linear", model, NUMBERS)
    exact, _, table = chosen(model, NUMBERS, features=["c", "a", "d"])
    monkeypatch.setattr(Ridge, "predict", lambda self, x: counts.append(len(x)) or predict(self, x))
    exact.sums(table, None)
    assert sum(counts) == 5 * len(NUMBERS)


@pytest.mark.parametrize("scale", ["response", "link"])
def test_a_derived_offset(scale):
    fitted = PoissonRegressor().fit(NUMBERS, Y)
    model = paribus.Model(fitted, derived={"log": lambda t: np.log(t["a"])}, offset="log")
    assert_exact("linear", model, NUMBERS, scale=scale)


def test_polars():
    fitted = booster({"ratio": COLUMNS["ratio"]}, NUMBERS).fitted
    assert_exact(
        "trees", paribus.Model(fitted, derived={"ratio": COLUMNS["ratio"]}), pl.DataFrame(NUMBERS.to_dict("list"))
    )


def test_a_column_that_is_read_only_in_late_rows():
    """On the first rows, the greatest of a and b is a, with or without b."""
    rows = pd.concat([NUMBERS.assign(a=NUMBERS["a"] + 1), NUMBERS], ignore_index=True)
    model = booster({"top": lambda t: t.filter(["a", "b"]).max(axis=1)}, rows, rows[["a", "b"]].max(axis=1))
    found, expected = (paribus.partial_dependence(model, rows, "b", grid=5, method=way) for way in ("auto", "predict"))
    assert np.ptp(expected["b"].values) > 0.05
    np.testing.assert_allclose(found["b"].values, expected["b"].values)
