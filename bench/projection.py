"""Replays measured jobs and tasks on a cluster, by the rules of src/study/study.c and mpi/.

A job or a task takes one core. Tasks run on rank 0, whose cores they share in turns with any jobs
there. One more of its cores writes and reads all messages, one after another.
"""

import heapq
import itertools
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

CORES_PER_RANK = 32
BYTES_PER_SECOND = 1.25e9  # 10 Gbit/s, into and out of each rank
LATENCY = 1e-3  # of a message, most of it the receiver's sleep

Action = Callable[[], None]


@dataclass
class Job:
    seconds: float
    data: int
    size: int
    result_size: int
    writing: float  # these two on rank 0
    reading: float
    unpacking: float = 0  # on the worker: reading the job, and writing its result
    cost: float = 0  # as the library guesses it


@dataclass
class Rows:
    size: int
    writing: float
    checking: float


@dataclass
class Stage:
    """Pieces that may run at once: jobs, or the seconds of tasks such as selecting and testing."""

    jobs: list[Job] = field(default_factory=list)
    tasks: list[float] = field(default_factory=list)


@dataclass
class Chain:
    """A search, or a fold of a study. The first stage of chain `opener` makes its rows."""

    stages: list[Stage] = field(default_factory=list)
    opener: int | None = None


@dataclass
class Trace:
    chains: list[Chain] = field(default_factory=list)
    data: dict[int, Rows] = field(default_factory=dict)
    reading: float = 0  # the files, before the first job

    def jobs(self) -> list[Job]:
        return [job for chain in self.chains for stage in chain.stages for job in stage.jobs]

    def task_seconds(self) -> float:
        return sum(sum(stage.tasks) for chain in self.chains for stage in chain.stages)

    def seconds(self) -> float:
        """On one core, which needs no messages."""
        return sum(job.seconds for job in self.jobs()) + self.task_seconds()

    def longest_chain(self) -> float:
        return max(
            sum(max([job.seconds for job in stage.jobs] + stage.tasks) for stage in chain.stages)
            for chain in self.chains
        )


class Clock:
    """Events in order of time, and some cores that all work given to `share` divides evenly."""

    def __init__(self, shared_cores: int) -> None:
        self.now = 0.0
        self._cores = shared_cores
        self._served = 0.0  # what each piece of shared work has been given so far
        self._order = itertools.count()
        self._events: list[tuple[float, int, Action]] = []
        self._shared: list[tuple[float, int, Action]] = []
        self._free_at: dict[object, float] = {}

    def at(self, time: float, action: Action) -> None:
        heapq.heappush(self._events, (time, next(self._order), action))

    def share(self, seconds: float, action: Action) -> None:
        heapq.heappush(self._shared, (self._served + seconds, next(self._order), action))

    def queue(self, resource: object, seconds: float) -> float:
        """When a resource that does one thing at a time will have done this too."""
        self._free_at[resource] = max(self.now, self._free_at.get(resource, 0)) + seconds
        return self._free_at[resource]

    def step(self) -> bool:
        if not self._events and not self._shared:
            return False
        speed = min(1, self._cores / max(len(self._shared), 1))
        event = self._events[0][0] if self._events else math.inf
        done = self.now + (self._shared[0][0] - self._served) / speed if self._shared else math.inf
        self._served += (min(event, done) - self.now) * speed
        self.now = min(event, done)
        heapq.heappop(self._events if event <= done else self._shared)[2]()
        return True


class Network:
    """Messages, and data that every holder passes on."""

    def __init__(self, clock: Clock, data: dict[int, Rows]) -> None:
        self._clock, self._data = clock, data
        self._holders: dict[int, set[int]] = {}
        self._waiting: dict[tuple[int, int], list[Action]] = {}
        self._wanted: list[tuple[int, int]] = []
        self._sending: set[int] = set()
        self._receiving: set[int] = set()

    def send(self, source: int, target: int, size: int, then: Action) -> None:
        seconds = 0 if source == target else size / BYTES_PER_SECOND
        ends = [self._clock.queue(port, seconds) for port in (("out", source), ("in", target))]
        self._clock.at(self._clock.now if source == target else max(ends) + LATENCY, then)

    def is_bound_for(self, key: int, rank: int) -> bool:
        return rank in self._holders.get(key, ()) or (key, rank) in self._waiting

    def deliver(self, key: int, rank: int, then: Action) -> None:
        if key not in self._holders:
            self._holders[key], self._waiting[key, 0] = set(), []
            seconds = self._data[key].writing + self._data[key].checking
            self._clock.at(self._clock.queue("rank 0", seconds), partial(self._held, key, 0, None))
        if rank in self._holders[key]:
            then()
            return
        if (key, rank) not in self._waiting:
            self._wanted.append((key, rank))
        self._waiting.setdefault((key, rank), []).append(then)
        self._start_copies()

    def _start_copies(self) -> None:
        for key, rank in list(self._wanted):
            idle = self._holders[key] - self._sending
            if idle and rank not in self._receiving:
                self._wanted.remove((key, rank))
                self._sending.add(source := max(idle))
                self._receiving.add(rank)
                self.send(
                    source, rank, self._data[key].size, partial(self._came, key, rank, source)
                )

    def _came(self, key: int, rank: int, source: int) -> None:
        known = self._clock.now + self._data[key].checking + 2 * LATENCY
        self._clock.at(known, partial(self._held, key, rank, source))

    def _held(self, key: int, rank: int, source: int | None) -> None:
        self._sending.discard(source)
        self._receiving.discard(rank)
        self._holders[key].add(rank)
        for then in self._waiting.pop((key, rank)):
            then()
        self._start_copies()


class Progress:
    """Where a chain stands."""

    def __init__(self, chain: Chain) -> None:
        self.chain, self.place, self.urgency = chain, -1, 0.0
        self.advance()

    def advance(self) -> None:
        self.place += 1
        rest = self.chain.stages[self.place :]
        stage = rest[0] if rest else Stage()
        self.jobs, self.tasks = deque(stage.jobs), deque(stage.tasks)
        self.unfinished = len(stage.jobs) + len(stage.tasks)
        if stage.jobs:
            self.urgency = max(job.cost for job in stage.jobs) * sum(bool(s.jobs) for s in rest)


class Cluster:
    def __init__(self, trace: Trace, cores: int) -> None:
        ranks = math.ceil(cores / CORES_PER_RANK)
        self.free = [cores // ranks] * ranks
        self.task_threads = self.free[0] - 1
        self.clock = Clock(self.task_threads)
        self.network = Network(self.clock, trace.data)
        self.chains = [Progress(chain) for chain in trace.chains]
        self.open, self.unopened = self.chains[: 2 * cores], deque(self.chains[2 * cores :])
        self.running = self.tasks = 0
        self.begun = False  # the first jobs wait until every open fold has listed its own

    def choose(self, ready: list[Progress]) -> Progress:
        near_end = len(self.open) + len(self.unopened) <= 2 * (self.running + 1)
        return max(ready, key=lambda chain: chain.urgency) if near_end else ready[0]

    def has_rows(self, chain: Progress) -> bool:
        return chain.chain.opener is None or self.chains[chain.chain.opener].place > 0

    def start_pieces(self) -> None:
        while self.tasks < self.task_threads and (
            ready := [chain for chain in self.open if chain.tasks and self.has_rows(chain)]
        ):
            chain = self.choose(ready)
            self.tasks += 1
            self.clock.share(chain.tasks.popleft(), partial(self.end_task, chain))
        first_batch, self.begun = not self.begun, self.begun or not self.tasks
        while self.begun and any(self.free) and (ready := [c for c in self.open if c.jobs]):
            longest = max(ready, key=lambda chain: chain.jobs[0].cost)
            self.book(longest if first_batch else self.choose(ready))

    def book(self, chain: Progress) -> None:
        job = chain.jobs.popleft()

        def merit(rank: int) -> tuple[bool, bool, int, int]:
            roomy = rank > 0 and self.free[rank] > 0
            return roomy, roomy and self.network.is_bound_for(job.data, rank), self.free[rank], rank

        rank = max(range(len(self.free)), key=merit)
        self.free[rank] -= 1
        self.running += 1
        clock, seconds = self.clock, job.seconds + job.unpacking

        def write() -> None:
            send = partial(self.network.send, 0, rank, job.size, train)
            clock.at(clock.queue("rank 0", job.writing), send)

        def train() -> None:
            reply = partial(self.network.send, rank, 0, job.result_size, read)
            if rank:
                clock.at(clock.now + seconds, reply)
            else:
                clock.share(seconds, reply)

        def read() -> None:
            clock.at(clock.queue("rank 0", job.reading), partial(self.end_job, chain, rank))

        self.network.deliver(job.data, rank, write)

    def end_job(self, chain: Progress, rank: int) -> None:
        self.free[rank] += 1
        self.running -= 1
        self.end_piece(chain)

    def end_task(self, chain: Progress) -> None:
        self.tasks -= 1
        self.end_piece(chain)

    def end_piece(self, chain: Progress) -> None:
        chain.unfinished -= 1
        if not chain.unfinished:
            chain.advance()
        if not chain.unfinished:
            self.open.remove(chain)
            if self.unopened:
                self.open.append(self.unopened.popleft())
        self.start_pieces()


def project(trace: Trace, cores: int) -> float:
    """The seconds from when the files are read to the end."""
    cluster = Cluster(trace, cores)
    cluster.start_pieces()
    while cluster.clock.step():
        pass
    if cluster.open:
        raise RuntimeError("the projection stopped short of the end")
    return cluster.clock.now
