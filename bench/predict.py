"""Measures deployment: prediction beside onnxruntime, the latency model, int8, and the exports.

    cmake --build build --target saep bench_predict
    python bench/predict.py DATA FOLDER [--pictures IDX_FOLDER] [--only adult,ames]

DATA holds index.csv and a NAME/{train,test}.csv.gz per table. Models are fitted into FOLDER, unless
they are there already. Times are microseconds a row on one core, the best of many passes.
onnxruntime is called from Python with its arrays ready, so its times include that call.
"""

import argparse
import csv
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests" / "cli"))

from exported import by_c, by_onnx, onnx_feeds, run
from model_format import Model

BUILD = ROOT / "build"
BATCH = 240
CORTEX_M4 = ("-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "-Os")


def saep(*arguments: object) -> str:
    return str(run(BUILD / "saep", *arguments, "--quiet").decode())


def as_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return float("nan")


def read_rows(model: Any, test: Path) -> Any:
    if model.image:
        packed = next(test.glob("t10k-images*")).read_bytes()
        pixels = np.frombuffer(gzip.decompress(packed), np.uint8, offset=16)
        return pixels.reshape(-1, *model.image)[:BATCH]
    with gzip.open(test, "rt", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [
        [row[name].strip() for row in rows]
        if kind == "c"
        else np.array([as_number(row[name]) for row in rows], np.float32)
        for name, kind, _ in model.inputs
    ]


def time_onnxruntime(path: Path, model: Any, rows: Any, count: int) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    feeds = {name: rows[:count] for name, rows in onnx_feeds(session, model, rows).items()}
    outputs = ["probabilities" if model.classes else "prediction"]
    session.run(outputs, feeds)
    best, end = float("inf"), time.perf_counter() + 0.2
    while (start := time.perf_counter()) < end:
        session.run(outputs, feeds)
        best = min(best, time.perf_counter() - start)
    return 1e6 * best / count


def check_exports(path: Path, test: Path, work: Path) -> dict[str, float]:
    """Their largest differences from `saep predict`, the C export's extra flash, and ONNX's times."""
    model = Model(path)
    rows = read_rows(model, test)
    saep("export", path, "-o", work / "m.c")
    saep("export", path, "-o", work / "m.onnx")
    lines = saep("predict", path, test, *(["--proba"] if model.classes else [])).splitlines()
    wanted = np.array([row[bool(model.classes) :] for row in csv.reader(lines[1:])], float)
    unit = 1 if model.classes else wanted.std()
    found = {"c": by_c(work, model, rows), "onnx": by_onnx(work / "m.onnx", model, rows)}
    result = {f"{key} error": abs(x - wanted[: len(x)]).max() / unit for key, x in found.items()}
    if shutil.which("arm-none-eabi-gcc"):
        run("arm-none-eabi-gcc", *CORTEX_M4, "-c", "m.c", cwd=work)
        flash = int(run("arm-none-eabi-size", work / "m.o").split()[6])
        result["extra flash"] = flash - path.stat().st_size
    result["ort row"] = time_onnxruntime(work / "m.onnx", model, rows, 1)
    result["ort batch"] = time_onnxruntime(work / "m.onnx", model, rows, BATCH)
    return result


def check_int8(path: Path, test: Path, work: Path) -> dict[str, float]:
    """Its share of the bytes, and the points of accuracy or per cent of RMSE that it loses."""
    narrow = work / "int8.saep"
    run(BUILD / "bench" / "predict", "--int8", path, narrow)
    before, after = (json.loads(saep("evaluate", x, test, "--json")) for x in (path, narrow))
    accuracy = "accuracy" in before
    lost = (
        before["accuracy"] - after["accuracy"] if accuracy else after["rmse"] / before["rmse"] - 1
    )
    return {
        "int8 bytes %": 100 * narrow.stat().st_size / path.stat().st_size,
        "int8 loss": 100 * lost,
    }


def fit_models(settings: argparse.Namespace) -> dict[Path, Path]:
    """Each model's test data."""
    plans: dict[str, tuple[Path, tuple[object, ...]]] = {}
    with open(settings.data / "index.csv", newline="", encoding="utf-8") as file:
        for table in csv.DictReader(file):
            name, folder = table["name"], settings.data / table["name"]
            fit = (folder / "train.csv.gz", "--target", table["target"])
            test = folder / "test.csv.gz"
            plans[name] = (test, (*fit, "--preset", settings.preset, "--precision", "f32"))
            plans[f"{name}-64k"] = (test, (*fit, "--max-bytes", "64k"))
            plans[f"{name}-5us"] = (test, (*fit, "--preset", "fast", "--max-latency-us", 5))
    if settings.pictures:
        for space in ("mlp", "cnn-pool"):
            paper = ("--preset", "paper", "--space", space, "--rounds", 3, "--steps", 1500)
            plans[space] = (settings.pictures, (settings.pictures, *paper))
        image = (settings.pictures, "--preset", "fast", "--effort", 0.03, "--precision", "f32")
        plans["image"] = (settings.pictures, image)
        plans["image-40us"] = (settings.pictures, (*image, "--max-latency-us", 40))
    models = {}
    for name, (test, arguments) in plans.items():
        if settings.only and re.sub(r"-\d+(k|us)$", "", name) not in settings.only.split(","):
            continue
        path = settings.folder / f"{name}.saep"
        if not path.exists():
            saep("fit", *arguments, "--threads", settings.threads, "-o", path)
        models[path] = test
    return models


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pictures", type=Path, help="a folder of gzipped IDX files")
    parser.add_argument("--only", help="names of tables or spaces")
    parser.add_argument("--preset", default="fast", help="for the tables without a budget")
    parser.add_argument("--threads", default=os.cpu_count(), help="for fitting")
    parser.add_argument("--times-only", action="store_true", help="only saep's own times")
    settings = parser.parse_args()
    work = settings.folder.resolve() / "work"
    work.mkdir(parents=True, exist_ok=True)
    models = fit_models(settings)
    timings = subprocess.check_output([BUILD / "bench" / "predict", *models], text=True)
    columns = (
        *("kB", "row", "estimate", "ort row", "batch", "ort batch", "integer"),
        *("c error", "onnx error", "extra flash", "int8 bytes %", "int8 loss"),
    )
    print("| model | precision |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 2) + "|")
    for (path, test), timing in zip(models.items(), map(json.loads, timings.splitlines())):
        result = {key: timing[f"{key}_us"] for key in ("row", "estimate", "batch", "integer")}
        result["kB"] = timing["bytes"] / 1024
        checked = not settings.times_only and not path.stem.endswith("us")
        if checked:
            result |= check_exports(path, test, work)
        if checked and timing["precision"] == "f32":
            result |= check_int8(path, test, work)
        cells = (
            f"{result[key]:.{2 if 'error' in key else 4}g}" if key in result else ""
            for key in columns
        )
        print(f"| {path.stem} | {timing['precision']} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
