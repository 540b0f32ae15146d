"""The results of `slopes` and `what_if`: average changes in the prediction."""

import html
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from paribus._data.column import objects
from paribus._errors import listing
from paribus._results.base import ByFeature, Result
from paribus._results.effect_data import feature_title
from paribus._results.effect_tables import rows_averaged, rows_in_words
from paribus._results.estimate import Estimate
from paribus._results.series import Series, SeriesMetadata, shared_quantity
from paribus._results.tables import table_of, table_of_rows
from paribus._text import Language, number
from paribus._types import Bools, Floats, Ints, Name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DOUBTFUL_ABOVE = 0.1  # a note warns if a change leaves more than this share of the rows unsupported


@dataclass(frozen=True)
class Averaging:
    """What was averaged, and over which rows."""

    metadata: tuple[SeriesMetadata, ...]
    has_series_axis: bool
    level: float
    table_rows: int  # all rows of X, of which each series' rows may be a sample
    remarks: tuple[str, ...]
    by: Name = None  # the column that made the groups

    @property
    def n_rows(self) -> int:
        return rows_averaged(self.metadata)

    @property
    def groups(self) -> list[Any]:
        """The groups' labels, or [None] without `by`."""
        return list(dict.fromkeys(meta.series.group for meta in self.metadata))

    @property
    def fields(self) -> tuple[str, ...]:
        """The columns that tell the series apart in a table."""
        return ("model", "output") if self.groups == [None] else ("model", "group", "output")

    def shown(self, array: Floats) -> Any:
        """Drop an array's last axis, the series, if the result has no series axis. A single value becomes a float."""
        own = array if self.has_series_axis else array[..., 0]
        return own if own.ndim else float(own)


@dataclass(frozen=True, eq=False)
class AverageChange:
    """An average change, with an entry for each series. The interval is NaN for a model without a covariance."""

    value: Floats
    lower: Floats
    upper: Floats
    stderr: Floats  # from sampling rows

    @property
    def has_interval(self) -> bool:
        return not np.isnan(self.lower).all()

    def estimate(self, averaging: Averaging) -> tuple[Any, Any, Any]:
        lower, upper = (averaging.shown(end) if self.has_interval else None for end in (self.lower, self.upper))
        return averaging.shown(self.value), lower, upper

    def row(self, averaging: Averaging, series: int, name: str) -> dict[str, Any]:
        own, is_sampled = averaging.metadata[series].series, averaging.n_rows < averaging.table_rows
        ends = {"lower": self.lower[series], "upper": self.upper[series]}
        error = self.stderr[series] if is_sampled else np.nan
        labels = {field: getattr(own, field) for field in averaging.fields}
        return {**labels, name: self.value[series], **ends, "stderr": error}


@dataclass(frozen=True)
class Difference:
    """How a slope was taken: as a derivative, over a given `step`, or between data values about that far apart."""

    kind: Literal["derivative", "step", "within data", "neighbours"]
    step: float = 0.0

    def __str__(self) -> str:
        if self.kind in ("step", "within data"):
            words = f"central difference over a step of {number(self.step)}"
            return words if self.kind == "step" else f"{words}, within the data"
        return "derivative" if self.kind == "derivative" else "difference between neighbouring values"


@dataclass(frozen=True)
class SlopeData:
    feature: Name
    change: AverageChange
    differences: tuple[Difference, ...]  # by series
    deviation: float  # the feature's standard deviation
    rows_without: int  # rows that lack a value of the feature


@dataclass(frozen=True)
class SlopesData:
    averaging: Averaging
    slopes: tuple[SlopeData, ...]


@dataclass(frozen=True, eq=False)
class WhatIfData:
    averaging: Averaging
    columns: tuple[Name, ...]
    change: AverageChange
    individual: Floats  # (rows, the series of one group)
    rows: Ints
    unsupported: float  # the largest of the groups' own
    partners: tuple[Name, ...]  # the features that the new values conflict with
    groups: Ints | None = None  # each row's group
    unsupported_by_group: Floats | None = None

    def members(self, series: int) -> tuple[Bools, Floats]:
        """Which rows a series holds, and their own changes."""
        held = np.ones(len(self.rows), bool) if self.groups is None else self.groups == self._group_of(series)
        return held, self.individual[held, self.column_of(series)]

    def column_of(self, series: int) -> int:
        """The column of `individual` that holds a series."""
        return sum(self._group_of(earlier) == self._group_of(series) for earlier in range(series))

    def unsupported_in(self, series: int) -> float:
        shares = self.unsupported_by_group
        return self.unsupported if shares is None else float(shares[self._group_of(series)])

    def _group_of(self, series: int) -> int:
        return self._places[self.averaging.metadata[series].series.group]

    @cached_property
    def _places(self) -> dict[Any, int]:
        return {group: place for place, group in enumerate(self.averaging.groups)}


class _Changes(Result):
    """The properties that `Slopes` and `WhatIf` share."""

    @property
    def series(self) -> tuple[Series, ...]:
        """The output, group and model that each value stands for."""
        return tuple(meta.series for meta in self._data.averaging.metadata)

    @property
    def quantity(self) -> str:
        """What changes, as an axis label such as "P(bad)"."""
        return shared_quantity(self._data.averaging.metadata)

    @property
    def n_rows(self) -> int:
        """How many rows were averaged."""
        return int(self._data.averaging.n_rows)

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know before trusting the result, in sentences."""
        return tuple(self._data.averaging.remarks)

    def __repr__(self) -> str:
        table = super().__repr__()
        return "\n".join([table, "", *self.notes]) if self.notes else table

    def _repr_html_(self) -> str:
        return super()._repr_html_() + "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)

    def _how(self, change: AverageChange) -> str:
        averaging = self._data.averaging
        rows = rows_in_words(self.n_rows, averaging.table_rows)
        return f"{rows}, {100 * averaging.level:.4g}% confidence intervals" if change.has_interval else rows


@dataclass(frozen=True, repr=False)
class Slope(Estimate):
    """An `Estimate` of the average change in the prediction for each unit of a feature.

    Attributes:
        step: The width over which the change was taken, or None for a derivative.
    """

    step: Any = None


class Slopes(_Changes, ByFeature[Slope]):
    """A read-only mapping from a numeric feature to its `Slope`."""

    _data: SlopesData

    def __init__(self, data: SlopesData) -> None:
        self._data, self._entries = data, {}
        for one in data.slopes:
            steps = np.array([own.step or np.nan for own in one.differences])
            step = None if np.isnan(steps).all() else data.averaging.shown(steps)
            self._entries[one.feature] = Slope(*one.change.estimate(data.averaging), step)

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know before trusting the result, in sentences."""
        lacking = (one for one in self._data.slopes if one.rows_without)
        said = (
            f"{one.rows_without:,} rows lack {feature_title(one.feature)}, and are not in its slope." for one in lacking
        )
        return (*super().notes, *said)

    def summary(self) -> Any:
        """A pandas table with one row for each feature and series."""
        averaging = self._data.averaging
        return table_of_rows(
            [
                {"feature": one.feature, **one.change.row(averaging, series, "slope"), "taken_as": str(difference)}
                for one in self._data.slopes
                for series, difference in enumerate(one.differences)
            ]
        )

    def to_frame(self) -> Any:
        """The summary, with each `step` as a number."""
        steps = [own.step or np.nan for one in self._data.slopes for own in one.differences]
        return self.summary().assign(step=steps)

    def plot(self, *, language: Language = "en") -> "Figure":
        """Draw each slope times its feature's standard deviation, so that features in any units can be compared.

        Args:
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_slopes(self._data, language=language)

    def _heading(self) -> str:
        return f"Average change in {self.quantity} for each unit ({self._how(self._data.slopes[0].change)})"


class WhatIf(_Changes, Estimate):
    """An `Estimate` of the average change in the prediction, with each row's own."""

    _data: WhatIfData

    def __init__(self, data: WhatIfData) -> None:
        Estimate.__init__(self, *data.change.estimate(data.averaging))
        self._data = data

    @cached_property
    def individual(self) -> Floats:
        """Each row's own change. With `by`, NaN in the series of the other groups.

        Of a table beyond memory, at most a million rows are kept, though the average is over all.
        """
        individual = np.full((len(self.rows), len(self.series)), np.nan)
        for series, column in enumerate(individual.T):
            held, own = self._data.members(series)
            column[held] = own
        shown: Floats = self._data.averaging.shown(individual)
        return shown

    @property
    def rows(self) -> Ints:
        """The positions in X of the rows in `individual`."""
        return self._data.rows

    @property
    def unsupported(self) -> Any:
        """The share of rows that the change moves to where the data has nothing alike; with `by`, of each series."""
        data = self._data
        if data.unsupported_by_group is None:
            return data.unsupported
        return np.array([data.unsupported_in(series) for series in range(len(self.series))])

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know before trusting the result, in sentences."""
        data, said = self._data, list(super().notes)
        if data.unsupported > DOUBTFUL_ABOVE:
            partners = ", ".join(map(feature_title, data.partners))
            advice = (
                f"Their new values don't go with {partners}: change that too."
                if partners
                else "Stay closer to the values in X."
            )
            shares = () if data.unsupported_by_group is None else data.unsupported_by_group
            moved = [
                f"{share:.0%} of the group {listing([group])}"
                for group, share in zip(data.averaging.groups, shares, strict=False)
                if share > DOUBTFUL_ABOVE
            ] or [f"{data.unsupported:.0%} of the rows"]
            said.append(
                f"The change moves {', '.join(moved)} to where the data has nothing alike, so the "
                f"model is extrapolating. {advice}"
            )
        if len(data.rows) < self.n_rows:
            said.append(f"`individual` holds a sample of {len(data.rows):,} rows.")
        return tuple(said)

    def summary(self) -> Any:
        """A pandas table with one row for each series."""
        averaging, change = self._data.averaging, self._data.change
        return table_of_rows([change.row(averaging, series, "change") for series in range(len(averaging.metadata))])

    def to_frame(self) -> Any:
        """A long pandas table of each row's own change."""
        held, changes = zip(*map(self._data.members, range(len(self.series))), strict=True)
        labels = {
            name: objects([getattr(one, name) for one in self.series]).repeat([len(own) for own in changes])
            for name in self._data.averaging.fields
        }
        rows = np.concatenate([self.rows[own] for own in held])
        return table_of({"row": rows, **labels, "change": np.concatenate(changes)})

    def plot(self, *, language: Language = "en") -> "Figure":
        """Draw how the rows' own changes spread around the average.

        Args:
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_what_if(self._data, language=language)

    def _heading(self) -> str:
        columns = ", ".join(map(feature_title, self._data.columns))
        return f"Average change in {self.quantity} from changing {columns} ({self._how(self._data.change)})"
