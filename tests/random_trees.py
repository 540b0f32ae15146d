"""Small random tree models, with values that between them reach every cell."""

import json
import re

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn import ensemble, tree

LEVELS = list("abcd")


def thresholds(model):
    """Every number that the model's trees compare with, by column, from its library's own account of them."""
    found = {}
    if isinstance(model, lightgbm.LGBMModel):
        nodes = [one["tree_structure"] for one in model.booster_.dump_model()["tree_info"]]
        for node in nodes:
            if "split_feature" in node:
                nodes += [node["left_child"], node["right_child"]]
                if node["decision_type"] == "<=":
                    found.setdefault(model.feature_name_[node["split_feature"]], []).append(node["threshold"])
    elif isinstance(model, xgboost.XGBModel):
        for name, value in re.findall(r"\[(\w+)<(\S+)\]", "".join(model.get_booster().get_dump())):
            found.setdefault(name, []).append(json.loads(value))
    elif hasattr(model, "_predictors"):
        is_level = np.zeros(model.n_features_in_, bool) if model.is_categorical_ is None else model.is_categorical_
        names = [*model.feature_names_in_[is_level], *model.feature_names_in_[~is_level]]
        for node in np.concatenate([one.nodes for trees in model._predictors for one in trees]):
            found.setdefault(names[node["feature_idx"]], []).append(node["num_threshold"])
    else:
        for member in np.ravel(getattr(model, "estimators_", [model])):
            for column, value in zip(member.tree_.feature, member.tree_.threshold, strict=True):
                found.setdefault(model.feature_names_in_[column] if column >= 0 else None, []).append(value)
    return found


def around(cuts, low=-1e30, high=1e30):
    """A number on each side of every cut, whether it is compared in float32 or in float64."""
    cuts = np.array([cut for cut in cuts if abs(cut) < 1e30], float)
    above = np.nextafter(cuts.astype(np.float32), np.float32(np.inf))
    points = np.concatenate([[low, high, 0], cuts, np.nextafter(cuts, np.inf), cuts.astype(np.float32), above])
    return np.unique(points[(low <= points) & (points <= high)])


def random_case(seed):
    """A small fitted model, its rows, a claim about "a", and the values that between them cover the claim's scope."""
    random = np.random.default_rng(seed)
    kind = ("lightgbm", "xgboost", "histogram", "forest", "boosting", "extra")[seed % 6]
    n_rows, takes_nan, takes_levels = 80, kind != "boosting", seed % 6 < 3
    # Neighbours in float32, and a zero, are among the values.
    pools = {"a": [-1.5, 0, 0.1, 0.10000001, 2], "b": [0, 1 / 3, 7], "c": [1e-3, 5, 16777217]}
    X = pd.DataFrame({name: random.choice(pool, n_rows) for name, pool in pools.items()})
    ranks = X.rank(method="dense").to_numpy()
    y = (
        ranks[:, 0] * (ranks[:, 1] + random.choice([0, -1.2]))
        + ranks[:, 2]
        + random.normal(0, random.choice([0, 2]), n_rows)
    )
    if takes_nan:
        X = X.mask(random.random(X.shape) < random.choice([0, 0.15]))
    if takes_levels and random.random() < 0.6:
        X["c"] = pd.Categorical.from_codes(ranks[:, 2].astype(int) - (ranks[:, 1] > 1), LEVELS)
    n_classes = random.choice([0, 0, 2, 3])
    y = pd.qcut(pd.Series(y).rank(method="first"), n_classes, labels=False) if n_classes else y
    model = _model(kind, n_classes, random, seed).fit(X, y)
    output = int(random.integers(n_classes)) if n_classes else None
    sign = -1 if output == 0 else 1
    cuts, over, values = thresholds(model), {}, {}
    for name in X:
        is_limited = random.random() < 0.25
        if X[name].dtype == "category":
            values[name] = [*LEVELS, np.nan][:: 1 + is_limited]
            limit = values[name]
        else:
            limit = tuple(np.sort(random.choice([-2, 0, 0.1, 1, 6], 2, replace=False)).tolist())
            values[name] = [*around(cuts.get(name, []), *limit[: 2 * is_limited]), *[np.nan] * (takes_nan > is_limited)]
        over |= {name: limit} if is_limited else {}
    return model, X, output, sign, over or "all", values


def _model(kind, n_classes, random, seed):
    n_trees, depth, task = int(random.integers(1, 6)), int(random.integers(1, 4)), bool(n_classes)
    signs = [1, 0, 0] if n_classes < 3 and random.random() < 0.3 else None
    if kind == "lightgbm":
        return (lightgbm.LGBMRegressor, lightgbm.LGBMClassifier)[task](
            n_estimators=n_trees,
            max_depth=depth,
            learning_rate=0.7,
            monotone_constraints=signs,
            monotone_constraints_method=random.choice(["basic", "intermediate"]),
            zero_as_missing=bool(random.random() < 0.2),
            **dict.fromkeys(["min_child_samples", "min_data_in_bin", "min_data_per_group", "cat_smooth", "n_jobs"], 1),
            verbose=-1,
        )
    if kind == "xgboost":
        return (xgboost.XGBRegressor, xgboost.XGBClassifier)[task](
            n_estimators=n_trees,
            max_depth=depth,
            learning_rate=0.7,
            monotone_constraints=signs and tuple(signs),
            enable_categorical=True,
            n_jobs=1,
        )
    if kind == "histogram":
        family = (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier)[task]
        return family(max_iter=n_trees, max_depth=depth, learning_rate=0.7, min_samples_leaf=1, monotonic_cst=signs)
    if kind == "extra":
        return (tree.ExtraTreeRegressor, tree.ExtraTreeClassifier)[task](max_depth=depth + 1, random_state=seed)
    families = {
        "forest": (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier),
        "boosting": (ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier),
    }
    return families[kind][task](n_estimators=n_trees, max_depth=depth, random_state=seed)
