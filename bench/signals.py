"""Test accuracy, bytes and seconds of `saep fit` beside aeon's MiniRocket, in the same run.

SUITE holds a folder for each set, with train.ts.xz and test.ts.xz. MiniRocket has its default
9,996 features and a cross-validated ridge head. Where lengths differ it is run on padded and on
stretched signals, and the better one counts. Its bytes are its weights and thresholds as float32,
and its seconds leave out reading and compiling, while saep's are the whole command's.
"""

import argparse
import lzma
import time
from pathlib import Path

import numpy as np
import pandas as pd
from aeon.classification.convolution_based import MiniRocketClassifier
from common import fit
from numpy.typing import NDArray

SETTINGS = {"default": (), "16 kB": ("--max-bytes", 16000), "fast": ("--preset", "fast")}
Signals = list[NDArray[np.float64]]
FEATURES = 9996


def read_part(path: Path) -> tuple[Signals, NDArray[np.str_]]:
    text = lzma.decompress(path.read_bytes()).decode()
    cases = [line.split(":") for line in text[text.lower().index("@data") :].split()[1:]]
    signals = [np.loadtxt(case[:-1], delimiter=",", ndmin=2) for case in cases]
    return signals, np.array([case[-1] for case in cases])


def to_length(signals: Signals, length: int, stretch: bool) -> NDArray[np.float32]:
    def resized(values: NDArray[np.float64]) -> NDArray[np.float64]:
        places = np.linspace(0, len(values) - 1 if stretch else length - 1, length)
        return np.asarray(np.interp(places, np.arange(len(values)), values, right=0))

    return np.array([[resized(channel) for channel in signal] for signal in signals], np.float32)


def minirocket(folder: Path, threads: int) -> dict[str, float]:
    (train, labels), (test, truth) = (read_part(folder / f"{x}.ts.xz") for x in ("train", "test"))
    lengths, classes = {signal.shape[1] for signal in train}, len(set(labels))
    runs = []
    for stretch in (False, True)[: len(lengths)]:
        rows, later = (to_length(part, max(lengths), stretch) for part in (train, test))
        model = MiniRocketClassifier(random_state=0, n_jobs=threads)
        model.fit(rows, labels).predict(later[:2])  # compiles
        began = time.perf_counter()
        accuracy = np.mean(model.fit(rows, labels).predict(later) == truth)
        runs.append((float(accuracy), time.perf_counter() - began))
    accuracy, seconds = max(runs)
    size = 4 * FEATURES * (1 + (classes if classes > 2 else 1))
    return {"accuracy": accuracy, "bytes": size, "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    arguments, options = parser.parse_known_args()  # the others are saep's
    results = {}
    for folder in sorted(path.parent for path in arguments.suite.glob("*/train.ts.xz")):
        results["MiniRocket", folder.name] = minirocket(folder, arguments.threads)
        for name, settings in SETTINGS.items():
            report = fit(folder, *settings, "--threads", arguments.threads, *options)
            figures = report["test"]["accuracy"], report["bytes"], report["wall"]
            results[name, folder.name] = dict(zip(("accuracy", "bytes", "seconds"), figures))
    table = pd.DataFrame(results).T.unstack(0)
    for figure, digits in (("accuracy", 4), ("bytes", 0), ("seconds", 2)):
        own = table[figure]
        ratios = own.div(own["MiniRocket"], axis=0)
        summary = {"mean": own.mean(), "median": own.median()}
        shown = pd.concat([own, pd.DataFrame(summary).T]).round(digits)
        print(f"\n{figure}\n{shown.to_string()}")
        print("median ratio:", *(f"{name} {x:.3f}" for name, x in ratios.median().items()))


if __name__ == "__main__":
    main()
