"""Ways to get a model's values at grid points, behind one protocol."""
