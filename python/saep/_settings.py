"""Parameters that take Python's own objects, as the options that the library takes."""

import contextlib
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.class_weight import compute_sample_weight

from ._data import is_path, target_columns, target_count
from ._library import UsageError

_DIRECTIONS: dict[object, str | None] = {1: "up", -1: "down", 0: None, "up": "up", "down": "down"}


def monotone_option(monotone: Any, names: list[str] | None) -> Any:
    """From {column: direction}, or scikit-learn's 1, 0 or -1 for each column."""
    if monotone is None or isinstance(monotone, str):
        return monotone
    if not isinstance(monotone, Mapping):
        if all(isinstance(item, str) for item in monotone):
            return monotone
        monotone = dict(enumerate(monotone))
    items = []
    for column, direction in monotone.items():
        if direction not in _DIRECTIONS:
            raise UsageError(f"monotone takes 'up', 'down', 1, -1 or 0, not {direction!r}")
        name = column
        if not isinstance(column, str):  # an index from 0, where the library counts from 1
            name = names[column] if names and 0 <= column < len(names) else column + 1
        if _DIRECTIONS[direction]:
            items.append(f"{name}:{_DIRECTIONS[direction]}")
    return items or None


@contextlib.contextmanager
def model_file(like: Any) -> Iterator[Any]:
    """A path for `like`, which may be a fitted estimator's model."""
    if like is None or is_path(like):
        yield like
    elif hasattr(like, "save"):
        with tempfile.TemporaryDirectory() as folder:
            like.save(path := Path(folder, "like.saep"))
            yield path
    else:
        raise UsageError(f"like takes a model file or a fitted saep estimator, not {like!r}")


def row_weights(class_weight: Any, y: Any, sample_weight: ArrayLike | None) -> ArrayLike | None:
    if class_weight is None:
        return sample_weight
    if y is None or is_path(y):
        raise UsageError("class_weight needs y in memory; for a file, give weight_column")
    labels = np.column_stack(target_columns(y)) if target_count(y) > 1 else np.ravel(y)
    weights: ArrayLike = compute_sample_weight(class_weight, labels)
    return weights if sample_weight is None else np.multiply(weights, sample_weight)
