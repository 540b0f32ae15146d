"""Fonts, users' words, tick labels, and saving."""

import io
import pickle
import re
import warnings

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import font_manager
from matplotlib.backends.backend_pdf import PdfPages
from plot_checks import key_of, words_of
from sklearn.linear_model import LogisticRegression

import paribus
from paribus import _plots
from paribus._plots import fonts, words
from paribus._plots import text as plot_text
from paribus._plots.ticks import number_labels
from paribus._results import loading, saving
from paribus._results.series import Series, SeriesMetadata


def effects_of(name, levels=("x", "y")):
    rows = pd.DataFrame({name: np.linspace(-1e-10, 1e-10, 20), "kind": list(levels) * 10})
    return paribus.partial_dependence(lambda t: t[name], rows, [name, "kind"], by="kind", grid=5)


def forget_fonts():
    fonts._cover.cache_clear()
    fonts._characters.cache_clear()
    font_manager.fontManager._findfont_cached.cache_clear()


@pytest.fixture
def korean_font():
    if fonts._cover(frozenset("가"))[1]:
        pytest.skip("no Korean font is installed")


@pytest.fixture
def old_font_list(monkeypatch):
    """Matplotlib knows only the fonts that it ships."""
    shipped = [font for font in font_manager.fontManager.ttflist if font.fname.startswith(matplotlib.get_data_path())]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", shipped)
    forget_fonts()
    yield
    forget_fonts()


def saved(figure, format):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        figure.savefig(file := io.BytesIO(), format=format)
    return file.getvalue()


def assert_every_character_has_a_font(figure):
    for text in words_of(figure):
        files = font_manager.fontManager._find_fonts_by_props(text.get_fontproperties())
        known = {code for file in files for code in font_manager.get_font(file).get_charmap()}
        assert {ord(character) for character in text.get_text()} - {10} <= known, text


@pytest.mark.usefixtures("korean_font")
@pytest.mark.parametrize("is_own", [True, False])
def test_hangul_signs_and_exponents_are_saved_as_truetype(is_own, caplog):
    effects = effects_of("암모니아", ["봄", "여름"])
    ax = None if is_own else plt.subplots()[1]
    settings = dict(matplotlib.rcParams)
    figure = effects.plot() if is_own else effects["암모니아"].plot(ax).figure
    pdf = saved(figure, "pdf")
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert [record for record in caplog.records if record.levelname == "WARNING"] == []
    assert saved(figure, "svg").startswith(b"<?xml")
    assert any(re.fullmatch("−.*×10⁻¹⁰", text.get_text()) for text in words_of(figure))
    assert_every_character_has_a_font(figure)
    assert dict(matplotlib.rcParams) == settings


@pytest.mark.usefixtures("korean_font", "old_font_list")
def test_a_font_that_matplotlib_has_not_listed_is_found():
    assert_every_character_has_a_font(effects_of("황화수소").plot())


@pytest.mark.usefixtures("old_font_list")
@pytest.mark.parametrize(("name", "advice"), [("황화수소", "fonts-nanum"), ("温度", "fonts-noto-cjk")])
def test_without_a_font_one_warning_says_what_to_install(monkeypatch, name, advice):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        effects_of(name).plot().savefig(io.BytesIO(), format="png", dpi=50)
    assert [(one.category, one.filename) for one in caught] == [(paribus.ParibusWarning, __file__)]
    assert advice in str(caught[0].message)


def test_dollars_underscores_and_backslashes_stay_text():
    name, levels = r"cost $\nope$", ["_low $1-$2", r"\$ high"]
    with matplotlib.rc_context({"text.usetex": True}):
        figure = effects_of(name, levels).plot()
        svg = _plots.chart_bytes(figure, "svg", text_as_text=True).decode()
    assert key_of(figure)[:2] == [f"kind = {level}" for level in levels]
    assert all(f">{text}</text>" in svg for text in [name, *levels, f"kind = {levels[0]}"])


@pytest.mark.usefixtures("korean_font")
def test_a_korean_chart_has_no_english(table):
    rows = table[["a", "b", "sex"]].set_axis(["가", "나", "다"], axis=1).assign(다=lambda t: t["다"].map({"f": "여"}))
    numbers, outcome = rows[["가", "나"]], np.where(table["a"] > table["b"], "나쁨", "좋음")
    fitted = LogisticRegression().fit(numbers, outcome)
    effects = paribus.partial_dependence(fitted, rows, ["가", "다", ("가", "나")], grid=5, max_rows=50, scale="link")
    figures = [
        _plots.plot_effects(effects.center({"다": None})._data, language="ko"),
        _plots.plot_observed(paribus.observed(fitted, numbers, outcome, "가")._data, language="ko"),
        _plots.plot_interactions(paribus.interactions(fitted, numbers, max_rows=20)._data, language="ko"),
        _plots.plot_monotonicity(paribus.check_monotone(fitted, numbers, {"가": "increasing"})._data, language="ko"),
    ]
    for figure in figures:
        assert [text for text in words_of(figure) if re.search("[a-z]{2}", text.get_text())] == []
        assert_every_character_has_a_font(figure)


@pytest.mark.parametrize(
    ("english", "general", "output", "korean"),
    [
        ("prediction", "prediction", None, "예측값"),
        ("predicted predicted cost", "prediction", None, "predicted cost 예측값"),
        ("log predicted target 1", "log prediction", 1, "목표 1 로그 예측값"),
        ("P(bad (late))", "probability", "bad (late)", "bad (late)일 확률"),
        ("log-odds of 1", "log-odds", 1, "1 로그 오즈"),
    ],
)
def test_quantities_are_translated_around_the_users_words(english, general, output, korean):
    meta = SeriesMetadata(
        Series(output), english, general, "predict", 1, 0, 0, "predicted cost" if "cost" in english else None
    )
    assert words.quantity([meta], "ko") == korean
    saved = saving.encode(meta)
    del saved["target"]  # as the first release wrote it
    assert words.quantity([saving.decode(saved, loading._RECORDS)], "ko") == korean


@given(st.integers(-(10**5), 10**5), st.sampled_from([1, 2, 5]), st.integers(-15, 15), st.integers(2, 7))
def test_tick_labels_read_back_as_their_values(start, step, power, count):
    values = [(start + i) * step * 10.0**power for i in range(count)]
    spelling = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")
    read = [float(text.replace("×10", "e").translate(spelling)) for text in number_labels(values)]
    np.testing.assert_allclose(read, values, rtol=0, atol=1e-3 * step * 10.0**power)


@given(st.text("abW _=$", max_size=60), st.integers(60, 200))
def test_wrapping_keeps_every_letter_within_the_room(text, room):
    broken = plot_text.wrapped(text, room, 9, most_lines=60)
    assert "".join(broken.split()) == "".join(text.split())
    assert plot_text.width(broken, 9) <= room + 1e-3


def test_pages_of_a_pdf_keep_one_kind_of_font(tmp_path):
    """Pages written for TrueType under fonts written as Type 3 would be garbled."""
    with matplotlib.rc_context({"pdf.compression": 0}), PdfPages(tmp_path / "all.pdf") as pages:
        pages.savefig(effects_of("dose")["kind"].plot().figure)
    pdf = (tmp_path / "all.pdf").read_bytes()
    assert b"/Type3" in pdf
    assert b"(x)" in pdf  # one byte a letter, where TrueType takes two


def test_the_same_chart_gives_the_same_bytes():
    data = effects_of("dose")["dose"]._data
    for format in ("svg", "pdf"):
        first, second = (
            _plots.chart_bytes(_plots.plot_effect(data, _plots.new_chart(4, 3)).figure, format) for _ in "12"
        )
        assert first == second


def test_a_users_figure_still_pickles():
    figure = effects_of("dose")["dose"].plot(plt.subplots()[1]).figure
    assert b"/FontFile2" in saved(pickle.loads(pickle.dumps(figure)), "pdf")


def test_pyplot_keeps_unsaved_figures_and_lets_old_saved_ones_go():
    unsaved = effects_of("dose")["dose"].plot().figure
    assert plt.gcf() is unsaved
    for _ in range(25):
        _plots.figures.new_figure(1, 1).savefig(io.BytesIO(), dpi=10)
    assert len(plt.get_fignums()) <= 12
    assert plt.fignum_exists(unsaved.number)


@pytest.mark.parametrize(
    ("backend", "stays_open"), [("module://matplotlib_inline.backend_inline", False), ("qtagg", True)]
)
def test_a_figure_shown_as_a_cells_value_is_not_shown_again(monkeypatch, backend, stays_open):
    figure = effects_of("dose").plot()
    monkeypatch.setattr(matplotlib, "get_backend", lambda: backend)
    assert figure._repr_mimebundle_(include=None, exclude=None) is None
    assert bool(plt.get_fignums()) == stays_open
