"""What a table settles about each input."""

import html
import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

from paribus._commands import python_call
from paribus._errors import InputError, check_language, listing
from paribus._results import effect_tables
from paribus._results.base import ByFeature, Result
from paribus._results.contrast_table import contrast_table, with_contrasts
from paribus._results.curve_draws import p_value
from paribus._results.effects import Curve
from paribus._results.estimate import Crossing, Estimate
from paribus._results.finding_sentences import place_in_words, state, value_in_words, with_interval
from paribus._results.findings_data import FindingData, FindingsData, Status, ranked
from paribus._results.provenance import Provenance
from paribus._results.scores import METRIC_NAMES, Score
from paribus._results.series import matching
from paribus._results.tables import as_html, as_text, stacked, table_of_rows
from paribus._results.verdict.forms import Direction, Form
from paribus._text import Language, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from paribus._report import Report

_SCALES = {
    "log": "Forms are those of the log. Sizes are in the target's units, between geometric means.",
    "counts": "Forms are those of the log of the rate.",
    "classes": "Forms are those of the log-odds. Sizes are in probability.",
    "shares": "Forms are those of the log-odds. Sizes are in probability.",
    "times": "Forms are those of the log. Sizes are between median times.",
}


class Finding:
    """What the data settles about one feature. Of several classes, it speaks for the one in `output`."""

    def __init__(self, data: FindingData, context: Provenance) -> None:
        self._data, self._context = data, context

    @property
    def feature(self) -> Any:
        """The input's name."""
        return self._data.name

    @property
    def output(self) -> Any:
        """The class that the claims are about: the one that the feature moves most, unless one was selected."""
        return self._data.effect.metadata[self._data.lead].series.output

    @property
    def status(self) -> Status:
        """Whether it has an effect: "effect", "none" (surely too small to matter) or "unsettled" (can't be told)."""
        return self._data.status

    @property
    def direction(self) -> Direction | None:
        """Which way the curve goes, as in a `Verdict`; None if the data doesn't settle that."""
        return self._data.conclusion.direction

    @property
    def form(self) -> Form | None:
        """The curve's form, as in a `Verdict`; None if the data doesn't settle that."""
        return self._data.conclusion.form

    @property
    def chances(self) -> dict[Form, float]:
        """Each form's probability, likeliest first. "flat" is no effect to speak of."""
        return dict(self._data.conclusion.chances)

    @property
    def at(self) -> Estimate | None:
        """Where the step, bend or turn is; None if the form has none, or is not settled."""
        return self._data.conclusion.at

    @property
    def span(self) -> tuple[Any, Any]:
        """The two values between which `size` is taken."""
        return self._data.conclusion.span

    @property
    def size(self) -> Estimate:
        """The change over `span`: between the quartiles, or else from the curve's lowest place to its highest.

        Where the places were chosen for differing most, the interval allows for that.
        """
        return self._data.size(self._data.lead)

    @property
    def p_value(self) -> float:
        """One minus the level at which the size's interval would touch zero."""
        data, known = self._data, self._data.conclusion.p_value
        return p_value(data.draws.changes(*self.span, data.lead)[1:]) if known is None else known

    @property
    def partners(self) -> tuple[Any, ...]:
        """The inputs that it clearly acts together with."""
        return self._data.conclusion.partners

    @property
    def log_slope(self) -> Estimate | None:
        """The slope against the input's natural log, if the curve is straight in that; else None.

        For a logged target, it is a power law's exponent. Such a curve has no `at`.
        """
        return self._data.conclusion.log_slope

    @property
    def differs(self) -> bool | None:
        """Whether the groups of `by` clearly have different effects; None without groups to compare."""
        return self._data.conclusion.differs

    @property
    def curve(self) -> Curve:
        """The average prediction, with its band in `lower` and `upper`."""
        return Curve(self._data.shown(self._context.units))

    def change(self, start: Any, end: Any) -> Estimate:
        """The average prediction at one value of the input, less that at another.

        Args:
            start: The value to start from. None stands for a missing value.
            end: The value to go to.
        """
        return self._data.draws.change(start, end, self._data.lead)

    def ratio(self, start: Any, end: Any) -> Estimate:
        """The average prediction at one value of the input, over that at another.

        Args:
            start: The value to start from. None stands for a missing value.
            end: The value to go to.
        """
        return self._data.draws.ratio(start, end, self._data.lead)

    def odds_ratio(self, start: Any, end: Any) -> Estimate:
        """For classes, trials and shares: a row's own odds ratio, as in a logistic regression.

        Args:
            start: The value to start from. None stands for a missing value.
            end: The value to go to.
        """
        return self._data.draws.odds_ratio(start, end, self._data.lead)

    def crossings(self, limit: float) -> list[Crossing]:
        """Every value of the input at which the curve passes a limit.

        Args:
            limit: A value of the target.
        """
        return self._data.draws.crossings(limit, self._data.lead)

    def crossing(self, limit: float) -> Crossing | None:
        """The first of `crossings`; None if the curve doesn't pass the limit within the data.

        Args:
            limit: A value of the target.
        """
        return next(iter(self.crossings(limit)), None)

    def select(self, *, output: Any) -> Self:
        """The same, for one class.

        Args:
            output: A class of the target.
        """
        return type(self)(self._data.only(matching(self._data.effect.metadata, output=output)), self._context)

    def sentence(self, language: Language = "en") -> str:
        """The finding in words.

        Args:
            language: "en" or "ko".
        """
        check_language(language)
        said = [state(self._data, self._data.lead, self._context), self._data.conclusion.reason]
        return " ".join(text.say(language) for text in said if text is not None)

    def plot(self, ax: "Axes | None" = None, *, language: Language = "en") -> "Axes":
        """Draw the curve with its band, threshold and partial residuals.

        Args:
            ax: The matplotlib axes to draw in. By default, new ones.
            language: "en" or "ko".
        """
        from paribus import _plots

        return _plots.plot_finding(self._data, self._context, ax, language=language)

    def __repr__(self) -> str:
        return f"{self._data.effect.title}: {self.sentence()}"


class Findings(Result, ByFeature[Finding]):
    """A read-only mapping from a feature to its `Finding`: effects first, largest first.

    Attributes:
        model: The fitted model behind the curves, in plain scikit-learn; None after `load`.
    """

    _data: FindingsData

    def __init__(
        self, data: FindingsData, model: Any = None, group_models: tuple[Any, ...] = (), averaging: Any = None
    ) -> None:
        self._data, self.model, self._group_models = data, model, group_models
        self._averaging = averaging  # for the command line's further curves
        self._entries = {one.name: Finding(one, data.context) for one in data.findings}

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know before trusting the findings, warnings first."""
        context = self._data.context
        return tuple(text.en for text in (*context.warnings, *context.assumptions))

    @property
    def score(self) -> float:
        """How much of the target's variation the model explains in rows that it had not seen: 1 is all, 0 none."""
        return self._score.value

    def select(self, *, output: Any = None, group: Any = None) -> Self:
        """The same, for one class or for one group.

        Args:
            output: A class of the target.
            group: A level of `by`.
        """
        data, model, models = self._data, self.model, self._group_models
        if group is not None:
            levels = [level for level, _ in data.groups]
            if group not in levels:
                choice = f"Choose from {listing(levels)}." if levels else "Findings have groups only with `by`."
                raise InputError(f"No findings have group {group!r}. {choice}")
            data, model, models = (
                data.groups[levels.index(group)][1],
                models[levels.index(group)] if models else None,
                (),
            )
        if command := self._data.context.command:
            call = python_call("select", Findings.select, {"output": output, "group": group})
            data = replace(data, context=replace(data.context, command=f"{command}.{call}"))
        return type(self)(data if output is None else for_output(data, output), model, models)

    def summary(self) -> Any:
        """A pandas table of the claims and sizes, with one row for each feature, class and group."""
        return table_of_rows([_numbers(group, one, i) for group, one, i in self._series()])

    def contrasts(self, reference: Mapping[Any, Any] | None = None, per: Mapping[Any, float] | None = None) -> Any:
        """The table for a paper, in pandas: each level against a reference, and each number over a stretch.

        Its columns are `feature`, `start`, `end`, `p_value` and the measures `change`, `ratio` and `odds_ratio`, each
        with `_lower` and `_upper`. Levels also get the rows and events at each end.

        Args:
            reference: `{feature: level}`, the level that the others are held against. By default, the first.
            per: `{feature: units}`, the stretch to change over, around the median. By default, the finding's `span`.
        """
        return contrast_table(self._data, reference, per)

    def to_frame(self) -> Any:
        """The curves and their bands, as a long pandas table."""
        wholes = (self._data, *(own for _, own in self._data.groups))
        return stacked([effect_tables.long_table(one.shown(data.units)) for data in wholes for one in data.findings])

    def plot(self, features: Any = None, *, width: float = 175, language: Language = "en") -> "Figure":
        """Draw the figure for a paper: lettered panels with bands, thresholds and partial residuals.

        Args:
            features: The panels, in order. By default, the first 8 features.
            width: In millimetres. Journals' columns are about 85 wide, and their pages 175.
            language: "en" or "ko".
        """
        from paribus import _plots

        if not isinstance(width, Real) or not 50 <= float(width) <= 500:
            raise InputError(f"`width` is in millimetres, from 50 to 500, such as 85 or 175; got {width!r}.")
        return _plots.plot_findings(self._data.panels(features), self._data.context, float(width), language=language)

    def report(
        self,
        *,
        language: Language = "en",
        title: str | None = None,
        limit: float | None = None,
        reference: Mapping[Any, Any] | None = None,
        per: Mapping[Any, float] | None = None,
    ) -> "Report":
        """The findings as one HTML page.

        Args:
            language: "en" for English, or "ko" for Korean.
            title: The page's heading.
            limit: A value of the target: the page says where each curve passes it.
            reference: For the table of contrasts: the level that each feature's others are held against.
            per: For that table: the units over which each number's change is taken.
        """
        call = python_call("report", Findings.report, locals())
        from paribus._report import Report

        if limit is not None and not (isinstance(limit, Real) and math.isfinite(limit)):
            raise InputError(f"`limit` must be a finite number, in the target's units; got {limit!r}.")
        context = with_contrasts(self._data, reference, per)
        context = replace(context, title=title, limit=limit, command=context.command and f"{context.command}.{call}")
        return Report(replace(self._data, context=context), language)

    @property
    def _score(self) -> Score:
        return next(one for one in self._data.context.scores if one.is_chosen)

    def _series(self) -> list[tuple[Any, FindingData, int]]:
        return [
            (group, own, i)
            for one in self._data.findings
            for group, own in ((None, one), *self._data.within_groups(one.name))
            for i in range(len(own.conclusions))
        ]

    def _heading(self) -> str:
        context, score = self._data.context, self._score
        assert context.fitting is not None
        about = context.units.subject(self._data.findings[0].effect.metadata[0], with_target=True)
        return (
            f"Findings on {about.en if context.fitting.exposure else context.target} ({context.n_all:,} rows; "
            f"{context.model_name}; held-out {METRIC_NAMES[score.metric]} {score.value:z.2f}; "
            f"{100 * context.fitting.level:g}% intervals)"
        )

    def _in_words(self) -> tuple[Any, list[str]]:
        context = self._data.context
        table = table_of_rows([_words(group, one, i) for group, one, i in self._series()])
        named: dict[str, dict[str, None]] = {}
        for group, one, i in self._series():
            if reason := one.conclusions[i].reason:
                series = str(one.effect.metadata[i].series) * (group is not None or len(one.conclusions) > 1)
                named.setdefault(reason.en, {})[f"{one.effect.title} ({series})" if series else one.effect.title] = None
        reasons = [f"{', '.join(names)}: {reason}" for reason, names in named.items()]
        scale = _SCALES.get(context.fitting.response) if context.fitting else None
        return table, [*([scale] if scale else []), *reasons, *self.notes]

    def __repr__(self) -> str:
        table, notes = self._in_words()
        return "\n".join([self._heading(), as_text(table), *(["", *notes] if notes else [])])

    def _repr_html_(self) -> str:
        table, notes = self._in_words()
        heading, *below = (f"<p>{html.escape(text)}</p>" for text in (self._heading(), *notes))
        return "".join([heading, as_html(table), *below])


def for_output(data: FindingsData, output: Any) -> FindingsData:
    series = matching(data.findings[0].effect.metadata, output=output)
    return replace(
        data,
        findings=ranked([one.only(series) for one in data.findings]),
        pairings=tuple(one for one in data.pairings if one.surface.metadata[0].series.output == output),
        groups=tuple(
            (group, for_output(own, output))
            for group, own in data.groups
            if any(meta.series.output == output for meta in own.findings[0].effect.metadata)
        ),
    )


def _labels(group: Any, finding: FindingData, series: int) -> dict[str, Any]:
    found = finding.conclusions[series]
    return {
        "feature": finding.name,
        "group": group,
        "output": finding.effect.metadata[series].series.output,
        "status": found.status,
        "direction": found.direction,
        "form": found.form,
    }


def _numbers(group: Any, finding: FindingData, series: int) -> dict[str, Any]:
    found, size = finding.conclusions[series], finding.size(series)
    at = found.at or Estimate(None)
    return _labels(group, finding, series) | {
        "start": found.span[0],
        "end": found.span[1],
        "size": size.value,
        "lower": size.lower,
        "upper": size.upper,
        "p_value": found.p_value,
        "at": at.value,
        "at_lower": at.lower,
        "at_upper": at.upper,
        "differs": found.differs,
        "note": found.reason and found.reason.en,
    }


def _words(group: Any, finding: FindingData, series: int) -> dict[str, Any]:
    found, axis = finding.conclusions[series], finding.draws.axis
    start, end = (value_in_words(axis, value) for value in found.span)
    return _labels(group, finding, series) | {
        "at": found.at and place_in_words(axis, found.at).en,
        "from": f"{start} to {end}",
        "size": with_interval(finding.size(series), "+").en,
        "depends on": ", ".join([*map(label, found.partners), *(["being missing"] if found.missing_matters else [])])
        or None,
        "groups": None if found.differs is None else "differ" if found.differs else "no clear difference",
    }
