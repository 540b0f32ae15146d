"""What goes into a manuscript: the figure and its caption, the methods paragraph and the workbook."""

import re
import struct
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from python_calamine import CalamineWorkbook
from report_cases import Page, growth, plant

import paribus
from paribus._report import Report
from paribus._report.cautions import cautions
from paribus._report.paper import caption
from paribus._report.paragraph import methods_paragraph
from paribus._results.provenance import FORM_CHANCE, Noise
from paribus._text import Text as Words


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """A synthetic sheet: a line of slope 2 and a step of 6 at 5, in inputs that go together."""
    random, n = np.random.default_rng(0), 150
    dose = random.uniform(0, 10, n)
    table = pd.DataFrame({"dose": dose, "=heat": dose + random.normal(0, 0.8, n), "trace": random.uniform(1, 2, n)})
    table["growth"] = 2 * dose + 6 * (table["=heat"] > 5) + random.normal(0, 0.5, n)
    table = table.assign(spare=table["trace"]).round(3).astype(object)
    table.loc[:3, ["trace", "spare"]], table.loc[10:12, "growth"] = "<1", ""
    table.to_csv(path := tmp_path_factory.mktemp("paper") / "plants.csv", index=False)
    return paribus.findings(path, "growth", features=["dose", "=heat"], exclude=["spare"], seed=7)


@pytest.fixture(scope="module")
def files(found, tmp_path_factory):
    return {path.name: path for path in found.report().save_for_paper(tmp_path_factory.mktemp("files"), "png")}


def test_the_figure_has_both_widths_and_a_caption(files):
    for width in (85, 175):
        pixels = struct.unpack(">I", files[f"figure {width}mm.png"].read_bytes()[16:20])[0]
        assert pixels / 600 * 25.4 == pytest.approx(width, abs=0.1)
    said = files["figure caption.txt"].read_text(encoding="utf-8")
    assert all(part in said for part in ("(a) dose, (b) =heat", "n = 147", "95% credible", "Triangles", "residuals"))


def test_the_figure_has_letters_bands_and_thresholds_and_no_verdict(found):
    figure = found.plot(["=heat", "dose"], width=85)
    figure.canvas.draw()
    step, line = ({one.get_gid(): one for one in ax.get_children()} for ax in figure.axes)
    assert [ax.get_title() for ax in figure.axes] == ["(a)", "(b)"]
    assert min(one.get_fontsize() for one in figure.findobj(Text) if one.get_text() and one.get_visible()) >= 7
    assert step["place"].get_xdata()[1] == pytest.approx(5, abs=0.2)
    assert "place" not in line
    curve, heights = found["dose"].curve, line["band"].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == pytest.approx((curve.lower.min(), curve.upper.max()))


def test_an_additive_curve_is_not_faded_and_its_caution_says_what_it_rests_on(found):
    content = found._data
    dose = content.findings[0]
    said = " ".join(one.en for one in cautions(dose, content.context))
    assert dose.effect.unsupported_share is not None
    assert "rests on their effects adding up" in said
    ends = re.search(r"Rely on the curve from (\S+) to (\S+),", said).groups()
    assert list(map(float, ends)) == pytest.approx([0.5, 9.5], abs=0.5)
    assert "faded" not in caption(content, content.findings).en
    assert "faded" in caption(content, [replace(dose, adds_up=False)]).en


def test_the_workbook_holds_numbers_and_keeps_names_as_text(files):
    book = CalamineWorkbook.from_path(files["results.xlsx"])
    assert book.sheet_names == ["results", "curves", "notes", "contrasts"]
    head, *rows = book.get_sheet_by_name("results").to_python()
    dose, heat = (dict(zip(head, row, strict=True)) for row in rows)
    assert (heat["Feature"], heat["Form"], dose["Direction"]) == ("=heat", "step", "increasing")
    assert dose["Size: lower 95%"] < dose["Size"] < dose["Size: upper 95%"]
    assert dose["Size"] == pytest.approx(2 * (dose["To"] - dose["From"]), rel=0.05)
    assert (heat["Size"], heat["Threshold"]) == pytest.approx((6, 5), rel=0.06)


def test_the_methods_are_those_of_this_run(files):
    said = files["methods.txt"].read_text(encoding="utf-8")
    for part in (
        "used 147 rows of plants.csv. It left out 3 more, with no target.",
        "Values below a detection limit (4 in trace) were replaced by half of the limit.",
        "the inputs were dose, =heat, trace. Not used as inputs: spare.",
        "Rows were taken to be independent.",
        f"a form at {FORM_CHANCE:.0%}",
        f"paribus {paribus.__version__}",
        "random seed 7.",
        "Sources: partial dependence: Friedman (2001)",
    ):
        assert part in said
    assert "log" not in said


@pytest.mark.parametrize(
    ("changes", "is_said", "is_not_said"),
    [
        (
            {"groups": "site", "n_groups": 12, "folded_by": "groups", "noise": Noise(group_share=0.4)},
            ["same site (12 groups)", "40% of", "each site kept within one fold"],
            "independent",
        ),
        (
            {"time": "day", "folded_by": "time", "noise": Noise(drift_share=0.25)},
            ["autoregression along day", "stretches of day"],
            "at random",
        ),
        ({"response": "counts", "exposure": "years"}, ["log link", "each unit of years", "or no exposure"], "logit"),
        ({"response": "classes"}, ["logit link", "too rare"], "exposure"),
        ({"response": "shares", "trials": "n"}, ["out of n (beta-binomial"], "quasi"),
        ({"response": "times", "event": "dead", "noise": Noise(n_censored=9)}, ["log-normal", "9 values"], "No other"),
        ({"learner": "boosting"}, ["which predicted clearly better", "span both models"], "No other model"),
        ({"learner": "forest", "is_learner_asked": True}, ["used by choice"], "clearly better"),
    ],
)
def test_the_methods_follow_the_design(found, changes, is_said, is_not_said):
    context = found._data.context
    said = methods_paragraph(
        replace(found._data, context=replace(context, fitting=replace(context.fitting, **changes)))
    )
    assert [part for part in is_said if part not in said.en] == []
    assert is_not_said not in said.en
    assert not re.search(r"[{}]|None| the ", said.say("ko"))


def test_a_rival_that_beat_the_model_asked_for_is_named(found):
    data, rival = found._data, Words("boosted trees", "부스팅 트리")
    content = replace(
        data,
        context=replace(data.context, fitting=replace(data.context.fitting, is_learner_asked=True)),
        findings=tuple(replace(one, others=((rival, one.effect),)) for one in data.findings),
    )
    assert "by choice. Another model (boosted trees) predicted clearly better" in methods_paragraph(content).en
    assert "credible" in caption(content, content.findings).en  # the rival moves no band


def test_a_korean_report_leads_with_the_findings(found, tmp_path):
    report = Report(found._data, "ko")
    assert [line.split(".")[0] for line in report.findings[1:3]] == ["dose: 선형", "=heat: 계단형"]
    assert "95% 구간" in report.findings[-1]
    assert "검출한계 미만의 값(trace 4개)" in Page(report, tmp_path).text("method")


def test_a_given_model_claims_no_interval():
    content = paribus.report(growth, plant())._content
    assert "there are no intervals" in methods_paragraph(content).en
    assert "interval" not in caption(content, content.findings).en


@pytest.mark.parametrize(
    ("keywords", "message"), [({"features": ["doze"]}, "no feature 'doze'"), ({"width": 3}, "in millimetres")]
)
def test_bad_panels(found, keywords, message):
    with pytest.raises(paribus.ParibusError, match=message):
        found.plot(**keywords)
