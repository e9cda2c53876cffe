"""A dated table is cut at some dates: how well are the next two months predicted, and foretold?

usage: later_rows.py TABLE.csv... --date COLUMN --target COLUMN --cuts 2012-01-01,...

The target is a number. LightGBM has its defaults, and the same calendar parts as saep.
Other arguments go to `saep fit`.
"""

import argparse
import tempfile
from statistics import geometric_mean

import lightgbm
import numpy as np
import pandas as pd
from common import fit


def peer_error(train: pd.DataFrame, test: pd.DataFrame, date: str, target: str) -> float:
    def inputs(frame: pd.DataFrame) -> pd.DataFrame:
        time = frame[date].dt
        parts = {
            "month": time.month,
            "day": time.day,
            "weekday": time.day_of_week,
            "hour": time.hour,
        }
        return frame.drop(columns=target).astype({date: "int64"}).assign(**parts)

    model = lightgbm.LGBMRegressor(verbose=-1, n_jobs=1).fit(inputs(train), train[target])
    return float(np.sqrt(np.mean((model.predict(inputs(test)) - test[target]) ** 2)))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("tables", nargs="+")
    for name in ("--date", "--target", "--cuts"):
        parser.add_argument(name, required=True)
    arguments, extra = parser.parse_known_args()
    date, target = arguments.date, arguments.target
    table = pd.concat(pd.read_csv(path, parse_dates=[date]) for path in arguments.tables)
    titles = ("--time-column", "it reports", "plain fit", "it reports", "LightGBM")
    print(f"{'RMSE':12}" + "".join(f"{title:>15}" for title in titles))
    lines = []
    for cut in pd.to_datetime(arguments.cuts.split(",")):
        train = table[table[date] < cut]
        test = table[(table[date] >= cut) & (table[date] < cut + pd.DateOffset(months=2))]
        with tempfile.TemporaryDirectory() as scratch:
            train.to_csv(f"{scratch}/train.csv", index=False)
            test.to_csv(f"{scratch}/test.csv", index=False)
            common = (f"{scratch}/train.csv", "--test", f"{scratch}/test.csv", "--target", target)
            timed, plain = fit(*common, "--time-column", date, *extra), fit(*common, *extra)
        figures = (timed["test"], timed["held_out"], plain["test"], plain["later"])
        lines.append([*(item["rmse"] for item in figures), peer_error(train, test, date, target)])
        print(f"{cut:%Y-%m-%d}  " + "".join(f"{value:15.1f}" for value in lines[-1]), flush=True)
    print(f"{'geom. mean':12}" + "".join(f"{geometric_mean(c):15.1f}" for c in zip(*lines)))


if __name__ == "__main__":
    main()
