import numpy as np
import pandas as pd
import pytest
from definition import normal_table
from sklearn.svm import SVR

import paribus
from paribus import partial_dependence


def effects_of(rows, features=None, **options):
    return partial_dependence(lambda t: np.zeros(len(t)), rows, features, **{"grid": 12, "max_rows": 2} | options)


@pytest.mark.parametrize("n_rows", [200, 5000])
@pytest.mark.parametrize("n_features", [3, 50])
def test_a_correlated_pair_is_flagged_and_named_among_independent_features(n_features, n_rows):
    effects = effects_of(normal_table(n_rows, [f"v{j}" for j in range(n_features)], correlation=0.95))
    for name, partner in (("v0", "v1"), ("v1", "v0")):
        assert effects[name].unsupported[[0, -1]].min() > 0.5
        assert f"Correlated with {partner}:" in effects[name].notes[0]
    assert "ALE" in repr(effects)
    assert max(curve.unsupported.max() for curve in list(effects.values())[2:]) == 0


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_rows", [100, 3000])
def test_independent_features_of_every_kind_are_not(n_rows, weighted):
    random = np.random.default_rng(n_rows)
    kinds = [
        lambda: random.lognormal(0, 2, n_rows),
        lambda: random.poisson(0.5, n_rows),
        lambda: random.random(n_rows) < 0.05,
        lambda: random.choice(list("abcdefgh"), n_rows),
        lambda: np.where(random.random(n_rows) < 0.2, np.nan, random.exponential(size=n_rows)),
    ]
    rows = pd.DataFrame({f"v{j}": kinds[j % 5]() for j in range(50)})
    effects = effects_of(rows, [*rows, ("v0", "v3")], weights=random.exponential(size=n_rows) if weighted else None)
    assert max(effect.unsupported.max() for effect in effects.values()) < 0.1
    assert effects.summary()["note"].isna().all()


def test_a_level_that_decides_a_number():
    rows = normal_table(1000).assign(kind=["car", "bus"] * 500)
    rows["a"] += 20 * (rows["kind"] == "bus")
    effects = effects_of(rows, ["kind", "a"], grid={"a": [0, 10, 20, 99]})
    assert effects["kind"].unsupported == pytest.approx([0.5, 0.5], abs=0.05)
    assert effects["a"].unsupported == pytest.approx([0.5, 1, 0.5, 1], abs=0.05)


def test_a_total_that_follows_from_its_parts():
    rows = normal_table(2000, "abcdef")
    curve = effects_of(rows.assign(total=rows.sum(axis=1)), "total")["total"]
    assert curve.unsupported.mean() > 0.5


def test_a_surface_is_backed_along_the_diagonal_only():
    shares = effects_of(normal_table(3000, correlation=0.95), ("a", "b"))["a", "b"].unsupported
    assert (np.diag(shares).max(), shares[0, -1], shares[-1, 0]) == (0, 1, 1)


def test_an_idle_compound_under_an_svr_is_flagged_and_ale_shows_it_small():
    rows = normal_table(400, correlation=0.97)
    model = SVR(C=10).fit(rows, 3 * rows["a"])
    assert "Correlated with a" in partial_dependence(model, rows, "b")["b"].notes[0]
    local = paribus.ale(model, rows)
    assert local["b"].importance < 0.3 * local["a"].importance
