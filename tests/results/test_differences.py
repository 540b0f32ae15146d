import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import paribus

X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=["a", "b", "c"])
MODELS = {"old": lambda t: 9 * t["a"] + t["b"] + t["c"], "new": lambda t: 50 + 9 * t["a"] + 2 * t["b"] + 4 * t["c"]}


def test_models_are_ranked_by_how_their_effects_differ(tmp_path):
    changed = paribus.partial_dependence(MODELS, X, individual=True).difference("new", "old")
    assert list(changed) == changed.summary()["feature"].tolist() == ["c", "b", "a"]
    curve = changed["c"]
    np.testing.assert_allclose(curve.values, 50 + X["b"].mean() + 3 * curve.grid)
    np.testing.assert_allclose(curve.individual, 50 + X[["b"]].to_numpy() + 3 * curve.grid)
    assert (changed["a"].verdict.form, curve.verdict.direction) == ("flat", "increasing")
    assert curve.quantity == "prediction, difference from old"
    changed.save(tmp_path / "changed.json")
    assert repr(paribus.load(tmp_path / "changed.json")) == repr(changed)


def test_groups_differ_within_each_model_and_pairs_too():
    models = {"one": lambda t: t["a"] * t["b"], "two": lambda t: 2 * t["a"] * t["b"]}
    high = X["b"] > 0
    changed = paribus.partial_dependence(models, X, ["a", ("a", "c")], by=high).difference(True, False)
    gap = X["b"][high].mean() - X["b"][~high].mean()
    np.testing.assert_allclose(changed["a"].values, np.outer(changed["a"].grid, [gap, 2 * gap]))
    np.testing.assert_allclose(changed["a", "c"].values[:, 3, 0], changed["a", "c"].grid[0] * gap)
    assert changed["a"].n_rows == 300


def test_sampling_errors_cancel_between_models_and_add_between_groups():
    effects = paribus.partial_dependence(MODELS, X, "c", max_rows=100, by=np.arange(300) % 2)
    own = effects["c"].stderr
    assert effects.difference("new", "old")["c"].stderr.max() < own.min() / 5
    np.testing.assert_allclose(effects.difference(0, 1)["c"].stderr[:, 0], np.hypot(own[:, 0], own[:, 1]))


def test_classes_are_matched_by_label():
    y = np.digitize(X["a"], [-0.5, 0.5])
    models = {"loose": LogisticRegression().fit(X, y), "tight": LogisticRegression(C=0.01).fit(X, y)}
    curve = paribus.partial_dependence(models, X, "a")["a"]
    np.testing.assert_allclose(curve.difference("loose", "tight").values, curve.values[:, :3] - curve.values[:, 3:])
    with pytest.raises(paribus.ParibusError, match="same outputs"):
        paribus.partial_dependence(models | {"sum": MODELS["old"]}, X, "a").difference("loose", "sum")


@pytest.mark.parametrize(("model", "advice"), [(MODELS, "has the models 'old', 'new'"), (MODELS["old"], "dict of")])
def test_series_that_do_not_exist(model, advice):
    with pytest.raises(paribus.ParibusError, match=f"'newer'.*{advice}"):
        paribus.partial_dependence(model, X, "a").difference("newer", "old")


@pytest.mark.parametrize(
    ("gap", "english", "korean"),
    [
        (0.15, "higher by 0.15 everywhere", "0.15만큼 높음"),
        (-2, "lower by 2 everywhere", "2만큼 낮음"),
        (0, "no difference", "차이 없음"),
    ],
)
def test_a_constant_gap_is_a_difference(gap, english, korean, tmp_path):
    models = {"old": MODELS["old"], "new": lambda t: MODELS["old"](t) + gap}
    paribus.partial_dependence(models, X, ["a", ("a", "b")]).difference("new", "old").save(tmp_path / "gap.json")
    changed = paribus.load(tmp_path / "gap.json")
    assert str(changed["a"].verdict) == english
    assert korean in changed["a"].verdict.sentence("ko")
    assert [one.importance for one in changed.values()] == pytest.approx([abs(gap)] * 2)
    assert changed.center()["a"].importance == pytest.approx(0)
    assert not gap or np.ptp(changed["a"].plot().get_ylim()) < 2 * abs(gap)


def test_a_large_constant_gap_outranks_a_small_change_of_shape():
    """With one of two equal columns held, their squared distance is 2 on average; with any other held, 0."""
    rows = pd.DataFrame({"b": [0.0, 1.0] * 2, "a": [-1.0, -1.0, 1.0, 1.0], "twin": [-1.0, -1.0, 1.0, 1.0]})
    models = {"old": lambda t: t["b"], "new": lambda t: 1.1 * t["b"] + (t["a"] - t["twin"]) ** 2}
    changed = paribus.partial_dependence(models, rows, ["b", "a"]).difference("new", "old")
    assert list(changed) == changed.summary()["feature"].tolist() == ["a", "b"]
    assert [one.importance for one in changed.values()] == pytest.approx([2.05, 0.1 / 2**0.5])


def test_gaps_between_groups_and_nearly_constant_ones():
    rows = X.assign(site=np.arange(300) % 2)
    by_site = paribus.partial_dependence(lambda t: t["a"] + 3 * t["site"], rows, "a", by="site")
    assert str(by_site.difference(0, 1)["a"].verdict) == "lower by 3 everywhere"
    models = {"old": MODELS["old"], "new": lambda t: MODELS["old"](t) + 5 + 0.01 * (t["a"] > 0)}
    verdict = paribus.partial_dependence(models, X, "a").difference("new", "old")["a"].verdict
    assert str(verdict) == "higher by 5–5.01 everywhere"


def test_a_gap_that_only_sampling_makes_is_no_difference():
    twice = pd.concat([X, X], ignore_index=True)
    effects = paribus.partial_dependence(MODELS["old"], twice, "b", by=np.arange(600) // 300, max_rows=100)
    assert str(effects.difference(0, 1)["b"].verdict) == "no difference beyond the sampling error"
