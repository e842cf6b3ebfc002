import { call, json } from "./api.js";
import { byId, counted, day, element } from "./dom.js";
import { urlView } from "./url_view.js";

export const showPage = urlView("page", byId("stored-page"), {
  hint: "Enter a URL, or pick a search result, to see its kept text beside what was dropped.",
  waiting: "Reading the page…",
  ask: (url) => json("page", { url }),
  lay: described,
});

function described(page) {
  const facts = [page.lang, counted(page.words, "word"), `fetched ${day(page.crawl_date)}`, page.charset, page.reservation];
  facts.push(page.published && `published ${page.published}`, page.author && `by ${page.author}`, page.licence);
  const isWebAddress = /^https?:\/\//.test(page.url);
  const source = element("pre");
  const showSource = async () => {
    source.textContent ||= await call("original", { url: page.url }).then((answer) => answer.text(), String);
  };
  const kept = page.blocks.filter(([, isKept]) => isKept).length;
  return [
    element("h1", { dir: "auto" }, page.title || "(no title)"),
    element("p.address", {}, element("a", isWebAddress ? { href: page.url, rel: "noreferrer", target: "_blank" } : {}, page.url)),
    element("p.quiet", {}, facts.filter(Boolean).join(" · ")),
    element(
      "div.card.comparison",
      { lang: page.lang },
      element("h2", {}, "Kept ", element("small", {}, counted(kept, "block"))),
      element("h2", {}, "Dropped ", element("small", {}, counted(page.blocks.length - kept, "block"))),
      ...stretches(page.blocks).flat(),
    ),
    element("details.card", { ontoggle: showSource }, element("summary", {}, "The original source, as text"), source),
  ];
}

// Each row has a stretch of kept blocks beside the dropped ones that stood before it.
function stretches(blocks) {
  const rows = [];
  let wasKept = true;
  for (const [text, isKept] of blocks) {
    if (!rows.length || (wasKept && !isKept)) rows.push([element("div.kept"), element("div.dropped")]);
    rows.at(-1)[isKept ? 0 : 1].append(element("p", { dir: "auto" }, text));
    wasKept = isKept;
  }
  return rows;
}
