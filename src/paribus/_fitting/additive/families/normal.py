"""Quantities: y = η + noise, where the noise may be uneven, heavy in both tails, or cut off at a limit."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from paribus._fitting.additive.families.base import Family, LaplaceFamily
from paribus._fitting.additive.knots import Knots
from paribus._fitting.additive.sampler import Random, pick, slice_step
from paribus._fitting.task import Task
from paribus._results.provenance import Noise
from paribus._types import Floats, Ints

_SPREAD_BOUNDS = np.log([1e-3, 1e3])  # of the noise, in units: below it, rounding would break the factorisation
_DEGREES_BOUNDS, _FIRST_DEGREES = np.log([1.5, 50]), 4.0
_UNEVENNESS, _ANY_UNEVEN = np.array([30.0, 10, 4, 1.5, 0.6]), 0.25  # shapes of the bins' gamma factors; a prior chance
_MOST_BINS, _MOST_BINNED = 12, 20
_BINNED_TAILS, _FEWEST_IN_A_BIN = np.array([0.004, 0.02]), 15
_MOST_SLIPS, _SLIP, _SLIP_GAP = 3, 6.0, 2.0  # in standard deviations; and beside the next largest error
_FAR = 3.0  # standard deviations, from which an error is in a tail


class Normal(Family):
    """Row i has the precision wᵢ λᵢ Πⱼ fⱼ(binⱼ(i)) / σ².

    Each fⱼ is 1, or a gamma factor for each bin of one input or of the fit. The λᵢ are 1, or gamma factors that make
    the noise Student's t. That would turn a curve of averages into one of modes if the tails were uneven, so it is
    kept only where they are even.
    """

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.centres = np.array([np.median(task.y)])
        self.y: Floats = task.y - self.centres[0]
        self.unit = _spread_without_slips(self.y)
        self.variance, self.degrees = self.unit**2, _FIRST_DEGREES
        self._tails = (_FIRST_DEGREES + 1) / (_FIRST_DEGREES + self.y**2 / self.variance)
        self._is_settled, self._kurtosis, self._slips = False, 3.0, np.zeros(0, np.int64)
        self._bins: list[Ints] = []
        self._factors: list[Floats] = []
        self._uneven, self._times_uneven = np.ones(len(self.y)), [0]

    def start(self) -> Floats:
        most = (self.unit * np.exp(_SPREAD_BOUNDS[0])) ** -2
        return np.asarray(self.weights * np.minimum(self._tails * self._uneven / self.variance, most))[None]

    def response(self, output: int, predictors: Floats | None) -> Floats:
        return self.y

    def precisions(self, predictors: Floats, random: Random) -> Floats:
        squares = self.weights * (self.y - predictors[0]) ** 2
        if self.degrees < np.inf:
            self._draw_tails(squares * self._uneven / self.variance, random)
        squares *= self._tails
        if self._bins:
            self._draw_factors(squares / self.variance, random)
        # Weighting the squares again gives the right variance both for weights of precision and of sampling.
        total = self.weights @ (squares * self._uneven) / random.chisquare(self.weights.sum())
        self.variance = max(total, (self.unit * np.exp(_SPREAD_BOUNDS[0])) ** 2)
        return self.start()

    def settle(self, predictors: Floats, inputs: Sequence[Knots]) -> None:
        errors = np.sqrt(self.weights) * (self.y - predictors[0])
        errors /= max(np.median(np.abs(errors)) / 0.6745, np.sqrt(self.variance))
        self._slips, self._is_settled = _slips(errors, self.task.time), True
        rest = errors.copy()
        rest[self._slips] = 0
        if not _are_tails_heavy_and_even(rest, inputs):
            self.degrees, self._tails = np.inf, np.ones(len(errors))
            self._tails[self._slips] = 1e-4 / errors[self._slips] ** 2
            self._kurtosis = max(float(np.mean(rest**4) / max(np.mean(rest**2), 1e-100) ** 2), 3.0)
        count = min(int(len(errors) / (12 * (self._kurtosis - 1))), _MOST_BINS)
        if count >= 2:
            binned = [_bins_of(predictors[0], count), *(_input_bins(one, count) for one in inputs)]
            squares = np.minimum(np.abs(rest), 2 * _FAR) - np.minimum(np.abs(rest), 2 * _FAR).mean()
            binned.sort(key=lambda bins: -(np.bincount(bins, squares) ** 2 / np.maximum(np.bincount(bins), 1)).sum())
            self._bins = binned[:_MOST_BINNED]
            self._factors = [np.ones(bins.max() + 1) for bins in self._bins]

    @property
    def noise(self) -> Noise:
        rows = tuple((self._slips if self.task.places is None else self.task.places[self._slips]).tolist())
        degrees = None if self.degrees == np.inf else self.degrees
        return Noise(
            is_uneven=bool(np.mean(self._times_uneven) > 0.5), n_outliers=len(rows), tail_degrees=degrees, slips=rows
        )

    def _draw_tails(self, squares: Floats, random: Random) -> None:
        some = squares[:: -(-len(squares) // 20_000)]

        def log_density(log_degrees: float) -> float:
            half = np.exp(log_degrees) / 2
            constant = special.gammaln(half + 0.5) - special.gammaln(half) - np.log(half) / 2
            return float(len(some) * constant - (half + 0.5) * np.log1p(some / (2 * half)).sum())

        if self._is_settled:
            self.degrees = float(np.exp(slice_step(log_density, np.log(self.degrees), _DEGREES_BOUNDS, random)))
        self._tails = random.chisquare(self.degrees + 1, len(squares)) / (self.degrees + squares)

    def _draw_factors(self, squares: Floats, random: Random) -> None:
        """A squared error is taken as gamma, with the shape that its kurtosis implies: a half, for normal noise."""
        shape, chance = 1 / (self._kurtosis - 1), _ANY_UNEVEN / len(self._bins)
        prior, a = np.log([1 - chance, *[chance / len(_UNEVENNESS)] * len(_UNEVENNESS)]), _UNEVENNESS[:, None]
        for i, bins in enumerate(self._bins):
            self._uneven /= self._factors[i][bins]
            counts, sums = shape * np.bincount(bins), shape * np.bincount(bins, squares * self._uneven)
            odds = a * np.log(a) - special.gammaln(a) + special.gammaln(a + counts) - (a + counts) * np.log(a + sums)
            picked = pick(prior + np.append(-sums.sum(), odds.sum(axis=1)), random)
            own = _UNEVENNESS[picked - 1]
            self._factors[i] = random.gamma(own + counts) / (own + sums) + 1e-6 if picked else np.ones(len(sums))
            self._uneven *= self._factors[i][bins]
        self._times_uneven.append(int(any((one != 1).any() for one in self._factors)))


class Censored(LaplaceFamily):
    """Normal noise, where some rows hold only a limit (Tobin 1958). Their likelihood is the chance Φ of passing it."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        assert task.censored is not None
        self.centres = np.array([np.median(task.y)])
        self._rows = np.flatnonzero(task.censored)
        self._sides = task.censored[self._rows]
        self.unit = _spread_without_slips(task.y) / max(float(np.mean(task.censored == 0)), 0.3)
        self.deviation = self.unit
        self._around = task.y[None, None].astype(float)

    @property
    def bend_width(self) -> float:
        return self.deviation

    def typical_variance(self, precisions: Floats) -> float:
        return self.deviation**2

    def log_likelihood(self, output: int, own: Floats) -> Floats:
        return censored_log_density(self.task, own, np.log(self.deviation))

    def derivatives(self, own: Floats) -> tuple[Floats, Floats]:
        slopes, curvatures = (self.task.y - own) / self.deviation, np.ones(own.shape)
        beyond = -self._sides * slopes[..., self._rows]
        mills = np.sqrt(2 / np.pi) / special.erfcx(-beyond / np.sqrt(2))  # φ / Φ
        slopes[..., self._rows], curvatures[..., self._rows] = (
            self._sides * mills,
            (mills * (mills + beyond)).clip(0, 1),
        )
        return slopes / self.deviation, curvatures / self.deviation**2

    def resample(self, predictors: Floats, random: Random) -> None:
        def log_density(log_deviation: float) -> float:
            return float(self.weights @ censored_log_density(self.task, predictors[0], log_deviation))

        bounds = _SPREAD_BOUNDS + np.log(self.unit)
        self.deviation = float(np.exp(slice_step(log_density, np.log(self.deviation), bounds, random)))

    @property
    def noise(self) -> Noise:
        return Noise(n_censored=len(self._rows))


def censored_log_density(task: Task, means: Floats, log_deviation: Floats | float) -> Floats:
    """Each row's log-likelihood: the normal density of a value that was seen, or the chance of passing its limit."""
    errors = (task.y - means) / np.exp(log_deviation)
    density = -(errors**2) / 2 - log_deviation
    if task.censored is not None:
        rows = np.flatnonzero(task.censored)
        density[rows] = special.log_ndtr(-task.censored[rows] * errors[rows])
    return np.asarray(density)


def censored_constant(task: Task) -> Floats:
    """The likeliest mean and log standard deviation, for a model without inputs."""
    centre, unit = task.y.mean(), task.y.std() or 1.0

    def loss(standard: Floats) -> float:
        density = censored_log_density(task, centre + unit * standard[:1], np.log(unit) + standard[1])
        return -float(np.average(density, weights=task.weights))

    found = optimize.minimize(loss, np.zeros(2), bounds=[(-20, 20), (-5, 5)]).x
    return np.array([centre + unit * found[0], np.log(unit) + found[1]])


def _spread_without_slips(y: Floats) -> float:
    ordered, ends = np.sort(y), min(_MOST_SLIPS, len(y) // 20)
    return float(np.std(np.clip(y, ordered[ends], ordered[-1 - ends])) or np.std(y) or 1)


def _slips(errors: Floats, time: Floats | None) -> Ints:
    """A few errors that stand far apart from all others. Days in a row are an episode, and no slips."""
    order = np.argsort(-np.abs(errors))[: _MOST_SLIPS + 1]
    sizes = np.abs(errors[order])
    apart = np.flatnonzero(sizes[:-1] > np.maximum(_SLIP, _SLIP_GAP * sizes[1:]))
    rows = order[: apart[-1] + 1 if len(apart) else 0]
    if time is not None and (np.diff(np.sort(np.searchsorted(np.unique(time), time[rows]))) == 1).any():
        return rows[:0]
    return np.sort(rows)


def _are_tails_heavy_and_even(errors: Floats, inputs: Sequence[Knots]) -> bool:
    """Whether far errors are common, and lean to neither side: overall, or along any input."""
    signs = np.sign(errors) * (np.abs(errors) > _FAR)
    expected = len(errors) * 2 * special.ndtr(-_FAR)
    if min((signs > 0).sum(), (signs < 0).sum()) < max(1, np.abs(signs).sum() / 5, expected):
        return False
    if np.abs(signs).sum() < 2.5 * expected + 3 * np.sqrt(expected):
        return False
    for discounted in (signs, errors - errors.clip(-2, 2)):
        along = [
            (one.basis.T @ discounted @ one.robust_columns, one.basis.T @ discounted**2 @ one.robust_columns**2)
            for one in inputs
        ]
        if abs(discounted.sum()) > 2.3 * np.linalg.norm(discounted) or any((a**2 > 10 * b).any() for a, b in along):
            return False
    return True


def _bins_of(values: Floats, count: int) -> Ints:
    return np.searchsorted(np.quantile(values, np.arange(1, count) / count), values)


def _input_bins(knots: Knots, count: int) -> Ints:
    """Stretches of a number, or levels. Missing values and rare levels have bins of their own."""
    tails = _BINNED_TAILS[_BINNED_TAILS * knots.counts.sum() >= _FEWEST_IN_A_BIN]
    edges = np.sort([*np.arange(1, count) / count, *tails, *(1 - tails)])
    own = np.searchsorted(edges, knots.ranks) if knots.has_shape else np.arange(knots.n_points)
    of_positions = np.append(own, own.max() + 1 + np.arange(knots.size - knots.n_points))
    return np.asarray(np.round(knots.basis @ of_positions), np.int64)
