"""The shapes that a feature's effect may take, and how likely each is before the data is seen.

A family's name says how its shapes were made. What a drawn curve is called is the verdict's business.
"""

from dataclasses import dataclass

import numpy as np

from paribus._fitting.additive.knots import Knots
from paribus._types import Floats, Ints

_PRIOR = {"line": 0.42, "concave": 0.16, "convex": 0.13, "step": 0.11, "sigmoid": 0.07, "turn": 0.11}
_BESIDE_A_STEP = 0.02  # the least share of the rows on each side
_FEWEST_BESIDE_A_STEP = 4


@dataclass(frozen=True, eq=False)
class Dictionary:
    columns: Floats  # (positions, shapes), standardised; the first is the line
    prior: Floats  # sums to 1
    cells: Ints  # for a step, the point that it follows; else -1


def dictionary_of(knots: Knots, most: int) -> Dictionary:
    """`most` bounds the smooth shapes."""
    if not knots.has_shape:
        return Dictionary(knots.line, np.ones(1), np.full(1, -1))
    t = knots.positions
    cells, widths = _step_cells(knots)
    families = _smooth_families(t, np.interp(np.linspace(0.06, 0.94, 17), knots.ranks, t))
    stride = -(-sum(map(len, families.values())) // most)
    families = {name: shapes[::stride] for name, shapes in families.items()}
    families["step"] = (np.arange(len(t)) > cells[:, None]).astype(float)
    weights = {name: np.ones(len(shapes)) for name, shapes in families.items()} | {"step": widths}
    prior = np.concatenate([_PRIOR[name] * own / (own.sum() or 1) for name, own in weights.items()])
    shapes = np.vstack(list(families.values())).T
    varies = np.sqrt(knots.shares @ (shapes - knots.shares @ shapes) ** 2) > 1e-3 * np.ptp(shapes, axis=0) + 1e-9
    varies[0] = True
    cells = np.append(np.full(len(prior) - len(cells), -1), cells)
    return Dictionary(knots.standard(shapes[:, varies]), prior[varies] / prior[varies].sum(), cells[varies])


def waves_of(knots: Knots, count: int) -> Floats:
    """Ever finer and fainter waves, whose sum is a smooth departure from any shape."""
    along = (knots.ranks + np.clip(knots.positions, -0.05, 1.05)) / 2
    along = (along - along[0]) / (along[-1] - along[0])
    orders = np.arange(1, min(count, knots.n_points - 1) + 1)
    return knots.centred(np.cos(np.pi * along[:, None] * orders) / np.sqrt(1 + (orders / 3) ** 3))


def _smooth_families(t: Floats, quantiles: Floats) -> dict[str, Floats]:
    """Shapes that are all but straight are left to the line."""
    from_least, inside = t - t[0], np.clip(t, -0.3, 1.3)
    places = np.unique(np.round(np.append(quantiles, np.linspace(0.15, 0.85, 15)), 3))[:, None]
    middle = places[(places >= min(0.15, quantiles[4])) & (places <= max(0.85, quantiles[-5]))][:, None]

    def rates(low: float, high: float, count: int) -> Floats:
        return np.geomspace(low, high, count)[:, None]

    early, late = places[places < 0.8][:, None], places[places > min(0.2, quantiles[8])][:, None]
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
    families = {"line": [t[None]], "concave": concave, "convex": convex, "sigmoid": sigmoid, "turn": turn}
    return {name: np.vstack(shapes) for name, shapes in families.items()}


def _step_cells(knots: Knots) -> tuple[Ints, Floats]:
    """Between which points a step may be, and each cell's prior: half by its width, and half by its rows."""
    below = np.cumsum(knots.shares)[:-1]
    least = max(_BESIDE_A_STEP, (_FEWEST_BESIDE_A_STEP - 0.5) / knots.hats.shape[0])
    cells = np.flatnonzero((below >= least) & (below <= 1 - least))
    widths = np.diff(knots.positions)[cells]
    held = knots.shares > 0
    rows = np.diff(np.interp(knots.positions, knots.positions[held], knots.ranks[held]))[cells]
    return cells, widths / (widths.sum() or 1) + rows / (rows.sum() or 1)
