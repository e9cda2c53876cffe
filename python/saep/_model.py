"""A fitted ensemble in the library, and views of its members."""

import ctypes
from ctypes import byref, c_size_t
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._library import Handle, RawLayer, call, call_for_bytes, call_for_json


class Target(NamedTuple):
    name: str | None
    classes: list[str]  # none for a number
    outputs: slice


def _copy_floats(address: int | None, *shape: int) -> NDArray[np.float32] | None:
    if not address:
        return None
    values = ctypes.cast(address, ctypes.POINTER(ctypes.c_float))
    return np.ctypeslib.as_array(values, shape).copy()


class Model:
    """Passes as a `saep_model *`, and pickles as its file."""

    def __init__(self, handle: Handle) -> None:
        handle.borrowed.clear()  # a model outlives whatever it was made from
        self._handle = handle
        self._as_parameter_ = handle._as_parameter_
        self._description: dict[str, Any] | None = None

    @staticmethod
    def from_bytes(contents: bytes) -> "Model":
        return Model(Handle.create("model", "from_bytes", contents, c_size_t(len(contents))))

    def to_bytes(self) -> bytes:
        return call_for_bytes("model_to_bytes", self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_bytes, (self.to_bytes(),)

    @property
    def description(self) -> dict[str, Any]:
        # Not a cached_property: before Python 3.12 that takes a lock, which a fork leaves held.
        if self._description is None:
            self._description = call_for_json("model_describe", self)
        return self._description

    @property
    def targets(self) -> list[Target]:
        about = self.description
        targets, first = [], 0
        for own in about.get("targets") or [{"name": about["target"], "classes": about["classes"]}]:
            end = first + (len(own["classes"]) or 1)
            targets.append(Target(own["name"], own["classes"], slice(first, end)))
            first = end
        return targets

    @property
    def input_names(self) -> list[str]:
        return [column["name"] for column in self.description["inputs"]]

    def importance(self) -> NDArray[np.float64]:
        shares = np.zeros(len(self.input_names))
        call("model_importance", self, shares.ctypes.data_as(ctypes.c_void_p))
        return shares


@dataclass(frozen=True, eq=False)
class Layer:
    """One layer of a member. `sources` index the member's layers; -1 is the input.

    `weights` are [inputs][units] if dense, and [3][3][inputs][units] for a convolution.
    """

    kind: str
    activation: str
    sources: tuple[int, ...]
    weights: NDArray[np.float32] | None = field(repr=False)
    biases: NDArray[np.float32] | None = field(repr=False)


@dataclass(frozen=True)
class Member:
    """One member of an ensemble: the round that added it, its shape, and its share of the vote."""

    round: int
    architecture: str
    depth: int
    parameters: int
    weight: float
    _model: Model = field(repr=False, compare=False)
    _index: int = field(repr=False, compare=False)
    _layers: list[Layer] = field(default_factory=list, repr=False, compare=False)

    @property
    def layers(self) -> list[Layer]:
        """Copies of the member's weights, from its input to its output."""
        if not self._layers:
            self._layers[:] = self._copy_layers()
        return self._layers

    def _copy_layers(self) -> list[Layer]:
        alone = Handle("model")
        call("model_member", self._model, self._index, alone.out)
        layers = []
        for index, about in enumerate(Model(alone).description["layers"]):
            raw = RawLayer()
            call("model_layer", alone, index, byref(raw))
            weights = _copy_floats(raw.weights if raw.rank else None, *raw.shape[: raw.rank])
            biases = _copy_floats(raw.biases if raw.bias_count else None, raw.bias_count)
            sources = tuple(about["sources"])
            layers.append(Layer(about["kind"], about["activation"], sources, weights, biases))
        return layers


def members_of(model: Model) -> list[Member]:
    keys = ("round", "architecture", "depth", "parameters", "weight")
    return [
        Member(**{key: about[key] for key in keys}, _model=model, _index=index)
        for index, about in enumerate(model.description["members"])
    ]
