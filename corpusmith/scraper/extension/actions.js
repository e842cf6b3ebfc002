// What the page's clicks and the panel's controls do.

import { callWithPages, show } from "./pages.js";
import { call, pair, panelUrl } from "./server.js";
import { blank, change, revise, stateOf } from "./session.js";

// A compromised renderer process could send these, so none of them saves or reveals anything.
export const FROM_PAGE = {
  // The page has changed by itself. Only the highlights need to follow.
  look: (tab, sent) =>
    change(tab, async (state) => {
      const { draft } = state;
      if (state.listUrl === sent.url && sent.isNew) draft.shows_detail = false;
      await show(tab, draft, sent);
      if (draft.fields.length) state.lights = (await callWithPages(tab, "pointing/sketch", draft)).lights;
    }),

  pick: (tab, sent) =>
    revise(tab, async (state) => {
      const { draft, mode } = state;
      const clicked = { page: await show(tab, state.draft, sent), number: sent.number };
      if (mode === "field") draft.fields.push({ ...clicked, id: ++state.lastId, on_detail: draft.shows_detail });
      if (mode === "next") draft.next = clicked;
      if (mode === "detail") {
        Object.assign(draft, { detail: clicked, shows_detail: true });
        state.listUrl = sent.url;
      }
      state.mode = "field";
    }),

  step: (tab, sent) =>
    revise(tab, async (state) => {
      const { steps } = state.draft;
      const { number, action, value, label } = sent;
      if (action === "fill" && steps.at(-1)?.number === number) steps.pop();
      steps.push({ page: await show(tab, state.draft, sent), number, action, value, label });
      if (sent.isLast) state.mode = "field";
    }),

  notice: (tab, { text }) => change(tab, (state) => (state.notice = text)),
};

export const FROM_PANEL = {
  pair: (tab, { url }) =>
    revise(tab, async (state) => {
      await pair(url);
      state.needsPairing = false;
    }),
  widen: async (tab) => void (await chrome.tabs.sendMessage(tab, { widen: true }, { frameId: 0 })),
  mode: (tab, { mode }) => change(tab, (state) => Object.assign(state, { mode, notice: "" })),
  fold: (tab, { isFolded }) => change(tab, (state) => (state.isFolded = isFolded)),
  close: (tab) => change(tab, (state) => (state.isOn = false)),
  restart: (tab) => revise(tab, (state) => Object.assign(state, blank())),
  edit: (tab, { ids, changes }) =>
    revise(tab, ({ draft }) => {
      for (const field of draft.fields) if (ids.includes(field.id)) Object.assign(field, changes);
    }),
  remove: (tab, { id }) => revise(tab, ({ draft }) => (draft.fields = draft.fields.filter((field) => field.id !== id))),
  editStep: (tab, { index, value }) => revise(tab, ({ draft }) => (draft.steps[index].value = value)),

  clear: (tab, { part }) =>
    revise(tab, ({ draft }) => {
      draft[part] = part === "steps" ? [] : null;
      if (part === "detail") Object.assign(draft, { fields: draft.fields.filter((one) => !one.on_detail), shows_detail: false });
    }),

  async back(tab) {
    const { listUrl } = await stateOf(tab);
    await revise(tab, ({ draft }) => (draft.shows_detail = false));
    await chrome.tabs.sendMessage(tab, { backTo: listUrl }, { frameId: 0 });
  },

  projects: async () => (await call("projects")).projects.map((project) => project.name),

  async save(tab, { run, ...choices }) {
    const { draft } = await change(tab, (state) => Object.assign(state, { choices, saved: null }));
    const { refresh, ...wrapper } = await callWithPages(tab, "pointing/save", { ...draft, ...choices });
    const id = crypto.randomUUID();
    await change(tab, (state) => (state.saved = { id, wrapper, isRunning: run }));
    if (run) firstRefresh(tab, id, refresh);
  },

  openPanel: async (tab) => void (await chrome.tabs.create({ url: await panelUrl((await stateOf(tab)).saved.wrapper) })),
};

async function firstRefresh(tab, id, path) {
  const { error, health } = await call(path, "").catch((error) => ({ error: error.message }));
  await change(tab, ({ saved }) => saved?.id === id && Object.assign(saved, { isRunning: false, error, health }));
}
