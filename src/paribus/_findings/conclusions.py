"""What the data settles about each feature, read off the additive model's draws.

Each drawn curve gets the verdict that any curve would, so that a form means the same everywhere and at any size.
"""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from paribus._findings.judge import span_of
from paribus._fitting.additive.knots import Knots
from paribus._fitting.additive.posterior import DRAWS_A_SWEEP, TWINS, Posterior
from paribus._results.curve_draws import CurveDraws, in_units, interval
from paribus._results.effect_data import EffectData
from paribus._results.findings_data import Conclusion
from paribus._results.provenance import DIRECTION_CHANCE, EFFECT_CHANCE, FORM_CHANCE, NO_EFFECT_BOUND, NO_EFFECT_CHANCE
from paribus._results.verdict import unit_curve, weights_of
from paribus._results.verdict.axis import UnitAxis
from paribus._results.verdict.forms import Direction, Form
from paribus._results.verdict.shape import FLAT_RANGE, find_shape
from paribus._results.words import name_list
from paribus._text import Text
from paribus._types import Bools, Floats

_FREE_CURVES = 100  # the most that are judged one by one; a plain shape is judged once
_FEW_CURVES = 20
_SAME = 0.9999  # the likeness of two features that no data tells apart
_NOTABLE_PAIR = 0.05  # of the spread of the predictions
_PAIR_CHANCE, _STEADY = 0.9, 0.975
_LEAST_SPREAD = 0.15  # of the target's, or a model of pure noise would have effects that are large beside its own
_BEND_WIDENING = 1.35  # a true bend is none of the dictionary's, and its place depends on its exact shape
_FEWEST_MISSING, _NOTABLE_MISSING = 5, 0.15

_TOO_FEW = Text("There are too few rows.", "행이 너무 적습니다.")
_ALIKE = Text(
    "It goes so closely with {names} that the data can't tell their effects apart.",
    "다른 변수({names})와 너무 비슷하게 움직여, 이 자료로는 서로의 영향을 구별할 수 없습니다.",
)
_AT_LEAST_ONE = Text("At least one of them matters.", "그중 적어도 하나는 영향이 있습니다.")
_UNMIXED = Text(
    "The sampler's chains did not converge on its curve, so its form and its intervals are less sure than they look.",
    "표본 추출이 이 변수의 곡선에서 수렴하지 않아, 모양과 구간이 보이는 것보다 불확실합니다.",
)


class DrawVerdict(NamedTuple):
    """The verdict on one drawn curve. `at` is on the feature's number line."""

    direction: Direction | None
    form: Form
    at: float | None = None


class Evidence:
    """The draws of one output."""

    def __init__(self, posterior: Posterior, level: float, seed: int) -> None:
        self._posterior, self._level, self._seed = posterior, level, seed
        self._design, self._knots = posterior.design, posterior.design.features.knots

    @cached_property
    def spread(self) -> float:
        """Of the predictions, on the scale of the link."""
        likelihood = self._posterior.likelihood
        predictor = self._design.times(self._posterior.mean)
        variance = np.cov(predictor, aweights=likelihood.weights * likelihood.exposure, ddof=0)
        return max(float(np.sqrt(variance)), _LEAST_SPREAD * likelihood.unit)

    @cached_property
    def pairs(self) -> dict[tuple[int, int], float]:
        """Those that clearly act together, strongest first, each with its size beside the spread."""
        sizes = {pair: float(np.median(own)) for pair, own in self._pair_sizes.items()}
        clear = [pair for pair, own in self._pair_sizes.items() if np.mean(own > _NOTABLE_PAIR) >= _PAIR_CHANCE]
        return {pair: sizes[pair] for pair in sorted(clear, key=lambda pair: -sizes[pair])}

    def conclude(self, j: int, span: tuple[Any, Any], has_enough_rows: bool) -> Conclusion:
        knots = self._knots[j]
        chances, readings = self._chances(j)
        partners = tuple(self._knots[a + b - j].name for a, b in self.pairs if j in (a, b))
        found = Conclusion("unsettled", span, chances=chances, partners=partners)
        if not has_enough_rows:
            return replace(found, partners=(), reason=_TOO_FEW)
        found = replace(
            found, missing_matters=self._missing_matters(j), reason=_UNMIXED if j in self._posterior.unmixed else None
        )
        if alike := self._alike(j):
            either = np.any([self._matters[k] for k in (j, *alike)], axis=0).mean() >= EFFECT_CHANCE
            names = tuple(self._knots[k].name for k in alike)
            reason = _ALIKE.format(names=name_list(names))
            reason = (
                Text(*(f"{first} {second}" for first, second in zip(reason, _AT_LEAST_ONE, strict=True)))
                if either
                else reason
            )
            return replace(found, alike=names, reason=reason)
        if self._is_effect[j] or found.missing_matters:
            found = replace(found, status="effect")
            return self._with_shape(found, knots, readings) if self._moves[j].mean() >= EFFECT_CHANCE else found
        is_none = self._matters[j].mean() <= 1 - NO_EFFECT_CHANCE and self._is_small(j, span)
        return replace(found, status="none") if is_none else found

    def _curves(self, j: int) -> Floats:
        return self._posterior.coefficients[:, self._design.features.blocks[j]]

    @cached_property
    def _moves(self) -> list[Bools]:
        """For each feature, the draws in which its curve is not flat."""
        moves = []
        for j, knots in enumerate(self._knots):
            height = np.ptp(self._curves(j)[:, knots.on_grid], axis=1)
            moves.append(self._posterior.is_in((j,)) & (height >= FLAT_RANGE * self.spread))
        return moves

    @cached_property
    def _pair_sizes(self) -> dict[tuple[int, int], Floats]:
        sizes, design = {}, self._design
        for pair, block in design.pairs.items():
            columns = design.dense[
                :: -(-len(design.dense) // 5_000),
                block.start - design.hats.shape[1] : block.stop - design.hats.shape[1],
            ]
            own = self._posterior.coefficients[:, block]
            variances = ((own @ np.atleast_2d(np.cov(columns.T))) * own).sum(axis=1)
            sizes[pair] = np.sqrt(np.maximum(variances, 0)) / self.spread
        return sizes

    @cached_property
    def _matters(self) -> list[Bools]:
        """For each feature, the draws in which it has an effect, alone or with another."""
        return [
            np.any([moves, *(own > _NOTABLE_PAIR for pair, own in self._pair_sizes.items() if j in pair)], axis=0)
            for j, moves in enumerate(self._moves)
        ]

    @cached_property
    def _is_effect(self) -> list[bool]:
        """It must matter in nearly all draws, and still be there when every other feature keeps a line."""
        paired = {j for pair in self.pairs for j in pair}
        return [
            bool(matters.mean() >= EFFECT_CHANCE and (j in paired or self._is_steady(j)))
            for j, matters in enumerate(self._matters)
        ]

    def _is_steady(self, j: int) -> bool:
        """Whether nearly all draws go the way of their mean."""
        knots = self._knots[j]
        curves = self._curves(j)[:, : knots.n_points]
        curves = curves - (curves @ knots.shares)[:, None]
        return bool(np.mean(curves @ (knots.shares * curves.mean(axis=0)) > 0) >= _STEADY)

    def _alike(self, j: int) -> list[int]:
        """The features that it can't be told from: copies of it, and twins with which it shares one effect."""
        likeness, matters = self._design.features.likeness[j], self._matters

        def shares_an_effect(k: int) -> bool:
            is_told = any(self._is_effect[i] and self._is_steady(i) for i in (j, k))
            is_open = not is_told or {j, k} <= set(self._posterior.unmixed)
            return is_open and (matters[j] | matters[k]).mean() >= EFFECT_CHANCE

        others = [k for k in np.flatnonzero(likeness >= TWINS).tolist() if k != j]
        return [k for k in others if likeness[k] >= _SAME or shares_an_effect(k)]

    def _is_small(self, j: int, span: tuple[Any, Any]) -> bool:
        """Whether its size is surely small beside the target's spread, and may be nil or else is negligible."""
        knots, likelihood = self._knots[j], self._posterior.likelihood
        curves = self._curves(j)[:, : knots.axis.size, None]
        mean = curves.mean(axis=0)
        size = CurveDraws(knots.axis, "identity", mean, curves - mean, self._level).change(*span, 0)
        bound = max(-size.lower, size.upper)
        if likelihood.link == "identity":
            deviation = likelihood.unit
        elif likelihood.link == "logit":
            deviation = np.sqrt(self.spread**2 + np.pi**2 / 3)  # of the logistic variable behind the classes
        else:
            deviation = min(np.sqrt(self.spread**2 + np.log1p(1 / np.mean(likelihood.y * likelihood.exposure))), 1)
        may_be_nil = size.lower <= 0 <= size.upper or bound < 2 * FLAT_RANGE * self.spread
        return bool(bound <= NO_EFFECT_BOUND * deviation and may_be_nil)

    def _missing_matters(self, j: int) -> bool:
        knots = self._knots[j]
        if not knots.axis.has_missing or knots.mass[knots.n_points] * knots.hats.shape[0] < _FEWEST_MISSING:
            return False
        curves = self._curves(j)
        gaps = curves[:, knots.n_points] - curves[:, : knots.n_points] @ knots.shares
        if knots.n_points > 1:
            # Values that are missing because they are extreme are no effect of being missing.
            ends = np.quantile(curves[:, knots.on_grid].mean(axis=0), [0, 1])
            gaps = curves[:, knots.n_points] - np.clip(curves[:, knots.n_points].mean(), *ends)
        return bool(abs(gaps.mean()) > max(3.3 * gaps.std(), _NOTABLE_MISSING * self.spread))

    def _chances(self, j: int) -> tuple[tuple[tuple[Form, float], ...], list[DrawVerdict]]:
        """The forms, likeliest first; and readings of the draws that are not flat."""
        moving = np.flatnonzero(self._moves[j])[::DRAWS_A_SWEEP]
        if self._moves[j].mean() < 0.5:  # then no form is claimed, and its chances need not be so exact
            moving = moving[:: -(-len(moving) // _FEW_CURVES) or 1]
        knots, posterior = self._knots[j], self._posterior
        is_free = posterior.is_in((j,), "waves") | (knots.line.shape[1] > 1)
        moving = moving[:: max(-(-int(is_free[moving].sum()) // _FREE_CURVES), 1)]
        main = [t for t, term in enumerate(self._design.terms) if term.role == "main" and term.features == (j,)]
        shapes, random = self._design.features.dictionaries[j], np.random.default_rng([self._seed, j])
        known: dict[tuple[int, bool], DrawVerdict] = {}
        reader, readings = _DrawJudge(knots), []
        for draw in moving.tolist():
            curve, choice = self._curves(j)[draw, knots.on_grid], int(posterior.choices[draw, main[0]])
            if is_free[draw]:
                reading = reader.read(curve, self.spread)
            else:
                # The shape alone: a draw's slight tilt is there to widen intervals, not because the data asks for it.
                shape = shapes.columns[knots.on_grid, choice]
                rises = bool((curve - curve.mean()) @ shape > 0)
                if (choice, rises) not in known:
                    known[choice, rises] = reader.read(shape if rises else -shape, 0.0)
                reading = known[choice, rises]
            cell = shapes.cells[choice] if choice >= 0 else -1
            readings += [_placed(reading, knots, cell, random) for _ in range(DRAWS_A_SWEEP)]
        share = self._moves[j].mean() / max(len(readings), 1)
        chances = Counter({"flat": 1 - self._moves[j].mean()})
        for reading in readings:
            chances[reading.form] += share
        return tuple((form, float(chance)) for form, chance in chances.most_common()), readings  # type: ignore[misc]

    def _with_shape(self, found: Conclusion, knots: Knots, readings: list[DrawVerdict]) -> Conclusion:
        moves = 1 - dict(found.chances)["flat"]
        sloped = [one for one in readings if one.form != "flat"]
        if not sloped:
            return found
        direction, count = Counter(one.direction for one in sloped).most_common(1)[0]
        if moves * count / len(sloped) >= DIRECTION_CHANCE:
            found = replace(found, direction=direction)
        (direction, form), count = Counter(one[:2] for one in sloped).most_common(1)[0]
        if not knots.axis.is_numeric:
            return replace(found, form="levels")
        if moves * count / len(sloped) < FORM_CHANCE:
            return found
        places = np.array([one.at for one in sloped if one[:2] == (direction, form) and one.at is not None])
        found = replace(found, direction=direction, form=form)
        if not len(places):
            return found
        middle = float(np.median(places))
        if form != "step":
            places = np.clip(middle + _BEND_WIDENING * (places - middle), *knots.axis.coordinates[[0, -1]])
        return replace(found, at=in_units(knots.axis, interval(middle, places, self._level)))


def span_in(series: Any, effect: EffectData, position: int, is_weighted: bool) -> tuple[Any, Any]:
    """Between the column's own quartiles where they differ, and else as the curve's points say."""
    if effect.axes[0].kind in ("number", "integer") and len(effect.axes[0].points) > 2 and not is_weighted:
        start, end = series.quantile([0.25, 0.75]).tolist()
        if start < end:
            return start, end
    return span_of(effect, position)


class _DrawJudge:
    """Gives the verdict's direction, form and place for many curves on one grid, without its sentence."""

    def __init__(self, knots: Knots) -> None:
        self._grid, self._axis = knots.grid, UnitAxis.of(knots.grid.points, knots.grid.kind)
        self._weights = weights_of(self._axis, knots.grid_mass)

    def read(self, curve: Floats, spread: float) -> DrawVerdict:
        shape = find_shape(unit_curve(self._axis, curve, self._weights, spread))
        at = None if shape.at is None else float(np.interp(shape.at, self._axis.positions, self._grid.coordinates))
        return DrawVerdict(None if self._grid.kind == "levels" else shape.direction, shape.form, at)


def _placed(reading: DrawVerdict, knots: Knots, cell: int, random: np.random.Generator) -> DrawVerdict:
    """A place is known only to within the cell that it lies in."""
    if reading.at is None:
        return reading
    if reading.form == "step" and cell >= 0:
        points, reach = knots.axis.coordinates, int(not knots.is_exact)
        low, high = points[max(cell - reach, 0)], points[min(cell + 1 + reach, len(points) - 1)]
    else:
        points = knots.grid.coordinates
        after = int(np.clip(np.searchsorted(points, reading.at), 1, len(points) - 1))
        width = points[after] - points[after - 1]
        low, high = max(reading.at - width, points[0]), min(reading.at + width, points[-1])
    return reading._replace(at=random.uniform(low, high))
