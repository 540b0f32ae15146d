"""Measurements of a curve that verdicts rest on: its reversals, its turns and its roughness."""

import numpy as np

from paribus._types import Floats, Ints

# Roughness is measured at about this many points, so that a finer grid does not make a curve look smoother.
ROUGHNESS_POINTS = 50
FEWEST_FOR_ROUGHNESS = 12


def deviation(values: Floats, weights: Floats) -> float:
    """The standard deviation, under weights that sum to 1."""
    return float(np.sqrt(weights @ (values - weights @ values) ** 2))


def largest_fall(values: Floats) -> tuple[float, int, int]:
    """The largest drop from any point to a later one: its size, its start and its end."""
    falls = np.maximum.accumulate(values) - values
    end = int(falls.argmax())
    return float(falls[end]), int(values[: end + 1].argmax()), end


def turns(values: Floats, tolerance: float) -> list[int]:
    """Where the curve's legs start and end, overlooking reversals of up to `tolerance`."""
    y = values.tolist()
    found: list[int] = []
    low = high = heading = 0
    for i, value in enumerate(y):
        low = i if value < y[low] else low
        high = i if value > y[high] else high
        if heading <= 0 and value - y[low] > tolerance:
            found.append(low)
            heading, high = 1, i
        elif heading >= 0 and y[high] - value > tolerance:
            found.append(high)
            heading, low = -1, i
    return [*found, high if heading > 0 else low]


def evenly_chosen(size: int, most: int) -> Ints:
    """At most `most` of `size` positions, the first and last among them."""
    return np.linspace(0, size - 1, min(size, most)).round().astype(np.int64)


def roughness(position: Floats, values: Floats) -> float:
    """How far a typical point lies from the cubic through its neighbours.

    Near zero for a formula, even one with a few kinks or jumps; the scatter of the fit for a tree model.
    """
    if len(values) < FEWEST_FOR_ROUGHNESS:
        return 0.0
    chosen = evenly_chosen(len(values), ROUGHNESS_POINTS)
    windows = np.arange(len(chosen) - 4)[:, None] + np.arange(5)
    t, y = position[chosen][windows], values[chosen][windows]
    gaps = (t[:, :, None] - t[:, None, :]) / (t[:, -1] - t[:, 0])[:, None, None]
    # Fourth divided differences, scaled so that independent scatter keeps its size.
    coefficients = 1 / (gaps + np.eye(5)).prod(axis=2)
    misses = np.abs((coefficients * y).sum(axis=1)) / np.linalg.norm(coefficients, axis=1)
    return float(np.sort(misses)[: len(misses) * 3 // 4].mean())
