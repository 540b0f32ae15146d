"""The effect of one feature, or of a pair."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from paribus._errors import InputError
from paribus._results import effect_tables
from paribus._results.base import Result
from paribus._results.differences import difference
from paribus._results.effect_data import EffectData
from paribus._results.series import Series, matching, shared_method
from paribus._results.shifting import check_base, shifted
from paribus._results.verdict import Verdict
from paribus._text import Language
from paribus._types import Array, Floats, Ints, Scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Effect(Result):
    """What curves and surfaces share. Arrays end in a series axis where there are series to choose from."""

    _data: EffectData

    def __init__(self, data: EffectData) -> None:
        self._data = data

    @property
    def feature(self) -> Any:
        """The feature's name, or the pair's."""
        names = tuple(axis.name for axis in self._data.axes)
        return names if len(names) > 1 else names[0]

    @property
    def values(self) -> Floats:
        """The average prediction at each grid point.

        With `by`, a dict of models or several outputs, this and the other arrays end in an axis of `series`, even if
        there is only one.
        """
        values: Floats = self._shown(self._data.values)
        return values

    @property
    def stderr(self) -> Floats:
        """The error from sampling rows or integrating, shaped like `values`. It is not a confidence interval."""
        stderr: Floats = self._shown(self._data.stderr)
        return stderr

    @property
    def series(self) -> tuple[Series, ...]:
        """The output, group and model that each place on the last axis of `values` stands for."""
        return tuple(meta.series for meta in self._data.metadata)

    @property
    def individual(self) -> Floats | None:
        """Each row's own values (ICE), if asked for, with the rows on a first axis. NaN in other groups' series."""
        individual: Floats | None = self._shown(self._data.individual)
        return individual

    @property
    def rows(self) -> Ints | None:
        """The positions in X of the rows in `individual`."""
        return self._data.rows

    @property
    def importance(self) -> Any:
        """The standard deviation of the values over the rows, each at its nearest grid point or at missing.

        For a `difference` it is their root mean square, so that a constant gap counts.
        """
        return self._shown(self._data.importance, ())

    @property
    def unsupported(self) -> Floats | None:
        """The share of rows that each grid point moves to where the data has nothing alike.

        With `by` it is the largest of the groups' own shares: `select` a group for its own. It is None for a
        `Distribution`. For a pair's ALE it is 1 where the cell that ends at the point is empty. For one feature's ALE
        it is 1 beyond a group's values, and None without `by`.
        """
        return None if self._data.unsupported is None else self._data.unsupported[self._on_grid]

    @property
    def lower(self) -> Floats | None:
        """The lower edge of the band of a finding, of `refit_bands`, or of a statsmodels result with `level`.

        It is None if there is no band. Among several models, one without a band has NaN.
        """
        return None if (band := self._data.band) is None else self._shown(band[0])

    @property
    def upper(self) -> Floats | None:
        """The upper edge of that band."""
        return None if (band := self._data.band) is None else self._shown(band[1])

    @property
    def scale(self) -> Scale:
        """The scale of the values: "response" or "link"."""
        return self._data.scale

    @property
    def quantity(self) -> str:
        """What the values are, as an axis label such as "P(bad)"."""
        return self._data.quantity

    @property
    def method(self) -> str:
        """The engine that made the values. Those of a model's members are joined by "+", and of several by commas."""
        return shared_method(self._data.metadata)

    @property
    def n_rows(self) -> int:
        """How many rows were averaged."""
        return effect_tables.rows_averaged(self._data.metadata)

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know before trusting the effect, in sentences."""
        return tuple(effect_tables.notes(self._data))

    def select(self, *, output: Any = None, group: Any = None, model: Any = None) -> Self:
        """The same, narrowed to the matching series. The series axis goes when one is left.

        Args:
            output: A class or target.
            group: A group of `by`.
            model: A key of the dict of models.
        """
        return type(self)(self._data.only(matching(self._data.metadata, output=output, group=group, model=model)))

    def center(self, at: Any = "mean") -> Self:
        """Differences from a base.

        Args:
            at: "mean", or `{feature: value}`, as for `Effects.center`.
        """
        return type(self)(shifted(self._data, "difference", check_base(at, self._names)))

    def relative_to(self, at: Any = "mean") -> Self:
        """Ratios to a base.

        Args:
            at: "mean", or `{feature: value}`, as for `Effects.center`.
        """
        return type(self)(shifted(self._data, "ratio", check_base(at, self._names)))

    def difference(self, a: Any, b: Any) -> Self:
        """One model's or group's values, less another's.

        Args:
            a: The model or group to subtract from.
            b: The one to subtract.
        """
        return type(self)(difference(self._data, a, b))

    def summary(self) -> Any:
        """A pandas table with one row for each series, with the columns of `Effects.summary`."""
        return effect_tables.summary_table([self._data])

    def to_frame(self) -> Any:
        """A long pandas table, with one row for each series and grid point."""
        return effect_tables.long_table(self._data)

    def plot(
        self, ax: "Axes | None" = None, *, label: str | None = None, color: Any = None, language: Language = "en"
    ) -> "Axes":
        """Draw the curve or surface.

        Args:
            ax: The matplotlib axes to add it to. By default, new ones.
            label: The curve's name in the key.
            color: A matplotlib colour, or a list with one for each series.
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_effect(self._data, ax, label=label, color=color, language=language)

    def _heading(self) -> str:
        return effect_tables.heading([self._data])

    @property
    def _names(self) -> list[Any]:
        return [axis.name for axis in self._data.axes]

    @property
    def _on_grid(self) -> tuple[slice, ...]:
        return tuple(slice(len(axis.points)) for axis in self._data.axes)

    def _shown(self, array: Floats | None, where: tuple[Any, ...] | None = None) -> Any:
        if array is None:
            return None
        series = slice(None) if self._data.has_series_axis else 0
        part = array[(..., *(self._on_grid if where is None else where), series)]
        return part if part.ndim else float(part)


class Curve(Effect):
    """One feature's effect: `values[i]` is the average prediction at `grid[i]`."""

    @property
    def grid(self) -> Array:
        """The feature's values at which the curve was computed."""
        return self._data.axes[0].points

    @property
    def missing(self) -> Any:
        """The effect with the feature missing; None if the column has no missing values."""
        return self._shown(self._data.values, (-1,)) if self._data.axes[0].has_missing else None

    @property
    def levels_left_out(self) -> int:
        """How many rare levels the grid omits."""
        return self._data.axes[0].levels_left_out

    @property
    def agreement(self) -> Any:
        """The share of refits with the same direction and form, from `refit_bands`."""
        return self._shown(self._data.agreement, ())

    @cached_property
    def verdict(self) -> Verdict | None:
        """The curve's direction and form; None for a grid of one point. Of several series, `select` one first."""
        if len(self._data.metadata) > 1:
            wanted = ", ".join(
                f"{field}={value!r}" for field, value in vars(self.series[0]).items() if value is not None
            )
            raise InputError(
                f"A verdict is about one series, and this curve has {len(self.series)}. "
                f"Select one first, as in .select({wanted}).verdict, or see .summary()."
            )
        return self._data.verdict(0)


class Surface(Effect):
    """A pair's joint effect: `values[i, j]` is at `grid[0][i]` and `grid[1][j]`."""

    @property
    def grid(self) -> tuple[Array, Array]:
        """The first feature's values, and the second's."""
        return self._data.axes[0].points, self._data.axes[1].points

    @property
    def missing(self) -> tuple[Floats | None, Floats | None] | None:
        """With the first feature missing, along the second's grid; then the reverse. None if neither can be."""
        (first, second), (down, across), values = self._data.axes, self._on_grid, self._data.values
        if not (first.has_missing or second.has_missing):
            return None
        return (
            self._shown(values, (-1, across)) if first.has_missing else None,
            self._shown(values, (down, -1)) if second.has_missing else None,
        )
