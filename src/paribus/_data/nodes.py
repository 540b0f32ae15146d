"""Integration nodes: weighted rows whose mean is an expectation under independent laws."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from paribus._data.block import Block
from paribus._data.dummies import with_dummies
from paribus._data.laws import Law, Listed
from paribus._data.pandas_table import PandasTable
from paribus._data.table import Table
from paribus._types import Floats, Name

_MOST_SUMMED = 1_000_000
_MOST_SUMMED_PER_POINT = 32
REPLICATES = 32
# The standard deviation of the scores, by the number of them that have tails. This is importance sampling: wider scores
# visit the tails more often, but in many dimensions the uneven weights cost more than that gains.
_WIDENING = {1: 1.6, 2: 1.45, 3: 1.3, 4: 1.2}


class Nodes:
    """A rule that sums finite laws exactly, and integrates the rest by randomised quasi-Monte Carlo.

    Each replicate has independently scrambled Sobol points, so the replicates' spread measures the error.
    """

    def __init__(self, laws: Sequence[Law], fixed: Collection[Name] = ()) -> None:
        self._laws = laws
        free = [law for law in laws if not all(name in fixed for name in law.names)]
        listed = sorted((law for law in free if isinstance(law, Listed)), key=lambda law: len(law.probabilities))
        most = _MOST_SUMMED if len(listed) == len(free) and _size(listed) <= _MOST_SUMMED else _MOST_SUMMED_PER_POINT
        self._summed = [law for i, law in enumerate(listed) if _size(listed[: i + 1]) <= most]
        self._integrated = [law for law in free if not any(law is other for other in self._summed)]

    @property
    def is_exact(self) -> bool:
        return not self._integrated and not any(law.is_cut_short for law in self._summed)

    def n_rows(self, points: int) -> int:
        return _size(self._summed) * (points * REPLICATES if self._integrated else 1)

    def replicates(self, points: int, seed: int) -> Iterator[Block]:
        """Blocks whose means are independent estimates; a single one if nothing is integrated."""
        if not self._integrated:
            yield self._block(np.zeros((1, 0)), np.ones(1))
            return
        random = np.random.default_rng([seed, points])
        tailed = np.array([law.has_tails for law in self._integrated for _ in range(law.n_scores)])
        widths = np.where(tailed, _WIDENING.get(int(tailed.sum()), 1.0), 1.0)
        for _ in range(REPLICATES):
            plain = _sobol_scores(points, len(widths), random)
            scores = np.clip(plain * widths, -8, 8)
            # The importance weight is φ(wz) / φ(z), up to a constant, for a score z that is widened by w.
            yield self._block(scores, np.exp((plain**2 - (plain * widths) ** 2).sum(axis=1) / 2))

    def _block(self, scores: Floats, weights: Floats) -> Block:
        sizes = [len(weights), *(len(law.probabilities) for law in self._summed)]
        point, *positions = np.unravel_index(np.arange(math.prod(sizes)), sizes)
        weights = weights[point]
        columns = _columns(self._integrated, scores, point)
        for law, at in zip(self._summed, positions, strict=True):
            columns |= dict(zip(law.names, law.take(at), strict=True))
            weights = weights * law.probabilities[at]
        unused = [law for law in self._laws if law.names[0] not in columns]
        columns |= _columns(unused, np.zeros((1, sum(law.n_scores for law in unused))), point * 0)
        return Block(_table(self._laws, columns), np.arange(len(point)), weights)


def random_rows(laws: Sequence[Law], n_rows: int, seed: tuple[int, ...]) -> Block:
    scores = np.random.default_rng(seed).standard_normal((n_rows, sum(law.n_scores for law in laws)))
    return Block(_table(laws, _columns(laws, scores, np.arange(n_rows))), np.arange(n_rows))


def given(laws: Sequence[Law], name: Name, value: Any) -> list[Law]:
    """The laws conditional on the column `name`, which belongs to a finite law, having this value."""
    conditional = list(laws)
    for i, law in enumerate(laws):
        if isinstance(law, Listed) and name in law.names:
            kept = np.flatnonzero(law.columns[law.names.index(name)] == value)
            chances = law.probabilities[kept]
            conditional[i] = replace(law, columns=law.take(kept), probabilities=chances / chances.sum())
    return conditional


def _sobol_scores(points: int, dimensions: int, random: np.random.Generator) -> Floats:
    from scipy.special import ndtri
    from scipy.stats import qmc

    # Without the shift, all replicates would cut a step at the same place, and agree on the same error.
    # Folding keeps the shifted integrand continuous.
    shifted = (qmc.Sobol(dimensions, rng=random).random(points) + random.random(dimensions)) % 1
    scores: Floats = ndtri(np.clip(np.abs(2 * shifted - 1), 1e-15, 1 - 1e-15))
    return scores


def _columns(laws: Sequence[Law], scores: Floats, rows: Any) -> dict[Name, Any]:
    columns, start = {}, 0
    for law in laws:
        for name, values in zip(law.names, law.at(scores[:, start : start + law.n_scores]), strict=True):
            columns[name] = pd.Series(values).take(rows).reset_index(drop=True)
        start += law.n_scores
    return columns


def _table(laws: Sequence[Law], columns: dict[Name, Any]) -> Table:
    dummies = {name: members for law in laws if isinstance(law, Listed) for name, members in law.dummies.items()}
    names: list[Any] = [name for law in laws for name in law.names if name not in dummies]
    are_positions = all(isinstance(name, int) for name in names)
    frame = pd.DataFrame({name: columns[name] for name in (sorted(names) if are_positions else names)})
    return with_dummies(PandasTable(frame), dummies)


def _size(laws: Sequence[Listed]) -> int:
    return math.prod(len(law.probabilities) for law in laws)
