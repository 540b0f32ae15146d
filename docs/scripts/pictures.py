"""Make the pictures in docs/pictures, by running the examples that they stand beside.

The picture `pictures/NAME.png` shows the `NAME.png` or `NAME.html` that its page's examples write.
"""

import contextlib
import re
import shutil
import tempfile
from pathlib import Path

import matplotlib
from PIL import Image
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).resolve().parents[1]
PAGES = [DOCS.parent / "README.md", DOCS / "gallery.md"]
WINDOW = {"width": 1200, "height": 1000}


def run_examples(text):
    names = {}
    for code in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        exec(code, names)


def take_screenshots(pages):
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(viewport=WINDOW)
        for page in pages:
            tab.goto(page.resolve().as_uri())
            tab.screenshot(path=page.with_suffix(".png"))


def keep(name):
    """Figures are saved at 200 dpi, which is more than a screen needs. A palette halves the file again."""
    picture = Image.open(f"{name}.png").convert("RGB")
    if not Path(f"{name}.html").exists():
        picture = picture.resize([round(0.6 * side) for side in picture.size], Image.Resampling.LANCZOS)
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(DOCS / "pictures" / f"{name}.png", optimize=True)


def main():
    matplotlib.use("Agg")
    for page in PAGES:
        text = page.read_text("utf-8")
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            shutil.copy(DOCS / "samples.csv", folder)
            run_examples(text)
            take_screenshots(Path().glob("*.html"))
            for name in re.findall(r"pictures/([\w-]+)\.png", text):
                keep(name)


if __name__ == "__main__":
    main()
