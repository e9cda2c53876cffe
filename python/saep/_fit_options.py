"""Written by docs/generate.py from src/options/table.c and cli/."""

from collections.abc import Sequence
from dataclasses import dataclass

from ._library import StrPath


@dataclass(kw_only=True, repr=False, eq=False)
class FitOptions:
    """The options of `saep fit`. None leaves one to the preset."""

    integer: bool | None = None
    held_out_predictions: StrPath | None = None
    keep_formulas: bool | None = None
    target: str | int | None = None
    labels: StrPath | None = None
    task: str | None = None
    loss: str | int | None = None
    decide: str | int | None = None
    false_alarms: float | None = None
    positive: str | int | None = None
    monotone: str | Sequence[object] | None = None
    test: StrPath | None = None
    classes: str | Sequence[object] | None = None
    ignore: str | Sequence[object] | None = None
    categorical: str | Sequence[object] | None = None
    text: str | Sequence[object] | None = None
    weight_column: str | int | None = None
    image_size: str | int | None = None
    backbone: StrPath | None = None
    sheet: str | int | None = None
    encoding: str | int | None = None
    separator: str | int | None = None
    decimal: str | None = None
    header: str | None = None
    date_order: str | None = None
    signal: bool | None = None
    window: int | None = None
    stride: int | None = None
    sample_rate: int | None = None
    validation: StrPath | None = None
    group_column: str | int | None = None
    time_column: str | int | None = None
    select_on: str | None = None
    selection_folds: int | None = None
    preset: str | None = None
    time_limit: float | None = None
    rounds: int | None = None
    steps: int | None = None
    effort: float | None = None
    candidates_per_round: int | None = None
    max_bytes: int | str | None = None
    max_members: int | None = None
    max_latency_us: float | None = None
    max_ram: int | str | None = None
    max_operations: int | None = None
    latency_calibration: str | int | None = None
    precision: str | None = None
    compact: bool | None = None
    distil: bool | None = None
    like: StrPath | None = None
    teacher: StrPath | None = None
    space: str | None = None
    families: str | Sequence[object] | None = None
    proposals: str | None = None
    pruner: str | None = None
    weights: str | None = None
    alpha: float | None = None
    tolerance: float | None = None
    prune_on: str | None = None
    objective: str | None = None
    depth_penalty: float | None = None
    grow: str | None = None
    train_against: str | None = None
    optimizer: str | None = None
    batch: int | None = None
    rate: float | None = None
    bf16: bool | None = None
    width: int | None = None
    activation: str | None = None
    links: str | None = None
    device: str | None = None
    checkpoint: StrPath | None = None
