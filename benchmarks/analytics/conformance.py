"""PM4Py's models and scores for the part "conformance", and a second opinion where its scores are in doubt."""

import contextlib
import functools
import json
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import pm4py  # type: ignore[import-untyped]
from pm4py.objects.log.obj import Event, EventLog, Trace  # type: ignore[import-untyped]
from pm4py.objects.petri_net.obj import Marking, PetriNet  # type: ignore[import-untyped]

Traces = list[list[str]]
Tokens = tuple[int, ...]

LOOKAHEAD = "get_visible_transitions_eventually_enabled_by_marking"


def event_log(traces: Traces) -> EventLog:
    return EventLog([Trace([Event({"concept:name": name}) for name in trace]) for trace in traces])


def load(path: str) -> tuple[PetriNet, Marking, Marking]:
    if path.endswith(".ptml"):
        net, initial, final = pm4py.convert_to_petri_net(pm4py.read_ptml(path))
    else:
        net, initial, final = pm4py.read_pnml(path, auto_guess_final_marking=True)
    return net, initial, final


def mine(traces: Traces, folder: str) -> dict[str, str]:
    """Writes each miner's net, and returns the files by miner."""
    log = event_log(traces)
    models = {
        "inductive": pm4py.discover_petri_net_inductive(log),
        "inductive 0.2": pm4py.discover_petri_net_inductive(log, noise_threshold=0.2),
        "heuristics": pm4py.discover_petri_net_heuristics(log),
        "alpha": pm4py.discover_petri_net_alpha(log),
    }
    files = {name: str(Path(folder) / f"pm4py {name}.pnml") for name in models}
    for name, model in models.items():
        pm4py.write_pnml(*model, files[name])
    return files


def precision_by(method: str, log: EventLog, model: tuple[PetriNet, Marking, Marking]) -> float:
    return float((pm4py.precision_alignments if method == "alignments" else pm4py.precision_token_based_replay)(log, *model))


def score(traces: Traces, path: str, method: str) -> dict[str, Any]:
    log, model = event_log(traces), load(path)
    fitness_by = pm4py.fitness_alignments if method == "alignments" else pm4py.fitness_token_based_replay
    began = time.process_time()
    try:
        fitness, precision = fitness_by(log, *model), precision_by(method, log, model)
    except Exception as refusal:  # it raises nothing more specific
        if "easy sound" not in str(refusal):
            raise
        return {"refused": True}
    return {
        "seconds": time.process_time() - began,
        "fitness": fitness["log_fitness"],
        "mean_fitness": fitness["average_trace_fitness"],
        "fitting_share": fitness["percentage_of_fitting_traces"] / 100,
        "precision": precision,
    }


def score_all(jobs: list[tuple[Traces, str, str]]) -> list[dict[str, Any]]:
    return [score(*job) for job in jobs]


class Exhaustive:
    """Plays a net by trying every silent transition in every order. It shares nothing with Weir's searches."""

    def __init__(self, net: PetriNet) -> None:
        self.places = list(net.places)
        at = {place: i for i, place in enumerate(self.places)}
        self.transitions = [
            (t, [(at[a.source], a.weight) for a in t.in_arcs], [(at[a.target], a.weight) for a in t.out_arcs]) for t in net.transitions
        ]
        self.steps = functools.cache(self.find_steps)
        self.enabled = functools.cache(self.find_enabled)
        self.after = functools.cache(self.find_after)

    def tokens(self, marking: Marking) -> Tokens:
        return tuple(marking[place] for place in self.places)

    def find_steps(self, tokens: Tokens) -> list[tuple[Any, Tokens]]:
        steps = []
        for transition, takes, gives in self.transitions:
            if all(tokens[place] >= weight for place, weight in takes):
                after = list(tokens)
                for place, weight in takes:
                    after[place] -= weight
                for place, weight in gives:
                    after[place] += weight
                steps.append((transition, tuple(after)))
        return steps

    def silently(self, start: frozenset[Tokens]) -> set[Tokens]:
        seen, todo = set(start), list(start)
        while todo:
            for transition, after in self.steps(todo.pop()):
                if transition.label is None and after not in seen:
                    seen.add(after)
                    todo.append(after)
        return seen

    def find_enabled(self, tokens: Tokens) -> set[Any]:
        return {t for m in self.silently(frozenset([tokens])) for t, _ in self.steps(m) if t.label is not None}

    def find_after(self, start: frozenset[Tokens], name: str) -> frozenset[Tokens]:
        return frozenset(after for m in self.silently(start) for t, after in self.steps(m) if t.label == name)

    def accepts(self, trace: list[str], initial: Marking, final: Marking) -> bool:
        reached = functools.reduce(self.after, trace, frozenset([self.tokens(initial)]))
        return self.tokens(final) in self.silently(reached)


def audit(traces: Traces, path: str, method: str) -> dict[str, Any]:
    """Counts the cases that PM4Py's replay calls unfit though the net accepts them, and gives PM4Py's own precision
    once it is told of every activity that silent transitions can enable."""
    log, (net, initial, final) = event_log(traces), load(path)
    player, wronged = Exhaustive(net), 0
    if method == "replay":
        replays = pm4py.conformance_diagnostics_token_based_replay(log, net, initial, final)
        unfit = [trace for trace, replay in zip(traces, replays, strict=True) if not replay["trace_is_fit"]]
        wronged = sum(player.accepts(trace, initial, final) for trace in unfit)
    precision_by(method, event_log(traces[:1]), (net, initial, final))  # which imports the modules to patch
    with contextlib.ExitStack() as patches:
        for name, module in list(sys.modules.items()):
            if name.startswith("pm4py.") and LOOKAHEAD in vars(module):
                patches.enter_context(mock.patch.object(module, LOOKAHEAD, lambda _, marking: player.enabled(player.tokens(marking))))
        return {"wronged": wronged, "precision": precision_by(method, log, (net, initial, final))}


def audit_all(jobs: list[tuple[Traces, str, str]]) -> list[dict[str, Any]]:
    return [audit(*job) for job in jobs]


def details(traces: Traces, path: str) -> dict[str, Any]:
    """Gives each trace's least number of deviations, and the scores that have one method only."""
    log, model = event_log(traces), load(path)
    return {
        "costs": [a["cost"] // 10000 for a in pm4py.conformance_diagnostics_alignments(log, *model)],
        "generalization": pm4py.generalization_tbr(log, *model),
        "simplicity": pm4py.simplicity_petri_net(*model),
        "replay": score(traces, path, "replay"),
        "alignments": score(traces, path, "alignments"),
    }


def details_all(jobs: list[tuple[Traces, str]]) -> list[dict[str, Any]]:
    return [details(*job) for job in jobs]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    functions: dict[str, Callable[..., Any]] = {
        "mine": mine,
        "score": score_all,
        "audit": audit_all,
        "details": details_all,
    }
    json.dump(functions[sys.argv[1]](*json.load(sys.stdin)), sys.stdout)
