"""Ranges, against a table whose noise is known, and in the exports."""

import io

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from conftest import ROOT, make_pictures
from exported import STRICT, cortex_m4_flash, run
from model_format import Model

FIT = ("--effort", "0.05", "--rounds", "1", "--threads", "1", "--selection-folds", "2")
DRIVER = """#include "m.h"
#include <stdio.h>
int main(void) {
    float out[M_OUTPUTS], ends[2][M_TARGETS];
#ifdef M_HEIGHT
    unsigned char row[M_HEIGHT * M_WIDTH];
    while (fread(row, sizeof row, 1, stdin)) {
        m_predict_interval(row, out, ends[0], ends[1]);
#else
    float row[M_NUMBERS];
    while (fread(row, sizeof row, 1, stdin)) {
        m_predict_interval(row, 0, out, ends[0], ends[1]);
#endif
        fwrite(ends, sizeof ends, 1, stdout);
    }
}
"""


def deliveries(rows, seed):
    """The noise is skewed, and grows tenfold with `traffic`, which does not move the mean."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.random((rows, 2)).round(3), columns=["distance", "traffic"])
    noise = 10 ** frame["traffic"] * (random.exponential(size=rows) - 1)
    frame["minutes"] = (20 + 30 * frame["distance"] + noise).round(2)
    frame.loc[::19, "traffic"] = np.nan
    return frame


def predicted(saep, *arguments):
    return pd.read_csv(io.StringIO(saep("predict", *arguments).stdout))


def coverage_of(rows, answers):
    return ((rows["low"] <= answers) & (answers <= rows["high"])).mean()


@pytest.fixture(scope="module")
def folder(saep, tmp_path_factory):
    folder = tmp_path_factory.mktemp("intervals")
    deliveries(3000, 0).to_csv(folder / "train.csv", index=False)
    deliveries(4000, 1).to_csv(folder / "test.csv", index=False)
    saep("fit", folder / "train.csv", *FIT, "--no-distil", "--target=minutes", "-o", folder / "m")
    return folder


def test_ranges_cover_what_they_say_and_nest(saep, folder):
    inner = None
    for coverage in (0.3, 0.5, 0.7, 0.9, 0.97):
        rows = predicted(saep, folder / "m", folder / "test.csv", "--interval", coverage)
        error = np.sqrt(coverage * (1 - coverage) * (1 / 3000 + 1 / 4000))
        assert coverage_of(rows, deliveries(4000, 1)["minutes"]) == pytest.approx(
            coverage, abs=4 * error
        )
        if inner is not None:
            assert (rows["low"] <= inner["low"]).all() and (rows["high"] >= inner["high"]).all()
        inner = rows


def test_ranges_follow_the_noise(saep, folder):
    test = deliveries(4000, 1)
    rows = predicted(saep, folder / "m", folder / "test.csv", "--interval", 0.9)
    calm, busy = test["traffic"] < 0.2, test["traffic"] > 0.8
    width = rows["high"] - rows["low"]
    assert width[busy].mean() > 2.5 * width[calm].mean()
    assert all(coverage_of(rows[part], test["minutes"][part]) > 0.83 for part in (calm, busy))
    assert (rows["high"] - rows["prediction"]).mean() > 1.1 * (
        rows["prediction"] - rows["low"]
    ).mean()


def test_the_file_says_what_its_page_does(saep, folder):
    model, test = Model(folder / "m"), deliveries(4000, 1)
    rows = predicted(saep, folder / "m", folder / "test.csv", "--interval", 0.93)
    ends = model.ranges([test[name].to_numpy() for name, *_ in model.inputs], 0.93)
    np.testing.assert_allclose(rows[["low", "high"]], ends, atol=2e-3)


@pytest.mark.parametrize(
    "options",
    [("--loss", "poisson"), ("--loss", "quantile:0.97"), ("--max-bytes", "1500")],
    ids=" ".join,
)
def test_any_loss_and_a_tight_budget(saep, folder, tmp_path, options):
    saep("fit", folder / "train.csv", *FIT, "--target=minutes", *options, "-o", tmp_path / "m")
    rows = predicted(saep, tmp_path / "m", folder / "test.csv", "--interval", 0.9)
    assert 0.86 < coverage_of(rows, deliveries(4000, 1)["minutes"]) < 0.94
    assert options[0] == "--loss" or (tmp_path / "m").stat().st_size <= 1500


def exported_ranges(saep, model, feeds, stream, folder):
    """From C as [rows][low, high][targets], and from ONNX by name."""
    for name in ("m.c", "m.onnx"):
        saep("export", model, "--interval", 0.85, "-o", folder / name)
    (folder / "main.c").write_text(DRIVER)
    run("gcc", "-std=c99", *STRICT, "m.c", "main.c", "-o", "main", cwd=folder)
    ends = np.frombuffer(run(folder / "main", input=stream.tobytes()), np.float32)
    onnx.checker.check_model(onnx.load(folder / "m.onnx"), full_check=True)
    session = onnxruntime.InferenceSession(folder / "m.onnx")
    names = [port.name for port in session.get_outputs()]
    return ends.reshape(len(stream), 2, -1), dict(zip(names, session.run(None, feeds)))


@pytest.mark.parametrize("target", ["minutes", "late,minutes,cost", "stamp"])
def test_the_exports_give_the_same_ranges(saep, tmp_path, target):
    frame = deliveries(1200, 2)
    frame["late"] = np.where(frame["minutes"] > 35, "yes", "no")
    frame["cost"] = (frame["minutes"] ** 2).mask(frame.index % 5 == 0)
    frame["stamp"] = 1e9 + frame["minutes"]
    names = target.split(",")
    frame[["distance", "traffic", *names]].to_csv(data := tmp_path / "t.csv", index=False)
    saep("fit", data, *FIT, "--no-distil", "--target", target, "-o", tmp_path / "m")
    assert Model(tmp_path / "m").metadata["ranges"].count("|") >= 2  # a feature has a term
    rows = predicted(saep, tmp_path / "m", data, "--interval", 0.85)
    numbers = frame[["distance", "traffic"]].astype("f4")
    feeds = {name: numbers[[name]].to_numpy() for name in numbers}
    by_c, by_onnx = exported_ranges(saep, tmp_path / "m", feeds, numbers.to_numpy(), tmp_path)
    for index, name in enumerate(names):
        ends = [f"{end}_{name}" if len(names) > 1 else end for end in ("low", "high")]
        if name == "late":
            assert ends[0] not in rows and ends[0] not in by_onnx
            continue
        assert (
            0.8
            < frame[name].between(*(rows[end] for end in ends))[frame[name].notna()].mean()
            < 0.93
        )
        for side, end in enumerate(ends):
            for found in (by_c[:, side, index], by_onnx[end]):
                np.testing.assert_allclose(found, rows[end], 1e-7, 1e-4 * frame[name].std())
    cortex_m4_flash(tmp_path, "-Os")


def test_pictures(saep, tmp_path):
    pixels, labels = make_pictures(120)
    np.save(data := tmp_path / "x.npy", pixels)
    np.save(tmp_path / "y.npy", labels + np.random.default_rng(0).normal(size=120) / 4)
    saep("fit", data, "--labels", tmp_path / "y.npy", *saep.TINY_PAPER, "-o", tmp_path / "m")
    done = saep("predict", tmp_path / "m", data, "--interval", 0.85)
    assert "come from the training rows" in done.stderr
    rows, feeds = pd.read_csv(io.StringIO(done.stdout)), {"pixels": pixels[..., None]}
    by_c, by_onnx = exported_ranges(saep, tmp_path / "m", feeds, pixels, tmp_path)
    np.testing.assert_allclose(by_c[..., 0], rows[["low", "high"]], atol=1e-4)
    np.testing.assert_allclose(by_onnx["high"], rows["high"], atol=1e-4)


def test_refusals_and_warnings(saep, models, tables, tmp_path):
    old = ROOT / "tests" / "golden" / "regression-f16.saep"
    assert (
        "earlier release"
        in saep("export", old, "--interval=0.9", "-o", tmp_path / "m.c", status=2).stderr
    )
    assert (
        "predicts classes"
        in saep("predict", models("binary"), tables["binary"], "--interval=0.9", status=2).stderr
    )
    regression = ("predict", models("regression"), tables["regression"])
    assert "--interval" in saep(*regression, "--interval=90", status=2).stderr
    assert "too few" in saep(*regression, "--interval=0.999").stderr
    assert "too few" not in saep(*regression, "--interval=0.99").stderr
