"""The result of `explain`: what each feature contributes to one row, and what would change the decision."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from paribus._data.axis import Axis
from paribus._results import effect_tables
from paribus._results.base import ByFeature, Result
from paribus._results.effect_data import EffectData, feature_title
from paribus._results.effects import Curve
from paribus._results.scope import in_full
from paribus._results.series import SeriesMetadata
from paribus._results.tables import as_text, stacked, table_of, table_of_rows
from paribus._results.words import MISSING, name_list
from paribus._text import Language, Text, join, number
from paribus._types import Floats, Name

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_NAMED_FLIPS = 6

_HEADS = (
    *(Text("feature"), Text("value")),
    *(Text("contribution"), Text("the decision changes at")),
)
_HEADING = Text("{row}: {quantity} is {prediction}{side}. The table's average is {average}.")
_SIDES = {
    True: Text(", at or above the cutoff of {cutoff}"),
    False: Text(", below the cutoff of {cutoff}"),
}
_CONTRIBUTIONS = Text(
    "A contribution is the prediction, less its average as that feature alone takes each value in the table. "
    "Contributions need not add up to the prediction, or to its distance from the average."
)
_NO_FLIPS = Text("No change to one feature alone, within the table's range, was found to change the decision.")
_SEARCHED = Text(
    "For {names}, values were searched, so a narrow stretch that changes the decision may have been overlooked."
)
_SAMPLED = Text("The average and the contributions are from a sample of {count:,} of the {total:,} rows.")
_UNLIKE = Text("The data has nothing like this row at {values}{partners}, so the model is guessing there.")
_PARTNERS = Text(", given its {names}")
_FROM_MEDIAN = Text("The value is missing, so the values that change the decision are those nearest the median.")


@dataclass(frozen=True)
class Flip:
    """A value at which the decision changes."""

    value: Any
    rounded: Any  # `value` rounded away from the row's own, so that it still changes the decision
    prediction: float  # the model's own, at `rounded`
    is_unsupported: bool


@dataclass(frozen=True, eq=False)
class ReasonData:
    value: Any  # None if missing
    contribution: float
    flips: tuple[Flip, ...]
    is_exact: bool  # no nearer flip can have been overlooked
    curve: EffectData
    average_axis: Axis
    average: Floats | None  # the partial dependence along that, to be drawn behind the curve

    @property
    def name(self) -> Name:
        return self.curve.axes[0].name

    @property
    def value_in_words(self) -> Text | str:
        """The row's value as text, rounded for reading."""
        if not isinstance(self.value, float):
            return value_in_words(self.value)
        return in_full(round(self.value, 2) if abs(self.value) >= 1e4 else float(f"{self.value:.6g}"))

    @property
    def flips_in_words(self) -> Text:
        return _in_words(self.flips)

    @property
    def notes(self) -> list[Text]:
        said = []
        if lost := tuple(flip for flip in self.flips if flip.is_unsupported):
            partners = _PARTNERS.format(names=name_list(self.curve.partners)) if self.curve.partners else ""
            said.append(_UNLIKE.format(values=_in_words(lost), partners=partners))
        if self.flips and self.value is None and self.curve.axes[0].is_numeric:
            said.append(_FROM_MEDIAN)
        return said


def value_in_words(value: Any) -> Text | str:
    """A value as text. A float32 is written with its own digits: 0.1, not 0.10000000149."""
    if isinstance(value, float) and abs(value) < 1e38 and float(np.float32(value)) == value and value % 1:
        value = float(str(np.float32(value)))
    return MISSING if value is None else in_full(value)


def _in_words(flips: tuple[Flip, ...]) -> Text:
    return name_list([in_full(flip.rounded) for flip in flips], _NAMED_FLIPS)


@dataclass(frozen=True, eq=False)
class ExplanationData:
    reasons: tuple[ReasonData, ...]  # the largest contribution first
    row: int | None  # None for a row that was given
    inputs: tuple[tuple[Name, Any], ...]  # all that the model takes
    prediction: float
    average: float
    cutoff: float | None
    meta: SeriesMetadata
    table_rows: int
    curve_rows: int  # how many rows the average curves are over
    model: str  # its class
    remarks: tuple[Text, ...] = ()

    @property
    def title(self) -> Text:
        if self.row is None:
            return Text("The given row")
        return Text("Row {row}").format(row=self.row)

    def prediction_in_words(self, prediction: float) -> str:
        """A prediction as text, with enough digits to show on which side of the cutoff it is."""
        gap = abs(prediction - (self.average if self.cutoff is None else self.cutoff))
        return number(prediction, 10 * gap)

    def heading(self, quantity: str) -> Text:
        side: Text | str = ""
        if self.cutoff is not None:
            side = _SIDES[self.prediction >= self.cutoff].format(cutoff=in_full(self.cutoff))
        prediction = self.prediction_in_words(self.prediction)
        average = number(self.average, 10 * abs(self.prediction - self.average))
        return _HEADING.format(row=self.title, quantity=quantity, prediction=prediction, side=side, average=average)

    def in_words(self, quantity: str, say: Callable[[Text], str]) -> str:
        """The whole explanation as plain text."""
        rows, notes = [], []
        for reason in self.reasons:
            name, flips = feature_title(reason.name), say(reason.flips_in_words) or None
            cells = (name, say(join([reason.value_in_words])), reason.contribution, flips)
            rows.append(dict(zip(map(say, _HEADS), cells, strict=True)))
            notes += [f"{name}: {say(note)}" for note in reason.notes]
        table = as_text(table_of_rows(rows))
        return "\n".join([say(self.heading(quantity)), table, "", *notes, *map(say, self.notes)])

    @property
    def notes(self) -> list[Text]:
        said = [_CONTRIBUTIONS]
        if self.cutoff is not None and not any(reason.flips for reason in self.reasons):
            said.append(_NO_FLIPS)
        if self.cutoff is not None and (searched := [one.name for one in self.reasons if not one.is_exact]):
            said.append(_SEARCHED.format(names=name_list(searched)))
        if self.meta.n_rows < self.table_rows:
            said.append(_SAMPLED.format(count=self.meta.n_rows, total=self.table_rows))
        return [*said, *self.remarks]


class Reason:
    """What one feature does to the row's prediction."""

    def __init__(self, data: ReasonData, whole: ExplanationData) -> None:
        self._data, self._whole = data, whole

    @property
    def feature(self) -> Any:
        """The feature's name."""
        return self._data.name

    @property
    def value(self) -> Any:
        """The row's own value; None if it is missing."""
        return self._data.value

    @property
    def curve(self) -> Curve:
        """The row's prediction as this feature alone runs over X's range, with `unsupported` for this row."""
        return Curve(self._data.curve)

    @property
    def contribution(self) -> float:
        """The prediction, less the weighted mean of what it would be with each of X's values for this feature."""
        return self._data.contribution

    @property
    def flips(self) -> list[Any]:
        """The values that change the decision, nearest first. The model's own prediction confirms each.

        For a number or date, they are the closest value on each side within X's range, counted from the median if the
        row has none. For levels, they are each such level. Printed numbers are rounded away from the row's value, and
        are confirmed too.
        """
        return [flip.value for flip in self._data.flips]

    @property
    def unsupported_flips(self) -> list[Any]:
        """Those of the flips that move the row to where the data has nothing alike."""
        return [flip.value for flip in self._data.flips if flip.is_unsupported]

    @property
    def exact(self) -> bool:
        """Whether no nearer flip can exist.

        Trees and scorecards are tried in every step, to the last digit of the column's type. Other models are searched
        at 2,000 even points and at least as many quantiles, and then narrowed down.
        """
        return self._data.is_exact

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know before trusting the flips, in sentences."""
        return tuple(note.en for note in self._data.notes)

    def to_frame(self) -> Any:
        """The row's curve, as a pandas table."""
        curve = self._data.curve
        assert curve.unsupported is not None
        labels = effect_tables.position_labels(curve.axes, curve.metadata)
        numbers = {"effect": curve.values[:, 0], "unsupported": curve.unsupported}
        numbers["contribution"] = np.full(len(curve.values), self.contribution)
        return table_of({name: labels[name] for name in ("feature", "value", "output")} | numbers)

    def plot(self, ax: "Axes | None" = None, *, color: Any = None, language: Language = "en") -> "Axes":
        """Draw the row's curve with its place marked, and the table's average behind it.

        Args:
            ax: The matplotlib axes to draw in. By default, new ones.
            color: A matplotlib colour, or a list of them.
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_reason(self._data, self._whole, ax, color=color, language=language)

    def __repr__(self) -> str:
        data = self._data
        flips = f", changes the decision at {data.flips_in_words}" if data.flips else ""
        line = f"{feature_title(data.name)} = {data.value_in_words}: contributes {number(data.contribution)}{flips}."
        return " ".join([line, *self.notes])


class Explanation(Result, ByFeature[Reason]):
    """A read-only mapping from a feature to its `Reason`, the largest contribution first."""

    _data: ExplanationData

    def __init__(self, data: ExplanationData) -> None:
        self._data = data
        self._entries = {reason.name: Reason(reason, data) for reason in data.reasons}

    @property
    def prediction(self) -> float:
        """The model's own prediction for this row."""
        return self._data.prediction

    @property
    def average(self) -> float:
        """The weighted mean of the predictions for X."""
        return self._data.average

    @property
    def cutoff(self) -> float | None:
        """The prediction from which the decision is positive; None if none was given."""
        return self._data.cutoff

    @property
    def row(self) -> int | None:
        """The position in X; None for a row that was given."""
        return self._data.row

    @property
    def quantity(self) -> str:
        """What the predictions are, as an axis label."""
        return self._data.meta.quantity

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know before trusting the explanation, in sentences."""
        return tuple(note.en for note in self._data.notes)

    def summary(self) -> Any:
        """A pandas table with one row a feature. Its `flips` are text, rounded so that they change the decision."""
        return table_of_rows(
            [
                {
                    "feature": reason.name,
                    "value": reason.value,
                    "contribution": reason.contribution,
                    "flips": reason.flips_in_words.en or None,
                    "note": join(reason.notes).en or None,
                }
                for reason in self._data.reasons
            ]
        )

    def to_frame(self) -> Any:
        """The row's curves, as one long pandas table."""
        return stacked([reason.to_frame() for reason in self.values()])

    def plot(
        self, *, share_y: bool = True, ncols: int | None = None, color: Any = None, language: Language = "en"
    ) -> "Figure":
        """Draw one panel for each feature: the row's curve with its place marked, and the table's average behind it.

        The average is over 2,000 rows, or 200 without an exact engine.

        Args:
            share_y: Whether the curves share one y-axis.
            ncols: The number of panels across.
            color: A matplotlib colour, or a list of them.
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_explanation(self._data, share_y=share_y, ncols=ncols, color=color, language=language)

    def _heading(self) -> str:
        return " ".join([self._data.heading(self.quantity).en, *self.notes])

    def __repr__(self) -> str:
        return self._data.in_words(self.quantity, str)
