import itertools

import lightgbm
import numpy as np
import pandas as pd
import pytest
from definition import mixed_model, mixed_table, normal_table
from numpy.testing import assert_allclose
from scipy.interpolate import RegularGridInterpolator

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


def towns(n_rows=900, spread=1.0):
    """Levels whose rows lie along `a` in the order of TOWNS."""
    random = np.random.default_rng(0)
    place = random.choice(5, n_rows, p=[0.1, 0.3, 0.05, 0.35, 0.2])
    rows = normal_table(n_rows)
    return rows.assign(a=place + spread * rows["a"], town=np.array(TOWNS)[place]), random.integers(1, 4, n_rows)


TOWNS = ["c", "a", "e", "b", "d"]
BONUS = {"a": 1.0, "b": -2.0, "c": 0.5, "d": 4.0, "e": 0.0}


def by_town(t):
    return t["town"].map(BONUS).astype(float).fillna(9) * (1 + t["a"] * t["b"] ** 2)


@pytest.mark.parametrize("spread", [0.01, 1])
def test_unordered_levels_come_in_the_order_of_their_rows(spread):
    rows, _ = towns(spread=spread)
    curve = paribus.ale(lambda t: t["town"].map(BONUS) + t["a"], rows)["town"]
    assert curve.grid.tolist() == TOWNS
    assert_allclose(curve.values, [BONUS[town] + rows["a"].mean() for town in TOWNS])
    assert curve.verdict.form == "levels"


def test_levels_are_alike_by_other_levels_too_or_keep_their_order():
    rows = pd.DataFrame({"town": list("abcd") * 20, "coast": ["east", "west"] * 40})
    assert paribus.ale(lambda t: t["town"].map(BONUS), rows)["town"].grid.tolist() == list("acbd")
    assert paribus.ale(lambda t: t["town"].map(BONUS), rows[["town"]])["town"].grid.tolist() == list("abcd")
    given = paribus.ale(lambda t: t["town"].map(BONUS), rows, "town", grid={"town": list("dbda")})["town"]
    assert (given.grid.tolist(), np.diff(given.values).tolist()) == (list("dba"), [-6, 3])


def test_a_step_between_levels_is_taken_by_the_rows_of_both():
    rows, weights = towns()
    rows.loc[::50, "town"] = None
    curve = paribus.ale(by_town, rows, "town", weights=weights)["town"]
    for k, (start, end) in enumerate(itertools.pairwise(TOWNS)):
        gains, both = by_town(rows.assign(town=end)) - by_town(rows.assign(town=start)), rows["town"].isin([start, end])
        assert curve.values[k + 1] - curve.values[k] == pytest.approx(np.average(gains[both], weights=weights[both]))
    own = rows["town"].map(dict(zip(TOWNS, curve.values, strict=True))).fillna(curve.missing)
    assert np.average(own, weights=weights) == pytest.approx(np.average(by_town(rows), weights=weights))


def plain_second_order(model, rows, weights, xs, ys):
    """Apley and Zhu's estimate, cell by cell, with the surface read between its points by interpolation."""
    i, j = (np.maximum(np.searchsorted(edges, rows[name]), 1) for edges, name in ((xs, "a"), (ys, "b")))
    total = np.zeros((len(xs), len(ys)))
    for k, m in itertools.product(range(1, len(xs)), range(1, len(ys))):
        cell = (i == k) & (j == m)
        corners = [model(rows[cell].assign(a=x, b=y)) for x in xs[k - 1 : k + 1] for y in ys[m - 1 : m + 1]]
        total[k:, m:] += np.average(corners[3] - corners[2] - corners[1] + corners[0], weights=weights[cell])
    own_a, own_b = np.zeros(len(xs)), np.zeros(len(ys))
    for k in range(1, len(xs)):
        own_a[k:] += np.average(np.interp(rows["b"][i == k], ys, total[k] - total[k - 1]), weights=weights[i == k])
    for m in range(1, len(ys)):
        own_b[m:] += np.average(np.interp(rows["a"][j == m], xs, np.diff(total)[:, m - 1]), weights=weights[j == m])
    total -= own_a[:, None] + own_b
    return total - np.average(RegularGridInterpolator((xs, ys), total)(rows[["a", "b"]]), weights=weights)


def test_a_pair_follows_the_definition_with_weights_and_groups():
    def model(t):
        return np.sin(t["a"] * t["b"]) * (2 + t["c"]) + t["a"] ** 2

    rows, weights = normal_table(1200, correlation=0.4), np.arange(1200) % 3 + 1.0
    surface = paribus.ale(model, rows, ("a", "b"), grid=5, weights=weights, by=rows["c"] > 0)["a", "b"]
    for group in (False, True):
        own = ((rows["c"] > 0) == group).to_numpy()
        expected = plain_second_order(model, rows[own], weights[own], *surface.grid)
        assert_allclose(surface.select(group=group).values, expected, atol=1e-10)
    assert not surface.unsupported.any()


def test_an_additive_pair_has_no_effect_and_a_product_has_its_twist_in_every_cell_with_rows():
    assert_allclose(paribus.ale(additive, ROWS, ("a", "b"))["a", "b"].values, 0, atol=1e-12)
    surface = paribus.ale(lambda t: additive(t) + 3 * t["a"] * t["b"], ROWS, ("a", "b"), grid=8)["a", "b"]
    twists, is_empty = np.diff(np.diff(surface.values, axis=0)), surface.unsupported[1:, 1:] == 1
    assert_allclose(twists[~is_empty], 3 * np.outer(*map(np.diff, surface.grid))[~is_empty])
    assert is_empty[0, -1]
    assert np.isclose(twists[is_empty][:, None], twists[~is_empty]).any(axis=1).all()


def test_a_level_is_marked_where_it_has_no_rows():
    rows, _ = towns(spread=0.01)
    surface = paribus.ale(by_town, rows, ("town", "a"), grid={"a": [-1, 1.5, 5]})["town", "a"]
    assert surface.unsupported.tolist() == [[0, 0, 1]] * 2 + [[1, 1, 0]] * 3


def test_a_pair_with_a_constant_has_no_effect():
    rows = ROWS.assign(same=1.0, kind="only")
    for surface in paribus.ale(lambda t: t["a"] * t["same"], rows, [("a", "same"), ("kind", "a")]).values():
        assert not surface.values.any()
        assert not surface.unsupported.any()


def test_empty_cells_are_marked_in_the_result_its_table_its_plot_and_its_file(tmp_path):
    effects = paribus.ale(lambda t: t["a"] * t["b"], ROWS, ["a", ("a", "b")], grid=7)
    effects.save(tmp_path / "ale.json")
    for surface in (effects["a", "b"], paribus.load(tmp_path / "ale.json")["a", "b"]):
        bins = [pd.cut(ROWS[name], edges, include_lowest=True) for name, edges in zip("ab", surface.grid, strict=True)]
        is_empty = pd.crosstab(*bins, dropna=False).to_numpy() == 0
        assert surface.unsupported[1:, 1:].tolist() == is_empty.tolist()
        assert surface.to_frame()["unsupported"].tolist() == surface.unsupported.ravel().tolist()
        assert f"{is_empty.sum()} of its 36 cells have no rows" in repr(surface)
    (veil,) = [one for one in surface.plot().get_children() if one.get_gid() == "masked"]
    middles = [(edges[1:] + edges[:-1]) / 2 for edges in surface.grid]
    assert veil.get_path().contains_points(list(itertools.product(*middles))).tolist() == is_empty.ravel().tolist()
    with pytest.raises(paribus.ParibusError, match="only what the pair adds"):
        surface.relative_to()


@pytest.mark.parametrize("pair", [("town", "dose"), ("dose", "town"), ("town", "on"), ("on", "dose")])
def test_in_a_full_design_a_pair_of_any_kinds_gives_the_product_of_its_centred_terms(pair):
    terms = {"town": BONUS | {None: 9.0}, "dose": {0.0: 0.0, 1.0: 1.0, 5.0: 5.0}, "on": {False: 0.0, True: 1.0}}
    values = {"town": ["a", "b", "b", "d", None], "dose": [0.0, 0.0, 0.0, 1.0, 5.0], "on": [False, True, True]}
    rows = pd.DataFrame(itertools.product(*values.values()), columns=list(values))

    def term(t, name):
        return np.array([terms[name].get(value, 9.0) for value in t[name]])

    surface = paribus.ale(lambda t: term(t, pair[0]) * (7 + term(t, pair[1])), rows, pair)[pair]
    centred = [
        term({name: grid}, name) - term(rows, name).mean() for name, grid in zip(pair, surface.grid, strict=True)
    ]
    assert_allclose(surface.values, np.outer(*centred), atol=1e-12)
    if pair[0] == "town":
        assert_allclose(surface.missing[0], (9 - term(rows, "town").mean()) * centred[1])


def test_levels_and_pairs_from_an_exact_engine():
    X, y = mixed_table()
    model = lightgbm.LGBMRegressor(n_estimators=20, verbose=-1, n_jobs=1).fit(X, y)
    features = ["colour", ("x", "colour"), ("gappy", "x"), ("flag", "count")]
    exact, plain = (paribus.ale(model, X, features, grid=5, method=method) for method in ("auto", "predict"))
    assert exact["colour"].method == "trees"
    assert_allclose(exact.to_frame()["effect"], plain.to_frame()["effect"], atol=1e-12)


def test_a_sampled_pair_reports_its_error():
    def model(t):
        return t["a"] * t["b"] * t["c"]

    rows = normal_table(20_000)
    grid = {name: [-5, -0.5, 0.5, 5] for name in "ab"}
    parts = [paribus.ale(model, rows, ("a", "b"), grid=grid, max_rows=400, seed=seed)["a", "b"] for seed in range(25)]
    ratios = np.std([part.values for part in parts], axis=0) / np.mean([part.stderr for part in parts], axis=0)
    assert 0.6 < ratios.min() <= ratios.max() < 1.5
