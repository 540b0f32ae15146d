"""CatBoost's symmetric trees with counters, as plain arrays.

A counter is a statistic of the training rows that share a row's levels, and its side of some borders. It is looked up
by a hash of those.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from paribus._types import Array, Bools, Floats, Ints

HASH_FACTOR = np.uint64(0x4906BA494954CB65)


class Element(NamedTuple):
    """One fact about a row. A column of levels holds the hashes of their labels."""

    column: int
    kind: Literal["level", "is", "above"]
    value: float = 0.0
    if_missing: bool = False

    def of(self, values: Floats) -> Array:
        if self.kind == "above":
            return ~(values <= self.value) if self.if_missing else values > self.value
        return np.asarray(values == self.value) if self.kind == "is" else values.astype(np.int64)


class Projection(NamedTuple):
    """The elements whose combinations some counters are computed for. The word is CatBoost's."""

    elements: tuple[int, ...]
    keys: Array  # uint64, in order: the hashes that the training rows had

    def combinations(self, facts: Sequence[Array]) -> tuple[Ints, Ints]:
        """Each row's combination of the elements, and each combination's place: among the keys, or after the last."""
        hashes = np.zeros(len(facts[0]), np.uint64)
        for element in self.elements:
            hashes += facts[element].astype(np.uint64) * HASH_FACTOR
            hashes *= HASH_FACTOR
        codes, distinct = pd.factorize(hashes)
        found = self.keys.searchsorted(distinct)
        return codes, np.where(np.append(self.keys, np.uint64(0))[found] == distinct, found, len(self.keys))


class Split(NamedTuple):
    source: int  # an element, which is its own answer; or with `goes_right`, a projection
    goes_right: Bools | None = None  # for each of the projection's places


@dataclass(frozen=True, eq=False)
class CountedTrees:
    """The additive value of a row is `intercept` plus its leaves. A tree's split d sets bit d of the leaf's number."""

    elements: list[Element]
    projections: list[Projection]
    trees: list[list[Split]]
    leaves: list[Floats]  # (leaves, outputs)
    intercept: Floats
