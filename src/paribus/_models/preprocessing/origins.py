"""What is known of each column that preprocessing makes: where it comes from, and how it follows its source."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from paribus._data.source import library_of
from paribus._models.structure import Trend
from paribus._types import Floats

_INCREASING = ("positive", "exp", "exp2", "expm1", "cbrt", "arcsinh", "sinh", "tanh", "arctan")
_STEPPING = ("floor", "ceil", "rint", "trunc", "sign")
_WHERE_DEFINED = (np.log, np.log2, np.log10, np.log1p, np.sqrt)
# NumPy's functions that never fall (1) or never rise (-1), wherever they are defined.
FUNCTION_SIGNS: dict[Any, float] = {
    **dict.fromkeys((*(getattr(np, name) for name in (*_INCREASING, *_STEPPING)), *_WHERE_DEFINED), 1.0),
    np.negative: -1.0,
}
# Computes one row of a step's input on demand. Only running the earlier steps shows what its columns are called.
SampleRow: TypeAlias = Callable[[], Any]


class Origin(NamedTuple):
    position: int  # of the column that it comes from, or -1 for a constant
    trend: Trend = Trend.SAME
    cuts: Floats | None = None  # as in `Structure`
    is_raw: bool = True  # every number is still that of the column; only gaps may have been filled
    levels: tuple[Any, ...] | None = None  # if it is the same for all values of the column but these

    def then(self, trend: Trend) -> "Origin":
        return self._replace(trend=max(self.trend, trend), is_raw=self.is_raw and trend == Trend.SAME)

    def binned(self, cuts: Any, trend: Trend = Trend.ANY) -> "Origin":
        """After a step whose output changes only at these values of its input."""
        if not self.is_raw:
            return self.then(trend)
        values = np.unique(np.asarray(cuts, float))
        return self.then(trend)._replace(cuts=values[np.isfinite(values)])

    def encoded(self, levels: Iterable[Any] | None) -> "Origin":
        """After a step that treats alike all values of its input but these, if it lists them."""
        is_known = self.is_raw and levels is not None
        return self.then(Trend.ANY)._replace(levels=tuple(levels) if is_known else self.levels)  # type: ignore[arg-type]

    def filled(self, missing: Any = np.nan) -> "Origin":
        """Order is lost if a number is taken for a gap: one that stands for it, or one outside a logarithm's domain."""
        marks_a_number = isinstance(missing, int | float | np.number) and not np.isnan(missing)
        if marks_a_number or self.trend == Trend.MONOTONE_WHERE_DEFINED:
            return self.then(Trend.ANY)
        return self.then(Trend.MONOTONE)._replace(is_raw=self.is_raw)


Origins: TypeAlias = list[Origin]
Rule: TypeAlias = Callable[[Any, Origins], Origins]  # from a fitted step and its inputs to its outputs
CONSTANT = Origin(-1)


class OwnStep(ABC):
    """A step that stands for what a model does to its columns itself."""

    @abstractmethod
    def transform(self, x: Any) -> Any: ...

    @abstractmethod
    def trace(self, origins: Origins) -> Origins: ...


def trend_of(function: Any) -> Trend:
    if function in _WHERE_DEFINED:
        return Trend.MONOTONE_WHERE_DEFINED
    return Trend.MONOTONE if function in FUNCTION_SIGNS else Trend.ANY


def sign_of(heights: Any) -> float:
    """1 if they never fall, else -1 if they never rise, else NaN."""
    steps = np.diff(np.asarray(heights, float))
    return 1.0 if (steps >= 0).all() else -1.0 if (steps <= 0).all() else np.nan


def then(origins: Iterable[Origin], trend: Trend) -> Origins:
    return [origin.then(trend) for origin in origins]


def repeated(origins: Origins, counts: Iterable[int]) -> Origins:
    return [origin for origin, count in zip(then(origins, Trend.ANY), counts, strict=True) for _ in range(count)]


def picked(origins: Origins, positions: Iterable[int]) -> Origins:
    return [origins[position] if position >= 0 else CONSTANT for position in positions]


@dataclass(frozen=True)
class NamedColumns(OwnStep):
    """The columns that an estimator picks from a table, in its own order."""

    feature_names_in_: Sequence[str]

    def transform(self, x: Any) -> Any:
        names = list(self.feature_names_in_)
        return x[names] if library_of(x) != "pyarrow" else x.select(names)

    def trace(self, origins: Origins) -> Origins:
        return origins


def names_of(x: Any) -> list[Any] | None:
    """None for an array."""
    names = getattr(x, "column_names", getattr(x, "columns", None))
    return None if names is None else list(names)


def input_positions(step: Any, width: int, sample_row: SampleRow) -> list[int]:
    """For each column that a step was fitted on, where it stands among those handed to it; -1 if it is absent.

    A step that goes by place refuses a table with other names than those of fitting, so one rule serves both kinds.
    """
    wanted = getattr(step, "variable_names", getattr(step, "feature_names_in_", None))  # the first is optbinning's
    is_strict = type(step).__module__.startswith("sklearn.") and type(step).__name__ != "ColumnTransformer"
    if wanted is None or is_strict or (names := names_of(sample_row())) is None:
        return list(range(width))
    place = {name: j for j, name in enumerate(names)}
    positions = [place.get(name, -1) for name in wanted]
    return positions if max(positions, default=-1) >= 0 else list(range(width))  # as fitted on an array
