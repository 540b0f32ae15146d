import numpy as np
import pandas as pd
import pytest
from definition import definition, mixed_model, mixed_table, normal_table, own_curves, with_value
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import paribus
from paribus import _progress, partial_dependence
from paribus._data import source

X, y = mixed_table()


def product(t):
    return t["a"] * t["b"] + t["c"]


@pytest.mark.parametrize("name", X.columns)
def test_curves_and_ice_follow_the_definition(name):
    curve = partial_dependence(mixed_model, X, name, individual=True)[name]
    expected = own_curves(mixed_model, X, name, curve.grid)
    assert_allclose(curve.individual, expected)
    assert_allclose(curve.values, expected.mean(axis=0))
    assert_array_equal(curve.rows, np.arange(len(X)))
    assert_allclose(partial_dependence(mixed_model, X)[name].values, expected.mean(axis=0))
    assert (curve.method, curve.n_rows, curve.stderr.any()) == ("predict", len(X), False)


def test_missing_is_a_value_of_its_own():
    effects = partial_dependence(mixed_model, X)
    assert np.isfinite(effects["gappy"].grid).all()
    assert effects["gappy"].missing == pytest.approx(definition(mixed_model, X, "gappy", [np.nan])[0])
    assert effects["x"].missing is None


@pytest.mark.parametrize("pair", [("x", "colour"), ("flag", "count"), ("gappy", "x"), ("colour", "flag")])
def test_pairs_of_any_kinds(pair):
    surface = partial_dependence(mixed_model, X, pair, grid=4)[pair]
    expected = [definition(mixed_model, with_value(X, pair[0], v), pair[1], surface.grid[1]) for v in surface.grid[0]]
    assert_allclose(surface.values, expected)


def test_a_pair_has_20_points_an_axis_and_a_missing_edge():
    surface = partial_dependence(mixed_model, X, ("gappy", "x"))["gappy", "x"]
    assert surface.values.shape == (20, 20)
    assert_allclose(surface.missing[0], definition(mixed_model, X.assign(gappy=np.nan), "x", surface.grid[1]))
    assert surface.missing[1] is None


@given(st.lists(st.integers(0, 3), min_size=40, max_size=40).filter(any), st.sampled_from(list(X.columns)))
def test_weights_act_like_repeated_rows(weights, name):
    weighted = partial_dependence(mixed_model, X[:40].assign(w=weights), name, weights="w", grid=7)[name]
    repeated = partial_dependence(mixed_model, X.iloc[np.repeat(np.arange(40), weights)], name, grid=7)[name]
    assert_array_equal(weighted.grid, repeated.grid)
    assert_allclose(weighted.center().values, repeated.center().values, atol=1e-12)
    assert_allclose(weighted.values, repeated.values, atol=1e-12)
    assert weighted.importance == pytest.approx(repeated.importance)


def test_a_weights_column_is_no_feature_of_a_function():
    assert list(partial_dependence(product, normal_table(20).assign(w=2), weights="w")) == ["a", "b", "c"]


def test_each_group_gets_the_curve_of_its_own_rows():
    weights = np.linspace(1, 2, len(X))
    curve = partial_dependence(mixed_model, X, "x", by="colour", weights=weights, individual=30)["x"]
    assert [series.group for series in curve.series] == ["red", "green", "blue"]
    for colour in ("red", "green", "blue"):
        own, rows = curve.select(group=colour), X["colour"] == colour
        assert_allclose(own.values, definition(mixed_model, X[rows], "x", curve.grid, weights[rows]))
        assert_allclose(own.individual, own_curves(mixed_model, X.iloc[own.rows], "x", curve.grid))
        assert own.n_rows == rows.sum()
    assert len(set(curve.rows)) == 30


def test_rows_without_a_group_make_one():
    groups = np.where(X["flag"], "yes", None)
    curve = partial_dependence(mixed_model, X, "x", by=groups)["x"]
    assert_allclose(curve.select(group="(missing)").values, definition(mixed_model, X[~X["flag"]], "x", curve.grid))


def test_one_group_or_model_keeps_the_series_axis():
    assert partial_dependence(mixed_model, X, "x", by=np.zeros(len(X)))["x"].values.shape == (50, 1)
    curve = partial_dependence({"only": mixed_model}, X, "x")["x"]
    assert (curve.values.shape, curve.select(model="only").values.shape) == ((50, 1), (50,))


def test_models_groups_and_targets_are_labelled():
    models = {"one": lambda t: np.c_[t["x"], t["flag"]], "two": lambda t: np.c_[-t["x"], 2 * t["flag"]]}
    curve = partial_dependence(models, X, "x", by="flag")["x"]
    assert curve.values.shape == (50, 8)
    assert_allclose(curve.select(model="two", group=True, output=0).values, -curve.grid)
    assert_allclose(curve.select(model="two", group=True, output=1).values, 2)
    assert_allclose(curve.select(model="one", group=False, output=1).values, 0)


def test_importance_is_the_spread_over_the_rows():
    curve = partial_dependence(mixed_model, X, "gappy")["gappy"]
    nearest = np.abs(X["gappy"].fillna(0).to_numpy()[:, None] - curve.grid).argmin(axis=1)
    assert curve.importance == pytest.approx(np.where(X["gappy"].isna(), curve.missing, curve.values[nearest]).std())


def test_a_feature_without_effect_is_exactly_flat():
    curve = partial_dependence(lambda t: np.exp(t["a"]), normal_table(999), "b")["b"]
    assert (np.ptp(curve.values), curve.importance, curve.verdict.form) == (0, 0, "flat")


def test_equal_rows_are_predicted_once():
    rows, seen = pd.DataFrame({"a": np.arange(3000.0), "b": np.arange(3000) % 3, "c": 1.0}), []
    curve = partial_dependence(lambda t: seen.append(len(t)) or product(t), rows, "a")["a"]
    assert_allclose(curve.values, curve.grid + 1)
    assert 3 * (50 + 2 + 2) in seen  # the grid, and two points in each tail
    assert sum(seen) < len(rows)


def test_parts_give_what_the_whole_gives(monkeypatch):
    options = {"weights": np.arange(len(X)) % 4, "by": "flag", "individual": 9}
    whole = [partial_dependence(mixed_model, X, **options, max_rows=size) for size in (None, 50)]
    monkeypatch.setattr(source, "_MOST_PART_ROWS", 37)
    for size, expected in zip((None, 50), whole, strict=True):
        for name, curve in partial_dependence(mixed_model, X, **options, max_rows=size).items():
            assert_array_equal(curve.rows, expected[name].rows)
            assert_allclose(curve.values, expected[name].values)


def test_the_callers_data_survives_a_model_that_writes_to_its_input():
    def vandal(t):
        total = np.asarray(t).sum(axis=1)
        (t if isinstance(t, np.ndarray) else t.iloc)[:, :] = 0.0
        return total

    frame = normal_table(50)
    for rows, name in ((frame.copy(), "a"), (frame.to_numpy().copy(), 0)):
        curve = partial_dependence(vandal, rows, name)[name]
        paribus.observed(vandal, rows, np.zeros(50))
        assert_array_equal(rows, frame)
        assert_allclose(curve.values, curve.grid + (frame["b"] + frame["c"]).mean())


class TestSampling:
    rows = normal_table(20_000)

    def test_the_same_call_gives_the_same_numbers(self):
        first, again, other = (partial_dependence(product, self.rows, "a", max_rows=99, seed=s)["a"] for s in (1, 1, 2))
        assert_array_equal(first.values, again.values)
        assert not np.allclose(first.values, other.values)

    def test_stderr_is_that_of_a_mean(self):
        curve = partial_dependence(product, self.rows, "a", max_rows=500, individual=True)["a"]
        assert curve.n_rows == len(set(curve.rows)) == 500
        assert_allclose(curve.stderr, curve.individual.std(axis=0, ddof=1) * np.sqrt((1 - 500 / 20_000) / 500))

    def test_differences_have_their_own_smaller_error(self):
        curve = partial_dependence(lambda t: product(t) + 99 * t["c"], self.rows, "a", max_rows=500)["a"]
        centred = curve.center({"a": curve.grid[0]})
        assert_allclose(centred.stderr, (curve.grid - curve.grid[0]) / np.sqrt(500), rtol=0.35, atol=1e-12)
        assert curve.stderr.min() > 4

    def test_rows_are_drawn_in_proportion_to_weight(self):
        weights = np.exp(self.rows["c"].to_numpy())
        curve = partial_dependence(product, self.rows, "a", weights=weights, max_rows=2000)["a"]
        error = curve.values - definition(product, self.rows, "a", curve.grid, weights)
        assert (np.abs(error) < 4 * curve.stderr).all()
        assert curve.stderr.max() < 0.1

    def test_a_small_group_is_taken_whole(self):
        small = np.arange(20_000) < 10
        curve = partial_dependence(product, self.rows, "a", by=small, max_rows=100)["a"]
        assert_allclose(curve.select(group=True).values, definition(product, self.rows[small], "a", curve.grid))
        assert (curve.n_rows, curve.select(group=True).stderr.any()) == (100, False)


class TestProgress:
    def test_a_bar_tells_the_time_left_on_standard_error(self, capsys):
        partial_dependence(mixed_model, X, progress=True)
        out, err = capsys.readouterr()
        assert (out, "seconds left" in err) == ("", True)

    def test_off_a_terminal_it_is_silent(self, capsys):
        partial_dependence(mixed_model, X)
        assert capsys.readouterr() == ("", "")

    def test_a_slow_run_says_how_long_and_suggests_sampling(self, monkeypatch):
        clock = iter(range(0, 10**6, 100))
        monkeypatch.setattr(_progress, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
        with pytest.warns(paribus.ParibusWarning, match=r"about \d+ minutes.*max_rows") as caught:
            partial_dependence(mixed_model, X)
        assert [warning.filename for warning in caught] == [__file__]


def test_a_level_cannot_share_its_name_with_the_group_of_missing_rows():
    X = pd.DataFrame({"x": [1.0, 2, 3, 4]})
    with pytest.raises(ValueError, match="both missing values and a level named"):
        paribus.partial_dependence(lambda t: t["x"], X, by=["(missing)", None, "a", "a"])
