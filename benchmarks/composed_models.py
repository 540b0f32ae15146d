"""Composed and additive models: wrapped boosters beside their bare cores, and additive models beside `predict`."""

from functools import partial

import numpy as np
import pandas as pd
from category_encoders import TargetEncoder
from interpret.glassbox import ExplainableBoostingClassifier
from lightgbm import LGBMClassifier, LGBMRegressor
from optbinning import BinningProcess, Scorecard
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_friedman1
from sklearn.ensemble import BaggingRegressor, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from timing import fastest, print_table

import paribus

FITTED_ROWS, WRAPPED_ROWS, ADDITIVE_ROWS = 5_000, 30_000, 100_000
BOOSTER = {"n_estimators": 200, "verbose": -1}

values, y = make_friedman1(ADDITIVE_ROWS, 20, random_state=0)
X = pd.DataFrame(values, columns=[f"x{j}" for j in range(20)])
train, amount = X[:FITTED_ROWS], np.exp(y[:FITTED_ROWS] / 10)
is_high = amount > np.median(amount)


def seconds(model, rows, repeats=2, **options):
    return fastest(partial(paribus.partial_dependence, model, rows, **options), repeats)


def wrapped():
    """Each model with its rows, and its bare cores with theirs."""
    rows, booster = X[:WRAPPED_ROWS], LGBMClassifier(**BOOSTER).fit(train, is_high)
    held_out = X[-FITTED_ROWS:], y[-FITTED_ROWS:] + np.random.default_rng(0).normal(0, 3, FITTED_ROWS) > np.median(y)
    for method in ("sigmoid", "isotonic"):
        model = CalibratedClassifierCV(FrozenEstimator(booster), method=method).fit(*held_out)
        yield f"calibrated, {method}", model, rows, [booster], rows
    model = CalibratedClassifierCV(LGBMClassifier(**BOOSTER), cv=3).fit(train, is_high)
    yield "calibrated, 3 folds", model, rows, [fold.estimator for fold in model.calibrated_classifiers_], rows
    members = [(str(n), LGBMClassifier(**BOOSTER, num_leaves=n)) for n in (15, 31)]
    model = VotingClassifier(members, voting="soft").fit(train, is_high)
    yield "soft voting of 2", model, rows, model.estimators_, rows
    model = BaggingRegressor(LGBMRegressor(**BOOSTER), 3, random_state=0).fit(train.to_numpy(), amount)
    yield "bagging of 3", model, rows.to_numpy(), model.estimators_, rows.to_numpy()
    # On the same scale, the bare core is the booster with a log link.
    model = TransformedTargetRegressor(LGBMRegressor(**BOOSTER), func=np.log, inverse_func=np.exp).fit(train, amount)
    yield "target's logarithm", model, rows, [LGBMRegressor(**BOOSTER, objective="gamma").fit(train, amount)], rows
    levels = rows.assign(**{name: (rows[name] * 12).astype(int).astype(str) for name in ("x0", "x3", "x7", "x8")})
    model = make_pipeline(TargetEncoder(), LGBMClassifier(**BOOSTER)).fit(levels[:FITTED_ROWS], is_high)
    yield "category_encoders' TargetEncoder", model, levels, [model[-1]], model[0].transform(levels)


def beside_cores(title, model, rows, cores, their_rows):
    ours, bare = seconds(model, rows, method="exact"), sum(seconds(core, their_rows, method="exact") for core in cores)
    return title, f"{ours:.2f}", f"{bare:.2f}", f"{ours / bare:.2f}"


def additive():
    machine = ExplainableBoostingClassifier(outer_bags=1, max_rounds=100, smoothing_rounds=10, n_jobs=1)
    machine.fit(train, is_high)
    yield f"EBM with {len(machine.term_features_) - 20} pairs, probability", machine
    card = Scorecard(BinningProcess(list(X), max_n_prebins=10), LogisticRegression()).fit(train, is_high)
    yield "scorecard, probability", card
    yield "scorecard, points", card.score


def beside_predict(title, model):
    """`predict` takes as long for each curve, so one is timed."""
    ours, plain = seconds(model, X, method="exact"), 20 * seconds(model, X, 1, features="x0", method="predict")
    return title, f"{ours:.2f}", f"{plain:.0f}", f"{plain / ours:.0f}"


def main():
    print_table(
        f"Wrapped LightGBM models of 200 trees: 20 curves on {WRAPPED_ROWS:,} synthetic rows (target: at most 2)",
        ["model", "seconds", "bare cores", "ratio"],
        [beside_cores(*case) for case in wrapped()],
    )
    print_table(
        f"Additive models: 20 curves on {ADDITIVE_ROWS:,} synthetic rows (target: at least 50)",
        ["model", "seconds", "`predict`", "times faster"],
        [beside_predict(*case) for case in additive()],
    )


if __name__ == "__main__":
    main()
