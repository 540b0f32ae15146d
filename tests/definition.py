"""Partial dependence as the textbook has it, and the synthetic tables that it is tried on."""

import numpy as np
import pandas as pd


def with_value(X, name, value):
    if isinstance(X, np.ndarray):
        rows = X.copy()
        rows[:, name] = value
        return rows
    return X.assign(**{name: pd.Series([value] * len(X), index=X.index, dtype=X[name].dtype)})


def own_curves(predict, X, name, grid):
    """Shape (rows, grid) or (rows, grid, outputs)."""
    return np.stack([np.asarray(predict(with_value(X, name, value)), float) for value in grid], axis=1)


def definition(predict, X, name, grid, weights=None):
    return np.average(own_curves(predict, X, name, grid), axis=0, weights=weights)


def mixed_table(n=300, seed=0):
    """A column of each kind, and a target that depends on all of them."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "x": random.normal(size=n),
            "count": random.integers(0, 200, n),
            "colour": pd.Categorical(random.choice(["red", "green", "blue"], n), ["red", "green", "blue"]),
            "flag": random.random(n) < 0.4,
            "gappy": np.where(random.random(n) < 0.09, np.nan, random.random(n)),
        }
    )
    return X, mixed_model(X).to_numpy() + random.normal(0, 0.1, n)


def mixed_model(t):
    return t["x"] * (1 + (t["colour"] == "red")) + t["count"] / 100 * t["flag"] + t["gappy"].fillna(3) * t["x"] ** 2


def normal_table(n, names="abc", seed=0, correlation=0.0):
    """Standard normal columns, of which the first two are correlated."""
    values = np.random.default_rng(seed).normal(size=(n, len(names)))
    values[:, 1] = correlation * values[:, 0] + np.sqrt(1 - correlation**2) * values[:, 1]
    return pd.DataFrame(values, columns=list(names))
