"""Readers turn a fitted model into plain arrays, for the exact engines."""
