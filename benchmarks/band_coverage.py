"""How often refit bands cover the true centred curve of a linear model, on synthetic samples."""

import numpy as np
from sklearn.linear_model import LinearRegression
from timing import print_table

import paribus

SLOPES = np.array([2.0, -1.0, 0.0])


def coverage(level, samples, refits=100):
    """The share of grid points, over all features and samples, at which the band holds the truth."""
    covered = []
    for seed in range(samples):
        random = np.random.default_rng(seed)
        X = random.normal(size=(200, 3))
        y = X @ SLOPES + random.normal(size=200)
        for j, curve in paribus.refit_bands(LinearRegression(), X, y, None, refits, level, seed=seed, n_jobs=1).items():
            nearest = curve.grid[np.abs(X[:, [j]] - curve.grid).argmin(axis=1)]
            truth = SLOPES[j] * (curve.grid - nearest.mean())
            covered.append(((curve.lower <= truth) & (truth <= curve.upper)).mean())
    return float(np.mean(covered))


def main():
    rows = [(f"{level:.0%}", f"{coverage(level, samples=100):.1%}") for level in (0.5, 0.9)]
    print_table("Refit bands: 100 samples of 200 rows, 3 features, 100 refits", ["level", "coverage"], rows)


if __name__ == "__main__":
    main()
