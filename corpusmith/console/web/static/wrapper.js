// One wrapper in the control panel: its health, its tables by refresh, and its XML.

import { call, json, pause } from "./api.js";
import { byId, counted, download, element, notify, whole } from "./dom.js";
import { attempt, badge, confirmed, moment, pathOf, rowCounts } from "./refreshes.js";

const PAGE_ROWS = 100;
const editor = byId("xml"), refreshChoice = byId("refresh-choice"), recordChoice = byId("record-choice");
// Changes to other wrappers' XML, each with the text that it began from.
const unsaved = new Map();
const columnsByRefresh = new Map();
let path, wrapper, savedXml = "", start, requests = 0;

export async function showWrapper({ project, name }, isCurrent) {
  if (editor.value !== savedXml) unsaved.set(path, [editor.value, savedXml]);
  path = pathOf(project, name);
  [editor.value, savedXml] = unsaved.get(path) ?? ["", ""];
  unsaved.delete(path);
  wrapper = null;
  notify(byId("xml-answer"), "");
  refreshChoice.replaceChildren();
  byId("parameters").replaceChildren();
  for (let wasOk = true; isCurrent(); await pause(1000)) {
    // A successful poll must not clear an error that a button has just reported.
    const error = await load(isCurrent).catch((error) => error);
    if (isCurrent() && (error || !wasOk)) notify(byId("trouble"), error?.message ?? "");
    wasOk = !error;
  }
}

async function load(isCurrent = () => true) {
  const latest = await json(path);
  if (!isCurrent() || JSON.stringify(latest) === JSON.stringify(wrapper)) return;
  const earlier = wrapper;
  wrapper = latest;
  byId("wrapper").hidden = false;
  byId("wrapper-name").replaceChildren(element("a", { href: "#wrappers" }, wrapper.project), ` / ${wrapper.name} `, badge(wrapper));
  const facts = [wrapper.runtime === "http" ? "plain HTTP" : "in a browser", wrapper.interval && `every ${wrapper.interval}`, wrapper.starts[0]];
  byId("wrapper-facts").textContent = facts.filter(Boolean).join(" · ");
  byId("refresh-now").disabled = wrapper.is_refreshing;
  if (JSON.stringify(earlier?.parameters) !== JSON.stringify(wrapper.parameters)) showParameters();
  if (editor.value === savedXml) {
    editor.value = wrapper.xml;
    savedXml = editor.value;
  }
  showHealth();
  if (!earlier || earlier.last?.number !== wrapper.last?.number) await showRefreshes(wrapper);
}

function showParameters() {
  const input = ([name, value]) => element("label", {}, `${name} `, element("input", { name, value: value ?? "", required: value === null }));
  byId("parameters").replaceChildren(...Object.entries(wrapper.parameters).map(input));
}

function showHealth() {
  const { last, trouble } = wrapper;
  notify(byId("wrapper-trouble"), trouble ?? (last?.error ? `Refresh ${last.number} failed. ${last.error}` : ""));
  notify(byId("warnings"), last?.health.warnings.join("\n") ?? "");
  byId("health-card").hidden = !last;
  if (!last) return;
  const seconds = (new Date(last.ended) - new Date(last.started)) / 1000;
  byId("health-facts").textContent = `refresh ${last.number}, ${moment(last.started)}: ${counted(last.health.pages, "page")} in ${seconds.toFixed(1)} s`;
  const line = (record, [name, count]) => {
    const total = last.health.rows[record] ?? 0, bar = element("i");
    bar.style.width = `${total ? (100 * count) / total : 0}%`;
    return element("div.fill", {}, element("span.name", { title: `${record}: ${name}` }, name), element("span.bar", {}, bar), element("span.number.quiet", {}, `${whole(count)} of ${whole(total)}`));
  };
  byId("filled").replaceChildren(...Object.entries(last.health.filled).flatMap(([record, fields]) => Object.entries(fields).map((field) => line(record, field))));
}

async function showRefreshes({ refreshes, has_earlier }, kept = []) {
  for (const made of refreshes) columnsByRefresh.set(`${made.number}`, made.records);
  const option = (made) => {
    const parameters = Object.entries(made.parameters).map((pair) => pair.join("="));
    const text = [`Refresh ${made.number}`, moment(made.started), ...parameters, made.error ? "failed" : rowCounts(made)].join(" · ");
    return element("option", { value: made.number, disabled: Boolean(made.error) }, text);
  };
  // The last good one may lie behind many that failed.
  const more = has_earlier ? [element("option", { value: `before ${refreshes.at(-1).number}` }, "Earlier refreshes…")] : [];
  refreshChoice.replaceChildren(...kept, ...refreshes.map(option), ...more);
  refreshChoice.value = refreshes.find((made) => !made.error)?.number ?? "";
  await showRows(0);
}

async function showRows(from) {
  const number = refreshChoice.value, request = ++requests;
  if (number.startsWith("before")) return showRefreshes(await json(path, { before: number.split(" ")[1] }), [...refreshChoice.options].slice(0, -1));
  byId("row-controls").hidden = byId("row-pager").hidden = !number;
  refreshChoice.hidden = !refreshChoice.length;
  if (!number) return byId("rows").replaceChildren(element("caption.empty", {}, "No good refresh yet."));
  start = from;
  const asked = { refresh: number, start, limit: PAGE_ROWS };
  const records = columnsByRefresh.get(number);
  const names = Object.keys(records);
  const record = names.includes(recordChoice.value) ? recordChoice.value : (names.find((name) => name !== "page") ?? names[0]);
  const { rows, total } = await json(`${path}/rows`, { ...asked, record });
  if (request !== requests) return;
  recordChoice.replaceChildren(...names.map((name) => element("option", { value: name, selected: name === record }, name)));
  const { columns } = records[record];
  const kind = (column) => (["integer", "number"].includes(column.kind) ? ".number" : "");
  const text = (value) => [value ?? ""].flat().join(" · ");
  byId("rows").replaceChildren(
    element("tr", {}, ...columns.map((column) => element(`th${kind(column)}`, {}, column.name))),
    ...rows.map((row) => element("tr", {}, ...columns.map((column) => element(`td${kind(column)}`, { dir: "auto", title: text(row[column.name]) }, text(row[column.name]))))),
  );
  byId("row-range").textContent = total ? `${whole(start + 1)}–${whole(start + rows.length)} of ${whole(total)}` : "No rows";
  byId("earlier-rows").disabled = !start;
  byId("later-rows").disabled = start + PAGE_ROWS >= total;
}

async function sendXml(parameters) {
  const xml = editor.value;
  try {
    const stored = (await json(path)).xml.replace(/\r\n?/g, "\n");
    if (!parameters.check && savedXml !== stored) {
      savedXml = stored;
      throw new Error("The wrapper was changed elsewhere while you edited it. Save again to replace that version.");
    }
    notify(byId("xml-answer"), (await json(path, parameters, "PUT", xml)).message, false);
    if (!parameters.check) savedXml = xml;
  } catch (error) {
    notify(byId("xml-answer"), error.message, true);
    const line = Number(/line (\d+)/.exec(error.message)?.[1]), lines = xml.split("\n");
    if (!line) return;
    editor.focus();
    editor.setSelectionRange(lines.slice(0, line - 1).join("\n").length + (line > 1 ? 1 : 0), lines.slice(0, line).join("\n").length);
  }
}

const on = (id, work, event = "onclick") => (byId(id)[event] = (happened) => attempt(() => work(happened)));

on("refresh-form", async (event) => {
  event.preventDefault();
  const parameters = [...new FormData(event.target)].map(([name, value]) => [`param.${name}`, value]);
  await json(`${path}/refresh`, [["wait", "no"], ...parameters], "POST");
  await load();
}, "onsubmit");
on("delete-wrapper", async () => {
  if (!(await confirmed(`Delete ${wrapper.project}/${wrapper.name}, with its tables and all their refreshes?`))) return;
  await json(path, {}, "DELETE");
  savedXml = editor.value;
  location.hash = "#wrappers";
});
for (const id of ["refresh-choice", "record-choice"]) on(id, () => showRows(0), "onchange");
on("earlier-rows", () => showRows(start - PAGE_ROWS));
on("later-rows", () => showRows(start + PAGE_ROWS));
for (const format of ["csv", "jsonl"]) {
  on(`download-${format}`, async () => {
    const [refresh, record] = [refreshChoice.value, recordChoice.value];
    download(await (await call(`${path}/rows`, { refresh, record, format })).blob(), `${wrapper.name}-${record}-${refresh}.${format}`);
  });
}
on("download-xml", () => download(new Blob([editor.value], { type: "application/xml" }), `${wrapper.name}.xml`));
on("check-xml", () => sendXml({ check: "yes" }));
on("save-xml", () => sendXml({}));
addEventListener("beforeunload", (event) => (unsaved.size || editor.value !== savedXml) && event.preventDefault());
