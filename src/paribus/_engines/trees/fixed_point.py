"""Whole numbers in place of leaf values and weights.

Sums of whole numbers are exact. So steps that cancel leave nothing behind, a flat stretch is exactly flat, a monotone
model's curve never turns back, and the order in which threads finish doesn't matter.
"""

import numpy as np

from paribus._models.forest import Forest
from paribus._types import Floats, Ints

_BITS = 62  # no sum reaches 2**_BITS
_LIMB = 32


def scale_for(bound: Floats | float) -> Floats:
    """The greatest power of two that keeps sums of up to `bound` in range."""
    scale: Floats = np.ldexp(1.0, np.minimum(_BITS - np.frexp(bound)[1], 1000))
    return scale


def leaf_scales(forest: Forest) -> Floats:
    """For each output, the scale of its leaves."""
    largest = np.maximum.reduceat(np.abs(forest.value), forest.roots)
    outputs = forest.first_output[:, None] + np.arange(largest.shape[1])
    return scale_for(np.bincount(outputs.ravel(), largest.ravel(), len(forest.intercept)).astype(float))


def limbs_of(halves: Ints) -> Ints:
    """128-bit numbers, from two int64 each to four 32-bit limbs, the lowest first. Limbs add up in int64."""
    return halves.view(np.uint32)


def carry(limbs: Ints) -> None:
    """Bring limbs back to 32 bits each, modulo 2**128."""
    for i in range(3):
        limbs[..., i + 1] += limbs[..., i] >> _LIMB
    limbs &= 2**_LIMB - 1


def as_floats(limbs: Ints) -> Floats:
    """The signed numbers that carried limbs stand for."""
    low, high = (limbs[..., i] | limbs[..., i + 1] << _LIMB for i in (0, 2))
    values: Floats = (high + (low < 0)) * 2.0 ** (2 * _LIMB) + low
    return values
