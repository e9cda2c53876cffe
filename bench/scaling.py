"""Times `compare` on one and two MPI ranks, and projects larger clusters from measured jobs.

    python bench/scaling.py ranks [PICTURES]
    python bench/scaling.py study --mnist FOLDER --cifar10 PATH
    python bench/scaling.py search TABLE --target COLUMN

The projection replays the measured batches on more cores. It is a model, not a measurement.
"""

import argparse
import heapq
import json
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from paper import DEBIAN_FASHION, HOW_TO_GET, PARTS
from saep import _cluster
from saep._compare import create_study
from saep._data import Data
from saep._library import MORE, Handle, call
from saep._session import Session

ROOT = Path(__file__).resolve().parents[1]
CORES = (16, 128, 1024)
CORES_PER_RANK = 32
BYTES_PER_SECOND = 1.25e9  # assumed: rank 0 has 10 Gbit/s


@dataclass
class Batch:
    jobs: list[float] = field(default_factory=list)  # seconds on one core, longest first
    keys: list[int] = field(default_factory=list)  # each job's data
    message_bytes: int = 0  # jobs and results
    handling: float = 0  # seconds that rank 0 spends writing and reading them


@dataclass
class Trace:
    batches: list[Batch] = field(default_factory=list)
    data_bytes: dict[int, int] = field(default_factory=dict)
    serial: float = 0  # seconds outside the batches: reading, selecting, pruning, testing

    def run_batch(self, jobs: _cluster.Jobs) -> None:
        batch = Batch()
        entered = time.perf_counter()
        for index in sorted(jobs.unfinished):
            data = jobs.data(index)
            batch.keys.append(jobs.data_key(index))
            self.data_bytes[batch.keys[-1]] = data.size
            _cluster.worker_for(data)
            start = time.perf_counter()
            job = jobs.take(index, 1)
            taken = time.perf_counter()
            _, result = _cluster.run_job(index, data, job, 1)
            trained = time.perf_counter()
            jobs.finish(index, result)
            batch.jobs.append(trained - taken)
            batch.handling += taken - start + time.perf_counter() - trained
            batch.message_bytes += len(job) + len(result)
        self.batches.append(batch)
        self.serial -= time.perf_counter() - entered


def record(kind: str, create: Callable[[Session], Handle], options: dict[str, object]) -> Trace:
    trace = Trace()
    start = time.perf_counter()
    with Session(options | {"n_jobs": 1, "quiet": True}) as session:
        session.dispatch_with(trace.run_batch)
        handle = create(session)
        while call(f"{kind}_step", handle) == MORE:
            pass
    trace.serial += time.perf_counter() - start
    return trace


def project(trace: Trace, cores: int) -> dict[str, float]:
    """Seconds by cause. A job takes one core, and nothing overlaps, so this errs on the slow side."""
    parts = dict.fromkeys(("training", "idle cores", "messages", "sending data"), 0.0)
    delivered = set()
    for batch in trace.batches:
        ends = [(0.0, core) for core in range(cores)]
        for seconds, key in zip(batch.jobs, batch.keys, strict=True):
            end, core = ends[0]
            heapq.heapreplace(ends, (end + seconds, core))
            delivered.add((key, core % math.ceil(cores / CORES_PER_RANK)))
        parts["training"] += sum(batch.jobs) / cores
        parts["idle cores"] += max(ends)[0] - sum(batch.jobs) / cores
        parts["messages"] += batch.handling + batch.message_bytes / BYTES_PER_SECOND
    sent = sum(trace.data_bytes[key] for key, rank in delivered if rank)
    return parts | {"sending data": sent / BYTES_PER_SECOND, "rank 0's own work": trace.serial}


def print_projection(title: str, trace: Trace) -> None:
    jobs = [seconds for batch in trace.batches for seconds in batch.jobs]
    messages = sum(batch.message_bytes for batch in trace.batches)
    alone = sum(jobs) + trace.serial
    print(
        f"\n{title}: {len(jobs)} jobs of up to {max(jobs):.2f} s in {len(trace.batches)} batches "
        f"of up to {max(len(batch.jobs) for batch in trace.batches)}; "
        f"{messages / len(jobs) / 1e3:.0f} kB for a job and its result; "
        f"{sum(trace.data_bytes.values()) / 1e6:.1f} MB of data; {alone:.1f} s on one core.\n"
    )
    print("| Cores | Projected seconds | Speed-up | Largest parts |\n|--:|--:|--:|---|")
    for cores in CORES:
        parts = project(trace, cores)
        total, largest = sum(parts.values()), sorted(parts, key=parts.__getitem__, reverse=True)
        shares = ", ".join(f"{name} {parts[name] / total:.0%}" for name in largest[:2])
        print(f"| {cores:,} | {total:.1f} | {alone / total:.1f} | {shares} |")


def time_ranks(arguments: argparse.Namespace, ranks: int) -> tuple[float, list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        command = ["mpirun", "-n", str(ranks), arguments.program, "compare", arguments.pictures]
        command += ["--pairs", arguments.pairs, "--preset", "paper", "--threads", "1"]
        as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        start = time.perf_counter()
        output = subprocess.check_output(
            [*command, "-o", folder, "--json", "--quiet"], env=os.environ | as_root
        )
        seconds = time.perf_counter() - start
    return seconds, [result["accuracy"] for result in json.loads(output)["results"]]


def measure_ranks(arguments: argparse.Namespace) -> None:
    for _ in range(arguments.turns):
        (one, first), (two, second) = (time_ranks(arguments, ranks) for ranks in (1, 2))
        if first != second:
            raise SystemExit("one rank and two ranks disagree")
        print(f"{one:.1f} s on one rank, {two:.1f} s on two: {one / two:.2f} times", flush=True)


def project_study(arguments: argparse.Namespace) -> None:
    data_sets = PARTS["pairs"][0] | PARTS["classes"][0]
    sources: list[tuple[str | None, object]] = [(n, getattr(arguments, n)) for n in HOW_TO_GET]
    pairs = ",".join(data_sets.values())
    options = {"preset": "paper", "pairs": pairs, "folds_at_once": max(CORES)}
    study = record("study", lambda session: create_study(sources, {}, session), options)
    print_projection("PROJECTION of the paper's Tables II and III with MLPs", study)


def project_search(arguments: argparse.Namespace) -> None:
    options = {"preset": "best", "target": arguments.target}
    search = record(
        "search",
        lambda session: Handle.create("search", "create", Data(arguments.table), session),
        options | {"candidates_per_round": arguments.candidates_per_round},
    )
    print_projection("PROJECTION of a best search", search)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    ranks, study, search = map(commands.add_parser, ("ranks", "study", "search"))
    ranks.set_defaults(run=measure_ranks)
    ranks.add_argument("pictures", nargs="?", default=DEBIAN_FASHION)
    ranks.add_argument("--pairs", default="0-2,0-4,0-6,1-3,5-9")
    ranks.add_argument("--turns", type=int, default=3)
    ranks.add_argument("--program", default=str(ROOT / "build" / "saep-mpi"))
    study.set_defaults(run=project_study)
    study.add_argument("--mnist", required=True)
    study.add_argument("--fashion", default=DEBIAN_FASHION)
    study.add_argument("--cifar10", required=True)
    search.set_defaults(run=project_search)
    search.add_argument("table")
    search.add_argument("--target", required=True)
    search.add_argument("--candidates-per-round", type=int)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
