"""Plots follow `ncols`, `color` and the user's matplotlib settings."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import same_color
from plot_checks import marks, words_of

import paribus
from paribus._plots import new_chart, plot_effect

X = pd.DataFrame(np.random.default_rng(0).uniform(size=(60, 3)), columns=list("abc")).assign(g=["p", "q"] * 30)


def effects(**options):
    return paribus.partial_dependence(lambda t: t["a"] + t["b"] ** 3 + t["c"], X, list("abc"), **options)


def colours_of(ax):
    return [line.get_color() for line in marks(ax, "curve")]


@pytest.mark.parametrize(("ncols", "shape"), [(1, (3, 1)), (2, (2, 2)), (9, (1, 3))])
def test_ncols(ncols, shape):
    assert effects().plot(ncols=ncols).axes[0].get_gridspec().get_geometry() == shape


@pytest.mark.parametrize("options", [{"ncols": 0}, {"ncols": 1.5}, {"color": "navyy"}, {"color": []}, {"color": 3}])
def test_bad_options(options):
    with pytest.raises(paribus.ParibusError, match=f"`{next(iter(options))}` must be"):
        effects().plot(**options)


def test_color_is_one_or_a_list_and_outlasts_a_second_curve():
    assert same_color(colours_of(effects(by="g").plot(color=["red", (0, 0, 1)]).axes[1]), ["red", "blue"])
    ax = effects()["a"].plot(color="navy")
    assert same_color(colours_of(effects()["b"].plot(ax, color="gold")), ["navy", "gold"])


def test_series_in_one_colour_differ_in_dashes():
    assert len({line.get_linestyle() for line in marks(effects(by="g")["a"].plot(color="k"), "curve")}) == 2


def test_settings_are_obeyed_but_not_on_a_page():
    settings = {"font.size": 16, "axes.labelsize": 20, "axes.prop_cycle": matplotlib.cycler(color=["red", "green"])}
    with matplotlib.rc_context(settings):
        figure = effects(by="g").plot()
        chart = plot_effect(effects()["a"]._data, new_chart(4, 3))
    assert {text.get_fontsize() for text in words_of(figure) if text.get_text()} == {16, 20}
    assert same_color(colours_of(figure.axes[0]), ["red", "green"])
    assert chart.xaxis.label.get_fontsize() < 10


def test_a_users_title_is_not_clipped():
    ax = effects()["a"].plot()
    ax.set_title("Claims by the driver's age, in 2024")
    words_of(ax.figure)
    box, page = ax.title.get_window_extent(), ax.figure.bbox
    assert page.x0 <= box.x0 < box.x1 <= page.x1
    assert box.y1 <= page.y1


def test_a_title_that_was_there_stays():
    ax = pyplot.subplots()[1]
    ax.set_title("Mine")
    assert effects()["a"].plot(ax).get_title() == "Mine"
