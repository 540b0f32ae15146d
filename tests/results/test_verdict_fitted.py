"""Verdicts see through the staircases and the jitter of trees fitted to noisy rows."""

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from xgboost import XGBRegressor

from paribus._results.verdict import judge

EFFECTS = [
    (lambda t: -t, "decreasing", "linear"),
    (lambda t: 1 - np.exp(-5 * t), "increasing", "saturating"),
    (lambda t: 1.0 * (t > 0.3), "increasing", "step"),
    (lambda t: 2 * abs(t - 0.6), "mixed", "valley"),
    (np.zeros_like, "flat", "flat"),
]


@pytest.mark.parametrize(
    "model",
    [RandomForestRegressor(50, random_state=0), LGBMRegressor(n_jobs=1, verbose=-1), XGBRegressor(n_jobs=1)],
    ids=lambda model: type(model).__name__,
)
def test_fitted_trees_get_the_verdicts_of_the_truth(model):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(2000, len(EFFECTS)))
    model.fit(X, sum(f(x) for (f, _, _), x in zip(EFFECTS, X.T, strict=True)) + rng.normal(0, 0.2, 2000))
    grid, spread = np.linspace(0.01, 0.99, 50), float(model.predict(X).std())
    found = []
    for column in range(len(EFFECTS)):
        rows = np.tile(X[:100], (50, 1))
        rows[:, column] = np.repeat(grid, 100)
        values = model.predict(rows).reshape(50, 100).mean(axis=1, dtype=float)
        found.append(judge("x", "number", grid, values, spread=spread))
    assert [(verdict.direction, verdict.form) for verdict in found] == [effect[1:] for effect in EFFECTS]
    assert found[0].slope == pytest.approx(-1, rel=0.25)
    assert (found[2].at, found[3].at) == pytest.approx((0.3, 0.6), abs=0.05)
