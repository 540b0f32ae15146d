"""Fitting the additive model: a warm-up that settles which terms there are, and then two runs of the chain."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from paribus._fitting.additive.chain import DRAWS_A_SWEEP, Chain
from paribus._fitting.additive.dependence import Dependence, Timing, are_replicates, dependence_of
from paribus._fitting.additive.families import Family, family_of
from paribus._fitting.additive.knots import Knots, basis_of, knots_of
from paribus._fitting.additive.pairs import Pair, find_pairs
from paribus._fitting.additive.sampler import is_dense
from paribus._fitting.additive.terms import Design, constant_block, imputation_blocks, input_block
from paribus._fitting.task import Task
from paribus._progress import Progress
from paribus._results.provenance import Noise
from paribus._text import Text
from paribus._types import Array, Floats, Ints

_ALL_KNOTS, _KNOTS = 1_200, (12, 220)  # over all inputs; the fewest and the most for one
_MOST_FINE, _COARSE = 40, 4  # inputs; and the knots of each of the others
_SWEEPS, _FEWEST_SWEEPS = 250, 36
_BUDGET = 5_000  # milliseconds, as `_costs` has them
_QUICK_SWEEPS, _QUICK_BUDGET = 500, 1_200
_ROUGH_SWEEPS, _ROUGH_BUDGET = (4, 30), 20
# Intervals need many draws of the variances, above all with few groups. A run spends at least this much on them.
_REFRESH_BUDGET, _REFRESH_SHARE = 300, 0.4  # milliseconds; and beside its sweeps
_SEARCHES, _MOST_PAIRS = 2, 8
_INTERCEPT_STEPS, _DRAWS_FOR_SHARES = 20, 20
_SLOW_ROUND = 250  # milliseconds, from which the warm-up is halved; so large a table settles quickly
_SMALL_CELL, _NOTABLE_SHARE = 8, 0.15  # rows; and of the unexplained variance, from which replicates are named


@dataclass(frozen=True, eq=False)
class Posterior:
    """Draws of the additive model's coefficients, with what is needed to read them.

    The design's blocks are, in order: the constant, the inputs, the imputations, groups and time, and the pairs.
    """

    task: Task
    family: Family
    inputs: list[Knots]
    pairs: list[Pair]
    design: Design
    dependence: Dependence
    basis: Any  # the design's, and then the field's
    draws: Array  # (draws, outputs, columns), in single precision and without the family's centres
    noise: Noise
    noise_deviation: float  # of a typical row, on the scale of the link
    is_exact: bool  # whether the draws are of the exact likelihood

    @cached_property
    def mean(self) -> Floats:
        """The model that predicts: the mean draw, without the pairs that most draws leave out."""
        mean: Floats = self.draws.mean(axis=0, dtype=float)
        for span in self.pair_spans.values():
            mean[self.draws[..., span].any(axis=2).mean(axis=0) < 0.5, span] = 0
        return mean

    @property
    def has_pairs(self) -> bool:
        return any(self.mean[:, span].any() for span in self.pair_spans.values())

    def span(self, j: int) -> slice:
        return self.design.spans[1 + j]

    @cached_property
    def pair_spans(self) -> dict[Pair, slice]:
        return dict(zip(self.pairs[::-1], self.design.spans[::-1], strict=False))

    @cached_property
    def shared(self) -> Floats:
        """The part of each row's predictors that is in no curve, such as its group's and its day's, centred."""
        coefficients = self.mean.copy()
        for span in (slice(self.span(len(self.inputs) - 1).stop), *self.pair_spans.values()):
            coefficients[:, span] = 0
        shared = (self.basis @ coefficients.T).T
        return np.asarray(shared - np.average(shared, axis=1, weights=self.task.weights)[:, None])

    @cached_property
    def predictors(self) -> Floats:
        return np.asarray((self.basis @ self.mean.T).T + self.family.centres[:, None])

    @cached_property
    def intercepts(self) -> Floats:
        """The intercepts for a new row, whose group and day are unknown. They keep the average prediction."""
        weights, family = self.task.weights, self.family
        without = self.predictors - self.shared
        wanted, shifts = np.average(family.mean(self.predictors), axis=1, weights=weights), np.zeros((len(without), 1))
        if family.link != "identity":
            for _ in range(_INTERCEPT_STEPS):
                got = np.average(family.mean(without + shifts), axis=1, weights=weights)
                shifts += np.log(wanted / got)[:, None]
        return np.asarray(without[:, 0] + shifts[:, 0] - self._of_inputs(self.task.X.iloc[:1])[:, 0])

    def predict(self, X: Any) -> Floats:
        """The linear predictors of new rows: (outputs, rows)."""
        return np.asarray(self._of_inputs(X) + self.intercepts[:, None])

    def trend_at(self, time: Floats | None) -> Floats:
        """What the trend and the season add to `predict` at these moments: (outputs, moments), or zeros."""
        total = np.zeros((len(self.mean), 1))
        spans = self.design.spans[: len(self.design.spans) - len(self.pairs)][::-1]
        for basis_at, span in zip(self.dependence.clock[::-1], spans, strict=False):
            assert time is not None
            usual = np.average(self.basis[:, span] @ self.mean[:, span].T, axis=0, weights=self.task.weights)
            total = total + (basis_at(time) @ self.mean[:, span].T - usual).T
        return total

    def _of_inputs(self, X: Any) -> Floats:
        bases = [basis_of(one.axis, X[one.name], one.period) for one in self.inputs]
        own = sparse.hstack(bases, format="csr") @ self.mean[:, 1 : self.span(len(bases) - 1).stop].T
        return np.asarray(
            sum((pair.basis(bases) @ self.mean[:, span].T for pair, span in self.pair_spans.items()), own).T
        )


def fit_posterior(task: Task, is_rough: bool = False, progress: bool | None = False) -> Posterior:
    """Sample the additive model. A rough fit has only a few draws, which is enough for their mean to predict."""
    fitter = _Fitter(task, is_rough)
    with Progress(Text("Fitting the additive model"), 3, progress) as bar:
        fitter.warm_up()
        bar.advance(1)
        draws = fitter.run()
        bar.advance(1)
        if not is_rough:
            fitter.start_again()
            draws += fitter.run()
        bar.advance(1)
    chain = fitter.chain
    assert chain.predictors is not None
    is_exact = fitter.family.is_exact or (chain.temperature == 1 and chain.field is None)
    deviation = float(np.sqrt(np.mean(fitter.variances)))
    parts = fitter.inputs, fitter.pairs, chain.design, fitter.dependence, chain.basis, np.concatenate(draws)
    posterior = Posterior(task, fitter.family, *parts, fitter.family.noise, deviation, is_exact)
    return replace(posterior, noise=fitter.with_shares(posterior))


class _Fitter:
    def __init__(self, task: Task, is_rough: bool) -> None:
        self.task, self.family, self._is_rough = task, family_of(task), is_rough
        self._random = np.random.default_rng([task.seed, 3])
        self.inputs, self.pairs = _inputs(task, len(self.family.centres), is_rough), list[Pair]()
        self._blocks = [constant_block(len(task.y)), *(input_block(one, len(self.inputs)) for one in self.inputs)]
        self._blocks += imputation_blocks(self.inputs)
        self._n_replicated = 0
        self.variances = list[float]()  # of a typical row's noise, in each sweep
        self.dependence = self._dependence_of()
        self.chain = Chain(
            self.family, Design(self._blocks + self.dependence.blocks), self.dependence.field, self._random
        )
        self.chain.begin([None] * len(self.family.centres))

    def warm_up(self) -> None:
        # Once curves may bend, they can pass through a few small cells and hide how alike their rows are.
        self.chain.sweep([], 1)
        self._look_for_replicates(_SMALL_CELL)
        self._adapt(4 if self._is_rough else 7)
        for _ in range(_SEARCHES):
            if not (found := find_pairs(self.inputs, self.chain.scores, self.pairs)):
                break
            self.pairs = (self.pairs + found)[:_MOST_PAIRS]
            self._rebuild(self.dependence)
            self._adapt(2 if self._is_rough else 3)
            if self._is_rough:
                break
        self._look_for_replicates(np.inf)
        assert self.chain.predictors is not None
        self.family.settle(self.chain.predictors, self.inputs)
        self.chain.refresh()
        self._adapt(2 if self._is_rough else 4)
        self.chain.temper()
        self._costs = _costs(self.chain)

    def start_again(self) -> None:
        """Begin a second run from the plainest terms, in the opposite order.

        Where two inputs could each explain an effect, each then gets its turn to take it.
        """
        chain = self.chain
        for regression in chain.regressions:
            regression.choose(regression.plainest)
        for _ in range(3):
            chain.sweep(chain.in_order(-1), 1)
        chain.sweep()

    def run(self) -> list[Array]:
        chain, draws = self.chain, []
        sweep, refresh = self._costs
        # An interval's ends rest on the few sweeps in which a curve bends, so a quick model gets more.
        most = _QUICK_SWEEPS if _QUICK_SWEEPS * sweep < _QUICK_BUDGET and not self._is_rough else _SWEEPS
        n_sweeps = int(np.clip(_BUDGET / sweep, _FEWEST_SWEEPS, most)) // 2
        n_refreshes = max(_REFRESH_SHARE * n_sweeps * sweep, 0 if self._is_rough else _REFRESH_BUDGET) / refresh
        for i in range(int(np.clip(_ROUGH_BUDGET / sweep, *_ROUGH_SWEEPS)) if self._is_rough else n_sweeps):
            drawn = chain.sweep(
                n_draws=min(_SWEEPS * DRAWS_A_SWEEP // 2 // n_sweeps, 8 if len(chain.regressions) > 1 else 30)
            )
            draws.append(drawn.astype(np.float32))
            self.variances.append(self.family.typical_variance(chain.precisions))
            if (i + 1) % min(int(1 + n_sweeps / n_refreshes), n_sweeps - 1) == 0:
                if not self.family.is_exact and chain.field is not None:  # whose scales go on moving
                    self.family.expand(chain.predictors_of(drawn[-8:]))
                chain.refresh()
        return draws

    def with_shares(self, posterior: Posterior) -> Noise:
        """The record of the noise, with the shares of the unexplained variance that groups and time take."""
        dependence, spans = self.dependence, posterior.design.spans[len(self._blocks) :]
        in_time = [i >= len(dependence.blocks) - len(dependence.clock) for i in range(len(dependence.blocks))]
        parts = [*zip(spans, in_time, strict=False), (slice(posterior.design.size, None), dependence.is_field_time)]
        variances, some = {}, posterior.draws[:: -(-len(posterior.draws) // _DRAWS_FOR_SHARES), 0]
        for is_time in (False, True):
            own = np.zeros(some.shape)
            for span in (span for span, kind in parts if kind == is_time):
                own[:, span] = some[:, span]
            variances[is_time] = float(np.mean([np.var(posterior.basis @ one) for one in own]))
        total = sum(variances.values()) + posterior.noise_deviation**2
        n_replicated = self._n_replicated if variances[False] / total > _NOTABLE_SHARE else 0
        return replace(
            posterior.noise,
            group_share=variances[False] / total if self.task.groups is not None or n_replicated else None,
            drift_share=None if self.task.time is None else variances[True] / total,
            n_replicated=n_replicated,
        )

    def _look_for_replicates(self, most_rows_a_cell: float) -> None:
        if self.task.cells is None or self._n_replicated:
            return
        distinct, cells = np.unique(self.task.cells, return_inverse=True)
        chain = self.chain
        if len(cells) / len(distinct) <= most_rows_a_cell and are_replicates(
            cells, chain.scores[0], chain.precisions[0]
        ):
            self._n_replicated = len(distinct)
            self._rebuild(self._dependence_of(cells))
            self._adapt(6, order=0)

    def _adapt(self, rounds: int, order: int = 1) -> None:
        for _ in range(rounds if sum(_costs(self.chain)) < _SLOW_ROUND else -(-rounds // 2)):
            drawn = self.chain.sweep(
                self.chain.in_order(order), 1 if self.family.is_exact and self.family.is_response_fixed else 8
            )
            if not self.family.is_exact:
                self.family.expand(self.chain.predictors_of(drawn))
            self.chain.refresh()

    def _dependence_of(self, cells: Ints | None = None) -> Dependence:
        groups = [*([] if self.task.groups is None else self.task.groups.T), *([] if cells is None else [cells])]
        y = self.task.y if self.task.classes is None else self.task.outcomes[:, -1]
        return dependence_of(groups, _timing(self.task, self.family), self.inputs, y)

    def _rebuild(self, dependence: Dependence) -> None:
        """Replace the chain by one over more terms, which goes on from the choices so far."""
        old = self.chain
        blocks = [*self._blocks, *dependence.blocks, *(pair.block(self.inputs) for pair in self.pairs)]
        self.chain = chain = Chain(self.family, Design(blocks), dependence.field, self._random)
        kept = old.design if dependence is self.dependence else Design(self._blocks)
        choices = [one.plainest for one in chain.regressions]
        for own, before in zip(choices, old.choices, strict=True):
            own[: len(kept.terms)] = before[: len(kept.terms)]
        self.dependence = dependence
        chain.take_over(old, kept.size)
        chain.begin(choices)


def _inputs(task: Task, n_outputs: int, is_rough: bool) -> list[Knots]:
    """Each input's knots. In a very wide table, only the numbers that go most with the target get many."""
    inputs = task.inputs
    names = [name for name in inputs.names if task.X[name].notna().any()]  # a fold may lack all of a gappy one
    numbers = [name for name in names if name not in inputs.levels]
    fine = (
        numbers
        if len(numbers) <= _MOST_FINE
        else sorted(numbers, key=lambda name: -_bend(task, name))[: _MOST_FINE // 3]
    )
    share = _ALL_KNOTS / max(min(len(numbers), _MOST_FINE), 1) / np.sqrt(n_outputs) / (2 if is_rough else 1)
    most = dict.fromkeys(fine, int(np.clip(share * (1 if fine is numbers else 2), *_KNOTS)))
    categorical = task.columns.categorical
    return [
        knots_of(task.X[name], name in categorical, task.weights, most.get(name, _COARSE), inputs.periods.get(name))
        for name in names
    ]


def _bend(task: Task, name: str) -> float:
    """The target's sum of squares between an input's deciles."""
    deciles = (task.X[name].rank(pct=True).fillna(1.1).to_numpy() * 9.999).astype(int)
    y = task.outcomes[:, -1] - task.outcomes[:, -1].mean()
    return float((np.bincount(deciles, y) ** 2 / np.bincount(deciles).clip(1)).sum())


def _timing(task: Task, family: Family) -> Timing | None:
    if task.time is None or not np.ptp(task.time):
        return None
    has_seasons = False
    if task.is_dated:
        months = pd.to_datetime(task.time, unit="D").month
        has_seasons = not (task.X.groupby(months.to_numpy()).nunique().mean() <= 1.5).any()
    return Timing(task.time, task.columns.time not in task.inputs.names, has_seasons, family.rows_a_state)


def _costs(chain: Chain) -> tuple[float, float]:
    """Roughly the milliseconds of a sweep and of a refresh. They follow from sizes, so that a fit repeats."""
    basis, size = chain.design.basis, chain.design.size
    n_used = max(len(one.structure.slots) for one in chain.regressions)
    n_steps = 1 if chain.family.is_response_fixed and chain.family.is_exact else 2 * DRAWS_A_SWEEP
    sweep = min(len(chain.design.terms) / 2, 45) * (0.25 + n_used**2 / 1e5) + n_steps * basis.nnz / 5e5
    products = basis.shape[0] * size**2 / 3e7 if is_dense(basis) else basis.nnz**2 / basis.shape[0] / 1.2e5
    absorbed = 0 if chain.field is None else 5 + (chain.basis.shape[1] - size) * size**2 / 3e7
    return len(chain.regressions) * sweep, len(chain.regressions) * (1 + products + absorbed + size**2 / 3e5)
