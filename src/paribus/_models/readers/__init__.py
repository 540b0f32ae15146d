"""Fitted estimators as plain arrays, with one reader for each library."""
