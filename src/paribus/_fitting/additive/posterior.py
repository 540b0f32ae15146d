"""Fitting one output: short runs settle the noise and the pairs to try, and then several chains are drawn."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paribus._fitting.additive.dependence import Dependence
from paribus._fitting.additive.design import Design, Features
from paribus._fitting.additive.likelihood import Likelihood, Working
from paribus._fitting.additive.sampler import LEFT_OUT, Chain, Sampler, Statistics, Swept
from paribus._results.curve_draws import unlinked
from paribus._results.provenance import Noise
from paribus._types import Bools, Floats, Ints

DRAWS_A_SWEEP = 3
_CHAINS, _WARM_UP, _SWEEPS = 4, 12, 80
_PILOT_SWEEPS, _ROUGH_SWEEPS = 12, 6
_FREE_AT_START = 10
_DOUBLED_UP_TO = (200, 120)  # columns in the model, for a first doubling of the chains and for a second
_MIXED = 1.15  # the largest R-hat of chains that agree
_NEGLIGIBLE = 0.01  # a gap between chains, beside the target's spread
_ALL_PAIRS, _BEST_PAIRS, _SCREENED_FEATURES, _SCREENED_ROWS = 15, 8, 20, 4_000
_MOST_STEP = 2.0  # of the link, in one round
_FEW_GROUPS = 50
_KEPT_PAIR = 0.3  # the chance from which a pair is part of the model that predicts
TWINS = 0.85  # the likeness from which two features may pass an effect between them


@dataclass(frozen=True, eq=False)
class Posterior:
    """Draws are in order of chains, and on the scale of the link."""

    design: Design
    likelihood: Likelihood
    working: Working
    dependence: Dependence | None
    coefficients: Floats  # (draws, columns of the design)
    choices: Ints  # (draws, terms)
    mean: Floats
    shared: Floats  # the part of each row's residual that its group or its time explains
    variance: float  # of the working response
    unmixed: tuple[int, ...]  # the features on which the chains still disagree

    @cached_property
    def model(self) -> Floats:
        """The coefficients that predict new rows, whose groups and drift are unknown."""
        design, likelihood, coefficients = self.design, self.likelihood, self.mean.copy()
        coefficients[design.unexplained] = 0
        for pair, block in design.pairs.items():
            coefficients[block] *= self.is_in(pair).mean() >= _KEPT_PAIR
        if likelihood.link == "logit":
            return np.asarray(coefficients * self.attenuation)
        if likelihood.link == "log":
            weights = likelihood.weights * likelihood.exposure
            coefficients[-1] += np.log(weights @ likelihood.y / (weights @ np.exp(design.times(coefficients))))
        return coefficients

    @property
    def attenuation(self) -> float:
        """Log-odds that are averaged over groups are nearer zero than those within one."""
        return float((1 + 0.346 * self.shared.var()) ** -0.5) if self.likelihood.link == "logit" else 1.0

    @property
    def noise(self) -> Noise:
        group, drift = (None, None) if self.dependence is None else self.dependence.ratios
        total = (group or 0) + (drift or 0) + 1 / float(self.working.weights.mean())
        working = self.working
        return Noise(
            group and group / total, drift and drift / total, working.is_uneven, working.n_outliers, working.dispersion
        )

    def is_in(self, features: tuple[int, ...], role: str | None = None) -> Bools:
        """In which draws the model has a term of just these features."""
        own = [term.features == features and role in (None, term.role) for term in self.design.terms]
        return np.asarray((self.choices[:, own] != LEFT_OUT).any(axis=1))

    def held_out(self, training: Ints, others: Ints, seed: int) -> Floats:
        """Predictions for some rows by a fresh, short chain on others. It keeps the noise and the pairs to try."""
        random, likelihood = np.random.default_rng(seed), self.likelihood
        sampler = Sampler(self.design, _statistics(self.design, self.working, self.dependence, training))
        mean = _pilot(Chain(sampler, random, _lines(self.design), self.variance), _ROUGH_SWEEPS)[0] * likelihood.unit
        mean[self.design.unexplained] = 0
        return unlinked(likelihood.link, (likelihood.origin + self.design.times(mean, others)) * self.attenuation)


def fit_posterior(
    features: Features, likelihood: Likelihood, dependence: Dependence | None, groups: Ints | None, seed: int
) -> Posterior:
    random = np.random.default_rng([seed, 3])
    design, working = Design(features), likelihood.first()
    twins = [(a, b) for a, b in np.argwhere(np.triu(features.likeness, 1) >= TWINS).tolist()]
    choices, variance, mean, fitted = _lines(design), 0.5, np.zeros(design.size), np.zeros(features.n_rows)
    shared = np.zeros(features.n_rows)
    for round_ in range(10):
        if round_ in (1, 2):
            design, choices, mean = _with_pairs(design, choices, mean, working, shared)
        if dependence is not None and round_ < 5:
            _estimate(dependence, design, mean, working, groups)
        chain = Chain(Sampler(design, _statistics(design, working, dependence), twins), random, choices, variance)
        mean, draws = _pilot(chain)
        choices, variance, before, fitted = chain.choices, chain.variance, fitted, design.times(mean)
        if dependence is not None:
            shared = dependence.effects(working.response - fitted, working.weights)
        fitted, step = fitted + shared, _MOST_STEP / likelihood.unit
        if likelihood.link == "logit" or (likelihood.link == "log" and round_):
            fitted = before + np.clip(fitted - before, -step, step)
        doubts = design.times(draws.T).var(axis=1) if likelihood.link == "identity" else None
        working = likelihood.given(fitted, features, doubts)
        moved = np.sqrt(np.average((fitted - before) ** 2, weights=working.weights)) * likelihood.unit
        if round_ >= 2 and (likelihood.link == "identity" or moved < 0.03 + 1.5 / np.sqrt(features.n_rows)):
            break
    if dependence is not None:
        _estimate(dependence, design, mean, working, groups)
    sampler = Sampler(design, _statistics(design, working, dependence), twins)
    mean, draws, drawn, unmixed = _run_chains(sampler, choices, variance, random)
    mean, draws = mean * likelihood.unit, draws * likelihood.unit
    mean[-1] += likelihood.origin
    draws[:, -1] += likelihood.origin
    return Posterior(
        design, likelihood, working, dependence, draws, drawn, mean, shared * likelihood.unit, variance, unmixed
    )


def rough_residuals(features: Features, likelihood: Likelihood, seed: int) -> Floats:
    """Of one short run on a quantity, with independent noise and no pairs."""
    design, working = Design(features), likelihood.first()
    working = working._replace(response=(likelihood.y - likelihood.origin) / likelihood.unit)
    chain = Chain(Sampler(design, _statistics(design, working, None)), np.random.default_rng(seed), _lines(design), 0.5)
    return np.asarray((working.response - design.times(_pilot(chain, _ROUGH_SWEEPS)[0])) * likelihood.unit)


def _lines(design: Design) -> Ints:
    return np.array([0 if term.role == "main" else LEFT_OUT for term in design.terms], np.int64)


def _statistics(
    design: Design, working: Working, dependence: Dependence | None, rows: Ints | None = None
) -> Statistics:
    gram = design.gram(working.response, working.weights, slice(None) if rows is None else rows)
    if dependence is not None:
        weights = working.weights
        if rows is not None:
            weights = weights * np.isin(np.arange(len(weights)), rows)
        gram -= dependence.shared(design.sums(dependence.summing(weights), working.response), weights)
    n_rows = len(working.weights if rows is None else rows)
    return Statistics(gram, n_rows, working.least_variance, working.is_variance_known, working.inflation)


def _pilot(chain: Chain, n_sweeps: int = _PILOT_SWEEPS) -> tuple[Floats, Floats]:
    """The mean of the coefficients, and some draws."""
    swept = [chain.sweep(3, is_thorough=i < 2) for i in range(n_sweeps)]
    return chain.sampler.coefficients(swept[n_sweeps // 3 :])


def _estimate(dependence: Dependence, design: Design, mean: Floats, working: Working, groups: Ints | None) -> None:
    features, mean = design.features, mean.copy()
    if groups is not None and groups.max() < _FEW_GROUPS:
        # A shape in what is the same within each group could fit the groups' noise, and hide it.
        for knots, block in zip(features.knots, features.blocks, strict=True):
            scores = (knots.hats @ knots.scores)[:, :1].ravel()
            if scores.size and (np.bincount(groups, scores) / np.bincount(groups))[groups].var() > 0.8 * scores.var():
                mean[block] = 0
    lines = [one.hats @ one.line[:, one.line.shape[1] > 1 :] for one in features.knots]
    columns = np.hstack([np.ones((features.n_rows, 1)), *lines])
    known = working.least_variance * working.inflation if working.is_variance_known else None
    dependence.estimate(columns, working.response - design.times(mean), working.weights, known)


def _with_pairs(
    design: Design, choices: Ints, mean: Floats, working: Working, shared: Floats
) -> tuple[Design, Ints, Floats]:
    """The design with the pairs that are worth trying, and the state of the fit in its terms."""
    features = design.features
    sizes = [one.mass @ mean[block] ** 2 for one, block in zip(features.knots, features.blocks, strict=True)]
    usable = [j for j in np.argsort(sizes)[::-1].tolist() if features.knots[j].n_points > 1][:_SCREENED_FEATURES]
    pairs = list(itertools.combinations(sorted(usable), 2))
    if len(pairs) > _ALL_PAIRS or features.n_rows > _SCREENED_ROWS:
        in_use = {term.features for term, choice in zip(design.terms, choices, strict=True) if choice != LEFT_OUT}
        gains = _pair_gains(design, pairs, mean, working, shared)
        ranked = sorted(pairs, key=lambda pair: (pair not in in_use, -gains[pair]))
        pairs = sorted(ranked[: _BEST_PAIRS if features.n_rows > _SCREENED_ROWS else _ALL_PAIRS])
        pairs = [pair for pair in pairs if pair in in_use or gains[pair] > 0 or features.n_rows <= _SCREENED_ROWS]
    if pairs == list(design.pairs):
        return design, choices, mean
    wider = Design(features, pairs)
    chosen = {
        (term.role, term.features, term.is_whole): choice for term, choice in zip(design.terms, choices, strict=True)
    }
    moved = np.zeros(wider.size)
    moved[: design.hats.shape[1]] = mean[: design.hats.shape[1]]
    moved[wider.unexplained.start :] = mean[design.unexplained.start :]
    for pair in set(pairs) & set(design.pairs):
        moved[wider.pairs[pair]] = mean[design.pairs[pair]]
    return wider, np.array([chosen.get((one.role, one.features, one.is_whole), LEFT_OUT) for one in wider.terms]), moved


def _pair_gains(
    design: Design, pairs: list[tuple[int, int]], mean: Floats, working: Working, shared: Floats
) -> dict[tuple[int, int], float]:
    """What each pair explains of the residuals beyond chance, as a chi-square, once its own features are refitted."""
    features = design.features
    rows = np.arange(0, features.n_rows, -(-features.n_rows // (5 * _SCREENED_ROWS)))
    roots = np.sqrt(working.weights[rows])[:, None]
    errors = (working.response[rows] - shared[rows] - design.times(mean, rows)) * roots[:, 0]
    errors /= errors.std() or 1
    factors = [one.hats[rows] @ one.factors for one in features.knots]
    gains = {}
    for a, b in pairs:
        product = (factors[a][:, :, None] * factors[b][:, None, :]).reshape(len(rows), -1)
        columns = np.hstack([np.ones((len(rows), 1)), factors[a], factors[b], product]) * roots
        products = columns.T @ columns
        factor = np.linalg.cholesky(products + 1e-6 * products[0, 0] * np.eye(len(products)))
        squares = np.linalg.solve(factor, errors @ columns)[-product.shape[1] :] ** 2
        gains[a, b] = float(max(squares[0] - 4, squares.sum() - 1.5 * len(squares) - 4))
    return gains


def _run_chains(
    sampler: Sampler, choices: Ints, variance: float, random: np.random.Generator
) -> tuple[Floats, Floats, Ints, tuple[int, ...]]:
    """Chains from the pilot's state, from lines, and from free curves. They run longer until they agree."""
    design, lines = sampler.design, _lines(sampler.design)
    free = lines.copy()
    free[random.permutation(sampler.roles["waves"])[:_FREE_AT_START]] = 0
    starts = [choices, lines, free, np.where(lines == 0, 0, choices)]
    chains = [Chain(sampler, random, start, variance) for start in starts]
    for chain, i in itertools.product(chains, range(_WARM_UP)):
        chain.sweep(is_thorough=i < 2)
    runs: list[list[Swept]] = [[] for _ in chains]
    for widest in (*_DOUBLED_UP_TO, 0):
        for chain, run in zip(chains, runs, strict=True):
            run += [chain.sweep(DRAWS_A_SWEEP) for _ in range(len(run) or _SWEEPS)]
        swept = [one for run in runs for one in run[:: len(run) // _SWEEPS]]
        mean, draws = sampler.coefficients(swept)
        unmixed = _unmixed(design.features, draws)
        if not unmixed or len(swept[-1].candidates) > widest:
            break
    return mean, draws, np.repeat([one.choices for one in swept], DRAWS_A_SWEEP, axis=0), unmixed


def _unmixed(features: Features, draws: Floats) -> tuple[int, ...]:
    """The features whose curves differ more between the chains than chance explains."""
    found = []
    for j, (knots, block) in enumerate(zip(features.knots, features.blocks, strict=True)):
        curves = draws[:, block].reshape(_CHAINS, -1, knots.size)
        within, between = (
            knots.mass @ one for one in (curves.var(axis=1).mean(axis=0), curves.mean(axis=1).var(axis=0, ddof=1))
        )
        if within + between > _MIXED**2 * within + _NEGLIGIBLE**2:
            found.append(j)
    return tuple(found)
