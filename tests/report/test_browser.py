"""The page in real headless Chromium."""

import os
import shutil

import numpy as np
import pytest
from report_cases import AWKWARD, plant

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


@pytest.fixture
def visit(browser, report, tmp_path):
    """Opens the report. Whatever a test then does must cause no message and no request."""
    path, noise, pages = tmp_path / "report.html", [], []

    def open_page(in_frame=False, **options):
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
    chart = page.locator("#feature-1 .plot").nth(1)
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
