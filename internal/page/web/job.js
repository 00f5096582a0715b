// What is shown of one running job.

import { h, table, tile } from "./dom.js";
import { change, number, percent, rate, seconds, size } from "./format.js";
import { pictureOf, rowsOf } from "./plan.js";

/** @param {Deployment} d */
export const isOver = (d) => ["complete", "stopped", "failed"].includes(d.state);

/** @param {string} state */
export const stateChip = (state) => h("span.chip", { class: state === "running" ? "good" : state === "failed" ? "bad" : ["complete", "stopped"].includes(state) ? "" : "warn" }, state);

/** @param {Live} live @param {boolean} over */
export function liveTotals({ report, history, plan, progress }, over) {
  const now = over ? undefined : history.at(-1), { latency_ms: latency, state_bytes: state } = report;
  return [
    tile("Rows read", number(report.rows), `${progress > 0 && !over ? `${percent(progress)} ` : ""}in ${seconds(report.elapsed_s)}${report.shed_rows ? `, ${number(report.shed_rows)} dropped` : ""}`),
    tile(now ? "Rate" : "Mean rate", rate(now?.rows_per_s ?? report.rows / report.elapsed_s), `planned for ${rate(plan.rows_per_s)}`),
    now && tile("Busiest task", percent(now.busy ?? 0), `predicted ${percent(Math.max(...plan.operators.map((op) => op.utilization)))}`),
    now && tile("Back-pressure", percent(now.blocked ?? 0), "of the worst chain's time"),
    latency && tile("Latency", seconds(latency.measured / 1000), `predicted ${seconds(latency.predicted / 1000)}`),
    state && tile("Peak state", size(state.measured), `predicted ${size(state.predicted)}`),
  ];
}

/** @param {Live} live @param {boolean} over */
export function livePicture({ plan, operators, report }, over) {
  const now = new Map(operators.map((op) => [op.name, op])), counted = new Map(report.operators.map((op) => [op.name, op.measured_rows]));
  return pictureOf(plan, (op) => {
    const rows = over ? counted.get(op.name) : now.get(op.name)?.rows_per_s;
    if (rows === undefined || rows === null) return { figure: "" };
    return over ? { figure: number(rows) } : { figure: rate(rows), detail: `${op.type} · predicted ${rate(rowsOf(op))}` };
  }, ({ name }) => {
    const { busy, blocked = 0 } = now.get(name) ?? {};
    return over || busy === undefined ? [] : [{ label: "busy", share: busy, kind: "busy" }, { label: "held back", share: blocked, kind: "blocked" }];
  }, (op) => (over ? (counted.get(op.name) ?? NaN) / report.elapsed_s : now.get(op.name)?.rows_per_s ?? NaN) / (op.rows_per_s || NaN) || 0);
}

/** @param {Live} live @param {string} selected */
export function comparison({ plan, report, operators }, selected) {
  const idle = new Set(plan.operators.filter((op) => op.idle).map((op) => op.name)), pending = new Map(operators.map((op) => [op.name, op.pending_rows]));
  const off = (/** @type {number} */ predicted, /** @type {number} */ measured) => (measured > 0 ? change(predicted, measured) || "0%" : "");
  return [
    table(["operator", ">predicted rows", ">measured rows", ">off by", ">predicted busy", ">measured busy", ">waiting"], report.operators.filter((op) => !idle.has(op.name)).map((op) => [
      op.name === selected ? h("mark", null, op.name) : op.name, number(Math.round(op.predicted_rows)), op.measured_rows === null ? "not counted" : number(op.measured_rows),
      off(op.predicted_rows, op.measured_rows ?? 0), seconds(op.predicted_busy_s), seconds(op.measured_busy_s), pending.get(op.name) ? number(pending.get(op.name) ?? 0) : "",
    ])),
    report.links && table(["link", ">predicted", ">measured", ">off by"], report.links.map((link) =>
      [`${link.from} → ${link.to}`, size(link.predicted_bytes), link.measured_bytes ? size(link.measured_bytes) : "", off(link.predicted_bytes, link.measured_bytes)])),
  ];
}
