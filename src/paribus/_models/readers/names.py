"""Steps and estimators that find their columns by name, in whatever order they are handed them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from paribus._data.source import library_of
from paribus._models.readers.origins import Origins, OwnStep

# Gives a row as a step is handed it. Only the steps before it can tell its columns' names, or that it has none.
Handed: TypeAlias = Callable[[], Any]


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


def input_positions(step: Any, width: int, handed: Handed) -> list[int]:
    """For each column that a step was fitted on, where it stands among those handed to it; -1 if it is absent.

    A step that goes by place refuses a table with other names than those of fitting, so one rule serves both kinds.
    """
    wanted = getattr(step, "variable_names", getattr(step, "feature_names_in_", None))  # the first is optbinning's
    is_strict = type(step).__module__.startswith("sklearn.") and type(step).__name__ != "ColumnTransformer"
    if wanted is None or is_strict or (names := names_of(handed())) is None:
        return list(range(width))
    place = {name: j for j, name in enumerate(names)}
    positions = [place.get(name, -1) for name in wanted]
    return positions if max(positions, default=-1) >= 0 else list(range(width))  # as fitted on an array
