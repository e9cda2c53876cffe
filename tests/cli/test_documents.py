"""The manual's commands run, on small stand-ins for the files that they name."""

import gzip
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT, make_pictures, make_table, write_csv, write_idx

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
SHELLS = ("", "sh", "text", "console")

# Later options win, so these make any search short, and leave two members to prune.
PRELUDE = """
saep() {
    case $1 in
    fit) "$SAEP" "$@" --rounds 2 --steps 8 --effort 0.02 --pruner none ;;
    compare) "$SAEP" "$@" --rounds 2 --steps 8 --effort 0.02 --folds 2 ;;
    *) "$SAEP" "$@" ;;
    esac
}
mpirun() {
    while [ "${1?}" != saep-mpi ]; do shift; done
    saep "${@:2}"
}
"""


def blocks(page, languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [text for language, text in found if language in languages]


def commands(page, programs):
    """Without the forms of usage, which have a word such as DATA or [options] for an argument."""
    text = "".join(blocks(page, SHELLS)).replace("\\\n", " ")
    lines = re.findall(rf"^(?:\$ )?((?:{programs}) .*)", text, re.MULTILINE)
    return [line for line in lines if not re.match(r"saep \w+ (\[|[A-Z]{4})", line)]


def shell(saep, line, folder):
    command = ["bash", "-ec", f'SAEP="$0"{PRELUDE}{line}', saep.path]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def write_tables(folder):
    table = make_table(120)
    table |= {"customer": table["id"], "churned": table.pop("answer")}
    for name in ("sales", "new", "later", "march"):
        write_csv(folder / f"{name}.csv", table)
    for name, target, task in (
        ("train", "price", "regression"),
        ("penguins", "species", "multiclass"),
    ):
        table = make_table(120, task=task)
        table[target] = table.pop("answer")
        write_csv(folder / f"{name}.csv", table)


def write_digits(folder):
    (folder / "mnist").mkdir()
    for part in ("train", "t10k"):
        arrays = {"images-idx3": make_pictures(100)[0], "labels-idx1": np.arange(100) % 10}
        for kind, array in arrays.items():
            plain = write_idx(folder / "mnist" / f"{part}-{kind}-ubyte", array)
            (folder / f"{plain.name}.gz").write_bytes(gzip.compress(plain.read_bytes()))


def write_predictions(folder):
    random = np.random.default_rng(0)
    for part in (folder / "valid", folder / "test"):
        part.mkdir()
        np.save(part / "y.npy", np.arange(60) % 3)
        for member in range(4):
            np.save(part / f"model{member}.npy", random.normal(size=(60, 3)))


@pytest.fixture(scope="module")
def files(saep, picture_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    write_tables(folder)
    write_digits(folder)
    write_predictions(folder)
    for name in ("photos", "new-photos", "new"):
        (folder / name).symlink_to(picture_folder)
    shutil.copy(next(picture_folder.rglob("*.png")), folder / "holiday.jpg")
    for arguments in (
        "sales.csv --target churned -o churn.saep",
        "penguins.csv --target species -o penguins.saep",
    ):
        assert shell(saep, f"saep fit {arguments}", folder).returncode == 0
    return folder


def pages_with(programs):
    pages = [page for page in PAGES if commands(page, programs)]
    assert ROOT / "README.md" in pages
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("saep|mpirun")
def test_the_commands_run(saep, files, tmp_path, page):
    folder = shutil.copytree(files, tmp_path / "files", symlinks=True)
    for line in commands(page, "saep|mpirun"):
        done = shell(saep, line.replace("--device cuda", "--device cpu"), folder)
        assert done.returncode == 0, f"{line}\n{done.stderr}"


@pages_with("make")
def test_the_make_targets_exist(page):
    targets = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert {line.split()[1] for line in commands(page, "make")} <= set(targets)


def test_the_model_files_example_runs(files):
    pytest.importorskip("safetensors")
    (example,) = blocks(ROOT / "docs" / "format.md", ["python"])
    output = subprocess.check_output([sys.executable, "-c", example], cwd=files, text=True)
    assert re.match(r"e\d d\d+", output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_that_a_page_names_exist(page):
    text = page.read_text()
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    folders = r"\.ci|bench|cli|docs|examples|gpu|python|scripts|src|tests"
    sources = re.findall(rf"(?<![\w/.])(?:{folders})/[a-z0-9_/]+\.[a-z]+\b", text)
    sources += [f"bench/{name}.c" for name in re.findall(r"build/bench/(\w+)", text)]
    paths = [page.parent / link for link in links] + [ROOT / source for source in sources]
    assert [path for path in paths if not path.exists()] == []
