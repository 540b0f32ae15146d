"""Counts, and amounts that are often nil: log E[y] = η + log(exposure)."""

from dataclasses import replace

import numpy as np
from scipy import special

from paribus._fitting.additive.families.base import LaplaceFamily
from paribus._fitting.additive.sampler import Random, slice_step
from paribus._fitting.task import Task
from paribus._results.provenance import Noise
from paribus._types import Floats

_SIZE_BOUNDS = np.log([0.01, 1e6])


class Counts(LaplaceFamily):
    """Negative binomial, with variance μ + μ²/r. The log of the size r is uniform, so Poisson counts are in reach.

    Amounts have no natural unit, so they are counted in tenths of their mean above zero.
    """

    link = "log"
    rows_a_state = 3

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._exposure = np.ones(len(task.y)) if task.exposure is None else task.exposure
        if task.exposure is None and (task.y % 1).any():
            self._exposure = self._exposure * 10 / task.y[task.y > 0].mean()
        self._counts: Floats = task.y * self._exposure
        rate = (self._counts.sum() + 0.5) / self._exposure.sum()
        self.centres, self.size = np.log([rate]), 2.0
        variation = np.average((task.y / rate - 1) ** 2, weights=self._exposure)
        self.unit = float(np.clip(np.sqrt(np.log1p(variation)), 0.01, 1.5))
        self._around = np.log((task.y + rate) / 2)[None, None]
        self._distinct = np.unique(self._counts, return_inverse=True)

    def mean(self, predictors: Floats) -> Floats:
        return np.asarray(np.exp(np.minimum(predictors, 80)))

    def task_without(self, shared: Floats) -> Task:
        factors, task = np.exp(shared[0]), self.task
        return replace(task, y=task.y / factors, exposure=factors * (1 if task.exposure is None else task.exposure))

    def with_shared(self, predictions: Floats, shared: Floats) -> Floats:
        return np.asarray(predictions * np.exp(shared.T))

    def log_likelihood(self, output: int, own: Floats) -> Floats:
        means = self._means(own)
        return np.asarray(self._counts * np.log(means) - (self._counts + self.size) * np.log1p(means / self.size))

    def derivatives(self, own: Floats) -> tuple[Floats, Floats]:
        means = self._means(own)
        kept = self.size / (self.size + means)
        return (self._counts - means) * kept, means * kept * (self._counts + self.size) / (self.size + means)

    def resample(self, predictors: Floats, random: Random) -> None:
        means, (counts, places) = self._means(predictors[0]), self._distinct
        totals = np.bincount(places, self.weights)

        def log_density(log_size: float) -> float:
            size = np.exp(log_size)
            rising = totals @ (special.gammaln(counts + size) - special.gammaln(size) - counts * log_size)
            return float(rising - self.weights @ ((self._counts + size) * np.log1p(means / size)))

        self.size = float(np.exp(slice_step(log_density, np.log(self.size), _SIZE_BOUNDS, random)))

    @property
    def noise(self) -> Noise:
        return Noise(dispersion=1 + float(self._counts.mean()) / self.size)

    def _means(self, own: Floats) -> Floats:
        return np.asarray(self._exposure * np.exp(np.clip(own, self.centres[0] - 40, self.centres[0] + 40)))
