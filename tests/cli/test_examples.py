"""Each program in examples/ builds outside the checkout and predicts rightly."""

import csv
import html
import os
import re
import shutil
import sys
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
from exported import need, run
from model_format import Model

ROOT = Path(__file__).resolve().parents[2]
TABLE = ROOT / "tests" / "golden" / "table-f32.saep"
ROW = [np.float32([2.5]), ["Dream"], np.float32([19782.25]), np.float32([np.nan]), [None]]


def assert_prints_the_row(output):
    model = Model(TABLE)
    lines = [line.split("\t") for line in output.decode().splitlines()[-len(model.classes) :]]
    assert [name for name, _ in lines] == model.classes
    np.testing.assert_allclose([float(p) for _, p in lines], model.predict(ROW)[0], atol=1e-5)


@pytest.fixture(scope="module")
def installed(saep, tmp_path_factory):
    """The environment of someone who installed this build."""
    build = saep.path.parent
    cache = build / "CMakeCache.txt"
    if not cache.exists() or "SAEP_SANITIZE:STRING=\n" not in cache.read_text():
        pytest.skip("needs a build folder without sanitizers")
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", build, "--prefix", prefix)
    pkgconfig = next(prefix.rglob("saep-predict.pc")).parent
    paths = {"PKG_CONFIG_PATH": pkgconfig, "LD_LIBRARY_PATH": pkgconfig.parent}
    return {**os.environ, **paths, "CMAKE_PREFIX_PATH": prefix}


@pytest.mark.parametrize("tool", ["pkg-config", "cmake"])
def test_library(installed, tmp_path, tool):
    folder = shutil.copytree(ROOT / "examples" / "library", tmp_path / "library")
    if tool == "cmake":
        run("cmake", ".", cwd=folder, env=installed)
        run("cmake", "--build", ".", cwd=folder)
    else:
        flags = run("pkg-config", "--cflags", "--libs", "saep-predict", env=installed).decode()
        run("cc", "predict.c", *flags.split(), "-o", "predict", cwd=folder)
    row = ("mass=2.5", '"isle"=Dream', "seen=19782.25")
    assert_prints_the_row(run(folder / "predict", TABLE, *row, env=installed))


def test_microcontroller(saep, tmp_path):
    need("arm-none-eabi-gcc")
    need("qemu-system-arm")
    folder = shutil.copytree(ROOT / "examples" / "microcontroller", tmp_path / "firmware")
    row = ("NUMBERS=2.5, 19782.25, NAN", 'CATEGORIES="Dream", NULL')
    command = ("make", "-s", "run", f"SAEP={saep.path}", f"MODEL={TABLE}", *row)
    assert_prints_the_row(run(*command, cwd=folder, input=b"", timeout=120))


@pytest.mark.parametrize(
    ("name", "fields", "row", "outputs"),
    [
        (
            "table-f32",
            {"mass": 2.5, '"isle"': "Dream", "seen": "2024-02-29"},
            [ROW[0], ROW[1], np.float32([19782]), ROW[3], ROW[4]],
            ["a|b", "grün", "z"],
        ),
        ("targets-v3", {"kind": "b"}, [ROW[3], ["b"]], ["y = no", "y = yes", "z"]),
    ],
    ids=["classes", "targets"],
)
def test_webassembly(saep, tmp_path, name, fields, row, outputs):
    for program in ("clang", "wasm-ld", "chromium"):
        need(program)
    path = TABLE.with_stem(name)
    folder = shutil.copytree(ROOT / "examples" / "webassembly", tmp_path / "page")
    run("make", f"SAEP={saep.path}", f"MODEL={path}", cwd=folder)
    page = run(
        *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"),
        *("--disable-background-networking", f"--user-data-dir={tmp_path / 'profile'}"),
        f"{(folder / 'index.html').as_uri()}?{urlencode(fields)}",
        timeout=120,
    )
    shown = re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", page.decode())
    assert [html.unescape(output) for output, _ in shown] == outputs
    wanted = Model(path).predict(row)[0]
    np.testing.assert_allclose([float(value) for _, value in shown], wanted, 1e-5, 1e-5)


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_onnxruntime(saep, models, tables, tmp_path, task):
    data, exported = tables[f"{task}-test"], tmp_path / "m.onnx"
    saep("export", models(task), "-o", exported)
    output = run(sys.executable, ROOT / "examples" / "onnxruntime" / "predict.py", exported, data)
    found = list(csv.DictReader(output.decode().splitlines()))
    wanted = saep.rows("predict", models(task), data, *(["--proba"] * (task == "multiclass")))
    assert len(found) == len(wanted) and found[0].keys() == wanted[0].keys()
    for key in list(wanted[0])[task == "multiclass" :]:
        numbers = [[float(row[key]) for row in rows] for rows in (found, wanted)]
        np.testing.assert_allclose(*numbers, atol=1e-5, rtol=1e-5)
