"""Deciding whether a model is monotone for every possible input. `prover.py` has the steps in order."""
