"""Fitting from a backbone. Tiny ones with random weights stand in for trained ones."""

import base64
import io
import re
import shutil

import numpy as np
import pytest
from backbones import write_mobilenet, write_resnet
from conftest import make_pictures, write_csv
from exported import assert_exports_agree, by_command
from model_format import Model
from PIL import Image
from sklearn.metrics import roc_auc_score

QUICK = ("--image-size", 32, "--effort", 0.3, "--steps", 64)


def make_photos(count, seed=0):
    """Shapes on noise, with a tint that tells nothing."""
    pixels, labels = make_pictures(count, seed, size=16)
    tints = np.random.default_rng(seed).uniform(0.7, 1, (count, 1, 1, 3))
    return (pixels.repeat(3, 1).repeat(3, 2)[..., None] * tints).astype(np.uint8), labels


def write_folder(folder, pixels, labels):
    for index, (picture, label) in enumerate(zip(pixels, labels)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(folder / str(label) / f"{index:03}.png")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("transfer")
    write_resnet(folder / "resnet", widths=(16, 24, 32, 40), blocks=(2, 2, 1, 2), side=64)
    write_resnet(folder / "bottlenecks", widths=(8, 16, 16, 16), deep=True)
    write_mobilenet(folder / "mobilenet", width=16)
    write_folder(folder / "photos" / "train", *make_photos(60))
    write_folder(folder / "photos" / "test", *make_photos(45, 1))
    return folder


def fit(saep, files, model, *options, backbone="resnet", data=None):
    data = data or files / "photos"
    return saep.json("fit", data, "--backbone", files / backbone, *options, "-o", model)


def tried(report):
    return [one["architecture"] for step in report["rounds"] for one in step["candidates"]]


@pytest.mark.parametrize("backbone", ["resnet", "bottlenecks", "mobilenet"])
def test_a_model_learns_and_runs_everywhere(saep, files, tmp_path, backbone):
    path = tmp_path / "m.saep"
    report = fit(saep, files, path, *QUICK, "--pruner", "none", backbone=backbone)
    assert report["test"]["accuracy"] > 0.85
    assert report["backbone"]["name"].endswith(".random")
    assert report["backbone"]["licence"] == "apache-2.0"
    assert str(files).encode() not in path.read_bytes()
    assert any(member["architecture"].startswith("fine-tuned") for member in report["members"])
    model = Model(path)
    wanted = by_command(saep, path, model, model.rows(), tmp_path)
    assert_exports_agree(saep, path, tmp_path, wanted, 1e-3)
    assert saep.json("evaluate", path, files / "photos", "--integer")["accuracy"] > 0.85


def test_heads_share_the_trunk_and_the_shallow_ones_need_less_of_it(saep, files, tmp_path):
    path = tmp_path / "m.saep"
    report = fit(saep, files, path, *QUICK, "--rounds", 1, "--no-compact")
    names = tried(report)
    assert [re.search(r"up to (\d+)", name)[1] for name in names] == ["7", "6", "5", "3"]
    report = fit(saep, files, path, *QUICK, "--rounds", 2, "--pruner", "none", "--no-compact")
    own = [member["parameters"] for member in report["members"]]
    assert len(own) == 2
    assert report["parameters"] < max(own) + 0.1 * min(own)


@pytest.mark.parametrize("limit", [6000, 14000, 40000])
def test_a_budget_of_bytes_is_met(saep, files, tmp_path, limit):
    path = tmp_path / "m.saep"
    report = fit(saep, files, path, *QUICK, "--max-bytes", limit)
    assert path.stat().st_size <= limit
    assert report["test"]["accuracy"] > 0.8
    assert limit != 14000 or any(name.startswith("distilled") for name in tried(report))


def test_budgets_of_ram_and_operations_lower_the_size(saep, files, tmp_path):
    path = tmp_path / "m.saep"
    budgets = ("--max-bytes", "24k", "--max-ram", "12k", "--max-operations", 900000)
    report = fit(saep, files, path, "--effort", 1, "--steps", 16, *budgets)
    assert report["inputs"][0]["height"] < 64
    assert report["flash"] <= 24 * 1024
    assert report["ram"] <= 12 * 1024
    assert report["operations"] <= 900000
    detector = fit(saep, files, tmp_path / "d.saep", "--task", "anomaly", "--max-ram", "20k")
    assert detector["ram"] <= 20 * 1024
    again = saep.json("evaluate", path, files / "photos")
    assert report["test"]["log_loss"] == again["log_loss"]


def test_the_held_out_figure_is_not_flattered_on_labels_that_mean_nothing(saep, files, tmp_path):
    write_folder(
        tmp_path / "noise", make_photos(90)[0], np.random.default_rng(5).integers(0, 2, 90)
    )
    options = ("--image-size", 32, "--steps", 400, "--max-bytes", "14k")
    report = fit(saep, files, tmp_path / "m.saep", *options, data=tmp_path / "noise")
    assert report["held_out"]["accuracy"] < 0.65


def test_threads_and_a_checkpoint_change_no_byte(saep, files, tmp_path):
    options = (*QUICK, "--max-bytes", "14k", "--checkpoint", tmp_path / "kept")
    for name, more in (("a", ("--threads", 1)), ("b", ("--threads", 3))):
        fit(saep, files, tmp_path / name, *options, *more)
        shutil.rmtree(tmp_path / "kept") if name == "a" else None
    report = fit(saep, files, tmp_path / "c", *options)
    assert report["jobs"]["trained"] == 0
    assert len({(tmp_path / name).read_bytes() for name in "abc"}) == 1


def test_a_time_limit_that_is_already_past_still_gives_trained_heads(saep, files, tmp_path):
    options = ("--image-size", 32, "--rounds", 1, "--time-limit")
    late, early = (fit(saep, files, tmp_path / "m.saep", *options, limit) for limit in (1e-3, 1e3))
    assert late["held_out"]["log_loss"] < 2 * early["held_out"]["log_loss"] + 0.02


def test_grey_pictures_numbers_and_a_sample_of_many(saep, files, tmp_path):
    pixels, labels = make_pictures(1500, size=16)
    np.save(tmp_path / "x.npy", pixels)
    write_csv(tmp_path / "y.csv", {"y": 10 * labels + np.arange(1500) % 7 / 7})
    options = ("--labels", tmp_path / "y.csv", "--image-size", 16, "--effort", 1e-5, "--rounds", 2)
    report = fit(saep, files, tmp_path / "m.saep", *options, data=tmp_path / "x.npy")
    assert report["inputs"][0]["channels"] == 1
    assert report["held_out"]["r2"] > 0.7


def test_a_detector_finds_a_fault_and_shows_where(saep, files, tmp_path):
    random = np.random.default_rng(0)
    good = random.normal(120, 12, (70, 64, 64, 3)).astype(np.uint8)
    write_folder(tmp_path / "parts", good[:40], ["."] * 40)
    good[55:, 40:52, 8:20] = (250, 20, 20)
    write_folder(tmp_path / "checked", good[40:], ["good"] * 15 + ["stained"] * 15)
    path = tmp_path / "m.saep"
    fit(saep, files, path, "--task", "anomaly", data=tmp_path / "parts")
    rows = saep.rows("predict", path, tmp_path / "checked")
    stained = ["stained" in row["file"] for row in rows]
    assert roc_auc_score(stained, [float(row["score"]) for row in rows]) == 1
    alarms = np.array([row["prediction"] == "1" for row in rows])
    assert alarms[stained].all() and alarms.sum() <= 15 + 2

    saep("show", path, "--html", tmp_path / "m.html", "--data", tmp_path / "checked")
    page = (tmp_path / "m.html").read_text()
    pictures = re.findall('data:image/png;base64,([^"]*)"><figcaption>(.*?):', page)
    assert ["stained" in name for _, name in pictures] == [True] * 8 + [False] * 2
    both = np.array(Image.open(io.BytesIO(base64.b64decode(pictures[0][0], validate=True))), int)
    assert np.array_equal(both[:, :64], Image.open(tmp_path / "checked" / pictures[0][1]))
    heat = both[:, 64:, 0] - both[:, 64:, 1]
    down, across = np.unravel_index(heat.argmax(), heat.shape)
    assert abs(down - 46) <= 12 and abs(across - 14) <= 12
    assert heat[:16, 48:].max() < heat.max() / 3

    model = Model(path)
    assert_exports_agree(
        saep, path, tmp_path, by_command(saep, path, model, model.rows(), tmp_path), 0.02
    )


def test_what_does_not_suit_a_backbone_is_refused(saep, files, tmp_path):
    path, photos, backbone = tmp_path / "m.saep", files / "photos", ("--backbone", files / "resnet")
    fit(saep, files, tmp_path / "like.saep", *QUICK, "--rounds", 1)
    write_csv(tmp_path / "t.csv", {"x": np.arange(40), "y": np.arange(40) % 2})
    for arguments, words in (
        ((photos, "--task", "anomaly"), "needs --backbone"),
        ((photos, "--space", "backbone"), "needs --backbone"),
        ((photos, *backbone, "--space", "cnn"), "does not suit --backbone"),
        ((photos, *backbone, "--max-bytes", 700), "the least for this data"),
        ((photos, "--like", tmp_path / "like.saep"), "began from resnet18.random"),
        ((tmp_path / "t.csv", "--target", "y", *backbone), "is for pictures"),
    ):
        done = saep("fit", *arguments, "-o", path, status=None)
        assert done.returncode and words in done.stderr, done.stderr
        assert not path.exists()


def test_few_photos_get_a_line_of_advice(saep, files, picture_folder, tmp_path):
    for data, advised in ((files / "photos", True), (picture_folder, False)):
        said = saep(
            "fit", data, "--steps", 2, "--rounds", 1, "--width", 2, "-o", tmp_path / "m.saep"
        ).stderr
        assert ("--backbone" in said) == advised
