import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tree_models
from definition import mixed_model, mixed_table, normal_table
from numpy.testing import assert_allclose
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVR

import paribus

X, y = mixed_table(200)
WEIGHTS = np.random.default_rng(0).integers(0, 4, len(X)).astype(float)


def with_values(row, name, values):
    """Copies of a table of one row, with these values in one column."""
    copies = row.iloc[[0] * len(values)].reset_index(drop=True)
    return copies.assign(**{name: pd.Series(list(values), dtype=row[name].dtype)})


def dense(column):
    low, high = column.min(), column.max()
    spread = np.arange(low, high + 1) if column.dtype.kind == "i" else np.linspace(low, high, 3001)
    return np.union1d(spread.astype(column.dtype), column.dropna())


def check(one, predict, table, row, cutoff, weights=None, is_exact=False, tolerance=1e-9):
    """Against the definitions, a plain loop and a dense search. Returns the number of flips."""
    prediction = predict(row)[0]
    assert one.prediction == pytest.approx(prediction, abs=tolerance)
    assert one.average == pytest.approx(np.average(predict(table), weights=weights), abs=tolerance)
    sizes = [abs(entry.contribution) for entry in one.values()]
    assert sizes == sorted(sizes, reverse=True)
    for name, entry in one.items():

        def along(values, name=name):
            return np.asarray(predict(with_values(row, name, values)), float)

        def changes(values):
            return (along(values) >= cutoff) != (prediction >= cutoff)

        expected = prediction - np.average(along(table[name]), weights=weights)
        assert entry.contribution == pytest.approx(expected, abs=tolerance)
        assert_allclose(entry.curve.values, along(entry.curve.grid), atol=tolerance)
        assert all(changes([flip])[0] for flip in entry.flips)
        column, own = table[name] if weights is None else table[name][weights > 0], row[name].iloc[0]
        if column.dtype.kind not in "fi":
            levels = column.dropna().unique()
            assert set(entry.flips) == set(np.array(levels)[changes(levels)])
        elif pd.notna(own):
            assert own in entry.curve.grid
            assert {column.min(), column.max()} <= set(entry.curve.grid)
            check_nearest(entry, changes, column, own, is_exact)
    return sum(len(entry.flips) for entry in one.values())


def check_nearest(entry, changes, column, own, is_exact):
    tried = dense(column)
    changing, slack = tried[changes(tried)], 0 if is_exact else 1e-8 * np.ptp(tried)
    assert entry.flips == sorted(entry.flips, key=lambda flip: abs(flip - own))
    assert all(column.min() <= flip <= column.max() for flip in entry.flips)
    for way in (-1, 1):
        found, searched = [flip for flip in entry.flips if way * (flip - own) > 0], changing[way * (changing - own) > 0]
        assert len(found) <= 1
        if len(searched):
            assert abs(found[0] - float(own)) <= np.abs(searched.astype(float) - float(own)).min() + slack
        if found and is_exact:
            flip = column.dtype.type(found[0])
            assert flip == found[0]
            before = flip - way if column.dtype.kind == "i" else np.nextafter(flip, own)
            assert not column.min() <= before <= column.max() or not changes([before])[0]


@pytest.mark.parametrize(
    "name",
    [
        *("tree", "extra trees", "boosting classes", "histogram levels", "lightgbm levels", "lightgbm zero"),
        *("lightgbm binary", "xgboost missing", "xgboost binary", "catboost", "catboost levels"),
    ],
)
def test_flips_of_trees_are_exact(name):
    (model, table), flips = tree_models.fitted(name), 0
    output = model.classes_[-1] if hasattr(model, "classes_") and len(model.classes_) else None
    predict = model.predict if output is None else lambda t: model.predict_proba(t)[:, -1]
    cutoff = float(np.quantile(predict(table), 0.6)) + 1e-4
    for row in (3, 4):
        one = paribus.explain(model, table, row, cutoff=cutoff, output=output)
        flips += check(one, predict, table, table.iloc[[row]], cutoff, None, True, 100 * tree_models.tolerance(name))
        assert all(entry.exact for entry in one.values())
    assert flips


@pytest.mark.parametrize("seed", range(6))
def test_random_forests_in_each_type_of_column(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "wide": random.normal(size=150) * 10.0 ** random.integers(-3, 6),
            "single": random.normal(size=150).astype(np.float32),
            "whole": random.integers(-5000, 5000, 150),
            "byte": random.integers(-100, 100, 150).astype(np.int8),
        }
    )
    target = np.sin(2 * (table / table.std()) + random.normal(size=4)).sum(axis=1)
    model = make_pipeline(*[StandardScaler()][: seed % 2], RandomForestRegressor(4, max_depth=6, random_state=seed))
    model.fit(table, target)
    weights, cutoff = random.random(150), float(model.predict(table.iloc[[seed]])[0]) + random.choice([-0.1, 0.1])
    one = paribus.explain(model, table, seed, cutoff=cutoff, weights=weights)
    assert check(
        one, model.predict, table.astype({"byte": int}), table.iloc[[seed]].astype({"byte": int}), cutoff, weights, True
    )


@pytest.mark.parametrize("seed", range(5))
def test_other_models_are_searched(seed):
    table, random = normal_table(120, seed=seed), np.random.default_rng(seed)
    pace, phase = random.uniform(1, 9, 3), random.normal(size=3)

    def waves(t):
        return np.sin(pace * t.to_numpy() + phase).sum(axis=1)

    model = [waves, SVR().fit(table, waves(table)), LinearRegression().fit(table, waves(table))][seed % 3]
    predict = getattr(model, "predict", model)
    cutoff = float(predict(table.iloc[[0]])[0]) + 0.01
    one = paribus.explain(model, table, 0, cutoff=cutoff)
    assert check(one, predict, table, table.iloc[[0]], cutoff)
    assert not one["a"].exact
    assert "searched" in str(one)


def test_a_calibrated_pipeline_and_one_class_of_several():
    table, classes = X.astype({"colour": str}), np.array(["low", "mid", "top"])[np.digitize(y, [0, 1])]
    encode = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["x", "count", "gappy"]), (OneHotEncoder(), ["colour"])
    )
    booster = tree_models.histogram(tree_models._histogram_classifier)
    model = CalibratedClassifierCV(make_pipeline(encode, booster), cv=2).fit(table, classes)
    one = paribus.explain(model, table, 5, cutoff=0.3, output="mid")
    assert check(one, lambda t: model.predict_proba(t)[:, 1], table, table.iloc[[5]], 0.3, is_exact=True)
    assert (one.quantity, one["x"].exact, one["flag"].contribution) == ("P(mid)", True, pytest.approx(0))
    with pytest.raises(paribus.ParibusError, match=r"one output.*'low', 'mid', 'top'.*`output`"):
        paribus.explain(model, table, 5)


def test_a_scorecard_flips_at_the_edge_of_a_bin():
    table = normal_table(200)
    bins = KBinsDiscretizer(4, strategy="uniform")
    model = make_pipeline(bins, LogisticRegression()).fit(table, table.sum(axis=1) > 0)
    one = paribus.explain(model, table, 0, cutoff=0.5)
    assert check(one, lambda t: model.predict_proba(t)[:, 1], table, table.iloc[[0]], 0.5, is_exact=True)
    assert one["a"].exact


def test_an_encoder_that_takes_only_the_numbers_that_it_knows():
    table = pd.DataFrame({"code": [10, 20, 30, 40] * 5})
    model = make_pipeline(OneHotEncoder(), LinearRegression()).fit(table, table["code"] ** 2)
    assert paribus.explain(model, table, 0, cutoff=500)["code"].flips == [30]


def test_weights_and_a_row_without_any():
    row = int(WEIGHTS.argmin())
    one = paribus.explain(mixed_model, X.assign(w=WEIGHTS), row, cutoff=2, weights="w")
    assert check(one, lambda t: mixed_model(t).to_numpy(), X, X.iloc[[row]], 2, WEIGHTS)
    assert set(one) == set(X)


NEW = {"x": 9.0, "count": 50, "colour": "green", "flag": True, "gappy": np.nan}


@pytest.mark.parametrize(
    "form", [dict, pd.Series, lambda new: pd.DataFrame([new]).iloc[:, ::-1], lambda new: pl.DataFrame([new])]
)
def test_a_new_row_beyond_the_range_with_a_missing_value(form):
    one = paribus.explain(mixed_model, X, form(NEW), cutoff=100)
    assert check(one, lambda t: mixed_model(t).to_numpy(), X, pd.DataFrame([NEW]).astype(X.dtypes), 100)
    assert (one.prediction, one.row, one["gappy"].value) == (9 + 0.5 + 3 * 81, None, None)
    assert one["x"].flips == [X["x"].max()]
    assert one["x"].curve.unsupported[-1] == 1
    assert one["gappy"].curve.missing == one.prediction
    assert one["gappy"].flips == [pytest.approx(X["gappy"].median(), abs=0.01)]


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_new_row_with_what_its_columns_cant_hold(container):
    table = container({"n": [1, 2, 3, 10], "m": [0, 0, 1, 1], "kind": ["a", "b", "a", "b"]})

    def model(t):
        t = t if isinstance(t, pd.DataFrame) else t.to_pandas()
        return t["n"] + t["m"].fillna(5) + 10 * (t["kind"] == "c")

    one = paribus.explain(model, table, {"n": 2.5, "m": None, "kind": "c"}, cutoff=19.5)
    assert (one.prediction, one.average) == (17.5, 4.5)
    assert {name: entry.contribution for name, entry in one.items()} == {"kind": 10, "m": 4.5, "n": -1.5}
    assert (one["n"].flips, one["n"].curve.grid.tolist()) == ([5], [1, 2, 2.5, 3, 5, 10])
    assert one["kind"].curve.grid.tolist() == ["a", "b", "c"]


def test_every_whole_number_of_a_short_range_is_tried():
    table = pd.DataFrame({"n": 2**60 + np.array([0, 1, 100])})
    entry = paribus.explain(lambda t: t["n"] == 2**60 + 37, table, 0, cutoff=0.5)["n"]
    assert (entry.flips, entry.exact) == ([2**60 + 37], True)


def test_arrays_go_by_position():
    table = np.array([[1, 0], [2, 5], [9, 1]])
    for row in (1, table[1], table[[1]], [2, 5]):
        one = paribus.explain(lambda a: a[:, 0] * 2 + a[:, 1], table, row, cutoff=12.5)
        assert (one[0].flips, one[0].contribution, one[1].contribution) == ([4], -4, 3)


@pytest.mark.parametrize("zone", [None, "Asia/Seoul"])
def test_dates_and_ordered_levels(zone, tmp_path):
    grades = pd.Categorical(list("ABCDE") * 8, ordered=True)
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=40, tz=zone), "grade": grades})
    model = lambda t: t["day"].dt.month + (t["grade"] != "D")  # noqa: E731
    for row in (3, table.iloc[[3]]):
        one = paribus.explain(model, table, row, cutoff=1.5)
        assert one["day"].flips == [pd.Timestamp("2024-02-01", tz=zone)]
        assert one["grade"].flips == ["C", "E", "B", "A"]
    one.save(tmp_path / "one.json")
    assert paribus.load(tmp_path / "one.json")["day"].flips == one["day"].flips
    one.save(tmp_path / "one.html")


def test_derived_columns_and_dummies_move_with_their_feature():
    table = pd.DataFrame({"debt": [1.0, 2, 8], "income": [4.0, 4, 2], "north": [0, 1, 0], "south": [0, 0, 1]})
    model = paribus.Model(
        lambda t: t["ratio"] + t["north"] + 3 * t["south"],
        derived={"ratio": lambda t: t["debt"] / t["income"]},
        dummies={"site": ["north", "south"]},
    )
    for row in (0, table.iloc[[0]]):
        one = paribus.explain(model, table, row, cutoff=1.5)
        assert (one["debt"].flips, one["site"].flips) == ([pytest.approx(6)], ["south"])


def test_a_flip_that_leads_away_from_the_data_says_so():
    table = normal_table(2000, correlation=0.98)
    one = paribus.explain(lambda t: t["a"] + t["c"], table, {"a": -1, "b": -1, "c": 0}, cutoff=0.8)
    assert one["a"].unsupported_flips == one["a"].flips == [pytest.approx(0.8)]
    assert (one["c"].unsupported_flips, one["c"].flips) == ([], [pytest.approx(1.8)])
    curve = one["a"].curve
    assert (curve.unsupported[curve.grid == -1], curve.unsupported[curve.grid == one["a"].flips[0]]) == (0, 1)
    assert "a: The data has nothing like this row at 0.8, given its b" in str(one)
    assert "need not add up" in str(one)


def test_a_large_table_in_parts_and_a_sample(tmp_path):
    table = normal_table(30_000)
    model = tree_models.light().fit(table[:500], table.prod(axis=1)[:500] + table["a"][:500])
    table.to_parquet(tmp_path / "rows.parquet", row_group_size=7_000)
    one = paribus.explain(model, tmp_path / "rows.parquet", 29_000, ["a"], cutoff=0.5)
    check(one, model.predict, table, table.iloc[[29_000]], 0.5, is_exact=True)
    sampled = paribus.explain(model, table, 29_000, ["a"], cutoff=0.5, max_rows=2_000)
    assert sampled["a"].flips == one["a"].flips
    assert sampled["a"].contribution == pytest.approx(one["a"].contribution, abs=0.1)
    assert "2,000 of the 30,000 rows" in str(sampled)


def test_without_a_cutoff_or_with_a_far_one_nothing_flips():
    assert [entry.flips for entry in paribus.explain(mixed_model, X, 0).values()] == [[]] * 5
    far = paribus.explain(mixed_model, X, 0, "flag", cutoff=mixed_model(X).max())
    assert far["flag"].flips == []
    assert "No change to one feature" in str(far)


CLASSIFIER = LogisticRegression().fit(X[["x"]], y > 0)


@pytest.mark.parametrize(
    ("model", "row", "cutoff", "message"),
    [
        (mixed_model, 200, None, "from 0 to 199; got 200"),
        (mixed_model, -1, None, "from 0 to 199; got -1"),
        (mixed_model, True, None, "position in X, or a table of one row"),
        (mixed_model, 1.5, None, "position in X, or a table of one row"),
        (mixed_model, X[:2], None, "got 2 rows"),
        (mixed_model, X[:1].rename(columns={"x": "z"}), None, "lacks 'x' and also has 'z'"),
        (mixed_model, NEW | {"x": "much"}, None, "'x' holds finite numbers, but `row` has 'much'"),
        (mixed_model, NEW | {"colour": 3}, None, "'colour' holds levels like 'red'"),
        (mixed_model, NEW | {"x": np.nan}, None, "returns nan for this row"),
        (mixed_model, 0, np.nan, "finite number"),
        (mixed_model, 0, "0.5", "finite number"),
        (mixed_model, 0, 1e6, "No prediction can reach.*run from"),
        (CLASSIFIER, 0, 50, "No prediction can reach.*between 0 and 1"),
        (CLASSIFIER, 0, 0, "No prediction can reach"),
        ({"a": mixed_model}, 0, None, "one model"),
    ],
)
def test_bad_input(model, row, cutoff, message):
    with pytest.raises(paribus.ParibusError, match=message):
        paribus.explain(model, X, row, cutoff=cutoff)


def test_a_model_that_mixes_rows_is_refused():
    with pytest.warns(paribus.ParibusWarning), pytest.raises(paribus.ParibusError, match="mixes rows"):
        paribus.explain(lambda t: t["x"].rank(), X, 0)
