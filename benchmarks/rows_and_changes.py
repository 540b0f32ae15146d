"""`explain` as a ratio to one `predict` of the table, and `compare` as a ratio to `partial_dependence`.

The data is synthetic: Friedman #1 with 200,000 rows and 20 features. Each booster has 300 trees.
"""

import tempfile
import time
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn.datasets import make_friedman1
from timing import print_table

import paribus

ROWS, FEATURES, TRAINED = 200_000, 20, 20_000
LIGHT = {"n_estimators": 300, "num_leaves": 63, "verbose": -1}


def seconds(call):
    """By the clock, and of processor time."""
    start = np.array([time.perf_counter(), time.process_time()])
    call()
    return [time.perf_counter(), time.process_time()] - start


def measure(name, model, X, y, saved):
    model.fit(X[:TRAINED], y[:TRAINED])
    predict = getattr(model, "predict_proba", model.predict)
    cutoff = 0.5 if hasattr(model, "predict_proba") else float(np.median(y))
    paribus.partial_dependence(model, X).save(saved)  # which also compiles the kernels
    calls = [
        lambda: predict(X),
        lambda: paribus.explain(model, X, 17, cutoff=cutoff),
        lambda: paribus.partial_dependence(model, X),
        lambda: paribus.compare(saved, model, X),
    ]
    once, explained, curves, compared = np.median([[seconds(call) for call in calls] for _ in range(3)], axis=0)
    return name, *(f"{clock:.2f} ({work:.2f})" for clock, work in (once, explained / once, compared / curves))


def main():
    X, y = make_friedman1(ROWS, FEATURES, noise=1.0, random_state=0)
    X = pd.DataFrame(X).add_prefix("x")
    models = {
        "LightGBM regressor": (lightgbm.LGBMRegressor(**LIGHT), y),
        "LightGBM classifier": (lightgbm.LGBMClassifier(**LIGHT), y > np.median(y)),
        "XGBoost regressor": (xgboost.XGBRegressor(n_estimators=300), y),
    }
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(name, model, X, own, Path(folder, "before.json")) for name, (model, own) in models.items()]
    header = ["model", "predict, s", "explain, in predicts (target 0.5)", "compare, in partial_dependence (target 1.2)"]
    print_table("One row, and a saved result: by the clock (and in processor time)", header, rows)


if __name__ == "__main__":
    main()
