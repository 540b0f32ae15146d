"""What a flat difference of two models or groups says: how far apart they are."""

import numpy as np

from paribus._results.verdict.sentences import write
from paribus._text import Text, number
from paribus._types import Floats


def gap_sentence(gaps: Floats, noise: Floats | None, tie: float, facts: dict[str, str]) -> Text:
    """`tie` is the largest gap that rounding could make, and `facts` may add the clauses of any verdict."""
    sizes, height = np.abs(gaps), float(np.ptp(gaps))
    resolution = height if height > tie else None
    if sizes.max() <= tie:
        return write("no gap", None, facts)
    ends = {"low": number(float(gaps.min()), resolution), "high": number(float(gaps.max()), resolution)}
    if noise is not None and (sizes <= 2 * np.sqrt((noise**2).sum(axis=0))).all():
        return write("gap within error", None, facts)
    if gaps.min() <= tie and gaps.max() >= -tie:
        return write("small gap", None, facts | ends)
    least, most = number(float(sizes.min())), number(float(sizes.max()))
    gap = least if least == most or resolution is None else f"{least}–{most}"
    return write("higher" if gaps[0] > 0 else "lower", None, facts | {"gap": gap})
