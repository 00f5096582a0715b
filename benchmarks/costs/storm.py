#!/usr/bin/env python3
"""Holds `weir model predict` to its targets on four measured Storm grids: storm.py WEIR DATA_FOLDER [--seeds N]

Each model learns throughput, and then latency, from 60 random rows of a grid, and predicts all the others.
scikit-learn's models get the same rows. The plot goes to docs/plots/storm.svg.
"""

from __future__ import annotations

import argparse
import csv
import io
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor  # type: ignore[import-untyped]
from sklearn.exceptions import ConvergenceWarning  # type: ignore[import-untyped]
from sklearn.gaussian_process import GaussianProcessRegressor, kernels  # type: ignore[import-untyped]
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

Array = NDArray[np.float64]
Model = Callable[[Array, Array, Array], Array]  # from inputs, targets and queries to rows of predicted, low and high

PLOTS = Path(__file__).parents[2] / "docs" / "plots"
GRIDS = ["storm-A", "storm-E", "storm-J", "storm-K"]
TARGETS = {"throughput": "Throughput+", "latency": "Latency-"}
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7"]
ROWS = 60
Z90 = 1.6448536


@dataclass
class Score:
    median: float  # q-error
    worst: float  # its 95th percentile
    covered: float
    seconds: float


def save(figure: Figure, path: Path) -> None:
    """Writes an SVG that is small, and the same for the same figure."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "weir"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def weir_model(weir: Path, x: Array, y: Array, queries: Array) -> Array:
    names = [f"x{i}" for i in range(x.shape[1])]
    with tempfile.TemporaryDirectory() as folder:
        for name, header, rows in (("train.csv", [*names, "y"], np.column_stack([x, y])), ("query.csv", names, queries)):
            np.savetxt(Path(folder, name), rows, fmt="%.10g", delimiter=",", header=",".join(header), comments="")
        command = [str(weir.absolute()), "model", "predict", "--train", "train.csv", "--target", "y", "query.csv"]
        out = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
    return np.loadtxt(io.StringIO(out), delimiter=",", skiprows=1)


def plain_process(x: Array, y: Array, queries: Array) -> Array:
    low, span = x.min(axis=0), np.maximum(np.ptp(x, axis=0), 1e-9)
    kernel = kernels.ConstantKernel() * kernels.Matern(np.ones(x.shape[1]), nu=2.5) + kernels.WhiteKernel(0.01)
    process = GaussianProcessRegressor(kernel, normalize_y=True, n_restarts_optimizer=2, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mean, sd = process.fit((x - low) / span, y).predict((queries - low) / span, return_std=True)
    return np.column_stack([mean, mean - Z90 * sd, mean + Z90 * sd])


def log_process(x: Array, y: Array, queries: Array) -> Array:
    return np.exp(plain_process(np.log(x), np.log(y), np.log(queries)))


def extra_trees(x: Array, y: Array, queries: Array) -> Array:
    """Fits logarithms. The interval is that of the trees' own predictions."""
    forest = ExtraTreesRegressor(random_state=0).fit(np.log(x), np.log(y))
    each = np.array([tree.predict(np.log(queries)) for tree in forest.estimators_])
    logs: Array = np.column_stack([each.mean(axis=0), *np.quantile(each, [0.05, 0.95], axis=0)])
    return np.exp(logs)


def measure(model: Model, x: Array, y: Array, seed: int) -> Score:
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [ROWS])
    start = time.perf_counter()
    predicted, low, high = model(x[train], y[train], x[test]).T
    seconds = time.perf_counter() - start
    predicted = np.maximum(predicted, y[train].min() / 1000)  # a plain process may predict less than nothing
    q = np.maximum(predicted / y[test], y[test] / predicted)
    return Score(float(np.median(q)), float(np.quantile(q, 0.95)), float(np.mean((low <= y[test]) & (y[test] <= high))), seconds)


def combine(scores: list[Score]) -> Score:
    median, worst = np.exp(np.log([(s.median, s.worst) for s in scores]).mean(axis=0))
    return Score(median, worst, float(np.mean([s.covered for s in scores])), max(s.seconds for s in scores))


def plot(results: dict[str, dict[str, Score]], path: Path) -> None:
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    errors, coverage = figure.subplots(1, 2, sharey=True)
    cases = list(results)
    for name, colour, marker in zip(results[cases[0]], COLOURS, "os^D", strict=True):
        style = {"color": colour, "marker": marker, "zorder": 3 if name == "Weir" else 2}
        errors.scatter([100 * (results[case][name].median - 1) for case in cases], cases, label=name, **style)
        coverage.scatter([100 * results[case][name].covered for case in cases], cases, **style)
    errors.set(xscale="log", xlabel=f"Median q-error from {ROWS} rows (target: 1.10 over all)")
    errors.set_xticks([3, 10, 30, 100, 300], ["1.03", "1.1", "1.3", "2", "4"])
    errors.axvline(10, color="grey", linewidth=1)
    errors.invert_yaxis()
    coverage.set(xlabel="Rows within the 90% interval, % (target: 85 to 95)")
    coverage.axvspan(85, 95, color="0.92", zorder=0)
    for axes in (errors, coverage):
        axes.grid(axis="y", color="0.85", linewidth=0.5)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    save(figure, path)


def run(weir: Path, data: Path, seeds: int = 10, plots: Path = PLOTS) -> list[tuple[str, bool]]:
    """Prints a table and writes the plot. Returns each figure, and whether it meets its target."""
    models: dict[str, Model] = {
        "Weir": partial(weir_model, weir),
        "scikit-learn GP on logs": log_process,
        "scikit-learn plain GP": plain_process,
        "scikit-learn extra trees": extra_trees,
    }
    results: dict[str, dict[str, Score]] = {}

    def report(case: str, scores: dict[str, Score]) -> None:
        results[case] = scores
        print(f"{case:20}" + "".join(f"{s.median:13.3f} {s.worst:7.2f} {s.covered:4.0%}" for s in scores.values()), flush=True)

    print(f"Median q-error, its 95th percentile, and coverage, over {seeds} seeds")
    print(" " * 20 + "".join(f"{name:>26}" for name in models))
    for grid in GRIDS:
        with (data / f"{grid}.csv").open(newline="") as file:
            header, *rows = csv.reader(file)
        table = np.array(rows, dtype=np.float64)
        x = table[:, [name not in TARGETS.values() for name in header]]
        for target, column in TARGETS.items():
            y = table[:, header.index(column)]
            with threadpool_limits(1):  # threads only slow such small matrices
                scores = {name: combine([measure(model, x, y, seed) for seed in range(seeds)]) for name, model in models.items()}
            report(f"{grid} {target}", scores)
    overall = {name: combine([scores[name] for scores in results.values()]) for name in models}
    report("all", overall)
    plot(results, plots / "storm.svg")
    ours = overall["Weir"]
    peers = ", ".join(f"{name} {score.median:.3f}" for name, score in overall.items() if score is not ours)
    return [
        (f"Storm: the slowest fit with its predictions takes {ours.seconds:.2f} s (under 1)", ours.seconds < 1),
        (f"Storm: 90% intervals cover {ours.covered:.1%} (85 to 95)", 0.85 <= ours.covered <= 0.95),
        (f"Storm: geometric mean of median q-errors {ours.median:.3f} (at most 1.10); {peers}", bool(ours.median <= 1.10)),
    ]


def conclude(figures: list[tuple[str, bool]]) -> int:
    print()
    for text, met in figures:
        print("met   " if met else "MISSED", text)
    return int(not all(met for _, met in figures))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weir", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    return conclude(run(args.weir, args.data, args.seeds))


if __name__ == "__main__":
    sys.exit(main())
