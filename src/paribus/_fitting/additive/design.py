"""The rows as one wide matrix, and the terms that are combinations of its columns.

The sampler sees only the matrix's Gram matrix, so its time doesn't depend on the number of rows.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy import sparse

from paribus._fitting.additive.dictionary import Dictionary, dictionary_of, waves_of
from paribus._fitting.additive.knots import Knots
from paribus._types import Floats, Ints

# Prior standard deviations of a term, in units of the target's.
_SCALES = np.array([0.15, 0.5, 1.5])
_WAVE_SCALES = np.array([0.01, 0.04, 0.15, 0.5])
_TENSOR_SCALES = np.array([0.015, 0.05, 0.2])
# Prior chances that a term is in the model.
_MAIN, _WAVES, _ANY_PAIR, _ONE_PAIR = 0.5, 0.08, 0.4, 0.08
_MANY_FEATURES = 10  # beyond which fewer of them are expected to matter
_FEWEST_TO_IMPUTE = 8
_ALL_SHAPES = 9_000  # over all features
_COMPARED_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Term:
    """One part of the model, which may be left out. It takes one of its columns, or else all of them together."""

    role: Literal["main", "waves", "pair"]
    features: tuple[int, ...]
    block: slice  # of the design's columns
    columns: Floats  # (block, candidates)
    is_whole: bool
    scales: Floats
    chance: float
    prior: Floats | None = None  # over its columns, if it takes one


class Features:
    """What the design holds whichever pairs are tried."""

    def __init__(self, knots: Sequence[Knots]) -> None:
        self.knots = knots
        ends = np.cumsum([one.size for one in knots]).tolist()
        self.blocks = [slice(end - one.size, end) for one, end in zip(knots, ends, strict=True)]
        self.hats = sparse.hstack([one.hats for one in knots], format="csr")
        self.n_rows = self.hats.shape[0]

    @cached_property
    def dictionaries(self) -> list[Dictionary]:
        return [dictionary_of(one, _ALL_SHAPES // len(self.knots)) for one in self.knots]

    @cached_property
    def terms(self) -> list[Term]:
        few = min(1.0, (_MANY_FEATURES / len(self.knots)) ** 0.5)
        mains, waves = [], []
        for j, (knots, block, shapes) in enumerate(zip(self.knots, self.blocks, self.dictionaries, strict=True)):
            if knots.n_points > 1:
                is_whole = knots.line.shape[1] > 1
                mains.append(Term("main", (j,), block, shapes.columns, is_whole, _SCALES, _MAIN * few, shapes.prior))
            if knots.has_shape:
                columns = waves_of(knots, 12 if self.n_rows < 2_000 else 18)
                waves.append(Term("waves", (j,), block, columns, True, _WAVE_SCALES, _WAVES * few))
        return mains + waves

    @cached_property
    def unexplained(self) -> Floats:
        """Columns that are always in the model, and in no curve: what the other inputs say of a missing value.

        Without them, an idle input would be credited with the effect of one that goes with it and is missing.
        """
        numbers = [one for one in self.knots if one.has_shape]
        gappy = [one for one in numbers if one.mass[-1] * one.axis.has_missing * self.n_rows >= _FEWEST_TO_IMPUTE]
        scores = np.hstack([one.hats @ one.scores for one in numbers]) if gappy else np.zeros((0, 0))
        columns = [np.zeros((self.n_rows, 0))]
        for one in gappy if len(numbers) > 1 else []:
            own, is_missing = numbers.index(one), one.hats @ np.eye(one.size)[-1] > 0
            others = np.delete(scores, own, axis=1)
            guess = others[is_missing] @ np.linalg.lstsq(others[~is_missing], scores[~is_missing, own])[0]
            powers = guess[:, None] ** np.arange(1, 2 + (len(guess) > 3 * _FEWEST_TO_IMPUTE))
            columns.append(np.zeros((self.n_rows, powers.shape[1])))
            columns[-1][is_missing] = powers - powers.mean(axis=0)
        return np.hstack(columns)

    @cached_property
    def likeness(self) -> Floats:
        """For each two features, their correlation: of ranks, or of levels."""
        rows = slice(None, None, -(-self.n_rows // _COMPARED_ROWS))
        bases = []
        for knots in self.knots:
            scores = knots.hats[rows] @ knots.scores
            basis, sizes, _ = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False)
            bases.append(basis[:, sizes > 1e-8])
        likeness = np.eye(len(bases))
        for a, b in itertools.combinations(range(len(bases)), 2):
            cross = bases[a].T @ bases[b]
            # Levels that share one rare row are not alike for that: all of the narrower one has to be explained.
            likeness[a, b] = likeness[b, a] = np.sqrt((cross**2).sum() / max(min(cross.shape), 1))
        return likeness

    def product(self, pair: tuple[int, int], rows: Ints | slice = slice(None)) -> Floats:
        """Every factor of one feature times every factor of the other.

        Factors are centred, so that a pair adds nothing to either feature's partial dependence.
        """
        first, second = (self.knots[j].hats[rows] @ self.knots[j].factors for j in pair)
        return np.asarray((first[:, :, None] * second[:, None, :]).reshape(len(first), -1))


class Design:
    """Columns: each feature's positions, each pair's products, the unexplained columns, then a constant."""

    def __init__(self, features: Features, pairs: Sequence[tuple[int, int]] = ()) -> None:
        self.features, self.hats = features, features.hats
        products = [features.product(pair) for pair in pairs]
        self.dense = np.hstack([*products, features.unexplained, np.ones((features.n_rows, 1))])
        starts = (self.hats.shape[1] + np.cumsum([0, *(one.shape[1] for one in products)])).tolist()
        self.pairs = {pair: slice(*ends) for pair, *ends in zip(pairs, starts, starts[1:], strict=False)}
        self.size = self.hats.shape[1] + self.dense.shape[1]
        self.unexplained = slice(starts[-1], self.size - 1)
        self.terms = features.terms + [term for pair in pairs for term in pair_terms(features, pair, self.pairs[pair])]

    @cached_property
    def fixed(self) -> Floats:
        """Rows of coefficients for what is always in the model: missing values, rare levels and the constant."""
        rows = []
        for knots, block in zip(self.features.knots, self.features.blocks, strict=True):
            for position in range(knots.n_points, knots.size):
                rows.append(np.zeros(self.size))
                rows[-1][block] = np.eye(knots.size)[position] - knots.mass[position]
        return np.vstack([*rows, np.eye(self.size - self.unexplained.start, self.size, self.unexplained.start)])

    def times(self, coefficients: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """The linear predictor of the rows. Coefficients run along the first axis."""
        split = self.hats.shape[1]
        return np.asarray(self.hats[rows] @ coefficients[:split] + self.dense[rows] @ coefficients[split:])

    def gram(self, response: Floats, weights: Floats, rows: Ints | slice) -> Floats:
        """Of the columns and then the response."""
        hats, dense = self.hats[rows], np.column_stack([self.dense[rows], response[rows]])
        weighted = sparse.csr_array(hats.multiply(weights[rows, None])).T
        mixed = weighted @ dense
        dense *= np.sqrt(weights[rows, None])
        gram, split, products = np.zeros((self.size + 1,) * 2), hats.shape[1], (weighted @ hats).tocoo()
        gram[products.coords], gram[split:, split:] = products.data, dense.T @ dense
        gram[:split, split:], gram[split:, :split] = mixed, mixed.T
        return gram

    def sums(self, summing: Any, response: Floats) -> Any:
        """A sparse matrix times the columns and the response."""
        return sparse.hstack([summing @ self.hats, summing @ self.dense, summing @ response[:, None]], format="csc")


def pair_terms(features: Features, pair: tuple[int, int], block: slice) -> list[Term]:
    first, second = (features.knots[j] for j in pair)
    n_features = len(features.knots)
    chance = min(_ANY_PAIR / (n_features * (n_features - 1) / 2), _ONE_PAIR)
    # Of numbers, the line and the first wave; of levels, any one.
    plain = [np.arange(one.factors.shape[1]) < (2 if one.has_shape else one.size) for one in (first, second)]
    singles = np.eye(block.stop - block.start)[:, np.outer(*plain).ravel()]
    prior = np.append(max(singles.shape[1] - 1, 1), np.ones(singles.shape[1] - 1)) if first.has_shape else None
    prior = np.ones(singles.shape[1]) if prior is None or not second.has_shape else prior
    terms = [Term("pair", pair, block, singles, False, _SCALES / 2, chance, prior / prior.sum())]
    whole = Term("pair", pair, block, np.eye(len(singles)), True, _TENSOR_SCALES, chance / 2)
    return terms + [whole] * (len(singles) > 1)
