"""The boosters' own files, and ONNX's. This also runs as a script, to try a file in a process that may crash."""

import json
import sys
from pathlib import Path
from typing import Any


def load(path: Path, kind: str) -> Any:
    if kind == "lightgbm":
        return _lightgbm(path)
    if kind == "xgboost":
        return _xgboost(path)
    if kind == "onnxruntime":
        import onnxruntime

        return onnxruntime.InferenceSession(str(path), providers=["CPUExecutionProvider"])
    return _catboost(path, kind.split()[1])


def _lightgbm(path: Path) -> Any:
    import lightgbm

    text = path.read_text(encoding="utf-8-sig")  # also undoes Windows line ends, which upset tree_sizes
    if "\nend of parameters" not in text:  # cut short, it would load with no word about what is lost
        raise ValueError("the file is incomplete")
    return lightgbm.Booster(model_str=text)


def _xgboost(path: Path) -> Any:
    """The class that saved the file: an estimator stops at `best_iteration`, and a Booster doesn't."""
    import xgboost

    content = bytearray(path.read_bytes())  # given a path, XGBoost goes by its suffix
    booster = xgboost.Booster(model_file=content)
    saved_by = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type")
    if saved_by is None or not xgboost.compat.SKLEARN_INSTALLED:
        return booster
    classes: dict[str, Any] = {"classifier": xgboost.XGBClassifier, "regressor": xgboost.XGBRegressor}
    model = classes.get(saved_by, xgboost.XGBRanker)()
    model.load_model(content)
    return model


def _catboost(path: Path, form: str) -> Any:
    """A classifier or a regressor: the base class would predict raw scores."""
    import catboost

    model = catboost.CatBoost().load_model(str(path), format=form)
    if "output_options" not in model.get_metadata():  # a sum of models
        return model
    loss = model.get_all_params().get("loss_function", "RMSE")
    if catboost.core.is_classification_objective(loss):
        return catboost.CatBoostClassifier().load_model(str(path), format=form)
    if catboost.core.is_regression_objective(loss) or catboost.core.is_multiregression_objective(loss):
        return catboost.CatBoostRegressor().load_model(str(path), format=form)
    return model


if __name__ == "__main__":
    # The trial needs none of these optional imports, which take most of its time.
    sys.modules.update(dict.fromkeys(["sklearn", "dask", "matplotlib"]))  # type: ignore[arg-type]
    load(Path(sys.argv[1]), sys.argv[2])
