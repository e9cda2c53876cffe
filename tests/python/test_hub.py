"""A backbone by its name on the hub, with a stand-in for huggingface_hub."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from saep import SAEPClassifier, UsageError
from saep._hub import backbone_folder

NAME = "timm/resnet18.a1_in1k"


@pytest.fixture
def downloads(monkeypatch, tmp_path):
    """What was asked of the hub, which has only NAME."""
    asked = []

    def snapshot_download(name, *, allow_patterns):
        asked.append((name, sorted(allow_patterns)))
        if name != NAME:
            raise OSError("404")
        return str(tmp_path / "cache")

    stand_in = SimpleNamespace(snapshot_download=snapshot_download)
    monkeypatch.setitem(sys.modules, "huggingface_hub", stand_in)
    monkeypatch.chdir(tmp_path)
    return asked


def test_a_name_downloads_three_files(downloads, tmp_path):
    assert backbone_folder(NAME) == str(tmp_path / "cache")
    assert downloads == [(NAME, ["README.md", "config.json", "model.safetensors"])]
    with pytest.raises(UsageError, match="no folder timm/other.*404"):
        backbone_folder("timm/other")


def test_a_path_downloads_nothing(downloads):
    Path(NAME).mkdir(parents=True)
    Path("models").mkdir()
    paths = ["models/slip", "./a/b", "/a/b", "a/b/c", "a/model.safetensors", "resnet18"]
    for given in (None, NAME, Path("timm/other"), *paths):
        assert backbone_folder(given) == given
    assert not downloads


@pytest.mark.usefixtures("downloads")
def test_without_the_package_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(UsageError, match="pip install huggingface_hub"):
        backbone_folder(NAME)


def test_an_estimator_downloads_only_to_fit(downloads, tmp_path):
    writers = runpy.run_path(str(Path(__file__).parents[1] / "cli" / "backbones.py"))
    writers["write_resnet"](tmp_path / "cache")
    X = np.random.default_rng(0).integers(0, 256, (60, 16, 16, 3), np.uint8)
    model = SAEPClassifier(backbone=NAME, effort=0.01, rounds=1, n_jobs=1)
    assert not downloads
    model.fit(X, np.arange(60) % 2).predict(X)
    assert len(downloads) == 1
    assert model.backbone == NAME
