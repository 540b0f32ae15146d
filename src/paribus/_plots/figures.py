"""Figures that save with embedded fonts, show once in a notebook, and leave matplotlib's settings alone."""

import io
import logging
from functools import partial
from typing import Any, Literal, Self

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from paribus._plots.fonts import without_glyph_warnings

_PRINT_DPI = 200
_MOST_OPEN = 10


class _UnshownCanvas(FigureCanvasAgg):
    def draw_idle(self, *args: Any, **kwargs: Any) -> None:
        """Agg would draw the whole figure whenever an axis that it shares with another figure changes."""


class Chart(Figure):
    """A figure of our own making, which may grow to make room for its words."""

    grown_by = 0.0  # inches
    is_saved = False
    is_lone = False  # one panel, whose margins we set without a layout engine
    note = ""  # above that panel, in place of the verdict
    has_details = True  # whether to draw what a page shows only for one class alone

    @classmethod
    def detached(cls, width: float, height: float) -> Self:
        """One that pyplot doesn't know."""
        figure = cls(figsize=(width, height))
        _UnshownCanvas(figure)
        return figure

    def savefig(self, fname: Any, **kwargs: Any) -> None:
        if matplotlib.rcParams["savefig.dpi"] == "figure":
            kwargs.setdefault("dpi", max(_PRINT_DPI, self.dpi))
        _save(partial(Figure.savefig, self), fname, **kwargs)
        self.is_saved = True

    def draw(self, renderer: RendererBase) -> None:
        with without_glyph_warnings():
            super().draw(renderer)

    def grow(self, inches: float) -> None:
        """Be this much taller than at first."""
        self.set_figheight(self.get_figheight() + inches - self.grown_by)
        self.grown_by = inches

    def _repr_mimebundle_(self, **_: Any) -> None:
        """IPython is showing the figure as a cell's value, so pyplot must not show it again after the cell."""
        from matplotlib import pyplot

        if "inline" in matplotlib.get_backend():
            pyplot.close(self)


def new_figure(width: float, height: float) -> Chart:
    """A figure that `pyplot.show` and `pyplot.savefig` know."""
    from matplotlib import pyplot
    from matplotlib._pylab_helpers import Gcf  # pyplot can't list its figures without activating each

    # A loop that plots and saves would else keep every figure. Closed ones still save.
    for manager in Gcf.get_all_fig_managers()[:-_MOST_OPEN]:
        if isinstance(old := manager.canvas.figure, Chart) and old.is_saved:
            pyplot.close(old)
    figure = pyplot.figure(figsize=(width, height), layout="constrained", FigureClass=Chart)
    assert isinstance(figure, Chart)
    return figure


def new_chart(width: float, height: float, note: str = "", has_details: bool = True) -> Axes:
    """Axes in a figure that pyplot doesn't know. In inches; a subtitle, a key and slanted labels add to the height."""
    figure = Chart.detached(width, height)
    figure.set_layout_engine("none")
    figure.is_lone, figure.note, figure.has_details = True, note, has_details
    return figure.add_subplot()


def embed_fonts(figure: Figure) -> None:
    """Make a user's own figure save as ours do. Matplotlib has no setting for one figure."""
    if not isinstance(figure, Chart) and "savefig" not in vars(figure):
        vars(figure)["savefig"] = partial(_save, partial(type(figure).savefig, figure))


def chart_bytes(
    figure: Figure, format: Literal["svg", "pdf", "png"], text_as_text: bool = False, **options: Any
) -> bytes:
    """The same bytes for the same chart. With `text_as_text`, an SVG leaves the fonts to its viewer."""
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}[format]
    file = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none" if text_as_text else "path", "svg.hashsalt": "paribus"}):
        figure.savefig(file, format=format, metadata=undated, **options)
    return file.getvalue()


def _save(save: Any, fname: Any, **kwargs: Any) -> None:
    # PdfPages writes its fonts when it closes, by the setting at that time, and the pages must agree with them.
    is_page = type(fname).__name__ == "PdfPages"  # by name, since importing the PDF backend takes long
    settings: Any = {} if is_page else {"pdf.fonttype": 42, "ps.fonttype": 42}
    subsetter = logging.getLogger("fontTools.subset")
    subsetter.addFilter(_is_worth_saying)
    try:
        with matplotlib.rc_context(settings), without_glyph_warnings():
            save(fname, **kwargs)
    finally:
        subsetter.removeFilter(_is_worth_saying)


def _is_worth_saying(record: logging.LogRecord) -> bool:
    """Embedding NanumGothic drops its font editor's private tables, with a needless warning for each."""
    return "NOT subset" not in str(record.msg)
