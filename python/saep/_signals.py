"""Signals in the shapes of aeon and sktime, as the library's data handles."""

import sys
from collections.abc import Mapping
from ctypes import c_size_t, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import DataError, Handle


def _frame_cases(frame: Any) -> list[Any] | None:
    """sktime's two kinds of frame: one indexed by case and time, and one with a series per cell."""
    if frame.index.nlevels > 1:
        return [case.to_numpy().T for _, case in frame.groupby(level=0, sort=False)]
    if frame.size and np.ndim(frame.iloc[0, 0]):
        return [[np.asarray(cell) for cell in row] for row in frame.itertuples(index=False)]
    return None


def _cases(X: Any) -> list[Any]:
    """Each is [time] or [channels][time]."""
    pandas = sys.modules.get("pandas")
    frame = pandas.DataFrame if pandas else ()
    if isinstance(X, frame):
        return _frame_cases(X) or list(X.to_numpy())
    return [case.to_numpy().T if isinstance(case, frame) else case for case in X]


def asks_for_signals(options: Mapping[str, Any]) -> bool:
    named = any(options.get(name) for name in ("signal", "window", "sample_rate"))
    return named or options.get("space") == "signal"


def holds_signals(X: Any) -> bool:
    """Whether X can be nothing else: a frame of sktime's, or a list of arrays of unequal length."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(X, pandas.DataFrame):
        return bool(X.size) and isinstance(X.iloc[0, 0], pandas.Series)
    if not isinstance(X, list) or not all(isinstance(case, np.ndarray) for case in X):
        return False
    return len({case.shape[:-1] for case in X}) == 1 < len({case.shape for case in X})


def from_signals(X: Any) -> tuple[Handle, int]:
    """The handle, and the number of signals."""
    try:
        cases: list[NDArray[np.float32]] = [
            np.atleast_2d(np.asarray(case, np.float32)) for case in _cases(X)
        ]
    except (TypeError, ValueError) as error:
        raise DataError(f"signals must be arrays of numbers: {error}") from error
    if not cases or any(case.ndim != 2 or len(case) != len(cases[0]) for case in cases):
        raise DataError("signals are [cases][channels][time], with as many channels in each case")
    samples = np.ascontiguousarray(np.concatenate([case.T for case in cases]))
    lengths = np.array([case.shape[1] for case in cases], np.uintp)
    addresses = [array.ctypes.data_as(c_void_p) for array in (samples, lengths)]
    count = c_size_t(len(cases))
    return Handle.create("data", "from_signals", *addresses, count, len(cases[0])), len(cases)
