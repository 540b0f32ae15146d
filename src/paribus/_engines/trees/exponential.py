"""Sums through a log or logit link. `exp` is written out, since the C library's takes one number at a time."""

import math

import numpy as np

from paribus._engines.compiler import inlined, kernel
from paribus._engines.trees.intrinsics import add_in_any_order, multiply_add
from paribus._types import Floats, Ints

_LOG_TWO_HIGH, _LOG_TWO_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10  # the first has 32 bits
_LOG2_E = 1 / math.log(2)
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest whole number in the last bits
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_FARTHEST = 750.0  # beyond this, the result is 0 or infinity
_SERIES = tuple(1 / math.factorial(power) for power in reversed(range(14)))  # right to 5e-18 up to log(2) / 2


@kernel
def sum_through_link(
    table: Ints, cells: Ints, unit: float, starts: Floats, weights: Floats, is_logit: bool, sums: Floats
) -> None:
    """For each of the `cells`, the weighted sum over rows of exp or the sigmoid of `unit * table[cell] + starts`."""
    for i in range(len(cells)):
        values, total = table[cells[i]], 0.0
        if is_logit:
            for row in range(len(values)):
                total = add_in_any_order(total, weights[row] / (1 + _exp(-(unit * values[row] + starts[row]))))
        else:
            for row in range(len(values)):
                total = add_in_any_order(total, weights[row] * _exp(unit * values[row] + starts[row]))
        sums[i] = total


@inlined
def _exp(x: float) -> float:
    """2**n times exp(x - n log(2)). The power comes in two halves, so that it overflows only if the result does."""
    x = _FARTHEST if x > _FARTHEST else x
    x = -_FARTHEST if x < -_FARTHEST else x
    shifted = np.float64(x * _LOG2_E + _ROUNDER)
    whole, n = shifted - _ROUNDER, int(shifted.view(np.int64)) - _ROUNDER_BITS
    rest, total = x - whole * _LOG_TWO_HIGH - whole * _LOG_TWO_LOW, 0.0
    for factor in _SERIES:
        total = multiply_add(total, rest, factor)
    return total * _power_of_two(n >> 1) * _power_of_two(n - (n >> 1))


@inlined
def _power_of_two(n: int) -> float:
    return float(np.int64((n + 1023) << 52).view(np.float64))
