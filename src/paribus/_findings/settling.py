"""Whether the data settles each effect: do other good families find it, and does it come back in refits?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus._analyses.partial_dependence import partial_dependence
from paribus._findings import reasons
from paribus._findings.context import Settled
from paribus._fitting.families import NAMES, Trainer, one_thread
from paribus._fitting.fit import Fit
from paribus._progress import Progress
from paribus._results.effect_data import EffectData
from paribus._text import Text
from paribus._types import Floats, Name

_STEADY, _STEADY_IN_OTHERS = 3.0, 1.5  # an effect's size, in standard errors
_ALIKE = 0.6  # the correlation of two families' curves
_SMALL, _SMALL_RANGE = 0.07, 0.4  # a curve's deviation and range, in standard deviations of the predictions
_BORROWED = 0.1  # a deviation in the same units
_MOST_REFITS = 0.6  # the share that must have the same form
_SPLITS = 8  # of the rows into halves, for the model in use; other families get half as many


@dataclass(frozen=True, eq=False)
class Opinion:
    """What one family makes of one feature."""

    name: Text
    whole: EffectData
    halves: Sequence[EffectData]  # in pairs that were fitted on different rows

    @property
    def curve(self) -> Floats:
        return _centred(self.whole)

    @property
    def steadiness(self) -> float:
        """The size of what both halves of the rows find, over its standard error.

        Noise that a model has fitted is not shared between halves. Half the gap between them varies as much as an
        estimate from all of the rows does.
        """
        curves = np.array([_centred(half) for half in self.halves])
        first, second = curves[0::2], curves[1::2]
        shared = float(np.mean(np.sum(first * second, axis=1)))
        error = float(np.mean(((first - second) @ _unit(self.curve) / 2) ** 2))
        return 0.0 if shared <= 0 else float(np.sqrt(shared / max(error, 1e-12 * shared)))

    @property
    def is_small(self) -> bool:
        is_narrow = np.ptp(self.whole.values, axis=0) <= _SMALL_RANGE * self._spreads
        return bool((is_narrow & (self.whole.importance <= _SMALL * self._spreads)).all())

    @property
    def may_be_borrowed(self) -> bool:
        """Every model credits a little of one input's effect to those that go together with it."""
        return bool(self.whole.partners and (self.whole.importance <= _BORROWED * self._spreads).all())

    @property
    def _spreads(self) -> Floats:
        return np.array([track.spread for track in self.whole.tracks])

    def is_like(self, other: "Opinion") -> bool:
        return bool(_unit(self.curve) @ _unit(other.curve) >= _ALIKE)


def settle(fit: Fit, X: Any, features: Sequence[str], keywords: Mapping[str, Any]) -> dict[Name, Settled]:
    if not fit.beats_baseline:
        return {}
    return {name: _weigh(*opinions) for name, opinions in gather_opinions(fit, X, features, keywords).items()}


def gather_opinions(
    fit: Fit, X: Any, features: Sequence[str], keywords: Mapping[str, Any]
) -> dict[Name, list[Opinion]]:
    """For each feature: first that of the model in use, then those of the other good families."""
    task, panel = fit.comparison.task, list(dict.fromkeys([fit.recipe, *fit.comparison.good]))
    most_splits = _SPLITS if len(task.y) <= 2_000 else _SPLITS // 2
    splits = {recipe: most_splits if recipe == fit.recipe else most_splits // 2 for recipe in panel}
    opinions: dict[Name, list[Opinion]] = {name: [] for name in features}
    with one_thread(), Progress("Refitting", sum(splits.values()), None) as progress:
        for recipe in panel:
            trainer, halves = Trainer(recipe, task), []
            for split in range(splits[recipe]):
                order = task.shuffled(split + 1)
                halves += [trainer.model(order[0::2]), trainer.model(order[1::2])]
                progress.advance(1)
            whole = fit.model if recipe == fit.recipe else trainer.model(np.arange(len(task.y)))
            many, few = (2_000, 200) if recipe.is_read_exactly(task) else (200, 40)
            wholes = _curves([whole], X, features, {**keywords, "max_rows": many})
            parts = _curves(halves, X, features, {**keywords, "max_rows": few})
            for name in features:
                opinions[name].append(Opinion(NAMES[recipe.family], wholes[name][0], parts[name]))
    return opinions


def _curves(
    models: list[Any], X: Any, features: Sequence[str], keywords: Mapping[str, Any]
) -> dict[Name, list[EffectData]]:
    lineup = dict(enumerate(models)) if len(models) > 1 else models[0]
    effects = partial_dependence(lineup, X, list(features), progress=False, **keywords)
    return {
        effect.axes[0].name: [effect.only(own.tolist()) for own in np.split(np.arange(len(effect.tracks)), len(models))]
        for effect in effects._data
    }


def _weigh(used: Opinion, *others: Opinion) -> Settled:
    curves = {other.name: other.whole for other in others}
    if (doubt := _doubt(used, others)) is None:
        return Settled("settled", *_shape(used, others), curves)
    finders = [one.name for one in (used, *others) if not one.is_small]
    if not finders:
        return Settled("none", False, reasons.NOTHING, curves)
    return Settled("unsettled", False, doubt if used.name in finders else reasons.only_found_by(finders), curves)


def _doubt(used: Opinion, others: Sequence[Opinion]) -> Text | None:
    is_flat = all(form == "flat" for _, form in _verdicts(used.whole))
    if is_flat or used.steadiness < _STEADY or _turns_by_chance(used, others):
        return reasons.UNSTEADY
    if doubters := [one.name for one in others if not one.is_like(used) or one.steadiness < _STEADY_IN_OTHERS]:
        return reasons.not_confirmed_by(doubters)
    return reasons.BORROWED if used.may_be_borrowed and used.steadiness < 2 * _STEADY else None


def _turns_by_chance(used: Opinion, others: Sequence[Opinion]) -> bool:
    """Whether the curve goes up and down, though the other families' and most refits' go one way."""

    def turns(effect: EffectData) -> bool:
        return any(direction == "mixed" for direction, _ in _verdicts(effect))

    is_alone = not any(turns(other.whole) for other in others)
    return turns(used.whole) and is_alone and sum(map(turns, used.halves)) < len(used.halves) / 2


def _shape(used: Opinion, others: Sequence[Opinion]) -> tuple[bool, Text | None]:
    own = _verdicts(used.whole)
    if differing := [other.name for other in others if _verdicts(other.whole) != own]:
        return False, reasons.shaped_otherwise_by(differing)
    if sum(_verdicts(half) == own for half in used.halves) < _MOST_REFITS * len(used.halves):
        return False, reasons.SHAPE_UNSTEADY
    return True, None


def _verdicts(effect: EffectData) -> list[tuple[str | None, str]]:
    """Each series' direction and form."""
    found = (effect.verdict(series) for series in range(len(effect.tracks)))
    return [(verdict.direction, verdict.form) if verdict else (None, "flat") for verdict in found]


def _centred(effect: EffectData) -> Floats:
    """The curves as one vector, in which a dot product is a covariance over the rows."""
    offsets = effect.values - (effect.values * effect.shares).sum(axis=0)
    return np.asarray((offsets * np.sqrt(effect.shares)).ravel())


def _unit(vector: Floats) -> Floats:
    return vector / (float(np.linalg.norm(vector)) or 1.0)
