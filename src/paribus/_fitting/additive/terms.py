"""Everything in the model is a term: some columns, whose coefficients are normal with a scale that is sampled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from paribus._fitting.additive.dictionary import LINE_CHANCE, shapes_of, tails_of, waves_of
from paribus._fitting.additive.knots import Knots
from paribus._types import Floats

_MANY_INPUTS = 10  # beyond which fewer of them are expected to bend
_FEW_LEVELS = 6
_ALL_SHAPES = 9_000  # over all inputs
_FEWEST_TO_IMPUTE = 8


class Scales(NamedTuple):
    """The prior of a term's scale, in the family's unit. A scale of 0 turns the term off."""

    values: Floats
    chances: Floats

    @classmethod
    def even(cls, *values: float) -> "Scales":
        return cls(np.array(values), np.full(len(values), 1 / len(values)))

    def seldom(self, chance: float) -> "Scales":
        """A prior under which the term is on with this chance, and then has these scales."""
        return Scales(np.append(0, self.values), np.append(1 - chance, chance * self.chances))


EFFECT = Scales(np.array([0.3, 1.0, 3.0]), np.array([0.3, 0.55, 0.15]))
SHRUNK = Scales.even(*np.geomspace(0.015, 2.5, 16))
_FAINT = Scales.even(0.012)  # no shape is exact
_TAIL = Scales(np.array([0.03, 0.1, 0.4]), np.array([0.6, 0.3, 0.1]))
_DEPARTURE = Scales(np.array([0.012, 0.035, 0.1, 0.3, 1.0]), np.array([0.25, 0.25, 0.25, 0.15, 0.1]))


@dataclass(frozen=True, eq=False)
class Term:
    """Columns C with coefficients β ~ N(0, s² I), where the scale s is drawn from `scales`.

    A term with a `prior` uses one of its columns at a time, chosen with those chances. Any other uses them all.
    """

    columns: Floats  # (positions of its block, columns)
    scales: Scales
    prior: Floats | None = None

    @property
    def width(self) -> int:
        return self.columns.shape[1] if self.prior is None else 1


class Block(NamedTuple):
    """Terms that are functions of the same thing, such as one input, and so share their positions."""

    basis: Any  # sparse, (rows, positions)
    terms: Sequence[Term]


class Design:
    """The blocks side by side. The model's coefficients are a value for each of their positions."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = list(blocks)
        self.basis = sparse.hstack([one.basis for one in blocks], format="csr")
        ends = np.cumsum([one.basis.shape[1] for one in blocks]).tolist()
        self.spans = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        self.terms = [(span, term) for span, one in zip(self.spans, blocks, strict=True) for term in one.terms]
        self.size: int = ends[-1]


def constant_block(n_rows: int) -> Block:
    return Block(sparse.csr_array(np.ones((n_rows, 1))), [Term(np.ones((1, 1)), Scales.even(10.0))])


def input_block(knots: Knots, n_inputs: int) -> Block:
    """The terms of one input. Some are always on, so that it is always adjusted for and its interval never closes."""
    bends = min(1.0, (_MANY_INPUTS / n_inputs) ** 0.5)
    terms = _shape_terms(knots, n_inputs, bends) if knots.has_shape else _level_terms(knots)
    if knots.size > knots.n_points:  # being missing, and the rarest levels
        terms.append(Term((np.eye(knots.size) - knots.mass)[:, knots.n_points :], Scales.even(1.0, 3.0)))
    return Block(knots.basis, terms)


def _shape_terms(knots: Knots, n_inputs: int, bends: float) -> list[Term]:
    """A number's terms: one shape, a faint departure from it, seldom a larger one, and a hinge in each tail."""
    shapes, prior = shapes_of(
        knots, min(_ALL_SHAPES // min(n_inputs, 40), 6 * knots.n_points), 1 - (1 - LINE_CHANCE) * bends
    )
    terms = [Term(shapes, EFFECT, prior)]
    if knots.n_points <= _FEW_LEVELS and not knots.is_exact:  # one of very many, that showed no sign of a bend
        return terms
    waves = waves_of(knots, 16 if knots.basis.shape[0] < 2_000 else 20)
    terms.append(Term(np.hstack([knots.line, waves[:, : 0 if n_inputs > 2 * _MANY_INPUTS else 5]]), _FAINT))
    terms.append(Term(waves, _DEPARTURE.seldom(0.05 * bends)))
    for hinges in tails_of(knots) if knots.period is None else []:
        terms.append(Term(hinges, _TAIL.seldom(0.7 * bends), np.full(hinges.shape[1], 1 / hinges.shape[1])))
    return terms


def _level_terms(knots: Knots) -> list[Term]:
    """Many levels are shrunk to their mean, or to a line if they have an order. One of them may stand out."""
    if knots.n_points <= _FEW_LEVELS:
        return [Term(knots.line, EFFECT)] if knots.n_points > 1 else []
    standing_out = Term(knots.line, Scales.even(1.0, 4.0).seldom(0.2), np.full(knots.n_points, 1 / knots.n_points))
    terms = [Term(knots.line, SHRUNK), standing_out]
    if knots.axis.kind == "ordered":
        terms.append(Term(knots.standard(knots.positions[:, None]), EFFECT))
    return terms


def imputation_blocks(inputs: Sequence[Knots]) -> list[Block]:
    """Terms for the value that the other inputs suggest for a missing number. They are in no curve.

    Without them, an idle input would be credited with the effect of one that goes with it and is missing.
    """
    numbers = [one for one in inputs if one.has_shape]
    gappy = [one for one in numbers if one.axis.has_missing and one.counts[-1] >= _FEWEST_TO_IMPUTE]
    if not gappy or len(numbers) < 2:
        return []
    scores, blocks = np.hstack([one.basis @ one.robust_columns for one in numbers]), []
    for one in gappy:
        own, is_missing = numbers.index(one), one.basis @ np.eye(one.size)[-1] > 0
        others = np.delete(scores, own, axis=1)
        known = others[~is_missing]
        ridge = known.T @ known + np.eye(known.shape[1])
        guess = others[is_missing] @ np.linalg.solve(ridge, known.T @ scores[~is_missing, own])
        powers = np.zeros((len(scores), 2))
        powers[is_missing] = np.column_stack([guess - guess.mean(), (guess**2 - np.mean(guess**2)) / 3])
        blocks.append(Block(sparse.csr_array(powers), [Term(np.eye(2), EFFECT)]))
    return blocks
