"""Does a bagged LightGBM as teacher improve a small model? On a suite of tables (see tables.py).

usage: teacher.py SUITE [--max-bytes 16k] [--keep FOLDER]      Other arguments go to `saep fit`.

The teacher's predictions for the training rows are either those of the whole bag, which has seen
them, or out of fold.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from common import fit
from table_peers import Table, bagged_boosters, load
from tables import error_of, loss_of, read_rows, table_arguments

KINDS = ("whole", "out-of-fold")


def write_teachers(table: Table, stem: Path) -> None:
    outputs = np.array([booster.predict(table.train) for booster in bagged_boosters(table)])
    unseen = outputs[0].copy()
    for fold, own in enumerate(outputs):
        unseen[table.held(fold)] = own[table.held(fold)]
    for kind, predictions in zip(KINDS, (outputs.mean(axis=0), unseen), strict=True):
        np.save(f"{stem}.{kind}.npy", predictions)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--max-bytes", default="16k")
    parser.add_argument("--keep", type=Path, help="a folder for the teachers' predictions")
    arguments, extra = parser.parse_known_args()
    print(f"{'':17}" + "".join(f"{kind:>14}{'held/test':>11}" for kind in KINDS))
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        for entry in read_rows(arguments.suite / "index.csv"):
            stem = Path(arguments.keep or scratch, entry["name"])
            if not Path(f"{stem}.{KINDS[-1]}.npy").exists():
                write_teachers(load(arguments.suite / entry["name"], entry), stem)
            common = [*table_arguments(arguments.suite, entry), "--max-bytes", arguments.max_bytes]
            alone, line = error_of(fit(*common, *extra)), []
            for kind in KINDS:
                report = fit(*common, "--teacher", f"{stem}.{kind}.npy", *extra)
                claim = loss_of(report["held_out"]) / loss_of(report["test"])
                line += [error_of(report) / alone, claim]
            lines.append(line)
            print(f"{entry['name']:17}" + "".join(f"{value:12.3f}" for value in line), flush=True)
    print(f"{'geometric mean':17}" + "".join(f"{geometric_mean(c):12.3f}" for c in zip(*lines)))


if __name__ == "__main__":
    main()
