"""A Markov chain over the whole model: the family's step, the field's, and the Gaussian one for each output."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from paribus._fitting.additive.dependence import Field
from paribus._fitting.additive.families import Family
from paribus._fitting.additive.sampler import Random, Regression
from paribus._fitting.additive.terms import Design
from paribus._types import Floats, Ints

DRAWS_A_SWEEP = 4
_FIRST_TEMPERATURE, _USUAL_GAIN = 4.0, 1.2
_MOST_REFUSALS = 40  # in a row, after which the chain is stuck
_MOST_VISITS, _USUAL_WIDTH = 45, 10  # in a sweep; wider terms take turns


class Chain:
    """A family's normal approximation only proposes, and Metropolis's rule decides (Liu 2001, section 9.4).

    At a temperature T of 1, the draws are of the exact likelihood L. Where so many proposals would be refused that
    the chain stands still, as with many groups, T is higher: it then draws from L^(1/T) times the approximation to
    the power of 1 − 1/T, which still keeps out what the rows forbid.
    """

    def __init__(self, family: Family, design: Design, field: Field | None, random: Random) -> None:
        self.family, self.design, self.field, self._random = family, design, field, random
        self.basis = design.basis if field is None else sparse.hstack([design.basis, field.basis], format="csr")
        self.regressions = [Regression(design, field, family.unit, random) for _ in family.centres]
        self.coefficients = np.zeros((len(family.centres), self.basis.shape[1]))
        self.temperature, self.is_warm = _FIRST_TEMPERATURE, False
        self._gains, self._refusals = list[float](), np.zeros(len(family.centres))
        self._current: Floats | None = None  # the state's log-likelihoods, while they hold
        self.predictors: Floats | None = None  # (outputs, rows)
        self.precisions = family.start()
        self._free = np.array([t for t, (_, term) in enumerate(design.terms) if len(term.scales.values) > 1], int)
        turns = np.minimum([_USUAL_WIDTH / design.terms[t][1].width for t in self._free], 1)
        self._turns = turns * min(_MOST_VISITS / max(turns.sum(), 1), 1)

    @property
    def choices(self) -> Ints:
        return np.array([one.structure.choices for one in self.regressions])

    @property
    def scores(self) -> Floats:
        """The slope of each row's log-likelihood: its residual times its precision."""
        assert self.predictors is not None
        responses = [self.family.response(k, self.predictors) for k in range(len(self.predictors))]
        return np.asarray(self.precisions * (responses - self.predictors))

    def begin(self, choices: Sequence[Ints | None]) -> None:
        """Set the Gaussian step to the family's precisions, and to these choices where there are any."""
        self._current = None
        for k, regression in enumerate(self.regressions):
            regression.set_precisions(self.precisions[k], choices[k])
            regression.set_response(self.family.response(k, self.predictors))

    def refresh(self) -> None:
        """Draw the field's and the family's parameters. It takes a pass over the rows, so it may be seldom."""
        assert self.predictors is not None
        for k, regression in enumerate(self.regressions):
            if self.field is not None and regression.field is not None:
                fixed = self.design.basis @ self.coefficients[k, : self.design.size]
                residuals = self.family.response(k, self.predictors) - fixed
                self.predictors[k] = fixed + self.field.basis @ regression.field.resample(residuals, self.precisions[k])
        self.precisions = self.family.precisions(self.predictors, self._random)
        self.begin([None] * len(self.regressions))

    def take_over(self, old: "Chain", n_shared: int) -> None:
        """Go on from the state of a chain whose first `n_shared` columns are the same."""
        self.coefficients[:, :n_shared] = old.coefficients[:, :n_shared]
        if self.field is old.field:
            self.coefficients[:, self.design.size :] = old.coefficients[:, old.design.size :]
        self.predictors = self.predictors_of(self.coefficients[None])[0]

    def in_order(self, order: int) -> list[int]:
        """The terms whose scale is sampled: forwards for an order of 1, backwards for −1, and none for 0."""
        return self._free[::order].tolist() if order else []

    def sweep(self, terms: list[int] | None = None, n_draws: int = DRAWS_A_SWEEP) -> Floats:
        """Update these terms, by default a random selection, and draw coefficients: (draws, outputs, columns)."""
        if terms is None:  # a random order makes a sweep reversible, as a proposal must be
            terms = self._random.permutation(self._free[self._random.random(len(self._free)) < self._turns]).tolist()
        if self.family.is_response_fixed and self.family.is_exact:
            self.regressions[0].sweep(terms)
            draws = self.regressions[0].draw(n_draws)[:, None]
            self.coefficients = draws[-1]
            self.predictors = (self.basis @ draws[-1, 0])[None]
            return draws
        return np.array([self._step(terms if i == 0 else []) for i in range(n_draws)])

    def predictors_of(self, draws: Floats) -> Floats:
        """The linear predictors for these draws of the coefficients: (draws, outputs, rows)."""
        return np.asarray((self.basis @ draws.reshape(-1, draws.shape[-1]).T).T.reshape(*draws.shape[:2], -1))

    def temper(self) -> None:
        """End the warm-up, at the lowest temperature at which most proposals pass."""
        recent = np.abs(self._gains[-20 * len(self.regressions) :])
        self.temperature, self.is_warm = max(float(np.median(recent)) / _USUAL_GAIN if len(recent) else 1.0, 1.0), True

    def _step(self, terms: list[int]) -> Floats:
        if self.predictors is None:
            self.predictors = np.zeros(self.precisions.shape)
        for k, regression in enumerate(self.regressions):
            if not self.family.is_response_fixed:
                regression.set_response(self.family.response(k, self.predictors))
                self._current = None
            before, proposed = regression.structure, self.predictors.copy()
            regression.sweep(terms)
            drawn = regression.draw(1)[0]
            proposed[k] = self.basis @ drawn
            if self.family.is_exact or self._accepts(k, self.predictors, proposed):
                self.coefficients[k], self.predictors = drawn, proposed
            else:
                regression.restore(before)
        return self.coefficients.copy()

    def _accepts(self, k: int, current: Floats, proposed: Floats) -> bool:
        if self._current is None:
            self._current = self.family.log_likelihoods(k, current)
        exact, normal = (likelihoods := self.family.log_likelihoods(k, proposed)) - self._current
        self._gains.append(exact - normal)
        # While the approximation is still far off, a better fit is reason enough.
        gain = exact - normal if self.is_warm else max(exact - normal, exact)
        if gain > -self.temperature * self._random.exponential():
            self._current, self._refusals[k] = likelihoods, 0
            return True
        self._refusals[k] += 1
        if self._refusals[k] % _MOST_REFUSALS == 0:
            self.temperature *= 2
        return False
