"""Measurements of a curve that verdicts rest on: its reversals, its turns and its scatter."""

import numpy as np

from paribus._types import Floats, Ints

# Scatter is measured at about this many points, so that a finer grid does not make a curve look smoother.
SCATTER_POINTS = 50
FEWEST_FOR_SCATTER = 12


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


def scatter(position: Floats, values: Floats) -> float:
    """How far a typical point lies from the cubic through its neighbours: the jitter of a fit to noisy data.

    Zero for a formula, even one with a few kinks or jumps.
    """
    if len(values) < FEWEST_FOR_SCATTER:
        return 0.0
    chosen = evenly_chosen(len(values), SCATTER_POINTS)
    off_line, off_cubic = (_typical_miss(position[chosen], values[chosen], points) for points in (3, 5))
    # A cubic follows a smooth wave far better than a line does, but it follows jitter no better.
    return off_cubic if off_cubic > max(0.4 * off_line, 1e-4 * float(np.ptp(values))) else 0.0


def _typical_miss(position: Floats, values: Floats, points: int) -> float:
    """The mean of the smaller divided differences, scaled so that independent jitter keeps its size."""
    windows = np.arange(len(values) - points + 1)[:, None] + np.arange(points)
    t, y = position[windows], values[windows]
    # The floor is for points that differ by less than the axis can resolve.
    gaps = np.maximum(np.abs(t[:, :, None] - t[:, None, :]), 1e-15)
    coefficients = (-1.0) ** np.arange(points) / np.where(np.eye(points, dtype=bool), 1, gaps).prod(axis=2)
    misses = np.abs((coefficients * y).sum(axis=1)) / np.linalg.norm(coefficients, axis=1)
    return float(np.sort(misses)[: len(misses) * 3 // 4].mean())


def without_spikes(values: Floats, tallest: float) -> Floats:
    """Smooth by a running median, but keep spikes taller than `tallest`. Monotone stretches don't change.

    The window has three points, and more on a fine grid, where jitter has more chances to look like a turn.
    """
    reach = min(1 + len(values) // (2 * SCATTER_POINTS), 15)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, reach, mode="edge"), 2 * reach + 1)
    medians = np.partition(windows, reach, axis=1)[:, reach]
    return np.where(np.abs(medians - values) < tallest, medians, values)
