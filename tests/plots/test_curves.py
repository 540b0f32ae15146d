from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib import dates
from plot_checks import assert_in_view, assert_readable, key_of, marks, tick_labels, unwrapped
from sklearn.linear_model import LinearRegression, LogisticRegression

import paribus
from paribus._plots import new_chart, plot_effect, x_positions


def model(t):
    return 10 + 2 * t["a"] + t["gap"].fillna(5) + (t["sex"] == "m") * t["a"]


def curve_of(table, name, function=model, **options):
    return paribus.partial_dependence(function, table, name, **{"grid": 15} | options)[name]


def texts(side):
    return [label.get_text() for label in tick_labels(side)]


def test_a_curve_shows_its_values_verdict_and_quantity(table):
    curve = curve_of(table, "a")
    ax = plot_effect(replace(curve._data, unsupported=None))
    np.testing.assert_array_equal(marks(ax, "curve")[0].get_xydata(), np.column_stack([curve.grid, curve.values]))
    assert (unwrapped(ax.get_title()), ax.get_xlabel(), ax.get_ylabel()) == (str(curve.verdict), "a", "prediction")
    assert ax.figure.axes == [ax]


def test_bars_are_as_tall_as_the_shares_of_rows_and_stay_under_the_curve():
    rows = pd.DataFrame({"n": [0] * 4 + [1] * 2 + [2]})
    ax = curve_of(rows, "n", lambda t: t["n"] * 1.0).plot()
    tops = np.array([path.vertices[:, 1].max() for path in marks(ax, "distribution")[0].get_paths()])
    np.testing.assert_allclose(tops / tops[0], [1, 0.5, 0.25])
    low, high = ax.get_ylim()
    assert tops[0] < (0 - low) / (high - low)
    assert texts(ax.xaxis) == ["0", "1", "2"]


def test_an_unsorted_grid_is_drawn_in_order(table):
    ax = curve_of(table, "a", lambda t: t["a"] ** 2, grid={"a": [1, -1, 0.5]}).plot()
    assert marks(ax, "curve")[0].get_xydata().tolist() == [[-1, 1], [0.5, 0.25], [1, 1]]


def test_one_point_is_a_dot(table):
    ax = curve_of(table, "a", lambda t: 3 * t["a"], grid={"a": [0.5]}).plot()
    assert marks(ax, "dots")[0].get_ydata().tolist() == [1.5]
    assert (texts(ax.xaxis), ax.get_title()) == (["0.5"], "")


def test_missing_is_set_apart(table):
    curve = curve_of(table, "gap")
    ax = curve.plot()
    ((x, y),) = marks(ax, "dots")[0].get_xydata()
    assert y == curve.missing
    assert curve.grid.max() < marks(ax, "divider")[0].get_xdata()[0] < x
    assert (texts(ax.xaxis)[-1], ax.get_xticks()[-1]) == ("missing", x)
    assert x_positions(ax, curve._data.axes[0]).tolist() == [*curve.grid, x]


@pytest.mark.parametrize(("name", "scale"), [("a", "linear"), ("huge", "linear"), ("dose", "log"), ("zeros", "symlog")])
def test_a_skewed_grid_gets_a_log_axis_that_keeps_zero(table, name, scale):
    curve = curve_of(table, name, lambda t: np.arcsinh(t[name]))
    ax = curve.plot()
    assert ax.get_xscale() == scale
    assert ("log scale" in ax.get_xlabel()) == (scale != "linear")
    assert_in_view(ax, curve.grid, curve.values)


def test_dates_lie_where_matplotlib_puts_them(table):
    curve = curve_of(table, "day")
    ax = curve.plot()
    np.testing.assert_allclose(x_positions(ax, curve._data.axes[0]), dates.date2num(curve.grid))
    assert [pd.Timestamp(text) for text in texts(ax.xaxis)] == [
        dates.num2date(tick).replace(tzinfo=None) for tick in ax.get_xticks()
    ]


def test_levels_left_out_are_said(table):
    ax = curve_of(table, "job").plot()
    assert ax.get_xlabel() == "job (10 rarer levels left out)"
    assert len(set(texts(ax.xaxis))) == 30
    assert_readable(ax.figure)


def test_unsupported_stretches_are_faded_and_explained(table):
    data = curve_of(table, "a", grid=5)._data
    ax = plot_effect(replace(data, unsupported=np.array([0.9, 0.5, 0, 0, 0.6])))
    assert np.isnan(marks(ax, "curve")[0].get_ydata()).tolist() == [True, False, False, False, True]
    assert marks(ax, "faded")[0].get_ydata().tolist() == data.values[:, 0].tolist()
    assert any(text.startswith("faded") for text in key_of(ax.figure))


def test_the_band_of_a_sample_is_two_standard_errors(table):
    curve = curve_of(table, "a", max_rows=40)
    ax = curve.plot()
    heights = marks(ax, "band")[0].get_paths()[0].vertices[:, 1]
    edges = np.hstack([curve.values - 2 * curve.stderr, curve.values + 2 * curve.stderr])
    np.testing.assert_allclose(np.unique(heights), np.unique(edges))
    assert "sampling error of the average (±2 SE)" in key_of(ax.figure)
    assert not marks(curve_of(table, "a").plot(), "band")


def test_the_band_of_refits_is_named_and_centred(table):
    curve = paribus.refit_bands(LinearRegression(), table[["a", "b"]], model(table), "a", refits=10, level=0.8)["a"]
    ax = curve.plot()
    heights = marks(ax, "band")[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == (curve.lower.min(), curve.upper.max())
    assert "middle 80% of refits" in key_of(ax.figure)
    assert "difference from the mean" in unwrapped(ax.get_ylabel())


def test_a_ratio_has_a_line_at_one(table):
    ax = curve_of(table, "a").relative_to({"a": 0}).plot()
    assert marks(ax, "reference")[0].get_ydata()[0] == 1
    assert "ratio to a = 0" in unwrapped(ax.get_ylabel())


def test_ice_lines_are_a_bounded_repeatable_sample_of_the_rows(table):
    curve = curve_of(table, "a", individual=True)
    first, second = (np.array(marks(curve.plot(), "rows")[0].get_segments())[..., 1] for _ in range(2))
    assert first.shape == (100, 15)
    np.testing.assert_array_equal(first, second)
    assert {tuple(row) for row in first} <= {tuple(row) for row in curve.individual}


def test_classes_and_groups_are_named_and_differ(table):
    rows = table[["a", "b"]]
    fitted = LogisticRegression().fit(rows, np.array(["low", "mid", "top"])[np.digitize(table["a"], [-0.5, 0.5])])
    ax = curve_of(rows, "a", fitted, by=table["sex"].to_numpy(), individual=True).plot()
    names = key_of(ax.figure)[:6]
    assert all(
        name.endswith(f"{sex}, P({c})")
        for name, (sex, c) in zip(names, [(s, c) for s in "fm" for c in ("low", "mid", "top")], strict=True)
    )
    assert len({(line.get_color(), line.get_linestyle()) for line in marks(ax, "curve")}) == 6
    assert all(np.isfinite(one.get_segments()).all() for one in marks(ax, "rows"))
    assert curve_of(rows, "a", fitted, output="mid").plot().get_ylabel() == "P(mid)"
    assert_readable(ax.figure)


def test_twelve_series_differ_without_colour(table):
    ax = curve_of(table, "a", by="month").plot()
    assert len({(line.get_marker(), line._unscaled_dash_pattern) for line in marks(ax, "curve")}) == 12
    assert_readable(ax.figure)


def test_a_negligible_effect_looks_flat(table):
    curve = curve_of(table, "b", lambda t: t["a"] + 1e-6 * t["b"])
    assert np.ptp(curve.values) < 0.01 * np.ptp(curve.plot().get_ylim())


@pytest.mark.parametrize("is_own", [True, False])
def test_a_second_curve_leaves_both_in_view(table, is_own):
    first, second = (
        curve_of(table, "gap"),
        curve_of(table, "gap", lambda t: 100 * t["gap"].fillna(0), grid={"gap": [-9, 9]}),
    )
    ax = first.plot(None if is_own else plt.subplots()[1], label="_old")
    assert second.plot(ax) is ax
    for curve in (first, second):
        assert_in_view(ax, x_positions(ax, curve._data.axes[0]), [*curve.values, curve.missing])
    assert len({line.get_color() for line in marks(ax, "curve")}) == 2
    assert all(dot.get_xdata()[0] > 9 for dot in marks(ax, "dots"))
    assert key_of(ax.figure)[:2] == ["_old", "curve 2"]
    assert_readable(ax.figure)


def test_a_second_curve_puts_levels_under_their_own_names(table):
    def size(t):
        return t["month"].str[1:].astype(float)

    ax = curve_of(table, "month", size, grid={"month": ["m1", "m2"]}).plot()
    curve_of(table, "month", size, grid={"month": ["m7", "m1"]}).plot(ax)
    points = np.vstack([line.get_xydata() for kind in ("dots", "faded") for line in marks(ax, kind)])
    assert [texts(ax.xaxis)[round(x)] for x, _ in points] == [f"m{y:.0f}" for _, y in points]
    assert len(points) == 4


def test_the_users_own_marks_stay_in_view(table):
    _, ax = plt.subplots()
    ax.plot([-20], [-50], "o")
    curve_of(table, "a").plot(ax)
    ax.plot([30], [90], "o")
    (left, right), (low, high) = ax.get_xlim(), ax.get_ylim()
    assert left <= -20 < 30 <= right
    assert low <= -50 < 90 <= high


def test_cleared_axes_start_afresh(table):
    ax = curve_of(table, "a").plot()
    ax.clear()
    assert texts(curve_of(table, "sex").plot(ax).xaxis) == ["f", "m"]


def test_a_key_in_the_users_axes_hides_no_curve(table):
    _, ax = plt.subplots(figsize=(4, 3.5))
    curve_of(table, "a", lambda t: np.sin(6 * t["a"]) + t["b"], by="sex", max_rows=50, grid=40).plot(ax)
    assert_readable(ax.figure)
    box = ax.get_legend().get_window_extent()
    assert not any(box.count_contains(ax.transData.transform(line.get_xydata())) for line in marks(ax, "curve"))


def test_bad_axes_are_refused(table):
    with pytest.raises(paribus.ParibusError, match="one matplotlib Axes; got ndarray"):
        curve_of(table, "a").plot(plt.subplots(1, 2)[1])
    with pytest.raises(paribus.ParibusError, match="can't share axes"):
        curve_of(table, "sex").plot(curve_of(table, "a").plot())


def test_ale_is_drawn_at_the_curves_mean_with_other_models(table):
    data, ale = curve_of(table, "a")._data, paribus.ale(model, table, "a")["a"]._data
    other = curve_of(table, "a", lambda t: 30 + t["a"])._data
    ax = plot_effect(
        data,
        new_chart(5, 3),
        ale=replace(ale, values=ale.values + 99),
        others={"ridge": other},
        on_page=True,
        log_y=True,
    )
    drawn = marks(ax, "curve")[1].get_ydata()
    assert ale.shares[:, 0] @ np.log(drawn) == pytest.approx(data.shares[:, 0] @ np.log(data.values[:, 0]))
    drawn = marks(plot_effect(data, new_chart(5, 3), ale=ale), "curve")[1].get_ydata()
    assert ale.shares[:, 0] @ drawn == pytest.approx(data.shares[:, 0] @ data.values[:, 0])
    assert key_of(ax.figure)[:3] == ["average prediction", "local effect (ALE)", "ridge"]
    assert (ax.get_title(), ax.get_yscale(), plt.get_fignums()) == ("", "log", [])
