"""The first model of `all_curves` on more rows and on interactions, and the first call in a new process."""

import itertools
import os
import subprocess
import sys
import tempfile

import numpy as np
from all_curves import FEATURES, friedman, light, seconds_for_curves
from timing import fastest, peak_megabytes, print_table

import paribus

FIRST_CALL = """
import time, numpy as np, paribus
from sklearn.tree import DecisionTreeRegressor
X = np.random.default_rng(0).random((50_000, 3))
model = DecisionTreeRegressor(max_depth=4).fit(X, X.sum(axis=1))
start = time.perf_counter()
paribus.partial_dependence(model, X, method="exact")
print(time.perf_counter() - start)
"""


def scaling_row(n_rows):
    X, _ = friedman(n_rows)
    seconds = seconds_for_curves(light(), X, repeats=2)
    megabytes = peak_megabytes(lambda: paribus.partial_dependence(light(), X))  # with the kernels loaded
    return f"{n_rows:,}", f"{seconds:.2f}", f"{seconds / n_rows * 1e6:.2f}", f"{megabytes:.0f}"


def interactions_row():
    """The predict engine is timed on three features and their three pairs; each costs the same."""
    X, _ = friedman()
    pairs = list(itertools.combinations(X.columns, 2))
    exact = fastest(lambda: paribus.interactions(light(), X, pairs), 2)
    three = X[X.columns[:3]].head(500)
    rest = X[X.columns[3:]].head(1).to_numpy()

    def predict(rows):
        return light().booster_.predict(np.hstack([rows, rest.repeat(len(rows), axis=0)]))

    plain = fastest(lambda: paribus.interactions(predict, three), 1) * (FEATURES + len(pairs)) / 6
    return f"{exact:.1f}", f"{plain:.0f}", f"{exact / plain:.3f}"


def first_call_rows():
    with tempfile.TemporaryDirectory() as folder:
        for state in ("empty", "filled"):
            environment = os.environ | {"NUMBA_CACHE_DIR": folder}
            done = subprocess.run([sys.executable, "-c", FIRST_CALL], env=environment, capture_output=True, check=True)
            yield state, f"{float(done.stdout):.1f}"


def main():
    header = ["rows", "seconds", "seconds a million rows", "memory beyond the input (MB)"]
    print_table("LightGBM by number of rows", header, [scaling_row(n) for n in (200_000, 600_000, 2_000_000)])
    header = ["trees (s)", "predict engine (s, scaled from 3 pairs)", "ratio"]
    print_table("Interactions of all 190 pairs on 500 rows", header, [interactions_row()])
    print_table("First call in a new process", ["kernel cache", "seconds"], list(first_call_rows()))


if __name__ == "__main__":
    main()
