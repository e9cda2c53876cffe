"""Photos from a backbone, beside a frozen one with logistic regression and training from nothing.

Each DATA is a tar file with train/CLASS/ and test/CLASS/. With --normal, the detector learns from
that class alone, beside nearest neighbours on the same pooled features.
"""

import argparse
import tarfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from common import fit
from numpy.typing import NDArray
from PIL import Image, ImageOps
from safetensors.torch import load_file
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SIDE = 224
Part = tuple[NDArray[Any], NDArray[np.str_]]


def pooled_features(backbone: Path, data: Path) -> tuple[Part, Part]:
    """Of each photo's central square, by timm."""
    network = timm.create_model(f"local-dir:{backbone}", num_classes=0).eval()
    network.load_state_dict(load_file(backbone / "model.safetensors"), strict=False)
    mean, deviation = (np.array(network.pretrained_cfg[key]) for key in ("mean", "std"))
    features, names = [], []
    with tarfile.open(data) as archive, torch.inference_mode():
        for item in filter(tarfile.TarInfo.isfile, archive):
            photo = Image.open(archive.extractfile(item)).convert("RGB")
            pixels = (np.array(ImageOps.fit(photo, (SIDE, SIDE))) / 255 - mean) / deviation
            features.append(network(torch.tensor(pixels).float().permute(2, 0, 1)[None])[0].numpy())
            names.append(item.name.split("/")[-3:-1])
    parts, classes = np.array(names).T
    train = parts == "train"
    return (np.array(features)[train], classes[train]), (
        np.array(features)[~train],
        classes[~train],
    )


def show(data: Path, run: str, figure: float, size: int, seconds: float) -> None:
    print(f"| {data.stem} | {run} | {figure:.4f} | {size:,} | {seconds:.0f} s |", flush=True)


def classify(backbone: Path, data: Path, runs: list[str]) -> None:
    for run in runs:
        if run == "peer":
            began = time.perf_counter()
            train, test = pooled_features(backbone, data)
            head = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000))
            size = (backbone / "model.safetensors").stat().st_size
            show(data, run, head.fit(*train).score(*test), size, time.perf_counter() - began)
            continue
        budget = run.removeprefix("nothing-")
        options = [] if budget == "default" else ["--max-bytes", budget]
        report = fit(data, *options, *(["--backbone", backbone] if budget == run else []))
        show(data, run, report["test"]["accuracy"], report["bytes"], report["wall"])


def detect(backbone: Path, data: Path, normal: str) -> None:
    report = fit(data, "--backbone", backbone, "--task", "anomaly", "--classes", normal)
    show(data, "saep", report["test"]["auc"], report["bytes"], report["wall"])
    (train, known), (test, classes) = pooled_features(backbone, data)
    for metric in ("euclidean", "cosine"):
        for count in (1, 5):
            nearest = NearestNeighbors(n_neighbors=count, metric=metric).fit(train[known == normal])
            auc = roc_auc_score(classes != normal, nearest.kneighbors(test)[0].mean(axis=1))
            print(f"| {data.stem} | {count} nearest, {metric} | {auc:.4f} | | |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backbone", type=Path)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--runs", default="peer,default,1M,256k,nothing-256k")
    parser.add_argument("--normal", metavar="CLASS")
    arguments = parser.parse_args()
    print(f"| Data | Run | {'AUC' if arguments.normal else 'Accuracy'} | Bytes | Time |")
    print("|---" * 5 + "|")
    for data in arguments.data:
        if arguments.normal:
            detect(arguments.backbone, data, arguments.normal)
        else:
            classify(arguments.backbone, data, arguments.runs.split(","))


if __name__ == "__main__":
    main()
