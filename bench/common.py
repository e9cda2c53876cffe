"""What the benchmarks share: running `saep fit`, and reading and writing IDX files."""

import gzip
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

SAEP = os.environ.get("SAEP", str(Path(__file__).resolve().parents[1] / "build" / "saep"))
Report = dict[str, Any]


def fit(*arguments: object, model: Path | None = None) -> Report:
    """The command's JSON, with its "wall" and "processor" seconds and its "peak" memory in MB."""
    with tempfile.TemporaryDirectory() as scratch, open(f"{scratch}/report", "w+b") as output:
        command = [SAEP, "fit", *map(str, arguments), "--json", "--quiet", "-o"]
        command.append(str(model or f"{scratch}/model"))
        began = time.perf_counter()
        # A child's own peak would include the memory of this process at the fork.
        timed = ["time", "--format=%M %U %S", f"--output={scratch}/peak", *command]
        subprocess.run(timed, stdout=output, check=True)
        wall = time.perf_counter() - began
        output.seek(0)
        peak, *busy = map(float, Path(scratch, "peak").read_text().split())
        report: Report = json.load(output)
        return report | {"wall": wall, "processor": sum(busy), "peak": peak * 1024 / 1e6}


def read_idx(folder: Path, part: str) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """A part ("train" or "t10k") of a folder laid out as MNIST: pictures and labels."""

    def read(kind: str, header: int) -> NDArray[np.uint8]:
        packed = (folder / f"{part}-{kind}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header).copy()

    return read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)


def write_idx(
    folder: Path, part: str, pictures: NDArray[np.uint8], labels: NDArray[np.uint8]
) -> None:
    folder.mkdir(exist_ok=True)
    for kind, array in (("images-idx3", pictures), ("labels-idx1", labels)):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (folder / f"{part}-{kind}-ubyte").write_bytes(header + array.tobytes())
