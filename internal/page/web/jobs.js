// The view in which deployments and piloted jobs are watched.

import { call, events, Failure, latest, mistakesOf, request, troubles } from "./api.js";
import { blank, button, fill, h } from "./dom.js";
import { clock } from "./format.js";
import { Graph } from "./graph.js";
import { comparison, isOver, livePicture, liveTotals, stateChip } from "./job.js";
import { decisionTable, timeline } from "./timeline.js";

const tailBytes = 4096, tailLines = 12, refreshMs = 2000;

/** @type {Deployment[] | undefined} */
let deployments;
/** Jobs that Weir did not start. @type {Piloted[]} */
let pilots = [];
/** @type {Deployment | undefined} */
let current;
/** @type {Mistake[]} */
let unreachable = [], /** @type {Mistake[]} */ refused = [];
let chosen = "", selected = "", output = "", ending = false;
const watching = latest();

/** @param {AbortSignal} signal */
const rest = (signal) => new Promise((resolve) => setTimeout(() => resolve(signal.aborted), refreshMs));

/** @param {AbortSignal} signal */
async function list(signal) {
  do {
    try {
      const [ours, all] = await Promise.all([call("GET", "deployments", undefined, signal), call("GET", "pilots?limit=200", undefined, signal)]);
      [deployments, pilots, unreachable] = [ours.deployments.reverse(), all.pilots.filter((/** @type {Piloted} */ p) => p.engine !== "Weir"), []];
      const first = deployments?.[0]?.name ?? pilots[0]?.id;
      if (!chosen && first) return location.replace(`#jobs/${encodeURIComponent(first)}`);
    } catch (error) {
      if (signal.aborted) return;
      unreachable = mistakesOf(error);
    }
    draw();
  } while (!(await rest(signal)));
}

/** @param {AbortSignal} signal */
async function follow(signal) {
  const path = `deployments/${encodeURIComponent(chosen)}`;
  do {
    try {
      for await (const status of events(`${path}/events`, signal)) {
        const tail = await request(`${path}/output`, { signal, headers: { Range: `bytes=-${tailBytes}` } }).then((r) => r.text(), () => "");
        if (signal.aborted) return;
        [current, output] = [status, tail.trimEnd().split("\n").slice(tail.length > tailBytes / 2 ? 1 : 0).slice(-tailLines).join("\n")];
        draw();
      }
    } catch (error) {
      if (error instanceof Failure && error.status === 404) return; // the list tells of any other trouble
    }
  } while (!(current && isOver(current)) && !(await rest(signal)));
}

/** @param {Deployment} d */
async function end(d) {
  if (isOver(d) && !confirm(`Delete the record, the log and the output of ${d.name}?`)) return;
  [ending, refused] = [true, []];
  draw();
  try {
    await (isOver(d) ? call("DELETE", `deployments/${d.name}`) : call("POST", `deployments/${d.name}/stop`));
    if (isOver(d)) location.hash = "jobs";
  } catch (error) {
    refused = mistakesOf(error);
  }
  ending = false;
  draw();
}

/** @param {string} title @param {Child[]} body */
const part = (title, ...body) => h("section.part", null, h("h3", null, title), body);

const graph = new Graph("The running plan", {
  select(id) {
    selected = id;
    draw();
  },
});
const index = h("nav.panel.left", { "aria-label": "Jobs" }), above = h("div"), below = h("div");

function drawIndex() {
  /** @param {string} id @param {string} name @param {Child} chip @param {string} note */
  const link = (id, name, chip, note) => h("a.entry", { href: `#jobs/${encodeURIComponent(id)}`, "aria-current": id === chosen }, h("strong", null, name), chip, h("span.note", null, note));
  index.hidden = !deployments?.length && !pilots.length;
  fill(index,
    h("section", null, h("h3", null, "Deployments"), deployments?.map((d) => link(d.name, d.workflow, stateChip(d.name === current?.name ? current.state : d.state), d.started ? `since ${clock(d.started)}` : d.name))),
    pilots.length > 0 && h("section", null, h("h3", null, "Tuned jobs"), pilots.map((p) => link(p.id, p.name, p.steered && h("span.chip.good", null, "piloted"), p.engine))));
}

/** @param {Piloted} p */
function drawPiloted(p) {
  const history = p.decisions.filter((d) => d.evidence.rows_per_s).flatMap((d) =>
    [d.first, d.last].map((at) => ({ at, rows_per_s: d.evidence.rows_per_s ?? 0, planned_rows_per_s: d.evidence.throughput_rows_per_s ?? 0 })));
  fill(above, troubles(unreachable), h("header.job", null, h("h2", null, p.name), h("span.chip", null, p.engine), h("span.note", null, p.id)));
  fill(below, part("Timeline", timeline(history, p.decisions, ["arriving", "capacity"])), part("Decisions", decisionTable(p.decisions)));
}

/** @param {Deployment} d */
function drawDeployment(d) {
  const { live } = d, over = isOver(d), rehearsed = live && live.plan.targets.length > 1 && !d.jobs.some((job) => job.platform);
  fill(above,
    h("header.job", null, h("h2", null, d.workflow), stateChip(d.state), h("span.note", null, d.name, rehearsed && ", rehearsed in one process"), h("span.spring"),
      button(ending ? "Stopping…" : over ? "Forget" : "Stop", () => end(d), { class: "danger", id: "end", disabled: ending })),
    h("div", null, troubles([
      ...unreachable, ...refused, ...(d.trouble ? [{ message: d.trouble }] : []),
      ...(d.state === "unattended" ? [{ message: "No process watches it, so these figures are old. Stop removes what is left." }] : []),
    ])),
    live ? h("div.tiles", null, liveTotals(live, over)) : h("p.note", null, over ? "It left no measurements." : "Waiting for its first measurements…"));
  if (live) {
    graph.show(livePicture(live, over), selected);
    graph.element.style.height = `${0.85 * graph.layout.height + 16}px`;
  }
  fill(below, live && [
    part("Timeline", live.history.length < 2 && over ? h("p.note", null, "It ended too soon for a chart.") : timeline(live.history, d.decisions, ["read", "planned for"]),
      d.decisions.length ? decisionTable(d.decisions) : h("p.note", null, d.pilot ? "The autopilot has decided nothing yet." : "It runs without the autopilot, so its plan stays as it is.")),
    part("Predicted beside measured", comparison(live, selected)),
    output && part("Latest output", h("pre", { id: "output", tabindex: 0 }, output)),
  ]);
}

function draw() {
  const piloted = pilots.find((p) => p.id === chosen);
  drawIndex();
  graph.element.hidden = !current?.live;
  if (current) return drawDeployment(current);
  if (piloted) return drawPiloted(piloted);
  fill(below);
  if (unreachable.length) fill(above, blank("The jobs cannot be listed", troubles(unreachable)));
  else if (!deployments || deployments.some((d) => d.name === chosen)) fill(above, blank("Loading…"));
  else if (chosen) fill(above, blank("There is no such job", h("p", null, "It may have been forgotten.")));
  else {
    fill(above, blank("Nothing has run yet", h("p", null, "Run a plan to watch it here. Jobs of ", h("code", null, "weir run --detach"), " and ", h("code", null, "weir tune --watch"), " show up too."),
      h("a.button.primary", { href: "#plan" }, "Go to the plan")));
  }
}

export const jobs = {
  element: h("div.split", null, index, h("div.scroll.watch", null, above, graph.element, below)),
  /** @param {string} name */
  enter(name) {
    const signal = watching();
    if (name !== chosen) [chosen, current, selected, output, refused] = [name, undefined, "", "", []];
    draw();
    list(signal);
    if (name) follow(signal);
  },
  leave: watching,
};
