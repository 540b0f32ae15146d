"""Slopes, what-if changes and regions: drawn, and drawn again after saving."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from plot_checks import assert_readable, key_of, marks, unwrapped

import paribus


def reloaded(result, folder):
    result.save(folder / "result.json")
    loaded = paribus.load(folder / "result.json")
    assert (repr(loaded), loaded._repr_html_()) == (repr(result), result._repr_html_())
    assert loaded.to_frame().equals(result.to_frame())
    return loaded


@pytest.fixture(scope="module")
def line(table):
    return smf.ols("y ~ a + b", table.assign(y=table["a"] + 9 * table["b"] + np.sin(table["huge"]))).fit()


def test_slopes_are_drawn_for_a_standard_deviation_largest_first(table, line, tmp_path):
    figure = reloaded(paribus.slopes(line, table), tmp_path).plot()
    assert_readable(figure)
    dots = figure.axes[0].lines[0].get_xdata()
    assert_allclose(dots, (line.params * table[["a", "b"]].std(ddof=0))[["b", "a"]])


@pytest.mark.parametrize(("language", "interval"), [("en", "95% confidence interval"), ("ko", "95% 신뢰구간")])
def test_a_change_is_drawn_with_its_interval(table, line, language, interval, tmp_path):
    models = {"line": line, "same for all": lambda t: t["b"] * 0}
    figure = reloaded(paribus.what_if(models, table, {"a": 0}), tmp_path).plot(language=language)
    assert_readable(figure)
    assert interval in key_of(figure)
    assert sum(bar.get_height() for bar in figure.axes[1].containers[0]) == len(table)
    assert interval in key_of(paribus.partial_dependence(line, table, level=0.95).plot(language=language))


def test_each_region_has_a_curve_and_its_rule_in_the_key(table, tmp_path):
    found = paribus.regions(lambda t: t["a"] * t["gap"].isna() + t["b"], table[["a", "b", "gap"]], ["b", "a"], grid=4)
    figure = reloaded(found, tmp_path).plot()
    assert_readable(figure)
    split, whole = figure.axes
    assert_allclose([one.get_ydata() for one in marks(split, "curve")], [one.curve.values for one in found["a"]])
    assert "one region" in unwrapped(whole.get_title())
    ax = reloaded(found["a"], tmp_path).plot(language="ko")
    assert f"gap 결측 ({table['gap'].isna().mean():.0%})" in key_of(ax.figure)


def test_a_second_order_effect_has_a_scale_of_its_own(table):
    rows = table[["a"]].assign(side=np.where(table["b"] > table["b"].median(), "up", "down"))
    effects = paribus.ale(lambda t: 1e4 + t["a"] * (t["side"] == "up"), rows, ["a", ("a", "side")])
    first, second = sorted(ax.get_ylim() for ax in effects.plot().axes[:2])
    assert first[1] < 5_000 < second[0]
