"""The Arduino library builds with Arduino's own builder and core, and runs on a simulated board."""

import json
import os
import subprocess
import threading
import zipfile

import numpy as np
import pytest
from boards import run, serial_text
from conftest import make_pictures, make_table, write_csv
from exported import need
from made_signals import make_machine, make_signals, write_sounds, write_ts
from model_format import Model
from test_export import TABLE, respelled

CHIPS = {"uno": "atmega328p", "mega:cpu=atmega2560": "atmega2560"}


@pytest.fixture(scope="module")
def cores(tmp_path_factory):
    """Where the builder keeps the compiled core."""
    need("arduino-builder")
    need("simavr")
    return tmp_path_factory.mktemp("cores")


def install(archive, folder):
    """Gives the example."""
    with zipfile.ZipFile(archive) as files:
        files.extractall(folder / "libraries")
    return next((folder / "libraries").glob("*/examples/*/*.ino"))


def build(sketch, folder, cores, board="uno"):
    (folder / "build").mkdir(exist_ok=True)
    run(
        *("arduino-builder", "-compile", "-fqbn", f"arduino:avr:{board}", "-tools", "/usr/bin"),
        *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"),
        *("-libraries", folder / "libraries", "-build-path", folder / "build"),
        # Debian's core uses a macro that Debian's avr-g++ leaves out of float.h.
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
        *("-build-cache", cores, sketch),
    )
    return folder / "build" / f"{sketch.name}.elf"


def first_lines(firmware, count, board="uno"):
    """Of the serial port. A sketch never ends by itself."""
    command = ["simavr", "-m", CHIPS[board], "-f", "16000000", str(firmware)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as chip:
        watchdog = threading.Timer(120, chip.kill)
        watchdog.start()
        lines = []
        while len(lines) < count and (logged := chip.stderr.readline()):
            lines += serial_text(logged).splitlines()
        watchdog.cancel()
        chip.kill()
    return lines


def answers_on_an_uno(folder, cores, signals):
    """The classes that the installed library `gestures` gives the signals, which lie in flash."""
    sketch = folder / "replay" / "replay.ino"
    sketch.parent.mkdir(exist_ok=True)
    values = ",".join(map(str, np.rint(signals.ravel() * 2.0**16).astype(int)))
    sketch.write_text(
        f"#include <gestures.h>\nconst int32_t SAMPLES[] PROGMEM = {{{values}}};\n"
        "void setup() { Serial.begin(115200); }\n"
        "void loop() {\n"
        "  static const int32_t *next = SAMPLES;\n"
        "  int16_t in[GESTURES_INPUTS], out[GESTURES_OUTPUTS];\n"
        "  for (int step = 0; step < GESTURES_LENGTH; step++, next += GESTURES_CHANNELS) {\n"
        "    int32_t sample[GESTURES_CHANNELS];\n"
        "    memcpy_P(sample, next, sizeof sample);\n"
        "    gestures_encode(sample, 16, in + step * GESTURES_CHANNELS);\n"
        "  }\n"
        "  gestures_predict_int16(in, out);\n"
        "  Serial.println(gestures_class_name(gestures_decide_int16(out)));\n"
        "}\n"
    )
    return first_lines(build(sketch, folder, cores), len(signals))


def test_an_uno_tells_gestures_as_the_host_does(saep, tmp_path, cores):
    signals, labels = make_signals(60, length=40, channels=3)
    write_ts(tmp_path / "train.ts", signals[:50], labels[:50])
    np.save(tmp_path / "new.npy", new := np.float32(signals[50:]))
    budgets = ("--integer", "--max-bytes", "16k", "--max-ram", "1500")
    saep("fit", tmp_path / "train.ts", *saep.TINY, *budgets, "-o", tmp_path / "m.saep")
    saep("export", tmp_path / "m.saep", "-o", tmp_path / "gestures.zip")
    example = install(tmp_path / "gestures.zip", tmp_path)
    verdict, answer = first_lines(build(example, tmp_path, cores), 2)
    assert verdict == "Self-test passed" and answer in labels
    rows = saep.rows("predict", tmp_path / "m.saep", tmp_path / "new.npy", "--integer")
    wanted = [row["prediction"] for row in rows]
    assert len(set(wanted)) > 1 and answers_on_an_uno(tmp_path, cores, new) == wanted


def fitted(saep, folder, kind):
    """A model small enough for an Uno; but a sound alone is more than its RAM."""
    if kind == "pictures":
        pictures, labels = make_pictures(100)
        np.save(folder / "x.npy", pictures)
        np.save(folder / "y.npy", labels)
        data = (folder / "x.npy", "--labels", folder / "y.npy", "--max-ram", 1500)
    elif kind == "sounds":
        data = (write_sounds(folder / "sounds", 15), "--max-ram", 7500, "--max-operations", 200000)
    elif kind == "anomalies":
        data = (write_csv(folder / "t.csv", make_machine(200)), "--task", "anomaly")
    else:
        data = (write_csv(folder / "t.csv", make_table(task=kind)), "--target", "answer")
    saep("fit", *data, *saep.TINY, "--integer", "--max-bytes", "12k", "-o", folder / "m.saep")
    return folder / "m.saep"


@pytest.mark.parametrize("kind", ["multiclass", "regression", "anomalies", "pictures", "sounds"])
def test_the_example_runs(saep, tmp_path, cores, kind):
    path, board = fitted(saep, tmp_path, kind), "mega:cpu=atmega2560" if kind == "sounds" else "uno"
    saep("export", path, "--format", "arduino", "-o", tmp_path / "m.library")
    example = install(tmp_path / "m.library", tmp_path)
    verdict, answer = first_lines(build(example, tmp_path, cores, board), 2, board)
    assert verdict == "Self-test passed"
    model = Model(path)
    words = ("Alarm", "Normal") if model.detects else model.classes
    assert answer in words if words else -32768 <= int(answer) <= 32767


def test_names_stay_text_and_the_bytes_stay_the_same(saep, tmp_path):
    hostile = "*/ %0Aname=other%0A%22%5C #error"
    changes = {"|signal": f"|{hostile}", "|middle": f"|m{hostile}"}
    path = respelled(fitted(saep, tmp_path, "multiclass"), tmp_path, changes)
    archives = [tmp_path / zone / "2 bïrds.zip" for zone in ("UTC0", "FAR-13")]
    for archive in archives:
        archive.parent.mkdir()
        zone = os.environ | {"TZ": archive.parent.name}
        report = json.loads(run(saep.path, "export", path, "-o", archive, "--json", env=zone))
    assert report["format"] == "arduino" and report["bytes"] == archive.stat().st_size
    assert archives[0].read_bytes() == archives[1].read_bytes()
    example, name = install(archive, tmp_path), "model_2_b__rds"
    library = tmp_path / "libraries" / name
    assert example == library / "examples" / name / f"{name}.ino"
    assert json.loads((library / "library.json").read_text())["name"] == name
    lines = (library / "library.properties").read_text().splitlines()
    assert dict(line.split("=") for line in lines)["name"] == name
    assert "#error" in (library / "src" / f"{name}.h").read_text()
    assert "#error" not in example.read_text()
    run("gcc", "-Werror", "-fsyntax-only", library / "src" / f"{name}.c")


@pytest.mark.parametrize("name", ["../up", "_hidden", "n" * 64])
def test_a_name_that_arduino_cannot_take_is_refused(saep, tmp_path, name):
    arguments = (TABLE, "--name", name, "-o", tmp_path / "m.zip")
    assert "cannot name an Arduino library" in saep("export", *arguments, status=2).stderr
    assert not (tmp_path / "m.zip").exists()
