// The control panel's list of projects and wrappers.

import { json, pause } from "./api.js";
import { byId, element, failure, link } from "./dom.js";
import { attempt, badge, confirmed, moment, pathOf, rowCounts } from "./refreshes.js";
import { showWrapper } from "./wrapper.js";

const view = byId("projects");

export async function showWrappers(parameters, isCurrent) {
  byId("wrapper").hidden = true;
  view.hidden = Boolean(parameters.name);
  if (parameters.name) return showWrapper(parameters, isCurrent);
  for (let shown; isCurrent(); await pause(1500)) {
    const found = await json("projects").catch((error) => ({ error: error.message }));
    const latest = JSON.stringify(found);
    if (!isCurrent() || latest === shown) continue;
    shown = latest;
    view.replaceChildren(...(found.error ? [failure(new Error(found.error))] : found.projects.length ? found.projects.map(card) : [nothing(found.folder)]));
  }
}

function nothing(folder) {
  const how = "Run `corpusmith extension` to make one by clicking, or `corpusmith wrapper add` to store one.";
  return element("p.empty", {}, `There is no wrapper in ${folder}.`, element("br"), how);
}

function card({ name, database, wrappers }) {
  const remove = async () => {
    if (await confirmed(`Delete the project ${name}, with all its wrappers, tables and refreshes?`)) await json(pathOf(name), {}, "DELETE");
  };
  const heads = ["Wrapper", "Health", "Last refresh", "Rows", "Interval", ""].map((text) => element("th", {}, text));
  return element(
    "div.card",
    {},
    element("div.heading", {}, element("h2", {}, name, element("small", {}, database)), element("button.small.danger", { onclick: () => attempt(remove) }, "Delete project")),
    element("div.scroll", {}, element("table", {}, element("tr", {}, ...heads), ...wrappers.map(row))),
  );
}

function row(wrapper) {
  const { project, name, last } = wrapper;
  const refresh = () => attempt(() => json(`${pathOf(project, name)}/refresh`, { wait: "no" }, "POST"));
  const disabled = wrapper.is_refreshing || Object.values(wrapper.parameters).includes(null);
  const cells = [
    element("div", {}, element("a", { href: link("wrappers", { project, name }) }, name), element("div.address", {}, wrapper.starts[0] ?? "")),
    badge(wrapper),
    last ? moment(last.started) : "",
    last ? rowCounts(last) : "",
    wrapper.interval ?? "",
    element("button.small", { onclick: refresh, disabled }, "Refresh now"),
  ];
  return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
}
