"""Synthetic effects whose direction and form are known by construction, for the study of verdicts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd


def logistic(t, centre, steepness):
    return 1 / (1 + np.exp(-steepness * (t - centre)))


# For each form, families of rising or peaked functions of t in [0, 1]: a formula and its parameters' ranges.
FAMILIES = {
    "linear": {"line": (lambda t: t,)},
    "saturating": {
        "log": (lambda t, k: np.log(np.maximum(1 + k * t, 0.3)), (6, 60)),
        "root": (lambda t, p: np.maximum(t, 0) ** p, (0.3, 0.5)),
        "exponential": (lambda t, k: -np.exp(-k * t), (2.5, 10)),
        "Michaelis-Menten": (lambda t, k: 1 - k / np.maximum(t + k, k / 2), (0.04, 0.4)),
        "cap": (np.minimum, (0.2, 0.65)),
        "tanh": (lambda t, k: np.tanh(k * t), (2, 6)),
    },
    "accelerating": {
        "power": (lambda t, p: np.maximum(t, 0) ** p, (2, 4)),
        "exponential": (lambda t, k: np.exp(k * np.minimum(t, 1.1)), (2, 6)),
        "hinge": (np.maximum, (0.35, 0.8)),
    },
    "s-shaped": {
        "logistic": (logistic, (0.35, 0.65), (10, 30)),
        "ramp": (lambda t, c, w: np.clip(t, c - w, c + w), (0.4, 0.6), (0.1, 0.22)),
    },
    "step": {"step": (lambda t, c: 1.0 * (t > c), (0.12, 0.88))},
    "peak": {
        "parabola": (lambda t, c: -((np.clip(t, -0.1, 1.1) - c) ** 2), (0.33, 0.67)),
        "bump": (lambda t, c, w: np.exp(-(((t - c) / w) ** 2) / 2), (0.25, 0.75), (0.07, 0.2)),
        "tent": (lambda t, c: -np.abs(t - c), (0.25, 0.75)),
    },
    "irregular": {
        "sine": (lambda t, n, phase: np.sin(2 * np.pi * (n * t + phase)), (1.6, 4), (0, 1)),
        "two steps": (lambda t, a, b, h: h * (t > a) + (t > b), (0.15, 0.35), (0.65, 0.85), (0.7, 1.4)),
    },
}
# How a feature's rows are spread. Each is rescaled so that its 1st and 99th percentiles are t = 0 and 1.
LAWS = {
    "uniform": lambda rng, n: rng.uniform(size=n),
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: rng.lognormal(0, rng.uniform(0.7, 1.3), n),
}


@dataclass(frozen=True)
class Effect:
    """One feature's true effect."""

    form: str
    direction: str
    family: str
    law: str
    function: Callable  # of the feature, in its own units


@dataclass(frozen=True)
class Problem:
    """A table, its additive truth, and a noisy target."""

    X: pd.DataFrame
    effects: dict[str, Effect]
    y: np.ndarray

    def truth(self, table):
        return sum(effect.function(np.asarray(table[name])) for name, effect in self.effects.items())


def pick(rng, options):
    return list(options)[rng.integers(len(options))]


def draw_feature(rng, rows, size):
    """A column in random units, and an effect of a random form whose standard deviation over it is `size`."""
    law = rng.choice(list(LAWS), p=[0.6, 0.25, 0.15])
    x = (LAWS[law](rng, rows) + rng.uniform(-50, 50)) * 10 ** rng.uniform(-3, 5)
    if size == 0:
        return x, Effect("flat", "flat", "none", law, np.zeros_like)
    form = pick(rng, FAMILIES)
    family = pick(rng, FAMILIES[form])
    formula, *ranges = FAMILIES[form][family]
    parameters = [rng.uniform(*bounds) for bounds in ranges]
    low, high = np.percentile(x, [1, 99])

    def shape(values):
        return formula((values - low) / (high - low), *parameters)

    sign = rng.choice([-1, 1])
    factor = sign * size / shape(x).std()
    direction = "increasing" if sign > 0 else "decreasing"
    if form == "peak" or family == "sine":
        direction = "mixed"
    if form == "peak" and sign < 0:
        form = "valley"
    return x, Effect(form, direction, family, law, lambda values: factor * shape(values))


def draw_problem(seed, rows=2000):
    """One to four features with an effect, one or two with none, and noise of 20% to 70% of the signal."""
    rng = np.random.default_rng(seed)
    unit = 10 ** rng.uniform(-1, 4)
    sizes = [*(unit * rng.uniform(0.3, 1, rng.integers(1, 5))), *[0] * rng.integers(1, 3)]
    drawn = {f"x{i}": draw_feature(rng, rows, size) for i, size in enumerate(rng.permutation(sizes))}
    signal = sum(effect.function(x) for x, effect in drawn.values())
    y = signal + rng.normal(0, rng.uniform(0.2, 0.7) * signal.std(), rows) + unit * rng.uniform(-100, 100)
    X = pd.DataFrame({name: x for name, (x, _) in drawn.items()})
    return Problem(X, {name: effect for name, (_, effect) in drawn.items()}, y)
