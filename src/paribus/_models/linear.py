"""A linear model as plain arrays."""

from dataclasses import dataclass

from paribus._types import Floats


@dataclass(frozen=True)
class Linear:
    """matrix @ slopes + intercept"""

    slopes: Floats  # (columns, outputs)
    intercept: Floats  # (outputs,)
