"""Decides whether a model is monotone for every possible input. `prover.py` has the steps in order.

The words used in this package:

    claim: That the prediction never falls, or never rises, as one feature, the claimed one, is raised.
    core: A forest or a linear model inside the model, with the matrix that it reads.
    rank: A number's place among all the values of its dtype, so that neighbouring floats differ by 1.
    piece: A run of ranks on which each of a feature's columns keeps one form.
    cell: A set of a feature's values that the search treats as one.
    box: A set of cells for each feature.
"""
