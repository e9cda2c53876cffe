"""What the library says about rows, gathered from its batches."""

from ctypes import CFUNCTYPE, POINTER, c_char, c_size_t, c_void_p, string_at
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._library import Handle, Receiver, StrPath, c_text, call, library

if TYPE_CHECKING:
    from ._model import Model
    from ._session import Session

_Sink = CFUNCTYPE(None, POINTER(c_char), c_size_t, c_void_p)


@dataclass(frozen=True)
class Answers:
    """As in `saep_batch`. What was not asked for has no rows."""

    outputs: NDArray[np.float64]
    choices: NDArray[np.int32]
    ranges: NDArray[np.float64]
    baselines: NDArray[np.float64]
    effects: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why rows got their predictions: `baseline + effects.sum(axis=-1)` is the prediction.

    For classes that is the probability of the positive one, or among more of the one predicted.
    `effects` is [rows][columns], and with several targets [rows][targets][columns].
    """

    columns: list[str]
    baseline: NDArray[np.float64]
    effects: NDArray[np.float64]


def gather(model: "Model", session: "Session", function: str, *arguments: object) -> Answers:
    """Calls a function that takes a receiver of batches next."""
    targets, inputs = len(model.targets), len(model.description["inputs"])
    shapes = {
        "outputs": (model.targets[-1].outputs.stop,),
        "choices": (targets,),
        "ranges": (targets, 2),
        "baselines": (targets,),
        "effects": (targets, inputs),
    }
    blocks: dict[str, list[NDArray[Any]]] = {
        name: [np.empty((0, *shape), np.int32 if name == "choices" else np.float64)]
        for name, shape in shapes.items()
    }

    def receive(pointer: Any, _user: object) -> None:
        batch = pointer.contents
        for name, shape in shapes.items():
            values = batch.values if name == "outputs" and batch.values else getattr(batch, name)
            if batch.rows and values:
                blocks[name].append(np.ctypeslib.as_array(values, (batch.rows, *shape)).copy())

    call(function, *arguments, Receiver(session.guard(receive)), None)
    return Answers(**{name: np.concatenate(parts) for name, parts in blocks.items()})


def _csv_field(text: str, keep_formulas: bool) -> bytes:
    pieces: list[bytes] = []
    sink = _Sink(lambda start, length, _user: pieces.append(string_at(start, length)))
    library.saep_csv_field(c_text(text), keep_formulas, sink, None)
    return b"".join(pieces)


def write_csv(model: "Model", answers: Answers, path: StrPath, keep_formulas: bool) -> None:
    """As `saep predict --proba` does."""
    titles, columns = [], []
    for index, target in enumerate(model.targets):
        suffix = f"_{target.name}" if len(model.targets) > 1 else ""
        titles += [f"prediction{suffix}", *(f"p{suffix}_{name}" for name in target.classes)]
        if model.description["task"] == "anomaly":
            titles.append("score")
            columns.append([(b"0", b"1", b"")[choice] for choice in answers.choices[:, index]])
        if target.classes:
            fields = [*(_csv_field(name, keep_formulas) for name in target.classes), b""]
            columns.append([fields[choice] for choice in answers.choices[:, index]])
        kind = np.float64 if "origin" in model.description else np.float32
        for values in answers.outputs[:, target.outputs].T.astype(kind):
            columns.append([b"" if np.isnan(value) else str(value).encode() for value in values])
    rows = [[_csv_field(title, keep_formulas) for title in titles], *zip(*columns)]
    text = b"".join((b",".join(row) or b'""') + b"\n" for row in rows)
    file = Handle.create("output", "open", c_text(path))
    call("output_write", file, text, c_size_t(len(text)))
    call("output_commit", file)
