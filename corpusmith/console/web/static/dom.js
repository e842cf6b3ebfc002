// Builds elements. Strings only ever become text nodes, so nothing from a crawled page can be markup.

export const byId = (id) => document.getElementById(id);

// element("td.number", {title: "..."}, "12")
export function element(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes);
  made.append(...children.filter((child) => child !== null));
  return made;
}

export function notify(notice, text, isBad = notice.classList.contains("bad")) {
  notice.textContent = text;
  notice.hidden = !text;
  notice.classList.toggle("bad", isBad);
}

export const failure = (error) => element("p.notice.bad", { role: "alert" }, error.message);
export const link = (view, parameters) => `#${view}?${new URLSearchParams(parameters)}`;
export const whole = (number) => Math.round(number).toLocaleString("en");
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const short = (number) => number.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
export const day = (time) => new Date(time).toLocaleDateString("en-GB", { dateStyle: "medium" });

export function bytes(count) {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 4);
  return `${(count / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
