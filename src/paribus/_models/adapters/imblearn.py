"""imbalanced-learn's pipelines and ensembles, which predict as scikit-learn's do."""

from paribus._models.adapters import sklearn

adapt = sklearn.adapt
