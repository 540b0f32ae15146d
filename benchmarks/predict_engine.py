"""The predict engine beside scikit-learn's method="brute", on the same grids; and what it costs around the model."""

import subprocess
import sys
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.inspection import partial_dependence as sklearn_partial_dependence
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from timing import fastest, peak_megabytes, print_table

import paribus

by_predicting = partial(paribus.partial_dependence, method="predict", progress=False)


def frame(n_rows, n_features=10):
    X, y = make_friedman1(n_rows, n_features, random_state=0)
    return pd.DataFrame(X).add_prefix("x"), y


def beside_brute(title, model, X, features, target):
    effects = by_predicting(model, X, features)

    def brute():
        for name, curve in effects.items():
            found = sklearn_partial_dependence(model, X, [name], custom_values={name: curve.grid}, method="brute")
            np.testing.assert_allclose(found["average"][0], curve.values)

    ours, theirs = fastest(partial(by_predicting, model, X, features)), fastest(brute)
    return title, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}", target


def share_outside(model, X):
    inside = []

    def timed(rows):
        start = time.perf_counter()
        predictions = model.predict(rows)
        inside.append(time.perf_counter() - start)
        return predictions

    whole = fastest(partial(by_predicting, timed, X), repeats=1)
    return f"{1 - sum(inside) / whole:.1%}"


def growth():
    rows = []
    for n_rows in (100_000, 1_000_000):
        X, y = frame(n_rows, 20)
        call = partial(by_predicting, Ridge().fit(X[:5000], y[:5000]), X, ["x0", "x1"])
        megabytes, seconds = peak_megabytes(call), fastest(call, repeats=2)
        rows.append((f"{n_rows:,}", f"{seconds:.2f}", f"{seconds / n_rows * 1e6:.1f}", f"{megabytes:.0f}"))
    header = ["rows", "seconds", "seconds a million rows", "MB beyond the input (target 300)"]
    print_table("Two curves of a ridge regression with 20 features", header, rows)


def imports():
    def seconds(code):
        return fastest(partial(subprocess.run, [sys.executable, "-c", code], check=True), repeats=5)

    pandas = seconds("import pandas")
    lines = ("import paribus", "from paribus import partial_dependence")
    print_table(
        "Importing",
        ["", "over `import pandas`", "target"],
        [(f"`{c}`", f"{seconds(c) / pandas:.2f}", 2) for c in lines],
    )


def main():
    warnings.filterwarnings("ignore", "Stochastic Optimizer")
    growth()  # first, while the process has freed no memory that it could reuse
    small, y = frame(200)
    small["kind"] = np.resize(list("abcd"), 200)
    steps = make_column_transformer((OneHotEncoder(), ["kind"]), remainder=StandardScaler())
    pipeline = make_pipeline(steps, Ridge()).fit(small, y)
    X, y = frame(20_000)
    array = X.to_numpy().copy(order="C")
    network, on_array = (MLPRegressor(max_iter=5, random_state=0).fit(rows, y) for rows in (X, array))
    cases = [
        ("Pipeline, 200 rows, 10 curves", pipeline, small, list(X), 10),
        ("MLP, 20,000 rows of a DataFrame, 3 curves", network, X, list(X)[:3], 1),
        ("MLP, 20,000 rows of an array, 3 curves", on_array, array, [0, 1, 2], 1),
        ("Ridge, 20,000 rows of an array, 3 curves", Ridge().fit(array, y), array, [0, 1, 2], 1),
        (
            "Histogram boosting, 5,000 rows, 3 curves",
            HistGradientBoostingRegressor().fit(X, y),
            X[:5000],
            list(X)[:3],
            1,
        ),
    ]
    header = ["case", "paribus, seconds", "scikit-learn, seconds", "times faster", "target"]
    print_table("The predict engine and scikit-learn's brute", header, [beside_brute(*case) for case in cases])
    shares = [("DataFrame", share_outside(network, X), "10%"), ("array", share_outside(on_array, array), "10%")]
    print_table("Time outside an MLP's predict, 20,000 rows", ["table", "share", "target"], shares)
    imports()


if __name__ == "__main__":
    main()
