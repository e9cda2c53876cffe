"""Training speed against PyTorch and JAX: the same candidates on the same cores, taking turns.

Prints, per program, the median seconds, their range, the median of its time over saep's in the same
turn, and the test accuracy. Loading is left out for all; JAX's compilation is shown apart.
"""

import argparse
import math
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import peer_jax
import peer_torch
from common import SAEP, Report, fit, read_idx

Contender = Callable[[], tuple[float, float]]
JAX = "JAX, compiled"
ONE_CANDIDATE = ("--rounds", 1, "--candidates-per-round", 1, "--no-distil", "--no-compact")
WORKS = ("mlp", "cnn-pool", "cnn", "image", "table")


def outcome(report: Report) -> tuple[float, float]:
    return report["seconds"]["search"], report.get("test", {}).get("accuracy", float("nan"))


def race(work: str, contenders: dict[str, Contender], turns: int) -> float:
    """Gives saep's median seconds. To save time, JAX sits out the
    later turns where it was far behind PyTorch in the first."""
    results = [{name: run() for name, run in contenders.items()}]
    first = {name: seconds for name, (seconds, _) in results[0].items()}
    idle = {JAX} if first.get(JAX, 0) > 1.5 * first["PyTorch"] else set()
    results += [
        {n: run() for n, run in contenders.items() if n not in idle} for _ in range(1, turns)
    ]
    for name in contenders:
        taken = [turn for turn in results if name in turn]
        seconds = [turn[name][0] for turn in taken]
        ratio = median(turn[name][0] / turn["saep"][0] for turn in taken)
        accuracy = taken[-1][name][1]
        print(
            f"| {work} | {name} | {median(seconds):.3g} | {min(seconds):.3g} to {max(seconds):.3g} "
            f"| {ratio:.2f} | {'' if np.isnan(accuracy) else f'{100 * accuracy:.1f}%'} |",
            flush=True,
        )
    return median(turn["saep"][0] for turn in results)


def candidate_operations(space: str, depth: int, rows: int) -> float:
    """Of the direct method: training, in which the first layer passes no gradient on, and outputs."""
    layers = [2 * math.prod(s) * (784 if len(s) == 4 else 1) for s in peer_jax.shapes(space, depth)]
    return (3 * sum(layers) - layers[0]) * peer_jax.STEPS * peer_jax.BATCH + sum(layers) * rows


def machine_peak() -> float:
    """Operations a second on all cores."""
    table = subprocess.check_output([Path(SAEP).parent / "bench" / "kernels"], text=True)
    peaks = [float(line.split("|")[3]) for line in table.splitlines()[2:]]
    return 1e9 * median(peaks) * len(os.sched_getaffinity(0))


def race_search(space: str, arguments: argparse.Namespace) -> None:
    rounds = 7 if space == "mlp" else arguments.cnn_rounds
    options = [arguments.data, "--preset", "paper", "--pruner", "none", "--space", space]
    options += ["--rounds", rounds, "--steps", rounds * peer_torch.STEPS]
    depths: list[list[int]] = []

    def ours(*more: object) -> tuple[float, float]:
        report = fit(*options, *more)
        depths[:] = [[c["depth"] for c in round_["candidates"]] for round_ in report["rounds"]]
        return outcome(report)

    parts = read_idx(arguments.data, "train"), read_idx(arguments.data, "t10k")
    contenders: dict[str, Contender] = {"saep": ours}
    contenders["PyTorch"] = partial(peer_torch.search, space, depths, *parts)
    contenders[JAX] = partial(peer_jax.search, space, depths, *parts)
    contenders["saep, one thread"] = partial(ours, "--threads", 1)
    ours()
    print(f"| `{space}` | JAX, compiling | {contenders[JAX]()[0]:.3g} | | | |")
    seconds = race(f"`{space}`", contenders, arguments.turns)
    work = sum(candidate_operations(space, d, len(parts[0][1])) for each in depths for d in each)
    share = work / seconds / machine_peak()
    print(f"| `{space}` | saep: {work / seconds / 1e9:.0f} GFLOP/s, {share:.0%} of peak | | | | |")


def race_image(arguments: argparse.Namespace) -> None:
    parts = read_idx(arguments.data, "train"), read_idx(arguments.data, "t10k")
    steps = len(parts[0][1]) // 128
    options = [arguments.data, *ONE_CANDIDATE, "--width", 16, "--steps", steps]
    contenders: dict[str, Contender] = {
        "saep": lambda: outcome(fit(*options)),
        "PyTorch": partial(peer_torch.image_epoch, steps, *parts),
        "PyTorch, compiled": partial(peer_torch.image_epoch, steps, *parts, compiled=True),
        JAX: partial(peer_jax.image_epoch, steps, *parts),
        "saep, one thread": lambda: outcome(fit(*options, "--threads", 1)),
    }
    race("`image`, an epoch", contenders, arguments.turns)


def race_table(arguments: argparse.Namespace) -> None:
    """One candidate is five fold networks."""
    folds, steps = 5, 1000
    values = np.random.default_rng(0).normal(size=(5000, 20)).astype(np.float32)
    labels = (values[:, 0] * values[:, 1] + np.sin(3 * values[:, 2]) > 0).astype(np.int64)

    def theirs() -> tuple[float, float]:
        return sum(peer_torch.table_candidate(values, labels, steps) for _ in range(folds)), np.nan

    with tempfile.TemporaryDirectory() as scratch:
        header = ",".join([*(f"x{i}" for i in range(20)), "y"])
        table = Path(scratch, "table.csv")
        np.savetxt(table, np.c_[values, labels], "%.6g", ",", header=header, comments="")
        options = [table, "--target", "y", *ONE_CANDIDATE, "--steps", steps]
        contenders: dict[str, Contender] = {
            "saep": lambda: outcome(fit(*options, "--optimizer", "adam")),
            "PyTorch": theirs,
            "saep, with Muon": lambda: outcome(fit(*options)),
        }
        race("`table`, a candidate", contenders, arguments.turns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="MNIST or Fashion-MNIST, as gzipped IDX files")
    parser.add_argument("--works", default=",".join(WORKS))
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--cnn-rounds", type=int, default=1, help="of the paper's seven")
    arguments = parser.parse_args()
    print("| Work | Program | Seconds | Range | Over saep's | Accuracy |\n" + "|---" * 6 + "|")
    others = {"image": race_image, "table": race_table}
    for work in arguments.works.split(","):
        others.get(work, partial(race_search, work))(arguments)


if __name__ == "__main__":
    main()
