"""PM4Py's graphs, models, verdicts and times for the part "mining", and for the tests of the miners."""

import json
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import pm4py  # type: ignore[import-untyped]
from pm4py.objects.log.obj import Event, EventLog, Trace  # type: ignore[import-untyped]
from pm4py.objects.petri_net.obj import PetriNet  # type: ignore[import-untyped]

Traces = list[list[str]]


def as_log(traces: Traces) -> EventLog:
    return EventLog([Trace([Event({"concept:name": name}) for name in trace]) for trace in traces])


def discover(path: str, pnml: str) -> dict[str, Any]:
    """Reads a log and mines it twice, timing each of the three, and saves the inductive miner's net."""
    began = time.perf_counter()
    log = pm4py.read_xes(path, show_progress_bar=False)
    read = time.perf_counter()
    counts, starts, ends = pm4py.discover_dfg(log)
    counted = time.perf_counter()
    net = pm4py.discover_petri_net_inductive(log)
    mined = time.perf_counter()
    pm4py.write_pnml(*net, pnml)
    times = pm4py.discover_performance_dfg(log)[0]
    return {
        "version": pm4py.__version__,
        "seconds": {"dfg": counted - began, "inductive": read - began + mined - counted},
        "edges": [
            {"from": a, "to": b, "count": int(n), "duration": {f"{k}_s": times[a, b][k] for k in ("mean", "median")}}
            for (a, b), n in counts.items()
        ],
        "starts": {name: int(n) for name, n in starts.items()},
        "ends": {name: int(n) for name, n in ends.items()},
    }


def fitting(jobs: list[tuple[str, Traces]]) -> list[int]:
    """Counts the traces that align with each PNML file at no cost."""
    return [
        sum(a["cost"] < 10000 for a in pm4py.conformance_diagnostics_alignments(as_log(traces), *pm4py.read_pnml(pnml)))
        for pnml, traces in jobs
    ]


def places(net: PetriNet) -> list[str]:
    def labels(transitions: Iterable[PetriNet.Transition]) -> str:
        return ",".join(sorted(t.label or "" for t in transitions))

    return sorted(f"{labels(a.source for a in p.in_arcs)}>{labels(a.target for a in p.out_arcs)}" for p in net.places)


def reopen(paths: list[str]) -> list[list[str]]:
    """Opens each PNML file, saves it again in its place, and gives its places."""
    nets = [pm4py.read_pnml(path) for path in paths]
    for path, net in zip(paths, nets, strict=True):
        pm4py.write_pnml(*net, path)
    return [places(net[0]) for net in nets]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    functions: dict[str, Callable[..., Any]] = {f.__name__: f for f in (discover, fitting, reopen)}
    json.dump(functions[sys.argv[1]](*json.load(sys.stdin)), sys.stdout)
