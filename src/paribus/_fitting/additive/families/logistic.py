"""Probabilities: of classes, of successes out of trials, and shares. The log-odds are η."""

import numpy as np
from scipy import special

from paribus._fitting.additive.families.base import LaplaceFamily, mean_curvature
from paribus._fitting.additive.sampler import Random, slice_step
from paribus._fitting.task import Task
from paribus._results.provenance import Noise
from paribus._types import Floats

_UNIT = 1.5
_CONCENTRATION_BOUNDS = np.log([0.3, 1e7])


class Logistic(LaplaceFamily):
    """Bernoulli's likelihood of `shares`, to the power of `strength`."""

    link = "logit"
    strength: Floats | float = 1.0

    def __init__(self, task: Task, shares: Floats) -> None:
        super().__init__(task)
        self.shares = shares
        usual = np.clip(np.average(shares, axis=1, weights=task.weights), 1e-6, 1 - 1e-6)
        self.centres = special.logit(usual)
        self._around = special.logit((shares + usual[:, None]) / 2)[None]
        self.unit = _UNIT if np.isin(shares, [0, 1]).all() else min(2 * float(self._around.std()) + 0.01, _UNIT)

    def mean(self, predictors: Floats) -> Floats:
        return np.asarray(special.expit(predictors))

    def log_likelihood(self, output: int, own: Floats) -> Floats:
        return np.asarray(self.strength * (self.shares[output] * own - np.logaddexp(0, own)))

    def derivatives(self, own: Floats) -> tuple[Floats, Floats]:
        chances = special.expit(own)
        return self.strength * (self.shares - chances), self.strength * chances * (1 - chances)


class TwoClasses(Logistic):
    """One predictor, for the second class."""

    rows_a_state = 10

    def __init__(self, task: Task) -> None:
        super().__init__(task, task.outcomes.T[1:])


class Classes(Logistic):
    """Multinomial: each class has a predictor, and the probability exp ηₖ / Σ exp η.

    A row's curvature is proportional to diag(p) − pp'. So given the other classes, class k's response moves with the
    mean of their predictors, weighted by their probabilities.
    """

    rows_a_state = 10
    is_response_fixed = False

    def __init__(self, task: Task) -> None:
        super().__init__(task, task.outcomes.T)
        self.centres, self._around = np.log(special.expit(self.centres)), np.log(special.expit(self._around))

    def mean(self, predictors: Floats) -> Floats:
        return np.asarray(special.softmax(predictors, axis=0))

    def start(self) -> Floats:
        each = special.softmax(self._around, axis=1).clip(1e-9, 1 - 1e-9)
        self._chances = each.mean(axis=0)
        self._totals = self._chances.sum(axis=0)  # 1, but for the clipping
        variances = self._chances * (1 - self._chances)
        curvatures = (
            variances * mean_curvature(special.logit(each), each, each * (1 - each)).sum(axis=0) / variances.sum(axis=0)
        )
        self._expanded = self._around.mean(axis=0) - self.centres[:, None]
        self._responses, self._precisions = (
            self._expanded + (self.shares - self._chances) / curvatures,
            curvatures * self.weights,
        )
        return self._precisions

    def response(self, output: int, predictors: Floats | None) -> Floats:
        if predictors is None:
            return np.asarray(self._responses[output])
        moves, own = predictors - self._expanded, self._chances[output]
        moves[output] = 0
        moved = np.einsum("kn,kn->n", self._chances, moves)
        return np.asarray(self._responses[output] + moved / (self._totals - own))

    def log_likelihoods(self, output: int, predictors: Floats) -> Floats:
        whole = predictors + self.centres[:, None]
        whole -= whole.max(axis=0)
        exact = np.einsum("kn,kn->n", self.shares, whole) - np.log(np.exp(whole).sum(axis=0))
        normal = -self._precisions[output] @ (self.response(output, predictors) - predictors[output]) ** 2 / 2
        return np.array([self.weights @ exact, normal])


class Shares(Logistic):
    """Shares of an unknown whole, with variance φ p (1 − p): a quasi-likelihood (Papke and Wooldridge 1996)."""

    def __init__(self, task: Task) -> None:
        super().__init__(task, task.y[None])
        self.strength = float(task.y.mean() * (1 - task.y.mean()) / (task.y.var() + 1e-12))

    def resample(self, predictors: Floats, random: Random) -> None:
        chances = special.expit(predictors[0])
        pearson = self.weights @ ((self.shares[0] - chances) ** 2 / (chances * (1 - chances) + 1e-4))
        self.strength = float(np.clip(random.chisquare(self.weights.sum()) / (pearson + 1e-12), 1, 1e6))


class Trials(Logistic):
    """Beta-binomial: each row's own chance is beta with the mean p and the concentration c, whose log is uniform."""

    def __init__(self, task: Task) -> None:
        assert task.trials is not None
        super().__init__(task, task.y[None])
        self._trials, self._successes, self.concentration = task.trials, task.y * task.trials, 20.0

    def log_likelihood(self, output: int, own: Floats) -> Floats:
        return self._log_density(own, self.concentration)

    def derivatives(self, own: Floats) -> tuple[Floats, Floats]:
        chances, c = special.expit(own.clip(-25, 25)), self.concentration
        rising = [
            special.digamma(count + c * share) - special.digamma(c * share)
            for count, share in ((self._successes, chances), (self._trials - self._successes, 1 - chances))
        ]
        variances = chances * (1 - chances)
        return c * variances * (rising[0] - rising[1]), self._trials * variances / self._inflation

    def resample(self, predictors: Floats, random: Random) -> None:
        def log_density(log_concentration: float) -> float:
            return float(self.weights @ self._log_density(predictors[0], np.exp(log_concentration)))

        drawn = slice_step(log_density, np.log(self.concentration), _CONCENTRATION_BOUNDS, random)
        self.concentration = float(np.exp(drawn))

    @property
    def noise(self) -> Noise:
        return Noise(dispersion=float(self._inflation.mean()))

    @property
    def _inflation(self) -> Floats:
        return 1 + (self._trials - 1) / (self.concentration + 1)

    def _log_density(self, own: Floats, concentration: float) -> Floats:
        a, b = (concentration * special.expit(sign * own.clip(-25, 25)) for sign in (1, -1))
        return np.asarray(
            special.betaln(self._successes + a, self._trials - self._successes + b) - special.betaln(a, b)
        )
