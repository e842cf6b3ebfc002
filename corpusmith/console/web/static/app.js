// Shows the view that the address names, as in #search?q=word.

import { json } from "./api.js";
import { showDashboard } from "./dashboard.js";
import { byId, notify } from "./dom.js";
import { showMetadata } from "./metadata.js";
import { showPage } from "./page.js";
import { showSearch } from "./search.js";
import { showWrappers } from "./wrappers.js";

const VIEWS = { dashboard: showDashboard, search: showSearch, page: showPage, wrappers: showWrappers, metadata: showMetadata };
// A server without a corpus has only some. If it refuses, the first view says why.
const offered = await json("views").catch(() => Object.keys(VIEWS));
let visits = 0;

function route() {
  const [named, query] = location.hash.slice(1).split("?");
  const current = offered.includes(named) ? named : offered[0];
  for (const name of Object.keys(VIEWS)) {
    byId(`${name}-view`).hidden = name !== current;
    const tab = document.querySelector(`nav a[href="#${name}"]`);
    tab.ariaCurrent = name === current ? "page" : null;
    tab.hidden = !offered.includes(name);
  }
  notify(byId("trouble"), "");
  const visit = ++visits;
  VIEWS[current](Object.fromEntries(new URLSearchParams(query)), () => visit === visits);
}

addEventListener("hashchange", route);
route();
