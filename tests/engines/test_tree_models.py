"""The trees engine against the predict engine, on fitted models, through the public call."""

from unittest import mock

import numpy as np
import pytest
from plain_trees import forced, synthetic
from scipy import sparse
from sklearn import ensemble
from tree_models import MODELS, cat, extreme, few, fitted, histogram, light, tolerance

import paribus
from paribus._engines import choose
from paribus._engines.trees import uncompiled
from paribus._models.adapters import adapt

FEATURES = ["a", "b", "c", "same", ("c", "a"), ("a", "b")]


def assert_same(found, expected, rtol):
    for key in expected:
        assert (found[key].method, expected[key].method) == ("trees", "predict")
        for own, other in zip(numbers_of(found[key]), numbers_of(expected[key]), strict=True):
            np.testing.assert_allclose(own, other, rtol=0, atol=rtol * np.nanmax(np.abs(other)), err_msg=str(key))


def numbers_of(effect):
    missing = effect.missing if isinstance(effect.missing, tuple) else [effect.missing]
    return [part for part in (effect.values, *missing, getattr(effect, "individual", None)) if part is not None]


def compare(model, x, features, rtol, **options):
    expected = paribus.partial_dependence(model, x, features, method="predict", **options)
    for method in ("bitsets", "lists"):
        # Without its guard, the engine can't hand rows over to the predict engine.
        with forced(method, 64), mock.patch.object(choose, "GuardedEngine", lambda exact, fallback: exact):
            assert_same(paribus.partial_dependence(model, x, features, method="exact", **options), expected, rtol)
    in_small_parts = mock.patch.multiple(uncompiled, _MOST_WORK=np.inf, _MOST_AT_ONCE=2_000)
    with in_small_parts, mock.patch.object(choose, "GuardedEngine", lambda exact, fallback: exact):
        assert_same(paribus.partial_dependence(model, x, features, **options), expected, rtol)


def edge_grid(model, frame):
    """For each numeric column: zero, and some thresholds with their neighbours, out of order."""
    reading, grid = adapt(model).read_core(0, with_offset=False), {}
    for column, source in enumerate(reading.sources):
        on = reading.core.thresholds(column)
        on = on[np.abs(on) < 1e38][:: len(on) // 3 + 1]
        if frame.dtypes.iloc[source] == "float64" and not reading.core.splits_on_levels(column):
            grid[frame.columns[source]] = np.concatenate([on, np.nextafter(on, -9), [0], np.nextafter(on, 9)])
    return grid


@pytest.mark.parametrize("name", MODELS)
def test_every_kind_of_model(name):
    model, frame = fitted(name)
    weights, grid = np.random.default_rng(0).random(70), edge_grid(model, frame)
    compare(model, frame.head(70), FEATURES, tolerance(name), grid=grid, weights=weights)
    if adapt(model).link is not None and adapt(model).link.name != "identity":
        compare(model, frame.head(70), FEATURES, tolerance(name), grid=grid, scale="link")


@pytest.mark.parametrize(
    "name", ["forest", "histogram levels", "lightgbm binary", "xgboost parallel", "catboost nested"]
)
def test_each_rows_curve_by_group(name):
    model, frame = fitted(name)
    compare(model, frame.head(90), ["a", "c"], tolerance(name), grid=9, individual=True, by=np.arange(90) % 3)


@pytest.mark.parametrize("name", ["tree", "histogram", "lightgbm zero", "xgboost missing", "catboost"])
def test_a_point_in_every_step(name):
    model, frame = fitted(name)
    compare(model, frame.head(40), ["a", "b"], tolerance(name), grid="splits")


@pytest.mark.parametrize("scale", ["response", "link"])
def test_the_first_class(scale):
    model, frame = fitted("lightgbm binary")
    compare(model, frame.head(70), ["a", "c"], 1e-11, output=0, scale=scale)


@pytest.mark.parametrize("scale", ["response", "link"])
@pytest.mark.parametrize(
    ("model", "keyword"),
    [
        (light(objective="poisson"), "init_score"),
        (extreme(objective="count:poisson"), "base_margin"),
        (cat(loss_function="Poisson"), "baseline"),
    ],
)
def test_offsets(model, keyword, scale):
    frame, y = synthetic()
    exposure = np.linspace(0.1, 2, len(y))
    model.fit(frame, np.exp(y / 3) * exposure, **{keyword: np.log(exposure)})
    spec, x = paribus.Model(model, offset="log exposure"), frame.assign(**{"log exposure": np.log(exposure)})
    compare(spec, x, ["a", ("a", "c")], 2e-6, grid=6, scale=scale, weights=exposure)
    compare(spec, x, ["a"], 2e-6, grid=6, scale=scale, individual=True)


@pytest.mark.parametrize("make", [light, extreme, cat, lambda: few(ensemble.RandomForestRegressor)])
def test_sparse_rows(make):
    frame, y = synthetic()
    x = sparse.csr_matrix(frame.to_numpy())
    compare(make().fit(x, y), x[:70], [1, (1, 2)], 2e-6, grid={1: [-1, 0, 0.5]})


@pytest.mark.parametrize(
    "model",
    [
        light(n_estimators=60, monotone_constraints=[1, 0, 0, 0]),
        extreme(n_estimators=60, monotone_constraints=(1, 0, 0, 0)),
        histogram(max_iter=60, monotonic_cst=[1, 0, 0, 0]),
        few(ensemble.RandomForestRegressor, monotonic_cst=[1, 0, 0, 0]),
    ],
)
@pytest.mark.parametrize("method", ["auto", "exact"])
def test_a_monotone_model_never_turns_back(model, method):
    frame, y = synthetic()
    options = {"grid": "splits", "method": method, "weights": np.random.default_rng(0).random(len(y))}
    assert np.diff(paribus.partial_dependence(model.fit(frame, y), frame, "a", **options)["a"].values).min() >= 0
    assert np.diff(paribus.partial_dependence(model, frame, "a", individual=True, **options)["a"].individual).min() >= 0


@pytest.mark.parametrize(("name", "value"), [("boosting", np.nan), ("forest", np.inf)])
def test_a_row_that_the_model_refuses_gets_no_number(name, value):
    model, frame = fitted(name)
    frame = frame.copy()
    frame.loc[217, "b"] = value
    with pytest.raises(paribus.ParibusError, match=r"NaN|infinity"):
        paribus.partial_dependence(model, frame, "a", method="exact")


def test_a_prediction_that_overflows_is_an_error():
    model, frame = fitted("lightgbm tweedie")
    x = frame.assign(offset=np.where(np.arange(len(frame)) == 217, 800.0, 0.0))
    with np.errstate(over="ignore"), pytest.raises(paribus.ParibusError, match="infinity"):
        paribus.partial_dependence(paribus.Model(model, offset="offset"), x, "a", method="exact")


@pytest.mark.parametrize("unit", [1e-300, 1e280])
def test_the_unit_of_the_weights_does_not_matter(unit):
    model, frame = fitted("tree")
    weights = np.random.default_rng(0).exponential(size=len(frame))
    curve = paribus.partial_dependence(model, frame, "a", grid=4, weights=weights * unit, method="exact")["a"]
    expected = [np.average(model.predict(frame.assign(a=point)), weights=weights) for point in curve.grid]
    np.testing.assert_allclose(curve.values, expected, rtol=1e-12)
