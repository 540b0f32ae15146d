"""The page in real headless Chromium."""

import csv
import io
import os
import shutil
import struct
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from report_cases import AWKWARD, plant
from sklearn.linear_model import LogisticRegression

import paribus

_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
X = plant().rename(columns={"noise": AWKWARD[1]})


def model(t):
    return t["dose"] * (10 + 4 * t["age"])


@pytest.fixture(scope="module")
def browser():
    absent = pytest.fail if os.environ.get("CI") else pytest.skip
    if (chromium := shutil.which("chromium")) is None:
        absent("Chromium is not on the PATH (Debian: apt install chromium)")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        absent("playwright is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_FLAGS)


@pytest.fixture(scope="module")
def report():
    return paribus.report(model, X, model(X))


@pytest.fixture(scope="module")
def classes():
    """Three classes, and names and levels that are hard to type or to export."""
    rows = pd.DataFrame({"황화수소": X["dose"], "days_since_2011": X["age"], "=A1": X.index % 2})
    y = pd.cut(rows["황화수소"], [-1, 3, 6, 10], labels=["low", "mid", "=top"]).astype(str)
    return paribus.report(LogisticRegression(C=0.1).fit(rows.assign(**{"=A1": 0}), y), rows)


@pytest.fixture
def visit(browser, report, tmp_path):
    """Opens the report. Whatever a test then does must cause no message and no request."""
    path, noise, pages = tmp_path / "report.html", [], []

    def open_page(in_frame=False, report=report, **options):
        if in_frame:
            path.write_text(f'<meta charset="utf-8"><h1>Notebook</h1>{report._repr_html_()}', encoding="utf-8")
        else:
            report.save(path)
        pages.append(page := browser.new_page(**options))
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", lambda error: noise.append(error))
        page.on("request", lambda request: request.url == path.as_uri() or noise.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert noise == []


def place_of_tick(chart, text, side):
    """Where the browser drew a tick's label: the lowest such label for x, the leftmost for y."""
    chart.scroll_into_view_if_needed()
    boxes = [one.bounding_box() for one in chart.locator("svg").get_by_text(text, exact=True).all()]
    box = max(boxes, key=lambda box: box["y"]) if side == "x" else min(boxes, key=lambda box: box["x"])
    return box[side] + box["width" if side == "x" else "height"] / 2


def middle(chart):
    box = chart.bounding_box()
    return box["y"] + box["height"] / 3


def test_hover_shows_the_values_under_the_pointer(visit):
    page = visit()
    chart = page.locator("#feature-1 .plot").first
    page.mouse.move(place_of_tick(chart, "8", "x"), middle(chart))
    assert page.locator(".tip div").all_inner_texts()[:2] == [
        "dose = 8",
        f"prediction: {model(X.assign(dose=8)).mean():.3g}",
    ]
    guide = page.locator(".guide").bounding_box()
    assert guide["x"] == pytest.approx(place_of_tick(chart, "8", "x"), abs=2)
    page.mouse.move(0, 0)
    assert page.locator(".tip").count() == 0


def test_hover_on_a_pair(visit):
    page = visit()
    chart = page.locator("#pairs .plot")
    page.mouse.move(place_of_tick(chart, "2", "x"), place_of_tick(chart, "3", "y"))
    assert page.locator(".tip div").all_inner_texts() == ["dose = 2, age = 3", "prediction: 44"]


def test_a_phone_needs_no_sideways_scrolling_and_touch_shows_values(visit):
    page = visit(viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    chart = page.locator("#feature-1 .observed .plot")
    page.touchscreen.tap(place_of_tick(chart, "10", "x"), middle(chart))
    seen = np.mean(model(X)[X["dose"] == 10])
    assert page.locator(".tip div").all_inner_texts()[:2] == ["dose = 10", f"observed: {seen:.3g}"]
    page.evaluate("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_filter(visit):
    page = visit()
    shown = page.locator("[data-feature]:visible")
    page.fill("#filter", " AGE")
    assert shown.evaluate_all("(all) => all.map((one) => one.dataset.feature)") == ["age", "age", "dose × age"]
    page.fill("#filter", "</script")
    assert shown.count() == 2
    page.fill("#filter", "absent")
    assert shown.count() == 0
    assert page.locator("#no-match").is_visible()
    page.locator("#findings a").first.click()
    assert page.locator("#feature-1").is_visible()


def test_numbers_open_on_request_and_print_leaves_out_the_controls(visit):
    page = visit()
    table = page.locator("#feature-1 table").first
    assert not table.is_visible()
    page.locator("#feature-1 summary").first.click()
    assert table.locator("tbody th").all_inner_texts() == [str(dose) for dose in range(11)]
    page.emulate_media(media="print")
    assert page.locator("#filter:visible, details:visible").count() == 1


def test_in_a_notebook_styles_stay_inside_and_the_page_works(visit):
    page = visit(in_frame=True)
    assert page.evaluate("getComputedStyle(document.querySelector('h1')).fontSize") == "32px"
    frame = page.frame_locator("iframe")
    frame.locator("#ranking a").first.click()
    frame.locator(".plot").first.hover()
    assert frame.locator(".tip").is_visible()
    with page.expect_download() as download:
        frame.get_by_role("button", name="Save CSV").last.click()
    assert download.value.suggested_filename.endswith(".csv")


def saved(page, figure, label):
    with page.expect_download() as download:
        figure.get_by_role("button", name=label).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_a_chart_is_saved_as_png_svg_and_csv(visit):
    page = visit(color_scheme="dark")
    figure = page.locator("#feature-1 figure").first
    name, png = saved(page, figure, "Save PNG")
    assert (name, png[:4]) == ("dose.png", b"\x89PNG")
    assert struct.unpack(">I", png[16:20])[0] > 1500
    assert Image.open(io.BytesIO(png)).info["dpi"] == pytest.approx((400, 400), abs=0.01)
    name, svg = saved(page, figure, "Save SVG")
    root = ElementTree.fromstring(svg)
    assert (name, root.tag) == ("dose.svg", "{http://www.w3.org/2000/svg}svg")
    assert {"dose", "average prediction", "single rows (ICE)", "distribution of the data"} <= set(root.itertext())
    name, text = saved(page, figure, "Save CSV")
    table = pd.read_csv(io.BytesIO(text), encoding="utf-8-sig")
    assert (name, table["dose"].tolist()) == ("dose.csv", list(range(11)))
    assert set(zip(table["model"], table["quantity"], strict=True)) == {("model", "prediction")}
    np.testing.assert_allclose(table["prediction"], [model(X.assign(dose=at)).mean() for at in range(11)], rtol=1e-5)


def test_users_text_stays_text_in_files(visit, classes):
    page = visit(report=classes)
    figure = page.locator("article[data-feature='=A1'] figure").first
    name, text = saved(page, figure, "Save CSV")
    assert (name, text[:3]) == ("A1.csv", b"\xef\xbb\xbf")
    assert next(csv.reader(io.StringIO(text.decode("utf-8-sig"))))[0] == "'=A1"
    words = set(ElementTree.fromstring(saved(page, figure, "Save SVG")[1]).itertext())
    assert {"=A1", "No effect was found."} <= words


def test_copied_numbers_paste_as_a_table(visit):
    page = visit()
    page.locator("#feature-1").get_by_role("button", name="Copy numbers").first.press("Enter")
    assert page.get_by_text("Copied").is_visible()
    page.evaluate(
        """() => document.addEventListener("paste", ({ clipboardData }) => {
            window.pasted = ["text/plain", "text/html"].map((type) => clipboardData.getData(type));
        })"""
    )
    page.locator("#filter").press("Control+V")
    plain, rich = page.evaluate("window.pasted")
    rows = [line.split("\t") for line in plain.splitlines()]
    assert [row[0] for row in rows] == ["dose", *map(str, range(11))]
    assert float(rows[2][1]) == pytest.approx(model(X.assign(dose=1)).mean())
    assert (rich.count("<tr>"), rich.count("<td")) == (12, sum(map(len, rows)))


def test_a_link_moves_the_focus_and_the_address_and_back_returns(visit):
    page = visit(viewport={"width": 900, "height": 400})
    link = page.locator("#findings a").nth(1)
    link.press("Enter")
    page.wait_for_function("document.activeElement.id === 'feature-2'")
    assert page.url.endswith("#feature-2")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.closest('article').id") == "feature-2"
    page.go_back()
    page.wait_for_function("document.activeElement.hash === '#feature-2' && scrollY < 200")
    assert page.url.endswith("report.html")


def test_the_filter_follows_typing_and_is_stated_in_print(visit, classes):
    page = visit(report=classes)
    queries = {
        "황ㅎ": "황화수소",
        "황호": "황화수소",
        "황홧": "황화수소",
        "ㅎㅎㅅㅅ": "황화수소",
        "Days since": "days_since_2011",
    }
    for query, name in queries.items():
        page.fill("#filter", query)
        shown = page.locator("article:visible").evaluate_all("(all) => all.map((one) => one.dataset.feature)")
        assert [one for one in shown if " × " not in one] == [name]
    page.emulate_media(media="print")
    assert page.get_by_text("Filtered by “Days since”: 1 of 3 features are shown.").is_visible()


def test_one_class_can_be_seen_alone(visit, classes):
    page = visit(report=classes)
    feature = page.locator("#feature-1")

    def key_and_tip():
        feature.locator(".plot").first.hover()
        words = feature.locator("svg text:visible").all_text_contents() + page.locator(".tip div").all_inner_texts()
        return [text.partition(":")[0] for text in words if text.startswith(("P(", "single"))]

    assert key_and_tip() == ["P(=top)", "P(low)", "P(mid)"] * 2
    page.get_by_label("mid", exact=True).check()
    assert key_and_tip() == ["P(mid)", "single rows (ICE)", "P(mid)"]
    assert page.locator("svg text:visible", has_text="P(low)").count() == 0  # in any chart of the page


def test_a_tip_on_a_phone_leaves_the_point_in_view(visit):
    page = visit(viewport={"width": 390, "height": 700}, has_touch=True, is_mobile=True)
    chart = page.locator("#feature-1 .observed .plot")
    for scroll in ("start", "end"):
        chart.evaluate("(one, block) => one.scrollIntoView({ block })", scroll)
        chart.tap(position={"x": 200, "y": 60})
        tip, guide = (page.locator(one).bounding_box() for one in (".tip", ".guide"))
        assert tip["y"] >= guide["y"] + guide["height"] or tip["y"] + tip["height"] <= guide["y"] + 1
        assert 0 <= tip["y"] <= 700 - tip["height"]
        assert tip["height"] < guide["height"]
    assert "partial dependence" in page.locator(".tip").inner_text()


def test_open_numbers_fit_the_paper_and_lose_no_column(visit):
    page = visit(report=paribus.report(model, X, pairs=[("age", "dose")]), viewport={"width": 688, "height": 1000})
    page.evaluate("document.querySelectorAll('details').forEach((one) => (one.open = true))")
    page.wait_for_selector("table.paper", state="attached")
    page.emulate_media(media="print")
    boxes = [table.bounding_box() for table in page.locator("table:visible").all()]
    assert all(box["x"] + box["width"] <= 688 for box in boxes)
    assert all(above["y"] + above["height"] <= below["y"] + 1 for above, below in pairwise(boxes))
    heads = page.locator("#pairs table:visible thead th:not(:first-child)").all_inner_texts()
    assert heads == [str(dose) for dose in range(11)]


@pytest.fixture(scope="module")
def crowded():
    """Two models of three classes, and long names."""
    rows = X[["dose", "age"]].rename(columns={"dose": "dose_" * 14})
    y = pd.cut(X["dose"], [-1, 3, 6, 10], labels=["Adelie", "Chinstrap", "Gentoo"]).astype(str)
    models = {
        "LogisticRegressionWithLongName": LogisticRegression(C=0.1),
        "a stiffer regression": LogisticRegression(C=0.001),
    }
    return paribus.report({name: one.fit(rows, y) for name, one in models.items()}, rows, y)


@pytest.mark.parametrize(("width", "media"), [(390, "screen"), (768, "screen"), (1280, "screen"), (688, "print")])
def test_a_curve_is_on_the_first_screen_and_nothing_is_cut_off(visit, crowded, width, media):
    page = visit(report=crowded, viewport={"width": width, "height": 844})
    page.emulate_media(media=media)
    first = page.locator(".small-plot").first.bounding_box()
    assert first["y"] + first["height"] < 844
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("#ranking .scrolls").evaluate("(one) => one.scrollWidth - one.clientWidth") <= 0
    clipped = """(all) => all.filter((text) => {
        const [own, chart] = [text, text.closest("svg")].map((one) => one.getBoundingClientRect());
        return own.width && (own.left < chart.left - 1 || own.right > chart.right + 1);
    }).map((text) => text.textContent)"""
    assert page.locator("svg text").evaluate_all(clipped) == []


def test_on_a_phone_the_numbers_keep_their_input_column(visit, crowded):
    page = visit(report=crowded, viewport={"width": 390, "height": 700})
    page.locator("#feature-1 summary").first.click()
    numbers = page.locator("#feature-1 .numbers").first
    assert numbers.evaluate("(one) => { one.scrollLeft = 9999; return one.scrollLeft; }") > 0
    assert numbers.locator("tbody th").first.bounding_box()["x"] == pytest.approx(numbers.bounding_box()["x"], abs=1)


def test_a_tap_on_a_tip_closes_it_and_presses_nothing(visit):
    page = visit(viewport={"width": 390, "height": 700}, has_touch=True, is_mobile=True)
    page.evaluate(
        "document.addEventListener('click', ({ target }) => (window.pressed = target.closest('.tip, button')))"
    )
    chart = page.locator("#feature-1 .plot").first
    chart.evaluate("(one) => one.scrollIntoView()")
    chart.tap(position={"x": 200, "y": 60})
    tip = page.locator(".tip").bounding_box()
    page.touchscreen.tap(tip["x"] + 40, tip["y"] + tip["height"] - 3)
    page.wait_for_function("window.pressed?.matches('.tip') && !document.querySelector('.tip')")


def test_the_filter_keeps_its_effect_after_back(visit):
    page = visit()
    page.fill("#filter", "age")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_function("document.querySelector('article[data-feature=dose]').hidden")
    assert page.input_value("#filter") == "age"
