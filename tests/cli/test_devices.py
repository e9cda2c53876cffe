"""Training through a plug-in, as users meet it. tests/backend checks the arithmetic."""

import json
import os
import shutil
import signal
import struct
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT, make_pictures, write_idx

UNAVAILABLE = "in place of --device cpu"


def plugin(saep, kind):
    path = saep.path.with_name(f"libsaep-{kind}.so")
    if not path.exists():
        pytest.skip(f"this build has no {kind} plug-in")
    return path


@pytest.fixture(scope="module")
def opencl(saep):
    """The name of the hardware."""
    plugin(saep, "opencl")
    info = saep.json("info")
    if "opencl" not in info["devices"]:
        pytest.skip(info["hardware"]["opencl"])
    return info["hardware"]["opencl"]


@pytest.fixture
def search(tables):
    options = ("--preset", "paper", "--rounds", 2, "--steps", 8)
    return (tables["multiclass"], "--target", "answer", *options)


def probabilities(saep, model, data):
    rows = saep.rows("predict", model, data, "--proba")
    found = np.array([[float(row[key]) for key in row if key.startswith("p_")] for row in rows])
    assert found.size
    return found


def refusal(saep, search, folder, device, **environment):
    done = saep(
        "fit", *search, "--device", device, "-o", folder / "m.saep", status=None, env=environment
    )
    assert done.returncode > 0
    assert not (folder / "m.saep").exists()
    return " ".join(done.stderr.split())


@pytest.mark.parametrize("space", ["linked", "table", "image", "cnn-pool", "mlp"])
def test_a_search_ends_where_the_processors_does(saep, opencl, tables, tmp_path, space):
    data, answers = tables["multiclass"], ("--target", "answer")
    if space in ("image", "cnn-pool", "mlp"):
        pixels, labels = make_pictures(120, size=8)
        data = write_idx(tmp_path / "x", pixels)
        answers = ("--labels", write_idx(tmp_path / "y", labels))
    found = {}
    for device in ("cpu", "opencl"):
        model = tmp_path / f"{device}.saep"
        options = ("--preset", "paper", "--space", space, "--rounds", 2, "--steps", 12)
        options += ("--batch", 16, "--width", 8)
        done = saep("fit", data, *answers, *options, "--device", device, "-o", model)
        assert (opencl in done.stderr) == (device == "opencl")
        found[device] = probabilities(saep, model, data)
    np.testing.assert_allclose(found["opencl"], found["cpu"], atol=5e-3)


def test_checkpoints_keep_devices_apart(saep, opencl, search, tmp_path):
    options = (*search, "--checkpoint", tmp_path / "kept", "-o", tmp_path / "m.saep")
    saep("fit", *options)
    assert opencl in saep("fit", *options, "--device", "opencl").stderr
    first = (tmp_path / "m.saep").read_bytes()
    assert opencl not in saep("fit", *options, "--device", "opencl").stderr
    assert (tmp_path / "m.saep").read_bytes() == first
    assert {path.suffix for path in (tmp_path / "kept").iterdir()} == {".cpu", ".opencl"}


def test_folds_in_turns_give_the_same_study(saep, opencl, search, tmp_path):
    study = ("compare", *search, "--folds", 3, "--device", "opencl", "-o", tmp_path)
    together = saep.json(*study)["results"]
    in_turns = saep.json(*study, env={"SAEP_DEVICE_MEGABYTES": "1"})["results"]
    for one, other in zip(together, in_turns, strict=True):
        assert one | {"seconds": 0} == other | {"seconds": 0}


def test_an_interrupt_ends_the_training(saep, opencl, search, tmp_path):
    options = ("--steps", 10**8, "--device", "opencl", "-o", tmp_path / "m.saep")
    with saep.start("fit", *search, *options) as process:
        assert any(opencl in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate(timeout=120)[1]
    assert process.returncode == 130


def mpirun(saep, *arguments, **environment):
    """On two ranks. Gives what they said."""
    program = saep.path.with_name("saep-mpi")
    if not program.exists() or not shutil.which("mpirun"):
        pytest.skip("saep-mpi needs Open MPI")
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2, program, *arguments]
    return run(command, **environment)


def run(command, **environment):
    settings = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 300}
    done = subprocess.run(
        list(map(str, command)), env=os.environ | environment, check=False, **settings
    )
    assert done.returncode == 0, done.stderr
    return done


def test_no_plugin_is_loaded_unless_a_device_is_asked_for(saep, opencl, search, tmp_path):
    script = "import saep; saep.SAEPClassifier(n_jobs=-1, preset='paper', rounds=1, steps=1)"
    script += ".fit([[i] for i in range(20)], [0, 1] * 10)"
    traced = {"LD_DEBUG": "files"}
    python = {
        "PYTHONPATH": str(ROOT / "python"),
        "SAEP_LIBRARY": str(saep.path.with_name("libsaep.so")),
    }
    assert "libsaep-opencl" in saep("info", env=traced).stderr
    for done in (
        run([sys.executable, "-c", script], **python, **traced),
        mpirun(saep, "fit", *search, "-o", tmp_path / "m.saep", **traced),
    ):
        assert "libjansson" in done.stderr
        assert "libsaep-opencl" not in done.stderr and "libsaep-cuda" not in done.stderr


def test_mpi_hands_a_device_whole_groups_of_jobs(saep, opencl, tmp_path):
    pixels, labels = make_pictures(90, size=8)
    study = (
        "compare",
        write_idx(tmp_path / "x", pixels),
        "--labels",
        write_idx(tmp_path / "y", labels),
    )
    study += ("--preset", "paper", "--rounds", 1, "--steps", 4, "--pairs", "0-1,0-2,1-2")
    study += ("--device", "opencl")
    spread = json.loads(mpirun(saep, *study, "--checkpoint", tmp_path / "kept", "--json").stdout)
    for one, other in zip(spread["results"], saep.json(*study)["results"], strict=True):
        assert one | {"seconds": 0} == other | {"seconds": 0}
    # A group's time is divided by work, so its jobs of one depth took exactly as long. An entry's
    # eighth word has the seconds.
    seconds = [struct.unpack_from("d", entry.read_bytes(), 56) for entry in tmp_path.glob("kept/*")]
    ranks, depths = 2, 2
    assert (len(seconds), len(set(seconds))) == (30, ranks * depths)


def test_mpi_ranks_use_the_device(saep, opencl, search, tmp_path):
    mpirun(saep, "fit", *search, "--device", "opencl", "-o", tmp_path / "spread.saep")
    for device in ("cpu", "opencl"):
        saep("fit", *search, "--device", device, "-o", tmp_path / device)
    spread = (tmp_path / "spread.saep").read_bytes()
    assert spread == (tmp_path / "opencl").read_bytes() != (tmp_path / "cpu").read_bytes()


@pytest.mark.parametrize("device", ["cuda", "opencl"])
def test_without_the_plugin(saep, search, tmp_path, device):
    environment = {"SAEP_PLUGINS": str(tmp_path)}
    message = refusal(saep, search, tmp_path, device, **environment)
    assert UNAVAILABLE in message
    assert f"libsaep-{device}.so" in message
    assert json.loads(saep("info", "--json", env=environment).stdout)["devices"] == ["cpu"]


def test_without_a_cuda_device(saep, search, tmp_path):
    plugin(saep, "cuda")
    message = refusal(saep, search, tmp_path, "cuda", CUDA_VISIBLE_DEVICES="")
    assert "no NVIDIA driver" in message or "no CUDA device" in message


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("OCL_ICD_VENDORS", "", "no OpenCL device"),
        ("SAEP_OPENCL_DEVICE", "99", "SAEP_OPENCL_DEVICE must be"),
        ("SAEP_DEVICE_MEGABYTES", "lots", "SAEP_DEVICE_MEGABYTES must be"),
        ("SAEP_DEVICE_MEGABYTES", "1", "only 1 MB"),
    ],
)
def test_unusable_opencl(saep, opencl, search, tmp_path, name, value, advice):
    wide = (*search, "--width", 512)
    assert advice in refusal(saep, wide, tmp_path, "opencl", **{name: value or str(tmp_path)})
