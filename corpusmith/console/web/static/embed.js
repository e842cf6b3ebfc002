// Fills a page with facts that the Corpusmith server it came from reads at their sources.
// Values only ever become text, or http(s) addresses.
(() => {
  "use strict";

  const api = new URL("../api/", document.currentScript.src);
  const MOST_IN_A_BATCH = 100;
  const STATES = ["pending", "done", "failed"];
  const ADDRESSES = { A: "href", AREA: "href", IMG: "src", AUDIO: "src", VIDEO: "src", SOURCE: "src" };
  // In these a value would be run or loaded, or would steer the page.
  const NO_SLOTS = "script, style, link, base, iframe, object, embed, meta[http-equiv], meta[name]";

  const listed = (value) => [value].flat(Infinity).filter((part) => part !== undefined && part !== null && part !== "");
  const own = (object, name) => (object && Object.hasOwn(object, name) ? object[name] : undefined);

  function setState(block, state, cause) {
    for (const name of STATES) block.classList.toggle(`corpusmith-${name}`, name === state);
    if (cause) block.dataset.error = cause;
    if (state !== "pending") block.dispatchEvent(new CustomEvent(`corpusmith-${state}`, { bubbles: true, detail: cause }));
  }

  // Each request says what to ask for, and what to do with the answer.

  function structRequest(block) {
    const link = block.querySelector(".struct-url");
    const typed = block.matches("[itemtype]") ? block : block.querySelector("[itemtype]:not([itemprop])");
    const types = block.dataset.schemaType ?? typed?.getAttribute("itemtype") ?? "";
    const fill = ({ Struct: item, Url, FinalUrl: url = Url }) => {
      if (!Object.keys(item).length) throw new Error(`The source has no item${types && ` of the type ${types}`}.`);
      fillItem(block, item, url);
    };
    return { block, fill, entry: { Url: link?.href, SchemaType: types.trim().split(/[\s,]+/).join(", ") } };
  }

  function metadataRequest(block) {
    const link = block.querySelector(".rsrc-ref");
    const nameOf = (slot) => [...slot.classList].find((name) => name.startsWith("rsrc-") && name !== "rsrc-ref")?.slice(5);
    const slots = [...block.querySelectorAll("[class*='rsrc-']")].filter((slot) => nameOf(slot) && slot.closest(".rsrc") === block);
    const fill = ({ Metadata: metadata, Url, FinalUrl: url = Url }) => {
      for (const slot of slots) {
        const values = listed(own(metadata, nameOf(slot)));
        if (values.length) put(slot, slot.tagName in ADDRESSES ? values[0] : values.join(", "), url);
        else slot.classList.add("corpusmith-empty");
      }
    };
    return { block, fill, entry: { Url: link?.href, MetaNames: [...new Set(slots.map(nameOf))] } };
  }

  function slotsIn(scope) {
    const isOwn = (slot) => {
      const around = slot.parentElement.closest("[itemprop], .import-struct");
      return around === scope && !slot.matches(".import-struct");
    };
    return [...scope.querySelectorAll("[itemprop]")].filter(isOwn);
  }

  function fillItem(scope, item, base) {
    for (const slot of slotsIn(scope)) {
      const names = slot.getAttribute("itemprop").trim().split(/\s+/);
      const values = names.map((name) => valuesAt(item, name)).find((found) => found.length) ?? [];
      if (slot.matches(".struct-url") || slot.querySelector(".struct-url")) {
        if (values.length) fillSlot(slot, values[0], base); // the link to the source is never repeated or removed
        continue;
      }
      let count = 0;
      for (const value of values) {
        const copy = slot.cloneNode(true);
        slot.before(copy); // first, as its place in the page tells its language
        if (!fillSlot(copy, value, base)) copy.remove();
        else if (count++) {
          copy.before(slot.dataset.separator ?? " ");
          for (const named of [copy, ...copy.querySelectorAll("[id]")]) named.removeAttribute("id");
        }
      }
      slot.remove();
    }
  }

  // "offers.price" reaches into inner items.
  const valuesAt = (item, path) => path.split(".").reduce((values, name) => listed(values.map((value) => own(value, name))), [item]);

  function fillSlot(slot, value, base) {
    if (!slotsIn(slot).length) return put(slot, value, base);
    fillItem(slot, typeof value === "object" ? value : { name: value }, base);
    return slotsIn(slot).length > 0;
  }

  // Many sites write "&amp;" in JSON-LD. Only the reference itself is parsed, so it cannot become markup.
  const character = (reference) => new DOMParser().parseFromString(reference, "text/html").documentElement.textContent || " ";

  function textOf(value, keys) {
    if (typeof value !== "object") return String(value).trim().replace(/&#?\w+;/g, character);
    const [inner] = keys.flatMap((key) => listed(own(value, key)));
    return inner === undefined ? "" : textOf(inner, keys);
  }

  function webAddress(text, base) {
    try {
      const url = new URL(text, base);
      return ["http:", "https:"].includes(url.protocol) ? url.href : null;
    } catch {
      return null;
    }
  }

  // Whether the slot now shows something.
  function put(slot, value, base) {
    const attribute = slot.matches(".struct-url, .rsrc-ref") || slot.getAttribute("itemprop") === "name" ? null : ADDRESSES[slot.tagName];
    // JSON drops the last zero of 19.90.
    if (typeof value === "number" && value % 1 && /price$/i.test(slot.getAttribute("itemprop")) && +value.toFixed(2) === value) value = value.toFixed(2);
    const text = textOf(value, attribute ? ["url", "contentUrl", "@id", "@value"] : ["name", "@value", "value", "text", "url"]);
    if (!text || slot.matches(NO_SLOTS)) return false;
    if (attribute) {
      const address = webAddress(text, base);
      if (address) slot.setAttribute(attribute, address);
      if (address && slot.tagName === "A" && !slot.hasChildNodes()) slot.textContent = address;
      return Boolean(address);
    }
    if (slot.tagName === "META") slot.content = text;
    else if (slot.matches(".struct-url[itemprop='url']") && slot.hasChildNodes()) return true;
    else slot.textContent = slot.dataset.dateFormat ? formatted(text, slot) : text.replace(/^https?:\/\/schema\.org\//, "");
    if (slot.tagName === "TIME") slot.dateTime = text;
    return true;
  }

  // The date stays the one that the source wrote, whatever the reader's time zone.
  function formatted(text, slot) {
    const parts = /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d))?)?/.exec(text);
    if (!parts) return text;
    const [, yyyy, MM, dd, HH = "00", mm = "00", ss = "00"] = parts;
    const date = new Date(Date.UTC(yyyy, MM - 1, dd));
    const format = slot.dataset.dateFormat;
    const month = (length) => {
      // Beside a day, many languages put the month in another case.
      const options = { month: length, timeZone: "UTC", ...(/d/i.test(format) && { day: "numeric" }) };
      const [language] = supported(slot.closest("[lang]")?.lang);
      return new Intl.DateTimeFormat(language, options).formatToParts(date).find((part) => part.type === "month").value;
    };
    const values = { yyyy, yy: yyyy.slice(2), dd, d: +dd, hh: HH, h: +HH, ss, mm: MM, m: +MM };
    return format.replace(/'([^']*)'|y{4}|yy|m{1,4}|dd?|hh?|ss/gi, (token, quoted, at) => {
      if (quoted !== undefined) return quoted;
      if (token.length > 2 && /m/i.test(token)) return month(token.length > 3 ? "long" : "short");
      return token === "mm" && /h[^dmy]*$/i.test(format.slice(0, at)) ? mm : values[token.toLowerCase()];
    });
  }

  function supported(language) {
    try {
      return Intl.DateTimeFormat.supportedLocalesOf(language || []);
    } catch {
      return [];
    }
  }

  async function ask(requests) {
    const kind = requests.some(({ entry }) => "SchemaType" in entry) ? "struct" : "metadata";
    // As plain text, which spares the browser a preflight.
    const body = JSON.stringify(requests.map(({ entry }) => entry));
    const response = await fetch(new URL(`${kind}/multi-uri`, api), { method: "POST", body, credentials: "omit" }).catch(() => {
      throw new Error(`No answer from ${api.origin}. Does it run with --allow-origin ${location.origin}?`);
    });
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.error);
    return answer;
  }

  async function settle(requests) {
    const answers = await ask(requests).catch((error) => requests.map(() => ({ ErrorMessage: error.message })));
    requests.forEach(({ block, fill }, index) => {
      try {
        if (answers[index].StatusCode !== 200) throw new Error(answers[index].ErrorMessage);
        fill(answers[index]);
        setState(block, "done");
      } catch (error) {
        setState(block, "failed", error.message);
      }
    });
  }

  async function fill(root = document) {
    const fresh = (selector) => [...root.querySelectorAll(selector)].filter((block) => !block.matches(".corpusmith-pending, .corpusmith-done"));
    const all = [...fresh(".import-struct").map(structRequest), ...fresh(".rsrc").map(metadataRequest)];
    for (const { block, entry } of all) {
      delete block.dataset.error;
      setState(block, entry.Url ? "pending" : "failed", entry.Url ? "" : "It has no link of the class struct-url or rsrc-ref.");
    }
    const requests = all.filter(({ entry }) => entry.Url);
    while (requests.length) await settle(requests.splice(0, MOST_IN_A_BATCH));
  }

  window.corpusmith = { fill };
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", () => fill());
  else fill();
})();
