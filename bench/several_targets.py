"""One model of several targets against five bagged LightGBMs, and a saep model, for each.

usage: several_targets.py SUITE [options of saep fit]

SUITE is as for tables.py, with the targets separated by semicolons. A loss is the mean over the
targets of the log-loss, or of the RMSE.
"""

import sys
from pathlib import Path
from statistics import mean

import numpy as np
import pandas as pd
from common import fit
from sklearn.metrics import log_loss
from table_peers import FOLDS, Table, stopped_early
from tables import loss_of, read_rows


def read_numbers(path: Path) -> pd.DataFrame:
    """Any other column is a date, which LightGBM gets as a time and a day of the year."""
    frame = pd.read_csv(path)
    for name in frame.select_dtypes(exclude="number"):
        dates = pd.to_datetime(frame[name])
        frame[name], frame[f"{name} day"] = dates.astype("int64"), dates.dt.day_of_year
    return frame


def peer_loss(train: pd.DataFrame, test: pd.DataFrame, targets: list[str], name: str) -> float:
    train, test = train.dropna(subset=[name]), test.dropna(subset=[name])
    inputs = train.drop(columns=targets).columns
    plain = {column: f"c{i}" for i, column in enumerate(inputs)}
    rows, later = (frame[inputs].rename(columns=plain) for frame in (train, test))
    classes = 2 if train[name].nunique() == 2 else 0
    table = Table(rows, train[name].to_numpy(), later, test[name].to_numpy(), classes)
    settings = table.settings(learning_rate=0.05)
    boosters = [stopped_early(table, fold, settings, 5000, {}) for fold in range(FOLDS)]
    answers = np.mean([booster.predict(later) for booster in boosters], 0)
    truth = table.test_answers
    return float(
        log_loss(truth, answers, labels=[0, 1]) if classes else table.error(answers, truth)
    )


def main() -> None:
    suite, options = Path(sys.argv[1]), sys.argv[2:]
    for entry in read_rows(suite / "index.csv"):
        train, test = (suite / entry["name"] / f"{part}.csv.gz" for part in ("train", "test"))
        targets = entry["target"].split(";")
        one = fit(train, "--test", test, "--target", ",".join(targets), *options)
        ours = mean(map(loss_of, one["test"]["targets"].values()))
        frames = read_numbers(train), read_numbers(test)
        peer = mean(peer_loss(*frames, targets, name) for name in targets)
        apart = 0
        for name in targets:
            others = ",".join(other for other in targets if other != name)
            apart += fit(train, "--target", name, "--ignore", others, *options)["bytes"]
        print(
            f"{entry['name']:18} loss {ours:.4f}, LightGBM {peer:.4f}; "
            f"{one['bytes']:,} bytes, a model each {apart:,}",
            flush=True,
        )


if __name__ == "__main__":
    main()
