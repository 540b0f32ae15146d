"""Reading the caller's rows: tables, sources of parts, samples, distributions, and the grids made from them."""
