#!/usr/bin/env python3
"""Compares the named search algorithms on the INFORE paper's three use cases: algorithms.py WEIR PLACEMENT_FOLDER

Each row gives the plans examined, the whole process's time, and the cost over the optimum, which the default
search proves. Every result is checked by the folder's own scorer, and against every other result for its problem.
"""

from __future__ import annotations

import importlib
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

USE_CASES = ("maritime", "financial", "lifescience")
SITES = (3, 6, 12, 24)
GOAL = "balanced"
SEED = 1
REFERENCE = "exact"
PROVERS = (REFERENCE, "exhaustive", "astar")
HEURISTICS = ("dp", "heuristic+", "heuristic", "greedy+", "greedy", "moira")
LIMIT_SECONDS = 1.0
REFERENCE_LIMIT_SECONDS = 10.0
EXIT_INFEASIBLE = 3


@dataclass(frozen=True)
class Run:
    algorithm: str
    result: dict[str, Any]
    seconds: float


def solve(weir: str, path: Path, algorithm: str) -> Run:
    limit = REFERENCE_LIMIT_SECONDS if algorithm == REFERENCE else LIMIT_SECONDS
    command = [weir, "solve", str(path), "--algorithm", algorithm, "--time-limit", f"{limit}s", "--json"]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, timeout=limit + 30, check=False)
    seconds = time.perf_counter() - start
    if done.returncode not in (0, EXIT_INFEASIBLE):
        sys.exit(f"{algorithm} failed on {path.stem}: {done.stderr.strip()}")
    return Run(algorithm, json.loads(done.stdout), seconds)


def overclaim(run: Run) -> str | None:
    """A heuristic has no proof, so claiming one is untrue even where it happens to be right."""
    if run.algorithm in HEURISTICS and (run.result["status"] in ("optimal", "infeasible") or run.result["bound"] > 0):
        return "claims a proof or a bound"
    return None


def row(run: Run, optimum: float | None, fault: str | None) -> str:
    result = run.result
    ratio = f"{result['cost'] / optimum:.4f}" if "cost" in result and optimum else "-"
    remarks = [f"plan from {result['algorithm']}"] if "algorithm" in result else []
    if run.algorithm != REFERENCE and run.seconds >= LIMIT_SECONDS:
        remarks.append("out of time")
    if fault:
        remarks.append(f"UNTRUE: {fault}")
    figures = f"{result['examined']:>12,} {run.seconds * 1000:>8.0f} {ratio:>14}"
    return f"  {run.algorithm:<11} {figures}  {result['status']:<10} {', '.join(remarks)}".rstrip()


def compare(weir: str, document: dict[str, Any], folder: Path) -> int:
    """Prints one problem's table, and returns how many of its results are untrue."""
    path = folder / f"{document['name']}.json"
    path.write_text(json.dumps(document))
    runs = [solve(weir, path, algorithm) for algorithm in PROVERS + HEURISTICS]
    optimum = runs[0].result["cost"] if runs[0].result["status"] == "optimal" else None
    costs = [run.result["cost"] for run in runs if "cost" in run.result]
    known = {"cost": min(costs)} if costs else {}
    problem, race = importlib.import_module("problem").Problem(document), importlib.import_module("race")
    faults = [race.fault(problem, run.result, known) or overclaim(run) for run in runs]
    print(f"  {'algorithm':<11} {'examined':>12} {'ms':>8} {'cost / optimum':>14}  status")
    for run, fault in zip(runs, faults, strict=True):
        print(row(run, optimum, fault), flush=True)
    return sum(fault is not None for fault in faults)


def main() -> int:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    weir, placement = sys.argv[1:]
    if not Path(placement, "generate.py").is_file():
        sys.exit(f"{placement} has no generate.py; name the shared folder's placement directory")
    sys.path.insert(0, placement)
    generate = importlib.import_module("generate").generate
    untrue = 0
    with tempfile.TemporaryDirectory() as folder:
        for use_case in USE_CASES:
            for sites in SITES:
                document = generate(use_case, 0, sites, GOAL, SEED)
                sizes = ", ".join(f"{len(document[key])} {key}" for key in ("operators", "targets", "options"))
                print(f"\n{use_case} on {sites} sites: {sizes}")
                untrue += compare(weir, document, Path(folder))
    print(f"\n{untrue} results are untrue. The time limit was {LIMIT_SECONDS:g} s, or {REFERENCE_LIMIT_SECONDS:g} s for {REFERENCE}.")
    return int(untrue > 0)


if __name__ == "__main__":
    sys.exit(main())
