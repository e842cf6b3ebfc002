// What is being built in one tab. It lives in the browser's session storage, so it outlasts pages and this worker.

import { colourOf } from "./colours.js";
import { callWithPages, forgetPages } from "./pages.js";

const queues = new Map();

export const blank = () => ({
  mode: "field",
  draft: { shown: null, fields: [], steps: [], next: null, detail: null, shows_detail: false },
  lastId: 0,
  preview: null,
  lights: {},
  check: null,
  choices: null,
  saved: null,
});

export const stateOf = async (tab) => (await chrome.storage.session.get(`${tab}`))[tab];
export const forget = (tab) => Promise.all([chrome.storage.session.remove(`${tab}`), forgetPages(tab)]);

// A tab's changes run one at a time. One that throws changes nothing but the notice.
export function change(tab, edit) {
  const done = (queues.get(tab) ?? Promise.resolve()).then(async () => {
    const before = (await stateOf(tab)) ?? { ...blank(), revision: 0, key: crypto.randomUUID() };
    let state = structuredClone(before);
    try {
      await edit(state);
    } catch (error) {
      state = { ...before, notice: error.message, needsPairing: Boolean(error.needsPairing || before.needsPairing) };
    }
    await chrome.storage.session.set({ [tab]: state });
    const { isOn, mode, isFolded, lights, key, needsPairing } = state;
    const colours = Object.fromEntries(state.draft.fields.map(({ id }) => [id, colourOf(id)]));
    const shown = { isOn, mode: needsPairing ? "browse" : mode, isFolded, lights, colours, key };
    await chrome.tabs.sendMessage(tab, shown, { frameId: 0 }).catch(() => {});
    return state;
  });
  queues.set(tab, done.catch(() => {}));
  return done;
}

// For a change of the draft: the server learns at once from the user's page, and then from its own fetch.
export async function revise(tab, edit) {
  let revision;
  const { draft } = await change(tab, async (state) => {
    state.notice = "";
    await edit(state);
    const { fields } = state.draft;
    const sketch = fields.length ? await callWithPages(tab, "pointing/sketch", state.draft) : null;
    // A suggested name stays, whatever else is picked or removed later.
    for (const { id, name } of sketch?.tables.flatMap((table) => table.fields) ?? []) {
      fields.find((field) => field.id === id).name = name;
    }
    revision = ++state.revision;
    Object.assign(state, { saved: null, preview: sketch, lights: sketch?.lights ?? {}, check: sketch && { isRunning: true } });
  });
  if (revision && draft.fields.length) check(tab, draft, revision);
}

async function check(tab, draft, revision) {
  await new Promise((resolve) => setTimeout(resolve, 250));
  if ((await stateOf(tab))?.revision !== revision) return;
  const { tables, ...verdict } = await callWithPages(tab, "pointing/check", draft).catch((error) => ({ error: error.message }));
  await change(tab, (state) => {
    if (state.revision !== revision) return;
    state.check = verdict;
    // Fields that the server lacks stay in view, so that they can be removed.
    if (tables && !verdict.lost.length) state.preview.tables = tables;
  });
}
