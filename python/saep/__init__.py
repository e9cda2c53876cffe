"""Neural architecture search that ends small, with the manners of scikit-learn."""

import importlib
from typing import TYPE_CHECKING, Any

from ._library import (
    DataError,
    FileError,
    LimitError,
    ModelError,
    OutOfMemoryError,
    SAEPError,
    SAEPWarning,
    UnavailableError,
    UsageError,
    info,
    library,
)

if TYPE_CHECKING:
    from ._answers import Explanation
    from ._compare import compare
    from ._estimators import SAEPClassifier, SAEPDetector, SAEPRegressor, load
    from ._model import Layer, Member
    from ._prune import Pruning, prune

__version__: str = library.saep_version().decode()
__all__ = [
    "DataError",
    "Explanation",
    "FileError",
    "Layer",
    "LimitError",
    "Member",
    "ModelError",
    "OutOfMemoryError",
    "Pruning",
    "SAEPClassifier",
    "SAEPDetector",
    "SAEPError",
    "SAEPRegressor",
    "SAEPWarning",
    "UnavailableError",
    "UsageError",
    "compare",
    "info",
    "load",
    "prune",
]


def __getattr__(name: str) -> Any:
    # On first use, so that the command and cluster workers start without importing scikit-learn.
    if name in __all__:
        for module in ("._answers", "._model", "._estimators", "._prune", "._compare"):
            if found := getattr(importlib.import_module(module, __name__), name, None):
                globals()[name] = found
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
