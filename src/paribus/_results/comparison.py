"""The result of `compare`: how far a model's curves are from saved ones, and whether the inputs have moved."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from paribus._data.axis import object_points
from paribus._results import effect_tables
from paribus._results.base import ByFeature, Result
from paribus._results.effect_data import EffectData, feature_title
from paribus._results.effects import Curve, Surface
from paribus._results.series import Series, matching, shared_quantity
from paribus._results.tables import as_text, stacked, table_of_rows
from paribus._results.words import MISSING, name_list, position_label
from paribus._text import Language, Text, join, label, number, signed
from paribus._types import Floats, Name

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SHIFTED_FROM = 0.1  # the stability index's customary threshold
_LABELS = ("feature", "value", "feature_2", "value_2", "group", "output")
# gaps up to this many times the model's rounding pass, since engines and machines add in different orders
_ROUNDINGS = 10

HEADS = (
    *(Text("largest gap"), Text("at")),
    *(Text("level"), Text("shape"), Text("shift")),
)
OUTCOMES = {True: Text("holds", "saved curve"), False: Text("CHANGED")}
_HOLDS = Text("The curves of {quantity} hold: no gap from the saved ones is beyond {tolerance}.")
_FAILS = Text(
    "The curves of {quantity} have CHANGED: {count} of {total} differ from the saved ones beyond {tolerance}."
)
_TOLERANCE, _ROUNDING = Text("the tolerance of {size:g}"), Text("rounding")
_STEADY = Text("The inputs have not moved: every stability index is under {least}.")
_MOVED = Text(
    "The inputs have moved: {names} (stability index of {least} or more). Curves are averages over the rows, so "
    "that alone can open gaps. To judge the model alone, compare on the earlier rows."
)
_NEW_FEATURES = Text("New features: {names}. The saved model didn't take them, so each is compared with a flat curve.")
_UNSAVED_FEATURES = Text("New features, or left out when the curves were saved: {names}. They can't be compared.")
_VANISHED_FEATURES = Text("Vanished features: {names}. The model no longer takes them, so their curves are now flat.")
_NEW_GROUPS = Text("New groups, which can't be compared: {names}.")
_VANISHED_GROUPS = Text("Vanished groups, which can't be compared: {names}.")
_NEW_LEVELS = Text("New levels of {name}, with no saved value: {levels}.")
_UNSAVED_LEVELS = Text("Levels of {name} that are new, or were too rare to be saved: {levels}.")
_VANISHED_LEVELS = Text("Vanished levels of {name}, which no row has now: {levels}.")
_NOTHING_SHARED = Text("No saved value of {name} can be tried now, so it doesn't hold.")
_UNWEIGHTED = Text("The saved curves were weighted, and today's are not. Give {--weights} again.").format()
_SAMPLED = Text("A sample of the rows was averaged, which alone gives gaps of up to about {size}.")


@dataclass(frozen=True)
class LevelChange:
    """The levels of a feature that came and went. None stands for missing."""

    name: Name
    new: tuple[Any, ...]
    vanished: tuple[Any, ...]
    n_unsaved: int = 0  # rare levels that the saved grid left out

    @property
    def notes(self) -> list[Text]:
        kinds = ((_UNSAVED_LEVELS if self.n_unsaved else _NEW_LEVELS, self.new), (_VANISHED_LEVELS, self.vanished))
        return [note.format(name=feature_title(self.name), levels=_listed(own)) for note, own in kinds if own]


def _listed(levels: tuple[Any, ...]) -> Text:
    named = [label(level) for level in levels if level is not None]
    return join([name_list(named) if named else None, MISSING if len(named) < len(levels) else None], ", ")


@dataclass(frozen=True)
class Measures:
    """The measures of one series' gap. They are NaN if no position could be compared."""

    largest: float
    position: tuple[int, ...] | None
    level: float
    shape: float
    shift: float


@dataclass(frozen=True, eq=False)
class GapData:
    """One effect as saved, as it is now, and their gap. All three have the same series."""

    before: EffectData
    now: EffectData
    gap: EffectData  # at the positions that both have, with today's rows
    stability: Floats | None  # the stability index of each series; None unless the feature is in both tables
    levels: tuple[LevelChange, ...]

    def measures(self, series: int) -> Measures:
        gaps, shift = self.gap.values[..., series], np.nan if self.stability is None else float(self.stability[series])
        if not gaps.size:
            return Measures(np.nan, None, np.nan, np.nan, shift)
        position = tuple(map(int, np.unravel_index(np.abs(gaps).argmax(), gaps.shape)))
        level = float(gaps[position] + ((gaps - gaps[position]) * self.gap.shares[..., series]).sum())
        return Measures(float(gaps[position]), position, level, float(np.abs(gaps - level).max()), shift)

    @property
    def worst(self) -> int:
        """The series with the largest gap."""
        values = self.gap.values
        return int(np.abs(values).max(axis=tuple(range(values.ndim - 1)), initial=0).argmax())

    @property
    def size(self) -> float:
        return abs(self.measures(self.worst).largest)

    def _rounding(self, series: int) -> float:
        then, now = self.before.metadata[series], self.now.metadata[series]
        least = 1e-10 * np.abs(self.before.values[..., series]).max()
        return float(max(_ROUNDINGS * max(then.rounding, now.rounding), least))

    def series_holds(self, series: int, tolerance: float | None) -> bool:
        return abs(self.measures(series).largest) <= max((tolerance or 0) * (1 + 1e-9), self._rounding(series))

    def holds(self, tolerance: float | None) -> bool:
        return all(self.series_holds(i, tolerance) for i in range(len(self.gap.metadata)))

    def at(self, series: int) -> Any:
        if (position := self.measures(series).position) is None:
            return None
        places = zip(self.gap.axes, position, strict=True)
        values = tuple(object_points(axis)[i] if i < len(axis.points) else None for axis, i in places)
        return values if len(values) > 1 else values[0]

    def at_in_words(self, series: int) -> Text:
        return join(map(position_label, self.gap.axes, self.measures(series).position or ()), " × ")

    def cells(self, series: int) -> list[Text | str]:
        """The measures for reading, under `HEADS`. What is only rounding reads as 0."""
        found, rounding = self.measures(series), self._rounding(series)
        sizes = [0.0 if abs(size) <= rounding else size for size in (found.largest, found.level, found.shape)]
        largest, level, shape = ("" if np.isnan(size) else signed(size) for size in sizes)
        at = "" if largest == "0" else self.at_in_words(series)
        return [largest, at, level, shape.lstrip("+"), "" if np.isnan(found.shift) else f"{found.shift:.3f}"]

    def only(self, series: list[int]) -> "GapData":
        before, now, gap = (one.only(series) for one in (self.before, self.now, self.gap))
        return GapData(before, now, gap, None if self.stability is None else self.stability[series], self.levels)

    @property
    def notes(self) -> list[Text]:
        said = [note for change in self.levels for note in change.notes]
        return said if self.gap.values.size else [*said, _NOTHING_SHARED.format(name=self.gap.title)]


@dataclass(frozen=True, eq=False)
class ComparisonData:
    gaps: tuple[GapData, ...]  # the largest first
    tolerance: float | None
    new_features: tuple[Name, ...]
    vanished_features: tuple[Name, ...]
    knows_inputs: bool  # the saved result lists its model's inputs, so that new ones can be told from ones left out
    new_groups: tuple[Any, ...]
    vanished_groups: tuple[Any, ...]
    lacks_weights: bool
    model: str  # its class
    remarks: tuple[Text, ...] = ()

    @property
    def holds(self) -> bool:
        return all(gap.holds(self.tolerance) for gap in self.gaps)

    def heading(self, quantity: str) -> Text:
        count = sum(not gap.holds(self.tolerance) for gap in self.gaps)
        tolerance = _TOLERANCE.format(size=self.tolerance) if self.tolerance else _ROUNDING
        said = _FAILS if count else _HOLDS
        return said.format(quantity=quantity, tolerance=tolerance, count=count, total=len(self.gaps))

    def in_words(self, quantity: str, say: Callable[[Text], str]) -> str:
        """The whole comparison as plain text."""
        heads, rows = [say(head) for head in (Text("feature"), *HEADS, Text("outcome"))], []
        for gap in self.gaps:
            for i, meta in enumerate(gap.now.metadata):
                name = f"{gap.gap.title}, {meta.series}" if len(gap.now.metadata) > 1 else gap.gap.title
                cells = (name, *gap.cells(i), OUTCOMES[gap.series_holds(i, self.tolerance)])
                rows.append({head: say(join([cell])) for head, cell in zip(heads, cells, strict=True)})
        notes = [say(note) for note in (self.on_inputs, *self.notes) if note]
        return "\n".join([say(self.heading(quantity)), as_text(table_of_rows(rows)), "", *notes]).rstrip()

    @property
    def on_inputs(self) -> Text | None:
        """A sentence on whether the features' distributions have moved."""
        alone = {gap.gap.axes[0].name for gap in self.gaps if len(gap.gap.axes) == 1}
        telling = (gap for gap in self.gaps if len(gap.gap.axes) == 1 or {one.name for one in gap.gap.axes} - alone)
        indices = {gap.gap.title: gap.stability.max() for gap in telling if gap.stability is not None}
        moved = sorted((name for name in indices if indices[name] >= SHIFTED_FROM), key=lambda name: -indices[name])
        return (_MOVED if moved else _STEADY).format(names=name_list(moved), least=SHIFTED_FROM) if indices else None

    @property
    def notes(self) -> list[Text]:
        """What came, what went, and what else to know."""
        lists = (
            (_NEW_FEATURES if self.knows_inputs else _UNSAVED_FEATURES, self.new_features),
            (_VANISHED_FEATURES, self.vanished_features),
            (_NEW_GROUPS, [*map(label, self.new_groups)]),
            (_VANISHED_GROUPS, [*map(label, self.vanished_groups)]),
        )
        said = [note.format(names=name_list(names)) for note, names in lists if names]
        said += dict.fromkeys(note for gap in self.gaps for note in gap.notes)
        if self.lacks_weights:
            said.append(_UNWEIGHTED)
        if error := max(np.hypot(gap.before.stderr.max(), gap.now.stderr.max()) for gap in self.gaps):
            said.append(_SAMPLED.format(size=number(2 * float(error))))
        return [*said, *self.remarks]


class Gap:
    """One feature's curve, or one pair's surface, then and now.

    Of several series, its measures are those of the one with the largest gap.
    """

    def __init__(self, data: GapData, tolerance: float | None) -> None:
        self._data, self._tolerance, self._measures = data, tolerance, data.measures(data.worst)

    @property
    def feature(self) -> Any:
        """The feature's name, or the pair's."""
        return self.before.feature

    @property
    def before(self) -> Any:
        """The saved `Curve` or `Surface`."""
        return _wrapped(self._data.before)

    @property
    def now(self) -> Any:
        """Today's, on the saved grid and at any new levels."""
        return _wrapped(self._data.now)

    @property
    def series(self) -> Series:
        """The series that the measures are about."""
        return self._data.gap.metadata[self._data.worst].series

    @property
    def largest(self) -> float:
        """The gap of the largest size, now less before."""
        return self._measures.largest

    @property
    def at(self) -> Any:
        """The grid value where that is; None for missing."""
        return self._data.at(self._data.worst)

    @property
    def level(self) -> float:
        """The mean gap over today's rows, each at its nearest grid point."""
        return self._measures.level

    @property
    def shape(self) -> float:
        """The largest size of what is left of the gap once `level` is taken out."""
        return self._measures.shape

    @property
    def shift(self) -> float:
        """The population stability index of the feature's own values; NaN if they weren't seen both times.

        Numbers are put in about ten bins of equal saved weight, missing is a bin, and an empty bin counts as 0.0001. A
        pair gets the larger of its two.
        """
        return self._measures.shift

    @property
    def holds(self) -> bool:
        """Whether no gap passes the tolerance in size. It is False if no level could be compared."""
        return self._data.holds(self._tolerance)

    @property
    def new_levels(self) -> list[Any]:
        """The levels that rows have now and the saved grid lacks. They have no gap. None stands for missing."""
        return [level for change in self._data.levels for level in change.new]

    @property
    def vanished_levels(self) -> list[Any]:
        """The levels of the saved grid that no row has now. They are still compared if the model takes them."""
        return [level for change in self._data.levels for level in change.vanished]

    @property
    def notes(self) -> tuple[str, ...]:
        """Which levels came and went, in sentences."""
        return tuple(note.en for note in self._data.notes)

    def to_frame(self) -> Any:
        """Both curves and their gap, as a pandas table. What only one of them has is null in the other."""
        found: dict[tuple[Any, ...], dict[str, Any]] = {}
        for name, effect in (("before", self._data.before), ("now", self._data.now)):
            labels = effect_tables.position_labels(effect.axes, self._data.now.metadata)
            blank = [None] * effect.values.size
            keys = zip(*(labels.get(label, blank) for label in _LABELS), strict=True)
            for key, value in zip(keys, effect_tables.by_series({name: effect.values})[name], strict=True):
                row = found.setdefault(key, dict(zip(_LABELS, key, strict=True)) | {"before": np.nan, "now": np.nan})
                row[name] = value
        table = table_of_rows(list(found.values()))
        return table.assign(gap=table["now"] - table["before"])

    def plot(self, ax: "Axes | None" = None, *, color: Any = None, language: Language = "en") -> "Axes":
        """Draw both curves; for a pair, their gap.

        Args:
            ax: The matplotlib axes to draw in. By default, new ones.
            color: A matplotlib colour, or a list of them.
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_gap(self._data, ax, color=color, language=language)

    def __repr__(self) -> str:
        return "\n".join([as_text(table_of_rows(_summary_rows(self._data, self._tolerance))), *self.notes])


def _wrapped(effect: EffectData) -> Curve | Surface:
    return Curve(effect) if len(effect.axes) == 1 else Surface(effect)


def _summary_rows(data: GapData, tolerance: float | None) -> list[dict[str, Any]]:
    rows, gap = [], data.gap
    for i, meta in enumerate(gap.metadata):
        measures, is_curve = data.measures(i), len(gap.axes) == 1
        rows.append(
            {
                "feature": gap.axes[0].name if is_curve else gap.title,
                "group": meta.series.group,
                "output": meta.series.output if len(gap.metadata) > 1 else None,
                "largest": measures.largest,
                "at": data.at_in_words(i).en or None,
                "level": measures.level,
                "shape": measures.shape,
                "shift": measures.shift,
                "holds": data.series_holds(i, tolerance),
            }
        )
    return rows


class Comparison(Result, ByFeature[Gap]):
    """A read-only mapping from a feature, or a pair, to its `Gap`, the largest first. It is true if it `holds`."""

    _data: ComparisonData

    def __init__(self, data: ComparisonData) -> None:
        self._data = data
        self._entries = {gap.feature: gap for gap in (Gap(one, data.tolerance) for one in data.gaps)}

    @property
    def holds(self) -> bool:
        """Whether no gap passes the tolerance in size."""
        return self._data.holds

    def __bool__(self) -> bool:
        return self.holds

    @property
    def tolerance(self) -> float | None:
        """The largest gap that passes; None if only rounding does."""
        return self._data.tolerance

    @property
    def new_features(self) -> list[Any]:
        """The inputs that the model takes now and didn't before. Each is compared with a flat curve at its own mean.

        A result from an earlier release, or of over 500 inputs, doesn't record which inputs it left out. Against such a
        result they are only listed.
        """
        return list(self._data.new_features)

    @property
    def vanished_features(self) -> list[Any]:
        """The inputs that the model took before and doesn't now. Their curves are now flat, and are compared."""
        return list(self._data.vanished_features)

    @property
    def quantity(self) -> str:
        """What the curves are of, as an axis label."""
        return shared_quantity(self._data.gaps[0].now.metadata)

    @property
    def notes(self) -> tuple[str, ...]:
        """Whether the inputs have moved, what came and went, and what else to know, in sentences."""
        return tuple(note.en for note in (self._data.on_inputs, *self._data.notes) if note)

    def select(self, *, output: Any = None, group: Any = None) -> Self:
        """The same, narrowed to the matching series.

        Args:
            output: A class or target.
            group: A group of `by`.
        """
        series = matching(self._data.gaps[0].now.metadata, output=output, group=group)
        return type(self)(replace(self._data, gaps=largest_first([gap.only(series) for gap in self._data.gaps])))

    def summary(self) -> Any:
        """A pandas table with one row for each entry and series."""
        return table_of_rows([row for gap in self._data.gaps for row in _summary_rows(gap, self.tolerance)])

    def to_frame(self) -> Any:
        """Both curves and their gap, as one long pandas table."""
        return stacked([gap.to_frame() for gap in self.values()])

    def plot(
        self, *, share_y: bool = True, ncols: int | None = None, color: Any = None, language: Language = "en"
    ) -> "Figure":
        """Draw one panel for each entry, with both curves; for a pair, their gap.

        Args:
            share_y: Whether the curves share one y-axis.
            ncols: The number of panels across.
            color: A matplotlib colour, or a list of them.
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_comparison(self._data, share_y=share_y, ncols=ncols, color=color, language=language)

    def _heading(self) -> str:
        return " ".join([self._data.heading(self.quantity).en, *self.notes])

    def __repr__(self) -> str:
        return self._data.in_words(self.quantity, str)


def largest_first(gaps: list[GapData]) -> tuple[GapData, ...]:
    """Sort gaps by size. One that couldn't be compared comes first."""
    return tuple(sorted(gaps, key=lambda gap: -np.nan_to_num(gap.size, nan=np.inf)))
