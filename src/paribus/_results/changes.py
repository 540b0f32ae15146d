"""Average changes in the prediction: for each unit of a feature, and for a change of the user's own."""

import html
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from paribus._results.base import ByFeature, Result
from paribus._results.effect_data import feature_title
from paribus._results.effect_tables import rows_in_words
from paribus._results.estimate import Estimate
from paribus._results.series import Series, SeriesMetadata, shared_quantity
from paribus._results.tables import table_of, table_of_rows
from paribus._text import Language, number
from paribus._types import Floats, Ints, Name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DOUBTFUL_ABOVE = 0.1  # the share of rows that a change moves to where the data has nothing alike


@dataclass(frozen=True)
class Averaging:
    """What was averaged, and over which rows."""

    metadata: tuple[SeriesMetadata, ...]
    has_series_axis: bool
    level: float
    table_rows: int  # of which each series' rows may be a sample
    remarks: tuple[str, ...]

    def shown(self, array: Floats) -> Any:
        """As users see an array that ends in the series."""
        own = array if self.has_series_axis else array[..., 0]
        return own if own.ndim else float(own)


@dataclass(frozen=True, eq=False)
class AverageChange:
    """Each is an array over the series. The ends are NaN for a model without a covariance."""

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
        own, is_sampled = averaging.metadata[series].series, averaging.metadata[0].n_rows < averaging.table_rows
        ends = {"lower": self.lower[series], "upper": self.upper[series]}
        error = self.stderr[series] if is_sampled else np.nan
        return {"model": own.model, "output": own.output, name: self.value[series], **ends, "stderr": error}


@dataclass(frozen=True)
class Difference:
    """What a slope compares: values all but equal, a `step` apart, or the data's next ones, at least `step` away."""

    kind: Literal["derivative", "step", "neighbours"]
    step: float = 0.0

    def __str__(self) -> str:
        if self.kind == "step":
            return f"central difference over a step of {number(self.step)}"
        return "derivative" if self.kind == "derivative" else "difference between neighbouring values"


@dataclass(frozen=True)
class SlopeData:
    feature: Name
    change: AverageChange
    differences: tuple[Difference, ...]  # by series
    deviation: float  # the feature's standard deviation
    rows_without: int  # a value


@dataclass(frozen=True)
class SlopesData:
    averaging: Averaging
    slopes: tuple[SlopeData, ...]


@dataclass(frozen=True, eq=False)
class WhatIfData:
    averaging: Averaging
    columns: tuple[Name, ...]
    change: AverageChange
    individual: Floats  # (rows, series)
    rows: Ints
    unsupported: float
    partners: tuple[Name, ...]  # the features that the new values don't go with


class _Changes(Result):
    """What both results tell of how they were made."""

    @property
    def series(self) -> tuple[Series, ...]:
        return tuple(meta.series for meta in self._data.averaging.metadata)

    @property
    def quantity(self) -> str:
        """What changes."""
        return shared_quantity(self._data.averaging.metadata)

    @property
    def n_rows(self) -> int:
        return int(self._data.averaging.metadata[0].n_rows)

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know before trusting the result, in sentences."""
        return tuple(self._data.averaging.remarks)

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *[""] * bool(self.notes), *self.notes])

    def _repr_html_(self) -> str:
        return super()._repr_html_() + "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)

    def _how(self, change: AverageChange) -> str:
        averaging = self._data.averaging
        rows = rows_in_words(self.n_rows, averaging.table_rows)
        return rows + f", {100 * averaging.level:.4g}% confidence intervals" * change.has_interval


@dataclass(frozen=True, repr=False)
class Slope(Estimate):
    """`step` is None for a derivative."""

    step: Any = None


class Slopes(_Changes, ByFeature[Slope]):
    """A read-only mapping from a numeric feature to an `Estimate` of the average change for each unit."""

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
        """Each slope times its feature's standard deviation, so that features in any units can be compared."""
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

    @property
    def individual(self) -> Floats:
        """Each row's own change."""
        individual: Floats = self._data.averaging.shown(self._data.individual)
        return individual

    @property
    def rows(self) -> Ints:
        """The positions in X of the rows in `individual`."""
        return self._data.rows

    @property
    def unsupported(self) -> float:
        """The share of rows that the change moves to where the data has nothing alike."""
        return self._data.unsupported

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
            said.append(
                f"The change moves {data.unsupported:.0%} of the rows to where the data has nothing alike, so the "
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
        series, count = self.series, len(self.rows)
        labels = {
            name: np.array([getattr(one, name) for one in series], object).repeat(count) for name in ("model", "output")
        }
        return table_of({"row": np.tile(self.rows, len(series)), **labels, "change": self._data.individual.T.ravel()})

    def plot(self, *, language: Language = "en") -> "Figure":
        """How the rows' own changes spread around the average."""
        from paribus import _plots

        return _plots.plot_what_if(self._data, language=language)

    def _heading(self) -> str:
        columns = ", ".join(map(feature_title, self._data.columns))
        return f"Average change in {self.quantity} from changing {columns} ({self._how(self._data.change)})"
