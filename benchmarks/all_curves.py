"""All curves of the usual kinds of model, as a ratio to one `predict`, and beside other tools.

But for the flights, data is synthetic, as in `tree_engine`.
"""

import io
import itertools
import warnings
from contextlib import redirect_stderr, redirect_stdout

import catboost
import lightgbm
import numpy as np
from sklearn import inspection
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from timing import fastest, print_table
from tree_engine import (
    BOOSTER,
    FEATURES,
    POINTS,
    flights,
    friedman,
    histogram,
    light,
    print_speeds,
    seconds_for_curves,
    usual_cases,
)
from woodelf.pdp import woodelf_pdp

import paribus


def mixing_cases():
    """Models in which a feature moves columns that other features move too."""
    X, y = (part.sample(50_000, random_state=0) for part in flights())
    options = {"cat_features": ["carrier", "origin", "dest"], "verbose": 0, "allow_writing_files": False}
    yield "CatBoost with counters, 300 trees, flights", catboost.CatBoostRegressor(300, **options).fit(X, y), X, {}
    (X, y), derived = friedman(50_000), {"product": lambda t: t["x0"] * t["x1"]}
    booster = lightgbm.LGBMRegressor(**BOOSTER).fit(X.assign(**derived), y)
    yield "LightGBM with a column derived from 2 features", paribus.Model(booster, derived=derived), X, {}
    X, y = friedman(20_000)
    yield "PCA, then ridge", make_pipeline(PCA(10), Ridge()).fit(X, y), X, {}
    yield "PLS regression", PLSRegression(5).fit(X, y), X, {}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network = MLPRegressor(hidden_layer_sizes=(64, 32), max_iter=10, random_state=0).fit(X, y)
    yield "MLP of 64 and 32 units", network, X, {}


def peer_row(tool, model, seconds, ours, error=""):
    return tool, model, f"{seconds:.2f}", f"{ours:.3f}", f"{seconds / ours:,.1f}", error


def peer_rows():
    """Each tool's time for all curves, against paribus on the same model, and its largest error."""
    X, _ = friedman()
    ours, exact = seconds_for_curves(histogram(), X), paribus.partial_dependence(histogram(), X)

    def errors(name, method, points):
        grid = {name: exact[name].grid[:points]}
        found = inspection.partial_dependence(histogram(), X, [name], custom_values=grid, method=method)
        return found["average"][0] - exact[name].values[:points]

    gaps = []
    seconds = fastest(lambda: gaps.append(errors("x0", "brute", 3)), 1) * FEATURES * POINTS / 3
    yield peer_row("scikit-learn `brute` (3 points timed)", "histogram", seconds, ours, f"{np.abs(gaps).max():.0e}")
    gaps = []
    seconds = fastest(lambda: gaps.extend(errors(name, "recursion", POINTS) for name in X))
    error = f"{np.abs(gaps).max():.2g}; {np.abs(gaps - np.mean(gaps)).max():.2g} without the intercept"
    yield peer_row("scikit-learn `recursion`", "histogram", seconds, ours, error)
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # its progress bar
        seconds = fastest(lambda: woodelf_pdp(light(), X, k=POINTS), 1)
    yield peer_row("woodelf-explainer", "LightGBM", seconds, seconds_for_curves(light(), X))


if __name__ == "__main__":
    print_speeds("All curves", itertools.chain(usual_cases(), mixing_cases()))
    header = ["tool", "model", "seconds", "paribus (s)", "times paribus", "largest error"]
    print_table("Other tools", header, list(peer_rows()))
