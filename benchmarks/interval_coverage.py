"""How often 95% intervals from a statsmodels covariance hold the truth, on synthetic tables of 400 rows."""

import sys

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit
from timing import print_table

import paribus

ROWS, CLUSTERS = 400, 50
SITES, GRID = np.arange(ROWS) % CLUSTERS, [-1.5, 0.0, 1.5]


def index(table):
    return np.asarray(-0.3 + 0.7 * table["a"] - 0.4 * table["b"])


def plain(X, design, random):
    return sm.OLS(index(X) + random.normal(size=ROWS), design).fit(), index


def uneven(X, design, random):
    return sm.OLS(index(X) + random.normal(0, 0.3 + X["a"].abs()), design).fit(cov_type="HC3"), index


def clustered(X, design, random):
    y = index(X) + random.normal(size=CLUSTERS)[SITES] + random.normal(size=ROWS)
    return sm.OLS(y, design).fit(cov_type="cluster", cov_kwds={"groups": SITES}, use_t=True), index


def logistic(X, design, random):
    return sm.Logit(random.binomial(1, expit(index(X))), design).fit(disp=0), lambda table: expit(index(table))


def counts(X, design, random):
    def mean(table):
        return np.exp(index(table) + table["log_years"].to_numpy())

    fitted = sm.GLM(random.poisson(mean(X)), design, sm.families.Poisson(), offset=X["log_years"]).fit()
    return paribus.Model(fitted, offset="log_years"), mean


def holds(fit, seed):
    random = np.random.default_rng(seed)
    a = 0.6 * random.normal(size=CLUSTERS)[SITES] + 0.8 * random.normal(size=ROWS)
    X = pd.DataFrame({"a": a, "b": 0.5 * a + random.normal(size=ROWS), "log_years": random.uniform(-1, 1, ROWS)})
    model, truth = fit(X, sm.add_constant(X[["a", "b"]]), random)
    slope = np.mean(truth(X.assign(a=a + 1e-6)) - truth(X.assign(a=a - 1e-6))) / 2e-6
    change = np.mean(truth(X.assign(a=a + 0.5, b=0.0)) - truth(X))
    found = [
        (paribus.slopes(model, X, "a")["a"], slope),
        (paribus.what_if(model, X, {"a": lambda v: v + 0.5, "b": 0}), change),
        (
            paribus.partial_dependence(model, X, "a", grid={"a": GRID}, level=0.95)["a"],
            np.array([truth(X.assign(a=value)).mean() for value in GRID]),
        ),
    ]
    return [np.mean((one.lower <= true) & (true <= one.upper)) for one, true in found]


if __name__ == "__main__":
    n_tables = int(sys.argv[1]) if sys.argv[1:] else 400
    fits = {
        "least squares": plain,
        "uneven noise, HC3": uneven,
        "50 clusters": clustered,
        "logit": logistic,
        "Poisson with an offset": counts,
    }
    rows = (
        [name, *(f"{one:.1%}" for one in np.mean([holds(fit, [n, seed]) for seed in range(n_tables)], axis=0))]
        for n, (name, fit) in enumerate(fits.items())
    )
    print_table("Intervals that hold the truth", ["model", "`slopes`", "`what_if`", "bands, at each point"], rows)
