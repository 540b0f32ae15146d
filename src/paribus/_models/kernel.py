"""A model made of RBF kernels, as plain arrays."""

from dataclasses import dataclass

from paribus._types import Floats


@dataclass(frozen=True)
class RbfTerms:
    """The sum over centres of height * exp(-|(x - centre) / widths|²)."""

    centres: Floats  # (centres, columns)
    widths: Floats  # (columns,)
    heights: Floats  # (centres, outputs)


@dataclass(frozen=True)
class Kernel:
    """The intercept plus all the RBF terms. Only a sum of RBF kernels has more than one set."""

    terms: tuple[RbfTerms, ...]
    intercept: Floats  # (outputs,)
