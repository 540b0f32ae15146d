"""The analyses, one module for each statistic. All start from a `Study`, and share its rows, grids and engines."""
