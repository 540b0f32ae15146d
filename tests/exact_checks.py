"""Holding whichever exact engine is chosen to the predict engine."""

import numpy as np
import pytest

from paribus._data.axis import Sweep
from paribus._data.grids import default_axis, given_axis
from paribus._data.inputs import as_table
from paribus._data.tally import tally_of
from paribus._engines.choose import EngineRequest, choose_engine
from paribus._engines.predict import PredictEngine
from paribus._errors import InputError
from paribus._models.predictor import Predictor


def sweeps_of(table, names, grid=None):
    """Each feature alone, then the first with the last: in full, and at a few cells."""
    axes = []
    for name in names:
        tally = tally_of(table.column(name), None)
        axes.append(given_axis(name, tally, grid[name]) if name in (grid or {}) else default_axis(name, tally, 5))
    sweeps = [Sweep((axis,)) for axis in axes]
    if len(axes) > 1:
        pair = (axes[0], axes[-1])
        sweeps += [Sweep(pair), Sweep(pair, tuple(np.arange(7) % axis.size for axis in pair))]
    return sweeps


def chosen(model, X, method="exact", scale="response", output=None, grid=None, features=None):
    """The chosen engine, the predict engine and the rows."""
    table = as_table(X)
    predictor = Predictor(model, table, scale, output)
    sweeps = sweeps_of(table, features or predictor.features, grid)
    engine = choose_engine(predictor, sweeps, EngineRequest(method, table.slice(0, min(len(table), 20)), len(table)))
    return engine, PredictEngine(predictor, sweeps), table


def assert_exact(name, model, X, tolerance=1e-10, **options):
    """The engine is tested without its guard, which would hide a failure by calling the model."""
    engine, plain, table = chosen(model, X, **options)
    assert engine.name == name
    weights, done = np.random.default_rng(0).exponential(size=len(table)), []
    with np.errstate(all="ignore"):
        found = [*engine.exact.row_values(table), *engine.exact.sums(table, weights, done.append)]
    for ours, theirs in zip(found, [*plain.row_values(table), *plain.sums(table, weights)], strict=True):
        assert ours.shape == theirs.shape
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * max(np.abs(theirs).max(), 1e-3))
    assert sum(done) == pytest.approx(len(table))


def assert_declined(reason, model, X, **options):
    assert chosen(model, X, "auto", **options)[0].name == "predict"
    with pytest.raises(InputError, match=reason):
        chosen(model, X, "exact", **options)
