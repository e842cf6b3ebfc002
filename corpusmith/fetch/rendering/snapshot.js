// Serialises the live DOM without changing it. A classic script, so that it also serves as a content script.
globalThis.corpusmithSnapshot ??= (() => {
  // The names in annotations.py.
  const NUMBER = "data-corpusmith-n", BOX = "data-corpusmith-box", FONT = "data-corpusmith-font";
  const WITHOUT_BODY = new Set(["script", "style", "noscript"]);
  const numbers = new WeakMap(), elements = new Map();
  const forgetting = new FinalizationRegistry((number) => elements.delete(number));
  let nextNumber = 1;

  // A form's controls hide its properties of the same name, so these are taken from the prototypes.
  const read = (kind, name, node) => Reflect.get(kind.prototype, name, node);
  const call = (name, element, ...values) => Element.prototype[name].apply(element, values);

  function numberOf(element) {
    if (!numbers.has(element)) {
      numbers.set(element, nextNumber);
      elements.set(nextNumber, new WeakRef(element));
      forgetting.register(element, nextNumber++);
    }
    return numbers.get(element);
  }

  /** Null if it has left the page. */
  function elementOf(number) {
    const element = elements.get(number)?.deref();
    return element && read(Node, "isConnected", element) ? element : null;
  }

  function annotate(copy, element) {
    call("setAttribute", copy, NUMBER, numberOf(element));
    if (call("getClientRects", element).length) {
      const { left, top, width, height } = call("getBoundingClientRect", element);
      call("setAttribute", copy, BOX, [left + scrollX, top + scrollY, width, height].map(Math.round).join(" "));
    }
    const { fontSize, fontWeight, fontFamily } = getComputedStyle(element);
    const family = fontFamily.split(",")[0].replaceAll('"', "");
    call("setAttribute", copy, FONT, `${Math.round(parseFloat(fontSize)) || 0} ${fontWeight} ${family}`);
  }

  /** As they are shown: an open shadow tree stands in its host, with the host's children in its slots. */
  function childrenOf(element, annotated) {
    const isData = !annotated && element instanceof HTMLScriptElement && element.type.includes("ld+json");
    if (WITHOUT_BODY.has(read(Element, "localName", element)) && !isData) return [];
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    return assigned.length ? assigned : read(Node, "childNodes", read(Element, "shadowRoot", element) ?? element);
  }

  /** `skip` is an element to leave out. New numbers begin at `firstNumber` or later. Without `annotated`, JSON-LD is kept. */
  function take({ annotated = true, skip = null, firstNumber = 1 } = {}) {
    nextNumber = Math.max(nextNumber, firstNumber);
    // In a document without a window, copies load nothing and run nothing.
    const inert = document.implementation.createHTMLDocument("");
    const holder = inert.createElement("div");
    const waiting = document.documentElement ? [[document.documentElement, holder]] : [];
    while (waiting.length) {
      const [node, parent] = waiting.pop();
      if (node === skip) continue;
      const copy = Node.prototype.appendChild.call(parent, inert.importNode(node, false));
      if (read(Node, "nodeType", node) !== Node.ELEMENT_NODE) continue;
      for (const name of [NUMBER, BOX, FONT]) call("removeAttribute", copy, name);
      if (annotated) annotate(copy, node);
      const children = childrenOf(node, annotated);
      for (let index = children.length; index--; ) waiting.push([children[index], copy]);
    }
    return (document.compatMode === "BackCompat" ? "" : "<!DOCTYPE html>") + holder.innerHTML.toWellFormed();
  }

  return { take, numberOf, elementOf };
})();
