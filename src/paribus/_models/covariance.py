"""How a statsmodels result's predictions move with its coefficients, whose covariance it knows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus._data.table import Table
from paribus._models.predictor import Predictor
from paribus._types import Floats

_RELATIVE_STEP = 1e-4  # of the additive values
_STEP = 1e-2  # of a standard error


@dataclass(frozen=True, eq=False)
class Covariance:
    """
    Attributes:
        root: Its columns are independent directions in which the coefficients may be off, by one standard error.
        is_index: Whether the prediction is a link over one weighted sum, which spares a prediction a direction.
        freedom: Of the t distribution that the model's own intervals use; infinite for the normal one.
    """

    predictor: Predictor
    adapter: Any
    coefficients: Floats
    root: Floats
    is_index: bool
    freedom: float

    def critical(self, level: float) -> float:
        """The critical value: an interval's half-width in standard errors."""
        from scipy import special

        share = (1 + level) / 2
        return float(special.stdtrit(self.freedom, share) if np.isfinite(self.freedom) else special.ndtri(share))

    def deviations(self, rows: Table, weights: Floats) -> Floats:
        """How far weighted sums of the rows' predictions move along each direction.

        `weights` has shape (sums, rows), and the result (directions, sums, outputs). `rows` must be a copy.
        """
        design, offsets = _design(self.predictor, self.adapter, rows)
        if self.is_index:
            additive = (design @ self.coefficients + offsets)[:, None]
            step = _RELATIVE_STEP * (float(np.median(np.abs(additive))) or 1)
            rates = (self.predictor.finish(additive + step) - self.predictor.finish(additive - step)) / (2 * step)
            return np.asarray(((weights * rates.T) @ design @ self.root).T[..., None])
        changes = (
            self._predict(design, self.coefficients + step) - self._predict(design, self.coefficients - step)
            for step in _STEP * self.root.T
        )
        return np.stack([weights @ change for change in changes]) / (2 * _STEP)

    def _predict(self, design: Floats, coefficients: Floats) -> Floats:
        shaped = coefficients.reshape(np.shape(self.adapter.fitted.params), order="F")
        values = np.asarray(self.adapter.predict_with(shaped, design), float)
        return self.predictor.finish(values.reshape(len(design), -1))

    def reproduces(self, rows: Table) -> bool:
        design, offsets = _design(self.predictor, self.adapter, rows.copy())
        if self.is_index:
            own = self.predictor.finish((design @ self.coefficients + offsets)[:, None])
        else:
            own = self._predict(design, self.coefficients)
        expected = self.predictor.predict(rows.copy())
        return own.shape == expected.shape and np.allclose(own, expected, 1e-9, 1e-9 * np.abs(expected).max())


def covariance_of(predictor: Predictor, probe: Table) -> Covariance | None:
    """None unless the model has a usable covariance, of coefficients that give its own predictions for these rows."""
    adapter: Any = predictor.library
    if not hasattr(adapter.fitted, "cov_params") or not hasattr(adapter, "design") or predictor.behaviour.mixes_rows:
        return None
    fitted = adapter.fitted
    freedom = getattr(fitted, "df_resid_inference", fitted.df_resid) if getattr(fitted, "use_t", False) else np.inf
    for is_index in (True, False):
        try:
            coefficients = np.asarray(fitted.params, float).ravel(order="F")  # the order of `cov_params`
            if is_index:  # any later ones, such as a dispersion, don't move the mean
                coefficients = coefficients[: _design(predictor, adapter, probe.copy())[0].shape[1]]
            root = _root(_of_coefficients(fitted, coefficients))
            if root is None or not freedom > 0:
                return None
            covariance = Covariance(predictor, adapter, coefficients, root, is_index, float(freedom))
            if covariance.reproduces(probe):
                return covariance
        except (ValueError, TypeError, AttributeError, IndexError, NotImplementedError):
            continue
    return None


def _design(predictor: Predictor, adapter: Any, rows: Table) -> tuple[Floats, Floats | float]:
    x, offsets = predictor.inputs(rows)
    return adapter.matrix(x), (predictor.fixed_offset or 0.0) if offsets is None else offsets


def _of_coefficients(fitted: Any, coefficients: Floats) -> Floats:
    """Raises `IndexError` for a variational fit, whose variances alone would give intervals that are too narrow."""
    covariance = np.asarray(fitted.cov_params(), float)[: len(coefficients), : len(coefficients)]
    # A penalty has fixed these at zero, and the model's own intervals for the others take that as given.
    is_trimmed = (coefficients == 0) & np.isnan(np.diag(covariance))
    return np.where(is_trimmed | is_trimmed[:, None], 0, covariance)


def _root(covariance: Floats) -> Floats | None:
    """A square root of the covariance matrix, found from the correlations since coefficients differ in scale."""
    variances = np.diag(covariance)
    if not np.isfinite(covariance).all() or (variances < 0).any() or not variances.any():
        return None
    errors = np.sqrt(np.where(variances > 0, variances, 1))
    sizes, directions = np.linalg.eigh(covariance / np.outer(errors, errors))
    return np.asarray(errors[:, None] * directions[:, sizes > 0] * np.sqrt(sizes[sizes > 0]))
