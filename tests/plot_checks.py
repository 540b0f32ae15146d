"""Reading a figure back: its marks, its words, and whether the words collide."""

from itertools import combinations

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.path import Path


def marks(ax, kind):
    return [artist for artist in ax.get_children() if artist.get_gid() == kind]


def unwrapped(text):
    return text.replace("\n", " ")


def key_of(figure):
    legends = [*figure.legends, *(ax.get_legend() for ax in figure.axes)]
    return [text.get_text() for legend in legends if legend for text in legend.get_texts()]


def tick_labels(side):
    """Those that are drawn."""
    side.get_majorticklabels()
    low, high = sorted(side.get_view_interval())
    ticks = [
        tick for tick in side.get_major_ticks() if low - 1e-9 * abs(low) <= tick.get_loc() <= high + 1e-9 * abs(high)
    ]
    return [label for tick in ticks for label in (tick.label1, tick.label2) if label.get_visible()]


def words_of(figure):
    """Every text that is drawn."""
    FigureCanvasAgg(figure).draw()
    texts = [text for legend in figure.legends for text in legend.get_texts()]
    for ax in (one for panel in figure.axes for one in (panel, *panel.child_axes)):
        texts += [ax.title, *ax.texts]
        if ax.axison:
            texts += [ax.xaxis.label, ax.yaxis.label, *tick_labels(ax.xaxis), *tick_labels(ax.yaxis)]
        if legend := ax.get_legend():
            texts += [legend.get_title(), *legend.get_texts()]
    return [text for text in texts if text.get_text()]


def assert_readable(figure):
    """No two texts overlap, and none is cut off."""
    texts = words_of(figure)
    boxes = {text: text.get_window_extent() for text in texts}
    page = figure.bbox.padded(1)
    for text, box in boxes.items():
        assert page.contains(*box.p0), f"cut off: {text}"
        assert page.contains(*box.p1), f"cut off: {text}"
    for first, second in combinations(texts, 2):
        if boxes[first].overlaps(boxes[second]):
            assert not _outline(first).intersects_path(_outline(second)), f"{first} overlaps {second}"


def assert_in_view(ax, x, y):
    pixels = ax.transData.transform(np.column_stack([x, y]))
    assert all(ax.bbox.contains(*point) for point in pixels)


def _outline(text):
    """The text's own rectangle, which is slanted if the text is."""
    box, angle = text.get_window_extent(), text.get_rotation()
    if angle % 90 == 0:
        return Path([*box.padded(-0.5).corners()[[0, 1, 3, 2, 0]]])
    text.set_rotation(0)
    size = text.get_window_extent().size / 2 - 0.5
    text.set_rotation(angle)
    turned = (np.array([-1, -1, 1, 1, -1]) * size[0] + 1j * np.array([-1, 1, 1, -1, -1]) * size[1]) * np.exp(
        1j * np.radians(angle)
    )
    return Path(np.column_stack([turned.real, turned.imag]) + (box.p0 + box.p1) / 2)
