import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from definition import mixed_table, normal_table
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import paribus
from paribus import partial_dependence

X, _ = mixed_table(30)
NUMBERS = normal_table(30)


def never(_):
    raise AssertionError("bad input must be refused before the model is called")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"features": "color"}, "Did you mean 'colour'"),
        ({"features": ("x", "count", "flag")}, "pair"),
        ({"features": ("x", "x")}, "two different"),
        ({"features": [["x", "count"]]}, "tuples for pairs"),
        ({"features": []}, "at least one"),
        ({"X": X[:0]}, "no rows"),
        ({"X": X[["x", "x"]]}, "duplicates of 'x'"),
        ({"X": np.zeros(5)}, "reshape"),
        ({"X": np.zeros((5, 2)), "features": 2}, "from 0 to 1"),
        ({"X": {"x": [1]}}, "got dict"),
        ({"X": "absent.parquet"}, "doesn't exist"),
        ({"weights": -np.ones(30)}, "not negative.*-1"),
        ({"weights": "gappy"}, "finite"),
        ({"weights": np.zeros(30)}, "all are zero"),
        ({"weights": np.ones(29)}, "30 rows"),
        ({"weights": "colour"}, "numbers"),
        ({"weights": "cuont"}, "Did you mean 'count'"),
        ({"X": normal_table(200), "by": "a"}, "at most 100 groups"),
        ({"grid": 10**9}, "limit of 100,000"),
        ({"grid": 0}, "from 1"),
        ({"grid": [1, 2]}, "feature: values"),
        ({"grid": "splits"}, "tree model"),
        ({"grid": {"x": 5}}, "list of values"),
        ({"grid": {"x": [1, np.nan]}}, "none may be missing"),
        ({"grid": {"x": [[1], [1, 2]]}}, "list of values"),
        ({"X": pa.table(X.assign(x=pd.cut(X["x"], 2))), "features": "x"}, "Convert it to text"),
        ({"grid": {"x": ["a"]}}, "finite numbers"),
        ({"grid": {"y": [1]}}, "Unknown feature 'y'"),
        ({"grid": {"colour": ["pink"]}, "features": "colour"}, "'pink'"),
        ({"grid": {"x": range(2000), "gappy": range(2000)}, "features": ("x", "gappy")}, "limit of 1,000,000"),
        ({"scale": "log"}, "'response', 'link'"),
        ({"scale": "link"}, "link='log'"),
        ({"method": "fast"}, "'exact'"),
        ({"method": "exact"}, "method='auto'"),
        ({"max_rows": 0}, "at least 2"),
        ({"individual": 0.5}, "whole number"),
        ({"categorical": ["cont"]}, "Did you mean 'count'"),
        ({"X": X.assign(x=np.nan), "features": "x"}, "all of its values are missing"),
        ({"X": normal_table(10_000), "grid": {"a": range(90_000)}, "individual": True}, "individual=100"),
        ({"model": {}}, "at least one"),
        ({"model": "model.pkl"}, "got a str"),
        ({"model": LinearRegression}, "the class LinearRegression"),
        ({"model": LinearRegression()}, "must be fitted"),
        ({"model": make_pipeline(StandardScaler(), LinearRegression())}, "must be fitted"),
        ({"model": LinearRegression().fit(NUMBERS, NUMBERS["a"])}, "lacks 'a', 'b', 'c'"),
        ({"model": LinearRegression().fit(np.eye(3), [1, 2, 3])}, "3 columns, but X has 5"),
        ({"model": paribus.Model(never, offset="count")}, "name its link"),
        ({"model": paribus.Model(never, offset="cont", link="log")}, "Did you mean 'count'"),
    ],
)
def test_refused_before_any_work(arguments, message):
    with pytest.raises(paribus.ParibusError, match=message) as caught:
        partial_dependence(**{"model": never, "X": X} | arguments)
    assert isinstance(caught.value, ValueError | TypeError)
    assert "AssertionError" not in str(caught.value)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda t: np.where(t["a"] == 2, np.nan, 0), "At a = 2.0.*NaN"),
        (lambda t: np.where(t["a"] == 3, np.inf, 0), "At a = 3.0.*infinity"),
        (lambda t: np.zeros((t["a"] != 2).sum()), "At a = 2.0.*one prediction a row"),
        (lambda t: 1 / (not (t["a"] == 3).any()) * t["a"], "At a = 3.0.*ZeroDivisionError"),
        (lambda t: 1.0, "one prediction a row"),
        (lambda t: np.full(len(t), "1"), "must return numbers"),
    ],
)
def test_a_faulty_model_is_reported_with_the_grid_point(model, message):
    with pytest.raises(paribus.ParibusError, match=message):
        partial_dependence(model, NUMBERS, "a", grid={"a": [1, 2, 3, 4]})


def test_a_forests_probabilities_have_no_link_and_its_classes_are_listed():
    forest = RandomForestClassifier(3).fit(NUMBERS, np.where(NUMBERS["a"] > 0, "bad", "good"))
    with pytest.raises(paribus.ParibusError, match="scale='response'"):
        partial_dependence(forest, NUMBERS, scale="link")
    with pytest.raises(paribus.ParibusError, match="'bad', 'good'"):
        partial_dependence(forest, NUMBERS, output=1)


def test_columns_that_cannot_be_varied_are_skipped_when_all_were_asked_for():
    with pytest.warns(paribus.ParibusWarning, match="'b'|'c'") as caught:
        effects = partial_dependence(lambda t: t["a"], NUMBERS.assign(b=np.nan, c=[[1]] * 30))
    assert (list(effects), len(caught)) == (["a"], 2)
