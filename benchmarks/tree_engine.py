"""The whole public call on tree models, as a ratio to one `predict`, and beside other tools.

Data is synthetic: Friedman #1 with 20 features. Every feature gets 50 points, and a pair 20 by 20.
"""

import io
import itertools
import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from importlib.util import find_spec

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn import ensemble, inspection
from sklearn.datasets import make_friedman1
from timing import fastest, peak_megabytes, print_table

import paribus

ROWS, FEATURES, POINTS = 200_000, 20, 50
BOOSTER = {"n_estimators": 300, "num_leaves": 63, "verbose": -1}
FIRST_CALL = """
import time, numpy as np, paribus
from sklearn.tree import DecisionTreeRegressor
X = np.random.default_rng(0).random((50_000, 3))
model = DecisionTreeRegressor(max_depth=4).fit(X, X.sum(axis=1))
start = time.perf_counter()
paribus.partial_dependence(model, X, method="exact")
print(time.perf_counter() - start)
"""


@cache
def friedman(n_rows=ROWS):
    X, y = make_friedman1(n_rows, FEATURES, noise=1.0, random_state=0)
    return pd.DataFrame(X, columns=[f"x{j}" for j in range(FEATURES)]), y


@cache
def light():
    return lightgbm.LGBMRegressor(**BOOSTER).fit(*friedman())


@cache
def histogram():
    return ensemble.HistGradientBoostingRegressor(max_iter=300, max_leaf_nodes=63, early_stopping=False).fit(
        *friedman()
    )


def with_gaps_and_levels(X):
    """Three columns lose a tenth of their values, and three become twelve shuffled levels."""
    rng = np.random.default_rng(0)
    gaps = {name: X[name].mask(rng.random(len(X)) < 0.1) for name in ("x0", "x4", "x12")}
    levels = {name: pd.Categorical(rng.permutation(12)[(X[name] * 12).astype(int)]) for name in ("x3", "x10", "x11")}
    return X.assign(**gaps, **levels)


def cases():
    """Each case's name, model, rows and options."""
    X, y = friedman()
    yield "LightGBM, 300 trees of 63 leaves", light(), X, {}
    yield "the same, with weights", light(), X, {"weights": np.random.default_rng(0).random(ROWS)}
    yield "the same, all 190 pairs", light(), X, {"features": list(itertools.combinations(X.columns, 2))}
    mixed = with_gaps_and_levels(X)
    yield "LightGBM, missing values and categories", lightgbm.LGBMRegressor(**BOOSTER).fit(mixed, y), mixed, {}
    yield "histogram boosting, 300 trees of 63 leaves", histogram(), X, {}
    yield "XGBoost, 300 trees of depth 6", xgboost.XGBRegressor(n_estimators=300, max_depth=6).fit(X, y), X, {}
    X, y = friedman(50_000)
    yield "LightGBM classifier, probabilities", lightgbm.LGBMClassifier(**BOOSTER).fit(X, y > np.median(y)), X, {}
    X, y = friedman(20_000)
    forest = ensemble.RandomForestRegressor(100, max_features=0.3, n_jobs=-1, random_state=0)
    yield "random forest, 100 full-depth trees", forest.fit(X, y), X, {}


def seconds_for_curves(model, X, repeats=3, **options):
    paribus.partial_dependence(model, X.head(20_000), X.columns[0], method="exact")  # loads the kernels
    return fastest(lambda: paribus.partial_dependence(model, X, **options), repeats)


def speed_row(name, model, X, options):
    predict = fastest(lambda: getattr(model, "predict_proba", model.predict)(X))
    seconds = seconds_for_curves(model, X, **options)
    return name, f"{len(X):,}", f"{predict:.2f}", f"{seconds:.2f}", f"{seconds / predict:.2f}"


def peer_rows():
    """Each tool's time for all curves, against paribus on the same model, and its largest error."""
    X, _ = friedman()
    ours, exact = seconds_for_curves(histogram(), X), paribus.partial_dependence(histogram(), X)

    def by_sklearn(name, method, points):
        grid = {name: exact[name].grid[:points]}
        return inspection.partial_dependence(histogram(), X, [name], custom_values=grid, method=method)["average"][0]

    seconds = fastest(lambda: by_sklearn("x0", "brute", 3), 1) * FEATURES * POINTS / 3
    error = np.abs(by_sklearn("x0", "brute", 3) - exact["x0"].values[:3]).max()
    yield (
        "scikit-learn `brute` (3 points timed)",
        "histogram",
        f"{seconds:.0f}",
        f"{seconds / ours:.0f}",
        f"{error:.0e}",
    )
    seconds = fastest(lambda: [by_sklearn(name, "recursion", POINTS) for name in X])
    gaps = np.array([by_sklearn(name, "recursion", POINTS) - exact[name].values for name in X])
    error = f"{np.abs(gaps).max():.2g}; {np.abs(gaps - gaps.mean()).max():.2g} without the intercept"
    yield "scikit-learn `recursion`", "histogram", f"{seconds:.2f}", f"{seconds / ours:.2f}", error
    if find_spec("woodelf") is None:
        yield "woodelf-explainer (not installed)", "LightGBM", "", "", ""
        return
    from woodelf.pdp import woodelf_pdp

    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # its progress bar
        seconds = fastest(lambda: woodelf_pdp(light(), X, k=POINTS), 1)
    yield "woodelf-explainer", "LightGBM", f"{seconds:.1f}", f"{seconds / seconds_for_curves(light(), X):.0f}", ""


def scaling_row(n_rows):
    X, _ = friedman(n_rows)
    megabytes = peak_megabytes(lambda: paribus.partial_dependence(light(), X))
    seconds = seconds_for_curves(light(), X, repeats=2)
    return f"{n_rows:,}", f"{seconds:.2f}", f"{seconds / n_rows * 1e6:.2f}", f"{megabytes:.0f}"


def interactions_row():
    """The predict engine is timed on three features and their three pairs; each costs the same."""
    X, _ = friedman()
    pairs = list(itertools.combinations(X.columns, 2))
    exact = fastest(lambda: paribus.interactions(light(), X, pairs), 2)
    three = X[X.columns[:3]].head(500)
    rest = X[X.columns[3:]].head(500).to_numpy()

    def predict(rows):
        return light().booster_.predict(np.hstack([rows, np.resize(rest, (len(rows), rest.shape[1]))]))

    plain = fastest(lambda: paribus.interactions(predict, three), 1) * (FEATURES + len(pairs)) / 6
    return f"{exact:.1f}", f"{plain:.0f}", f"{exact / plain:.3f}"


def first_call_rows():
    with tempfile.TemporaryDirectory() as folder:
        for state in ("empty", "filled"):
            environment = os.environ | {"NUMBA_CACHE_DIR": folder}
            done = subprocess.run([sys.executable, "-c", FIRST_CALL], env=environment, capture_output=True, check=True)
            yield state, f"{float(done.stdout):.1f}"


def main():
    header = ["case", "rows", "predict (s)", "all curves (s)", "in predicts"]
    print_table("Tree models", header, [speed_row(*case) for case in cases()])
    print_table("Other tools", ["tool", "model", "seconds", "times paribus", "largest error"], list(peer_rows()))
    header = ["rows", "seconds", "seconds a million rows", "memory beyond the input (MB)"]
    print_table("LightGBM by number of rows", header, [scaling_row(n) for n in (200_000, 600_000, 2_000_000)])
    header = ["trees (s)", "predict engine (s, scaled from 3 pairs)", "ratio"]
    print_table("Interactions of all 190 pairs on 500 rows", header, [interactions_row()])
    print_table("First call in a new process", ["kernel cache", "seconds"], list(first_call_rows()))


if __name__ == "__main__":
    main()
