from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

from paribus import _progress

matplotlib.use("Agg")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_warning_about_a_busy_machine(monkeypatch):
    monkeypatch.setattr(_progress, "_SETTLING_SECONDS", 90.0)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real tables that may sit beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real tables (../shared/data) are not beside this checkout")
    return folder
