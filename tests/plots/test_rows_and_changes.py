import pandas as pd
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose

import paribus

X = pd.DataFrame({"debt": [0, 2, 4, 10], "job": ["a", "b", "a", "b"]})


def model(t):
    return t["debt"] + 3 * (t["job"] == "b")


def drawn(ax):
    """The points of each line that has a name."""
    lines = (line for line in ax.lines if not line.get_label().startswith("_"))
    return {line.get_label(): pd.DataFrame(line.get_xydata()).dropna().to_numpy() for line in lines}


def test_a_rows_curve_has_its_place_its_flip_and_the_average_behind():
    one = paribus.explain(model, X, 2, cutoff=6.5)
    debt, job = one.plot().axes[::-1]
    lines = drawn(debt)
    assert_allclose(lines["this row"], [[0, 0], [2, 2], [4, 4], [10, 10]])  # 7 is far from any row, and faded
    assert_allclose(lines["the table's average"], [[0, 1.5], [2, 3.5], [4, 5.5], [10, 11.5]])
    assert_allclose([lines["its own value"], lines["the decision changes"]], [[[4, 4]], [[7, 7]]])
    assert_allclose(drawn(job)["the decision changes"], [[1, 7]])
    assert job.get_title() == "a contributes -1.5"


def test_a_comparison_draws_both_curves():
    since = paribus.compare(paribus.partial_dependence(model, X), lambda t: 2 * model(t), X)
    ax = since["debt"].plot()
    assert_allclose(drawn(ax)["before"][:, 1], [1.5, 3.5, 5.5, 11.5])
    assert_allclose(drawn(ax)["now"][:, 1], [3, 7, 11, 23])
    assert ax.get_title() == since.plot().axes[0].get_title() == "largest gap +11.5, at 10"


def test_colour_and_columns_are_the_users():
    before = paribus.partial_dependence(model, X)
    for result, name in ((paribus.explain(model, X, 2), "this row"), (paribus.compare(before, model, X), "now")):
        axes = result.plot(ncols=1, color="#123456").axes
        assert axes[0].get_subplotspec().get_geometry()[:2] == (2, 1)
        colours = {line.get_color() for ax in axes for line in ax.lines if line.get_label() == name}
        assert {to_hex(colour) for colour in colours} == {"#123456"}
