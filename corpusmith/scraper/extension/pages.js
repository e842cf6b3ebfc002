// The snapshots that a draft's clicks refer to. The server forgets them when it restarts, so a copy stays here.

import { call } from "./server.js";

const addressOf = (page) => `https://pages.invalid/${page}`;
const copiesOf = (tab) => caches.open(`${tab}`);
const upload = async ({ url, html }) => (await call(`pointing/page?${new URLSearchParams({ url })}`, html)).page;

function pagesOf({ shown, fields, steps, next, detail }) {
  return new Set([shown, ...[...fields, ...steps, next, detail].map((clicked) => clicked?.page)].filter(Boolean));
}

// Uploads a snapshot, makes it the draft's shown page, and returns its key.
export async function show(tab, draft, { url, html }) {
  const page = await upload({ url, html }), copies = await copiesOf(tab);
  const needed = [...pagesOf(draft)].map(addressOf);
  for (const copy of await copies.keys()) if (!needed.includes(copy.url)) await copies.delete(copy);
  await copies.put(addressOf(page), Response.json({ url, html }));
  draft.shown = page;
  return page;
}

export async function callWithPages(tab, path, draft) {
  try {
    return await call(path, draft);
  } catch (error) {
    if (error.status !== 410) throw error;
  }
  for (const page of pagesOf(draft)) {
    const copy = await (await copiesOf(tab)).match(addressOf(page));
    if (copy) await upload(await copy.json());
  }
  return call(path, draft);
}

export const forgetPages = (tab) => caches.delete(`${tab}`);
export const forgetAllPages = async () => Promise.all((await caches.keys()).map(forgetPages));
