"""Synthetic tables and models for judging regions: additive truths, and the same with one planted switch."""

import numpy as np
import pandas as pd

SHAPES = {
    "tuned": [
        lambda x: x,
        lambda x: x**2,
        lambda x: np.sin(2 * x),
        lambda x: (x > 0.3) * 1.0,
    ],
    "fresh": [
        lambda x: np.abs(x - 0.4),
        lambda x: np.tanh(3 * x),
        lambda x: np.exp(-2 * x**2),
        lambda x: np.maximum(x, -0.5),
        lambda x: np.floor(x),
        lambda x: np.log1p(np.exp(2 * x)),
    ],
}


def boosters():
    from lightgbm import LGBMRegressor
    from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
    from xgboost import XGBRegressor

    return {
        "LightGBM": lambda: LGBMRegressor(verbose=-1),
        "XGBoost": XGBRegressor,
        "histogram boosting": HistGradientBoostingRegressor,
        "gradient boosting": GradientBoostingRegressor,
    }


class Case:
    """4 to 8 inputs, of which about a third are idle. With a switch, x0's effect changes where x1 passes `cut`."""

    def __init__(self, seed, shapes, has_switch):
        random = np.random.default_rng(seed)
        n_rows, width = random.choice([300, 1000, 3000]), random.integers(4, 9)
        shared = random.choice([0, 0, 0.5])  # the correlation of any two inputs
        values = shared**0.5 * random.normal(size=(n_rows, 1)) + (1 - shared) ** 0.5 * random.normal(
            size=(n_rows, width)
        )
        values = np.tanh(0.8 * values) * 2 if random.random() < 0.5 else values
        self.X = pd.DataFrame(values, columns=[f"x{j}" for j in range(width)])
        self._shapes = [shapes[j] for j in random.integers(len(shapes), size=width + 1)]
        deviations = np.array([shape(values[:, 0]).std() for shape in self._shapes])
        sizes = random.uniform(0.3, 1.5, width) * ((random.random(width) < 0.67) | (np.arange(width) == 0))
        self._sizes = np.append(sizes, has_switch * random.choice([-1, 1]) * random.uniform(1.5, 3)) / deviations
        self.cut = np.quantile(values[:, 1], random.uniform(0.2, 0.8))
        truth = self.truth(self.X)
        self.y = truth + random.normal(0, random.choice([0.2, 0.5, 1.0]) * truth.std(), n_rows)

    def truth(self, table):
        x = np.asarray(table)
        terms = [*x.T, x[:, 0]]
        *added, switched = (
            size * shape(term) for size, shape, term in zip(self._sizes, self._shapes, terms, strict=True)
        )
        return sum(added) + switched * (x[:, 1] > self.cut)

    def is_found(self, regions):
        """Whether x0's rows are first split on x1, within 5% of its range of the cut."""
        cuts = [value for one in regions for name, _, value in one.conditions[:1] if name == "x1"]
        return any(abs(value - self.cut) <= 0.05 * np.ptp(self.X["x1"]) for value in cuts)
