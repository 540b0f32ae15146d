"""The result of `interactions`: how far a model is from a sum of one-feature curves."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal

from paribus._errors import UnknownKeyError
from paribus._results.base import ByFeature, Result
from paribus._results.effect_data import feature_title
from paribus._results.series import SeriesMetadata
from paribus._results.tables import table_of_rows
from paribus._text import Language
from paribus._types import Name, Scale

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BENT = "On this scale even an additive model, such as a logistic regression, shows interactions."
_WAYS_OUT = {
    "link": "Pass scale='link' for those that the model itself has.",
    "unknown link": "The model's link is not known. If it has one, name it: paribus.Model(model, link='logit').",
}


@dataclass(frozen=True)
class Pair:
    names: tuple[Name, Name]
    h2: float
    strength: float


@dataclass(frozen=True)
class InteractionsData:
    meta: SeriesMetadata
    scale: Scale
    total: float
    overall: tuple[tuple[Name, float], ...]  # largest first
    pairs: tuple[Pair, ...]  # strongest first
    left_out: tuple[tuple[Name, Name], ...]
    bent_by: Literal["link", "unknown link"] | None = None  # what makes an additive model interact on this scale


class _ByPair(ByFeature[float]):
    """A mapping from pairs of features, which takes a pair in either order."""

    def __init__(self, entries: dict[Any, float], left_out: tuple[tuple[Name, Name], ...]) -> None:
        self._entries, self._left_out = entries, left_out

    def __getitem__(self, key: Any) -> float:
        turned = key[::-1] if isinstance(key, tuple) else key
        if key in self._left_out or turned in self._left_out:
            raise UnknownKeyError(f"The pair {key!r} was left out by screening. Ask for it: features=[{key!r}].")
        return super().__getitem__(turned if turned in self._entries else key)

    def __repr__(self) -> str:
        return repr(self._entries)


class Interactions(Result):
    """How far a model is from a sum of one-feature curves, by Friedman and Popescu's H².

    Values can pass 1 where features are correlated.
    """

    _data: InteractionsData

    def __init__(self, data: InteractionsData) -> None:
        self._data = data

    @property
    def total(self) -> float:
        """The share of the predictions' variance that the sum of the one-feature curves leaves unexplained."""
        return self._data.total

    @property
    def overall(self) -> Mapping[Any, float]:
        """For each feature, the share that comes from its interactions with all the others."""
        return MappingProxyType(dict(self._data.overall))

    @property
    def pairwise(self) -> Mapping[Any, float]:
        """For each pair, the share of its joint effect that its two curves leave unexplained."""
        return _ByPair({pair.names: pair.h2 for pair in self._data.pairs}, self._data.left_out)

    @property
    def strength(self) -> Mapping[Any, float]:
        """For each pair, the size of its interaction in the prediction's units. Rank pairs by this."""
        return _ByPair({pair.names: pair.strength for pair in self._data.pairs}, self._data.left_out)

    @property
    def left_out(self) -> tuple[tuple[Any, Any], ...]:
        """The pairs that were skipped, because one of their features interacts little overall."""
        return self._data.left_out

    @property
    def scale(self) -> Scale:
        """The scale of the predictions: "response" or "link"."""
        return self._data.scale

    @property
    def quantity(self) -> str:
        """What the predictions are, as an axis label."""
        return self._data.meta.quantity

    @property
    def method(self) -> str:
        """The engine that made the numbers."""
        return self._data.meta.method

    @property
    def n_rows(self) -> int:
        """How many rows were used."""
        return self._data.meta.n_rows

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know before trusting the numbers, in sentences."""
        said = [] if self._data.bent_by is None else [f"{_BENT} {_WAYS_OUT[self._data.bent_by]}"]
        if self.left_out:
            kept = {name for pair in self._data.pairs for name in pair.names}
            weak = ", ".join(feature_title(name) for name, _ in self._data.overall if name not in kept)
            said.append(f"{len(self.left_out):,} pairs were left out: those with {weak}, which interact least overall.")
        return tuple(said)

    def to_frame(self) -> Any:
        """Every pair, strongest first; then each feature against all others, with a null `feature_2`."""
        return self._table(self._data.pairs)

    def summary(self) -> Any:
        """Like `to_frame`, with only the ten strongest pairs."""
        return self._table(self._data.pairs[:10])

    def plot(self, *, language: Language = "en") -> "Figure":
        """Draw the 15 features and the 15 pairs that interact most.

        Args:
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_interactions(self._data, language=language)

    def _table(self, pairs: tuple[Pair, ...]) -> Any:
        rows = [(*pair.names, pair.h2, pair.strength) for pair in pairs]
        rows += [(name, None, h2, float("nan")) for name, h2 in self._data.overall]
        return table_of_rows([dict(zip(("feature", "feature_2", "h2", "strength"), row, strict=True)) for row in rows])

    def _heading(self) -> str:
        text = (
            f"Interactions make up {self.total:.1%} of the variance of {self.quantity} "
            f"({self.n_rows:,} rows, {self.method} engine)."
        )
        return " ".join([text, *self.notes])
