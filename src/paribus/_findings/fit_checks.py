"""The additive model's residuals, held against what it assumes of them."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from paribus._data.column import as_numbers, read_column
from paribus._fitting.additive.families.counts import Counts
from paribus._fitting.additive.knots import indicators
from paribus._fitting.additive.posterior import Posterior
from paribus._results.curve_draws import in_units, inverse_link
from paribus._results.estimate import Estimate
from paribus._results.findings_data import FindingData
from paribus._results.fit_checks import Calibration, FitChecks, Misfit
from paribus._results.observed import BinsData
from paribus._results.series import SeriesMetadata
from paribus._types import Floats, Ints

_MOST_POINTS, _MOST_LAGS, _BINS = 500, 20, 10
_FEWEST_IN_BIN, _BY_CHANCE = 10, 0.01  # the chance is that of any bin of one input


class FitChecker:
    """Arrays have a row for each class, or one row."""

    def __init__(self, posterior: Posterior) -> None:
        self._posterior, self._task = posterior, posterior.task
        self._weights = posterior.family.weights
        self._fitted = posterior.family.mean(posterior.predictors)
        if self._task.classes is not None and len(self._fitted) == 1:
            self._fitted = np.vstack([1 - self._fitted, self._fitted])

    def checks(self) -> FitChecks:
        task, (correlations, n_moments) = self._task, self._autocorrelations()
        if task.classes is not None:
            shown = range(len(task.classes) == 2, len(task.classes))
            return FitChecks(None, None, correlations, n_moments, tuple(self._calibration(i) for i in shown))
        rows = task.sample(_MOST_POINTS)
        fitted = self._fitted[0, rows]
        return FitChecks(np.exp(fitted) if task.is_logged else fitted, self._standard[rows], correlations, n_moments)

    def with_fitted_values(self, bins: BinsData) -> BinsData:
        """Observed against predicted, where a prediction holds its row's own group and day.

        The exported model knows neither, so a season or a site would make it look wrong.
        """
        task, axis = self._task, bins.effect.axes[0]
        places = axis.locate(read_column(task.X[axis.name]))
        summing = indicators(np.where(places < 0, axis.size, places), axis.size, task.weights).T
        outputs = [self._output_of(meta) for meta in bins.effect.metadata]
        weight = summing @ np.ones((len(task.y), len(outputs)))
        with np.errstate(invalid="ignore"):
            observed, predicted = (summing @ one[:, outputs] / weight for one in (task.outcomes, self._fitted.T))
        return BinsData(bins.effect, observed, predicted, weight)

    def misfits(self, finding: FindingData) -> tuple[Misfit, ...]:
        """For each series, the bin of the input that leaves the band most clearly, if one does."""
        task, axis, draws = self._task, finding.effect.axes[0], finding.draws
        column = read_column(task.X[finding.name])
        if axis.is_numeric:
            places = np.where(task.X[finding.name].isna(), np.nan, as_numbers(column.values))
            bins = _bins(places, int(np.clip(len(places) // (2 * _FEWEST_IN_BIN), 2, 2 * _BINS)))
        else:
            places = bins = np.where((at := axis.locate(column)) < len(axis.points), at, -1)
        members = [rows for rows in _members(bins) if len(rows) >= _FEWEST_IN_BIN]
        if not members:
            return ()
        curves = draws.on(axis)[1:, : len(axis.points)]
        reach = np.diff(
            np.quantile(curves if task.is_logged else inverse_link(draws.link, curves), [0.025, 0.975], 0), 1, 0
        )
        strict, found = -special.ndtri(_BY_CHANCE / 2 / len(members) / len(finding.conclusions)), []
        for series, meta in enumerate(finding.effect.metadata):
            output = self._output_of(meta)
            gaps, errors = np.array([self._mean_residual(output, rows) for rows in members]).T
            middles = [np.median(places[rows]) for rows in members]
            bands = np.interp(middles, axis.coordinates, reach[0, :, series] / 2)
            clarity = np.abs(gaps) / errors * (np.abs(gaps) > bands)
            if clarity.max() > strict:
                worst = int(clarity.argmax())
                ends = places[members[worst]].min(), places[members[worst]].max()
                start, end = (
                    in_units(axis, Estimate(float(at))).value if axis.is_numeric else axis.points.tolist()[at]
                    for at in ends
                )
                found.append(Misfit(start, end, meta.series.output, bool(gaps[worst] > 0)))
        return tuple(found)

    def _output_of(self, meta: SeriesMetadata) -> int:
        classes = self._task.classes
        return 0 if classes is None else int(classes.tolist().index(meta.series.output))

    def _mean_residual(self, output: int, rows: Ints) -> tuple[float, float]:
        """With its standard error: the model's or the rows' own, whichever is larger."""
        residuals, shares = self._residuals[output, rows], self._weights[rows] / self._weights[rows].sum()
        mean = float(shares @ residuals)
        variance = max(shares**2 @ self._variances[output, rows], shares**2 @ (residuals - mean) ** 2)
        return mean, float(np.sqrt(variance)) + 1e-300

    @cached_property
    def _residuals(self) -> Floats:
        """A censored row's is drawn from beyond its limit."""
        task, residuals = self._task, self._task.outcomes.T - self._fitted
        if task.censored is None:
            return np.asarray(residuals)
        deviation, side = self._posterior.noise_deviation, task.censored
        beyond = -special.ndtri_exp(special.log_ndtr(-side * residuals / deviation) + np.log(self._uniform))
        return np.asarray(np.where(side == 0, residuals, side * beyond * deviation))

    @cached_property
    def _variances(self) -> Floats:
        task, family, fitted = self._task, self._posterior.family, self._fitted
        if isinstance(family, Counts):
            shape = fitted / (1 if task.exposure is None else task.exposure) + fitted**2 / family.size
        elif task.link == "logit":
            shape = fitted * (1 - fitted) / (1 if task.trials is None else task.trials)
        else:
            shape = np.ones_like(fitted)
        shape = np.maximum(shape, 1e-12)
        if task.classes is not None:
            return np.asarray(shape)
        return np.asarray(shape * np.average(self._residuals[0] ** 2 / shape[0], weights=self._weights) + 1e-300)

    @cached_property
    def _standard(self) -> Floats:
        """For counts, randomised quantile residuals, which are normal however small the counts. Else Pearson's."""
        task, family = self._task, self._posterior.family
        exposure = 1 if task.exposure is None else task.exposure
        if isinstance(family, Counts) and np.allclose(counts := np.round(task.y * exposure), task.y * exposure):
            chance = family.size / (family.size + self._fitted[0] * exposure)
            upper = special.betainc(family.size, counts + 1, chance)
            lower = np.where(counts > 0, special.betainc(family.size, np.maximum(counts, 1), chance), 0)
            return np.asarray(special.ndtri(np.clip(lower + self._uniform * (upper - lower), 1e-15, 1 - 1e-15)))
        return np.asarray(self._residuals[-1] / np.sqrt(self._variances[-1]))

    @cached_property
    def _uniform(self) -> Floats:
        return 1 - np.random.default_rng([self._task.seed, 7]).random(len(self._task.y))

    def _autocorrelations(self) -> tuple[Floats | None, int]:
        if self._task.time is None:
            return None, 0
        residuals = self._standard if self._task.classes is None else self._residuals[-1]
        means = pd.Series(residuals).groupby(self._task.time).mean().to_numpy()
        means, lags = means - means.mean(), range(1, min(_MOST_LAGS, len(means) // 4) + 1)
        if len(lags) < 2 or not means.any():
            return None, 0
        return np.array([means[lag:] @ means[:-lag] for lag in lags]) / (means @ means), len(means)

    def _calibration(self, output: int) -> Calibration:
        assert self._task.classes is not None
        fitted, seen, weights = self._fitted[output], self._task.outcomes[:, output], self._weights
        members = _members(np.minimum(fitted * _BINS, _BINS - 1).astype(np.int64))
        predicted, observed = (
            np.array([np.average(one[rows], weights=weights[rows]) for rows in members]) for one in (fitted, seen)
        )
        counts = np.array([len(rows) for rows in members], float)
        return Calibration(self._task.classes.tolist()[output], predicted, observed, counts)


def _bins(values: Floats, count: int) -> Ints:
    """Of about equal rows; −1 for a missing value."""
    edges = np.unique(np.nanquantile(values, np.arange(1, count) / count))
    return np.where(np.isnan(values), -1, np.searchsorted(edges, values))


def _members(bins: Ints) -> list[Ints]:
    return [np.flatnonzero(bins == one) for one in np.unique(bins[bins >= 0])]
