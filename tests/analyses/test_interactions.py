import lightgbm
import numpy as np
import pytest
from definition import definition, mixed_model, mixed_table, normal_table, with_value
from sklearn.datasets import make_friedman1
from sklearn.linear_model import PoissonRegressor

import paribus
from paribus import interactions

ROWS = normal_table(120)


def test_an_additive_model_has_none():
    result = interactions(lambda t: t["a"] ** 2 + np.exp(t["b"]), normal_table(120, correlation=0.8))
    assert {result.total, *result.overall.values(), *result.pairwise.values(), *result.strength.values()} == {0}


def test_a_product_has_its_closed_form():
    a, b = ROWS["a"] + 1, ROWS["b"] + 2
    result = interactions(lambda t: (t["a"] + 1) * (t["b"] + 2), ROWS)
    excess = ((a - a.mean()) * (b - b.mean())).var(ddof=0)
    assert result.strength["b", "a"] == pytest.approx(np.sqrt(excess))
    for share in (result.total, result.overall["a"], result.pairwise["a", "b"]):
        assert share == pytest.approx(excess / (a * b).var(ddof=0))


def test_levels_missing_values_and_weights_follow_the_definition():
    X, _ = mixed_table(25, seed=3)
    X.loc[:3, "gappy"], weights = np.nan, np.arange(25) % 3 + 1

    def centred(values):
        return values - np.average(values, weights=weights)

    single = {name: centred(definition(mixed_model, X, name, X[name], weights)) for name in X}
    result = interactions(mixed_model, X, weights=weights)
    for name in ("colour", "gappy"):
        points = zip(X[name], X["x"], strict=True)
        joint = centred([definition(mixed_model, with_value(X, name, u), "x", [v], weights)[0] for u, v in points])
        excess = joint - single[name] - single["x"]
        assert result.pairwise["x", name] == pytest.approx(weights @ excess**2 / (weights @ joint**2))
    own = centred(mixed_model(X))
    assert result.total == pytest.approx(weights @ (own - sum(single.values())) ** 2 / (weights @ own**2))


def test_on_friedman_1_the_first_two_features_come_first_with_either_engine():
    X, y = make_friedman1(1500, 6, random_state=0)
    model = lightgbm.LGBMRegressor(n_estimators=60, num_leaves=8, verbose=-1, n_jobs=1).fit(X, y)
    exact, plain = (interactions(model, X, max_rows=50, method=method) for method in ("exact", "predict"))
    assert max(exact.strength, key=exact.strength.get) == (0, 1)
    assert dict(exact.pairwise) == pytest.approx(dict(plain.pairwise), abs=1e-9)
    assert dict(exact.overall) == pytest.approx(dict(plain.overall))


def test_a_glm_is_judged_on_its_link_and_an_offset_is_no_interaction():
    model = paribus.Model(PoissonRegressor().fit(ROWS, np.exp(ROWS.sum(axis=1))), offset="o")
    rows = ROWS.assign(o=np.linspace(-2, 2, 120))
    assert (interactions(model, rows).scale, interactions(model, rows).total) == ("link", 0)
    assert interactions(model, rows, scale="response").total > 0.05


def test_a_black_box_is_screened_and_says_so():
    rows = normal_table(30, "abcdefghijkl")
    result = interactions(lambda t: t["k"] * t["l"], rows)
    assert (len(result.pairwise), len(result.left_out)) == (45, 21)
    assert next(iter(result.strength)) == ("k", "l")
    assert "21 pairs were left out" in repr(result)
    with pytest.raises(KeyError, match="left out"):
        result.pairwise[result.left_out[0]]
    assert list(interactions(lambda t: t["k"] * t["l"], rows, [result.left_out[0]]).pairwise) == [result.left_out[0]]


@pytest.mark.parametrize(
    ("model", "rows", "message"),
    [(np.asarray, ROWS, "`output`"), ({"a": np.asarray}, ROWS, "one model"), (np.asarray, np.eye(10_001, 2), "10,000")],
)
def test_bad_input(model, rows, message):
    with pytest.raises(paribus.ParibusError, match=message):
        interactions(model, rows, max_rows=None)


class Logistic:
    classes_ = (0, 1)

    def predict_proba(self, t):
        chance = 1 / (1 + np.exp(-3 * (t["a"] + t["b"]).to_numpy()))
        return np.column_stack([1 - chance, chance])


@pytest.mark.parametrize("model", [Logistic(), lambda t: Logistic().predict_proba(t)[:, 1]])
def test_a_classifier_without_a_known_link_says_that_its_scale_makes_interactions(model, tmp_path):
    result = interactions(model, ROWS)
    assert result.total > 0.05
    assert "even an additive model" in repr(result)
    assert "link='logit'" in result.notes[0]
    result.save(tmp_path / "saved.json")
    assert paribus.load(tmp_path / "saved.json").notes == result.notes
    named = interactions(paribus.Model(model, link="logit"), ROWS)
    assert (named.total < 1e-12, named.notes) == (True, ())


def test_so_does_a_known_link_that_is_passed_over_but_no_plain_regression():
    counts = PoissonRegressor(alpha=0).fit(ROWS, np.exp(ROWS["a"] + ROWS["b"]))
    assert "scale='link'" in interactions(counts, ROWS, scale="response").notes[0]
    assert interactions(lambda t: t["a"] * t["b"], ROWS).notes == ()
