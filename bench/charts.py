"""The charts in docs/, from the benchmarks' output."""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

from matplotlib import pyplot, ticker
from matplotlib.axes import Axes
from tables import read_rows

OURS, THEIRS, THIRD = "#0b62c4", "#c4550b", "#6b6b6b"


def loss_against_bytes(axes: Axes, sources: list[Path]) -> None:
    """From the CSV files of tables.py and table_peers.py."""
    results: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    for source in sources:
        for row in read_rows(source):
            results[row["peer"]].setdefault(row["table"], row)
    usual = results["lightgbm"]
    families = (("saep", OURS, "o"), ("LightGBM", THEIRS, "x"), ("emlearn", THIRD, "+"))
    for name, colour, marker in families:
        family = name.lower()
        for peer, rows in results.items():
            if not peer.startswith(family):
                continue
            size = geometric_mean(float(row["bytes"]) for row in rows.values()) / 1024
            loss = geometric_mean(
                float(r["error"]) / float(usual[t]["error"]) for t, r in rows.items()
            )
            axes.plot(size, loss, marker, color=colour, label=name)
            label = peer.partition("-")[2] or "defaults"
            offset = (5, -11 if family == "saep" else 4)  # points of two families can coincide
            axes.annotate(label, (size, loss), offset, textcoords="offset points", color=colour)
            name = "_"
    axes.set(xscale="log", xlabel="model size, kB", ylabel="test error over LightGBM's defaults")
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
    axes.margins(0.12)
    axes.legend(frameon=False)


def speed(axes: Axes, sources: list[Path]) -> None:
    """From the table that speed.py prints."""
    lines = [line for source in sources for line in source.read_text().splitlines()]
    rows = [[cell.strip() for cell in line.replace("`", "").split("|")[1:-1]] for line in lines]
    rows = [row for row in rows if row[1:2] in (["PyTorch"], ["JAX, compiled"])]
    bars = axes.barh(
        [f"{row[0]}: {row[1]}" for row in rows],
        [float(row[4]) for row in rows],
        color=[OURS if row[1] == "PyTorch" else THIRD for row in rows],
    )
    axes.bar_label(bars, fmt=" %.1f x")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set_xlabel("times as fast as the peer, on the same candidates and cores")


def main() -> None:
    charts = {"tables": loss_against_bytes, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chart", choices=charts)
    parser.add_argument("out", type=Path)
    parser.add_argument("sources", nargs="+", type=Path)
    arguments = parser.parse_args()
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "saep"})
    figure, axes = pyplot.subplots(figsize=(7, 3.4), layout="constrained")
    axes.spines[["top", "right"]].set_visible(False)
    charts[arguments.chart](axes, arguments.sources)
    figure.savefig(arguments.out, metadata={"Date": None})


if __name__ == "__main__":
    main()
