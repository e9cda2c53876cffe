"""Portable ONNX files give what the model gives, in onnxruntime, OpenVINO and OpenCV."""

import json
import runpy
import sys

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import ROOT, make_pictures, make_table, write_csv
from exported import by_command
from made_models import write_model
from made_signals import make_signals, write_ts
from model_format import Model
from onnx.numpy_helper import to_array

# Importing OpenVINO reports to its makers, unless it cannot import this package.
sys.modules["openvino_telemetry"] = None
import openvino

GOLDEN = ROOT / "tests" / "golden"
Encoder = runpy.run_path(ROOT / "examples" / "onnxruntime" / "encode.py")["Encoder"]
EVERYTHING = "30 4 3 9c31<1 9p50&2<1 9g40<1 40g997<3 9c17<3 30s19 9e&3<4 9e&17<4"


def by_onnxruntime(path, features, names):
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return session.run(names, {"features": features})


def by_openvino(path, features, names):
    settings = {"INFERENCE_PRECISION_HINT": "f32"}
    found = openvino.Core().compile_model(path, "CPU", settings)({"features": features})
    return [found[name] for name in names]


def by_opencv(path, features, names):
    network = cv2.dnn.readNetFromONNX(str(path))
    network.setInput(features, "features")
    return network.forward(names)


RUNTIMES = (by_onnxruntime, by_openvino, by_opencv)


def export(saep, path, folder, *options):
    saep("export", path, "--format", "onnx", "--portable", "-o", folder / "m.onnx", *options)
    return folder / "m.onnx"


def metadata_of(file):
    return {entry.key: entry.value for entry in onnx.load(file).metadata_props}


def features_of(file, model, rows):
    if model.image or model.signal:
        return rows.astype(np.float32)
    return Encoder(metadata_of(file)).encode(zip(*rows))


def output_names(model):
    names = [f"{'probabilities' if c else 'prediction'}_{name}" for _, name, *c in model.targets]
    return names or [
        "probabilities" if model.classes else "score" if model.detects else "prediction"
    ]


def assert_runtimes_give(file, features, names, wanted, tolerance=2e-5):
    proto = onnx.load(file)
    onnx.checker.check_model(proto, full_check=True)
    assert [opset.domain for opset in proto.opset_import] == [""]
    assert [port.name for port in proto.graph.input] == ["features"]
    assert [port.name for port in proto.graph.output] == names
    for runtime in RUNTIMES:
        found = np.column_stack(runtime(file, features, names))
        np.testing.assert_allclose(found, wanted, 1e-5, tolerance, err_msg=runtime.__name__)


def assert_portable(saep, path, folder):
    model, file = Model(path), export(saep, path, folder)
    rows = model.rows()
    features = features_of(file, model, rows)
    assert_runtimes_give(file, features, output_names(model), model.predict(rows))


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*.saep")), ids=lambda path: path.stem)
def test_golden_models(saep, tmp_path, path):
    assert_portable(saep, path, tmp_path)


@pytest.mark.parametrize(
    ("features", "classes", "precision"),
    [(EVERYTHING, 0, "f32"), (EVERYTHING, 6, "int8"), ("254 4 3", 2, "f16"), ("4<1 3", 0, "int8")],
    ids=["all-f32", "all-int8", "trees", "levels"],
)
def test_every_statistic_and_every_split(saep, tmp_path, features, classes, precision):
    assert_portable(saep, write_model(tmp_path / "m.saep", features, classes, precision), tmp_path)


def assert_as_the_command(saep, path, folder, rows):
    model, file = Model(path), export(saep, path, folder)
    wanted = by_command(saep, path, model, rows, folder)
    features, tolerance = (
        features_of(file, model, rows),
        1e-4 * (1 if model.classes else wanted.std()),
    )
    assert_runtimes_give(file, features, output_names(model), wanted, tolerance)
    assert_runtimes_give(file, features[:1], output_names(model), wanted[:1], tolerance)


@pytest.mark.parametrize("name", ["regression", "idx"])
def test_fitted_models(saep, models, tmp_path, name):
    assert_as_the_command(saep, models(name), tmp_path, Model(models(name)).rows())


def test_fitted_trees_on_a_hashed_category(saep, tmp_path):
    table, path = make_table(1500), tmp_path / "m.saep"
    table["shop"] = [f"s{round(40 * x)}" for x in table.pop("signal")]
    data = write_csv(tmp_path / "a.csv", table)
    saep("fit", data, "--target", "answer", "--preset", "fast", "--families", "trees", "-o", path)
    model = Model(path)
    assert "f" in model.metadata["layers"] and "c" in model.metadata["features"]
    rows = model.rows(200)
    rows[[name for name, _, _ in model.inputs].index("shop")] = table["shop"][:200]
    assert_as_the_command(saep, path, tmp_path, rows)


def test_fitted_signals(saep, tmp_path):
    data, path = write_ts(tmp_path / "a.ts", *make_signals(60)), tmp_path / "m.saep"
    saep("fit", data, "--preset", "fast", "-o", path)
    assert_as_the_command(saep, path, tmp_path, Model(path).rows())


def test_what_is_no_index_of_a_level_is_missing(saep, tmp_path):
    model, file = (
        Model(GOLDEN / "table-f32.saep"),
        export(saep, GOLDEN / "table-f32.saep", tmp_path),
    )
    others = [-1, -0.5, 0.5, 1.5, 3, 4, 1e30, np.inf, -np.inf, np.nan]
    rows = model.rows(len(others))
    features = features_of(file, model, rows)
    features[:, 1], rows[1] = others, [None] * len(others)
    assert_runtimes_give(file, features, ["probabilities"], model.predict(rows))


def test_ranges(saep, tmp_path):
    path = GOLDEN / "counts-v3.saep"
    model, file = Model(path), export(saep, path, tmp_path, "--interval", 0.9)
    rows = model.rows()
    wanted = np.hstack([model.predict(rows), model.ranges(rows, 0.9)])
    assert_runtimes_give(
        file, features_of(file, model, rows), ["prediction", "low", "high"], wanted
    )


def test_the_metadata(saep, tmp_path):
    def read(name, *options):
        texts = metadata_of(export(saep, GOLDEN / name, tmp_path, *options))
        return Model(GOLDEN / name), {key: json.loads(text) for key, text in texts.items()}

    model, found = read("table-f32.saep")
    assert found["classes"] == model.classes and "threshold" not in found
    listed = [(x["name"], x["kind"][0], x.get("levels", [])) for x in found["inputs"]]
    assert listed == model.inputs
    model, found = read("trees-v3.saep", "--threshold", 0.25)
    assert found["threshold"] == 0.25
    assert [found["positive"]] == model.decide(np.array([[1.0, 1.0]]))
    model, found = read("targets-v3.saep")
    listed = [[x["name"], *x.get("classes", [])] for x in found["targets"]]
    assert listed == [record[1:] for record in model.targets]
    assert read("sound-v4.saep")[1]["signal"] == {"length": 1840, "stride": 0, "rate": 8000}


@pytest.mark.parametrize("name", ["linked-int8.saep", "picture-v2.saep"])
def test_int8_weights_take_a_byte_each(saep, tmp_path, name):
    tensors = map(to_array, onnx.load(export(saep, GOLDEN / name, tmp_path)).graph.initializer)
    matrices = [tensor for tensor in tensors if tensor.ndim > 1]
    assert sum(matrix.nbytes for matrix in matrices) == Model(GOLDEN / name).tensors["weights"].size


@pytest.mark.parametrize("name", ["multiclass", "idx"])
def test_integer_activations_of_a_fitted_model(saep, models, tmp_path, name):
    model, file = Model(models(name)), export(saep, models(name), tmp_path, "--integer")
    nodes = onnx.load(file).graph.node
    makers = {node.output[0]: node for node in nodes}
    products = [node for node in nodes if node.op_type in ("Gemm", "Conv")]
    assert products
    for values, weights in ([makers[x] for x in node.input[:2]] for node in products):
        assert values.op_type == weights.op_type == "DequantizeLinear"
        assert makers[values.input[0]].op_type == "QuantizeLinear"
    rows = make_pictures(60, seed=1)[0][..., None] if model.image else model.rows()
    features, options = features_of(file, model, rows), onnxruntime.SessionOptions()
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    exact = onnxruntime.InferenceSession(file, options).run(
        ["probabilities"], {"features": features}
    )
    assert abs(exact[0] - model.predict(rows)).mean() < 0.01
    for runtime in RUNTIMES:  # whose products saturate on a processor without VNNI
        found = runtime(file, features, ["probabilities"])[0]
        assert abs(found - model.predict(rows)).mean() < 0.04, runtime.__name__


def test_integer_is_refused_without_portable_or_ranges(saep, tmp_path):
    command = ("export", GOLDEN / "picture-v2.saep", "-o", tmp_path / "m.onnx", "--integer")
    assert "add --portable" in saep(*command, status=2).stderr
    refused = saep(*command, "--portable", status=None)
    assert refused.returncode and "no calibrated ranges" in refused.stderr
    assert not (tmp_path / "m.onnx").exists()
