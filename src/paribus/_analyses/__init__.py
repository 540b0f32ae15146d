"""One module a statistic, each over the same rows, grids and engines."""
