// What a tab does in its page. It runs beside snapshot.js, in a world that the page's scripts cannot see.
globalThis.corpusmithActions ??= (() => {
  const { take, elementOf } = corpusmithSnapshot;
  const CONTROLS = "input, textarea, select";
  let changedAt = performance.now();
  new MutationObserver(() => (changedAt = performance.now())).observe(document, {
    subtree: true, childList: true, characterData: true, attributeFilter: ["class", "hidden", "disabled", "href"],
  });

  // What is thrown is a string, which the user reads.
  function find(number) {
    const element = elementOf(number);
    if (!element) throw "the element is gone";
    return element;
  }

  const tidy = (text) => text.replace(/\s+/g, " ").trim();

  function fire(element, Kind, ...names) {
    for (const name of names) element.dispatchEvent(new Kind(name, { bubbles: true, cancelable: true, composed: true }));
  }

  /** Points a link or a form at this tab, unless it aims at one of the page's frames. */
  function keepInTab(element, attribute = "target") {
    const name = element?.getAttribute(attribute) ?? document.querySelector("base[target]")?.target;
    const isFrame = [...document.querySelectorAll("iframe, frame")].some((frame) => frame.name === name);
    if (name && !isFrame) element?.setAttribute(attribute, "_self");
  }

  /** By events, not by the mouse, so that a banner in front of the element does not take the click. */
  function press(element) {
    element.scrollIntoView({ block: "center", behavior: "instant" });
    const { left, top, width, height } = element.getBoundingClientRect();
    const inMiddle = document.elementFromPoint(left + width / 2, top + height / 2);
    const target = element.contains(inMiddle) ? inMiddle : element;
    const link = target.closest("a[href], area[href]"), button = target.closest("button, input");
    if (link?.protocol && !/^(https?|javascript):/.test(link.protocol)) throw "the link is no web address";
    keepInTab(link);
    keepInTab(button?.form);
    if (button?.formTarget) keepInTab(button, "formtarget");
    if (target.closest(":is(button, input):disabled")) return;
    fire(target, PointerEvent, "pointerdown", "mousedown");
    element.focus();
    fire(target, PointerEvent, "pointerup", "mouseup", "click");
  }

  function fill(number, value) {
    const element = find(number);
    if (!element.matches(CONTROLS) || element.type === "file") throw "the element cannot be filled in";
    if (element.type === "checkbox" || element.type === "radio") {
      if (value !== "yes" && value !== "no") throw `a ${element.type} takes "yes" or "no"`;
      if (element.checked === (value === "yes")) return;
      if (value === "yes" || element.type === "checkbox") return element.click();
      element.checked = false;
    } else if (element.matches("select")) {
      const options = [...element.options];
      const chosen = options.find((o) => o.value === value) ?? options.find((o) => tidy(o.label) === tidy(value));
      if (!chosen) throw `the list has no option "${value}"`;
      chosen.selected = true;
    } else {
      element.focus();
      element.value = value;
    }
    fire(element, Event, "input", "change");
    fire(element, KeyboardEvent, "keyup");
  }

  /** False if it is in no form. Then it has the focus, for the Enter key. */
  function submit(number) {
    const element = find(number);
    const form = element instanceof HTMLFormElement ? element : (element.form ?? element.closest("form"));
    if (!form) {
      element.focus();
      return false;
    }
    // As with Enter, the form's first button sends its name and runs its script.
    const buttons = [...form.getRootNode().querySelectorAll("button, input")].filter(
      (button) => button.form === form && ["submit", "image"].includes(button.type),
    );
    const button = buttons.includes(element) ? element : buttons[0];
    const invalid = [...form.querySelectorAll(CONTROLS)].find((c) => c.willValidate && !c.validity.valid);
    if (invalid && !form.noValidate && !button?.formNoValidate) {
      throw `the form refuses its field "${invalid.name}": ${invalid.validationMessage}`;
    }
    keepInTab(form);
    if (button) press(button);
    else HTMLFormElement.prototype.requestSubmit.call(form);
    return true;
  }

  /** The HTML is null if it is over `maxBytes`. */
  function snapshot(options, maxBytes) {
    const html = take(options);
    return [location.href, html.length > maxBytes || new TextEncoder().encode(html).length > maxBytes ? null : html];
  }

  const state = () => [location.href, document.readyState === "complete" ? (performance.now() - changedAt) / 1000 : 0];
  return { click: (number) => press(find(number)), fill, submit, snapshot, state };
})();
