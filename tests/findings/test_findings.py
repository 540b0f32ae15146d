"""`paribus.findings` on synthetic tables whose truth is known."""

import functools

import numpy as np
import odour_samples as odour
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import special

import paribus
from paribus._errors import InputError


def holds(estimate, truth):
    return estimate.lower <= truth <= estimate.upper


def claims(found):
    return {name: (one.status, one.direction, one.form) for name, one in found.items()}


def normal_table(seed, n_rows=200, names="ab"):
    random = np.random.default_rng(seed)
    return random, pd.DataFrame({name: random.normal(size=n_rows) for name in names})


def shapes_table():
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.uniform(0, 10, (200, 4)), columns=["line", "step", "peak", "idle"])
    table["kind"] = random.choice(["a", "b", "c"], 200)
    truth = 0.5 * table["line"] + 3 * (table["step"] > 4) + 3 * np.cos((table["peak"] - 6) / 2.5)
    return table.assign(y=10 + truth + table["kind"].map({"a": 0, "b": 2, "c": -1}) + random.normal(0, 0.5, 200))


@functools.cache
def shapes():
    return paribus.findings(shapes_table(), "y")


class TestPlainShapes:
    def test_claims(self):
        assert claims(shapes()) == {
            "line": ("effect", "increasing", "linear"),
            "step": ("effect", "increasing", "step"),
            "peak": ("effect", "mixed", "peak"),
            "kind": ("effect", None, "levels"),
            "idle": ("none", None, None),
        }
        assert all(sum(one.chances.values()) == pytest.approx(1) for one in shapes().values())

    def test_places_and_sizes_hold_the_truth(self):
        found, table = shapes(), shapes_table()
        assert holds(found["step"].at, 4)
        assert holds(found["peak"].at, 6)
        assert found["line"].at is None
        assert holds(found["line"].change(2, 8), 3)
        assert holds(found["line"].size, 0.5 * np.ptp(table["line"].quantile([0.25, 0.75])))
        assert found["kind"].span == ("c", "b")
        assert holds(found["kind"].size, 3)

    def test_no_interval_shrinks_to_nothing(self):
        for estimate in (shapes()["idle"].size, shapes()["step"].change(6, 9)):
            assert -0.5 < estimate.lower < -0.02
            assert 0.02 < estimate.upper < 0.5

    def test_ratios_and_crossings(self):
        table, line = shapes_table(), shapes()["line"]
        rest = (table["y"] - 0.5 * table["line"]).mean()
        assert holds(line.ratio(2, 8), (rest + 4) / (rest + 1))
        assert holds(line.crossing(rest + 3), 6)
        assert line.crossing(rest + 30) is None

    def test_a_jump_may_lie_anywhere_between_two_rows(self):
        table, step = shapes_table(), shapes()["step"]
        low, high = table["step"][table["step"] < 4].max(), table["step"][table["step"] > 4].min()
        crossing = step.crossing((table["y"] - 3 * (table["step"] > 4)).mean() + 1)
        assert holds(crossing, 4)
        assert crossing.upper - crossing.lower > 0.9 * (high - low)
        halfway = step.change(1, (low + high) / 2)
        assert halfway.lower < 0.3
        assert halfway.upper > 2.7

    def test_the_models_partial_dependence_is_the_curve(self):
        X = shapes_table().drop(columns="y")
        for name, one in shapes().items():
            own = paribus.partial_dependence(shapes().model, X, name, grid={name: one.curve.grid}, method="predict")
            assert_allclose(one.curve.values, own[name].values)
            assert (one.curve.lower < one.curve.values).all()
            assert (one.curve.values < one.curve.upper).all()

    def test_a_seed_repeats_in_any_container_and_another_changes_no_claim(self):
        table = shapes_table()
        pd.testing.assert_frame_equal(paribus.findings(pl.from_pandas(table), "y").summary(), shapes().summary())
        assert claims(paribus.findings(table, "y", seed=7)) == claims(shapes())
        pd.testing.assert_frame_equal(table, shapes_table())

    def test_saved_findings_come_back_whole(self, tmp_path):
        shapes().save(tmp_path / "found.json")
        loaded = paribus.load(tmp_path / "found.json")
        assert loaded.model is None
        assert repr(loaded) == repr(shapes())
        assert loaded["peak"].change(1.5, 6) == shapes()["peak"].change(1.5, 6)
        pd.testing.assert_frame_equal(loaded.to_frame(), shapes().to_frame())

    @pytest.mark.parametrize(
        ("ask", "message"),
        [
            (lambda found: found["line"].change(2, 30), "can't tell what happens at 30"),
            (lambda found: found["line"].change(None, 3), "missing in no row"),
            (lambda found: found["kind"].change("a", "z"), "no level 'z'"),
            (lambda found: found["kind"].crossing(3), "has levels"),
            (lambda found: found["line"].crossing(np.nan), "finite number"),
            (lambda found: found.select(group="a"), "only with `by`"),
        ],
    )
    def test_questions_that_have_no_answer(self, ask, message):
        with pytest.raises(InputError, match=message):
            ask(shapes())


def test_an_odour_export(tmp_path):
    found = paribus.findings(odour.write_export(tmp_path / "odour.csv", seed=100), "복합악취")
    assert {name: one.form for name, one in found.items() if one.status == "effect"} == odour.TRUE_FORMS
    assert {found[name].direction for name in odour.TRUE_FORMS} == {"increasing"}
    assert holds(found[odour.ACETIC].at, 40)
    assert holds(found[odour.AMMONIA].ratio(5, 10), 10 ** (0.046 * 5))


def test_the_shared_odour_file(real_data):
    found = paribus.findings(real_data / "odour-synthetic-cp949.csv", "복합악취")
    assert {name: one.form for name, one in found.items() if one.status == "effect"} == odour.TRUE_FORMS
    assert holds(found[odour.ACETIC].at, 40)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_linear_effects_are_those_of_least_squares(is_weighted):
    random, X = normal_table(2, 300)
    X["flag"], weights = random.integers(0, 2, 300), random.uniform(0.2, 3, 300) if is_weighted else np.ones(300)
    y = X @ [1, -0.6, 1.5] + random.normal(size=300) / np.sqrt(weights)
    found = paribus.findings(X.assign(y=y), "y", weights=weights if is_weighted else None)
    fit = sm.WLS(y, sm.add_constant(X), weights).fit()
    sizes, runs = [found[name].size for name in X], np.array([np.ptp(found[name].span) for name in X])
    gaps = np.abs([size.value for size in sizes] / runs - fit.params[X.columns]) / fit.bse[X.columns]
    widths = [size.upper - size.lower for size in sizes] / runs / np.ptp(fit.conf_int().loc[X.columns].values, axis=1)
    # A line that chance has bent is partly taken for a curve, so only the typical input is very close.
    assert gaps.max() < 1
    assert gaps.median() < 0.25
    assert 0.85 < widths.min() <= widths.max() < 1.6


def test_on_many_rows_a_slight_bend_is_still_linear_and_a_trifle_is_no_effect():
    random = np.random.default_rng(3)
    X = pd.DataFrame(random.uniform(size=(30_000, 2)), columns=["a", "b"])
    y = X["a"] + 0.03 * X["a"] ** 2 + 0.002 * X["b"] + random.normal(0, 0.02, len(X))
    assert claims(paribus.findings(X.assign(y=y), "y")) == {
        "a": ("effect", "increasing", "linear"),
        "b": ("none", None, None),
    }


def test_two_classes():
    random, X = normal_table(4, 800)
    table = X.assign(y=np.where(random.uniform(size=800) < special.expit(1.5 * X["a"]), "yes", "no"))
    found = paribus.findings(table, "y")
    assert (found["a"].status, found["a"].direction, next(iter(found["a"].chances))) == (
        "effect",
        "increasing",
        "linear",
    )
    assert found["b"].status != "effect"
    assert holds(found["a"].change(-1, 1), special.expit(1.5) - special.expit(-1.5))
    assert paribus.findings(table, "y", output="no")["a"].direction == "decreasing"


def test_several_classes():
    random, X = normal_table(5, 600)
    slopes = np.array([-1.5, 0, 1.5])
    y = (np.outer(X["a"], slopes) + random.gumbel(size=(600, 3))).argmax(axis=1)
    found = paribus.findings(X.assign(y=np.array(["low", "mid", "top"])[y]), "y")
    truths = special.softmax(slopes) - special.softmax(-slopes)
    for output, direction, truth in zip(
        ["low", "mid", "top"], ["decreasing", "mixed", "increasing"], truths, strict=True
    ):
        own = found.select(output=output)
        assert (own["a"].status, own["a"].direction) == ("effect", direction)
        assert holds(own["a"].change(-1, 1), truth)
        assert own["b"].status != "effect"
    assert_allclose(found["a"].curve.values.sum(axis=1), 1, atol=2e-3)


def test_overdispersed_counts_with_an_exposure():
    random, X = normal_table(6, 600)
    years = np.exp(0.8 * X["b"])  # so that counts, though not rates, go with b
    counts = random.poisson(years * 2 * np.exp(0.5 * X["a"]) * random.gamma(2, 0.5, 600))
    found = paribus.findings(X.assign(claims=counts, years=years), "claims", exposure="years")
    ratio = found["a"].ratio(0, 1)
    assert holds(ratio, np.exp(0.5))
    assert holds(found["a"].change(0, 1), 2 * np.exp(0.5) - 2)
    assert found["b"].status != "effect"
    poisson = sm.GLM(counts, sm.add_constant(X), sm.families.Poisson(), exposure=years).fit()
    assert np.log(ratio.upper / ratio.lower) > 1.3 * np.ptp(poisson.conf_int().loc["a"])


def test_noise_that_a_site_shares_is_no_effect():
    random, X = normal_table(7, 240)
    site, shared = np.arange(240) % 12, random.normal(size=12)
    height = 0.4 * shared + random.normal(size=12)  # as like the sites' noise as chance often makes it
    table = X.assign(b=height[site], site=[f"S{i}" for i in site], y=X["a"] + shared[site] + random.normal(0, 0.3, 240))
    found = paribus.findings(table, "y", groups="site")
    assert set(found) == {"a", "b"}
    assert found["b"].status == "unsettled"
    assert holds(found["a"].change(0, 1), 1)
    assert any("--groups" in note for note in paribus.findings(table, "y", exclude="site").notes)


def test_drift_in_time_is_no_effect_and_the_only_date_orders_the_rows():
    random, X = normal_table(8)
    drift, *walks = random.normal(size=(6, 200)).cumsum(axis=1)
    wandering = max(walks, key=lambda walk: abs(np.corrcoef(walk, drift)[0, 1]))  # what fools least squares most
    days = pd.date_range("2024-01-01", periods=200)
    table = X.assign(b=wandering, day=days, y=2 * X["a"] + 0.5 * drift + random.normal(0, 0.3, 200))
    found = paribus.findings(table.sample(frac=1, random_state=0), "y")
    assert {name: one.status == "effect" for name, one in found.items()} == {"a": True, "b": False}
    assert sm.OLS(table["y"], sm.add_constant(table[["a", "b"]])).fit().pvalues["b"] < 0.01


def test_a_step_in_a_date():
    days = pd.date_range("2024-01-01", periods=120)
    table = pd.DataFrame({"day": days, "y": 10 * (days > "2024-03-01") + np.random.default_rng(9).normal(size=120)})
    day = paribus.findings(table, "y", features="day")["day"]
    assert day.form == "step"
    assert abs(day.at.value - pd.Timestamp("2024-03-01")) <= pd.Timedelta(days=2)
    assert "2024-03" in repr(day.at)
    assert holds(day.change("2024-02-15", "2024-03-15"), 10)


def test_slips_of_the_pen_make_no_effect():
    random, X = normal_table(10)
    y = X["a"] + random.normal(0, 0.5, 200)
    y[X["b"].nlargest(2).index] += 60
    found = paribus.findings(X.assign(y=y), "y")
    assert claims(found) == {"a": ("effect", "increasing", "linear"), "b": ("none", None, None)}
    assert holds(found["a"].change(0, 1), 1)


def test_missing_values_and_a_pile_at_a_limit():
    random, X = normal_table(11, 300)
    is_missing, piled = random.uniform(size=300) < 0.2, X["b"].clip(lower=-0.3)
    y = X["a"].where(~is_missing, 4) + piled + random.normal(0, 0.4, 300)
    found = paribus.findings(pd.DataFrame({"a": X["a"].mask(is_missing), "b": piled, "y": y}), "y")
    assert {one.form for one in found.values()} == {"linear"}
    assert holds(found["a"].change(0, None), 4)


def test_by_says_which_effects_differ():
    random, X = normal_table(12, 300)
    X["sex"] = random.choice(["f", "m"], 300)
    y = X["a"] * np.where(X["sex"] == "f", 1, -1) + X["b"] + random.normal(0, 0.5, 300)
    found = paribus.findings(X.assign(y=y), "y", by="sex")
    assert (found["a"].differs, found["b"].differs) == (True, False)
    assert holds(found.select(group="f")["a"].change(0, 1), 1)
    assert holds(found.select(group="m")["a"].change(0, 1), -1)


def test_a_group_that_loses_a_rare_class_says_so():
    random, X = normal_table(14, 530, "a")
    X["site"] = np.repeat(["A", "B", "C"], [300, 200, 30])
    y = np.where(X["a"] + random.normal(0, 0.5, 530) > 0, "high", "low")
    y[:60], y[300:303], y[500:505] = "odd", "odd", "odd"
    found = paribus.findings(X.assign(y=y), "y", by="site")
    notes = " ".join(found.notes)
    assert "For site = B: Classes of under 6 rows are left out (rows: 3)" in notes
    assert "no findings for site = C: Some of its classes" in notes
    assert "site = A" not in notes


def test_a_group_without_skill_gets_a_warning():
    random, X = normal_table(15, 300, "a")
    X["site"] = np.repeat(["A", "B"], 150)
    y = 3 * X["a"] * (X["site"] == "A") + random.normal(0, 0.5, 300)
    said = [note for note in paribus.findings(X.assign(y=y), "y", by="site").notes if "no better than" in note]
    assert [note.partition(":")[0] for note in said] == ["For site = B"]


def test_a_product_is_found_and_averaged():
    random, X = normal_table(13, 300, "abc")
    found = paribus.findings(X.assign(y=X["a"] * (1 + X["b"]) + random.normal(0, 0.4, 300)), "y")
    assert {name: one.status for name, one in found.items()} == {"a": "effect", "b": "effect", "c": "none"}
    assert holds(found["a"].change(0, 1), 1 + X["b"].mean())
    assert "depends on b" in found["a"].sentence()
    own = paribus.partial_dependence(found.model, X, "a", grid={"a": found["a"].curve.grid})
    assert_allclose(found["a"].curve.values, own["a"].values)


def test_a_rival_that_clearly_wins_is_named_and_moves_no_curve():
    random, X = normal_table(14, 1_000, "abcd")
    y = X["a"] * X["b"] * X["c"] + X["d"] + random.normal(0, 0.2, 1_000)
    found = paribus.findings(X.assign(y=y), "y")
    assert any("clearly better than the additive model" in note for note in found.notes)
    assert max(one.value for one in found._data.context.scores) > 0.6  # a sum of pairs explains about a half
    assert (found["d"].status, found["d"].direction) == ("effect", "increasing")
    assert holds(found["d"].change(0, 1), 1)
    assert "none" not in {one.status for one in found.values()}
    pd.testing.assert_frame_equal(found.to_frame(), paribus.findings(X.assign(y=y), "y", fit="additive").to_frame())


@pytest.mark.parametrize("apart", [0, 0.01])
def test_twins_are_named_together(apart):
    random, X = normal_table(15)
    table = X.assign(b=2 * X["a"] + apart * X["b"], y=X["a"] + random.normal(size=200))
    found = paribus.findings(table, "y")
    for name, other in ("ab", "ba"):
        assert found[name].status == "unsettled"
        assert f"closely with {other}" in found[name].sentence()


def test_more_inputs_than_rows_settle_nothing():
    _, X = normal_table(16, 20, [f"x{j}" for j in range(21)])
    found = paribus.findings(X.assign(y=X["x0"] + X["x1"].abs() * np.cos(np.arange(20))), "y")
    assert set(claims(found).values()) == {("unsettled", None, None)}
    assert any("The data can't tell" in note for note in found.notes)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"target": "yy"}, "'yy'"),
        ({"groups": "nowhere"}, "`groups`"),
        ({"groups": np.zeros(200)}, "at least two groups"),
        ({"time": "kind"}, "dates or numbers"),
        ({"by": "line"}, "2 to 12 levels"),
        ({"exposure": "idle"}, "target of counts"),
        ({"weights": -np.ones(200)}, "zero or more"),
        ({"weights": [1, 2]}, "one value for each"),
        ({"target": "kind", "log_target": True}, "above zero"),
        ({"level": 95}, "level"),
        ({"output": "a"}, "left out"),
    ],
)
def test_bad_input(keywords, message):
    with pytest.raises(InputError, match=message):
        paribus.findings(shapes_table(), **{"target": "y"} | keywords)
