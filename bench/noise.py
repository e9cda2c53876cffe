"""What `fit` reports on tables of pure noise, where the true AUC is 0.5.

usage: noise.py [--tables 40] [--seed 0]      Other arguments go to `saep fit`.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common import fit


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("--tables", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    arguments, extra = parser.parse_known_args()
    random = np.random.default_rng(arguments.seed)
    scores, held = [], 0
    with tempfile.TemporaryDirectory() as scratch:
        for rows in np.geomspace(30, 300, arguments.tables).round().astype(int):
            columns = int(np.exp(random.uniform(np.log(3), np.log(200))))
            cells = np.c_[random.normal(size=(rows, columns)), random.permutation(rows) % 2]
            header = ",".join([*(f"x{i}" for i in range(columns)), "y"])
            path = Path(scratch, "noise.csv")
            np.savetxt(path, cells, "%.4g", ",", header=header, comments="")
            report = fit(path, "--target", "y", *extra)["held_out"]
            low, high = report["interval"]["auc"]
            scores.append(report["auc"])
            held += low <= 0.5 <= high
    print(f"mean AUC {np.mean(scores):.3f}; the interval holds 0.5 in {held} of {len(scores)}")


if __name__ == "__main__":
    main()
