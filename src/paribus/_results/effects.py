"""What `partial_dependence` and `ale` return: a `Curve` for a feature, a `Surface` for a pair, and `Effects`."""

import html
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

from paribus._errors import InputError
from paribus._results import effect_tables
from paribus._results.base import ByFeature, Result
from paribus._results.differences import difference
from paribus._results.effect_data import EffectData
from paribus._results.series import Series, matching, shared_method
from paribus._results.shifting import check_base, shifted
from paribus._results.tables import as_html, as_text, stacked
from paribus._results.verdict import Verdict
from paribus._text import Language
from paribus._types import Array, Floats, Ints, Scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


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


class Effects(Result, ByFeature[Any]):
    """A read-only mapping from a feature to its `Curve`, and from a pair to its `Surface`.

    A list, as in `effects[["a", "b"]]`, gives those entries as `Effects`.
    """

    _data: tuple[EffectData, ...]

    def __init__(self, data: Iterable[EffectData]) -> None:
        self._data = tuple(data)
        effects = [Curve(one) if len(one.axes) == 1 else Surface(one) for one in self._data]
        self._entries = {effect.feature: effect for effect in effects}

    def __getitem__(self, key: Any) -> Any:
        """A list of features and pairs gives those entries, in its order, as `Effects`."""
        if not isinstance(key, list):
            return super().__getitem__(key)
        if not key:
            raise InputError("A list of entries must name at least one, but is empty.")
        chosen = map(super().__getitem__, key)
        return type(self)({one.feature: one._data for one in chosen}.values())

    def __contains__(self, key: object) -> bool:
        return not isinstance(key, list) and super().__contains__(key)

    def select(self, *, output: Any = None, group: Any = None, model: Any = None) -> Self:
        """The same, narrowed to the matching series. The series axis goes when one is left.

        Args:
            output: A class or target.
            group: A group of `by`.
            model: A key of the dict of models.
        """
        return type(self)(one.select(output=output, group=group, model=model)._data for one in self.values())

    def center(self, at: Any = "mean") -> Self:
        """Differences from a base. Each row's own curve is referred to its own base.

        Args:
            at: "mean" for each curve's mean over the rows, or `{feature: value}`. Features that aren't named use their
                mean. A value between grid points is interpolated, and the label says so. None is the missing level.
        """
        return self._shifted("difference", at)

    def relative_to(self, at: Any = "mean") -> Self:
        """Ratios to a base, such as a tariff's relativities.

        Args:
            at: "mean", or `{feature: value}`, as for `center`.
        """
        return self._shifted("ratio", at)

    def difference(self, a: Any, b: Any) -> Self:
        """One model's or group's curves less another's, with the features that differ most first.

        They are ranked by `importance`, the typical size of the gap. To compare shapes alone, `center` first. The
        difference of two groups keeps a statsmodels band, and that of two models has none.

        Args:
            a: The model or group to subtract from.
            b: The one to subtract.

        Examples:
            >>> import pandas, paribus
            >>> X = pandas.DataFrame({"age": [20, 40, 60], "debt": [0, 1, 2]})
            >>> models = {"old": lambda t: t["age"] + t["debt"], "new": lambda t: t["age"] + 3 * t["debt"]}
            >>> changed = paribus.partial_dependence(models, X).difference("new", "old")
            >>> list(changed), changed["debt"].values
            (['debt', 'age'], array([0., 2., 4.]))
        """
        differences = (difference(one, a, b) for one in self._data)
        return type(self)(sorted(differences, key=lambda one: -one.importance.max()))

    def summary(self) -> Any:
        """A pandas table with one row for each feature and series, most important first.

        Its columns are `feature`, `model`, `group`, `output`, `importance`, `direction`, `form`, `verdict` and `note`.
        """
        return effect_tables.summary_table(self._data)

    def to_frame(self) -> Any:
        """One long pandas table, with a row for each grid point and series.

        Its columns are `feature`, `value`, `feature_2`, `value_2`, `model`, `group`, `output`, `effect` and `stderr`,
        null where they don't apply; `lower` and `upper` where there is a band; and `weight`, which is the rows,
        exposure or probability nearest each point. The missing level is a row with a null `value`.
        """
        return stacked([effect_tables.long_table(one) for one in self._data])

    def plot(
        self, *, share_y: bool = True, ncols: int | None = None, color: Any = None, language: Language = "en"
    ) -> "Figure":
        """Draw one panel for each entry, up to 120.

        Args:
            share_y: Whether the curves share one y-axis, so that their sizes can be compared.
            ncols: The number of panels across.
            color: A matplotlib colour, or a list with one for each series.
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_effects(self._data, share_y=share_y, ncols=ncols, color=color, language=language)

    def __repr__(self) -> str:
        table, shared = self._shown()
        text = f"{self._heading()}\n{as_text(table)}"
        return "\n".join([text, "", *shared]) if shared else text

    def _repr_html_(self) -> str:
        table, shared = self._shown()
        heading, *below = (f"<p>{html.escape(text)}</p>" for text in (self._heading(), *shared))
        return "".join([heading, as_html(table), *below])

    def _shown(self) -> tuple[Any, list[str]]:
        """The summary without the notes that every entry has, and those notes."""
        first, *others = (effect_tables.notes(one) for one in self._data)
        shared, table = [note for note in first if others and all(note in own for own in others)], self.summary()
        rest = {" ".join(own): " ".join(note for note in own if note not in shared) for own in (first, *others)}
        return table.assign(note=[rest.get(note) or None for note in table["note"]]), shared

    def _heading(self) -> str:
        return effect_tables.heading(self._data)

    def _shifted(self, kind: Literal["difference", "ratio"], at: Any) -> Self:
        base = check_base(at, dict.fromkeys(axis.name for one in self._data for axis in one.axes))
        return type(self)(shifted(one, kind, base) for one in self._data)
