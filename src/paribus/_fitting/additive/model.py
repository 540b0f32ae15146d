"""The additive model of a task: one posterior for a number or for two classes, and else one for each class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from paribus._fitting.additive.dependence import Dependence
from paribus._fitting.additive.design import Design, Features
from paribus._fitting.additive.knots import knots_of
from paribus._fitting.additive.likelihood import Likelihood, tamed
from paribus._fitting.additive.posterior import Posterior, fit_posterior, rough_residuals
from paribus._fitting.inputs import is_skewed
from paribus._fitting.task import Task
from paribus._progress import Progress
from paribus._results.curve_draws import CurveDraws, Link, linked, unlinked
from paribus._types import Array, Floats, Ints

_ALL_KNOTS, _KNOTS = 2_400, (8, 220)  # over all features; the fewest and the most for one
_ROWS_FOR_LOG = 5_000
_ROWS_FOR_CENTRE, _ROWS_FOR_DRAWS = 5_000, 48
_ROWS_A_STATE = {"identity": 1, "log": 3, "logit": 10}  # a lone yes or no says too little of a drift


class Additive:
    """Of several classes, each is fitted against the rest, and their probabilities are scaled to add up to 1."""

    def __init__(self, task: Task, output: Any = None, progress: bool | None = None) -> None:
        self.task, self.features = task, _features(task)
        self.outputs: list[Any] = [None] if task.classes is None else task.classes.tolist()
        if len(self.outputs) == 2:
            self.outputs = [self.outputs[1] if output is None else output]
        groups = None if task.groups is None else np.unique(task.groups, return_inverse=True)[1]
        self.posteriors: list[Posterior] = []
        with Progress("Fitting the additive model", len(self.outputs), progress) as bar:
            for one in self.outputs:
                y = np.asarray(task.y if one is None else task.y == one, float)
                likelihood = Likelihood.of(task.link, y, task.given_weights, task.exposure)
                is_shared = groups is not None or task.time is not None
                dependence = Dependence(groups, task.time, _ROWS_A_STATE[task.link]) if is_shared else None
                self.posteriors.append(fit_posterior(self.features, likelihood, dependence, groups, task.seed))
                bar.advance(1)

    @property
    def pairs_in_use(self) -> bool:
        return any(one.model[block].any() for one in self.posteriors for block in one.design.pairs.values())

    def held_out(self, training: Ints, others: Ints) -> Floats:
        """As `Task.truth` is laid out."""
        predicted = np.column_stack([one.held_out(training, others, self.task.seed) for one in self.posteriors])
        if (classes := self.task.classes) is None:
            return predicted
        if len(classes) == 2:
            return np.where(classes == self.outputs[0], predicted, 1 - predicted)
        return np.asarray(predicted / predicted.sum(axis=1, keepdims=True))

    def draws(self, j: int, level: float) -> CurveDraws:
        """The partial dependence on one feature: that of the model that predicts, and the draws' around it."""
        link, size = self.task.link, self.features.knots[j].axis.size
        many, few = (self._typical_rows(count) for count in (_ROWS_FOR_CENTRE, _ROWS_FOR_DRAWS))
        centre = self._curves(j, [one.model[None] for one in self.posteriors], *many)[0]
        drawn = [np.vstack([one.mean, one.coefficients]) * one.attenuation for one in self.posteriors]
        parts = zip(*(np.array_split(one, 1 if link == "identity" else 8 * len(drawn)) for one in drawn), strict=True)
        curves = np.concatenate([self._curves(j, part, *few) for part in parts])[:, :size]
        # Classes are drawn apart, so scaling them to add up to 1 averages away a part of their errors.
        widening = np.sqrt(len(self.outputs) / max(len(self.outputs) - 1, 1))
        deviations = (widening * (curves[1:] - curves[0])).astype(np.float32)
        scale: Link = "log" if self.task.is_logged else link
        return CurveDraws(self.features.knots[j].axis, scale, centre[:size], deviations, level)

    def _curves(self, j: int, coefficients: Sequence[Floats], rows: Ints, shares: Floats) -> Floats:
        """The link of the average prediction, for rows of each output's coefficients: (rows, positions, outputs)."""
        link, designs = self.task.link, [one.design for one in self.posteriors]
        if link == "identity":
            return _averaged(designs[0], j, coefficients[0], shares)[..., None]
        each = np.stack(
            [unlinked(link, _at_knots(design, j, own, rows)) for design, own in zip(designs, coefficients, strict=True)]
        )
        if len(each) > 1:
            each += 1e-30
            each /= each.sum(axis=0)
        return linked(link, np.moveaxis(each @ shares.astype(each.dtype), 0, -1).astype(float))

    def _typical_rows(self, count: int) -> tuple[Ints, Floats]:
        """Rows that stand for all, with their shares: at even steps of weight, in order of their predictions."""
        n_rows, first = self.features.n_rows, self.posteriors[0]
        weights = np.ones(n_rows) if self.task.weights is None else self.task.weights
        if n_rows <= count or self.task.link == "identity":
            return np.arange(n_rows), weights / weights.sum()
        order = np.argsort(first.design.times(first.model), kind="stable")
        steps = (np.arange(count) + 0.5) / count * weights.sum()
        return order[np.searchsorted(np.cumsum(weights[order]), steps)], np.full(count, 1 / count)


def log_helps(task: Task) -> bool:
    """Whether the rows are likelier under a model of the log: Box and Cox's criterion, without the worst rows."""
    if task.y.min() <= 0:
        return False
    task = task.take(task.sample(_ROWS_FOR_LOG))
    logs = tamed(np.log(task.y))
    if not is_skewed(pd.Series(np.exp(logs))):
        return False
    features = _features(task)

    def typical_error(y: Floats) -> float:
        errors = rough_residuals(features, Likelihood.of("identity", y, task.given_weights, None), task.seed)
        squares = np.minimum(errors**2, np.quantile(errors**2, 0.97))
        return float(np.log(squares.mean() + 1e-12 * y.var()) / 2)

    # An error in the log, times the geometric mean, is an error in the target's units.
    return bool(typical_error(logs) + logs.mean() < typical_error(np.exp(logs)))


def _features(task: Task) -> Features:
    inputs = task.inputs
    most = int(np.clip(_ALL_KNOTS // max(len(inputs.names) - len(inputs.levels), 1), *_KNOTS))
    return Features(
        [knots_of(task.X[name], name in task.columns.categorical, task.weights, most) for name in inputs.names]
    )


def _averaged(design: Design, j: int, coefficients: Floats, shares: Floats) -> Floats:
    """For each row of coefficients, the average linear predictor at each of the feature's positions."""
    means = np.append(shares @ design.hats, shares @ design.dense)
    for block in (
        design.features.blocks[j],
        design.unexplained,
        *(own for pair, own in design.pairs.items() if j in pair),
    ):
        means[block] = 0
    return np.asarray(coefficients[:, design.features.blocks[j]] + (coefficients @ means)[:, None])


def _at_knots(design: Design, j: int, coefficients: Floats, rows: Ints) -> Array:
    """The linear predictor, of shape (draws, positions, rows). Many draws are in single precision."""
    knots, others = design.features.knots, coefficients.copy()
    products = np.zeros((len(coefficients), knots[j].factors.shape[1], len(rows)))
    for pair, block in design.pairs.items():
        if j in pair:
            partner = knots[pair[pair[0] == j]]
            own = coefficients[:, block].reshape(len(coefficients), knots[pair[0]].factors.shape[1], -1)
            products += (own if pair[0] == j else own.transpose(0, 2, 1)) @ (partner.hats[rows] @ partner.factors).T
            others[:, block] = 0
    others[:, design.features.blocks[j]] = others[:, design.unexplained] = 0
    kind = np.float32 if len(coefficients) > 1 else np.float64
    predictor = knots[j].factors.astype(kind) @ products.astype(kind)
    predictor += design.times(others.T, rows).T[:, None, :].astype(kind)
    predictor += coefficients[:, design.features.blocks[j], None].astype(kind)
    return np.asarray(np.clip(predictor, -60, 60, out=predictor))
