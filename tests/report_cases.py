"""Synthetic tables and models whose truth is known, and a reader of pages."""

import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd

from paribus._report import Report
from paribus._results.findings_data import ranked

AWKWARD = ["<b>", "</script>", "=A1", "../x", "{a} $x^$ \"q\" 'r' &amp;"]


def plant(n=200, seed=0):
    """`dose` runs over 0, 1, ... 10, and `age` over 0, 1, ... 4."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "noise": random.integers(0, 5, n).astype(float),
            "age": random.integers(0, 5, n).astype(float),
            "dose": random.integers(0, 11, n).astype(float),
        }
    )


def growth(t):
    return 10 * t["dose"] - 3 * t["age"]


def reconsidered(report, name, others=(), **changes):
    """The report, had the judge concluded otherwise about one feature."""
    findings = [
        replace(one, conclusions=(replace(one.conclusion, **changes),), others=others) if one.name == name else one
        for one in report._content.findings
    ]
    return Report(replace(report._content, findings=ranked(findings)), "en")


def awkward_table(n=120):
    random = np.random.default_rng(0)
    X = pd.DataFrame({name: random.integers(0, 4, n).astype(float) for name in AWKWARD[1:]})
    return X.assign(**{"<b>": random.choice(AWKWARD, n)})


def awkward_model(t):
    return (1 + (t["<b>"] == "</script>")) * t["../x"] + t["</script>"] + t["=A1"] + t[AWKWARD[-1]]


class Page(HTMLParser):
    """A saved report's tags, and its text by section."""

    def __init__(self, report, folder):
        super().__init__()
        report.save(folder / "report.html")
        self.html = (folder / "report.html").read_text(encoding="utf-8")
        self.tags, self._pieces, self._section, self._tag = [], [], None, None
        self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self._tag = tag
        if tag in ("section", "article") and "id" in dict(attrs):
            self._section = dict(attrs)["id"]

    def handle_data(self, data):
        if self._tag not in ("style", "script"):
            self._pieces.append((self._section, data))

    def text(self, section=None):
        return re.sub(r"\s+", " ", " ".join(data for where, data in self._pieces if section in (None, where)))

    def attributes(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]
