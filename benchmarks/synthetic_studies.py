"""Synthetic studies whose truth is known: six inputs correlated at 0.8, of which four have an effect.

No true shape is of a family in the additive model's dictionary, but for the line and the step, which have no others.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

import paribus

CONDITIONS = ("plain", "sites", "drift", "heavy tails", "uneven spread", "product", "classes", "counts")
NOISE = 0.6


class Truth(NamedTuple):
    form: str  # "flat" for an idle input
    at: float | None
    change: Callable  # of the average, between two values


class Study(NamedTuple):
    table: pd.DataFrame
    keywords: dict
    truths: dict


def _shape(random, t_at):
    """A function of t, which runs from 0 to 1 over the input's bulk, and the exact place of a step or a turn."""
    place, u = t_at(random.uniform(0.3, 0.7)), random.uniform()

    def up(t):
        return np.maximum(t, 0)

    shapes = {
        "linear": [lambda t: t],
        "saturating": [
            lambda t: np.arctan((4 + 8 * u) * (t + 0.03)),
            lambda t: special.erf((2 + 3 * u) * t),
            lambda t: t / np.sqrt(t**2 + (0.12 + 0.25 * u) ** 2),
        ],
        "accelerating": [
            lambda t: np.sinh((2.5 + 2 * u) * np.minimum(t, 1.15)),
            lambda t: up(t - 0.2 - 0.3 * u) ** 1.4,
            lambda t: 1 / (1.25 + 0.3 * u - np.minimum(t, 1.05)),
        ],
        "step": [lambda t: 1.0 * (t > place)],
        "s-shaped": [
            lambda t: special.betainc(4 + 3 * u, 4 + 3 * u, np.clip(t - place + 0.5, 0, 1)),
            lambda t: np.exp(-np.exp(-(9 + 5 * u) * (t - place))),
        ],
        "peak": [lambda t: 1 / (1 + ((t - place) / (0.12 + 0.15 * u)) ** 2), lambda t: -np.hypot(t - place, 0.1)],
    }
    form = random.choice(list(shapes), p=[0.25, 0.2, 0.15, 0.15, 0.1, 0.15])
    return shapes[form][random.integers(len(shapes[form]))], place if form in ("step", "peak") else None


def _inputs(random, n_rows, condition):
    """Where rows share their noise they share part of their inputs too, or chance could make no effect."""
    normal = random.normal(size=(n_rows, 7))
    if condition == "sites":
        normal = np.sqrt(0.5) * (normal + random.normal(size=(12, 7))[np.arange(n_rows) % 12])
    if condition == "drift":
        normal = np.column_stack([_wandering(random, n_rows, 0.85) for _ in range(7)])
    normal = np.sqrt(0.8) * normal[:, :1] + np.sqrt(0.2) * normal[:, 1:]
    laws = (stats.norm.cdf, lambda z: z, lambda z: np.exp(0.6 * z))
    columns = [laws[random.integers(3)](z) * 10 ** random.uniform(-3, 4) for z in normal.T]
    return pd.DataFrame({f"x{j}": x + random.integers(2) * 5 * x.std() for j, x in enumerate(columns)})


def _wandering(random, n_rows, kept):
    path = [random.normal()]
    for shock in random.normal(size=n_rows - 1):
        path.append(kept * path[-1] + np.sqrt(1 - kept**2) * shock)
    return np.array(path)


def study(seed, condition="plain", n_rows=200):
    random = np.random.default_rng([seed, CONDITIONS.index(condition)])
    X = _inputs(random, n_rows, condition)
    predictor, places = _predictor(random, X, random.permutation(X.columns)[:4].tolist(), condition)
    table, keywords = _observed(random, X, predictor(X).to_numpy(), condition)
    mean = {"classes": special.expit, "counts": lambda eta: 3 * np.exp(eta)}.get(condition, lambda eta: eta)
    return Study(table, keywords, _truths(predictor, X, places, mean, table.get("exposure")))


def planted(random, X, active):
    """A signal in these inputs of any table, and the truth about all of them."""
    predictor, places = _predictor(random, X, active, "plain")
    return predictor(X), _truths(predictor, X, places, lambda eta: eta, None)


def _predictor(random, X, active, condition):
    terms, places = {}, {}
    for name in active:
        low, high = X[name].quantile([0.01, 0.99])
        shape, place = _shape(
            random, lambda share, x=X[name], low=low, high=high: (x.quantile(share) - low) / (high - low)
        )
        values = shape((X[name] - low) / (high - low))
        scale = random.choice([-1, 1]) * random.uniform(0.8, 1.2) / values.std() * (0.4 if condition == "counts" else 1)
        terms[name] = (shape, low, high - low, scale, values.mean())
        places[name] = None if place is None else low + place * (high - low)
    standard = {name: (X[name].mean(), X[name].std()) for name in active[:2]}
    together = 0.7 / np.prod([(X[name] - mean) / spread for name, (mean, spread) in standard.items()], axis=0).std()

    def predictor(table):
        total = sum(
            scale * (shape((table[name] - low) / width) - mean)
            for name, (shape, low, width, scale, mean) in terms.items()
        )
        product = np.prod([(table[name] - mean) / spread for name, (mean, spread) in standard.items()], axis=0)
        return total + (condition == "product") * together * product

    return predictor, places


def _truths(predictor, X, places, mean, weights):
    def change(name, *span):
        start, end = (mean(predictor(X.assign(**{name: value}))) for value in span)
        return np.average(end - start, weights=weights)

    truths = {}
    for name, curve in paribus.partial_dependence(predictor, X, method="predict").items():
        at = curve.verdict.at if places.get(name) is None else places[name]
        truths[name] = Truth(curve.verdict.form, at, partial(change, name))
    return truths


def tally(found, truths):
    counts = Counter()
    for name, truth in truths.items():
        one = found[name]
        counts["sizes"] += 1
        counts["sizes held"] += one.size.lower <= truth.change(*one.span) <= one.size.upper
        if truth.form == "flat":
            counts.update({"idle": 1, "false effects": one.status == "effect", "called none": one.status == "none"})
            continue
        counts.update({"effects": 1, "found": one.status == "effect", "denied": one.status == "none"})
        counts.update({"true form": one.form == truth.form, "wrong form": one.form not in (None, truth.form)})
        if one.form == truth.form and one.at is not None:
            counts.update({"places": 1, "places held": one.at.lower <= truth.at <= one.at.upper})
    return counts


def _observed(random, X, predictor, condition):
    n_rows = len(X)
    noise = NOISE * random.normal(size=n_rows)
    if condition == "classes":
        return X.assign(y=random.uniform(size=n_rows) < special.expit(predictor)), {}
    if condition == "counts":
        exposure = random.uniform(0.3, 3, n_rows)
        counts = random.poisson(3 * exposure * np.exp(predictor) * random.gamma(5, 1 / 5, n_rows))
        return X.assign(y=counts, exposure=exposure), {"exposure": "exposure"}
    if condition == "sites":
        site = np.arange(n_rows) % 12
        return X.assign(y=predictor + noise + 0.8 * random.normal(size=12)[site], site=site), {"groups": "site"}
    if condition == "drift":
        drift = 0.8 * _wandering(random, n_rows, 0.95)
        return X.assign(y=predictor + 0.7 * noise + drift, day=np.arange(n_rows)), {"time": "day"}
    if condition == "heavy tails":
        noise = NOISE * random.standard_t(2.5, n_rows)
    if condition == "uneven spread":
        noise *= np.exp(0.6 * stats.norm.ppf(X[random.choice(X.columns)].rank() / (n_rows + 1)))
    return X.assign(y=predictor + noise), {}
