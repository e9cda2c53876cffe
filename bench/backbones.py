"""Backbones against timm: the same features, and the time that one thread takes.

backbones.py agree [FOLDER...]    these folders, or else each architecture with random weights
backbones.py predict FOLDER...    against PyTorch and onnxruntime, at 224 x 224
backbones.py train                a step of ResNet-18's first stages, against PyTorch

Build the driver first: ninja -C build bench_backbones
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import timm
import torch
from common import SAEP
from safetensors.torch import load_file, save_file

DRIVER = Path(SAEP).parent / "bench" / "backbones"
TOLERANCE = 1e-3
ROUNDS = 3
ARCHITECTURES = [
    *(f"resnet{depth}" for depth in (18, 26, 34, 50, 101, 152, 200)),
    *(f"resnet{depth}{stem}" for depth in (50, 101, 152) for stem in "cs"),
    "wide_resnet50_2",
    "wide_resnet101_2",
    *timm.list_models(["mobilenetv[12]_*", "mobilenetv3_[sl]*", "mobilenetv4_conv_[sml]*"]),
]


def drive(*arguments: object, pictures: bytes = b"") -> bytes:
    command = [str(DRIVER), *map(str, arguments)]
    return subprocess.run(command, input=pictures, stdout=subprocess.PIPE, check=True).stdout


def load(folder: Path) -> tuple[Any, dict[str, Any]]:
    config = json.loads((folder / "config.json").read_text())
    model = timm.create_model(config["architecture"], num_classes=0)
    weights = load_file(folder / "model.safetensors")
    model.load_state_dict({name: weights[name] for name in model.state_dict()})
    return model.eval(), config["pretrained_cfg"]


def write_random(architecture: str, model: Any, folder: Path) -> None:
    """Batch norm's statistics are near those of the data, so that no layer's values die out."""
    norms = [module for module in model.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    with torch.no_grad():
        for norm in norms:
            norm.momentum = 1
            norm.weight.uniform_(0.2, 1)
            norm.bias.normal_(0.5, 0.5)
        model(torch.randn(4, 3, 64, 64))
        for norm in norms:
            norm.running_mean.add_(0.1 * torch.randn_like(norm.running_mean))
            norm.running_var.mul_(1 + torch.rand_like(norm.running_var)).add_(0.05)
    config = {"architecture": architecture, "pretrained_cfg": model.pretrained_cfg}
    (folder / "config.json").write_text(json.dumps(config))
    save_file(model.state_dict(), folder / "model.safetensors")
    model.eval()


def agrees(name: str, folder: Path, model: Any, config: dict[str, Any], side: int) -> bool:
    pictures = torch.rand(2, side, side, 3)
    standard = (pictures - torch.tensor(config["mean"])) / torch.tensor(config["std"])
    with torch.inference_mode():
        theirs = model(standard.permute(0, 3, 1, 2)).numpy()
    written = drive("features", folder, side, pictures=pictures.numpy().tobytes())
    error = np.abs(np.frombuffer(written, np.float32).reshape(theirs.shape) - theirs).max()
    print(f"{name:42} largest feature {np.abs(theirs).max():8.3f}, error {error:.1e}", flush=True)
    return bool(error <= TOLERANCE)


def agree(folders: list[Path]) -> None:
    results = [agrees(folder.name, folder, *load(folder), 224) for folder in folders]
    for architecture in [] if folders else ARCHITECTURES:
        with tempfile.TemporaryDirectory() as scratch:
            model = timm.create_model(architecture, num_classes=0)
            write_random(architecture, model, Path(scratch))
            results.append(agrees(architecture, Path(scratch), model, model.pretrained_cfg, 75))
    sys.exit(not all(results))


def timer(call: Callable[[], object], rows: int) -> Callable[[], float]:
    def seconds() -> float:
        times: list[float] = []
        while len(times) < 2 or sum(times) < 0.3:
            began = time.thread_time()
            call()
            times.append(time.thread_time() - began)
        return min(times) / rows

    return seconds


def race(title: str, arguments: list[object], peers: dict[str, Callable[[], float]]) -> None:
    """In turns, so that a busy machine slows all alike."""
    runners = {"saep": lambda: float(json.loads(drive(*arguments))["seconds"])} | peers
    least = np.min([[run() for run in runners.values()] for _ in range(ROUNDS)], axis=0)
    ratios = [
        f"{name} {seconds / least[0]:.2f} x" for name, seconds in zip(peers, least[1:], strict=True)
    ]
    print(f"{title:52} {1e3 * least[0]:7.2f} ms a picture; {', '.join(ratios)}", flush=True)


def predict(folder: Path, rows: int) -> None:
    model = load(folder)[0]
    pictures = torch.randn(rows, 3, 224, 224)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.NamedTemporaryFile() as file:
        torch.onnx.export(model, (pictures,), file.name, input_names=["x"], dynamo=False)
        session = onnxruntime.InferenceSession(file.name, options)
    model = model.to(memory_format=torch.channels_last)
    last = pictures.contiguous(memory_format=torch.channels_last)
    peers = {
        "PyTorch": timer(lambda: model(last), rows),
        "onnxruntime": timer(lambda: session.run(None, {"x": pictures.numpy()}), rows),
    }
    with torch.inference_mode():
        race(f"{folder.name}, {rows} at a time", ["predict", folder, 224, rows], peers)


def train(channels: tuple[int, ...], stages: int, side: int, rows: int) -> None:
    """PyTorch's network has no batch norm either."""
    whole: Any = timm.create_model("resnet18", num_classes=0, channels=channels)
    whole.conv1 = torch.nn.Conv2d(3, channels[0], 7, 2, 3, bias=False)
    whole.bn1 = torch.nn.BatchNorm2d(channels[0])
    whole.layer1[0] = timm.models.resnet.BasicBlock(channels[0], channels[0])
    with tempfile.TemporaryDirectory() as scratch:
        write_random("resnet18", whole, Path(scratch))
        for module in list(whole.modules()):
            for name, child in list(module.named_children()):
                if isinstance(child, torch.nn.BatchNorm2d):
                    setattr(module, name, torch.nn.Identity())
                elif isinstance(child, torch.nn.Conv2d):
                    child.bias = torch.nn.Parameter(torch.zeros(child.out_channels))
        model: Any = torch.nn.Sequential(*list(whole.children())[: 4 + stages])
        model = model.to(memory_format=torch.channels_last)
        pictures = torch.randn(rows, 3, side, side).contiguous(memory_format=torch.channels_last)

        def step() -> None:
            model.zero_grad()
            model(pictures).sum().backward()

        title = f"{channels[:stages]} at {side} pixels, {rows} at a time"
        race(title, ["train", scratch, side, rows, 2 * stages], {"PyTorch": timer(step, rows)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["agree", "predict", "train"])
    parser.add_argument("folders", nargs="*", type=Path)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    if arguments.what == "agree":
        agree(arguments.folders)
    elif arguments.what == "predict":
        for folder in arguments.folders:
            for rows in (1, 8):
                predict(folder, rows)
    else:
        for channels in ((64, 128, 256, 512), (24, 40, 88, 168)):
            for stages, side, rows in ((3, 64, 32), (4, 96, 16), (4, 160, 8)):
                train(channels, stages, side, rows)


if __name__ == "__main__":
    main()
