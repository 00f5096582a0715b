// A report of weir tune's, in the terms that plans are drawn in.

import { h, table, tile } from "./dom.js";
import { number, percent, plural, rate, seconds } from "./format.js";
import { delta, listing } from "./plan.js";

/** @param {Tuning} report @returns {Picture} */
export function tuningPicture({ vertices, bottleneck }) {
  return {
    cards: vertices.map((v) => ({
      id: v.id, caption: v.best_parallelism === v.parallelism ? plural(v.parallelism, "task") : `${v.parallelism} → ${plural(v.best_parallelism, "task")}`,
      items: [{
        id: v.id, title: v.name, figure: rate(v.rows_in_per_s), marks: v.id === bottleneck ? ["bottleneck"] : v.best_parallelism === v.parallelism ? [] : ["changed"],
        detail: v.id === bottleneck ? "the bottleneck" : plural(Math.max(1, v.operators.length), "operator"),
      }],
      meters: /** @type {const} */ ([["busy", v.busy, "busy"], ["held back", v.blocked, "blocked"], ["busy then", v.best_busy, "busy"]])
        .flatMap(([label, share, kind]) => (share === null ? [] : [{ label, share, kind }])),
    })),
    edges: vertices.flatMap((v) => v.inputs.map((from) => ({ from, to: v.id, weight: v.rows_in_per_s / v.inputs.length, crossing: true }))),
  };
}

/** @param {Tuning} report */
export function tuningTotals(report) {
  /** @param {string} label @param {(s: Sizing) => number | null} of @param {(x: number) => string} spell @param {boolean} [more] */
  const both = (label, of, spell, more) => {
    const now = of(report.now), best = of(report.best);
    return !!now && best !== null && tile(label, spell(best), [delta(best, now, more), ` from ${spell(now)}`]);
  };
  return [
    tile("Arriving", rate(report.rows_per_s), report.backlog_s >= 1 && `${seconds(report.backlog_s)} of backlog`),
    both("Slots", (s) => s.slots, number), both("Money", (s) => s.money, (x) => `${number(x)}/h`),
    both("Sustains", (s) => s.throughput_rows_per_s, rate, true), both("Busiest task", (s) => s.utilization, percent),
  ];
}

/** @param {Tuning} report @param {string} id of the vertex that is selected */
export function tuningPanel(report, id) {
  const v = report.vertices.find((one) => one.id === id), known = (/** @type {number | null} */ share) => (share === null ? "unknown" : percent(share));
  if (v) {
    return [
      h("header", null, h("h2", null, v.name)),
      table(["", ">now", ">best"], [
        ["Tasks", v.parallelism, v.best_parallelism], ["Busiest task", known(v.busy), known(v.best_busy)], ["Rows in", rate(v.rows_in_per_s), ""],
        ["Held back", known(v.blocked), ""], ["Skew", v.skew === null ? "none seen" : `${number(v.skew)}×`, ""],
      ]),
      listing("Its chain", v.operators),
    ];
  }
  return [
    h("header", null, h("h2", null, report.name), h("span.chip", null, report.engine)),
    h("p", null, report.fits ? `The best sizing for ${rate(report.planned_rows_per_s)}.` : "No sizing keeps every limit, so this is the one that does most."),
    report.now.breaks.length > 0 && h("p.worse", null, `As it runs now, it breaks: ${report.now.breaks.join(", ")}.`),
    listing("Notes", report.notes),
    report.advice && h("section", null, h("h3", null, "How to apply it"), h("pre.wrap", null, report.advice)),
  ];
}
