"""Proofs for all inputs: large boosters, and small models that are monotone though their single trees are not."""

import importlib.util
import itertools
import time

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.ensemble import GradientBoostingRegressor
from timing import print_table
from xgboost import XGBClassifier

import paribus

N_FEATURES, N_SMALL = 20, 30
PEER_SECONDS = 1.5  # for each small model


def timed_check(model, X, feature):
    start = time.perf_counter()
    outcome = paribus.check_monotone(model, X, {feature: "increasing"}, over="all").outcome
    return outcome, time.perf_counter() - start


def boosters():
    random = np.random.default_rng(0)
    X = random.normal(size=(10_000, N_FEATURES))
    y = X @ np.linspace(0.2, 1, N_FEATURES) + np.exp(X[:, 0] / 2 + X[:, 1] / 2) + random.logistic(size=len(X)) > 1
    X[random.random(X.shape) < 0.02] = np.nan
    for signs, target in (((1,) * N_FEATURES, "proved in 1"), (None, "refuted in 5")):
        for name, model in (
            ("LightGBM", LGBMClassifier(n_estimators=500, monotone_constraints=signs, verbose=-1)),
            ("XGBoost", XGBClassifier(n_estimators=500, learning_rate=0.1, monotone_constraints=signs)),
        ):
            model.fit(X, y)
            outcomes, times = zip(*(timed_check(model, X, j) for j in range(0, N_FEATURES, 5)), strict=True)
            title = f"{name}, {'constrained' if signs else 'unconstrained'}"
            yield title, ", ".join(set(outcomes)), f"{max(times):.2f}", target


def small_models():
    """Boosted on every point of a grid. Splits lie between the points, so the grid shows which are monotone."""
    for seed in itertools.count():
        random = np.random.default_rng(seed)
        shape = random.integers(3, 7, random.integers(3, 6))
        X = np.indices(shape).reshape(len(shape), -1).T.astype(float)
        waves = np.sin(X[:, 1:] @ random.normal(size=(len(shape) - 1, 2)))
        y = X[:, 0] * (1.5 + waves[:, 0]) + 2 * waves[:, 1]
        model = GradientBoostingRegressor(n_estimators=random.integers(20, 80), learning_rate=0.3, random_state=0)
        model.fit(X, y)
        rises = [np.diff(one.predict(X).reshape(shape), axis=0).min() for one in (model, *model.estimators_[:, 0])]
        if rises[0] >= 0 and min(rises[1:]) < 0:
            yield model, X


def by_veritas(model, X):
    """For each step of the feature, whether the model before it less the model after it can be above zero."""
    import veritas

    start, trees = time.perf_counter(), veritas.get_addtree(model, silent=True)
    for value in np.unique(X[:, 0])[:-1]:
        before, after = (trees.prune({0: veritas.Interval(at - 0.1, at + 0.1)}) for at in (value, value + 1))
        config = veritas.Config(veritas.HeuristicType.MAX_OUTPUT)
        config.ignore_state_when_worse_than, config.stop_when_num_solutions_exceeds = 1e-9, 1
        search, reason = config.get_search(before.concat_negated(after)), veritas.StopReason.NONE
        while reason in (veritas.StopReason.NONE, veritas.StopReason.OUT_OF_TIME):
            if time.perf_counter() - start > PEER_SECONDS:
                return "undecided", time.perf_counter() - start
            reason = search.steps(200)
        if reason != veritas.StopReason.NO_MORE_OPEN or search.num_solutions():
            return "refuted" if search.num_solutions() else "undecided", time.perf_counter() - start
    return "proved", time.perf_counter() - start


def main():
    print_table(
        "Boosters of 500 trees and 20 features, all inputs",
        ["Model", "Outcome", "Seconds a feature", "Target"],
        boosters(),
    )
    cases, provers = list(itertools.islice(small_models(), N_SMALL)), {"paribus": lambda *case: timed_check(*case, 0)}
    if importlib.util.find_spec("veritas"):
        provers["Veritas"] = by_veritas
    rows = []
    for name, prove in provers.items():
        outcomes, times = zip(*(prove(*case) for case in cases), strict=True)
        counts = [outcomes.count(outcome) for outcome in ("proved", "undecided", "refuted")]
        rows.append([name, *counts, f"{np.median(times):.3f}", f"{max(times):.3f}"])
    print_table(
        f"{N_SMALL} small models that are monotone though their single trees are not",
        ["Prover", "Proved", "Undecided", "Refuted", "Median seconds", "Most seconds"],
        rows,
    )


if __name__ == "__main__":
    main()
