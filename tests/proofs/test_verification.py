"""A reading that is damaged on purpose proves nothing false: the model's own predictions give it away."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from enumeration import assert_is_counterexample
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer
from sklearn.tree import DecisionTreeRegressor

from paribus import check_monotone
from paribus._engines import choose
from paribus._models.feed import Feed
from paribus._models.structure import DeclinedError
from paribus._proofs.prover import Prover
from paribus._proofs.trials import Trials
from paribus._proofs.verification import Verifier

RISING = {"a": "increasing"}
X = pd.DataFrame([(a, b) for a in range(10) for b in range(10)], columns=["a", "b"], dtype=float)
CALM = X[X["b"] < 3]
FALLING_LINE = LinearRegression().fit(X, X["b"] - X["a"])


def tree(y, rows=X):
    return DecisionTreeRegressor().fit(rows, y)


def vote(*trees):
    model = VotingRegressor([(str(j), one) for j, one in enumerate(trees)]).fit(X, X["a"])
    model.estimators_ = list(trees)
    return model


def swap_owners(reading):
    return replace(reading, sources=reading.sources[::-1])


def flip_signs(reading):
    field = "slopes" if hasattr(reading.core, "slopes") else "value"
    return replace(reading, core=replace(reading.core, **{field: -getattr(reading.core, field)}))


def drop_falling_term(reading):
    core = reading.core
    if hasattr(core, "slopes"):
        return replace(reading, core=replace(core, slopes=core.slopes.clip(0)))
    return replace(reading, core=replace(core, value=core.value.clip(0)))


def shifted(old, new, reach=1e-4):
    def shift(reading):
        threshold = reading.core.threshold
        return replace(
            reading, core=replace(reading.core, threshold=np.where(abs(threshold - old) < reach, new, threshold))
        )

    return shift


def damage(monkeypatch, change):
    read = Feed.structure
    monkeypatch.setattr(Feed, "structure", lambda feed, final, reading: read(feed, final, change(reading)))


FINE = X.assign(a=X["a"] + 0.002)
FAR = X.assign(a=X["a"] * 1e9)
# Each model falls with a somewhere, and its damaged reading nowhere.
CASES = {
    "a line's owners": (FALLING_LINE, swap_owners),
    "a tree's owners": (tree(-1.0 * (X["a"] > 5) * (X["b"] > 5)), swap_owners),
    "a line's sign": (FALLING_LINE, flip_signs),
    "a tree's sign": (tree(-1.0 * (X["a"] > 5) * (X["b"] > 5)), flip_signs),
    "a faint slope": (LinearRegression().fit(X, X["b"] - 1e-9 * X["a"]), drop_falling_term),
    "a tree": (vote(tree(X["a"] > 2), tree(-0.1 * (X["a"] > 5) * (X["b"] > 5))), drop_falling_term),
    "a threshold that hides a narrow dip": (
        vote(tree(-1.0 * (X["a"] > 5)), tree(2.0 * (X["a"] > 5), FINE)),
        shifted(5.501, 5.501, reach=0.01),
    ),
    "a threshold far from the rows": (
        vote(tree(-1.0 * (X["a"] > 5), FAR), tree(2.0 * (X["a"] > 6), FAR)),
        shifted(6e9, 6e9, reach=1e9),
    ),
    "another feature's threshold": (
        vote(tree(-1.0 * (X["a"] > 5) * (X["b"] > 6)), tree(1.0 * (X["a"] > 5) * (X["b"] > 7))),
        shifted(6.5, 8.5),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_damaged_reading_proves_nothing(name, monkeypatch):
    model, change = CASES[name]
    assert_is_counterexample(check_monotone(model, CALM, RISING, over="all")["a"], model.predict, "a")
    damage(monkeypatch, change)
    for seed in range(3):
        assert not check_monotone(model, CALM, RISING, over="all", seed=seed)


@pytest.mark.parametrize("name", CASES)
def test_the_comparison_alone_stands_between_the_damage_and_a_false_proof(name, monkeypatch):
    model, change = CASES[name]
    damage(monkeypatch, change)
    moves = Trials.moves
    monkeypatch.setattr(Trials, "moves", lambda *own: moves(*own)._replace(excesses=-np.ones(len(own[1].predictions))))
    monkeypatch.setattr(Verifier, "_ask_guard", lambda *_: None)
    assert "differ from those of its structure" in repr(check_monotone(model, CALM, RISING, over="all"))
    monkeypatch.setattr(Prover, "_verify", lambda *_: None)
    assert check_monotone(model, CALM, RISING, over="all").outcome == "proved"


def test_the_attempt_to_refute_works_without_the_comparison(monkeypatch):
    model, change = CASES["a tree"]
    damage(monkeypatch, change)
    monkeypatch.setattr(Verifier, "_bounds", lambda *_: (-np.inf, np.inf))
    assert_is_counterexample(check_monotone(model, CALM, RISING, over="all")["a"], model.predict, "a")


@pytest.mark.parametrize("change", [swap_owners, flip_signs, drop_falling_term, shifted(4.5, 5.5)])
@pytest.mark.parametrize("method", ["auto", "predict"])
def test_a_damaged_reading_proves_nothing_of_the_rows(change, method, monkeypatch):
    model = tree(-1.0 * (X["a"] == 5) * (X["b"] == 4))
    damage(monkeypatch, change)
    assert_is_counterexample(check_monotone(model, X, RISING, method=method)["a"], model.predict, "a")


@pytest.mark.parametrize("over", ["rows", "all"])
def test_nothing_is_proved_of_a_model_that_the_guard_turns_down(over, monkeypatch):
    def turn_down(*_):
        raise DeclinedError("its own predictions differ")

    model = tree(X["a"] + X["b"])
    assert check_monotone(model, X, RISING, over=over).outcome == "proved"
    monkeypatch.setattr(choose, "compare_with_model", turn_down)
    assert check_monotone(model, X, RISING, over=over).outcome == "undecided"


@pytest.mark.parametrize(
    ("dtype", "term"),
    [("int8", "12 * a"), ("uint8", "a - 5"), ("int16", "365 * a"), ("int32", "a ** 3"), ("int64", "2500 * a")],
)
def test_arithmetic_that_wraps_around_in_a_formula(dtype, term):
    rows = X[X["a"] >= 5].astype({"a": dtype})
    model = smf.ols(f"y ~ I({term}) + b", rows.assign(y=rows["a"] + rows["b"])).fit()
    result = check_monotone(model, rows, {"a": "increasing", "b": "increasing"}, over="all")
    assert_is_counterexample(result["a"], model.predict, "a")
    assert result["b"].outcome == "proved"
    assert check_monotone(model, rows, RISING, over={"a": (5, 10)}).outcome == "proved"


@pytest.mark.parametrize("after", [[], [KBinsDiscretizer(3, encode="ordinal", strategy="uniform")]])
def test_arithmetic_that_wraps_around_in_a_step(after):
    rows = X.astype({"a": "int8"})
    squared = make_pipeline(FunctionTransformer(np.square), *after)
    model = make_pipeline(make_column_transformer((squared, ["a"])), LinearRegression()).fit(rows, X["a"])
    assert_is_counterexample(check_monotone(model, rows, RISING, over={"a": (0, None)})["a"], model.predict, "a")
    assert check_monotone(model, rows, RISING, over={"a": (0, 11)}).outcome == "proved"
