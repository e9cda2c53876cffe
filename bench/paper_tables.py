"""The tables of docs/guide/reproduce.md, from the folders that `saep compare` wrote."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

LABELS = {
    "adanet": "AdaNet",
    "prs": "PRS",
    "pap": "PAP",
    "pie": "PIE",
    "adanet.w": "AdaNet.W",
    "prs.w": "PRS.W",
    "pap.w": "PAP.W",
    "pie.w": "PIE.W",
}
PRUNED = [method for method in LABELS if not method.startswith("adanet")]
ALLOWED_SHORTFALL = {"MNIST and Fashion-MNIST": 0.3, "CIFAR-10": 1.0}
LEAST_SAVING, MOST_LOSS = 20, 0.2  # percent of the members; points of accuracy

Json = dict[str, Any]
Published = dict[tuple[str, str], dict[str, str]]


class Study:
    """The results of one or more runs, with shares in percent."""

    def __init__(self, *reports: Json) -> None:
        self.reports = reports
        self.entries = [entry for report in reports for entry in report["results"]]
        self.names: list[str] = list(dict.fromkeys(entry["data"] for entry in self.entries))

    def entry(self, data: str, method: str, alpha: float | None = None) -> Json:
        found: Json = next(
            entry
            for entry in self.entries
            if (entry["data"], entry["method"]) == (data, method)
            and alpha in (None, entry["alpha"])
        )
        return found

    def mean(self, data: str, method: str, key: str, alpha: float | None = None) -> float:
        scale = 100 if key in ("accuracy", "disagreement") else 1
        return scale * fmean(self.entry(data, method, alpha)[key])

    def overall(self, method: str, key: str) -> float:
        return fmean(self.mean(data, method, key) for data in self.names)

    def gain(self, method: str, baseline: str) -> float:
        return self.overall(method, "accuracy") - self.overall(baseline, "accuracy")

    def saving(self, method: str, baseline: str) -> float:
        return 100 * (1 - self.overall(method, "size") / self.overall(baseline, "size"))


def read_published() -> Published:
    lines = Path(__file__).with_name("paper_figures.csv").read_text().splitlines()
    rows = csv.DictReader(line for line in lines if not line.startswith("#"))
    return {(row["quantity"], row["data"]): row for row in rows}


def table(title: str, note: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return f"### {title}\n\n{note}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in lines)


def unpruned(method: str) -> str:
    return "adanet.w" if method.endswith(".w") else "adanet"


def yes_or_no(holds: bool) -> str:
    return "yes" if holds else "**no**"


def beside_paper(study: Study, published: Published, key: str, title: str) -> str:
    decimals = 2 if key == "accuracy" else 1
    rows = [
        [
            data,
            *(
                f"{study.mean(data, method, key):.{decimals}f} "
                f"({float(published[key, data][method]):.{decimals}f})"
                for method in LABELS
            ),
            f"{study.mean(data, 'adanet.if-better', key):.{decimals}f}",
        ]
        for data in study.names
    ]
    header = ["Data", *LABELS.values(), "AdaNet, if-better"]
    return table(title, "Ours, with the paper's in brackets.", header, rows)


def times(study: Study, published: Published) -> str:
    shown = ("adanet", "pap", "pie", "pie.w")
    rows = [
        [data]
        + [
            f"{study.mean(data, method, 'seconds'):.2f} "
            f"({60 * float(published['minutes', data][method]):.0f})"
            for method in shown
        ]
        for data in study.names
    ]
    note = "One search alone on one core, with the paper's on a GPU in brackets."
    return table("Seconds", note, ["Data", *(LABELS[method] for method in shown)], rows)


def tests_over_pairs(report: Json) -> str:
    def tally(counts: Json, method: str) -> str:
        return "/".join(map(str, counts[method])) if method in counts else "—"

    rows, tests = [], []
    for key in ("accuracy", "size", "seconds", "disagreement"):
        found = report["statistics"][key]
        rows += [
            [f"{key}: average rank", *(f"{found['average_rank'][m]:.2f}" for m in LABELS)],
            [f"{key}: t-test", *(tally(found["win_tie_loss"], m) for m in LABELS)],
            [f"{key}: paper's rule", *(tally(found["win_tie_loss_paper"], m) for m in LABELS)],
        ]
        tests.append(f"{key} {found['friedman_p']:.2g}")
    note = (
        f"Wins/ties/losses are AdaNet's. Friedman's p: {', '.join(tests)}. The critical "
        f"difference is {report['statistics']['accuracy']['critical_difference']:.2f}."
    )
    return table("Ranks and tests over the pairs", note, ["", *LABELS.values()], rows)


def floors(study: Study, published: Published, photographs: set[str]) -> str:
    rows = []
    for group, allowed in ALLOWED_SHORTFALL.items():
        margins = [
            (
                study.mean(data, method, "accuracy") - float(published["accuracy", data]["adanet"]),
                f"{LABELS[method]} on {data}",
            )
            for data in study.names
            for method in LABELS
            if (data in photographs) == (group == "CIFAR-10")
        ]
        if margins:
            worst, where = min(margins)
            verdict = yes_or_no(worst >= -allowed)
            rows.append([group, f"{worst:+.2f}", where, f"-{allowed}", verdict])
    note = "The worst of any method on any row, in points above the paper's AdaNet."
    return table("Is it as accurate?", note, ["Rows", "Worst", "Where", "Floor", "Holds"], rows)


def smaller(study: Study) -> str:
    rows = []
    for method in PRUNED:
        row = [LABELS[method], f"{study.overall(method, 'size'):.2f}"]
        for baseline in (unpruned(method), f"{unpruned(method)}.if-better"):
            saving, gain = study.saving(method, baseline), study.gain(method, baseline)
            holds = saving >= LEAST_SAVING and -gain < MOST_LOSS
            row += [f"{saving:.1f}%", f"{gain:+.3f}", yes_or_no(holds)]
        rows.append(row)
    note = (
        f"Means over {len(study.names)} MLP data sets, against AdaNet with the same weights. "
        f"It holds with at least {LEAST_SAVING}% fewer members at a loss under {MOST_LOSS} points. "
        f"AdaNet keeps {study.overall('adanet', 'size'):.2f} members, or "
        f"{study.overall('adanet.if-better', 'size'):.2f} with `--grow if-better`."
    )
    header = ["Method", "Members", "Fewer", "Points", "Holds"]
    header += ["Fewer than if-better", "Points", "Holds"]
    return table("Question 1: smaller, and as accurate?", note, header, rows)


def diverse(study: Study) -> str:
    rows = []
    for method in PRUNED:
        ratios = [
            study.mean(data, method, "disagreement")
            / study.mean(data, unpruned(method), "disagreement")
            for data in study.names
        ]
        rows.append(
            [
                LABELS[method],
                f"{study.overall(method, 'disagreement'):.2f}",
                f"{study.overall(unpruned(method), 'disagreement'):.2f}",
                f"{fmean(ratios):.2f}",
                f"{sum(ratio > 1 for ratio in ratios)} of {len(ratios)}",
            ]
        )
    header = ["Method", "Disagreement (%)", "AdaNet's", "Mean ratio", "Data sets where higher"]
    return table("Question 2: more diverse?", "Against AdaNet with the same weights.", header, rows)


def alphas(study: Study) -> str:
    values = sorted({entry["alpha"] for entry in study.entries if entry["alpha"] is not None})
    shown = [alpha for alpha in values if (4 * alpha).is_integer()]
    rows = []
    for data in study.names:
        for method in ("pie", "pie.w"):
            for key in ("accuracy", "size", "disagreement"):
                means = {alpha: study.mean(data, method, key, alpha) for alpha in values}
                span = f"{min(means.values()):.2f} to {max(means.values()):.2f}"
                label = f"{data}, {LABELS[method]}: {key}"
                rows.append([label, *(f"{means[alpha]:.2f}" for alpha in shown), span])
    header = ["Alpha", *(f"{alpha:g}" for alpha in shown), f"Over all {len(values)}"]
    note = "Accuracy and disagreement are in percent."
    return table("Question 3: what does alpha change?", note, header, rows)


def distinct(study: Study) -> str:
    def members(data: str, method: str) -> list[set[tuple[int, int]]]:
        entry = study.entry(data, method)
        return [
            set(zip(depths, rounds, strict=True))
            for depths, rounds in zip(entry["depths"], entry["kept"], strict=True)
        ]

    rows = []
    for method in PRUNED:
        folds = [
            pair
            for data in study.names
            for pair in zip(members(data, method), members(data, unpruned(method)), strict=True)
        ]
        counts = (
            len(folds),
            sum(not ours <= theirs for ours, theirs in folds),
            sum(max(ours)[0] > max(theirs)[0] for ours, theirs in folds),
            sum(max(ours)[0] < max(theirs)[0] for ours, theirs in folds),
        )
        rows.append([LABELS[method], *map(str, counts)])
    note = "Searches whose final ensemble differs from AdaNet's on the same fold and weights."
    header = ["Method", "Searches", "Has a member that AdaNet's lacks", "Deeper", "Shallower"]
    return table("Question 4: other architectures?", note, header, rows)


def cost(folders: dict[str, Path], reports: dict[str, Json]) -> str:
    walls = {
        part: json.loads((folder / "wall.json").read_text())["seconds"]
        for part, folder in folders.items()
    }
    rows = [
        [part, f"{walls[part]:.0f}", str(report["jobs"]["asked"]), str(report["jobs"]["distinct"])]
        for part, report in reports.items()
    ]
    total = sum(seconds for part, seconds in walls.items() if part != "cnn")
    header = ["Part", "Seconds", "Networks asked for", "Trained"]
    return table("Cost", f"The MLP parts took {total:.0f} s in all.", header, rows)


def render(folders: dict[str, Path], photographs: set[str]) -> str:
    """Whatever tables the finished parts allow."""
    reports = {
        part: json.loads((folder / "results.json").read_text(encoding="utf-8"))
        for part, folder in folders.items()
    }
    published = read_published()
    mlps = Study(*(reports[part] for part in ("pairs", "classes") if part in reports))
    everything = Study(*mlps.reports, *([reports["cnn"]] if "cnn" in reports else []))
    sections = []
    if everything.names:
        sections += [
            beside_paper(everything, published, "accuracy", "Test accuracy (%)"),
            beside_paper(everything, published, "size", "Members"),
            times(everything, published),
            floors(everything, published, photographs),
        ]
    if "pairs" in reports:
        sections.append(tests_over_pairs(reports["pairs"]))
    if mlps.names:
        sections += [smaller(mlps), diverse(mlps)]
    if "alphas" in reports:
        sections.append(alphas(Study(reports["alphas"])))
    if mlps.names:
        sections.append(distinct(mlps))
    return "\n".join([*sections, cost(folders, reports)])
