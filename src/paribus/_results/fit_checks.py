"""Records of how well the additive model fits the rows that it was fitted to."""

from dataclasses import dataclass
from typing import Any

from paribus._types import Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    """Rows in bins of their fitted probability of one class."""

    output: Any
    predicted: Floats
    observed: Floats
    counts: Floats


@dataclass(frozen=True, eq=False)
class FitChecks:
    """Diagnostics of a fit. A model of classes has no residuals, and others keep those of a bounded sample of rows."""

    fitted: Floats | None = None  # in the target's units
    residuals: Floats | None = None  # standard normal, if the model is right and its errors are not Student's t
    autocorrelations: Floats | None = None  # of the mean residual at each time, from a lag of 1
    n_moments: int = 0
    calibration: tuple[Calibration, ...] = ()


@dataclass(frozen=True)
class Misfit:
    """A stretch of an input, or one level, in which the rows' mean residual clearly leaves the curve's band."""

    start: Any
    end: Any
    output: Any
    is_above: bool
