"""Times a plug-in against PyTorch on the same card, and against two of the processor's cores.

The workloads are those of bench/gpu.c. Neither side's time includes starting the device.
"""

import argparse
import math
import subprocess
import time

import torch
from torch import nn

ROUNDS, FOLDS, DEPTHS = 7, 5, (1, 2)
STEPS, BATCH, TRAIN, HELD, SIDE, CLASSES, RATE = 714, 64, 48000, 12000, 28, 10, 0.003
UNITS, CHANNELS, WARM_STEPS = 32, 16, 3


def build(space: str, depth: int) -> nn.Module:
    layers: list[nn.Module] = []
    if space == "mlp":
        for level in range(depth):
            layers += [nn.Linear(UNITS if level else SIDE * SIDE, UNITS), nn.ReLU()]
        return nn.Sequential(nn.Flatten(), *layers, nn.Linear(UNITS, CLASSES))
    for level in range(depth):
        layers += [nn.Conv2d(CHANNELS if level else 1, CHANNELS, 3, padding=1), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(SIDE * SIDE * CHANNELS, CLASSES))


def train(
    space: str, depth: int, steps: int, data: tuple[torch.Tensor, torch.Tensor, int], graphs: bool
) -> None:
    """One candidate, with its rows on the device and no wait between steps."""
    pictures, labels, held = data
    device = pictures.device
    network = build(space, depth).to(device)
    rate = torch.tensor(RATE, device=device) if graphs else RATE
    optimizer = (
        torch.optim.RMSprop(network.parameters(), RATE, 0.9, capturable=graphs)
        if space == "mlp"
        else torch.optim.SGD(network.parameters(), rate, 0.9, fused=True)
    )
    batches = (held + torch.randperm(len(labels) - held, device=device)).split(BATCH)[:steps]

    def step(rows: torch.Tensor) -> None:
        optimizer.zero_grad()
        nn.functional.cross_entropy(network(pictures[rows]), labels[rows]).backward()
        optimizer.step()

    graph, recorded_rows = None, batches[0].clone()
    for index, rows in enumerate(batches):
        cosine = RATE * (1 + math.cos(math.pi * index / steps)) / 2
        if isinstance(rate, torch.Tensor) and space == "cnn":
            rate.fill_(cosine)
        elif space == "cnn":
            optimizer.param_groups[0]["lr"] = cosine
        if graphs and index == WARM_STEPS:
            graph = torch.cuda.CUDAGraph()
            graph.capture_begin()
            step(recorded_rows)
            graph.capture_end()
        if graph is not None and len(rows) == BATCH:
            recorded_rows.copy_(rows)
            graph.replay()
        else:
            step(rows)
    with torch.no_grad():
        torch.cat([network(block) for block in pictures[:held].split(1024)]).cpu()


def torch_seconds(space: str, share: float, graphs: bool) -> float:
    torch.backends.cudnn.benchmark = True
    steps, held = max(1, int(share * STEPS)), max(1, int(share * HELD))
    with torch.cuda.stream(torch.cuda.Stream()):  # the default stream cannot be recorded
        pictures = torch.rand(max(1, int(share * TRAIN)) + held, 1, SIDE, SIDE, device="cuda")
        data = pictures, torch.randint(CLASSES, (len(pictures),), device="cuda"), held
        for depth in DEPTHS:
            train(space, depth, min(steps, 10), data, graphs)
        began = time.perf_counter()
        for depth in DEPTHS * ROUNDS * FOLDS:
            train(space, depth, steps, data, graphs)
        return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="bench/gpu.c, built")
    parser.add_argument("--device", default="cuda", choices=["cuda", "opencl"])
    parser.add_argument("--share", type=float, default=1, help="scales the steps and the rows")
    options = parser.parse_args()

    def seconds(device: str, workload: str) -> float:
        command = [options.program, device, workload, str(options.share)]
        return float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    def report(title: str, ours: float, rival: str, theirs: float) -> None:
        print(f"{title}: {options.device} {ours:.2f} s, {rival} {theirs:.2f} s", end=", ")
        print(f"{theirs / ours:.2f} times as fast", flush=True)

    for space in ("mlp", "cnn"):
        ours = seconds(options.device, space)
        for graphs, rival in ((False, "PyTorch"), (True, "PyTorch with CUDA graphs")):
            theirs = torch_seconds(space, options.share, graphs)
            report(f"five folds of {space}", ours, rival, theirs)
    ours = seconds(options.device, "image")
    report("one image network", ours, "two cores", seconds("cpu", "image"))


if __name__ == "__main__":
    main()
