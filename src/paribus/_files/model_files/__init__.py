"""Saved models, and fitting a file's columns to them."""

from paribus._files.model_files.aligning import align, model_columns
from paribus._files.model_files.opening import open_model

__all__ = ["align", "model_columns", "open_model"]
