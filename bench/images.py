"""The `image` space: whole commands on data sets with a test part, and on awkward cuts of MNIST."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common import Report, fit, read_idx, write_idx

RUNS = {
    "fast": ["--preset", "fast"],
    "default": [],
    "64k": ["--max-bytes", "64k"],
    "best": ["--preset", "best", "--effort", "20", "--time-limit", "1800"],
}


def single(data: Path, searched: Report, extra: list[str]) -> Report:
    """No probes and no selection: one network, which the clock ends when the search had ended."""
    width = 16 if searched["inputs"][0]["channels"] == 1 else 32
    options = [data, "--rounds", 1, "--candidates-per-round", 1, "--width", width]
    options += ["--batch", 128, "--no-compact", *extra]
    short, long = (fit(*options, "--steps", steps)["seconds"]["search"] for steps in (20, 420))
    seconds = round(searched["wall"])
    steps = int(1.1 * seconds * 400 / (long - short))
    return fit(*options, "--steps", steps, "--time-limit", seconds)


def show(name: str, run: str, report: Report) -> None:
    confusion = np.array(report["test"]["confusion"])
    worst = (confusion.diagonal() / confusion.sum(1)).min()
    members = "; ".join(member["architecture"] for member in report["members"])
    print(
        f"| {name} | {run} | {100 * report['test']['accuracy']:.2f}% | {100 * worst:.1f}% "
        f"| {100 * report['held_out']['accuracy']:.2f}% "
        f"| {report['wall']:.0f} s | {report['bytes']:,} | {report['peak']:.0f} MB | {members} |",
        flush=True,
    )


def awkward_sets(mnist: Path, scratch: Path) -> list[Path]:
    random = np.random.default_rng(0)
    for part in ("train", "t10k"):
        pictures, labels = read_idx(mnist, part)
        order = random.permutation(len(labels))
        pictures, labels = pictures[order], labels[order]
        few = slice(200 if part == "train" else None)
        write_idx(scratch / "200 pictures", part, pictures[few], labels[few])
        # 1,000 of each even digit, and 50 of each odd one.
        ranks = np.array([(labels == digit).cumsum() for digit in range(10)])
        rank = ranks[labels, np.arange(len(labels))]
        kept = (rank <= np.where(labels % 2, 50, 1000)) | (part != "train")
        write_idx(scratch / "20 to 1", part, pictures[kept], labels[kept])
        pairs = np.concatenate([pictures[0::2], pictures[1::2]], axis=2)
        write_idx(scratch / "100 classes", part, pairs, 10 * labels[0::2] + labels[1::2])
    return sorted(scratch.iterdir())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", nargs="*", type=Path)
    parser.add_argument("--runs", default="default", help=", ".join(RUNS))
    parser.add_argument(
        "--single", action="store_true", help="after each run, one network for as long"
    )
    parser.add_argument("--awkward", type=Path, metavar="MNIST")
    arguments, extra = parser.parse_known_args()
    print("| Data | Run | Accuracy | Worst class | Held-out | Time | Bytes | Memory | Members |")
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        made = awkward_sets(arguments.awkward, Path(scratch)) if arguments.awkward else []
        for data in arguments.data + made:
            for run in arguments.runs.split(","):
                report = fit(data, *RUNS[run], *extra)
                show(data.name, run, report)
                if arguments.single:
                    show(data.name, "single", single(data, report, extra))


if __name__ == "__main__":
    main()
