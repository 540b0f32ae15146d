"""Pairs of inputs that act together: the search through all of them, and the surface that each one gets."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from paribus._fitting.additive.knots import Knots, linear_basis
from paribus._fitting.additive.terms import Block, Scales, Term
from paribus._types import Floats

_ANY_PAIR, _ONE_PAIR = 0.4, 0.08  # the prior chance of a pair in a table; and the most for one pair
_PRODUCT, _SURFACE = Scales.even(0.08, 0.25, 0.8), Scales.even(0.02, 0.05, 0.12, 0.3, 0.6)
_SEARCHED_CELLS = 6_000_000
_MOST_FOUND = 5  # in one search
_FINEST = 16  # positions on a side of a surface
_ROWS_A_NUMBER = 10  # the fewest with which anything is left of a product beside the bends
_HEAD_START = 1.2  # of such a product, which also frees a curve to take its own shape; the sampler then decides
_MOST_MAPPED = 800  # pairs, beyond which only their waves are tested


class Margin(NamedTuple):
    """One side of a surface: a coarser basis for an input, and waves on it that average to zero over the rows."""

    coarse: Floats  # (the input's positions, coarse positions)
    waves: Floats  # (coarse positions, waves), the plainest first

    @property
    def at_knots(self) -> Floats:
        return self.coarse @ self.waves


@dataclass(frozen=True, eq=False)
class Pair:
    """The interaction of two inputs. Its coefficients are a table, over the coarse positions of each."""

    inputs: tuple[int, int]
    margins: tuple[Margin, Margin]

    def basis(self, bases: Sequence[Any]) -> Any:
        """Each row's weights on that table, from every input's own basis."""
        first, second = (
            bases[j] @ sparse.csr_array(margin.coarse) for j, margin in zip(self.inputs, self.margins, strict=True)
        )
        repeated = sparse.kron(first, np.ones((1, second.shape[1])), format="csr")
        return repeated.multiply(sparse.hstack([second] * first.shape[1], format="csr")).tocsr()

    def block(self, inputs: Sequence[Knots]) -> Block:
        """A product of two plain waves, and a surface of all of them. Neither adds to an input's own curve."""
        first, second = (margin.waves for margin in self.margins)
        orders = [
            np.arange(one.shape[1]) if inputs[j].has_shape else np.zeros(one.shape[1])
            for j, one in zip(self.inputs, (first, second), strict=True)
        ]
        roughness = np.hypot(*np.meshgrid(*orders, indexing="ij")).ravel()
        columns = np.asarray(np.kron(first, second), float)
        chance = min(_ANY_PAIR / _n_pairs(len(inputs)), _ONE_PAIR)
        prior = np.where(roughness == 0, 4.0, 1.0)[roughness < 2]
        terms = [Term(columns[:, roughness < 2], _PRODUCT.seldom(chance), prior / prior.sum())]
        if len(roughness) > 1:
            terms.append(Term(columns / (1 + (roughness / 1.5) ** 2) ** 0.75, _SURFACE.seldom(chance / 2)))
        return Block(self.basis([one.basis for one in inputs]), terms)


def margin_of(knots: Knots, size: int) -> Margin:
    """About `size` coarse positions for a number, and up to twice as many of the commonest levels."""
    if knots.has_shape:
        along = (knots.ranks + np.clip(knots.positions, 0, 1)) / 2
        chosen = np.searchsorted(along, np.linspace(along[0], along[-1], size)).clip(0, len(along) - 1)
        chosen = np.unique([0, *chosen, len(along) - 1])
        coarse = linear_basis(knots.positions[chosen], knots.positions, len(chosen)).toarray()
        waves = np.cos(np.pi * np.linspace(0, 1, len(chosen))[:, None] * np.arange(1, len(chosen)))
        waves[:, 0] = knots.positions[chosen]  # so that a product of two inputs is exact
    else:
        rank = np.argsort(np.argsort(-knots.shares, kind="stable"))
        coarse = np.eye(min(knots.n_points, 2 * size))[np.minimum(rank, 2 * size - 1)]
        waves = np.eye(coarse.shape[1])[:, : coarse.shape[1] if knots.n_points > 2 else knots.n_points - 1]
    waves = waves - knots.shares @ coarse @ waves
    least_spread = 1e-9 if knots.has_shape else 0.2 + 1e-9  # or a rare level's column would be huge
    waves /= np.maximum(np.sqrt(knots.shares @ (coarse @ waves) ** 2), least_spread)
    return Margin(np.pad(coarse, ((0, knots.size - knots.n_points), (0, 0))), waves)


def find_pairs(inputs: Sequence[Knots], scores: Floats, known: Collection[Pair]) -> list[Pair]:
    """The pairs with any real chance: those whose evidence exceeds the log of the number of tests.

    `scores` has a row for each output: each row's residual times its precision.
    """
    n_rows = scores.shape[1]
    if len(inputs) < 2:
        return []
    evidence = _evidence_in_waves(inputs, scores)
    if _n_pairs(len(inputs)) <= _MOST_MAPPED:
        evidence = np.max(
            [evidence, _evidence_in_cells(inputs, scores), _evidence_beyond_bends(inputs, scores)], axis=0
        )
    for pair in known:
        evidence[pair.inputs] = -np.inf
    firsts, seconds = np.triu_indices(len(inputs), 1)
    evidence = evidence[firsts, seconds]
    best = np.argsort(-evidence, kind="stable")[:_MOST_FOUND]
    found = []
    for place, i in enumerate(best[evidence[best] > np.log(_n_pairs(len(inputs)) * len(scores)) + 0.5]):
        # A map needs a fine surface, and only a strong pair can fill one.
        size = int(np.clip(min(np.sqrt(n_rows) / 3, np.sqrt(evidence[i]) * 2), 5, 6 if place or known else _FINEST))
        a, b = int(firsts[i]), int(seconds[i])
        found.append(Pair((a, b), (margin_of(inputs[a], size), margin_of(inputs[b], size))))
    return found


def _evidence_in_waves(inputs: Sequence[Knots], scores: Floats) -> Floats:
    """For each two inputs, half the score statistic (Σ w s)² / Σ w² s² of the products w of their first waves.

    All but the plainest product pay for their number.
    """
    rows = slice(None, None, -(-scores.shape[1] * 4 * len(inputs) // _SEARCHED_CELLS))
    waves = np.zeros((scores[:, rows].shape[1], len(inputs), 4), np.float32)
    for j, knots in enumerate(inputs):
        own = margin_of(knots, 5).at_knots[:, :4]
        waves[:, j, : own.shape[1]] = knots.basis[rows] @ own
    flat = waves.reshape(len(waves), -1)
    evidence = np.full((len(inputs),) * 2, -np.inf)
    for score in (scores[:, rows] / (np.abs(scores).max() or 1)).astype(np.float32):
        squares = flat**2 * np.abs(score)[:, None]
        tests = (flat.T @ (flat * score[:, None])) ** 2 / (squares.T @ squares + 1e-20)
        tests = tests.reshape(len(inputs), 4, len(inputs), 4)
        rough = np.maximum(tests.max(axis=(1, 3)) - 5, tests.sum(axis=(1, 3)) - 2 * (tests > 0).sum(axis=(1, 3)) - 3)
        evidence = np.maximum(evidence, np.maximum(tests[:, 0, :, 0], rough) / 2)
    return evidence


def _evidence_beyond_bends(inputs: Sequence[Knots], scores: Floats) -> Floats:
    """The same for the plain product, less what bends of single inputs can explain of it.

    The product of two inputs that go together is nearly the square of either, and the curves have taken that part.
    """
    rows = slice(None, None, -(-scores.shape[1] * _n_pairs(len(inputs)) // _SEARCHED_CELLS))
    scores, evidence = scores[:, rows], np.full((len(inputs),) * 2, -np.inf)
    numbers = np.flatnonzero([one.has_shape for one in inputs])
    if len(numbers) < 2 or scores.shape[1] < _ROWS_A_NUMBER * len(numbers):
        return evidence
    waves = [inputs[j].basis[rows] @ margin_of(inputs[j], 5).at_knots for j in numbers.tolist()]
    lines, (a, b) = np.column_stack([one[:, 0] for one in waves]), np.triu_indices(len(numbers), 1)
    bends, products = np.column_stack([np.ones(len(lines)), lines**2, *waves]), lines[:, a] * lines[:, b]
    products -= bends @ np.linalg.lstsq(bends, products)[0]
    tests = (scores @ products) ** 2 / (scores**2 @ products**2 + 1e-300)
    evidence[numbers[a], numbers[b]] = tests.max(axis=0) / 2 + _HEAD_START
    return evidence


def _evidence_in_cells(inputs: Sequence[Knots], scores: Floats) -> Floats:
    """The same from the cells of a fine grid, each with the statistic (Σ s)² / Σ s², less 2 for each cell.

    It finds what no first waves show, such as the towns on a map.
    """
    rows = slice(None, None, -(-scores.size * _n_pairs(len(inputs)) // (5 * _SEARCHED_CELLS)))
    scores, codes = scores[:, rows], []
    for knots in inputs:
        coarse = margin_of(knots, int(np.clip(np.sqrt(scores.shape[1]) / 3, 5, _FINEST))).coarse
        codes.append(np.round(knots.basis[rows] @ (coarse @ np.arange(1, coarse.shape[1] + 1))).astype(np.int64))
    evidence = np.full((len(inputs),) * 2, -np.inf)
    for a, b in itertools.combinations(range(len(inputs)), 2):
        cells = codes[a] * (codes[b].max() + 1) + codes[b]
        counts = np.bincount(cells)
        for score in scores:
            # A cell without any of a rare event has tiny scores, which would pass for certainty.
            variances = np.maximum(np.bincount(cells, score**2), counts * np.mean(score**2)) + 1e-300
            statistic = (np.bincount(cells, score) ** 2 / variances).sum()
            evidence[a, b] = max(evidence[a, b], (statistic - 2 * np.count_nonzero(counts) - 3) / 2)
    return evidence


def _n_pairs(n_inputs: int) -> int:
    return n_inputs * (n_inputs - 1) // 2
