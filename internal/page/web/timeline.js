// A job's rate over time, with its pilot's decisions on it.

import { h, table } from "./dom.js";
import { clock, number, plural, rate, seconds } from "./format.js";

/**
 * @param {Moment[]} history
 * @param {Decision[]} decisions
 * @param {[string, string]} names of the two lines
 */
export function timeline(history, decisions, names) {
  if (history.length < 2) return h("p.note", null, "The chart begins with the second reading.");
  const times = history.map((moment) => Date.parse(moment.at)), first = times[0], last = times[times.length - 1];
  const measured = Math.max(1, ...history.map((m) => m.rows_per_s)), planned = Math.max(...history.map((m) => m.planned_rows_per_s));
  const both = planned > 0 && planned < 20 * measured, top = 1.15 * Math.max(measured, both ? planned : 0);
  const x = (/** @type {number} */ time) => Math.max(0, Math.min(100, 100 * (time - first) / (last - first || 1)));
  const line = (/** @type {(m: Moment) => number} */ share) => "M" + history.map((m, i) => `${x(times[i]).toFixed(2)} ${(100 - 100 * share(m)).toFixed(2)}`).join("L");
  const read = line((m) => m.rows_per_s / top), pressed = history.some((m) => (m.blocked ?? 0) > 0.005);
  return h("div.timeline", null,
    h("div.up", null, h("span", null, rate(top)), h("span", null, "0")),
    h("div.plot", { role: "img", "aria-label": `${names[0]}: ${rate(history[history.length - 1].rows_per_s)} at the last reading` },
      h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        h("path.area", { d: `${read}V100H0Z` }), h("path.read", { d: read }),
        both && h("path.planned", { d: line((m) => m.planned_rows_per_s / top) }), pressed && h("path.pressed", { d: line((m) => m.blocked ?? 0) })),
      decisions.map((d) => h("span.decision", { class: d.action, style: `left:${x(Date.parse(d.first))}%`, title: `${clock(d.first)} ${d.action}: ${d.reason}` }))),
    h("div.across", null, h("span", null, clock(first)),
      h("span.legend", null, h("span.read", null, names[0]), both && h("span.planned", null, names[1]), pressed && h("span.pressed", null, "back-pressure, up to 100%")),
      h("span", null, clock(last))));
}

/** The latest comes first. @param {Decision[]} decisions */
export function decisionTable(decisions) {
  return table(["when", "action", "why", ">rate", ">backlog", ">slots"], decisions.toReversed().map(({ first, action, reason, count, evidence }) => [
    clock(first), h("span.chip", { class: action === "hold" ? "" : action === "change" || action === "keep" ? "good" : "warn" }, action),
    [reason, count > 1 && h("span.note", null, ` (${plural(count, "time")})`)],
    evidence.rows_per_s ? rate(evidence.rows_per_s) : "", (evidence.backlog_s ?? 0) >= 1 ? seconds(evidence.backlog_s ?? 0) : "", evidence.slots ? number(evidence.slots) : "",
  ]));
}
