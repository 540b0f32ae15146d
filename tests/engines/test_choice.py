import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import statsmodels.formula.api as smf
from exact_checks import assert_declined, assert_exact, chosen, sweeps_of
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression, PoissonRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR

from paribus._data.inputs import as_table
from paribus._engines import choose
from paribus._errors import ModelError
from paribus._models.model import Model
from paribus._models.predictor import Predictor

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.uniform(1, 2, (80, 3)), columns=list("abc"))
Y = FRAME.a * FRAME.b + FRAME.c
MODELS = {
    "linear": PoissonRegressor(alpha=0).fit(FRAME, Y),
    "kernel": make_pipeline(StandardScaler(), SVR()).fit(FRAME, Y),
    "trees": GradientBoostingRegressor(n_estimators=5).fit(FRAME, Y),
}
EACH_ENGINE = pytest.mark.parametrize("name", MODELS)


@EACH_ENGINE
def test_auto_reads_the_model_and_predict_never_does(name, monkeypatch):
    assert chosen(MODELS[name], FRAME.head(3), "auto")[0].name == name
    monkeypatch.setattr(choose, "read_structure", lambda *_, **__: pytest.fail("the model was read"))
    assert chosen(MODELS[name], FRAME, "predict")[0].name == "predict"


@pytest.mark.parametrize(
    ("method", "n_rows", "expected"),
    [("auto", 80, "UncompiledTreeEngine"), ("auto", 10**7, "TreeEngine"), ("exact", 80, "TreeEngine")],
)
def test_sizes_alone_decide_whether_trees_get_kernels(method, n_rows, expected):
    table = as_table(FRAME)
    predictor, job = Predictor(MODELS["trees"], table, "response", None), choose.EngineRequest(method, table, n_rows)
    assert type(choose.choose_engine(predictor, sweeps_of(table, ["a"]), job).exact).__name__ == expected


SMALL_JOB = """
import sys, lightgbm, numpy, paribus
x = numpy.random.default_rng(0).random((60, 12))
model = lightgbm.train({"min_data": 5, "verbose": -1}, lightgbm.Dataset(x, x[:, 0] * x[:, 1]), 30)
found = paribus.interactions(model, x)
print(found.method, len(found.pairwise), "numba" in sys.modules)
"""


def test_a_small_job_measures_every_pair_without_the_compiler():
    done = subprocess.run([sys.executable, "-c", SMALL_JOB], capture_output=True, text=True)
    assert done.stdout.split() == ["trees", "66", "False"], done.stderr


class Clipped(LinearRegression):
    def predict(self, X):
        return np.minimum(super().predict(X), 100)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (lambda t: t["a"], "can only be called"),
        (Clipped().fit(FRAME, Y), "can only be called"),
        (KNeighborsRegressor().fit(FRAME, Y), "KNeighborsRegressor is not a tree, linear or RBF model"),
        (Model(MODELS["linear"], derived={"c": lambda t: t["a"] * t["b"]}), "derived columns come from every"),
        (Model(MODELS["linear"], offset="c"), "offset is among the features"),
    ],
)
def test_reasons(model, reason):
    assert_declined(reason, model, FRAME)


@EACH_ENGINE
def test_a_stated_link_is_an_output_map(name):
    assert_exact(name, Model(MODELS[name], link="log"), FRAME, scale="link")
    assert_exact(name, Model(MODELS[name], link="log", offset="c"), FRAME, features=["a", "b"])


def test_a_fault_in_reading_costs_only_time(monkeypatch):
    monkeypatch.setattr(choose, "read_structure", lambda *_, **__: {}["coef_"])
    assert_declined("reading it failed with KeyError", MODELS["linear"], FRAME)


@pytest.mark.parametrize("stray", [lambda t: 1e-4, lambda t: t["b"].to_numpy() > 50], ids=["everywhere", "on the grid"])
def test_the_guard_notices_a_model_that_strays_from_its_structure(stray, monkeypatch):
    model, own = LinearRegression().fit(FRAME, Y), LinearRegression.predict
    monkeypatch.setattr(LinearRegression, "predict", lambda self, t: own(self, t) + stray(t))
    assert_declined("predictions differ", model, FRAME, grid={"b": [1, 60]})


def test_the_guard_copes_with_a_grid_that_widens_a_column():
    table = pa.table({"a": np.arange(80), "b": FRAME.b})
    assert_exact("linear", LinearRegression().fit(table.to_pandas(), Y), table, grid={"a": [0.5, 2]})


def assert_same_error(engine, plain, rows):
    for ask in (lambda e: e.sums(rows, None), lambda e: e.row_values(rows)):
        with pytest.raises(ModelError) as expected:
            ask(plain)
        with pytest.raises(ModelError) as found:
            ask(engine)
        assert str(found.value) == str(expected.value)


@EACH_ENGINE
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_late_row_that_the_model_refuses_gets_the_models_error(name, bad):
    engine, plain, _ = chosen(MODELS[name], FRAME)
    assert_same_error(engine, plain, as_table(FRAME.assign(c=np.where(FRAME.index == 70, bad, FRAME.c))))


@pytest.mark.parametrize("late", ["new", None])
def test_a_late_unknown_level_gets_the_models_error(late):
    frame = pd.DataFrame({"g": ["x", "y"] * 40, "h": list("ppqq") * 20})
    odd = as_table(frame.assign(g=[*frame.g[:-1], late]))
    encoded = make_pipeline(OneHotEncoder(), LinearRegression()).fit(frame, Y)
    for model in (encoded, smf.ols("y ~ g + h", frame.assign(y=Y)).fit()):
        assert_same_error(*chosen(model, frame)[:2], odd)


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_late_overflow_is_an_error():
    engine, plain, _ = chosen(MODELS["linear"], FRAME)
    assert_same_error(engine, plain, as_table(FRAME.assign(c=np.where(FRAME.index == 70, 1e9, FRAME.c))))


@EACH_ENGINE
def test_a_grid_point_that_the_model_refuses_is_declined(name):
    gappy = FRAME.assign(c=np.where(FRAME.index == 70, np.nan, FRAME.c))
    assert_declined("refuses some of the rows or grid points", MODELS[name], gappy, features=["c"])


def test_a_refused_value_does_no_harm_in_the_one_feature_that_is_set():
    engine, plain, table = chosen(MODELS["linear"], FRAME, features=["c"])
    done = []
    found = engine.sums(as_table(FRAME.assign(c=np.inf)), None, done.append)
    np.testing.assert_allclose(found[0], plain.sums(table, None)[0])
    assert sum(done) == pytest.approx(80)


@EACH_ENGINE
def test_engines_pickle_and_serve_several_threads(name):
    engine, plain, table = chosen(MODELS[name], FRAME)
    copy, parts = pickle.loads(pickle.dumps(engine)), [table.slice(start, start + 10) for start in range(0, 80, 10)]
    with ThreadPoolExecutor(4) as pool:
        total = sum(sums[-1] for sums in pool.map(lambda part: copy.exact.sums(part, None), parts))
    np.testing.assert_allclose(total, plain.sums(table, None)[-1])
