// Shows what the live service finds at a URL, for those who write a page with the embed script.

import { json } from "./api.js";
import { byId, element, failure, link } from "./dom.js";

const form = byId("metadata-form");
const view = byId("described");

export async function showMetadata({ url = "" }, isCurrent) {
  form.elements.url.value = url;
  const hint = "Enter a URL to see the metadata and the items that a page with the embed script can show of it.";
  view.replaceChildren(element("p.empty", {}, url ? "Fetching…" : hint));
  if (!url) return;
  const read = (kind) => json(`${kind}/single-uri`, {}, "POST", { Url: url });
  const parts = await Promise.all(["metadata", "microdata", "jsonld"].map(read)).then(cards, (error) => [failure(error)]);
  if (isCurrent()) view.replaceChildren(...parts);
}

function cards([metadata, microdata, jsonLd]) {
  const row = ([name, value]) => element("tr", {}, element("td", {}, name), element("td", {}, [value].flat().join(" · ")));
  const items = (found) => (found.length ? element("pre", {}, JSON.stringify(found, null, 2)) : element("p.quiet", {}, "None."));
  const card = (heading, content) => element("div.card", {}, element("h2", {}, heading), content);
  return [
    card("Metadata", element("table", {}, ...Object.entries(metadata).map(row))),
    card("Microdata", items(microdata)),
    card("JSON-LD", items(jsonLd)),
  ];
}

form.onsubmit = (event) => {
  event.preventDefault();
  location.hash = link("metadata", new FormData(form));
};
