"""Saved models, and fitting a file's columns to them."""

from paribus._files.model_files.aligning import align, model_columns
from paribus._files.model_files.opening import open_model
from paribus._files.model_files.sharing import align_all, can_share, recoding

__all__ = ["align", "align_all", "can_share", "model_columns", "open_model", "recoding"]
