"""Every value that a column's type can hold, numbered in order, so that a search among them ends exactly."""

from collections.abc import Callable

import numpy as np

from paribus._types import Array, Bools, Floats, Ints

_GREATEST = 2**63 - 2**10  # leaves room for a search's arithmetic
_SEARCH_POINTS = 2_048  # tried at once, since a call to a pipeline costs far more than a row


class NumberLine:
    """Neighbouring values have neighbouring ranks, and zero has rank 0. Infinities and NaN have none."""

    def __init__(self, dtype: np.dtype[np.generic]) -> None:
        self.dtype = dtype
        if dtype.kind == "f":
            self.last = int(self.ranks(np.array([np.finfo(dtype.name).max]))[0])
            self.first = -self.last
        elif dtype.kind == "b":
            self.first, self.last = 0, 1
        else:
            limits = np.iinfo("int64" if dtype.kind == "M" else dtype.name)
            self.first, self.last = max(int(limits.min), -_GREATEST), min(int(limits.max), _GREATEST)

    def ranks(self, values: Array) -> Ints:
        if self.dtype.kind != "f":
            return values.astype(np.int64)
        # The bits of a positive float, read as an integer, are in the same order as the floats.
        sizes = np.abs(values.astype(self.dtype)).view(f"i{self.dtype.itemsize}").astype(np.int64)
        return np.where(values < 0, -sizes, sizes)

    def values(self, ranks: Ints) -> Array:
        if self.dtype.kind != "f":
            return ranks.astype(self.dtype)
        sizes = np.abs(ranks).astype(f"i{self.dtype.itemsize}").view(self.dtype)
        return np.where(ranks < 0, -sizes, sizes)

    def places(self, ranks: Ints) -> Floats:
        """The values as floats, so that distances between them can be measured."""
        return (self.values(ranks) if self.dtype.kind == "f" else ranks).astype(np.float64)

    def nearest(self, places: Floats) -> Ints:
        low, high = self.places(np.array([self.first, self.last]))
        inside = np.clip(places, low, high)
        return self.ranks(inside if self.dtype.kind == "f" else np.rint(inside))


def changes_between(ranks: Ints, is_searched: Bools, bins_at: Callable[[Ints], Ints]) -> Ints:
    """Every rank whose successor has other bins, within the searched gaps between the rising `ranks`.

    Where two ranks' bins agree, so must those of all between them.
    """
    rows, found = ranks[None], list[Ints]()
    while rows.size:
        bins = bins_at(rows.ravel()).reshape(*rows.shape, -1)
        differ = (bins[:, 1:] != bins[:, :-1]).any(axis=2) & (True if found else is_searched)
        lows, lengths = rows[:, :-1][differ], np.diff(rows)[differ]
        found.append(lows[lengths == 1])
        lows, lengths = lows[lengths > 1, None], lengths[lengths > 1, None]
        pieces = int(np.clip(_SEARCH_POINTS // max(len(lows), 1), 3, 256))
        rows = lows + np.minimum(-(-lengths // pieces) * np.arange(pieces + 1), lengths)
    return np.unique(np.concatenate(found))
