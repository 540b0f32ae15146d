import numpy as np
import pytest
from definition import definition, mixed_model, mixed_table, normal_table
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import paribus

X, y = mixed_table()


def test_bins_hold_weighted_means_of_the_nearest_rows():
    weights, predicted = np.arange(300) % 5 + 1.0, mixed_model(X)
    bins = paribus.observed(mixed_model, X, y, "gappy", weights=weights)["gappy"]
    nearest = np.abs(X["gappy"].fillna(0).to_numpy()[:, None] - bins.grid).argmin(axis=1)
    members = [(nearest == k) & X["gappy"].notna() for k in range(len(bins.grid))]
    assert_allclose(bins.observed, [np.average(y[rows], weights=weights[rows]) for rows in members])
    assert_allclose(bins.predicted, [np.average(predicted[rows], weights=weights[rows]) for rows in members])
    assert bins.weight.sum() + bins.missing["weight"] == weights.sum()
    assert_allclose(bins.partial_dependence.values, definition(mixed_model, X, "gappy", bins.grid, weights))


def test_several_models_share_the_observed_means():
    result = paribus.observed({"true": mixed_model, "zero": lambda t: 0 * t["x"]}, X.assign(y=y), "y")
    bins = result["colour"]
    assert "y" not in result
    assert_allclose(bins.observed, X.assign(y=y).groupby("colour", observed=True)["y"].mean())
    assert (bins.predicted.shape, bins.predicted[:, 1].any()) == ((3, 2), False)
    assert result.summary()["model"].tolist() == ["zero"] * 5 + ["true"] * 5


def test_a_classifier_is_compared_with_the_share_of_its_class():
    rows = normal_table(200).assign(c=[0, 1] * 100)
    labels = np.where(rows["a"] + rows["c"] > 0, "bad", "good")
    bins = paribus.observed(LogisticRegression().fit(rows, labels), rows, labels, "c", output="bad")["c"]
    assert_allclose(bins.observed, [(labels[start::2] == "bad").mean() for start in (0, 1)])
    with pytest.raises(paribus.ParibusError, match="'bad', 'good'"):
        paribus.observed(LogisticRegression().fit(rows, labels), rows, rows["c"])


@pytest.mark.parametrize(
    ("outcomes", "message"), [(y[:-1], "300 rows"), ("gappy", "missing"), (X["colour"], "numbers")]
)
def test_bad_outcomes(outcomes, message):
    with pytest.raises(paribus.ParibusError, match=message):
        paribus.observed(mixed_model, X, outcomes)


@pytest.mark.parametrize("options", [{}, {"by": "flag"}, {"weights": np.ones(300)}])
def test_a_samples_weights_stand_for_the_whole_table(options):
    bins = paribus.observed(mixed_model, X, y, "colour", max_rows=50, **options)["colour"]
    assert bins.weight.sum() == pytest.approx(300)
