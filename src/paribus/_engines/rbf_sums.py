"""Sums of RBF kernels with some columns left out. All coordinates here are in units of the kernel's width."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from paribus._engines.protocol import Advance
from paribus._types import Floats, Ints

_BLOCK = 2**19  # pairs of a row and a centre at once
_FARTHEST = 1e3  # up to this squared length, |x|² + |s|² - 2x·s is right to about 1e-12
_SERIES_REACH = 2.5  # up to this |x| + |s|, the series below loses no more than three digits
_SERIES_ROWS = 64  # with fewer, setting up a series costs more than it saves


def blocks(n_rows: int, n_centres: int) -> Iterator[slice]:
    size = max(_BLOCK // n_centres, 1)
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


def similarities(points: Floats, centres: Floats) -> Floats:
    """exp(-|x - s|²), of shape (points, centres)."""
    exponents = _exponents(points, centres)
    return np.exp(exponents, out=exponents)


def similarities_without(points: Floats, centres: Floats, left_out: Sequence[Ints]) -> Iterator[Floats]:
    """`similarities` over the other columns, for each set of columns in turn."""
    whole = _exponents(points, centres) if len(left_out) > 1 and _are_near(points, centres) else None
    for columns in left_out:
        if whole is None:
            # Subtracting a far-away value's share of the distance would take the other columns' with it.
            yield similarities(np.delete(points, columns, axis=1), np.delete(centres, columns, axis=1))
        else:
            own = _exponents(points[:, columns], centres[:, columns])
            yield np.exp(np.subtract(whole, own, out=own), out=own)


def summed_without(
    points: Floats, weights: Floats, centres: Floats, left_out: Sequence[Ints], advance: Advance
) -> Floats:
    """The weighted sum over points of `similarities_without`, of shape (sets of columns, centres)."""
    sums = np.zeros((len(left_out), len(centres)))
    series = _Series(points, centres, left_out)
    direct = [index for index in range(len(left_out)) if index not in series.sets]
    for block in blocks(len(points), len(centres)):
        series.add(points[block], weights[block])
        others = similarities_without(points[block], centres, [left_out[index] for index in direct])
        for index, values in zip(direct, others, strict=True):
            sums[index] += weights[block] @ values
        advance(block.stop - block.start)
    sums[series.sets] = series.sums()
    return sums


class _Series:
    """Leaves out single columns with one exponential for each row and centre, however many columns there are.

    Leaving column j out multiplies the whole kernel by exp((x - s)²) = exp(x²) exp(s²) Σ x^m (-2s)^m / m!.
    The sums over rows of the kernel times exp(x²) x^m are one matrix product. The series runs until its terms are
    below rounding, and serves only the columns whose values are within a few widths of each other.
    """

    def __init__(self, points: Floats, centres: Floats, left_out: Sequence[Ints]) -> None:
        row_reach, centre_reach = np.abs(points).max(axis=0), np.abs(centres).max(axis=0)
        fits = (row_reach + centre_reach <= _SERIES_REACH) & (len(points) >= _SERIES_ROWS)
        sets = [index for index, columns in enumerate(left_out) if len(columns) == 1 and fits[columns[0]]]
        self.sets = sets if len(sets) > 1 else []
        self.columns = np.array([left_out[index][0] for index in self.sets], np.int64)
        self.centres = centres
        self.n_terms = _terms_needed(2 * (row_reach * centre_reach)[self.columns].max(initial=0))
        self.moments = np.zeros((self.n_terms * len(self.sets), len(centres)))

    def add(self, points: Floats, weights: Floats) -> None:
        if not self.sets:
            return
        x = points[:, self.columns].T
        powers = np.empty((self.n_terms, *x.shape))
        powers[0] = weights * np.exp(x * x)
        for m in range(1, self.n_terms):
            np.multiply(powers[m - 1], x, out=powers[m])
        self.moments += powers.reshape(-1, len(points)) @ similarities(points, self.centres)

    def sums(self) -> Floats:
        s = self.centres[:, self.columns].T
        moments, total = self.moments.reshape(self.n_terms, *s.shape), np.zeros(s.shape)
        for m in reversed(range(self.n_terms)):
            total = moments[m] + total * s * (-2 / (m + 1))
        return np.asarray(total * np.exp(s * s))


def _terms_needed(largest: float) -> int:
    """How many terms of exp(t)'s series reach full precision for |t| up to `largest`."""
    count, term = 1, largest
    while term > 1e-16:
        count += 1
        term *= largest / count
    return count


def _are_near(points: Floats, centres: Floats) -> bool:
    return bool(max(_squares(points).max(), _squares(centres).max()) <= _FARTHEST)


def _exponents(points: Floats, centres: Floats) -> Floats:
    """The negated squared distances: by one matrix product where that is precise, and else from differences."""
    if not _are_near(points, centres):
        distances: Floats = cdist(points, centres, "sqeuclidean")
        return np.negative(distances, out=distances)
    left = np.column_stack([2 * points, -_squares(points), np.ones(len(points))])
    return np.asarray(left @ np.column_stack([centres, np.ones(len(centres)), -_squares(centres)]).T)


def _squares(points: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", points, points))
