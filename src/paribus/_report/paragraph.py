"""A paragraph for a manuscript's methods, which says only what this run did, and whose methods those are."""

from collections.abc import Sequence

from paribus._report.summary import score_label
from paribus._results.findings_data import FindingsData
from paribus._results.provenance import (
    CLEAR_GAIN,
    CLEAR_STANDARD_ERRORS,
    DIRECTION_CHANCE,
    FORM_CHANCE,
    NO_EFFECT_BOUND,
    Fitting,
    Provenance,
)
from paribus._results.scores import METRIC_NAMES
from paribus._results.words import name_list
from paribus._text import Text, join, number
from paribus._types import Name

_ROWS = Text("The analysis used {rows:,} rows{source}.")
_SOURCE = Text(" of {name}")
_LEFT_OUT = Text("It left out {count:,} more, with {why}.")
_NO_TARGET = Text("no target")
_NO_WEIGHT = Text("a weight of zero")
_NO_EXPOSURE = Text("no exposure")
_RARE_CLASS = Text("a class too rare to learn")
_WEIGHTED = Text("Rows were weighted.")
_BELOW_LIMIT = Text("Values below a detection limit ({cells}) were {rule}.")
_CELLS = Text("{count:,} in {name}")
_RULES = {
    "half": Text("replaced by half of the limit"),
    "zero": Text("replaced by zero"),
    "limit": Text("replaced by the limit"),
    "missing": Text("treated as missing"),
}
_INPUTS = Text("The target was {target}, and the inputs were {names}.")
_EXCLUDED = Text("Not used as inputs: {names}.")
_LOGGED = {
    True: Text("The target was modelled on the log scale, by choice."),
    False: Text(
        "The target was modelled on the log scale, since it is positive and skewed, and the rows were likelier under "
        "a model of its log."
    ),
}
_ADDITIVE = Text(
    "Effects were estimated with a Bayesian additive model{family}. Each numeric input took one of a set of shapes "
    "(a line, with a prior probability of 0.68 or more; or a bend, S-curve, step or turn) and an optional smooth "
    "departure from it. An input with many levels had them shrunk towards their mean, and all pairs of inputs were "
    "searched for interactions. Every term's coefficients had a normal prior whose scale was sampled. "
    "The model was fitted to {rows} by Gibbs sampling ({draws:,} draws{convergence})."
)
_CONVERGENCE = Text(" in two runs; largest R-hat {r_hat:.2f}")
_FAMILIES = {
    "counts": Text(" for counts (negative binomial, log link)"),
    "classes": Text(" for classes (multinomial, logit link)"),
    "shares": Text(" for shares (quasi-binomial, logit link)"),
    "trials": Text(" for successes out of {trials} (beta-binomial, logit link)"),
    "times": Text(" for times (log-normal, with {event} marking events)"),
}
_NORMAL = Text(" with normal errors")
_STUDENT = Text(" with Student's t errors")
_APPROXIMATED = Text("The likelihood was in part replaced by its Laplace approximation.")
_CENSORED = Text("{count:,} values of the target were censored.")
_FREQUENCY = Text("Each row of the table counted as many times as {name} says.")
_CYCLIC = Text("{name} was cyclic, with a period of {period:g}.")
_MISSING = Text("Rows with a missing input ({names}) were kept, with a term for being missing.")
_ALL, _SAMPLE = Text("all rows"), Text("a random sample of {n:,} rows")
_EXPOSURE = Text("Counts were taken as rates for each unit of {name}.")
_DISPERSION = Text("Overdispersion was estimated ({times} times the variance without it).")
_GROUPED = Text(
    "Rows with the same {name} ({count:,} groups) shared random intercepts and, where an input varied within them, "
    "random slopes, which made up {share:z.0%} of the errors' variance."
)
_SAME_INPUTS = Text("inputs")
_DRIFTING = Text(
    "Errors could follow a smooth trend, seasons and a first-order autoregression along {name}, which made up "
    "{share:z.0%} of their variance."
)
_UNEVEN = Text("The errors' spread was uneven, and was modelled by a variance function.")
_OUTLIERS = Text("Isolated outliers were down-weighted (rows: {count:,}).")
_INDEPENDENT = Text("Rows were taken to be independent.")
_BY = Text("The analysis was repeated within each level of {name}, and the levels' effects were compared.")
_VALIDATED = Text("Models were scored by {folds}-fold cross-validation on {rows}, {folded} ({metric}: {scores}).")
_FOLDS = {
    "rows": Text("with rows assigned to folds at random"),
    "groups": Text("with each {groups} kept within one fold"),
    "time": Text("with folds made of stretches of {time}"),
}
_KEPT = Text("No other model predicted clearly better, so the additive model was used.")
_ASKED = Text("The additive model was used by choice.")
_OVERRULED = Text(
    "Another model ({model}) predicted clearly better, so only forms that it did not contradict are reported."
)
_CLEARLY = Text(
    "A model was clearly better if it lowered the held-out loss by {gain:.0%} and by {errors:g} standard errors."
)
_RIVAL = Text(
    "The curves are those of another model ({model}), {why}; intervals span both models, and only claims that both "
    "make are reported."
)
_WHY = {
    True: Text("used by choice"),
    False: Text("which predicted clearly better"),
}
_CURVES = Text(
    "Each input's effect is shown as its partial dependence: the average prediction{mean} over {rows} when that input "
    "is set to one value and the others are left as observed."
)
_GEOMETRIC = Text(" (a geometric mean)")
_MEDIAN = Text(" (a geometric mean of the rows' median times)")
_CLAIMS = Text(
    "Sizes are changes between an input's quartiles, or the ends of an ordered scale, with central {level:g}% credible "
    "intervals. For unordered levels and cycles, and where that span missed most of a curve or its only clear change, "
    "they are between the lowest and highest places, with a simultaneous interval. There was no adjustment for the "
    "number of inputs. An effect was claimed where the interval left out zero, or through a clear interaction or gap "
    "for missing values; a direction at a posterior probability of {direction:.0%} and a form at {form:.0%}. ‘No "
    "effect’ needed an interval within {bound:g} standard deviations of the errors, on the model's scale."
)
_REGIONS = Text(
    "For {names}, rows were also split by rules on other inputs into regions of like curves; these are exploratory."
)
_GIVEN = Text("Predictions came from {model}, fitted beforehand. Nothing was fitted again, so there are no intervals.")
_GIVEN_LOG = Text("The model predicts the log of the target, and is scored on that scale.")
_VARIED = Text("The inputs examined were {names}.")
_ALE = Text(
    "Where setting an input made many rows unlike the data ({names}), the curve was checked against the accumulated "
    "local effect."
)
_SCORED = Text(
    "Predictions of {target} were scored on {rows:,} of these rows, without cross-validation ({metric}: {scores})."
)
_SOFTWARE = Text("The software was {versions}, with random seed {seed}.")
_CHECKS = {
    True: Text("The calibration of the fitted probabilities was charted."),
    False: Text("Residuals were charted against the fitted values and against normal quantiles."),
}
_CHECKED_IN_TIME = Text("So was the residuals' correlation in time.")
_SOURCES = Text("Sources: {works}.")
_FRIEDMAN = Text("partial dependence"), "Friedman (2001), Annals of Statistics 29(5)"
_APLEY = Text("ALE"), "Apley and Zhu (2020), Journal of the Royal Statistical Society B 82(4)"
_BOX = (
    Text("the choice of scale"),
    "Box and Cox (1964), Journal of the Royal Statistical Society B 26(2)",
)
_GELMAN = Text("R-hat"), "Gelman and Rubin (1992), Statistical Science 7(4)"
_DUNN = (
    Text("residuals of counts"),
    "Dunn and Smyth (1996), Journal of Computational and Graphical Statistics 5",
)
_TOBIN = Text("censored values"), "Tobin (1958), Econometrica 26(1)"
_PAPKE = Text("shares"), "Papke and Wooldridge (1996), Journal of Applied Econometrics 11(6)"
_THE_TARGET = Text("the target")


def methods_paragraph(content: FindingsData) -> Text:
    context, fitting = content.context, content.context.fitting
    versions = ", ".join(" ".join(one) for one in context.versions)
    analysis = _given(content) if fitting is None else _fitted(content, fitting)
    return join([*_data(context), *analysis, _SOFTWARE.format(versions=versions, seed=context.seed), _sources(content)])


def _sources(content: FindingsData) -> Text:
    fitting = content.context.fitting
    works = {
        _FRIEDMAN: True,
        _APLEY: any(one.ale is not None for one in content.findings),
        _BOX: fitting and fitting.response == "log" and not fitting.is_log_asked,
        _GELMAN: fitting and fitting.largest_r_hat is not None,
        _DUNN: fitting and fitting.response == "counts" and content.checks,
        _TOBIN: fitting and fitting.noise.n_censored,
        _PAPKE: fitting and fitting.response == "shares" and not fitting.trials,
    }
    return _SOURCES.format(works=join((join(work, ": ") for work, is_used in works.items() if is_used), "; "))


def _data(context: Provenance) -> list[Text | None]:
    source = _SOURCE.format(name=context.data_name) if context.data_name else ""
    left_out = context.fitting.n_read - context.n_all if context.fitting else context.n_left_out
    used = (context.target, *context.inputs)
    cells = [_CELLS.format(name=name, count=count) for name, count in context.below_limit if name in used]
    return [
        _ROWS.format(rows=context.n_all, source=source),
        _LEFT_OUT.format(count=left_out, why=_why_left_out(context)) if left_out > 0 else None,
        _WEIGHTED if context.is_weighted else None,
        _BELOW_LIMIT.format(cells=join(cells, ", "), rule=_RULES[context.below_limit_rule]) if cells else None,
    ]


def _why_left_out(context: Provenance) -> Text:
    """Every reason that can apply in this run."""
    reasons = [_NO_TARGET]
    if fitting := context.fitting:
        others = {
            _NO_WEIGHT: context.is_weighted,
            _NO_EXPOSURE: fitting.exposure,
            _RARE_CLASS: fitting.response == "classes",
        }
        reasons += [text for text, applies in others.items() if applies]
    return join(reasons, Text(" or "))


def _given(content: FindingsData) -> list[Text | None]:
    context = content.context
    checked = [one.name for one in content.findings if one.ale is not None]
    target = context.target or _THE_TARGET
    return [
        _GIVEN.format(model=context.model_settings or context.model_name),
        _GIVEN_LOG if context.is_logged else None,
        _VARIED.format(names=_in_full([one.name for one in content.findings])),
        *_curves(content),
        _ALE.format(names=_in_full(checked)) if checked else None,
        _SCORED.format(target=target, rows=context.n_checked, **_scores(context)) if context.scores else None,
    ]


def _fitted(content: FindingsData, fitting: Fitting) -> list[Text | None]:
    context = content.context
    folded = _FOLDS[fitting.folded_by].format(groups=fitting.groups or _SAME_INPUTS, time=fitting.time)
    compared = _rows(fitting.n_compared, context)
    gappy = [one.name for one in content.findings if one.effect.axes[0].has_missing]
    chances = {"direction": DIRECTION_CHANCE, "form": FORM_CHANCE}
    return [
        _INPUTS.format(target=context.target, names=_in_full(context.inputs)),
        _EXCLUDED.format(names=_in_full(context.excluded)) if context.excluded else None,
        _LOGGED[fitting.is_log_asked] if fitting.response == "log" else None,
        _FREQUENCY.format(name=fitting.frequency) if fitting.frequency else None,
        _model(fitting, context),
        None if fitting.is_exact else _APPROXIMATED,
        *(_CYCLIC.format(name=name, period=period) for name, period in fitting.periods),
        _MISSING.format(names=_in_full(gappy)) if gappy else None,
        *_errors(fitting),
        _CHECKS[fitting.response == "classes"] if content.checks else None,
        _CHECKED_IN_TIME if content.checks and content.checks.autocorrelations is not None else None,
        _VALIDATED.format(folds=fitting.n_folds, rows=compared, folded=folded, **_scores(context)),
        *_choice(content, fitting),
        *_curves(content),
        _CLAIMS.format(level=100 * fitting.level, bound=NO_EFFECT_BOUND, **chances),
        _BY.format(name=fitting.by) if content.groups else None,
    ]


def _model(fitting: Fitting, context: Provenance) -> Text:
    plain = _NORMAL if fitting.noise.tail_degrees is None else _STUDENT
    family = _FAMILIES.get("trials" if fitting.trials else fitting.response, plain)
    return _ADDITIVE.format(
        family=family.format(trials=fitting.trials, event=fitting.event),
        rows=_rows(fitting.n_fitted, context),
        draws=fitting.n_draws,
        convergence="" if fitting.largest_r_hat is None else _CONVERGENCE.format(r_hat=fitting.largest_r_hat),
    )


def _choice(content: FindingsData, fitting: Fitting) -> list[Text | None]:
    rule = _CLEARLY.format(gain=CLEAR_GAIN, errors=CLEAR_STANDARD_ERRORS)
    if fitting.learner != "additive":
        rival = _RIVAL.format(model=content.context.model_name, why=_WHY[fitting.is_learner_asked])
        return [rival, None if fitting.is_learner_asked else rule]
    overruled = [_OVERRULED.format(model=name) for name, _ in content.findings[0].others]
    if fitting.is_learner_asked:
        return [_ASKED, *overruled, rule if overruled else None]
    return [] if fitting.noise.n_censored else [*(overruled or [_KEPT]), rule]


def _errors(fitting: Fitting) -> list[Text | None]:
    noise = fitting.noise
    shared, drift, groups = noise.group_share, noise.drift_share, fitting.groups or _SAME_INPUTS
    return [
        _CENSORED.format(count=noise.n_censored) if noise.n_censored else None,
        _EXPOSURE.format(name=fitting.exposure) if fitting.exposure else None,
        _DISPERSION.format(times=number(noise.dispersion)) if noise.dispersion else None,
        None
        if shared is None
        else _GROUPED.format(name=groups, count=fitting.n_groups or noise.n_replicated, share=shared),
        None if drift is None else _DRIFTING.format(name=fitting.time, share=drift),
        _INDEPENDENT if shared is None and drift is None else None,
        _UNEVEN if noise.is_uneven else None,
        _OUTLIERS.format(count=noise.n_outliers) if noise.n_outliers else None,
    ]


def _curves(content: FindingsData) -> list[Text | None]:
    rows = _rows(content.findings[0].effect.metadata[0].n_rows, content.context)
    split = [one.name for one in content.findings if one.regions is not None]
    return [
        _CURVES.format(
            rows=rows,
            mean=_MEDIAN if content.units.response == "times" else _GEOMETRIC if content.context.is_logged else "",
        ),
        _REGIONS.format(names=_in_full(split)) if split else None,
    ]


def _in_full(names: Sequence[Name]) -> Text:
    return name_list(names, most=40)


def _rows(count: int, context: Provenance) -> Text:
    return _ALL if count >= context.n_all else _SAMPLE.format(n=count)


def _scores(context: Provenance) -> dict[str, Text]:
    metric = context.scores[0].metric
    own = [one for one in context.scores if one.metric == metric]
    names = [Text("baseline") if one.is_baseline else one.name for one in own]
    scores = (join([name, score_label(one.value, metric)]) for name, one in zip(names, own, strict=True))
    return {"metric": METRIC_NAMES[metric], "scores": join(scores, ", ")}
