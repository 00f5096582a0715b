// A plan as a picture, its totals, and what is said of it and of each operator.

import { h, table, tile } from "./dom.js";
import { change, number, objectives, percent, plural, rate, size } from "./format.js";

/** Finds what an input names, which may be another output than the main one. @template T @param {Map<string, T>} byName @param {string} input */
export const producer = (byName, input) => byName.get(input) ?? byName.get(input.replace(/\.[^.]*$/, ""));

/** @param {{site?: string, platform?: string}} at */
export const targetOf = (at) => `${at.site}/${at.platform}`;

/** For a sink, the rows that come in. @param {Operator} op */
export const rowsOf = (op) => (op.type === "sink" ? op.rows_in_per_s : op.rows_per_s);

/**
 * Each chain is a card. Operators that only pass rows on are left out, and their streams joined.
 * @param {Plan} plan
 * @param {(op: Operator) => Partial<Item>} [item] adds to an operator's row
 * @param {(head: Operator) => Meter[]} [meters]
 * @param {(op: Operator) => number} [pace] the rows that it yields over those that were predicted
 * @returns {Picture}
 */
export function pictureOf(plan, item, meters = (head) => [{ label: "busy", share: head.utilization, kind: "busy" }], pace = () => 1) {
  const byName = new Map(plan.operators.map((op) => [op.name, op]));
  /** @param {Operator} reader @param {string[]} onward the sites that its rows then pass @returns {Omit<Edge, "to">[]} */
  const sources = (reader, onward) => reader.inputs.flatMap((input) => {
    const from = producer(byName, input), stream = plan.streams.find((s) => s.from === input && s.receiver === targetOf(reader));
    if (!from) return [];
    const route = stream ? [...stream.route.slice(0, -1), ...onward] : onward;
    if (from.idle) return sources(from, route).map((edge) => ({ ...edge, crossing: edge.crossing || !!stream }));
    const weight = pace(from) * (stream?.bytes_per_s ?? (input === from.name ? from.rows_per_s * from.bytes_per_row : 0));
    const via = route.length > 2 ? `\nvia ${route.length > 3 ? plural(route.length - 2, "site") : route[1]}` : "";
    return [{ from: from.name, weight, crossing: !!stream, label: weight > 0 ? `${size(weight)}/s${via}` : "" }];
  });
  const shown = plan.operators.filter((op) => !op.idle);
  return {
    cards: [...Map.groupBy(plan.operators, (op) => op.chain).values()].filter((chain) => chain.some((op) => !op.idle)).map((chain) => ({
      id: chain[0].name, site: chain[0].site, platform: chain[0].platform, caption: plural(chain[0].parallelism, "task"), meters: meters(chain[0]),
      items: chain.filter((op) => !op.idle).map((op) => ({
        id: op.name, title: op.name.endsWith(`@${op.site}`) ? op.name.slice(0, -op.site.length - 1) : op.name,
        detail: [op.type, op.implementation].filter(Boolean).join(" · "), figure: rowsOf(op) > 0 ? rate(rowsOf(op)) : "", ...item?.(op),
      })),
    })),
    edges: shown.flatMap((op) => sources(op, [op.site]).map((edge) => ({ ...edge, to: op.name, label: edge.crossing ? edge.label : "" }))),
  };
}

/** @param {number} now @param {number} was @param {boolean} [more] whether more is better */
export function delta(now, was, more = false) {
  const text = change(now, was);
  return text && h("span", { class: now > was === more ? "better" : "worse" }, text);
}

/** Whether its operators are known only by their costs, as INFORE's are. @param {Plan} plan */
export const isPriced = (plan) => !plan.intervals;

/** @param {Plan} plan @param {Plan} [was] */
export function totals(plan, was) {
  if (isPriced(plan)) return [tile("Cost", number(plan.cost), was && delta(plan.cost, was.cost) || "in its dictionary's units")];
  return objectives.filter((o) => o.key in plan.weights || o.of(plan) > 0).map((o) => {
    const moved = was && delta(o.of(plan), o.of(was), o.more), limit = plan.limits[o.key];
    const bound = o.more ? `for ${rate(plan.rows_per_s)}` : limit !== undefined && `limit ${o.spell(limit)}`;
    return tile(o.label, o.spell(o.of(plan)), moved && was ? [moved, ` was ${o.spell(o.of(was))}`] : bound);
  });
}

/** @param {Plan} plan */
const proof = (plan) => (plan.status === "optimal" ? h("span.chip.good", null, "Proven best") : h("span.chip.warn", null, plan.bound > 0 ? `Within ${percent(plan.gap)} of the best` : "Not proven best"));

/** @param {string} title @param {Child[]} entries */
export const listing = (title, entries) => entries.length > 0 && h("section", null, h("h3", null, title), h("ul", null, entries.map((entry) => h("li", null, entry))));

/** @param {Plan} plan */
export function overview(plan) {
  const { baseline } = plan, sites = new Set(plan.operators.map((op) => op.site)).size;
  const central = baseline && objectives.filter((o) => !o.more && (o.key in plan.weights || o.name === "network")).map((o) => {
    const there = baseline.objectives[o.key];
    return [o.label, o.spell(there), delta(there, o.of(plan))];
  });
  return [
    h("header", null, h("h2", null, plan.name), proof(plan)),
    h("p.note", null, `${plural(plan.operators.filter((op) => !op.idle).length, "operator")} at ${plural(sites, "site")}. A card is a chain, and a wider line carries more. Select an operator for its costs.`),
    listing("Warnings", plan.warnings),
    listing("Approximate", plan.operators.filter((op) => op.error_bound).map((op) => [h("strong", null, op.name), `: ${op.error_bound}`])),
    baseline && central?.some((row) => row[2]) && h("section", null, h("h3", null, `With everything at ${baseline.site}`), table(["", ">there", ">against this"], central),
      baseline.breaks.length > 0 && h("p.worse", null, `That would break: ${baseline.breaks.join(", ")}.`)),
    plan.rewrites.length > 0 && h("details", null, h("summary", null, plural(plan.rewrites.length, "rewrite")), h("ul", null, plan.rewrites.map((text) => h("li", null, text)))),
  ];
}

const origins = new Map([
  ["declared", "Stated in the workflow or its dictionary."], ["sampled", "Measured on the first rows."], ["calibrated", "From weir calibrate on this hardware."],
  ["learned", "Learned from earlier runs."], ["default", "A built-in guess. weir calibrate measures it."],
]);

/** @param {string} title @param {Computation} [work] */
const steps = (title, work) => work && h("details", null, h("summary", null, `${title}: ${plural(work.steps.length, "step")}, ${number(work.operations)} operations`), h("pre.wrap", null, work.steps.join("\n")));

/** @param {Operator} op */
export function costs(op) {
  /** @param {string} label @param {(x: number) => string} spell @param {number} value @param {Interval} [range] @param {string} [origin] */
  const row = (label, spell, value, range, origin) => [
    label, [spell(value), range && range[1] > range[0] && h("small", { title: "It lies in this range nine times out of ten." }, `${spell(range[0])} to ${spell(range[1])}`)],
    origin && h("span.chip", { title: origins.get(origin) }, origin),
  ];
  return [
    h("header", null, h("h2", null, op.name), h("span.chip", null, op.type)),
    op.settings && h("pre.wrap", null, op.settings),
    h("p", null, `At ${op.site} on ${op.platform}, as ${plural(op.parallelism, "task")}${op.implementation ? `, by ${op.implementation}` : ""}.`),
    op.why && h("p.why", null, op.why[0].toUpperCase() + op.why.slice(1) + "."),
    op.error_bound && h("p.why", null, `It is approximate: ${op.error_bound}.`),
    op.merges && h("p.why", null, "Its tasks merge what they learn, so its results vary a little from run to run."),
    steps("As written", op.fusion?.before), steps("Fused", op.fusion?.after),
    h("section", null, h("h3", null, "Costs"), table(["", ">estimate", "origin"], [
      ...(op.inputs.length ? [row("Rows in", rate, op.rows_in_per_s)] : []),
      ...(op.bytes_per_row ? [row("Rows out", rate, op.rows_per_s, op.rows_interval, op.rows_origin), row("Row size", size, op.bytes_per_row)] : []),
      row("Cores", number, op.cpu, op.cpu_interval, op.cpu_origin),
      ...(op.state_bytes ? [row("State", size, op.state_bytes, op.state_interval)] : []),
    ])),
  ];
}

/** The best plan with an operator at another site, as the search found it. @param {Plan} plan @param {Operator} op */
export function runnerUp(plan, { alternative }) {
  const there = alternative?.objectives;
  return there && h("section", null, h("h3", null, `The best other site: ${alternative.site}`),
    table(["", ">there", ">against this"], objectives.filter((o) => !o.more && there[o.key] > 0).map((o) => [o.label, o.spell(there[o.key]), delta(there[o.key], o.of(plan))])));
}
