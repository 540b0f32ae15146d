"""Gibbs sampling of which shape each term takes, with all coefficients integrated out.

Given the other terms, one triangular solve scores every candidate of a term at once.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from paribus._fitting.additive.design import Design
from paribus._types import Floats, Ints

LEFT_OUT = -1
LEAST_VARIANCE = 1e-6  # of the noise, beside the target's: below it, rounding would break the factorisation
_FIXED_SCALE, _CONSTANT_SCALE = 2.0, 100.0
_TILT_SCALE = 0.1
_FEW_LEVELS = 5
_PAIRS_A_SWEEP, _SWEEPS_A_WAVE = 4, 3  # terms that are seldom in the model take turns
_MOST_REMEMBERED = 20_000_000  # products


@dataclass(frozen=True, eq=False)
class Statistics:
    """All that the sampler needs of the rows."""

    gram: Floats  # of the design's columns and then the response, with the noise's correlation taken out
    n_rows: int
    least_variance: float = LEAST_VARIANCE
    is_variance_known: bool = False  # to be the least
    inflation: float = 1.0  # of every variance, for weights that say nothing of a row's noise


class Swept(NamedTuple):
    """A chain after one sweep."""

    choices: Ints
    candidates: Ints
    betas: Floats  # their mean, and then draws; one a row


class Sampler:
    """What its chains share. Candidates are numbered through every term's columns, then those always in the model."""

    def __init__(self, design: Design, statistics: Statistics, twins: Sequence[tuple[int, int]] = ()) -> None:
        self.design, self.statistics, self.terms = design, statistics, design.terms
        self._parts = [*((term.block, term.columns) for term in self.terms), (slice(design.size), design.fixed.T)]
        widths = [columns.shape[1] for _, columns in self._parts]
        self.starts = np.cumsum([0, *widths]).tolist()
        self.owners = np.repeat(np.arange(len(widths)), widths)
        self.own_products = []
        for term in self.terms:
            image = statistics.gram[term.block, term.block] @ term.columns
            self.own_products.append(term.columns.T @ image if term.is_whole else (term.columns * image).sum(axis=0))
        self.with_response = self._in_candidates(statistics.gram[-1:])[0]
        self.log_priors = [
            np.log(
                term.chance
                / (1 - term.chance)
                / len(term.scales)
                * (1 if term.is_whole or term.prior is None else term.prior)
            )
            for term in self.terms
        ]
        self.roles = {
            role: np.array([t for t, term in enumerate(self.terms) if term.role == role], int)
            for role in ("main", "waves", "pair")
        }
        mains = {self.terms[t].features[0]: t for t in self.roles["main"].tolist()}
        self.twins = [(mains[a], mains[b]) for a, b in twins if a in mains and b in mains]
        self.lines = np.concatenate([np.zeros(0, int), *(self.candidates(t, 0) for t in mains.values())])
        # Sizes are not shrunk, but for those of many levels, whose extremes are partly chance.
        self.line_scales, self.least_scales = np.zeros((2, len(widths)))
        for t in mains.values():
            is_many = self.terms[t].is_whole and widths[t] > _FEW_LEVELS
            self.line_scales[t], self.least_scales[t] = self.terms[t].scales[[0, 0] if is_many else [1, -1]]
        self.products = np.empty((min(_MOST_REMEMBERED // len(self.owners), len(self.owners)), len(self.owners)))
        self._rows, self._n_remembered = np.full(len(self.owners), -1), 0

    def candidates(self, t: int, choice: int) -> Ints:
        start, end = self.starts[t : t + 2]
        return np.arange(start, end) if t == len(self.terms) or self.terms[t].is_whole else np.array([start + choice])

    def rows_of(self, candidates: Ints) -> Ints:
        """Where in `products` theirs are, with every candidate. Chains keep coming back to the same few."""
        if (rows := self._rows[candidates]).min() >= 0:
            return rows
        if self._n_remembered + (rows < 0).sum() > len(self.products):
            self._rows[:], self._n_remembered = -1, 0
            self.products = np.empty((max(len(self.products), 2 * len(candidates)), len(self.owners)))
        new, images = np.sort(candidates[self._rows[candidates] < 0]), []
        for t, own in itertools.groupby(new.tolist(), self.owners.__getitem__):
            block, columns = self._parts[t]
            images.append(columns[:, np.array(list(own)) - self.starts[t]].T @ self.statistics.gram[block])
        self._rows[new] = self._n_remembered + np.arange(len(new))
        self.products[self._rows[new]] = self._in_candidates(np.concatenate(images))
        self._n_remembered += len(new)
        return self._rows[candidates]

    def coefficients(self, sweeps: Sequence[Swept]) -> tuple[Floats, Floats]:
        """In the design's columns: the mean over the sweeps, and all of their draws."""
        betas = [one for sweep in sweeps for one in sweep.betas]
        places = np.concatenate([sweep.candidates for sweep in sweeps for _ in sweep.betas])
        starts, shape = np.cumsum([0, *map(len, betas)]), (len(betas), len(self.owners))
        by_candidate = sparse.csr_array((np.concatenate(betas), places, starts), shape=shape).tocsc()
        found = np.zeros((len(betas), self.design.size))
        for (block, columns), start, end in zip(self._parts, self.starts, self.starts[1:], strict=False):
            found[:, block] += by_candidate[:, start:end] @ columns.T
        found = found.reshape(len(sweeps), -1, self.design.size)
        return found[:, 0].mean(axis=0), found[:, 1:].reshape(-1, self.design.size)

    def _in_candidates(self, images: Floats) -> Floats:
        return np.concatenate([images[:, block] @ columns for block, columns in self._parts], axis=1)


class Chain:
    """`choices` holds each term's column, 0 for a term that takes them all, or `LEFT_OUT`."""

    def __init__(self, sampler: Sampler, random: np.random.Generator, choices: Ints, variance: float) -> None:
        self.sampler, self._random, self._n_sweeps = sampler, random, 0
        self.choices, self.variance = choices.copy(), max(variance, sampler.statistics.least_variance)
        chosen = [sampler.candidates(t, choice) for t, choice in enumerate(choices.tolist()) if choice != LEFT_OUT]
        self._candidates = np.concatenate([sampler.candidates(len(choices), 0), *chosen])
        self._constant = sampler.starts[-1] - 1
        self._scales = np.array([*(term.scales[2] for term in sampler.terms), _FIXED_SCALE])
        self._solved: tuple[Floats, Floats] | None = None  # of the whole model, until it changes

    def sweep(self, n_draws: int = 1, is_thorough: bool = False) -> Swept:
        roles, random = self.sampler.roles, self._random
        self._n_sweeps += 1
        pairs = roles["pair"] if is_thorough else random.permutation(roles["pair"])[:_PAIRS_A_SWEEP]
        waves = roles["waves"] if is_thorough else roles["waves"][self._n_sweeps % _SWEEPS_A_WAVE :: _SWEEPS_A_WAVE]
        for t in np.concatenate([pairs, random.permutation(roles["main"]), waves]).tolist():
            self._update((t,))
        for twins in self.sampler.twins:
            # An effect can't pass from one to the other a term at a time, since both would have to take its shape.
            if (self.choices[twins[0]] == LEFT_OUT) != (self.choices[twins[1]] == LEFT_OUT):
                self._update(twins)
        return self._draw(n_draws)

    @property
    def _noise(self) -> float:
        return self.variance * self.sampler.statistics.inflation

    def _update(self, terms: tuple[int, ...]) -> None:
        """Draw anew one term's choice; or of two, which is in the model and as what."""
        sampler = self.sampler
        for t in terms:
            if self.choices[t] != LEFT_OUT:
                self._candidates = self._candidates[sampler.owners[self._candidates] != t]
                self.choices[t], self._solved = LEFT_OUT, None
        self._solved = self._solved or self._solve(self._candidates, self._scales[sampler.owners[self._candidates]])[1:]
        scores = [self._scores(t, *self._solved) for t in terms]
        flat = np.concatenate([*(one.ravel() for one in scores), [0.0] * (len(terms) == 1)])
        chances = np.exp(np.maximum(flat - flat.max(), -50)).cumsum()
        drawn = int(chances.searchsorted(self._random.random() * chances[-1]))
        for t, one in zip(terms, scores, strict=True):
            if 0 <= drawn < one.size:
                scale, self.choices[t] = divmod(drawn, one.shape[1])
                self._scales[t], self._solved = sampler.terms[t].scales[scale], None
                self._candidates = np.concatenate([self._candidates, sampler.candidates(t, self.choices[t])])
            drawn -= one.size

    def _solve(self, candidates: Ints, scales: Floats) -> tuple[Floats, Floats, Floats]:
        """Their products; the Cholesky factor of those and the prior; and the response, solved by the factor."""
        sampler = self.sampler
        rows = sampler.rows_of(candidates)
        products = sampler.products[rows[:, None], candidates]
        own = np.where(candidates == self._constant, _CONSTANT_SCALE, scales)
        matrix = products + np.diag(self._noise / own**2 + 1e-12 * np.abs(products.diagonal()))
        factor, failure = lapack.dpotrf(matrix.T, lower=1, overwrite_a=1)
        if failure:
            raise np.linalg.LinAlgError("the additive model's columns have no Cholesky factor")
        return products, factor, lapack.dtrtrs(factor, sampler.with_response[candidates], lower=1)[0]

    def _scores(self, t: int, factor: Floats, response: Floats) -> Floats:
        """The log odds of each scale and column against leaving the term out."""
        sampler, noise = self.sampler, self._noise
        term, own = sampler.terms[t], slice(*sampler.starts[t : t + 2])
        rows = sampler.rows_of(self._candidates)
        shared = blas.dtrsm(1.0, factor, sampler.products[rows, own].T, side=1, lower=1, trans_a=1, overwrite_b=1)
        pull = sampler.with_response[own] - shared @ response
        if term.is_whole:
            left, directions, _ = lapack.dsyev(sampler.own_products[t] - shared @ shared.T)
            pull = pull @ directions
        else:
            left = sampler.own_products[t] - np.einsum("ij,ij->i", shared, shared)
        prior = term.scales[:, None] ** 2 / noise
        widening = 1 + prior * np.maximum(left, 0)
        scores = (prior * (pull**2 / noise) / widening - np.log(widening)) / 2
        return np.asarray((scores.sum(axis=1, keepdims=True) if term.is_whole else scores) + sampler.log_priors[t])

    def _draw(self, n_draws: int) -> Swept:
        """Every feature gets a line in the draws, or the interval of a size would shrink to nothing where it is left
        out or its shape is level. In the mean, a shape stands alone."""
        sampler, statistics, random = self.sampler, self.sampler.statistics, self._random
        is_left_out = np.append(self.choices == LEFT_OUT, False)
        of_lines = self.choices[sampler.owners[sampler.lines]]
        in_mean = np.concatenate([self._candidates, sampler.lines[of_lines == LEFT_OUT]])
        candidates, size = np.concatenate([in_mean, sampler.lines[of_lines > 0]]), len(in_mean)
        scales = np.where(is_left_out, sampler.line_scales, np.maximum(self._scales, sampler.least_scales))
        scales = np.append(scales[sampler.owners[in_mean]], np.full(len(candidates) - size, _TILT_SCALE))
        products, factor, response = self._solve(candidates, scales)
        solved = response[:, None] + np.sqrt(self._noise) * random.standard_normal((len(candidates), 1 + n_draws))
        solved[:, 0] = response * (np.arange(len(candidates)) < size)
        betas = lapack.dtrtrs(factor, solved, lower=1, trans=1)[0].T
        if not statistics.is_variance_known:
            errors = statistics.gram[-1, -1] + betas[1] @ (products @ betas[1] - 2 * sampler.with_response[candidates])
            self.variance, self._solved = (
                max(errors / random.chisquare(statistics.n_rows), statistics.least_variance),
                None,
            )
        return Swept(self.choices.copy(), candidates, betas)
