"""Converts a model's values to the target's own units, and names them."""

from dataclasses import dataclass, replace

import numpy as np

from paribus._results.effect_data import EffectData
from paribus._results.observed import BinsData
from paribus._results.series import SeriesMetadata
from paribus._text import Text, join, label, number
from paribus._types import Floats


@dataclass(frozen=True)
class Units:
    target: str | None
    is_logged: bool  # the model predicts the natural log of the target
    exposure: str | None = None  # predictions are rates for each unit of this column
    response: str | None = None  # of a table: "times" are medians, and "shares" probabilities

    def own(self, values: Floats) -> Floats:
        return np.exp(values) if self.is_logged else values

    def numbers(self, values: Floats) -> list[str]:
        """Model values in the target's units, with the digits that their range calls for."""
        own = self.own(values)
        finite = own[np.isfinite(own)]
        height = float(np.ptp(finite)) if len(finite) else 0.0
        # Beside a range of 1, a value of 3e-17 or 6e-06 reads better as a zero.
        own = np.where(np.abs(own) <= (0 if self.is_logged else 1e-4 * min(height, 1)), 0, own)
        resolution = height if height > 1e-9 * np.abs(finite).max(initial=0) else None
        return [number(value, resolution) if np.isfinite(value) else "" for value in own.tolist()]

    def size(self, change: float) -> str:
        """A change in the model's value as text. A change in a log is written as a factor."""
        return f"×{np.exp(change):,.2f}" if self.is_logged else number(change)

    def subject(self, meta: SeriesMetadata, with_target: bool = False) -> Text:
        """What a series is, for a sentence. The Korean always ends in a consonant."""
        return Text("the {what}").format(what=self._noun(meta, with_target))

    def quantity(self, meta: SeriesMetadata) -> Text:
        """What a series is, for a heading."""
        what = self._noun(meta, with_target=True)
        return what.with_english(meta.quantity) if meta.general == "probability" else what

    def _noun(self, meta: SeriesMetadata, with_target: bool) -> Text:
        output = None if meta.series.output is None else label(meta.series.output)
        if meta.general == "probability":
            return Text("probability") if output is None else _PROBABILITY.format(output=output)
        if meta.general == "decision score":
            return Text("decision score") if output is None else _SCORE.format(output=output)
        if output is not None:
            return Text("prediction for target {output}").format(output=output)
        if self.exposure:
            return (_NAMED_RATE if with_target else _RATE).format(target=self.target, exposure=self.exposure)
        if self.response in _KINDS:
            return _KINDS[self.response].format(target=self.target)
        if with_target and self.target:
            return Text("predicted {target}").format(target=self.target)
        return Text("prediction")

    def series_name(self, meta: SeriesMetadata) -> Text:
        return join([meta.series.model, self.quantity(meta)], ": ")

    def shown(self, effect: EffectData) -> EffectData:
        """The effect as it is drawn: in the target's units, and with its name."""
        metadata = tuple(self._labelled(meta) for meta in effect.metadata)
        individual = None if effect.individual is None else self.own(effect.individual)
        values = self.own(effect.values)
        noise = effect.noise * values if self.is_logged and effect.noise is not None else effect.noise
        return replace(effect, metadata=metadata, values=values, individual=individual, noise=noise, tails=None)

    def shown_bins(self, bins: BinsData) -> BinsData:
        return BinsData(self.shown(bins.effect), self.own(bins.observed), self.own(bins.predicted), bins.weight)

    def _labelled(self, meta: SeriesMetadata) -> SeriesMetadata:
        is_target = self.target and meta.general == "prediction" and meta.series.output is None
        target = f"{self.target} / {self.exposure}" if self.exposure else self.target
        quantity = _KINDS[self.response].format(target=target).en if self.response in _KINDS else f"predicted {target}"
        return replace(meta, quantity=quantity, target=target) if is_target else meta


_KINDS: dict[str | None, Text] = {
    "times": Text("median {target}"),
    "shares": Text("probability of {target}"),
}
_RATE = Text("rate")
_NAMED_RATE = Text("rate of {target} for each unit of {exposure}")
_PROBABILITY = Text("probability of ‘{output}’")
_SCORE = Text("decision score for ‘{output}’")
