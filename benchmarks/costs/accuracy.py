"""Sets predicted beside measured for workflows that calibration never ran, and the chosen plan beside the best."""

from __future__ import annotations

import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from storm import save
from workloads import EVERY_PLAN, FINITE, LIVE

Report = dict[str, Any]
FIGURES = {"throughput": "throughput_rows_per_s", "cpu": "cpu_s", "memory": "state_bytes", "latency": "latency_ms"}
STAGES = {"uncalibrated": None, "calibrated": 1.25, "after one run": 1.15}
REPEATS = 2
LIVE_SECONDS = 1.5
# A run's processor time cannot exceed its whole process's, which also plans and learns.
LEAST_SHARE_OF_PROCESS = 0.3


def q_error(figure: dict[str, float]) -> float:
    predicted, measured = max(figure["predicted"], 1e-9), max(figure["measured"], 1e-9)
    return max(predicted / measured, measured / predicted)


@dataclass(frozen=True)
class Lab:
    weir: Path
    folder: Path

    def start(self, home: Path, *arguments: str) -> subprocess.Popen[bytes]:
        for old in self.folder.glob("out.*"):
            old.unlink()
        command = [str(self.weir), *arguments, "--report", "out.report"]
        return subprocess.Popen(
            command, cwd=self.folder, env={**os.environ, "WEIR_HOME": str(home)}, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
        )

    def finish(self, process: subprocess.Popen[bytes]) -> Report:
        assert process.stdin is not None
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit(f"{process.args!r} failed")
        report: Report = json.loads((self.folder / "out.report").read_text())
        report["share_of_process"] = report["cpu_s"]["measured"] / (usage.ru_utime + usage.ru_stime)
        return report

    def warm(self, query: str) -> None:
        """Reads a query's files into the page cache. A run that waits for the disk measures the disk."""
        for pattern in re.findall(r"(?:FROM|JOIN|\() ?'([^']+)'", query):
            for path in self.folder.glob(pattern):
                with path.open("rb", buffering=0) as file:
                    while file.read(1 << 20):
                        pass

    def finite(self, home: Path, name: str) -> Report:
        self.warm(FINITE[name][0])
        report = self.finish(self.start(home, "sql", *FINITE[name]))
        if not LEAST_SHARE_OF_PROCESS < report["share_of_process"] <= 1:
            raise SystemExit(f"{name}: the run claims {report['share_of_process']:.0%} of the processor time that the system charged")
        return report

    def live(self, home: Path, name: str) -> Report:
        """Feeds rows at a steady rate, every millisecond."""
        rate, goal, entry = LIVE[name]
        (self.folder / "live.yaml").write_text(
            f"goal: {{{goal}}}\noperators:\n- {{name: in, type: source, from: '-', time: time, lateness: 5s, rate: {rate}/s}}\n"
            f"- {{name: it, input: in, {entry}}}\n- {{name: out, type: sink, input: it, to: '-'}}\n"
        )
        with (self.folder / "ships.csv").open("rb") as file:
            lines = list(itertools.islice(file, int(rate * LIVE_SECONDS)))
        process, sent, began = self.start(home, "run", "--quiet", "live.yaml"), 0, time.perf_counter()
        assert process.stdin is not None
        while sent < len(lines):
            due = 2 + int(rate * (time.perf_counter() - began))
            os.write(process.stdin.fileno(), b"".join(lines[sent:due]))
            sent = due
            time.sleep(0.001)
        return self.finish(process)

    def run(self, home: Path, name: str) -> Report:
        return {"name": name, **(self.finite if name in FINITE else self.live)(home, name)}

    def stage(self, home: Path) -> list[Report]:
        """Runs each workflow with what home knows. No run learns from another."""
        reports = []
        for name in [*FINITE] * REPEATS + [*LIVE]:
            with tempfile.TemporaryDirectory() as copy:
                shutil.copytree(home, copy, dirs_exist_ok=True)
                reports.append(self.run(Path(copy), name))
        return reports


def figures(reports: list[Report], what: str) -> list[dict[str, float]]:
    """Latency is that of the live workflows, and the rest are those of the finite ones."""
    names = LIVE if what in ("latency", "live cpu") else FINITE
    key = FIGURES[what.removeprefix("live ")]
    return [report[key] for report in reports if report["name"] in names and key in report]


def summarise(stage: str, reports: list[Report]) -> Iterator[tuple[str, bool]]:
    target = STAGES[stage]
    for what in [*FIGURES, "live cpu"]:
        measured = figures(reports, what)
        errors = [q_error(figure) for figure in measured]
        median, worst = statistics.median(errors), statistics.quantiles(errors, n=20, method="inclusive")[-1]
        covered = statistics.mean(figure["low"] <= figure["measured"] <= figure["high"] for figure in measured)
        text = f"{stage}, {what}: median q-error {median:.3f}, 95th percentile {worst:.2f}, {covered:.0%} in their 90% intervals"
        if target and what in ("throughput", "cpu"):
            yield f"{text} (target: {target})", median <= target
        else:
            print(text, flush=True)


def plot(stages: dict[str, list[Report]], path: Path) -> None:
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    axes = figure.subplots(1, 2)
    for panel, (what, title) in zip(axes, {"throughput": "Throughput, rows/s", "cpu": "Processor time, s"}.items(), strict=True):
        for (stage, reports), marker in zip(stages.items(), "x+o", strict=True):
            points = figures(reports, what)
            panel.loglog(
                [p["measured"] for p in points], [p["predicted"] for p in points], marker, markersize=5, fillstyle="none", label=stage
            )
        panel.axline((1, 1), (2, 2), color="grey", linewidth=0.5)
        values = [p[key] for reports in stages.values() for p in figures(reports, what) for key in ("measured", "predicted")]
        span = (min(values) / 1.2, max(values) * 1.2)
        panel.set(title=title, xlabel="measured", ylabel="predicted", xlim=span, ylim=span)
    axes[0].legend()
    save(figure, path)


def predictions(lab: Lab, calibrated: Path, plots: Path) -> Iterator[tuple[str, bool]]:
    stages = {}
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryDirectory() as taught:
        stages["uncalibrated"], stages["calibrated"] = lab.stage(Path(empty)), lab.stage(calibrated)
        shutil.copytree(calibrated, taught, dirs_exist_ok=True)
        for name in [*FINITE, *LIVE]:
            lab.run(Path(taught), name)
        stages["after one run"] = lab.stage(Path(taught))
    (lab.folder / "reports.json").write_text(json.dumps(stages))
    plot(stages, plots / "predictions.svg")
    for stage, reports in stages.items():
        yield from summarise(stage, reports)


def choices(lab: Lab, runner: Path, calibrated: Path) -> Iterator[tuple[str, bool]]:
    for name, query in EVERY_PLAN.items():
        lab.warm(query)
        environment = {**os.environ, "WEIR_HOME": str(calibrated)}
        r = json.loads(subprocess.run([runner, query], cwd=lab.folder, env=environment, stdout=subprocess.PIPE, check=True).stdout)
        print(f"{name}: chose {r['chosen']}; the best is {r['best']}", flush=True)
        chosen, median, slowest = (r[key] / r["best_s"] for key in ("chosen_s", "median_s", "slowest_s"))
        text = f"{name}: of {r['plans']} plans, the chosen takes {chosen:.2f} times the best's time, the median {median:.2f} and the slowest {slowest:.2f}"
        yield f"{text} (target: 1.10)", chosen <= 1.10
