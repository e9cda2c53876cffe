"""Peak memory, seconds and test AUC of `saep fit --preset fast` on a wide LibSVM file.

As words in a text, some indexes are common and most are rare. The label follows a noisy linear
score of a tenth of them, whose own AUC is printed as the most that any model can reach.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common import fit
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score


def write_rows(
    path: Path, rows: int, entries: int, weights: NDArray[np.float64], random: np.random.Generator
) -> float:
    """Returns the AUC of the true score."""
    shares = 1 / (np.arange(len(weights)) + 100)
    drawn = random.choice(len(weights), (rows, entries), p=shares / shares.sum())
    scores, labels = np.zeros(rows), np.zeros(rows, int)
    with open(path, "w", encoding="ascii") as file:
        for row in range(rows):
            indexes = np.unique(drawn[row])
            values = random.uniform(0.5, 1.5, len(indexes)).round(3)
            scores[row] = values @ weights[indexes]
            labels[row] = scores[row] + random.logistic() > 0
            pairs = map("{}:{}".format, (indexes + 1).tolist(), values.tolist())
            print(labels[row], *pairs, file=file)
    return float(roc_auc_score(labels, scores))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--columns", type=int, default=50_000)
    parser.add_argument("--entries", type=int, default=50, help="in each row")
    arguments, options = parser.parse_known_args()  # the others are saep's
    random = np.random.default_rng(0)
    weights = random.normal(0, 2, arguments.columns) * (random.random(arguments.columns) < 0.1)
    with tempfile.TemporaryDirectory() as folder:
        write_rows(Path(folder, "train.svm"), arguments.rows, arguments.entries, weights, random)
        best = write_rows(Path(folder, "test.svm"), 10_000, arguments.entries, weights, random)
        report = fit(folder, "--preset", "fast", *options)
    print(
        f"{arguments.rows} rows of {arguments.columns} columns: {report['peak']:.0f} MB, "
        f"{report['wall']:.1f} s ({report['processor']:.1f} s of processor time), "
        f"test AUC {report['test']['auc']:.4f} of a possible {best:.4f}"
    )


if __name__ == "__main__":
    main()
