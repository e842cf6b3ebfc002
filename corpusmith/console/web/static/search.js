import { call, pause } from "./api.js";
import { byId, counted, day, download, element, failure, link, whole } from "./dom.js";

const HITS_A_PAGE = 10;
const LINES_A_PAGE = 100;
const form = byId("search-form");
const fields = form.elements;
const results = byId("results");

export async function showSearch(parameters, isCurrent) {
  const isConcordance = parameters.mode === "concordance";
  fields.q.value = parameters.q ?? "";
  fields.mode.value = isConcordance ? "concordance" : "pages";
  fields.exact.checked = "exact" in parameters;
  byId("exact-choice").hidden = !isConcordance;
  byId("syntax").hidden = Boolean(parameters.q);
  results.replaceChildren();
  if (!parameters.q) return fields.q.focus();
  try {
    const response = await onceIndexed(isConcordance ? "concordance" : "search", parameters, isCurrent);
    const answer = await response.json();
    if (isCurrent()) results.replaceChildren(...(isConcordance ? concordance : pages)(answer, parameters));
  } catch (error) {
    if (!isCurrent()) return;
    results.replaceChildren(failure(error));
    byId("syntax").hidden = false;
  }
}

async function onceIndexed(path, parameters, isCurrent) {
  for (;;) {
    const response = await call(path, parameters);
    if (response.status !== 202 || !isCurrent()) return response;
    const { indexed, of } = await response.json();
    const text = `Building the index${of ? `: ${whole(indexed)} of ${counted(of, "page")}` : ""}`;
    results.replaceChildren(element("p.notice", {}, text, element("progress", of ? { value: indexed, max: of } : {})));
    await pause(200);
  }
}

function pages({ hits, pages: count, hint, seconds }, parameters) {
  if (!count) return [element("p.empty", {}, `No page matches. ${hint}`)];
  const hasMore = Number(parameters.offset ?? 0) + HITS_A_PAGE < count;
  return [
    element("p.quiet", {}, `${counted(count, "page")} in ${whole(Math.max(seconds * 1000, 1))} ms`),
    ...hits.map((hit) =>
      element(
        "article.hit",
        { lang: hit.lang },
        element("a", { href: link("page", { url: hit.url }), dir: "auto" }, hit.title || hit.url),
        element("p.address", {}, hit.url),
        element("p", { dir: "auto" }, ...highlighted(hit.snippet, hit.marks)),
        element("p.quiet", {}, `${hit.lang} · ${counted(hit.words, "word")} · ${day(hit.crawl_date)}`),
      ),
    ),
    pager(parameters, HITS_A_PAGE, hasMore),
  ];
}

function highlighted(text, spans) {
  const characters = [...text]; // the server counts code points
  const parts = [];
  let at = 0;
  for (const [start, end] of spans) {
    parts.push(characters.slice(at, start).join(""), element("mark", {}, characters.slice(start, end).join("")));
    at = end;
  }
  return [...parts, characters.slice(at).join("")];
}

function concordance({ lines, has_more: hasMore }, parameters) {
  if (!lines.length) return [element("p.empty", {}, "No line matches.")];
  const first = Number(parameters.offset ?? 0) + 1;
  const row = (line) =>
    element(
      "tr",
      {},
      element("td.source", {}, element("a", { href: link("page", { url: line.url }), title: line.url }, line.url.split("/")[2])),
      element("td.left", {}, element("div", {}, element("span", {}, line.left))),
      element("td.match", {}, element("mark", {}, line.match)),
      element("td.right", {}, line.right),
    );
  return [
    element(
      "div.heading",
      {},
      element("p.quiet", {}, `Lines ${whole(first)} to ${whole(first + lines.length - 1)}`),
      element("button", { onclick: () => downloadCsv(parameters), title: "Up to 100,000 lines" }, "Download CSV"),
    ),
    element("div.card", {}, element("table.concordance", {}, ...lines.map(row))),
    pager(parameters, LINES_A_PAGE, hasMore),
  ];
}

async function downloadCsv(parameters) {
  try {
    const response = await onceIndexed("concordance", { ...parameters, format: "csv" }, () => true);
    download(await response.blob(), "concordance.csv");
  } catch (error) {
    results.prepend(failure(error));
  }
}

function pager(parameters, step, hasMore) {
  const offset = Number(parameters.offset ?? 0);
  const to = (text, by) => element("a.button", { href: link("search", { ...parameters, offset: Math.max(offset + by, 0) }) }, text);
  return element("p.controls", {}, offset ? to("Previous", -step) : null, hasMore ? to("Next", step) : null);
}

function submit(event) {
  event.preventDefault();
  const before = location.hash;
  location.hash = link("search", new FormData(form));
  if (location.hash === before) dispatchEvent(new Event("hashchange"));
}

form.onsubmit = submit;
form.querySelector(".choices").onchange = submit;
