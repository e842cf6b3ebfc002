// The panel's form for saving, and the result of the first refresh.

import { byId, counted, element, notify } from "./dom.js";
import { ask } from "./messages.js";

const form = byId("saving");
const { project, wrapper, urls, interval, run, replace } = form.elements;

export async function prepareSaving({ preview: { url, tables }, choices }) {
  if (choices && !project.value) {
    for (const name of ["project", "wrapper", "interval"]) form.elements[name].value = choices[name];
    urls.value = choices.urls.join("\n");
  }
  project.value ||= new URL(url).hostname.replace(/^www\./, "").replace(/[^\w.-]/g, "").slice(0, 50);
  wrapper.value ||= tables.map((table) => table.record).find((name) => name !== "page") ?? "pages";
  if (urls.value === urls.defaultValue) urls.value = urls.defaultValue = url;
  byId("projects").replaceChildren(...(await ask("projects")).map((value) => element("option", { value })));
}

export function showSaved(saved) {
  byId("saved").hidden = !saved;
  if (!saved) return;
  const { wrapper: { project, name }, isRunning, error, health } = saved;
  const rows = health && Object.entries(health.rows).map(([record, count]) => `${counted(count, "row")} of ${record}`);
  const outcome = isRunning ? "Its first refresh is running…" : error ? `Its first refresh failed. ${error}` : rows && `It read ${rows.join(" and ")} from ${counted(health.pages, "page")}.`;
  byId("result").textContent = [`Saved ${project}/${name}.`, outcome, ...(health?.warnings.slice(0, 3) ?? [])].filter(Boolean).join("\n");
  byId("result").classList.toggle("bad", Boolean(error));
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const button = form.querySelector(".primary");
  button.disabled = true;
  const choices = { project: project.value, wrapper: wrapper.value, urls: urls.value.split("\n"), interval: interval.value };
  const error = await ask("save", { ...choices, run: run.checked, replace: replace.checked }).catch((error) => error);
  notify(byId("saving-trouble"), error?.message ?? "");
  byId("replacing").hidden = error?.status !== 409;
  button.disabled = replace.checked = false;
};

byId("open-panel").onclick = () => ask("openPanel");
