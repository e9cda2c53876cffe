"""The options of `saep fit` as an estimator's parameters.

The library's table holds their defaults, limits and meanings. Their names and types are written
out from it, for editors and type checkers.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ._fit_options import FitOptions
from ._library import StrPath, call_for_json


@cache
def options_of(command: str) -> dict[str, str]:
    """The help for each option of a command, by its name in Python."""
    renamed = {"seed": "random_state", "threads": "n_jobs"}
    return {
        renamed.get(option["name"], option["name"].replace("-", "_")): option["help"]
        for option in call_for_json("options_describe")["options"]
        if command in option["commands"] and (option["library"] or option["name"] == "quiet")
    }


@dataclass(kw_only=True, repr=False, eq=False)
class Parameters(FitOptions):
    preset: str = "default"
    random_state: int | np.random.RandomState | np.random.Generator | None = 0
    n_jobs: int | None = None
    teacher: Any = None
    like: Any = None
    monotone: str | Sequence[object] | Mapping[Any, int | str] | None = None  # type: ignore[assignment]
    held_out_predictions: bool | StrPath | None = None  # type: ignore[assignment]
    target: str | int | Sequence[str] | None = None  # type: ignore[assignment]
    class_weight: Any = None
    quiet: bool = False
    verbose: bool = False

    def _options_for(self, command: str) -> dict[str, Any]:
        """What carries over to other data. The training data's own answers do not."""
        names = options_of(command).keys() & vars(self).keys() - {"labels", "weight_column"}
        return {name: getattr(self, name) for name in names}


def parameter_help() -> str:
    """For the estimators' docstrings."""
    entries = options_of("fit") | {
        "n_jobs": "Threads: None or -1 for all usable cores; no result depends on it",
        "teacher": "An estimator to learn from, or its predictions for the rows as an array or file",
        "like": "A fitted estimator or a model file, whose designs and options are trained again",
        "backbone": "A timm model's folder, or its name on the hub, which is then downloaded",
        "monotone": "Columns with which the prediction may only rise or fall: {'income': 'up'}",
        "held_out_predictions": "True for held_out_predictions_; a path also writes them there",
        "class_weight": "For a classifier: 'balanced', or a weight for each class",
        "quiet": "Draw no progress bar",
        "verbose": "Print what was read, and a summary of each round",
    }
    lines = ["Parameters", "----------"]
    for name in Parameters.__dataclass_fields__:
        lines += [name, f"    {entries.get(name, '')}."]
    return "\n" + "".join(f"    {line}\n" for line in lines)
