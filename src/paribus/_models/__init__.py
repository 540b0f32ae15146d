"""One adapter a model library: its outputs, its scales and, where known, its structure."""
