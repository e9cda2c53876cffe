"""Frames into the library through Arrow's C data interface, without pyarrow."""

import ctypes
from collections.abc import Iterable, Sequence
from ctypes import POINTER, byref, c_char_p, c_int64, c_void_p
from dataclasses import dataclass
from datetime import time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import DataError, Handle, c_text

_NULLABLE = 2
_NESTED = (dict, list, set, tuple, np.ndarray)


class _Schema(ctypes.Structure):
    pass


class _Array(ctypes.Structure):
    pass


_Release = ctypes.CFUNCTYPE(None, c_void_p)
_Schema._fields_ = (
    ("format", c_char_p),
    ("name", c_char_p),
    ("metadata", c_char_p),
    ("flags", c_int64),
    ("n_children", c_int64),
    ("children", POINTER(POINTER(_Schema))),
    ("dictionary", POINTER(_Schema)),
    ("release", _Release),
    ("private_data", c_void_p),
)
_Array._fields_ = (
    ("length", c_int64),
    ("null_count", c_int64),
    ("offset", c_int64),
    ("n_buffers", c_int64),
    ("n_children", c_int64),
    ("buffers", POINTER(c_void_p)),
    ("children", POINTER(POINTER(_Array))),
    ("dictionary", POINTER(_Array)),
    ("release", _Release),
    ("private_data", c_void_p),
)

# Python owns the memory. The interface only asks that a live struct has some such function.
_release_nothing = _Release(lambda _: None)

_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _bits(flags: NDArray[Any]) -> NDArray[np.uint8]:
    return np.packbits(flags, bitorder="little")


@dataclass
class Column:
    """One Arrow array: its format string, which cells are missing, and the buffers after that."""

    format: str
    missing: NDArray[np.bool_]
    buffers: Sequence[NDArray[Any]]
    dictionary: "Column | None" = None

    def export(self, name: str) -> tuple[_Schema, _Array]:
        """The structs point into this column, which must outlive them."""
        self._held = [_bits(~self.missing), *map(np.ascontiguousarray, self.buffers)]
        addresses = (c_void_p * len(self._held))(*(held.ctypes.data for held in self._held))
        schema = _Schema(self.format.encode(), c_text(name), None, _NULLABLE)
        array = _Array(len(self.missing), int(self.missing.sum()), 0, len(addresses), 0, addresses)
        schema.release = array.release = _release_nothing
        if self.dictionary:
            levels_schema, levels = self.dictionary.export("")
            schema.dictionary = ctypes.pointer(levels_schema)
            array.dictionary = ctypes.pointer(levels)
        return schema, array


@dataclass
class ForeignColumn:
    """An array of pyarrow's, whose buffers the library reads where they are."""

    array: Any

    def export(self, name: str) -> tuple[_Schema, _Array]:
        """The structs are copies: the capsules release the originals, with their own name."""
        self._held = self.array.__arrow_c_array__()
        schema = _Schema.from_address(_capsule_pointer(self._held[0], b"arrow_schema"))
        named = _Schema.from_buffer_copy(schema)
        named.name = c_text(name)
        return named, _Array.from_address(_capsule_pointer(self._held[1], b"arrow_array"))


def _text_column(values: Iterable[object], missing: NDArray[np.bool_]) -> Column:
    cells = [v if isinstance(v, bytes) else str(v).encode(errors="replace") for v in values]
    offsets = np.zeros(len(cells) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, cells), np.int64, len(cells)), out=offsets[1:])
    return Column("U", missing, [offsets, np.frombuffer(b"".join(cells) + b"\0", np.uint8)])


def _is_missing(value: object) -> bool:
    if isinstance(value, _NESTED):
        raise TypeError(f"each argument must be a string or a number, not {type(value).__name__}")
    return value is None or str(value) in ("nan", "NaT", "<NA>")


def _seconds(value: time | timedelta) -> float:
    if isinstance(value, timedelta):
        return value.total_seconds()
    return 3600 * value.hour + 60 * value.minute + value.second + value.microsecond / 1e6


def _is_real(value: object) -> bool:
    """Whether a double keeps it as its text would: a long whole number may be an identifier."""
    if isinstance(value, Decimal):
        return value.is_finite() and abs(value) < 2**53
    if isinstance(value, int) and not isinstance(value, bool):
        return abs(value) < 2**53
    return isinstance(value, float)


def numpy_column(values: NDArray[Any], missing: NDArray[np.bool_] | None = None) -> Column:
    kind = values.dtype.kind
    if kind == "c":
        raise DataError("Complex data not supported")
    if kind == "m":
        return numpy_column(values / np.timedelta64(1, "s"))
    if missing is None and kind == "O":
        missing = np.fromiter(map(_is_missing, values), bool, len(values))
    elif missing is None:
        missing = np.isnan(values) if kind in "fM" else np.zeros(len(values), bool)
    if kind == "b":
        return Column("b", missing, [_bits(values)])
    if kind == "M":
        return Column("tsu:", missing, [values.astype("datetime64[us]")])
    if kind in "iuf":
        arrow_format = {"i": "l", "u": "L", "f": "g"}[kind]
        return Column(arrow_format, missing, [values.astype(f"={kind}8", copy=False)])
    present = values[~missing]
    if len(present) and all(isinstance(value, time | timedelta) for value in present):
        seconds = np.zeros(len(values))
        seconds[~missing] = [_seconds(value) for value in present]
        return numpy_column(seconds, missing)
    if len(present) and all(map(_is_real, present)):
        return numpy_column(np.where(missing, 0, values).astype(np.float64), missing)
    return _text_column(values.tolist(), missing)


def pandas_column(series: Any) -> Column | ForeignColumn:
    if getattr(series.dtype, "storage", None) == "pyarrow":
        array = series.array.__arrow_array__().combine_chunks()
        if hasattr(array, "__arrow_c_array__"):  # from pyarrow 14 on
            return ForeignColumn(array)
    missing = np.asarray(series.isna(), bool)
    if series.dtype.name == "category":
        levels = series.cat.categories
        codes = np.maximum(series.cat.codes.to_numpy(), 0).astype(np.int32)
        return Column("i", missing, [codes], numpy_column(levels.to_numpy()))
    kind = series.dtype.kind
    if kind == "M":
        return numpy_column(series.to_numpy("datetime64[us]", na_value=np.datetime64("NaT", "us")))
    if kind in "biuf" and not isinstance(series.dtype, np.dtype):
        plain = np.dtype(bool if kind == "b" else f"{kind}8")
        return numpy_column(series.to_numpy(plain, na_value=plain.type(0)), missing)
    values = series.to_numpy()
    nested = kind == "O" and next((type(v) for v in values if isinstance(v, _NESTED)), None)
    if nested:
        raise DataError(
            f"column {series.name!r} holds a {nested.__name__}, but a cell holds one value; "
            "give its items columns of their own, or drop it"
        )
    return numpy_column(values, missing)


def from_columns(
    names: Sequence[str], columns: Sequence[Column | ForeignColumn], rows: int
) -> Handle:
    exported = [column.export(name) for name, column in zip(names, columns, strict=True)]
    table = Column("+s", np.zeros(rows, bool), [])
    schema, array = table.export("")
    count = schema.n_children = array.n_children = len(exported)
    schema.children = (POINTER(_Schema) * count)(*(ctypes.pointer(s) for s, _ in exported))
    array.children = (POINTER(_Array) * count)(*(ctypes.pointer(a) for _, a in exported))
    return Handle.create("data", "from_arrow", byref(schema), byref(array))


def from_stream(frame: Any) -> Handle:
    """Polars, pyarrow and the like. Dropping the capsule releases the stream."""
    capsule = frame.__arrow_c_stream__()
    stream = c_void_p(_capsule_pointer(capsule, b"arrow_array_stream"))
    return Handle.create("data", "from_arrow_stream", stream)
