#!/usr/bin/env python3
"""Holds the cost estimates to their targets: costs.py BIN DATA FOLDER [--only PART...]

BIN has weir, generate and plans. DATA is the shared data. FOLDER keeps the inputs that are generated. The plots go to docs/plots.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import accuracy
import curves
import storm
import workloads

# As in the INFORE paper, a join is measured at every point of a grid, from which the acquisition functions then choose.
JOIN = ["--operator", "{type: join, by: [key], between: [0s, 20s]}", "--rate", "max", "--parallelism", "1,2", "--row-size", "30B,100B,300B"]
JOIN += ["--keys", "300,3000,30000", "--source", "generated,csv", "--sink", "none,csv,parquet"]
JOIN_INPUTS = ["parallelism", "row_bytes", "keys", "source", "sink", "watermarked"]


def calibrate(weir: Path, home: Path, *flags: str) -> bytes:
    return subprocess.check_output([weir, "calibrate", *flags], env={**os.environ, "WEIR_HOME": str(home)})


def join_curves(weir: Path, folder: Path) -> list[tuple[str, bool]]:
    with tempfile.TemporaryDirectory() as home:
        trials = json.loads(calibrate(weir, Path(home), *JOIN, "--acquisition", "random", "--time-limit", "10m", "--json"))["trials"]
    with (folder / "join.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*JOIN_INPUTS, "throughput"])
        writer.writerows([*(t[key] for key in JOIN_INPUTS), t["throughput_rows_per_s"]] for t in trials if not t["disturbed"])
    return curves.grid(folder / "join.csv", "throughput", maximize=True)


def main() -> int:
    names = ["storm", "predictions", "choices", "curves"]
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("bin", "data", "folder"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    args = parser.parse_args()

    workloads.prepare(args.folder, args.bin / "generate", args.data)
    lab = accuracy.Lab(args.bin / "weir", args.folder)
    with tempfile.TemporaryDirectory() as home:
        if {"predictions", "choices"} & set(args.only):
            print(calibrate(lab.weir, Path(home)).decode(), flush=True)
        parts: dict[str, Callable[[], Iterable[tuple[str, bool]]]] = {
            "predictions": lambda: accuracy.predictions(lab, Path(home), storm.PLOTS),
            "choices": lambda: accuracy.choices(lab, args.bin / "plans", Path(home)),
            "storm": lambda: storm.run(lab.weir, args.data / "costs"),
            "curves": lambda: [*curves.run(args.data / "costs"), *join_curves(lab.weir, args.folder)],
        }
        return storm.conclude([figure for name, part in parts.items() if name in args.only for figure in part()])


if __name__ == "__main__":
    sys.exit(main())
