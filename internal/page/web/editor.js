// The view in which a workflow is edited, as a graph with forms or as YAML.

import { call, mistakesOf, troubles } from "./api.js";
import { blank, button, fill, h, select, table } from "./dom.js";
import { draft } from "./draft.js";
import { formField, listOf } from "./form.js";
import { percent, plural } from "./format.js";
import { Graph } from "./graph.js";
import { download } from "./open.js";
import { producer } from "./plan.js";
import { Yaml } from "./yaml.js";

/** The workflow's schema. @type {Schema} */
let schema = {};
/** @type {Mistake[]} */
let unloaded = [], /** @type {Mistake[]} */ misnamed = [];
/** The position of the operator that is selected. */
let selected = -1;
let asText = false, adding = "filter", opened = 0;

const entrySchema = () => schema.properties?.operators.items ?? {};
const types = () => new Map(entrySchema().allOf?.map((rule) => [rule.if.properties?.type.const ?? "", rule.then]));
const mostInputs = (/** @type {Loose} */ op) => types().get(op.type)?.properties?.input?.maxItems ?? Infinity;
const positions = () => new Map(draft.operators.map((op, i) => [String(op.name), i]));
const inText = (/** @type {Mistake} */ m) => !!m.line && !m.file && !!m.field?.startsWith("workflow");

/** The mistakes under a field, with paths from there. @param {string} field */
const under = (field) => draft.checked.errors.filter((m) => `${m.field}.`.startsWith(`${field}.`)).map((m) => ({ ...m, field: m.field?.slice(field.length + 1) }));

/** @param {number} i @param {string[]} names @returns {Edit} */
const inputsEdit = (i, names) => ({ path: ["operators", i, "input"], value: names.length > 1 ? names : names[0] });

/** The edits that have an operator's readers read something else. @param {number} i @param {(input: string) => string[]} replace */
function redirect(i, replace) {
  const byName = positions();
  return draft.operators.flatMap((op, reader) => {
    const inputs = listOf(op.input), reads = (/** @type {string} */ input) => producer(byName, input) === i;
    return inputs.some(reads) ? [inputsEdit(reader, inputs.flatMap((input) => (reads(input) ? replace(input) : [input])))] : [];
  });
}

/** @param {number} from @param {number} to */
function connect(from, to) {
  selected = to;
  draft.edit(() => {
    const reader = draft.operators[to], name = String(draft.operators[from].name), most = mostInputs(reader);
    return most === 0 ? [] : [inputsEdit(to, [...listOf(reader.input).filter((input) => input !== name), name].slice(-most))];
  });
}

/** Its readers go on with its input. @param {number} i */
async function remove(i) {
  selected = -1;
  await draft.edit(() => [...redirect(i, () => listOf(draft.operators[i].input).slice(0, 1)), { path: ["operators", i] }]);
  graph.focus(graph.cursor);
}

/** @param {string} type */
async function add(type) {
  await draft.edit(() => {
    const after = draft.operators[selected], taken = positions();
    let name = type;
    for (let n = 2; taken.has(name); n++) name = `${type}${n}`;
    const input = after && after.type !== "sink" && mostInputs({ type }) > 0 ? after.name : undefined;
    selected = draft.operators.length;
    return [{ path: ["operators", selected], value: { name, type, input } }];
  });
  /** @type {HTMLElement | null} */ (panel.querySelector("#field-name"))?.focus();
}

/** @param {number} i @param {string} key @param {Loose} value */
function setKey(i, key, value) {
  misnamed = key !== "name" ? [] : !value ? [{ field: key, message: "It needs a name, so it keeps its last." }]
    : (positions().get(value) ?? i) !== i ? [{ field: key, message: `Another operator is called ${value}, so it keeps its last name.` }] : [];
  if (misnamed.length) return draw();
  draft.edit(() => {
    const was = String(draft.operators[i].name), list = draft.operators[i][key];
    if (key === "input") return [inputsEdit(i, listOf(value))];
    if (Array.isArray(list) && Array.isArray(value)) { // item by item, so that their comments stay
      return [
        ...value.flatMap((item, at) => (item === String(list[at]).replace(/\s*\n\s*/g, " ") ? [] : [{ path: ["operators", i, key, at], value: item }])),
        ...list.slice(value.length).map(() => ({ path: ["operators", i, key, value.length] })),
      ];
    }
    return [...(key === "name" && value ? redirect(i, (input) => [value + input.slice(was.length)]) : []), { path: ["operators", i, key], value }];
  });
}

/** @param {Loose} op */
function operatorForm(op) {
  const i = selected, common = entrySchema().properties ?? {}, own = types().get(op.type) ?? {}, errors = [...misnamed, ...under(`workflow.operators[${i}]`)];
  const hints = new Map([["input", [...positions().keys()].filter((name) => name !== op.name)], ["site", draft.checked.sites]]);
  /** @param {string} key */
  const field = (key) => formField({
    path: key, schema: { ...common[key], ...own.properties?.[key] }, value: op[key], errors, hints: hints.get(key),
    required: own.required?.includes(key), set: (value) => setKey(i, key, value),
  });
  const keys = Object.keys(own.properties ?? {}).filter((key) => key !== "input"), pins = ["site", "platform", "parallelism", "stay"];
  const rare = keys.filter((key, at) => at >= 4 && op[key] === undefined), columns = new Map(Object.entries(draft.checked.columns ?? {})).get(op.name);
  return h("div.form", { "data-key": `${draft.opened} ${i} ${op.type}` },
    h("header", null, h("h2", null, String(op.name ?? "unnamed")), h("span.chip", null, String(op.type ?? "no type"))),
    h("p.note", null, own.description),
    troubles(errors.filter((m) => !["name", "input", ...keys, ...pins].includes(m.field?.split(/[.[]/)[0] ?? ""))) || h("ul", { hidden: true }),
    h("div", null, field("name"), mostInputs(op) > 0 && field("input"), keys.filter((key) => !rare.includes(key)).map(field)),
    h("details", { hidden: !rare.length }, h("summary", null, "More settings"), rare.map(field)),
    h("details", { open: pins.some((key) => op[key] !== undefined) }, h("summary", null, "Placement"), pins.map(field)),
    h("details", { hidden: !columns }, h("summary", null, "Columns that it yields"), table(["name", "type"], columns?.map((c) => [c.name, c.type]) ?? [])),
    h("footer", null, button("Remove this operator", () => remove(i), { class: "danger" })));
}

/** What usually reads such an operator, to add with a click. @param {Loose | undefined} op */
function suggestions(op) {
  const likely = new Map(Object.entries(draft.checked.next ?? {})).get(String(op?.name))?.filter((s) => types().has(s.type)) ?? [];
  return h("div.row.suggestions", { role: "group", "aria-label": "Likely next operators", hidden: asText || !op || !likely.length },
    h("span.note", null, "Likely next"),
    likely.map((s) => button([s.type, " ", h("span.note", null, percent(s.probability))], () => add(s.type), { title: "Adds one that reads the selected operator. The share is learned from your runs and the examples." })));
}

function workflowForm() {
  const whole = draft.checked.document ?? {}, errors = under("workflow"), keys = schema.properties ?? {};
  /** @param {string} key @param {Schema} of */
  const field = (key, of) => formField({ path: key, schema: of, value: whole[key], errors, set: (value) => draft.edit(() => [{ path: [key], value }]) });
  const goal = Object.entries(keys.goal?.anyOf?.[1].properties ?? {}).filter(([key]) => key !== "version" && key[0] !== "$");
  return h("div.form", { "data-key": draft.opened },
    h("header", null, h("h2", null, "Workflow")),
    h("p.note", null, "Select an operator to set it up. Drag from its dot to another to connect them, or name it as that one's input."),
    keys.name && [
      field("name", keys.name),
      typeof whole.network !== "object" && field("network", { description: keys.network.description }),
      h("details", null, h("summary", null, "Goal"), field("goal", typeof whole.goal === "string" ? {} : { properties: Object.fromEntries(goal) })),
    ]);
}

/** @returns {Picture} */
function picture() {
  const byName = positions(), faulty = new Set(draft.checked.errors.map((m) => /^workflow\.operators\[(\d+)\]/.exec(m.field ?? "")?.[1]));
  return {
    cards: draft.operators.map((op, i) => ({
      id: String(i),
      items: [{
        id: String(i), title: String(op.name ?? "unnamed"), figure: String(op.type ?? ""), marks: [faulty.has(String(i)) ? "faulty" : "", op.type === "sink" ? "sink" : ""].filter(Boolean),
        detail: listOf(op.where ?? op.from ?? op.to ?? op.select ?? op.order ?? op.on ?? op.by).join(", "),
      }],
    })),
    edges: draft.operators.flatMap((op, i) => listOf(op.input).map((input) => ({ from: String(producer(byName, input)), to: String(i) }))),
  };
}

/** @param {Mistake} m */
function reveal(m) {
  const position = /^workflow\.operators\[(\d+)\]/.exec(m.field ?? "")?.[1];
  if (position === undefined || asText) asText = true;
  else selected = Number(position);
  draw();
  if (asText) yaml.goTo(m);
  else /** @type {HTMLElement | null} */ (panel.querySelector("[aria-invalid=true]") ?? panel.querySelector("input"))?.focus();
}

const graph = new Graph("The workflow", {
  select(id) {
    [selected, misnamed] = [id === "" ? -1 : Number(id), []];
    draw();
  },
  connect: (from, to) => connect(Number(from), Number(to)),
  remove: (id) => remove(Number(id)),
});
const yaml = new Yaml((text) => draft.type(text));
const toolbar = h("div.toolbar"), nothing = h("div.fills"), problems = h("div.problems", { "aria-live": "polite" }), panel = h("aside.panel", { "aria-label": "Settings" });

function draw() {
  const { errors, document: parsed } = draft.checked, op = draft.operators[selected];
  asText ||= !!draft.checked.infore;
  const mode = (/** @type {string} */ label, /** @type {boolean} */ text) => button(label, () => ((asText = text), draw()), { "aria-pressed": asText === text, disabled: draft.checked.infore });
  fill(toolbar,
    h("div.segments", { role: "group", "aria-label": "Edit as" }, mode("Graph", false), mode("YAML", true)),
    h("div.row", { hidden: asText || !parsed },
      select([...types().keys()], adding, (type) => (adding = type), { "aria-label": "Type of operator to add" }),
      button("Add", () => add(adding), { id: "add", title: "Adds one that reads the selected operator" }),
      button("Undo", () => draft.undo(), { disabled: !draft.undoable.length })),
    suggestions(op),
    h("span.spring"), button("Download", download), h("a.button.primary", { href: "#plan" }, "Plan it"));
  yaml.element.hidden = !asText;
  panel.hidden = asText || !parsed;
  nothing.hidden = asText || draft.operators.length > 0;
  graph.element.hidden = asText || !nothing.hidden;
  if (asText) yaml.show(draft.text ?? "", errors.filter(inText));
  else {
    graph.show(picture(), String(selected));
    fill(panel, op ? operatorForm(op) : workflowForm());
    fill(nothing, parsed
      ? blank("No operators yet", h("p", null, "A workflow begins with a source, and ends in a sink."), button("Add a source", () => add("source"), { class: "primary" }))
      : blank("This cannot be drawn", h("p", null, "Mend its text first."), button("Edit the YAML", () => reveal(errors[0] ?? {}), { class: "primary" })));
  }
  fill(problems, troubles(unloaded), errors.length === 0 ? h("p.better", null, `No mistakes in ${plural(draft.operators.length, "operator")}.`) : h("ul", null, errors.map((m) =>
    h("li", null, inText(m) ? button([h("code", null, `${m.line}:${m.column}`), m.message], () => reveal(m)) : [m.file && h("code", null, `${m.file}${m.line ? `:${m.line}` : ""}`), m.message]))));
}

export const editor = {
  element: h("div.split", null, h("div.stage", null, toolbar, graph.element, nothing, yaml.element, problems), panel),
  async enter() {
    if (opened !== draft.opened) [opened, selected, asText, graph.zoom, graph.cursor] = [draft.opened, -1, false, 0, ""];
    draw();
    if (schema.properties) return;
    [schema, unloaded] = await call("GET", "schema/workflow").then((found) => [found, []], (error) => [{}, mistakesOf(error)]);
    draw();
  },
};
