"""The cost of regions beside effector's, and of slopes and what_if beside one predict."""

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.svm import SVR
from timing import fastest, print_table

import paribus


def synthetic(n_rows):
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, 10))
    y = X[:, 0] * np.sign(X[:, 1]) + np.sin(2 * X[:, 2]) + X[:, 3] * X[:, 4] + X[:, 5] + random.normal(size=n_rows)
    return X, y


def regions(n_rows):
    import effector

    X, y = synthetic(n_rows)
    model = LGBMRegressor(verbose=-1).fit(X, y).booster_
    paribus.regions(model, X)  # kernels are loaded once

    def peer():
        effector.PDP(X, model.predict, nof_instances="all").find_regions(features="all")  # its depth is 2 too

    predict, ours, theirs = (
        fastest(lambda: model.predict(X)),
        fastest(lambda: paribus.regions(model, X)),
        fastest(peer, 1),
    )
    return [f"{n_rows:,}", f"{ours:.2f} s", f"{ours / predict:.1f}", f"{theirs / predict:.0f}", f"{theirs / ours:.0f}×"]


def changes(name, estimator):
    X, y = synthetic(2_000)
    X = pd.DataFrame(X, columns=list("abcdefghij"))
    model, counts = estimator.fit(X, y), []

    def counting(table):
        counts.append(len(table))
        return model.predict(table)

    def cost(call, each):
        counts.clear()
        call(counting)
        seconds = fastest(lambda: call(model), 2)
        return f"{seconds / fastest(lambda: model.predict(X)) / each:.2f} ({sum(counts) / len(X) / each:.2f})"

    slopes = cost(lambda model: paribus.slopes(model, X, list("abcd")), 4)
    return [name, slopes, cost(lambda model: paribus.what_if(model, X, {"a": lambda v: v * 1.1, "b": 0}), 1)]


if __name__ == "__main__":
    header = ["rows", "paribus", "in predicts", "effector, in predicts", "faster by"]
    print_table("Regions of 10 features, LightGBM, depth 2", header, map(regions, (1_000, 5_000)))
    slow = {"support vectors": SVR(), "random forest": RandomForestRegressor(200, max_features=3, random_state=0)}
    header = ["model", "`slopes`, predicts a feature", "`what_if`, predicts"]
    print_table(
        "Slopes and what-if, 2,000 rows: by time, and in brackets by rows predicted",
        header,
        (changes(*one) for one in slow.items()),
    )
