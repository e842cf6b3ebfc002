// Shows the view that the address names, as in #search?q=word.

import { showDashboard } from "./dashboard.js";
import { byId, notify } from "./dom.js";
import { showPage } from "./page.js";
import { showSearch } from "./search.js";

const VIEWS = { dashboard: showDashboard, search: showSearch, page: showPage };
let visits = 0;

function route() {
  const [named, query] = location.hash.slice(1).split("?");
  const current = Object.hasOwn(VIEWS, named) ? named : "dashboard";
  for (const name of Object.keys(VIEWS)) {
    byId(`${name}-view`).hidden = name !== current;
    document.querySelector(`nav a[href="#${name}"]`).ariaCurrent = name === current ? "page" : null;
  }
  notify(byId("trouble"), "");
  const visit = ++visits;
  VIEWS[current](Object.fromEntries(new URLSearchParams(query)), () => visit === visits);
}

addEventListener("hashchange", route);
route();
