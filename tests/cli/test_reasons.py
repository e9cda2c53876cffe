"""Reasons against exact Shapley values, drift, and the page that shows both."""

import html
import io
import itertools
import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from model_format import Model
from sklearn.metrics import precision_score, recall_score

FIT = ("--effort", "0.05", "--rounds", "1", "--threads", "1", "--selection-folds", "1")
FIT += ("--no-distil",)
COLUMNS = ["=size", "age", "<b>town", "noise"]


def houses(rows, seed):
    random = np.random.default_rng(seed)
    size, age, noise = random.normal(size=(3, rows)).round(3)
    town = random.choice(["Ely", "</script>", "Rye"], rows, p=[0.5, 0.3, 0.2])
    price = 3 * size + age**2 + size * age + 2 * (town == "Ely") + random.normal(size=rows) / 4
    return pd.DataFrame(dict(zip([*COLUMNS, "price"], (size, age, town, noise, price.round(3)))))


def predicted(saep, model, frame, *options):
    text = saep("predict", model, "-", *options, input=frame.to_csv(index=False)).stdout
    return pd.read_csv(io.StringIO(text))


def effects_of(rows, columns):
    ranks = range(1, len(columns) + 1)
    names, effects = (
        rows[[f"{stem}_{n}" for n in ranks]].to_numpy() for stem in ("reason", "effect")
    )
    return np.stack([(effects * (names == name)).sum(1) for name in columns], 1)


@pytest.fixture(scope="module")
def model(saep, tmp_path_factory):
    path = tmp_path_factory.mktemp("reasons") / "m.saep"
    saep("fit", "-", *FIT, "--target=price", "-o", path, input=houses(2500, 0).to_csv(index=False))
    return path


def test_effects_are_near_the_exact_shapley_values(saep, model):
    rows, others, own = houses(40, 1), houses(150, 2), Model(model)

    def worth(known):
        """Each row's mean prediction, where the other columns are those of other rows."""
        mixed = [
            np.repeat(rows[name].to_numpy(), len(others))
            if name in known
            else np.tile(others[name].to_numpy(), len(rows))
            for name, *_ in own.inputs
        ]
        return own.predict(mixed).reshape(len(rows), -1).mean(1)

    worths = {
        frozenset(known): worth(known)
        for size in range(5)
        for known in itertools.combinations(COLUMNS, size)
    }
    exact = np.zeros((len(rows), 4))
    for order in itertools.permutations(COLUMNS):
        for step, name in enumerate(order):
            gain = worths[frozenset(order[: step + 1])] - worths[frozenset(order[:step])]
            exact[:, COLUMNS.index(name)] += gain / 24
    found = effects_of(predicted(saep, model, rows, "--reasons=4", "--keep-formulas"), COLUMNS)
    assert np.corrcoef(found.ravel(), exact.ravel())[0, 1] > 0.98
    assert np.abs(found - exact).mean() < 0.15 * np.abs(exact).mean() + 0.05


def test_reasons_are_in_order_and_stand_alone(saep, model):
    rows = predicted(saep, model, houses(50, 1), "--reasons", 9, "--threads", 2)
    sizes = rows.filter(like="effect_").abs().to_numpy()
    assert sizes.shape == (50, 4) and (np.diff(sizes) <= 0).all()
    assert "'=size" in set(rows["reason_1"])
    alone = predicted(saep, model, houses(50, 1)[7:8], "--reasons", 2, "--threads", 1)
    assert list(alone.iloc[0]) == list(rows.iloc[7][: alone.shape[1]])


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_effects_add_up(saep, models, tables, task):
    frame = pd.read_csv(tables[f"{task}-test"])
    rows = predicted(
        saep, models(task), frame, "--reasons=99", *["--proba"] * (task != "regression")
    )
    explained = rows.get("p_yes", rows.filter(regex="^p_").max(axis=1))
    explained = rows["prediction"] if task == "regression" else explained
    total = rows["baseline"] + rows.filter(like="effect_").sum(axis=1)
    np.testing.assert_allclose(total, explained, 1e-6, 1e-6)
    assert rows["reason_1"].mode()[0] == "signal"


def test_older_models_and_pictures(saep, models, idx_folder):
    old = Model(path := ROOT / "tests" / "golden" / "regression-f16.saep")
    frame = pd.DataFrame({name: levels[:1] or [None] for name, _, levels in old.inputs})
    rows = predicted(saep, path, frame.assign(row=1), "--reasons=99")
    total = rows["baseline"] + rows.filter(like="effect_").sum(axis=1)
    np.testing.assert_allclose(total, rows["prediction"], 1e-5, 1e-5)
    assert "pictures" in saep("predict", models("idx"), idx_folder, "--reasons=1", status=2).stderr


def moved(saep, model, frame):
    report = saep.json("evaluate", model, "-", input=frame.to_csv(index=False))
    return {column["name"]: column for column in report["drift"]}


def test_drift_is_silent_on_like_rows(saep, model):
    for seed, rows in enumerate([1, 3, 8, 20, 20, 50, 50, 200, 5000], 1):
        assert not moved(saep, model, houses(rows, seed))


def test_drift_names_what_moved(saep, model):
    frame = houses(600, 1)
    frame["age"] += 0.7
    frame.loc[:300, "<b>town"] = "Rye"
    frame.loc[::4, "=size"] = np.nan
    found = moved(saep, model, frame)
    assert set(found) == {"age", "<b>town", "=size"}
    assert found["age"]["median"] == pytest.approx([0, frame["age"].median()], abs=0.08)
    assert found["=size"]["missing"] == pytest.approx([0, 0.25])
    assert found["<b>town"]["level"] == "Rye"
    assert found["<b>town"]["share"] == pytest.approx([0.2, 0.6], abs=0.04)
    assert set(moved(saep, model, houses(600, 1).eval("noise = 2 * noise"))) == {"noise"}
    said = saep("evaluate", model, "-", input=frame.to_csv(index=False)).stdout
    assert "missing or new in 25% of rows, was 0%" in said


def test_a_category_of_many_levels_does_not_cry_wolf(saep, tmp_path):
    def sales(seed, power=1.3):
        random = np.random.default_rng(seed)
        shop = random.zipf(power, 3000) % 900
        return pd.DataFrame(
            {"shop": [f"s{n}" for n in shop], "sold": np.sin(shop) + random.normal(size=3000)}
        )

    path = tmp_path / "m.saep"
    saep("fit", "-", *FIT, "--target=sold", "-o", path, input=sales(0).to_csv(index=False))
    assert not moved(saep, path, sales(1)) and moved(saep, path, sales(1, 2.5))


def test_evaluate_says_when_a_budget_left_no_room_for_drift(saep, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 40))).add_prefix("x")
    path, rows = tmp_path / "m.saep", frame.assign(y=frame.sum(axis=1)).to_csv(index=False)
    saep("fit", "-", *FIT, "--target=y", "--max-bytes=2400", "-o", path, input=rows)
    assert "Drift was not checked" in saep("evaluate", path, "-", input=rows).stdout


def reviews(rows, seed, good=0.5):
    random = np.random.default_rng(seed)
    liked = random.random(rows) < good
    words = [["dull", "awful", "slow", "the", "film"], ["great", "witty", "superb", "the", "film"]]
    notes = [
        " ".join([*random.choice(words[int(own)], 6), f"secret{row}"])
        for row, own in enumerate(liked)
    ]
    return pd.DataFrame({"note": notes, "length": random.normal(size=rows), "liked": liked})


def test_a_text_is_a_reason_and_can_move(saep, tmp_path):
    path, train = tmp_path / "m.saep", reviews(500, 0).to_csv(index=False)
    saep("fit", "-", *FIT, "--target=liked", "--text=note", "-o", path, input=train)
    assert b"secret" not in path.read_bytes()
    assert (predicted(saep, path, reviews(30, 1), "--reasons=1")["reason_1"] == "note").mean() > 0.9
    assert not moved(saep, path, reviews(400, 1))
    assert set(moved(saep, path, reviews(400, 1, good=0.95))) == {"note"}
    saep("show", path, "--html", tmp_path / "p.html", "--data", "-", input=train)
    assert "The columns that matter" in (tmp_path / "p.html").read_text()


def test_the_page_leads_with_the_data(saep, model, tmp_path):
    frame = houses(300, 1)
    frame.loc[2, "price"], frame.loc[41, "price"] = np.nan, 1000
    saep("show", model, "--html", tmp_path / "p.html", "--data=-", input=frame.to_csv(index=False))
    page = (tmp_path / "p.html").read_text()
    assert re.findall("<h2>(.*)</h2>", page)[:7] == [
        *("Test rows", "Drift", "The columns that matter", "What the leading columns do"),
        *("Residuals", "The worst mistakes", "Held-out rows"),
    ]
    assert re.search(r">([^<>]+)</text>\n<rect", page.partition("Importance")[2])[1] == "=size"
    cells = re.findall(r">([^<>\n]+)</(?:t[dh]|b|strong)>", page.partition("The worst mistakes")[2])
    assert cells[8:10] == ["42", "1000"] and cells[12] == str(frame.loc[41, "=size"])
    assert "<b>town" not in page and "</script>" not in page and "&lt;/script&gt;" in page
    assert "--html" in saep("show", model, "--data=-", status=2).stderr


def test_the_page_of_pictures(saep, models, idx_folder, tmp_path):
    saep("show", models("idx"), "--html", tmp_path / "p.html", "--data", idx_folder)
    titles = re.findall("<h2>(.*)</h2>", (tmp_path / "p.html").read_text())
    assert titles[:2] == ["Test rows", "Calibration"]


# It comes before the page's policy, which then holds for the page's own script.
DRAG = """<script>addEventListener("load", () => {
  const read = () => ["least", "precision", "recall"].map(id => +document.getElementById(id).textContent);
  const seen = [read()], svg = document.querySelector("#threshold svg"), box = svg.getBoundingClientRect();
  svg.dispatchEvent(new PointerEvent("pointermove", {buttons: 1, clientX: box.right, clientY: box.top + box.height / 2}));
  seen.push(read());
  const slider = document.querySelector("#threshold input");
  slider.value = 20;
  slider.dispatchEvent(new Event("input"));
  document.body.dataset.probe = JSON.stringify([...seen, read()]);
})</script>"""


def test_the_threshold_can_be_dragged(saep, models, tables, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium")
    frame = pd.read_csv(tables["binary-test"])
    frame["signal"] = np.random.default_rng(0).normal(frame["signal"] / 3, 0.3)
    page = tmp_path / "p.html"
    saep("show", models("binary"), "--html", page, "--data=-", input=frame.to_csv(index=False))
    page.write_text(page.read_text().replace('"utf-8">', '"utf-8">' + DRAG, 1))
    command = [browser, "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]
    command += ["--disable-background-networking", f"--user-data-dir={tmp_path / 'profile'}"]
    done = subprocess.run([*command, page.as_uri()], capture_output=True, timeout=120, check=True)
    seen = json.loads(html.unescape(re.search('data-probe="([^"]*)"', done.stdout.decode())[1]))
    assert seen[1][0] < seen[0][0] < seen[2][0]
    scores = predicted(saep, models("binary"), frame, "--proba")["p_yes"]
    for least, precision, recall in seen:
        picked = scores >= scores[(scores - least).abs().idxmin()]
        expected = [
            100 * score(frame["answer"] == "yes", picked)
            for score in (precision_score, recall_score)
        ]
        assert [precision, recall] == pytest.approx(expected, abs=1.1)
