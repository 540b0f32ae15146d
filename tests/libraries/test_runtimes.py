"""PyTorch modules and ONNX Runtime sessions, which are only called."""

import pickle

import command_line
import numpy as np
import polars as pl
import pytest
from composed_cases import BAD, GRADE, SCORE, TRAIN, heavy
from definition import definition
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import paribus
from paribus._models.adapters import adapt

TABLE = TRAIN.fillna(1.0)
NUMBERS = TABLE.drop(columns="job")


def assert_follows(predict, model, rows=NUMBERS, name="income", tolerance=1e-5, **options):
    curve = paribus.partial_dependence(model, rows, name, grid=4, **options)[name]
    assert curve.method == "predict"
    rows = rows.to_pandas() if isinstance(rows, pl.DataFrame) else rows
    assert_allclose(curve.values, definition(predict, rows, name, curve.grid), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-6), ("float64", 1e-12), ("bfloat16", 1e-2)])
def test_a_module_is_evaluated_and_left_as_it_was(dtype, tolerance):
    torch = heavy("torch")
    nn, dtype = torch.nn, getattr(torch, dtype)
    torch.manual_seed(0)
    module = nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Dropout(0.5), nn.Tanh(), nn.Linear(8, 1)).to(dtype)
    module[3].eval()
    modes, state = [one.training for one in module.modules()], {k: v.clone() for k, v in module.state_dict().items()}
    curves = [
        paribus.partial_dependence(module, rows, "income", grid=4)["income"]
        for rows in (NUMBERS, pl.from_pandas(NUMBERS))
    ]
    assert [one.training for one in module.modules()] == modes
    assert all(torch.equal(state[name], value) for name, value in module.state_dict().items())
    assert all(one.grad is None and one.requires_grad for one in module.parameters())

    def predict(t):
        return module.eval()(torch.tensor(t.to_numpy(float), dtype=dtype)).detach().double().numpy()[:, 0]

    for curve in curves:
        assert_allclose(curve.values, definition(predict, NUMBERS, "income", curve.grid), atol=tolerance)


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
def test_modules_of_other_kinds():
    torch = heavy("torch")

    class Own(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer, self.calls = torch.nn.utils.weight_norm(torch.nn.Linear(3, 2)), 0

        def transform(self, x):
            return x.sqrt()

        def forward(self, x):
            self.calls += 1
            return self.layer(self.transform(x))

    own = Own()
    weight, bias = own.layer.weight.detach().numpy(), own.layer.bias.detach().numpy()
    assert_follows(lambda t: np.sqrt(t) @ weight[1] + bias[1], own, output=1)
    assert own.calls == 0
    traced = torch.jit.trace(own, torch.ones(2, 3))
    assert_follows(lambda t: np.sqrt(t) @ weight[0] + bias[0], traced, output=0)
    table = torch.nn.Sequential(torch.nn.EmbeddingBag(70, 1))
    assert_follows(lambda t: table[0].weight.detach().numpy()[t.age, 0], table, NUMBERS[["age"]], "age")
    with pytest.raises(paribus.ParibusError, match="whole numbers"):
        paribus.partial_dependence(table, NUMBERS[["age"]], grid={"age": [20.5]})


@pytest.mark.parametrize("is_dynamic", [False, True])
def test_an_exported_module_is_called_as_it_is(is_dynamic):
    torch = heavy("torch")
    layer = torch.nn.Linear(3, 1).double()
    shapes = ({0: torch.export.Dim("rows")},) if is_dynamic else None
    program = torch.export.export(layer, (torch.ones(16, 3, dtype=torch.float64),), dynamic_shapes=shapes)
    weight, bias = layer.weight.detach().numpy()[0], layer.bias.item()
    for model in (program, program.module()):
        assert_follows(lambda t: t @ weight + bias, model)


def converted(model, example, **options):
    return heavy("skl2onnx").to_onnx(model, example, **options).SerializeToString()


def session(saved):
    return heavy("onnxruntime").InferenceSession(saved, providers=["CPUExecutionProvider"])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_regressor_of_one_tensor(dtype):
    model = LinearRegression().fit(NUMBERS.to_numpy(), SCORE)
    run = session(converted(model, NUMBERS.to_numpy(dtype)[:1]))
    assert_follows(lambda t: model.predict(t.to_numpy()), run)
    assert_allclose(
        pickle.loads(pickle.dumps(adapt(run))).response(NUMBERS)[:, 0], model.predict(NUMBERS.to_numpy()), atol=1e-5
    )


@pytest.mark.parametrize("n_rows", [1, 7])
def test_a_model_that_takes_a_fixed_number_of_rows(n_rows):
    model, kind = LinearRegression().fit(NUMBERS.to_numpy(), SCORE), heavy("skl2onnx.common.data_types").FloatTensorType
    run = session(converted(model, None, initial_types=[("x", kind([n_rows, 3]))]))
    assert_follows(lambda t: model.predict(t.to_numpy()), run, NUMBERS.head(30))


def encoded_classifier(y):
    columns = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    return make_pipeline(columns, LogisticRegression(max_iter=500)).fit(TABLE, y)


@pytest.mark.parametrize("zipmap", [True, False])
@pytest.mark.parametrize(("y", "output", "column"), [(BAD, None, 1), (BAD * 300 - 1, -1, 0), (GRADE, "c", 2)])
def test_a_classifier_with_an_input_for_each_column_keeps_its_classes(zipmap, y, output, column):
    model = encoded_classifier(y)
    run = session(converted(model, TABLE.astype({"income": "float32", "debt": "float32"}), options={"zipmap": zipmap}))
    for name in ("job", "age"):
        assert_follows(lambda t: model.predict_proba(t)[:, column], run, TABLE.iloc[:, ::-1], name, output=output)


def test_the_command_line_opens_onnx_files(tmp_path):
    model = encoded_classifier(BAD)
    (tmp_path / "m.onnx").write_bytes(converted(model, TABLE.astype({"income": "float32", "debt": "float32"})))
    (tmp_path / "cut.onnx").write_bytes((tmp_path / "m.onnx").read_bytes()[:200])
    TABLE.to_csv(tmp_path / "rows.csv", index=False)

    def curves(name):
        return command_line.paribus("curves", tmp_path / "rows.csv", "--model", tmp_path / name, "--features", "job")

    table = curves("m.onnx").table
    expected = definition(lambda t: model.predict_proba(t)[:, 1], TABLE, "job", table["value"])
    assert_allclose(table["effect"], expected, atol=1e-5)
    assert "ONNX Runtime can't open" in curves("cut.onnx").error
