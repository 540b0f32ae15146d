"""What the sampler needs of a family: a normal response with known precisions, for each linear predictor."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paribus._fitting.additive.knots import Knots
from paribus._fitting.additive.sampler import Random
from paribus._fitting.task import Task
from paribus._results.curve_draws import Link
from paribus._results.provenance import Noise
from paribus._types import Floats

_EXPANDED_AROUND = 16  # draws


class Family:
    """A likelihood and its link. Arrays of linear predictors have a row for each output, and leave out `centres`."""

    link: Link = "identity"
    unit: float  # a large effect, on the scale of the link: the unit of every prior
    centres: Floats  # (outputs,)
    is_exact = True  # whether the normal response has the family's own likelihood
    is_response_fixed = True  # between two calls of `precisions`
    rows_a_state = 1  # how many rows it takes to tell anything of a drift

    def __init__(self, task: Task) -> None:
        self.task = task
        weights = np.ones(len(task.y)) if task.given_weights is None else task.given_weights / task.given_weights.max()
        # Weights are relative, so they add up to the effective number of rows (Kish 1965).
        self.weights = weights * weights.sum() / (weights @ weights)

    def start(self) -> Floats:
        """The first precisions, before there is any fit."""
        raise NotImplementedError

    def precisions(self, predictors: Floats, random: Random) -> Floats:
        """Draw the family's own parameters, and give each row's precision."""
        raise NotImplementedError

    def response(self, output: int, predictors: Floats | None) -> Floats:
        raise NotImplementedError

    def expand(self, draws: Floats) -> None:
        """Move a Laplace approximation to these draws of the predictors."""

    def log_likelihoods(self, output: int, predictors: Floats) -> Floats:
        """The exact log-likelihood, and that of the normal response. Only a family that is not exact is asked."""
        raise NotImplementedError

    def settle(self, predictors: Floats, inputs: Sequence[Knots]) -> None:
        """Choose the form of the noise, from a first fit."""

    def typical_variance(self, precisions: Floats) -> float:
        """The variance of a typical row's noise, on the scale of the link."""
        return float(np.median(self.weights / precisions))

    def mean(self, predictors: Floats) -> Floats:
        """The expected target, from predictors with their centres. Outputs run along the first axis."""
        return predictors

    def task_without(self, shared: Floats) -> Task:
        """The task, less what its rows owe to their groups and days. Probabilities can't be parted from that."""
        return replace(self.task, y=self.task.y - shared[0]) if self.link == "identity" else self.task

    def with_shared(self, predictions: Floats, shared: Floats) -> Floats:
        """The reverse of `task_without`: put groups and days back into predictions of shape (rows, outputs)."""
        return predictions + shared.T if self.link == "identity" else predictions

    @property
    def noise(self) -> Noise:
        return Noise()


class LaplaceFamily(Family):
    """A likelihood that is not normal, and the normal one that is closest to it.

    With the log-likelihood's slope g and curvature h averaged over some draws of η, the normal response is
    z = mean(η) + g / h, with precision h. A Metropolis step makes up the difference.
    """

    is_exact = False
    _around: Floats  # (draws, outputs, rows)

    @property
    def bend_width(self) -> float:
        """Over how much of η a row's log-likelihood bends."""
        return 1.0

    def log_likelihood(self, output: int, own: Floats) -> Floats:
        raise NotImplementedError

    def derivatives(self, own: Floats) -> tuple[Floats, Floats]:
        """Each row's slope, and its curvature as a positive number, for (draws, outputs, rows)."""
        raise NotImplementedError

    def resample(self, predictors: Floats, random: Random) -> None:
        """Draw the dispersion, if there is one."""

    def start(self) -> Floats:
        slopes, curvatures = self.derivatives(self._around)
        width = self.bend_width
        curvatures = mean_curvature(self._around / width, slopes * width, curvatures * width**2) / width**2
        self._responses: Floats = self._around.mean(axis=0) + slopes.mean(axis=0) / curvatures
        self._precisions: Floats = curvatures * self.weights
        return np.asarray(self._precisions)

    def precisions(self, predictors: Floats, random: Random) -> Floats:
        self.resample(predictors + self.centres[:, None], random)
        return self.start()

    def response(self, output: int, predictors: Floats | None) -> Floats:
        return np.asarray(self._responses[output] - self.centres[output])

    def expand(self, draws: Floats) -> None:
        kept = self._around if len(self._around) > 1 else self._around[:0]
        self._around = np.concatenate([kept, draws + self.centres[:, None]])[-_EXPANDED_AROUND:]

    def log_likelihoods(self, output: int, predictors: Floats) -> Floats:
        own = predictors[output] + self.centres[output]
        normal = -self._precisions[output] @ (self._responses[output] - own) ** 2 / 2
        return np.array([self.weights @ self.log_likelihood(output, own), normal])


def mean_curvature(places: Floats, slopes: Floats, curvatures: Floats) -> Floats:
    """Each row's curvature, averaged over draws.

    Draws may lie on both sides of the likelihood's bend without landing on it. The slopes' secant then shows it.
    """
    secants = slopes.std(axis=0) / (places.std(axis=0) + 1e-3)
    return np.asarray(np.maximum(curvatures.mean(axis=0), np.where(places.std(axis=0) > 1, secants, 0)) + 1e-10)
