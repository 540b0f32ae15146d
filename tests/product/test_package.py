import pkgutil
import subprocess
import sys

import paribus


def modules_after(code):
    script = f"import sys, paribus\n{code}\nprint(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


def test_heavy_libraries_wait_until_they_are_needed():
    loaded = modules_after("paribus.partial_dependence(lambda a: a[:, 0], [[1.0], [2.0]]).summary()")
    assert "paribus._engines.predict" in loaded
    assert not loaded & {"numba", "matplotlib", "sklearn", "scipy.stats", "lightgbm", "xgboost", "catboost", "dask"}
    assert "scipy.sparse" not in loaded


def test_every_module_is_private():
    assert [module.name for module in pkgutil.iter_modules(paribus.__path__) if module.name[0] != "_"] == []
