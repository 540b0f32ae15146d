"""The result of `observed`: outcomes beside predictions, in bins of each feature."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from paribus._results import effect_tables
from paribus._results.base import ByFeature, Result
from paribus._results.effect_data import EffectData
from paribus._results.effects import Curve
from paribus._results.series import Series, matching, shared_quantity
from paribus._results.tables import largest_first, stacked, table_of, table_of_rows
from paribus._text import Language, number
from paribus._types import Array, Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class BinsData:
    """One feature's bins, in arrays shaped like the effect's values. An empty bin's means are NaN."""

    effect: EffectData  # the partial dependence at the same positions
    observed: Floats
    predicted: Floats
    weight: Floats

    def only(self, series: list[int]) -> "BinsData":
        return BinsData(self.effect.only(series), *(a[:, series] for a in (self.observed, self.predicted, self.weight)))


class Bins:
    """One feature's bins. `observed` and `weight` have a series axis only for several groups or outputs."""

    def __init__(self, data: BinsData) -> None:
        self._data = data
        self._on_grid = slice(len(self.grid))

    @property
    def grid(self) -> Array:
        """The bins' centres, or the levels."""
        return self._data.effect.axes[0].points

    @property
    def series(self) -> tuple[Series, ...]:
        """The output, group and model that each place on the last axis of `predicted` stands for."""
        return self.partial_dependence.series

    @property
    def observed(self) -> Floats:
        """The weighted mean of `y`; for a classifier, the share of the class."""
        return self._data.observed[self._on_grid, self._outcomes]

    @property
    def predicted(self) -> Floats:
        """The weighted mean prediction for the same rows."""
        return self._data.predicted[self._on_grid, self._predictions]

    @property
    def weight(self) -> Floats:
        """The sum of the rows' weights; without weights, their number."""
        return self._data.weight[self._on_grid, self._outcomes]

    @property
    def missing(self) -> dict[str, Any] | None:
        """`observed`, `predicted` and `weight` of the rows without a value; None if there are none."""
        if not self._data.effect.axes[0].has_missing:
            return None
        return {
            "observed": self._data.observed[-1, self._outcomes],
            "predicted": self._data.predicted[-1, self._predictions],
            "weight": self._data.weight[-1, self._outcomes],
        }

    @property
    def partial_dependence(self) -> Curve:
        """The feature's curve on the same grid."""
        return Curve(self._data.effect)

    def to_frame(self) -> Any:
        """A pandas table with one row for each bin and series."""
        data, effect = self._data, self._data.effect
        numbers = {"observed": data.observed, "predicted": data.predicted, "weight": data.weight}
        columns = effect_tables.by_series(numbers | {"partial_dependence": effect.values})
        return table_of(effect_tables.position_labels(effect.axes, effect.metadata) | columns)

    def plot(self, ax: "Axes | None" = None, *, language: Language = "en") -> "Axes":
        """Draw the observed and predicted means, and the partial dependence.

        Args:
            ax: The matplotlib axes to draw in. By default, new ones.
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_bins(self._data, ax, language=language)

    def __repr__(self) -> str:
        return str(self.to_frame().dropna(axis="columns", how="all"))

    @property
    def _predictions(self) -> slice | int:
        return slice(None) if self._data.effect.has_series_axis else 0

    @property
    def _outcomes(self) -> slice | int:
        return slice(None) if len({(series.group, series.output) for series in self.series}) > 1 else 0


class Observed(Result, ByFeature[Bins]):
    """A read-only mapping from a feature to its `Bins`."""

    _data: tuple[BinsData, ...]

    def __init__(self, data: Iterable[BinsData]) -> None:
        self._data = tuple(data)
        self._entries = {one.effect.axes[0].name: Bins(one) for one in self._data}

    def select(self, *, output: Any = None, group: Any = None, model: Any = None) -> Self:
        """The same, narrowed to the matching series.

        Args:
            output: A class or target.
            group: A group of `by`.
            model: A key of the dict of models.
        """
        series = matching(self._data[0].effect.metadata, output=output, group=group, model=model)
        return type(self)(one.only(series) for one in self._data)

    def summary(self) -> Any:
        """For each feature and series, the mean absolute gap between observed and predicted; largest first."""
        rows = [_summary_row(one, i) for one in self._data for i in range(len(one.effect.metadata))]
        return table_of_rows(largest_first(rows, "gap"))

    def to_frame(self) -> Any:
        """One long pandas table of all features' bins."""
        return stacked([bins.to_frame() for bins in self.values()])

    def plot(
        self, *, share_y: bool = True, ncols: int | None = None, color: Any = None, language: Language = "en"
    ) -> "Figure":
        """Draw one panel for each feature, with the observed and predicted means and the partial dependence.

        Args:
            share_y: Whether the panels share one y-axis.
            ncols: The number of panels across.
            color: A matplotlib colour, or a list of them.
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_observed(self._data, share_y=share_y, ncols=ncols, color=color, language=language)

    def _heading(self) -> str:
        metadata = self._data[0].effect.metadata
        return f"Observed against {shared_quantity(metadata)} ({effect_tables.rows_averaged(metadata):,} rows)"


def _summary_row(data: BinsData, i: int) -> dict[str, Any]:
    axis, series = data.effect.axes[0], data.effect.metadata[i].series
    weight, observed, predicted = (np.nan_to_num(a[:, i]) for a in (data.weight, data.observed, data.predicted))
    shares = weight / (weight.sum() or np.nan)
    worst = int((np.abs(observed - predicted) * np.sqrt(weight)).argmax())  # a thin bin's gap is mostly chance
    seen, said = (number(values[worst], observed[worst] - predicted[worst]) for values in (observed, predicted))
    return {
        "feature": axis.name,
        "model": series.model,
        "group": series.group,
        "output": series.output,
        "observed": shares @ observed,
        "predicted": shares @ predicted,
        "gap": shares @ np.abs(observed - predicted),
        "note": f"Clearest gap at {axis.describe(worst, rounded=True)}: observed {seen}, predicted {said}.",
    }
