"""The sampler itself: against exact enumeration, against quadrature, and by simulation-based calibration."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special, stats

from paribus._fitting.additive.chain import Chain
from paribus._fitting.additive.dependence import DriftField, GroupField
from paribus._fitting.additive.families import family_of
from paribus._fitting.additive.sampler import Regression, _cross_product
from paribus._fitting.additive.terms import Block, Design, Scales, Term, constant_block
from paribus._fitting.inputs import Inputs
from paribus._fitting.roles import Columns
from paribus._fitting.task import Task

N_ROWS = 12


def drift_covariance(time, scale, reach):
    return scale**2 * np.exp(-np.abs(time[:, None] - time) / reach)


def tiny_model(random, kind):
    """A design, a field with its parameters, and that field's covariance over the rows."""
    terms = [
        Term(random.normal(size=(N_ROWS, 3)), Scales.even(0.3, 1.0), np.array([0.5, 0.3, 0.2])),
        Term(random.normal(size=(N_ROWS, 2)), Scales.even(0.5).seldom(0.4)),
        Term(random.normal(size=(N_ROWS, 2)), Scales.even(0.7).seldom(0.5), np.array([0.5, 0.5])),
    ]
    design = Design([constant_block(N_ROWS), Block(sparse.csr_array(np.eye(N_ROWS)), terms)])
    codes, x, time = np.arange(N_ROWS) % 4, random.normal(size=N_ROWS), np.sort(random.uniform(0, 9, N_ROWS))
    if kind == "groups":
        covariance = (codes[:, None] == codes) * (0.8**2 + 0.4**2 * np.outer(x, x))
        return design, GroupField(codes, [x[:, None]]), np.log([0.8, 0.4]), covariance
    if kind == "drift":
        return design, DriftField(time, N_ROWS), np.log([0.8, 2.0]), drift_covariance(time, 0.8, 2.0)
    return design, None, None, np.zeros((N_ROWS, N_ROWS))


def enumerated(design, y, noise, shared):
    """Each structure's probability, and the mean fit, from the rows' whole covariance."""
    options = []
    for span, term in design.terms:
        columns = design.basis[:, span] @ term.columns
        own = [(columns, 1.0)] if term.prior is None else [(columns[:, [k]], p) for k, p in enumerate(term.prior)]
        scales = list(zip(*term.scales, strict=True))
        options.append(
            [
                ((i, k), s**2 * c @ c.T, chance * p)
                for i, (s, chance) in enumerate(scales)
                for k, (c, p) in enumerate(own)
            ]
        )
    chances, fits = {}, {}
    for choice in itertools.product(*options):
        key, signal = tuple(one[0] for one in choice), sum(one[1] for one in choice) + shared
        chances[key] = np.prod([one[2] for one in choice]) * stats.multivariate_normal(cov=signal + noise).pdf(y)
        fits[key] = signal @ np.linalg.solve(signal + noise, y)
    total = sum(chances.values())
    return {key: one / total for key, one in chances.items()}, sum(chances[key] / total * fits[key] for key in fits)


@pytest.mark.parametrize("kind", ["plain", "groups", "drift"])
def test_the_gaussian_step_visits_each_structure_as_often_as_enumeration_says(kind):
    random = np.random.default_rng(0)
    design, field, parameters, shared = tiny_model(random, kind)
    y, precisions = random.normal(0, 1.3, N_ROWS), random.uniform(0.5, 2, N_ROWS)
    chances, fit = enumerated(design, y, np.diag(1 / precisions), shared)

    regression = Regression(design, field, 1.0, random)
    if field is not None:
        regression.field.parameters = parameters
    regression.set_precisions(precisions)
    regression.set_response(y)
    visits, draws = [], []
    for _ in range(3_000):
        regression.sweep([1, 2, 3])
        visits.append(tuple(map(tuple, regression.structure.choices.tolist())))
        draws.append(regression.draw(1)[0])
    seen = pd.Series(visits).value_counts(normalize=True).to_dict()
    assert max(abs(seen.get(key, 0) - chance) for key, chance in chances.items()) < 0.025
    basis = design.basis if field is None else sparse.hstack([design.basis, field.basis])
    assert_allclose(basis @ np.mean(draws, axis=0), fit, atol=0.06)


def test_a_fields_parameters_follow_their_exact_posterior():
    random, time = np.random.default_rng(1), np.arange(30.0)
    y = random.multivariate_normal(np.zeros(30), drift_covariance(time, 1, 4) + 0.25 * np.eye(30))
    field = DriftField(time, 30)
    grid = np.array(list(itertools.product(*(np.linspace(*bounds, 30) for bounds in field.bounds))))
    weights = [
        stats.multivariate_normal(cov=drift_covariance(time, *np.exp(one)) + 0.25 * np.eye(30)).pdf(y) for one in grid
    ]
    step, drawn = Regression(Design([constant_block(30)]), field, 1.0, random).field, []
    for _ in range(600):
        step.resample(y, np.full(30, 4.0))
        drawn.append(step.parameters.copy())
    assert_allclose(np.mean(drawn, axis=0), np.average(grid, axis=0, weights=weights), atol=0.15)


def task_of(y, response, **more):
    X, classes = pd.DataFrame({"x": np.zeros(len(y))}), np.unique(y) if response == "classes" else None
    return Task(X, y, response, Columns("y"), classes, Inputs(["x"], [], [], [], 1), 0, **more)


def slopes_drawn(task, x, random, n_sweeps, temperature=1.0):
    """Draws of each output's slope, whose prior is standard normal."""
    family = family_of(task)
    family.unit = 1.0
    line = Block(sparse.csr_array(x[:, None]), [Term(np.ones((1, 1)), Scales.even(1.0))])
    chain = Chain(family, Design([constant_block(len(x)), line]), None, random)
    chain.begin([None] * len(family.centres))
    for round_ in range(4):
        drawn = chain.sweep([], 8)
        family.expand(chain.predictors_of(drawn))
        if round_ == 2:
            family.settle(chain.predictors, [])
        chain.refresh()
    chain.temperature, chain.is_warm, draws = temperature, True, []
    for _ in range(n_sweeps):
        draws.append(chain.sweep([], 3)[-1, :, 1])
        chain.refresh()
    return np.array(draws)


def counts(random, eta):
    size = np.exp(random.uniform(np.log(0.5), np.log(1e3)))
    return task_of(random.poisson(3 * np.exp(eta) * random.gamma(size, 1 / size, len(eta))).astype(float), "counts")


def censored(random, eta):
    y = eta + random.normal(size=len(eta))
    return task_of(y.clip(-0.3, 1.5), "quantity", censored=(y > 1.5).astype(int) - (y < -0.3))


def trials(random, eta):
    n, c = random.integers(2, 30, len(eta)).astype(float), np.exp(random.uniform(np.log(3), np.log(1e4)))
    chances = random.beta(c * special.expit(eta), c * special.expit(-eta))
    return task_of(random.binomial(n.astype(int), chances) / n, "shares", trials=n)


FAMILIES = {
    "normal": lambda random, eta: task_of(eta + random.normal(size=len(eta)), "quantity"),
    "student": lambda random, eta: task_of(eta + random.standard_t(2.5, len(eta)), "quantity"),
    "censored": censored,
    "counts": counts,
    "trials": trials,
    "shares": lambda random, eta: task_of(random.beta(8 * special.expit(eta), 8 * special.expit(-eta)), "shares"),
    "two classes": lambda random, eta: task_of(random.random(len(eta)) < special.expit(eta), "classes"),
}


def assert_calibrated(ranks, n_draws):
    """The truth is like one more draw (Talts et al. 2018), so its rank is uniform."""
    shares = (np.array(ranks) + np.random.default_rng(0).random(len(ranks))) / (n_draws + 1)
    assert stats.kstest(shares, "uniform").pvalue > 0.005
    assert 0.75 < special.ndtri(shares).std() < 1.3


@pytest.mark.parametrize("name", FAMILIES)
def test_the_true_slopes_rank_among_its_draws_is_uniform(name):
    random, ranks = np.random.default_rng(2), []
    for _ in range(60):
        x, slope = random.uniform(-1, 1, 60), random.normal()
        ranks.append((slopes_drawn(FAMILIES[name](random, slope * x), x, random, 12) < slope).sum())
    assert_calibrated(ranks, 12)


def test_the_same_for_a_difference_of_three_classes_slopes():
    random, ranks = np.random.default_rng(3), []
    for _ in range(50):
        x, slopes = random.uniform(-1, 1, 80), random.normal(size=3)
        task = task_of((np.outer(x, slopes) + random.gumbel(size=(80, 3))).argmax(axis=1), "classes")
        ranks.append((slopes_drawn(task, x, random, 10) @ [1, -1, 0] < slopes[0] - slopes[1]).sum())
    assert_calibrated(ranks, 10)


@pytest.mark.parametrize(("n_rows", "temperature"), [(25, 1.0), (1_000, np.inf)])
def test_logistic_draws_match_quadrature_when_corrected_and_on_many_rows_without(n_rows, temperature):
    random = np.random.default_rng(4)
    x = random.normal(size=n_rows)
    y = random.random(n_rows) < special.expit(1.5 * x - 1)
    intercepts, slopes = np.meshgrid(np.linspace(-5, 3, 121), np.linspace(-1, 5, 121))
    eta = intercepts[..., None] + slopes[..., None] * x
    log_density = (y * eta - np.logaddexp(0, eta)).sum(axis=-1) - slopes**2 / 2 - intercepts**2 / 200
    weights = special.softmax(log_density)
    mean = (weights * slopes).sum()
    deviation = np.sqrt((weights * (slopes - mean) ** 2).sum())
    drawn = slopes_drawn(task_of(y, "classes"), x, random, 700, temperature)
    assert drawn.mean() == pytest.approx(mean, abs=0.15 * deviation)
    assert drawn.std() == pytest.approx(deviation, rel=0.1)


@pytest.mark.parametrize(("n_rows", "density"), [(50, 0.02), (20_000, 0.03), (5_000, 0.2)])
def test_the_cross_product_is_the_dense_one(n_rows, density):
    random = np.random.default_rng(0)
    basis = random.normal(size=(n_rows, 200)) * (random.random((n_rows, 200)) < density)
    basis[:, 0], basis[:, -1] = 1, 0
    precisions = random.uniform(0.5, 2, n_rows)
    assert_allclose(_cross_product(sparse.csr_array(basis), precisions), basis.T * precisions @ basis, atol=1e-8)


def test_a_new_variance_gives_the_draws_of_a_fresh_start():
    random = np.random.default_rng(0)
    design, y, precisions = tiny_model(random, None)[0], random.normal(size=N_ROWS), random.uniform(1, 2, N_ROWS)
    draws = []
    for first in (3 * precisions, np.ones(N_ROWS)):  # only the first can be scaled
        regression = Regression(design, None, 1.0, np.random.default_rng(1))
        regression.set_precisions(first)
        regression.set_precisions(precisions)
        regression.set_response(y)
        regression.sweep([1, 2, 3] * 5)
        draws.append(regression.draw(4))
    assert_allclose(*draws, atol=1e-9)
