"""saep-mpi gives the results of one process, and ends clearly when a rank is lost."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from backbones import write_resnet
from conftest import make_pictures, write_idx

ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}
LONG_SEARCH = ("--target", "answer", "--preset", "paper", "--rounds", "12", "--steps", "12000")


@pytest.fixture(scope="module")
def program(saep):
    path = saep.path.with_name("saep-mpi")
    if not path.exists() or not shutil.which("mpirun"):
        pytest.skip("saep-mpi needs Open MPI")
    return path


def start(*words, **environment):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        list(map(str, words)), env=ENVIRONMENT | environment, text=True, **pipes
    )


def finish(process, status=0):
    try:
        output, errors = process.communicate(timeout=120)
    finally:
        process.terminate()
    assert process.returncode == status if status is not None else process.returncode, errors
    return output, errors


def alone(saep, folder, *arguments):
    saep("fit", *arguments, "-o", folder / "alone.saep")
    return (folder / "alone.saep").read_bytes()


@pytest.mark.parametrize(("ranks", "threads"), [(1, 2), (2, 1), (4, 1), (2, 3)])
def test_any_number_of_ranks_gives_the_same_bytes(saep, program, tables, tmp_path, ranks, threads):
    search = (tables["multiclass"], "--target", "answer", *saep.TINY, "--candidates-per-round", 5)
    output = tmp_path / "m.saep"
    finish(
        start("mpirun", "-n", ranks, program, "fit", *search, "--threads", threads, "-o", output)
    )
    assert output.read_bytes() == alone(saep, tmp_path, *search)


def test_data_in_many_pieces_and_frozen_layers(saep, program, tmp_path):
    pixels, labels = make_pictures(2400, size=64)
    search = (write_idx(tmp_path / "x", pixels), "--labels", write_idx(tmp_path / "y", labels))
    search += (*saep.TINY_PAPER, "--space", "linked", "--train-against", "ensemble")
    finish(start("mpirun", "-n", 2, program, "fit", *search, "-o", tmp_path / "m.saep"))
    assert (tmp_path / "m.saep").read_bytes() == alone(saep, tmp_path, *search)


def test_cached_features_and_a_frozen_teacher(saep, program, picture_folder, tmp_path):
    write_resnet(tmp_path / "resnet")
    search = (picture_folder, "--backbone", tmp_path / "resnet", "--max-bytes", "9k", "--steps", 16)
    output = tmp_path / "m.saep"
    _, said = finish(start("mpirun", "-n", 2, program, "fit", *search, "--verbose", "-o", output))
    assert "tried distilled" in said
    assert output.read_bytes() == alone(saep, tmp_path, *search)


@pytest.mark.parametrize(("ranks", "threads", "at_once"), [(3, 1, 2), (5, 2, 6)])
def test_compare(saep, program, tables, tmp_path, ranks, threads, at_once):
    study = ("compare", tables["binary"], tables["multiclass"], "--target", "answer")
    study += (*saep.TINY_PAPER, "--folds", 3, "--folds-at-once", at_once, "--threads", threads)
    expected = [result | {"seconds": 0} for result in saep.json(*study)["results"]]
    study += ("--checkpoint", tmp_path, "--json")
    for _ in range(2):
        # The second run finds half of its jobs in the checkpoint.
        kept = sorted(tmp_path.iterdir())
        for entry in kept[::2]:
            entry.unlink()
        report = json.loads(finish(start("mpirun", "-n", ranks, program, *study))[0])
        assert [result | {"seconds": 0} for result in report["results"]] == expected
        assert report["jobs"]["reused"] == len(kept) // 2


def test_ranks_in_two_network_namespaces(saep, program, tables, tmp_path):
    isolate = ("unshare", "--net", "--mount")
    probe = " ".join((*isolate, "ip link add name near type veth peer name far"))
    if subprocess.run(probe, shell=True, capture_output=True, check=False).returncode:
        pytest.skip("creating network namespaces needs root and iproute2")
    data = shutil.copy(tables["binary"], tmp_path)
    search = (data, "--target", "answer", *saep.TINY)
    script = Path(__file__).with_name("two_namespaces.sh")
    finish(start(*isolate, script, tmp_path, program, "fit", *search, "-o", tmp_path / "m.saep"))
    assert (tmp_path / "m.saep").read_bytes() == alone(saep, tmp_path, *search)


def test_bad_usage_is_reported_once(program):
    _, errors = finish(start("mpirun", "-n", 3, program, "fit", "rows.csv", "--alpha", 7), status=2)
    assert errors.count("saep-mpi fit --help") == 1


@contextlib.contextmanager
def under_way(program, arguments, folder, **environment):
    """A search on three ranks that has finished a round. Gives mpirun and rank 1's process id."""
    announce = f'echo $$ > {folder}/rank$OMPI_COMM_WORLD_RANK; exec "$@"'
    launch = ("mpirun", "-n", 3, "sh", "-c", announce, "sh", program)
    with start(*launch, "fit", *arguments, **environment) as process:
        while len(list(folder.glob("kept/*.cpu"))) < 4:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        yield process, int((folder / "rank1").read_text())


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["dead", "silent"])
def test_a_lost_rank_ends_the_run_and_it_resumes(saep, program, tables, tmp_path, fate):
    search = (tables["binary"], *LONG_SEARCH, "--threads", 1)
    arguments = (*search, "--checkpoint", tmp_path / "kept", "-o", tmp_path / "m.saep")
    with under_way(program, arguments, tmp_path, SAEP_MPI_TIMEOUT="3") as (process, rank):
        os.kill(rank, fate)
        _, errors = finish(process, status=None)
    assert re.search("rank 1 on .* died or stopped answering; run the same command again", errors)
    assert not (tmp_path / "m.saep").exists()

    output, _ = finish(start("mpirun", "-n", 2, program, "fit", *arguments, "--json"))
    assert json.loads(output)["jobs"]["reused"] >= 4
    assert (tmp_path / "m.saep").read_bytes() == alone(saep, tmp_path, *search)


def test_an_interrupt_saves_the_best_so_far(saep, program, tables, tmp_path):
    arguments = (tables["binary"], *LONG_SEARCH, "--rounds", 200, "--steps", 200000)
    arguments += ("--checkpoint", tmp_path / "kept", "-o", tmp_path / "m.saep")
    with under_way(program, arguments, tmp_path) as (process, _):
        process.send_signal(signal.SIGINT)
        _, errors = finish(process, status=None)
    assert "died" not in errors
    assert 1 <= len(saep.json("show", tmp_path / "m.saep")["rounds"]) < 200
