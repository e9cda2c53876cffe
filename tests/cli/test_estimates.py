"""The figures that `fit` reports hold on new rows, and wide or dated tables lose no signal."""

import datetime

import numpy as np
import pytest
from conftest import write_csv
from scipy import stats


@pytest.fixture
def fit(saep, tmp_path):
    """Fits the columns, whose target is `y`. `test` is more columns to report on."""

    def fitted(columns, *options, test=None):
        if test:
            options += ("--test", write_csv(tmp_path / "test.csv", test))
        data = write_csv(tmp_path / "train.csv", columns)
        return saep.json("fit", data, "--target", "y", *saep.TINY, "-o", tmp_path / "m", *options)

    return fitted


def noise(random, rows, columns):
    values = random.normal(size=(columns, rows)).round(3)
    return {f"x{i}": column for i, column in enumerate(values)}


def coin(random, rows):
    return np.array(["heads", "tails"])[random.permutation(rows) % 2]


def part(columns, rows):
    return {name: values[rows] for name, values in columns.items()}


def dated(level):
    """A row a day, whose `y` is its level plus what x0 says."""
    random = np.random.default_rng(0)
    columns = noise(random, len(level), 2)
    days = [datetime.date(2021, 3, 1) + datetime.timedelta(day) for day in range(len(level))]
    y = level + 2 * columns["x0"] + 0.3 * random.normal(size=len(level))
    return columns | {"day": np.array(days), "y": y.round(3)}


@pytest.mark.parametrize(("rows", "columns"), [(40, 4), (60, 300)])
def test_noise_shows_no_skill(fit, rows, columns):
    random = np.random.default_rng(rows)
    reports = [
        fit(noise(random, rows, columns) | {"y": coin(random, rows)})["held_out"] for _ in range(16)
    ]
    assert np.mean([report["auc"] for report in reports]) == pytest.approx(0.5, abs=0.07)
    intervals = [report["interval"]["auc"] for report in reports]
    assert sum(low <= 0.5 <= high for low, high in intervals) >= 13


@pytest.mark.parametrize("pruner", ["greedy", "pie"])
def test_choosing_among_many_candidates_shows_no_skill(fit, pruner):
    random = np.random.default_rng(1)
    many = ("--candidates-per-round", 12, "--selection-folds", 1, "--pruner", pruner)
    tables = [noise(random, 100, 6) | {"y": coin(random, 100)} for _ in range(12)]
    assert np.mean([fit(table, *many)["held_out"]["auc"] for table in tables]) < 0.58


def test_copies_of_rows_show_no_skill(fit):
    random = np.random.default_rng(2)
    columns = noise(random, 200, 6) | {"y": coin(random, 200)}
    report = fit(part(columns, random.integers(0, 200, 900)), "--effort", 0.1)
    assert report["held_out"]["accuracy"] < 0.6


def test_the_interval_of_an_accuracy_is_near_wilsons(fit, tmp_path):
    random = np.random.default_rng(3)
    columns = noise(random, 3000, 2)
    columns["y"] = np.where(columns["x0"] + random.normal(size=3000) > 0, "up", "down")
    held = write_csv(tmp_path / "held.csv", part(columns, slice(1000, None)))
    report = fit(part(columns, slice(1000)), "--validation", held)["held_out"]
    wilson = stats.binomtest(round(2000 * report["accuracy"]), 2000).proportion_ci(method="wilson")
    low, high = report["interval"]["accuracy"]
    assert low < report["accuracy"] < high
    assert high - low == pytest.approx(wilson.high - wilson.low, rel=0.4)


def test_many_weak_columns_all_count(fit):
    random = np.random.default_rng(4)
    columns = noise(random, 1500, 150)
    columns["y"] = sum(columns.values()).round(3)
    report = fit(part(columns, slice(1200)), test=part(columns, slice(1200, None)))
    assert report["test"]["r2"] > 0.8


def test_an_exclusive_or_survives_among_many_columns(fit):
    columns = noise(np.random.default_rng(5), 900, 400)
    columns["y"] = np.where(columns["x3"] * columns["x333"] > 0, "same", "different")
    report = fit(part(columns, slice(700)), "--effort", 0.1, test=part(columns, slice(700, None)))
    assert report["test"]["auc"] > 0.9


def test_a_late_rise_reaches_the_model(fit):
    columns = dated(8.0 * (np.arange(700) >= 480))
    later = part(columns, slice(600, None))
    report = fit(part(columns, slice(600)), "--time-column", "day", "--effort", 0.1, test=later)
    assert report["test"]["rmse"] < 1.5


def test_a_trend_goes_on_and_is_reported_truly(fit):
    columns = dated(0.04 * np.arange(900))
    earlier, later = part(columns, slice(800)), part(columns, slice(800, None))
    timed = fit(earlier, "--time-column", "day", "--preset", "fast", "--effort", 0.1, test=later)
    plain = fit(earlier, test=later)
    assert timed["test"]["rmse"] < 0.8 * plain["test"]["rmse"]
    assert timed["held_out"]["r2"] < timed["test"]["r2"] + 0.15
    assert "later" not in timed
    assert plain["held_out"]["rmse"] < plain["test"]["rmse"] / 2
    assert plain["later"]["rmse"] == pytest.approx(plain["test"]["rmse"], rel=0.5)


def test_only_drift_earns_a_warning(saep, tmp_path):
    for slope in (0, 0.04):
        data = write_csv(tmp_path / "dated.csv", dated(slope * np.arange(600)))
        done = saep("fit", data, "--target", "y", *saep.TINY, "-o", tmp_path / "m")
        assert "later rows" in done.stdout
        assert ("--time-column 'day'" in done.stderr) == (slope > 0)


def test_groups_stay_apart_beside_times(fit):
    random = np.random.default_rng(6)
    units = noise(random, 150, 6) | {"unit": np.arange(150), "y": coin(random, 150)}
    columns = part(units, np.arange(1500) % 150) | {"week": np.arange(1500) // 30}
    report = fit(columns, "--time-column", "week", "--group-column", "unit", "--effort", 0.1)
    assert report["held_out"]["accuracy"] < 0.65


def test_rows_that_differ_in_a_rare_level_are_no_copies(saep, tmp_path):
    """A person's requests differ only in the item. Later requests will come from the same people."""
    random = np.random.default_rng(0)
    person = np.arange(900) // 3
    rare = person < 120
    columns = {
        "person": [f"p{i}" for i in person],
        "desk": [f"d{i % 7}" for i in person],
        "item": np.where(rare, np.arange(900) + 1000, random.integers(0, 40, 900)),
        "answer": np.where(rare, random.integers(0, 2, 300)[person], 0),
    }
    data = write_csv(tmp_path / "requests.csv", columns)
    options = ("--target", "answer", "--categorical", "item", "--preset", "fast", "--no-compact")
    assert saep.json("fit", data, *options, "-o", tmp_path / "m")["held_out"]["accuracy"] > 0.93
