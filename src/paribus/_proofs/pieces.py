"""Cutting a feature's number line into pieces, on each of which the model's columns keep one form."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from paribus._engines.number_line import NumberLine, changes_between
from paribus._types import Array, Bools, Floats, Ints

# Maps ranks to one row of numbers each, and raises if the model refuses any of them.
Evaluate: TypeAlias = Callable[[Ints], Floats]

_CHECKED_REFUSALS = 6
_MISFIT = 1e-5  # a relative misfit above this is not rounding, so the values are not a polynomial


class UnknownPiecesError(Exception):
    """The model doesn't behave as its structure says, so the feature's pieces can't be found."""


def accepted(call: Callable[[Array], object], values: Array) -> Bools:
    """Find by bisection which of the values the call accepts without an error."""
    try:
        if len(values):
            call(values)
        return np.ones(len(values), bool)
    except Exception:  # the model's own code, which may raise anything
        if len(values) == 1:
            return np.zeros(1, bool)
    return np.concatenate([accepted(call, half) for half in np.array_split(values, 2)])


def bins_of(values: Floats, thresholds: list[Floats]) -> Ints:
    """How many of each column's thresholds lie below each value; -1 for NaN."""
    bins = [own.searchsorted(column) for own, column in zip(thresholds, values.T, strict=True)]
    return np.where(np.isnan(values), -1, np.array(bins, np.int64).reshape(len(bins), len(values)).T)


class Pieces:
    """Sorted runs of ranks, from `firsts` to `lasts`. The model refuses the values between two runs."""

    def __init__(self, line: NumberLine, first: int, last: int, data: Ints, is_taken: Callable[[Ints], Bools]) -> None:
        """`data` are the ranks of some observed values, and `is_taken` asks the model which ranks it accepts."""
        self.line, self._data, self._is_taken = line, data, is_taken
        self.firsts, self.lasts = np.array([first]), np.array([last])
        # Cut at zero, where a function's domain usually ends, and at the median, so that a piece ends among the data.
        self.cut_after(np.array([-1, 0, *data[len(data) // 2 :][:1]]))

    def holding(self, ranks: Ints) -> Ints:
        """The index of the piece that holds each rank, or -1."""
        found = self.firsts.searchsorted(ranks, "right") - 1
        return np.where(ranks <= self.lasts[found], found, -1)

    def cut_after(self, ranks: Ints) -> None:
        ranks = np.setdiff1d(ranks[self.holding(ranks) >= 0], self.lasts)
        self.firsts, self.lasts = np.union1d(self.firsts, ranks + 1), np.union1d(self.lasts, ranks)

    def cut_where(self, evaluate: Evaluate, thresholds: list[Floats]) -> None:
        """Cut wherever a column passes one of its thresholds. Each column must be monotone on each piece."""
        # For a column that is the feature itself, the thresholds are the answer already.
        near = self.line.nearest(np.concatenate(thresholds))
        hints = np.concatenate([self.firsts, self.lasts, self._data, near - 1, near, near + 1])
        ranks = np.unique(hints[self.holding(hints) >= 0])
        is_in_one = np.diff(self.holding(ranks)) == 0
        self.cut_after(changes_between(ranks, is_in_one, lambda ranks: bins_of(evaluate(ranks), thresholds)))

    def drop_refused(self, evaluate: Evaluate) -> None:
        """Trim each piece to what can be evaluated, assuming that this is one run from an end of the piece."""
        has_first, has_last = accepted(evaluate, np.column_stack([self.firsts, self.lasts]).ravel()).reshape(-1, 2).T
        lost = [(self.firsts[~has_first & ~has_last], self.lasts[~has_first & ~has_last])]
        for piece in np.flatnonzero(has_first != has_last):
            ends = int(self.firsts[piece]), int(self.lasts[piece])
            good, bad = ends if has_first[piece] else ends[::-1]
            far = bad
            while abs(good - bad) > 1:
                middle = (good + bad) // 2
                good, bad = (middle, bad) if accepted(evaluate, np.array([middle]))[0] else (good, middle)
            (self.lasts if has_first[piece] else self.firsts)[piece] = good
            lost.append((np.array([min(bad, far)]), np.array([max(bad, far)])))
        self._check_refused(*(np.concatenate(ends) for ends in zip(*lost, strict=True)))
        self.firsts, self.lasts = self.firsts[has_first | has_last], self.lasts[has_first | has_last]
        if not len(self.firsts):
            raise UnknownPiecesError

    def _check_refused(self, firsts: Ints, lasts: Ints) -> None:
        """Check, on a few of the dropped values, that the model itself refuses them too."""
        is_lost = ((firsts[:, None] <= self._data) & (self._data <= lasts[:, None])).any(axis=0)
        middles = self.line.nearest(self.line.places(firsts) / 2 + self.line.places(lasts) / 2)
        for ranks in (self._data[is_lost], firsts + (lasts - firsts) // 2, np.clip(middles, firsts, lasts)):
            if self._is_taken(ranks[:: max(math.ceil(len(ranks) / _CHECKED_REFUSALS), 1)]).any():
                raise UnknownPiecesError

    def cut_at_turns(self, base: Evaluate, function: Evaluate, degree: int) -> None:
        """Cut at the turning points of a function that is a polynomial of `base` on each piece.

        `function` returns two columns: its value, and the magnitude of the terms that were summed for it.
        """
        shares, wide = np.linspace(0, 1, degree + 3), self.lasts - self.firsts > degree + 2
        if not wide.any():
            return
        firsts, lasts = self.firsts[wide, None], self.lasts[wide, None]
        # Even steps in rank are even in the logarithm.
        even = self.line.nearest(self.line.places(firsts) * (1 - shares) + self.line.places(lasts) * shares)
        nodes = np.clip(np.hstack([even, firsts + ((lasts - firsts) * shares[1:-1]).astype(np.int64)]), firsts, lasts)
        bases, values = base(nodes.ravel()).reshape(nodes.shape), function(nodes.ravel()).reshape(*nodes.shape, -1)
        turns = [_turns(at, own[:, 0], own[:, 1].max(), degree) for at, own in zip(bases, values, strict=True)]
        self.cut_where(base, [np.unique(np.concatenate(turns))])


def _turns(at: Floats, values: Floats, size: float, degree: int) -> Floats:
    """The turning points of the polynomial through these values, between the least and the greatest of `at`."""
    if (values == values[0]).all() or np.isnan(values).all():
        return np.zeros(0)
    middle, reach = at.min() / 2 + at.max() / 2, at.max() / 2 - at.min() / 2
    if not reach > 0 or not np.isfinite([*at, size]).all():
        raise UnknownPiecesError
    powers, values = np.vander((at - middle) / reach, degree + 1), (values - values[0]) / size
    coefficients = np.linalg.lstsq(powers, values)[0]
    if np.abs(powers @ coefficients - values).max() > _MISFIT:
        raise UnknownPiecesError
    # Rounding may push a double root off the real line. A needless cut does no harm.
    roots = np.roots(np.polyder(coefficients))
    return np.asarray(middle + reach * roots.real[(np.abs(roots.real) < 1) & (np.abs(roots.imag) < 1e-3)])
