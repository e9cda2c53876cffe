"""saep's work in PyTorch. Data is in memory before the clock starts, and the layers are warm."""

import math
import time
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

STEPS, BATCH, RATE, CLASSES = 5000 // 7, 64, 0.003, 10
Pictures = tuple[NDArray[np.uint8], NDArray[np.uint8]]


def tensors(data: Pictures) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(data[0]).unsqueeze(1) / 255, torch.from_numpy(data[1]).long()


def candidate(space: str, depth: int) -> nn.Module:
    layers: list[nn.Module] = [nn.Flatten()] if space == "mlp" else []
    for level in range(depth):
        if space == "mlp":
            layers += [nn.Linear(32 if level else 784, 32), nn.ReLU(inplace=True)]
        else:
            layers += [nn.Conv2d(16 if level else 1, 16, 3, padding=1), nn.ReLU(inplace=True)]
    if space == "cnn-pool":
        layers += [nn.MaxPool2d(2), nn.Flatten(), nn.Linear(3136, 64), nn.ReLU(inplace=True)]
    features = {"mlp": 32, "cnn": 12544, "cnn-pool": 64}[space]
    network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(features, CLASSES))
    start = nn.init.xavier_uniform_ if space == "mlp" else nn.init.kaiming_normal_
    for name, parameter in network.named_parameters():
        (start if name.endswith("weight") else nn.init.zeros_)(parameter)
    return network.to(memory_format=torch.channels_last)


def descend(
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    data: tuple[Tensor, Tensor],
    batches: Tensor,
    rate_at: Callable[[float], float],
) -> None:
    for step, rows in enumerate(batches):
        optimizer.param_groups[0]["lr"] = rate_at(step / len(batches))
        optimizer.zero_grad()
        cross_entropy(network(data[0][rows]), data[1][rows]).backward()
        optimizer.step()


def shuffled(rows: int, steps: int, batch: int) -> Tensor:
    epochs = [torch.randperm(rows) for _ in range(steps * batch // rows + 1)]
    return torch.cat(epochs)[: steps * batch].view(steps, batch)


def trained(space: str, depth: int, data: tuple[Tensor, Tensor], steps: int = STEPS) -> nn.Module:
    network, batches = candidate(space, depth), shuffled(len(data[1]), steps, BATCH)
    if space == "mlp":
        rmsprop = torch.optim.RMSprop(network.parameters(), alpha=0.9, foreach=True)
        descend(network, rmsprop, data, batches, lambda _: RATE)
    else:
        momentum = torch.optim.SGD(network.parameters(), momentum=0.9, fused=True)
        descend(network, momentum, data, batches, lambda t: RATE * math.cos(math.pi * t / 2) ** 2)
    return network


def outputs(network: nn.Module, inputs: Tensor) -> Tensor:
    with torch.inference_mode():
        return torch.cat([network.eval()(block) for block in inputs.split(256)])


def accuracy(networks: list[nn.Module], test: Pictures) -> float:
    inputs, labels = tensors(test)
    votes = torch.stack([outputs(network, inputs) for network in networks]).sum(0).argmax(1)
    return float((votes == labels).float().mean())


def search(
    space: str, rounds: list[list[int]], train: Pictures, test: Pictures
) -> tuple[float, float]:
    """Seconds and test accuracy of the unpruned search over each round's given depths."""
    data = tensors(train)
    trained(space, 1, data, steps=5)
    began, members, total = time.perf_counter(), [], torch.zeros(len(data[1]), CLASSES)
    for size, depths in enumerate(rounds, 1):
        networks = [trained(space, depth, data) for depth in depths]
        totals = [total + outputs(network, data[0]) for network in networks]
        best = int(torch.stack([cross_entropy(t / size, data[1]) for t in totals]).argmin())
        total = totals[best]
        members.append(networks[best])
    return time.perf_counter() - began, accuracy(members, test)


class Stage(nn.Module):
    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        self.down = nn.Sequential(
            nn.Conv2d(inputs, channels, 3, padding=1, bias=False),
            nn.MaxPool2d(2),
            nn.BatchNorm2d(channels),
            nn.ReLU(inplace=True),
        )
        self.branch = nn.Sequential(
            nn.Conv2d(channels, channels, 3, padding=1, bias=False),
            nn.BatchNorm2d(channels),
            nn.ReLU(inplace=True),
        )

    def forward(self, pictures: Tensor) -> Tensor:
        smaller: Tensor = self.down(pictures)
        return smaller + self.branch(smaller)


def timed(network: nn.Module, data: tuple[Tensor, Tensor], steps: int, batch: int) -> float:
    """Fused Adam is a cheaper step than saep's Muon, which favours PyTorch."""
    adam = torch.optim.Adam(network.parameters(), fused=True)
    descend(network, adam, data, shuffled(len(data[1]), 3, batch), lambda _: 1e-4)
    began = time.perf_counter()
    descend(network, adam, data, shuffled(len(data[1]), steps, batch), lambda t: 0.01 * (1 - t))
    return time.perf_counter() - began


def image_epoch(
    steps: int, train: Pictures, test: Pictures, compiled: bool = False
) -> tuple[float, float]:
    """Compiling is left out of the time."""
    stages = [Stage(1, 16), Stage(16, 32), Stage(32, 48)]
    network = nn.Sequential(*stages, nn.Flatten(), nn.Linear(48 * 9, CLASSES))
    network = network.to(memory_format=torch.channels_last)
    if compiled:
        network.compile()
    seconds = timed(network, tensors(train), steps, 128)
    with torch.compiler.set_stance("force_eager"):
        return seconds, accuracy([network], test)


class Blend(nn.Module):
    """A piecewise-linear embedding: two neighbouring rows of each column's table, blended."""

    def __init__(self, columns: int, knots: int = 40, width: int = 4) -> None:
        super().__init__()
        line = torch.linspace(-1.7, 1.7, knots + 1).view(1, -1, 1) * torch.randn(columns, 1, width)
        self.table = nn.Parameter(line.flatten(0, 1))
        self.starts = torch.arange(columns) * (knots + 1)

    def forward(self, positions: Tensor) -> Tensor:
        low = positions.long() + self.starts
        below, above = (nn.functional.embedding(low + step, self.table) for step in (0, 1))
        return torch.lerp(below, above, positions.frac().unsqueeze(2)).flatten(1)


def table_candidate(values: NDArray[np.float32], labels: NDArray[np.int64], steps: int) -> float:
    ranks = torch.from_numpy(values).argsort(0).argsort(0)
    hidden = [nn.Linear(4 * values.shape[1], 64), nn.SiLU(), nn.Dropout(0.05)]
    hidden += [nn.Linear(64, 64), nn.SiLU(), nn.Dropout(0.05)]
    network = nn.Sequential(Blend(values.shape[1]), *hidden, nn.Linear(64, 2))
    return timed(network, (ranks * (39 / len(values)), torch.from_numpy(labels)), steps, 128)
