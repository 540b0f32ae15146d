"""Where findings came from: enough to say how they were made, and how far to trust them."""

from dataclasses import dataclass
from typing import Literal

from paribus._results.scores import Score
from paribus._results.units import Units
from paribus._text import Text
from paribus._types import Name

Response = Literal["quantity", "log", "counts", "classes"]

# The chances from which a claim is made.
EFFECT_CHANCE, DIRECTION_CHANCE, FORM_CHANCE, NO_EFFECT_CHANCE = 0.9, 0.8, 0.75, 0.5
NO_EFFECT_BOUND = 0.35  # the most that the size of "no effect" may be, in standard deviations of the target
# What a rival must gain on the additive model: a share of its held-out loss, and standard errors.
CLEAR_GAIN, CLEAR_STANDARD_ERRORS = 0.05, 2.5


@dataclass(frozen=True)
class Noise:
    """What was allowed for in the errors. Shares are of their variance."""

    group_share: float | None = None  # shared within the rows of a group
    drift_share: float | None = None  # that drifts in time
    is_uneven: bool = False  # whether rows were weighted by a variance function
    n_outliers: int = 0  # rows that were held down
    dispersion: float | None = None  # of counts: their variance over Poisson's


@dataclass(frozen=True)
class Fitting:
    """How a table was fitted.

    Every claim comes from the Bayesian additive model. Where another family is in use, because it clearly won or was
    asked for, the curves are that family's, intervals span both models, and a claim stands only if both make it.
    """

    response: Response
    is_log_asked: bool  # the user decided for or against the log, not cross-validation
    family: str  # "additive", or one of the rivals
    is_family_asked: bool
    n_folds: int
    folded_by: Literal["rows", "groups", "time"]
    n_read: int  # rows of the table
    n_fitted: int  # by the additive model
    n_compared: int  # in cross-validation
    n_draws: int
    level: float
    noise: Noise
    groups: str | None = None
    n_groups: int = 0
    time: str | None = None
    by: str | None = None
    exposure: str | None = None


@dataclass(frozen=True)
class Provenance:
    """
    Attributes:
        assumptions: Notes on what was read, left out and assumed.
        warnings: Whole sentences, shown before the findings.
        beats_baseline: False where a model that was given is no better than a baseline, so that nothing is claimed.
        is_logged: The model predicts the natural log of the target.
        n_all: The rows that the findings are about.
        n_checked: Those behind the observed values, and behind scores that are not cross-validated.
        n_left_out: Rows without a target, for a model that was given.
        inputs: All that the model takes, of which the findings may be about only some.
        fitting: None for a model that was given.
        limit: A value of the target whose crossings are wanted.
        below_limit: The columns with cells below a detection limit, and how many each has.
    """

    title: str | None = None
    data_name: str | None = None
    model_name: Text | None = None
    model_settings: str | None = None
    target: str | None = None
    excluded: tuple[str, ...] = ()
    command: str | None = None
    assumptions: tuple[Text, ...] = ()
    warnings: tuple[Text, ...] = ()
    scores: tuple[Score, ...] = ()
    is_cross_validated: bool = False
    beats_baseline: bool | None = None
    is_logged: bool = False
    n_all: int = 0
    n_checked: int = 0
    is_weighted: bool = False
    seed: int = 0
    versions: tuple[tuple[str, str], ...] = ()
    fitting: Fitting | None = None
    limit: float | None = None
    n_left_out: int = 0
    inputs: tuple[Name, ...] = ()
    below_limit: tuple[tuple[str, int], ...] = ()
    below_limit_rule: Literal["half", "zero", "limit", "missing"] = "half"

    @property
    def units(self) -> Units:
        return Units(self.target, self.is_logged, self.fitting.exposure if self.fitting else None)
