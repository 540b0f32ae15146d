from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tree_models
from definition import mixed_model, mixed_table, normal_table
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import paribus

X, y = mixed_table(200)
SAVED = Path(__file__).parents[1] / "results"


def stability(then, now):
    then, now = np.maximum(then, 1e-4), np.maximum(now, 1e-4)
    return ((now - then) * np.log(now / then)).sum()


@pytest.mark.parametrize("name", ["xgboost binary", "lightgbm levels", "histogram classes"])
def test_the_same_model_holds_whichever_engine_runs(name, tmp_path):
    model, table = tree_models.fitted(name)
    paribus.partial_dependence(model, table, [*table, ("a", "c")], grid=8).save(tmp_path / "before.json")
    since = paribus.compare(tmp_path / "before.json", model, table, method="predict")
    assert since.holds is bool(since) is True
    assert set(since) == {*table, ("a", "c")}
    assert all(entry.shift == pytest.approx(0) for entry in since.values())
    assert since.notes == ("The inputs have not moved: every stability index is under 0.1.",)


@pytest.mark.parametrize("seed", range(4))
def test_gaps_against_a_plain_loop(seed):
    random, (later, target) = np.random.default_rng(seed), mixed_table(150, seed + 1)
    old, new = (tree_models.light(random_state=seed).fit(*data) for data in ((X, y), (later, target * 1.2)))
    weights = random.random(150)
    before = paribus.partial_dependence(old, X, grid=7)
    since = paribus.compare(before, new, later, 0.3, weights=weights)
    for name, entry in since.items():
        curve, column = before[name], later[name]
        points = [*curve.grid, *[np.nan] * column.hasnans]
        tables = (later.assign(**{name: pd.Series([point] * 150, dtype=column.dtype)}) for point in points)
        now = np.array([np.average(new.predict(table), weights=weights) for table in tables])
        gaps = now - np.append(curve.values, [curve.missing] * column.hasnans)
        if name == "colour":
            nearest = [points.index(value) for value in column]
        else:
            distances = np.abs(column.to_numpy(float)[:, None] - curve.grid.astype(float))
            nearest = np.where(column.isna(), -1, len(curve.grid) - 1 - distances[:, ::-1].argmin(axis=1))
        level, worst = np.average(gaps[nearest], weights=weights), np.abs(gaps).argmax()
        assert_allclose(
            [entry.largest, entry.level, entry.shape], [gaps[worst], level, np.abs(gaps - level).max()], atol=1e-9
        )
        assert gaps[-1 if entry.at is None else points.index(entry.at)] == pytest.approx(entry.largest)
        assert_array_equal(entry.now.grid, curve.grid)
        assert entry.holds == (np.abs(gaps).max() <= 0.3)
    sizes = [abs(entry.largest) for entry in since.values()]
    assert (sizes, since.holds) == (sorted(sizes, reverse=True), sizes[0] <= 0.3)


def test_a_change_of_level_is_told_from_one_of_shape():
    before = paribus.partial_dependence(mixed_model, X)
    raised = paribus.compare(before, lambda t: mixed_model(t) - 2, X, tolerance=2)
    assert_allclose(raised.summary()[["largest", "level", "shape"]], [[-2, -2, 0]] * 5, atol=1e-12)
    assert raised
    assert not paribus.compare(before, lambda t: mixed_model(t) - 2, X, tolerance=1.99)
    assert not paribus.compare(before, lambda t: mixed_model(t) + 1e-6, X)
    gappy = paribus.compare(before, lambda t: mixed_model(t) + t["gappy"].isna(), X)["gappy"]
    assert (gappy.largest, gappy.at) == (pytest.approx(1), None)
    assert gappy.level == pytest.approx(X["gappy"].isna().mean())


def test_the_inputs_move_while_the_model_stays():
    table, later = normal_table(20_000), normal_table(20_000, seed=1)
    later["b"] += 0.6
    before = paribus.partial_dependence(model := lambda t: t["a"], table, grid=50)
    since = paribus.compare(before, model, later, 0.05)
    edges = np.quantile(table["b"], np.linspace(0, 1, 11)[1:-1])
    by_deciles = stability(np.full(10, 0.1), np.bincount(np.searchsorted(edges, later["b"])) / 20_000)
    assert since["b"].shift == pytest.approx(by_deciles, rel=0.03)
    assert since["a"].shift < 0.005
    assert since.holds
    assert since.notes[0].startswith("The inputs have moved: b (")


@pytest.mark.parametrize("dtype", [str, "category"])
@pytest.mark.parametrize("unknown", ["error", "ignore"])
def test_new_and_vanished_levels(dtype, unknown):
    def fitted(levels):
        table = pd.DataFrame({"job": list(levels)}).astype(dtype)
        encode = make_column_transformer((OneHotEncoder(handle_unknown=unknown), ["job"]))
        return make_pipeline(encode, LinearRegression()).fit(table, [ord(level) for level in levels]), table

    since = paribus.compare(paribus.partial_dependence(*fitted("aabc")), *fitted("abbd"), tolerance=0.1)
    job = since["job"]
    assert (job.new_levels, job.vanished_levels) == (["d"], ["c"])
    assert job.shift == pytest.approx(stability([0.5, 0.25, 0.25, 0], [0.25, 0.5, 0, 0.25]))
    assert "New levels of job, with no saved value: d." in str(since)
    assert "Vanished levels of job, which no row has now: c." in str(since)
    frame = since.to_frame().set_index("value")
    assert_allclose(frame.loc[["a", "b", "d"], ["before", "now"]], [[97, 97], [98, 98], [np.nan, 100]])
    is_compared = (dtype, unknown) == (str, "ignore")
    assert (since.holds, np.isnan(frame.loc["c", "now"])) == (not is_compared, not is_compared)


def test_missing_values_come_and_go():
    whole = X.fillna({"gappy": 0.5})
    then, now = (paribus.partial_dependence(mixed_model, table, "gappy") for table in (X, whole))
    assert paribus.compare(then, mixed_model, whole)["gappy"].vanished_levels == [None]
    came = paribus.compare(now, mixed_model, X)["gappy"]
    assert (came.new_levels, came.now.missing) == ([None], pytest.approx(then["gappy"].missing))
    assert came.shift > 0.25


def test_levels_that_were_all_renamed_dont_hold(tmp_path):
    before = paribus.partial_dependence(mixed_model, X, ["colour", "x", ("colour", "x")])
    since = paribus.compare(before, mixed_model, X.assign(colour=X["colour"].cat.rename_categories(str.upper)), 100)
    assert (since.holds, since["x"].holds, np.isnan(since["colour"].largest)) == (False, True, True)
    assert "No saved value of colour can be tried now" in str(since)
    since.save(tmp_path / "page.html")


def test_rare_levels_that_the_grid_left_out_are_not_new():
    table = pd.DataFrame({"zip": [f"z{n}" for n in range(60) for _ in range(1 + n % 3)]})
    before = paribus.partial_dependence(model := lambda t: t["zip"].str.len(), table)
    same = paribus.compare(before, model, table)["zip"]
    assert (same.new_levels, same.shift) == ([], pytest.approx(0))
    assert "new" in paribus.compare(before, model, pd.concat([table, pd.DataFrame({"zip": ["new"]})]))["zip"].new_levels


@pytest.mark.parametrize("is_dropped", [False, True])
def test_new_and_vanished_features(is_dropped):
    table = pd.DataFrame({"a": [0, 1, 2], "b": [0, 3, 0], "c": [5, 0, 1]})
    old = LinearRegression().fit(table[["a", "b"]], table["a"] + 2 * table["b"])
    new = LinearRegression().fit(table[["a", "c"]], table["a"] + table["c"])
    before = paribus.partial_dependence(old, table, ["a", "b", ("a", "b")])
    since = paribus.compare(before, new, table.drop(columns=["b"] * is_dropped), tolerance=0.1)
    assert (since.new_features, since.vanished_features) == (["c"], ["b"])
    assert {name: round(entry.largest, 9) for name, entry in since.items()} == {"b": -4, ("a", "b"): -4, "c": 3, "a": 0}
    assert (since["b"].at, since["c"].at, since["b"].level) == (3, 5, pytest.approx(0))
    assert "New features: c." in str(since)
    assert "Vanished features: b." in str(since)


def test_features_that_were_left_out_are_not_new():
    since = paribus.compare(paribus.partial_dependence(mixed_model, X)["x"], mixed_model, X)
    assert (list(since), since.new_features, since.holds) == (["x"], [], True)


def test_scale_output_groups_and_codes_are_used_again():
    table = X[["x", "count"]].assign(code=X.index % 3, site=np.where(X.index % 2, "n", "s"))
    model = LogisticRegression().fit(table[["x", "count", "code"]], np.digitize(y, [0, 1]))
    before = paribus.partial_dependence(model, table, scale="link", output=2, by="site", categorical="code")
    since = paribus.compare(before, model, table)
    assert since.holds
    assert_allclose(since["code"].now.values, before["code"].values)
    assert since.summary()["group"].tolist() == ["n", "s"] * 3
    moved = paribus.compare(before, model, table.assign(site=table["site"].replace("s", "w")))
    assert moved.notes[1:] == (
        "New groups, which can't be compared: w.",
        "Vanished groups, which can't be compared: s.",
    )
    every = paribus.partial_dependence(model, table)
    assert paribus.compare(every, model, table).select(output=1)["x"].series.output == 1
    assert paribus.compare(every, model, table, output=0)["x"].now.quantity == "P(0)"


@pytest.mark.parametrize("file", ["format_1/effects.json", "format_2/effects.json"])
def test_results_of_earlier_releases(file):
    """They explain a * b on these rows."""
    table = pd.DataFrame({"a": [1, 2, 3], "b": [1.0, -1, 3], "day": pd.date_range("2024-01-01", periods=3)})
    assert paribus.compare(SAVED / file, lambda t: t["a"] * t["b"], table).holds
    since = paribus.compare(str(SAVED / file), lambda t: 2 * t["a"] * t["b"], table.assign(c=1), tolerance=5)
    assert (since["a"].largest, since["a"].at, since["a"].level, since["a"].shape) == pytest.approx((3, 3, 2, 1))
    assert (since["a", "b"].largest, since["a", "b"].at, since.holds) == (9, (3, 3), False)
    assert "c" in since.new_features
    assert "or left out when the curves were saved" in str(since)


NUMBERS = X[["x", "count"]]
CLASSIFIER, LINE = LogisticRegression().fit(NUMBERS, np.where(y > 0, "bad", "ok")), LinearRegression().fit(NUMBERS, y)


def curves(model=LINE, **keywords):
    return paribus.partial_dependence(model, NUMBERS, **keywords)


@pytest.mark.parametrize(
    ("before", "model", "keywords", "message"),
    [
        (lambda: SAVED / "format_1/monotonicity.json", LINE, {}, "of the kind Monotonicity"),
        (lambda: SAVED / "format_2/findings.json", LINE, {}, "of the kind Findings"),
        (lambda: SAVED / "absent.json", LINE, {}, "Can't read"),
        (lambda: LINE, LINE, {}, "of the kind LinearRegression"),
        (lambda: paribus.ale(LINE, NUMBERS), LINE, {}, "accumulated local effects"),
        (lambda: curves().center(), LINE, {}, "differences or ratios"),
        (lambda: curves({"a": LINE, "b": LINE}), LINE, {}, "several models"),
        (lambda: curves(by=X["flag"].to_numpy()), LINE, {}, "`by`"),
        (lambda: curves(CLASSIFIER), LINE, {}, r"another scale or output.*P\(ok\).*gives a prediction"),
        (curves, CLASSIFIER, {}, "another scale or output.*gives a probability"),
        (lambda: curves(CLASSIFIER), LogisticRegression().fit(NUMBERS, y > 0), {}, "has the classes False, True"),
        (lambda: curves(CLASSIFIER, scale="link"), lambda t: t["x"], {}, "link scale.*no known link"),
        (lambda: curves(CLASSIFIER, scale="link"), LINE, {}, "another scale or output"),
        (lambda: curves(CLASSIFIER), CLASSIFIER, {"scale": "link"}, "on the scale 'response'"),
        (lambda: curves(CLASSIFIER), CLASSIFIER, {"output": "bad"}, "No series has output 'bad'"),
        (curves, lambda t: t[["x", "count"]].to_numpy(), {}, "other outputs"),
        (lambda: paribus.partial_dependence(lambda a: a[:, 0], NUMBERS.to_numpy()), LINE, {}, "calls its features 0"),
        (curves, {"a": LINE}, {}, "one model"),
        (curves, LINE, {"tolerance": -1}, "from 0 up"),
        (curves, LINE, {"tolerance": np.nan}, "from 0 up"),
    ],
)
def test_bad_input(before, model, keywords, message):
    with pytest.raises(paribus.ParibusError, match=message):
        paribus.compare(before(), model, NUMBERS, **keywords)


def test_a_column_of_another_type_is_refused():
    with pytest.raises(paribus.ParibusError, match=r"'count' held.*'integer'.*'levels'"):
        paribus.compare(curves(), lambda t: t["x"], NUMBERS.astype({"count": str}))


@pytest.mark.parametrize("values", [[1.0, 2.0, None], ["a", "b", None]])
def test_missing_is_compared_though_no_row_is_missing_now(values):
    table = pd.DataFrame({"v": values * 5})
    before = paribus.partial_dependence(lambda t: 0.5 * t["v"].isna(), table)
    since = paribus.compare(before, lambda t: 0.75 * t["v"].isna(), table.dropna(), tolerance=0.1)
    assert not since
    assert (since["v"].largest, since["v"].at, since["v"].vanished_levels) == (0.25, None, [None])
