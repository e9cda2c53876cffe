"""How a table's search spends a little effort, and a lot."""

from pathlib import Path
from typing import Any

import numpy as np
from conftest import write_csv


def fit(saep: Any, folder: Path, rows: int, *options: str, share: float = 0.5) -> dict[str, Any]:
    """On a table in which `share` of the rows have the second class."""
    first, second, noise = np.random.default_rng(0).normal(size=(3, rows))
    score = first + second + 2 * noise
    answer = np.where(score > np.quantile(score, 1 - share), "yes", "no")
    write_csv(folder / "t.csv", {"a": first.round(2), "b": second.round(2), "answer": answer})
    report: dict[str, Any] = saep.json(
        "fit", folder / "t.csv", "--target", "answer", *options, "-o", folder / "t.saep"
    )
    return report


def test_fast_holds_out_by_what_the_rows_can_tell(saep: Any, tmp_path: Path) -> None:
    for rows, share, held in ((6000, 0.5, 1200), (6000, 0.05, 6000), (21000, 0.5, 2100)):
        report = fit(saep, tmp_path, rows, "--preset", "fast", share=share)
        assert abs(report["held_out"]["rows"] - held) <= 2
        assert [len(r["candidates"]) for r in report["rounds"]] in ([2], [2, 2])
        assert report["held_out"]["auc"] > 0.7


def test_a_long_search_of_a_large_table_has_wide_rounds(saep: Any, tmp_path: Path) -> None:
    quick = ("--selection-folds", "2", "--rounds", "12", "--effort", "3")
    report = fit(saep, tmp_path, 12000, "--preset", "best", "--families", "trees", *quick)
    assert [len(r["candidates"]) for r in report["rounds"]] == [16, 16]
