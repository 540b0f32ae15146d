import numpy as np
import pandas as pd
import pytest

import paribus

onnxruntime, skl2onnx = pytest.importorskip("onnxruntime"), pytest.importorskip("skl2onnx")


def test_an_input_of_integers_has_a_slope_unless_it_is_encoded():
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    X = pd.DataFrame({"n": np.arange(60, dtype="int64") % 9})

    def session(model):
        graph = skl2onnx.to_onnx(model.fit(X.to_numpy(), 2.0 * X["n"]), X.to_numpy(), target_opset=17)
        return onnxruntime.InferenceSession(graph.SerializeToString())

    assert float(paribus.slopes(session(LinearRegression()), X)["n"]) == pytest.approx(2, rel=1e-4)
    with pytest.raises(ValueError, match="as levels"):
        paribus.slopes(session(make_pipeline(OneHotEncoder(sparse_output=False), LinearRegression())), X)
