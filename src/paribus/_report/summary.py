"""The opening of a report: what matters, what is not settled, and what the curves don't show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from paribus._report.comparison import differences, level_gap
from paribus._report.sentences import in_brief
from paribus._results.findings_data import Cause, FindingData, FindingsData
from paribus._results.scores import METRIC_MEANINGS, METRIC_NAMES, Metric
from paribus._results.words import name_list
from paribus._text import Text, join, number

_MOST_DESCRIBED, _MOST_COMPARED = 5, 3
_SKILLS = ("r2", "log r2", "censored r2", "brier skill", "deviance explained")

_NO_SKILL = Text(
    "This model predicts no better than a baseline that ignores every feature. "
    "Its curves may be nothing but chance, so this report claims no findings."
)
_BOTH, _ALL = Text("Both features"), Text("All {total} features")
_LEADS = (
    Text("No feature has a clear effect on {subject}."),
    Text("One feature has a clear effect on {subject}:"),
    Text("{all} have a clear effect on {subject}. Largest first:"),
    Text("{count} of the {total} features have a clear effect on {subject}. Largest first:"),
)
_SOME_SHOWN = Text("Only {shown} of the model's {all} inputs {verb} shown here.")
_LEADS_OF_SOME = (
    Text("No feature that is shown has a clear effect on {subject}."),
    Text("One feature that is shown has a clear effect on {subject}."),
)
_SMALLER = Text("Smaller effects")
_UNSETTLED = Text("Not settled")
_UNSETTLED_MEANS = Text("{names}. The data doesn't show whether there is an effect, or which way it goes.")
_UNSETTLED_BECAUSE: dict[Cause | None, Text] = {
    "models differ": Text("{names}. The models disagree: one finds no effect, or their curves run different ways."),
    "ale differs": Text("{names}. The model moves with these mostly where the data has no such rows."),
}
_ALIKE = Text("Apart from their average levels, the models draw much the same curves.")
_DIFFER = Text("The models' curves differ on {count} of the {total} features. The largest differences follow.")
_BEST = Text("On these rows, ‘{name}’ predicts best.")
_RANKS_BEST = Text("On these rows, ‘{name}’ ranks best.")
_TIE = Text("On these rows, {names} tie: their gap in {metric} is within chance.")
_DIFFER_ON = Text("They differ on {name}. {how}")
_IN_EVERY_MODEL = Text("{subject} in every model")
_SCALES = {
    "counts": Text("Forms are those of the log of the rate; sizes are in the rate itself."),
    "classes": Text("Forms are those of the log-odds; sizes are in probability."),
}
_SCALES["times"] = Text("Curves are median times, and forms are those of their log.")
_SCALES["shares"] = _SCALES["classes"]
_INTERVALS = Text("Ranges in brackets are {level:g}% intervals.")
_DEVIANCE = Text(
    "{where}, the model explains {share} of the deviance in {target} (the R² of counts: {own}; baseline {baseline})."
)
_REMOVES = Text(
    "{where}, the model removes {share} of the error of always guessing the classes' shares (Brier skill = {own})."
)
_NONE = Text("No effect found")
_ON_NEW_ROWS = Text("On rows that it had not seen")
_ON_THESE_ROWS = Text("On these rows")
_EXPLAINS = Text("{where}, the model explains {share} of the variation in {target} (R² = {own}; baseline {baseline}).")
_AS_SHARE: dict[Metric, Text] = {
    "r2": _EXPLAINS,
    "log r2": _EXPLAINS,
    "censored r2": _EXPLAINS,
    "brier skill": _REMOVES,
    "deviance explained": _DEVIANCE,
}
_SCORES = Text("{where}, {metric}: {own}; baseline {baseline}. {meaning}")
NOT_CROSS_VALIDATED = Text("This is not cross-validated: it flatters a model that was fitted on the same rows.")
_UNSCORED = Text("No target was given, so this report can't say how well the model predicts.")
_NOT_CAUSES = Text(
    "The curves show what the model predicts when one feature changes and the others stay as they are. "
    "They don't prove cause and effect, and say nothing beyond the range of the data."
)
_ONE_MODEL = Text("Another model that fits as well may draw other curves.")
LOG_SCALE = Text(
    "The model predicts the log of {target}, so shapes are those of the log; all numbers are in its own units. "
    "Averages are geometric means, which lie below plain ones."
)
OWN_SCALE = Text("Shapes are those of the prediction itself, not of its log.")


@dataclass(frozen=True)
class Summary:
    failure: Text | None  # that the model is no better than the baseline
    warnings: Sequence[Text]
    lead: Text | None
    effects: Sequence[tuple[FindingData, Text]]
    groups: Sequence[tuple[Text, Text]]  # a label, and the features that it covers
    quality: Text | None
    limits: Text
    comparison: Text | None = None  # of several models, with the features on which they differ most
    differences: Sequence[tuple[FindingData, Text]] = ()

    def lines(self) -> list[Text]:
        effects = [join([finding.effect.title, text], ": ") for finding, text in self.effects]
        groups = [join(group, ": ") for group in self.groups]
        unlike = [_DIFFER_ON.format(name=finding.effect.title, how=text) for finding, text in self.differences]
        lines = [self.failure, *self.warnings, self.comparison, *unlike, self.lead, *effects, *groups, self.quality]
        return [line for line in lines if line is not None]


def summarise(content: FindingsData) -> Summary:
    context, metadata = content.context, content.findings[0].effect.metadata
    n_models, fitting = len({meta.series.model for meta in metadata}), context.fitting
    limits = join(
        [
            _NOT_CAUSES,
            None if fitting or n_models > 1 else _ONE_MODEL,
            None if (scale := scale_note(content)) == OWN_SCALE else scale,
        ]
    )
    if context.beats_baseline is False:
        return Summary(_NO_SKILL, context.warnings, None, [], [], _quality(content), limits)
    effects = [one for one in content.findings if one.status == "effect"]
    subjects = {content.units.subject(meta, with_target=True) for meta in metadata}
    subject = subjects.pop() if len(subjects) == 1 else Text("the predictions")
    count, total = len(effects), len(content.findings)
    leads = (*_LEADS_OF_SOME, *_LEADS[2:]) if content.is_partial else _LEADS
    lead = leads[count if count < 2 else 2 if count == total else 3].format(
        subject=_IN_EVERY_MODEL.format(subject=subject) if n_models > 1 else subject,
        count=count,
        total=total,
        all=_BOTH if total == 2 else _ALL.format(total=total),
    )
    if content.is_partial:
        lead = join(
            [_SOME_SHOWN.format(shown=total, all=len(context.inputs), verb="is" if total == 1 else "are"), lead]
        )
    most = _MOST_DESCRIBED if len(metadata) == 1 else _MOST_COMPARED
    described = [(one, in_brief(one, context)) for one in effects[:most]]
    intervals = _INTERVALS.format(level=100 * fitting.level) if fitting and described else None
    quality = join([intervals, _quality(content)]) if intervals else _quality(content)
    others = by_status([one for one in content.findings if not any(one is own for own, _ in described)])
    summary = Summary(None, context.warnings, lead, described, others, quality, limits)
    if n_models == 1:
        return summary
    unlike = differences(content)
    comparison = _DIFFER.format(count=len(unlike), total=total) if unlike else _ALIKE
    return replace(
        summary, comparison=join([_best(content), level_gap(content), comparison]), differences=unlike[:_MOST_COMPARED]
    )


def _best(content: FindingsData) -> Text | None:
    """The first metric of a model that was given is one where higher is better."""
    scores = content.context.scores
    tied = [one for one in scores if one.is_tied]
    if len(tied) > 1:
        names = join((join(["‘", one.name, "’"], "") for one in tied), Text(" and ", "conditions"))
        return _TIE.format(names=names, metric=METRIC_NAMES[tied[0].metric])
    return (_RANKS_BEST if tied[0].metric == "auc" else _BEST).format(name=tied[0].name) if tied else None


def scale_note(content: FindingsData) -> Text:
    response = content.context.fitting.response if content.context.fitting else ""
    return _SCALES.get(response) or (
        LOG_SCALE.format(target=_target(content)) if content.context.is_logged else OWN_SCALE
    )


def _target(content: FindingsData) -> Text | str:
    return content.context.target or Text("the target")


def by_status(findings: Sequence[FindingData]) -> list[tuple[Text, Text]]:
    """The names of features that have no line of their own."""
    plain = Text("{names}.")
    unsettled: dict[Text, list[FindingData]] = {}
    for one in findings:
        if one.status == "unsettled":
            unsettled.setdefault(_UNSETTLED_BECAUSE.get(one.conclusion.cause, _UNSETTLED_MEANS), []).append(one)
    groups = [
        (_SMALLER, plain, [one for one in findings if one.status == "effect"]),
        *((_UNSETTLED, why, own) for why, own in unsettled.items()),
        (_NONE, plain, [one for one in findings if one.status == "none"]),
    ]
    return [(name, text.format(names=name_list([one.name for one in own]))) for name, text, own in groups if own]


def score_label(value: float, metric: Metric) -> str:
    """Shares get fixed decimals, so that a column of them lines up."""
    if math.isnan(value):
        return "–"
    return f"{value:z.3f}" if 0.01 < abs(value) < 10 or metric in _SKILLS else number(value)


def _quality(content: FindingsData) -> Text | None:
    scores = content.context.scores
    if not scores:
        return _UNSCORED
    chosen = [one for one in scores if one.is_chosen and one.metric == scores[0].metric]
    baseline = next((one for one in scores if one.is_baseline and one.metric == scores[0].metric), None)
    if not chosen or baseline is None:
        return None
    metric, is_alone = baseline.metric, len(chosen) == 1
    own = [join([None if is_alone else one.name, score_label(one.value, metric)]) for one in chosen]
    target = _target(content)
    as_share = _AS_SHARE.get(metric) if is_alone and chosen[0].value > 0.005 else None
    sentence = (as_share or _SCORES).format(
        where=_ON_NEW_ROWS if content.context.is_cross_validated else _ON_THESE_ROWS,
        share=f"{chosen[0].value:z.0%}",
        meaning=METRIC_MEANINGS[metric],
        target=Text("the log of {t}").format(t=target) if content.context.is_logged else target,
        metric=METRIC_NAMES[metric],
        own=join(own, ", "),
        baseline=score_label(baseline.value, metric),
    )
    return join([sentence, None if content.context.is_cross_validated else NOT_CROSS_VALIDATED])
