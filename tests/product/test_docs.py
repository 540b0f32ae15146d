"""The manual's examples run, its links lead somewhere, and `help()` explains all that is public."""

import dataclasses
import doctest
import inspect
import re
import shlex
import shutil
import typing
from functools import cached_property
from pathlib import Path

import command_line
import matplotlib.pyplot as plt
import pytest
import typer

import paribus
from paribus._cli.app import app

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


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
    text = page.read_text("utf-8")
    assert set(re.findall(r"pictures/([\w-]+)\.png", text)) <= {path.stem for path in tmp_path.iterdir()}
    if page.name == "example-validation.md":  # its commands read the files that its examples wrote
        commands = re.findall(r"^\$ paribus (.*)", text.replace("\\\n", ""), re.MULTILINE)
        assert [command_line.paribus(*shlex.split(line)).status for line in commands] == [1, 0]


def test_every_flag_is_on_a_page():
    group = typer.main.get_command(app)
    options = [option for command in (group, *group.commands.values()) for option in command.params]
    flags = {flag for option in options for flag in (*option.opts, *option.secondary_opts) if flag.startswith("-")}
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md") if "-ko" not in page.name)
    assert "--no-log-target" in flags
    assert flags - set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", manual)) == set()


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


CLASSES = [name for name in paribus.__all__ if inspect.isclass(getattr(paribus, name))]


def public_members(cls):
    """The function behind each public method and property."""
    own = {name for base in cls.__mro__ if base.__module__.startswith("paribus") for name in vars(base)}
    for name in sorted(name for name in own if not name.startswith("_")):
        member = inspect.getattr_static(cls, name)
        if isinstance(member, property | cached_property):
            yield member.fget if isinstance(member, property) else member.func
        elif inspect.isfunction(member):
            yield member


def listed(section, value):
    """The names that a section of a docstring explains."""
    found = re.search(rf"^{section}:\n((?:    .*\n?)+)", inspect.cleandoc(value.__doc__), re.MULTILINE)
    return re.findall(r"^    (\w+): \S", found[1], re.MULTILINE) if found else []


def arguments(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


@pytest.mark.parametrize("name", [*FUNCTIONS, "Model", "Distribution"])
def test_help_explains_each_argument(name):
    value = getattr(paribus, name)
    assert listed("Args", value) == arguments(value)


@pytest.mark.parametrize("name", CLASSES)
def test_help_explains_each_member(name):
    cls = getattr(paribus, name)
    assert cls.__doc__
    for function in public_members(cls):
        assert function.__doc__, function.__qualname__
        assert listed("Args", function) == arguments(function), function.__qualname__
    if dataclasses.is_dataclass(cls):
        explained = {field for base in cls.__mro__ if base.__doc__ for field in listed("Attributes", base)}
        assert explained == {field.name for field in dataclasses.fields(cls) if not field.name.startswith("_")}


def test_returned_types_are_exported():
    classes = [getattr(paribus, name) for name in CLASSES]
    functions = [*(getattr(paribus, name) for name in FUNCTIONS), *(f for cls in classes for f in public_members(cls))]
    returned = [inspect.signature(function).return_annotation for function in functions]
    entries = [typing.get_args(base) for cls in classes for base in getattr(cls, "__orig_bases__", ())]
    named = set(re.findall(r"paribus[\w.]*\.(\w+)", repr([returned, entries])))
    assert {"Effects", "Counterexample", "Partition"} <= named <= set(paribus.__all__)


def test_the_api_reference_lists_all_that_is_public():
    members = re.search(r"members: \[(.*?)\]", (ROOT / "docs" / "api.md").read_text("utf-8"), re.DOTALL)[1]
    assert sorted(re.findall(r"\w+", members)) == sorted([*FUNCTIONS, *CLASSES])
