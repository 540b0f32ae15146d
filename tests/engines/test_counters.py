"""CatBoost with counters of categories, against its own predictions."""

import pickle
from functools import cache

import catboost
import numpy as np
import pandas as pd
import pytest
from exact_checks import assert_declined, assert_exact, chosen
from hypothesis import given, settings
from hypothesis import strategies as st

import paribus
from paribus._engines.counters import engine

pytestmark = pytest.mark.filterwarnings("ignore:The grid of .* has levels that no row has")

LEVELS = ["shop", "flag", "region"]
GRID = {"shop": ["s0", "s3", "새 가게", "s1"], "region": [0, 2, 99]}  # each has a level that no model has seen


def synthetic(n_rows=300, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "a": rng.normal(size=n_rows),
            "shop": rng.choice([f"s{i}" for i in range(7)], n_rows),
            "flag": rng.choice(["no", "yes"], n_rows),
            "b": rng.integers(9, size=n_rows),
            "region": rng.integers(4, size=n_rows),
        }
    )
    y = (
        3 * (X["a"] > 0) * (X["shop"] < "s3")
        + 2 * (X["flag"] == "no") * (X["region"] % 2)
        + X["b"] * (X["shop"] == "s5")
    )
    return X.assign(a=X["a"].mask(rng.random(n_rows) < 0.1)), y + rng.normal(size=n_rows) / 4


def fit(kind=catboost.CatBoostRegressor, target=lambda y: y, seed=0, **options):
    X, y = synthetic(seed=seed)
    # CatBoost combines features in counters only from 200 trees up, unless it is told to.
    options = {
        "iterations": 25,
        "depth": 4,
        "max_ctr_complexity": 4,
        "model_size_reg": 0,
        "random_seed": seed,
        **options,
    }
    return kind(cat_features=LEVELS, verbose=0, allow_writing_files=False, thread_count=1, **options).fit(X, target(y))


@cache
def regressor():
    return fit(iterations=60)


def new_rows(n_rows=60):
    X = synthetic(n_rows, seed=100)[0]
    X.loc[:4, "shop"], X.loc[3:6, "region"], X.loc[7, "flag"] = "unseen", -1, "maybe"
    return X


def assert_counted(model, **options):
    assert isinstance(chosen(model, new_rows(), **options)[0].exact, engine.CounterEngine)
    assert_exact("trees", model, new_rows(), grid=GRID, **options)


def test_counters_of_levels_borders_and_one_hot_levels():
    core = chosen(regressor(), new_rows())[0].exact.structure.core
    assert {core.elements[i].kind for one in core.projections for i in one.elements} == {"level", "above", "is"}
    assert_counted(regressor())
    assert_counted(regressor(), features=["shop", "a"])
    assert_counted(regressor(), features=["shop", "region"])


@pytest.mark.parametrize(
    "counter",
    [
        "Borders:TargetBorderCount=3",
        "Buckets:TargetBorderCount=2",
        "BinarizedTargetMeanValue:TargetBorderCount=3",
        "Counter:Prior=30",
    ],
)
def test_kinds_of_counter(counter):
    assert_counted(fit(simple_ctr=[counter], combinations_ctr=[counter]))


@pytest.mark.parametrize("scale", ["response", "link"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_classifiers(n_classes, scale):
    assert_counted(fit(catboost.CatBoostClassifier, lambda y: pd.qcut(y, n_classes, labels=False)), scale=scale)


@pytest.mark.parametrize("scale", ["response", "link"])
def test_an_offset(scale):
    model = paribus.Model(fit(target=np.abs, loss_function="Poisson"), offset="exposure")
    assert_exact("trees", model, new_rows().assign(exposure=np.linspace(-1, 1, 60)), 1e-9, scale=scale)


@settings(max_examples=8)
@given(st.integers(0, 999), st.integers(1, 7), st.sampled_from(["Min", "Max"]), st.sampled_from([0, 2, 4]))
def test_random_models(seed, depth, nan_mode, one_hot):
    model = fit(seed=seed, depth=depth, nan_mode=nan_mode, one_hot_max_size=one_hot, iterations=15)
    assert_exact("trees", model, new_rows(), grid=GRID)


def test_in_small_blocks_and_after_pickling(monkeypatch):
    monkeypatch.setattr(engine, "_BLOCK_ROWS", 17)
    assert_counted(regressor())
    exact, plain, table = chosen(regressor(), new_rows())
    np.testing.assert_allclose(pickle.loads(pickle.dumps(exact.exact)).sums(table, None)[1], plain.sums(table, None)[1])


def test_only_a_large_job_is_worth_the_engine():
    assert paribus.partial_dependence(regressor(), new_rows(), "a")["a"].method == "predict"
    assert paribus.partial_dependence(regressor(), synthetic(30_000)[0], "a")["a"].method == "trees"


def test_trees_that_are_not_symmetric_are_declined():
    assert_declined("not symmetric", fit(grow_policy="Depthwise"), new_rows())


@pytest.mark.parametrize(
    "options",
    [
        {"loss_function": "MultiRMSE", "target": lambda y: np.column_stack([y, y**2])},
        {"simple_ctr": ["Borders:TargetBorderCount=1", "Borders:TargetBorderCount=3"]},
    ],
)
def test_counters_that_the_export_confuses_are_declined_without_the_guard(options):
    assert_declined("several targets", fit(**options), new_rows())


def test_a_shrunk_model_that_keeps_tables_of_its_lost_trees():
    model = regressor().copy()
    model.shrink(9)
    assert_counted(model)


def test_no_proof_rests_on_counters():
    """A counter of a border can undo what the plain splits on that feature do."""
    model = fit(monotone_constraints={"b": 1})
    assert isinstance(chosen(model, new_rows())[0].exact, engine.CounterEngine)
    with pytest.raises(ValueError, match="CTR"):
        paribus.partial_dependence(model, new_rows(), "b", grid="splits")
    assert paribus.check_monotone(model, new_rows(), {"b": "increasing"}, over="all")["b"].outcome != "proved"
