// The preview: for each kind of record its fields, which can be changed, and its rows.

import { colourOf } from "./colours.js";
import { byId, counted, element } from "./dom.js";
import { ask } from "./messages.js";

const READINGS = { text: "words", link: "its link", picture: "picture" };
const edit = (ids, changes) => ask("edit", { ids, changes });
let built = "", updates = [];

// Controls are rebuilt only when the fields change, so that an answer from the server does not take a half-typed name.
export function showTables(tables, lostFields) {
  const shape = JSON.stringify([tables.map((table) => [table.record === "page", table.fields.map((one) => [one.id, one.is_list])]), lostFields]);
  if (shape !== built) {
    built = shape;
    updates = [];
    byId("tables").replaceChildren(...tables.map(card), ...lostFields.map(lostCard));
  }
  for (const update of updates) update(tables);
}

function bound(control, read, onChange) {
  updates.push((tables) => {
    if (!(control.matches("input:focus") && document.hasFocus())) control.value = read(tables);
  });
  control.onchange = () => onChange(control.value);
  control.onkeydown = (event) => event.key === "Enter" && control.blur();
  return control;
}

const choice = (ariaLabel, values, words = {}) => element("select", { ariaLabel }, ...values.map((value) => element("option", { value }, words[value] ?? value)));
const remover = (id) => element("button.small.danger", { ariaLabel: "Remove the field", title: "Remove", onclick: () => ask("remove", { id }) }, "×");

function card(table, at) {
  const isRecord = table.record !== "page";
  const count = element("span.quiet"), rows = element("table");
  const title = isRecord
    ? bound(element("input", { ariaLabel: "Name of the record" }), (tables) => tables[at].record, (record) => edit(table.fields.map((one) => one.id), { record }))
    : element("b.name", {}, table.on_detail ? "From the detail page" : "Once on the page");
  updates.push((tables) => {
    const { fields, total, rows: values } = tables[at];
    count.textContent = isRecord ? counted(total, "record") : "";
    rows.replaceChildren(
      element("tr", {}, ...fields.map((field) => element("th", {}, field.name))),
      ...values.map((cells) => element("tr", {}, ...cells.map((cell, index) => cellOf(cell, fields[index])))),
    );
  });
  const lines = table.fields.map((field, index) => fieldLine(field, (tables) => tables[at].fields[index], table));
  return element("div.card", {}, element("div.line.title", {}, title, count), ...lines, element("div.rows", {}, rows));
}

function cellOf({ text, typed }, { type }) {
  const title = typed === null ? `${text}\nThis is no ${type}, so only its text is kept.` : [text, typed].filter(Boolean).join("\n");
  return element(typed === null ? "td.untyped" : "td", { title, dir: "auto" }, text);
}

function fieldLine({ id, readings, types, is_list }, fieldIn, table) {
  const control = (made, name, more = {}) => bound(made, (tables) => fieldIn(tables)[name], (value) => edit([id], { [name]: value, ...more }));
  const repeats = table.record !== "page" || is_list;
  const title = repeats ? "Take it out of its record: read it once on the page" : "Read it wherever it repeats";
  const swatch = element("span.swatch");
  swatch.style.background = colourOf(id);
  return element(
    "div.line",
    {},
    swatch,
    control(element("input", { ariaLabel: "Name of the field" }), "name"),
    readings.length > 1 ? control(choice("What to read", readings, READINGS), "reads", { type: null }) : null,
    control(choice("Type", types), "type"),
    element("button.small", { title, onclick: () => edit([id], { repeats: !repeats, record: "" }) }, repeats ? "Only once" : "Repeat"),
    remover(id),
  );
}

function lostCard({ id, name }) {
  return element("div.card.line", {}, element("span.name", {}, `${name || "A field"} is not on the first page that you picked on.`), remover(id));
}
