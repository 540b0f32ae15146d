"""The effects of several features."""

import html
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, Self

from paribus._errors import InputError
from paribus._results import effect_tables
from paribus._results.base import ByFeature, Result
from paribus._results.differences import difference
from paribus._results.effect import Curve, Surface
from paribus._results.effect_data import EffectData
from paribus._results.shifting import check_base, shifted
from paribus._results.tables import as_html, as_text, stacked
from paribus._text import Language

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
        return "\n".join([self._heading(), as_text(table), *[""] * bool(shared), *shared])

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
