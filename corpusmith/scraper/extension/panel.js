// The side panel. It is a page of the extension in a frame, so the site around it can neither read nor steer it.

import { byId, element, notify } from "./dom.js";
import { ask } from "./messages.js";
import { prepareSaving, showSaved } from "./saving.js";
import { showTables } from "./tables.js";

const HINTS = {
  field: "Click on a value that you want. ↑ widens the outline.",
  next: "Click on the link or button that leads to the next page.",
  detail: "Click on a link that opens one record's details. Then pick values there.",
  form: "Fill in the form and send it, as you normally would.",
  browse: "Clicks work as usual, for example to close a banner.",
};
const RUNTIMES = { http: "by plain HTTP", browser: "in a browser, as the page needs its scripts" };
const tab = await ask("hello");
let state, isSaving = false, shownNavigation = "";

function show(latest = state) {
  state = latest;
  const { draft, preview, needsPairing } = state;
  byId("panel").hidden = Boolean(state.isFolded);
  byId("unfold").hidden = !state.isFolded;
  notify(byId("notice"), state.notice ?? "");
  isSaving &&= Boolean(preview);
  byId("pairing").hidden = !needsPairing;
  byId("building").hidden = needsPairing || isSaving;
  byId("saving").hidden = needsPairing || !isSaving;
  for (const button of byId("modes").children) {
    button.ariaPressed = button.value === state.mode;
    button.disabled = (draft.shows_detail && !["field", "browse"].includes(button.value)) || (!preview && ["next", "detail"].includes(button.value));
  }
  byId("hint").textContent = draft.shows_detail && state.mode === "field" ? "Click on the values to add to each record." : HINTS[state.mode];
  byId("back").hidden = !draft.shows_detail;
  byId("to-saving").disabled = !preview;
  const shownIds = preview?.tables.flatMap((table) => table.fields.map((field) => field.id)) ?? [];
  showTables(preview?.tables ?? [], draft.fields.filter((field) => !shownIds.includes(field.id)));
  showNavigation(draft);
  showCheck(state.check);
  showSaved(state.saved);
}

function showNavigation({ steps, next, detail }) {
  const latest = JSON.stringify([steps, next, detail]);
  if (latest === shownNavigation) return;
  shownNavigation = latest;
  const card = (text, part, ...more) => {
    const clear = element("button.small.danger", { ariaLabel: `Remove: ${text}`, onclick: () => ask("clear", { part }) }, "×");
    return element("div.card", {}, element("div.line", {}, element("b.name", {}, text), clear), ...more);
  };
  const stepLine = ({ action, label, value }, index) => {
    const onchange = (event) => ask("editStep", { index, value: event.target.value });
    const input = element("input", { value, onchange, ariaLabel: `Value of ${label}`, title: "{name=value} makes it a parameter" });
    return element("div.line", {}, { fill: `Fill ${label}`, click: `Click ${label}`, submit: "Send it" }[action], action === "fill" ? input : null);
  };
  const cards = [steps.length && card("First, the form", "steps", ...steps.map(stepLine)), next && card("Go on to the next pages", "next"), detail && card("Follow the detail link", "detail")];
  byId("navigation").replaceChildren(...cards.filter(Boolean));
}

function showCheck(check) {
  const { isRunning, error, runtime, remark, lost } = check ?? {};
  const verdict = remark || (runtime ? `✓ The server gets these rows ${RUNTIMES[runtime]}.` : "");
  byId("check").textContent = isRunning ? "Checking on the server's own fetch…" : (error ?? verdict);
  byId("check").className = error || lost?.length ? "bad" : remark ? "doubtful" : runtime ? "good" : "";
}

function askTwice(isAsking) {
  byId("restart").classList.toggle("danger", isAsking);
  byId("restart").textContent = isAsking ? "Drop all picks?" : "Start again";
}

byId("pairing").onsubmit = async (event) => {
  event.preventDefault();
  const url = event.target.elements.url.value, parts = URL.parse(url.trim());
  // A server on another machine needs the user's permission. The manifest already grants it for loopback.
  if (parts) await chrome.permissions.request({ origins: [`${parts.protocol}//${parts.hostname}/*`] }).catch(() => {});
  await ask("pair", { url });
  event.target.reset();
};
for (const button of byId("modes").children) button.onclick = () => ask("mode", { mode: button.value });
for (const name of ["close", "back"]) byId(name).onclick = () => ask(name);
byId("restart").onclick = ({ target }) => {
  const isSure = target.classList.contains("danger") || !state.preview;
  askTwice(!isSure);
  if (isSure) ask("restart").then(() => byId("saving").reset());
};
byId("restart").onblur = () => askTwice(false);
// The focus is often here while the pointer is on the page.
addEventListener("keydown", ({ key, target }) => key === "ArrowUp" && !target.matches("input, select, textarea") && ask("widen"));
for (const name of ["fold", "unfold"]) byId(name).onclick = () => ask("fold", { isFolded: name === "fold" });
for (const name of ["to-saving", "cancel"]) {
  byId(name).onclick = () => {
    isSaving = name === "to-saving";
    if (isSaving) prepareSaving(state);
    show();
  };
}

chrome.storage.session.onChanged.addListener((changes) => changes[tab]?.newValue && show(changes[tab].newValue));
show((await chrome.storage.session.get(`${tab}`))[tab]);
