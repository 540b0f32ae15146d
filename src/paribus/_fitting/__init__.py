"""Fitting a model for users who bring none."""
