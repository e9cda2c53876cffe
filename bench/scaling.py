"""Times `compare` on one and two MPI ranks, and projects larger clusters from measured jobs.

    python bench/scaling.py ranks [PICTURES]
    python bench/scaling.py study --mnist FOLDER --cifar10 PATH [--trace FILE]
    python bench/scaling.py search TABLE --target COLUMN

The projection, in projection.py, is a model and not a measurement. `study` needs the target
bench_study_trace.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from paper import DEBIAN_FASHION, HOW_TO_GET, PARTS
from projection import Chain, Job, Rows, Stage, Trace, project
from saep import _cluster
from saep._data import Data
from saep._library import MORE, Handle, call
from saep._session import Session

ROOT = Path(__file__).resolve().parents[1]
CORES = (16, 32, 64, 96, 128, 1024)


class SearchRecorder:
    """A dispatcher that times each job. What lies between two batches is one task."""

    def __init__(self) -> None:
        self.trace = Trace([Chain()])
        self._last = time.process_time()

    def lap(self) -> float:
        before, self._last = self._last, time.process_time()
        return self._last - before

    def end_task(self) -> None:
        self.trace.chains[0].stages.append(Stage(tasks=[self.lap()]))

    def run_batch(self, jobs: _cluster.Jobs) -> None:
        self.end_task()
        stage = Stage([self.run_job(jobs, index) for index in sorted(jobs.unfinished)])
        self.trace.chains[0].stages.append(stage)

    def run_job(self, jobs: _cluster.Jobs, index: int) -> Job:
        key, data, writing = jobs.data_key(index), jobs.data(index), self.lap()
        _cluster.worker_for(data)
        self.trace.data.setdefault(key, Rows(data.size, writing, self.lap()))
        job, writing = jobs.take(index, 1), self.lap()
        (_, result), seconds = _cluster.run_job(index, data, job, 1), self.lap()
        jobs.finish(index, result)
        return Job(seconds, key, len(job), len(result), writing, self.lap())


def read_study_trace(lines: Iterable[str]) -> Trace:
    trace, chain, stage, opener = Trace(), Chain(), Stage(), 0
    for line in map(json.loads, lines):
        if "reading" in line:
            trace.reading = line["reading"]
        elif "data" in line:
            key = line.pop("data")
            trace.data[key] = Rows(**line)
        elif "task" in line:
            stage.tasks.append(line["task"])
        elif "job" in line:
            stage.jobs.append(Job(**line["job"]))
        elif line["end"] == "stage":
            chain.stages.append(stage)
            stage = Stage()
        else:
            trace.chains.append(chain)
            opener = len(trace.chains) if line["end"] == "set" else opener
            # The first data set was opened with the reading.
            chain = Chain(opener=opener if 0 < opener < len(trace.chains) else None)
    return trace


def print_projection(title: str, trace: Trace) -> None:
    jobs, alone = trace.jobs(), trace.seconds()
    stages = [stage for chain in trace.chains for stage in chain.stages if stage.jobs]
    messages = sum(job.size + job.result_size for job in jobs)
    print(
        f"\n{title}: {len(jobs)} jobs of up to {max(job.seconds for job in jobs):.2f} s in "
        f"{len(stages)} steps of up to {max(len(stage.jobs) for stage in stages)}; "
        f"{messages / len(jobs) / 1e3:.0f} kB for a job and its result; "
        f"{sum(rows.size for rows in trace.data.values()) / 1e6:.1f} MB of data. One core takes "
        f"{alone:.1f} s, {trace.task_seconds():.1f} s of them to select, prune and test, after "
        f"{trace.reading:.1f} s of reading. No number of cores takes under "
        f"{trace.longest_chain():.1f} s.\n"
    )
    print("| Cores | Projected seconds | Speed-up | Efficiency | With the reading on one core |")
    print("|--:|--:|--:|--:|--:|")
    for cores in CORES:
        seconds = project(trace, cores)
        with_reading = (alone + trace.reading) / (seconds + trace.reading)
        print(
            f"| {cores:,} | {seconds:.1f} | {alone / seconds:.1f} | {alone / seconds / cores:.0%} "
            f"| {with_reading / cores:.0%} |"
        )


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
    if arguments.trace and arguments.trace.exists():
        text = arguments.trace.read_text()
    else:
        pairs = ",".join((PARTS["pairs"][0] | PARTS["classes"][0]).values())
        sources = [word for name in HOW_TO_GET for word in (name, getattr(arguments, name))]
        text = subprocess.check_output([arguments.program, pairs, *sources], text=True)
        if arguments.trace:
            arguments.trace.write_text(text)
    trace = read_study_trace(text.splitlines())
    print_projection("PROJECTION of the paper's Tables II and III with MLPs", trace)


def project_search(arguments: argparse.Namespace) -> None:
    options = {"preset": "best", "target": arguments.target, "n_jobs": 1, "quiet": True}
    with Session(options | {"candidates_per_round": arguments.candidates_per_round}) as session:
        recorder = SearchRecorder()
        session.dispatch_with(recorder.run_batch)
        search = Handle.create("search", "create", Data(arguments.table), session)
        recorder.trace.reading = recorder.lap()
        while call("search_step", search) == MORE:
            pass
        recorder.end_task()
    print_projection("PROJECTION of a best search", recorder.trace)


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
    study.add_argument("--trace", type=Path, help="keep the timings here, or reuse them")
    study.add_argument("--program", default=str(ROOT / "build" / "bench" / "study_trace"))
    search.set_defaults(run=project_search)
    search.add_argument("table")
    search.add_argument("--target", required=True)
    search.add_argument("--candidates-per-round", type=int)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
