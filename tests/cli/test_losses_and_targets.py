"""--loss and several targets, against scikit-learn's metrics and in both exports."""

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import write_csv
from exported import STRICT, run
from sklearn import metrics

QUICK = ("--effort", "0.03", "--rounds", "2")
DRIVER = r"""
#include "m.h"
#include <stdio.h>
int main(void) {
    float numbers[M_NUMBERS], out[M_OUTPUTS];
    while (fread(numbers, sizeof numbers, 1, stdin)) {
        m_predict(numbers, NULL, out);
        fwrite(out, sizeof out, 1, stdout);
    }
    return 0;
}
"""


def make_columns(rows, seed):
    random = np.random.default_rng(seed)
    a, b = random.uniform(-1, 1, (2, rows)).round(3)
    return {
        "a": a,
        "b": b,
        "count": random.poisson(np.exp(1 + 1.5 * a)),
        "skewed": (10 * a + random.exponential(2 + b)).round(3),
        "side": np.where(a + 0.1 * random.normal(size=rows) > 0, "right", "left"),
        "band": np.array(["low", "mid", "top"])[np.digitize(b, [-0.3, 0.4])],
    }


def write_part(folder, name, columns, *targets):
    return write_csv(folder / name, {key: columns[key] for key in ("a", "b", *targets)})


def by_exports(saep, model, columns, folder):
    """The C export's outputs, and ONNX's by name."""
    saep("export", model, "-o", folder / "m.c")
    saep("export", model, "-o", folder / "m.onnx")
    names = [item["name"] for item in saep.json("show", model)["inputs"]]
    rows = np.stack([columns[name] for name in names], 1).astype(np.float32)
    (folder / "driver.c").write_text(DRIVER)
    run("gcc", "-std=c99", *STRICT, "m.c", "driver.c", "-o", "driver", cwd=folder)
    plain = np.frombuffer(run(folder / "driver", input=rows.tobytes()), np.float32)
    onnx.checker.check_model(onnx.load(folder / "m.onnx"), full_check=True)
    session = onnxruntime.InferenceSession(folder / "m.onnx", providers=["CPUExecutionProvider"])
    outputs = session.run(None, {name: rows[:, [i]] for i, name in enumerate(names)})
    return plain.reshape(len(rows), -1), dict(zip((o.name for o in session.get_outputs()), outputs))


def pinball(truth, answers):
    return metrics.mean_pinball_loss(truth, answers, alpha=0.9)


@pytest.mark.parametrize("families", ["networks", "trees"])
@pytest.mark.parametrize(
    ("loss", "target", "key", "measure", "best"),
    [
        (
            "poisson",
            "count",
            "deviance",
            metrics.mean_poisson_deviance,
            lambda a, b: np.exp(1 + 1.5 * a),
        ),
        (
            "absolute",
            "skewed",
            "mae",
            metrics.mean_absolute_error,
            lambda a, b: 10 * a + (2 + b) * np.log(2),
        ),
        ("quantile:0.9", "skewed", "pinball", pinball, lambda a, b: 10 * a + (2 + b) * np.log(10)),
    ],
)
def test_a_loss_finds_what_minimises_it(saep, tmp_path, families, loss, target, key, measure, best):
    train, later, model = make_columns(2500, 0), make_columns(2000, 1), tmp_path / "m"
    data, test = (
        write_part(tmp_path, "d.csv", train, target),
        write_part(tmp_path, "t.csv", later, target),
    )
    options = ("--target", target, "--loss", loss, "--families", families, "--test", test)
    report = saep.json("fit", data, *options, *QUICK, "-o", model)
    answers = np.array([float(row["prediction"]) for row in saep.rows("predict", model, test)])
    assert saep.json("show", model)["loss"] == loss
    assert report["test"][key] == pytest.approx(measure(later[target], answers), rel=1e-4)
    assert report["held_out"][key] == pytest.approx(report["test"][key], rel=0.15)
    assert report["test"][key] < 1.08 * measure(later[target], best(later["a"], later["b"]))
    plain, named = by_exports(saep, model, later, tmp_path)
    np.testing.assert_allclose(plain[:, 0], answers, rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(named["prediction"], answers, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (("--target", "skewed", "--loss", "poisson"), 1, "counts, which are 0 or more"),
        (("--target", "count", "--loss", "quantile:1"), 2, "from 0.001 to 0.999"),
        (("--target", "count", "--loss", "huber"), 2, "--loss takes"),
        (("--target", "count", "--loss", "absolute", "--task", "binary"), 2, "not classes"),
        (("--target", "side", "--loss", "absolute"), 1, "needs numbers"),
        (("--target", "count,skewed", "--loss", "absolute"), 2, "a single --target"),
        (("--target", "count,nothing"), 2, "nothing"),
        (("--target", "count,side", "--ignore", "side"), 2, "is the target"),
        (("--target", "side,band", "--classes", "left,right"), 2, "a single --target"),
    ],
)
def test_what_does_not_go_together_is_named(saep, tmp_path, options, status, cause):
    data = write_csv(tmp_path / "d.csv", make_columns(60, 0))
    assert cause in saep("fit", data, *options, "-o", tmp_path / "m", status=status).stderr


@pytest.mark.parametrize("families", ["networks", "trees"])
def test_several_targets_with_gaps(saep, tmp_path, families):
    train, later, model = make_columns(900, 0), make_columns(500, 1), tmp_path / "m"
    targets = ("skewed", "side", "band")
    for turn, name in enumerate(targets):
        train[name] = ["" if row % 3 == turn else cell for row, cell in enumerate(train[name])]
    data, test = (
        write_part(tmp_path, "d.csv", train, *targets),
        write_part(tmp_path, "t.csv", later, *targets),
    )
    options = ("--target", ",".join(targets), "--families", families, *QUICK)
    report = saep.json("fit", data, *options, "-o", model)
    assert report["rows"] == 900 and [item["name"] for item in report["inputs"]] == ["a", "b"]
    assert [report["held_out"]["targets"][name]["rows"] for name in targets] == [600] * 3

    rows = saep.rows("predict", model, test, "--proba")
    found = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    keys = [
        "prediction_skewed",
        "p_side_left",
        "p_side_right",
        "p_band_low",
        "p_band_mid",
        "p_band_top",
    ]
    outputs = np.stack([found[key] for key in keys], 1).astype(float)
    figures = saep.json("evaluate", model, test)["targets"]
    rmse = np.sqrt(metrics.mean_squared_error(later["skewed"], outputs[:, 0]))
    assert figures["skewed"]["rmse"] == pytest.approx(rmse, rel=1e-4) and rmse < 2.5
    bands = outputs[:, 3:] / outputs[:, 3:].sum(1, keepdims=True)
    assert figures["band"]["log_loss"] == pytest.approx(
        metrics.log_loss(later["band"], bands), rel=1e-3
    )
    for name in targets[1:]:
        right = np.mean(found[f"prediction_{name}"] == later[name])
        assert figures[name]["accuracy"] == pytest.approx(right) and right > 0.9

    plain, named = by_exports(saep, model, later, tmp_path)
    np.testing.assert_allclose(plain, outputs, rtol=1e-4, atol=1e-4)
    parts = [
        named["prediction_skewed"][:, None],
        named["probabilities_side"],
        named["probabilities_band"],
    ]
    np.testing.assert_allclose(np.hstack(parts), outputs, rtol=1e-4, atol=1e-4)
    assert list(named["prediction_band"]) == list(found["prediction_band"])
    assert "M_TARGET_BAND_TOP 5" in (tmp_path / "m.h").read_text()


def test_a_model_of_several_targets_can_be_pruned(saep, tmp_path):
    data, model = (
        write_part(tmp_path, "d.csv", make_columns(400, 0), "skewed", "side"),
        tmp_path / "m",
    )
    whole = ("--pruner", "none", "--rounds", 3, "--steps", 300)
    saep("fit", data, "--target", "skewed,side", *whole, "-o", model)
    report = saep.json("prune", model, "--data", data, "--keep", 1, "-o", tmp_path / "less")
    assert report["before"]["loss"] == pytest.approx(
        saep.json("evaluate", model, data)["loss"], rel=1e-4
    )
    assert report["after"]["loss"] == pytest.approx(
        saep.json("evaluate", tmp_path / "less", data)["loss"], rel=1e-4
    )


def test_a_name_with_a_comma_is_one_target(saep, tmp_path):
    columns = make_columns(80, 0)
    data = write_csv(
        tmp_path / "d.csv", {"a": columns["a"], "b": columns["b"], "a,b": columns["side"]}
    )
    assert (
        saep.json("fit", data, "--target", "a,b", *saep.TINY, "-o", tmp_path / "m")["task"]
        == "binary"
    )
