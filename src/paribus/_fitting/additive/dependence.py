"""Noise that rows share: an intercept for each group, and a drift in time. Their sizes are found by REML.

Both are hidden effects with a sparse precision matrix, so one Woodbury step takes them out of a Gram matrix.
"""

from typing import Any

import numpy as np
from scipy import optimize, sparse
from scipy.sparse.linalg import splu

from paribus._types import Floats, Ints

_MOST_STATES = 10_000  # of the drift; beyond them, neighbouring rows share one
_COMMON_STATES = 100
_SOLVED_AT_ONCE = 256
_LOG_RATIOS = (-9.0, 9.0)  # of a variance to that of a row's own noise


class Dependence:
    """`parameters` are the logs of each effect's variance beside a row's own, then that of the drift's time scale."""

    def __init__(self, groups: Ints | None, time: Floats | None, rows_a_state: int = 1) -> None:
        self._has_groups = groups is not None
        states: list[Ints] = []
        self._gaps: list[Floats] = []  # from each state back to the one before; infinite where they are unrelated
        if groups is not None:
            states.append(groups)
            self._gaps.append(np.full(groups.max() + 1, np.inf))
        if time is not None:
            together = np.zeros(len(time), int)
            drifts = [(together if groups is None else groups, max(rows_a_state, -(-len(time) // _MOST_STATES)))]
            # Groups that are measured on the same days may drift together too.
            drifts += [(together, max(rows_a_state, -(-len(time) // _COMMON_STATES)))] * self._has_groups
            for within, size in drifts:
                own, gaps = _drift_states(time, within, size)
                states.append(own)
                self._gaps.append(gaps)
        starts = np.cumsum([0, *map(len, self._gaps)])
        places = np.concatenate([own + start for own, start in zip(states, starts, strict=False)])
        rows = np.tile(np.arange(len(states[0])), len(states))
        self._incidence = sparse.csr_array((np.ones(len(rows)), (places, rows)), shape=(starts[-1], len(states[0])))
        self.parameters = np.full(len(states), -1.0)
        self._bounds = [_LOG_RATIOS] * len(states)
        if time is not None:
            gaps = np.concatenate(self._gaps[self._has_groups :])
            span = float(np.ptp(time)) or 1.0
            step = float(np.median(gaps[np.isfinite(gaps)])) if np.isfinite(gaps).any() else span
            self._bounds.append((np.log(step / 2), np.log(2 * span)))
            self.parameters = np.append(self.parameters, np.log(min(8 * step, span)))

    @property
    def ratios(self) -> tuple[float | None, float | None]:
        """The variance of the groups' intercepts, and of the drift, beside that of a row's own noise."""
        ratios = np.exp(self.parameters[: len(self._gaps)]).tolist()
        drifts = ratios[self._has_groups :]
        return ratios[0] if self._has_groups else None, sum(drifts) if drifts else None

    def summing(self, weights: Floats) -> Any:
        return sparse.csr_array(self._incidence.multiply(weights))

    def shared(self, sums: Any, weights: Floats) -> Floats:
        """What to take from a Gram matrix, given the sums of its columns by `summing`."""
        solver = self._solver(self.summing(weights) @ self._incidence.T, self.parameters)[0]
        parts = range(0, sums.shape[1], _SOLVED_AT_ONCE)
        return np.hstack([sums.T @ solver.solve(sums[:, at : at + _SOLVED_AT_ONCE].toarray()) for at in parts])

    def effects(self, residuals: Floats, weights: Floats) -> Floats:
        """The part of each row's residual that it shares with others."""
        summing = self.summing(weights)
        solver = self._solver(summing @ self._incidence.T, self.parameters)[0]
        return np.asarray(self._incidence.T @ solver.solve(summing @ residuals))

    def estimate(self, columns: Floats, response: Floats, weights: Floats, variance: float | None) -> None:
        """`variance` is that of a row's own noise at weight 1, if it is known."""
        both, summing = np.column_stack([columns, response]), self.summing(weights)
        gram, sums, counts = both.T @ (both * weights[:, None]), summing @ both, summing @ self._incidence.T
        gram += 1e-8 * np.diag(np.diag(gram) + 1e-12)
        freedom = max(len(response) - columns.shape[1], 1)

        def deviance(parameters: Floats) -> float:
            solver, log_determinant = self._solver(counts, parameters)
            pivots = np.diag(np.linalg.cholesky(gram - sums.T @ solver.solve(sums))) ** 2
            fit = freedom * np.log(pivots[-1]) if variance is None else pivots[-1] / variance
            # Few groups often look alike by chance, so their variance is kept off zero.
            return float(log_determinant + np.log(pivots[:-1]).sum() + fit - self._has_groups * parameters[0])

        simplex = self.parameters + np.vstack([np.zeros(len(self.parameters)), 1.5 * np.eye(len(self.parameters))])
        options = {"initial_simplex": simplex, "xatol": 0.2, "fatol": 0.1, "maxfev": 30 * len(self.parameters)}
        found = optimize.minimize(deviance, self.parameters, method="Nelder-Mead", bounds=self._bounds, options=options)
        self.parameters = found.x

    def _solver(self, counts: Any, parameters: Floats) -> tuple[Any, float]:
        """The factored precision of the effects given the rows, and the log determinant of the rows' covariance."""
        variances = np.repeat(np.exp(parameters[: len(self._gaps)]), [len(one) for one in self._gaps])
        # An AR(1) process, whose correlation falls with the time that has passed.
        kept = np.minimum(np.exp(-np.concatenate(self._gaps) / np.exp(parameters[-1])), 1 - 1e-7)
        fresh = 1 / (variances * (1 - kept**2))
        beside = -(kept * fresh)[1:]
        diagonal = fresh + np.append((kept**2 * fresh)[1:], 0)
        precision = sparse.diags_array([beside, diagonal, beside], offsets=[-1, 0, 1], format="csc")
        solver = splu(sparse.csc_array(precision + counts), permc_spec="COLAMD", diag_pivot_thresh=0)
        return solver, float(np.log(np.abs(solver.U.diagonal())).sum() - np.log(fresh).sum())


def _drift_states(time: Floats, groups: Ints, size: int) -> tuple[Ints, Floats]:
    """Each row's state, and the gaps between states. Rows of one moment share a state, and so do `size` in a row."""
    order = np.lexsort((time, groups))
    is_new_group = np.append(True, np.diff(groups[order]) != 0)
    is_new_moment = is_new_group | np.append(True, np.diff(time[order]) != 0)
    run = np.maximum.accumulate(np.where(is_new_moment, np.arange(len(time)), 0)) // size
    starts = is_new_group | np.append(True, np.diff(run) != 0)
    states = np.empty(len(time), np.int64)
    states[order] = np.cumsum(starts) - 1
    moments = np.bincount(states, time) / np.bincount(states)
    return states, np.where(is_new_group[starts], np.inf, np.diff(moments, prepend=moments[0]))
