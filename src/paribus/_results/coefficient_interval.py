"""Confidence bands that follow from the covariance of a model's coefficients, by the delta method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from paribus._types import Floats


@dataclass(frozen=True, eq=False)
class CoefficientInterval:
    """A band whose half-width at each point is the Euclidean norm of the `margins` there.

    Attributes:
        margins: Of shape (directions, ..., series): how far each value moves along independent directions of the
            coefficients' error, times the critical value. NaN for a model without a covariance.
        ranges: For each series, "probability" or "positive" if its band must stay so, else None.
    """

    level: float
    margins: Floats
    ranges: tuple[str | None, ...]

    def around(self, values: Floats) -> Floats:
        """The lower and upper edges, stacked. They are symmetric on the logit or log scale where `ranges` says so."""
        reach = np.multiply.outer([-1, 1], np.sqrt((self.margins**2).sum(axis=0)))
        band = values + reach
        with np.errstate(all="ignore"):
            bounded = {
                "positive": values * np.exp(reach / values),
                "probability": 1 / (1 + (1 - values) / values * np.exp(-reach / (values * (1 - values)))),
            }
        for series, kind in enumerate(self.ranges):
            if kind is not None:
                own = bounded[kind][..., series]
                band[..., series] = np.where(np.isfinite(own), own, band[..., series])
        return np.asarray(band)

    def only(self, series: Sequence[int]) -> "CoefficientInterval | None":
        margins = self.margins[..., series]
        ranges = tuple(self.ranges[i] for i in series)
        return None if np.isnan(margins).all() else replace(self, margins=margins, ranges=ranges)

    def moved(self, margins: Floats) -> "CoefficientInterval":
        """The interval with new margins and no bounds, for differences, which may have any sign."""
        return replace(self, margins=margins, ranges=(None,) * margins.shape[-1])

    def of_ratios(self, margins: Floats, values: Floats) -> "CoefficientInterval":
        """The interval for ratios of `values`. It is taken on the log scale, unless the values may be zero or less."""
        lowest = self.around(values)[0].reshape(-1, len(self.ranges)).min(axis=0)
        ranges = tuple("positive" if kind or low > 0 else None for kind, low in zip(self.ranges, lowest, strict=True))
        return replace(self, margins=margins, ranges=ranges)

    def minus(self, first: Sequence[int], second: Sequence[int]) -> "CoefficientInterval":
        return self.moved(self.margins[..., first] - self.margins[..., second])
