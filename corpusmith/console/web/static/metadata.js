// Shows what the live service finds at a URL, for those who write a page with the embed script.

import { json } from "./api.js";
import { byId, element } from "./dom.js";
import { urlView } from "./url_view.js";

export const showMetadata = urlView("metadata", byId("described"), {
  hint: "Enter a URL to see the metadata and the items that a page with the embed script can show of it.",
  waiting: "Fetching…",
  ask: (url) => Promise.all(["metadata", "microdata", "jsonld"].map((kind) => json(`${kind}/single-uri`, {}, "POST", { Url: url }))),
  lay: cards,
});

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
