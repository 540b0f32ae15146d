"""Everything that findings say, and that a report draws. It holds no model and no table."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from paribus._data.axis import Axis
from paribus._errors import InputError, suggestion
from paribus._results.curve_draws import CurveDraws, inverse_link
from paribus._results.effect_data import EffectData
from paribus._results.estimate import Estimate
from paribus._results.fit_checks import FitChecks, Misfit
from paribus._results.observed import BinsData
from paribus._results.provenance import Provenance
from paribus._results.regions import PartitionData
from paribus._results.units import Units
from paribus._results.verdict import Verdict
from paribus._results.verdict.forms import Direction, Form
from paribus._text import Text
from paribus._types import Floats, Name

Status = Literal["effect", "unsettled", "none"]
STATUSES: tuple[Status, ...] = ("effect", "unsettled", "none")
Cause = Literal["no skill", "one value", "models differ", "ale differs"]
MOST_CHARTED = 30
_PANELS, _MOST_PANELS = 8, 26  # eight fill a journal's column


@dataclass(frozen=True, eq=False)
class Conclusion:
    """What may be claimed of one series of a feature. What is not settled is None."""

    status: Status
    span: tuple[Any, Any]  # the two values between which its size is taken
    direction: Direction | None = None
    form: Form | None = None
    at: Estimate | None = None
    chances: tuple[tuple[Form, float], ...] = ()  # empty for a model that was given
    reason: Text | None = None  # why no more is claimed, in whole sentences
    missing_matters: bool = False
    partners: tuple[Name, ...] = ()  # the features that its effect depends on
    alike: tuple[Name, ...] = ()  # the features that the data can't tell it from
    differs: bool | None = None  # among the groups of `by`; None without them, or where they can't be compared
    cause: Cause | None = None  # what `reason` puts in words, for a model that was given
    size: Estimate | None = None  # None where it is the plain change over the span
    p_value: float | None = None
    log_slope: Estimate | None = None


@dataclass(frozen=True, eq=False)
class Residuals:
    """Partial residuals of a bounded sample of the rows: the curve at a row's value, plus the row's error."""

    positions: Floats  # as the axis's `coordinates`; NaN for missing
    values: Floats  # on the scale of the effect's values


@dataclass(frozen=True, eq=False)
class FindingData:
    """One feature's curve, and how far to believe it. Curves of a logged target hold logs."""

    effect: EffectData
    draws: CurveDraws
    conclusions: tuple[Conclusion, ...]  # one a series
    n_rows: int  # that the effect's `mass` shares out
    ale: EffectData | None = None
    ale_agrees: bool | None = None
    bins: BinsData | None = None
    residuals: Residuals | None = None
    others: tuple[tuple[Text, EffectData], ...] = ()  # the curves of other models that the claims were held against
    regions: PartitionData | None = None  # of one output, where they matter
    adds_up: bool = False  # with the features that it goes with, so that rows unlike the data don't shape its curve
    gaps: tuple[tuple[float, float], ...] = ()  # wide stretches of the axis's coordinates that have no rows
    median: float | None = None  # on the axis's coordinates
    counts: Floats | None = None  # of levels: the rows at each of the draws' positions
    events: Floats | None = None  # (positions, series): their events, successes or rows of the class
    misfits: tuple[Misfit, ...] = ()

    @property
    def name(self) -> Name:
        return self.effect.axes[0].name

    @property
    def drawn(self) -> EffectData:
        """Faded only where rows unlike the data may shape it."""
        if not self.adds_up:
            return self.effect
        return replace(self.effect, unsupported=in_gaps(self.effect.axes[0], self.gaps) if self.gaps else None)

    @property
    def has_intervals(self) -> bool:
        return self.draws.deviations is not None

    @cached_property
    def verdicts(self) -> list[Verdict | None]:
        return [self.effect.verdict(i) for i in range(len(self.conclusions))]

    @cached_property
    def order(self) -> list[int]:
        """The series, most settled first, and among effects the largest."""
        statuses = [STATUSES.index(one.status) for one in self.conclusions]
        return sorted(range(len(statuses)), key=lambda i: (statuses[i], 0 if statuses[i] else -self.magnitude_of(i)))

    @property
    def moving(self) -> list[int]:
        """The series that the feature moves, most first."""
        return [i for i in self.order if self.conclusions[i].status == "effect"]

    @property
    def lead(self) -> int:
        """The series that speaks for the feature where there is room for only one."""
        return self.order[0]

    @property
    def conclusion(self) -> Conclusion:
        return self.conclusions[self.lead]

    @property
    def status(self) -> Status:
        return self.conclusion.status

    @property
    def rivals(self) -> list[int]:
        """Every model's series for the same output as `lead`."""
        return same_output(self.effect, self.lead)

    @property
    def importance(self) -> float:
        return float(self.effect.importance[self.lead])

    @property
    def magnitude(self) -> float:
        return self.magnitude_of(self.lead)

    def magnitude_of(self, series: int) -> float:
        """The number that ranks it: its size, or for a model that was given its typical size."""
        return abs(float(self.size(series).value if self.has_intervals else self.effect.importance[series]))

    @property
    def doubting_others(self) -> dict[Text, EffectData]:
        """Other models' curves, which would only crowd the chart of no effect."""
        return dict(self.others) if self.status != "none" else {}

    def size(self, series: int) -> Estimate:
        return self.conclusions[series].size or self.draws.change(*self.conclusions[series].span, series)

    def as_chosen(self, ratio: Estimate, series: int) -> Estimate:
        """A ratio over the size's span. Its log is widened as the size was, for having chosen the span's ends."""
        size, plain = self.size(series), self.draws.change(*self.conclusions[series].span, series)
        if not self.has_intervals or not plain.lower < plain.value < plain.upper or not ratio.lower > 0:
            return ratio
        below = max((size.value - size.lower) / (plain.value - plain.lower), 1)
        above = max((size.upper - size.value) / (plain.upper - plain.value), 1)
        lower, upper = ratio.value * (np.array([ratio.lower, ratio.upper]) / ratio.value) ** [below, above]
        return ratio if below == above == 1 else Estimate(ratio.value, float(lower), float(upper))

    def shown(self, units: Units) -> EffectData:
        """The curve in the target's units, with its band if it has one."""
        effect = units.shown(self.effect)
        if not self.has_intervals:
            return effect
        drawn = inverse_link(self.draws.link, self.draws.on(effect.axes[0])[1:])
        return replace(effect, refits=np.ascontiguousarray(drawn), level=self.draws.level, is_posterior=True)

    def reaching(self, limit: float | None, is_logged: bool) -> "FindingData":
        """With its curve drawn on into a tail, as far as it passes `limit` there."""
        effect, draws, axis = self.effect, self.draws, self.effect.axes[0]
        if limit is None or not axis.is_numeric or not self.has_intervals:
            return self
        places = [draws.coordinate(at.value) for i in self.moving for at in draws.crossings(limit, i)]
        x, (low, high) = draws.axis.coordinates, axis.coordinates[[0, -1]]
        first, last = np.searchsorted(x, min([*places, low]), "right") - 1, np.searchsorted(x, max([*places, high]))
        before = range(max(first, 0), np.searchsorted(x, low)) if min(places, default=low) < low else range(0)
        after = range(np.searchsorted(x, high, "right"), last + 1) if max(places, default=high) > high else range(0)
        if not len(before) + len(after):
            return self
        ends = [draws.axis.points[np.asarray(one, int)] for one in (before, after)]
        wider = replace(axis, points=np.concatenate([ends[0], axis.points, ends[1]]))
        values = replace(draws, deviations=None).on(wider)[0]
        values = values if is_logged else inverse_link(draws.link, values)
        new = [0] * len(before) + [len(axis.points)] * len(after)
        mass = np.insert(effect.mass, new, 0, axis=0)
        unsupported = None if effect.unsupported is None else np.insert(effect.unsupported, new, 1)
        return replace(self, effect=replace(effect, axes=(wider,), values=values, mass=mass, unsupported=unsupported))

    def only(self, series: list[int]) -> "FindingData":
        outputs = [self.effect.metadata[i].series.output for i in series]
        return replace(
            self,
            effect=self.effect.only(series),
            draws=self.draws.only(series),
            conclusions=tuple(self.conclusions[i] for i in series),
            ale=self.ale and self.ale.only(series),
            bins=self.bins and self.bins.only(series),
            others=tuple((name, other.only(series)) for name, other in self.others),
            events=None if self.events is None else self.events[:, series],
            misfits=tuple(one for one in self.misfits if one.output in outputs),
            regions=self.regions if self.regions and self.regions.output in outputs else None,
        )


@dataclass(frozen=True, eq=False)
class Pairing:
    surface: EffectData  # of one series
    strength: float | None  # beside the spread of the predictions; None for a pair that was only asked for


@dataclass(frozen=True, eq=False)
class FindingsData:
    context: Provenance
    findings: tuple[FindingData, ...]  # ranked
    pairings: tuple[Pairing, ...] = ()
    n_paired: int = 0  # features whose pairs were measured
    skipped: tuple[Name, ...] = ()
    groups: tuple[tuple[Any, "FindingsData"], ...] = ()  # each level of `by`, with its own findings
    paired_model: Any = None  # whose pairs those are, among several
    checks: FitChecks | None = None
    is_partial: bool = False  # whether only some of the inputs were asked for

    @property
    def units(self) -> Units:
        return self.context.units

    @property
    def charted(self) -> tuple[FindingData, ...]:
        return self.findings[:MOST_CHARTED]

    def panels(self, features: Any) -> list[FindingData]:
        """The findings in a figure for a paper: those named, or the first."""
        if features is None:
            return list(self.findings[:_PANELS])
        known = {one.name: one for one in self.findings}
        names = list(features) if isinstance(features, Iterable) and not isinstance(features, str) else [features]
        for name in names:
            if not isinstance(name, Hashable) or name not in known:
                raise InputError(
                    Text("These findings have no feature {name!r}. {hint}").format(
                        name=name, hint=suggestion(name, known)
                    )
                )
        if not 1 <= len(set(names)) <= _MOST_PANELS:
            raise InputError(
                Text("A figure has 1 to {most} lettered panels; got {count} features.").format(
                    most=_MOST_PANELS, count=len(set(names))
                )
            )
        return [known[name] for name in dict.fromkeys(names)]

    def within_groups(self, name: Name) -> list[tuple[Any, FindingData]]:
        """One feature's finding in each group where it varies."""
        return [(group, one) for group, own in self.groups for one in own.findings if one.name == name]


def in_gaps(axis: Axis, gaps: Iterable[tuple[float, float]]) -> Floats:
    """1 at the positions that lie inside a gap."""
    marks = np.zeros(axis.size)
    for low, high in gaps:
        marks[: len(axis.points)] += (low < axis.coordinates) & (axis.coordinates < high)
    return marks


def same_output(effect: EffectData, series: int) -> list[int]:
    outputs = [meta.series.output for meta in effect.metadata]
    return [i for i, output in enumerate(outputs) if output == outputs[series]]


def ranked(findings: list[FindingData]) -> tuple[FindingData, ...]:
    """Effects, largest first; then the rest as they came, since an order would suggest a finding."""
    return tuple(
        sorted(findings, key=lambda one: (STATUSES.index(one.status), -one.magnitude * (one.status == "effect")))
    )
