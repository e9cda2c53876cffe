"""Lets the library decode Parquet files with pyarrow, where that is installed."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_void_p
from typing import Any

from ._library import OK, Error, library

_BAD_DATA, _NO_MEMORY, _UNAVAILABLE = 3, 6, 8
_BATCH_CELLS = 1 << 20


def _batches(path: str) -> Any:
    """Without pyarrow's threads, which would outlive the call."""
    import pyarrow.parquet  # type: ignore[import-untyped,import-not-found,unused-ignore]

    file = pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=1 << 16)
    rows = max(_BATCH_CELLS // max(len(file.schema_arrow), 1), 1)
    batches = file.iter_batches(rows, use_threads=False)
    return pyarrow.RecordBatchReader.from_batches(file.schema_arrow, batches)


def _open(path: bytes, stream: int, error: "ctypes._Pointer[Error]") -> int:
    try:
        _batches(path.decode())._export_to_c(stream)
    except ImportError:
        return _UNAVAILABLE
    except BaseException as exception:  # noqa: BLE001 (it cannot cross C)
        cause = str(exception).partition("\n")[0] or type(exception).__name__
        error.contents.message = cause.encode("ascii", "replace")[:500]
        return _NO_MEMORY if isinstance(exception, MemoryError) else _BAD_DATA
    return OK


_opener = CFUNCTYPE(c_int, c_char_p, c_void_p, POINTER(Error))(_open)


def use_pyarrow() -> None:
    library.saep_data_set_parquet_opener(_opener)
