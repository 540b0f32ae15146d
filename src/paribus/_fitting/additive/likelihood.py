"""Each kind of target as a response and weights for least squares, given the fit so far."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from paribus._fitting.additive.design import Features
from paribus._fitting.additive.sampler import LEAST_VARIANCE
from paribus._results.curve_draws import Link, linked, unlinked
from paribus._types import Floats

_OUTLYING = 3.0  # robust standard deviations
_MOST_OUTLYING = 0.1  # of the rows
_SPREAD_ROWS, _SPREAD_TERMS, _WIDEST = 20_000, 6, 4.0
_LEAST_INFORMATION = 0.03  # of a row of classes, beside the average: it keeps classes that are cleanly split in view


class Working(NamedTuple):
    response: Floats
    weights: Floats
    least_variance: float = LEAST_VARIANCE
    is_variance_known: bool = False
    inflation: float = 1.0
    is_uneven: bool = False
    n_outliers: int = 0
    dispersion: float | None = None


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The linear predictor is `origin + unit * coefficients`, so that priors mean the same in any units."""

    link: Link
    y: Floats  # a quantity, a rate, or 0 and 1
    weights: Floats  # the user's, with a mean of 1
    exposure: Floats
    origin: float
    unit: float

    @classmethod
    def of(cls, link: Link, y: Floats, weights: Floats | None, exposure: Floats | None) -> "Likelihood":
        weights = np.ones(len(y)) if weights is None else weights / weights.mean()
        exposure = np.ones(len(y)) if exposure is None else exposure
        own = cls(link, y, weights, exposure, 0.0, {"identity": 1.0, "log": 0.7, "logit": 1.5}[link])
        if link != "identity":
            return replace(own, origin=float(linked(link, np.array(np.average(y, weights=weights * exposure)))))
        tame = tamed(y)
        return replace(own, origin=float(tame.mean()), unit=float(tame.std() or y.std()))

    def first(self) -> Working:
        """Before any fit."""
        if self.link == "identity":
            # A slip of the pen must not decide the first fit, from which outliers are judged.
            return Working((tamed(self.y) - self.origin) / self.unit, self.weights)
        mean = np.exp(self.origin)
        start = np.log((self.y * self.exposure + mean * self.exposure.mean()) / (self.exposure + self.exposure.mean()))
        return self.given((start - self.origin) / self.unit if self.link == "log" else np.zeros(len(self.y)))

    def given(self, fitted: Floats, features: Features | None = None, doubts: Floats | None = None) -> Working:
        """`doubts` are the variances of the fitted values."""
        if self.link == "identity":
            assert features is not None
            assert doubts is not None
            return self._of_quantity(fitted, features, doubts)
        mean = unlinked(self.link, self.origin + self.unit * fitted)
        return self._of_counts(fitted, mean) if self.link == "log" else self._of_classes(fitted, mean)

    def _of_classes(self, fitted: Floats, chance: Floats) -> Working:
        information = chance * (1 - chance)
        information = np.maximum(information, _LEAST_INFORMATION * self.y.var())
        response = fitted + (self.y - chance) / information / self.unit
        return Working(response, self.weights * information * self.unit**2, 1.0, True, float(np.mean(self.weights**2)))

    def _of_counts(self, fitted: Floats, rate: Floats) -> Working:
        """The variance is a multiple of the negative binomial's."""
        expected, counts = rate * self.exposure, self.y * self.exposure
        pearson = self.weights * (counts - expected) ** 2 / expected
        least = 1.0 if np.allclose(counts, counts.round()) else LEAST_VARIANCE

        def deviance(excess: float) -> float:
            widening = 1 + excess * expected
            multiple = max(float(np.mean(pearson / widening)), least)
            return float(self.weights @ np.log(multiple * widening) + np.sum(pearson / widening) / multiple)

        excess = min([0.0, *(np.geomspace(0.01, 1000, 21) / expected.mean()).tolist()], key=deviance)
        weights = self.weights * expected / (1 + excess * expected) * self.unit**2
        errors = (self.y / rate - 1) / self.unit
        inflation = _inflation(self.weights, weights * errors**2)
        return Working(fitted + errors, weights, least, False, inflation, dispersion=float(pearson.mean()))

    def _of_quantity(self, fitted: Floats, features: Features, doubts: Floats) -> Working:
        response = (self.y - self.origin) / self.unit
        errors = response - fitted
        # Weights may say how precise a row is. If so, that is no reason to weigh it again.
        known = np.log(self.weights)[:, None] if np.ptp(self.weights) else np.zeros((len(errors), 0))
        spread, known_spread = _spreads(np.abs(errors), fitted, features, known)
        sizes = np.abs(errors) / (spread * known_spread)
        usual = max(1.4826 * float(np.median(sizes)), LEAST_VARIANCE**0.5)
        # Judged as if the row had been left out, since a fit bends towards a lone row.
        leverage = np.minimum(doubts / (usual * spread * known_spread) ** 2, 0.75)
        sizes /= 1 - leverage
        cut = max(_OUTLYING * usual, float(np.quantile(sizes, 1 - _MOST_OUTLYING)))
        weights = self.weights / spread**2 * (cut / np.maximum(sizes, cut)) ** 2
        weights /= weights.mean()
        # Rows that are held down pull less the farther they lie, so they take back what their weight seems to tell.
        told = 1 - 2 * weights[sizes > cut].sum() / len(weights)
        inflation = _inflation(self.weights, weights * errors**2) / max(told, 0.7) ** 2
        n_outliers = int((sizes > 2**0.5 * cut).sum())  # those that keep under half of their weight
        return Working(response, weights, inflation=inflation, is_uneven=bool(np.ptp(spread)), n_outliers=n_outliers)


def tamed(y: Floats) -> Floats:
    """With values that lie far beyond the bulk drawn in."""
    low, high = np.quantile(y, [0.05, 0.95])
    return np.clip(y, 2 * low - high, 2 * high - low) if low < high else y


def _inflation(weights: Floats, squares: Floats) -> float:
    """The sandwich variance over the nominal one: 1 for weights that are precisions, and Kish's for any others."""
    return max(float(weights @ squares / squares.sum()), 1.0) if squares.any() else 1.0


def _spreads(sizes: Floats, fitted: Floats, features: Features, known: Floats) -> tuple[Floats, Floats]:
    """Each row's spread beside the usual one: a log-linear function of the few columns that clearly explain it.

    The second factor is the part that the `known` columns explain.
    """
    ranks = np.searchsorted(np.sort(fitted), fitted) / len(fitted) - 0.5
    candidates = [
        ranks[:, None],
        np.abs(ranks)[:, None],
        (np.clip(fitted, *np.quantile(fitted, [0.01, 0.99])))[:, None],
    ]
    for knots in features.knots:
        own = [knots.scores[:, :8], np.eye(knots.size)[:, knots.n_points :]]
        own += [np.abs(knots.scores), knots.factors[:, 1:2]] * knots.has_shape
        candidates.append(knots.hats @ np.hstack(own))
    every = np.hstack([np.ones((len(sizes), 1)), known, *candidates])
    every[:, 1:] -= every[:, 1:].mean(axis=0)
    stride = -(-len(sizes) // _SPREAD_ROWS)
    columns, sizes = every[::stride], np.maximum(sizes[::stride], 1e-9)
    chosen = list(range(1 + known.shape[1]))
    slopes = np.append(np.log(np.quantile(sizes, 0.6)), np.zeros(known.shape[1]))
    for step in range(_SPREAD_TERMS + 1):
        inverse = np.linalg.pinv(columns[:, chosen])
        for _ in range(5):  # Fisher scoring of a gamma regression, with outliers cut
            excess = np.minimum(sizes / np.exp(columns[:, chosen] @ slopes), _WIDEST) - 1
            slopes += inverse @ excess
        apart = columns - columns[:, chosen] @ (inverse @ columns)
        gains = (excess @ apart) ** 2 / (((apart**2).sum(axis=0) + 1e-6 * len(sizes)) * excess.var() + 1e-100)
        if step == _SPREAD_TERMS or gains.max() < max(2 * np.log(len(gains)) + 2, len(sizes) / 300):
            break
        chosen.append(int(gains.argmax()))
        slopes = np.append(slopes, 0)
    parts = every[:, chosen] * slopes
    own = np.exp(parts[:, 1 + known.shape[1] :].sum(axis=1))
    return np.clip(own, 1 / _WIDEST, _WIDEST), np.exp(parts[:, 1 : 1 + known.shape[1]].sum(axis=1))
