// What the list of wrappers and the page of one have in common.

import { byId, element, notify, whole } from "./dom.js";

export const pathOf = (...names) => `projects/${names.map(encodeURIComponent).join("/")}`;
export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
export const rowCounts = ({ records }) => Object.entries(records).map(([name, { rows }]) => `${name}: ${whole(rows)}`).join(", ");

export function badge({ is_refreshing, trouble, last }) {
  if (is_refreshing) return element("span.badge.starting", {}, "refreshing");
  if (trouble || last?.error) return element("span.badge.failed", { title: trouble ?? last.error }, trouble ? "broken" : "failed");
  if (last?.health.warnings.length) return element("span.badge.parked", { title: last.health.warnings[0] }, "warnings");
  return element(last ? "span.badge.finished" : "span.badge", {}, last ? "good" : "not run yet");
}

export function confirmed(question) {
  const dialog = byId("confirmation");
  byId("question").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "delete")));
}

// Runs `work`, and shows its error at the top of the page until a later attempt succeeds.
export async function attempt(work) {
  const error = await Promise.resolve().then(work).then(() => null, (error) => error);
  notify(byId("trouble"), error?.message ?? "");
}
