"""From the additive model's draws to each input's finding."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from paribus._analyses.averages import cell_weights, with_support
from paribus._analyses.support import Supports
from paribus._data.axis import Axis, Sweep
from paribus._data.column import as_numbers, read_column
from paribus._findings import rules
from paribus._findings.grids import gaps_of, grid_of
from paribus._findings.judge import Yardstick, conclude
from paribus._findings.sample import BoundedSample
from paribus._fitting.additive.curves import Curves
from paribus._fitting.additive.knots import Knots
from paribus._fitting.additive.posterior import Posterior
from paribus._results.curve_draws import CurveDraws, inverse_link, p_value
from paribus._results.effect_data import EffectData
from paribus._results.findings_data import Conclusion, FindingData, Residuals, in_gaps
from paribus._results.words import name_list
from paribus._text import Text, join
from paribus._types import Floats, Name

_MOST_RESIDUALS, _COMPARED_ROWS = 600, 5_000
_LEAST_SPREAD = 0.15  # of the family's unit, or a model of pure noise would have effects that are large beside its own

_ALIKE = Text("It goes so closely with {names} that the data can't tell their effects apart.")
_AT_LEAST_ONE = Text("At least one of them matters.")
_UNMIXED = Text(
    "The sampler's two runs disagree on its curve, so its form and its intervals are less sure than they look."
)


class Estimates:
    """The findings of one posterior. `sample` gives the rows' support, and the model's names for its outputs."""

    def __init__(self, posterior: Posterior, curves: Curves, sample: BoundedSample) -> None:
        self._posterior, self._task, self._sample = posterior, posterior.task, sample
        self._places = {one.name: j for j, one in enumerate(posterior.inputs)}
        self._study = sample.curve_study(sample.features)
        self._supports = Supports(self._study)
        metadata = self._study.metadata(["posterior"], [len(curves.outputs)])
        weight = len(self._task.y) if self._task.weights is None else float(self._task.weights.sum())
        self._metadata = tuple(replace(one, n_rows=len(self._task.y), weight=weight) for one in metadata)
        self.draws = {name: curves.of(self._places[name]) for name in sample.features}
        self._curves, self.r_hats = curves, dict[Name, float]()

    @cached_property
    def spread(self) -> float:
        """The standard deviation of the predictions, on the scale of the link."""
        posterior = self._posterior
        variance = np.mean(
            [np.cov(one, aweights=self._task.weights) for one in posterior.predictors - posterior.shared]
        )
        return max(float(np.sqrt(variance)), _LEAST_SPREAD * posterior.family.unit)

    @cached_property
    def noise(self) -> float:
        """What the inputs leave of a typical row, on the scale of the link."""
        noise = float(np.sqrt(self._posterior.noise_deviation**2 + self._posterior.shared.var()))
        return min(noise, rules.MOST_NOISE * (self._posterior.family.unit if self._task.response == "quantity" else 1))

    @cached_property
    def pairs(self) -> dict[tuple[Name, ...], float | None]:
        """The pairs that clearly act together, strongest first, each with its size as a share of the spread."""
        posterior, found = self._posterior, {}
        for pair, span in posterior.pair_spans.items():
            basis = posterior.basis[:: -(-len(self._task.y) // _COMPARED_ROWS), span].toarray()
            own = posterior.draws[::4, :, span]
            variances = ((own @ np.atleast_2d(np.cov(basis.T))) * own).sum(axis=2).max(axis=1)
            sizes = np.sqrt(np.maximum(variances, 0))
            if np.mean(sizes > rules.NOTABLE_PAIR * min(self.spread, 2 * self.noise)) >= rules.PAIR_CHANCE:
                found[tuple(posterior.inputs[j].name for j in pair.inputs)] = float(np.median(sizes)) / self.spread
        return dict(sorted(found.items(), key=lambda one: -one[1]))

    def effects_on(self, sweeps: Sequence[Sweep]) -> list[EffectData]:
        """The draws' centre on other grids. Of a logged target, the values are logs."""
        effects, rows = [], self._sample.block
        for sweep, weights in zip(sweeps, cell_weights(sweeps, 1, rows), strict=True):
            draws = self.draws[sweep.names[0]]
            values = replace(draws, deviations=None).on(sweep.axes[0])[0]
            values = values if self._task.is_logged else inverse_link(draws.link, values)
            mass = np.tile(weights.T / rows.row_weights.sum(), len(self._metadata))
            unsupported, partners = self._supports.of(sweep, weights)
            has_series = len(self._metadata) > 1
            effect = EffectData("partial dependence", sweep.axes, self._metadata, has_series, "response", values, mass)
            effects.append(with_support(replace(effect, partners=partners), unsupported))
        return effects

    def grid(self, name: Name) -> Axis:
        return grid_of(self._posterior.inputs[self._places[name]], self.draws[name])

    def finding(self, effect: EffectData) -> FindingData:
        name, task = effect.axes[0].name, self._task
        knots, draws = self._posterior.inputs[self._places[name]], self.draws[name]
        yardstick = Yardstick(
            self.spread,
            self.noise,
            _quartiles(task.X[name], knots, task.weights is not None),
            knots.period,
            tuple(other for pair in self.pairs if name in pair for other in pair if other != name),
            float(knots.counts[knots.n_points]) if knots.axis.has_missing else 0,
        )
        if gaps := gaps_of(knots):
            assert effect.unsupported is not None
            effect = replace(effect, unsupported=np.maximum(effect.unsupported, in_gaps(effect.axes[0], gaps)))
        conclusions = [conclude(effect, draws, i, yardstick) for i in range(len(effect.metadata))]
        conclusions = [self._if_mixed(_unplaced_in(gaps, one), name, i) for i, one in enumerate(conclusions)]
        finding = FindingData(effect, draws, tuple(conclusions), len(task.y), gaps=gaps)
        finding = replace(finding, residuals=self._residuals(draws, effect.axes[0]))
        if knots.axis.is_numeric:
            finding = replace(finding, median=float(np.interp(0.5, knots.ranks, knots.axis.coordinates)))
        return finding if knots.has_shape else self._with_counts(finding, knots)

    def with_collinear(self, findings: Sequence[FindingData]) -> list[FindingData]:
        """Inputs that go so closely together that neither is settled are named to each other."""
        known, named = {one.name: one for one in findings}, []
        for finding in findings:
            correlations = self._correlations[self._places[finding.name]]
            collinear = {
                one.name: r for one, r in zip(self._posterior.inputs, correlations, strict=True) if r >= rules.COLLINEAR
            }
            collinear.pop(finding.name, None)
            own = [self._with_collinear(finding, i, collinear, known) for i in range(len(finding.conclusions))]
            named.append(replace(finding, conclusions=tuple(own)))
        return named

    def _with_collinear(
        self, finding: FindingData, series: int, collinear: dict[Name, float], known: dict[Name, FindingData]
    ) -> Conclusion:
        found, either = finding.conclusions[series], []
        if found.status != "unsettled":
            return found
        own = finding.draws.changes(*found.span, series)[1:]
        for name in (one for one in collinear if one in known and known[one].conclusions[series].status == "unsettled"):
            other = known[name].draws.changes(*known[name].conclusions[series].span, series)[1:]
            slope = np.polyfit(other, own, 1)[0] if np.ptp(other) else 0.0
            if p_value(own - np.sign(slope) * other * own.std() / (other.std() or 1)) < 1 - finding.draws.level:
                either.append(name)
        alike = tuple(name for name, correlation in collinear.items() if name in either or correlation >= rules.COPIES)
        reason = join([_ALIKE.format(names=name_list(alike)), _AT_LEAST_ONE if either else None])
        return replace(found, alike=alike, reason=reason) if alike else found

    @cached_property
    def _correlations(self) -> Floats:
        """The correlation of each two inputs' ranks; for levels, how much of the narrower one the other explains."""
        rows, bases = slice(None, None, -(-len(self._task.y) // _COMPARED_ROWS)), []
        for knots in self._posterior.inputs:
            scores = knots.basis[rows] @ knots.robust_columns
            basis, sizes, _ = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False)
            bases.append(basis[:, sizes > 1e-8])
        widths, stacked = np.array([one.shape[1] for one in bases]), np.hstack(bases)
        owners = np.repeat(np.eye(len(bases)), widths, axis=1)
        return np.asarray(
            np.sqrt(owners @ (stacked.T @ stacked) ** 2 @ owners.T / np.minimum.outer(widths, widths).clip(1))
        )

    def _if_mixed(self, found: Conclusion, name: Name, series: int) -> Conclusion:
        """Add a caution if the two runs disagree on the size, by Gelman and Rubin's (1992) R-hat."""
        runs = self.draws[name].changes(*found.span, series)[1:].reshape(2, -1)
        r_hat = float(np.sqrt(1 + runs.mean(axis=1).var(ddof=1) / (runs.var(axis=1).mean() + 1e-300)))
        self.r_hats[name] = max(r_hat, self.r_hats.get(name, 1))
        return replace(found, reason=_UNMIXED) if r_hat > rules.UNMIXED else found

    def _with_counts(self, finding: FindingData, knots: Knots) -> FindingData:
        task, size, events = self._task, knots.axis.size, None
        if task.classes is not None:
            events = (task.y[:, None] == np.array(self._curves.outputs, task.y.dtype)).astype(float)
        elif task.response == "times" and task.censored is not None:
            events = (task.censored <= 0)[:, None].astype(float)
        elif task.trials is not None or (task.response == "counts" and task.exposure is not None):
            events = np.round(task.y * (task.exposure if task.trials is None else task.trials))[:, None]
        elif task.response == "counts":
            events = task.y[:, None]
        return replace(
            finding, counts=knots.counts[:size], events=None if events is None else (knots.basis.T @ events)[:size]
        )

    def _residuals(self, draws: CurveDraws, shown: Axis) -> Residuals | None:
        task, axis = self._task, draws.axis
        if task.link != "identity":
            return None
        rows = task.sample(_MOST_RESIDUALS)
        rows = rows if task.censored is None else rows[task.censored[rows] == 0]
        cells, basis = task.X[axis.name].iloc[rows], self._posterior.inputs[self._places[axis.name]].basis[rows]
        values = basis[:, : axis.size] @ draws.centre[:, 0] + (task.y - self._posterior.predictors[0])[rows]
        column = read_column(cells)
        positions = as_numbers(column.values) if axis.is_numeric else shown.locate(column)
        kept = axis.is_numeric | (positions >= 0) | cells.isna().to_numpy()
        return Residuals(np.where(cells.isna(), np.nan, positions)[kept], values[kept])


def _quartiles(series: Any, knots: Knots, is_weighted: bool) -> tuple[Any, Any] | None:
    """The column's own quartiles, or None where the grid's must serve."""
    if knots.axis.kind not in ("number", "integer") or not knots.has_shape or is_weighted:
        return None
    start, end = series.quantile([0.25, 0.75]).tolist()
    return (start, end) if start < end else None


def _unplaced_in(gaps: Sequence[tuple[float, float]], found: Conclusion) -> Conclusion:
    """Drop the place of a turn that lies in a gap, since no row says where it is."""
    is_turn = found.at is not None and found.form in ("peak", "valley") and isinstance(found.at.value, float)
    return replace(found, at=None) if is_turn and any(low < found.at.value < high for low, high in gaps) else found  # type: ignore[union-attr]
