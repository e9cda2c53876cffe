"""Fixtures for the end-to-end tests: the program, small generated data, and models fitted on it.

The data and the models are made once and shared, so tests must not change them.
"""

import contextlib
import csv
import datetime
import json
import os
import signal
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]


class Program:
    """Runs saep. `saep("info")` checks the exit status and returns the finished process."""

    # Settings with which a fit takes a fraction of a second.
    TINY = ("--effort", "0.02", "--rounds", "2")
    TINY_PAPER = ("--preset", "paper", "--steps", "240", "--rounds", "4", "--width", "8")

    def __init__(self, path):
        self.path = path

    def command(self, *arguments):
        return [str(self.path), *map(str, arguments)]

    def __call__(self, *arguments, status=0, env=None, text=True, **settings):
        """`status=None` accepts any; `env` adds to the environment."""
        settings.setdefault("stdout", subprocess.PIPE)
        if "input" not in settings:
            settings.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(
            self.command(*arguments),
            stderr=subprocess.PIPE,
            encoding="utf-8" if text else None,
            env={**os.environ, **(env or {})},
            timeout=300,
            check=False,
            **settings,
        )
        assert status is None or done.returncode == status, done.stderr
        return done

    @contextlib.contextmanager
    def start(self, *arguments, **settings):
        """The running process, with three pipes of text. A test that fails leaves none behind."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(
            self.command(*arguments), encoding="utf-8", **pipes, **settings
        ) as process:
            try:
                yield process
                process.wait(timeout=300)
            finally:
                process.kill()

    def json(self, *arguments, **settings):
        return json.loads(self(*arguments, "--json", **settings).stdout)

    def rows(self, *arguments, **settings):
        """The CSV on standard output, as a dictionary per row."""
        text = self(*arguments, **settings).stdout
        return list(csv.DictReader(text.splitlines(keepends=True)))


def write_csv(path, columns):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values()))
    return path


def make_table(rows=400, seed=0, task="binary"):
    """Columns by name. `signal` matters most, `helper` and `colour` a little, the rest not at all.

    The target, `answer`, is no/yes, high/low/middle, or a number.
    """
    random = np.random.default_rng(seed)
    signal, helper, noise = random.normal(size=(3, rows)).round(3)
    colour = random.choice(["red", "green", "blue"], rows)
    score = 3 * signal + helper + (colour == "red") + 0.3 * random.normal(size=rows)
    answers = {
        "binary": np.where(score > 0.3, "yes", "no"),
        "multiclass": np.array(["low", "middle", "high"])[np.digitize(score, [-1.2, 1.8])],
        "regression": (100 + 10 * score).round(2),
    }
    first_day = datetime.date(2020, 1, 1)
    return {
        "id": [f"row-{seed}-{row}" for row in range(rows)],
        "signal": signal.tolist(),
        "helper": ["" if row % 17 == 0 else value for row, value in enumerate(helper.tolist())],
        "noise": noise.tolist(),
        "colour": colour.tolist(),
        "day": [first_day + datetime.timedelta(int(day)) for day in random.integers(0, 900, rows)],
        "answer": answers[task].tolist(),
    }


def make_pictures(count, seed=0, size=12):
    """Noisy grey pictures [count][size][size] and labels: 0 a bar, 1 a post, 2 a block."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(count) % 3).astype(np.uint8)
    pixels = random.integers(0, 60, (count, size, size), dtype=np.uint8)
    for picture, label in zip(pixels, labels):
        at = size // 2 + random.integers(-1, 2)
        line, block = slice(at - 1, at + 1), slice(at - 3, at + 3)
        picture[[(line, slice(None)), (slice(None), line), (block, block)][label]] = 230
    return pixels, labels


def write_idx(path, array):
    header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
    path.write_bytes(header + array.astype(np.uint8).tobytes())
    return path


@pytest.fixture(scope="session")
def saep():
    return Program(Path(os.environ.get("SAEP", ROOT / "build" / "saep")).resolve())


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("shared")


@pytest.fixture(scope="session")
def tables(shared_folder):
    """`tables[task]` is a CSV file of 400 rows, and `tables[task + "-test"]` one of 200 more."""
    return {
        task + part: write_csv(shared_folder / f"{task}{part}.csv", make_table(rows, seed, task))
        for task in ("binary", "multiclass", "regression")
        for part, rows, seed in (("", 400, 0), ("-test", 200, 1))
    }


@pytest.fixture(scope="session")
def idx_folder(shared_folder):
    """600 training and 150 test pictures of 12 x 12 in the classes 0, 1 and 2, laid out as MNIST."""
    folder = shared_folder / "shapes"
    folder.mkdir()
    for part, count, seed in (("train", 600, 0), ("t10k", 150, 1)):
        pixels, labels = make_pictures(count, seed)
        write_idx(folder / f"{part}-images-idx3-ubyte", pixels)
        write_idx(folder / f"{part}-labels-idx1-ubyte", labels)
    return folder


@pytest.fixture(scope="session")
def picture_folder(shared_folder):
    """90 PNG files of 12 x 12, as CLASS/NNN.png in the classes bar, post and block."""
    folder = shared_folder / "photos"
    for index, (picture, label) in enumerate(zip(*make_pictures(90, seed=2))):
        path = folder / ("bar", "post", "block")[label] / f"{index:03}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(path)
    return folder


@pytest.fixture(scope="session")
def models(saep, shared_folder, tables, request):
    """`models(name)` is a model file: of a task's table, or "idx" or "pictures"."""

    def fitted(name):
        path = shared_folder / f"{name}.saep"
        if path.exists():
            return path
        if name in tables:
            arguments = (tables[name], "--target", "answer", *saep.TINY)
        else:
            folder = request.getfixturevalue("idx_folder" if name == "idx" else "picture_folder")
            arguments = (folder, *saep.TINY_PAPER)
        saep("fit", *arguments, "-o", path)
        return path

    return fitted


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell starts background jobs with Ctrl-C ignored, and their children inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
