"""The options of `saep fit` as an estimator's parameters.

Only names and types are here, for editors and type checkers. The library's table holds their
defaults, limits and meanings, and a test keeps the two in step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ._library import StrPath, call_for_json

Names = str | Sequence[object] | None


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
class Parameters:
    # Effort
    preset: str = "default"
    time_limit: float | None = None
    rounds: int | None = None
    steps: int | None = None
    effort: float | None = None
    candidates_per_round: int | None = None
    # Budgets
    max_bytes: int | str | None = None
    max_members: int | None = None
    max_latency_us: float | None = None
    latency_calibration: str | None = None
    precision: str | None = None
    compact: bool | None = None
    # Data
    target: str | None = None
    labels: StrPath | None = None
    task: str | None = None
    test: StrPath | None = None
    classes: Names = None
    ignore: Names = None
    categorical: Names = None
    weight_column: str | None = None
    image_size: int | str | None = None
    # Reading tables
    sheet: int | str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: str | None = None
    date_order: str | None = None
    # Held-out rows
    validation: StrPath | None = None
    group_column: str | None = None
    time_column: str | None = None
    select_on: str | None = None
    selection_folds: int | None = None
    # Method
    space: str | None = None
    pruner: str | None = None
    weights: str | None = None
    alpha: float | None = None
    tolerance: float | None = None
    prune_on: str | None = None
    objective: str | None = None
    depth_penalty: float | None = None
    grow: str | None = None
    # Training
    train_against: str | None = None
    optimizer: str | None = None
    batch: int | None = None
    rate: float | None = None
    width: int | None = None
    activation: str | None = None
    links: str | None = None
    # Running
    random_state: int | np.random.RandomState | np.random.Generator | None = 0
    n_jobs: int | None = None
    device: str | None = None
    checkpoint: StrPath | None = None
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
        "quiet": "Draw no progress bar",
        "verbose": "Print what was read, and each round's account",
    }
    lines = ["Parameters", "----------"]
    for name in Parameters.__dataclass_fields__:
        lines += [name, f"    {entries.get(name, '')}."]
    return "\n" + "".join(f"    {line}\n" for line in lines)
