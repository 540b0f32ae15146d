import lightgbm
import numpy as np
import pandas as pd
import pytest
from definition import mixed_model, mixed_table, normal_table
from numpy.testing import assert_allclose

import paribus

ROWS = normal_table(1500, correlation=0.99)


def additive(t):
    return t["a"] ** 2 + np.sin(t["b"]) + 2 * t["c"].fillna(7)


def test_each_term_of_an_additive_model_is_recovered_however_correlated():
    effects = paribus.ale(additive, ROWS)
    for name, term in {"a": np.square, "b": np.sin, "c": lambda v: 2 * v}.items():
        curve = effects[name]
        assert_allclose(curve.values - curve.values[0], term(curve.grid) - term(curve.grid[0]), atol=1e-9)
        assert np.interp(ROWS[name], curve.grid, curve.values).mean() == pytest.approx(additive(ROWS).mean())
    assert (effects["a"].verdict.form, effects["c"].verdict.form) == ("valley", "linear")


def test_what_the_model_does_away_from_the_data_is_ignored():
    def wild(t):
        return additive(t) + 100 * (np.abs(t["a"] - t["b"]) > 2.5)

    assert_allclose(paribus.ale(wild, ROWS, "a")["a"].values, paribus.ale(additive, ROWS, "a")["a"].values)


def test_local_effects_follow_the_definition_with_weights_and_groups():
    X, _ = mixed_table(600)
    weights = np.arange(600) % 3 + 1
    curve = paribus.ale(mixed_model, X, "x", grid=6, weights=weights, by="flag")["x"].select(group=True)
    rows, weights, edges = X[X["flag"]], weights[X["flag"]], curve.grid
    bins = pd.cut(rows["x"], edges, include_lowest=True, labels=False).to_numpy()
    steps = mixed_model(rows.assign(x=edges[bins + 1])) - mixed_model(rows.assign(x=edges[bins]))
    assert_allclose(np.diff(curve.values), [np.average(steps[bins == k], weights=weights[bins == k]) for k in range(5)])


def test_missing_values_ordered_levels_and_bins_without_rows():
    rows = ROWS.assign(
        c=ROWS["c"].mask(ROWS["c"] > 1), size=pd.Categorical(list("SML") * 500, list("SML"), ordered=True)
    )
    effects = paribus.ale(lambda t: additive(t) + t["size"].cat.codes ** 2, rows, ["c", "size"], by=rows["c"] > 0)
    assert_allclose(effects["c"].missing - effects["c"].values, np.outer(14 - 2 * effects["c"].grid, [1, 1]))
    assert_allclose(np.diff(effects["size"].values, axis=0), [[1, 1], [3, 3]])


def test_an_exact_engine_agrees_with_predicting():
    X, y = mixed_table()
    model = lightgbm.LGBMRegressor(n_estimators=20, verbose=-1, n_jobs=1).fit(X, y)
    exact, plain = (paribus.ale(model, X, ["x", "gappy", "flag"], method=method) for method in ("exact", "predict"))
    assert_allclose(exact.to_frame()["effect"], plain.to_frame()["effect"])


def test_a_sample_reports_its_error():
    def product(t):
        return t["a"] * t["c"]

    whole, part = (paribus.ale(product, ROWS, "a", grid=8, max_rows=n)["a"].center() for n in (None, 300))
    assert (np.abs(part.values - whole.values) < 4 * part.stderr).all()
    assert not whole.stderr.any()


def test_unordered_levels_and_pairs_are_refused_or_skipped():
    X, _ = mixed_table()
    for features, message in (("colour", "unordered"), (("x", "count"), "single")):
        with pytest.raises(paribus.ParibusError, match=message):
            paribus.ale(mixed_model, X, features)
    with pytest.warns(paribus.ParibusWarning, match="colour"):
        assert "colour" not in paribus.ale(mixed_model, X)
