"""The probability laws in a `Distribution`.

Each law maps standard normal scores z to values, as x = F⁻¹(Φ(z)), so that one integration rule serves them all.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from paribus._data.column import column_of
from paribus._data.table import Dummies
from paribus._data.tally import Tally, tally_of
from paribus._errors import InputError, InputTypeError
from paribus._types import Floats, Name

_NEGLIGIBLE = 1e-30  # a probability too small to matter, even under a model that grows exponentially
_MOST_LISTED = 5_000
_MOST_SEARCHED = 100_000  # the most values to search in a law whose quantiles need a running sum of its masses
_FAR_SCORE, _FAR_SHARE = 7.0, 1e-12  # a normal score and its tail probability: Φ(−7) ≈ 1e-12
_SHARES = np.arange(1, 10_001) / 10_000  # includes the 1st and 99th percentile


@dataclass(frozen=True)
class Law(ABC):
    names: tuple[Name, ...]

    @property
    def n_scores(self) -> int:
        return 1

    @property
    def has_tails(self) -> bool:
        """Whether rare, far values may carry much of a mean."""
        return False

    @abstractmethod
    def at(self, scores: Floats) -> list[Any]:
        """The values at these normal scores, of shape (rows, n_scores): one array for each name."""

    def tally(self, name: Name) -> Tally:
        from scipy.special import ndtri

        scores = ndtri(np.minimum(_SHARES, 1 - 5e-5))
        return tally_of(column_of(self._marginal(self.names.index(name), scores)), None)

    def _marginal(self, position: int, scores: Floats) -> Any:
        return self.at(scores[:, None])[position]


@dataclass(frozen=True)
class Listed(Law):
    """A finite law: a list of values with their probabilities."""

    columns: list[Any]
    probabilities: Floats
    is_cut_short: bool = False  # an infinite tail was truncated
    dummies: Dummies = field(default_factory=dict)  # which of the names are features made of others

    def at(self, scores: Floats) -> list[Any]:
        from scipy.special import ndtr

        return self.take(np.searchsorted(np.cumsum(self.probabilities)[:-1], ndtr(scores[:, 0])))

    def take(self, positions: Any) -> list[Any]:
        return [column.take(positions).reset_index(drop=True) for column in self.columns]

    def tally(self, name: Name) -> Tally:
        tally = tally_of(column_of(self.columns[self.names.index(name)]), self.probabilities)
        if not self.is_cut_short:
            return replace(tally, own_order=True)
        low, high = tally.quantiles(np.array([1e-4, 1 - 1e-4]))  # a grid has no use for the far tail
        bulk = (low <= tally.values) & (tally.values <= high)
        return replace(tally, values=tally.values[bulk], weights=tally.weights[bulk])


@dataclass(frozen=True)
class Univariate(Law):
    """One of SciPy's univariate distributions."""

    law: Any

    @property
    def has_tails(self) -> bool:
        return not np.isfinite(self.law.support()).all()

    def at(self, scores: Floats) -> list[Any]:
        from scipy.special import ndtr

        lower, upper = (self.law.ppf, self.law.isf) if hasattr(self.law, "ppf") else (self.law.icdf, self.law.iccdf)
        tails, is_low = ndtr(-np.abs(scores[:, 0])), scores[:, 0] <= 0
        values = np.empty(len(scores))
        try:
            values[is_low], values[~is_low] = lower(tails[is_low]), upper(tails[~is_low])
        except RuntimeError:  # SciPy gave up looking for a quantile
            raise _too_long(self.names[0]) from None
        return [_whole(values) if _is_discrete(self.law) else values]


@dataclass(frozen=True)
class Normals(Law):
    """A multivariate normal distribution."""

    mean: Floats
    root: Floats  # the covariance is root @ root.T

    @property
    def n_scores(self) -> int:
        return len(self.mean)

    @property
    def has_tails(self) -> bool:
        return True

    def at(self, scores: Floats) -> list[Any]:
        return list((self.mean + scores @ self.root.T).T)

    def _marginal(self, position: int, scores: Floats) -> Any:
        return self.mean[position] + np.linalg.norm(self.root[position]) * scores


@dataclass(frozen=True)
class Drawn(Law):
    """A joint law that can only be sampled. The scores just seed it."""

    law: Any

    def at(self, scores: Floats) -> list[Any]:
        random = np.random.default_rng(np.ascontiguousarray(scores[:4, 0]).view(np.uint32))
        drawn = self.law.rvs(size=len(scores), random_state=random)
        parts = drawn if isinstance(drawn, tuple) else [drawn]  # some laws give an array for each variable
        return [column for part in parts for column in np.reshape(part, (len(scores), -1)).T]


def read_law(key: Name, entry: Any) -> Law:
    names = key if isinstance(key, tuple) else (key,)
    if isinstance(entry, Mapping | pd.Series):
        return _listed(key, names, dict(entry.items()))
    if hasattr(table := getattr(entry, "dist", entry), "xk") and len(names) == 1:
        shift = entry.support()[0] - table.xk.min()  # a frozen law's `loc`
        return _listed(key, names, dict(zip(_whole(table.xk + shift), table.pk, strict=True)))
    if hasattr(entry, "ppf") or hasattr(entry, "icdf"):
        return _univariate(key, names, entry)
    if type(entry).__name__ == "multivariate_normal_frozen":
        sizes, directions = np.linalg.eigh(entry.cov)
        law: Law = Normals(names, entry.mean, (directions * np.sqrt(np.maximum(sizes, 0)))[:, ::-1])
    elif hasattr(entry, "rvs") and type(entry).__name__.endswith("_frozen"):
        law = Drawn(names, entry)
    else:
        raise InputTypeError(
            f"The law of {key!r} must be a {{value: probability}} table or a SciPy distribution with its "
            f"parameters; got {entry!r}."
        )
    try:
        width = len(law.at(np.zeros((3, law.n_scores))))
    except (TypeError, ValueError) as error:
        raise InputError(f"The law of {key!r} must be one distribution that can be sampled, but: {error}") from error
    if width != len(names):
        raise InputError(f"The law of {key!r} has {width} dimensions, so its key must be a tuple of {width} names.")
    return law


def _listed(key: Name, names: tuple[Name, ...], table: dict[Any, Any]) -> Listed:
    if odd := [p for p in table.values() if not isinstance(p, Real) or not 0 <= float(p) < math.inf]:
        raise InputError(f"The probabilities of {key!r} must be numbers from 0 to 1; got {odd[0]!r}.")
    if abs((total := math.fsum(table.values())) - 1) > 1e-7:
        raise InputError(f"The probabilities of {key!r} must sum to 1, but sum to {total:.8g}. Rescale them.")
    rows = [value if isinstance(key, tuple) else (value,) for value, p in table.items() if p]
    if odd := [row for row in rows if not isinstance(row, tuple) or len(row) != len(names)]:
        raise InputError(f"Each value of {key!r} must be a tuple of {len(names)}; got {odd[0]!r}.")
    columns = [pd.Series(list(values)) for values in zip(*rows, strict=True)]
    return Listed(names, columns, np.array([p for p in table.values() if p], float) / total)


def _univariate(key: Name, names: tuple[Name, ...], entry: Any) -> Law:
    law = Univariate(names, entry)
    try:
        ends = np.array(entry.support(), float)
        far = ends if _has_only_masses(entry) else law.at(np.array([[-_FAR_SCORE], [_FAR_SCORE]]))[0]
    except (TypeError, ValueError):
        ends = far = np.full(2, np.nan)
    if len(names) != 1 or ends.shape != (2,) or np.isnan(ends).any():
        raise InputError(
            f"The law of {key!r} must be one distribution with valid parameters, for one name, "
            "such as stats.gamma(4, scale=100)."
        )
    if _has_only_masses(entry):
        far = _far_values(key, entry, ends)
    elif not _is_discrete(entry) or not far[1] - far[0] < _MOST_LISTED:
        return law
    margin = 2 * (far[1] - far[0]) + 20
    values = np.arange(max(ends[0], far[0] - margin), min(ends[1], far[1] + margin) + 0.5)
    probabilities = entry.pmf(values)
    if abs(probabilities.sum() - 1) > 1e-9:  # its values aren't a unit apart, or its tail is too long
        return law
    kept = probabilities > _NEGLIGIBLE
    return Listed(names, [pd.Series(_whole(values[kept]))], probabilities[kept], law.has_tails)


def _has_only_masses(entry: Any) -> bool:
    """Whether SciPy finds each quantile by adding up masses, which in a long tail takes more memory than there is."""
    from scipy.stats import rv_discrete

    kind = type(getattr(entry, "dist", entry))
    return issubclass(kind, rv_discrete) and kind._cdf is rv_discrete._cdf and kind._ppf is rv_discrete._ppf


def _far_values(key: Name, entry: Any, ends: Floats) -> Floats:
    """The least and greatest values of a discrete law, leaving out tails of negligible probability."""
    first = max(ends[0], np.floor(np.nan_to_num(entry.mean(), posinf=0)) - _MOST_SEARCHED // 2)
    values = np.arange(first, min(ends[1] + 1, first + _MOST_SEARCHED))
    masses = entry.pmf(values)
    # Where a law is bounded, what is left out can't carry the mean, and its masses may be rounded more coarsely.
    if not 1 - masses.sum() < (_FAR_SHARE if np.isinf(ends).any() else 1e-9):
        raise _too_long(key)
    is_inside = np.minimum(np.cumsum(masses), np.cumsum(masses[::-1])[::-1]) > _FAR_SHARE
    return np.asarray(values[is_inside][[0, -1]])


def _too_long(key: Name) -> InputError:
    return InputError(
        f"The law of {key!r} has too long a tail: it spreads over more than the limit of {_MOST_SEARCHED:,} "
        "values. Cut it off, as stats.zipfian(2.5, 1000) does, or give a {value: probability} table."
    )


def _is_discrete(law: Any) -> bool:
    kinds = {base.__name__ for base in type(law).__mro__}
    return bool(kinds & {"rv_discrete", "rv_discrete_frozen", "DiscreteDistribution"})


def _whole(values: Floats) -> Any:
    return values.astype(np.int64) if (values % 1 == 0).all() else values
