"""Whether a quantity is fitted as its log."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from paribus._fitting.additive.families.normal import censored_log_density
from paribus._fitting.additive.posterior import fit_posterior
from paribus._fitting.inputs import is_skewed
from paribus._fitting.target import is_rating
from paribus._fitting.task import Task
from paribus._types import Floats

_ROWS = 3_000
_WIDE = 15  # the 99th percentile over the 1st, from which a target that is not skewed may be logged too
_CLEAR_GAIN = 0.15  # in the log-likelihood of a row, which such a target needs
_LOPSIDED, _LARGE_EFFECTS = 0.8, 0.6  # the skewness of the log's errors; and the spread of its fit


def log_helps(task: Task) -> bool:
    """Whether errors multiply: the rows are likelier under a model of the log (Box and Cox 1964).

    Spikes on top of a level make them likelier too. But then the log's errors stay lopsided, and a curve of geometric
    means would leave the spikes out.
    """
    if task.y.min() <= 0 or (is_rating(task.y) and task.censored is None):
        return False
    task = replace(task.take(task.sample(_ROWS)), cells=None)
    ends = min(3, len(task.y) // 30)
    low, high = np.sort(task.y)[[ends, -1 - ends]]
    is_long_tailed = is_skewed(pd.Series(task.y.clip(low, high)))
    if not is_long_tailed and np.divide(*np.quantile(task.y, [0.99, 0.01])) < _WIDE:
        return False
    (plain, _), (logged, fit) = (_log_likelihoods(one) for one in (task, task.logged()))
    is_seen = True if task.censored is None else task.censored == 0
    gains = np.sort(logged - np.log(task.y) * is_seen - plain)[ends : len(task.y) - ends]
    errors = np.sort(np.log(task.y) - fit)[: len(fit) - ends]
    is_lopsided = task.censored is None and stats.skew(errors) > _LOPSIDED and fit.std() < _LARGE_EFFECTS
    return bool(gains.mean() > (0 if is_long_tailed else _CLEAR_GAIN) and not is_lopsided)


def _log_likelihoods(task: Task) -> tuple[Floats, Floats]:
    """Each row's log-likelihood under a rough fit with even, normal noise; and the fitted values."""
    posterior = fit_posterior(task, is_rough=True)
    fit, deviation = posterior.predictors[0], posterior.noise_deviation
    if task.censored is None:
        squares = np.sort((task.y - fit) ** 2)
        deviation = np.sqrt(squares[: len(fit) - min(3, len(fit) // 30)].mean() + 1e-12 * task.y.var())
    return censored_log_density(task, fit, np.log(deviation)), fit
