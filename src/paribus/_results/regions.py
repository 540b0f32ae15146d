"""The result of `regions`: sets of rows within which a feature's effect is alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from paribus._results import effect_tables
from paribus._results.base import ByFeature, Result
from paribus._results.effect_data import EffectData, feature_title
from paribus._results.effects import Curve
from paribus._results.tables import stacked, table_of_rows
from paribus._results.words import MISSING
from paribus._text import Language, Text, join, label
from paribus._types import Ints, Name

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WORDS = {
    "==": Text("{name} = {value}"),
    "!=": Text("{name} ≠ {value}"),
    "<=": Text("{name} ≤ {value}"),
    ">": Text("{name} > {value}"),
    "<= or missing": Text("{name} ≤ {value} or missing"),
    "> or missing": Text("{name} > {value} or missing"),
    "in": Text("{name} in ({value})"),
    "not in": Text("{name} not in ({value})"),
    "is missing": Text("{name} is missing"),
    "is not missing": Text("{name} is not missing"),
}
_BETWEEN = Text("{low} < {name} ≤ {high}")
_OPPOSITES = {"==": "!=", "in": "not in", "is missing": "is not missing"}
_WIDE_SCATTER = 1 / 3
_UNSORTED = (
    "The rows' curves differ widely, but no plain rule sorts them. "
    "See them with partial_dependence(..., individual=100)."
)
_ALL_ROWS = Text("all rows", "region")


class Condition(NamedTuple):
    """One part of a region's rule, as a tuple.

    Among levels, None is missing. A missing value meets "!=", and "not in" unless it is listed.

    Attributes:
        feature: The feature that it is about.
        operator: "==", "!=", "in", "not in", "<=", ">", "<= or missing", "> or missing", "is missing" or "is not
            missing".
        value: What the feature is compared with.
    """

    feature: Name
    operator: str
    value: Any

    def opposite(self) -> "Condition":
        """The condition on levels, or on being missing, that the other rows meet."""
        return self._replace(operator=_OPPOSITES[self.operator])

    def implies(self, earlier: "Condition") -> bool:
        """Whether this condition makes an earlier one needless.

        Args:
            earlier: A condition among whose rows this one was found.
        """
        if earlier.feature != self.feature or self.operator in ("!=", "not in", "is not missing"):
            return False
        if earlier.operator[0] in "<>" and self.operator[0] in "<>":
            return earlier.operator[0] == self.operator[0]
        return True


def rule_in_words(conditions: Sequence[Condition]) -> Text:
    bounds = {(name, operator): _shown(value) for name, operator, value in conditions}
    said = []
    for name, operator, value in conditions:
        facts = {"name": feature_title(name), "value": _shown(value)}
        if operator in ("<=", ">") and {(name, "<="), (name, ">")} <= bounds.keys():
            said.append(_BETWEEN.format(low=bounds[name, ">"], high=bounds[name, "<="], **facts))
        else:
            words = _WORDS[operator].format(**facts)
            said.append(join(["(", words, ")"], "") if " or " in operator and len(conditions) > 1 else words)
    said = list(dict.fromkeys(said))
    return join(said, Text(" and ", "conditions")) if said else _ALL_ROWS


def _shown(value: Any) -> Text | str:
    if isinstance(value, tuple):
        return join(map(_shown, value), ", ")
    return MISSING if value is None else f"{value:.15g}" if isinstance(value, float) else label(value)


@dataclass(frozen=True, eq=False)
class RegionData:
    conditions: tuple[Condition, ...]
    rows: Ints
    share: float
    effect: EffectData


@dataclass(frozen=True, eq=False)
class PartitionData:
    """One feature's regions."""

    regions: tuple[RegionData, ...]
    explained: float
    scatter: float  # the standard deviation of the rows' centred curves, relative to that of the predictions
    n_rows: int
    table_rows: int  # of which those may be a sample

    @property
    def feature(self) -> Name:
        return self.regions[0].effect.axes[0].name

    @property
    def output(self) -> Any:
        """The output, or the first of several."""
        return self.regions[0].effect.metadata[0].series.output

    @property
    def is_unsorted(self) -> bool:
        """Whether there is one region only because no rule was found for curves that do differ."""
        return len(self.regions) == 1 and self.scatter > _WIDE_SCATTER

    @property
    def split_features(self) -> tuple[Name, ...]:
        """The features that the rules split on."""
        return tuple(dict.fromkeys(name for one in self.regions for name, _, _ in one.conditions))

    @property
    def size(self) -> float:
        """How far the regions' centred curves lie from their average, in the prediction's units."""
        weights, curves = [one.share for one in self.regions], np.array([one.effect.values for one in self.regions])
        shares = np.average([one.effect.shares for one in self.regions], 0, weights)
        curves -= (curves * shares).sum(axis=1, keepdims=True)
        variance = np.average((curves - np.average(curves, 0, weights)) ** 2, 0, weights)
        return float(np.sqrt((variance * shares).sum(axis=0)).max())


class Region:
    """Rows in which a feature's effect is alike.

    Attributes:
        rule: The conditions in words.
        conditions: Each `Condition` that the region's rows meet.
        rows: Their positions in X.
        share: Their share of the weight.
        curve: The partial dependence over them, as a `Curve`.
    """

    def __init__(self, data: RegionData) -> None:
        self.conditions = tuple(Condition(*one) for one in data.conditions)
        self.rule = rule_in_words(self.conditions).en
        self.rows, self.share, self.curve = data.rows, data.share, Curve(data.effect)

    def __repr__(self) -> str:
        return f"Region({self.rule}: {self.share:.0%} of the rows)"


class Partition(Result, Sequence[Region]):
    """One feature's regions, as a sequence of `Region`.

    A single region means that the average curve speaks for all rows, unless a note says that it doesn't.
    """

    _data: PartitionData

    def __init__(self, data: PartitionData) -> None:
        self._data, self._regions = data, tuple(map(Region, data.regions))

    def __getitem__(self, position: Any) -> Any:
        return self._regions[position]

    def __len__(self) -> int:
        return len(self._regions)

    @property
    def explained(self) -> float:
        """The share of the variance of the rows' centred curves that the split removes."""
        return self._data.explained

    def summary(self) -> Any:
        """A pandas table with one row for each region and output."""
        return _summary([self._data])

    def to_frame(self) -> Any:
        """A long pandas table of the curves, with each region's `rule` and `share`."""
        tables = [one.curve.to_frame().assign(rule=one.rule, share=one.share) for one in self]
        return stacked(tables).drop(columns=["feature_2", "value_2", "model", "group"])

    def plot(self, ax: "Axes | None" = None, *, language: Language = "en") -> "Axes":
        """Draw one curve for each region.

        Args:
            ax: The matplotlib axes to draw in. By default, new ones.
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_partition(self._data, ax, language=language)

    def _heading(self) -> str:
        return _heading(self._data)


class Regions(Result, ByFeature[Partition]):
    """A read-only mapping from a feature to its `Partition`: a sequence of regions."""

    _data: tuple[PartitionData, ...]

    def __init__(self, data: Iterable[PartitionData]) -> None:
        self._data = tuple(data)
        self._entries = {one.feature: Partition(one) for one in self._data}

    def summary(self) -> Any:
        """A pandas table with one row for each region and output. Features whose regions differ most come first."""
        return _summary(sorted(self._data, key=lambda one: -one.size))

    def to_frame(self) -> Any:
        """One long pandas table of the curves, with each region's `rule` and `share`."""
        return stacked([one.to_frame() for one in self.values()])

    def plot(self, *, share_y: bool = True, language: Language = "en") -> "Figure":
        """Draw one panel for each feature, with one curve for each region.

        Args:
            share_y: Whether the panels share one y-axis.
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_regions(self._data, share_y=share_y, language=language)

    def _heading(self) -> str:
        return _heading(self._data[0])


def _heading(data: PartitionData) -> str:
    effect = data.regions[0].effect
    rows = effect_tables.rows_in_words(data.n_rows, data.table_rows)
    return f"Regions with a like effect on {effect.quantity} ({rows}, {effect.metadata[0].method} engine)"


def _summary(partitions: Iterable[PartitionData]) -> Any:
    return table_of_rows(
        [
            {
                "feature": one.feature,
                "rule": rule_in_words(region.conditions).en,
                "share": region.share,
                "explained": one.explained,
                "output": meta.series.output,
                "verdict": (verdict := region.effect.verdict(series)) and str(verdict),
                "note": _UNSORTED if one.is_unsorted else None,
            }
            for one in partitions
            for region in one.regions
            for series, meta in enumerate(region.effect.metadata)
        ]
    )
