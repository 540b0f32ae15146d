"""Gibbs sampling of which shape each term takes, with all coefficients integrated out.

Given the other terms, one triangular solve scores every candidate of a term at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from paribus._fitting.additive.design import Design, Term
from paribus._types import Bools, Floats, Ints

LEFT_OUT, _FIXED = -1, -1
LEAST_VARIANCE = 1e-6  # of the noise, beside the target's: below it, rounding would break the factorisation
_FIXED_SCALE, _CONSTANT_SCALE = 2.0, 100.0
_FEW_LEVELS = 5
_PAIRS_A_SWEEP = 6


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that the sampler needs of the rows."""

    gram: Floats  # of the design's columns and then the response, with the noise's correlation taken out
    n_rows: int
    least_variance: float = LEAST_VARIANCE
    is_variance_known: bool = False  # to be the least
    inflation: float = 1.0  # of every variance, for weights that say nothing of a row's noise


class _Columns(NamedTuple):
    """The columns in the model, one a row."""

    owners: Ints  # terms
    coefficients: Floats  # in the design's columns
    images: Floats  # times the Gram matrix
    products: Floats  # with each other
    precisions: Floats  # of their priors

    def without(self, kept: Bools) -> "_Columns":
        if kept.all():
            return self
        products = self.products[kept][:, kept]
        return _Columns(self.owners[kept], self.coefficients[kept], self.images[kept], products, self.precisions[kept])

    def plus(self, other: "_Columns") -> "_Columns":
        n, cross = len(self.owners), self.images[:, :-1] @ other.coefficients.T
        products = np.empty((n + len(other.owners),) * 2)
        products[:n, :n], products[:n, n:], products[n:, :n] = self.products, cross, cross.T
        products[n:, n:] = other.products
        return _stacked([self, other], products)


def _stacked(parts: Sequence[_Columns], products: Floats | None = None) -> _Columns:
    coefficients, images = (
        np.concatenate([one.coefficients for one in parts]),
        np.concatenate([one.images for one in parts]),
    )
    return _Columns(
        np.concatenate([one.owners for one in parts]),
        coefficients,
        images,
        images[:, :-1] @ coefficients.T if products is None else products,
        np.concatenate([one.precisions for one in parts]),
    )


class Sampler:
    """What its chains share."""

    def __init__(self, design: Design, evidence: Evidence, twins: Sequence[tuple[int, int]] = ()) -> None:
        self.design, self.evidence, self.terms, gram = design, evidence, design.terms, evidence.gram
        self.own_products = [self._own_products(term) for term in self.terms]
        self.with_response = [term.columns.T @ gram[term.block, -1] for term in self.terms]
        images = design.fixed @ gram[:-1]
        scales = np.append(np.full(len(images) - 1, _FIXED_SCALE), _CONSTANT_SCALE)
        products = images[:, :-1] @ design.fixed.T
        self.fixed = _Columns(np.full(len(images), _FIXED), design.fixed, images, products, scales**-2)
        self.roles = {
            role: np.array([t for t, term in enumerate(self.terms) if term.role == role], int)
            for role in ("main", "waves", "pair")
        }
        mains = {self.terms[t].features[0]: t for t in self.roles["main"].tolist()}
        self.twins = [(mains[a], mains[b]) for a, b in twins if a in mains and b in mains]
        lines = [self.columns_of(t, 0, 0 if self._has_many_levels(t) else 1) for t in mains.values()]
        self.lines = _stacked([self.fixed.without(self.fixed.owners != _FIXED), *lines])
        # Sizes are not shrunk, but for those of many levels, whose extremes are partly chance.
        self.widest = np.array(
            [term.scales[-1] ** -2 if term.role == "main" else np.inf for term in self.terms] + [np.inf]
        )
        self.widest[[t for t in mains.values() if self._has_many_levels(t)]] = np.inf

    def _has_many_levels(self, t: int) -> bool:
        return self.terms[t].is_whole and self.terms[t].columns.shape[1] > _FEW_LEVELS

    def _own_products(self, term: Term) -> Floats:
        image = self.evidence.gram[term.block, term.block] @ term.columns
        return np.asarray(term.columns.T @ image if term.is_whole else (term.columns * image).sum(axis=0))

    def columns_of(self, t: int, choice: int, scale: int) -> _Columns:
        term = self.terms[t]
        own = term.columns.T if term.is_whole else term.columns.T[choice : choice + 1]
        coefficients = np.zeros((len(own), self.design.size))
        coefficients[:, term.block] = own
        images = own @ self.evidence.gram[term.block]
        precisions = np.full(len(own), term.scales[scale] ** -2)
        return _Columns(np.full(len(own), t), coefficients, images, images[:, term.block] @ own.T, precisions)


class Chain:
    """`choices` holds each term's column, 0 for a term that takes them all, or `LEFT_OUT`."""

    def __init__(self, sampler: Sampler, random: np.random.Generator, choices: Ints, variance: float) -> None:
        self._sampler, self._random = sampler, random
        self.choices, self.variance = choices.copy(), max(variance, sampler.evidence.least_variance)
        chosen = [sampler.columns_of(t, choice, 2) for t, choice in enumerate(choices.tolist()) if choice != LEFT_OUT]
        self._columns, self._n_sweeps = _stacked([sampler.fixed, *chosen]), 0

    def sweep(self, n_draws: int = 1, is_thorough: bool = False) -> tuple[Floats, Floats]:
        """Update the terms. Returns the mean of the coefficients given the new choices, and draws of them."""
        roles, random = self._sampler.roles, self._random
        self._n_sweeps += 1
        # Terms that are seldom in the model take turns.
        pairs = roles["pair"] if is_thorough else random.permutation(roles["pair"])[:_PAIRS_A_SWEEP]
        waves = roles["waves"] if is_thorough else roles["waves"][self._n_sweeps % 2 :: 2]
        for t in np.concatenate([pairs, random.permutation(roles["main"]), waves]).tolist():
            self._update([t])
        for twins in self._sampler.twins:
            # An effect can't pass from one to the other a term at a time, since both would have to take its shape.
            if (self.choices[twins[0]] == LEFT_OUT) != (self.choices[twins[1]] == LEFT_OUT):
                self._update(twins)
        return self._draw(n_draws)

    def _update(self, terms: Sequence[int]) -> None:
        """Draw anew one term's choice; or of two, which is in the model and as what."""
        sampler, now = self._sampler, self._columns
        own = (now.owners == terms[0]) | (now.owners == terms[-1])
        kept = np.flatnonzero(~own)
        noise = self.variance * sampler.evidence.inflation
        factor = _factor(now.products[kept][:, kept], now.precisions[kept] * noise)
        scores = [self._scores(t, kept, factor, noise) for t in terms]
        flat = np.concatenate([*(one.ravel() for one in scores), [0.0] * (len(terms) == 1)])
        chances = np.cumsum(np.exp(flat - flat.max()))
        drawn = int(np.searchsorted(chances, self._random.random() * chances[-1]))
        before = self.choices[list(terms)]
        self.choices[list(terms)] = LEFT_OUT
        for t, one in zip(terms, scores, strict=True):
            if 0 <= drawn < one.size:
                scale, choice = divmod(drawn, one.shape[1])
                self.choices[t] = choice
                if (before == self.choices[list(terms)]).all():
                    now.precisions[own] = sampler.terms[t].scales[scale] ** -2
                else:
                    self._columns = now.without(~own).plus(sampler.columns_of(t, choice, scale))
                return
            drawn -= one.size
        self._columns = now.without(~own)

    def _scores(self, t: int, kept: Ints, factor: Floats, noise: float) -> Floats:
        """The log odds of each scale and column against leaving the term out."""
        sampler, images = self._sampler, self._columns.images
        term = sampler.terms[t]
        cross = np.empty((term.columns.shape[1] + 1, len(kept)))
        cross[:-1], cross[-1] = term.columns.T @ images[kept, term.block].T, images[kept, -1]
        shared = lapack.dtrtrs(factor, cross.T, lower=1, overwrite_b=1)[0]
        shared, response = shared[:, :-1], shared[:, -1]
        pull = sampler.with_response[t] - response @ shared
        if term.is_whole:
            left, directions = np.linalg.eigh(sampler.own_products[t] - shared.T @ shared)
            pull = pull @ directions
        else:
            left = sampler.own_products[t] - np.einsum("ij,ij->j", shared, shared)
        prior = term.scales[:, None] ** 2 / noise
        widening = 1 + prior * np.maximum(left, 0)
        scores = (prior * pull**2 / (noise * widening) - np.log(widening)) / 2
        scores = scores.sum(axis=1, keepdims=True) if term.is_whole else scores + np.log(term.prior)  # type: ignore[arg-type]
        return np.asarray(scores + np.log(term.chance / (1 - term.chance) / len(term.scales)))

    def _draw(self, n_draws: int) -> tuple[Floats, Floats]:
        """A feature that is left out gets a line all the same, or its interval would shrink to nothing."""
        sampler, evidence, random = self._sampler, self._sampler.evidence, self._random
        columns = self._columns._replace(
            precisions=np.minimum(self._columns.precisions, sampler.widest[self._columns.owners])
        ).plus(sampler.lines.without(self.choices[sampler.lines.owners] == LEFT_OUT))
        noise = self.variance * evidence.inflation
        factor = _factor(columns.products, columns.precisions * noise)
        half = lapack.dtrtrs(factor, columns.images[:, -1], lower=1)[0][:, None]
        shocks = np.sqrt(noise) * random.standard_normal((len(half), n_draws))
        betas = lapack.dtrtrs(factor, np.hstack([half, half + shocks]), lower=1, trans=1)[0]
        if not evidence.is_variance_known:
            beta = betas[:, 1]
            errors = evidence.gram[-1, -1] + beta @ (columns.products @ beta - 2 * columns.images[:, -1])
            self.variance = max(errors / random.chisquare(evidence.n_rows), evidence.least_variance)
        coefficients = betas.T @ columns.coefficients
        return coefficients[0], coefficients[1:]


def _factor(products: Floats, ridge: Floats) -> Floats:
    matrix = products.copy()
    matrix.flat[:: len(matrix) + 1] += ridge + 1e-12 * np.abs(products.diagonal())
    factor, failure = lapack.dpotrf(matrix, lower=1, overwrite_a=1)
    if failure:
        raise np.linalg.LinAlgError("the additive model's columns have no Cholesky factor")
    return np.asarray(factor)
