"""Values that differ only past a float's seven digits, through every way of predicting."""

import numpy as np
import pandas as pd
import pytest
from exported import STRICT, by_c, by_onnx, run
from model_format import Model

STAMP, TARGET = 1_700_000_000_000, 9_000_000_000

RELATIVE = r"""
#include "m.h"
#include <stdio.h>
int main(void) {
    float numbers[M_NUMBERS], out, work[M_WORK_FLOATS];
    for (double stamp, days, level; scanf("%lf %lf %lf", &stamp, &days, &level) == 3;) {
        numbers[M_NUMBER_STAMP] = (float)(stamp - M_ORIGIN_NUMBER_STAMP);
        numbers[M_NUMBER_SEEN] = (float)(days - M_ORIGIN_NUMBER_SEEN);
        numbers[M_NUMBER_LEVEL] = (float)level;
        m_predict_relative(numbers, NULL, &out, work);
        printf("%.4f\n", (double)out + M_ORIGIN_OUTPUT);
    }
    return 0;
}
"""


@pytest.fixture(scope="module")
def fitted(saep, tmp_path_factory):
    """A minute of milliseconds and a minute of seconds decide a target near nine billion."""
    folder, random = tmp_path_factory.mktemp("exact"), np.random.default_rng(0)
    elapsed, seconds = random.integers(0, 60_000, 400), random.integers(0, 60, 400)
    frame = pd.DataFrame(
        {
            "stamp": STAMP + elapsed,
            "seen": pd.Timestamp("2024-03-05 10:00") + pd.to_timedelta(seconds, "s"),
            "level": random.normal(size=400).round(2),
            "y": TARGET + elapsed / 1000 + seconds,
        }
    )
    frame.to_csv(folder / "rows.csv", index=False)
    effort = ("--preset", "fast", "--rounds", 1, "--steps", 400, "--selection-folds", 1)
    saep("fit", folder / "rows.csv", "--target", "y", *effort, "-o", folder / "m.saep")
    rows = saep.rows("predict", folder / "m.saep", folder / "rows.csv")
    days = (frame.seen - pd.Timestamp(0)) / pd.Timedelta(days=1)
    columns = [frame.stamp.to_numpy(float), days.to_numpy(), frame.level.to_numpy()]
    return folder, frame, columns, np.array([float(row["prediction"]) for row in rows])


def test_predictions_and_metrics_keep_every_digit(saep, fitted):
    folder, frame, columns, predicted = fitted
    error = np.sqrt(np.mean((predicted - frame.y) ** 2))
    assert error < 0.2 * frame.y.std()
    assert saep.json("evaluate", folder / "m.saep", folder / "rows.csv")["rmse"] == pytest.approx(
        error, rel=1e-3
    )
    pruned = saep.json(
        "prune", folder / "m.saep", "--data", folder / "rows.csv", "-o", folder / "s"
    )
    assert pruned["before"]["rmse"] == pytest.approx(error, rel=1e-3)
    np.testing.assert_allclose(
        Model(folder / "m.saep").predict(columns)[:, 0], predicted, rtol=0, atol=0.02
    )


def test_exports_take_origins(saep, fitted):
    folder, _, columns, predicted = fitted
    for name in ("m.c", "m.onnx"):
        saep("export", folder / "m.saep", "-o", folder / name)
    (folder / "relative.c").write_text(RELATIVE)
    run("gcc", "-std=c99", *STRICT, "m.c", "relative.c", "-o", "relative", cwd=folder)
    lines = "\n".join(" ".join(map(str, row)) for row in zip(*columns))
    found = np.array(run(folder / "relative", input=lines.encode()).split(), float)
    np.testing.assert_allclose(found, predicted, rtol=0, atol=1e-3)

    model, floats = Model(folder / "m.saep"), [column.astype(np.float32) for column in columns]
    for found in (by_c(folder, model, floats), by_onnx(folder / "m.onnx", model, floats)):
        np.testing.assert_allclose(found, model.predict(floats), rtol=2**-23)


def test_predict_names_only_columns_that_are_empty_or_far_out(saep, fitted):
    folder, frame, _, _ = fitted

    def warnings(rows):
        rows.to_csv(folder / "new.csv", index=False)
        return saep("predict", folder / "m.saep", folder / "new.csv", "--quiet").stderr

    assert warnings(frame) == warnings(frame[:2].assign(level=None)) == ""
    assert (
        warnings(frame.assign(seen=frame.seen + pd.Timedelta(days=400), level=frame.level + 1))
        == ""
    )
    said = warnings(frame.assign(seen=None, stamp=frame.stamp // 1000)).splitlines()
    assert len(said) == 2
    assert "empty" in said[0] and said[0].endswith(": seen")
    assert "far outside" in said[1] and said[1].endswith(": stamp")
