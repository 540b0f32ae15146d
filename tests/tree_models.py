"""Small fitted tree models, one for each rule that a library follows."""

import warnings
from functools import cache

import catboost
import lightgbm
import numpy as np
import xgboost
from plain_trees import synthetic
from sklearn import ensemble, tree

TARGETS = {
    "number": lambda y: y + 100,
    "positive": lambda y: np.exp(y / 3),
    "share": lambda y: 1 / (1 + np.exp(-y)),
    "two classes": lambda y: (y > 1).astype(int),
    "three classes": lambda y: np.digitize(y, [0, 2]),
    "two numbers": lambda y: np.column_stack([y, 1e-3 * y**2]),
    "two labels": lambda y: np.column_stack([y > 0, y > 2]).astype(int),
    "constant": lambda y: np.full(len(y), 3.0),
}
PLAIN, GAPS, LEVELS, BOTH = {}, {"gaps": True}, {"levels": True}, {"gaps": True, "levels": True}


def light(kind=lightgbm.LGBMRegressor, **options):
    small = {"n_estimators": 6, "num_leaves": 9, "min_child_samples": 5, "min_data_per_group": 5, "cat_smooth": 1}
    return kind(**small | {"learning_rate": 0.4, "verbose": -1, "n_jobs": 1} | options)


def extreme(kind=xgboost.XGBRegressor, **options):
    return kind(**{"n_estimators": 6, "max_depth": 4, "n_jobs": 1, "enable_categorical": True} | options)


def cat(kind=catboost.CatBoostRegressor, **options):
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    return kind(**{"iterations": 6, "depth": 4, "learning_rate": 0.4, "one_hot_max_size": 10} | quiet | options)


def histogram(kind=ensemble.HistGradientBoostingRegressor, **options):
    return kind(**{"max_iter": 6, "max_leaf_nodes": 9, "min_samples_leaf": 5, "learning_rate": 0.4} | options)


def few(kind, **options):
    return kind(n_estimators=4, random_state=0, **options)


_light_classifier, _extreme_classifier = lightgbm.LGBMClassifier, xgboost.XGBClassifier
_histogram_classifier, _cat_classifier = ensemble.HistGradientBoostingClassifier, catboost.CatBoostClassifier

# For each name: the unfitted model, its target, and what its table has.
MODELS = {
    "tree": (tree.DecisionTreeRegressor(random_state=0), "number", GAPS),
    "tree of one leaf": (tree.DecisionTreeRegressor(), "constant", PLAIN),
    "tree classes": (tree.ExtraTreeClassifier(random_state=0), "three classes", PLAIN),
    "forest": (few(ensemble.RandomForestRegressor), "two numbers", GAPS),
    "forest binary": (few(ensemble.RandomForestClassifier), "two classes", PLAIN),
    "forest labels": (few(ensemble.RandomForestClassifier, max_depth=4), "two labels", PLAIN),
    "extra trees": (few(ensemble.ExtraTreesRegressor, max_depth=7), "number", GAPS),
    "boosting": (few(ensemble.GradientBoostingRegressor), "number", PLAIN),
    "boosting from zero": (few(ensemble.GradientBoostingRegressor, init="zero", loss="huber"), "number", PLAIN),
    "boosting exponential": (few(ensemble.GradientBoostingClassifier, loss="exponential"), "two classes", PLAIN),
    "boosting classes": (few(ensemble.GradientBoostingClassifier), "three classes", PLAIN),
    "histogram": (histogram(), "number", GAPS),
    "histogram levels": (histogram(loss="poisson"), "positive", BOTH),
    "histogram codes": (histogram(_histogram_classifier, categorical_features=["c"]), "two classes", GAPS),
    "histogram classes": (histogram(_histogram_classifier), "three classes", LEVELS),
    "lightgbm": (light(), "number", PLAIN),
    "lightgbm levels": (light(), "number", BOTH),
    "lightgbm codes": (light(categorical_column=[2]), "number", GAPS),
    "lightgbm zero": (light(zero_as_missing=True), "number", GAPS),
    "lightgbm of one leaf": (light(), "constant", PLAIN),
    "lightgbm dart": (light(boosting_type="dart", skip_drop=0, drop_rate=0.5), "number", GAPS),
    "lightgbm forest": (light(_light_classifier, boosting_type="rf", colsample_bytree=0.7), "three classes", GAPS),
    "lightgbm root": (light(reg_sqrt=True), "positive", PLAIN),
    "lightgbm tweedie": (light(objective="tweedie"), "positive", PLAIN),
    "lightgbm softplus": (light(objective="cross_entropy_lambda"), "share", PLAIN),
    "lightgbm binary": (light(_light_classifier, sigmoid=0.7), "two classes", BOTH),
    "lightgbm one against all": (light(_light_classifier, objective="multiclassova"), "three classes", PLAIN),
    "xgboost": (extreme(), "number", GAPS),
    "xgboost levels": (extreme(max_cat_to_onehot=1), "number", BOTH),
    "xgboost codes": (extreme(feature_types=["q", "q", "c", "q"]), "number", GAPS),
    "xgboost missing": (extreme(missing=2.0), "number", GAPS),
    "xgboost of one leaf": (extreme(), "constant", PLAIN),
    "xgboost pruned": (extreme(tree_method="exact", gamma=5, enable_categorical=False), "number", GAPS),
    "xgboost dart": (extreme(booster="dart", rate_drop=0.5), "number", PLAIN),
    "xgboost poisson": (extreme(objective="count:poisson"), "positive", PLAIN),
    "xgboost logistic": (extreme(objective="reg:logistic"), "share", PLAIN),
    "xgboost targets": (extreme(), "two numbers", PLAIN),
    "xgboost vector leaves": (extreme(multi_strategy="multi_output_tree"), "two numbers", GAPS),
    "xgboost binary": (extreme(_extreme_classifier), "two classes", BOTH),
    "xgboost raw": (extreme(_extreme_classifier, objective="binary:logitraw"), "two classes", PLAIN),
    "xgboost hinge": (extreme(objective="binary:hinge"), "two classes", PLAIN),
    "xgboost parallel": (extreme(_extreme_classifier, n_estimators=2, num_parallel_tree=2), "three classes", PLAIN),
    "catboost": (cat(), "number", GAPS),
    "catboost missing high": (cat(nan_mode="Max", loss_function="Poisson"), "positive", GAPS),
    "catboost levels": (cat(cat_features=["c"]), "number", LEVELS),
    "catboost nested": (cat(cat_features=["c"], grow_policy="Lossguide"), "number", LEVELS),
    "catboost targets": (cat(loss_function="MultiRMSE"), "two numbers", PLAIN),
    "catboost binary": (cat(_cat_classifier), "two classes", GAPS),
    "catboost classes": (cat(_cat_classifier, grow_policy="Depthwise"), "three classes", PLAIN),
}


@cache
def fitted(name):
    """The model and its table, which are shared: change neither."""
    model, target, has = MODELS[name]
    frame, y = synthetic(**has)
    with warnings.catch_warnings(action="ignore"):
        return model.fit(frame, TARGETS[target](y)), frame


def tolerance(name):
    """XGBoost adds in float32, and CatBoost's exp is an approximation."""
    return 2e-6 if name.startswith("xgboost") else 1e-7 if name == "catboost missing high" else 1e-11
