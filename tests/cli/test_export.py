"""The C and ONNX exports give what the model gives."""

import zlib
from pathlib import Path

import onnx
import pytest
from exported import (
    STRICT,
    assert_exports_agree,
    by_c,
    by_command,
    cortex_m4_flash,
    need,
    run,
)
from model_format import Model

GOLDEN = sorted((Path(__file__).resolve().parents[1] / "golden").glob("*.saep"))
TABLE = next(path for path in GOLDEN if path.stem == "table-f32")
COMPILERS = [("gcc", "-std=c99"), ("clang", "-std=c99"), ("g++", "-xc++"), ("clang++", "-xc++")]
each_golden = pytest.mark.parametrize("path", GOLDEN, ids=lambda path: path.stem)


def respelled(path, folder, changes):
    """A copy of a model file with other texts in its header."""
    file = path.read_bytes()
    end = 8 + int.from_bytes(file[:8], "little")
    header = file[8:end].rstrip()
    for old, new in changes.items():
        assert old.encode() in header
        header = header.replace(old.encode(), new.encode())
    header += b" " * (-len(header) % 8)
    file = len(header).to_bytes(8, "little") + header + file[end:]
    at = file.index(b'"checksum":"') + len(b'"checksum":"')
    checksum = b"%08x" % zlib.crc32(file[:at] + file[at + 8 :])
    (folder / path.name).write_bytes(file[:at] + checksum + file[at + 8 :])
    return folder / path.name


@each_golden
def test_every_kind_of_layer(saep, tmp_path, path):
    model = Model(path)
    assert_exports_agree(saep, path, tmp_path, model.predict(model.rows()))


@pytest.mark.parametrize("name", ["multiclass", "regression", "idx"])
def test_fitted_models(saep, models, tmp_path, name):
    model = Model(models(name))
    wanted = by_command(saep, models(name), model, model.rows(), tmp_path)
    tolerance = 1e-4 * (1 if model.classes else wanted.std())
    assert_exports_agree(saep, models(name), tmp_path, wanted, tolerance)


@pytest.mark.parametrize("compiler", COMPILERS[1:], ids=lambda compiler: compiler[0])
@each_golden
def test_other_compilers_do_not_warn(saep, tmp_path, path, compiler):
    need(compiler[0])
    saep("export", path, "-o", tmp_path / "m.c")
    run(*compiler, *STRICT, "-fsyntax-only", tmp_path / "m.c")


@pytest.mark.parametrize(("precision", "tolerance"), [("f16", 2e-3), ("int8", 2e-2)])
def test_narrower_weights_stay_close(saep, tmp_path, precision, tolerance):
    model = Model(TABLE)
    saep("export", TABLE, "--precision", precision, "-o", tmp_path / "m.c")
    error = abs(by_c(tmp_path, model, model.rows()) - model.predict(model.rows())).max()
    assert 1e-6 < error < tolerance


def test_awkward_names(saep, tmp_path):
    changes = {
        "mass": "prediction",
        "seen": "_7",
        "unused": "*/ /* ??/%0A\u202e%5C",
        "empty": "ISLE",
        "Torgersen island": "Torgersen %22île%22 " + "long " * 90,
        "a%7Cb": "*/",
    }
    path = respelled(TABLE, tmp_path, changes)
    model = Model(path)
    assert_exports_agree(saep, path, tmp_path, model.predict(model.rows()))
    header = (tmp_path / "m.h").read_text()
    assert "M_CATEGORY_ISLE 0 " in header and "M_CATEGORY_ISLE_1 1 " in header
    graph = onnx.load(tmp_path / "m.onnx").graph
    assert [port.name for port in graph.input][:3] == ["prediction_", '"isle"', "_7"]


def test_prefixes(saep, tmp_path):
    saep("export", TABLE, "-o", tmp_path / "2 birds.c")
    saep("export", TABLE, "-o", tmp_path / "other.c", "--name", "Kind")
    (tmp_path / "main.c").write_text(
        '#include "2 birds.h"\n#include "other.h"\n#include <stdio.h>\n'
        "int main(void) { puts(Kind_class_name(1)); return model_2_birds_class_name(3) != 0; }\n"
    )
    run("gcc", "main.c", "2 birds.c", "other.c", "-o", "main", cwd=tmp_path)
    assert run(tmp_path / "main").decode() == "grün\n"
    refused = saep("export", TABLE, "-o", tmp_path / "m.c", "--name", "a-b", status=2)
    assert "a_b" in refused.stderr and not (tmp_path / "m.c").exists()


@pytest.mark.parametrize("level", ["-Os", "-O2"])
@each_golden
def test_a_cortex_m4_needs_what_the_header_says(saep, tmp_path, path, level):
    saep("export", path, "-o", tmp_path / "m.c")
    assert cortex_m4_flash(tmp_path, level) < path.stat().st_size + 10_000
