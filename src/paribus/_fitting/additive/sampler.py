"""The Gaussian step: Gibbs sampling of each term's scale and column, with all coefficients integrated out.

The model is z ~ N(B b + U u, W⁻¹), for the design's basis B, the field's U, and the family's response z and
precisions W. Terms see the rows only through B'V⁻¹B and B'V⁻¹z, where V = W⁻¹ + U K⁻¹ U', so a sweep takes the same
time for any number of rows. B'V⁻¹B is called the Gram matrix here, and B'V⁻¹z the score. The scheme is that of
George and McCulloch (1997) for conjugate priors.
"""

import itertools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from paribus._fitting.additive.dependence import Field
from paribus._fitting.additive.terms import Design, Term
from paribus._threads import in_threads
from paribus._types import Floats, Ints

Random = np.random.Generator

_DENSE_FROM = 0.06  # the share of filled cells from which a dense product is quicker than a sparse one
_QR_BLOCK = 16  # columns
_CHUNK = 4_000  # rows of a dense product
_STRIPES, _STRIPED_FROM = 6, 100_000  # of a sparse product; and filled cells


class Structure(NamedTuple):
    """What each term has chosen, and the factorisation that follows."""

    choices: Ints  # (terms, 2): the place of its scale in its list, and its column
    slots: Ints  # the columns in use, in the factor's order
    factor: Floats  # R, where R'R is their posterior precision; only its upper triangle is ever set or read


class Regression:
    """One output's linear predictor. Call `set_precisions` and then `set_response` before anything else."""

    def __init__(self, design: Design, field: Field | None, unit: float, random: Random) -> None:
        self.design, self._unit, self._random = design, unit, random
        self.field = None if field is None else _FieldStep(field, unit, random)
        self._terms = [term for _, term in design.terms]
        self._starts = np.cumsum([0, *(term.width for term in self._terms)]).tolist()
        # Each term has slots for the columns that it uses, and for their products with the whole basis.
        self._columns, self._products = np.zeros((2, self._starts[-1], design.size))
        self._score, self._slot_scores = np.zeros(design.size), np.zeros(self._starts[-1])
        self._precisions: Floats = np.full(design.basis.shape[0], np.nan)
        self._gram, self._own = np.zeros((0, 0)), dict[int, Floats]()
        self._log_priors = [
            np.log(term.scales.chances)[:, None] + (0 if term.prior is None else np.log(term.prior))
            for term in self._terms
        ]
        self.structure = Structure(self.plainest, np.zeros(0, np.int64), np.zeros((0, 0)))

    @property
    def plainest(self) -> Ints:
        """Each term's likeliest scale, and its first column."""
        return np.array([(term.scales.chances.argmax(), 0) for term in self._terms])

    def scale(self, t: int, place: int) -> float:
        return float(self._unit * self._terms[t].scales.values[place])

    def set_precisions(self, precisions: Floats, choices: Ints | None = None) -> None:
        basis, ratios = self.design.basis, precisions / self._precisions
        self._weighted, self._precisions = _scaled_rows(basis, precisions).T, precisions
        if self.field is None and choices is None and np.ptp(ratios) < 1e-12 * ratios[0]:
            # Only the noise's variance has changed, which scales every product alike.
            for product in (self._gram, self._products, *self._own.values()):
                product *= ratios[0]
            self._factorise(self.structure.choices)
            return
        self._gram, self._own = _cross_product(basis, precisions), {}
        if self.field is not None:
            self.field.absorb(self._gram, self._weighted.T, precisions)
        self.choose(self.structure.choices if choices is None else choices)

    def set_response(self, response: Floats) -> None:
        self._score = self._weighted @ response
        if self.field is not None:
            self._score -= self.field.absorbed_score(response)
        self._slot_scores = self._columns @ self._score

    def sweep(self, terms: Iterable[int]) -> None:
        for t in terms:
            self._update(t)

    def restore(self, structure: Structure) -> None:
        """Undo a sweep whose proposal was refused."""
        for t in np.flatnonzero((structure.choices != self.structure.choices).any(axis=1)).tolist():
            self._fill(t, structure.choices[t, 1])
        self.structure = structure

    def draw(self, count: int) -> Floats:
        """Coefficients given the structure, one draw a row: the design's positions, and then the field's effects."""
        _, slots, factor = self.structure
        noisy = _solve(factor, self._slot_scores[slots, None]) + self._random.standard_normal((len(slots), count))
        drawn = _solve(factor, noisy, transposed=True).T @ self._columns[slots]
        return drawn if self.field is None else np.hstack([drawn, self.field.draw(drawn)])

    def choose(self, choices: Ints) -> None:
        """Set every term's choice."""
        for t in self._used(choices):
            self._fill(t, choices[t, 1])
        self._factorise(choices)

    def _used(self, choices: Ints) -> list[int]:
        """The terms that are on. Those that never change go first, where no update has to touch them."""
        used = [t for t in range(len(choices)) if self.scale(t, choices[t, 0])]
        return sorted(used, key=lambda t: (len(self._terms[t].scales.values) > 1, -self._terms[t].width))

    def _factorise(self, choices: Ints) -> None:
        used = self._used(choices)
        slots = np.concatenate([np.arange(*self._starts[t : t + 2]) for t in used])
        scales = np.repeat([self.scale(t, choices[t, 0]) for t in used], [self._terms[t].width for t in used])
        precision = self._products[slots] @ self._columns[slots].T
        precision[np.diag_indices_from(precision)] += 1 / scales**2
        self.structure = Structure(choices, slots, _cholesky(precision))

    def _fill(self, t: int, column: int) -> Ints:
        """Put the term's chosen columns into its slots, and return the slots."""
        span, term = self.design.terms[t]
        own = slice(*self._starts[t : t + 2])
        self._columns[own, span] = term.columns.T if term.prior is None else term.columns[:, column]
        self._products[own] = self._columns[own, span] @ self._gram[span]
        self._slot_scores[own] = self._columns[own, span] @ self._score[span]
        return np.arange(own.start, own.stop)

    def _without(self, t: int) -> tuple[Ints, Floats]:
        """The columns in use and their Cholesky factor, with this term taken out."""
        choices, slots, factor = self.structure
        if not self.scale(t, choices[t, 0]):
            return slots, factor
        start = int((slots == self._starts[t]).argmax())
        end = start + self._terms[t].width
        rest = np.empty((len(slots) - end + start,) * 2, order="F")
        rest[:start, :start], rest[:start, start:] = factor[:start, :start], factor[:start, end:]
        if end < len(slots):
            # A QR step folds the term's rows into the triangle below them, in time that grows as its square.
            below, own = factor[end:, end:], factor[start:end, end:]
            rest[start:, start:] = lapack.dtpqrt(0, min(len(below), _QR_BLOCK), below, own)[0]
        return np.concatenate([slots[:start], slots[end:]]), rest

    def _own_products(self, t: int) -> Floats:
        if t not in self._own:
            span, term = self.design.terms[t]
            self._own[t] = _quadratic(term, self._gram[span, span])
        return self._own[t]

    def _update(self, t: int) -> None:
        """Draw a term's scale s and column anew, given the other terms.

        With information d and score p along a direction, the log odds are Σ [s²p² / (1 + s²d) − log(1 + s²d)] / 2.
        """
        span, term = self.design.terms[t]
        slots, factor = self._without(t)
        products, (n_positions, n_columns) = self._products[slots, span], term.columns.shape
        others = _solve(factor, self._slot_scores[slots, None])[:, 0]
        # What the other terms explain is taken out along the positions or along the columns, whichever is less work.
        by_position = min(n_columns, 2 * len(slots)) > n_positions
        if n_columns > n_positions:
            overlap = _solve(factor, products) if by_position else _solve(factor, products) @ term.columns
        else:
            overlap = _solve(factor, products @ term.columns)
        if by_position:
            score = (self._score[span] - others @ overlap) @ term.columns
            information = _quadratic(term, self._gram[span, span] - overlap.T @ overlap)
        else:
            score = self._score[span] @ term.columns - others @ overlap
            explained = overlap.T @ overlap if term.prior is None else np.einsum("ij,ij->j", overlap, overlap)
            information = self._own_products(t) - explained
        if term.prior is None:
            information, directions = np.linalg.eigh(information)
            score = score @ directions
        information = np.maximum(information, 0)
        variances = (self._unit * term.scales.values[:, None]) ** 2
        widening = 1 + variances * information
        odds = (variances * score**2 / widening - np.log(widening)) / 2
        odds = (odds.sum(axis=1, keepdims=True) if term.prior is None else odds) + self._log_priors[t]
        place, column = divmod(pick(odds.ravel(), self._random), odds.shape[1])
        if [place, column] == self.structure.choices[t].tolist():
            return
        choices = self.structure.choices.copy()
        choices[t] = place, column
        if scale := self.scale(t, place):
            grown = np.empty((len(slots) + term.width,) * 2, order="F")
            old, new = slice(len(slots)), slice(len(slots), None)
            grown[old, old] = factor
            chosen = slice(None) if term.prior is None else [column]
            grown[old, new] = overlap @ term.columns[:, chosen] if by_position else overlap[:, chosen]
            if term.prior is None:
                grown[new, new] = _cholesky((directions * (information + scale**-2)) @ directions.T)
            else:
                grown[new, new] = np.sqrt(information[column] + scale**-2)
            slots, factor = np.concatenate([slots, self._fill(t, column)]), grown
        self.structure = Structure(choices, slots, factor)


class _FieldStep:
    """Integrates a field out of the products, and draws its parameters and effects. M = K + U'WU is banded."""

    def __init__(self, field: Field, unit: float, random: Random) -> None:
        self._field, self._random = field, random
        self._basis = (field.basis * unit).T.tocsr()  # so that K is in the family's unit
        self._unit, self.parameters = unit, field.bounds @ [0.35, 0.65]

    def absorb(self, gram: Floats, weighted: Any, precisions: Floats) -> None:
        self._precisions, self._cross = precisions, self._basis @ weighted
        self._factor = self._factorised(self.parameters, self._information(precisions))[0]
        step = _CHUNK * self._field.bandwidth  # no group is cut in two, and no drift is so long
        for start in range(0, self._factor.shape[1], step):
            part = slice(start, start + step)
            whitened = _solve_banded(self._factor[:, part], self._cross[part].toarray(order="F"))
            gram -= whitened.T @ whitened

    def absorbed_score(self, response: Floats) -> Floats:
        self._score = self._basis @ (self._precisions * response)
        mean = _solve_banded(self._factor, _solve_banded(self._factor, self._score[:, None]), transposed=True)
        return np.asarray(mean[:, 0] @ self._cross)

    def draw(self, coefficients: Floats) -> Floats:
        return self._effects(self._factor, self._score[:, None] - self._cross @ coefficients.T)

    def resample(self, residuals: Floats, precisions: Floats) -> Floats:
        """Draw the parameters with the effects integrated out, and then the effects. `residuals` still hold them."""
        information, score = self._information(precisions), (self._basis @ (precisions * residuals))[:, None]

        def log_density(i: int, value: float) -> float:
            self.parameters[i] = value
            factor, log_determinant = self._factorised(self.parameters, information)
            return float(log_determinant / 2 - np.log(factor[0]).sum() + (_solve_banded(factor, score) ** 2).sum() / 2)

        for i, bounds in enumerate(self._field.bounds):
            self.parameters[i] = slice_step(lambda x, i=i: log_density(i, x), self.parameters[i], bounds, self._random)  # type: ignore[misc]
        return np.asarray(self._effects(self._factorised(self.parameters, information)[0], score)[0])

    def _effects(self, factor: Floats, scores: Floats) -> Floats:
        noisy = _solve_banded(factor, scores) + self._random.standard_normal(scores.shape)
        return self._unit * _solve_banded(factor, noisy, transposed=True).T

    def _information(self, precisions: Floats) -> Floats:
        product = self._basis.multiply(precisions) @ self._basis.T
        bands = np.zeros((self._field.bandwidth, product.shape[0]))
        for k in range(self._field.bandwidth):
            bands[k, : product.shape[0] - k] = product.diagonal(k)
        bands[0] *= 1 + 1e-12
        return bands

    def _factorised(self, parameters: Floats, information: Floats) -> tuple[Floats, float]:
        prior, log_determinant = self._field.precision(parameters)
        bands = information.copy(order="F")
        bands[: len(prior)] += prior
        return lapack.dpbtrf(bands, lower=1, overwrite_ab=1)[0], log_determinant


def _quadratic(term: Term, matrix: Floats) -> Floats:
    """C'MC for the term's columns C; only its diagonal, if the term takes one column at a time."""
    image = matrix @ term.columns
    return np.asarray(term.columns.T @ image if term.prior is None else np.einsum("ij,ij->j", term.columns, image))


def pick(log_odds: Floats, random: Random) -> int:
    """Draw an index, with chances in proportion to exp(log_odds)."""
    chances = np.exp(np.maximum(log_odds - log_odds.max(), -50)).cumsum()
    return int(chances.searchsorted(random.random() * chances[-1]))


def slice_step(log_density: Callable[[float], float], start: float, bounds: Iterable[float], random: Random) -> float:
    """One step of slice sampling, whose interval shrinks from the prior's bounds (Neal 2003)."""
    (low, high), level = bounds, log_density(start) - random.exponential()
    while high - low > 1e-9:
        value = random.uniform(low, high)
        if log_density(value) > level:
            return value
        low, high = (value, high) if value < start else (low, value)
    return start


def is_dense(basis: Any) -> bool:
    return bool(basis.nnz > _DENSE_FROM * basis.shape[0] * basis.shape[1])


def _scaled_rows(basis: Any, factors: Floats) -> Any:
    return sparse.csr_array(
        (basis.data * np.repeat(factors, np.diff(basis.indptr)), basis.indices, basis.indptr), basis.shape
    )


def _cross_product(basis: Any, precisions: Floats) -> Floats:
    scaled = _scaled_rows(basis, np.sqrt(precisions))
    if not is_dense(basis):
        return _sparse_square(scaled)
    parts = (scaled[start : start + _CHUNK].toarray() for start in range(0, basis.shape[0], _CHUNK))
    return np.asarray(sum(part.T @ part for part in parts))


def _sparse_square(matrix: Any) -> Floats:
    """M'M. It is symmetric, so a large one is made in stripes that start at the diagonal, and threads share them."""
    columns = matrix.T.tocsr()
    if matrix.nnz < _STRIPED_FROM:
        return np.asarray((columns @ matrix).toarray())
    ends = np.searchsorted(columns.indptr, np.linspace(0, matrix.nnz, _STRIPES + 1)[:-1]).tolist()
    square = np.zeros((matrix.shape[1],) * 2)

    def fill(stripe: tuple[int, int]) -> None:
        start, end = stripe
        square[start:end, start:] = (columns[start:end] @ matrix[:, start:]).toarray()
        square[end:, start:end] = square[start:end, end:].T

    list(in_threads(fill, list(itertools.pairwise([*ends, len(square)]))))
    return square


def _cholesky(matrix: Floats) -> Floats:
    """The upper Cholesky factor. A table without noise is nearly singular, so the diagonal is raised as needed."""
    for jitter in (1e-13, 1e-10, 1e-7, 1e-4):
        matrix.flat[:: len(matrix) + 1] *= 1 + jitter
        factor, failure = lapack.dpotrf(matrix)
        if not failure:
            return np.asarray(factor)
    raise np.linalg.LinAlgError("the additive model's columns have no Cholesky factor")


def _solve(factor: Floats, right: Floats, transposed: bool = False) -> Floats:
    """Solve R'x = right for the upper factor R; or Rx = right, if `transposed`."""
    return np.asarray(blas.dtrsm(1.0, factor, right.T, side=1, trans_a=transposed).T)


def _solve_banded(factor: Floats, right: Floats, transposed: bool = False) -> Floats:
    return np.asarray(lapack.dtbtrs(factor, right, uplo="L", trans="T" if transposed else "N")[0])
