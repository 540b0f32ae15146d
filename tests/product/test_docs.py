"""The manual's examples run, its links lead somewhere, and the reference names all that is public."""

import doctest
import inspect
import re
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import paribus
from paribus._results.monotonicity import Claim
from paribus._results.observed import Bins

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "docs" / "samples.csv", tmp_path)
    names = {}
    for code in examples(page):
        exec(compile(code, page.name, "exec"), names)
    plt.close("all")
    assert names["paribus"] is paribus


FUNCTIONS = [name for name in paribus.__all__ if inspect.isfunction(getattr(paribus, name))]


@pytest.mark.parametrize("name", [*FUNCTIONS, "Model", "Distribution", "Estimate"])
def test_docstring_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    value = getattr(paribus, name)
    outcome = doctest.testmod(inspect.getmodule(value))
    assert ">>>" in value.__doc__
    assert (outcome.failed, outcome.attempted > 0) == (0, True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`]*`|\$\$.*?\$\$", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]


def test_everything_public_is_documented():
    text = "".join((ROOT / "docs" / name).read_text("utf-8") for name in ("reference.md", "report.md"))
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", text.replace("```", "`")))))
    public = set(paribus.__all__)
    for value in [*(getattr(paribus, name) for name in paribus.__all__), Bins, Claim]:
        if inspect.isfunction(value):
            public |= set(inspect.signature(value).parameters)
        elif inspect.isclass(value):
            own = (base for base in value.__mro__ if base.__module__.startswith("paribus"))
            public |= {name for base in own for name in vars(base) if not name.startswith("_")}
    assert public - documented == set()
