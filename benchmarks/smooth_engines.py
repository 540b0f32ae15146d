"""The linear and kernel engines: every curve's time, in calls of the model's own predict on the same rows."""

from functools import partial

from sklearn.datasets import make_friedman1
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.svm import SVR
from timing import fastest, print_table

import paribus

CASES = [
    ("RBF SVR", SVR(), 3_000),
    ("RBF SVR after a scaler", make_pipeline(StandardScaler(), SVR()), 3_000),
    ("RBF SVR with a narrow kernel (gamma 10)", SVR(gamma=10), 3_000),
    ("Kernel ridge", KernelRidge(kernel="rbf"), 3_000),
    ("Gaussian process", GaussianProcessRegressor(alpha=0.1, optimizer=None), 3_000),
    ("Ridge", Ridge(), 200_000),
    ("Ridge on splines", make_pipeline(SplineTransformer(), Ridge()), 50_000),
    ("Poisson regression, means", PoissonRegressor(), 200_000),
    ("Logistic regression, probabilities", LogisticRegression(), 200_000),
]


def measure(title, model, n_rows):
    X, y = make_friedman1(n_rows, 20, random_state=0)
    is_classifier = hasattr(model, "predict_proba")
    model.fit(X, y > y.mean() if is_classifier else y)
    engine = paribus.partial_dependence(model, X)[0].method
    one = fastest(partial(model.predict_proba if is_classifier else model.predict, X))
    ours = fastest(partial(paribus.partial_dependence, model, X))
    return title, f"{n_rows:,}", engine, f"{one:.3f}", f"{ours:.3f}", f"{ours / one:.2f}"


def main():
    print_table(
        "Linear and kernel models: 20 curves of 50 points on synthetic data, 1,000 predicts by the definition",
        ["model", "rows", "engine", "predict (s)", "all curves (s)", "in predicts"],
        [measure(*case) for case in CASES],
    )


if __name__ == "__main__":
    main()
