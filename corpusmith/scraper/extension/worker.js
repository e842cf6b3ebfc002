// The service worker: turns the extension on for one tab, and passes each message to its action.

import { FROM_PAGE, FROM_PANEL } from "./actions.js";
import { forgetAllPages } from "./pages.js";
import { call } from "./server.js";
import { change, forget, stateOf } from "./session.js";

const inject = (tab) => chrome.scripting.executeScript({ target: { tabId: tab }, files: ["snapshot.js", "overlay.js", "picker.js"] });
const isShown = (tab) => chrome.tabs.sendMessage(tab, {}, { frameId: 0 }).catch(() => false);

async function turnOn(tab) {
  const isInjected = await inject(tab).catch(() => false);
  // The browser's own pages are closed to extensions, and another site needs another press of the button.
  await chrome.action.setBadgeText({ tabId: tab, text: isInjected ? "" : "!" });
  if (!isInjected) return;
  await change(tab, (state) => (state.isOn = true));
  await change(tab, async (state) => {
    await call("views");
    state.needsPairing = false;
  });
}

chrome.action.onClicked.addListener(async ({ id }) => {
  if ((await stateOf(id))?.isOn && (await isShown(id))) await FROM_PANEL.close(id);
  else await turnOn(id);
});

chrome.tabs.onUpdated.addListener(async (tab, { status }) => {
  if (status === "complete" && (await stateOf(tab))?.isOn) await turnOn(tab);
});

chrome.tabs.onRemoved.addListener(forget);
chrome.runtime.onStartup.addListener(forgetAllPages);

async function answer({ name, key, ...sent }, sender) {
  const tab = sender.tab?.id;
  const state = await stateOf(tab);
  if (!state?.isOn || key !== state.key) throw new Error("Press the extension's button to use it on this tab.");
  if (sender.origin !== location.origin) return void (await FROM_PAGE[name](tab, sent));
  return name === "hello" ? tab : FROM_PANEL[name](tab, sent);
}

chrome.runtime.onMessage.addListener((message, sender, reply) => {
  answer(message, sender).then(
    (result) => reply({ result }),
    (error) => reply({ error: error.message, status: error.status }),
  );
  return true;
});
