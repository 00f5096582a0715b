#!/usr/bin/env python3
"""Draws learning curves for each acquisition function: curves.py DATA_FOLDER, or curves.py CSV --target COLUMN

It replays Bayesian optimization on a grid that was measured in full, with a fifth of the rows held out. Given a folder,
it takes the throughput of each Storm grid there. The plots go to docs/plots/curves-NAME.svg.
"""

from __future__ import annotations

import argparse
import csv
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from storm import COLOURS, GRIDS, PLOTS, TARGETS, Array, conclude, save

Curves = dict[tuple[str, bool], dict[str, Array]]  # by acquisition and whether the start is Sobol's, then by measure

START, PICKS, SEEDS = 8, 40, 10
NAMES = {
    "ei": "expected improvement",
    "pi": "probability of improvement",
    "bound": "confidence bound",
    "uncertainty": "uncertainty",
    "random": "random",
}
MEASURES = {"L1": "L1 error, as a share of the mean", "R2": "R²", "Best": "Factor short of the best"}


def read_grid(path: Path, target: str, ignore: Sequence[str]) -> dict[str, object]:
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    if missing := [name for name in (target, *ignore) if name not in header]:
        sys.exit(f"{path}: no column {missing[0]!r}; choose from {', '.join(header)}")
    if len(rows) < 2 * START:
        sys.exit(f"{path}: {len(rows)} rows are too few for a curve; it needs {2 * START}")
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))
    inputs, x = [], []
    for name in header:
        if name == target or name in ignore:
            continue
        try:
            values, categorical = [float(text) for text in columns[name]], False
        except ValueError:
            values, categorical = [float(columns[name].index(text)) for text in columns[name]], True
        inputs.append({"Name": name, "Categorical": categorical})
        x.append(values)
    return {"Inputs": inputs, "X": list(zip(*x, strict=True)), "Y": [float(text) for text in columns[target]]}


def replay(request: dict[str, object]) -> Curves:
    """Takes the median over seeds, as one wild early fit would swamp a mean."""
    command = ["go", "run", "./curves"]
    runs = json.loads(subprocess.check_output(command, cwd=Path(__file__).parent, input=json.dumps(request), text=True))
    return {
        (a, sobol): {m: np.median([r[m] for r in runs if (r["Acquisition"], r["Sobol"]) == (a, sobol)], axis=0) for m in MEASURES}
        for a in NAMES
        for sobol in (False, True)
    }


def plot(curves: Curves, title: str, path: Path) -> None:
    figure = Figure(figsize=(10, 5.6), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey="col")
    for row, sobol in enumerate((False, True)):
        for axes, (measure, label) in zip(panels[row], MEASURES.items(), strict=True):
            for (a, name), colour in zip(NAMES.items(), [*COLOURS, "black"], strict=True):
                values = curves[a, sobol][measure]
                axes.plot(range(START, START + len(values)), values, "--" if a == "random" else "-", color=colour, lw=1.3, label=name)
            axes.set_title("" if sobol else label, fontsize=10)
            axes.set_xlabel("Measurements" if sobol else "")
        panels[row][0].set_ylabel("Sobol start" if sobol else "Random start")
    panels[0][0].set_ylim(bottom=0)
    panels[0][1].set_ylim(max(-0.5, panels[0][1].get_ylim()[0]), 1)
    figure.suptitle(title)
    figure.legend(*panels[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    save(figure, path)


def grid(
    path: Path, target: str, ignore: Sequence[str] = (), maximize: bool = False, seeds: int = SEEDS, plots: Path = PLOTS
) -> list[tuple[str, bool]]:
    """Prints where one grid's curves end, and plots them. Every column but the target and those to ignore is an input.

    The curves have no target, so their figure counts as met once they are drawn.
    """
    curves = replay(read_grid(path, target, ignore) | {"Maximize": maximize, "Start": START, "Picks": PICKS, "Seeds": seeds})
    title = f"{path.stem}: seeking the {'most' if maximize else 'least'} {target.rstrip('+-').lower()}, median of {seeds} seeds"
    plot(curves, title, plots / f"curves-{path.stem}.svg")
    count = START - 1 + len(curves["random", False]["L1"])
    print(f"{title}\nAfter {count} measurements: L1, R² and the factor short of the best; random start, then Sobol")
    for a, name in NAMES.items():
        print(f"  {name:28}" + "   ".join("".join(f"{curves[a, sobol][m][-1]:7.3f}" for m in MEASURES) for sobol in (False, True)))

    def against_random(a: str, measure: str) -> str:
        ours, theirs = (np.mean([curves[b, sobol][measure][-1] for sobol in (False, True)]) for b in (a, "random"))
        return f"{ours:.3f} by {NAMES[a]} ({theirs:.3f} at random)"

    text = f"L1 {against_random('uncertainty', 'L1')}, short of the best {against_random('ei', 'Best')}"
    return [(f"Curves of {path.stem}, after {count} measurements: {text}", True)]


def run(data: Path, seeds: int = SEEDS, plots: Path = PLOTS) -> list[tuple[str, bool]]:
    """Does the same for the throughput of each Storm grid."""
    target, ignore = TARGETS["throughput"], [TARGETS["latency"]]
    return [figure for name in GRIDS for figure in grid(data / f"{name}.csv", target, ignore, True, seeds, plots)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--target", help="the column of a CSV to learn")
    parser.add_argument("--ignore", nargs="+", default=[], help="columns that are not inputs")
    parser.add_argument("--maximize", action="store_true", help="more of the target is better")
    parser.add_argument("--seeds", type=int, default=SEEDS)
    args = parser.parse_args()
    if args.data.is_dir():
        return conclude(run(args.data, args.seeds))
    if not args.target:
        parser.error("a CSV needs --target")
    return conclude(grid(args.data, args.target, args.ignore, args.maximize, args.seeds))


if __name__ == "__main__":
    sys.exit(main())
