"""The checks of a fit, on synthetic tables whose errors are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from report_cases import Page

import paribus
from paribus._findings import table as judging
from paribus._findings.fit_checks import FitChecker
from paribus._report.cautions import cautions
from paribus._report.fit_checks import check_charts

N = 400
X = np.random.default_rng(0).uniform(0, 10, N)


def fitted(y, **keywords):
    return paribus.findings(pd.DataFrame({"x": X, "y": y}), "y", **keywords)


@pytest.fixture(scope="module")
def line():
    """The findings, and the posterior behind them."""
    posteriors = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(judging, "FitChecker", lambda one: posteriors.append(one) or FitChecker(one))
        return fitted(2 * X + np.random.default_rng(1).normal(size=N)), posteriors[0]


def test_a_right_model_passes_and_its_checks_are_saved(line, tmp_path):
    line[0].save(tmp_path / "found.json")
    content = paribus.load(tmp_path / "found.json")._data
    np.testing.assert_allclose(content.checks.fitted, 2 * X, atol=0.3)
    np.testing.assert_allclose(content.checks.residuals, np.random.default_rng(1).normal(size=N), atol=0.45)
    assert content.findings[0].misfits == ()
    assert "Residuals against fitted values" in Page(line[0].report(), tmp_path).text("checks")


def test_residuals_that_leave_the_band_are_named_beside_the_curve(line):
    content, posterior = line[0]._data, line[1]
    bumped = replace(posterior, task=replace(posterior.task, y=posterior.task.y + 3 * (abs(X - 7) < 0.5)))
    (misfit,) = misfits = FitChecker(bumped).misfits(content.findings[0])
    assert misfit.is_above
    assert 6.2 < misfit.start < misfit.end < 7.8
    assert "lie above the band" in cautions(replace(content.findings[0], misfits=misfits), content.context)[0].en


def test_correlation_in_time_is_that_of_the_errors_in_their_order(line):
    posterior, order = line[1], np.random.default_rng(2).permutation(N)
    wave = np.cos(2 * np.pi * order / 20)
    checks = FitChecker(replace(posterior, task=replace(posterior.task, y=2 * X + 5 * wave, time=1.0 * order))).checks()
    np.testing.assert_allclose(checks.autocorrelations, np.cos(2 * np.pi * np.arange(1, 21) / 20), atol=0.06)


def test_small_counts_have_normal_residuals():
    residuals = fitted(np.random.default_rng(1).poisson(np.exp(0.2 * X - 1)), family="count")._data.checks.residuals
    assert np.quantile(residuals, [0.16, 0.5, 0.84]) == pytest.approx([-1, 0, 1], abs=0.2)


def test_classes_get_their_calibration_and_odds_ratios(tmp_path):
    is_yes = np.random.default_rng(1).random(N) < 1 / (1 + np.exp(3 - 0.6 * X))
    found = fitted(np.where(is_yes, "yes", "no"))
    (bins,) = found._data.checks.calibration
    assert (bins.output, bins.counts @ bins.observed) == ("yes", pytest.approx(is_yes.sum()))
    assert [one.name for one in check_charts(found._data, "en")] == ["Calibration of ‘yes’"]
    assert "Odds ratio" in Page(found.report(), tmp_path).text("contrasts")


def test_times_are_called_medians(tmp_path):
    times = np.exp(0.2 * X + np.random.default_rng(1).normal(0, 0.5, N))
    found = fitted(np.minimum(times, 6), event=times < 6)
    assert found._data.checks.residuals.std() == pytest.approx(1, abs=0.1)
    assert "Change in median y" in Page(found.report(), tmp_path).text("findings")
    assert found["x"].plot(language="ko").get_ylabel().startswith("y 중앙값")
