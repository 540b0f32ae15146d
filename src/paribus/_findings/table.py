"""The findings of a fitted table."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from paribus._analyses.options import Options
from paribus._analyses.partial_dependence import partial_dependence
from paribus._data.axis import Axis, Sweep
from paribus._findings.comparing_groups import effects_differ, on_one_span
from paribus._findings.content import illustrated
from paribus._findings.estimates import Estimates
from paribus._findings.fit_checks import FitChecker
from paribus._findings.rivalry import centred_on_learner, held_against, unless_swinging
from paribus._findings.sample import BoundedSample
from paribus._fitting.additive.curves import Curves
from paribus._fitting.by_groups import fit_groups
from paribus._fitting.fit import Fit, fit_notes, fit_warnings
from paribus._fitting.preparing import Prepared
from paribus._fitting.rivals import ADDITIVE, NAMES, one_thread
from paribus._results.curve_draws import inverse_link
from paribus._results.effect_data import EffectData
from paribus._results.findings import Findings, for_output
from paribus._results.findings_data import FindingData, FindingsData
from paribus._results.provenance import Fitting, Provenance
from paribus._types import Floats

_SWUNG_ROWS = 40


class Asked(NamedTuple):
    """What is wanted of a fit, beyond its task."""

    level: float = 0.95
    output: Any = None
    max_rows: int | None = None
    progress: bool | None = None


def judge_table(prepared: Prepared, fit: Fit, asked: Asked, context: Provenance) -> Findings:
    """The findings of a fit. `context` holds what only the caller knows, such as the file's name."""
    groups, task = fit_groups(prepared, fit, asked.progress), fit.task
    # A leak explains a model's skill, and a lack of skill outweighs all else.
    if fit.beats_baseline:
        warnings = (*prepared.warnings, *fit_warnings(fit), *groups.warnings)
    else:
        warnings = (*fit_warnings(fit), *prepared.warnings)
    context = replace(
        context,
        excluded=tuple(name for name in prepared.rows if name not in (*task.inputs.names, *task.columns.with_roles)),
        assumptions=(*prepared.notes, *fit_notes(fit), *groups.notes),
        warnings=warnings,
    )
    with one_thread():
        whole = _Table(fit, asked)
        data, own = whole.findings(context, prepared.n_read), []
        for level, one in groups.fits.items():
            said = replace(context, assumptions=tuple(fit_notes(one)), warnings=tuple(fit_warnings(one)))
            own.append((level, _in_group(_Table(one, asked).findings(said, len(one.task.y)), level)))
    data = on_one_span(replace(data, groups=tuple(own)))
    data = replace(data, findings=tuple(whole.with_differences(one, data) for one in data.findings))
    if asked.output is not None and len(data.findings[0].conclusions) > 1:
        data = for_output(data, asked.output)
    return Findings(data, fit.whole_model, tuple(one.whole_model for one in groups.fits.values()), fit.averaging)


class _Table:
    def __init__(self, fit: Fit, asked: Asked) -> None:
        self._fit, self._task, self._level = fit, fit.posterior.task, asked.level
        task, columns, curves = self._task, self._task.columns, Curves(fit.posterior, asked.output, asked.level)
        options = Options(
            weights=task.weights,
            output=curves.outputs[0] if len(curves.outputs) == 1 else None,
            categorical=[name for name in columns.categorical if name in task.inputs.names],
            max_rows=asked.max_rows,
            seed=task.seed,
            progress=asked.progress,
        )
        # A mean of censored values says little.
        y = None if task.censored is not None else np.exp(task.y) if task.is_logged else task.y
        features = list(columns.features or task.inputs.names)
        self._sample = BoundedSample(fit.model, task.X, y, features, list(columns.pairs), options)
        self._estimates = Estimates(fit.posterior, curves, self._sample)

    def findings(self, context: Provenance, n_read: int) -> FindingsData:
        estimates = self._estimates
        effects = estimates.effects_on([Sweep((estimates.grid(name),)) for name in self._sample.features])
        findings = estimates.with_collinear([self._finding(one) for one in effects])
        pairs = estimates.pairs if self._fit.recipe == ADDITIVE else None
        checker = FitChecker(self._fit.posterior)
        if self._fit.recipe == ADDITIVE:  # another learner's curves have other residuals
            findings = [replace(one, misfits=checker.misfits(one)) for one in findings]
        data = illustrated(self._sample, findings, self._provenance(context, n_read), estimates.effects_on, pairs)
        if self._fit.recipe == ADDITIVE and self._fit.posterior.shared.any():
            refitted = (replace(one, bins=one.bins and checker.with_fitted_values(one.bins)) for one in data.findings)
            data = replace(data, findings=tuple(refitted))
        return replace(data, checks=checker.checks())

    def with_differences(self, finding: FindingData, data: FindingsData) -> FindingData:
        conclusions = []
        for meta, found in zip(finding.effect.metadata, finding.conclusions, strict=True):
            draws = [
                one.draws.additive.only([i])
                for _, one in data.within_groups(finding.name)
                for i, own in enumerate(one.effect.metadata)
                if own.series.output == meta.series.output
            ]
            conclusions.append(replace(found, differs=effects_differ(finding.effect, draws, self._estimates.spread)))
        return replace(finding, conclusions=tuple(conclusions))

    def _finding(self, own: EffectData) -> FindingData:
        fit, estimates, name = self._fit, self._estimates, own.axes[0].name
        if fit.rival is None:
            return estimates.finding(own)
        values, swings = self._rival_curve(own.axes[0], own.mass[:, 0])
        rival, title = replace(own, values=values), NAMES[fit.rival[0].learner]
        if fit.recipe == ADDITIVE:
            finding = replace(estimates.finding(own), others=((title, rival),))
        else:
            draws = estimates.draws[name]
            estimates.draws[name] = centred_on_learner(draws, self._rival_curve(draws.axis, None)[0], self._task.link)
            finding = replace(estimates.finding(rival), others=((NAMES["additive"], own),))
        conclusions = [
            unless_swinging(
                held_against(found, own, rival, i, title, self._task.link, estimates.spread), swings[i], title
            )
            for i, found in enumerate(finding.conclusions)
        ]
        return replace(finding, conclusions=tuple(conclusions))

    def _rival_curve(self, axis: Axis, mass: Floats | None) -> tuple[Floats, Floats]:
        """The rival's curve; and for each series, how far single rows' curves swing, beside the predictions' spread."""
        assert self._fit.rival is not None
        (recipe, model), sample, draws = self._fit.rival, self._sample, self._estimates.draws[axis.name]
        max_rows = min(sample.limits.curves, self._fit.usual_rows(recipe))
        keywords = sample.keywords(grid={axis.name: axis.points}, max_rows=max_rows, individual=_SWUNG_ROWS)
        effect = partial_dependence(model, sample.table.native, [axis.name], **keywords)._data[0]
        assert effect.individual is not None
        rows, shares = effect.individual[:, : len(axis.points)], None if mass is None else mass[: len(axis.points)]
        centred = rows - np.average(rows, axis=1, weights=shares)[:, None]
        swings = np.sqrt(np.average(centred**2, axis=1, weights=shares).mean(axis=0))
        # A sample of the rows may lack the few that are missing.
        missing = draws.centre[-1:] if self._task.is_logged else inverse_link(draws.link, draws.centre[-1:])
        values = np.vstack([effect.values, missing])[: axis.size]
        return values, swings / [meta.spread or np.inf for meta in effect.metadata]

    def _provenance(self, context: Provenance, n_read: int) -> Provenance:
        fit, task, columns = self._fit, self._fit.task, self._task.columns
        fitting = Fitting(
            task.response,
            fit.is_log_asked,
            fit.recipe.learner,
            fit.is_learner_asked,
            fit.comparison.folds.number,
            fit.comparison.folds.by,
            n_read=n_read,
            n_fitted=len(self._task.y),
            n_compared=len(fit.comparison.task.y),
            n_draws=len(fit.posterior.draws),
            level=self._level,
            noise=fit.posterior.noise,
            groups=", ".join(columns.groups) or None,
            n_groups=0 if task.groups is None else sum(len(np.unique(codes)) for codes in task.groups.T),
            time=columns.time,
            by=columns.by,
            exposure=columns.exposure,
            frequency=columns.frequency,
            trials=None if task.trials is None else columns.trials or columns.weights,
            event=columns.event,
            periods=tuple(task.inputs.periods.items()),
            is_exact=fit.posterior.is_exact,
            largest_r_hat=max(self._estimates.r_hats.values()),
        )
        return replace(
            context,
            model_name=NAMES[fit.recipe.learner],
            model_settings=None if fit.recipe == ADDITIVE else " ".join(repr(fit.model[-1]).split()),
            target=task.target,
            scores=tuple(fit.comparison.scores(fit.recipe)),
            is_cross_validated=True,
            is_logged=task.is_logged,
            n_all=len(task.y),
            is_weighted=task.given_weights is not None,
            fitting=fitting,
        )


def _in_group(data: FindingsData, level: Any) -> FindingsData:
    def named(effect: EffectData) -> EffectData:
        metadata = tuple(replace(one, series=replace(one.series, group=level)) for one in effect.metadata)
        return replace(effect, metadata=metadata)

    return replace(data, findings=tuple(replace(one, effect=named(one.effect)) for one in data.findings))
