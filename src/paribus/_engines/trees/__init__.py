"""The engine for tree models. Importing it imports Numba."""

from paribus._engines.trees.engine import TreeEngine

__all__ = ["TreeEngine"]
