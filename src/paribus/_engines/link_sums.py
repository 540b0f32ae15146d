"""Weighted sums over rows of link⁻¹(row's term + cell's term).

Where the link is made of exponentials, these split into a row's factor and a cell's, each computed once.
"""

import numpy as np

from paribus._engines.protocol import Finisher
from paribus._models.links import LOG, LOGIT, SOFTMAX
from paribus._threads import with_blas_in_threads
from paribus._types import Floats

_BLOCK = 2**15  # pairs of a row and a cell at once, so that they stay in the cache
_BLOCKS_A_TASK = 32
_WIDEST = 300.0  # while the cells' terms span less than this, no factor that matters underflows


def link_sums(finisher: Finisher, rows: Floats, cells: Floats, weights: Floats) -> Floats:
    """`rows` and `cells` are additive terms, with a column for each output. The result has a row for each cell."""
    link, weight = finisher.link, float(weights.sum())
    if np.all(cells == cells[0]) and len(cells) > 1:  # done once, so that a flat curve is exactly flat
        return link_sums(finisher, rows, cells[:1], weights).repeat(len(cells), axis=0)
    if link not in (LOG, LOGIT, SOFTMAX) or not weight or not np.ptp(cells - cells[0]) < _WIDEST:
        return _one_by_one(finisher, rows, cells, weights)
    # Each way gives the additive value whose prediction is the mean prediction.
    rows, cells, shares = rows + cells[0], cells - cells[0], weights / weight
    if link == LOG:
        top = rows.max(axis=0)
        additive = cells + top + np.log(shares @ np.exp(rows - top))
        additive[np.isinf(np.exp(cells + top))] = np.inf  # one row that overflows is an error, whatever its weight
    elif link == SOFTMAX:
        additive = np.log(_mean_shares(_relative_powers(rows.T), _relative_powers(cells.T), shares)).T
    else:
        additive = np.column_stack([_log_odds(*own, shares) for own in zip(rows.T, cells.T, strict=True)])
    return finisher.finish(additive) * weight


def _one_by_one(finisher: Finisher, rows: Floats, cells: Floats, weights: Floats) -> Floats:
    size = max(2 * _BLOCK // cells.size, 1)

    def work(first: int) -> Floats:
        total = np.zeros(())
        with np.errstate(all="ignore"):  # a value that isn't finite is reported later
            for start in range(first, min(first + _BLOCKS_A_TASK * size, len(rows)), size):
                values = finisher.finish(rows[start : start + size, None] + cells)
                total = total + np.einsum("r,r...->...", weights[start : start + size], values)
        return total

    return sum(with_blas_in_threads(work, range(0, len(rows), _BLOCKS_A_TASK * size)), np.zeros(()))


def _log_odds(rows: Floats, cells: Floats, shares: Floats) -> Floats:
    """A sigmoid is the softmax of zero and the additive value."""
    row_powers, cell_powers = (_relative_powers(np.stack([np.zeros(len(terms)), terms])) for terms in (rows, cells))
    against, in_favour = np.log(_mean_shares(row_powers, cell_powers, shares))
    return np.asarray(in_favour - against)


def _relative_powers(terms: Floats) -> Floats:
    """exp(values - their maximum over classes), which can't overflow. The shape is (classes, rows or cells)."""
    terms = np.ascontiguousarray(terms)
    return np.asarray(np.exp(terms - terms.max(axis=0)))


def _mean_shares(rows: Floats, cells: Floats, shares: Floats) -> Floats:
    """Each class's mean of row factor * cell factor over the sum of those products, of shape (classes, cells)."""
    total, size = np.zeros(cells.shape), max(_BLOCK // cells.shape[1], 1)
    for start in range(0, len(shares), size):
        block = rows[:, start : start + size]
        sums = block.T @ cells
        total += (block * shares[start : start + size]) @ np.reciprocal(sums, out=sums)
    return total * cells
