"""The findings of a fitted table."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from paribus._analyses.options import Options
from paribus._analyses.partial_dependence import partial_dependence
from paribus._data.column import as_numbers, read_column
from paribus._findings.comparing_groups import effects_differ
from paribus._findings.conclusions import Evidence, span_in
from paribus._findings.content import Strengths, curves_of, illustrated
from paribus._findings.rivalry import held_against, spanning, unless_swinging
from paribus._findings.sample import BoundedSample
from paribus._fitting.additive.pipeline import as_pipeline
from paribus._fitting.by_groups import fit_groups
from paribus._fitting.families import ADDITIVE, NAMES
from paribus._fitting.fit import Fit, fit_notes, fit_warnings
from paribus._fitting.setting import Setting
from paribus._results.curve_draws import CurveDraws, unlinked
from paribus._results.effect_data import EffectData
from paribus._results.findings import Findings, for_output
from paribus._results.findings_data import FindingData, FindingsData, Residuals
from paribus._results.provenance import Fitting, Provenance
from paribus._text import Text
from paribus._types import Floats

_MOST_RESIDUALS, _SWUNG_ROWS = 600, 40

_HINT = Text(
    "An interval that leaves out zero hints at an effect, but the evidence is too weak for a claim.",
    "구간이 0을 포함하지 않아 영향이 있을 수 있지만, 결론을 내리기에는 근거가 약합니다.",
)


class Asked(NamedTuple):
    """What is wanted of a fit, beyond its task."""

    level: float = 0.95
    output: Any = None
    max_rows: int | None = None
    progress: bool | None = None


def judge_table(setting: Setting, fit: Fit, asked: Asked, context: Provenance) -> Findings:
    """`context` holds what only the caller knows, such as the rows that were read."""
    groups = fit_groups(setting, fit, asked.output, asked.progress)
    whole = _Judge(fit, asked)
    # A leak explains a model's skill, and a lack of skill outweighs all else.
    first, second = (setting.warnings, fit_warnings(fit))[:: 1 if fit.beats_baseline else -1]
    context = replace(
        context,
        excluded=tuple(
            name for name in setting.rows if name not in (*fit.task.inputs.names, *fit.task.columns.roles.values())
        ),
        assumptions=(*setting.notes, *fit_notes(fit), *groups.notes),
        warnings=(*first, *second, *(groups.warnings if fit.beats_baseline else ())),
    )
    data = whole.findings(context, setting.n_read)
    own = []
    for level, one in groups.fits.items():
        said = replace(context, assumptions=tuple(fit_notes(one)), warnings=tuple(fit_warnings(one)))
        own.append((level, _in_group(_Judge(one, asked).findings(said, len(one.task.y)), level)))
    data = replace(data, groups=tuple(own))
    data = replace(data, findings=tuple(whole.with_differences(one, data) for one in data.findings))
    if asked.output is not None and len(whole.evidence) > 1:
        data = for_output(data, asked.output)
    return Findings(data, fit.whole_model, tuple(one.whole_model for one in groups.fits.values()))


class _Judge:
    def __init__(self, fit: Fit, asked: Asked) -> None:
        assert fit.additive is not None
        self._fit, self._additive, self._level = fit, fit.additive, asked.level
        self._task = task = fit.additive.task
        self.evidence = [Evidence(one, asked.level, task.seed) for one in fit.additive.posteriors]
        columns, outputs = task.columns, fit.additive.outputs
        self._options = Options(
            weights=task.weights,
            output=outputs[0] if len(outputs) == 1 else None,
            categorical=[name for name in columns.categorical if name in task.inputs.names],
            max_rows=asked.max_rows,
            seed=task.seed,
            progress=asked.progress,
        )
        y = np.exp(task.y) if task.is_logged else task.y
        features = list(columns.features or task.inputs.names)
        has_pairs = fit.recipe == ADDITIVE and fit.additive.pairs_in_use  # which no exact engine reads
        stand_in = as_pipeline(fit.additive, has_pairs=False) if has_pairs else None
        self._sample = BoundedSample(fit.model, task.X, y, features, list(columns.pairs), self._options, stand_in)

    def findings(self, context: Provenance, n_read: int) -> FindingsData:
        fit, names = self._fit, self._task.inputs.names
        findings = [self._finding(effect, names.index(str(effect.axes[0].name))) for effect in curves_of(self._sample)]
        pairs: Strengths | None = None
        if fit.recipe == ADDITIVE:
            strongest = sorted((one for own in self.evidence for one in own.pairs.items()), key=lambda one: one[1])
            pairs = dict(reversed({(names[a], names[b]): size for (a, b), size in strongest}.items()))
        data = illustrated(self._sample, findings, self._provenance(context, n_read), pairs)
        return replace(data, findings=tuple(self._on_one_curve(one) for one in data.findings))

    def with_differences(self, finding: FindingData, data: FindingsData) -> FindingData:
        conclusions = []
        for meta, found, evidence in zip(finding.effect.metadata, finding.conclusions, self.evidence, strict=True):
            draws = [
                one.draws.only([i])
                for _, one in data.within_groups(finding.name)
                for i, own in enumerate(one.effect.metadata)
                if own.series.output == meta.series.output and one.conclusions[i].chances and one.n_rows >= 20
            ]
            conclusions.append(
                replace(found, differs=effects_differ(finding.effect, draws, self._task.link, evidence.spread))
            )
        return replace(finding, conclusions=tuple(conclusions))

    def _finding(self, effect: EffectData, j: int) -> FindingData:
        """The library's curve lends its grid, its rows' mass and its support."""
        task, fit, name = self._task, self._fit, effect.axes[0].name
        draws = self._additive.draws(j, self._level)
        own, others = self._on(effect, draws), []
        if fit.rival is not None:
            recipe, model = fit.rival
            centre, swings = self._rival_curve(model, draws, self._mass(j, 1)[:, 0])
            rival_draws = replace(draws, link="identity", centre=centre, deviations=None)
            rival = replace(own, values=rival_draws.on(effect.axes[0])[0])
            draws = spanning(draws, rival_draws.centre, fit.recipe == recipe, task.link)
            others = [(NAMES["additive"], own) if fit.recipe == recipe else (NAMES[recipe.family], rival)]
        shown = self._on(effect, draws)
        fine = replace(
            shown, axes=(draws.axis,), values=draws.centre, mass=self._mass(j, len(self.evidence)), unsupported=None
        )
        conclusions = []
        for i, evidence in enumerate(self.evidence):
            span = span_in(task.X[name], fine, i, task.weights is not None)
            found = evidence.conclude(j, span, task.has_enough_rows)
            if fit.rival is not None:
                found = held_against(found, own, rival, i, NAMES[recipe.family], task.link, evidence.spread)
                found = unless_swinging(found, swings[i], NAMES[recipe.family])
            size = draws.change(*span, i)
            if found.status == "unsettled" and found.reason is None and size.lower * size.upper > 0:
                found = replace(found, reason=_HINT)
            conclusions.append(found)
        return FindingData(
            shown, draws, tuple(conclusions), len(task.y), residuals=self._residuals(draws), others=tuple(others)
        )

    def _mass(self, j: int, n_series: int) -> Floats:
        knots = self._additive.features.knots[j]
        return np.tile(knots.mass[: knots.axis.size, None], n_series)

    def _predictions(self, draws: CurveDraws, values: Floats) -> Floats:
        """What the model in use gives: logs for a logged target."""
        return values if self._task.is_logged else unlinked(draws.link, values)

    def _on(self, effect: EffectData, draws: CurveDraws) -> EffectData:
        """The effect with the draws' centre for its values. Those of the additive model average every row."""
        values = self._predictions(draws, replace(draws, deviations=None).on(effect.axes[0])[0])
        if self._fit.recipe != ADDITIVE:
            return replace(effect, values=values)
        metadata = tuple(replace(meta, n_rows=len(self._task.y)) for meta in effect.metadata)
        return replace(effect, values=values, noise=None, metadata=metadata)

    def _on_one_curve(self, finding: FindingData) -> FindingData:
        if finding.bins is None:
            return finding
        return replace(finding, bins=replace(finding.bins, effect=self._on(finding.bins.effect, finding.draws)))

    def _rival_curve(self, model: Any, draws: CurveDraws, mass: Floats) -> tuple[Floats, Floats]:
        """Its average; and for each series, how far single rows' curves swing, beside the predictions' spread."""
        sample, axis = self._sample, draws.axis
        grid = {axis.name: axis.points}
        keywords = sample.keywords(
            grid=grid, max_rows=min(sample.limits.curves, self._fit.rival_rows), individual=_SWUNG_ROWS
        )
        effect = partial_dependence(model, sample.table.native, [axis.name], **keywords)._data[0]
        assert effect.individual is not None
        rows, shares = effect.individual[:, : len(axis.points)], mass[: len(axis.points)]
        centred = rows - np.average(rows, axis=1, weights=shares)[:, None]
        swings = np.sqrt(np.average(centred**2, axis=1, weights=shares).mean(axis=0))
        # A sample of the rows may lack the few that are missing.
        values = np.vstack([effect.values, self._predictions(draws, draws.centre[len(effect.values) :])])[: axis.size]
        return values, swings / [meta.spread or np.inf for meta in effect.metadata]

    def _residuals(self, draws: CurveDraws) -> Residuals | None:
        task = self._task
        if task.link != "identity":
            return None
        rows, axis = task.sample(_MOST_RESIDUALS), draws.axis
        column = read_column(task.X[axis.name].iloc[rows])
        if axis.is_numeric:
            positions = np.where(task.X[axis.name].iloc[rows].isna(), np.nan, as_numbers(column.values))
            curve = np.interp(positions, axis.coordinates, draws.centre[: len(axis.points), 0])
        else:
            found = axis.locate(column)
            positions, curve = (
                np.where((found < 0) | (found >= len(axis.points)), np.nan, found),
                draws.centre[found, 0],
            )
        is_missing = task.X[axis.name].iloc[rows].isna().to_numpy()
        curve = np.where(is_missing, draws.centre[-1, 0], curve)
        kept = is_missing | ~np.isnan(positions)
        return Residuals(positions[kept], (curve + self._errors)[kept])

    @cached_property
    def _errors(self) -> Floats:
        """Less what a row shares with its group or its time, which a rival has fitted as effects."""
        rows = self._task.sample(_MOST_RESIDUALS)
        shared = self._additive.posteriors[0].shared[rows] * (self._fit.recipe == ADDITIVE)
        return np.asarray(self._task.y[rows] - shared - self._fit.model.predict(self._task.X.iloc[rows]))

    def _provenance(self, context: Provenance, n_read: int) -> Provenance:
        fit, task, columns = self._fit, self._fit.task, self._task.columns
        first = self._additive.posteriors[0]
        fitting = Fitting(
            task.response,
            fit.is_log_asked,
            fit.recipe.family,
            fit.is_family_asked,
            fit.comparison.folds.number,
            fit.comparison.folds.by,
            n_read=n_read,
            n_fitted=len(self._task.y),
            n_compared=len(fit.comparison.task.y),
            n_draws=len(first.coefficients),
            level=self._level,
            noise=first.noise,
            groups=columns.groups,
            n_groups=0 if task.groups is None else len(np.unique(task.groups)),
            time=columns.time,
            by=columns.by,
            exposure=columns.exposure,
        )
        return replace(
            context,
            model_name=NAMES[fit.recipe.family],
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
