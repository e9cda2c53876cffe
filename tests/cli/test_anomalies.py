"""--task anomaly, on tables and on signals."""

import numpy as np
import pytest
from conftest import write_csv
from exported import assert_exports_agree, by_command
from made_signals import make_machine, make_signals, write_ts
from model_format import Model
from sklearn.metrics import roc_auc_score

DETECT = ("--task", "anomaly")


def with_faults(rows, faults, seed):
    """In the first rows the heat does not go with the load, though each alone is usual."""
    columns = make_machine(rows, seed)
    load = columns["load"][:faults]
    columns["heat"][:faults] = (40 + 30 * ((load + 0.5) % 1)).round(2)
    return columns


@pytest.fixture(scope="module")
def detector(saep, tmp_path_factory):
    folder = tmp_path_factory.mktemp("detector")
    saep("fit", write_csv(folder / "a.csv", make_machine(3000)), *DETECT, "-o", folder / "m.saep")
    return folder / "m.saep"


def alarms(saep, model, data):
    return np.array([int(row["prediction"]) for row in saep.rows("predict", model, data)])


def test_it_finds_what_no_single_column_shows(saep, detector, tmp_path):
    labels = (np.arange(5000) < 200).astype(int)
    data = write_csv(tmp_path / "b.csv", {**with_faults(5000, 200, 1), "fault": labels})
    rows = saep.rows("predict", detector, data)
    scores = np.array([float(row["score"]) for row in rows])
    assert [row["prediction"] for row in rows] == [str(int(x > 0)) for x in scores]
    assert np.mean(scores[:200] > 0) > 0.9
    measured = saep.json("evaluate", detector, data, "--target", "fault")
    assert measured["auc"] == pytest.approx(roc_auc_score(labels, scores), abs=1e-4)
    assert measured["false_alarms"] == pytest.approx(np.mean(scores[200:] > 0))
    assert 0.004 < measured["false_alarms"] < 0.02


def test_the_rate_of_false_alarms_is_as_asked(saep, tmp_path):
    data = write_csv(tmp_path / "a.csv", make_machine(2000))
    saep("fit", data, *DETECT, "--false-alarms", 0.1, "-o", tmp_path / "m")
    later = write_csv(tmp_path / "b.csv", make_machine(5000, 1))
    assert 0.075 < alarms(saep, tmp_path / "m", later).mean() < 0.125


def test_a_few_bad_rows_in_training_do_not_hide_their_kind(saep, tmp_path):
    saep(
        "fit",
        write_csv(tmp_path / "a.csv", with_faults(2000, 10, 0)),
        *DETECT,
        "-o",
        tmp_path / "m",
    )
    found = alarms(saep, tmp_path / "m", write_csv(tmp_path / "b.csv", with_faults(400, 200, 1)))
    assert found[:200].mean() > 0.9
    assert found[200:].mean() < 0.03


@pytest.mark.parametrize(
    ("normal", "strange", "options"),
    [("0", "1", ()), ("OK", "worn", ()), ("run", "Fault", ()), ("a", "b", ("--classes", "a"))],
)
def test_known_anomalies_are_left_out(saep, tmp_path, normal, strange, options):
    columns = {**with_faults(400, 100, 0), "state": [strange] * 100 + [normal] * 300}
    data = write_csv(tmp_path / "a.csv", columns)
    done = saep("fit", data, *DETECT, "--target", "state", *options, "-o", tmp_path / "m")
    assert "left out 100 rows" in done.stderr
    assert saep.json("evaluate", tmp_path / "m", data)["auc"] > 0.99


def test_reasons_name_the_column_that_is_off(saep, detector, tmp_path):
    columns = {name: list(values) for name, values in make_machine(3, 1).items()}
    columns["hum"][0], columns["heat"][1], columns["mode"][2] = 9, 200, "stuck"
    rows = saep.rows("predict", detector, write_csv(tmp_path / "b.csv", columns), "--reasons", 1)
    assert [row["reason_1"] for row in rows] == ["hum", "heat", "mode"]
    assert [row["prediction"] for row in rows] == ["1"] * 3


def test_the_exports_agree(saep, detector, tmp_path):
    model = Model(detector)
    wanted = model.predict(model.rows())
    found = by_command(saep, detector, model, model.rows(), tmp_path)
    np.testing.assert_allclose(found, wanted, atol=1e-3)
    assert_exports_agree(saep, detector, tmp_path, wanted, 1e-3)


def test_signals(saep, tmp_path):
    signals, labels = make_signals(900)
    normal = signals[labels == "slow"]
    data = write_ts(tmp_path / "a.ts", normal[:200], ["slow"] * 200)
    saep("fit", data, *DETECT, "-o", tmp_path / "m")
    later = normal[200:].copy()
    later[:20, :, 1] += np.sin(np.arange(48) * 2.0)
    np.save(tmp_path / "b.npy", later)
    rows = saep.rows("predict", tmp_path / "m", tmp_path / "b.npy", "--reasons", 1)
    assert {(row["prediction"], row["reason_1"]) for row in rows[:20]} == {("1", "channel_2")}
    assert sum(int(row["prediction"]) for row in rows[20:]) <= 4
    saep("show", tmp_path / "m", "--data", tmp_path / "b.npy", "--html", tmp_path / "r.html")
    assert "Scores" in (tmp_path / "r.html").read_text()


def test_what_would_spoil_the_threshold_is_refused(saep, detector, tmp_path):
    data = write_csv(tmp_path / "a.csv", make_machine(100))
    done = saep("prune", detector, "--data", data, "-o", tmp_path / "m", status=2)
    assert "threshold" in done.stderr
    assert "false-alarms" in saep("fit", data, *DETECT, "--false-alarms", 1.5, status=2).stderr
