"""Tables, files, distributions and grids."""
