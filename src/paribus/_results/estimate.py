"""A number, and the interval around it where one is known."""

import datetime
from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus._errors import InputTypeError
from paribus._text import label, number


@dataclass(frozen=True)
class Estimate:
    """A number, and the interval around it where one is known. With several series, each field is an array.

    Attributes:
        value: The number itself.
        lower: The interval's lower end, or None if no interval is known.
        upper: Its upper end.

    Examples:
        >>> Estimate(1.5, 0.25, 2.75)
        1.5 (0.25 to 2.75)
        >>> float(Estimate(1.5))
        1.5
    """

    value: Any
    lower: Any = None
    upper: Any = None

    def __float__(self) -> float:
        if np.size(self.value) != 1:
            raise InputTypeError(
                f"This estimate has {np.size(self.value)} series, so it is not one number. Read its `.value`."
            )
        return float(np.ravel(self.value)[0])

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else str(self)

    def __repr__(self) -> str:
        if isinstance(self.value, datetime.date):
            value, low, high = (
                "unknown" if one is None else label(one) for one in (self.value, self.lower, self.upper)
            )
            return value if self.lower is self.upper is None else f"{value} ({low} to {high})"
        fields = np.broadcast_arrays(
            *(np.array(field, float, ndmin=1) for field in (self.value, self.lower, self.upper))
        )
        text = ", ".join(map(_in_words, *fields))
        return f"[{text}]" if np.ndim(self.value) else text


@dataclass(frozen=True, repr=False)
class Crossing(Estimate):
    """An `Estimate` of the value at which a curve passes a limit.

    Attributes:
        rising: Whether the curve passes it upwards.
    """

    rising: bool = True


def _in_words(value: float, lower: float, upper: float) -> str:
    if np.isnan(lower) and np.isnan(upper):
        return number(value)
    low, high = ("unknown" if np.isnan(end) else number(end, upper - lower) for end in (lower, upper))
    return f"{number(value, upper - lower)} ({low} to {high})"


def holds_zero(size: Estimate) -> bool:
    """Whether its interval leaves open that nothing changes."""
    return bool(size.lower <= 0 <= size.upper)
