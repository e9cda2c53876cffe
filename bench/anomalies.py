"""The AUC of `saep fit --task anomaly` beside Isolation Forest's and that of nearest neighbours.

SUITE holds a folder for each table: train.csv.gz with normal rows, and test.csv.gz with a column
`anomaly` too. The second peer's score is the mean distance to five training rows, on standardised
columns. Seconds cover fitting and scoring the test rows.
"""

import argparse
import time
from pathlib import Path

import pandas as pd
from common import fit
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KDTree


def peers(folder: Path) -> dict[str, float]:
    normal, rows = (pd.read_csv(folder / f"{part}.csv.gz") for part in ("train", "test"))
    truth = rows.pop("anomaly")
    began = time.perf_counter()
    isolation = -IsolationForest(random_state=0, n_jobs=-1).fit(normal).score_samples(rows)
    seconds = time.perf_counter() - began
    spreads = normal.std(ddof=0).replace(0, 1)
    distances, _ = KDTree(normal / spreads).query(rows / spreads, 5)
    return {
        "forest": roc_auc_score(truth, isolation),
        "neighbours": roc_auc_score(truth, distances.mean(1)),
        "forest's seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    arguments, options = parser.parse_known_args()  # the others are saep's
    results = {}
    for folder in sorted(path.parent for path in arguments.suite.glob("*/train.csv.gz")):
        report = fit(folder, "--task", "anomaly", "--target", "anomaly", *options)
        results[folder.name] = {
            "saep": report["test"]["auc"],
            **peers(folder),
            "seconds": report["wall"],
            "false alarms": report["test"]["false_alarms"],
            "bytes": report["bytes"],
        }
    table = pd.DataFrame(results).T
    table.loc["mean"] = table.mean()
    print(table.round(4).to_string())


if __name__ == "__main__":
    main()
