import numpy as np
import pandas as pd
import pytest

import paribus


def table(kind):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(6_000, 9))).add_prefix("x")
    if kind == "correlated, with gaps":  # so that every feature gets ALE, and a point for missing
        X = X.add(3 * random.normal(size=len(X)), axis=0).mask(random.random(X.shape) < 0.05)
    return (X * 5).round().clip(-15, 15).astype("category") if kind == "levels" else X


def interacting(t):
    t = t.astype(float).fillna(0)
    return t @ np.arange(19, 10, -1) + 3 * (
        t["x0"] * t["x1"] + t["x2"] * t["x3"] + t["x4"] * t["x5"] + t["x0"] * t["x2"]
    )


def scored(X, **keywords):
    """The rows that the model was handed, and the findings."""
    sizes = []

    def model(t):
        sizes.append(len(t))
        return interacting(t)

    content = paribus.report(model, X, interacting(X), **keywords)._content
    return sum(sizes), content


@pytest.mark.parametrize("kind", ["plain", "correlated, with gaps", "levels"])
@pytest.mark.parametrize("max_rows", [10, 100])
def test_the_stated_bound_holds(kind, max_rows):
    count, content = scored(table(kind), max_rows=max_rows)
    assert count <= max_rows * (150 * 9 + 400) + 10_000
    assert content.pairings or max_rows == 10


def test_a_pair_and_a_claim_add_what_is_stated():
    X, keywords = table("plain"), {"features": ["x7", "x8"], "max_rows": 100}
    more = scored(X, pairs=[("x7", "x8")], monotone={"x8": "increasing"}, **keywords)[0] - scored(X, **keywords)[0]
    assert 0 < more <= (50 + 250) * 100
