"""`Model`'s dummies, output and times."""

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from definition import normal_table
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import paribus
from paribus import Model, ParibusError, partial_dependence

SITES = ["site_hill", "site_port"]
LEVELS = ["(base)", *SITES]
RAW = normal_table(300, "ab").assign(site=np.random.default_rng(0).choice(["farm", "hill", "port"], 300))
X = pd.get_dummies(RAW, drop_first=True)


def odour(t):
    return t["a"] * (1 + t["site_hill"]) + 3 * t["site_port"] + t["b"]


def at_level(rows, level):
    return rows.assign(**{name: name == level for name in SITES})


def by_level(predict, rows=X):
    return np.stack([predict(at_level(rows, level)) for level in LEVELS], axis=1)


def grouped(fitted):
    return Model(fitted, dummies={"site": SITES})


ESTIMATORS = {
    "linear": make_pipeline(StandardScaler(), LinearRegression()),
    "trees": lightgbm.LGBMRegressor(n_estimators=20, verbose=-1),
    "kernel": SVR(),
}


@pytest.mark.parametrize("engine", ESTIMATORS)
def test_exact_engines_vary_dummies_together(engine):
    fitted = ESTIMATORS[engine].fit(X, odour(X))
    effects = partial_dependence(grouped(fitted), X, ["site", ("site", "a")], grid={"a": [-1, 1]}, individual=True)
    assert (effects["site"].grid.tolist(), effects["site"].method) == (LEVELS, engine)
    assert_allclose(effects["site"].individual, by_level(fitted.predict), atol=1e-9)
    expected = [by_level(fitted.predict, X.assign(a=a)).mean(axis=0) for a in (-1, 1)]
    assert_allclose(effects["site", "a"].values.T, expected, atol=1e-9)
    assert list(partial_dependence(grouped(fitted), X)) == ["a", "b", "site"]


@pytest.mark.parametrize("kind", ["integers", "polars", "lazy", "arrow", "dask", "parquet"])
def test_dummies_in_every_kind_of_table(kind, tmp_path):
    import dask.dataframe as dd

    X.to_parquet(tmp_path / "rows.parquet")
    rows = {
        "integers": lambda: X.astype({"site_hill": "uint8", "site_port": "Int64"}),
        "polars": lambda: pl.from_pandas(X),
        "lazy": lambda: pl.from_pandas(X.astype(float)).lazy(),
        "arrow": lambda: pa.table(X.astype({"site_hill": int})),
        "dask": lambda: dd.from_pandas(X, npartitions=2),
        "parquet": lambda: tmp_path / "rows.parquet",
    }[kind]()
    model = grouped(lambda t: odour({name: np.asarray(t[name], float) for name in X}))
    assert_allclose(partial_dependence(model, rows, "site")["site"].values, by_level(odour).mean(axis=0))


@pytest.mark.parametrize("method", ["predict", "exact"])
@pytest.mark.parametrize("make", [np.asarray, sparse.csr_matrix])
def test_dummies_go_by_position_in_arrays(make, method):
    fitted = LinearRegression().fit(X.to_numpy(float), 2 * X["site_hill"] + 5 * X["site_port"])
    curve = partial_dependence(Model(fitted, dummies={"site": [2, 3]}), make(X.to_numpy(float)), method=method)["site"]
    assert curve.grid.tolist() == ["(base)", 2, 3]
    assert_allclose(curve.values, [0, 2, 5], atol=1e-9)


def test_other_analyses_give_what_the_column_of_levels_gives():
    def of_levels(t):
        return odour(t.assign(site_hill=t["site"] == "hill", site_port=t["site"] == "port"))

    def both(analysis, *arguments, **options):
        return [analysis(*pair, *arguments, **options) for pair in ((grouped(odour), X), (of_levels, RAW))]

    assert_allclose(*(one["site"].predicted for one in both(paribus.observed, RAW["b"], "site")))
    assert_allclose(*(one["a"].values for one in both(partial_dependence, "a", by="site", max_rows=60)))
    assert_allclose(*(one.pairwise["a", "site"] for one in both(paribus.interactions, max_rows=40)))
    assert_allclose(*(one["site"].values for one in both(paribus.ale, "site")))
    moved = paribus.what_if(grouped(odour), X, {"site": "site_port"})
    assert_allclose(moved.individual, odour(at_level(X, "site_port")) - odour(X), atol=1e-12)
    assert list(paribus.slopes(grouped(odour), X)) == ["a", "b"]
    bands = paribus.refit_bands(grouped(LinearRegression()), X, 3 * X["site_port"], "site", refits=2, n_jobs=1)
    assert_allclose(np.diff(bands["site"].upper), [0, 3], atol=1e-9)


def test_a_full_set_of_dummies_has_no_base_and_holds_for_every_model_compared():
    rows = pd.get_dummies(RAW)
    models = {"full": Model(lambda t: 7 * t["site_farm"], dummies={"site": ["site_farm", *SITES]}), "other": odour}
    curve = partial_dependence(models, rows, "site")["site"]
    assert curve.grid.tolist() == ["site_farm", *SITES]
    assert_allclose(curve.values.T, [[7, 0, 0], by_level(odour).mean(axis=0)])


@pytest.mark.parametrize(
    "entry",
    [
        {"site": dict(zip(LEVELS, [0.5, 0.3, 0.2], strict=True))},
        {tuple(SITES): {(0, 0): 0.5, (1, 0): 0.3, (0, 1): 0.2}},
    ],
)
def test_dummies_in_a_distribution(entry):
    law = paribus.Distribution({"a": {1: 0.5, 3: 0.5}, "b": {0: 1}} | entry)
    effects = partial_dependence(grouped(odour), law, ["site", "a"])
    assert_allclose(effects["site"].values, [2, 4, 5])
    assert_allclose(effects["a"].values, [1.9, 4.5])


@pytest.mark.parametrize(
    ("rows", "features", "message"),
    [
        (X.assign(site_port=X["site_port"] | (X.index > 200)), "a", r"row 20\d has both 'site_hill' and 'site_port'"),
        (X.assign(site_port=X["site_port"] * 2), "a", "0 or 1"),
        (X.assign(site_port=np.nan), "site", "0 or 1"),
        (X.drop(columns="site_port"), "site", "no column of X: 'site_port'"),
        (X.assign(site=RAW["site"]), "site", "has a column of that name"),
        (X, "site_hill", "Vary 'site'"),
        (paribus.Distribution(dict.fromkeys(X, stats.bernoulli(0.5))), "a", "not independent"),
    ],
)
def test_bad_dummies(rows, features, message):
    with pytest.raises(ParibusError, match=message):
        partial_dependence(grouped(odour), rows, features)


def test_dummies_that_were_not_declared_get_a_note():
    flags = np.random.default_rng(1).random((300, 3)) < [0.4, 0.3, 0.01]
    rows = X.assign(is_big=flags[:, 0], is_old=flags[:, 1], rare=flags[:, 2])
    effects = partial_dependence(odour, rows)
    noted = {name: [note for note in curve.notes if "one feature" in note] for name, curve in effects.items()}
    assert [name for name, notes in noted.items() if notes] == SITES
    assert "Model(model, dummies={'site'" in noted["site_hill"][0]
    numbers = rows.astype(dict.fromkeys(SITES, int))
    for result in (
        paribus.slopes(odour, numbers, "site_hill"),
        paribus.what_if(odour, numbers, {"site_hill": 1}),
        paribus.regions(odour, numbers, "site_hill")["site_hill"][0].curve,
    ):
        assert noted["site_hill"][0] in result.notes


def test_each_model_names_its_own_class():
    is_bad = X["a"] + X["b"] > 0
    words, codes = np.where(is_bad, "bad", "good"), is_bad.astype(int)
    old, new = (LogisticRegression().fit(X, y) for y in (words, codes))
    models = {"old": Model(old, output="bad"), "new": Model(new, output=1)}
    effects = partial_dependence(models, X, "a", grid={"a": [0.5]})
    assert_allclose(effects["a"].values, [[new.predict_proba(X.assign(a=0.5))[:, 1].mean()] * 2], rtol=1e-3)
    assert_allclose(effects.difference("old", "new")["a"].values, 0, atol=1e-3)
    bins = paribus.observed(models, X, words, "site_hill")["site_hill"]
    assert_allclose(np.reshape(bins.observed, (2, -1))[:, -1], is_bad.groupby(X["site_hill"]).mean())


@pytest.mark.parametrize(
    "keywords",
    [
        {"dummies": SITES},
        {"dummies": {"site": "site_hill"}},
        {"dummies": {"site": []}},
        {"dummies": {"site": SITES, "place": SITES}},
        *({"times": times} for times in ([], [-1], [np.nan], ["365"], [5, 5], 365)),
    ],
)
def test_bad_keywords(keywords):
    with pytest.raises(ParibusError, match=next(iter(keywords))):
        partial_dependence(Model(odour, **keywords), X)
