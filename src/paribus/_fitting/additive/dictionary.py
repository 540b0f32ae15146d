"""The shapes that an input's effect may take, and how likely each is before the data is seen.

A kind's name says how its shapes were made. What a drawn curve is called is the verdict's business.
"""

import numpy as np

from paribus._fitting.additive.knots import Knots
from paribus._types import Bools, Floats

LINE_CHANCE = 0.68
# The rest of the prior, in proportion.
_KINDS = {"log": 0.05, "concave": 0.15, "convex": 0.13, "step": 0.11, "sigmoid": 0.12, "turn": 0.1}
_BESIDE_A_STEP, _FEWEST_BESIDE_A_STEP, _FEWEST_IN_A_TAIL = 0.005, 4, 8  # a share of the rows; and rows
_TAILS = np.geomspace(0.001, 0.015, 7)  # shares of the rows


def shapes_of(knots: Knots, most: int, line_chance: float) -> tuple[Floats, Floats]:
    """Standardised columns, of which the first is the plainest, and their prior. `most` bounds the smooth ones."""
    if knots.period is not None:
        return _bumps(knots, knots.period)
    t, x = knots.positions, knots.axis.coordinates
    kinds = _smooth_shapes(t, np.interp(np.linspace(0.06, 0.94, 13), knots.ranks, t))
    stride = -(-sum(map(len, kinds.values())) // most)
    kinds = {name: shapes[::stride] for name, shapes in kinds.items()}
    if knots.axis.kind != "date" and 0 < 3 * x[0] < x[-1]:
        kinds["log"] = np.log(x)[None]
    kinds["step"], step_prior = _steps(knots)
    weights = {name: np.ones(len(shapes)) for name, shapes in kinds.items()} | {"step": step_prior}
    prior = np.concatenate([_KINDS[name] * own / (own.sum() or 1) for name, own in weights.items()])
    shapes = np.vstack(list(kinds.values())).T
    varies = _varies(knots, shapes)
    prior = np.append(line_chance, (1 - line_chance) * prior[varies] / prior[varies].sum())
    return knots.standard(np.column_stack([t, shapes[:, varies]])), prior


def tails_of(knots: Knots) -> list[Floats]:
    """For each end that has enough rows, standardised hinges near it: what only the rarest values do."""
    t, shares = knots.positions, _TAILS[_TAILS * knots.counts.sum() >= _FEWEST_IN_A_TAIL]
    low, high = (np.interp(at, knots.ranks, t) for at in (shares, 1 - shares))
    ends = [hinges[:, _varies(knots, hinges)] for hinges in (np.minimum(t[:, None], low), np.maximum(t[:, None], high))]
    return [knots.standard(hinges) for hinges in ends if hinges.size]


def waves_of(knots: Knots, count: int) -> Floats:
    """Ever finer and fainter waves, whose sum is a smooth departure from any shape."""
    orders = np.arange(1, min(count, int(np.count_nonzero(knots.shares)) - 1) + 1)
    if knots.period is not None:
        turns = 2 * np.pi * knots.axis.coordinates[:, None] / knots.period * ((orders + 1) // 2)
        waves = np.cos(turns - np.pi / 2 * (orders % 2))
    else:
        along = (knots.ranks + np.clip(knots.positions, -0.1, 1.1)) / 2
        waves = np.cos(np.pi * (along[:, None] - along[0]) / (along[-1] - along[0]) * orders)
    return knots.centred(waves / np.sqrt(1 + (orders / 4) ** 3))


def _varies(knots: Knots, shapes: Floats) -> Bools:
    """Whether the rows see each shape move."""
    deviations = np.sqrt(knots.shares @ (shapes - knots.shares @ shapes) ** 2)
    return np.asarray(deviations > 1e-3 * np.ptp(shapes, axis=0) + 1e-9)


def _smooth_shapes(t: Floats, quantiles: Floats) -> dict[str, Floats]:
    """Shapes that are all but straight are left to the line."""
    from_least, inside = t - t[0], np.clip(t, -0.3, 1.3)
    places = np.unique(np.round(np.append(quantiles, np.linspace(0.15, 0.85, 13)), 3))[:, None]
    middle = places[(places >= min(0.15, quantiles[3])) & (places <= max(0.85, quantiles[-4]))][:, None]

    def rates(low: float, high: float, count: int) -> Floats:
        return np.geomspace(low, high, count)[:, None]

    early, late = places[places < 0.8][:, None], places[places > min(0.2, quantiles[6])][:, None]
    concave = [
        np.log1p(rates(3, 1000, 12) * from_least),
        from_least / (from_least + rates(0.01, 0.7, 11)),
        -np.exp(-rates(1.6, 30, 10) * from_least),
        np.tanh(rates(1.5, 12, 6) * from_least),
        from_least ** rates(0.3, 0.65, 4),
        t - np.exp(rates(2, 7, 3) * (inside - 1)) / rates(2, 7, 3),
        *(np.minimum(t, early) + rest * np.maximum(t, early) for rest in (0, 0.25)),
    ]
    convex = [
        from_least ** rates(1.5, 5, 9),
        np.exp(rates(1.5, 8, 10) * inside),
        *(np.logaddexp(0, rate * (t - late[::2])) for rate in (8, 16)),
        *(np.maximum(t, late) + rest * np.minimum(t, late) for rest in (0, 0.25)),
    ]
    turn = [
        (t - middle) ** 2,
        np.abs(t - middle),
        *(np.exp(-(((t - middle) / width) ** 2) / 2) for width in (0.06, 0.11, 0.18, 0.3)),
    ]
    sigmoid = [np.tanh(rate * (t - middle)) for rate in (3.5, 5, 7.5, 12)]
    kinds = {"concave": concave, "convex": convex, "sigmoid": sigmoid, "turn": turn}
    return {name: np.vstack(shapes) for name, shapes in kinds.items()}


def _steps(knots: Knots) -> tuple[Floats, Floats]:
    """A step after each knot that has rows on both sides, and its prior: half by the cell's width, half by its rows."""
    t, counts = knots.positions, knots.counts[: knots.n_points]
    below = np.cumsum(counts)[:-1]
    fewest = np.clip(_BESIDE_A_STEP * counts.sum(), _FEWEST_BESIDE_A_STEP, 8 * _FEWEST_BESIDE_A_STEP)
    cells = np.flatnonzero(np.minimum(below, counts.sum() - below) > fewest - 0.5)
    held = knots.shares > 0
    widths, rows = np.diff(t)[cells], np.diff(np.interp(t, t[held], knots.ranks[held]))[cells]
    return (np.arange(len(t)) > cells[:, None]).astype(float), widths / (widths.sum() or 1) + rows / (rows.sum() or 1)


def _bumps(knots: Knots, period: float) -> tuple[Floats, Floats]:
    """Around a circle: von Mises curves of five widths, from a cosine to a narrow plume, at every 5 degrees."""
    angles = 2 * np.pi * (knots.axis.coordinates[:, None] / period - np.arange(72) / 72)
    shapes = np.hstack([np.exp(sharpness * (np.cos(angles) - 1)) for sharpness in (0.05, 1.2, 3.5, 9, 25)])
    varies = _varies(knots, shapes)
    prior = np.repeat([0.4, 0.2, 0.15, 0.15, 0.1], 72)[varies]
    return knots.standard(shapes[:, varies]), prior / prior.sum()
