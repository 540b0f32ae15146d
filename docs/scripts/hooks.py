"""MkDocs hooks: the pages at the repository's root join the site, and equations become MathML."""

import html
import re
from pathlib import Path

from latex2mathml.converter import convert
from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[2]
ROOT_PAGES = {"README.md": "index.md", "CHANGELOG.md": "CHANGELOG.md", "CONTRIBUTING.md": "CONTRIBUTING.md"}


def on_files(files, config):
    for name, place in ROOT_PAGES.items():
        files.append(File.generated(config, place, abs_src_path=str(ROOT / name)))


def on_page_markdown(markdown, **_):
    """Links are written for the repository, where `docs` is a folder. On the site, all pages are side by side."""
    for name, place in ROOT_PAGES.items():
        markdown = markdown.replace(f"](../{name}", f"]({place}").replace(f"]({name}", f"]({place}")
    return markdown.replace("](docs/", "](")


def on_page_content(content, **_):
    """Browsers draw MathML by themselves, so the site needs no script or font from another host."""

    def as_mathml(found):
        tag, latex = found.groups()
        equation = convert(html.unescape(latex), display="block" if tag == "div" else "inline")
        return f'<{tag} class="arithmatex">{equation}</{tag}>'

    return re.sub(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', as_mathml, content, flags=re.DOTALL)
