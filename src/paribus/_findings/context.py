"""What the command line knows about a model and its data, and a bare `paribus.report` doesn't."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from paribus._results.effect_data import EffectData
from paribus._results.scores import Score
from paribus._text import Text
from paribus._types import Name


@dataclass(frozen=True)
class Settled:
    """What other good models, and refits, make of one feature."""

    effect: Literal["settled", "none", "unsettled"]  # whether the feature matters, and in which direction
    shape: bool = False  # whether the form is settled too
    reason: Text | None = None  # whole sentences
    # The other families' curves: on the same scale as the chosen model's, so logs if `log_target`.
    others: Mapping[Text, EffectData] = field(default_factory=dict)


@dataclass(frozen=True)
class Context:
    """
    Attributes:
        warnings: Whole sentences, shown before the findings.
        scores: Cross-validated. Without them, the report scores the model on the rows that it is given.
        beats_baseline: False makes the report say so first, and claim no finding.
        log_target: The model predicts the natural log of the target. `y` is still in the target's own units.
    """

    title: str | None = None
    data_name: str | None = None
    model_name: Text | None = None
    target: str | None = None
    command: str | None = None
    assumptions: Sequence[Text] = ()
    warnings: Sequence[Text] = ()
    scores: Sequence[Score] = ()
    beats_baseline: bool | None = None
    log_target: bool = False
    settled: Mapping[Name, Settled] = field(default_factory=dict)
