"""Synthetic studies of the designs and targets that researchers have, whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from command_line import paribus as command
from numpy.testing import assert_allclose
from scipy import special

import paribus
from paribus._errors import InputError
from paribus._fitting.preparing import prepare_rows
from paribus._fitting.roles import Columns
from paribus._fitting.target import Scale


def holds(estimate, truth):
    return estimate.lower <= truth <= estimate.upper


def uniform_table(seed, n_rows, names="x", high=1.0):
    random = np.random.default_rng(seed)
    return random, pd.DataFrame({name: random.uniform(0, high, n_rows) for name in names})


def prepared(table):
    return prepare_rows(table, Columns("y"), Scale(), 0)


def test_spikes_whose_rate_rises_are_the_effect():
    random, X = uniform_table(0, 1_500)
    y = 10 + random.normal(size=1_500) + 15 * (random.random(1_500) < 0.15 * X["x"])
    x = paribus.findings(X.assign(y=y), "y")["x"]
    assert x.status == "effect"
    assert holds(x.change(0.25, 0.75), 15 * 0.15 / 2)


def test_rare_low_ratings_count_however_the_scale_is_coded():
    random, X = uniform_table(1, 1_000, high=10)
    y = np.where(random.random(1_000) < 0.016 * X["x"], random.integers(1, 5, 1_000), 5)
    from_one, from_zero = (paribus.findings(X.assign(y=coded), "y")["x"] for coded in (5 - y + 1, 5 - y))
    assert holds(from_one.change(2.5, 7.5), 0.016 * 5 * 2.5)
    assert (from_zero.status, from_zero.form) == ("effect", from_one.form)
    assert from_zero.size.value == pytest.approx(from_one.size.value)


@pytest.mark.parametrize(("times", "error"), [(2, 0), (3, 0.3)])
def test_replicates_of_pure_noise_make_no_effects(times, error):
    random, X = uniform_table(2, 50, "abcdef")
    table = pd.concat([X.assign(y=random.normal(size=50))] * times)
    found = paribus.findings(table.assign(y=table["y"] + error * random.normal(size=len(table))), "y")
    assert sum(one.status == "effect" for one in found.values()) <= 1
    assert found.score < 0.1
    assert any("replicates" in note for note in found.notes)


def test_no_rival_wins_on_noise_whose_rows_come_twice():
    random = np.random.default_rng(2)
    table = pd.DataFrame(random.random((60, 12))).add_prefix("v").assign(y=random.normal(size=60))
    notes = " ".join(paribus.findings(pd.concat([table] * 2), "y").notes)
    assert "no better than the baseline" in notes
    assert "clearly better" not in notes


def test_one_zero_makes_no_counts():
    gains = [30, 19, 8, 8, 0, 4, 26, 21, 19, 52, 56, 54]  # of pigs, in pounds
    assert prepared(pd.DataFrame({"x": np.arange(12) // 3, "y": gains})).task.response == "quantity"


def test_sites_with_slopes_around_zero_make_no_effect():
    random, X = uniform_table(3, 300)
    site, slopes = np.arange(300) % 10, 0.5 + np.linspace(-3, 3, 10)
    table = X.assign(site=site, y=slopes[site] * X["x"] + random.normal(0, 0.2, 300))
    size = paribus.findings(table, "y", groups="site")["x"].change(0, 1)
    assert holds(size, 0)
    assert 0.8 < (size.upper - size.lower) / (2 * 2.262 * slopes.std(ddof=1) / np.sqrt(10)) < 1.5


@pytest.mark.parametrize("has_classes", [False, True])
def test_observed_against_predicted_holds_each_rows_own_site(has_classes):
    random, X = uniform_table(18, 600)
    site = np.arange(600) % 6
    x = X["x"] + site  # rises within a site, and falls between them
    y = 2 * x - 3 * site + 2 + random.logistic(size=600)
    table = pd.DataFrame({"x": x, "site": site, "y": y > 0 if has_classes else y})
    bins = paribus.findings(table, "y", groups="site")._data.findings[0].bins
    nearest = np.abs(x.to_numpy()[:, None] - bins.effect.axes[0].points).argmin(axis=1)
    assert_allclose(bins.observed[:, 0], table["y"].groupby(nearest).mean())
    assert np.abs(bins.predicted - bins.observed).mean() < (0.1 if has_classes else 0.4)


def test_cells_below_a_limit_are_censored_and_make_no_bend(tmp_path):
    random, X = uniform_table(4, 200)
    y = np.exp(3 * X["x"] - 1.5 + random.normal(0, 0.4, 200)).round(3)
    X.assign(y=y.astype(str).where(y >= 1, "<1")).to_csv(tmp_path / "limits.csv", index=False)
    x = paribus.findings(tmp_path / "limits.csv", "y")["x"]
    assert x.form == "linear"
    assert holds(x.ratio(0.25, 0.75), np.exp(1.5))
    marked = paribus.findings(X.assign(y=y.clip(lower=1)), "y", nondetect=y < 1)["x"]
    assert marked.size.value == pytest.approx(x.size.value, rel=0.02)


def test_shares_stay_between_0_and_1_and_so_does_their_model():
    random, X = uniform_table(5, 80)
    table = X.assign(y=random.beta(20 * special.expit(8 * X["x"] - 4), 20 * special.expit(4 - 8 * X["x"])))
    found = paribus.findings(table, "y", family="share")
    curve = found["x"].curve
    assert 0 < curve.lower.min() < curve.upper.max() < 1
    assert holds(found["x"].crossing(0.5), 0.5)
    assert holds(found["x"].odds_ratio(0.4, 0.6), np.exp(1.6))
    assert_allclose(found.model.predict(pd.DataFrame({"x": curve.grid})), curve.values, atol=2e-3)


@pytest.mark.parametrize("bearing", [350, 30])
def test_a_plume_is_a_peak_wherever_north_is(bearing):
    random, X = uniform_table(6, 300, ["wind direction"], 360)
    y = 5 * np.exp(6 * (np.cos(np.radians(X["wind direction"] - bearing)) - 1)) + random.normal(size=300)
    found = paribus.findings(X.assign(y=y), "y")
    wind = found["wind direction"]
    assert wind.form == "peak"
    assert holds(wind.at, bearing)
    assert holds(wind.size, 5)
    assert any("circle of period 360" in note for note in found.notes)
    assert_allclose(*found.model.predict(pd.DataFrame({"wind direction": [bearing, bearing + 360]})))


def test_a_plateaus_size_is_its_height_and_a_peak_crosses_twice():
    random, X = uniform_table(7, 200, "xz", 20)
    y = 0.5 * X["x"].clip(upper=4) - ((X["z"] - 10) / 5) ** 2 + random.normal(0, 0.3, 200)
    found = paribus.findings(X.assign(y=y), "y")
    assert holds(found["x"].size, 0.5 * (4 - found["x"].span[0]))
    assert found["x"].size.value > 1.5
    up, down = found["z"].crossings(0.5 * X["x"].clip(upper=4).mean() - 1)
    assert (up.rising, down.rising) == (True, False)
    assert_allclose([up.value, down.value], [5, 15], atol=0.5)


def test_a_pair_is_found_among_many_inputs_and_status_follows_the_interval():
    random = np.random.default_rng(8)
    X = pd.DataFrame(random.normal(size=(300, 24))).add_prefix("v")
    found = paribus.findings(X.assign(y=2 * X["v3"] * X["v20"] + random.normal(size=300)), "y")
    assert {name: one.partners for name, one in found.items() if one.partners} == {"v3": ("v20",), "v20": ("v3",)}
    for one in found.values():
        assert (one.status == "effect") == (not holds(one.size, 0) or bool(one.partners))
        assert (one.p_value <= 0.05) == (not holds(one.size, 0))


def test_one_rare_level_among_sixty_stands_out():
    random, X = uniform_table(9, 1_200)
    codes = random.choice(60, 1_200, p=np.linspace(2, 1, 60) / 90)
    table = X.assign(kind=[f"k{code}" for code in codes], y=X["x"] + 8 * (codes == 50) + random.normal(size=1_200))
    kind = paribus.findings(table, "y")["kind"]
    assert kind.span[1] == "k50"
    assert holds(kind.change("k0", "k50"), 8)
    assert abs(kind.change("k0", "k1").value) < 0.3  # shrunk


def test_a_column_that_is_nearly_all_missing_makes_a_claim_about_that():
    random, X = uniform_table(12, 2_000)
    is_missing = random.random(2_000) < 0.99
    x = paribus.findings(X.mask(is_missing[:, None]).assign(y=2 * is_missing + random.normal(size=2_000)), "y")["x"]
    assert x.status == "effect"
    assert x.sentence().startswith("What matters is whether it is missing.")


def test_a_small_effect_beside_a_huge_one_is_not_ruled_out():
    random, X = uniform_table(11, 240)
    crop = random.integers(0, 4, 240)
    # Between the quartiles it moves the yield by 2% of the crops' spread, but by one standard deviation of the noise.
    y = np.array([28, 90, 300, 653])[crop] + 10 * X["x"] + random.normal(0, 5, 240)
    found = paribus.findings(X.assign(crop=np.array(list("abcd"))[crop], y=y), "y", log_target=False)
    assert found["x"].status == "effect"


def test_no_turn_is_placed_in_a_gap():
    random = np.random.default_rng(12)
    hours = np.append(random.uniform(40, 83, 80), random.uniform(109, 150, 80))
    table = pd.DataFrame({"hours": hours, "y": ((hours - 97) / 30) ** 2 + random.normal(0, 0.3, 160)})
    found = paribus.findings(table, "y")["hours"]
    assert found.at is None
    assert "No rows lie between" in found.sentence()
    assert found.curve.unsupported[(found.curve.grid > 84) & (found.curve.grid < 108)].min() == 1


def test_a_step_among_the_rarest_values_is_drawn():
    random = np.random.default_rng(13)
    age = np.where(random.random(4_000) < 0.008, random.integers(18, 22, 4_000), random.integers(22, 82, 4_000))
    found = paribus.findings(pd.DataFrame({"age": age, "y": 3 * (age < 22) + random.normal(size=4_000)}), "y")["age"]
    assert found.form == "step"
    assert found.curve.grid[0] < 22
    assert holds(found.at, 21.5)


def test_a_form_of_counts_names_its_scale():
    random, X = uniform_table(14, 600, high=10)
    x = paribus.findings(X.assign(y=random.poisson(1 + X["x"])), "y", family="count")["x"]
    assert x.form == "saturating"
    assert "the form of the log" in x.sentence()


def test_quantities_are_not_taken_for_row_numbers():
    random = np.random.default_rng(15)
    names = {"NO": random.integers(0, 90, 60), "air quality index": random.integers(0, 200, 60)}
    table = pd.DataFrame({"temperature": np.arange(20, 80), **names, "No.": np.arange(5, 65), "y": random.random(60)})
    assert prepared(table).task.inputs.names == ["temperature", *names]


@pytest.mark.parametrize(
    "bands",
    [["<25", "25-34", "35-44", "75+"], ["(0, 5]", "(5, 10]", "(10, 100]"], ["20세 미만", "20대", "30대", "40세 이상"]],
)
def test_bands_are_ordered(bands):
    table = pd.DataFrame({"band": bands[::-1] * 5, "y": np.linspace(0, 3, 5 * len(bands))})
    assert prepared(table).task.X["band"].cat.categories.tolist() == bands


def test_the_held_out_score_of_many_idle_inputs_is_no_better_than_chance():
    random, X = uniform_table(16, 60, [f"v{j}" for j in range(12)])
    assert paribus.findings(X.assign(y=random.normal(size=60)), "y").score < 0


def test_flags_and_reading_options_are_the_keywords(tmp_path):
    random, X = uniform_table(17, 60, ["x", "angle"], 24)
    table = X.assign(n=20, y=random.binomial(20, special.expit(X["x"] / 6 - 2)))
    table.to_csv(tmp_path / "data.csv", sep=";", decimal=",", index=False)
    keywords = {"trials": "n", "cyclic": {"angle": 24}, "separator": ";", "decimal": ","}
    expected = paribus.findings(tmp_path / "data.csv", "y", **keywords)["x"].curve
    flags = ("--target", "y", "--trials", "n", "--cyclic", "angle=24", "--features", "x")
    assert_allclose(command("curves", tmp_path / "data.csv", *flags).table["upper"], expected.upper)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"trials": np.full(30, 5)}, "up to their trials"),
        ({"trials": np.full(30, 40.5)}, "whole numbers"),
        ({"event": np.arange(30) % 3}, "two codes"),
        ({"event": np.zeros(30)}, "only 0 values"),
        ({"frequency": np.arange(30) - 1}, "zero or more"),
        ({"frequency": np.full(30, 1.5)}, "whole numbers"),
        ({"cyclic": {"x": 24}}, "doesn't fit in a period of 24"),
        ({"cyclic": {"x": "day"}}, "period"),
        ({"family": "share"}, "shares from 0 to 1"),
        ({"family": "gamma"}, "must be one of"),
        ({"trials": np.full(30, 40), "exposure": np.ones(30)}, "contradict"),
        ({"event": np.ones(30), "family": "count"}, "contradict"),
        ({"event": np.ones(30), "nondetect": np.zeros(30)}, "contradict"),
        ({"family": "count", "log_target": True}, "contradict"),
        ({"event": np.arange(30) % 2, "fit": "forest"}, "Only the additive model"),
        ({"separator": ";"}, "for reading a file"),
    ],
)
def test_bad_input(keywords, message):
    table = pd.DataFrame({"x": np.linspace(0, 360, 30), "y": np.arange(1, 31)})
    with pytest.raises(InputError, match=message):
        paribus.findings(table, "y", **keywords)


@pytest.mark.parametrize("seed", range(3))
def test_the_product_of_two_inputs_that_go_together_is_not_taken_for_a_bend(seed):
    random = np.random.default_rng(seed)
    normal = random.normal(size=(200, 5))
    X = pd.DataFrame(0.9 * normal[:, :1] + 0.44 * normal[:, 1:], columns=[*"abcd"])
    found = paribus.findings(X.assign(y=X["a"] + X["b"] + 0.6 * X["a"] * X["b"] + random.normal(0, 0.5, 200)), "y")
    assert [*found["a"].partners] == ["b"]
    assert {found["a"].form, found["b"].form} <= {"linear", None}
