"""An input's curve, from the draws: the average over the rows at hand, with their own groups' and days' effects."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from paribus._fitting.additive.posterior import Posterior
from paribus._results.curve_draws import CurveDraws, apply_link
from paribus._types import Array, Floats

_ROWS, _STRATA = 5_000, 48  # for the curve; and for each draw's departure from it
_CELLS = 4_000_000  # held at a time


class _Averages(NamedTuple):
    """Rows of the design, or weighted means of like ones."""

    averaging: Any  # sparse, (strata, rows)
    shares: Floats
    predictors: Array  # (draws, outputs, strata)


class Curves:
    """Partial dependence for every draw. Of two classes, the curves are those of `output`, by default the second."""

    def __init__(self, posterior: Posterior, output: Any, level: float) -> None:
        self._posterior, self._level = posterior, level
        classes = posterior.task.classes
        self.outputs: list[Any] = [None] if classes is None else classes.tolist()
        self._sign = -1 if len(self.outputs) == 2 and output == self.outputs[0] else 1
        if len(self.outputs) == 2:
            self.outputs = self.outputs[:1] if self._sign < 0 else self.outputs[1:]
        self._coefficients = np.concatenate([posterior.mean[None], posterior.draws], dtype=np.float32)

    def of(self, j: int) -> CurveDraws:
        """The curves of input j. Their centre is that of the mean draw, which is the model that predicts."""
        posterior = self._posterior
        knots, link = posterior.inputs[j], posterior.family.link
        centre, own_centre = (one[0] for one in self._averaged(j, posterior.mean[None], self._rows))
        drawn, own_drawn = self._averaged(j, self._coefficients, self._strata)
        deviations, own_deviations = ((one[1:] - one[0]).astype(np.float32) for one in (drawn, own_drawn))
        scale = "log" if posterior.task.is_logged else link
        curve = CurveDraws(knots.axis, scale, centre, deviations, self._level, has_every_value=knots.is_exact)
        odds = replace(curve, centre=own_centre, deviations=own_deviations) if link == "logit" else None
        return replace(curve, odds=odds)

    @cached_property
    def _rows(self) -> _Averages:
        return self._averages(_ROWS, self._posterior.mean[None])

    @cached_property
    def _strata(self) -> _Averages:
        return self._averages(_STRATA, self._coefficients)

    def _averages(self, count: int, coefficients: Array) -> _Averages:
        """Strata of rows with like predictions. Without a link, one mean of all rows is exact."""
        posterior, n_rows = self._posterior, len(self._posterior.task.y)
        weights = np.ones(n_rows) if posterior.task.weights is None else posterior.task.weights
        count = 1 if posterior.family.link == "identity" else min(count, n_rows)
        predictors = posterior.predictors
        strata = np.argsort(np.lexsort([predictors.max(axis=0), predictors.argmax(axis=0)])) * count // n_rows
        totals = np.bincount(strata, weights)
        averaging = sparse.csr_array((weights / totals[strata], (strata, np.arange(n_rows))))
        flat = (averaging @ posterior.basis) @ coefficients.reshape(-1, coefficients.shape[-1]).T
        own = flat.T.reshape(*coefficients.shape[:2], count) + posterior.family.centres[:, None]
        return _Averages(averaging, totals / totals.sum(), own)

    def _averaged(self, j: int, coefficients: Array, rows: _Averages) -> tuple[Floats, Floats]:
        """The link of the average prediction, and the average of its link: each (draws, positions, outputs)."""
        posterior, family = self._posterior, self._posterior.family
        knots, span = posterior.inputs[j], posterior.span(j)
        own = coefficients[..., span]
        rest = rows.predictors - own @ (rows.averaging @ knots.basis).toarray().T
        surfaces = []
        for pair, place in posterior.pair_spans.items():
            if j in pair.inputs:
                side = pair.inputs.index(j)
                partner = (rows.averaging @ posterior.inputs[pair.inputs[1 - side]].basis) @ pair.margins[
                    1 - side
                ].coarse
                table = coefficients[..., place].reshape(*own.shape[:2], pair.margins[0].coarse.shape[1], -1)
                rest = rest - coefficients[..., place] @ (rows.averaging @ posterior.basis[:, place]).toarray().T
                surfaces.append((pair.margins[side].coarse, (table.swapaxes(2, 3) if side else table) @ partner.T))
        kind: Any = np.float32 if len(own) > 1 and family.link != "identity" else np.float64
        step = max(_CELLS // (own[0].size * len(rows.shares)), 1)
        means, links, shares = [], [], rows.shares.astype(kind)
        for part in (slice(start, start + step) for start in range(0, len(own), step)):
            each = own[part, :, :, None].astype(kind) + rest[part, :, None, :].astype(kind)
            for coarse, by_row in surfaces:
                each += coarse.astype(kind) @ by_row[part].astype(kind)
            each = self._sign * each.swapaxes(0, 1)
            predictions = each if family.link == "identity" else family.mean(each)
            means.append(apply_link(family.link, (predictions @ shares).astype(float)))
            if len(each) > 1:
                each = np.log(predictions + 1e-30) - np.log1p(1e-7 - predictions)
            links.append((each @ shares).astype(float))
        means_, links_ = (
            np.moveaxis(np.concatenate(one, axis=1), 0, -1)[:, : knots.axis.size] for one in (means, links)
        )
        return means_, links_
