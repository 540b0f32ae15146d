"""Records of how findings were made, from which a report describes its method and its limits."""

from dataclasses import dataclass
from typing import Any, Literal

from paribus._results.scores import Score
from paribus._results.units import Units
from paribus._text import Text
from paribus._types import Name

Response = Literal["quantity", "log", "counts", "classes", "shares", "times"]

DIRECTION_CHANCE, FORM_CHANCE = 0.8, 0.75  # the posterior probabilities from which a direction and a form are claimed
NO_EFFECT_BOUND = 0.6  # the most that the size of "no effect" may be, in standard deviations of the noise
# What a rival must gain on the additive model: a share of its held-out loss, and standard errors.
CLEAR_GAIN, CLEAR_STANDARD_ERRORS = 0.05, 2.5


@dataclass(frozen=True)
class Noise:
    """What the fit allowed for in the errors. A share is a part of their variance."""

    group_share: float | None = None  # shared within the rows of a group
    drift_share: float | None = None  # that drifts in time
    is_uneven: bool = False  # whether rows were weighted by a variance function
    n_outliers: int = 0  # rows that were discounted
    dispersion: float | None = None  # of counts or successes: their variance over Poisson's or the binomial's
    tail_degrees: float | None = None  # the degrees of freedom, if the noise is Student's t
    slips: tuple[int, ...] = ()  # the rows that were discounted as such
    n_censored: int = 0
    n_replicated: int = 0  # sets of rows with the same inputs, where those were taken as a group


@dataclass(frozen=True)
class Fitting:
    """How a table was fitted.

    Every claim comes from the Bayesian additive model. Where another learner was asked for, the curves are that one's,
    and intervals reach to them.
    """

    response: Response
    is_log_asked: bool  # the user decided for or against the log, not cross-validation
    learner: str  # "additive", or one of the rivals
    is_learner_asked: bool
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
    frequency: str | None = None
    trials: str | None = None
    event: str | None = None
    periods: tuple[tuple[str, float], ...] = ()
    is_exact: bool = True  # whether the draws are of the likelihood itself, and not of its normal approximation
    largest_r_hat: float | None = None  # between the two runs of the chain, over the inputs' sizes


@dataclass(frozen=True)
class Provenance:
    """The data, model and settings behind some findings.

    Attributes:
        assumptions: Notes on what was read, left out and assumed.
        warnings: Whole sentences, shown before the findings.
        beats_baseline: False where a model that was given is no better than a baseline, so that nothing is claimed.
        is_logged: The model predicts the natural log of the target.
        n_all: The rows that the findings are about.
        n_checked: The rows behind the observed values, and behind scores that are not cross-validated.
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
    reference: tuple[tuple[Name, Any], ...] = ()  # as `Findings.contrasts` takes them
    per: tuple[tuple[Name, float], ...] = ()

    @property
    def units(self) -> Units:
        if self.fitting is None:
            return Units(self.target, self.is_logged)
        return Units(self.target, self.is_logged, self.fitting.exposure, self.fitting.response)
