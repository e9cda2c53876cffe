"""What --monotone costs where it is true, and whether a million pairs of rows break it.

usage: monotone.py SUITE [options of saep fit]

SUITE is as for tables.py, and has diamonds, concrete and credit. The two rows of a pair differ in
one constrained column, and take each of their other cells from any training row.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import SAEP, fit
from tables import loss_of, read_rows, table_arguments

# Of the price, the strength, and the chance of the second class, "good".
CONSTRAINTS = {
    "diamonds": {"carat": 1},
    "concrete": {"cement": 1, "age": 1},
    "credit": {"Income": 1, "Seniority": 1, "Amount": -1},
}
PAIRS = 1_000_000


def violations(model: Path, train: pd.DataFrame, directions: dict[str, int]) -> int:
    random, count = np.random.default_rng(0), PAIRS // len(directions) + 1
    broken = 0
    for name, direction in directions.items():
        rows = pd.DataFrame({key: random.choice(train[key].to_numpy(), count) for key in train})
        ends = np.sort(
            random.choice(train[name].dropna(), (2, count)) * random.uniform(0.8, 1.2, (2, count)),
            0,
        )
        answers = []
        for values in ends:
            rows.assign(**{name: values}).to_csv(model.with_suffix(".csv"), index=False)
            command = [SAEP, "predict", model, model.with_suffix(".csv"), "--quiet"]
            command += ["--proba"] if "Status" in train else []
            text = subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
            answers.append(
                np.array([line.split(b",")[-1] for line in text.splitlines()[1:]], float)
            )
        broken += int(np.sum(direction * (answers[1] - answers[0]) < 0))
    return broken


def main() -> None:
    suite, options = Path(sys.argv[1]), sys.argv[2:]
    for entry in read_rows(suite / "index.csv"):
        if not (directions := CONSTRAINTS.get(entry["name"])):
            continue
        ways = ",".join(f"{name}:{'up' if way > 0 else 'down'}" for name, way in directions.items())
        free = fit(*table_arguments(suite, entry), *options)
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "model.saep")
            bound = fit(*table_arguments(suite, entry), "--monotone", ways, *options, model=model)
            train = pd.read_csv(suite / entry["name"] / "train.csv.gz")
            broken = violations(model, train, directions)
        cost = loss_of(bound["test"]) / loss_of(free["test"])
        print(
            f"{entry['name']:10} loss {cost:.3f} of the free model's; {broken} violations",
            flush=True,
        )


if __name__ == "__main__":
    main()
