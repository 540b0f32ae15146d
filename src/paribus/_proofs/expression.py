"""A prediction as sums of trees inside non-decreasing functions, with bounds on how far it can fall.

The claim's sign is folded into the leaves, so every claim reads "never falls", of the whole and of each part.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paribus._proofs.terms import Terms
from paribus._types import Floats

_FAR = 1e300
_PIECES, _REFINEMENTS = np.linspace(0, 1, 65), 6


class Bounds(NamedTuple):
    """Bounds, over a set of inputs, on a value before and after the claimed feature is raised."""

    least_before: float
    most_before: float
    least_after: float
    fall: float  # an upper bound on before − after


@dataclass(frozen=True, eq=False)
class Expression:
    """The sum intercept + Σ terms + Σ maps. Its "own total" is that sum without the maps."""

    intercept: float
    terms: tuple[Terms, ...]
    maps: tuple["RisingMap", ...] = ()

    def parts(self) -> Iterator["Expression"]:
        """Yield this expression and every expression nested in it."""
        yield self
        for inner in self.maps:
            for argument in inner.arguments:
                yield from argument.parts()

    def values(self, totals: Mapping["Expression", Floats]) -> Floats:
        """Evaluate the expression, given the own total of each of its parts."""
        mapped = (inner(np.stack([one.values(totals) for one in inner.arguments], -1)) for inner in self.maps)
        return np.asarray(sum(mapped, totals[self]))

    def bounds(self, totals: Mapping["Expression", Bounds]) -> Bounds:
        mapped = [inner.bounds([one.bounds(totals) for one in inner.arguments]) for inner in self.maps]
        return _widest(*map(sum, zip(totals[self], *mapped, strict=True)))


@dataclass(frozen=True, eq=False)
class RisingMap:
    """A function that is non-decreasing in each argument. The arguments lie along an array's last axis."""

    function: Callable[[Floats], Floats]
    arguments: tuple[Expression, ...]
    follows_shifts: bool = False  # whether adding a number to all arguments adds just that to the result

    def __call__(self, arguments: Floats) -> Floats:
        return self.function(np.clip(arguments, -_FAR, _FAR))

    def bounds(self, inner: list[Bounds]) -> Bounds:
        *ends, falls = np.array(inner).T
        least_before, most_before, least_after = self(np.array(ends)).tolist()
        crude = _widest(least_before, most_before, least_after, most_before - least_after)
        fall = min(crude.fall, 0.0 if falls.max() <= 0 else np.inf)
        if self.follows_shifts:
            fall = min(fall, falls.max())
        elif len(inner) == 1 and falls[0] != 0 and np.isfinite(falls[0]):
            fall = min(fall, self._steepest_fall(inner[0]))
        return crude._replace(fall=fall)

    def _steepest_fall(self, inner: Bounds) -> float:
        """An upper bound on f(x) − f(x − fall) over the range of x.

        As f is non-decreasing, f(b) − f(a − fall) bounds it on an interval [a, b]. The intervals that may hold the
        maximum are subdivided, a few times over.
        """
        low, high = np.clip([inner.least_before, inner.most_before], -_FAR, _FAR)
        settled = -np.inf
        for _ in range(_REFINEMENTS):
            near, far = np.arcsinh([low, high])  # so that a range without ends has small pieces around zero
            edges = np.clip(np.sinh(near + (far - near) * _PIECES), low, high)
            edges[[0, -1]] = low, high
            before, after = self(np.array([edges, np.maximum(edges - inner.fall, inner.least_after)])[..., None])
            most = before[1:] - after[:-1]
            if np.isnan(most).any():
                return np.inf
            candidates = np.flatnonzero(most >= min((before - after).max(), most.max()))
            first, last = candidates[0], candidates[-1] + 1
            settled = max(settled, most[:first].max(initial=-np.inf), most[last:].max(initial=-np.inf))
            if 2 * (last - first) > len(most):
                break
            low, high = edges[first], edges[last]
        return float(max(settled, most.max()))


def _widest(*bounds: float) -> Bounds:
    """Replace any bound that is NaN by the infinite one."""
    nothing = (-np.inf, np.inf, -np.inf, np.inf)
    return Bounds(*(other if np.isnan(own) else own for own, other in zip(bounds, nothing, strict=True)))
