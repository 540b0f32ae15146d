"""A verdict speaks for all of the data: default grids take in the tails that change it, and step over no cycle."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

import paribus
from paribus import partial_dependence

CHICAGO = Path(__file__).parents[3] / "shared" / "data" / "chicago-deaths.csv"


def drivers(n=5000):
    """0.8% are under 22."""
    rng = np.random.default_rng(0)
    age = np.append(np.resize([18, 19, 20, 21], n // 125), rng.integers(22, 82, n - n // 125))
    return pd.DataFrame({"age": rng.permutation(age), "power": rng.normal(size=n), "zone": rng.choice(["a", "b"], n)})


def loading(t):
    return 0.1 + 0.3 * (t["age"] < 22)


def normal(n=4000):
    return pd.DataFrame(np.random.default_rng(1).normal(size=(n, 2)), columns=["x", "z"])


def bulk_of(x):
    return np.linspace(*np.quantile(x, [0.01, 0.99], method="inverted_cdf"), 50)


def labels(curve):
    return curve.verdict.direction, curve.verdict.form


class TestTailsThatMatter:
    def test_young_drivers(self):
        X = drivers()
        curve = partial_dependence(loading, X, "age")["age"]
        assert (*labels(curve), curve.verdict.at) == ("decreasing", "step", 21.5)
        assert (curve.grid[0], len(curve.grid), curve.grid.dtype.kind) == (18, 50, "i")
        np.testing.assert_allclose(curve.values, 0.1 + 0.3 * (curve.grid < 22))
        assert curve.importance == pytest.approx(0.3 * np.sqrt(0.008 * 0.992))
        assert labels(paribus.ale(loading, X, "age")["age"]) == ("decreasing", "step")

    @pytest.mark.parametrize(
        ("effect", "expected", "sides"),
        [
            (lambda x: 1.0 * (x > 2.6), ("increasing", "step"), (False, True)),
            (lambda x: 1.0 * (abs(x) > 2.6), ("mixed", "valley"), (True, True)),
            (lambda x: x - 4 * np.maximum(x - 2.6, 0), ("mixed", "peak"), (False, True)),
            (lambda x: np.tanh(x) + 3 * np.maximum(-2.6 - x, 0), ("mixed", "valley"), (True, False)),
            (lambda x: x + 9 * np.maximum(x - 2.6, 0), ("increasing", "accelerating"), (False, True)),
            (lambda x: 1.0 * ((x > 2.5) & (x < 3)), ("mixed", "peak"), (False, True)),
        ],
    )
    def test_each_tail_is_taken_in_by_itself(self, effect, expected, sides):
        X = normal()
        curve = partial_dependence(lambda t: effect(t["x"]) + 0.1 * t["z"], X, "x")["x"]
        assert labels(curve) == expected
        assert (curve.grid[0] == X["x"].min(), curve.grid[-1] == X["x"].max()) == sides
        assert len(curve.grid) == 50
        np.testing.assert_allclose(curve.values, effect(curve.grid) + 0.1 * X["z"].mean(), atol=1e-12)

    def test_a_small_dip_in_a_tail_ends_monotony(self):
        curve = partial_dependence(lambda t: np.tanh(t["x"]) - 0.03 * (t["x"] > 2.6), normal(), "x")["x"]
        assert (curve.verdict.direction, curve.verdict.monotone) == ("increasing", False)

    def test_a_line_that_is_capped_in_a_long_tail(self):
        X = np.exp(normal())
        curve = partial_dependence(lambda t: np.minimum(t["x"], 12), X, "x")["x"]
        assert labels(curve) == ("increasing", "saturating")

    @pytest.mark.parametrize("count", [1, 20])
    def test_rare_values_far_from_the_others(self, count):
        X = normal()
        X.loc[: count - 1, "x"] = 1000.0
        curve = partial_dependence(lambda t: t["z"] + 2.0 * (t["x"] > 500), X, "x")["x"]
        assert (curve.verdict.direction, curve.grid[-1]) == ("increasing", 1000)

    def test_a_far_fall_does_not_hide_the_rise_for_all_other_rows(self):
        X = normal()
        X.loc[0, "x"] = 1e4
        curve = partial_dependence(lambda t: t["x"] - 0.1 * t["x"] ** 2, X, "x")["x"]
        assert labels(curve) == ("mixed", "peak")

    @pytest.mark.parametrize("model", [HistGradientBoostingRegressor(), RandomForestRegressor(20, min_samples_leaf=5)])
    def test_chicagos_hottest_days(self, model):
        if not CHICAGO.exists():
            pytest.skip("The table of Chicago's deaths is not beside the checkout.")
        days = pd.read_csv(CHICAGO).dropna(subset=["o3", "so2"])
        X = days[["o3", "so2", "temperature"]]
        model.set_params(random_state=0).fit(X, days["death"])
        assert partial_dependence(model, X, "temperature")["temperature"].grid[-1] == X["temperature"].max()

    def test_a_heat_wave_is_drawn_though_the_form_stays(self):
        X = normal()
        curve = partial_dependence(lambda t: t["x"] ** 2 + 20.0 * (t["x"] > 2.6), X, "x")["x"]
        assert curve.grid[-1] == X["x"].max()

    @pytest.mark.parametrize("zone", [None, "Asia/Seoul"])
    def test_the_last_days(self, zone):
        X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=1000, tz=zone)})
        curve = partial_dependence(lambda t: 1.0 * (t["day"] >= X["day"].iloc[-6]), X)["day"]
        assert labels(curve) == ("increasing", "step")
        assert pd.Timestamp(curve.grid[-1]) == X["day"].iloc[-1]

    def test_a_distribution(self):
        X = paribus.Distribution({"x": stats.norm(), "z": stats.uniform()})
        curve = partial_dependence(lambda t: t["z"] + (t["x"] > 2.6), X, "x")["x"]
        assert labels(curve) == ("increasing", "step")
        np.testing.assert_allclose(curve.values, 0.5 + (curve.grid > 2.6), atol=1e-3)

    @pytest.mark.parametrize("size", [4, 7, 20, 300])
    def test_the_grid_keeps_to_its_size(self, size):
        curve = partial_dependence(lambda t: 1.0 * (abs(t["x"]) > 2.6), normal(), "x", grid=size)["x"]
        assert (len(curve.grid), curve.values[0], curve.values[-1], curve.values.min()) == (size, 1, 1, 0)


class TestEveryWayToAverage:
    def test_weights_make_a_tail(self):
        X = pd.DataFrame({"age": np.arange(18, 82)})
        weights = np.where(X["age"] < 22, 1, 10)
        curve = partial_dependence(loading, X, weights=weights)["age"]
        repeated = partial_dependence(loading, X.loc[X.index.repeat(weights)])["age"]
        assert labels(curve) == ("decreasing", "step")
        np.testing.assert_array_equal(curve.grid, repeated.grid)

    def test_rows_without_weight_are_no_tail(self):
        X = drivers()
        assert partial_dependence(loading, X, "age", weights=1.0 * (X["age"] > 21))["age"].verdict.form == "flat"

    def test_one_group_output_or_model_is_enough(self):
        X = drivers()
        grouped = partial_dependence(lambda t: loading(t) * (t["zone"] == "b"), X, "age", by="zone")["age"]
        outputs = partial_dependence(lambda t: np.column_stack([t["power"], loading(t)]), X, "age")["age"]
        models = partial_dependence({"a": lambda t: t["power"], "b": loading}, X, "age")["age"]
        for curve in (grouped.select(group="b"), outputs.select(output=1), models.select(model="b")):
            assert labels(curve) == ("decreasing", "step")
        share = (X["age"][X["zone"] == "b"] < 22).mean()
        assert grouped.importance[1] == pytest.approx(0.3 * np.sqrt(share * (1 - share)))

    @pytest.mark.parametrize("options", [{}, {"method": "predict"}, {"max_rows": 50}, {"individual": 5}])
    def test_a_tree_with_missing_ages(self, options):
        X = drivers()[["age", "power"]]
        X["age"] = X["age"].mask((X.index % 10 == 0) & (X["age"] > 21))
        model = DecisionTreeRegressor(random_state=0).fit(X, loading(X))
        curve = partial_dependence(model, X, "age", **options)["age"]
        np.testing.assert_allclose(curve.values, 0.1 + 0.3 * (curve.grid < 22))
        assert (curve.grid[0], curve.missing) == (18, pytest.approx(0.1))
        if curve.individual is not None:
            np.testing.assert_allclose(curve.individual, np.tile(curve.values, (5, 1)))

    def test_a_kernel_falls_back_to_its_intercept(self):
        X = normal(600)
        model = SVR(gamma=2).fit(X, X["x"])
        exact, plain = (partial_dependence(model, X, "x", method=one)["x"] for one in ("exact", "predict"))
        np.testing.assert_array_equal(exact.grid, plain.grid)
        np.testing.assert_allclose(exact.values, plain.values, atol=1e-8)

    @pytest.mark.parametrize("kind", ["parquet", "dask"])
    def test_rows_in_parts(self, kind, tmp_path):
        X = drivers().sort_values("age")
        if kind == "dask":
            parts = pytest.importorskip("dask.dataframe").from_pandas(X.reset_index(drop=True), npartitions=3)
        else:
            X.to_parquet(parts := tmp_path / "drivers.parquet", row_group_size=1000)
        streamed, whole = (partial_dependence(loading, one, "age", by="zone")["age"] for one in (parts, X))
        assert streamed.grid[0] == 18
        np.testing.assert_array_equal(streamed.grid, whole.grid)
        np.testing.assert_allclose(streamed.importance, whole.importance)


class TestTailsThatDoNot:
    @pytest.mark.parametrize("effect", [np.tanh, np.square, np.exp, np.zeros_like, np.negative, np.sign])
    def test_a_curve_that_goes_on_as_it_was(self, effect):
        X = normal()
        np.testing.assert_allclose(partial_dependence(lambda t: effect(t["x"]), X, "x")["x"].grid, bulk_of(X["x"]))

    @pytest.mark.parametrize("n", [300, 4000])
    @pytest.mark.parametrize("model", [LinearRegression(), LogisticRegression(), PoissonRegressor()])
    def test_one_wild_outlier(self, model, n):
        X = normal(n)
        model.fit(X, X.sum(axis=1) > 0)
        X.loc[0, "x"] = 500.0
        effects = partial_dependence(model, X)
        np.testing.assert_allclose(effects["x"].grid, bulk_of(X["x"]))
        assert effects["x"].verdict.direction == "increasing"
        assert effects["x"].method != "predict"

    def test_an_outlier_does_not_make_the_rest_look_flat(self):
        X = normal(300)
        X.loc[0, "x"] = 1e6
        effects = partial_dependence(lambda t: t["x"] + t["z"], X)
        assert labels(effects["x"]) == labels(effects["z"]) == ("increasing", "linear")
        np.testing.assert_allclose(effects["x"].grid, bulk_of(X["x"]))

    def test_a_model_that_refuses_a_rare_value_for_other_rows(self):
        X = normal()
        X["age"] = drivers(len(X))["age"]
        limit = 2.6 + X["z"].max()
        effects = partial_dependence(lambda t: (t["x"] + loading(t)).where(t["x"] + t["z"] < limit), X, ["x", "age"])
        np.testing.assert_allclose(effects["x"].grid, bulk_of(X["x"]))
        assert "leaves out the tails of x" in effects["x"].notes[0]
        assert (effects["age"].verdict.form, effects["age"].notes) == ("step", ())

    def test_a_given_grid_is_kept(self):
        assert partial_dependence(loading, drivers(), "age", grid={"age": [30, 40]})["age"].grid.tolist() == [30, 40]


class TestCycles:
    @staticmethod
    def hours(zone=None, days=365):
        return pd.DataFrame({"ts": pd.date_range("2021-01-01", periods=24 * days, freq="h", tz=zone)})

    @pytest.mark.parametrize(("zone", "days"), [(None, 365), ("Europe/Berlin", 365), (None, 351), (None, 30)])
    def test_a_daily_cycle_on_a_trend(self, zone, days):
        def model(t):
            return np.sin(t["ts"].dt.hour * np.pi / 12) + t["ts"].dt.day_of_year / days

        curve = partial_dependence(model, self.hours(zone, days))["ts"]
        assert (*labels(curve), curve.verdict.monotone) == ("increasing", "linear", True)
        np.testing.assert_allclose(curve.values, pd.DatetimeIndex(curve.grid).day_of_year / days, atol=1e-9)
        assert "every day along ts" in curve.notes[0]

    @pytest.mark.parametrize("frequency", ["D", "h"])
    def test_a_weekly_cycle(self, frequency):
        X = pd.DataFrame({"ts": pd.date_range("2020-01-01", "2022-12-31", freq=frequency)})

        def model(t):
            return (t["ts"].dt.day_of_week > 4) + t["ts"].dt.hour / 9 + (t["ts"] - X["ts"][0]).dt.days / 500

        curve = partial_dependence(model, X)["ts"]
        assert (*labels(curve), curve.verdict.monotone) == ("increasing", "linear", True)
        assert "every week along ts" in curve.notes[0]

    def test_a_cycle_alone_is_not_called_no_effect(self):
        curve = partial_dependence(lambda t: np.sin(t["ts"].dt.hour * np.pi / 12), self.hours())["ts"]
        assert curve.verdict.direction == "mixed"
        assert "too coarse" in curve.notes[0]

    @pytest.mark.parametrize("effect", [lambda days: days, np.square, lambda days: np.sin(days / 58), np.floor])
    def test_no_cycle_no_note(self, effect):
        X = self.hours()
        assert not partial_dependence(lambda t: effect((t["ts"] - X["ts"][0]) / pd.Timedelta("1D")), X)["ts"].notes


def test_a_difference_that_lies_only_in_a_tail_is_seen():
    def wave(t):
        return np.sin(t["age"] / 5)

    X = drivers()
    models = {"old": wave, "new": lambda t: wave(t) + 0.2 * (t["age"] < 22)}
    of_models = partial_dependence(models, X, "age").difference("new", "old")["age"]
    in_b = partial_dependence(lambda t: wave(t) + 0.2 * (t["age"] < 22) * (t["zone"] == "b"), X, "age", by="zone")
    for gap in (of_models, in_b.difference("b", "a")["age"]):
        assert gap.grid[0] == 18
        np.testing.assert_allclose(np.ravel(gap.values), 0.2 * (gap.grid < 22), atol=1e-12)


def test_groups_whose_curves_only_meet_again_in_the_tails_keep_to_the_bulk():
    X = normal()
    curves = partial_dependence(lambda t: 1 / (1 + np.exp(-t["x"] - t["z"])), X, "x", by=X["z"] > 0)["x"]
    np.testing.assert_allclose(curves.grid, bulk_of(X["x"]))
    slight = {"a": lambda t: t["x"], "b": lambda t: t["x"] + 0.01 * np.sin(0.6 * t["x"])}
    np.testing.assert_allclose(partial_dependence(slight, X, "x")["x"].grid, bulk_of(X["x"]))


def test_regions_take_in_the_tails():
    found = paribus.regions(lambda t: loading(t) * (t["zone"] == "a"), drivers(), "age")["age"]
    curves = {region.rule: region.curve for region in found}
    assert labels(curves["zone = a"]) == ("decreasing", "step")
    np.testing.assert_allclose(curves["zone = a"].values[[0, -1]], [0.4, 0.1])
    assert labels(curves["zone = b"]) == ("flat", "flat")


@pytest.mark.parametrize("options", [{}, {"by": "zone"}, {"max_rows": 500}])
def test_a_model_that_has_changed_only_in_a_tail_does_not_hold(options, tmp_path):
    X, path = drivers(), tmp_path / "before.json"
    before = partial_dependence(lambda t: 0.1 + 0 * t["age"], X, "age", **options)
    before.save(path)
    assert before["age"].grid[0] == 22
    since = paribus.compare(path, loading, X, tolerance=0.02, **options)
    assert not since
    assert (since["age"].largest, since["age"].shift) == pytest.approx((0.3, 0))
    assert since["age"].at < 22
    assert since.to_frame()["gap"].max() == pytest.approx(0.3)
    since.save(tmp_path / "since.html")
    assert paribus.compare(path, loading, X, tolerance=0.31, **options)


def test_a_gap_that_only_runs_on_into_a_tail_is_judged_on_the_saved_grid():
    X = normal()
    before = partial_dependence(lambda t: t["x"], X, "x")
    largest = 0.1 * np.abs(bulk_of(X["x"])).max()
    since = paribus.compare(before, lambda t: 1.1 * t["x"], X, tolerance=1.01 * largest)
    assert since
    assert abs(since["x"].largest) == pytest.approx(largest)


def test_a_change_in_the_last_days_does_not_hold():
    X = pd.DataFrame({"day": pd.date_range("2020", periods=1000, tz="Asia/Seoul")})
    before = partial_dependence(lambda t: np.full(len(t), 0.5), X)
    since = paribus.compare(before, lambda t: 0.5 + 0.25 * (t["day"] > X["day"].iloc[-4]), X, tolerance=0.1)
    assert not since
    assert since["day"].largest == pytest.approx(0.25)
