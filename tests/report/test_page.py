import html
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from report_cases import AWKWARD, Page, awkward_model, awkward_table, growth, plant, reconsidered
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import paribus
from paribus._report.svg import inline
from paribus._text import Text


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    X = awkward_table()
    report = paribus.report(awkward_model, X, title="</title><b>x", pairs=("<b>", "../x"))
    return report, Page(report, tmp_path_factory.mktemp("awkward"))


def test_names_and_levels_stay_text(awkward):
    _, page = awkward
    tags = [tag for tag, _ in page.tags]
    assert "b" not in tags
    assert tags.count("script") == tags.count("style") == tags.count("title") == 1
    assert set(AWKWARD) <= set(page.attributes("data-feature"))
    assert all(name in page.text("ranking") for name in AWKWARD)


def test_the_page_is_whole_and_its_ids_are_its_own(awkward):
    _, page = awkward
    ids = page.attributes("id")
    links = [*page.attributes("href"), *page.attributes("src")]
    assert len(ids) == len(set(ids))
    assert all(link.startswith(("#", "data:")) for link in links)
    wanted = {link[1:] for link in links if link.startswith("#")} | set(re.findall(r"url\(#([^)]+)\)", page.html))
    assert wanted <= set(ids)
    assert "http" not in page.html.replace("http-equiv", "")
    assert any(tag == "text" for tag, _ in page.tags)


def test_a_notebook_gets_the_page_in_a_frame(awkward):
    report, page = awkward
    (inside,) = re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"[^<>]*></iframe>', report._repr_html_()).groups()
    assert html.unescape(inside) == page.html


def test_figures_stay_in_their_folder(tmp_path):
    X = awkward_table()[["../x", "=A1"]].assign(x=1.0 * (np.arange(120) % 2))
    report = paribus.report(lambda t: t["../x"] + 2 * t["x"] + 0.1 * t["=A1"], X)
    paths = report.save_figures(tmp_path / "new" / "figures")
    assert sorted(path.name for path in tmp_path.rglob("*.svg")) == ["A1.svg", "x-2.svg", "x.svg"]
    assert {path.parent for path in paths} == {tmp_path / "new" / "figures"}
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in paths)


@pytest.mark.parametrize(("format", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_figure_formats(tmp_path, format, start):
    (path,) = paribus.report(growth, plant(), features="dose").save_figures(tmp_path, format)
    assert path.read_bytes().startswith(start)


def test_bad_destinations(tmp_path, awkward):
    report, _ = awkward
    (tmp_path / "file").write_text("old")
    with pytest.raises(paribus.ParibusError, match="'svg', 'pdf', 'png'"):
        report.save_figures(tmp_path, "gif")
    with pytest.raises(paribus.ParibusError, match="Can't make the folder"):
        report.save_figures(tmp_path / "file")
    with pytest.raises(paribus.ParibusError, match="Can't write"):
        report.save(tmp_path / "absent" / "report.html")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_unsettled_feature_reads_as_a_finding_nowhere(tmp_path):
    X = plant()[["dose", "age"]]
    other = paribus.partial_dependence(lambda t: -growth(t), X, "dose")["dose"]._data
    doubt = {"status": "unsettled", "direction": None, "form": None, "reason": Text("Refits differ.")}
    page = Page(reconsidered(paribus.report(growth, X), "dose", [(Text("rival"), other)], **doubt), tmp_path)
    assert re.search(r"age effect decreasing .* dose not settled Copy table", page.text("ranking"))
    assert all(words in page.text("feature-2") for words in ("Refits differ.", "rival", "not a finding"))
    assert not re.search("rises|increasing", page.text())


def test_a_korean_page_is_all_korean(tmp_path):
    random = np.random.default_rng(0)
    a = random.uniform(0, 1, 400)
    b = np.where(random.random(400) < 0.05, np.nan, a + random.normal(0, 0.02, 400))
    X = pd.DataFrame({"가": a, "나": b, "곳": [f"곳{i % 35}" for i in range(400)]})
    model = lambda t: 3 * t["가"] * t["나"].fillna(0)  # noqa: E731
    text = Page(paribus.report(model, X, model(X).rename("냄새"), language="ko"), tmp_path).text()
    assert all(words in text for words in ("드문 범주 5개", "함께 변하는 변수(가)", "결측", "냄새 예측값", "나 × 가"))
    prose = re.sub(r"paribus \d.*?(?= 예측 성능)|paribus\.report\(.*", "", text)  # less the versions and the call
    assert set(re.findall("[A-Za-z]{2,}", prose)) <= {
        "ALE",
        "ICE",
        "RMSE",
        "partial",
        "dependence",
        "PNG",
        "SVG",
        "CSV",
    }


def test_every_kind_of_feature_has_a_chart_and_its_numbers(tmp_path):
    steps = np.arange(90)
    X = pd.DataFrame(
        {
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(steps % 5, "D"),
            "flag": steps % 2 == 0,
            "band": pd.Categorical.from_codes(steps % 3, ["low", "mid", "high"], ordered=True),
            "same": 1.0,
        }
    )
    report = paribus.report(lambda t: t["day"].dt.day + 4 * t["flag"] + 2 * t["band"].cat.codes, X)
    page = Page(report, tmp_path)
    assert "2024-01-01 5 20.0% 2024-01-02 6 20.0%" in page.text()
    assert "False 5 50.0% True 9 50.0%" in page.text()
    assert "low 5 33.3% mid 7 33.3% high 9 33.3%" in page.text()
    assert "only one value" in page.text("feature-4")


def test_the_rows_used_are_stated_and_charts_are_small(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(5_000, 2)), columns=["a", "b"])
    model = lambda t: np.sin(t["a"]) + t["b"]  # noqa: E731
    page = Page(paribus.report(model, X, model(X), max_rows=300), tmp_path)
    assert "a random sample of 300 of the 5,000 rows" in page.text("method")
    charts = page.html[page.html.index("<main>") : page.html.index("</main>")]
    assert len(charts.encode()) < 2 * 80_000  # so that 20 features, 3 pairs and the script stay under 2 MB


def test_a_long_line_keeps_its_points_in_fewer_digits():
    points = np.random.default_rng(0).uniform(0, 300, (200, 2))
    line = "M " + " L ".join(f"{x:f} {y:f}" for x, y in points) + " z"
    (path,) = re.findall(r' d="M(.*) z"', inline(f'<svg viewBox="0 0 1 1"><path d="{line}"/></svg>'.encode(), "a"))
    steps = np.array(path.replace("m0 0", "").split(), float).reshape(-1, 2)
    np.testing.assert_allclose(steps.cumsum(axis=0), points, atol=0.061)


def test_twenty_features_of_three_classes_stay_under_two_megabytes(tmp_path):
    """Two features that go together, so that each has its ALE, stand for a tenth of them."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(600, 2)) + 2 * random.normal(size=(600, 1)), columns=["a", "b"])
    y = pd.qcut(X["a"] + X["b"] + random.normal(size=600), 3, labels=["low", "mid", "high"]).astype(str)
    html = Page(paribus.report(LogisticRegression().fit(X, y), X, y), tmp_path).html
    charts = re.findall('<figure class="(?:curve|observed)".*?</figure>', html, re.DOTALL)
    assert len(charts) == 4
    assert 10 * len("".join(charts).encode()) < 1_600_000  # the rest is for regions, pairs, the workbook and the script


def test_many_classes_and_models_name_their_series(tmp_path):
    X = plant()[["dose"]]
    y = pd.cut(X["dose"], [-1, 3, 6, 10], labels=["low", "mid", "high"]).astype(str)
    models = {name: DecisionTreeClassifier(random_state=0).fit(X, y) for name in ("old", "new")}
    text = Page(paribus.report(models, X, y), tmp_path).text("feature-1")
    assert all(f"{name}: P({level})" in text for name in models for level in set(y))
    assert "0 0 1 0 0 1 0" in text  # at a dose of 0, "low" of high, low and mid is certain in both


def test_findings_need_neither_matplotlib_nor_jinja():
    code = (
        "import sys, paribus; paribus.report(lambda t: t[:, 0], [[1.0], [2.0]]).findings;"
        "sys.exit(any(name in sys.modules for name in ('matplotlib', 'jinja2')))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
