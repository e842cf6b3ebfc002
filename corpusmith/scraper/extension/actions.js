// What the page's clicks and the panel's controls do.

import { call, pair, panelUrl } from "./server.js";
import { blank, change, revise, stateOf } from "./session.js";

async function show(state, { url, html }) {
  state.draft.shown = (await call(`pointing/page?${new URLSearchParams({ url })}`, html)).page;
  return state.draft.shown;
}

// A page's own scripts cannot send these, but its process can: so none of them saves or reveals anything.
export const FROM_PAGE = {
  look: (tab, sent) =>
    revise(tab, async (state) => {
      if (state.listUrl === sent.url && sent.isNew) state.draft.shows_detail = false;
      await show(state, sent);
    }),

  pick: (tab, sent) =>
    revise(tab, async (state) => {
      const { draft, mode } = state;
      const mark = { page: await show(state, sent), number: sent.number };
      if (mode === "field") draft.fields.push({ ...mark, id: ++state.lastId, on_detail: draft.shows_detail });
      if (mode === "next") draft.next = mark;
      if (mode === "detail") {
        Object.assign(draft, { detail: mark, shows_detail: true });
        state.listUrl = sent.url;
      }
      Object.assign(state, { mode: "field", saved: null });
    }),

  step: (tab, sent) =>
    change(tab, async (state) => {
      const { steps } = state.draft;
      const { number, action, value, label } = sent;
      if (action === "fill" && steps.at(-1)?.number === number) steps.pop();
      steps.push({ page: await show(state, sent), number, action, value, label });
      if (sent.isLast) state.mode = "field";
    }),

  notice: (tab, { text }) => change(tab, (state) => (state.notice = text)),
};

const fieldsOf = (state, ids) => state.draft.fields.filter((field) => ids.includes(field.id));

export const FROM_PANEL = {
  pair: (tab, { url }) =>
    change(tab, async (state) => {
      await pair(url);
      Object.assign(state, { needsPairing: false, notice: "" });
    }),
  mode: (tab, { mode }) => change(tab, (state) => Object.assign(state, { mode, notice: "" })),
  fold: (tab, { isFolded }) => change(tab, (state) => (state.isFolded = isFolded)),
  close: (tab) => change(tab, (state) => (state.isOn = false)),
  restart: (tab) => revise(tab, (state) => Object.assign(state, blank())),
  edit: (tab, { ids, changes }) => revise(tab, (state) => fieldsOf(state, ids).forEach((field) => Object.assign(field, changes))),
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
    if ((await chrome.tabs.get(tab)).url !== listUrl) await chrome.tabs.sendMessage(tab, { goBack: true }, { frameId: 0 });
  },

  projects: async () => (await call("projects")).projects.map((project) => project.name),

  async save(tab, { run, ...choices }) {
    const wrapper = await call("pointing/save", { ...(await stateOf(tab)).draft, ...choices });
    await change(tab, (state) => (state.saved = { wrapper, isRunning: run }));
    if (run) firstRefresh(tab, wrapper);
  },

  openPanel: async (tab) => void (await chrome.tabs.create({ url: await panelUrl((await stateOf(tab)).saved.wrapper) })),
};

async function firstRefresh(tab, wrapper) {
  const path = `projects/${[wrapper.project, wrapper.name].map(encodeURIComponent).join("/")}/refresh`;
  const made = await call(path, "").catch((error) => ({ error: error.message }));
  await change(tab, (state) => {
    if (state.saved) state.saved = { wrapper, error: made.error, health: made.health };
  });
}
