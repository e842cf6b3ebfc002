import { json, pause } from "./api.js";
import { drawChart } from "./chart.js";
import { byId, bytes, counted, day, element, link, notify, whole } from "./dom.js";

const ENDED = ["stopped", "finished", "failed", "interrupted"];
const languageNames = new Intl.DisplayNames("en", { type: "language" });
let isCommanding = false;
let shownHosts = "";

export function showDashboard(_parameters, isCurrent) {
  keepRefreshing(refreshStats, 1000, byId("trouble"), isCurrent);
  keepRefreshing(refreshHosts, 5000, byId("hosts-trouble"), isCurrent);
}

async function keepRefreshing(refresh, milliseconds, notice, isCurrent) {
  while (isCurrent()) {
    const began = performance.now();
    if (!document.hidden) {
      const trouble = await refresh().then(() => "", (error) => error.message);
      if (isCurrent()) notify(notice, trouble);
    }
    // A slow answer, such as the ranking of a million hosts, is polled less often.
    await pause(Math.max(milliseconds, Math.min(10 * (performance.now() - began), 12 * milliseconds)));
  }
}

async function refreshStats() {
  const stats = await json("stats");
  const hasEnded = ENDED.includes(stats.state);
  byId("dashboard-view").classList.add("loaded");
  byId("corpus-name").textContent = stats.folder.split("/").at(-1);
  const nodes = stats.nodes.length ? ` · ${counted(stats.nodes.length, "node")}` : "";
  byId("corpus-facts").textContent = `Begun ${day(stats.started)} · ${bytes(stats.downloaded_bytes)} downloaded${nodes}`;
  byId("corpus-name").title = stats.folder;
  Object.assign(byId("state"), { textContent: stats.state, className: `badge ${stats.state}` });
  const parked = stats.parked.hosts ? `${counted(stats.parked.hosts, "host")} parked.` : "";
  notify(byId("note"), `${stats.note} ${parked}`.trim(), stats.state === "failed");
  byId("pause").parentElement.hidden = stats.is_reprocessed;
  byId("pause").disabled = isCommanding || hasEnded || stats.state === "paused";
  byId("resume").disabled = isCommanding || !(hasEnded || stats.state === "paused");
  byId("stop").disabled = isCommanding || hasEnded;

  showFigures(stats);
  showCharts(stats);
  showBars(byId("outcomes"), stats.outcomes, (name) => [name, `The URL ${stats.meanings[name]}`]);
  showBars(byId("languages"), stats.languages, (code) => [code === "und" ? "Unknown" : languageNames.of(code), code]);
  byId("open-requests").textContent = stats.open_requests ? counted(stats.open_requests, "request") : "";
  const requests = stats.fetching.flatMap(([url, seconds]) => [
    element("span.name", { title: url }, url.replace(/^https?:\/\//, "")),
    element("span.number.quiet", {}, `${seconds.toFixed(1)} s`),
  ]);
  byId("fetching").replaceChildren(...(requests.length ? requests : [element("p.empty", {}, "No request is open")]));
}

function showFigures(stats) {
  const days = stats.disk_days_left;
  const figures = {
    "Pages stored": whole(stats.stored),
    Words: whole(stats.words),
    Visited: whole(stats.visited),
    Queued: whole(stats.queued),
    "Pages a second": stats.pages_per_second.toLocaleString("en"),
    Corpus: bytes(stats.corpus_bytes),
    "Disk lasts": days === null ? "–" : days < 2 ? counted(Math.round(days * 24), "hour") : `${whole(days)} days`,
  };
  const tile = ([name, value]) => element("div.card", {}, element("dt", {}, name), element("dd", {}, value));
  byId("figures").replaceChildren(...Object.entries(figures).map(tile));
}

function showCharts({ pages_each_second: counts, growth }) {
  // Hosts with the same delay answer in bursts, so the chart shows a moving average.
  const mean = (some) => some.reduce((sum, count) => sum + count) / some.length;
  const rates = counts.map((_, at) => [at - counts.length + 1, mean(counts.slice(Math.max(at - 4, 0), at + 1))]);
  drawChart(byId("rate"), rates, {
    from: -120,
    label: (second) => (second ? `${-second} s ago` : "now"),
    empty: "Nothing is being fetched",
  });
  const clock = { hour: "2-digit", minute: "2-digit" };
  const detail = (span) =>
    span < 600 ? { ...clock, second: "2-digit" } : span < 43200 ? clock : { day: "numeric", month: "short", ...clock };
  drawChart(byId("growth"), growth.map(([time, , words]) => [time, words]), {
    label: (time, span) => new Date(time * 1000).toLocaleString("en-GB", detail(span)),
    empty: "No text yet",
  });
}

function showBars(box, counts, describe) {
  const most = Math.max(...Object.values(counts));
  const rows = Object.entries(counts).flatMap(([key, count]) => {
    const [name, title] = describe(key);
    const bar = element("i");
    bar.style.width = `${(100 * count) / most}%`;
    return [element("span.name", { title }, name), element("span.bar", {}, bar), element("span.number", {}, whole(count))];
  });
  box.replaceChildren(...(rows.length ? rows : [element("p.empty", {}, "None yet")]));
}

async function refreshHosts() {
  const { hosts, blocked } = await json("hosts");
  const shown = JSON.stringify([hosts, blocked]);
  if (shown === shownHosts) return;
  shownHosts = shown;
  const isBlocked = (host) => blocked.some((name) => `.${host}`.endsWith(`.${name}`));
  byId("hosts").replaceChildren(...hosts.map((host) => hostRow(host, isBlocked(host.host))));
  const chip = (host) =>
    element("span.badge", {}, host, element("button.small", { onclick: () => command("unblock", { host }) }, "Unblock"));
  byId("blocked").replaceChildren("Blocked:", ...blocked.map(chip));
  byId("blocked").hidden = !blocked.length;
}

function hostRow(host, isBlocked) {
  const state = isBlocked ? "blocked" : host.state;
  const numbers = [
    whole(host.words),
    whole(host.stored),
    host.visited ? `${whole((100 * host.stored) / host.visited)}%` : "–",
    host.wire_bytes ? whole((1e6 * host.words) / host.wire_bytes) : "–",
    whole(host.queued),
  ];
  const button = element("button.small", { onclick: () => block(host.host), ariaLabel: `Block ${host.host}` }, "Block");
  return element(
    "tr",
    {},
    element("td", {}, element("a", { href: link("search", { q: `site:${host.host}` }) }, host.host)),
    element("td", {}, element(`span.badge.${state}`, { title: host.reason }, state)),
    ...numbers.map((number) => element("td.number", {}, number)),
    element("td.number", {}, isBlocked ? null : button),
  );
}

function block(host) {
  if (confirm(`Stop asking ${host} and the hosts under it? Its pages stay in the corpus.`)) command("block", { host });
}

async function command(name, parameters) {
  isCommanding = true;
  notify(byId("answer"), "Waiting for the crawl…", false);
  try {
    const { message } = await json(name, parameters, "POST");
    notify(byId("answer"), parameters ? message : "", false);
  } catch (error) {
    notify(byId("answer"), error.message, true);
  }
  isCommanding = false;
  await Promise.allSettled([refreshStats(), refreshHosts()]);
}

for (const name of ["pause", "resume", "stop"]) byId(name).onclick = () => command(name);
byId("block-form").onsubmit = (event) => {
  event.preventDefault();
  block(event.target.elements.host.value.trim());
  event.target.reset();
};
