"""One piece of work in the library: its options, its progress, its warnings and Ctrl-C."""

import numbers
import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from ctypes import c_void_p
from types import FrameType
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _cluster
from ._hub import backbone_folder
from ._library import (
    CANCELLED,
    OK,
    Dispatcher,
    Handle,
    Observer,
    SAEPWarning,
    UsageError,
    c_text,
    call,
    library,
)
from ._progress import Progress, printable

if TYPE_CHECKING:
    from typing_extensions import Self

_PROGRESS, _NOTE, _WARNING = 0, 1, 2


def _list_item(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text


def spell(value: object) -> str:
    """An option's value as the command takes it."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(_list_item(str(item)) for item in value)
    return str(value)


def _threads(n_jobs: object) -> int | None:
    if n_jobs is None:
        # joblib sets this in its workers, so that fits side by side share the cores.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return int(limit) if limit.isdecimal() and int(limit) > 0 else None
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise UsageError(f"n_jobs must be None or an integer other than 0, not {n_jobs!r}")
    count = int(n_jobs)
    return count if count > 0 else max(int(library.saep_usable_cores()) + 1 + count, 1)


def _seed(random_state: Any) -> Any:
    if isinstance(random_state, np.random.Generator):
        return random_state.integers(2**31)
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return (random_state or np.random).randint(2**31)
    return random_state


class Session:
    """A context in which to call the library; passes as its `saep_options *`.

    An exception cannot cross C. One raised in a callback or by Ctrl-C is held, cancels the work,
    and is raised again on leaving the context.
    """

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        options = dict(parameters)
        self._verbose = options.pop("verbose", False)
        self._progress = Progress(wanted=not options.pop("quiet", False))
        self._n_jobs = options.pop("n_jobs", None)
        self._threads = options.setdefault("threads", _threads(self._n_jobs))
        if "random_state" in options:
            options["seed"] = _seed(options.pop("random_state"))
        if "backbone" in options:
            options["backbone"] = backbone_folder(options["backbone"])

        self.notes: list[str] = []
        self.held: BaseException | None = None
        self._warnings: list[str] = []
        self._in_python = False
        self._sigint: Callable[[int, FrameType | None], object] | None = None
        self._options = Handle.create("options", "create")
        self._as_parameter_ = self._options._as_parameter_
        for name, value in options.items():
            if value is not None:
                call("options_set", self._options, c_text(name), c_text(spell(value)))

    def guard(self, action: Callable[..., object]) -> Callable[..., int]:
        """`action` as a C callback, whose result says whether to cancel."""

        def guarded(*arguments: object) -> int:
            try:
                action(*arguments)
            except BaseException as exception:  # noqa: BLE001 (raised again in __exit__)
                self.held = self.held or exception
            return OK if self.held is None else CANCELLED

        return guarded

    def use_cluster(self) -> None:
        """Sends training through joblib's active back end, if one was chosen."""
        if _cluster.is_active():
            threads = 1 if self._n_jobs is None else max(self._n_jobs, 0)
            self.dispatch_with(lambda jobs: _cluster.run_all(jobs, threads))

    def dispatch_with(self, run_all: Callable[[_cluster.Jobs], None]) -> None:
        def dispatch(jobs: int, _user: object, _error: object) -> None:
            self._in_python = True
            try:
                run_all(_cluster.Jobs(c_void_p(jobs)))
            finally:
                self._in_python = False

        dispatcher = Dispatcher(self.guard(dispatch))
        self._options.borrowed.append(dispatcher)
        library.saep_options_set_dispatcher(self._options, dispatcher, None)

    def _observe(self, pointer: Any, _user: object) -> None:
        event = pointer.contents
        text = (event.text or b"").decode(errors="replace")
        if event.kind == _PROGRESS:
            self._progress.update(text, event.fraction)
        elif event.kind == _WARNING:
            self._warnings.append(text)
        elif self._verbose:
            self._progress.say(text)
        if event.kind in (_NOTE, _WARNING):
            self.notes.append(text)

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        try:
            if self._sigint:
                self._sigint(number, frame)
        except BaseException as exception:
            self.held = exception
            if self._in_python:
                raise

    def __enter__(self) -> "Self":
        observer = Observer(self.guard(self._observe))
        self._options.borrowed.append(observer)
        library.saep_options_observe(self._options, observer, None)
        handler = signal.getsignal(signal.SIGINT)
        if callable(handler) and threading.current_thread() is threading.main_thread():
            self._sigint = handler
            signal.signal(signal.SIGINT, self._interrupt)
        return self

    def __exit__(self, *_exception: object) -> None:
        if self._sigint:
            signal.signal(signal.SIGINT, self._sigint)
        self._options.close()
        self._options.borrowed.clear()
        self._progress.clear()
        if self.held is not None:
            raise self.held from self.held.__cause__
        for text in self._warnings:
            warnings.warn(printable(text), SAEPWarning, stacklevel=3)
