"""The Poisson and quantile losses against LightGBM's, on later hours of bike rentals.

usage: losses.py FOLDER [options of saep fit]

FOLDER has train.csv.gz and test.csv.gz, with the columns datetime and cnt. LightGBM gets the parts
of the date, and as many trees as are best on the latest eighth of the training rows.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import pandas as pd
from common import fit
from sklearn.metrics import mean_pinball_loss, mean_poisson_deviance

LOSSES: dict[str, tuple[str, dict[str, object], Callable[..., Any]]] = {
    "poisson": ("deviance", {"objective": "poisson"}, mean_poisson_deviance),
    **{
        f"quantile:{level}": (
            "pinball",
            {"objective": "quantile", "alpha": level},
            partial(mean_pinball_loss, alpha=level),
        )
        for level in (0.1, 0.5, 0.9)
    },
}


def read(path: Path) -> tuple[pd.DataFrame, "pd.Series[float]"]:
    frame = pd.read_csv(path, parse_dates=["datetime"])
    when = frame.pop("datetime").dt
    days = when.year * 365 + when.day_of_year
    counts = frame.pop("cnt")
    return frame.assign(
        hour=when.hour, weekday=when.day_of_week, month=when.month, days=days
    ), counts


def main() -> None:
    train, test = (Path(sys.argv[1], f"{part}.csv.gz") for part in ("train", "test"))
    (rows, counts), (later, truth) = read(train), read(test)
    cut = len(rows) * 7 // 8
    for loss, (key, objective, measure) in LOSSES.items():
        settings = {"learning_rate": 0.05, "verbose": -1, "num_threads": 1, **objective}
        learn = lightgbm.Dataset(rows[:cut], counts[:cut])
        check = [learn.create_valid(rows[cut:], counts[cut:])]
        stop = [lightgbm.early_stopping(100, verbose=False)]
        trees = lightgbm.train(settings, learn, 3000, check, callbacks=stop).best_iteration
        peer = lightgbm.train(settings, lightgbm.Dataset(rows, counts), trees).predict(later)
        roles = ["--target", "cnt", "--time-column", "datetime", "--loss", loss]
        ours = fit(train, "--test", test, *roles, *sys.argv[2:])["test"][key]
        print(f"{loss:14} saep {ours:.3f}, LightGBM {measure(truth, peer):.3f}", flush=True)


if __name__ == "__main__":
    main()
